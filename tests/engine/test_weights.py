import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import hintfolio as hf
from hintfolio.cli import main

PRICES = hf.datasets.simulate_market(400, edge="none", symbols=4).drop(columns="best")
CLOSES = PRICES.pivot(index="time", columns="symbol", values="close")
DAYS = CLOSES.index
PICKS = pd.DataFrame(
    {
        "time": DAYS[[20, 20, 100, 100]],
        "symbol": ["SIM1", "SIM2", "SIM2", "SIM3"],
        "weight": [0.6, 0.4, 0.5, -0.2],
    }
)


def trend(market):
    return np.tanh(20 * market.frame["close"].pct_change(10))


def test_a_symbol_left_off_a_date_is_sold():
    result = hf.Study(PRICES).evaluate(weights=PICKS)
    holdings = result["strategy"].holdings
    assert list(holdings.index) == list(DAYS[20:])
    assert holdings.loc[DAYS[[99, 100, -1]]].to_numpy().tolist() == [
        [0.6, 0.4, 0, 0],
        *[[0, 0.5, -0.2, 0]] * 2,
    ]
    assert_allclose(result["hold"].holdings, 0.25)  # the symbols that were passed over are held too
    assert list(result.verdicts) == ["alpha", "strategy"]
    assert result.warnings == ()


def test_every_form_of_the_same_weights_gives_the_same_account():
    study, wide = hf.Study(PRICES), PICKS.pivot(index="time", columns="symbol", values="weight")
    expected = study.evaluate(weights=PICKS).verdicts
    assert study.evaluate(PICKS).verdicts == expected
    assert study.evaluate(weights=wide).verdicts == expected
    assert study.evaluate(weights=wide.reindex(DAYS)).verdicts == expected
    assert study.evaluate(weights=PICKS.rename(columns={"weight": "position"})).verdicts == expected


@pytest.mark.parametrize("terms", [{}, {"allocation": "neutral"}, {"target_volatility": 0.1}])
def test_a_function_its_positions_and_its_weights_give_the_same_account(terms):
    prices = CLOSES.mask(np.random.default_rng(0).random(CLOSES.shape) < 0.02)
    study = hf.Study(prices, learner=trend, trading=hf.Trading(sizing="scaled", **terms))
    ours = study.run()["strategy"]
    assert study.evaluate(ours.positions)["strategy"].returns.equals(ours.returns)
    as_weights = hf.Study(prices).evaluate(weights=ours.holdings)["strategy"]
    assert_allclose(as_weights.returns, ours.returns, atol=1e-15)


def test_a_target_scales_weights_and_an_allocation_does_not_touch_them():
    trading = hf.Trading(target_volatility=0.05, allocation="risk")
    result = hf.Study(PRICES, trading=trading).evaluate(weights=PICKS)
    assert result["strategy"].metrics.volatility == pytest.approx(0.05, rel=0.15)
    held = result["strategy"].holdings.loc[DAYS[50]]
    assert held["SIM1"] / held["SIM2"] == pytest.approx(1.5)
    assert "ignore `allocation`" in str(result.warnings)


def test_what_cannot_be_weights_is_refused():
    with pytest.raises(hf.InputError, match="is 60%"):
        hf.Study(PRICES).evaluate(weights=PICKS.assign(weight=100 * PICKS["weight"]))
    with pytest.raises(hf.InputError, match="two weights at"):
        hf.Study(PRICES).evaluate(weights=pd.concat([PICKS, PICKS.assign(weight=0.1)]))


def test_from_the_command_line_and_again_from_its_saved_study(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    PRICES.to_csv("prices.csv", index=False)
    PICKS.to_csv("long.csv", index=False)
    PICKS.pivot(index="time", columns="symbol", values="weight").to_csv("wide.csv")
    expected = hf.Study(hf.read_prices("prices.csv")).evaluate(weights=PICKS).verdict.effect
    for command in (
        ["evaluate", "prices.csv", "--positions", "long.csv"],
        ["evaluate", "prices.csv", "--weights", "wide.csv", "--out", "out"],
        ["run", "out/study.toml"],
    ):
        assert main([*command, "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["verdict"]["effect"] == pytest.approx(expected)
    assert main(["evaluate", "prices.csv"]) == 2


def test_daily_weights_end_the_test_whatever_lists_later():
    closes = CLOSES.assign(SIM4=CLOSES["SIM4"].iloc[300:])
    result = hf.Study(closes).evaluate(weights=closes.iloc[:200, :2] * 0 + 0.5)
    assert (result.timeline.index[-1], result.timeline.symbols) == (DAYS[199], ["SIM1", "SIM2", "SIM3"])
