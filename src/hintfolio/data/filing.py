"""Filing posts: each goes to its symbol, and to the first close strictly after it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import call

import numpy as np
import pandas as pd
import pyarrow as pa

from hintfolio.arrays import Integers, Times
from hintfolio.data.board import Board
from hintfolio.data.calendars import Sessions, bar_closes
from hintfolio.data.market import Market
from hintfolio.data.words import cashtags, count_unnamed, count_words
from hintfolio.errors import InputError, counted, listed

_DAY = np.timedelta64(1, "D")
_LEFT_OUT = {
    "unnamed": "with no symbol and no cashtag of one in the study",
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
        closes = bar_closes(time, calendar, zoned=zoned)
        if zoned:
            return cls(first, closes, time[0], 0)
        sessions = Sessions.around(calendar, time[0], time[-1])
        earlier = sessions.closes[sessions.closes < closes[0]]
        opening = earlier[-1] if len(earlier) else closes[0] - _DAY
        return cls(first, closes, opening, int((~np.isin(time, sessions.dates)).sum()))

    def bars(self, times: Times) -> Integers:
        """The bar of each post, counted from `first`."""
        return np.searchsorted(self.closes, times, side="right")


def file_posts(
    markets: Sequence[Market],
    posts: pd.DataFrame,
    calendar: str | None,
    *,
    zoned: bool,
    vocabulary: bool = True,
    run: Callable[[list[partial[Market]], int], Iterable[Market]] = lambda work, _: map(call, work),
) -> Filing:
    """Give each market the board of its `posts`: a frame of `time`, `text` and, optionally, `symbol`.

    Without a `vocabulary` all words count as one. `run` does the jobs, given them and their number.
    """
    if not calendar:
        raise InputError(
            "Posts need the exchange's calendar, to tell which close each came before. "
            'Pass `calendar`, such as XNYS for New York or "24/7" for crypto.'
        )
    times = _times(posts)
    span = np.array([times.min(), times.max()])
    closes = [_Closes.of(market, calendar, zoned, span) for market in markets]
    texts = pa.chunked_array(
        pa.array(posts["text"].astype("string[pyarrow]"), pa.large_string())
    ).combine_chunks()
    rows, left_out = _rows_by_symbol(posts, texts, [market.symbol for market in markets])
    work = []
    for market, known, unordered in zip(markets, closes, rows, strict=True):
        own = unordered[np.argsort(times[unordered], kind="stable")]
        bars = known.bars(times[own])
        early, late = times[own] < known.opening, bars == len(known.closes)
        left_out.update(early=int(early.sum()), late=int(late.sum()))
        kept = ~(early | late)
        work.append(partial(_with_board, market, texts, own[kept], known.first + bars[kept], vocabulary))
    filed = tuple(run(work, len(work)))
    if all(market.board is None for market in filed):
        raise _no_overlap(markets, posts, span, any(map(len, rows)))
    ends = [
        market.time[known.first + bar]
        for market, known in zip(markets, closes, strict=True)
        if (bar := known.bars(span)[1]) < len(known.closes)
    ]
    last = min(ends, default=max(market.time[-1] for market in markets))
    return Filing(filed, last, _notes(left_out, sum(known.shut for known in closes), calendar))


def _times(posts: pd.DataFrame) -> Times:
    if not isinstance(posts, pd.DataFrame) or not {"time", "text"} <= set(posts.columns):
        raise InputError("posts must be a frame with the columns time and text. Read a file with read_posts.")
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


def _rows_by_symbol(
    posts: pd.DataFrame, texts: pa.Array, symbols: Sequence[str]
) -> tuple[Sequence[Integers], Counter[str]]:
    """For each symbol the rows of its posts, and how many posts belong to none."""
    places = {ticker(symbol): place for place, symbol in enumerate(symbols)}
    places |= {symbol: place for place, symbol in enumerate(symbols)}

    def place_of(name: str) -> int:
        return places.get(name, places.get(ticker(name), other if name.strip() else unnamed))

    other, unnamed = len(symbols), len(symbols) + 1
    codes, names = pd.factorize(posts["symbol"]) if "symbol" in posts else (np.full(len(posts), -1), [])
    owners = np.array([*(place_of(str(name)) for name in names), unnamed])[codes]
    if len(symbols) == 1:
        owners[owners == unnamed] = 0
    rows, loose = np.arange(len(posts)), np.flatnonzero(owners == unnamed)
    if len(loose):
        sources, tags = cashtags(texts.take(loose))
        coded = tags.dictionary_encode()
        about = np.array([place_of(tag) for tag in coded.dictionary.to_pylist()], int)[
            coded.indices.to_numpy()
        ]
        # A post counts once for each symbol that it names, however often it does.
        tagged, about = np.divmod(np.unique((loose[sources] * other + about)[about < other]), other)
        owners[tagged] = unnamed + 1
        rows, owners = np.append(rows, tagged), np.append(owners, about)
    sizes = np.bincount(owners, minlength=unnamed + 1)
    groups = np.split(rows[np.argsort(owners, kind="stable")], np.cumsum(sizes))
    return groups[:other], Counter(other=int(sizes[other]), unnamed=int(sizes[unnamed]))


def ticker(name: str) -> str:
    """One spelling for BRK-B, brk.b and $BRK_B."""
    return "$" + re.sub("[_-]", ".", name.strip().removeprefix("$").casefold())


def _with_board(market: Market, texts: pa.Array, rows: Integers, bars: Integers, named: bool) -> Market:
    if not len(rows):
        return replace(market, board=None)
    counts, vocabulary = (count_words if named else count_unnamed)(texts.take(rows), bars, len(market))
    posts = np.bincount(bars, minlength=len(market))
    return replace(market, board=Board(counts, vocabulary, posts, int(bars.min())))


def _no_overlap(markets: Sequence[Market], posts: pd.DataFrame, span: Times, any_named: bool) -> InputError:
    if any_named:
        bars = [min(market.time[0] for market in markets), max(market.time[-1] for market in markets)]
        posted, priced = (" to ".join(np.datetime_as_string(times, "D")) for times in (span, bars))
        return InputError(
            f"The posts ({posted}) do not overlap their symbols' prices ({priced}). "
            "Give prices and posts for the same dates."
        )
    named = [str(name) for name in posts["symbol"].dropna().unique()] if "symbol" in posts else []
    about = f"They are about {listed(named)}" if named else "They have no symbol, and no cashtag of these"
    return InputError(
        f"No post is about {listed([market.symbol for market in markets])}. {about}. "
        "Spell the symbols alike in the prices and the posts."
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
