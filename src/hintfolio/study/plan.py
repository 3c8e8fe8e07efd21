"""Which bars of which symbols are tested, and at what prices."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo

import numpy as np
import pandas as pd

from hintfolio.errors import InputError, listed
from hintfolio.learners.base import Fit, Learner, Subject
from hintfolio.learners.moving_average import MovingAverage
from hintfolio.market import Market
from hintfolio.report.arm import Arm
from hintfolio.trading.book import Book, Timeline
from hintfolio.trading.fills import Quotes
from hintfolio.trading.sizing import positions
from hintfolio.trading.terms import Trading


@dataclass(frozen=True, eq=False)
class Plan:
    """What all the arms of a study share."""

    subjects: tuple[Subject, ...]
    others: tuple[Subject, ...]  # symbols with no bar to test
    timeline: Timeline
    trading: Trading
    notes: tuple[str, ...]
    suspicions: tuple[str, ...] = ()  # of look-ahead; they go before all other notes

    @classmethod
    def of(
        cls,
        markets: Sequence[Market],
        learner: Learner,
        trading: Trading,
        *,
        silent: Sequence[Market],
        start: np.datetime64 | None,
        zone: tzinfo | None,
        source: str,
    ) -> Plan:
        """Test each market from its first full window, or from `start` if that is later.

        The `silent` markets have no posts to be tested on. They still teach a pooled model, or else a first
        post in the future would change what it learned in the past.
        """
        subjects, others, quotes, too_short = [], [], [], {}
        pooled = _pooled_parts(learner)
        for market in markets:
            first = learner.first_bar(market)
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
            raise _nothing_to_test(markets, too_short, learner.schedule.train, source)
        notes = [f"Left out, with too few bars: {listed(too_short)}."] if too_short else []
        if ended := [s.market.symbol for s in others if s.market.symbol not in too_short]:
            notes.append(f"Left out, with no bar in the test period: {listed(ended)}.")
        for market in silent if pooled else ():
            prices = Quotes.of(market, trading, first_window(market, pooled))
            others.append(Subject.of(market, prices, trading, len(market)))
        return cls(tuple(subjects), tuple(others), Timeline.of(quotes, zone), trading, tuple(notes))

    def arm(self, fit: Fit, trading: Trading | None = None) -> Arm:
        """Trade a learner's scores."""
        trading = trading or self.trading
        markets = tuple(subject.market for subject in self.subjects)
        forecasts = tuple(fit.forecasts[market.symbol] for market in markets)
        held = (positions(f.score[None], m, trading)[0] for f, m in zip(forecasts, markets, strict=True))
        book = Book(self.timeline, tuple(held), trading.cost_rate)
        return Arm(book, forecasts, markets, trading, fit.violations)

    def baselines(self) -> dict[str, Arm]:
        """Holding, and the moving average: on the same bars, fills and costs, always at full size."""
        plain = replace(self.trading.unsized(), sizing="sign", threshold=0)
        rules = {"hold": lambda market: np.ones(len(market)), "moving-average": MovingAverage().scores}
        return {name: self.arm(Fit.of_rule(rule, self.subjects), plain) for name, rule in rules.items()}


def _pooled_parts(learner: Learner) -> list[Learner]:
    """The learners within `learner` that learn from all symbols' prices at once."""
    if learner.parts:
        return [pooled for part in learner.parts for pooled in _pooled_parts(part)]
    return [learner] if getattr(learner, "pooled", False) and not learner.reads_posts else []


def first_window(market: Market, learners: Sequence[Learner]) -> slice:
    """The bars on which the default fill is judged: the first that any of `learners` trains on."""
    first, train = min((learner.first_bar(market), learner.schedule.train) for learner in learners)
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
            "longer history of posts, or a shorter training window (--train)."
        )
    if needs - train > has > train:
        return InputError(
            f"{source}an input has no value in any of {symbol}'s {has} bars. Check the features."
        )
    return InputError(
        f"{source}{symbol} has {has} bars, and at least {needs} are needed: {needs - 1} to warm up and "
        "train, and the rest to test. Give a longer history, or a shorter training window (--train)."
    )
