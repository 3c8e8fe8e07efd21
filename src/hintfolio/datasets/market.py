"""Simulated markets whose best possible position is known."""

from datetime import date
from typing import Literal, get_args

import numpy as np
import pandas as pd

from hintfolio.arrays import Floats
from hintfolio.compiled import compiled
from hintfolio.errors import InputError, unknown

Edge = Literal["none", "trend", "reversal", "both", "non-monotone", "asymmetric", "dying", "wave"]

_BARS_PER_YEAR = 252
_BURN_IN = 200
_CALIBRATION_BARS = 10_000


def simulate_market(
    bars: int = 2520,
    *,
    edge: Edge = "trend",
    sharpe: float = 1.0,
    symbols: int = 1,
    correlation: float = 0.0,
    drift: float = 0.0,
    volatility: float = 0.1,
    tails: float | None = 5.0,
    seed: int = 0,
) -> pd.DataFrame:
    """Daily prices as a long frame, with a planted `edge` in the next return and changing volatility.

    sharpe: about the best yearly Sharpe ratio that the edge allows, filled at the close and before costs.
        A negative one turns the edge over.
    drift, volatility: yearly fractions.
    tails: the degrees of freedom of Student's t, or None for normal returns.

    The column `best` is the ideal position, up to a factor. It is for scoring, never an input.
    """
    if edge not in get_args(Edge):
        raise unknown("edge", edge, get_args(Edge))
    if bars < 2 or symbols < 1 or not 0 <= correlation <= 1 or (tails is not None and tails <= 2):
        raise InputError("simulate_market needs 2 bars, 1 symbol, a correlation in [0, 1] and tails above 2.")
    rng = np.random.default_rng(seed)
    shape, length = get_args(Edge).index(edge), bars + _BURN_IN
    # Each market has its own horizons, so that no one set of inputs fits them all.
    slow, fast = 0.5 ** (1 / np.exp(rng.uniform(np.log([5, 0.7]), np.log([16, 2]))))
    strength = np.full(length, _strength(sharpe, shape, slow, fast))
    if edge == "dying":
        strength[_BURN_IN + bars // 2 :] = 0
    common = rng.standard_normal(length)
    fatness = 1.0 if tails is None else np.sqrt((tails - 2) / rng.chisquare(tails, length))
    time = np.busday_offset([date(2000, 1, 3)], np.arange(bars)).astype("datetime64[us]")
    frames = []
    for number in range(1, symbols + 1):
        shocks = fatness * (
            correlation**0.5 * common + (1 - correlation) ** 0.5 * rng.standard_normal(length)
        )
        signal, moves, risk = _walk(shocks, shape, slow, fast, strength)
        returns = (drift / _BARS_PER_YEAR + moves * risk * volatility / _BARS_PER_YEAR**0.5).clip(min=-0.9)
        close = 100 * np.cumprod(1 + returns[_BURN_IN:])
        best = (strength * signal / risk)[_BURN_IN:]
        symbol = "SIM" if symbols == 1 else f"SIM{number:0{len(str(symbols))}}"
        # Row t of the walk is the move after close t.
        frames.append(
            pd.DataFrame({"time": time, "symbol": symbol, "close": np.append(100, close[:-1]), "best": best})
        )
    return pd.concat(frames).sort_values("time", kind="stable", ignore_index=True)


def _strength(sharpe: float, shape: int, slow: float, fast: float) -> float:
    """The factor on the signal that gives `sharpe`. The edge feeds its own signal, so it is iterated."""
    shocks, strength = np.random.default_rng(0).standard_normal(_CALIBRATION_BARS), 0.0
    for _ in range(4):
        signal = _walk(shocks, shape, slow, fast, np.full(len(shocks), strength))[0]
        strength = sharpe / _BARS_PER_YEAR**0.5 / (np.sqrt(np.mean(signal**2)) or 1.0)
    return strength


@compiled
def _walk(shocks: Floats, shape: int, slow: float, fast: float, strength: Floats) -> Floats:
    """By bar: the signal known before the move, the move in deviations, and the relative volatility."""
    path = np.empty((3, len(shocks)))
    trend, recent, variance = 0.0, 0.0, 1.0
    for bar in range(len(shocks)):
        signal = _signal(shape, trend, recent)
        move = strength[bar] * signal + shocks[bar]
        path[0, bar], path[1, bar], path[2, bar] = signal, move, np.sqrt(variance)
        trend = slow * trend + np.sqrt(1 - slow**2) * move
        recent = fast * recent + np.sqrt(1 - fast**2) * move
        variance = 0.02 + variance * (0.92 + 0.06 * shocks[bar] ** 2)  # GARCH(1, 1)
    return path


@compiled
def _signal(shape: int, trend: float, recent: float) -> float:
    """The edge, for each of `Edge` in order. Both averages have unit variance."""
    if shape == 1 or shape == 6:
        return np.tanh(trend)
    if shape == 2:
        return -recent
    if shape == 3:
        return trend - 0.8 * recent
    if shape == 4:
        return trend * np.exp(-(trend**2) / 4)  # moves go on, but the largest are spent
    if shape == 5:
        return max(-np.tanh(recent), 0.0)  # falls bounce back, and rises say nothing
    if shape == 7:
        return np.sin(2 * trend)  # small moves go on and large ones reverse, so no line fits
    return 0.0
