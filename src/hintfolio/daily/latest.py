"""The daily signal: the last row of the backtest, on the data as it is today."""

from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd

from hintfolio.audit.vetting import vetted_plan
from hintfolio.daily.doubts import with_doubts
from hintfolio.daily.freshness import Bars, Clock, silence
from hintfolio.daily.log import Entry, add_to_log, log_of, read_log
from hintfolio.daily.orders import Account, orders_for
from hintfolio.daily.revisions import Digest, digests, revised_table, revisions
from hintfolio.daily.signals import Signals
from hintfolio.daily.timing import is_trading_bar
from hintfolio.data.calendars import bar_closes
from hintfolio.data.prices import rows_by_symbol, zone_of
from hintfolio.data.stamps import on_sessions, stamps_of
from hintfolio.data.times import instants, iso, when
from hintfolio.engine.arm import Arm
from hintfolio.engine.engine import trade
from hintfolio.engine.plan import Plan
from hintfolio.engine.setup import Setup
from hintfolio.errors import InputError, counted, listed
from hintfolio.readers.symbols import match_symbols
from hintfolio.store.loading import LoadedStudy
from hintfolio.store.reproduction import not_reproduced

_RECENT_BARS = 50  # enough to tell how long a bar is
_COLUMNS = ["symbol", "time", "holding", "position", "change", "fill", "trades", "score", "agreement"]


def latest_signals(
    saved: LoadedStudy, asof: object, now: datetime | None, log: bool, account: Account | None
) -> Signals:
    clock = Clock.of(now, asof, saved.study.calendar, zone_of(saved.study.prices))
    prices, stale, notes = _finished(saved, clock)
    # An explicit end, or the study would stop where its posts do.
    study = replace(saved.study, prices=prices, end=prices["time"].max())
    plan = vetted_plan(study, saved.question)
    plan = replace(plan, arms=(plan.headline,))
    if plan.learner and plan.learner.reads_posts and study.posts is not None:
        stale = _silent(plan, study) | stale
    if stale:
        notes += _copies_note(saved)

    (arm,) = trade(plan).values()
    differences = not_reproduced(saved, arm, is_traded=True)
    verdict = None if differences or saved.changed_learners else saved.verdict
    verdict, doubts = with_doubts(verdict, next(iter(saved.summary.verdicts), ""), plan, arm)
    rows = [
        _last_row(arm, place, study.calendar)
        for place, market in enumerate(arm.markets)
        if market.symbol not in stale
    ]
    table, orders = pd.DataFrame(rows, columns=_COLUMNS).set_index("symbol"), None
    if account:
        orders, on_orders = orders_for(account, table, _is_new(arm)[table.index], arm.trading, study.data)
        notes += on_orders

    path, digest = log_of(saved.file), digests(study.data, saved.code)
    logged = [entry for entry in read_log(path) if entry.study == saved.identity] if log else []
    # Format 1 logged positions with their leverage, and some learners have changed. Neither is a revision.
    if saved.changed_learners or (saved.is_migrated and study.trading.target_volatility):
        logged = []
    revised = revisions(logged, arm, digest)
    if log:
        try:
            add_to_log(path, _entries(table, clock, saved.identity, digest), revised)
        except OSError as error:
            notes.append(f"The signals are not logged, as {path} cannot be written ({error.strerror}).")
    on_data = (*plan.notes, *study.data.warnings)
    known = [note for note in on_data if note in saved.summary.warnings]
    new = (*doubts, *differences, *saved.warnings, *notes, *(note for note in on_data if note not in known))
    return Signals(
        table,
        dict(sorted(stale.items())),
        revised_table(logged, revised),
        verdict,
        warnings=(*new, *known),
        known_warnings=len(known),
        capital=account.capital if account else None,
        orders=orders,
    )


def _finished(saved: LoadedStudy, clock: Clock) -> tuple[pd.DataFrame, dict[str, str], list[str]]:
    """The finished bars, why each stale symbol is so, and a note on the bars that were left out."""
    study = saved.study
    prices = on_sessions(study.prices, study.calendar, study.stamps)
    times, kept, by_symbol = instants(prices["time"]), np.zeros(len(prices), bool), rows_by_symbol(prices)
    gone = set(saved.record.history.get("prices", ())) - set(by_symbol)
    stale, waiting = dict.fromkeys(gone, "it is no longer in the prices"), []
    for symbol, rows in by_symbol.items():
        distinct = rows[np.unique(times[rows], return_index=True)[1]]
        bars = _bars(prices.iloc[distinct], study)
        count = clock.finished(bars)
        if count < len(distinct) and (clock.asof is None or bars.time[count] <= clock.asof):
            waiting.append(symbol)
        if count:
            kept[rows] = times[rows] <= bars.time[count - 1]
            if reason := clock.missing(bars[:count]):
                last = when(prices["time"].iloc[distinct[count - 1]])
                stale[symbol] = f"its prices are stale, as {reason} (the last bar is {last})"
    if not kept.any():
        raise InputError(f"{saved.file}: no bar had finished by then. Give a later `asof`.")
    remedy = "" if study.calendar else " A study with a calendar knows when its exchange closes."
    note = f"Not used, as it may not have finished: the newest bar of {listed(waiting)}.{remedy}"
    return prices[kept], stale, [note] if waiting else []


def _bars(rows: pd.DataFrame, study: Setup) -> Bars:
    """One symbol's rows, in order."""
    time, zoned = instants(rows["time"]), zone_of(rows) is not None
    if zoned:
        return Bars(time, zoned, study.calendar, stamps_of(time, study.calendar, study.stamps))
    if "stamp" not in rows or rows["stamp"].isna().all():
        return Bars(time, zoned, study.calendar, study.stamps)
    return Bars(
        time, zoned, study.calendar, study.stamps, instants(rows["stamp"]), rows["stamp"].dt.tz is not None
    )


def _silent(plan: Plan, study: Setup) -> dict[str, str]:
    """Why each symbol whose posts have stopped, alone or with all the others, has no signal."""
    boards = {s.market.symbol: (s.market.time, s.market.board.posts) for s in plan.subjects if s.market.board}
    together = pd.concat(pd.Series(counts, time) for time, counts in boards.values()).groupby(level=0).sum()
    recent, zoned = together.index.to_numpy()[-_RECENT_BARS:], study.data.zone is not None
    close = bar_closes(recent, str(study.calendar), zoned=zoned, stamps=plan.subjects[0].market.stamps)[-1]
    # Later posts show that a pause was no stop, as when an earlier day is asked for.
    later = set(study.posts.loc[instants(study.posts["time"]) >= close, "symbol"].fillna("*"))
    going_on = boards if later & {"*", ""} else set(match_symbols(later, boards).values())
    of_all = 0 if later else silence(together.to_numpy())
    return {
        symbol: f"its posts have stopped, as there is none in the last {counted(bars, 'bar')}"
        for symbol, (_, counts) in boards.items()
        if symbol not in going_on and (bars := silence(counts) or of_all)
    }


def _copies_note(saved: LoadedStudy) -> list[str]:
    copies = [
        name
        for name in ("study-prices.parquet", "study-posts.parquet")
        if saved.file.with_name(name).exists()
    ]
    note = (
        f"The study was saved with a copy of its data ({listed(copies)}), which does not grow. "
        "Save it from files outside its folder, or pass today's frames to load_study."
    )
    return [note] if copies else []


def _last_row(arm: Arm, place: int, calendar: str | None) -> tuple[object, ...]:
    book, forecast = arm.book, arm.forecasts[place]
    quotes, time = book.timeline.quotes[place], book.timeline.index[book.timeline.rows[place]]
    positions, targets = book.positions[place], book.targets[place]
    trades = is_trading_bar(time, arm.trading, quotes.fill, calendar)
    holding = targets[-1] if trades else book.holdings[place][-1]
    change = positions[-1] - (positions[-2] if len(positions) > 1 else 0.0)
    decided = (holding, positions[-1], change, quotes.fill, trades)
    return quotes.symbol, time[-1], *decided, forecast.score[-1], forecast.agreement[-1]


def _is_new(arm: Arm) -> pd.Series:
    """By symbol, whether the last target differs from the one that was traded to before it."""
    book, is_new = arm.book, {}
    for quotes, targets, holdings in zip(book.timeline.quotes, book.targets, book.holdings, strict=True):
        # With `every`, a holding is dated by the bar that traded it, and otherwise by its decision.
        earlier = holdings if arm.trading.every and quotes.lag else holdings[:-1]
        is_new[quotes.symbol] = targets[-1] != (earlier[-1] if len(earlier) else 0.0)
    return pd.Series(is_new)


def _entries(table: pd.DataFrame, clock: Clock, identity: str, digest: Digest) -> list[Entry]:
    issued = f"{clock.now.astype('M8[s]')}Z"
    return [
        Entry(
            iso(time), symbol, repr(score), repr(position), "", issued, identity, digest(time.to_datetime64())
        )
        for symbol, time, score, position in table[["time", "score", "position"]].itertuples()
    ]
