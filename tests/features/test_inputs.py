import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import hintfolio as hf
from hintfolio.features.base import Inputs, Scaler
from hintfolio.features.volatility import recent_volatility

CLOSES = 100 * np.exp(np.random.default_rng(0).normal(0, 0.01, 80).cumsum())
TIME = pd.bdate_range("2020-01-01", periods=80).to_numpy("datetime64[us]")
MARKET = hf.Market("A", TIME, CLOSES, columns={"vix": np.r_[np.nan, 10, np.nan, np.inf, np.arange(76.0)]})
MOVES = np.diff(np.log(CLOSES))


def test_trend_averages_the_last_twenty_returns():
    for name, values in hf.Trend().inputs(MARKET).items():
        decay = 0.5 ** (1 / int(name.removeprefix("trend")))
        slow = [sum(decay**age * MOVES[bar - 1 - age] for age in range(20)) for bar in range(20, 80)]
        assert_allclose(values[20:], (1 - decay) * np.array(slow), atol=1e-15)
        assert np.isnan(values[:20]).all()


def test_returns_are_the_newest_first():
    inputs = Inputs.of([hf.Returns(3)], MARKET)
    assert inputs.names == ("return1", "return2", "return3")
    assert_allclose(inputs.values[3], MOVES[2::-1])
    assert np.isnan(inputs.values[2]).any()


def test_volatility_matches_pandas():
    squares = pd.Series(MOVES**2)
    expected = np.sqrt(0.75 * squares.ewm(halflife=12).mean() + 0.25 * squares.ewm(halflife=250).mean())
    assert_allclose(recent_volatility(MARKET)[1:], expected)
    scaled = hf.Returns(1, by_volatility=True).inputs(MARKET)["return1"]
    assert scaled[50] == pytest.approx(MOVES[49] / expected[48])


def test_a_column_carries_its_last_value_over_gaps():
    assert_allclose(hf.Column("vix").inputs(MARKET)["vix"][:5], [np.nan, 10, 10, 10, 0])
    assert hf.Column("vix").warmup(MARKET) == 1
    with pytest.raises(hf.InputError, match='Did you mean "vix"'):
        hf.Column("VIX").inputs(MARKET)


def test_a_function_may_return_what_pandas_gives():
    def gap(market):
        return market.frame["close"].pct_change(5).dropna()

    assert_allclose(hf.Function(gap).inputs(MARKET)["gap"][5:], CLOSES[5:] / CLOSES[:-5] - 1)
    assert hf.Function(gap).warmup(MARKET) == 5
    assert list(hf.Function(lambda m: {"a": m.close, "b": m.close}).inputs(MARKET)) == ["a", "b"]
    with pytest.raises(hf.InputError, match="79 rows for the 80 bars"):
        hf.Function(lambda m: np.diff(m.close)).inputs(MARKET)


def test_the_scaler_centres_only_levels_and_leaves_constants_small():
    rows = np.array([[1.0, 1, 0.1], [3, 3, 0.1], [2, 2, 0.1]])
    scaled = Scaler.of(rows, np.array([False, True, True]))(rows)
    assert_allclose(scaled[:, 0], rows[:, 0] / np.sqrt(14 / 3))
    assert_allclose(scaled[:, 1:], [[-(1.5**0.5), 0], [1.5**0.5, 0], [0, 0]], atol=1e-12)
