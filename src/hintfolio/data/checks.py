"""What in the data would spoil a study, and how to mend it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath

import numpy as np
import pandas as pd

from hintfolio.arrays import Times
from hintfolio.data.faults import Case, are_returns, post_faults, price_faults
from hintfolio.data.market import Market
from hintfolio.data.prices import markets_of, rows_by_symbol, zone_of
from hintfolio.data.stamps import hours_away
from hintfolio.data.times import DAY, instants, when
from hintfolio.errors import InputError, listed, unknown
from hintfolio.readers.plain_text import printable
from hintfolio.readers.provenance import Provenance
from hintfolio.readers.symbols import match_symbols

TOO_GOOD = "too-good"  # no fault of the data, but `accept` takes it beside them
KINDS = (
    *("non-positive", "returns", "split", "unit", "spike", "open-scale", "hours"),  # these can stop a study
    *("jump", "gap", "stale", "weekend", "false-open", "range", "unfinished", "no-posts", "posts-stop"),
)

_FEWEST_PEERS, _MOST_PEERS = 5, 100
_PRICES = ("close", "open", "high", "low")


@dataclass(frozen=True)
class Finding:
    """One kind of fault in one symbol's data. `time` is that of the first case."""

    kind: str
    symbol: str
    time: pd.Timestamp
    message: str  # with the remedy
    blocking: bool  # whether a study would give a wrong result


def check_data(
    prices: pd.DataFrame,
    posts: pd.DataFrame | None = None,
    *,
    accept: Iterable[str] = (),
    calendar: str | None = None,
) -> list[Finding]:
    """The faults in long frames of prices and posts, the blocking ones first.

    `accept` names what the user vouches for, as "split", "split:AAPL" or "split:AAPL:2020-08-31". Such a
    finding no longer blocks. A price at or below zero cannot be accepted, as it has no return.
    """
    markets = markets_of(prices[prices["close"].notna()])
    return check_markets(
        markets, Provenance.of(prices), posts, accept, calendar=calendar if zone_of(prices) else None
    )


def check_markets(
    markets: Sequence[Market],
    source: Provenance,
    posts: pd.DataFrame | None,
    accept: Iterable[str],
    *,
    calendar: str | None = None,
    fills_at_open: bool = True,
) -> list[Finding]:
    """`calendar` is given only for bars with a zone."""
    accepted, file, posts_file = accepted_of(accept), _file_of(source), _file_of(Provenance.of(posts))
    posted = {} if posts is None else _post_times(posts)
    matches = match_symbols(posted, [market.symbol for market in markets])
    posted |= {symbol: posted[written] for written, symbol in matches.items()}
    findings: list[Finding] = []
    for market in markets:
        symbol, time = market.symbol, market.time
        if are_returns(market.close):
            findings += _returns(market, accepted, file)
            continue
        findings += _non_positive(market, source.non_positive, file)
        cases = price_faults(time, market.bars, partial(_typical_move, markets, symbol))
        cases = [case for case in cases if fills_at_open or not case.in_opens]
        findings += _grouped(
            symbol, [*cases, *_hours(market, None if posts is None else calendar)], accepted, file
        )
        if posts is not None:
            cases = list(post_faults(posted.get(symbol), time, has_others=bool(posted.keys() & {"", "*"})))
            findings += _grouped(symbol, cases, accepted, posts_file)
    return sorted(findings, key=lambda finding: not finding.blocking)


def check_posts(posts: pd.DataFrame) -> list[Finding]:
    """The faults that posts show without prices: symbols whose posts stop before the others' do."""
    end = instants(posts["time"]).max(keepdims=True)
    return [
        finding
        for symbol, times in _post_times(posts).items()
        if len(times) >= 20  # a few passing mentions cannot be said to stop
        for finding in _grouped(
            symbol or "The file", list(post_faults(times, end, has_others=False)), set(), ""
        )
    ]


def accepted_of(accept: Iterable[str]) -> set[str]:
    """The entries of `accept`, checked and in lower case."""
    entries = [accept] if isinstance(accept, str) else list(accept)
    for entry in entries:
        kind = entry.partition(":")[0].strip()
        if kind.casefold() not in (*KINDS, TOO_GOOD):
            raise unknown("kind of finding", printable(kind), (*KINDS, TOO_GOOD), where="`accept`")
        if kind.casefold() == "non-positive":
            raise InputError(
                "A price at or below zero cannot be accepted: it has no return. "
                "Stop before it with `end`, or remove the row."
            )
    return {entry.strip().casefold() for entry in entries}


def _file_of(source: Provenance) -> str:
    """The start of a message about one file."""
    return f"{printable(PurePath(source.paths[0]).name)}: " if len(source.paths) == 1 else ""


def _post_times(posts: pd.DataFrame) -> dict[str, Times]:
    times = instants(posts["time"])
    return {symbol: times[rows] for symbol, rows in rows_by_symbol(posts).items()}


def _grouped(symbol: str, cases: list[Case], accepted: set[str], file: str) -> Iterator[Finding]:
    """One finding for each kind. It shows the first case that blocks, or else the first."""
    name = printable(symbol)
    for kind in dict.fromkeys(case.kind for case in cases):
        alike = [case for case in cases if case.kind == kind]
        keys = [f"{kind}:{symbol}:{case.time.astype('M8[D]')}" for case in alike]
        is_vouched = not accepted.isdisjoint({kind, f"{kind}:{symbol}".casefold()})
        open_ = [
            (c, key)
            for c, key in zip(alike, keys, strict=True)
            if c.is_blocking and not is_vouched and key.casefold() not in accepted
        ]
        case = open_[0][0] if open_ else alike[0]
        message = f"{file}{name} {case.message}"
        if open_:
            message += f' If it is right as it is, pass `accept="{printable(open_[0][1])}"`.'
        elif any(case.is_blocking for case in alike):
            message += " You accepted it as real."
        if others := [when(other.time) for other in alike if other is not case]:
            message += f" Also on {listed(others, 3)}."
        yield Finding(kind, symbol, pd.Timestamp(case.time), message, bool(open_))


def _typical_move(markets: Sequence[Market], but: str, time: np.datetime64) -> float:
    """The median log return of the other symbols on the bar at `time`, or 0 if too few have one."""
    others = [market for market in markets[:_MOST_PEERS] if market.symbol != but]
    pairs = [
        market.close[bar - 1 : bar + 1]
        for market in others
        if 0 < (bar := np.searchsorted(market.time, time)) < len(market) and market.time[bar] == time
    ]
    moves = [np.log(after / before) for before, after in pairs if min(before, after) > 0]
    return float(np.median(moves)) if len(moves) >= _FEWEST_PEERS else 0.0


def _hours(market: Market, calendar: str | None) -> Iterator[Case]:
    if calendar and (hours := hours_away(market.time, calendar)):
        message = (
            f"has bars that would fit the sessions of {calendar} if they were about {abs(hours):g} hours "
            f"{'earlier' if hours > 0 else 'later'}, so posts would meet the wrong bars. Check "
            "`calendar`, and the prices' zone: `tz` is for the prices, and the posts' `tz` may differ."
        )
        yield Case("hours", market.time[0], message, is_blocking=True)


def _returns(market: Market, accepted: set[str], file: str) -> Iterator[Finding]:
    time, close = market.time[0], market.close
    if close.min() > 0:
        message = "looks like growth factors (1 + the returns), not prices. Multiply them up into prices."
        yield from _grouped(market.symbol, [Case("returns", time, message, True)], accepted, file)
    else:
        message = (
            f"{file}{printable(market.symbol)} looks like returns, not prices: {np.mean(close <= 0):.0%} of "
            'its values are at or below zero. Read the file with `returns="fraction"` or `returns="percent"`.'
        )
        yield Finding("returns", market.symbol, pd.Timestamp(time), message, True)


def _non_positive(market: Market, places: dict[str, str], file: str) -> Iterator[Finding]:
    symbol, time, bars = market.symbol, market.time, market.bars
    is_bad = {name: bars[name] <= 0 for name in _PRICES if name in bars}
    found = np.flatnonzero(np.logical_or.reduce(list(is_bad.values())))
    if len(found):
        bar = found[0]
        name = next(name for name, mask in is_bad.items() if mask[bar])
        place = places.get(f"{symbol} {time[bar].astype('M8[s]')}")
        more = f", as are {len(found) - 1:,} later ones" if len(found) > 1 else ""
        message = (
            f"{f'{place}: ' if place else file}{printable(symbol)}'s {name} on {when(time[bar])} is "
            f"{bars[name][bar]:g}, at or below zero{more}. {_why_not_positive(market, bar)}"
        )
        yield Finding("non-positive", symbol, pd.Timestamp(time[bar]), message, True)


def _why_not_positive(market: Market, first: int) -> str:
    close = market.close
    below = np.flatnonzero(close < 0)
    flips = np.flatnonzero(close[1:] * close[:-1] < 0)
    if len(flips) and len(below) and (np.abs(close[flips + 1] / close[flips] + 1) < 0.15).mean() > 0.8:
        return "The minus sign seems to be a flag, as CRSP's for a day with no trade. Take the sign off."
    if len(below) >= 5:
        return (
            "That is a spread, or a series back-adjusted by subtraction, whose returns are wrong above zero "
            "too. Use prices that are adjusted by ratio."
        )
    day_before = market.time[first].astype("M8[D]") - DAY
    end = f'Stop before it with `end="{day_before}"`, or remove' if first else "Remove"
    return f"Such a price has no return. {end} the row."
