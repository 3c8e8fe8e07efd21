"""Prices beside what adjusts them. The true closes and opens are known, as the splits are planted."""

import numpy as np
import pandas as pd
import pytest

from hintfolio.readers import read_prices

DAYS = pd.bdate_range("2024-01-01", periods=80, name="date")
TRUE = pd.Series(50 * np.exp(np.random.default_rng(1).normal(0, 0.01, 80).cumsum()), DAYS)
SHARES = pd.Series(np.repeat([1, 1.25, 2.5, 2.5], 20), DAYS)
RAW = pd.DataFrame({"open": TRUE * 0.99 / SHARES, "close": TRUE / SHARES})


def assert_true_prices(prices):
    np.testing.assert_allclose(prices["close"] / prices["close"].iloc[0], TRUE / TRUE.iloc[0])
    np.testing.assert_allclose(prices["open"], prices["close"] * 0.99)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    "beside",
    [
        {"adj_factor": SHARES * 7},
        {"CFACPR": 2.5 / SHARES},
        {"factor": SHARES},
        {"split_ratio": (SHARES / SHARES.shift()).fillna(1)},
        {"ajexdi": 2.5 / SHARES},
        {"adj_factor": 1 / SHARES},
        {"Adjustment Factor": (SHARES.shift() / SHARES).fillna(1)},
        {"adj_factor": SHARES.mask(DAYS.day == 9)},
        {"adj_factor": SHARES, "adj_close": TRUE},
    ],
)
def test_a_factor_is_applied_once_and_the_right_way(saved, beside, step):
    prices = read_prices(saved(RAW.assign(**beside)[::step].to_csv()))
    assert_true_prices(prices)
    np.testing.assert_allclose(prices["raw_close"], RAW["close"])


def test_a_factor_that_is_already_in_the_prices_is_left_out(saved):
    assert_true_prices(read_prices(saved(RAW.mul(SHARES, axis=0).assign(adj_factor=SHARES).to_csv())))


def test_a_ratio_that_is_called_factor_adjusts_nothing(saved):
    assert_true_prices(read_prices(saved(RAW.mul(SHARES, axis=0).assign(factor=1 / TRUE).to_csv())))


def test_factors_work_across_files_and_symbols(saved):
    both = pd.concat(
        [RAW.assign(adj_factor=SHARES, ts_code="A"), RAW.assign(adj_factor=SHARES * 3, ts_code="B")]
    )
    paths = [saved(part.to_csv(), f"{month}.csv") for month, part in both.groupby(both.index.month)]
    for _, own in read_prices(paths).groupby("symbol"):
        assert_true_prices(own)


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("Adj Close", {"close": "Adj Close"}),
        ("Adj Close", {"close": "Adj Close", "open": "open"}),
        ("Korrigiert", {"close": 4}),
        ("Korrigiert", {"adjusted": "Korrigiert"}),
        ("adjClose", {"close": "adjClose", "open": "adjOpen"}),
    ],
)
def test_naming_the_adjusted_close_still_rescales_the_opens(saved, name, columns):
    text = RAW.assign(**{name: TRUE, "adjOpen": TRUE * 0.99}).to_csv()
    assert_true_prices(read_prices(saved(text), columns=columns))


def test_naming_the_raw_close_takes_it_raw(saved):
    prices = read_prices(saved(RAW.assign(adj_factor=SHARES).to_csv()), columns={"close": "close"})
    np.testing.assert_allclose(prices[["open", "close"]], RAW)


def test_a_permanent_number_outlasts_its_tickers(saved):
    text = "PERMNO,date,TICKER,PRC\n10001,20240130,OLD,5\n10001,20240131,NEW,-6\n10002,20240131,OLD,9\n"
    prices = read_prices(saved(text + "10002,20240201,OLD,0\n"))
    assert prices[["symbol", "close"]].to_numpy().tolist() == [["10001", 5], ["10001", 6], ["10002", 9]]
