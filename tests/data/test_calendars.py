import numpy as np
import pytest

from hintfolio.data.calendars import bar_closes
from hintfolio.errors import InputError


def closes(stamps, calendar="XNYS", zoned=False):
    found = bar_closes(np.array(stamps, "M8[us]"), calendar, zoned=zoned)
    return np.datetime_as_string(found, "m").tolist()


@pytest.mark.parametrize(
    ("calendar", "date", "close"),
    [
        ("XNYS", "2015-03-06", "2015-03-06T21:00"),
        ("XNYS", "2015-03-09", "2015-03-09T20:00"),  # the clocks went forward
        ("XNYS", "2015-10-30", "2015-10-30T20:00"),
        ("XNYS", "2015-11-02", "2015-11-02T21:00"),  # and back
        ("XNYS", "2015-11-27", "2015-11-27T18:00"),  # a half day
        ("XNYS", "2015-11-26", "2015-11-25T21:00"),  # a holiday's filler bar repeats the close before
        ("XNYS", "2015-11-22", "2015-11-20T21:00"),  # a weekly bar dated on Sunday
        ("XNYS", "2020-01-01", "2019-12-31T21:00"),
        ("nyse", "2015-03-06", "2015-03-06T21:00"),
        ("XSHG", "2020-03-02", "2020-03-02T07:00"),
        ("XTKS", "1997-01-07", "1997-01-07T06:00"),  # the first week that the calendar knows
        ("24/5", "2020-03-06", "2020-03-07T00:00"),
        ("24/5", "2020-03-08", "2020-03-07T00:00"),
        ("24/7", "2020-03-08", "2020-03-09T00:00"),
    ],
)
def test_a_daily_bar_closes_with_its_session(calendar, date, close):
    assert closes([date], calendar) == [close]


def test_the_last_hourly_bar_is_cut_short_by_the_close():
    starts = ["2015-11-25T18:30", "2015-11-25T19:30", "2015-11-25T20:30", "2015-11-27T17:30"]
    assert closes(starts, zoned=True)[1:] == ["2015-11-25T20:30", "2015-11-25T21:00", "2015-11-27T18:00"]


def test_a_bar_is_cut_short_by_lunch():
    starts = ["2020-03-02T02:00", "2020-03-02T03:00", "2020-03-02T05:00"]
    assert closes(starts, "XSHG", zoned=True)[1:] == ["2020-03-02T03:30", "2020-03-02T06:00"]


def test_after_hours_bars_keep_their_length():
    starts = ["2015-11-24T21:00", "2015-11-24T21:05", "2015-11-25T12:00"]
    assert closes(starts, zoned=True)[1:] == ["2015-11-24T21:10", "2015-11-25T12:05"]


def test_neither_the_night_nor_a_missing_bar_is_taken_for_a_bars_length():
    starts = ["2015-11-23T20:59", "2015-11-24T14:30", "2015-11-24T14:31", "2015-11-24T15:00"]
    assert closes(starts, zoned=True) == [*starts[:2], "2015-11-24T14:32", "2015-11-24T15:01"]


@pytest.mark.parametrize("hour", ["00:00", "05:00", "14:30", "21:00"])
def test_daily_bars_with_a_zone_close_on_their_own_date(hour):
    starts = [f"2015-11-{day}T{hour}" for day in (24, 25, 27)]
    assert closes(starts, zoned=True)[1:] == ["2015-11-25T21:00", "2015-11-27T18:00"]


@pytest.mark.parametrize("calendar", ["XNYS", "XSHG", "24/7"])
def test_no_close_depends_on_later_bars(calendar):
    steps = np.random.default_rng(0).choice([120, 60, 30, 1440, 900], 60).cumsum()
    starts = np.datetime64("2019-12-20T00:00") + steps.astype("m8[m]")
    whole = closes(starts, calendar, zoned=True)
    assert whole == sorted(whole)
    assert all(closes(starts[:cut], calendar, zoned=True) == whole[:cut] for cut in range(60))


@pytest.mark.parametrize(
    ("stamps", "calendar", "message"),
    [
        (["2020-03-02T09:30"], "XNYS", "`tz`"),
        (["2020-03-02"], "XNSY", 'no calendar "XNSY"'),
        (["1990-03-02", "2000-03-02"], "XTKS", "starts on 1997-01-01, so it cannot place 1990-03-02"),
        (["2090-03-02"], "XSHG", "ends on .*cannot place 2090-03-02.*upgrade exchange_calendars"),
    ],
)
def test_what_cannot_be_placed_is_refused(stamps, calendar, message):
    with pytest.raises(InputError, match=message):
        closes(stamps, calendar)
