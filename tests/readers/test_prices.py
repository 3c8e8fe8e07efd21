import bz2
import gzip
import io
import json
import lzma
import os
import sys
import zipfile
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt

from hintfolio.errors import InputError
from hintfolio.readers import read_prices
from hintfolio.readers.files import zstd

CLEAN = "Date,Close\n2024-01-30,10.5\n2024-01-31,11.25\n"
TWO_BARS = [("2024-01-30", 10.5), ("2024-01-31", 11.25)]


def rows(frame, *columns):
    frame = frame.assign(time=frame["time"].astype(str))
    return list(frame[list(columns or ("time", "close"))].itertuples(index=False, name=None))


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\nDatum;Schlusskurs\n31.01.2024;11,25 €\n30.01.2024;10,50 €\n",
        "Prices\nSaved,2024-02-05\n\ndate,CLOSE\n\n2024-01-30,10.5\n,\n2024-01-31,11.25\nSource: us\n",
        "Date,Close\n2024-01-30,10.5\nDate,Close\n2024-01-31,11.25\nAverage,10.875\n",
        "2024-01-30\t10.5\n2024-01-31\t11.25",
        "Date         Adj Close\nJan 30, 2024     10.5\nJan 31, 2024    11.25\n",
        "date close\n20240130 10.5\n20240131 11.25\n",
        "| Date | Close |\n|---|---|\n| 2024-01-30 | 10.5 |\n| 2024-01-31 | 11.25 |\n",
        '"Date" "Close"\n"1" 2024-01-30 10.5\n"2" 2024-01-31 11.25\n',
        ",Date,Close\n0,2024-01-30,10.5\n1,2024-01-31,11.25\n",
        "日付,始値,終値\n2024年1月30日,10,10.5\n2024年1月31日,11,11.25\n",
        "날짜,종가\n2024. 1. 30.,10.5\n2024. 1. 31.,11.25\n",
        "Дата;Цена\n30 января 2024 г.;10,5\n31 января 2024 г.;11,25\n",
        "timestamp,1. open,4. close (USD)\n2024-01-30,10,10.5\n2024-01-31,11,11.25\n",
        "t,o,h,l,c\n1706572800000,10,12,9,10.5\n1706659200000,11,12,9,11.25\n",
        "Year,Month,Day,Close\n2024,1,30,10.5\n2024,1,31,11.25\n",
        "Date,Close\n45321,10.5\n45322,11.25\n",
        "Date,Close\n2024-01-29,#N/A\n2024-01-30,10.5\n2024-01-31,11.25\n2024-02-01,.\n2024-02-02,–\n",
        "Date,Close\n2024-01-30 16:00:00-05:00,10.5\n2024-01-31 16:00:00-05:00,11.25\n",
        "Date,Close\n2024-01-30T00:00:00+09:00,10.5\n2024-01-31T00:00:00+09:00,11.25\n",
        '[{"date": "2024-01-30", "close": 10.5}, {"date": "2024-01-31", "close": 11.25}]',
        "[[1706572800000, 10, 12, 9, 10.5, 7], [1706659200000, 11, 12, 9, 11.25, 8]]",
    ],
)
def test_layouts_give_the_same_bars(saved, text):
    assert rows(read_prices(saved(text))) == TWO_BARS


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.50", "998.25"], [1234.5, 998.25]),
        (["1.234,50", "998"], [1234.5, 998]),
        (["1\u202f234,5", "1'234,75"], [1234.5, 1234.75]),
        (["12,34,567", "1,234"], [1234567, 1234]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["$1.10", "-$2.5", "(3.5)", "−4.0", "US$ 5"], [1.1, -2.5, -3.5, -4, 5]),
        (["1.2M", "3.45K", "2B", "1.5万"], [1.2e6, 3450, 2e9, 15000]),
        (["1,5E-3", "0,125"], [0.0015, 0.125]),
        (["110.123", "111.456"], [110.123, 111.456]),
        (["１２．５", "13"], [12.5, 13]),
    ],
)
def test_numbers(saved, cells, values):
    text = "Date;Close\n" + "".join(f"2024-01-{10 + day};{cell}\n" for day, cell in enumerate(cells))
    assert list(read_prices(saved(text))["close"]) == values


def test_a_decimal_mark_is_settled_by_another_column_or_by_the_user(saved):
    assert read_prices(saved("Date;Close;Change\n2024-01-30;1.234;0,5%\n"))["close"][0] == 1234
    unclear = saved("Date;Close\n2024-01-30;1,234\n")
    assert [read_prices(unclear, decimal=mark)["close"][0] for mark in ",."] == [1.234, 1234]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Date;Close\n2024-01-30;1,234\n", r'row 2: "1,234" .* `decimal'),
        ("Date;Close\n2024-01-30;998\n2024-01-31;1.002\n", r'row 3: "1.002" .* `decimal'),
        (
            "Date,Close\n03/04/2021,1\n03/05/2021,2\n",
            "row 2: .* 3 April 2021 or 4 March 2021. Pass `date_format",
        ),
        ("Date,Close\n13/04/2021,1\n04/14/2021,2\n", "row 2: .* another order"),
        ("Date,Close\n2024-01-30,1\n2024-02-30,2\n2024-03-01,3\n", 'row 3: "2024-02-30" cannot be read'),
        ("Date,Close\n2024-02-30,2\n2024-03-01,3\n", 'row 2: "2024-02-30" cannot be read'),
        ("Date,Close\n2024-01-30,1\n,2\n2024-03-01,3\n", "row 3: .* is no date"),
        ("Date,Close\nJan 30,1\nJan 31,2\n", "row 2: .* has no year"),
        (CLEAN + "2024-02-01,1O.5\n", 'row 4: "1O.5" in "Close" is not a number'),
        (CLEAN + "2024-02-01,inf\n", "row 4: .* is not a number"),
        (CLEAN + "2024-02-01,1,234.5\n", "row 4: it has 3 cells"),
        ("Date,Close\n2024-01-30,10,5\n2024-01-31,11,25\n", "row 2: it has 3 cells"),
        (CLEAN + '2024-02-01,"12\n2024-02-02,13\n', "row 4: a quote is not closed"),
        ("Date,Close,Volume\n2024-01-30,10.5,7\n2024-01-31,1", "row 3: the file ends in the middle"),
        (CLEAN + "2024-01-30,10.6\n", r"row 2 and rates.csv, row 4: .* 2024-01-30, .* 10\.5 and of 10\.6"),
        ("Date,Open,High,Low,Volume\n2024-01-30,1,2,1,5\n", "columns=..close.: NAME"),
        ("Date,Close,Close\n2024-01-30,1,2\n", "several are called"),
        ("Date,A,Date,B\n2024-01-30,1,2024-01-31,2\n", "their dates differ"),
        ("2024-01-30,1,200\n2024-01-31,2,300\n", "no header. Name it with `columns=..close"),
        ("Date,Symbol,Close\n2024-01-30,A,1\n2024-01-31,,2\n", "row 3: .* no symbol"),
        ("Date,text,likes\n2024-01-30,to the moon,3\n", "`posts`"),
        ("Date,Close\n", "no rows"),
        ("", "empty"),
        ("<!DOCTYPE html><html>Too many requests</html>", "web page"),
    ],
)
def test_what_cannot_be_read_names_its_cause(saved, text, message):
    with pytest.raises(InputError, match=rf"^rates\.csv.*{message}"):
        read_prices(saved(text))


def test_a_missing_file_and_an_unknown_symbol(saved, tmp_path):
    with pytest.raises(InputError, match=r"nowhere\.csv: there is no such file"):
        read_prices(tmp_path / "nowhere.csv")
    with pytest.raises(InputError, match='Did you mean "GERMDUS"'):
        read_prices(saved("Date,GERMDUS,JAPYNUS\n2024-01-30,1,2\n"), symbols=["GERMUS"])


@pytest.mark.parametrize(
    "header",
    [
        "Price,Close,Close,Open,Open\nTicker,A,B,A,B\nDate,,,,\n",
        ",Close,,Open,\n,A,B,A,B\nDate,,,,\n",
        "Ticker,A,B,A,B\nPrice,Close,Close,Open,Open\nDate,,,,\n",
        "Date,Close,Close,Open,Open\n,A,B,A,B\n",
        "Date,A.Close,B.Close,A.Open,B.Open\n",
        "Date,Close_A,Close_B,Open_A,Open_B\n",
    ],
)
def test_several_fields_of_several_symbols(saved, header):
    prices = read_prices(saved(header + "2024-01-30,1.5,2.5,3.5,4.5\n2024-01-31,5.5,,7.5,\n"))
    assert rows(prices, "symbol", "close", "open") == [("A", 1.5, 3.5), ("B", 2.5, 4.5), ("A", 5.5, 7.5)]


def test_tickers_that_are_also_words_stay_tickers(saved):
    tickers = ["AAPL", "ARM", "C", "HD", "KO", "LOW", "MSFT", "NA", "OPEN", "PG", "SON", "SYM", "V", "XOM"]
    text = f"Date,{','.join(tickers)}\n2024-01-30,{','.join(f'{n}.5' for n in range(1, 15))}\n"
    assert list(read_prices(saved(text))["symbol"]) == tickers


def test_bars_under_unknown_names_are_not_taken_for_four_symbols(saved):
    bars = "".join(f"2024-01-{day + 10},{10 + day % 2},12,9,{11 - day % 2}\n" for day in range(12))
    path = saved("Date,Avaus,Ylin,Alin,Päätös\n" + bars)
    with pytest.raises(InputError, match='"open": 2, "high": 3, "low": 4, "close": 5'):
        read_prices(path)
    assert rows(read_prices(path, columns={"open": "avaus", "close": 5}), "open", "close")[0] == (10, 11)


def test_adjusting_and_inverting_leave_other_columns_alone(saved):
    path = saved("Date,Open,High,Low,Close,Adj Close,Volume,carry,VIX\n2024-01-30,8,16,4,10,5,70,0.02,\n")
    fields = "open", "high", "low", "close", "volume", "carry"
    assert rows(read_prices(path), *fields) == [(4, 8, 2, 5, 70, 0.02)]
    assert rows(read_prices(path, invert=True), *fields) == [(0.25, 0.5, 0.125, 0.2, 70, 0.02)]
    assert rows(read_prices(path, columns={"close": "Close"}), *fields) == [(8, 16, 4, 10, 70, 0.02)]
    assert np.isnan(read_prices(path, extra=["VIX"])["VIX"][0])


def test_an_extra_column_of_a_wide_file_goes_to_every_symbol(saved):
    prices = read_prices(saved("Date,A,B,vix\n2024-01-30,1,2,15\n"), extra=["vix"], invert=True)
    assert rows(prices, "symbol", "close", "vix") == [("A", 1, 15), ("B", 0.5, 15)]


def test_every_skipped_row_is_counted_and_the_source_reads_again(saved):
    path = saved("Title\nDate,A,B\n30/01/2024,1,2\n\n31/01/2024,,3\n30/01/2024,1,2\nA note\n")
    prices = read_prices(path, symbols="a", invert=True, date_format="%d/%m/%Y")
    source = json.loads(json.dumps(prices.attrs["source"]))
    assert source["summary"] == (
        "Read 1 daily bar of A, inverted, 2024-01-30 to 2024-01-30, from rates.csv; "
        "skipped 1 with no price, 1 empty, 1 with no time, 1 above the header, 1 duplicate."
    )
    assert read_prices(source["paths"], **source["options"]).equals(prices)
    prices.loc[0, "close"] = 2  # the frame is the user's to change


def test_a_folder_names_its_symbols_by_file_and_joins_the_parts(saved, tmp_path):
    saved(CLEAN, "all/BRK.B.csv")
    saved(gzip.compress(CLEAN.encode()), "all/SAP Historical Data (1).csv.gz")
    saved("Date,Close\n2024-01-31,1\n", "all/btc/BTC-2024-01.csv")
    saved("Date,Close\n2024-02-01,2\n", "all/btc/BTC-2024-02.csv")
    saved("words", "all/README.txt")
    saved("junk", "all/.hidden.csv")
    (tmp_path / "all/symbol=X").mkdir()
    pd.DataFrame({"close": [3.0]}, index=pd.to_datetime(["2024-01-30"])).to_parquet(
        tmp_path / "all/symbol=X/0.parquet"
    )
    counts = read_prices(tmp_path / "all")["symbol"].value_counts()
    assert counts.to_dict() == {"BRK.B": 2, "BTC": 2, "SAP": 2, "X": 1}


def zipped(data):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("inner.csv", data)
        archive.writestr("__MACOSX/._inner.csv", b"\0\5")
    return out.getvalue()


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zstd.compress, zipped])
def test_archives_are_read_whole_or_not_at_all(saved, pack):
    assert rows(read_prices(saved(pack(CLEAN.encode())))) == TWO_BARS
    days = pd.date_range("1900-01-01", periods=40_000)
    long = pack(pd.DataFrame({"date": days, "close": np.arange(40_000) + 1}).to_csv(index=False).encode())
    with pytest.raises(InputError, match="cut short"):
        read_prices(saved(long[:-2000]))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_usual_encodings_need_no_option(saved, encoding):
    text = "Date,Clôture\r\n2024-01-30,€10.5\r\n2024-01-31,€11.25\r\n"
    assert rows(read_prices(saved(text.encode(encoding)))) == TWO_BARS


def test_other_encodings_are_asked_for(saved):
    path = saved(CLEAN.replace("Date,Close", "日期,收盘价").encode("gbk"))
    with pytest.raises(InputError, match="`encoding`"):
        read_prices(path)
    assert rows(read_prices(path, encoding="gbk")) == TWO_BARS


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Saved on", date(2024, 2, 1)])
    for title, price in (("AAA", 1.234), ("BBB", 998)):
        sheet = book.create_sheet(title)
        for row in (
            [],
            [None, "Date", "Close"],
            [None, date(2024, 1, 30), price],
            [None, date(2024, 1, 31), 1.002],
        ):
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    assert rows(read_prices(tmp_path / "book.xlsx"), "symbol", "close")[:2] == [("AAA", 1.234), ("BBB", 998)]
    assert rows(read_prices(tmp_path / "book.xlsx", sheet="bbb"), "close") == [(998,), (1.002,)]
    with pytest.raises(InputError, match='no sheet "CCC"'):
        read_prices(tmp_path / "book.xlsx", sheet="CCC")

    old = xlwt.Workbook()
    sheet = old.add_sheet("Sheet1")
    for row, (day, close) in enumerate(TWO_BARS):
        sheet.write(row, 0, date.fromisoformat(day), xlwt.easyxf(num_format_str="DD/MM/YY"))
        sheet.write(row, 1, close)
    old.save(tmp_path / "old.xls")
    assert rows(read_prices(tmp_path / "old.xls")) == TWO_BARS


def test_a_time_beyond_any_calendar(tmp_path):
    times = pa.array([0, 2**62, 86_400_000_000], pa.timestamp("us", "Asia/Tokyo"))
    pq.write_table(pa.table({"time": times, "close": [1.0, 2.0, 3.0]}), tmp_path / "rates.parquet")
    with pytest.raises(InputError, match="row 2"):
        read_prices(tmp_path / "rates.parquet")


def test_a_fault_far_below_the_first_rows_is_still_found(saved):
    lines = [f"{day:%Y-%m-%d},10.25" for day in pd.date_range("2000-01-01", periods=3000)]
    assert len(read_prices(saved("\n".join(["Date,Close", *lines, "2020-01-01,null\n"])))) == 3000
    with pytest.raises(InputError, match="row 3002"):
        read_prices(saved("\n".join(["Date,Close", *lines, "2020-01-01,10.2.5\n"])))


def test_feather(tmp_path):
    path = tmp_path / "BTC_USDT-1d.feather"
    pd.DataFrame(
        {"date": pd.to_datetime(["2024-01-30", "2024-01-31"], utc=True), "close": [10.5, 11.25]}
    ).to_feather(path)
    assert rows(read_prices(tmp_path), "time", "close", "symbol") == [(*bar, "BTC_USDT") for bar in TWO_BARS]
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(InputError, match="cut short"):
        read_prices(path)


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such a name.")
@pytest.mark.parametrize("repeats", [1, 100_000])
def test_a_file_name_that_is_not_utf8(saved, repeats):
    prices = read_prices(saved(CLEAN + "2024-01-31,11.25\n" * repeats, os.fsdecode(b"caf\xe9.csv")))
    assert rows(prices) == TWO_BARS
    assert prices["symbol"][0].encode().startswith(b"caf")


def test_optional_columns_are_kept_where_they_exist(saved):
    prices = read_prices(saved("date,close,dp,price\n2024-01-30,100,0.5,4000\n"), optional=["dp", "cpi"])
    assert prices.iloc[0, 2:].to_dict() == {"close": 100, "dp": 0.5, "raw_close": 4000}
    assert prices.attrs["source"]["options"] == {"extra": ["dp"]}
