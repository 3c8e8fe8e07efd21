"""The control for posts: the same learner on old posts that tell the same story about the price.

Posts often report what the price has just done. Where prices trend, such posts beat any that are merely late,
though they add nothing. So each bar gets the posts of an earlier bar on which the price had moved alike.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hintfolio.arrays import Floats, Integers
from hintfolio.compiled import compiled
from hintfolio.data.market import Market
from hintfolio.data.spacing import bars_in
from hintfolio.features.own import Column, Function
from hintfolio.features.post_scores import score_names
from hintfolio.learners.base import Learner, Subject, Task
from hintfolio.learners.parts import features_of

# In trading days, and the fewest bars: how old the posts must be, a week, a month, and the memory of sizes.
_LENGTHS = ((10, 2), (5, 2), (21, 4), (252, 12))
_SMALL, _LARGE = 0.5, 1.25  # moves, in deviations


def depends_on_posts(learner: Learner, markets: Sequence[Market]) -> bool:
    """Whether posts can change the scores. The user's own code may read any column, and so the posts' too."""
    names = score_names(markets)
    return learner.reads_posts or any(
        feature.name in names if isinstance(feature, Column) else bool(names)
        for feature in features_of(learner)
        if isinstance(feature, Column | Function)
    )


def with_placebo_posts(task: Task) -> Task:
    """`task`, in which every symbol's posts are stale, whether it is scored or only teaches."""
    return replace(task, subjects=tuple(map(_stale, task.subjects)), others=tuple(map(_stale, task.others)))


def placebo_sources(market: Market, first: int) -> Integers:
    """For each bar, the bar whose posts it gets: the oldest like it, from `first` on, that no other has got.

    A bar with no such forerunner keeps its own posts, which can only make the real ones harder to credit.
    """
    youngest, week, month, year = (bars_in(days, market.time, fewest=fewest) for days, fewest in _LENGTHS)
    return _queued(_kinds(np.array(market.close), week, month, 0.5 ** (1 / year)), first, youngest)


def _stale(subject: Subject) -> Subject:
    market, board = subject.market, subject.market.board
    if board is None:
        return subject
    board = board.rearranged(placebo_sources(market, board.first))
    columns = {**market.columns, **board.columns} if board.scores else market.columns
    return replace(subject, market=replace(market, board=board, columns=columns))


@compiled
def _kinds(close: Floats, week: int, month: int, decay: float) -> Integers:
    """Bars are alike in the sign and size of their own move, and in the week's and month's signs."""
    kinds, squares, weight = np.zeros(len(close), np.int64), 0.0, 0.0
    for bar in range(1, len(close)):
        move = close[bar] / close[bar - 1] - 1
        squares, weight = decay * squares + move * move, decay * weight + 1
        usual = np.sqrt(squares / weight)
        size = (move != 0) + (abs(move) > _SMALL * usual) + (abs(move) > _LARGE * usual)
        kinds[bar] = (
            8 * size
            + 4 * (move > 0)
            + 2 * (close[bar] > close[max(bar - week, 0)])
            + (close[bar] > close[max(bar - month, 0)])
        )
    return kinds


@compiled
def _queued(kinds: Integers, first: int, youngest: int) -> Integers:
    """Each kind of bar has a queue of posts. A bar joins its queue, and takes from the front if it can."""
    sources, behind = np.arange(len(kinds)), np.full(len(kinds), -1)
    front, back = np.full(kinds.max() + 1, -1), np.full(kinds.max() + 1, -1)
    for bar in range(first, len(kinds)):
        kind = kinds[bar]
        if front[kind] < 0:
            front[kind] = bar
        else:
            behind[back[kind]] = bar
        back[kind] = bar
        if front[kind] <= bar - youngest:
            sources[bar], front[kind] = front[kind], behind[front[kind]]
    return sources
