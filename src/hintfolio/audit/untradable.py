"""Prices that could not have been traded as shown, and whether a gain rests on them.

Smoothing, interpolation, coarse rounding and filling forward all leave a mark on the prices' own changes.
Real markets show such marks now and then, so they count only where the money was made.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hintfolio.account.fills import Quotes
from hintfolio.arrays import Floats
from hintfolio.audit.foresight import standardised
from hintfolio.data.market import Market
from hintfolio.data.spacing import days_per_bar
from hintfolio.errors import listed

_YEAR, _HISTORY = 250, 500  # bars: the shortest stretch, and the least that a short test is judged with
_ERRORS = 3.5
# By the years in a stretch, the correlation that real daily prices hardly ever pass. The first is them all.
_LIMITS = {10**6: 0.12, 4: 0.2, 1: 0.33}
# A fill that follows the close at once may be trading a true one-bar edge, and months do correlate.
_LEAST_NEXT_BAR_LIMIT = 0.22
_MOST_UNCHANGED, _MOST_REPEATED = 0.4, 0.04  # of the bars
_MOST_GAIN, _MOST_EXPOSURE = 1 / 3, 1 / 2  # on flawed bars

_UNCHANGED = "stay the same on {:.0%} of the bars, as when they are coarsely rounded or filled forward"
_REPEATED = "repeat their last change on {:.0%} of the bars, as when they are interpolated"
_FOLLOWING = "have a correlation of {:+.2f} from one return to the next, as when they are "
_FORETOLD = (
    "have a correlation of {:+.2f} between a bar's return and the return from the next fill on, as when the "
    "fills are stale"
)


class _Marks(NamedTuple):
    """By bar, or summed over each stretch of bars. Returns are standardised."""

    unchanged: NDArray
    repeated: NDArray  # the change is the one before
    undone: NDArray  # the change takes back the one before
    variance: Floats
    following: Floats  # the return, times the one before
    following_squared: Floats  # for a standard error that holds whatever the volatility does
    coming_variance: Floats
    foretold: Floats  # the return, times what a position that is decided on it earns
    foretold_squared: Floats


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
    close = market.close[-max(tested, _HISTORY) :]
    count = max(round(len(close) / _YEAR), 1)
    edges = np.arange(count + 1) * len(close) // count
    by_year = np.array([np.add.reduceat(marks, edges[:-1], dtype=float) for marks in _marks(close, earned)])
    is_skipped = quotes.fill == "next-close" and days_per_bar(market.time) < 5
    for years, limit in _LIMITS.items():
        starts = np.arange(0, max(count - years // 2, 1), years)
        sums = _Marks(*np.add.reduceat(by_year, starts, axis=1))
        sizes, lenient = np.diff(edges[starts], append=len(close)), max(limit, _LEAST_NEXT_BAR_LIMIT)
        for is_flawed, figures, sign in _tests(sums, sizes, limit if is_skipped else lenient, lenient):
            if is_flawed.any() and (bars := np.repeat(is_flawed, sizes)[-tested:]).any():
                yield Flaw(bars, sign.format(max(figures[is_flawed], key=abs)))


def _marks(close: Floats, earned: Floats) -> _Marks:
    change = np.diff(close, prepend=close[0])
    before, tolerance = np.append(0, change[:-1]), 0.04 * np.abs(change)
    moves = standardised(np.log(close / (close - change)))
    coming = np.append(np.zeros(len(close) - len(earned)), standardised(earned))
    following, foretold = moves * np.append(0, moves[:-1]), moves * coming
    return _Marks(
        unchanged=change == 0,
        repeated=np.abs(change - before) < tolerance,
        undone=np.abs(change + before) < tolerance,
        variance=moves**2,
        following=following,
        following_squared=following**2,
        coming_variance=coming**2,
        foretold=foretold,
        foretold_squared=foretold**2,
    )


def _tests(
    sums: _Marks, sizes: NDArray, limit: float, lenient: float
) -> Iterator[tuple[NDArray, Floats, str]]:
    """For each kind of flaw: the stretches that have it, a figure for each stretch, and the words for it."""
    yield sums.unchanged > _MOST_UNCHANGED * sizes, sums.unchanged / sizes, _UNCHANGED

    # By chance, or in whole ticks, a change is undone as often as it is repeated.
    chance = np.maximum(_ERRORS * np.sqrt(sums.repeated + sums.undone), sums.undone)
    is_straight = sums.repeated - sums.undone > np.maximum(chance, _MOST_REPEATED * sizes)
    yield is_straight, sums.repeated / sizes, _REPEATED

    correlation = sums.following / (sums.variance + 1e-12)
    is_sure = np.abs(sums.following) > _ERRORS * np.sqrt(sums.following_squared)
    yield is_sure & (correlation > limit), correlation, _FOLLOWING + "smoothed or stale"
    yield is_sure & (correlation < -lenient), correlation, _FOLLOWING + "rounded or noisy"

    # The fills may lag where the closes do not, as do opens that belong to the bar before.
    correlation = sums.foretold / (np.sqrt(sums.variance * sums.coming_variance) + 1e-12)
    is_sure = np.abs(sums.foretold) > _ERRORS * np.sqrt(sums.foretold_squared)
    yield is_sure & (np.abs(correlation) > limit), correlation, _FORETOLD
