import pandas as pd
import pytest

from hintfolio.errors import InputError
from hintfolio.readers import read_posts, read_prices


def bar_times(saved, cells, header="Date", **options):
    text = f"{header};Close\n" + "".join(f"{cell};{number}.5\n" for number, cell in enumerate(cells))
    return list(read_prices(saved(text), **options)["time"].astype(str))


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-31T14:30:00Z",
        "2024-01-31 15:30:00.000000000+01",
        "2024-01-31 09:30:00 -0500",
        "2024-01-31 20:00+05:30",
        "2024-01-31 14:30:00 +0000 UTC",
        "2024-01-31T15:30:00+01:00[Europe/Paris]",
        "Wed Jan 31 14:30:00 +0000 2024",
        "Wed, 31 Jan 2024 09:30:00 EST",
        "Wed Jan 31 2024 15:30:00 GMT+0100 (Central European Standard Time)",
        "January 31st, 2024 at 2:30 PM UTC",
        "31.01.2024 17:30:00.000 GMT+3",
        "1/31/2024 11:30 pm",
        "31 janv. 2024 23:30",
        "2024年1月31日 23时30分",
        "2024. 1. 31. 오후 11:30:00",
        "20240131T143000Z",
        "20240131 2330",
        "20240131233000",
        "1706711400",
        "1706711400.0",
        "1706711400000",
        "1706711400000000",
        "1706711400000000000",
        "45322.9791666667",
    ],
)
def test_spellings_of_one_instant(saved, cell):
    posts = read_posts(saved(f"time;text\n{cell};hello\n"), tz="Asia/Seoul")
    assert posts["time"][0] == pd.Timestamp("2024-01-31 14:30Z")


@pytest.mark.parametrize(
    ("cells", "days"),
    [
        (["01/02/2024", "13/02/2024"], ["2024-02-01", "2024-02-13"]),
        (["01/02/2024", "01/13/2024"], ["2024-01-02", "2024-01-13"]),
        (["12/31/65", "1/3/66"], ["1965-12-31", "1966-01-03"]),
        (["21.01.20", "22.01.20", "23.01.20"], ["2020-01-21", "2020-01-22", "2020-01-23"]),
        (["20/01/21", "20/01/22", "20/01/23"], ["2020-01-21", "2020-01-22", "2020-01-23"]),
        (["-86400", "0", "86400"], ["1969-12-31", "1970-01-01", "1970-01-02"]),
        (["-315619200000", "-315532800000"], ["1960-01-01", "1960-01-02"]),
        (["1735603200000", "1735689600000000"], ["2024-12-31", "2025-01-01"]),
        (["Jan 2024", "2024-02"], ["2024-01-01", "2024-02-01"]),
    ],
)
def test_the_whole_column_settles_a_date(saved, cells, days):
    assert bar_times(saved, cells) == days


def test_one_impossible_date_does_not_turn_the_others_around(saved):
    with pytest.raises(InputError, match='"30/02/21"'):
        bar_times(saved, [f"{day}/02/21" for day in (*range(10, 29), 30)])


def test_a_date_format_settles_the_rest(saved):
    assert bar_times(saved, ["03/04/65"], date_format="%d/%m/%y") == ["1965-04-03"]
    assert bar_times(saved, ["03/04/65"], date_format="%m/%d/%y") == ["1965-03-04"]
    assert bar_times(saved, ["03042021"], date_format="%d%m%Y") == ["2021-04-03"]
    assert bar_times(saved, ["03/04/2021 9:30"], date_format="%d/%m/%Y") == ["2021-04-03 09:30:00"]
    assert bar_times(saved, ["03/04/2021 00:00+0900"], date_format="%d/%m/%Y %H:%M%z") == ["2021-04-03"]
    with pytest.raises(InputError, match="row 2"):
        bar_times(saved, ["03/04/21"], date_format="%d/%m/%Y")


@pytest.mark.parametrize(
    "cells", [["20240131;930", "20240131;1000"], ["1/31/2024;9:30 AM", "1/31/2024;10:00 AM"]]
)
def test_a_split_date_and_time(saved, cells):
    assert bar_times(saved, cells, "Date;Time") == ["2024-01-31 09:30:00", "2024-01-31 10:00:00"]


def test_a_packed_time_of_day_with_no_header(saved):
    prices = read_prices(saved("20240131,93000,1.2,2,1,1.5,100\n20240131,100000,1.2,2,1,1.6,100\n"))
    assert list(prices["time"].dt.strftime("%H:%M")) == ["09:30", "10:00"]


def test_intraday_bars_have_a_zone_only_if_something_gives_one(saved):
    cells = ["2024-01-31 09:30", "2024-01-31 10:30"]
    assert bar_times(saved, cells)[0] == "2024-01-31 09:30:00"
    assert bar_times(saved, cells, tz="america/new_york")[0] == "2024-01-31 09:30:00-05:00"
    assert bar_times(saved, cells, "Gmt time", tz="Asia/Tokyo")[0] == "2024-01-31 18:30:00+09:00"
    with pytest.raises(InputError, match="America/New_York"):
        bar_times(saved, cells, tz="America/NewYork")


def test_the_changes_of_clocks(saved):
    autumn = [f"2023-11-05 0{hour}:00" for hour in (0, 1, 1, 2)]
    offsets = [time[-6:] for time in bar_times(saved, autumn, tz="America/New_York")]
    assert offsets == ["-04:00", "-04:00", "-05:00", "-05:00"]
    with pytest.raises(InputError, match=r"row 3: .* never came in America/New_York"):
        bar_times(saved, ["2023-03-12 01:00", "2023-03-12 02:00"], tz="America/New_York")


@pytest.mark.parametrize("tz", [None, "America/New_York", "Asia/Tokyo"])
@pytest.mark.parametrize("zone", ["UTC", "Asia/Tokyo", "Europe/Berlin", "Europe/London", "America/New_York"])
def test_daily_bars_stamped_at_their_midnight_as_epochs_keep_their_day(saved, zone, tz):
    days = pd.bdate_range("2024-03-11", periods=40)
    assert bar_times(saved, days.tz_localize(zone).as_unit("s").asi8, tz=tz) == list(days.astype(str))


def test_daily_and_intraday_files_are_not_mixed(saved):
    daily = saved("Date,Close\n2024-01-30,1\n", "A.csv")
    hourly = saved("Date,Close\n2024-01-30 09:00,1\n2024-01-30 10:00,1\n", "B.csv")
    with pytest.raises(InputError, match=r"A\.csv, row 2 is daily, but B\.csv"):
        read_prices([daily, hourly])


@pytest.mark.parametrize("tz", [None, "America/New_York"])
def test_each_exchange_in_a_file_keeps_its_own_days(saved, tz):
    days = pd.bdate_range("2024-03-11", periods=40)
    zones = ["America/New_York", "Asia/Tokyo", "Europe/London", "Asia/Kolkata", "Pacific/Auckland", "UTC"]
    rows = [f"{at},{zone},1.5" for zone in zones for at in days.tz_localize(zone).tz_convert("UTC")]
    prices = read_prices(saved("\n".join(["time,symbol,close", *rows])), tz=tz)
    for _, own in prices.groupby("symbol"):
        assert list(own["time"]) == list(days)


def test_a_daily_bar_keeps_the_stamp_that_it_was_given(saved):
    starts = pd.date_range("2024-01-01 16:00", periods=20, tz="UTC")
    prices = read_prices(saved("time,close\n" + "".join(f"{at.timestamp():.0f},1.5\n" for at in starts)))
    assert list(prices["stamp"]) == list(starts)
    assert list(prices["time"]) == list(pd.date_range("2024-01-01", periods=20))


@pytest.mark.parametrize(
    ("step", "spelling", "name"),
    [("W-FRI", "%F", "weekly"), ("MS", "%Y%m", "monthly"), ("BME", "%F", "monthly"), ("3D", "%F", "3-day")],
)
def test_bars_are_called_by_their_length(saved, step, spelling, name):
    days = pd.date_range("2020-01-01", periods=14, freq=step)
    prices = read_prices(saved("date,close\n" + "".join(f"{day:{spelling}},1.5\n" for day in days)))
    assert list(prices["time"]) == list(days)
    assert f"14 {name} bars" in prices.attrs["source"]["summary"]


@pytest.mark.parametrize(("header", "joint"), [("time", " "), ("time,timezone", ",")])
def test_each_row_can_name_its_own_zone(saved, header, joint):
    rows = [
        f"2024-01-15 {hour}:30{joint}{zone},{zone[:2]},1"
        for zone in ("America/New_York", "Asia/Tokyo")
        for hour in (10, 11)
    ]
    prices = read_prices(saved("\n".join([f"{header},symbol,close", *rows])), tz="UTC")
    assert list(prices["time"].dt.hour) == [1, 2, 15, 16]
