from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hintfolio as hf


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def bars_behind(times, calendar, now, *, asof=None, as_epochs=False, stamps=None):
    """How many of the newest bars the signal leaves out, or "stale"."""
    closes = 50 * np.exp(np.random.default_rng(0).normal(0, 0.01, len(times)).cumsum())
    prices = pd.DataFrame({"time": times, "symbol": "A", "close": closes})
    if as_epochs:
        prices.assign(time=times.as_unit("ms").astype("int64")).to_csv("A.csv", index=False)
        prices = hf.read_prices("A.csv")
    settings = {"calendar": calendar, "stamps": stamps}
    text = "".join(f'{name} = "{value}"\n' for name, value in settings.items() if value)
    Path("s.toml").write_text(f'learner = "moving-average"\n{text}')
    signals = hf.load_study("s.toml", prices=prices).signal(asof, now=pd.Timestamp(now, tz="UTC"), log=False)
    return "stale" if signals.stale else int((prices["time"] > signals.table["time"].iloc[0]).sum())


@pytest.mark.parametrize("as_epochs", [True, False])
@pytest.mark.parametrize("calendar", ["24/7", None])
@pytest.mark.parametrize("hour", [4, 8, 16, 22])
def test_a_day_lasts_from_its_own_start(hour, calendar, as_epochs):
    starts = pd.date_range(end=f"2025-03-10 {hour}:00", periods=60, freq="D", tz="UTC")
    for passed, behind in [
        ("8h5min", 1),
        ("23h59min", 1),
        ("24h", 0),
        ("47h", 0),
        ("49h", "stale" if calendar else 0),
    ]:
        now = starts[-1].tz_localize(None) + pd.Timedelta(passed)
        assert bars_behind(starts, calendar, now, as_epochs=as_epochs) == behind, passed


def test_a_day_stamped_at_its_end_is_finished_then():
    ends = pd.date_range(end="2025-03-10 21:00", periods=60, freq="D", tz="UTC")
    assert bars_behind(ends, "24/7", "2025-03-10 21:05", as_epochs=True, stamps="end") == 0


@pytest.mark.parametrize(
    ("frequency", "last", "unfinished", "finished"),
    [
        ("2D", "2025-03-10", "2025-03-11 23:00", "2025-03-12"),
        ("3D", "2025-03-10", "2025-03-11 01:00", "2025-03-13"),
        ("W-THU", "2025-03-06", "2025-03-12 23:00", "2025-03-13"),  # weeks counted from 1970
        ("MS", "2025-02-01", "2025-02-28 23:00", "2025-03-01"),
        ("QS", "2024-10-01", "2024-12-31 23:00", "2025-01-01"),
        ("BME", "2025-05-30", "2025-05-30 23:00", "2025-05-31"),
    ],
)
@pytest.mark.parametrize("calendar", ["24/7", None])
def test_a_longer_bar_lasts_its_own_length(frequency, last, unfinished, finished, calendar):
    times = pd.date_range(end=last, periods=60, freq=frequency)
    assert bars_behind(times, calendar, unfinished) == 1
    assert bars_behind(times, calendar, unfinished, asof=last) == 1
    assert bars_behind(times, calendar, finished) == 0


@pytest.mark.parametrize(("frequency", "so_far"), [("W-FRI", "2025-03-12"), ("BME", "2025-03-20")])
def test_a_period_that_is_dated_by_its_latest_day_so_far_is_unfinished(frequency, so_far):
    times = pd.date_range(end=so_far, periods=60, freq=frequency).append(pd.DatetimeIndex([so_far]))
    assert bars_behind(times, None, pd.Timestamp(so_far) + pd.Timedelta("30h")) == 1


@pytest.mark.parametrize(
    ("calendar", "last", "now", "behind"),
    [
        ("24/5", "2024-12-31", "2025-01-02 08:00", 0),
        ("24/5", "2024-12-31", "2025-01-03 08:00", "stale"),
        ("24/5", "2024-12-24", "2024-12-26 08:00", 0),
        ("24/5", "2022-12-30", "2023-01-03 08:00", 0),  # the 1st was a Sunday
        ("24/5", "2024-07-03", "2024-07-05 08:00", "stale"),  # this vendor had a bar last 4 July
        ("24/7", "2024-12-31", "2025-01-02 08:00", "stale"),
        ("CMES", "2024-11-27", "2024-11-29 12:00", 0),
        ("CMES", "2024-08-30", "2024-09-03 12:00", 0),
        ("CMES", "2024-08-29", "2024-09-03 12:00", "stale"),
    ],
)
def test_a_holiday_is_not_stale_data(calendar, last, now, behind):
    times = pd.date_range(end=last, periods=300, freq="D" if calendar == "24/7" else "B")
    assert bars_behind(times, calendar, now) == behind


def test_a_vendors_own_holiday_is_learned_from_its_history():
    times = pd.bdate_range(end="2024-04-30", periods=300).drop("2023-05-01")
    assert bars_behind(times, "24/5", "2024-05-02 08:00") == 0
