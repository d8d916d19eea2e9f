"""Printed beside measured, as tables."""

from facecr_core.formats.result import ALPHA, Row
from facecr_core.papers.grading import Grade, Results, check, measured
from facecr_core.papers.presets import OURS
from facecr_core.papers.printed import TABLES, ZHANG, Column, PrintedTable
from facecr_core.papers.record import COST_PRESET, Bound, Record
from facecr_core.papers.testing_kernel import GAMMAS
from facecr_core.reporting.phrases import describe_p, describe_settings
from facecr_core.reporting.table import Table, Tone
from facecr_core.reporting.tables import mean_and_spread
from facecr_core.titles import method_title

MARGIN_RULE = "A margin holds if ours is at least half the printed one and a paired test finds it real (p < 0.05)."
_TONES: dict[Grade, Tone] = {Grade.NEAR: "good", Grade.FAIR: "fair", Grade.FURTHER: "bad"}


def cell_table(table: PrintedTable, results: Results) -> Table:
    cells, rows = list(check(table, results)), []
    for cell in cells:
        rows.append(
            [cell.reading.title, cell.column.title, f"{cell.printed:g}", mean_and_spread(cell.row), cell.grade.value]
        )
        if table.other_split:
            other = (
                None
                if cell.reading.preset
                else measured(results, cell.reading.method, table.other_split.preset, cell.column.point)
            )
            rows[-1].append(mean_and_spread(other) if other else "")
    header = [
        "Method",
        "Setting",
        "Printed",
        "Measured",
        "Distance",
        *([table.other_split.title] if table.other_split else []),
    ]
    return Table(
        header, rows, tones={(row, 4): _TONES[cell.grade] for row, cell in enumerate(cells) if cell.grade in _TONES}
    )


def literal_table(record: Record) -> Table:
    """Zhang & Dong's figures beside both readings of the testing kernel."""
    rows = []
    for table in (table for table in TABLES if table.paper == ZHANG):
        for column, printed in zip(table.columns, table.figures[table.proposed], strict=True):
            if usual := measured(record.results, table.proposed, column.preset, column.point):
                literal = [f"{score:.1f}" for gamma in GAMMAS for score in record.literal_at(column, gamma)]
                rows.append(
                    [f"{table.topic}, {column.title}", f"{round(printed, 2):g}", mean_and_spread(usual), *literal]
                )
    header = ["Protocol", "Printed", "K(Y, X)", *["In order", "Shuffled", "On noise"] * len(GAMMAS)]
    return Table(header, rows, groups=("", "", "", *(f"K(Y, Y), γ {gamma:g}" for gamma in GAMMAS for _ in range(3))))


def our_table(results: Results) -> Table:
    """Our own method on the papers' protocols, beside the best that they print."""
    best: dict[Column, tuple[str, float]] = {}
    for table in TABLES:
        for column, figures in zip(table.columns, zip(*table.figures.values(), strict=True), strict=True):
            if not table.by_dimensions or column == table.columns[-1]:  # it has no dimensions to vary
                topic = table.topic if table.by_dimensions else f"{table.topic}, {column.title}"
                best[column] = topic, max(*(f for f in figures if f <= 100), best.get(column, ("", 0))[1])
    rows = [
        [topic, f"{top:g}", mean_and_spread(row)]
        for column, (topic, top) in best.items()
        if (row := measured(results, OURS, column.preset, column.point))
    ]
    return Table(["Protocol", "Best printed", method_title(OURS)], rows)


def margin_table(results: Results) -> Table:
    """Each paper says that its method clearly beats CRC_RLS."""
    rows: list[list[str]] = []
    tones: dict[tuple[int, int], Tone] = {}
    for table in (table for table in TABLES if "crc_rls" in table.figures):
        for cell in (
            cell for cell in check(table, results) if cell.method == table.proposed and not cell.reading.preset
        ):
            column, own = cell.column, cell.row
            printed = cell.printed - table.figures["crc_rls"][table.columns.index(column)]
            base = measured(results, "crc_rls", column.preset, column.point)
            if printed > 0 and base and own.score and base.score:
                margin = own.score[0] - base.score[0]
                p = results[column.preset].pairs(column.point)[
                    min(own.method, base.method), max(own.method, base.method)
                ]
                holds = margin >= printed / 2 and p < ALPHA
                tones[len(rows), 5] = "good" if holds else "bad"
                figures = [f"{printed:+.1f}", f"{margin:+.1f}", describe_p(p), "holds" if holds else "does not hold"]
                rows.append([cell.reading.title, f"{table.topic}, {column.title}", *figures])
    return Table(
        ["Method", "Setting", "Printed margin", "Measured margin", "Paired test", "Verdict"], rows, tones=tones
    )


def cost_claim(results: Results) -> str:
    """Zhang & Dong say that KCRC's computational complexity is lower than that of earlier methods."""
    rows: dict[str, Row | None] = {name: measured(results, name, COST_PRESET, 0) for name in ("kcrc", "src", "crc_rls")}
    seconds = {name: results[COST_PRESET].seconds(row) for name, row in rows.items() if row}
    if len(seconds) < len(rows):
        return ""

    def against(name: str) -> str:
        ratio = seconds["kcrc"] / seconds[name]
        said = "less than" if ratio < 0.8 else "more than" if ratio > 1.25 else "about as much as"
        return f"{said} {method_title(name)} ({seconds[name]:.2f} s)"

    return (
        f"On AR at 165×120 and 300 dimensions, fitting and testing KCRC takes {seconds['kcrc']:.2f} s: "
        f"{against('src')} and {against('crc_rls')}. Our SRC codes all test images at once and is several times faster "
        "than the usual l1 solvers, against which KCRC would be the cheaper."
    )


def bound_table(table: PrintedTable, results: Results, bounds: list[Bound]) -> Table:
    """Where the usual reading falls short of a printed figure: the best that any setting of a wide grid reaches."""
    found, rows = {(bound.preset, bound.point, bound.method): bound for bound in bounds}, []
    for cell in check(table, results):
        bound = found.get((cell.column.preset, cell.column.point, cell.reading.method))
        if bound and cell.row.score and cell.printed > cell.row.score[0] and cell.grade is not Grade.MISPRINT:
            where = f"{describe_settings(bound.parameters)} (of {bound.settings})"
            rows.append([cell.reading.title, cell.column.title, f"{cell.printed:g}", f"{bound.score:.1f}", where])
    return Table(["Method", "Setting", "Printed", "Upper bound", "Best parameters"], rows)
