"""Other futures: the same past with what follows it cut off or changed, and whether an output notices."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from hintfolio.arrays import Floats, Times
from hintfolio.data.market import Market
from hintfolio.errors import InputError

Outputs = Mapping[tuple[str, str], tuple[Times, Floats]]  # by symbol and name: the bars, and their values
Compute = Callable[[Sequence[Market]], Outputs]

_JUMP = 0.3  # in logs: beyond any threshold at which a rule would call a move large


class UnrepeatableError(InputError):
    """The same data gave two outputs, so nothing can be said of what moves them."""


@dataclass(frozen=True)
class Movement:
    """A past output that moved with the future."""

    symbol: str
    name: str
    time: np.datetime64
    cut: np.datetime64
    how: str


def first_movement(
    compute: Compute, markets: Sequence[Market], cuts: Iterable[np.datetime64], tolerance: float
) -> Movement | None:
    """`tolerance` is a share of each output's size."""
    known = compute(markets)
    for cut in cuts:
        for how, outputs in _in_other_futures(compute, markets, cut):
            if moved := _moved(known, outputs, cut, tolerance):
                if _moved(known, compute(markets), cut, tolerance):
                    raise UnrepeatableError(
                        "gives different output each time on the same data. Give it a seed"
                    )
                return Movement(*moved, cut, how)
    return None


def until(markets: Sequence[Market], time: np.datetime64) -> list[Market]:
    return [market.until(_stop(market, time)) for market in markets if market.time[0] <= time]


def _in_other_futures(
    compute: Compute, markets: Sequence[Market], cut: np.datetime64
) -> Iterator[tuple[str, Outputs]]:
    # A sign that peeks may match one future by chance, but never both a rise and a fall.
    futures = {
        "raised": lambda: list(map(partial(_changed, cut=cut, side=1), markets)),
        "lowered": lambda: list(map(partial(_changed, cut=cut, side=-1), markets)),
        "cut off": lambda: until(markets, cut),
    }
    for how, future in futures.items():
        try:
            outputs = compute(future())
        except Exception:
            # Sound code may refuse a few bars. It has no reason to refuse other prices.
            if how != "cut off":
                raise
        else:
            yield how, outputs


def _moved(
    known: Outputs, other: Outputs, cut: np.datetime64, tolerance: float
) -> tuple[str, str, Any] | None:
    for key in (key for key in known if key in other):
        (time, values), (other_time, other_values) = known[key], other[key]
        past, here, there = np.intersect1d(
            time[time <= cut], other_time, assume_unique=True, return_indices=True
        )
        size = np.abs(values[np.isfinite(values)]).mean() if np.isfinite(values).any() else 0.0
        same = np.isclose(values[here], other_values[there], tolerance, tolerance * size, equal_nan=True)
        if not same.all():
            return *key, past[~same][-1]
    return None


def _changed(market: Market, cut: np.datetime64, side: int) -> Market:
    stop = _stop(market, cut)
    later = np.arange(len(market)) >= stop
    noise = np.random.default_rng(stop).standard_normal((2, len(market))) * later
    factor = np.exp(side * later * (_JUMP + 0.02 * noise[0]))
    bars: dict[str, Any] = {
        name: values * factor
        for name in ("open", "high", "low", "close", "volume")
        if (values := getattr(market, name)) is not None
    }
    if "volume" in bars:
        bars["volume"] *= factor**8
    columns = {name: _shifted(values, later, side, noise[1]) for name, values in market.columns.items()}
    board = market.board
    if board is not None:
        # One future is silent, and in the other each bar has the posts of the bar before it.
        board = board.rearranged(np.where(later & (side < 0), -1, np.arange(len(market)) - later))
    return replace(market, columns=columns, board=board, **bars)


def _shifted(values: Floats, later: Any, side: int, noise: Floats) -> Floats:
    """Later values from the top or the bottom of the column's own range, so that they stay valid."""
    finite = np.sort(values[np.isfinite(values)])
    if not len(finite):
        return values
    places = (np.abs(noise) * len(finite) / 50).astype(int).clip(max=len(finite) - 1)
    return np.where(later & np.isfinite(values), finite[::-side][places], values)


def _stop(market: Market, time: np.datetime64) -> int:
    return int(np.searchsorted(market.time, time, side="right"))
