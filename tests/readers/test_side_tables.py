import numpy as np
import pandas as pd
import pytest

from hintfolio.errors import InputError
from hintfolio.readers import read_table


def first_usable(table, column="x"):
    """The first whole second at which each value can be used."""
    return list(table.dropna(subset=column)["known_at"].dt.ceil("s").astype(str))


@pytest.mark.parametrize(
    ("dates", "lag", "usable"),
    [
        ("2021-01-01 2021-02-01 2021-03-01", "45d", "2021-03-18"),
        ("2021-01-04 2021-02-01 2021-03-01", "0d", "2021-02-01"),
        ("2021-01-29 2021-02-26 2021-03-31", "45d", "2021-03-18"),
        ("2021-01-15 2021-02-15 2021-03-15", "0d", "2021-02-01"),
        ("202101 202102 202103", "1mo", "2021-03-01"),
        ("2021-01-01 2021-04-01 2021-07-01", "1w", "2021-04-08"),
        ("2021-03-31 2021-06-30 2021-09-30", "1w", "2021-04-08"),
        ("2021Q1 2021Q2 2021Q3", "0d", "2021-04-01"),
        ("2021-01 2021-04 2021-07 2021-08 2021-09 2021-10 2021-11", "0d", "2021-04-01"),
        ("2021-01", "0d", "2021-02-01"),
        ("2021 2022 2023", "1q", "2022-04-01"),
        ("2021-01-04 2021-01-11 2021-01-18", "0d", "2021-01-11"),
        ("2021-01-08 2021-01-15 2021-01-22", "0d", "2021-01-09"),
        ("2021-01-07 2021-01-08 2021-01-11", "2bd", "2021-01-12"),
        ("2021-01-27 2021-03-17 2021-04-28", "0d", "2021-01-28"),
    ],
)
def test_a_row_is_known_a_lag_after_its_period(saved, dates, lag, usable):
    table = read_table(saved("date,x\n" + "".join(f"{day},1.5\n" for day in dates.split())), lag=lag)
    assert list(table) == ["time", "known_at", "x"]
    assert first_usable(table)[0] == usable


def test_a_quarterly_column_beside_a_monthly_one_waits_for_its_quarter(saved):
    months = pd.date_range("2021-01-01", periods=9, freq="MS", name="DATE")
    text = pd.DataFrame({"x": np.arange(9.0), "gdp": [5, None, None] * 3}, months).to_csv()
    table = read_table(saved(text), lag="0d")
    assert first_usable(table)[:2] == ["2021-02-01", "2021-03-01"]
    assert first_usable(table, "gdp") == ["2021-04-01", "2021-07-01", "2021-10-01"]


def test_a_symbol_that_reports_yearly_waits_for_its_year(saved):
    rows = [f"{day:%F},A,1" for day in pd.date_range("2020", periods=12, freq="QS")]
    rows += [f"{year}-01-01,B,2" for year in (2020, 2021, 2022)]
    table = read_table(saved("\n".join(["date,ticker,x", *rows])), lag="0d")
    assert [first_usable(own)[0] for _, own in table.groupby("symbol")] == ["2020-04-01", "2021-01-01"]


def test_the_files_own_dates_win_and_revisions_are_kept(saved):
    path = saved("month,known_at,x\n2021-01,2021-02-10,1\n2021-01,2021-03-10,2\n2021-02,,3\n2021-03,,4\n")
    assert first_usable(read_table(path, lag="1d")) == [
        "2021-02-11",
        "2021-03-11",
        "2021-03-02",
        "2021-04-02",
    ]
    with pytest.raises(InputError, match=r"row 4: .* pass `lag`"):
        read_table(path)


def test_known_at_alone_and_with_a_zone(saved):
    table = read_table(saved("known_at,x\n2021-02-10 08:30,1\n"), tz="America/New_York")
    assert table["known_at"][0] == pd.Timestamp("2021-02-10 13:30Z")


def test_year_and_month_in_two_columns_and_files_side_by_side(saved):
    a, b = (
        saved("year,month,x\n2021,1,1\n2021,2,2\n", "a.csv"),
        saved("date,y\n2021-01,True\n2021-02,False\n"),
    )
    assert read_table([a, b], lag="0d")[["x", "y"]].to_numpy().tolist() == [[1, 1], [2, 0]]


@pytest.mark.parametrize(
    ("text", "lag", "message"),
    [
        ("date,x\n2021-01-01,1\n", None, "nothing says when"),
        ("date,x\n2021-01-01,1\n", 45, "its unit"),
        ("date,x\n2021-01-01,1\n", "-3d", "its unit"),
        ("date,x\n2021-01-01,1\n2021-01-01,2\n", "1d", "two values for 2021-01-01"),
        ("date,x\n2021-01-01,up\n", "1d", "no column of numbers"),
    ],
)
def test_refusals(saved, text, lag, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(text), lag=lag)
