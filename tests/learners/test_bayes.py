import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import hintfolio as hf
from hintfolio.datasets import simulate_market

SHORT = hf.WalkForward(60, 25)


def strategy(prices, *hints, learner=None, trust="earned", instruments=None, **terms):
    trading = hf.Trading(**{"fill": "close", **terms})
    study = hf.Study(prices, learner=learner or hf.Bayes(), trading=trading, instruments=instruments, jobs=1)
    return study.run(*hints, trust=trust)["strategy"]


def captured(arm, prices):
    """By symbol, the correlation of the scores with the best position."""
    return arm.scores.corrwith(prices.pivot(index="time", columns="symbol", values="best"))


@pytest.mark.parametrize("learner", [hf.Bayes(), hf.Panel()], ids=["bayes", "panel"])
@pytest.mark.parametrize(("edge", "sharpe"), [("trend", 2), ("trend", -2), ("reversal", 2), ("wave", 2.5)])
def test_a_planted_edge_is_found_either_way_round(learner, edge, sharpe):
    prices = simulate_market(edge=edge, sharpe=sharpe)
    assert captured(strategy(prices, learner=learner), prices).item() > 0.7


def test_trust_follows_all_symbols_even_where_each_learns_alone():
    prices, alone = (
        simulate_market(1500, sharpe=0.7, symbols=12),
        hf.Bayes(schedule=hf.WalkForward(250), pooled=False),
    )
    arm = strategy(prices, hf.Momentum(), hf.Reversal(), learner=alone)
    assert arm.trust.iloc[0].tolist() == pytest.approx([2 / 3, 2 / 3])
    assert arm.trust["reversal"].iloc[-1] < 0.2 < 0.9 < arm.trust["momentum"].iloc[-1]
    one = prices[prices["symbol"] == "SIM01"]
    fixed = [
        strategy(own, hf.Momentum(), learner=alone, trust="fixed").scores["SIM01"] for own in (prices, one)
    ]
    assert fixed[0].equals(fixed[1])


@pytest.mark.parametrize("grouped", [False, True])
def test_symbols_that_differ_depart_from_the_pool(grouped):
    usual = simulate_market(edge="reversal", sharpe=1.5, symbols=6)
    contrary = simulate_market(edge="reversal", sharpe=-1.5, symbols=3, seed=1)
    prices = pd.concat([usual, contrary.assign(symbol="X" + contrary["symbol"])])
    symbols = prices["symbol"].unique()
    groups = pd.DataFrame({"symbol": symbols, "group": [name[0] for name in symbols]})
    assert captured(strategy(prices, instruments=groups if grouped else None), prices).min() > (
        0.75 if grouped else 0.4
    )


def test_a_dear_symbol_trades_less_than_its_cheap_twin():
    prices = simulate_market(1200, edge="both", sharpe=1.5)
    twins = pd.concat([prices.assign(symbol=name) for name in ("CHEAP", "DEAR")])
    costs = pd.DataFrame({"symbol": ["CHEAP", "DEAR"], "cost": ["1bp", "30bp"]})
    traded = strategy(twins, instruments=costs).positions.diff().abs().sum()
    assert traded["DEAR"] < traded["CHEAP"] / 2


def with_premium(months=240, symbols=20):
    """Monthly prices that all drift up, and a lasting `value` that says which will rise most."""
    rng = np.random.default_rng(0)
    value = 5 + rng.standard_normal(symbols) + 0.3 * rng.standard_normal((months, symbols))
    moves = 0.02 + 0.006 * (value - 5) + 0.04 * rng.standard_normal((months, symbols))
    close = np.exp(np.cumsum(np.roll(moves, 1, axis=0), axis=0))
    index = pd.MultiIndex.from_product(
        [pd.date_range("1990", periods=months, freq="ME"), [f"S{n:02}" for n in range(symbols)]],
        names=["time", "symbol"],
    )
    return pd.DataFrame({"close": close.ravel(), "value": value.ravel()}, index).reset_index()


def test_a_neutral_book_ranks_an_input_that_its_hint_brought_on_monthly_bars():
    prices = with_premium()
    arm = strategy(prices, hf.Monotonic("value"), learner=hf.Auto(), allocation="neutral")
    assert len(arm.scores) == 240 - 12 - 24
    assert arm.scores.mean().corr(prices.groupby("symbol")["value"].mean()) > 0.9
    assert 0.4 < (arm.scores > 0).to_numpy().mean() < 0.6
    assert arm.trust.iloc[-1].item() > 0.95


def test_resembling_a_rule_holds_that_rule_before_the_data_says_more():
    def rule(market):
        return np.sin(np.arange(len(market)) / 9)

    arm = strategy(simulate_market(700, edge="none"), hf.Resembles(rule), trust="fixed", cost="0bp")
    assert np.corrcoef(arm.scores["SIM"], rule(arm.markets[0])[520:])[0, 1] > 0.95


def test_carry_that_starts_late_and_in_any_unit_gives_the_same_positions():
    prices = simulate_market(900, edge="none")
    carry = np.where(np.arange(900) < 600, np.nan, np.cos(np.arange(900) / 30))
    small, large = (
        strategy(prices.assign(basis=unit * carry), hf.Carry("basis"), trust="fixed").scores
        for unit in (0.01, 1)
    )
    assert_frame_equal(small.iloc[200:], large.iloc[200:], atol=0.05)
    assert np.corrcoef(large["SIM"].iloc[200:], carry[720:])[0, 1] > 0


def test_two_hints_as_one_claim_both_and_have_one_trust():
    prices = simulate_market(700, edge="none")
    study = hf.Study(prices, learner=hf.Bayes(), jobs=1)
    result = study.compare(hf.Momentum() & hf.Reversal())
    true, false = (
        dict(result[f"momentum+reversal{end}"].explanations["SIM"][0].rows) for end in ("", ":false")
    )
    assert true["trend1"] < 0 < true["trend32"]
    assert false["trend32"] < 0 < false["trend1"]
    assert list(result["momentum+reversal"].trust) == ["momentum+reversal"]


def uneven_bars():
    """Four symbols with their own holidays, of which one lists late and one ends early."""
    prices = simulate_market(260, symbols=4, sharpe=3).drop(columns="best")
    rng, bar = np.random.default_rng(0), prices.groupby("symbol").cumcount()
    absent = ((prices["symbol"] == "SIM2") & (bar < 70)) | ((prices["symbol"] == "SIM3") & (bar > 170))
    return prices.assign(basis=rng.normal(size=len(prices)))[~absent & (rng.random(len(prices)) > 0.03)]


@pytest.mark.parametrize(
    ("learner", "allocation"),
    [
        (hf.Bayes(schedule=hf.WalkForward(60, 25, expanding=True)), "risk"),
        (hf.Bayes(schedule=SHORT, pooled=False), "equal"),
        (hf.Auto(epochs=10, schedule=SHORT), "neutral"),
    ],
    ids=["pooled", "alone", "neutral"],
)
def test_the_future_changes_no_score_holding_or_trust(learner, allocation):
    prices, hints = uneven_bars(), (hf.Momentum(), hf.Carry("basis"), hf.Symmetry(negates="basis"))
    groups = pd.DataFrame({"symbol": [f"SIM{n}" for n in range(1, 5)], "group": list("aabb")})

    def run(prices):
        own = groups[groups["symbol"].isin(prices["symbol"])]
        return strategy(
            prices, *hints, learner=learner, allocation=allocation, instruments=own, fill="next-close"
        )

    whole = run(prices)
    for time in whole.scores.index[[25, 76, 120]]:
        later = prices["time"] > time
        changed = prices.assign(
            close=prices["close"] * np.where(later, np.linspace(0.97, 1.03, len(later)), 1),
            basis=prices["basis"] + later,
        )
        for other in (run(prices[~later]), run(changed)):
            for name in ("scores", "holdings", "trust"):
                ours, theirs = (
                    getattr(arm, name).loc[:time].dropna(axis=1, how="all") for arm in (whole, other)
                )
                assert_frame_equal(ours, theirs, atol=1e-9, check_freq=False)
