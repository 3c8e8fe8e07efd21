"""Planning the test of positions or weights that another tool made."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from hintfolio.account.fills import Quotes
from hintfolio.account.terms import Trading
from hintfolio.account.timeline import Timeline
from hintfolio.data.stamps import on_sessions
from hintfolio.data.times import are_dates, moment
from hintfolio.engine.placement import Held, Placing
from hintfolio.engine.placement_frames import holdings_say_more, long_positions, long_weights
from hintfolio.engine.plan import Plan
from hintfolio.engine.question import Question
from hintfolio.engine.roles import BASELINES, ArmSpec, Role, control
from hintfolio.engine.setup import Setup
from hintfolio.errors import InputError, listed, unknown
from hintfolio.learners.base import Subject

# The terms that make holdings of positions, with their defaults.
_ALLOCATING = {"allocation": None, "target_volatility": None, "max_leverage": None}
_SIZING = {"sizing": None, "threshold": 0, "buffer": None}


def plan_evaluation(setup: Setup, question: Question) -> Plan:
    """Test the bars that have positions or weights."""
    if setup.learner is not None or setup.posts is not None:  # a copy checks its data again
        setup = replace(setup, learner=None, posts=None)
    given = long_positions(question.positions) if question.weights is None else long_weights(question.weights)
    frames, notes = _to_trade(
        _by_arm(_until_the_end(_dated(given, setup), setup), question.arm), setup.trading
    )
    placing = Placing(setup.data.markets, setup.data.zone, question.gaps, setup.trading)
    held = {name: placing.place(frame) for name, frame in frames.items()}
    spans, *others = ({symbol: (own.first, own.stop) for symbol, own in arm.items()} for arm in held.values())
    if any(other != spans for other in others):
        raise InputError("The arms do not cover the same symbols and bars. Choose one with `arm`.")
    trading = setup.trading
    trading = replace(trading, sizing=trading.sizing or "scaled", buffer=trading.buffer or 0.0)
    start, subjects, quotes = setup.data.bar_time(setup.start), [], []
    for whole in (market for market in setup.data.markets if market.symbol in spans):
        first, stop = spans[whole.symbol]
        market = whole.until(stop)
        prices = Quotes.of(market, trading, next(iter(held.values()))[whole.symbol].fill_window)
        tested_from = first if start is None else max(first, int(np.searchsorted(market.time, start)))
        if tested_from < stop:
            subjects.append(Subject.of(market, prices, trading, tested_from))
            quotes.append(prices.since(tested_from))
    if not subjects:
        raise InputError(f"The positions end before {setup.start}, the start of the test. Start earlier.")
    notes += placing.notes
    if ended := sorted(spans.keys() - {subject.market.symbol for subject in subjects}):
        notes.append(f"Left out, with no position in the test period: {listed(ended)}.")
    arms, timeline = tuple(_arms(held)), Timeline.of(quotes, setup.data.zone)
    return Plan(setup, question, arms, tuple(subjects), (), timeline, trading, tuple(notes))


def _dated(frame: pd.DataFrame, setup: Setup) -> pd.DataFrame:
    """Rows that come once a day are dated as daily bars are. Beside shorter bars they keep their hour."""
    if all(are_dates(market.time) for market in setup.data.markets):
        return frame if "filled" in frame else on_sessions(frame, setup.calendar, setup.stamps)
    return frame.assign(time=frame["stamp"]) if "stamp" in frame and frame["stamp"].notna().all() else frame


def _until_the_end(frame: pd.DataFrame, setup: Setup) -> pd.DataFrame:
    if setup.end is not None:
        frame = frame[frame["time"] <= moment(setup.end, frame["time"].dt.tz, name="end", last=True)]
    if frame.empty:
        raise InputError(f"The positions begin after {setup.end}, the end of the test. End later.")
    return frame


def _by_arm(frame: pd.DataFrame, chosen: str | None) -> dict[str, pd.DataFrame]:
    """One arm is the strategy. The arms of our own `run` or `compare` keep their names."""
    frames = dict(iter(frame.groupby(frame["arm"].fillna(""), sort=False)))
    if chosen is not None and chosen not in frames:
        raise unknown("arm", str(chosen), filter(None, frames))
    if chosen is not None or len(frames) == 1:
        return {"strategy": frames[next(iter(frames)) if chosen is None else chosen]}
    if "strategy" not in frames and not _hints(frames):
        raise InputError(f"The positions have several arms: {listed(list(frames))}. Choose one with `arm`.")
    return frames


def _to_trade(frames: dict[str, pd.DataFrame], trading: Trading) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """The arms to trade as given, and notes. Our own file's holdings stand unless terms replace them."""
    judged = {name: rows for name, rows in frames.items() if name not in (arm.name for arm in BASELINES)}
    first = next(iter(judged.values()))
    if "weight" in first:
        unused = _changed(trading, {"allocation": None, **_SIZING})
        return judged, [
            f"Weights are shares of the account already, so they ignore {listed(unused)}."
        ] * bool(unused)
    if _changed(
        trading, {"long_only": False, "every": None, **_ALLOCATING, **_SIZING}
    ) or not holdings_say_more(first):
        return judged, []
    note = "The file's holdings are traded. To share out its positions afresh, set `allocation`."
    return {name: rows.rename(columns={"holding": "weight"}) for name, rows in frames.items()}, [note]


def _changed(trading: Trading, defaults: Mapping[str, object]) -> list[str]:
    return [f"`{name}`" for name, default in defaults.items() if getattr(trading, name) != default]


def _arms(held: Mapping[str, Mapping[str, Held]]) -> Iterator[ArmSpec]:
    """A file knows its arms by name alone, so this is the one place where a name gives a role."""
    if "strategy" in held:
        roles = [
            ArmSpec("strategy", Role.STRATEGY, {}),
            ArmSpec("shifted-posts", Role.PLACEBO, {}, control_of="strategy"),
        ]
    else:
        roles = [ArmSpec("none", Role.UNHINTED, {})]
        for hinted in (ArmSpec(name, Role.HINTED, {}, benchmark="none") for name in _hints(held)):
            roles += [hinted, control(hinted, Role.NOISE_CONTROL), control(hinted, Role.FALSE_CONTROL)]
    known = {arm.name: arm for arm in roles if arm.name in held}
    baselines = {arm.name: arm for arm in BASELINES}
    for name in dict.fromkeys([*known, *held, *baselines]):
        spec = (known | baselines).get(name, ArmSpec(name, Role.OTHER, {}))
        yield replace(spec, source=held[name]) if name in held else spec


def _hints(arms: Mapping[str, object]) -> list[str]:
    return [name for name in arms if f"{name}:noise" in arms and "none" in arms]
