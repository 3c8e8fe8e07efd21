"""The functions of the inputs in which the score is linear.

They are a constant and then, for each of three shapes, that shape of every input: straight, bent and even.
On a standard normal input each has mean 0 and variance 1, and they are uncorrelated.
"""

import numpy as np

from hintfolio.arrays import Floats
from hintfolio.features.base import Inputs

SHAPES = 3
_LARGEST = 3.0  # deviations; the bend is flat beyond

# The moments that scale the shapes, as Python floats, so that float32 inputs stay float32.
_X = np.linspace(-8, 8, 1601)
_DENSITY = np.exp(-(_X**2) / 2) / np.exp(-(_X**2) / 2).sum()
_TANH, _WAVE = np.tanh(_X / 1.5), np.sin(2 * _X.clip(-_LARGEST, _LARGEST))
_TANH_SIZE = float(np.sqrt(_DENSITY @ _TANH**2))
WAVE_SLOPE = float(_DENSITY @ (_WAVE * _TANH)) / _TANH_SIZE
WAVE_REST = float(np.sqrt(_DENSITY @ _WAVE**2 - WAVE_SLOPE**2))
MEAN_SIZE = float(_DENSITY @ np.abs(_TANH)) / _TANH_SIZE
SIZE_SPREAD = float(np.sqrt(1 - MEAN_SIZE**2))


def basis(inputs: Floats) -> Floats:
    """(function, row), from standardised `inputs` as (input, row)."""
    straight = np.tanh(inputs / 1.5) / _TANH_SIZE
    bent = (np.sin(2 * inputs.clip(-_LARGEST, _LARGEST)) - WAVE_SLOPE * straight) / WAVE_REST
    even = (np.abs(straight) - MEAN_SIZE) / SIZE_SPREAD
    return np.concatenate([np.ones_like(inputs[:1]), straight, bent, even])


def standardised(inputs: Inputs, origin: int, window: int) -> Floats:
    """(input, bar) in float32, and 0 before `origin`.

    Each bar is measured against the symbol's bars up to it or, within the first `window`, against those.
    """
    scaled = np.zeros(inputs.values.shape[::-1], np.float32)
    for row, values, centred, standard in zip(
        scaled, inputs.values[origin:].T, inputs.centred, inputs.standard, strict=True
    ):
        row[origin:] = values if standard else _against_the_past(values, centred, window)
    return scaled


def _against_the_past(values: Floats, centred: bool, window: int) -> Floats:
    # From the first value, so that a large level does not cancel in the variance.
    moved, count = values - (values[:1] if centred else 0), np.arange(1, len(values) + 1)
    known = (count.clip(min=window) - 1).clip(max=len(values) - 1)
    mean = (np.cumsum(moved) / count)[known] if centred else 0.0
    variance = (np.cumsum(moved**2) / count)[known] - mean**2
    return (moved - mean) / np.sqrt(np.where(variance > 0, variance, np.inf))
