"""Random walks with an everyday flaw. Whatever they seem to earn is not there."""

import numpy as np
import pandas as pd
import pytest
from exchange_calendars import get_calendar

import hintfolio as hf

DAYS = pd.bdate_range("2008-01-01", periods=2500, name="time")


def walk(seed):
    return pd.Series(50 * np.exp(np.random.default_rng(seed).normal(0, 0.01, len(DAYS)).cumsum()), DAYS)


def bars(seed):
    close = walk(seed)
    opens = close.shift().bfill() * np.exp(np.random.default_rng(seed + 1).normal(0, 0.005, len(close)))
    return pd.DataFrame({"open": opens, "close": close})


def follow_the_day(market):
    return np.sign(market.close - market.open)


def test_a_bar_that_was_filled_forward_offers_no_price():
    table = bars(0).asfreq("D").ffill()
    trades = hf.Study(table, learner=follow_the_day).run()["strategy"].trades
    assert len(trades) > 500
    assert trades["time"].dt.day_of_week.max() == 4


def test_opens_that_were_filled_forward_fill_at_the_close():
    table = bars(0)
    is_stale = np.random.default_rng(5).random(len(table)) < 0.15
    table["open"] = table["open"].where(~is_stale, table["open"].shift()).bfill()
    repeats = table.index[table["open"].diff() == 0][20:]
    trades = hf.Study(table, learner=follow_the_day).run()["strategy"].trades.set_index("time")
    on_repeats = trades.index.intersection(repeats)
    assert len(on_repeats) > 50
    assert np.allclose(trades.loc[on_repeats, "price"], table.loc[on_repeats, "close"])


def test_one_misprinted_open_is_not_traded():
    table = bars(0)[:200].copy()
    table.iloc[80, 0] *= 0.8
    held = pd.Series(np.arange(200) >= 79, table.index, float)
    assert hf.Study(table, accept="spike").evaluate(held)["strategy"].trades["price"].iloc[
        0
    ] == pytest.approx(table["close"].iloc[80])


@pytest.mark.parametrize(("lag", "is_doubted"), [("0D", True), ("45D", False)])
def test_a_rule_cannot_hide_a_misdated_column(lag, is_doubted):
    def rule(market):
        table = market.frame
        known = table["macro"].shift(freq=lag).reindex(table.index, method="ffill")
        return (known > 0) & (table["close"] > table["close"].rolling(20).mean())

    close = walk(1)
    macro = close.resample("MS").last().pct_change().reindex(DAYS, method="ffill")
    result = hf.Study(pd.DataFrame({"close": close, "macro": macro}), learner=rule).run()
    assert any('"macro"' in doubt for doubt in result.suspicions) == is_doubted


def test_a_month_that_is_dated_by_its_middle_is_suspect():
    held = np.sign(walk(2).resample("MS").last().diff()).dropna().shift(14, freq="D")
    assert hf.Study(walk(2)).evaluate(held).verdict.label == "suspect"


def test_smoothing_over_many_bars_is_suspect():
    level = np.log(walk(3))
    smoothed = np.exp(0.5 * level + 0.5 * level.rolling(12, min_periods=1).mean())
    assert hf.Study(smoothed, learner=hf.MovingAverage(10)).run().verdict.label == "suspect"


@pytest.mark.parametrize(("ours", "theirs"), [("MS", "ME"), ("ME", "MS"), ("MS", "MS")])
def test_a_month_meets_the_same_month_of_its_benchmark(ours, theirs):
    market, own = np.random.default_rng(4).normal([[0.01], [0]], [[0.04], [0.01]], (2, 480))

    def alpha(ours, theirs):
        benchmark = pd.Series(market, pd.date_range("1980", periods=480, freq=theirs))
        returns = pd.Series(market + own, pd.date_range("1980", periods=480, freq=ours))
        return hf.Study(benchmark=benchmark).evaluate(returns=returns).verdict.effect

    assert alpha(ours, theirs) == pytest.approx(alpha("ME", "ME"), abs=1e-4)
    assert abs(alpha(ours, theirs)) < 0.015


def test_two_vendors_that_date_their_bars_differently_are_refused():
    close = walk(5)[DAYS.intersection(get_calendar("XNYS", start="2007").sessions)]
    joined = pd.concat([close[:2000], close[2001:].shift(-1, freq="D")[1:]])
    with pytest.raises(hf.InputError, match="Date them all alike"):
        hf.Study(joined, calendar="XNYS", learner=hf.MovingAverage()).run()


def test_a_leading_zero_is_no_serial_day(tmp_path):
    (tmp_path / "a.csv").write_text("date,close\n010102,5\n010103,6\n010104,7\n")
    assert hf.read_prices(tmp_path / "a.csv", date_format="%y%m%d")["time"][0] == pd.Timestamp("2001-01-02")
    with pytest.raises(hf.InputError):
        hf.read_prices(tmp_path / "a.csv")
