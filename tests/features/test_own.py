import numpy as np
import pandas as pd
import pytest

import hintfolio as hf
from hintfolio.data.market import Market

DAYS = pd.bdate_range("2024-01-29", periods=8)  # from a Monday; February begins on the fourth
MARKET = Market("A", DAYS.to_numpy("M8[us]"), np.ones(8), columns={"x": np.arange(8.0)})


def values(feature):
    (made,) = feature.inputs(MARKET).values()
    return np.nan_to_num(made, nan=-1).tolist()


@pytest.mark.parametrize(
    ("lag", "expected"),
    [
        (None, [0, 1, 2, 3, 4, 5, 6, 7]),
        (2, [-1, -1, 0, 1, 2, 3, 4, 5]),
        ("2", [-1, -1, 0, 1, 2, 3, 4, 5]),
        ("2d", [-1, -1, 0, 1, 2, 4, 4, 5]),
        ("1w", [-1, -1, -1, -1, -1, 0, 1, 2]),
        (20, [-1] * 8),
    ],
)
def test_a_column_is_lagged_by_bars_or_by_time(lag, expected):
    assert values(hf.Column("x", lag=lag)) == expected


@pytest.mark.parametrize("lag", [-1, "-3d", "soon", 1.5])
def test_a_lag_cannot_look_ahead_or_lack_its_unit(lag):
    with pytest.raises(hf.InputError, match="lag"):
        hf.Column("x", lag=lag)


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda x: x.shift(2, freq="D"), [-1, -1, 0, 1, 2, 4, 4, 5]),
        (lambda x: x[::-1], [0, 1, 2, 3, 4, 5, 6, 7]),
        (lambda x: x.resample("W").last(), [-1, -1, -1, -1, -1, 4, 4, 4]),
        (lambda x: x.groupby(x.index.to_period("M")).last(), [-1, -1, 2, 2, 2, 2, 2, 2]),
        (lambda x: x.set_axis(x.index.date).iloc[::3], [0, 0, 0, 3, 3, 3, 6, 6]),
        (lambda x: x.tz_localize("America/New_York"), [-1, 0, 1, 2, 3, 4, 5, 6]),
    ],
)
def test_a_dated_series_is_joined_as_of_each_bar(make, expected):
    assert values(hf.Function(lambda market: make(market.frame["x"]))) == expected


def test_among_intraday_bars_a_date_counts_from_its_end():
    time = pd.to_datetime(["2024-01-29 10:00", "2024-01-29 15:00", "2024-01-30 10:00"]).to_numpy("M8[us]")
    daily = pd.Series([1.0, 2.0], DAYS[:2])
    (made,) = hf.Function(lambda market: daily).inputs(Market("A", time, np.ones(3))).values()
    np.testing.assert_array_equal(made, [np.nan, np.nan, 1])
