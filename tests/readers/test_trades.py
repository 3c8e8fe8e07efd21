import io
import json
import zipfile

import pandas as pd
import pytest

from hintfolio.errors import InputError
from hintfolio.readers import read_positions

TRADINGVIEW = """Trade #,Type,Signal,Date/Time,Price USD,Contracts
3,Exit Long,Open,{open},12,1
3,Entry Long,in,2024-01-22{clock},12,1
2,Exit Short,out,2024-01-18{clock},11,1
2,Entry Short,turn,2024-01-15{clock},13,1
1,Exit Long,turn,2024-01-15{clock},13,1
1,Entry Long,in,2024-01-03{clock},10,1
"""


def held(frame):
    assert frame["filled"].all()
    return list(zip(frame["time"].astype(str), frame["position"], strict=True))


@pytest.mark.parametrize("still_open", ["", "Open", "2024-02-01"])
@pytest.mark.parametrize("clock", ["", " 14:30:00"])
def test_tradingview(saved, clock, still_open):
    positions = read_positions(saved(TRADINGVIEW.format(clock=clock, open=still_open)))
    expected = {"03": 1, "15": -1, "18": 0, "22": 1}
    assert held(positions) == [(f"2024-01-{day}{clock}", side) for day, side in expected.items()]
    assert list(positions["fill_price"]) == [10, 13, 11, 12]


def trade(pair, opened, closed, is_short=False):
    times = {"open_date": f"2024-01-{opened}:00:00+00:00", "close_date": f"2024-01-{closed}:00:00+00:00"}
    orders = [{"amount": 1, "order_filled_timestamp": 1704067200000}] * 2
    return {"pair": pair, "amount": 1.5, **times, "is_short": is_short, "orders": orders}


TRADES = [trade("BTC/USDT", "02 04", "05 08"), trade("ETH/USDT", "03 12", "04 16", is_short=True)]
BACKTEST = json.dumps(
    {"strategy": {"Mine": {"trades": TRADES, "locks": []}}, "strategy_comparison": [{"key": 1}]}
)


def packed():
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("backtest-result-2024-02-01_10-00-00.json", BACKTEST)
        archive.writestr("backtest-result-2024-02-01_10-00-00_config.json", '{"dry_run": true}')
    return out.getvalue()


@pytest.mark.parametrize(
    "content", [BACKTEST, packed(), pd.DataFrame(TRADES).drop(columns="orders").to_csv()]
)
def test_freqtrade(saved, content):
    positions = read_positions(saved(content))
    assert list(positions["symbol"]) == ["BTC/USDT", "ETH/USDT", "ETH/USDT", "BTC/USDT"]
    expected = {"02 04": 1, "03 12": -1, "04 16": 0, "05 08": 0}
    assert held(positions) == [(f"2024-01-{at}:00:00+00:00", side) for at, side in expected.items()]


def test_each_strategy_of_a_backtest_is_an_arm(saved):
    path = saved(json.dumps({"strategy": {"A": {"trades": TRADES[:1]}, "B": {"trades": TRADES[1:]}}}))
    assert list(read_positions(path, arm="B")["position"]) == [-1, 0]


def test_trades_that_overlap_or_stay_open(saved):
    text = "Size,EntryTime,ExitTime\n5,2024-01-02,2024-01-10\n5,2024-01-05,2024-01-12\n-3,2024-01-15,\n"
    assert list(read_positions(saved(text))["position"]) == [1, 1, 1, 0, -1]


@pytest.mark.parametrize(
    ("row", "message"),
    [("long,2024-01-05,2024-01-02", "before the trade"), ("up,2024-01-02,2024-01-05", "neither")],
)
def test_faulty_trades(saved, row, message):
    with pytest.raises(InputError, match=f"row 2: .*{message}"):
        read_positions(saved(f"side,entry_date,exit_date\n{row}\n"))


def test_trades_within_one_bar_are_counted_or_refused(saved):
    text = "entry_date,exit_date\n2024-01-02,2024-01-05\n2024-01-08,2024-01-08\n"
    assert "skipped 1 within one bar" in read_positions(saved(text)).attrs["source"]["summary"]
    with pytest.raises(InputError, match="2 of its 3 trades end on the bar"):
        read_positions(saved(text + "2024-01-09,2024-01-09\n"))
