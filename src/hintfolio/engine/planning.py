"""Planning a study that learns. Everything that can be refused is refused here, before any training."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from hintfolio.account.fills import Quotes
from hintfolio.account.sizing import buffer_for
from hintfolio.account.terms import Trading
from hintfolio.account.timeline import Timeline
from hintfolio.data.calendars import closes_are_nominal
from hintfolio.data.dataset import Data
from hintfolio.data.market import Market
from hintfolio.engine.memory import check_memory
from hintfolio.engine.placebo import depends_on_posts
from hintfolio.engine.placement import first_bars
from hintfolio.engine.plan import Plan, leading
from hintfolio.engine.question import Question
from hintfolio.engine.roles import ArmSpec, Role
from hintfolio.engine.setup import Setup
from hintfolio.errors import InputError, listed
from hintfolio.hints.base import Hint
from hintfolio.learners.base import Learner, Subject
from hintfolio.learners.strategy import Strategy

_UNREAD = "The learner does not read posts: they only set where the test ends."
_NOMINAL_CLOSE = (
    "{} takes posts until midnight UTC, which may be after the next bar's open, so trades fill at the next "
    'close. If your days do end at midnight UTC, pass `fill="next-open"`.'
)


def plan_learning(setup: Setup, question: Question, arms: Sequence[ArmSpec]) -> Plan:
    """Test each market from its first full window, or from the study's start if that is later."""
    learner, data = leading(arms).source, setup.data
    assert isinstance(learner, Learner)
    check_hints(learner, question.hints)
    markets, silent, notes = _with_and_without_posts(data, learner)
    trading = with_defaults(setup.trading, learner)
    if trading.fill is None and _posts_may_follow_the_open(setup, learner, markets):
        trading = replace(trading, fill="next-close")
        notes.append(_NOMINAL_CLOSE.format(setup.calendar))
    subjects, others, quotes, too_short = [], [], [], {}
    start, pooled = data.bar_time(setup.start), _pooled_parts(learner)
    for market in markets:
        first = learner.first_bar(market)
        if learner.reads_posts and market.board:  # until its first post, a symbol may never have one
            first = max(first, market.board.first)
        prices = Quotes.of(market, trading, first_window(market, [learner, *pooled]))
        tested_from = first if start is None else max(first, int(np.searchsorted(market.time, start)))
        subject = Subject.of(market, prices, trading, tested_from)
        if tested_from < len(market):
            subjects.append(subject)
            quotes.append(prices.since(tested_from))
        else:
            others.append(subject)
            if first >= len(market):
                too_short[market.symbol] = (len(market), first + 1)
    if not subjects:
        raise _nothing_to_test(markets, too_short, learner.schedule.window, data.source)
    if too_short:
        notes.append(f"Left out, with too few bars: {listed(too_short)}.")
    if ended := [s.market.symbol for s in others if s.market.symbol not in too_short]:
        notes.append(f"Left out, with no bar in the test period: {listed(ended)}.")
    # A symbol with no posts still teaches a pooled model, or a first post would change what came before it.
    for market in silent:
        prices = Quotes.of(market, trading, first_window(market, pooled) if pooled else slice(0, 0))
        others.append(Subject.of(market, prices, trading, len(market)))
    check_memory(subjects, learner, sum(arm.role is not Role.BASELINE for arm in arms))
    timeline = Timeline.of(quotes, data.zone)
    return Plan(setup, question, tuple(arms), tuple(subjects), tuple(others), timeline, trading, tuple(notes))


def check_hints(learner: Learner, hints: Sequence[Hint]) -> None:
    for hint in hints:
        if reason := learner.refusal(hint):
            raise InputError(f'The hint "{hint.name}" cannot be taught: {reason}.')


def _with_and_without_posts(data: Data, learner: Learner) -> tuple[list[Market], list[Market], list[str]]:
    """The markets that `learner` can be tested on, those that lack the posts for it, and notes."""
    if not (data.has_posts and learner.reads_posts):
        are_unread = data.has_posts and not depends_on_posts(learner, data.markets)
        return list(data.markets), [], [_UNREAD] if are_unread else []
    silent = [market for market in data.markets if market.board is None]
    notes = [f"Left out, with no posts: {listed([m.symbol for m in silent])}."] if silent else []
    return [market for market in data.markets if market.board is not None], silent, notes


def _posts_may_follow_the_open(setup: Setup, learner: Learner, markets: Sequence[Market]) -> bool:
    """A vendor's day may end hours before the calendar's, and the next open follows it at once."""
    if setup.posts is None or not depends_on_posts(learner, markets):
        return False
    has_opens = any(market.open is not None for market in markets)
    return has_opens and all(closes_are_nominal(market.time, str(setup.calendar)) for market in markets)


def with_defaults(trading: Trading, learner: Learner) -> Trading:
    sizing = trading.sizing or ("scaled" if learner.gives_positions else "sign")
    usual_buffer = buffer_for(trading) if learner.is_mix else 0.0
    return replace(trading, sizing=sizing, buffer=usual_buffer if trading.buffer is None else trading.buffer)


def _pooled_parts(learner: Learner) -> list[Learner]:
    """The learners within `learner` that learn from all symbols' prices at once."""
    if learner.parts:
        return [pooled for part in learner.parts for pooled in _pooled_parts(part)]
    return [learner] if getattr(learner, "pooled", False) and not learner.reads_words else []


def first_window(market: Market, learners: Sequence[Learner]) -> slice:
    """The bars on which the default fill is judged: the first that any of `learners` trains on."""
    if all(isinstance(learner, Strategy) for learner in learners):  # nothing trains, as in an evaluation
        return first_bars(learners[0].first_bar(market))
    first, train = min((learner.first_bar(market), learner.schedule.window) for learner in learners)
    return slice(max(first - train, 0), first)


def _nothing_to_test(
    markets: Sequence[Market], too_short: dict[str, tuple[int, int]], train: int, source: str
) -> InputError:
    if len(too_short) < len(markets):
        last = pd.Timestamp(max(market.time[-1] for market in markets))
        return InputError(f"{source}no bar is left to test: the last is on {last:%Y-%m-%d}. Start earlier.")
    symbol, (has, needs) = min(too_short.items(), key=lambda item: item[1][1] - item[1][0])
    board = next(market.board for market in markets if market.symbol == symbol)
    if board is not None and needs == board.first + train + 1:
        return InputError(
            f"{symbol}'s posts cover {has - board.first:,} of its bars, and at least {train + 1:,} are "
            "needed: warm-up counts from its first post, and the test ends where the posts end. Give a "
            "longer history of posts, or a shorter training window (`train`)."
        )
    if needs - train > has > train:
        return InputError(
            f"{source}an input has no value in any of {symbol}'s {has} bars. Check the features."
        )
    return InputError(
        f"{source}{symbol} has {has} bars, and at least {needs} are needed: {needs - 1} to warm up and "
        "train, and the rest to test. Give a longer history, or a shorter training window (`train`)."
    )
