"""Prices that could not have been traded as shown, and whether a gain rests on them.

Smoothing, interpolation, coarse rounding and filling forward all leave a mark on the prices' own changes.
Real markets show such marks now and then, so they count only where the money was made.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hintfolio.account.book import Book
from hintfolio.account.fills import Quotes
from hintfolio.arrays import Floats
from hintfolio.audit.foresight import standardised
from hintfolio.data.spacing import days_per_bar
from hintfolio.errors import listed

_YEAR, _HISTORY = 250, 500  # bars: the shortest stretch, and the least that a short test is judged with
_ERRORS = 3.5
# By the years in a stretch, the correlation that real daily prices hardly ever pass. The first is them all.
_LIMITS = {10**6: 0.12, 4: 0.2, 1: 0.33}
# A fill that follows the close at once may be trading a true one-bar edge, and months do correlate.
_LEAST_NEXT_BAR_LIMIT = 0.22
# Smoothing over many bars leaves little on any one of them. Its limit is a daily Sharpe ratio of 2.4.
_RECENT_BARS, _RECENT_MARGIN = 8, 0.03
_MOST_UNCHANGED, _MOST_REPEATED = 0.4, 0.04  # of the bars
_MOST_GAIN, _MOST_RISK = 1 / 3, 1 / 2  # on flawed bars

_UNCHANGED = "stay the same on {:.0%} of the bars, as when they are coarsely rounded or filled forward"
_REPEATED = "repeat their last change on {:.0%} of the bars, as when they are interpolated"
_FOLLOWING = "have a correlation of {:+.2f} from one return to the next, as when they are "
_CONTINUED = (
    "have a correlation of {:+.2f} between their last few returns and the next, as when they are smoothed"
)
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
    recent_variance: Floats
    continued: Floats  # the same for the sum of the last few returns
    continued_squared: Floats


@dataclass(frozen=True, eq=False)
class Flaw:
    bars: NDArray[np.bool_]  # where it shows
    sign: str  # how, in words that follow "the prices of X"


def reliance_on_flaws(book: Book) -> str | None:
    """Why the book's result rests on flawed prices, if it does."""
    timeline, found = book.timeline, []
    sound_gains, flawed_gain, risk, flawed_risk = np.zeros(len(timeline.index)), 0.0, 0.0, 0.0
    for quotes, rows, held in zip(timeline.quotes, timeline.rows, book.holdings, strict=True):
        earned = np.nan_to_num(quotes.training_returns(long_only=True))
        gains, risks = (held - held.mean()) * earned, np.abs(held) * earned.std()  # of timing
        risk += risks.sum()
        if flaws := list(flaws_of(quotes, earned)):
            is_flawed = np.logical_or.reduce([flaw.bars for flaw in flaws])
            flawed_gain, flawed_risk = flawed_gain + gains @ is_flawed, flawed_risk + risks @ is_flawed
            found.append((gains @ is_flawed, quotes.symbol, flaws[0].sign))
            gains[is_flawed] = 0
        sound_gains[rows] += gains
    sound_gain = sound_gains.sum()
    # A gain that is beyond luck without the flawed bars can bear more of them.
    most = _MOST_GAIN * (2 if sound_gain > _ERRORS * np.linalg.norm(sound_gains) else 1)
    if not (flawed_gain > most * (flawed_gain + sound_gain) > 0 or flawed_risk > _MOST_RISK * risk):
        return None
    (_, symbol, sign), *others = sorted(found, reverse=True)
    more = f" Such marks also show in {listed([other[1] for other in others], 4)}." if others else ""
    return (
        f"The result rests on prices that nobody could have traded at: those of {symbol} {sign}.{more} "
        "Use prices as they were traded."
    )


def flaws_of(quotes: Quotes, earned: Floats) -> Iterator[Flaw]:
    """The flaws on the test bars, which are the market's last. `earned` is by the bar of the decision."""
    tested = len(earned)
    close = quotes.market.close[-max(tested, _HISTORY) :]
    count = max(round(len(close) / _YEAR), 1)
    edges = np.arange(count + 1) * len(close) // count
    by_year = np.array([np.add.reduceat(marks, edges[:-1], dtype=float) for marks in _marks(close, earned)])
    is_skipped = quotes.fill == "next-close" and days_per_bar(quotes.market.time) < 5
    for years, limit in _LIMITS.items():
        starts = np.arange(0, max(count - years // 2, 1), years)
        sums = _Marks(*np.add.reduceat(by_year, starts, axis=1))
        sizes, lenient = np.diff(edges[starts], append=len(close)), max(limit, _LEAST_NEXT_BAR_LIMIT)
        for is_flawed, figures, sign in _tests(sums, sizes, limit if is_skipped else lenient, lenient):
            if is_flawed.any() and (bars := np.repeat(is_flawed, sizes)[-tested:]).any():
                yield Flaw(bars, sign.format(max(figures[is_flawed], key=abs)))


def _marks(close: Floats, earned: Floats) -> _Marks:
    change = np.diff(close, prepend=close[0])
    moves = standardised(np.log(close / (close - change)))
    # Interpolated changes are small. Large ones repeat where an exchange limits the day's move.
    before, tolerance = np.append(0, change[:-1]), 0.04 * np.abs(change) * (np.abs(moves) < 1.5)
    coming = np.append(np.zeros(len(close) - len(earned)), standardised(earned))
    following, foretold = moves * np.append(0, moves[:-1]), moves * coming
    recent = np.convolve(moves, np.ones(_RECENT_BARS))[: len(moves)]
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
        recent_variance=recent**2,
        continued=recent * coming,
        continued_squared=(recent * coming) ** 2,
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

    correlation = sums.continued / (np.sqrt(sums.recent_variance * sums.coming_variance) + 1e-12)
    is_sure = sums.continued > _ERRORS * np.sqrt(sums.continued_squared)
    yield is_sure & (correlation > limit + _RECENT_MARGIN), correlation, _CONTINUED
