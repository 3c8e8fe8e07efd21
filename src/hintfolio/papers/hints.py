"""The experiment of "Financial Applications of Learning from Hints" (Abu-Mostafa, NIPS 7, 1995)."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from hintfolio.account.terms import Trading
from hintfolio.account.trades import round_trips
from hintfolio.data.market import Market
from hintfolio.engine.arm import Arm
from hintfolio.errors import InputError
from hintfolio.features.prices import Trend
from hintfolio.hints.catalogue import Symmetry
from hintfolio.learners.net.learner import Net
from hintfolio.papers.hints_result import ARMS, FILTERS, SEEDS, TEST_DAYS, WINDOWS, HintsReproduction, Runs
from hintfolio.study import Study
from hintfolio.walkforward.runner import Progress
from hintfolio.walkforward.schedule import WalkForward

# Frozen, and so spelled out: a change to the defaults must not move the reproduction.
_NET = Net(
    hidden=4,
    epochs=150,
    committee=SEEDS,
    features=[Trend((1, 2, 4, 8, 16), lookback=20)],
    schedule=WalkForward(500, TEST_DAYS + 1),
    objective="return",
    rate=0.01,
    decay=0.02,
)
_TRADING = Trading(cost="2bp", fill="close", sizing="sign", rebalance="never")


def reproduce_hints(
    prices: pd.DataFrame,
    *,
    start: str = "1988-04-01",
    end: str = "1990-11-30",
    seed: int = 0,
    progress: Progress | None = None,
    **machines: Any,
) -> HintsReproduction:
    """Slide 20 test windows of 253 days from `start` to `end`, each with 8 networks that trade alone."""
    whole = Study(prices, learner=_NET, trading=_TRADING, end=end, seed=seed, **machines)
    markets = whole.data.markets
    starts = [_window_starts(market, whole.data.bar_time(start), whole.data.source) for market in markets]
    singles: dict[str, dict[str, list[Arm]]] = {name: defaultdict(list) for name in FILTERS}
    for window in range(WINDOWS):
        cut = pd.concat([_window(market, days[window]) for market, days in zip(markets, starts, strict=True)])
        for name, gate in FILTERS.items():
            result = replace(whole, prices=cut, learner=replace(_NET, gate=gate)).compare(Symmetry())
            for arm in ARMS:
                singles[name][arm] += [result[arm].alone(member) for member in range(result[arm].size)]
        if progress:
            progress("windows", window + 1, WINDOWS)
    runs = {name: {arm: _runs(alone) for arm, alone in arms.items()} for name, arms in singles.items()}
    return HintsReproduction(tuple(market.symbol for market in markets), str(start), str(end), runs)


def _window_starts(market: Market, start: Any, source: str) -> list[int]:
    first, last = int(np.searchsorted(market.time, start)), len(market) - 1 - TEST_DAYS
    if first < _NET.first_bar(market) or last - first < WINDOWS - 1:
        raise InputError(
            f"{source}{market.symbol} has {first} bars before the test period and {len(market) - first} in "
            f"it. The protocol needs {_NET.first_bar(market)} and {TEST_DAYS + WINDOWS}. "
            "Move `start` and `end`."
        )
    return np.linspace(first, last, WINDOWS).round().astype(int).tolist()


def _window(market: Market, start: int) -> pd.DataFrame:
    bars = slice(start - _NET.first_bar(market), start + TEST_DAYS + 1)
    return pd.DataFrame({"time": market.time[bars], "symbol": market.symbol, "close": market.close[bars]})


def _runs(alone: list[Arm]) -> Runs:
    books = [[arm.book.alone(place) for arm in alone] for place in range(len(alone[0].markets))]
    columns = np.array([[(b.equity, b.ledger.value, round_trips(b)) for b in runs] for runs in books])
    equity, units, outcomes = columns.transpose(2, 0, 1, 3)  # each is (currency, run, bar)
    equity[..., 0] = 1  # the first day's return bears the cost of entering
    with np.errstate(invalid="ignore"):
        returns = np.nan_to_num(equity[..., 1:] / equity[..., :-1] - 1)
    trades = int(np.count_nonzero(~np.isnan(outcomes))) or 1
    held = np.count_nonzero(units)
    return Runs(returns, held / units.size, held / trades, np.count_nonzero(outcomes > 0) / trades)
