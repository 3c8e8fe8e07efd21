"""Positions and weights made elsewhere, laid on a market's bars. Whatever has to be assumed is said."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from hintfolio.account.fills import Quotes
from hintfolio.account.terms import Trading
from hintfolio.arrays import Floats, Integers
from hintfolio.data.market import Market
from hintfolio.engine.placement_times import Dates, Placed, before_fills, decisions
from hintfolio.errors import InputError, listed
from hintfolio.readers.symbols import match_symbols

Gaps = Literal["hold", "flat"]

_FILL_BARS = (60, 520)  # the first bars, which settle the default fill as a learner's first window does
_LARGEST_POSITION, _LARGEST_USUAL_GROSS = 10.0, 40.0
_FEW_GAPS = 0.02  # of the bars; up to this a file has holes, and beyond it the file lists only some bars
_NOTES = {
    "timed": "{:,} {}s have a time of day, and the bars are daily. Each counts for its date's close.",
    "dated": "{:,} {}s have only a date. Each counts for the last bar of that day.",
    "ended": "{:,} {}s are dated at a week's or month's end, after its last bar. Each counts for that bar.",
    "moved": "{:,} {}s are dated where there is no bar. Each counts from the next close.",
    "late": "Left out {:,} {}s dated after the last bar.",
    "missed": "{:,} of the trades' {}s were taken after their bar's fill, and get the next one.",
    "brief": "{:,} of the trades' {}s ended before the next fill, and are not held. Use shorter bars.",
}


@dataclass(frozen=True, eq=False)
class Held:
    """One symbol's positions, for its bars from `first` on."""

    first: int
    positions: Floats
    scores: Floats
    fill_window: slice  # the bars on which the default fill is judged
    weights: Floats | None = None  # shares of the account, where they were given
    is_portfolio: bool = False  # whether nothing but those was given

    @property
    def stop(self) -> int:
        return self.first + len(self.positions)

    def since(self, bar: int) -> Held:
        later = slice(bar - self.first, None)
        weights = None if self.weights is None else self.weights[later]
        return replace(
            self, first=bar, positions=self.positions[later], scores=self.scores[later], weights=weights
        )


class _Rows(NamedTuple):
    """A symbol's rows, at most one a bar."""

    bars: Integers
    numbers: Floats  # (row, 3): the position, the score and the weight
    fill_window: slice
    end: np.datetime64 | None = None  # the time of its bar for a portfolio's last date, if it has one


@dataclass(eq=False)
class Placing:
    """Lays positions on `markets`, and gathers the notes."""

    markets: Sequence[Market]
    zone: tzinfo | None
    gaps: Gaps | None
    trading: Trading = field(default_factory=Trading)
    notes: dict[str, None] = field(default_factory=dict)  # an ordered set

    def place(self, frame: pd.DataFrame) -> dict[str, Held]:
        """One arm by symbol, from a long frame with a column `position`, `weight` or both."""
        is_portfolio, are_trades = "position" not in frame, bool("filled" in frame and frame["filled"].all())
        noun = "weight" if is_portfolio else "position"
        self._check_weights(frame) if is_portfolio else self._check_positions(frame)
        frame = frame.assign(position=frame[noun]).sort_values("time", kind="stable", ignore_index=True)
        numbers = frame.reindex(columns=["position", "score", "weight", "fill_price"]).to_numpy(float)
        dates, counts, placed = Dates.of(frame["time"]), Counter[str](), {}
        all_dates = dates.take(np.unique(dates.instant, return_index=True)[1])
        for market, rows in self._by_market(frame, noun, is_portfolio):
            if are_trades:
                own = self._traded(market, dates.take(rows), numbers[rows], all_dates, counts)
            else:
                rows = _one_a_time(rows, dates, numbers, market.symbol, noun)
                decided = self._sold_when_left_off if is_portfolio else self._decided
                own = decided(market, dates.take(rows), numbers[rows, :3], all_dates, counts)
            if len(own.bars):
                placed[market] = own
        if not placed:
            raise InputError(f"The {noun}s all come after the last bar. Give prices for their dates.")
        if counts["moved"] > len(frame) / 2 + 10:
            raise InputError(
                f"Most of the {noun}s are dated where there is no bar. Check their dates, and their zone "
                "(the positions' `tz`): each should carry the time of the bar at whose close it was decided."
            )
        self.notes |= dict.fromkeys(_NOTES[kind].format(n, noun) for kind, n in counts.items() if n)
        runs_on = are_trades or self._judge_gaps(list(placed.values()), noun)
        is_flat_between = self.gaps == "flat" and not are_trades
        stops = {market: len(market) if runs_on else own.bars[-1] + 1 for market, own in placed.items()}
        if not runs_on and (ends := [own.end for own in placed.values() if own.end is not None]):
            # A symbol that is shut or unlisted on a portfolio's last date does not prolong the test.
            stops = {m: min(stop, np.searchsorted(m.time, min(ends), "right")) for m, stop in stops.items()}
        held = {
            market.symbol: _held(own, stops[market], is_flat_between, is_portfolio)
            for market, own in placed.items()
            if stops[market] > own.bars[0]
        }
        if early := [market.symbol for market, stop in stops.items() if stop < len(market)]:
            self.notes[f"The test ends with the {noun}s, before the prices do, for {listed(early)}."] = None
        return held

    def _check_positions(self, frame: pd.DataFrame) -> None:
        size = frame["position"].abs()
        if size.max() > _LARGEST_POSITION:
            raise InputError(
                f"The positions reach {size.max():g}. A position is a share of its symbol's money, so 1 is "
                "fully long: turn percents, shares or contracts into such shares."
            )
        if size.max() > 1 + 1e-9:
            self.notes[f"Positions reach {size.max():.3g}, which is taken as leverage."] = None
        if (
            size.max() < 1
            and frame["symbol"].nunique() > 1
            and ((_gross(frame, size) - 1).abs() < 0.02).mean() > 0.9
        ):
            self.notes[
                "The positions add up to 1, like a portfolio's weights, but a position is a share of its "
                "symbol's part of the account. If they are shares of the whole, pass them as `weights`."
            ] = None

    def _check_weights(self, frame: pd.DataFrame) -> None:
        gross = _gross(frame, frame["weight"].abs())
        usual = gross[gross > 0].median()
        if usual > _LARGEST_USUAL_GROSS or np.isinf(gross.max()):
            raise InputError(
                f"The weights add up to as much as {gross.max():g}. A weight is a share of the account, so "
                "0.6 is 60%: turn percents, money or shares into such fractions."
            )
        if gross.max() > 1.01:
            self.notes[f"The weights add up to as much as {gross.max():.3g}, which is taken as leverage."] = (
                None
            )

    def _by_market(self, frame: pd.DataFrame, noun: str, with_idle: bool) -> list[tuple[Market, Integers]]:
        """Each market's rows. A portfolio chooses among all the markets, so it keeps those with none."""
        groups = {str(name): rows for name, rows in frame.groupby(frame["symbol"].fillna("")).indices.items()}
        symbols = [market.symbol for market in self.markets]
        found = match_symbols(groups, symbols)
        if len(groups) == len(symbols) == 1 and not found:
            found = {next(iter(groups)): symbols[0]}
            if "" not in groups:
                self.notes[f"The {noun}s in {listed(groups)} are traded at the prices of {symbols[0]}."] = (
                    None
                )
        if not found or "" in groups.keys() - found.keys():
            named = f"are for {listed(groups)}" if "" not in groups else "do not all name a symbol"
            raise InputError(
                f"The {noun}s {named}, and the prices are for {listed(symbols)}. Name them alike."
            )
        rows: dict[str, Integers] = {}
        for name, symbol in found.items():
            rows[symbol] = np.union1d(rows[symbol], groups[name]) if symbol in rows else groups[name]
        if unpriced := [name for name in groups if name not in found]:
            self.notes[f"Left out, with {noun}s but no prices: {listed(unpriced)}."] = None
        if not with_idle and (idle := [symbol for symbol in symbols if symbol not in rows]):
            self.notes[f"Left out, with prices but no positions: {listed(idle)}."] = None
        kept = (market for market in self.markets if with_idle or market.symbol in rows)
        return [(market, rows.get(market.symbol, np.zeros(0, int))) for market in kept]

    def _decided(
        self, market: Market, dates: Dates, numbers: Floats, _: Dates, counts: Counter[str]
    ) -> _Rows:
        placed = decisions(dates, market, self.zone, self.trading.fill == "close")
        counts.update({kind: int(flags.sum()) for kind, flags in placed.assumed.items()})
        return _newest(placed, numbers, market, first_bars(placed.bars[0]))

    def _sold_when_left_off(
        self, market: Market, dates: Dates, numbers: Floats, all_dates: Dates, counts: Counter[str]
    ) -> _Rows:
        whole = np.zeros((len(all_dates.instant), 3))
        whole[np.searchsorted(all_dates.instant, dates.instant)] = numbers
        placed = decisions(all_dates, market, self.zone, self.trading.fill == "close")
        counts.update({kind: int(flags[whole[:, 0] != 0].sum()) for kind, flags in placed.assumed.items()})
        end = market.time[placed.bars[-1]] if placed.bars[-1] < len(market) else None
        return _newest(placed, whole, market, first_bars(placed.bars[0]))._replace(end=end)

    def _traded(
        self, market: Market, dates: Dates, numbers: Floats, all_dates: Dates, counts: Counter[str]
    ) -> _Rows:
        """From a list of trades. A symbol is flat from the list's first trade until its own."""
        window = first_bars(np.searchsorted(market.time, all_dates.instant[0]))
        quotes = Quotes.of(market, self.trading, window)
        start = before_fills(all_dates.take(np.zeros(1, int)), np.full(1, np.nan), quotes, self.zone).bars
        placed = before_fills(dates, numbers[:, 3], quotes, self.zone)
        bars = np.maximum.accumulate(np.concatenate([start, placed.bars]))
        is_brief = (np.diff(bars[1:]) == 0) & (numbers[:-1, 0] != 0) & (bars[2:] < len(market))
        counts.update(
            {kind: int(flags.sum()) for kind, flags in placed.assumed.items()}, brief=int(is_brief.sum())
        )
        return _newest(Placed(bars, {}), np.vstack([[0, np.nan, np.nan], numbers[:, :3]]), market, window)

    def _judge_gaps(self, placed: list[_Rows], noun: str) -> bool:
        """Whether the file lists only some bars, so that the test runs on to the end of the prices."""
        span = sum(own.bars[-1] - own.bars[0] + 1 for own in placed)
        gaps = span - sum(len(own.bars) for own in placed)
        is_sparse = bool(self.gaps or gaps > _FEW_GAPS * span or span == len(placed))
        if noun == "weight":  # weights stand until the next date, as everyone expects
            return is_sparse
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


def _gross(frame: pd.DataFrame, size: pd.Series) -> pd.Series:
    return size.groupby(frame["time"]).sum()


def first_bars(first: int | np.integer) -> slice:
    return slice(0, int(np.clip(first, *_FILL_BARS)))


def _one_a_time(rows: Integers, dates: Dates, numbers: Floats, symbol: str, noun: str) -> Integers:
    """`rows` without repeats."""
    repeats = np.flatnonzero(np.diff(dates.instant[rows]) == np.timedelta64(0))
    if len(clashes := repeats[numbers[rows[repeats], 0] != numbers[rows[repeats + 1], 0]]):
        raise InputError(
            f"{symbol} has two {noun}s at {pd.Timestamp(dates.local[rows[clashes[0]]])}. Keep one."
        )
    return np.delete(rows, repeats + 1)


def _newest(placed: Placed, numbers: Floats, market: Market, window: slice) -> _Rows:
    kept = (placed.bars < len(market)) & np.append(placed.bars[1:] != placed.bars[:-1], True)
    return _Rows(placed.bars[kept], numbers[kept], window)


def _held(own: _Rows, stop: int, is_flat_between: bool, is_portfolio: bool) -> Held:
    wanted = np.arange(own.bars[0], stop)
    latest = np.searchsorted(own.bars, wanted, side="right") - 1
    positions, scores, weights = own.numbers[latest].T
    if not (np.abs(scores) <= 1).all():
        scores = positions.clip(-1, 1)
    counted = own.bars[latest] == wanted if is_flat_between else True
    has_weights = np.isfinite(weights).all()
    positions, scores, weights = (np.where(counted, series, 0.0) for series in (positions, scores, weights))
    return Held(
        int(own.bars[0]), positions, scores, own.fill_window, weights if has_weights else None, is_portfolio
    )


def _may_omit_cash(placed: list[_Rows]) -> bool:
    """A list of changes has zeros or reversals, and does not repeat itself from bar to bar."""
    repeats = any(((np.diff(own.bars) == 1) & (np.diff(own.numbers[:, 0]) == 0)).any() for own in placed)
    signs = set(np.unique(np.sign(np.concatenate([own.numbers[:, 0] for own in placed]))))
    return 0 not in signs and (repeats or len(signs) == 1)
