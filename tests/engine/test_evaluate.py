import json

import numpy as np
import pandas as pd
import pytest

import hintfolio as hf
from hintfolio.cli import main

NET = hf.Net(committee=3, epochs=10, schedule=hf.WalkForward(60, 40))
PRICES = hf.datasets.simulate_market(600, edge="none", symbols=2).drop(columns="best")
CLOSES = PRICES.pivot(index="time", columns="symbol", values="close")
TREND = np.sign(CLOSES - CLOSES.rolling(20).mean())
STUDY = hf.Study(PRICES)
WITH_OPENS, POSTS = hf.datasets.simulate_board(200, 2, posts_per_day=4)
LEVERED = hf.Trading(target_volatility=0.5, max_leverage=3)
NEUTRAL = hf.Trading(allocation="neutral")
OWN = {
    "run": lambda: hf.Study(WITH_OPENS.iloc[1::2], learner=NET, start="2015-06-01").run(),
    "mix": lambda: hf.Study(WITH_OPENS.replace("SIM1", "=1+1"), learner=NET, end="2015-09-01").run(
        hf.Symmetry()
    ),
    "levered": lambda: hf.Study(WITH_OPENS, learner=NET, trading=LEVERED).run(),
    "neutral": lambda: hf.Study(hf.datasets.simulate_board(200, 4)[0], learner=NET, trading=NEUTRAL).run(),
    "compare": lambda: hf.Study(WITH_OPENS, learner=NET).compare(hf.Symmetry(), hf.Range(-0.1, 0.1)),
    "posts": lambda: hf.Study(
        WITH_OPENS, posts=POSTS.iloc[:-200], calendar="XNYS", learner=hf.MaxEnt()
    ).run(),
}


@pytest.mark.parametrize("case", OWN)
def test_our_own_positions_give_our_own_result(case, tmp_path):
    ours = OWN[case]()
    ours.save(tmp_path)
    judged = hf.Study(ours.study.prices).evaluate(hf.read_positions(tmp_path / "positions.csv"))
    assert judged.verdicts == ours.verdicts
    assert "20-bar moving average" in str(judged)
    assert next(iter(judged.arms)) == next(iter(ours.arms))
    assert judged.fills == ours.fills == {"next-open": len(ours.timeline.symbols)}
    pd.testing.assert_frame_equal(judged.table.sort_index(), ours.table.sort_index(), check_exact=True)


def test_from_the_command_line_and_again_from_its_saved_study(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    PRICES.to_csv("prices.csv", index=False)
    answers = []
    for command in (
        ["run", "prices.csv", "--learner", "moving-average", "--cost", "7bp", "--out", "ours"],
        ["evaluate", "prices.csv", "--positions", "ours/positions.csv", "--cost", "7bp", "--out", "out"],
        ["run", "out/study.toml"],
    ):
        assert main([*command, "--json"]) == 0
        answers.append(json.loads(capsys.readouterr().out))
    assert [answer["command"] for answer in answers] == ["run", "evaluate", "evaluate"]
    assert answers[0]["verdict"] == answers[1]["verdict"] == answers[2]["verdict"]
    assert main(["signal", "out"]) == 2


def test_by_hand():
    closes = pd.Series([100, 110, 121, 108.9, 100], pd.bdate_range("2020-01-06", periods=5))
    held = pd.Series([1, 1, -1, -1, 0], closes.index)
    for fill, growth in (("close", 1.21 * (2 - 100 / 121)), ("next-close", 108.9 / 110 * (2 - 100 / 108.9))):
        result = hf.Study(closes, trading=hf.Trading("0bp", fill, rebalance="never")).evaluate(held)
        assert result["strategy"].equity.iloc[-1, 0] == pytest.approx(growth)


def test_a_list_of_changes_is_held_to_the_end():
    result = STUDY.evaluate(TREND[TREND.diff() != 0])
    assert result.verdict == STUDY.evaluate(TREND).verdict
    assert "the position before is held" in result.warnings[0]


def test_a_list_that_may_omit_cash_has_to_say():
    long = TREND.clip(lower=0).loc[(TREND > 0).all(axis=1).idxmax() :]
    with pytest.raises(hf.InputError, match=r"gaps=.hold.* or .gaps=.flat"):
        STUDY.evaluate(long[long > 0])
    assert STUDY.evaluate(long[long > 0], gaps="flat").verdict == STUDY.evaluate(long).verdict
    assert (STUDY.evaluate(long[long > 0], gaps="hold")["strategy"].positions == 1).all(axis=None)


def test_a_date_without_a_bar_counts_from_the_next_close():
    held = pd.Series([1, -1, 0], pd.to_datetime(["2000-01-05", "2000-01-08", "2030-01-01"]))
    result = hf.Study(CLOSES["SIM1"]).evaluate(held)
    assert list(result["strategy"].positions["SIM1"].loc["2000-01-07":"2000-01-10"]) == [1, -1]
    assert "1 positions are dated where there is no bar" in str(result.warnings)
    assert "Left out 1 positions" in str(result.warnings)


def test_intraday_bars():
    hours = pd.date_range("2020-01-06", periods=72, freq="h", tz="Asia/Tokyo")
    study = hf.Study(pd.Series(CLOSES["SIM1"].to_numpy()[:72], hours))
    daily = study.evaluate(pd.Series([1, -1], pd.to_datetime(["2020-01-06", "2020-01-07"])))[
        "strategy"
    ].positions
    assert (daily.index[0], daily.iloc[:, 0].idxmin()) == (hours[23], hours[47])
    assert (
        study.evaluate(pd.Series(1, hours[5:].tz_convert("UTC")))["strategy"].positions.index[0] == hours[5]
    )
    with pytest.raises(hf.InputError, match="the positions' `tz`"):
        study.evaluate(pd.Series(1, hours.tz_localize(None)))


@pytest.mark.parametrize(
    ("positions", "said"),
    [
        (TREND * 2, "taken as leverage"),
        (TREND.assign(GONE=1.0), "positions but no prices: GONE"),
        (TREND[["SIM1"]], "prices but no positions: SIM2"),
        (TREND.iloc[:-50], "ends with the positions"),
        (TREND / 2, "like a portfolio's weights"),
        (np.sign(CLOSES.diff()), "match the same bar's return"),
        (np.sign(CLOSES.diff().shift(-1)), "with the next bar's return"),
        (np.sign(CLOSES.diff().shift(-2)), "A Sharpe ratio of"),
        (TREND.assign(SIM2=TREND["SIM2"].shift(-1)), "too good to be true.* in SIM2"),
        (np.sign(CLOSES.rolling(11, center=True).mean().diff()).shift(3), "too good to be true"),
    ],
)
def test_what_is_assumed_or_too_good_is_said(positions, said):
    assert pd.Series(STUDY.evaluate(positions).warnings).str.contains(said).any()


@pytest.mark.parametrize("edge", ["none", "trend"])
def test_ordinary_trend_following_raises_no_alarm(edge):
    closes = hf.datasets.simulate_market(1000, edge=edge, symbols=4).pivot(
        index="time", columns="symbol", values="close"
    )
    for bars in (3, 5, 20, 100):
        assert hf.Study(closes).evaluate(np.sign(closes - closes.rolling(bars).mean())).warnings == ()


LONG = TREND.stack().dropna().rename("position").reset_index()


@pytest.mark.parametrize(
    ("positions", "said"),
    [
        (TREND * 100, "turn percents, shares or contracts"),
        (TREND.add_prefix("X"), "Name them alike"),
        (TREND["SIM1"], "do not all name a symbol"),
        (pd.concat([LONG, LONG.head(1).assign(position=0.5)]), "two positions at"),
        (pd.concat([LONG.assign(arm="a"), LONG.assign(arm="b")]), "Choose one with `arm`"),
        (TREND.shift(9000, freq="D"), "all come after the last bar"),
    ],
)
def test_what_is_ambiguous_is_refused(positions, said):
    with pytest.raises(hf.InputError, match=said):
        STUDY.evaluate(positions)


def test_the_terms_and_the_period_apply():
    study = hf.Study(PRICES, trading=hf.Trading(long_only=True), start="2001", end="2001")
    result = study.evaluate(TREND)
    assert (
        result["strategy"].positions.to_numpy().tolist()
        == TREND.loc["2001"].clip(lower=0).to_numpy().tolist()
    )
    assert "The terms of trade" in result.warnings[0]


def test_one_row_a_symbol_has_to_say_what_follows():
    with pytest.raises(hf.InputError, match="The later bars have no position"):
        STUDY.evaluate(TREND.iloc[[50]].abs())


def test_a_comparisons_first_hint_stays_first(tmp_path):
    prices = hf.datasets.simulate_market(600)
    ours = hf.Study(prices, learner=hf.Net(committee=1)).compare(hf.Symmetry(), hf.Monotonic("trend1"))
    again = hf.Study(prices).evaluate(hf.read_positions(ours.save(tmp_path) / "positions.csv"))
    assert list(again.verdicts.items()) == list(ours.verdicts.items())


def test_a_column_that_was_edited_outranks_the_holdings_beside_it(tmp_path):
    ours = hf.Study(PRICES, learner=hf.MovingAverage(), trading=LEVERED).run()
    saved = hf.read_positions(ours.save(tmp_path) / "positions.csv", arm="strategy")
    assert "holdings are traded" in str(STUDY.evaluate(saved).warnings)
    opposite = STUDY.evaluate(saved.assign(position=-saved["position"]))["strategy"]
    assert opposite.holdings.equals(-ours["strategy"].positions / 2)
    again = hf.Study(PRICES, trading=LEVERED).evaluate(saved)
    assert again.verdicts == ours.verdicts


def test_true_and_false_are_long_and_flat():
    expected = STUDY.evaluate(TREND.fillna(0).clip(lower=0)).verdict
    for given in (TREND > 0, (TREND > 0).astype("boolean"), (TREND > 0).astype(object)):
        assert STUDY.evaluate(given).verdict == expected


def test_symbols_may_be_spelled_otherwise_or_in_two_ways():
    study = hf.Study(CLOSES.set_axis(["BF-B", "ETH_EUR"], axis=1))
    written = LONG.assign(symbol=LONG["symbol"].map({"SIM1": "bf.b", "SIM2": "ETH/EUR"}))
    written.loc[written.index[300:], "symbol"] = written["symbol"].replace("ETH/EUR", "ETHEUR")
    assert study.evaluate(written).verdict == STUDY.evaluate(TREND).verdict


@pytest.mark.parametrize(
    ("bars", "decided", "label"),
    [("BME", "BME", "ME"), ("B", "BME", "ME"), ("W-FRI", "W-FRI", "W-SUN"), ("B", "BQE", "QE")],
)
def test_a_period_that_ends_on_a_weekend_means_its_last_bar(bars, decided, label):
    study = hf.Study(CLOSES.resample(bars).last().iloc[:-1], trading=hf.Trading(fill="close"))
    on_the_bar, labelled = (TREND.resample(rule).last().iloc[:-1] for rule in (decided, label))
    assert not on_the_bar.index.equals(labelled.index)
    assert study.evaluate(labelled)["strategy"].returns.equals(study.evaluate(on_the_bar)["strategy"].returns)


def test_what_is_decided_on_sundays_never_gets_fridays_close():
    sundays = TREND.resample("W-SUN").last().iloc[:-1]
    assert set(
        STUDY.evaluate(sundays)["strategy"]
        .positions.diff()
        .replace(0, np.nan)
        .dropna(how="all")
        .index.day_name()
    ) == {"Friday"}
    with pytest.raises(hf.InputError, match="where there is no bar"):
        hf.Study(PRICES, trading=hf.Trading(fill="close")).evaluate(sundays)


BARS = WITH_OPENS[WITH_OPENS["symbol"] == "SIM1"].set_index("time")


def fills_of(prices, times, fill=None, **columns):
    trades = pd.DataFrame({"time": times, "position": [1, 0], "filled": True, **columns})
    return list(hf.Study(prices, trading=hf.Trading(fill=fill)).evaluate(trades)["strategy"].trades["time"])


@pytest.mark.parametrize(
    ("fill", "hours", "later"),
    [
        (None, 0, 0),
        (None, 11, 1),
        ("next-close", 0, 0),
        ("next-close", 11, 0),
        ("close", 11, 0),
        ("close", 18, 1),
    ],
)
def test_a_trade_is_filled_at_its_time_or_after(fill, hours, later):
    times = BARS.index[[70, 90]] + pd.Timedelta(hours=hours)
    assert fills_of(BARS, times, fill) == list(BARS.index[[70 + later, 90 + later]])


def test_a_trade_away_from_its_bars_open_does_not_get_that_open():
    prices = BARS["open"].iloc[[70, 90]].to_numpy() * [1.01, 1]
    assert fills_of(BARS, BARS.index[[70, 90]], fill_price=prices) == list(BARS.index[[71, 90]])


@pytest.mark.parametrize(("stamps", "minutes", "later"), [("start", 0, 0), ("start", 20, 1), ("end", 0, 1)])
def test_trades_on_bars_within_the_day(stamps, minutes, later):
    hours = pd.date_range("2020-01-06", periods=len(BARS), freq="h", tz="UTC")
    trades = pd.DataFrame(
        {"time": hours[[70, 90]] + pd.Timedelta(minutes=minutes), "position": [1, 0], "filled": True}
    )
    made = hf.Study(BARS.set_axis(hours), stamps=stamps).evaluate(trades)["strategy"].trades
    assert list(made["time"]) == list(hours[[70 + later, 90 + later]])


def test_a_list_of_trades_shares_the_account_from_its_first_trade():
    days = BARS.index[[70, 80, 120, 130]]
    trades = pd.DataFrame(
        {"time": days, "symbol": ["SIM1", "SIM1", "SIM2", "SIM2"], "position": [1, 0, -1, 0]}
    )
    holdings = hf.Study(WITH_OPENS).evaluate(trades.assign(filled=True))["strategy"].holdings
    assert (holdings.max().tolist(), holdings.min().tolist()) == ([0.5, 0], [0, -0.5])
