"""Still pictures, which need no script."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from hintfolio.data.times import when
from hintfolio.report import wording
from hintfolio.report.blocks import Curves, Sketch
from hintfolio.report.charts import thinned
from hintfolio.report.colours import Pen

_SKETCH_POINTS = 500


def sketch(title: str, frame: pd.DataFrame, pens: Mapping[str, Pen], *, log: bool) -> Sketch:
    """A light, still picture of columns that start near 1, along an index of times."""
    frame = frame.iloc[thinned(frame.to_numpy(), _SKETCH_POINTS)]
    scale = np.log if log else np.asarray
    levels = np.array([frame.max(axis=None), 1.0, frame.min(axis=None)])
    top, bottom = scale(levels).max(), scale(levels).min()
    down, grid = (100 * (top - scale(values)) / (top - bottom or 1) for values in (frame.to_numpy(), levels))
    across = 100 * (frame.index - frame.index[0]) / (frame.index[-1] - frame.index[0])
    points = [_points(across, line) for line in down.T]
    # An extreme that is close to 1 would be written over it.
    labels = {
        wording.number(v, 2 if v < 100 else 0): y
        for v, y in zip(levels, grid, strict=True)
        if v == 1 or abs(y - grid[1]) > 8
    }
    ends = when(frame.index[0]), when(frame.index[-1])
    return Sketch(
        title, {name: pens[name] for name in frame}, dict(zip(frame, points, strict=True)), labels, ends
    )


def curves(title: str, frames: Mapping[str, pd.DataFrame], pens: Mapping[str, Pen], caption: str) -> Curves:
    """A small picture for each frame, with a line for each column. They share a scale, centred on 0."""
    reach = max(frame.abs().max(axis=None) for frame in frames.values()) or 1.0
    pictures = {
        name: {
            line: _points(np.linspace(0, 100, len(frame)), 50 - 48 * values / reach)
            for line, values in frame.items()
        }
        for name, frame in frames.items()
    }
    legend = {line: pen for line, pen in pens.items() if any(line in lines for lines in pictures.values())}
    return Curves(title, legend, pictures, f"{caption} The scale is -{reach:.2g} to +{reach:.2g}.".strip())


def _points(across: Iterable[float], down: Iterable[float]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across, down, strict=True))
