"""The shapes in which vendors and APIs hand out data, filled with made-up values."""

import json

import numpy as np
import pandas as pd
import pytest

from hintfolio.errors import InputError
from hintfolio.readers import read_posts, read_prices

DAYS, EPOCHS, CLOSES = ["2024-01-30", "2024-01-31"], [1706572800, 1706659200], [10.5, 11.25]
BARS = [{"date": day, "close": close} for day, close in zip(DAYS, CLOSES, strict=True)]
PAIRS = [list(pair) for pair in zip(EPOCHS, CLOSES, strict=True)]
BY_DAY = dict(zip(DAYS, CLOSES, strict=True))
NOON = "2024-01-31T12:00:00Z"
UP, DOWN = {"created_at": NOON, "text": "up"}, {"created_at": NOON, "text": "down"}


def csv(header, row):
    return header + "\n" + "".join(row.format(**bar) + "\n" for bar in BARS)


def written(content):
    return content if isinstance(content, str) else json.dumps(content)


@pytest.mark.parametrize(
    ("content", "symbols"),
    [
        ({"Meta": {"Symbol": "x"}, "Daily": {d: {"4. close": c} for d, c in BY_DAY.items()}}, ["rates"]),
        ({"base": "EUR", "rates": {d: {"A": c, "B": c} for d, c in BY_DAY.items()}}, ["A", "B"]),
        (BY_DAY, ["rates"]),
        ({"A": BY_DAY, "B": BY_DAY}, ["A", "B"]),
        ({"columns": ["close"], "index": DAYS, "data": [[c] for c in CLOSES]}, ["rates"]),
        ({"dataset": {"column_names": ["Date", "Close"], "data": PAIRS}}, ["rates"]),
        ({"chart": {"result": [{"timestamp": EPOCHS, "all": {"quote": [{"close": CLOSES}]}}]}}, ["rates"]),
        ({"t": EPOCHS, "s": "ok"} | dict.fromkeys("ohlc", CLOSES), ["rates"]),
        ({"error": [], "result": {"XY": PAIRS, "last": 1}, "time": 1706659300}, ["rates"]),
        ({"Data": {"Data": BARS}}, ["rates"]),
        ({"ticker": "A", "results": BARS}, ["A"]),
        ({"bars": {"A": BARS, "B": BARS}, "next": None}, ["A", "B"]),
        ({"instrument": "A", "candles": [{"time": t, "mid": {"o": 1, "c": c}} for t, c in PAIRS]}, ["A"]),
        (csv("Price,Date,Close,Open\nTicker,,A,A", "7,{date},{close},1"), ["A"]),
        (csv(",Price,Close,Close\n,Ticker,A,B\n,Date,,", ",{date},{close},{close}"), ["A", "B"]),
        (csv(",A,B\n,Last Price,Last Price\nDates,PX_LAST,PX_LAST", "{date},{close},{close}"), ["A", "B"]),
        (csv("A,,,B,\nDate,PX_LAST,,Date,PX_LAST", "{date},{close},,{date},{close}"), ["A", "B"]),
        (csv("Name,Alpha,Beta\nCode,A,B", "{date},{close},{close}"), ["A", "B"]),
        (csv("Title,Alpha,Beta", "{date},{close},{close}"), ["Alpha", "Beta"]),
        (csv(",X.A,X.A_FLAGS\n,A long name,\nunit,USD,", "{date},{close},"), ["X.A"]),
        (csv("Date,Gold Price,SPX", "{date},{close},{close}"), ["Gold Price", "SPX"]),
        (csv("Date,Gold,Daily Return", "{date},{close},0.01"), ["Gold"]),
        (csv("timeOpen,name,close", "{date},1234,{close}"), ["rates"]),
        (csv("date,code,close", "{date},sh.600001,{close}"), ["sh.600001"]),
        (csv("", "XX0000000001;{date};{close}"), ["XX0000000001"]),
        (csv("Date,Close,AdjustmentClose", "{date},99,{close}"), ["rates"]),
        (
            csv("Date,Close\n2024-01-30,0.2 Dividend\n2024-01-31,4:1 Stock Splits", "{date},{close}"),
            ["rates"],
        ),
        (csv("Date,High,Close,Volume\n2024-01-29,0,0,0", "{date},12,{close},5"), ["rates"]),
        (csv("时间\t收盘", "{date},二\t{close}"), ["rates"]),
    ],
)
def test_price_pages_and_exports(saved, content, symbols):
    prices = read_prices(saved(written(content)))
    found = zip(prices["time"].astype(str), prices["symbol"], prices["close"], strict=True)
    assert list(found) == [(day, symbol, close) for day, close in BY_DAY.items() for symbol in symbols]


@pytest.fixture
def bars():
    closes = 100 + np.random.default_rng(0).normal(size=61).cumsum().round(2)
    frame = pd.DataFrame({"open": closes[:-1], "close": closes[1:]}, pd.date_range("2024-01-01", periods=60))
    return frame.assign(
        high=frame.max(axis=1) + 1, low=frame.min(axis=1) - 1, vwap=frame.mean(axis=1), volume=7
    )


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    "order",
    [
        "low high open close volume",
        "open close high low volume",
        "close high low open volume",
        "open high low close vwap volume volume",
    ],
)
def test_the_values_give_the_order_of_bars_with_no_header(saved, bars, order, step):
    prices = read_prices(saved(bars[order.split()][::step].to_csv(header=False)))
    fields = ["open", "high", "low", "close", "volume"]
    np.testing.assert_allclose(prices[fields], bars[fields])


def test_an_unusual_order_that_the_values_do_not_settle_is_refused(saved, bars):
    with pytest.raises(InputError, match=r'columns=\{"close"'):
        read_prices(saved(bars[["low", "high", "open", "close"]][:4].to_csv(header=False)))
    with pytest.raises(InputError, match='"open": 3, "high": 4, "low": 5, "close": 2'):
        read_prices(saved(bars[["close", "open", "high", "low"]].to_csv(header=["P", "Q", "R", "S"])))


@pytest.mark.parametrize(
    ("cell", "time"),
    [
        ("20240131093500000", "2024-01-31 09:35:00"),
        ("20240131 093500000", "2024-01-31 09:35:00"),
        ("2024-01-31 03-PM", "2024-01-31 15:00:00"),
        ("20240731 09:30:00 America/New_York", "2024-07-31 13:30:00+00:00"),
        ("2024M02", "2024-02-01 00:00:00"),
    ],
)
def test_vendors_times(saved, cell, time):
    assert str(read_prices(saved(f"time,close\n{cell},1.5\n"))["time"][0]) == time


def test_a_csv_file_left_in_one_column_of_a_sheet_names_its_cause(tmp_path):
    pd.Series(["2024-01-30,10.5"], name="Date,Close").to_excel(tmp_path / "a.xlsx", index=False)
    with pytest.raises(InputError, match="it has one column"):
        read_prices(tmp_path / "a.xlsx")


def test_thousands_and_volumes(saved):
    assert read_prices(saved('날짜,종가\n2024.01.31,"71,500"\n'))["close"][0] == 71500
    assert read_prices(saved("Datum;Schluss;Stuecke;Volumen\n2024-01-31;2,5;4;10\n"))["volume"][0] == 4


@pytest.mark.parametrize(
    ("content", "symbols"),
    [
        ({"A": [UP], "B": [DOWN]}, ["A", "B"]),
        ({"stocks": [UP], "investing": [DOWN]}, ["", ""]),
        ({"101": UP, "102": DOWN}, ["", ""]),
        ({"re": [UP, DOWN], "time": "2024-03-01 10:00:00"}, ["", ""]),
        ({"chats": {"list": [{"messages": [UP]}, {"messages": [DOWN]}]}}, ["", ""]),
        (UP | {"replies": {"data": {"children": [{"data": DOWN}]}}}, ["", ""]),
        ([UP, DOWN | {"text": ["d", {"type": "bold", "text": "ow"}, "n"]}], ["", ""]),
        ([{"created_at": NOON, "title": text, "children": [1]} for text in ("up", "down")], ["", ""]),
        ([{"uri": "x", "record": post} for post in (UP, DOWN)], ["", ""]),
        (
            "date,date_unixtime,text\n2024-01-31 20:00,1706702400,up\n2024-01-31 20:00,1706702400,down\n",
            ["", ""],
        ),
        (f"date,text,symbols\n{NOON},up,\"[{{'id': 1, 'symbol': 'A'}}]\"\n{NOON},down,[]\n", ["A", ""]),
        (f"날짜,제목,code\n{NOON},up,1234\n{NOON},down,1234\n", ["001234", "001234"]),
        (f"Date,Tweet,Stock Name\n{NOON},up,A\n{NOON},down,B\n", ["A", "B"]),
    ],
)
def test_post_pages_and_exports(saved, content, symbols):
    posts = read_posts(saved(written(content)))
    assert list(posts["time"]) == [pd.Timestamp(NOON)] * 2
    assert (list(posts["text"]), list(posts["symbol"].fillna(""))) == (["up", "down"], symbols)
