"""How near a measured figure is to a printed one."""

from collections.abc import Iterator, Mapping
from enum import Enum
from typing import NamedTuple

from facecr_core.formats.result import Result, Row
from facecr_core.papers.printed import TABLES, Column, PrintedTable, Reading

NEAR, FAIR = 1.5, 3.0
RULE = (
    f"A figure is graded by its distance from the printed one: within {NEAR:g} points, within {FAIR:g}, or further. "
    "Where the split is random, the standard deviation over our splits is first taken off that distance; a fixed split "
    "gets no allowance. A figure is undefined if the method has no answer in that setting, and a misprint if it is "
    "over 100%."
)

Results = Mapping[str, Result]  # by preset


class Grade(Enum):
    NEAR = f"within {NEAR:g}"
    FAIR = f"within {FAIR:g}"
    FURTHER = "further"
    UNDEFINED = "undefined"
    MISPRINT = "misprint"


class Checked(NamedTuple):
    method: str  # as the paper prints it
    reading: Reading
    column: Column
    printed: float
    row: Row
    grade: Grade


def grade(printed: float, score: float | None, luck: float = 0) -> Grade:
    if printed > 100:
        return Grade.MISPRINT
    if score is None:
        return Grade.UNDEFINED
    distance = round(abs(printed - score) - luck, 6)
    return Grade.NEAR if distance <= NEAR else Grade.FAIR if distance <= FAIR else Grade.FURTHER


def measured(results: Results, method: str, preset: str, point: int) -> Row | None:
    """`method` is a name, or the label of a list of steps."""
    if (result := results.get(preset)) is None:
        return None
    names = [entry.name or entry.label for entry in result.spec.methods]
    return next((row for row in result.rows if names[row.method] == method and row.point == point), None)


def check(table: PrintedTable, results: Results) -> Iterator[Checked]:
    """Every cell of `table` that `results` has measured, under each reading of its method."""
    for method, figures in table.figures.items():
        for reading in table.readings_of(method):
            for column, printed in zip(table.columns, figures, strict=True):
                preset = reading.preset or column.preset
                if row := measured(results, reading.method, preset, column.point):
                    luck = (row.sd or 0) if results[preset].spec.split.is_random else 0
                    yield Checked(
                        method, reading, column, printed, row, grade(printed, row.score and row.score[0], luck)
                    )


def baselines(results: Results) -> list[Checked]:
    """Each measurement once: both papers print the AR baselines."""
    found: dict[tuple[str, Column], Checked] = {}
    for table in TABLES:
        for cell in check(table, results):
            if cell.method != table.proposed:
                found.setdefault((cell.method, cell.column), cell)
    return list(found.values())


def own_figures(results: Results, method: str) -> list[Checked]:
    """The cells of the papers' own methods, under the reading that runs as `method`."""
    return [
        cell
        for table in TABLES
        for cell in check(table, results)
        if cell.method == table.proposed and cell.reading.method == method
    ]


def tally(cells: list[Checked], whose: str) -> str:
    """If the allowance for random splits changes the counts, those without it follow."""
    said = tally_of([cell.grade for cell in cells], whose)
    strict = [grade(cell.printed, cell.row.score and cell.row.score[0]) for cell in cells]
    if strict == [cell.grade for cell in cells]:
        return said
    near, fair = strict.count(Grade.NEAR), strict.count(Grade.FAIR)
    without = f"{near} within {NEAR:g} and {fair} more within {FAIR:g}"
    return f"{said}, allowing for the spread of random splits (without that allowance, {without})"


def tally_of(grades: list[Grade], whose: str) -> str:
    near, fair = grades.count(Grade.NEAR), grades.count(Grade.FAIR)
    if not near + fair:
        return f"meets none of {whose} {len(grades)} figures within {FAIR:g} points"
    said = f"meets {near} of {whose} {len(grades)} figures within {NEAR:g} points"
    return f"{said} and {fair} more within {FAIR:g}" if fair else said
