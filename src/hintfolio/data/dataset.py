"""A study's data: checked, cut at its end, and with its posts filed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hintfolio.data.checks import check_markets
from hintfolio.data.market import Market
from hintfolio.data.prices import long_prices, markets_of, zone_of
from hintfolio.data.times import moment
from hintfolio.errors import InputError, listed
from hintfolio.readers.provenance import Provenance


@dataclass(frozen=True, eq=False)
class Data:
    prices: pd.DataFrame  # long
    markets: tuple[Market, ...]
    zone: tzinfo | None
    has_posts: bool
    provenance: Provenance  # of the prices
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
    ) -> Data:
        long, provenance = long_prices(prices), Provenance.of(prices)
        zone = zone_of(long)
        if end is not None:
            long = long[long["time"] <= moment(end, zone, name="end", last=True)]
            if long.empty:
                raise InputError(f"The prices begin after {end}, the end of the test. End later.")
        markets, notes = markets_of(long), []
        if posts is not None and calendar is not None:
            from hintfolio.data.filing import file_posts

            filing = file_posts(
                markets, posts, calendar, zoned=zone is not None, vocabulary=vocabulary, run=run
            )
            markets, notes = list(filing.markets), list(filing.notes)
            if end is None:
                markets = [m.until(int(np.searchsorted(m.time, filing.last, side="right"))) for m in markets]
                markets = [market for market in markets if len(market)]
                long = long[long["time"] <= _stamp(filing.last, zone)]
        elif calendar is not None:
            from hintfolio.data.calendars import Sessions

            # Refuse a misspelled calendar now, and not on the day when a signal first needs it.
            last = max(market.time[-1] for market in markets)
            Sessions.around(calendar, last, last)
        findings = check_markets(markets, provenance, posts, accept)
        if blocking := [finding.message for finding in findings if finding.blocking]:
            more = (
                f" There are {len(blocking) - 1} more: `hintfolio check` lists them." if blocking[1:] else ""
            )
            raise InputError(blocking[0] + more)
        read = [source.summary for source in (provenance, Provenance.of(posts)) if source.summary]
        warnings = (*notes, *(finding.message for finding in findings))
        return cls(long, tuple(markets), zone, posts is not None, provenance, tuple(read), warnings)

    @property
    def source(self) -> str:
        """The price file's name, as the start of a message."""
        paths = self.provenance.paths
        return f"{listed([Path(path).name for path in paths])}: " if paths else ""

    def bar_time(self, start: object) -> np.datetime64 | None:
        """`start` in the terms of `Market.time`."""
        if start is None:
            return None
        return moment(start, self.zone, name="start", last=False).as_unit("us").to_datetime64()


def _stamp(time: np.datetime64, zone: tzinfo | None) -> pd.Timestamp:
    return pd.Timestamp(time) if zone is None else pd.Timestamp(time, tz="UTC")
