import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import hintfolio as hf
from hintfolio.cli import main

RULE = """
def stretch(market):
    close = market.frame["close"]
    return (20 * (close / close.rolling(30).mean() - 1)).clip(-1, 1)
"""
PRICES = hf.datasets.simulate_board(400, symbols=3, posts_per_day=1)[0]
CLOSES = PRICES.pivot(index="time", columns="symbol", values="close")


def stretch(market, bars=30):
    close = market.frame["close"]
    return (20 * (close / close.rolling(bars).mean() - 1)).clip(-1, 1)


@pytest.mark.parametrize("bars", [2, 30, 200])
def test_a_function_its_positions_and_its_weights_give_the_same_account(bars, tmp_path):
    positions = (20 * (CLOSES / CLOSES.rolling(bars).mean() - 1)).clip(-1, 1)
    positions.to_csv(tmp_path / "positions.csv")
    (positions / 3).stack().rename("weight").dropna().to_csv(tmp_path / "weights.csv")
    ran = hf.Study(PRICES, learner=lambda market: stretch(market, bars)).run()["strategy"]
    study = hf.Study(PRICES)
    assert ran.returns.std() > 0
    assert_allclose(
        study.evaluate(hf.read_positions(tmp_path / "positions.csv"))["strategy"].returns,
        ran.returns,
        atol=1e-12,
    )
    assert_allclose(
        study.evaluate(weights=hf.read_weights(tmp_path / "weights.csv"))["strategy"].returns,
        ran.returns,
        atol=1e-12,
    )


@pytest.mark.parametrize(
    ("rule", "error", "reason"),
    [
        (lambda m: np.sign(m.frame["close"].diff().shift(-1)), hf.LookAheadError, "looks ahead"),
        (lambda m: m.close > m.close.mean(), hf.LookAheadError, "looks ahead"),
        (lambda m: 100 * np.sign(m.log_returns), hf.InputError, "reach 100"),
        (lambda m: pd.DataFrame({"a": m.close * 0, "b": m.close * 0}), hf.InputError, "one position a bar"),
    ],
)
def test_what_is_no_honest_position_is_refused(rule, error, reason):
    with pytest.raises(error, match=reason):
        hf.Study(PRICES, learner=rule).run()


def test_a_function_from_a_file_is_saved_and_gives_its_signal(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rule.py").write_text(RULE)
    PRICES.to_csv("prices.csv", index=False)
    assert main(["run", "prices.csv", "--learner", "rule.py:stretch", "--out", "out"]) == 0
    signals = hf.load_study("out", allow_code=True).signal(asof=CLOSES.index[-1])
    assert_allclose(signals.table["position"], (20 * (CLOSES.iloc[-1] / CLOSES[-30:].mean() - 1)).clip(-1, 1))


def test_a_rule_with_no_warm_up_gets_the_fill_that_its_positions_get():
    ran = hf.Study(PRICES, learner=lambda market: market.log_returns > 0).run()
    assert ran.fills == hf.Study(PRICES).evaluate(ran["strategy"].positions).fills == {"next-open": 3}


def test_edited_code_on_revised_data_has_no_verdict(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rule.py").write_text(RULE)
    PRICES.to_csv("prices.csv", index=False)
    assert main(["run", "prices.csv", "--learner", "rule.py:stretch", "--out", "out"]) == 0
    PRICES.assign(close=PRICES["close"] * 0.999).to_csv("prices.csv", index=False)
    assert hf.load_study("out", allow_code=True).signal(asof=CLOSES.index[-1]).verdict
    (tmp_path / "rule.py").write_text(RULE.replace("(20 *", "(-20 *"))
    assert hf.load_study("out", allow_code=True).signal(asof=CLOSES.index[-1]).verdict is None
