"""The experiment of Thomas & Sycara (GECCO workshop, 2000): message-board text and evolved rules."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from hintfolio.account.terms import Trading
from hintfolio.arrays import Floats
from hintfolio.data.market import Market
from hintfolio.engine.arm import Arm
from hintfolio.engine.verdicts import verdicts_on
from hintfolio.errors import InputError
from hintfolio.evidence.verdict import FEWEST_BARS
from hintfolio.learners.blend import Blend
from hintfolio.learners.rules.learner import Rules
from hintfolio.learners.text.maxent import MaxEnt
from hintfolio.papers.text_result import BUSIEST, TRIALS, Outcome, TextReproduction
from hintfolio.study import Result, Study
from hintfolio.walkforward.schedule import WalkForward

STOCKS, YEAR, WARMUP, MANY_POSTS = 22, 252, 52, 10_000
THRESHOLDS = np.arange(30, 71) / 100
COMMITTEES = (1, 2, 5, 10, 20, 40)

# Frozen, and so spelled out: a change to the defaults must not move the reproduction.
_TEXT = MaxEnt(c=1.0, schedule=WalkForward(WARMUP, 1, expanding=True, longest=1000))
_RULES = Rules(TRIALS, population=10, generations=10, schedule=WalkForward(WARMUP, 25, expanding=True))
_METHODS = {"text": _TEXT, "rules": _RULES, "blend": Blend([_TEXT, _RULES], weights=[0.9, 0.1])}
_TRADING = Trading(cost="0bp", fill="close", long_only=True, sizing="sign")


def reproduce_text(
    prices: pd.DataFrame,
    posts: pd.DataFrame,
    *,
    calendar: str = "XNYS",
    start: Any = None,
    days: int = YEAR,
    **options: Any,
) -> TextReproduction:
    """The paper's protocol on the 22 busiest symbols, over the first `days` days of posts from `start` on.

    `options` go to the `Study`: its `seed`, `jobs`, `scheduler`, `accept` or `progress`.
    """
    if posts is None:
        raise InputError("The text paper needs posts. Pass `posts`.")
    whole = Study(prices, posts=posts, calendar=calendar, trading=_TRADING, **options)
    dates = _dates(whole, start, days)
    counts = {market.symbol: _posts_within(market, dates) for market in whole.data.markets}
    ranked = sorted(counts, key=lambda symbol: -counts[symbol])[:STOCKS]
    busy = [symbol for symbol in ranked if counts[symbol]]
    if not busy:
        raise InputError(
            f"No symbol has {WARMUP} days of posts to train on and {FEWEST_BARS} more to test, in the "
            f"{len(dates) - 1} days from {pd.Timestamp(dates[0]):%Y-%m-%d}. Move `start`, or raise `days`."
        )
    long = whole.data.prices
    inside = pd.Series(long["time"].to_numpy("M8[us]"), long.index).between(dates[0], dates[-1])
    study = replace(whole, prices=long[inside & long["symbol"].isin(ranked)])
    results = {name: replace(study, learner=learner).run() for name, learner in _METHODS.items()}
    groups = {
        "all": busy,
        "busiest": busy[:BUSIEST],
        "over_10000_posts": [symbol for symbol in busy if counts[symbol] > MANY_POSTS],
    }
    filled = {name: group for name, group in groups.items() if group}
    text = results["text"]["strategy"]
    learned = replace(study, learner=Blend([_TEXT], threshold="learned")).run()["strategy"]
    index = text.book.timeline.index
    return TextReproduction(
        posts={symbol: counts[symbol] for symbol in busy},
        groups=groups,
        first_test=index[0],
        last_test=index[-1],
        outcomes={
            m: {name: _outcome(r, group) for name, group in filled.items()} for m, r in results.items()
        },
        thresholds=pd.DataFrame({name: _sweep(text, group) for name, group in filled.items()}, THRESHOLDS),
        learned_threshold={name: float(_trials(learned, group).mean()) for name, group in filled.items()},
        committees={
            name: _committees(results[name]["strategy"], groups["busiest"]) for name in ("rules", "blend")
        },
    )


def _dates(study: Study, start: Any, days: int) -> Any:
    """The days of the experiment, and one more, on which the last decision is paid."""
    if days < WARMUP + FEWEST_BARS:
        raise InputError(
            f"{days} days are too few: {WARMUP} only train. Give at least {WARMUP + FEWEST_BARS}."
        )
    markets, since = study.data.markets, study.data.bar_time(start)
    posted = np.concatenate([market.time[market.board.posts > 0] for market in markets if market.board])
    posted = posted if since is None else posted[posted >= since]
    if not len(posted):
        raise InputError(f"There is no post from {start} on. Start earlier.")
    dates = np.unique(np.concatenate([market.time for market in markets]))
    return dates[dates >= posted.min()][: days + 1]


def _posts_within(market: Market, dates: Any) -> int:
    """A symbol's posts on those days, or 0 if they begin too late to leave a test."""
    if market.board is None:
        return 0
    posts = market.board.posts[(market.time >= dates[0]) & (market.time < dates[-1])]
    return int(posts.sum()) if len(np.trim_zeros(posts, "f")) >= WARMUP + FEWEST_BARS else 0


def _outcome(result: Result, symbols: Sequence[str]) -> Outcome:
    from scipy.stats import ttest_1samp

    arm = result["strategy"]
    by_stock = _trials(arm, symbols).mean(axis=1)
    committee = [_excess(arm, symbol, arm.scores[symbol].dropna().to_numpy() > 0) for symbol in symbols]
    places = sorted(map(result.timeline.symbols.index, symbols))
    verdicts = verdicts_on({name: whole.part(places) for name, whole in result.arms.items()}, tried=0)
    return Outcome(
        by_stock=dict(zip(symbols, by_stock.tolist(), strict=True)),
        p=float(ttest_1samp(by_stock, 0).pvalue) if np.ptp(by_stock) > 0 else np.nan,
        committee=float(np.mean(committee)),
        verdict=verdicts["strategy"],
        placebo=verdicts["posts"],
    )


def _excess(arm: Arm, symbol: str, holds: Any) -> Floats:
    """The paper's yearly log return over holding, for `holds` as (..., test bar)."""
    timeline = arm.book.timeline
    moves = np.diff(np.log(timeline.quotes[timeline.symbols.index(symbol)].close))
    return YEAR * ((holds[..., :-1] - 1) * moves).mean(axis=-1)


def _trials(arm: Arm, symbols: Sequence[str], size: int = 1) -> Floats:
    """Excess returns as (symbol, trial), where a trial is the mean of `size` members."""
    excess = []
    for symbol in symbols:
        members = arm.members(symbol).to_numpy().T
        scores = members.reshape(-1, size, members.shape[1]).mean(axis=1)
        excess.append(_excess(arm, symbol, scores > 1e-12))
    return np.array(excess)


def _sweep(text: Arm, symbols: Sequence[str]) -> Floats:
    levels = 2 * THRESHOLDS[:, None] - 1
    return np.mean([_excess(text, s, text.scores[s].dropna().to_numpy() > levels) for s in symbols], axis=0)


def _committees(arm: Arm, symbols: Sequence[str]) -> pd.DataFrame:
    """By size, the mean over separate committees and its standard error."""
    trials = [pd.Series(_trials(arm, symbols, size).mean(axis=0)) for size in COMMITTEES]
    return pd.DataFrame([{"excess": runs.mean(), "error": runs.sem()} for runs in trials], COMMITTEES)
