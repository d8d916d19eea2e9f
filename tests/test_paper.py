"""The section of a paper, compiled and read back."""

import io
import re
import shutil
import subprocess
import zipfile
from itertools import pairwise

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from pypdf import PdfReader

from facecr_app.charts import paper
from facecr_app.charts.model import side_by_side
from facecr_app.charts.results import charts_of
from facecr_app.exports import EXPORTS
from facecr_core import run
from facecr_core.formats.study import Study
from facecr_core.reporting import wording
from facecr_core.reporting.sections import all_tables
from tests.test_record import half

LONG = "A WIDE AND WORDY label, which goes on for as long as any label may: WWWWWWWWWWW"
GRID = {"gamma": [0.01, 0.03, 0.1, 0.3, 1.0], "lam": [1e-5, 1e-4, 1e-3, 0.01, 0.1, 1.0]}
METHODS = ["nn", "crc_rls", "kcrc", {"label": LONG, "steps": ["lrc"]}]
SPECS = {
    "grid": {"methods": ["kcrc"], "sweep": GRID, "repeats": 2},
    "damage": {
        "methods": METHODS,
        "corruption": {"kind": "block"},
        "sweep": {"level": np.arange(15) / 20},
        "repeats": 2,
    },
    "gender": {"methods": METHODS[:2], "target": "gender"},
    "curves": {"methods": METHODS, "curves": True, "sweep": {"train_per_person": [1, 3, 5]}},
    "open set": {"methods": METHODS, "split": {"withhold": 0.25}},
}


@pytest.fixture(scope="module")
def stored(small):
    swept = {"methods": METHODS, "sweep": {"train_per_person": [2, 3, 5]}, "repeats": 3}
    results = [run(swept | {"name": f"Set {start}"}, half(small, start)) for start in (0, 20, 40)]
    return {name: run(spec, small) for name, spec in SPECS.items()} | {"study": Study(title="S", results=results)}


def files_of(stored):
    archive = zipfile.ZipFile(io.BytesIO(EXPORTS[".zip"].render(stored)))
    return {name: archive.read(name) for name in archive.namelist()}


def test_a_sweep_of_two_parameters_is_a_grid_with_nothing_in_bold(stored):
    result = stored["grid"]
    table, *others = all_tables(result)
    assert table.header == ["γ", "1e-05", "0.0001", "0.001", "0.01", "0.1", "1"] and len(table.rows) == 5
    assert [cell.split()[0] for row in table.rows for cell in row[1:]] == [f"{row.score[0]:.1f}" for row in result.rows]
    assert not any(each.best or "bold" in each.caption for each in (table, *others))


@pytest.mark.parametrize("name", [*SPECS, "study"])
def test_no_column_is_empty_and_no_caption_gives_advice(stored, name):
    for table in all_tables(stored[name]):
        assert all(any(column) for column in zip(*table.rows, strict=True))
        assert not re.search(r"\bcv\b|[Dd]o not|Crop|images span", table.caption)


def test_advice_goes_to_the_author_in_a_file_of_its_own(stored):
    files = files_of(stored["grid"])
    assert [name for name, data in files.items() if b"set the parameter to cv" in data] == ["advice.txt"]


def test_the_main_table_and_figures_come_first_and_panels_share_a_figure(stored):
    def floats(name):
        main = files_of(stored[name])["main.tex"].decode()
        return re.findall(r"tables/table-\d|\\appendix|(?<=caption\{)[\w ]+\w(?: \(\w+\))?", main)

    assert floats("study")[:6] == [
        "tables/table-1",
        "Accuracy against training images per person",
        "Critical",
        "tables/table-2",
        r"\appendix",
        "tables/table-3",
    ]
    assert floats("curves")[2:5] == ["Cumulative match (CMC)", "Verification (ROC)", r"\appendix"]
    panels = [chart for chart in charts_of(stored["curves"]) if chart.title == "Cumulative match (CMC)"]
    assert [chart.panel for chart in panels] == [
        f"{n} per person" for n in ("1 training image", *(f"{n} training images" for n in (3, 5)))
    ]
    assert list(panels[1].series[0].y) == [y for y in wording.ranking(stored["curves"], 1)[0].row.curves["cmc"] if y]


def test_error_bars_stand_apart_and_are_explained(stored):
    chart = next(charts_of(stored["damage"]))
    places = sorted(x for series in side_by_side(chart) for x in series.x)
    assert min(b - a for a, b in pairwise(places)) > 0.005
    assert all(np.allclose(series.x, np.arange(15) / 20, atol=0.015) for series in side_by_side(chart))
    assert "95% intervals" in chart.y.title and "95% intervals" in chart.note


@pytest.mark.parametrize("columns", [1, 2])
def test_a_long_label_is_neither_clipped_nor_crushes_the_axes(stored, columns, monkeypatch):
    figures, save = [], Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda own, *given, **more: figures.append(own) or save(own, *given, **more))
    for chart in [*list(charts_of(stored["study"]))[:2], *charts_of(stored["open set"])]:
        paper.print_figure(chart, "pdf", columns)
    for figure in figures:
        figure.draw_without_rendering()
        axes, page = figure.axes[0], figure.bbox.padded(1)
        texts = (
            [*axes.get_yticklabels(), axes.xaxis.label, axes.yaxis.label]
            if not figure.legends
            else figure.legends[0].findobj(Text)
        )
        for text in filter(Text.get_text, texts):
            box = text.get_window_extent()
            assert page.contains(box.x0, box.y0) and page.contains(box.x1, box.y1), text
        assert axes.get_position().width > 0.45


def test_an_override_in_a_name_turns_no_words_around(small, facecr):
    result = run({"name": "Set\u202e", "methods": ["nn", {"label": "a\u202eb\u2067", "steps": ["lrc"]}]}, small)
    study = Study(title="T\u202e", results=[result])
    texts = [wording.headline(result), *(series.look.name for chart in charts_of(result) for series in chart.series)]
    texts += [EXPORTS[kind].render(each).decode() for kind in (".csv", ".tex", ".txt") for each in (result, study)]
    texts.append(EXPORTS[".html"].render(study).decode().partition("</head>")[2])
    assert not re.search("[\u202e\u2067]|U\\+202E", " ".join(texts)) and "ab" in result.spec.titles


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("name", ["grid", "damage", "curves", "study"])
def test_no_printed_text_is_below_seven_points_or_off_the_page(stored, name, tmp_path):
    zipfile.ZipFile(io.BytesIO(EXPORTS[".zip"].render(stored[name]))).extractall(tmp_path)
    # LaTeX itself reports each table's natural width, before any shrinking.
    report = r"\renewcommand{\resizebox}[3]{\sbox0{#3}\typeout{WIDTH \the\wd0}#3}\begin{document}"
    main = tmp_path / "main.tex"
    main.write_text(main.read_text().replace(r"\begin{document}", report))
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "main"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0 and b"too large" not in done.stdout, done.stdout[-1500:]
    widths = [float(width) for width in re.findall(rb"WIDTH ([\d.]+)", done.stdout)]
    assert widths and 8 * (7 * 72.27) / max(widths) >= 7
    for figure in (tmp_path / "figures").glob("*.pdf"):
        page, sizes = PdfReader(figure).pages[0], []
        page.extract_text(visitor_text=lambda text, cm, tm, font, size, own=sizes: text.strip() and own.append(size))
        assert min(sizes) >= 8 and float(page.mediabox.width) <= 7 * 72
