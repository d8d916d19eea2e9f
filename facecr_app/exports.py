"""The files that a result or a study can become, for the app and the command line alike."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from facecr_core.formats.study import Stored, Study, results_of
from facecr_core.formats.toml import stored_to_toml
from facecr_core.reporting.latex import results_latex
from facecr_core.reporting.protocol import protocol_paragraph, protocol_text
from facecr_core.reporting.sections import all_tables, headline_of
from facecr_core.reporting.sharing import result_to_json
from facecr_core.reporting.spreadsheet import results_csv
from facecr_core.reporting.studies import study_caveats
from facecr_core.titles import harmless

FIGURES = {".pdf": "application/pdf", ".svg": "image/svg+xml"}


def html_report(stored: Stored, faces: str = "") -> bytes:
    """One file that opens offline. It shows faces only if given them, as `markup.faces`."""
    from jinja2 import Template
    from plotly.offline import get_plotlyjs

    from facecr_app import markup
    from facecr_app.charts.results import charts_of
    from facecr_app.charts.screen import plotly_figure

    first, *others = (markup.table(table) + markup.quiet(table.caption) for table in all_tables(stored))
    template = Template(Path(__file__).with_name("report.html").read_text("utf-8"), autoescape=True)
    return template.render(
        title=harmless(stored.title) if isinstance(stored, Study) else "FaceCR report",
        style=markup.STYLE,
        plotly=get_plotlyjs(),
        blocks=[
            markup.notice(headline_of(stored)),
            *(markup.notice(caveat, "warning") for caveat in study_caveats(results_of(stored))),
            first,
        ],
        charts=[(harmless(chart.heading), chart.note, plotly_figure(chart)) for chart in charts_of(stored)],
        details=others,
        faces=faces,
        protocol=protocol_paragraph(stored),
        spec=harmless(stored_to_toml(stored)),
    ).encode()


def _paper_kit(stored: Stored) -> bytes:
    from facecr_app.paper_kit import paper_kit

    return paper_kit(stored)


class Export(NamedTuple):
    title: str
    mime: str
    render: Callable[[Stored], bytes]


EXPORTS = {
    ".zip": Export("Everything for a paper (zip)", "application/zip", _paper_kit),
    # Excel needs the byte-order mark to read UTF-8.
    ".csv": Export("Table (CSV)", "text/csv", lambda stored: results_csv(stored).encode("utf-8-sig")),
    ".tex": Export("Table (LaTeX)", "application/x-tex", lambda stored: results_latex(stored).encode()),
    ".html": Export("Report (HTML)", "text/html", html_report),
    ".json": Export("Result (JSON)", "application/json", lambda stored: result_to_json(stored, cells=False).encode()),
    ".toml": Export("Spec (TOML)", "application/toml", lambda stored: stored_to_toml(stored).encode()),
    ".txt": Export("Protocol (text)", "text/plain", lambda stored: protocol_text(stored).encode()),
}
