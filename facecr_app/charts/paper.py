"""Charts for print, by Matplotlib: text of 8 points, embedded fonts, and series that differ in greyscale."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import pairwise
from math import ceil
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from facecr_app.charts.model import DASHES, GREY, MARKERS, ORANGE, Chart, Series, side_by_side
from facecr_core.reporting.phrases import wrapped
from facecr_core.titles import harmless

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Lengths are in inches.
INCHES = {1: 3.4, 2: 7.0}  # by columns
POINTS = 8
LINE = 0.135  # of text
MOST_HEIGHT = 7.0  # of a figure's panels, so that its legend and its caption fit on the page too
LEGEND_HANDLE = 0.55  # with the gaps on both sides
LEGEND_TEXT = 2.8
LABEL_SHARE = 0.42  # of a panel's width, the most that the names of its rows may take
TITLE_SHARE = 0.62  # and its title, which is centred over the axes alone
_DASHES = ("-", "--", ":", "-.", (0, (6, 1.5, 1, 1.5, 1, 1.5)))
_MARKERS = "osD^X*vP"
_HATCHES = ("", "////", "....", "xxxx", "\\\\\\\\", "----", "++++", "oo")
_STYLE: dict[Any, Any] = {
    "font.size": POINTS,
    "axes.titlesize": POINTS,
    "pdf.fonttype": 42,  # journals refuse Type 3
    "svg.fonttype": "path",
    "svg.hashsalt": "facecr",
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.linewidth": 0.6,
    "hatch.linewidth": 0.5,
    "legend.frameon": False,
}
_lock = Lock()  # Matplotlib's settings are one for the whole process


class _Grid(NamedTuple):
    across: int
    width: float  # of one panel
    height: float


def print_figure(chart: Chart, kind: str, columns: int = 1) -> bytes:
    """`kind` is "pdf" or "svg". The title is left to a caption."""
    return print_panels([chart], [kind], columns)[0]


def print_panels(charts: Sequence[Chart], kinds: Sequence[str], columns: int = 2) -> list[bytes]:
    """Charts of one kind as one figure with one legend, in each of these file formats."""
    from matplotlib.figure import Figure

    with _printing():
        grid, figure = _grid(charts, columns), Figure(layout="constrained")
        rows, named = ceil(len(charts) / grid.across), dict[str, Any]()
        for index, chart in enumerate(charts):
            axes = figure.add_subplot(rows, grid.across, index + 1)
            for series in side_by_side(chart):
                handle = _draw(axes, series, chart.lying, small=grid.across > 2)
                named |= {series.look.name: handle} if series.look.name and chart.legend else {}
            _heat_map(axes, chart, grid)
            _arrange(axes, "x", chart, grid)
            _arrange(axes, "y", chart, grid)
            if len(charts) > 1:
                axes.set_title(_fill(f"({chr(ord('a') + index)}) {chart.panel}", TITLE_SHARE * grid.width))
            if chart.stamp:
                stamp = _fill(chart.stamp, 0.4 * grid.width)
                axes.text(0.5, 0.5, stamp, color=ORANGE, alpha=0.6, size=12, ha="center", transform=axes.transAxes)
        figure.set_size_inches(INCHES[columns], rows * grid.height + _legend(figure, named, INCHES[columns]))
        return [_saved(figure, kind) for kind in kinds]


def columns_for(charts: Sequence[Chart]) -> int:
    """One column serves a lone chart whose names are short and whose cells are few."""
    chart = charts[0]
    with _printing():
        longest = max(map(_width, [*(chart.y.ticks or {}).values(), *(each.look.name for each in chart.series), ""]))
    return 2 if len(charts) > 1 or longest > LEGEND_TEXT or (chart.cells and len(chart.cells[0]) > 8) else 1


def panels_per_figure(charts: Sequence[Chart]) -> int:
    with _printing():
        grid = _grid(charts, 2)
    return grid.across * max(1, int(MOST_HEIGHT / grid.height))


@contextmanager
def _printing() -> Iterator[None]:
    import matplotlib

    with _lock, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # drawn as a box
        yield


def _saved(figure: "Figure", kind: str) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format=kind, metadata={"CreationDate" if kind == "pdf" else "Date": None})
    return file.getvalue()


def _grid(charts: Sequence[Chart], columns: int) -> _Grid:
    names = [text for chart in charts for text in (chart.y.ticks or {}).values()]
    is_wide = any(chart.cells for chart in charts) or max(map(_width, names), default=0) > LABEL_SHARE * INCHES[2] / 3
    across = min(len(charts), 2 if is_wide or len(charts) == 4 else 3)
    width = INCHES[columns] / across
    heights = [min(2.9, 1.3 + 0.38 * width)]
    if labels := [[*(chart.y.ticks or {}).values()] for chart in charts if chart.lying or chart.cells]:
        lines = max(_fill(text, LABEL_SHARE * width).count("\n") + 1 for own in labels for text in own)
        heights = [min(MOST_HEIGHT, 0.7 + (lines * LINE + 0.11) * max(map(len, labels))), 1.4]
    titles = max(_fill(f"(a) {chart.panel}", TITLE_SHARE * width).count("\n") + 1 for chart in charts)
    return _Grid(across, width, max(heights) + (titles * LINE if len(charts) > 1 else 0))


def _legend(figure: "Figure", named: dict[str, Any], width: float) -> float:
    """Adds it above the panels, and returns its height."""
    if not named:
        return 0
    names = [_fill(name, LEGEND_TEXT) for name in named]

    def in_columns(count: int) -> list[list[str]]:
        """The lines of each column, as Matplotlib fills them."""
        return ["\n".join(column).split("\n") for column in np.array_split(names, count)]

    def fits(count: int) -> bool:
        return sum(LEGEND_HANDLE + max(map(_width, column)) for column in in_columns(count)) <= width

    count = max(filter(fits, range(1, len(names) + 1)), default=1)
    count = ceil(len(names) / ceil(len(names) / count))  # as even as they can be in so many rows
    count = count if fits(count) else max(filter(fits, range(1, count)), default=1)
    options: dict[str, Any] = {"columnspacing": 1, "handlelength": 2.8, "labelspacing": 0.3}
    figure.legend(named.values(), names, loc="outside upper center", ncols=count, **options)
    return 0.1 + 1.15 * LINE * max(map(len, in_columns(count)))


@lru_cache(1000)
def _letter_width(letter: str) -> float:
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    def points(text: str) -> float:
        return text_to_path.get_text_width_height_descent(text, FontProperties(size=POINTS), ismath=False)[0]

    return (points(f"|{letter}|") - points("||")) / 72  # between two others, so that a space has a width too


def _width(text: str) -> float:
    return sum(map(_letter_width, text))


def _fill(text: str, width: float) -> str:
    return "\n".join(wrapped(" ".join(harmless(text).split()), width, _width))


def _draw(axes: "Axes", series: Series, lying: bool, small: bool) -> Any:
    look, values = series.look, np.array(series.x if lying else series.y, float)
    errors = {"xerr" if lying else "yerr": np.abs(np.transpose(series.intervals) - values)} if series.intervals else {}
    if series.kind == "bars":
        style: dict[str, Any] = {
            "color": look.colour,
            "hatch": _HATCHES[look.style % len(_HATCHES)],
            "edgecolor": "black",
            "linewidth": 0,
        }
        style |= {"error_kw": {"elinewidth": 0.7, "ecolor": "black"}, **errors}
        return (
            axes.barh(series.y, series.x, series.width, **style)
            if lying
            else axes.bar(series.x, series.y, series.width, **style)
        )
    dashes = _DASHES[look.style % DASHES]
    if series.kind in ("rule", "band"):
        return axes.plot(
            series.x, series.y, color=look.colour, linestyle=dashes, linewidth=3 if series.kind == "band" else 0.8
        )[0]
    if errors:
        axes.errorbar(
            series.x, series.y, fmt="none", ecolor=look.colour, elinewidth=0.6, capsize=0 if small else 1.5, **errors
        )
    for x, y, label in zip(series.x, series.y, series.labels, strict=False):
        axes.annotate(label, (x, y), (0, 4), textcoords="offset points", ha="center")
    line: dict[str, Any] = {"linestyle": dashes if series.kind == "line" else "none", "linewidth": 1.1}
    return axes.plot(
        series.x,
        series.y,
        color=look.colour,
        marker=_MARKERS[look.style % MARKERS],
        markersize=3 if small else 4.5,
        **line,
    )[0]


def _heat_map(axes: "Axes", chart: Chart, grid: _Grid) -> None:
    """Its cells hold their figures if there is room, and otherwise a colour bar gives the scale."""
    values = np.array(chart.cells, float)
    if np.isnan(values).all():
        return
    low, high = chart.scale
    edges = (np.arange(side + 1) - 0.5 for side in values.shape[::-1])
    mesh = axes.pcolormesh(*edges, values, cmap="cividis", vmin=low, vmax=high)
    if values.shape[1] * _width("100.0") > grid.width - 0.7 or len(values) * LINE > grid.height - 0.7:
        axes.figure.colorbar(mesh, ax=axes)
        return
    for (row, column), value in np.ndenumerate(values):
        if not np.isnan(value):
            colour = "black" if value - low > 0.55 * (high - low) else "white"
            axes.text(column, row, f"{value:.1f}", ha="center", va="center", color=colour)


def _arrange(axes: "Axes", side: str, chart: Chart, grid: _Grid) -> None:
    axis = chart.x if side == "x" else chart.y
    line, length = (axes.xaxis, grid.width - 0.6) if side == "x" else (axes.yaxis, grid.height - 0.6)
    if side == "x":
        names = max(map(_width, (chart.y.ticks or {}).values()), default=0)
        length -= min(names, LABEL_SHARE * grid.width)
    axes.set(**{f"{side}label": _fill(axis.title, length), f"{side}scale": "log" if axis.log else "linear"})
    if axis.ticks is not None:
        labels = [_fill(text, LABEL_SHARE * grid.width) for text in axis.ticks.values()]
        places = np.sort(np.log(list(axis.ticks)) if axis.log else list(axis.ticks))
        gap = length * min((b - a for a, b in pairwise(places)), default=1) / (1.1 * np.ptp(places) or 1)
        widest = max(_width(text) for label in labels for text in label.split("\n"))
        is_slanted = side == "x" and widest > gap
        slanted: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_slanted else {}
        every = ceil(len(labels) * LINE / length) if side == "x" or len(labels) > 24 else 1
        line.set_ticks(list(axis.ticks)[::every], labels[::every], **slanted)
        line.set_ticks([], minor=True)
    if axis.limits:
        axes.set(**{f"{side}lim": axis.limits})
    if axis.grid:
        line.grid(color=GREY, alpha=0.3, linewidth=0.5)
