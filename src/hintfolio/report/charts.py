"""Charts as plain plotly figures, which cost far less to make than plotly's validating objects."""

import html
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from hintfolio.arrays import Floats, Integers
from hintfolio.readers.plain_text import printable
from hintfolio.report import colours
from hintfolio.report.blocks import Chart
from hintfolio.report.colours import Pen

MOST_POINTS = 2400  # along a chart: a few for each pixel
_INK, _GRID = "#57606a", "#eceef1"

Json = dict[str, Any]

_CATEGORIES: Json = {"type": "category", "tickangle": 0, "fixedrange": True}


def lines(
    title: str,
    frame: pd.DataFrame,
    *,
    pens: Mapping[str, Pen] | None = None,
    percent: bool = True,
    log: bool = False,
    x_title: str = "",
    caption: str = "",
    height: int = 340,
) -> Chart:
    """A line for each column, along an index of times or numbers."""
    frame = frame.iloc[thinned(frame.to_numpy(dtype=float))]
    height = max(height, 90 + 19 * frame.shape[1])  # room for the hover label's line for each
    chart = _chart(title, frame, pens, caption, _layout(frame.index, percent, x_title, height))
    for trace, pen in zip(chart.figure["data"], chart.legend.values(), strict=True):
        trace["mode"] = "lines" if len(frame) > 1 else "markers"
        trace["line"] = {"color": pen.colour, "dash": pen.dash, "width": pen.width}
    if log:
        chart.figure["layout"]["yaxis"]["type"] = "log"
    return chart


def shares(
    title: str, frame: pd.DataFrame, *, pens: Mapping[str, Pen] | None = None, caption: str = ""
) -> Chart:
    """Columns that sum to 1, stacked."""
    chart = lines(title, frame, pens=pens, caption=caption, height=280)
    for trace in chart.figure["data"]:
        trace |= {"stackgroup": "all", "fillcolor": trace["line"]["color"]}
        trace["line"]["width"] = 0
    return from_zero_to_one(chart, margin=0)


def to_fill(title: str, frame: pd.DataFrame, pens: Mapping[str, Pen], **looks: Any) -> Chart:
    """Lines along all of `frame`'s index, whose values the page's script will supply."""
    chart = lines(title, frame.iloc[:2], pens=pens, **looks)
    chart.figure["x"] = _places(frame.index)
    return chart


def from_zero(chart: Chart) -> Chart:
    """`chart`, with the area between each line and zero shaded."""
    chart.figure["layout"]["yaxis"]["rangemode"] = "tozero"
    for trace in chart.figure["data"]:
        trace |= {"fill": "tozeroy", "fillcolor": trace["line"]["color"] + "33"}
        trace["line"]["width"] = 1
    return chart


def from_zero_to_one(chart: Chart, margin: float = 0.02) -> Chart:
    chart.figure["layout"]["yaxis"]["range"] = [-margin, 1 + margin]
    return chart


def columns(
    title: str, frame: pd.DataFrame, *, pens: Mapping[str, Pen] | None = None, caption: str = ""
) -> Chart:
    """A group of bars for each row, in per cent."""
    layout = _layout(frame.index, True, "", 280)
    layout["xaxis"] |= _CATEGORIES | {"nticks": 8 if len(frame) > 8 else 0}
    chart = _chart(title, frame, pens, caption, layout)
    for trace, pen in zip(chart.figure["data"], chart.legend.values(), strict=True):
        trace |= {"type": "bar", "marker": {"color": pen.colour}}
    return chart


def heat_map(title: str, frame: pd.DataFrame, *, percent: bool = True, caption: str = "") -> Chart:
    """A cell for each value, blue above zero and orange below. The axes take the names of the frame's own."""
    height = min(max(110 + 26 * len(frame), 220), 520)
    layout = _layout(frame.columns, percent, str(frame.columns.name or ""), height)
    layout["hovermode"] = "closest"
    digits = ",.3~%" if percent else ",.3~r"
    layout["xaxis"] |= _CATEGORIES | {"nticks": 8}
    layout["yaxis"] = _CATEGORIES | {
        "automargin": True,
        "title": {"text": _as_text(str(frame.index.name or ""))},
    }
    cells = {
        "type": "heatmap",
        "y": _places(frame.index.map(str)),
        "z": [_numbers(row) for row in frame.to_numpy(dtype=float)],
        "zmid": 0,
        "colorscale": [[0, colours.SHORT.colour], [0.5, "#f7f7f7"], [1, colours.LONG.colour]],
        "colorbar": {"thickness": 10, "outlinewidth": 0, "tickformat": digits},
        "hoverongaps": False,
        "hovertemplate": f"%{{x}}, %{{y}}: %{{z:{digits}}}<extra></extra>",
    }
    return Chart(
        title, {"x": _places(frame.columns.map(str)), "data": [cells], "layout": layout}, {}, caption
    )


def with_band(chart: Chart, name: str) -> Chart:
    """`chart`, with its first two lines turned into the edges of a band called `name`."""
    lower, upper, *_ = traces = chart.figure["data"]
    (_, pen), _, *others = chart.legend.items()
    lower["line"]["width"] = upper["line"]["width"] = 0
    upper |= {"fill": "tonexty", "fillcolor": pen.colour}
    for number, trace in enumerate(traces[1:]):
        trace["meta"] = number
    return replace(chart, legend={name: pen, **dict(others)})


def mark(chart: Chart, x: float, label: str, span: tuple[float, float] | None = None) -> Chart:
    """Add an upright line at `x`: over the whole height, or as a bar over `span`."""
    low, high = span or (0, 1)
    place = {"xref": "x", "yref": "y" if span else "paper"}
    line = {"color": "#222222", "width": 3} if span else {"color": _INK, "width": 1, "dash": "dot"}
    layout, places = chart.figure["layout"], chart.figure["x"]
    # Each label gets a row of its own above the chart, and runs towards the side that has more room.
    rows = len(layout["annotations"])
    towards = 1 if x <= (places[0] + places[-1]) / 2 else -1
    words = {"text": _as_text(label), "showarrow": False, "xanchor": "left" if towards > 0 else "right"}
    above = {"yanchor": "bottom", "xshift": -4 * towards, "yshift": 16 * rows}
    beside = {"yanchor": "top", "xshift": 4 * towards}
    layout["shapes"].append(place | {"type": "line", "x0": x, "x1": x, "y0": low, "y1": high, "line": line})
    layout["annotations"].append(place | words | (beside if span else above) | {"x": x, "y": high})
    layout["margin"]["t"] = 22 + 16 * rows
    return chart


def thinned(values: Floats, most: int = MOST_POINTS) -> Integers:
    """The rows of `values`, (row, line), to draw: the ends, and each line's extremes in each stretch."""
    count, width = values.shape
    if count <= most:
        return np.arange(count)
    stretch = -(-count // max(most // (2 * width + 1), 1))
    starts = np.arange(0, count, stretch)
    cut = np.pad(values, ((0, -count % stretch), (0, 0)), mode="edge").reshape(len(starts), stretch, width)
    gaps = np.isnan(cut)
    extremes = np.where(gaps, np.inf, cut).argmin(axis=1), np.where(gaps, -np.inf, cut).argmax(axis=1)
    return np.unique(np.concatenate([starts, [count - 1], (np.hstack(extremes) + starts[:, None]).ravel()]))


def _chart(
    title: str, frame: pd.DataFrame, pens: Mapping[str, Pen] | None, caption: str, layout: Json
) -> Chart:
    pens = pens or colours.pens(frame.columns)
    traces = [
        {"name": _as_text(name), "meta": number, "y": _numbers(column.to_numpy(dtype=float))}
        for number, (name, column) in enumerate(frame.items())
    ]
    figure = {"x": _places(frame.index), "data": traces, "layout": layout}
    return Chart(title, figure, {name: pens[name] for name in frame}, caption)


def _layout(index: pd.Index, percent: bool, x_title: str, height: int) -> Json:
    axis = {"gridcolor": _GRID, "zerolinecolor": "#c4cad1", "automargin": True}
    x = axis | {
        "title": {"text": _as_text(x_title)},
        "showgrid": False,
        "zeroline": False,
        "ticks": "outside",
        "spikethickness": -2,
    }
    if isinstance(index, pd.DatetimeIndex):
        x |= {"type": "date", "hoverformat": "%Y-%m-%d" if index.is_normalized else "%Y-%m-%d %H:%M"}
    formats = {"tickformat": ",.3~%", "hoverformat": ",.2%"} if percent else {"hoverformat": ",.4~r"}
    return {
        "height": height,
        "margin": {"l": 44, "r": 8, "t": 8, "b": 28},
        "font": {"size": 12, "color": _INK},
        "showlegend": False,
        "hovermode": "x unified",
        "hoverlabel": {"namelength": -1, "bordercolor": _GRID},
        "xaxis": x | {"tickcolor": "#d0d5db"},
        "yaxis": axis | formats | {"ticklabelstandoff": 6, "fixedrange": True},
        "shapes": [],
        "annotations": [],
    }


def _places(index: pd.Index) -> list[Any]:
    if not isinstance(index, pd.DatetimeIndex):
        return [_as_text(place) if isinstance(place, str) else place for place in index.tolist()]
    # The market's own clock, as text: plotly would read numbers in the reader's time zone.
    return np.datetime_as_string(
        index.tz_localize(None).to_numpy(), "D" if index.is_normalized else "s"
    ).tolist()


def _numbers(values: Floats) -> list[float | None]:
    """Six digits are more than a screen shows. JSON has no NaN, and plotly leaves a gap for None."""
    finite = np.isfinite(values)
    scale = 10.0 ** (5 - np.floor(np.log10(np.abs(values).clip(1e-17, 1e5))))
    rounded = (np.round(values * scale) / scale).astype(object)
    rounded[~finite] = None
    return rounded.tolist()


def _as_text(text: str) -> str:
    """Plotly reads tags, `%{...}` templates and `$...$` formulas, but not once they are entities."""
    return html.escape(printable(text), quote=False).replace("%", "&#37;").replace("$", "&#36;")
