"""Planning the test of positions that another tool made."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from hintfolio.account.book import Timeline
from hintfolio.account.fills import Quotes
from hintfolio.data.times import moment
from hintfolio.engine.placement import Held, Placing
from hintfolio.engine.plan import Plan
from hintfolio.engine.question import Question
from hintfolio.engine.roles import BASELINES, ArmSpec, Role, control
from hintfolio.engine.setup import Setup
from hintfolio.errors import InputError, listed, unknown
from hintfolio.learners.base import Subject

_FILL_BARS = (60, 520)  # the first bars, which settle the default fill as a learner's first window does


def plan_evaluation(setup: Setup, question: Question) -> Plan:
    """Test the bars that have positions."""
    setup = replace(setup, learner=None, posts=None)
    frames = _by_arm(_until_the_end(question.positions, setup), question.arm)
    placing = Placing(setup.data.markets, setup.data.zone, question.gaps)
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
        prices = Quotes.of(market, trading, slice(0, int(np.clip(first, *_FILL_BARS))))
        tested_from = first if start is None else max(first, int(np.searchsorted(market.time, start)))
        if tested_from < stop:
            subjects.append(Subject.of(market, prices, trading, tested_from))
            quotes.append(prices.since(tested_from))
    if not subjects:
        raise InputError(f"The positions end before {setup.start}, the start of the test. Start earlier.")
    notes = list(placing.notes)
    if ended := sorted(spans.keys() - {subject.market.symbol for subject in subjects}):
        notes.append(f"Left out, with no position in the test period: {listed(ended)}.")
    arms, timeline = (*_arms(held), *BASELINES), Timeline.of(quotes, setup.data.zone)
    return Plan(setup, question, arms, tuple(subjects), (), timeline, trading, tuple(notes))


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
    return {name: rows for name, rows in frames.items() if name not in (arm.name for arm in BASELINES)}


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
    for name in dict.fromkeys([*known, *held]):
        yield replace(known.get(name, ArmSpec(name, Role.OTHER, {})), source=held[name])


def _hints(arms: Mapping[str, object]) -> list[str]:
    return [name for name in arms if f"{name}:noise" in arms and "none" in arms]
