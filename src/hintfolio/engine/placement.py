"""Positions made elsewhere, laid on a market's bars. Whatever has to be assumed is said."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any, Literal

import numpy as np
import pandas as pd

from hintfolio.arrays import Floats, Integers, Times
from hintfolio.data.market import Market
from hintfolio.data.times import instants
from hintfolio.errors import InputError, listed

Gaps = Literal["hold", "flat"]

_LARGEST_POSITION = 10.0
_FEW_GAPS = 0.02  # of the bars; up to this a file has holes, and beyond it the file lists only some bars
_NOTES = {
    "timed": "{:,} positions have a time of day, and the bars are daily. Each counts for its date's close.",
    "dated": "{:,} positions have only a date. Each counts for the last bar of that day.",
    "moved": "{:,} positions are dated where there is no bar. Each counts from the next close.",
    "late": "Left out {:,} positions dated after the last bar.",
}


def long_positions(given: Any) -> pd.DataFrame:
    """The frame of `read_positions`, from itself, a series, or a time index with a column for each symbol."""
    if isinstance(given, pd.Series):
        given = given.to_frame("position")
    if not isinstance(given, pd.DataFrame):
        raise InputError(f"positions must be a frame, not {type(given).__name__}. See read_positions.")
    if "time" not in given and isinstance(given.index, pd.DatetimeIndex):
        given = given.rename_axis(index="time", columns=None).reset_index()
        if "position" not in given:
            given = given.melt("time", var_name="symbol", value_name="position")
    if not {"time", "position"} <= set(given.columns):
        raise InputError(
            "positions must have the columns time, symbol and position, or a time index and a column for "
            "each symbol. Read a file with read_positions."
        )
    long = given.reindex(columns=["time", "symbol", "arm", "position", "score"])
    try:
        long = long.astype({"symbol": "string", "arm": "string", "position": float, "score": float})
        if long["time"].dtype.kind != "M":
            long["time"] = pd.to_datetime(long["time"].astype(str), format="ISO8601")
    except (TypeError, ValueError) as error:
        raise InputError(f"The positions need dates and numbers: {error}. See read_positions.") from None
    long = long[long["position"].notna()]
    if long.empty or long["time"].isna().any():
        raise InputError("There are no positions, or some have no time. Each needs a time and a number.")
    return long


@dataclass(frozen=True, eq=False)
class Held:
    """One symbol's positions, for its bars from `first` on."""

    first: int
    positions: Floats
    scores: Floats

    @property
    def stop(self) -> int:
        return self.first + len(self.positions)

    def since(self, bar: int) -> Held:
        return Held(bar, self.positions[bar - self.first :], self.scores[bar - self.first :])


@dataclass(eq=False)
class Placing:
    """Lays positions on `markets`, and gathers the notes."""

    markets: Sequence[Market]
    zone: tzinfo | None
    gaps: Gaps | None
    notes: dict[str, None] = field(default_factory=dict)  # an ordered set

    def place(self, frame: pd.DataFrame) -> dict[str, Held]:
        """One arm's positions, by symbol."""
        self._check_size(frame)
        counts: Counter[str] = Counter()
        placed = {}
        for market, rows in self._by_market(frame):
            bars, rows = self._on_bars(rows, market, counts)
            if len(bars):
                placed[market] = bars, rows
        if not placed:
            raise InputError("The positions all come after the last bar. Give prices for their dates.")
        if counts["moved"] > len(frame) / 2 + 10:
            raise InputError(
                "Most of the positions are dated where there is no bar. Check their dates, and their zone "
                "(the positions' `tz`): each should carry the time of the bar at whose close it was decided."
            )
        self.notes |= dict.fromkeys(_NOTES[kind].format(count) for kind, count in counts.items() if count)
        runs_on = self._judge_gaps(list(placed.values()))
        held = {
            m.symbol: self._filled(*placed[m], len(m) if runs_on else placed[m][0][-1] + 1) for m in placed
        }
        if early := [market.symbol for market in placed if held[market.symbol].stop < len(market)]:
            self.notes[f"The test ends with the positions, before the prices do, for {listed(early)}."] = None
        return held

    def _check_size(self, frame: pd.DataFrame) -> None:
        size = frame["position"].abs()
        if size.max() > _LARGEST_POSITION:
            raise InputError(
                f"The positions reach {size.max():g}. A position is a share of its symbol's money, so 1 is "
                "fully long: turn percents, shares or contracts into such shares."
            )
        if size.max() > 1 + 1e-9:
            self.notes[f"Positions reach {size.max():.3g}, which is taken as leverage at no interest."] = None
        total = size.groupby(frame["time"].to_numpy()).sum()
        if frame["symbol"].nunique() > 1 and size.max() < 1 and ((total - 1).abs() < 0.02).mean() > 0.9:
            self.notes[
                "The positions add up to 1, like a portfolio's weights, but each symbol has an equal sleeve "
                "of its own here. Multiply them by the number of symbols to invest in full."
            ] = None

    def _by_market(self, frame: pd.DataFrame) -> list[tuple[Market, pd.DataFrame]]:
        groups = dict(iter(frame.groupby(frame["symbol"].fillna(""))))
        markets = {m.symbol.casefold(): m for m in self.markets} | {m.symbol: m for m in self.markets}
        found = {name: markets.get(name, markets.get(name.casefold())) for name in groups}
        if len(groups) == len(self.markets) == 1 and None in found.values():
            name, market = next(iter(groups)), self.markets[0]
            found[name] = market
            if name:
                self.notes[f"The positions in {name} are traded at the prices of {market.symbol}."] = None
        matched = [(market, groups[name]) for name, market in found.items() if market is not None]
        symbols = {market.symbol for market, _ in matched}
        if not matched or "" in groups.keys() - {name for name in found if found[name] is not None}:
            named = f"are for {listed(list(groups))}" if "" not in groups else "do not all name a symbol"
            priced = listed([market.symbol for market in self.markets])
            raise InputError(f"The positions {named}, and the prices are for {priced}. Name them alike.")
        if len(symbols) < len(matched):
            raise InputError("The positions spell one symbol in two ways. Keep one spelling.")
        if unpriced := [name for name, market in found.items() if market is None]:
            self.notes[f"Left out, with positions but no prices: {listed(unpriced)}."] = None
        if idle := [market.symbol for market in self.markets if market.symbol not in symbols]:
            self.notes[f"Left out, with prices but no positions: {listed(idle)}."] = None
        return sorted(matched, key=lambda pair: pair[0].symbol)

    def _on_bars(
        self, rows: pd.DataFrame, market: Market, counts: Counter[str]
    ) -> tuple[Integers, pd.DataFrame]:
        """The bar of each row: never one that closed before the row was dated."""
        rows = rows.sort_values("time", kind="stable").drop_duplicates(["time", "position"])
        if (twice := rows["time"].duplicated()).any():
            raise InputError(f"{market.symbol} has two positions at {rows['time'][twice].iloc[0]}. Keep one.")
        times = self._bar_times(rows["time"], market, counts)
        bars = np.searchsorted(market.time, times)
        inside = bars < len(market)
        counts.update(
            late=int((~inside).sum()), moved=int((market.time[bars[inside]] != times[inside]).sum())
        )
        newest = inside & np.append(bars[1:] != bars[:-1], True)
        return bars[newest], rows[newest]

    def _bar_times(self, time: pd.Series, market: Market, counts: Counter[str]) -> Times:
        local, bars = time.dt.tz_localize(None), pd.Series(market.time)
        if self.zone is not None:
            bars = bars.dt.tz_localize("UTC").dt.tz_convert(self.zone).dt.tz_localize(None)
        is_timed = local != local.dt.normalize()
        if self.zone is None and (bars == bars.dt.normalize()).all():
            counts.update(timed=int(is_timed.sum()))
            return instants(local.dt.normalize())
        if time.dt.tz is None and not is_timed.any():
            counts.update(dated=len(time))
            days = instants(bars.dt.normalize())
            last = np.searchsorted(days, instants(local), side="right") - 1
            return np.where(
                days[last] == instants(local), market.time[last], instants(local + pd.Timedelta(days=1))
            )
        if (time.dt.tz is None) != (self.zone is None):
            lacking, flag = ("positions", "the positions' `tz`") if self.zone else ("prices", "`tz`")
            raise InputError(f"The times of the {lacking} have no zone, and the others do. Pass {flag}.")
        return instants(time)

    def _judge_gaps(self, placed: list[tuple[Integers, pd.DataFrame]]) -> bool:
        """Whether the file lists only some bars, so that the test runs on to the end of the prices."""
        span = sum(bars[-1] - bars[0] + 1 for bars, _ in placed)
        gaps = span - sum(len(bars) for bars, _ in placed)
        is_sparse = bool(self.gaps) or gaps > _FEW_GAPS * span or span == len(placed)
        if is_sparse and self.gaps is None and _may_omit_cash(placed):
            lacking = f"{gaps:,}" if gaps else "The later"
            raise InputError(
                f"{lacking} bars have no position, and no position is 0. Say what a missing row means: "
                '`gaps="hold"` (the position before it goes on) or `gaps="flat"` (cash).'
            )
        if gaps and self.gaps is None:
            until = ", and the last is held to the end of the prices" if is_sparse else ""
            self.notes[f"On {gaps:,} bars with no row, the position before is held{until}."] = None
        return is_sparse

    def _filled(self, bars: Integers, rows: pd.DataFrame, stop: int) -> Held:
        wanted = np.arange(bars[0], stop)
        latest = np.searchsorted(bars, wanted, side="right") - 1
        positions, scores = (rows[name].to_numpy()[latest] for name in ("position", "score"))
        if not (np.abs(scores) <= 1).all():
            scores = positions.clip(-1, 1)
        counted = bars[latest] == wanted if self.gaps == "flat" else True
        return Held(int(bars[0]), np.where(counted, positions, 0.0), np.where(counted, scores, 0.0))


def _may_omit_cash(placed: list[tuple[Integers, pd.DataFrame]]) -> bool:
    """A list of changes has zeros or reversals, and does not repeat itself from bar to bar."""
    positions = [rows["position"].to_numpy() for _, rows in placed]
    repeats = any(
        ((np.diff(bars) == 1) & (np.diff(held) == 0)).any()
        for (bars, _), held in zip(placed, positions, strict=True)
    )
    signs = set(np.sign(np.concatenate(positions)))
    return 0 not in signs and (repeats or len(signs) == 1)
