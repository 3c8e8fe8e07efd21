"""Judging positions that another tool made, with the same fills, ledger and verdict as our own."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hintfolio.errors import InputError, listed, unknown
from hintfolio.learners.base import Forecast, Subject
from hintfolio.report.arm import Arm
from hintfolio.study.foresight import foresight
from hintfolio.study.given import Held, Placing
from hintfolio.study.markets import moment
from hintfolio.study.plan import Plan
from hintfolio.study.result import Question, Result
from hintfolio.trading.book import Book, Timeline
from hintfolio.trading.fills import Quotes
from hintfolio.trading.metrics import sharpe
from hintfolio.trading.sizing import positions

if TYPE_CHECKING:
    from hintfolio.study.study import Study

_FILL_BARS = (60, 520)  # the first bars, which settle the default fill as a learner's first window does
_BASELINES = ("hold", "moving-average")
_HIGHEST_SHARPE, _LEAST_ERRORS = 3.0, 4.0
# Following a 5-bar average agrees with the bar's own return about three times in four.
_SAME_BAR_AGREEMENT, _FEWEST_BARS = 0.9, 30


def evaluate(study: Study, question: Question) -> Result:
    study = replace(study, learner=None, posts=None)
    frames = _arms(_until_the_end(question.positions, study), question.arm)
    placing = Placing(study.data.markets, study.data.zone, question.gaps)
    held = {name: placing.place(frame) for name, frame in frames.items()}
    spans = [{symbol: (own.first, own.stop) for symbol, own in arm.items()} for arm in held.values()]
    if any(span != spans[0] for span in spans):
        raise InputError("The arms do not cover the same symbols and bars. Choose one with --arm.")
    plan = _plan(study, spans[0])
    arms = {name: _traded(plan, own) for name, own in held.items()}
    verdicts = (
        study.timing_verdicts(arms) if "strategy" in arms else study.hint_verdicts(arms, _hints(frames))
    )
    result = Result.of(study, question, plan, arms | plan.baselines(), verdicts)
    suspicions = tuple(_suspicions(result.headline))
    notes = (*suspicions, *placing.notes, *_resized(result.headline, held[result.verdict.arm]))
    # The arms of a comparison are reported as one.
    command = "evaluate" if "strategy" in arms else "compare"
    return replace(result, command=command, warnings=(*notes, *result.warnings), suspicions=suspicions)


def _until_the_end(frame: pd.DataFrame, study: Study) -> pd.DataFrame:
    if study.end is not None:
        frame = frame[frame["time"] <= moment(study.end, frame["time"].dt.tz, name="end", last=True)]
    if frame.empty:
        raise InputError(f"The positions begin after {study.end}, the end of the test. End later.")
    return frame


def _arms(frame: pd.DataFrame, chosen: str | None) -> dict[str, pd.DataFrame]:
    """One arm is the strategy. The arms of our own `run` or `compare` keep their names, and their tests."""
    frames = dict(iter(frame.groupby(frame["arm"].fillna(""), sort=False)))
    if chosen is not None and chosen not in frames:
        raise unknown("arm", str(chosen), filter(None, frames))
    if chosen is not None or len(frames) == 1:
        return {"strategy": frames[next(iter(frames)) if chosen is None else chosen]}
    if "strategy" not in frames and not _hints(frames):
        raise InputError(f"The positions have several arms: {listed(list(frames))}. Choose one with --arm.")
    taught = [hint + control for hint in _hints(frames) for control in ("", ":noise", ":false")]
    ordered = ["strategy", "none", *taught, *frames]
    return {name: frames[name] for name in ordered if name in frames and name not in _BASELINES}


def _hints(frames: dict[str, pd.DataFrame]) -> list[str]:
    return [name for name in frames if f"{name}:noise" in frames and "none" in frames]


def _plan(study: Study, spans: dict[str, tuple[int, int]]) -> Plan:
    trading = replace(
        study.trading, sizing=study.trading.sizing or "scaled", buffer=study.trading.buffer or 0.0
    )
    start, subjects, quotes = study.data.bar_time(study.start), [], []
    for whole in (market for market in study.data.markets if market.symbol in spans):
        first, stop = spans[whole.symbol]
        market = whole.until(stop)
        prices = Quotes.of(market, trading, slice(0, int(np.clip(first, *_FILL_BARS))))
        tested_from = first if start is None else max(first, int(np.searchsorted(market.time, start)))
        if tested_from < stop:
            subjects.append(Subject.of(market, prices, trading, tested_from))
            quotes.append(prices.since(tested_from))
    if not subjects:
        raise InputError(f"The positions end before {study.start}, the start of the test. Start earlier.")
    ended = sorted(spans.keys() - {subject.market.symbol for subject in subjects})
    notes = (f"Left out, with no position in the test period: {listed(ended)}.",) if ended else ()
    return Plan(tuple(subjects), (), Timeline.of(quotes, study.data.zone), trading, notes)


def _traded(plan: Plan, held: dict[str, Held]) -> Arm:
    forecasts, sized = [], []
    for subject in plan.subjects:
        own, tested = held[subject.market.symbol], slice(subject.start - len(subject.market), None)
        forecasts.append(Forecast(own.scores[None, tested]))
        sized.append(positions(own.positions[None, tested], subject.market, plan.trading)[0])
    markets = tuple(subject.market for subject in plan.subjects)
    book = Book(plan.timeline, tuple(sized), plan.trading.cost_rate)
    return Arm(book, tuple(forecasts), markets, plan.trading, {})


def _resized(arm: Arm, given: dict[str, Held]) -> Iterator[str]:
    pairs = zip(arm.markets, arm.book.positions, strict=True)
    if changed := sum(np.count_nonzero(held != given[m.symbol].positions[-len(held) :]) for m, held in pairs):
        yield f"The terms of trade, such as the sizing or the buffer, changed {changed:,} of the positions."


def _suspicions(arm: Arm) -> Iterator[str]:
    """What looks too good. None of it is proof, so none of it stops the evaluation."""
    foreseen, agreed = [], []
    for market, held in zip(arm.markets, arm.book.positions, strict=True):
        if match := foresight(np.concatenate([np.full(len(market) - len(held), np.nan), held]), market):
            foreseen.append(match)
        sides = np.sign(held) * np.sign(market.log_returns[-len(held) :])
        agreed.append(sides[sides != 0] > 0)
    if foreseen:
        more = f", and the like in {len(foreseen) - 1:,} more" if len(foreseen) > 1 else ""
        yield (
            f"These positions look too good to be true: they have {foreseen[0]}{more}, which was unknown "
            "when they were decided. Check for look-ahead, and that each carries the date of its decision."
        )
    agreement = np.concatenate(agreed)
    if len(agreement) >= _FEWEST_BARS and agreement.mean() >= _SAME_BAR_AGREEMENT:
        yield (
            f"These positions match the same bar's return {agreement.mean():.0%} of the time. A tool that "
            "credits them with that return looks ahead, and its results are too good. Here they are traded "
            "after it."
        )
    ratio = sharpe(arm.book)
    if ratio > _HIGHEST_SHARPE and ratio * np.sqrt(arm.book.timeline.years) > _LEAST_ERRORS:
        yield f"A Sharpe ratio of {ratio:.1f} looks too good to be true. Check for look-ahead, and the costs."
