"""Filing posts: each goes to its symbol, and to the first close strictly after it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from operator import call
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from hintfolio.arrays import Floats, Integers, Times
from hintfolio.data.board import Board
from hintfolio.data.calendars import Sessions, bar_closes
from hintfolio.data.market import Market
from hintfolio.data.post_copies import are_original
from hintfolio.data.post_owners import WHOLE_MARKET, find_owners
from hintfolio.data.words import Words
from hintfolio.errors import InputError, counted, listed
from hintfolio.readers.post_scores import score_columns

_DAY = np.timedelta64(1, "D")
_POSTS_A_JOB = 5000
_PRICES = ("open", "high", "low", "close", "volume")
_LEFT_OUT = {
    "unnamed": "with no symbol, and no cashtag or name of one in the study",
    "other": "about symbols that are not in the study",
    "early": "from before their symbol's first bar",
    "late": "from after their symbol's last close",
}


@dataclass(frozen=True, eq=False)
class Filing:
    """Markets with their boards, and what became of the posts."""

    markets: tuple[Market, ...]  # the board is None where no post falls inside the bars
    last: np.datetime64  # the time of the bar in which the posts end, whatever symbols they are about
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class _Closes:
    """The closes of those of a market's bars that posts can reach."""

    first: int  # the bar of `closes[0]`
    closes: Times
    opening: np.datetime64  # a post before this is older than the first bar
    shut: int  # how many of the bars are dated on days without a session

    @classmethod
    def of(cls, market: Market, calendar: str, zoned: bool, span: Times) -> _Closes:
        # Bars far from any post are not looked up, so prices may reach beyond the calendar's years.
        first, stop = np.searchsorted(market.time, span + np.array([-7, 7]) * _DAY).tolist()
        first = max(first - 1, 0)
        time = market.time[first : stop + 1]
        closes = bar_closes(time, calendar, zoned=zoned, stamps=market.stamps)
        if zoned:
            return cls(first, closes, time[0], 0)
        sessions = Sessions.around(calendar, time[0], time[-1])
        earlier = sessions.closes[sessions.closes < closes[0]]
        opening = earlier[-1] if len(earlier) else closes[0] - _DAY
        is_shut = sessions.dates.take(np.searchsorted(sessions.dates, time), mode="clip") != time
        return cls(first, closes, opening, int(is_shut.sum()))

    def bars(self, times: Times) -> Integers:
        """The bar of each post, counted from `first`."""
        return np.searchsorted(self.closes, times, side="right")


class _Share(NamedTuple):
    """One market's posts."""

    market: Market
    rows: Integers
    bars: Integers  # of each row, in order
    opened: int


@dataclass(frozen=True, eq=False)
class _Posts:
    """The columns of all posts."""

    texts: pa.Array
    is_general: NDArray[np.bool_]
    scores: Mapping[str, Floats]
    has_vocabulary: bool

    def filed(self, shares: Sequence[_Share]) -> list[Market]:
        """The markets with their boards. Their texts are split into words at once, which is quicker."""
        texts = self.texts.take(np.concatenate([share.rows for share in shares]))
        words = (Words.of if self.has_vocabulary else Words.unnamed)(texts)
        parts = words.split([len(share.rows) for share in shares])
        return [self._with_board(text, *share) for text, share in zip(parts, shares, strict=True)]

    def _with_board(self, text: Words, market: Market, rows: Integers, bars: Integers, opened: int) -> Market:
        if not len(rows):
            columns = {name: np.zeros(len(market)) for name in self.scores}
            return replace(market, board=None, columns={**market.columns, **columns})
        posts = np.bincount(bars, minlength=len(market))
        starts, scores = posts.cumsum() - posts, {}
        if self.scores:
            counts = are_original(text, starts, posts)
            for name, values in self.scores.items():
                scores[name] = _means(values[rows][counts], bars[counts], len(market))
        board = Board(text, self.is_general[rows], starts, posts, int(bars[0]), opened, scores)
        return replace(market, board=board, columns={**market.columns, **board.columns})


def _means(values: Floats, bars: Integers, length: int) -> Floats:
    """By bar, the mean of the values that are numbers, or NaN."""
    known = np.isfinite(values)
    counts = np.bincount(bars[known], minlength=length)
    return np.bincount(bars[known], values[known], length) / np.where(counts > 0, counts, np.nan)


def file_posts(
    markets: Sequence[Market],
    posts: pd.DataFrame,
    calendar: str | None,
    *,
    zoned: bool,
    vocabulary: bool = True,
    run: Callable[[Any, int], Iterable[Any]] = lambda work, _: map(call, work),
) -> Filing:
    """Give each market the board of its `posts`: a frame of `time`, `text` or scores, and perhaps `symbol`.

    Without a `vocabulary` all words count as one. `run` does the jobs, given them and their number.
    """
    if not calendar:
        raise InputError(
            "Posts need the exchange's calendar, to tell which close each came before. "
            'Pass `calendar`, such as XNYS for New York or "24/7" for crypto.'
        )
    times = _times(posts)
    span = np.array([times.min(), times.max()])
    closes = _closes(markets, calendar, zoned, span)
    written = posts["text"] if "text" in posts else pd.Series("", posts.index)
    texts = pa.chunked_array(pa.array(written.astype("string[pyarrow]"), pa.large_string())).combine_chunks()
    owners = find_owners(posts, texts, markets)
    scores = {
        name: posts.rename(columns=str)[name].to_numpy(float, na_value=np.nan)
        for name in score_columns(posts)
    }
    if taken := sorted(scores.keys() & {*_PRICES, *(name for market in markets for name in market.columns)}):
        raise InputError(f'The posts and the prices both have a column "{taken[0]}". Rename or drop one.')
    source = _Posts(texts, owners.is_general, scores, vocabulary or bool(scores))
    shares, left_out = [], owners.left_out
    for market, known, unordered in zip(markets, closes, owners.rows, strict=True):
        own = unordered[np.argsort(times[unordered], kind="stable")]
        bars = known.bars(times[own])
        early, late = times[own] < known.opening, bars == len(known.closes)
        is_own = ~owners.is_general[own]
        left_out.update(early=int(early[is_own].sum()), late=int(late[is_own].sum()))
        kept, opened = ~(early | late), known.first + int(known.bars(span)[0])
        shares.append(_Share(market, own[kept], known.first + bars[kept], opened))
    sizes = np.cumsum([len(share.rows) for share in shares])
    edges = np.flatnonzero(np.diff(sizes // _POSTS_A_JOB)) + 1
    work = [partial(source.filed, shares[a:b]) for a, b in pairwise([0, *edges, len(shares)])]
    filed = tuple(chain.from_iterable(run(work, len(work))))
    if all(market.board is None for market in filed):
        raise _no_overlap(markets, posts, span, any(map(len, owners.rows)))
    ends = [
        market.time[known.first + bar]
        for market, known in zip(markets, closes, strict=True)
        if (bar := known.bars(span)[1]) < len(known.closes)
    ]
    last = min(ends, default=max(market.time[-1] for market in markets))
    return Filing(filed, last, _notes(left_out, sum(known.shut for known in closes), calendar))


def _closes(markets: Sequence[Market], calendar: str, zoned: bool, span: Times) -> list[_Closes]:
    """Most symbols have the same bars as the one before."""
    closes = [_Closes.of(markets[0], calendar, zoned, span)]
    for before, market in pairwise(markets):
        is_alike = before.stamps == market.stamps and np.array_equal(before.time, market.time)
        closes.append(closes[-1] if is_alike else _Closes.of(market, calendar, zoned, span))
    return closes


def _times(posts: pd.DataFrame) -> Times:
    if (
        not isinstance(posts, pd.DataFrame)
        or "time" not in posts
        or not ("text" in posts or score_columns(posts))
    ):
        raise InputError(
            "posts must be a frame with the columns time and text, or scores in place of text. "
            "Read a file with read_posts."
        )
    if posts.empty:
        raise InputError("There are no posts: the frame is empty. Check the file, or leave out `posts`.")
    if not isinstance(posts["time"].dtype, pd.DatetimeTZDtype):
        raise InputError(
            "The posts' times have no zone, so it is unknown which close they came before. "
            'Pass `tz`, or set it with posts["time"].dt.tz_localize(...).'
        )
    times = posts["time"].to_numpy("M8[us]")
    if np.isnat(times).any():
        raise InputError(
            f"posts, row {posts.index[np.isnat(times).argmax()]}: the time is missing. Drop the row."
        )
    return times


def _no_overlap(markets: Sequence[Market], posts: pd.DataFrame, span: Times, any_named: bool) -> InputError:
    if any_named:
        bars = [min(market.time[0] for market in markets), max(market.time[-1] for market in markets)]
        posted, priced = (" to ".join(np.datetime_as_string(times, "D")) for times in (span, bars))
        return InputError(
            f"The posts ({posted}) do not overlap their symbols' prices ({priced}). "
            "Give prices and posts for the same dates."
        )
    named = [str(name) for name in posts["symbol"].dropna().unique()] if "symbol" in posts else []
    about = (
        f"They are about {listed(named)}" if named else "They have no symbol, and no cashtag or name of these"
    )
    return InputError(
        f"No post is about {listed([market.symbol for market in markets])}. {about}. "
        "Spell the symbols alike in the prices and the posts, or give each its name in `instruments`. "
        f'A post about the whole market has the symbol "{WHOLE_MARKET}".'
    )


def _notes(left_out: Counter[str], shut: int, calendar: str) -> tuple[str, ...]:
    notes = [
        f"Left out {counted(left_out[reason], 'post')} {wording}."
        for reason, wording in _LEFT_OUT.items()
        if left_out[reason]
    ]
    if shut:
        notes.append(
            f"{calendar} was closed on the date of {counted(shut, 'bar')}, so the close before was "
            "used. If these were trading days, the calendar is the wrong one."
        )
    return tuple(notes)
