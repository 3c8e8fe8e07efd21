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
from hintfolio.features.volatility import typical_move
from hintfolio.learners.base import Learner, Subject, Task
from hintfolio.learners.parts import features_of

_YOUNGEST = 10  # trading days: how old the posts must be
_WEEK, _MONTH, _YEAR = 5, 21, 252
_SIZES = (0.5, 1.25)  # deviations, between small, ordinary and large moves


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
    return _queued(_kinds(market), first, bars_in(_YOUNGEST, market.time, fewest=2))


def _stale(subject: Subject) -> Subject:
    market, board = subject.market, subject.market.board
    if board is None:
        return subject
    board = board.rearranged(placebo_sources(market, board.first))
    columns = {**market.columns, **board.columns} if board.scores else market.columns
    return replace(subject, market=replace(market, board=board, columns=columns))


def _kinds(market: Market) -> Integers:
    """Bars are alike in the sign and size of their own move, and in the week's and month's signs."""
    moves, usual = market.log_returns, typical_move(market, bars_in(_YEAR, market.time))
    size = sum(np.abs(moves) > share * usual for share in _SIZES)
    own = (len(_SIZES) + 1) + np.sign(moves).astype(int) * (1 + size)
    week, month = (
        move_over(market, bars_in(days, market.time, fewest=fewest)) > 0
        for days, fewest in ((_WEEK, 2), (_MONTH, 4))
    )
    return 4 * own + 2 * week + month


def move_over(market: Market, bars: int) -> Floats:
    """At each close, the log return of the last `bars` bars, or of as many as there are."""
    return np.log(market.close / market.close[np.maximum(np.arange(len(market)) - bars, 0)])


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
