import exchange_calendars
import numpy as np
import pandas as pd
import pytest

import hintfolio as hf
from hintfolio.data.stamps import hours_away, on_sessions, stamps_of


def sessions(calendar, first="2023-01-09", last="2023-12-20"):
    return exchange_calendars.get_calendar(calendar, start="2022", end="2024").sessions_in_range(first, last)


def intraday(calendar, *stretches, step="5min"):
    """In UTC: a month of bars from each stretch's first stamp to its last, on the exchange's clock."""
    zone = exchange_calendars.get_calendar(calendar, start="2022", end="2024").tz
    days = [f"{day:%F} " for day in sessions(calendar, "2023-03-01", "2023-03-31")]
    parts = [pd.date_range(d + a, d + b, freq=step, tz=zone) for d in days for a, b in stretches]
    return parts[0].append(parts[1:]).tz_convert(None).to_numpy("M8[us]")


@pytest.mark.parametrize(
    ("calendar", "stretches", "step", "expected"),
    [
        ("XNYS", [("09:30", "15:55")], "5min", "start"),
        ("XNYS", [("09:35", "16:00")], "5min", "end"),
        ("XNYS", [("09:00", "15:00")], "h", "start"),
        ("XNYS", [("09:30", "15:30")], "h", "start"),
        ("XNYS", [("10:00", "16:00")], "h", "end"),
        ("XNYS", [("10:30", "15:30"), ("16:00", "16:00")], "h", "end"),
        ("XNYS", [("04:00", "19:55")], "5min", "start"),
        ("XNYS", [("04:05", "20:00")], "5min", "end"),
        ("XNYS", [("09:34:59.999", "15:59:59.999")], "5min", "end"),
        ("XSHG", [("09:30", "11:25"), ("13:00", "14:55")], "5min", "start"),
        ("XSHG", [("09:30", "11:30"), ("13:05", "15:00")], "5min", "end"),  # with the opening auction
        ("24/7", [("00:00", "23:55")], "5min", "start"),
        ("24/7", [("00:59:59", "23:59:59")], "h", "end"),
    ],
)
def test_the_calendar_tells_which_end_is_stamped(calendar, stretches, step, expected):
    time = intraday(calendar, *stretches, step=step)
    assert stamps_of(time, calendar) == expected
    assert stamps_of(time, calendar, "start") == "start"
    assert hours_away(time, calendar) == 0


def bar_of_a_post(time, calendar, posted, **settings):
    prices = pd.DataFrame({"time": pd.DatetimeIndex(time, tz="UTC"), "close": 9 + np.arange(len(time)) / 999})
    posts = pd.DataFrame({"time": [pd.Timestamp(posted, tz="UTC")], "text": "news"})
    (market,) = hf.Study(prices, posts=posts, calendar=calendar, **settings).data.markets
    return str(market.time[market.board.posts.argmax()].astype("M8[m]"))[-5:]


@pytest.mark.parametrize(
    ("calendar", "stretch", "stamps", "bar"),
    [
        ("XNYS", ("09:30", "15:55"), None, "15:00"),
        ("XNYS", ("09:35", "16:00"), None, "15:05"),
        ("XNYS", ("09:30", "16:00"), None, "15:05"),  # it could be either, so the post counts late
        ("XNYS", ("09:30", "16:00"), "start", "15:00"),
        ("24/7", ("00:00", "23:55"), None, "15:00"),
        ("24/7", ("00:00", "23:55"), "end", "15:05"),
    ],
)
def test_a_post_goes_to_the_bar_in_which_it_came(calendar, stretch, stamps, bar):
    assert bar_of_a_post(intraday(calendar, stretch), calendar, "2023-03-08 15:02", stamps=stamps) == bar


@pytest.mark.parametrize("hours", [1, 6, -5, -12])
def test_bars_that_were_read_in_the_wrong_zone_are_refused(hours):
    time = intraday("XNYS", ("09:30", "15:55")) + np.timedelta64(hours, "h")
    with pytest.raises(hf.InputError, match=f"{abs(hours)} hours {'earlier' if hours > 0 else 'later'}"):
        bar_of_a_post(time, "XNYS", "2023-03-08 15:02")
    assert bar_of_a_post(time, "XNYS", "2023-03-08 15:02", accept="hours")


@pytest.mark.parametrize(
    ("calendar", "days"), [("XNYS", 1), ("XSAU", 1), ("XTKS", -1), ("XNYS", 0), ("24/7", 0)]
)
def test_daily_bars_that_are_a_day_out_go_back_to_their_sessions(calendar, days):
    right = sessions(calendar)
    frame = pd.DataFrame({"time": right + pd.Timedelta(days=days), "symbol": "A", "close": 1.0})
    settled = on_sessions(frame, calendar)
    assert list(settled["time"]) == list(right)
    assert on_sessions(settled, calendar) is settled


@pytest.mark.parametrize("tz", ["Asia/Shanghai", "Europe/Moscow", "Pacific/Auckland", None])
def test_a_zone_meant_for_the_posts_does_not_redate_epochs(tz, tmp_path):
    """In Moscow, New York closes before midnight in summer and at midnight in winter."""
    closes = exchange_calendars.get_calendar("XNYS", start="2022", end="2024").closes["2023"]
    epochs = closes.dt.as_unit("s").astype("int64")
    pd.DataFrame({"time": epochs, "close": 10 + np.arange(len(closes)) / 99}).to_csv(
        tmp_path / "A.csv", index=False
    )
    (market,) = hf.Study(hf.read_prices(tmp_path / "A.csv", tz=tz), calendar="XNYS").data.markets
    assert list(market.time) == list(closes.index.to_numpy())


def test_weekly_bars_keep_their_sundays():
    frame = pd.DataFrame({"time": pd.date_range("2023-01-01", periods=50, freq="W"), "symbol": "A"})
    assert on_sessions(frame, "XNYS") is frame
