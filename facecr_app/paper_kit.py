"""The experimental section of a paper as one zip: tables, figures, protocol, references and a main.tex."""

import io
import re
import zipfile
from collections.abc import Iterator
from importlib.resources import files

from facecr_app.charts.model import Chart
from facecr_app.charts.paper import columns_for, panels_per_figure, print_panels
from facecr_app.charts.results import charts_of
from facecr_core.formats.study import Stored, Study, results_of
from facecr_core.formats.toml import stored_to_toml
from facecr_core.reporting.latex import document, table_latex, with_page_breaks
from facecr_core.reporting.latex_text import tex
from facecr_core.reporting.protocol import protocol_paragraph, protocol_text
from facecr_core.reporting.sections import advice_on, appendix_tables, headline_of, main_tables
from facecr_core.reporting.sharing import result_to_json
from facecr_core.reporting.spreadsheet import results_csv, table_csv
from facecr_core.reporting.table import Table
from facecr_core.reporting.values import values_table

KINDS = ("pdf", "svg")
ADVICE = "Advice for the author. It is not a part of the paper."
LATIN = "Some names have characters that pdflatex cannot set, which appear as code points. Use Latin letters."


class _Kit:
    """The files so far. Each method adds some, and returns the LaTeX that puts them in main.tex."""

    def __init__(self) -> None:
        self.files: dict[str, str | bytes] = {}
        self.cited: set[str] = set()
        self.tables = self.figures = 0

    def cite(self, text: str, keys: tuple[str, ...]) -> str:
        self.cited.update(keys)
        return rf"{tex(text)}~\cite{{{','.join(keys)}}}" if keys else tex(text)

    def table(self, table: Table) -> str:
        self.tables += 1
        name = f"tables/table-{self.tables}"
        self.files[f"{name}.tex"] = table_latex(table, f"tab:{self.tables}")
        self.files[f"{name}.csv"] = table_csv(table).encode("utf-8-sig")
        return rf"\input{{{name}}}"

    def figure(self, panels: list[Chart]) -> str:
        self.figures += 1
        name, columns = f"figures/figure-{self.figures}", columns_for(panels)
        for kind, data in zip(KINDS, print_panels(panels, KINDS, columns), strict=True):
            self.files[f"{name}.{kind}"] = data
        title = panels[0].title if panels[1:] else panels[0].heading
        caption = " ".join([f"{title}.", max((chart.note for chart in panels), key=len)]).strip()
        float_ = "figure*" if columns == 2 else "figure"
        return (
            rf"\begin{{{float_}}}[!htbp]\centering\includegraphics{{{name}.pdf}}"
            rf"\caption{{{tex(caption)}}}\label{{fig:{self.figures}}}\end{{{float_}}}"
        )


def paper_kit(stored: Stored) -> bytes:
    kit, figures = _Kit(), list(_figures(stored))
    kit.files = {
        "protocol.tex": protocol_paragraph(stored, kit.cite) + "\n",
        "protocol.txt": protocol_text(stored),
        "references.bib": bibliography(kit.cited),
        "advice.txt": "\n\n".join([ADVICE, *(_advice(stored) or ["There is none."])]) + "\n",
        "spec.toml": stored_to_toml(stored),
        "result.json": result_to_json(stored, cells=False),
        "results.csv": results_csv(stored).encode("utf-8-sig"),
    }
    first, *others = map(kit.table, main_tables(stored))
    main = [first, *(kit.figure(panels) for panels in figures if not panels[0].minor), *others]
    values = rf", and Table~\ref{{tab:{kit.tables + 1}}} the values used in each setting"
    appendix = [*map(kit.table, appendix_tables(stored)), *(kit.figure(own) for own in figures if own[0].minor)]
    body = [
        r"\suppressfloats[t]",
        rf"\section{{{tex(stored.title if isinstance(stored, Study) else 'Experiments')}}}",
        r"\input{protocol}",
        "",
        rf"Table~\ref{{tab:1}} gives the results{values if values_table(results_of(stored)).rows else ''}.",
        tex(headline_of(stored, warns=False)),  # the protocol has just given the warnings
        "",
        *with_page_breaks(main),
        r"\clearpage",
    ]
    if kit.cited:
        body += [r"\bibliographystyle{plain}", r"\bibliography{references}"]
    if appendix:
        body += [r"\appendix", r"\section{Results in detail}", r"\suppressfloats[t]", *with_page_breaks(appendix)]
    kit.files["main.tex"] = "% pdflatex main; bibtex main; pdflatex main; pdflatex main\n" + document(body)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in kit.files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def _advice(stored: Stored) -> list[str]:
    is_unset = "{[}U+" in tex(protocol_paragraph(stored))
    return [*advice_on(stored), *([LATIN] if is_unset else [])]


def _figures(stored: Stored) -> Iterator[list[Chart]]:
    """Charts of one kind are the panels of one figure, as far as a page holds them."""
    kinds: dict[str, list[Chart]] = {}
    for chart in charts_of(stored):
        kinds.setdefault(chart.title, []).append(chart)
    # A study's own chart has no panel name. It sums the others up, so it follows them.
    for charts in sorted(kinds.values(), key=lambda own: isinstance(stored, Study) and not own[0].panel):
        most = panels_per_figure(charts)
        yield charts[:most]
        for start in range(most, len(charts), most):
            yield [chart._replace(title=f"{chart.title}, continued") for chart in charts[start : start + most]]


def bibliography(keys: set[str]) -> str:
    entries = files("facecr_core.reporting").joinpath("references.bib").read_text("utf-8").strip().split("\n\n")
    return "".join(f"{entry}\n\n" for entry in entries if re.split("[{,]", entry)[1] in keys)
