"""Prices that could not have been traded as shown, and whether a gain rests on them.

Smoothing, interpolation, coarse rounding and filling forward all leave a mark on the prices' own changes.
Real markets show such marks now and then, so they count only where the money was made.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hintfolio.account.fills import Quotes
from hintfolio.arrays import Floats
from hintfolio.audit.foresight import standardised
from hintfolio.data.market import Market
from hintfolio.data.spacing import days_per_bar
from hintfolio.errors import listed

_HISTORY = 500  # bars, at least, that a short test is judged with
_ERRORS = 3.5
# By length of stretch in bars (None: all of them), the correlation that real daily prices hardly ever pass.
_LIMITS = {None: 0.12, 1000: 0.2, 250: 0.33}
# A fill that follows the close at once may be trading a true one-bar edge, and months do correlate.
_LEAST_NEXT_BAR_LIMIT = 0.22
_MOST_UNCHANGED = 0.4  # of the bars
_MOST_GAIN, _MOST_EXPOSURE = 1 / 3, 1 / 2  # on flawed bars


@dataclass(frozen=True, eq=False)
class Flaw:
    bars: NDArray[np.bool_]  # where it shows
    sign: str  # how, in words that follow "the prices of X"


def flawed_gain(trades: Iterable[tuple[Market, Quotes, Floats]]) -> str | None:
    """Why a result rests on flawed prices, if so. The quotes and holdings are those of the test bars."""
    totals, flawed, found = np.zeros(2), np.zeros(2), []
    for market, quotes, held in trades:
        earned = np.nan_to_num(quotes.training_returns(long_only=True))
        # By bar: what the timing gained, and the risk that it took.
        parts = np.array([(held - held.mean()) * earned, np.abs(held) * earned.std()])
        totals += parts.sum(axis=1)
        if flaws := list(flaws_of(market, quotes, earned)):
            own = parts @ np.logical_or.reduce([flaw.bars for flaw in flaws])
            flawed += own
            found.append((own[0], market.symbol, flaws[0].sign))
    (gain, exposure), (flawed_part, flawed_exposure) = totals, flawed
    if not (flawed_part > _MOST_GAIN * gain > 0 or flawed_exposure > _MOST_EXPOSURE * exposure):
        return None
    (_, symbol, sign), *others = sorted(found, reverse=True)
    more = f" Such marks also show in {listed([other[1] for other in others], 4)}." if others else ""
    return (
        f"The result rests on prices that nobody could have traded at: those of {symbol} {sign}.{more} "
        "Use prices as they were traded."
    )


def flaws_of(market: Market, quotes: Quotes, earned: Floats) -> Iterator[Flaw]:
    """The flaws on the test bars, which are the market's last. `earned` is by the bar of the decision."""
    tested = len(earned)
    close = market.close[-max(tested, _HISTORY) - 1 :]
    moves = standardised(np.diff(np.log(close), prepend=np.log(close[0])))
    is_skipped = quotes.fill == "next-close" and days_per_bar(market.time) < 5
    for length, limit in _LIMITS.items():
        next_bar_limit = max(limit, _LEAST_NEXT_BAR_LIMIT)
        for flaw in (
            *_unchanged(close, length),
            *_straight(close, length),
            *_smooth(moves, length, limit if is_skipped else next_bar_limit, next_bar_limit),
            *_foretold(moves[-tested:], earned, length, limit if is_skipped else next_bar_limit),
        ):
            if flaw.bars[-tested:].any():
                yield Flaw(flaw.bars[-tested:], flaw.sign)


def _unchanged(close: Floats, length: int | None) -> Iterator[Flaw]:
    is_same = np.append(False, close[1:] == close[:-1])
    sums, sizes = _by_stretch(length, is_same)
    if (is_flawed := sums > _MOST_UNCHANGED * sizes).any():
        share = (sums / sizes).max()
        sign = (
            f"stay the same on {share:.0%} of the bars, as when they are coarsely rounded or filled forward"
        )
        yield Flaw(np.repeat(is_flawed, sizes), sign)


def _straight(close: Floats, length: int | None) -> Iterator[Flaw]:
    """By chance, or in whole ticks, a change is undone as often as it is repeated."""
    change = np.diff(close, prepend=close[0])
    before, tolerance = np.roll(change, 1), 0.04 * np.abs(change)
    repeated, sizes = _by_stretch(length, np.abs(change - before) < tolerance)
    undone, _ = _by_stretch(length, np.abs(change + before) < tolerance)
    chance = 4 * np.sqrt(repeated + undone)
    if (is_flawed := repeated - undone > np.maximum(chance, np.maximum(0.04 * sizes, undone))).any():
        share = (repeated / sizes).max()
        sign = f"repeat their last change on {share:.0%} of the bars, as when they are interpolated"
        yield Flaw(np.repeat(is_flawed, sizes), sign)


def _smooth(moves: Floats, length: int | None, highest: float, lowest: float) -> Iterator[Flaw]:
    correlations, errors, sizes = _correlations(moves, np.roll(moves, 1), length)
    for side, limit, cause in ((1, highest, "smoothed or stale"), (-1, lowest, "rounded or noisy")):
        if (is_flawed := side * correlations > np.maximum(limit, _ERRORS * errors)).any():
            found = side * (side * correlations[is_flawed]).max()
            sign = f"have a correlation of {found:+.2f} from one return to the next, as when they are {cause}"
            yield Flaw(np.repeat(is_flawed, sizes), sign)


def _foretold(moves: Floats, earned: Floats, length: int | None, limit: float) -> Iterator[Flaw]:
    """The fills may lag where the closes do not, as opens do that belong to the bar before."""
    correlations, errors, sizes = _correlations(moves, standardised(earned), length)
    if (is_flawed := np.abs(correlations) > np.maximum(limit, _ERRORS * errors)).any():
        found = correlations[is_flawed][np.abs(correlations[is_flawed]).argmax()]
        sign = (
            f"have a correlation of {found:+.2f} between a bar's return and that from the next fill on, as "
            "when the fills are stale"
        )
        yield Flaw(np.repeat(is_flawed, sizes), sign)


def _correlations(first: Floats, second: Floats, length: int | None) -> tuple[Floats, Floats, Floats]:
    """By stretch: the correlation, its standard error whatever the volatility does, and the bars."""
    products = first * second
    (total, sizes), (squares, _) = _by_stretch(length, products), _by_stretch(length, products**2)
    scale = np.sqrt(_by_stretch(length, first**2)[0] * _by_stretch(length, second**2)[0]) + 1e-12
    return total / scale, np.sqrt(squares) / scale, sizes


def _by_stretch(length: int | None, values: NDArray) -> tuple[NDArray, NDArray]:
    """The sums of `values` over equal stretches of about `length` bars, and the bars in each."""
    count = max(round(len(values) / length), 1) if length else 1
    edges = np.arange(count + 1) * len(values) // count
    return np.add.reduceat(values, edges[:-1], dtype=float), np.diff(edges)
