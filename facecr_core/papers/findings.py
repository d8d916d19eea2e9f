"""What the check finds, in the few sentences and figures that the screen, the README and the manual share."""

from facecr_core.papers.grading import Results, baselines, grade, measured, own_figures, tally, tally_of
from facecr_core.papers.presets import OURS
from facecr_core.papers.printed import KHAJI, TABLES, ZHANG, Column
from facecr_core.papers.record import Record
from facecr_core.papers.testing_kernel import GAMMAS
from facecr_core.reporting.phrases import percent
from facecr_core.reporting.table import Table
from facecr_core.titles import method_title

_AR = Column("300 dims", "ar_recognition", 2)
_HEADLINES = {
    "AR recognition": (KHAJI, _AR),
    "Yale B recognition": (KHAJI, Column("300 dims", "yale_recognition", 2)),
    "AR gender": (KHAJI, Column("300 dims", "ar_gender", 0)),
    "AR recognition, at 165×120": (ZHANG, _AR),
    "AR sunglasses": (ZHANG, Column("sunglasses", "ar_sunglasses", 0)),
    "AR scarf": (ZHANG, Column("scarf", "ar_scarf", 0)),
    "AR, half the pixels random": (ZHANG, Column("50%", "ar_pixels", 4)),
    "AR, half hidden by a block": (ZHANG, Column("50%", "ar_block", 4)),
}


def findings(record: Record) -> dict[str, str]:
    """A few sentences on each paper, and one on their baselines."""
    results, literal = record.results, record.literal_at(_AR, GAMMAS[0])
    smooth, detail, usual = (
        tally(own_figures(results, name), "the paper's") for name in ("bf_crc", "bf_detail_crc", "kcrc")
    )
    literal_grades = [
        grade(cell.printed, record.literal_at(cell.column, GAMMAS[0]).in_order) for cell in own_figures(results, "kcrc")
    ]
    return {
        KHAJI: (
            f"Read as smoothing, BF+CRC_RLS scores {_score(results, 'bf_crc', _AR)}% on AR (printed "
            f"{_printed(KHAJI, _AR):g}; CRC_RLS {_score(results, 'crc_rls', _AR)}), and {smooth}. Read as classifying "
            f"the detail that the filter removes, it is a sound method: it scores "
            f"{_score(results, 'bf_detail_crc', _AR)}% there, and {detail}."
        ),
        ZHANG: (
            f"With the usual testing kernel K(Y, X), KCRC scores {_score(results, 'kcrc', _AR)}% on AR (printed "
            f"{_printed(ZHANG, _AR):.1f}), and {usual}. Read literally as K(Y, Y) it scores {literal.in_order:.1f}%, "
            f"and {tally_of(literal_grades, 'those')}. But it also scores {literal.noise:.1f}% on noise, and "
            f"{literal.shuffled:.1f}% once the test images are shuffled. We do not know what the authors ran."
        ),
        "Their baselines": f"Counting each measurement once, FaceCR {tally(baselines(results), 'their')}.",
    }


def headline_table(record: Record) -> Table:
    rows = []
    for title, (paper, column) in _HEADLINES.items():
        if column.preset not in record.results:
            continue
        results, printed = record.results, f"{round(_printed(paper, column), 1):g}"
        if paper == KHAJI:
            readings = [_score(results, name, column) for name in ("bf_crc", "bf_detail_crc")]
        else:
            literal = record.literal_at(column, GAMMAS[0])
            readings = [_score(results, "kcrc", column), f"{literal.in_order:.1f} (shuffled: {literal.shuffled:.1f})"]
        rows.append([paper, title, printed, *readings, *(_score(results, name, column) for name in ("crc_rls", OURS))])
    return Table(
        ["Paper", "Accuracy (%)", "Printed", "Usual reading", "Other reading", "CRC_RLS", method_title(OURS)], rows
    )


def _printed(paper: str, column: Column) -> float:
    table = next(table for table in TABLES if table.paper == paper and column in table.columns)
    return table.figures[table.proposed][table.columns.index(column)]


def _score(results: Results, method: str, column: Column) -> str:
    row = measured(results, method, column.preset, column.point)
    return percent(row.score[0]) if row and row.score else "none"
