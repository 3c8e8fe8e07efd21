"""From positions to holdings: how the symbols share one account."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hintfolio.account.risk import Correlations
from hintfolio.account.terms import Trading
from hintfolio.account.timeline import Timeline
from hintfolio.arrays import YEAR, Floats
from hintfolio.data.spacing import bars_in
from hintfolio.features.volatility import decayed_sum
from hintfolio.walkforward.blas import one_thread

_GRID_CELLS = 200_000  # worked on at a time
# A book with less than this share of its usual risk is not geared up to the target: it has little to say.
_FAINT = 1 / 3
_PRIOR_BARS, _LARGEST_CORRECTION = 20, 2.0


class Allocated(NamedTuple):
    targets: Floats  # (cell,): shares of the account
    capped: float = 0.0  # the share of the rows on which `max_leverage` binds


def allocate(
    timeline: Timeline, wanted: Sequence[Floats], trading: Trading, *, are_weights: bool = False
) -> Allocated:
    """The holdings for what is `wanted` of each symbol. Weights are shares already, and only scaled."""
    cells, allocation = timeline.cells, None if are_weights else trading.allocated
    shares = cells.gather(wanted).astype(float, copy=False)
    if allocation == "equal":
        shares *= cells.allotment
    if allocation in ("equal", None) and not (trading.target_volatility or trading.max_leverage):
        return Allocated(shares)
    needs_risk = allocation == "risk" or trading.target_volatility is not None
    volatility = np.append(timeline.risk.volatility if needs_risk else (), 0.0)
    padded, shares = np.append(shares, 0.0), np.empty(len(cells))  # cell -1 is a symbol that is not alive
    gross, forecast = np.zeros((2, len(cells.times)))
    with one_thread():
        for rows, correlations in _blocks(timeline, needs_risk):
            standing = cells.standing[rows]
            grid = padded.take(standing)
            if allocation == "neutral":
                grid = _neutral(grid, standing >= 0)
            if correlations is not None:
                own_risk = volatility.take(standing)
                if allocation == "risk":
                    grid = _by_risk(grid, own_risk, correlations, cells.alive[rows])
                grid *= own_risk > 0
                forecast[rows] = correlations.volatility(grid * own_risk)
            gross[rows] = np.abs(grid).sum(axis=1)
            part = slice(cells.starts[2 * rows.start], cells.starts[2 * rows.stop])
            shares[part] = grid[cells.row[part] - rows.start, cells.symbol[part]]
    scale: Floats = np.ones(len(gross))
    if trading.target_volatility:
        scale = trading.target_volatility * _to_unit_risk(timeline, shares, forecast)
    cap = trading.max_leverage or np.inf
    is_capped = scale * gross > cap * (1 + 1e-9)
    scale[is_capped] = cap / gross[is_capped]
    return Allocated(shares * scale[cells.row], float(is_capped.mean()))


def _blocks(timeline: Timeline, needs_risk: bool) -> Iterator[tuple[slice, Correlations | None]]:
    if needs_risk:
        yield from ((correlations.rows, correlations) for correlations in timeline.risk.correlations)
    else:
        rows, step = len(timeline.index), max(_GRID_CELLS // len(timeline.quotes), 1)
        yield from ((slice(row, min(row + step, rows)), None) for row in range(0, rows, step))


def _neutral(positions: Floats, is_alive: np.ndarray) -> Floats:
    """Each against the mean of its row, 1 long and 1 short. A row of equal positions holds nothing."""
    mean = positions.sum(axis=1, keepdims=True) / is_alive.sum(axis=1, keepdims=True)
    relative = (positions - mean) * is_alive
    side = np.abs(relative).sum(axis=1, keepdims=True) / 2
    return relative / np.where(side > 1e-9, side, np.inf)


def _by_risk(positions: Floats, volatility: Floats, correlations: Correlations, alive: Floats) -> Floats:
    """Shares by volatility and correlation, which add up to as much as equal shares would."""
    positions = positions * (volatility > 0)
    risks = correlations.solve(positions)
    risks *= risks * positions > 0  # no symbol is held against its own position, as a mere hedge
    shares = risks / np.where(volatility > 0, volatility, np.inf)
    scale = np.abs(positions).sum(axis=1) / alive / (np.abs(shares).sum(axis=1) + 1e-300)
    return shares * scale[:, None]


def _to_unit_risk(timeline: Timeline, shares: Floats, forecast: Floats) -> Floats:
    """By row, the factor that gives `shares` a yearly volatility of 1."""
    cells = timeline.cells
    year = float(bars_in(252, cells.quotes[cells.symbol[0]].market.time, fewest=36))
    is_held = 1.0 * (forecast > 0)
    usual = decayed_sum(forecast, year) / (decayed_sum(is_held, year) + 1e-300)
    scale = is_held / (np.maximum(forecast, _FAINT * usual) + 1e-300)
    # Forecasts err the same way for years, so they are corrected by how the book's earlier ones turned out.
    earned = cells.total(cells.before(shares * scale[cells.row]) * cells.moves)
    years = (np.diff(cells.times, prepend=cells.times[0]) / YEAR).clip(max=1)
    expected = np.roll(forecast * scale, 1) ** 2 * years
    seen, foreseen = decayed_sum(np.minimum(earned**2, 50 * expected), year), decayed_sum(expected, year)
    bars = decayed_sum(1.0 * (expected > 0), year)
    ratio = (bars * seen / (foreseen + 1e-300) + _PRIOR_BARS) / (bars + _PRIOR_BARS)
    correction = np.sqrt(np.concatenate([[1.0], ratio[:-1]]))
    return scale / correction.clip(1 / _LARGEST_CORRECTION, None)
