"""The daily signal: the last row of the backtest, on the data as it is today."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd

from hintfolio.arrays import Times
from hintfolio.audit.vetting import vetted_plan
from hintfolio.daily.freshness import Clock, silence
from hintfolio.daily.log import Entry, Key, add_to_log, log_of, read_log
from hintfolio.daily.reproduction import first_difference
from hintfolio.daily.signals import Signals
from hintfolio.data.calendars import bar_closes
from hintfolio.data.dataset import Data
from hintfolio.data.filing import ticker
from hintfolio.data.history import row_hashes
from hintfolio.data.market import Market
from hintfolio.data.prices import zone_of
from hintfolio.data.times import instants, iso, when
from hintfolio.engine.arm import Arm
from hintfolio.engine.engine import trade
from hintfolio.engine.plan import Plan
from hintfolio.errors import InputError, counted, listed
from hintfolio.store.loading import LoadedStudy

_SMALLEST_REVISION = 1e-3  # of a sleeve; adjusting for a dividend moves a scaled position by less
_RECENT_BARS = 50  # enough to tell how long a bar is
_COLUMNS = ["symbol", "time", "position", "change", "fill", "score", "agreement"]

Digest = Callable[[np.datetime64], str]


def latest_signals(saved: LoadedStudy, asof: object, now: datetime | None, log: bool) -> Signals:
    clock = Clock.of(now, asof, saved.study.calendar, zone_of(saved.study.prices))
    prices, stale, notes = _finished(saved, clock)
    # An explicit end, or the study would stop where its posts do.
    study = replace(saved.study, prices=prices, end=prices["time"].max())
    plan = vetted_plan(study, saved.question)
    plan = replace(plan, arms=(plan.headline,))
    if plan.learner and plan.learner.reads_posts and study.posts is not None:
        stale = _silent(plan, study.posts, str(study.calendar), clock.zoned) | stale
    path, digest = log_of(saved.file), _digests(study.data, saved.code)
    logged = [entry for entry in read_log(path) if entry.study == saved.identity] if log else []
    doubted, revised = _doubted(logged, plan, digest)
    rows, verdict = [], saved.verdict
    if doubted or any(subject.market.symbol not in stale for subject in plan.subjects):
        (arm,) = trade(plan).values()
        if verdict and saved.has_same_data and (differences := _not_reproduced(saved, arm)):
            notes, verdict = notes + differences, None
        rows = [_last_row(arm, place) for place, m in enumerate(arm.markets) if m.symbol not in stale]
        revised |= _revisions(doubted, arm)
    table = pd.DataFrame(rows, columns=_COLUMNS).set_index("symbol")
    if log:
        try:
            add_to_log(path, _entries(table, clock, saved.identity, digest), revised)
        except OSError as error:
            notes.append(f"The signals are not logged, as {path} cannot be written ({error.strerror}).")
    if stale and (copies := sorted(path.name for path in saved.file.parent.glob("study-*.parquet"))):
        notes.append(
            f"The study was saved with a copy of its data ({listed(copies)}), which does not grow. "
            "Save it from files outside its folder, or pass today's frames to load_study."
        )
    warnings = (*saved.warnings, *notes, *plan.notes, *study.data.warnings)
    return Signals(table, dict(sorted(stale.items())), _changed(logged, revised), verdict, warnings)


def _finished(saved: LoadedStudy, clock: Clock) -> tuple[pd.DataFrame, dict[str, str], list[str]]:
    """The finished bars, why each stale symbol is so, and a note on the bars that were left out."""
    prices = saved.study.prices
    times, kept = instants(prices["time"]), np.zeros(len(prices), bool)
    by_symbol = prices.groupby("symbol").indices
    stale = {
        s: "it is no longer in the prices"
        for s in saved.record.history.get("prices", ())
        if s not in by_symbol
    }
    waiting = []
    for symbol, rows in by_symbol.items():
        time = np.unique(times[rows])
        count = clock.finished(time)
        if count < len(time) and (clock.asof is None or time[count] <= clock.asof):
            waiting.append(symbol)
        if count:
            kept[rows] = times[rows] <= time[count - 1]
            if reason := clock.missing(time[:count]):
                last = prices["time"].iloc[rows[times[rows] == time[count - 1]][0]]
                stale[symbol] = f"its prices are stale, as {reason} (the last bar is {when(last)})"
    if not kept.any():
        raise InputError(f"{saved.file}: no bar had finished by then. Give a later `asof`.")
    notes = (
        [f"Not used, as it may not have finished: the newest bar of {listed(waiting)}."] if waiting else []
    )
    return prices[kept], stale, notes


def _silent(plan: Plan, posts: pd.DataFrame, calendar: str, zoned: bool) -> dict[str, str]:
    """Why each symbol whose posts have stopped, alone or with all the others, has no signal."""
    boards = {s.market.symbol: (s.market.time, s.market.board.posts) for s in plan.subjects if s.market.board}
    together = pd.concat(pd.Series(counts, time) for time, counts in boards.values()).groupby(level=0).sum()
    close = bar_closes(together.index.to_numpy()[-_RECENT_BARS:], calendar, zoned=zoned)[-1]
    # Later posts show that a pause was no stop, as when an earlier day is asked for.
    later = posts.loc[instants(posts["time"]) >= close, "symbol"].fillna("").unique()
    going_on, of_all = set(map(ticker, later)), 0 if len(later) else silence(together.to_numpy())
    return {
        symbol: f"its posts have stopped, as there is none in the last {counted(bars, 'bar')}"
        for symbol, (_, counts) in boards.items()
        if not going_on & {ticker(symbol), ticker("")} and (bars := silence(counts) or of_all)
    }


def _not_reproduced(saved: LoadedStudy, arm: Arm) -> list[str]:
    """Why the saved verdict is not about `arm`. With code of the user's, that stops the signal."""
    try:
        difference = first_difference(arm, saved.file.parent)
    except (OSError, ValueError, KeyError):
        return ["The signal cannot be checked against the saved positions, as positions.csv cannot be read."]
    if difference and any(name.endswith(".py") for name in saved.record.files):
        raise InputError(
            f"{saved.file} no longer gives the saved positions, though its data is the same: {difference}. "
            "Your code has changed, or it depends on something that importing its file does not set up. "
            "Mend that, or run the study and save it again."
        )
    return [f"The study no longer gives the saved positions: {difference}."] if difference else []


def _last_row(arm: Arm, place: int) -> tuple[object, ...]:
    timeline, held, forecast = arm.book.timeline, arm.book.positions[place], arm.forecasts[place]
    quotes, time = timeline.quotes[place], timeline.index[timeline.rows[place][-1]]
    change = held[-1] - (held[-2] if len(held) > 1 else 0.0)
    return quotes.symbol, time, held[-1], change, quotes.fill, forecast.score[-1], forecast.agreement[-1]


def _digests(data: Data, code: str) -> Digest:
    """A hash of everything known at a bar. While it stays the same, so does that bar's signal."""
    boards = [market for market in data.markets if market.board is not None]
    times = np.concatenate([instants(data.prices["time"]), *(market.time for market in boards)])
    hashes = np.concatenate([row_hashes(data.prices), *map(_board_hashes, boards)])
    order = np.argsort(times, kind="stable")
    times, sums = times[order], hashes[order].cumsum() + np.uint64(int(code, 16))
    return lambda time: f"{sums[np.searchsorted(times, time, side='right') - 1]:016x}"


def _board_hashes(market: Market) -> np.ndarray:
    assert market.board is not None
    words = pd.util.hash_array(market.board.vocabulary, categorize=False)
    said = market.board.counts.astype(np.uint64) @ words + market.board.posts.astype(np.uint64)
    return pd.util.hash_array(said ^ market.time.view(np.uint64))


def _doubted(
    logged: list[Entry], plan: Plan, digest: Digest
) -> tuple[dict[Entry, np.datetime64], dict[Key, str]]:
    """The logged signals whose data has changed, with their times; and no revision for the others."""
    tested: dict[str, Times] = {quotes.symbol: quotes.time for quotes in plan.timeline.quotes}
    doubted, unrevised = {}, {}
    for entry in (entry for entry in logged if entry.symbol in tested):
        time, bars = pd.Timestamp(entry.time).to_datetime64().astype("M8[us]"), tested[entry.symbol]
        if time <= bars[-1] and bars[np.searchsorted(bars, time)] == time:
            if digest(time) == entry.data:
                unrevised[entry.key] = ""
            else:
                doubted[entry] = time
    return doubted, unrevised


def _revisions(doubted: Mapping[Entry, np.datetime64], arm: Arm) -> dict[Key, str]:
    places = {market.symbol: place for place, market in enumerate(arm.markets)}
    revised = {}
    for entry, time in doubted.items():
        place = places[entry.symbol]
        position = float(
            arm.book.positions[place][np.searchsorted(arm.book.timeline.quotes[place].time, time)]
        )
        revised[entry.key] = (
            repr(position) if abs(position - float(entry.position)) > _SMALLEST_REVISION else ""
        )
    return revised


def _changed(logged: list[Entry], revised: Mapping[Key, str]) -> pd.DataFrame:
    rows = [
        (pd.Timestamp(entry.time), entry.symbol, float(entry.position), float(position))
        for entry in logged
        if (position := revised.get(entry.key, entry.revised))
    ]
    return pd.DataFrame(sorted(rows), columns=["time", "symbol", "position", "revised"])


def _entries(table: pd.DataFrame, clock: Clock, identity: str, digest: Digest) -> list[Entry]:
    issued = f"{clock.now.astype('M8[s]')}Z"
    return [
        Entry(
            iso(time), symbol, repr(score), repr(position), "", issued, identity, digest(time.to_datetime64())
        )
        for symbol, time, score, position in table[["time", "score", "position"]].itertuples()
    ]
