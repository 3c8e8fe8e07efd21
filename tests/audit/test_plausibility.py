import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import hintfolio as hf
from hintfolio.audit.plausibility import doubts_about_returns
from hintfolio.audit.vetting import marked

DAYS = pd.bdate_range("2003-01-06", periods=3000)
FREE = hf.Trading(cost="0bp")


def walk(seed=0):
    return pd.Series(50 * np.exp(np.random.default_rng(seed).normal(0, 0.012, len(DAYS)).cumsum()), DAYS)


def follow(market):
    return np.sign(market.frame["close"].diff())


def fade(market):
    return np.sign(market.frame["close"].rolling(9).mean() - market.frame["close"]).round(9)


def run(prices, learner=follow, **settings):
    return hf.Study(prices, learner=learner, trading=FREE, **settings).run()


def with_gaps_bridged(close):
    is_lost = np.arange(len(close)) % 40 < 7
    return close.mask(is_lost).interpolate().bfill()


def with_opens_of_the_day_before(close):
    true_open = close.shift() * np.exp(np.random.default_rng(1).normal(0, 0.003, len(close)))
    return pd.DataFrame({"open": true_open.shift(), "close": close}).dropna()


FLAWS = {
    "mean of four days": (lambda c: c.rolling(4).mean().dropna(), follow, "smoothed"),
    "exponential average": (lambda c: c.ewm(alpha=0.65).mean(), follow, "smoothed"),
    "median of five days": (lambda c: c.rolling(5).median().dropna(), follow, "smoothed|the same"),
    "early years smoothed": (
        lambda c: c.where(c.index > "2007", c.rolling(3).mean()).dropna(),
        follow,
        "smoothed",
    ),
    "gaps bridged": (with_gaps_bridged, follow, "interpolated"),
    "whole ticks": (lambda c: (c / 5).round().clip(lower=1), fade, "coarsely rounded"),
}


@pytest.mark.parametrize("name", FLAWS)
def test_a_gain_from_flawed_prices_is_suspect_until_it_is_accepted(name):
    spoil, rule, cause = FLAWS[name]
    prices = spoil(walk())
    result = run(prices, rule, accept="spike")
    assert result.verdict.label == "suspect"
    assert re.search(cause, result.verdict.reason)
    assert "helps" not in {verdict.label for verdict in result.verdicts.values()}
    accepted = run(prices, rule, accept=["spike", "too-good"])
    assert (accepted.verdict.label, accepted.verdict.reason) == ("helps", "")
    assert accepted.verdict.p == result.verdict.p


def test_stale_opens_are_suspect_even_where_the_fill_was_asked_for():
    trading = hf.Trading(fill="next-open")
    verdict = hf.Study(with_opens_of_the_day_before(walk()), learner=follow, trading=trading).run().verdict
    assert verdict.label == "suspect"
    assert "fills are stale" in verdict.reason


def test_prices_filled_forward_cannot_be_traded_on_fresher_ones():
    true = walk()
    stale = true.where(DAYS.day_of_week == 4).ffill().dropna()
    held = np.sign(true - stale).dropna()
    verdict = hf.Study(stale).evaluate(held).verdict
    assert verdict.label == "suspect"
    assert "filled forward" in verdict.reason


def test_one_smoothed_symbol_is_named_if_the_gain_is_its_own():
    closes = pd.DataFrame({name: walk(seed) for seed, name in enumerate("ABCD")})
    verdict = run(closes.assign(C=closes["C"].rolling(3, min_periods=1).mean())).verdict
    assert verdict.label == "suspect"
    assert "those of C " in verdict.reason


def test_a_flawed_symbol_that_gains_nothing_casts_no_doubt():
    prices = hf.datasets.simulate_market(3000, symbols=8, sharpe=0.8)
    closes, best = (prices.pivot(index="time", columns="symbol", values=name) for name in ("close", "best"))
    closes["SIM1"] = closes["SIM1"].where(closes.index.day_of_week == 0).ffill()
    assert hf.Study(closes).evaluate(np.sign(best).assign(SIM1=1)).verdict.label == "helps"


@pytest.mark.parametrize("edge", ["trend", "reversal", "both"])
@pytest.mark.parametrize("symbols", [1, 12])
def test_the_best_positions_for_a_planted_sharpe_ratio_of_one_are_believed(edge, symbols):
    for seed in range(3):
        prices = hf.datasets.simulate_market(edge=edge, symbols=symbols, seed=seed)
        best = prices.assign(position=np.sign(prices["best"]))
        result = hf.Study(prices, trading=hf.Trading(cost="0bp", fill="close")).evaluate(best)
        assert not result.suspicions


def test_the_controls_of_a_comparison_are_marked_too():
    result = hf.Study(walk()[:700], learner=hf.Net(committee=1, epochs=2)).compare(hf.Odd())
    helps = replace(result.verdict, label="helps")
    verdicts = {"odd": replace(helps, control=helps, false_control=replace(helps, label="hurts"))}
    verdict = marked(replace(result, verdicts=verdicts), ["Why."], ()).verdict
    assert [v.label for v in (verdict, verdict.control, verdict.false_control)] == [
        "suspect",
        "suspect",
        "hurts",
    ]
    assert verdict.reason.startswith("Why.")


def dated_by_first_day(values):
    return values.reindex(DAYS, method="ffill")


LEAKY_POSITIONS = {
    "weeks dated by their Monday": lambda c: dated_by_first_day(
        np.sign(c.resample("W-MON", closed="left", label="left").last().diff(8))
    ),
    "months dated by their first day": lambda c: dated_by_first_day(np.sign(c.resample("MS").last().diff(3))),
    "quarters dated by their first day": lambda c: dated_by_first_day(
        np.sign(c.resample("QS").last().diff())
    ),
    "a centred average": lambda c: np.sign(c.rolling(121, center=True).mean().diff()),
    "the return of the next 60 bars": lambda c: np.tanh(5 * np.log(c.shift(-60) / c)),
}


@pytest.mark.parametrize("name", LEAKY_POSITIONS)
def test_slow_positions_that_know_their_future_are_suspect(name):
    close = walk(2)
    verdict = hf.Study(close).evaluate(LEAKY_POSITIONS[name](close).dropna()).verdict
    assert verdict.label == "suspect"
    assert "too good to be true" in verdict.reason


@pytest.mark.parametrize("period", ["W", "ME", "QE"])
def test_the_same_positions_dated_by_their_last_day_raise_no_doubt(period):
    for seed in range(5):
        close = walk(seed)
        held = dated_by_first_day(np.sign(close.resample(period).last().diff(2))).dropna()
        assert not hf.Study(close).evaluate(held).suspicions


def with_monthly_mean(close):
    change = close.resample("MS").mean().pct_change()
    return pd.DataFrame({"close": close, "macro": dated_by_first_day(change)})


@pytest.mark.parametrize(("lag", "is_suspect"), [(None, True), ("10d", True), (5, True), ("45d", False)])
def test_a_monthly_mean_dated_on_the_first_needs_a_lag_of_a_month(lag, is_suspect):
    learner = hf.Net(committee=1, epochs=5, features=[hf.Column("macro", lag=lag)])
    study = hf.Study(with_monthly_mean(walk()), learner=learner)
    assert study.audit().passed != is_suspect
    assert bool(study.run().suspicions) == is_suspect


def test_a_strategy_that_reads_such_a_column_is_suspect():
    verdict = run(with_monthly_mean(walk()), lambda market: np.sign(market.frame["macro"])).verdict
    assert verdict.label == "suspect"
    assert "early in each month" in verdict.reason


def test_a_sharpe_ratio_is_too_good_only_if_the_test_is_long_enough_to_tell():
    noise = np.random.default_rng(0).normal(0, 0.01, len(DAYS))

    def returns(sharpe, days):
        return pd.Series(noise[:days] - noise[:days].mean() + 0.01 * sharpe / 16, DAYS[:days])

    assert "Sharpe ratio of 5" in doubts_about_returns(returns(5.3, 750))[0]
    assert not doubts_about_returns(returns(5.3, 40))
    assert not doubts_about_returns(returns(2, 3000))


def test_smoothed_returns_are_doubted():
    months = pd.date_range("2005-01-31", periods=180, freq="ME")
    true = pd.Series(np.random.default_rng(0).normal(0.006, 0.03, len(months)), months)
    assert not doubts_about_returns(true)
    assert "smoothed" in doubts_about_returns(true.ewm(alpha=0.5).mean())[0]
