"""Gathering, for "Did it read?", an arm's scores on the bars with posts and the returns around them."""

from collections.abc import Sequence

import numpy as np

from hintfolio.account.fills import Quotes
from hintfolio.arrays import Floats, Integers
from hintfolio.data.board import Board
from hintfolio.engine.arm import Arm
from hintfolio.evidence import reading
from hintfolio.evidence.reading import AFTER_THE_FILL, NEXT, PATH_BARS, SAME_BAR, Reading
from hintfolio.features.post_reactions import Periods, bar_returns


def reading_of(arm: Arm) -> Reading | None:
    """None where no tested symbol has posts."""
    if not any(market.board for market in arm.markets):
        return None
    periods = Periods.of(arm.markets)
    closes = [bar_returns(market) for market in arm.markets]
    fills = [_from_the_fill(q, len(m)) for q, m in zip(arm.book.timeline.quotes, arm.markets, strict=True)]
    relative_closes, relative_fills = (periods.less_the_market(moves)[0] for moves in (closes, fills))
    parts = []
    for place, (market, forecast) in enumerate(zip(arm.markets, arm.forecasts, strict=True)):
        if market.board is None:
            continue
        start = len(market) - len(forecast.score)
        bars = start + np.flatnonzero(market.board.posts[start:])
        is_own = _has_own_posts(market.board)[bars, None]
        # Posts about the whole market are set against the whole move.
        around, after = (
            np.where(is_own, _around(relative[place], bars, steps), _around(whole[place], bars, steps))
            for relative, whole, steps in (
                (relative_closes, closes, PATH_BARS),
                (relative_fills, fills, np.arange(max(AFTER_THE_FILL))),
            )
        )
        tone = forecast.score if forecast.tone is None else forecast.tone
        parts.append((tone[bars - start], periods.rows[place][bars], around, after))
    scores, times, around, after = map(np.concatenate, zip(*parts, strict=True))
    returns = {SAME_BAR: around[:, PATH_BARS == 0].sum(axis=1)}
    returns |= {name: around[:, PATH_BARS > 0][:, :bars].sum(axis=1) for bars, name in NEXT.items()}
    returns |= {name: after[:, :bars].sum(axis=1) for bars, name in AFTER_THE_FILL.items()}
    return Reading(
        reading.correlations(scores, returns, times),
        reading.mean_paths({side: around[rows] for side, rows in reading.extremes(scores).items()}),
        len(scores),
        any(forecast.tone is not None for forecast in arm.forecasts),
    )


def _from_the_fill(quotes: Quotes, length: int) -> Floats:
    """By bar, the log return from its decision's fill to the next. It is NaN outside the test."""
    returns, moves = np.full(length, np.nan), np.diff(np.log(quotes.price))[quotes.lag :]
    returns[length - len(quotes.price) :][: len(moves)] = moves
    return returns


def _has_own_posts(board: Board) -> Integers:
    so_far = np.append(0, np.cumsum(~board.is_general))
    return so_far[board.starts + board.posts] > so_far[board.starts]


def _around(moves: Floats, bars: Integers, steps: Sequence[int] | Integers) -> Floats:
    """As (bar, step): the move that many bars later, or NaN beyond the ends."""
    places = np.add.outer(bars, steps)
    return np.append(moves, np.nan)[np.where((places >= 0) & (places < len(moves)), places, -1)]
