"""Tables as LaTeX."""

from facecr_core.formats.study import Stored
from facecr_core.reporting.latex_layout import LABEL_WIDTH, PADDING, column_widths, floats_of, lines_of, padding_of
from facecr_core.reporting.latex_text import tex
from facecr_core.reporting.sections import all_tables
from facecr_core.reporting.table import Table

FLOATS_HELD = 8  # LaTeX holds back only so many floats, so a page is cleared after these
CONTINUED = r"\addtocounter{table}{-1}\caption{Continued.}"
PREAMBLE = [
    r"\documentclass{article}",
    r"\usepackage[T1]{fontenc}",
    r"\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}",
    r"\usepackage[letterpaper,margin=0.75in]{geometry}",
    r"\usepackage{booktabs,graphicx}",
    r"\renewcommand{\topfraction}{0.9}\renewcommand{\bottomfraction}{0.9}\renewcommand{\textfraction}{0.05}",
    r"\renewcommand{\floatpagefraction}{0.75}\setcounter{topnumber}{4}\setcounter{totalnumber}{6}",
    r"\makeatletter\setlength{\@fptop}{0pt}\setlength{\@fpsep}{18pt}\makeatother",  # floats start at the top
    r"\sloppy",
]


def results_latex(stored: Stored) -> str:
    """A whole document that pdflatex compiles; the tables inside need only booktabs and graphicx."""
    return document(with_page_breaks([table_latex(table) for table in all_tables(stored)]))


def document(body: list[str]) -> str:
    return "\n".join([*PREAMBLE, r"\begin{document}", *body, r"\end{document}", ""])


def with_page_breaks(floats: list[str]) -> list[str]:
    """The floats, with a cleared page wherever LaTeX could otherwise have too many waiting."""
    return [
        f"\\clearpage\n{each}" if number and not number % FLOATS_HELD else each for number, each in enumerate(floats)
    ]


def table_latex(table: Table, label: str = "") -> str:
    floats = []
    for number, parts in enumerate(floats_of(table)):
        caption = CONTINUED if number else rf"\caption{{{tex(table.caption)}}}"
        lines = [r"\begin{table*}[!htbp]", caption + (rf"\label{{{label}}}" if label and not number else "")]
        lines.append(rf"\centering\footnotesize\setlength{{\tabcolsep}}{{{padding_of(table)}pt}}")
        for part in parts:
            lines += [
                r"\par\medskip\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                *_tabular(part),
                "}",
            ]
        floats.append("\n".join([*lines, r"\end{table*}"]))
    return "\n".join([*with_page_breaks(floats), ""])


def _cell(text: str, width: float = LABEL_WIDTH, position: str = "t", alignment: str = "l") -> str:
    lines = [tex(line).replace(r" $\pm$ ", r"\,$\pm$\,") for line in lines_of(text, width)]
    stacked = r"\\".join(lines)
    return rf"\begin{{tabular}}[{position}]{{@{{}}{alignment}@{{}}}}{stacked}\end{{tabular}}" if lines[1:] else stacked


def _tabular(table: Table) -> list[str]:
    widths = column_widths(table)
    alignment = "".join("c" if table.is_numeric(column) else "l" for column in range(len(widths)))
    lines, headings, rules, start = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"], [], [], 0
    for name, count in table.spans():
        heading = _cell(name, sum(widths[start : start + count]) + 2 * PADDING * (count - 1) + 1, "b", "c")
        headings.append(rf"\multicolumn{{{count}}}{{c}}{{{heading}}}")
        rules += [rf"\cmidrule(lr){{{start + 1}-{start + count}}}"] if name else []
        start += count
    lines += [" & ".join(headings) + r" \\", *rules] if rules else []
    header = (_cell(text, width, "b", side) for text, width, side in zip(table.header, widths, alignment, strict=True))
    lines += [" & ".join(header) + r" \\", r"\midrule"]
    for r, row in enumerate(table.rows):
        lines += [r"\addlinespace"] if r in table.blocks and r else []
        cells = (rf"\textbf{{{_cell(text)}}}" if (r, c) in table.best else _cell(text) for c, text in enumerate(row))
        lines.append(" & ".join(cells) + r" \\")
    return [*lines, r"\bottomrule", r"\end{tabular}"]
