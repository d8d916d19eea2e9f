"""One result as tables."""

from typing import NamedTuple

from facecr_core.formats.result import ALPHA, CURVE_POINTS, Result, Row
from facecr_core.reporting.phrases import (
    axis_as_run,
    axis_title,
    axis_value,
    describe_point,
    lower_first,
    percent,
    point_as_run,
    score_title,
    value_as_run,
)
from facecr_core.reporting.table import Table
from facecr_core.reporting.wording import lead_is_real, leaders, ranking

NOT_RUN = "not run"
LEAD = "†"
MOST_NOTES = 12
CURVES = {  # the caption, and the heading of a point
    "open_set": ("Known people rightly named (%), by strangers accepted", "{:g}%"),
    "cmc": ("Right person within each rank (%)", "{:g}"),
    "roc": ("True accepts (%), by false accepts", "{:g}%"),
}


class Score(NamedTuple):
    text: str
    leads: bool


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
    return _ranking(result, point)._replace(caption=_ranking_caption(result)).without_empty_columns()


def _ranking(result: Result, point: int) -> Table:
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
    )


def _ranking_caption(result: Result) -> str:
    caption = f"{score_caption([result])}, with 95% intervals"
    if not any(leaders(result, point) for point in range(len(result.p_values))):
        return caption
    return f"{caption}. The best is in bold, and p is that of a paired test against it, Holm-corrected over all pairs"


def rankings_table(result: Result) -> Table:
    """The ranking at every point of a sweep, one after another."""
    spec, best = result.spec, set()
    rows: list[list[str]] = []
    for index in range(len(spec.points)):
        table, point = _ranking(result, index), _settings(result, index)
        best |= {(row + len(rows), column + len(point)) for row, column in table.best}
        rows += [[method, *point, *rest] for method, *rest in table.rows]
    names = _names(result)
    whole = table._replace(header=[*names, *table.header[1:]], rows=rows, best=frozenset(best), stub=len(names))
    return whole._replace(blocks=_blocks(result, rows), caption=_ranking_caption(result)).without_empty_columns()


def grid_table(result: Result) -> Table:
    """A sweep with its last axis across. Its other axes, and the methods if there are several, run down."""
    spec, best = result.spec, set()
    *down, across = spec.sweep
    names = [*map(axis_title, down), *(["Method"] if len(spec.methods) > 1 or not down else [])]
    values, rows = axis_as_run(result, across), list[list[str]]()
    for start in range(0, len(spec.points), len(values)):
        points = range(start, start + len(values))
        own, columns = [row for at in points for row in result.at(at)], [score_column(result, at) for at in points]
        settings = [axis_value(axis, value_as_run(result, own, axis, spec.points[start][axis])) for axis in down]
        for method, title in enumerate(spec.titles):
            best |= {(len(rows), len(names) + at) for at, column in enumerate(columns) if column[method].leads}
            rows.append([*[*settings, title][: len(names)], *(column[method].text for column in columns)])
    return Table(
        [*names, *values],
        rows,
        frozenset(best),
        groups=(*[""] * len(names), *[axis_title(across)] * len(values)),
        caption=comparison_caption([result], "" if "Method" in names else spec.titles[0]),
        stub=len(names),
        blocks=_blocks(result, rows),
    )


def _blocks(result: Result, rows: list[list[str]]) -> frozenset[int]:
    """Of a table with a row for every method at one setting, then at the next."""
    count = len(result.spec.methods)
    return frozenset(range(0, len(rows), count) if count > 1 else ())


def score_column(result: Result, point: int) -> list[Score]:
    """Each method's score at one point."""
    rows, leading = {row.method: row for row in result.at(point)}, {row.method for row in leaders(result, point)}
    mark = LEAD if lead_is_real(result, point) else ""
    return [
        Score(mean_and_spread(rows.get(method)) + (mark if method in leading else ""), method in leading)
        for method in range(len(result.spec.methods))
    ]


def score_caption(results: list[Result], method: str = "") -> str:
    first, *others = sorted({score_title(result.spec) for result in results})
    scores = " or ".join([first, *map(lower_first, others)]) + (f" of {method}" if method else "")
    varies = [any(row.sd is not None for row in result.rows) for result in results]
    spread = ", mean ± standard deviation over the repeats" + ("" if all(varies) else " where there are several")
    return f"{scores} (%){spread if any(varies) else ''}"


def comparison_caption(results: list[Result], method: str = "") -> str:
    """For a table of `score_column`s."""
    points = [(result, point) for result in results for point in range(len(result.p_values))]
    if not any(leaders(*each) for each in points):
        return score_caption(results, method)
    marks = f"{LEAD} marks a" if any(lead_is_real(*each) for each in points) else "none has a"
    return (
        f"{score_caption(results, method)}. The best method in each setting is in bold; {marks} lead over every other "
        f"method beyond chance (paired tests, Holm-corrected, p < {ALPHA})"
    )


def sweep_table(result: Result) -> Table:
    spec, best = result.spec, set()
    rows = [[*_settings(result, point), *[NOT_RUN] * len(spec.methods)] for point in range(len(spec.points))]
    for row in result.rows:
        text = f"{mean_and_spread(row)} ({interval(row.score)})" if row.score else mean_and_spread(row)
        rows[row.point][len(spec.sweep) + row.method] = text
    for point in range(len(rows)):
        best |= {(point, len(spec.sweep) + row.method) for row in leaders(result, point)}
    caption = f"{score_heading(result)}, with its 95% interval in brackets"
    return Table(
        [*map(axis_title, spec.sweep), *spec.titles], rows, frozenset(best), caption=caption, stub=len(spec.sweep)
    )


def detail_tables(result: Result) -> list[Table]:
    """Error rates of verification, or each value of an attribute beside always guessing the commonest."""
    groups = result.sizes.groups
    if not groups:
        rows = [[*names, f"{row.curves['eer'][0] or 0:.2f}"] for names, row in _named(result) if "eer" in row.curves]
        return [_by_method(result, ["Equal error rate (%)"], rows, "Verification")] if rows else []
    rows = [
        [*names, f"{plain_accuracy(result, row):.1f}", *(f"{group[0]:.1f} ({interval(group)})" for group in row.groups)]
        for names, row in _named(result)
    ]
    commonest = max(groups, key=lambda group: group[2])[0]
    always = f"Always '{commonest}' (balanced: {100 / len(groups):.0f}%)"
    guess = ["100.0" if value == commonest else "0.0" for value, *_ in groups]
    rows.append([always, *[""] * len(result.spec.sweep), f"{commonest_share(result):.1f}", *guess])
    header = ["Plain accuracy (%)", *(f"{value} (%)" for value, *_ in groups)]
    return [_by_method(result, header, rows, f"Accuracy for each {result.spec.target}, with 95% intervals")]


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
            found.append(_by_method(result, [*map(heading.format, CURVE_POINTS[name])], rows, caption))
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
    header = [f"True {result.spec.target}", *(f"Called {value}" for value in values)]
    return _by_method(result, header, lines, "Confusions, in test images over all repeats")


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
    """Why methods are undefined, and what else their steps have to say: each once, with the settings it is about."""
    spec, points = result.spec, dict[tuple[str, int], list[int]]()
    for row in result.rows:
        for note in row.notes if row.score or row.disqualified else [row.undefined]:
            points.setdefault((note, row.method), []).append(row.point)
    titles: dict[tuple[str, str], list[str]] = {}
    for (note, method), own in points.items():
        where = describe_point(spec.points[own[0]]) if len(own) == 1 else f"in {len(own)} settings"
        titles.setdefault((note, f" {where}" if len(own) < len(spec.points) else ""), []).append(spec.titles[method])
    said = [f"{', '.join(names)}{where}: {note.removesuffix('.')}." for (note, where), names in titles.items()]
    return said[:MOST_NOTES]


def p_text(p: float | None) -> str:
    return "" if p is None else "<0.001" if p < 0.001 else f"{p:.2g}"


def _names(result: Result) -> list[str]:
    return ["Method", *map(axis_title, result.spec.sweep)]


def _settings(result: Result, point: int) -> list[str]:
    return [axis_value(*item) for item in point_as_run(result, point).items()]


def _by_method(result: Result, header: list[str], rows: list[list[str]], caption: str) -> Table:
    """A table whose rows start with the cells of `_named`."""
    names = _names(result)
    return Table([*names, *header], rows, caption=caption, stub=len(names)).without_empty_columns()


def _named(result: Result) -> list[tuple[list[str], Row]]:
    """The rows with a score, point by point and best first, with their cells under `_names`."""
    return [
        ([title, *_settings(result, index)], row)
        for index in range(len(result.spec.points))
        for row, title, _ in ranking(result, index)
        if row.score
    ]


def _time(value: float | None) -> str:
    return "" if value is None else f"{value:g}"
