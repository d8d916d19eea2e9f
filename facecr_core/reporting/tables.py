"""One result as tables."""

from facecr_core.formats.result import CURVE_POINTS, Result, Row
from facecr_core.reporting.phrases import axis_title, axis_value, percent, score_title
from facecr_core.reporting.table import Table
from facecr_core.reporting.wording import leaders, ranking

NOT_RUN = "not run"
CURVES = {  # the caption, and the heading of a point
    "open_set": ("Known people rightly named (%), by strangers accepted", "{:g}%"),
    "cmc": ("Right person within each rank (%)", "{:g}"),
    "roc": ("True accepts (%), by false accepts", "{:g}%"),
}


def interval(score: tuple[float, float, float]) -> str:
    return f"{score[1]:.1f}–{score[2]:.1f}"


def mean_and_spread(row: Row | None) -> str:
    """The score, with the standard deviation over repeats if there is one."""
    if row is None or row.score is None:
        return NOT_RUN if row is None else "not ranked" if row.disqualified else "undefined"
    return percent(row.score[0]) if row.sd is None else f"{percent(row.score[0])} ± {row.sd:.1f}"


def score_heading(result: Result) -> str:
    spread = " ± SD" if any(row.sd is not None for row in result.rows) else ""
    return f"{score_title(result.spec)}{spread} (%)"


def display_table(result: Result) -> Table:
    """Without a sweep, the ranking; with one, a row for each point and a column for each method."""
    return sweep_table(result) if result.spec.sweep else ranking_table(result)


def ranking_table(result: Result, point: int = 0) -> Table:
    ranked, best = ranking(result, point), leaders(result, point)
    rows = [
        [title, mean_and_spread(row), interval(row.score), p_text(p), _time(row.fit_seconds), _time(row.ms_per_image)]
        if row.score
        else [title, mean_and_spread(row), "", "", "", ""]
        for row, title, p in ranked
    ]
    ran = {entry.row.method for entry in ranked}
    rows += [[title, NOT_RUN, "", "", "", ""] for index, title in enumerate(result.spec.titles) if index not in ran]
    return Table(
        ["Method", score_heading(result), "95% interval", "p against leader", "Fit (s)", "Per image (ms)"],
        rows,
        frozenset((index, 1) for index, entry in enumerate(ranked) if entry.row in best),
        caption="The ranking, with intervals, Holm-corrected p-values and times",
    )


def rankings_table(result: Result) -> Table:
    """The ranking at every point of a sweep, one after another."""
    spec, best = result.spec, set()
    rows: list[list[str]] = []
    for index, point in enumerate(spec.points):
        table = ranking_table(result, index)
        best |= {(row + len(rows), column + len(point)) for row, column in table.best}
        rows += [[method, *(axis_value(*item) for item in point.items()), *rest] for method, *rest in table.rows]
    return table._replace(
        header=["Method", *map(axis_title, spec.sweep), *table.header[1:]], rows=rows, best=frozenset(best)
    )


def sweep_table(result: Result) -> Table:
    spec, best = result.spec, set()
    rows = [[axis_value(*item) for item in point.items()] + [NOT_RUN] * len(spec.methods) for point in spec.points]
    for row in result.rows:
        text = f"{mean_and_spread(row)} ({interval(row.score)})" if row.score else mean_and_spread(row)
        rows[row.point][len(spec.sweep) + row.method] = text
    for point in range(len(rows)):
        best |= {(point, len(spec.sweep) + row.method) for row in leaders(result, point)}
    caption = f"{score_heading(result)}, with its 95% interval in brackets"
    return Table([*map(axis_title, spec.sweep), *spec.titles], rows, frozenset(best), caption=caption)


def detail_tables(result: Result) -> list[Table]:
    """Error rates of verification, or each value of an attribute beside always guessing the commonest."""
    groups = result.sizes.groups
    if not groups:
        rows = [[*names, f"{row.curves['eer'][0] or 0:.2f}"] for names, row in _named(result) if "eer" in row.curves]
        return [Table([*_names(result), "Equal error rate (%)"], rows, caption="Verification")] if rows else []
    rows = [
        [*names, f"{plain_accuracy(result, row):.1f}", *(f"{group[0]:.1f} ({interval(group)})" for group in row.groups)]
        for names, row in _named(result)
    ]
    commonest = max(groups, key=lambda group: group[2])[0]
    always = f"Always '{commonest}' (balanced: {100 / len(groups):.0f}%)"
    guess = ["100.0" if value == commonest else "0.0" for value, *_ in groups]
    rows.append([always, *[""] * len(result.spec.sweep), f"{commonest_share(result):.1f}", *guess])
    header = [*_names(result), "Plain accuracy (%)", *(f"{value} (%)" for value, *_ in groups)]
    return [Table(header, rows, caption=f"Accuracy for each {result.spec.target}, with 95% intervals")]


def plain_accuracy(result: Result, row: Row) -> float:
    counts = [count for *_, count in result.sizes.groups]
    return sum(group[0] * count for group, count in zip(row.groups, counts, strict=True)) / sum(counts)


def commonest_share(result: Result) -> float:
    counts = [count for *_, count in result.sizes.groups]
    return 100 * max(counts) / sum(counts)


def curve_tables(result: Result) -> list[Table]:
    """The points of each curve."""
    found = []
    for name, (caption, heading) in CURVES.items():
        rows = [
            [*names, *("" if value is None else f"{value:.1f}" for value in curve)]
            for names, row in _named(result)
            for key, curve in row.curves.items()
            if key == name
        ]
        if rows:
            found.append(Table([*_names(result), *map(heading.format, CURVE_POINTS[name])], rows, caption=caption))
    return found


def confusion_table(result: Result, rows: list[Row] | None = None) -> Table:
    """Of these rows, by default all."""
    values = [value for value, *_ in result.sizes.groups]
    lines = [
        [*names, value, *map(str, counts)]
        for names, row in _named(result)
        for value, counts in zip(values, row.confusion, strict=True)
        if rows is None or row in rows
    ]
    header = [*_names(result), f"True {result.spec.target}", *(f"Called {value}" for value in values)]
    return Table(header, lines, caption="Confusions, in test images over all repeats")


def side_by_side(sent: Result, fresh: Result) -> Table:
    """The scores of a result beside those of running it again."""
    spec, points, again = sent.spec, sent.spec.points, {(row.method, row.point): row for row in fresh.rows}
    unchecked = fresh.not_run

    def figure(row: Row) -> str:
        return f"{row.score[0]:.2f}" if row.score else mean_and_spread(row)

    rows = [
        [
            spec.titles[row.method],
            *(axis_value(*item) for item in points[row.point].items()),
            figure(row),
            "cannot run here" if row.method in unchecked else figure(again[row.method, row.point]),
        ]
        for row in sent.rows
    ]
    return Table([*_names(sent), "As sent (%)", "Measured here (%)"], rows)


def notes(result: Result) -> list[str]:
    """Why methods are undefined, and what they chose; each once."""
    titles: dict[str, dict[str, None]] = {}
    for row in result.rows:
        for note in row.notes if row.score or row.disqualified else [row.undefined]:
            titles.setdefault(note, {})[result.spec.titles[row.method]] = None
    return [f"{', '.join(names)}: {note.removesuffix('.')}." for note, names in titles.items()][:12]


def p_text(p: float | None) -> str:
    return "" if p is None else "<0.001" if p < 0.001 else f"{p:.2g}"


def _names(result: Result) -> list[str]:
    return ["Method", *map(axis_title, result.spec.sweep)]


def _named(result: Result) -> list[tuple[list[str], Row]]:
    """The rows with a score, point by point and best first, with their cells under `_names`."""
    return [
        ([title, *(axis_value(*item) for item in point.items())], row)
        for index, point in enumerate(result.spec.points)
        for row, title, _ in ranking(result, index)
        if row.score
    ]


def _time(value: float | None) -> str:
    return "" if value is None else f"{value:g}"
