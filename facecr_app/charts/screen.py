"""A chart for Plotly, as plain dicts, which are far quicker to build than its objects."""

from html import escape
from math import log10
from typing import Any

from facecr_app.charts.model import BLUE, DASHES, GREY, MARKERS, ORANGE, Axis, Chart, Series, side_by_side
from facecr_core.titles import harmless

_DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
_MARKERS = ("circle", "square", "diamond", "triangle-up", "x", "star", "triangle-down", "cross")


def literal(text: str) -> str:
    """Plotly renders HTML tags, and fills in %{...} in hover text."""
    return escape(harmless(text), quote=False).replace("%{", "%&#123;")


def plotly_figure(chart: Chart) -> dict[str, Any]:
    traces = [*_heat_map(chart), *(_trace(series, chart.lying) for series in side_by_side(chart))]
    layout = {
        "xaxis": _axis(chart.x),
        "yaxis": _axis(chart.y),
        "height": chart.height,
        "margin": {"l": 10, "r": 10, "t": 16, "b": 10},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "font": {"size": 11}},
        "modebar": {"color": GREY, "activecolor": BLUE, "bgcolor": "rgba(0,0,0,0)"},
        "showlegend": chart.legend and not chart.cells,
        "barmode": "overlay",
    }
    if chart.stamp:
        place = {"xref": "paper", "yref": "paper", "x": 0.5, "y": 0.5, "showarrow": False}
        layout["annotations"] = [{**place, "text": chart.stamp, "opacity": 0.7, "font": {"size": 14, "color": ORANGE}}]
    return {"data": traces or [{"type": "scatter"}], "layout": layout}


def _axis(axis: Axis) -> dict[str, Any]:
    drawn = {"title": {"text": literal(axis.title)}, "automargin": True, "fixedrange": True, "zeroline": False}
    drawn |= {"type": "log" if axis.log else "linear", "showgrid": axis.grid}
    if axis.ticks is not None:
        drawn |= {"tickvals": list(axis.ticks), "ticktext": list(map(literal, axis.ticks.values()))}
    if axis.limits:
        drawn["range"] = [log10(end) if axis.log else end for end in axis.limits]
    return drawn


def _trace(series: Series, lying: bool) -> dict[str, Any]:
    look, value = series.look, "x" if lying else "y"
    trace = {"name": literal(look.name), "x": list(series.x), "y": list(series.y), "showlegend": bool(look.name)}
    trace |= {"hovertemplate": f"%{{{value}:.4g}}", "marker": {"color": look.colour}}
    if series.intervals:
        pairs = list(zip(series.x if lying else series.y, series.intervals, strict=True))
        above, below = [high - mid for mid, (_, high) in pairs], [mid - low for mid, (low, _) in pairs]
        colour = GREY if series.kind == "bars" else look.colour
        trace[f"error_{value}"] = {"array": above, "arrayminus": below, "color": colour, "thickness": 1.2, "width": 3}
    if series.kind == "bars":
        if series.labels:
            trace |= {
                "hovertext": list(map(literal, series.labels)),
                "hovertemplate": f"%{{hovertext}}: %{{{value}:.3g}}<extra></extra>",
            }
        marker = {"color": look.colour, "line": {"width": 0}}
        return trace | {"type": "bar", "orientation": "h" if lying else "v", "width": series.width, "marker": marker}
    if series.kind in ("rule", "band"):
        line = {
            "color": look.colour,
            "dash": _DASHES[look.style % DASHES],
            "width": 5 if series.kind == "band" else 1.3,
        }
        return trace | {"type": "scatter", "mode": "lines", "line": line, "hoverinfo": "skip", "hovertemplate": None}
    mode = "lines+markers" if series.kind == "line" else "markers"
    return trace | {
        "type": "scatter",
        "mode": f"{mode}+text" if series.labels else mode,
        "text": list(map(literal, series.labels)),
        "textposition": "top center",
        "cliponaxis": False,
        "line": {"color": look.colour, "dash": _DASHES[look.style % DASHES], "width": 2},
        "marker": {
            "color": look.colour,
            "symbol": _MARKERS[look.style % MARKERS],
            "size": 8 if series.kind == "line" else 10,
        },
    }


def _heat_map(chart: Chart) -> list[dict[str, Any]]:
    """A heat map takes no clicks, so an unseen marker lies on each cell, row by row."""
    if not chart.cells:
        return []
    places = [(row, column) for row, values in enumerate(chart.cells) for column in range(len(values))]
    cells = {
        "z": chart.cells,
        "colorscale": "Cividis",
        "texttemplate": "%{z:.1f}",
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    unseen = {
        "x": [column for _, column in places],
        "y": [row for row, _ in places],
        "mode": "markers",
        "hoverinfo": "none",
    }
    return [
        {"type": "heatmap", "hoverinfo": "skip", "zmin": chart.scale[0], "zmax": chart.scale[1], **cells},
        {"type": "scatter", "marker": {"symbol": "square", "size": 46, "color": "rgba(0,0,0,0)"}, **unseen},
    ]
