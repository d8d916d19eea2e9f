"""The charts of a result or a study. They need nothing else, so a link or a file redraws them all."""

from collections.abc import Iterator
from math import ceil, floor, log10
from typing import Any, NamedTuple

from facecr_app.charts.model import GREY, Axis, Chart, Look, Series, categories, looks
from facecr_core.formats.result import CURVE_POINTS, Result, Row
from facecr_core.formats.study import Stored, Study
from facecr_core.reporting import studies
from facecr_core.reporting.catalogue import OTHER_COLOURS
from facecr_core.reporting.matching import with_shared_titles
from facecr_core.reporting.phrases import (
    axis_as_run,
    axis_title,
    axis_value,
    describe_settings,
    lower_first,
    percent,
    point_as_run,
    score_title,
    used_for,
)
from facecr_core.reporting.wording import MARKS, ranking

Score = tuple[float, float, float]
Looks = dict[str, Look]

MOST_SETTINGS = 6  # of a sweep, whose curves are drawn


def _log_axis(title: str, values: list[float]) -> Axis:
    """With plain numbers for ticks: powers of ten, and 2 and 5 between them if there is room."""
    powers = range(floor(log10(min(values))), ceil(log10(max(values))) + 1)
    ticks = [step * 10.0**power for power in powers for step in ((1, 2, 5) if len(powers) <= 4 else (1,))]
    return Axis(title, {tick: f"{tick:g}" for tick in ticks}, log=True, limits=(min(values) / 1.5, max(values) * 1.5))


class Curve(NamedTuple):
    title: str
    name: Any  # among a row's curves
    x: Axis
    y: str
    errors: bool = False  # it shows 100% less the stored values


_FALSE_ACCEPTS = _log_axis("False accepts (%)", list(CURVE_POINTS["roc"]))
_RANKS = Axis("Rank", {rank: str(rank) for rank in (1, 5, 10, 15, 20)})
CURVES = (
    Curve("Open set", "open_set", Axis("Strangers accepted (%)"), "Known people rightly named (%)"),
    Curve("Cumulative match (CMC)", "cmc", _RANKS, "Right person within that rank (%)"),
    Curve("Verification (ROC)", "roc", _FALSE_ACCEPTS, "True accepts (%)"),
    Curve("Verification errors (DET)", "roc", _FALSE_ACCEPTS, "False rejects (%)", errors=True),
)


def charts_of(stored: Stored) -> Iterator[Chart]:
    """Every chart that suits it, the most telling first."""
    if not isinstance(stored, Study):
        yield from _result_charts(stored, looks([stored.spec]))
        return
    results = with_shared_titles(stored.results)
    yield from study_charts(results)
    styles = looks([result.spec for result in results])
    for result, name in zip(results, studies.experiment_names(results), strict=True):
        yield from (chart.within(name) for chart in _result_charts(result, styles))


def study_charts(results: list[Result]) -> Iterator[Chart]:
    if found := studies.across(results):
        styles = looks([result.spec for result in with_shared_titles(results)])
        yield _critical_difference(found, styles)._replace(stamp=_stamp(results))


def _stamp(results: list[Result]) -> str:
    marks = [words for mark, (words, _) in MARKS.items() if any(result.mark == mark for result in results)]
    return marks[0] if marks else "Unfinished run" if any(result.stopped for result in results) else ""


def _result_charts(result: Result, styles: Looks) -> Iterator[Chart]:
    spec, charts = result.spec, []
    if len(spec.sweep) == 1:
        charts = [_sweep(result, styles)]
    elif len(spec.sweep) == 2:
        charts = [_heat_map(result, index) for index in range(len(spec.methods))]
    charts += _curves(result, styles)
    if not spec.sweep and (scored := _scored(result, 0, styles)):
        charts.append(_ranking(result, scored))
        if result.sizes.groups:
            charts.append(_groups(result, scored))
        elif not (spec.curves or spec.split.withhold) and any(result.seconds(row) for row, *_ in scored):
            charts.append(_time(result, scored))
    return (chart._replace(stamp=_stamp([result])) for chart in charts)


def _bars(result: Result) -> str:
    return f"Error bars are 95% intervals, which allow for other people{' and repeats' if result.spec.varies else ''}."


def _scored(result: Result, point: int, styles: Looks) -> list[tuple[Row, Score, Look]]:
    return [(row, row.score, styles[title]) for row, title, _ in ranking(result, point) if row.score]


def _curves(result: Result, styles: Looks) -> list[Chart]:
    """Of a sweep, a chart for each setting; but a lone method has one chart, with a line for each setting."""
    spec = result.spec
    points = sorted({row.point for row in result.rows if row.curves})
    shown = [points[round(at * (len(points) - 1) / (MOST_SETTINGS - 1))] for at in range(MOST_SETTINGS) if points]
    panels = {
        describe_settings(point_as_run(result, point)): [(row, look) for row, _, look in _scored(result, point, styles)]
        for point in (shown if len(points) > MOST_SETTINGS else points)
    }
    note = "Each curve is the mean over the repeats." if spec.repeats > 1 else ""
    note += f" {len(panels)} of the {len(points)} settings are shown." if len(panels) < len(points) else ""
    if spec.sweep and len(spec.methods) == 1:
        lines = [(row, name) for name, own in panels.items() for row, _ in own]
        panels = {spec.titles[0]: [(row, Look(name, OTHER_COLOURS[at], at)) for at, (row, name) in enumerate(lines)]}
    charts = (_curve(kind, lines)._replace(panel=name) for kind in CURVES for name, lines in panels.items())
    return [chart._replace(note=note.strip()) for chart in charts if chart.series]


def _curve(kind: Curve, lines: list[tuple[Row, Look]]) -> Chart:
    series = []
    for row, look in lines:
        values = zip(CURVE_POINTS[kind.name], row.curves.get(kind.name, ()), strict=False)
        points = {x: round(100 - y, 2) if kind.errors else y for x, y in values if y is not None}
        series += [Series(look, "line", list(points), list(points.values()))] if points else []
    return Chart(kind.title, kind.x, Axis(kind.y), series, minor=kind.errors)


def _ranking(result: Result, scored: list[tuple[Row, Score, Look]]) -> Chart:
    series = [
        Series(look, "points", score[:1], [place], [score[1:]], [percent(score[0])])
        for place, (_, score, look) in enumerate(scored)
    ]
    title, names = score_title(result.spec), categories("", [look.name for *_, look in scored], downwards=True)
    height = max(260, 76 + 42 * len(scored))
    return Chart(
        f"{title} with 95% intervals",
        Axis(f"{title} (%)"),
        names,
        series,
        lying=True,
        legend=False,
        height=height,
        note=_bars(result),
    )


def _time(result: Result, scored: list[tuple[Row, Score, Look]]) -> Chart:
    series = [
        Series(look, "points", [result.seconds(row)], score[:1]) for row, score, look in scored if result.seconds(row)
    ]
    seconds = _log_axis("Seconds to fit and test once", [each.x[0] for each in series])
    height = max(260, 76 + 42 * len(scored))
    return Chart("Accuracy against time", seconds, Axis("Accuracy (%)"), series, height=height, minor=True)


def _groups(result: Result, scored: list[tuple[Row, Score, Look]]) -> Chart:
    names, width = [f"{value} ({people} people)" for value, people, _ in result.sizes.groups], 0.8 / len(scored)
    series = [
        Series(
            look,
            "bars",
            [place - 0.4 + (index + 0.5) * width for place in range(len(names))],
            [group[0] for group in row.groups],
            [group[1:] for group in row.groups],
            width=width,
        )
        for index, (row, _, look) in enumerate(scored)
    ]
    x, y = categories(result.spec.target, names), Axis("Accuracy (%), with 95% intervals", limits=(0, 102))
    return Chart(f"Accuracy for each {result.spec.target}", x, y, series, height=320, note=_bars(result))


def _sweep(result: Result, styles: Looks) -> Chart:
    ((name, values),) = result.spec.sweep.items()
    numbers = all(type(value) in (int, float) for value in values)
    places: list[Any] = list(values) if numbers else list(range(len(values)))
    series = []
    for index, title in enumerate(result.spec.titles):
        # A point stands at the value that ran, which may be fewer dimensions than were asked for.
        drawn = sorted(
            (
                max(used_for(result, row, name, values[row.point]) if numbers else (), default=places[row.point]),
                row.score,
            )
            for row in result.rows
            if row.method == index and row.score
        )
        x, scores = [place for place, _ in drawn], [score for _, score in drawn]
        series.append(Series(styles[title], "line", x, [score[0] for score in scores], [score[1:] for score in scores]))
    wide = numbers and min(places) > 0 and max(places) > 40 * min(places)
    many = all(type(value) is int for value in values) and name != "level" and max(places) > 12 and not wide
    ticks = None if many else {place: axis_value(name, value) for place, value in zip(places, values, strict=True)}
    title = score_title(result.spec)
    x_axis, y_axis = Axis(axis_title(name), ticks, log=wide), Axis(f"{title} (%), with 95% intervals")
    note = _bars(result) + (" At each value, the methods are drawn slightly apart." if len(series) > 1 else "")
    return Chart(f"{title} against {lower_first(axis_title(name))}", x_axis, y_axis, series, height=430, note=note)


def _heat_map(result: Result, method: int) -> Chart:
    """Its cells, row by row, are the points of the sweep."""
    (down, downs), (across, acrosses) = result.spec.sweep.items()
    scores = {row.point: row.score[0] for row in result.rows if row.method == method and row.score}
    cells = [[scores.get(r * len(acrosses) + c) for c in range(len(acrosses))] for r in range(len(downs))]
    x, y = (categories(axis_title(name), axis_as_run(result, name)) for name in (across, down))
    everyone = [row.score[0] for row in result.rows if row.score]  # one scale, so that methods' colours compare
    scale = min(everyone, default=0), max(everyone, default=100)
    return Chart(
        f"{score_title(result.spec)} (%) by {lower_first(axis_title(down))} and {lower_first(axis_title(across))}",
        x,
        y,
        cells=cells,
        scale=scale,
        height=320,
        panel=result.spec.titles[method],
    )


def _critical_difference(found: studies.Across, styles: Looks) -> Chart:
    """Each method hangs from its mean rank. A bar joins methods that cannot be told apart."""
    ranks, order, cliques = found.comparison.mean_ranks, found.comparison.order(), found.comparison.cliques()
    top, left, series = -0.7 - 0.4 * len(cliques), 0.8, []
    for row, method in enumerate(order):
        look, rank = styles[found.methods[method]], ranks[method]
        series.append(Series(Look(colour=look.colour), "rule", [rank, rank, left], [top, row, row]))
        series.append(Series(look, "points", [rank], [row]))
    for number, clique in enumerate(cliques, 1):
        ends = [ranks[clique[0]] - 0.04, ranks[clique[-1]] + 0.04]
        series.append(Series(Look(colour=GREY), "band", ends, [top + 0.4 * number] * 2))
    names = [f"{found.methods[method]} ({ranks[method]:.2f})" for method in order]
    x = Axis(
        "Mean rank (1 is the best)",
        {rank: str(rank) for rank in range(1, len(order) + 1)},
        limits=(left, len(order) + 0.2),
    )
    y = categories("", names)._replace(limits=(len(order) - 0.5, top))
    title = "Critical-difference diagram: a bar joins methods that cannot be told apart"
    return Chart(title, x, y, series, lying=True, legend=False, height=130 + 32 * len(order) + 12 * len(cliques))
