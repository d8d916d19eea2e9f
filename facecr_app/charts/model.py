"""A chart as plain data. Its texts are plain too, and may be users'."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from math import log10
from typing import Literal, NamedTuple

from facecr_core.formats.spec import FrozenSpec
from facecr_core.reporting.catalogue import COLOURS, OTHER_COLOURS

BLUE, ORANGE, GREY = "#2C7FC1", "#D55E00", "#8A8F98"
MARKERS, DASHES = 8, 5  # how many of each a renderer has


class Look(NamedTuple):
    name: str = ""  # without one, a series is not in the legend
    colour: str = GREY
    style: int = 0  # chooses the marker, the dashes and the hatching, so that series differ without their colour


class Axis(NamedTuple):
    title: str = ""
    ticks: dict[float, str] | None = None
    log: bool = False
    limits: tuple[float, float] | None = None  # the first at the left or the bottom
    grid: bool = True


class Series(NamedTuple):
    look: Look
    kind: Literal["line", "points", "bars", "rule", "band"]  # a rule is a thin line without markers, a band a thick one
    x: Sequence[float]
    y: Sequence[float]
    intervals: Sequence[tuple[float, float]] = ()  # of the values
    labels: Sequence[str] = ()  # beside points; for bars, on hovering
    width: float = 0.8  # of bars


class Chart(NamedTuple):
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series] = ()
    cells: Sequence[Sequence[float | None]] = ()  # a heat map, by rows from the bottom
    scale: tuple[float, float] = (0, 100)  # of its colours
    lying: bool = False  # the values run along x
    legend: bool = True
    height: int = 380  # pixels, on a screen
    stamp: str = ""  # words across it, which stay when it is saved
    panel: str = ""  # what tells it from other charts of its kind: a dataset, a setting or a method
    note: str = ""  # sentences for its caption
    minor: bool = False  # it belongs in a paper's appendix

    @property
    def heading(self) -> str:
        return f"{self.panel}: {self.title}" if self.panel else self.title

    def within(self, name: str) -> "Chart":
        """As a panel of that dataset or setting."""
        return self._replace(panel=", ".join(filter(None, [name, self.panel])))


def side_by_side(chart: Chart) -> list[Series]:
    """Its series, with lines that have error bars moved a little apart along x, so that no bar hides another."""
    crowd = [index for index, series in enumerate(chart.series) if series.kind == "line" and series.intervals]
    forth: Callable[[float], float] = log10 if chart.x.log else float
    places = sorted({forth(x) for index in crowd for x in chart.series[index].x})
    moved = list(chart.series)
    if len(crowd) > 1 and len(places) > 1:
        step = min(0.02 * (places[-1] - places[0]), 0.6 * min(b - a for a, b in pairwise(places)) / len(crowd))
        for rank, index in enumerate(crowd):
            shift = step * (rank - (len(crowd) - 1) / 2)
            moved[index] = moved[index]._replace(
                x=[x * 10**shift if chart.x.log else x + shift for x in moved[index].x]
            )
    return moved


def categories(title: str, names: Sequence[str], downwards: bool = False) -> Axis:
    """An axis with a place 0, 1, 2… for each name."""
    limits = (len(names) - 0.5, -0.7) if downwards else (-0.5, len(names) - 0.5)
    return Axis(title, dict(enumerate(names)), limits=limits, grid=False)


def looks(specs: Sequence[FrozenSpec]) -> dict[str, Look]:
    """By title. A named method keeps its colour everywhere, and a twin of it gets another."""
    found: dict[str, Look] = {}
    others = 0
    for spec in specs:
        for method, title in zip(spec.methods, spec.titles, strict=True):
            if title in found:
                continue
            colour = None if method.external else COLOURS.get(method.name or "")
            if colour is None or any(colour == look.colour for look in found.values()):
                colour, others = OTHER_COLOURS[others % len(OTHER_COLOURS)], others + 1
            found[title] = Look(title, colour, len(found))
    return found
