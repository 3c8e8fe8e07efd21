import numpy as np
import pandas as pd
import pytest

from hintfolio.errors import InputError
from hintfolio.readers import read_prices, read_returns

DAYS = pd.bdate_range("2024-01-01", periods=60, name="date")
MOVES = pd.Series(np.random.default_rng(0).normal(0, 0.01, 60).round(4), DAYS)
LIBRARY = """This file was made up, using the 202401 database.
Missing data are indicated by -99.99 or -999.

  Average Value Weighted Returns -- Monthly
,Food ,Gold
202001,   10.00, -99.99
202002,  -50.00,   1.00
202003,    2.50,  -0.50

  Average Equal Weighted Returns -- Monthly
,Food ,Gold
202001,    7.00,   7.00
202002,    7.00,   7.00

  Annual
,Food ,Gold
  2020,    9.00,   9.00

Copyright 2024 Nobody
"""


@pytest.mark.parametrize(
    ("column", "unit"),
    [
        (MOVES.rename("mine"), None),
        (MOVES.rename("return") * 100, "percent"),
        (MOVES.rename("Return (%)") * 100, None),
        (MOVES.map("{:.2%}".format), None),
        (MOVES.map("{:.2%}".format), "percent"),
        (np.log1p(MOVES).rename("x"), "log"),
        ((1 + MOVES).cumprod().rename("NAV"), None),
        ((1 + MOVES).cumprod().rename("fund") * 2, "value"),
    ],
)
def test_every_unit_gives_the_same_fractions(saved, column, unit):
    returns = read_returns(saved(column.rename(column.name or "r").to_csv()), unit=unit)
    assert list(returns.index[-59:]) == list(DAYS[1:])
    np.testing.assert_allclose(returns[-59:], MOVES[1:], atol=1e-12)


@pytest.mark.parametrize("column", [MOVES * 100, MOVES * 20, MOVES.abs() + 0.01])
def test_what_could_be_percents_or_fractions_asks_which(saved, column):
    with pytest.raises(InputError, match=r"percents or fractions.*`unit"):
        read_returns(saved(column.rename("return").to_csv()))


def test_percents_called_fractions_are_refused(saved):
    with pytest.raises(InputError, match="more than everything"):
        read_returns(saved((MOVES * 100).rename("r").to_csv()), unit="fraction")


@pytest.mark.parametrize("text", [LIBRARY, LIBRARY.replace("\n", "\r\n"), LIBRARY.replace(",", "  ")])
def test_a_library_file_gives_its_first_table(saved, text):
    returns = read_returns(saved(text), unit="percent")
    np.testing.assert_allclose(returns[["Food", "Gold"]], [[0.1, np.nan], [-0.5, 0.01], [0.025, -0.005]])
    prices = read_prices(saved(text), returns="percent")
    assert list(prices.query("symbol == 'Food'")["close"]) == pytest.approx([110, 55, 56.375])
    assert list(prices.query("symbol == 'Gold'")["close"]) == pytest.approx([101, 100.495])
    assert "5 monthly bars" in prices.attrs["source"]["summary"]


def test_returns_by_symbol_become_prices_and_keep_their_extras(saved):
    path = saved("permno,date,ret,bm\n7,20240131,0.5,1\n8,20240131,-0.5,2\n8,20240229,C,\n7,20240229,0.5,3\n")
    prices = read_prices(path, returns="fraction", extra="bm")
    assert prices[["symbol", "close", "bm"]].to_numpy().tolist() == [
        ["7", 150, 1],
        ["8", 50, 2],
        ["7", 225, 3],
    ]


def test_returns_given_as_prices_name_the_remedy(saved):
    with pytest.raises(InputError, match="`returns="):
        read_prices(saved(MOVES.rename("return").to_csv()))
