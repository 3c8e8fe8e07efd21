import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hintfolio as hf
from hintfolio.cli import main

DAYS = pd.bdate_range(end="2024-05-15", periods=80)
LAST = DAYS[-1]


def path_to(last, drift, seed):
    steps = drift + np.random.default_rng(seed).normal(0, 0.003, len(DAYS))
    return last * np.exp(steps.cumsum() - steps.sum())


# Gold and the bond rise, and oil falls: a moving average is long, long and short, at a third each.
CLOSES = pd.DataFrame(
    {"BOND": path_to(110, 0.003, 1), "GOLD": path_to(2400, 0.003, 2), "OIL": path_to(80, -0.003, 3)}, DAYS
)
INSTRUMENTS = pd.DataFrame({"symbol": ["BOND", "GOLD", "OIL"], "multiplier": [2000, 10, 100]})


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(prices=CLOSES, instruments=INSTRUMENTS, **terms):
    study = hf.Study(
        prices, instruments=instruments, learner=hf.MovingAverage(10), trading=hf.Trading(**terms)
    )
    study.run().save("out")
    return hf.load_study("out")


def test_orders_match_a_case_worked_by_hand():
    # A third of 270,000 is 90,000: 0.41 bonds at 220,000, 3.75 gold at 24,000, and 11.25 oil at 8,000.
    signals = saved().signal(LAST, capital=270_000, held={"gold": 1, "OIL": -12, "BOND": 2, "TSLA": 5})
    orders = signals.orders
    assert list(signals.table["holding"]) == pytest.approx([1 / 3, 1 / 3, -1 / 3])
    assert list(orders["money"]) == pytest.approx([90_000, 90_000, -90_000])
    assert list(orders["units"]) == [0, 4, -11]
    assert list(orders["left_out"]) == pytest.approx([90_000, -6_000, -2_000])
    assert list(orders["order"]) == [-2, 3, 1]
    assert list(orders["due"]) == [True, True, False]  # 96,000 of oil is within a tenth of 90,000
    said = " ".join(repr(signals).split())
    for words in (
        "long 33.3%",
        "short 33.3%",
        "sell 2",
        "buy 3",
        "misses 98,000",
        "all of BOND",
        "hold of TSLA",
    ):
        assert words in said


def test_the_command_reads_what_is_held_from_a_file(capsys):
    saved()
    Path("held.csv").write_text("Symbol,Quantity\nGOLD,6\n")
    assert (
        main(["signal", "out", "--asof", "2024-05-15", "--capital", "270000", "--held", "held.csv", "--json"])
        == 0
    )
    orders = json.loads(capsys.readouterr().out)["orders"]
    assert [(row["symbol"], row["order"]) for row in orders] == [("BOND", 0), ("GOLD", -2), ("OIL", -11)]
    assert main(["signal", "out", "--held", "held.csv"]) == 2
    assert "--held needs --capital" in capsys.readouterr().err


def test_units_come_from_the_price_as_it_traded_and_not_the_adjusted_one():
    gold = CLOSES["GOLD"]
    pd.DataFrame({"Close": gold, "Adj Close": gold * 0.9}).rename_axis("Date").to_csv("GOLD.csv")
    orders = saved(hf.read_prices("GOLD.csv"), None).signal(LAST, capital=240_000).orders
    assert list(orders["units"]) == [100]


def test_an_index_needs_a_price():
    late = CLOSES.assign(OIL=CLOSES["OIL"].iloc[5:])
    index = 100 * (late / late.bfill().iloc[0])
    with pytest.raises(hf.InputError, match=r"are an index.*column called price"):
        saved(index).signal(LAST, capital=270_000)
    assert not Path("out/signals.csv").exists()
    priced = saved(index, INSTRUMENTS.assign(price=[110, 2400, 80]))
    assert list(priced.signal(LAST, capital=270_000).orders["units"]) == [0, 4, -11]
    long = pd.DataFrame({"close": index.stack(), "price": late.stack()}).rename_axis(["time", "symbol"])
    long.dropna().to_csv("prices.csv")
    assert list(saved(hf.read_prices("prices.csv")).signal(LAST, capital=270_000).orders["units"]) == [
        0,
        4,
        -11,
    ]


def test_a_stale_symbol_gets_no_order():
    signals = saved(CLOSES.assign(OIL=CLOSES["OIL"].iloc[:-15])).signal(LAST, capital=1e6, held={"OIL": -3})
    assert list(signals.orders.index) == ["BOND", "GOLD"]
    assert "no order for what you hold of OIL" in str(signals.warnings)


def test_a_monthly_strategy_gets_its_new_holding_on_the_eve_of_the_month():
    study = saved(every="month", target_volatility=0.1)
    backtest = study.run()["strategy"].holdings
    eve, later = study.signal("2024-04-30").table, study.signal("2024-05-07").table
    assert (eve["trades"].all(), later["trades"].any()) == (True, False)
    assert list(eve["holding"]) == list(later["holding"]) == list(backtest.loc["2024-05-07"])
    assert list(eve["holding"]) != list(backtest.loc["2024-04-29"])


@pytest.mark.parametrize(
    "given", [{"capital": 0}, {"capital": np.nan}, {"capital": "1m"}, {"capital": 1, "held": {"A": None}}]
)
def test_a_wrong_capital_or_holding_is_refused(given):
    with pytest.raises(hf.InputError, match=r"`capital` cannot be|`held` must"):
        saved().signal(LAST, **given)
