"""A study's data: checked, cut at its end, and with its posts filed and its tables joined."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hintfolio.data.calendars import Sessions
from hintfolio.data.checks import Finding, check_markets
from hintfolio.data.instruments import instruments_for
from hintfolio.data.market import Market, Stamps
from hintfolio.data.prices import long_prices, markets_of, zone_of
from hintfolio.data.stamps import on_sessions, stamps_of
from hintfolio.data.tables import join_tables
from hintfolio.data.times import instants, moment
from hintfolio.errors import InputError, counted, listed
from hintfolio.readers.provenance import Provenance

_END_STAMPS = 'The bars of {} are stamped at their end, by the hours of {}. If not, pass `stamps="start"`.'


@dataclass(frozen=True, eq=False)
class Data:
    prices: pd.DataFrame  # long
    markets: tuple[Market, ...]
    zone: tzinfo | None
    has_posts: bool
    provenance: Provenance  # of the prices
    table_columns: Mapping[str, bool]  # by name: whether rows are known only once their period has ended
    read: tuple[str, ...]  # a line on each thing that was read from files
    warnings: tuple[str, ...]

    @classmethod
    def of(
        cls,
        prices: pd.DataFrame,
        posts: pd.DataFrame | None,
        calendar: str | None,
        *,
        end: object,
        accept: Sequence[str],
        vocabulary: bool,
        run: Callable[[Any, int], Iterable[Market]],
        stamps: Stamps | None = None,
        tables: Sequence[pd.DataFrame] = (),
        instruments: pd.DataFrame | None = None,
        fills_at_open: bool = True,
    ) -> Data:
        provenance = Provenance.of(prices)
        long, notes = _dated(long_prices(prices), calendar, stamps, end)
        zone = zone_of(long)
        hours = calendar if zone else None  # only times with a zone can be set beside a calendar's hours
        markets = _stamped(markets_of(long), hours, stamps, posts is not None)
        if stamps is None and (ended := [market.symbol for market in markets if market.stamps == "end"]):
            notes.append(_END_STAMPS.format(listed(ended), calendar))
        if instruments is not None:  # before the posts, which may call a symbol by its name
            own = instruments_for([market.symbol for market in markets], instruments)
            markets = [replace(m, instrument=instrument) for m, instrument in zip(markets, own, strict=True)]
        if posts is not None and calendar is not None:
            from hintfolio.data.filing import file_posts

            filing = file_posts(
                markets, posts, calendar, zoned=zone is not None, vocabulary=vocabulary, run=run
            )
            markets = list(filing.markets)
            notes += filing.notes
            if end is None:
                markets = [m.until(int(np.searchsorted(m.time, filing.last, side="right"))) for m in markets]
                markets = [market for market in markets if len(market)]
                long = long[instants(long["time"]) <= filing.last]
        elif calendar is not None:
            # Refuse a misspelled calendar now, and not on the day when a signal first needs it.
            last = max(market.time[-1] for market in markets)
            Sessions.around(calendar, last, last)
        notes += _unless_blocked(
            check_markets(markets, provenance, posts, accept, calendar=hours, fills_at_open=fills_at_open)
        )
        joined = join_tables(markets, tables, calendar, zone)
        sources = (provenance, *map(Provenance.of, (posts, *tables)))
        read, warnings = tuple(s.summary for s in sources if s.summary), (*notes, *joined.notes)
        return cls(long, joined.markets, zone, posts is not None, provenance, joined.columns, read, warnings)

    @property
    def source(self) -> str:
        """The price file's name, as the start of a message."""
        paths = self.provenance.paths
        return f"{listed([Path(path).name for path in paths])}: " if paths else ""

    @property
    def published(self) -> set[str]:
        """The columns that cannot hold their own period's return, as they come after it."""
        return {name for name, is_published in self.table_columns.items() if is_published}

    def bar_time(self, start: object) -> np.datetime64 | None:
        """`start` in the terms of `Market.time`."""
        if start is None:
            return None
        return moment(start, self.zone, name="start", last=False).as_unit("us").to_datetime64()


def _dated(
    long: pd.DataFrame, calendar: str | None, stamps: Stamps | None, end: object
) -> tuple[pd.DataFrame, list[str]]:
    """The prices on their sessions' dates and up to `end`, and a note if any date was changed."""
    dated, notes = on_sessions(long, calendar, stamps), []
    if dated is not long:
        moved = counted(int((dated["time"] != long["time"]).sum()), "daily bar")
        notes.append(f"Moved {moved} by a day, to the date of the session that each describes.")
    if end is not None:
        dated = dated[dated["time"] <= moment(end, zone_of(dated), name="end", last=True)]
        if dated.empty:
            raise InputError(f"The prices begin after {end}, the end of the test. End later.")
    return dated, notes


def _stamped(
    markets: list[Market], calendar: str | None, given: Stamps | None, has_posts: bool
) -> list[Market]:
    # Taking a bar to close too early only delays its posts. Too late, and they give its move away.
    if_both: Stamps = "end" if has_posts else "start"
    found = ((market, stamps_of(market.time, calendar, given, if_both=if_both)) for market in markets)
    return [market if stamps == market.stamps else replace(market, stamps=stamps) for market, stamps in found]


def _unless_blocked(findings: Sequence[Finding]) -> list[str]:
    """The findings' messages. One that stops a study is raised."""
    if blocking := [finding.message for finding in findings if finding.blocking]:
        more = f" There are {len(blocking) - 1} more: hintfolio check lists them." if blocking[1:] else ""
        raise InputError(blocking[0] + more)
    return [finding.message for finding in findings]
