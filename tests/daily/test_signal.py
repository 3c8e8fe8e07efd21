import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import hintfolio as hf
from hintfolio.cli import main

SCHEDULE = hf.WalkForward(60, 25)
NET = hf.Net(committee=3, epochs=10, schedule=SCHEDULE)
PRICES, POSTS = hf.datasets.simulate_board(190, 2, posts_per_day=6)
DAYS = PRICES["time"].unique()  # New York's sessions from 2015-01-02


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(prices=PRICES, learner=hf.MovingAverage(5), **settings):  # noqa: B008
    hf.Study(prices, learner=learner, **settings).run().save("out")
    return hf.load_study("out")


def at(text):
    return pd.Timestamp(text, tz="UTC")


def bars_of(signals):
    return sorted({str(time).removesuffix(" 00:00:00") for time in signals.table["time"]})


TEXT = {"posts": POSTS, "calendar": "XNYS"}
CASES = {
    "net": ({"learner": NET}, "run", []),
    "compare": (
        {"learner": NET, "trading": hf.Trading(sizing="scaled")},
        "compare",
        [hf.Symmetry(), hf.Odd()],
    ),
    "earned": ({"learner": NET, "start": DAYS[90]}, "run", [hf.Symmetry()]),
    "pooled": (
        {"learner": replace(NET, pooled=True), "trading": hf.Trading(target_volatility=0.1)},
        "run",
        [],
    ),
    "buffer": ({"learner": NET, "trading": hf.Trading(sizing="scaled", buffer=0.3)}, "run", []),
    "average": ({"learner": hf.MovingAverage()}, "run", []),
    "estimator": ({"learner": hf.Estimator(Ridge(), schedule=SCHEDULE)}, "run", []),
    "panel": ({"learner": hf.Panel(60)}, "run", []),
    "rules": ({"learner": hf.Rules(3), **TEXT}, "run", []),
    "maxent": ({"learner": hf.MaxEnt(), **TEXT}, "run", [hf.Bullish("soar")]),
    "blend": ({"learner": hf.Blend(threshold="learned"), **TEXT}, "run", []),
    "auto": ({"learner": hf.Auto(epochs=10, schedule=SCHEDULE)}, "run", [hf.Symmetry()]),
    "auto-posts": ({"learner": hf.Auto(epochs=10, schedule=SCHEDULE), **TEXT}, "run", []),
}


@pytest.mark.parametrize("case", CASES)
def test_a_signal_is_the_backtests_row(case):
    settings, command, hints = CASES[case]
    # The second symbol begins later, so that its refits fall on other days.
    prices = PRICES[(PRICES["symbol"] == "SIM1") | (PRICES["time"] > DAYS[6])]
    result = getattr(hf.Study(prices, **settings), command)(*hints)
    result.save("out")
    arm, study = result.headline, hf.load_study("out")
    for day in DAYS[[104, 105, 106, 151, -1]]:  # around a refit, and at the end
        signals = study.signal(day)
        assert signals.verdict["effect"] == result.verdict.effect
        table = signals.table
        assert list(table["time"]) == [day, day]
        np.testing.assert_allclose(
            table["score"], arm.scores.loc[day], atol=1e-6 if "posts" in settings else 1e-14
        )
        assert list(table["position"]) == list(arm.positions.loc[day])
        assert list(table["change"]) == list(arm.positions.diff().loc[day])
        assert list(table["holding"]) == pytest.approx(list(arm.holdings.loc[day]), abs=1e-5)
        assert list(table["agreement"]) == pytest.approx(list(arm.agreement.loc[day]))


def test_a_signal_takes_in_newer_bars_and_no_earlier_ones():
    PRICES[PRICES["time"].between(DAYS[4], DAYS[140])].to_csv("prices.csv", index=False)
    hf.Study(hf.read_prices("prices.csv"), learner=NET, end=DAYS[130]).compare(hf.Symmetry()).save("out")
    PRICES.to_csv("prices.csv", index=False)
    table = hf.load_study("out").signal(DAYS[-1]).table
    whole = hf.Study(hf.read_prices("prices.csv").query("time >= @DAYS[4]"), learner=NET).compare(
        hf.Symmetry()
    )
    assert list(table["score"]) == list(whole["symmetry"].scores.iloc[-1])


UNTIL_JULY_2 = PRICES[PRICES["time"] <= "2015-07-02"]  # a Thursday; Friday was a holiday


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "America/Los_Angeles"])
@pytest.mark.parametrize(
    ("calendar", "now", "asof", "bar"),
    [
        ("XNYS", "2015-07-02 19:59", None, "2015-07-01"),
        ("XNYS", "2015-07-02 19:59", "2015-07-02", "2015-07-01"),
        ("XNYS", "2015-07-02 20:00", None, "2015-07-02"),
        ("XNYS", "2015-07-06 19:59", None, "2015-07-02"),
        ("XNYS", "2015-07-06 20:00", None, None),
        ("XNYS", "2020-01-01", "2015-07-05", "2015-07-02"),
        ("XNYS", "2020-01-01", "2015-07-06", None),
        (None, "2015-07-02 23:59", None, "2015-07-01"),
        (None, "2015-07-02 10:00", "2015-07-02", "2015-07-02"),
        (None, "2015-07-02 10:00", "2015-07-03", "2015-07-01"),
        (None, "2015-07-03 00:00", None, "2015-07-02"),
        (None, "2015-07-06 23:59", None, "2015-07-02"),
        (None, "2015-07-07 00:01", None, None),
        (None, "2020-01-01", "2015-07-06", "2015-07-02"),
        (None, "2020-01-01", "2015-07-07", None),
    ],
)
def test_unfinished_and_stale_bars(zone, calendar, now, asof, bar, monkeypatch, request):
    request.addfinalizer(time.tzset)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        UNTIL_JULY_2.to_csv("prices.csv", index=False)
        named = f'calendar = "{calendar}"' if calendar else ""
        Path("s.toml").write_text(f'prices = "prices.csv"\nlearner = "moving-average"\n{named}')
        signals = hf.load_study("s.toml").signal(asof, now=at(now))
    assert bars_of(signals) == ([bar] if bar else [])
    assert list(signals.stale) == ([] if bar else ["SIM1", "SIM2"])
    assert signals.verdict is None
    assert "no verdict" in repr(signals)


@pytest.mark.parametrize(
    ("frequency", "zone", "now", "bar"),
    [
        ("h", "UTC", "2015-07-06 00:59", "2015-07-05 23:00:00+00:00"),
        ("h", "UTC", "2015-07-06 01:00", "2015-07-06 00:00:00+00:00"),
        ("h", None, "2015-07-06 12:59", "2015-07-05 23:00:00"),
        ("W-MON", None, "2015-07-09", "2015-06-29"),
        ("W-MON", None, "2015-07-25", "2015-07-06"),
        ("W-MON", None, "2015-07-28", None),
        ("W-FRI", None, "2015-07-04", "2015-07-03"),
        ("W-FRI", None, "2015-07-17", "2015-07-03"),
        ("W-FRI", None, "2015-07-19", None),
        ("ME", None, "2015-08-30", "2015-06-30"),
        ("ME", None, "2015-09-03", None),
    ],
)
def test_bars_of_other_lengths(frequency, zone, now, bar):
    closes = pd.Series(
        PRICES["close"].to_numpy()[:80], pd.date_range(end="2015-07-06", periods=80, freq=frequency, tz=zone)
    )
    assert bars_of(saved(closes).signal(now=at(now))) == ([bar] if bar else [])


def test_a_stale_symbol_exits_3_and_the_others_have_their_signal(capsys):
    saved(PRICES[(PRICES["symbol"] == "SIM1") | (PRICES["time"] < DAYS[150])])
    assert main(["signal", "out/study.toml", "--asof", f"{DAYS[170]:%Y-%m-%d}", "--json"]) == 3
    output = capsys.readouterr()
    answer = json.loads(output.out)
    assert [(row["symbol"], row["time"]) for row in answer["signals"]] == [("SIM1", f"{DAYS[170]:%Y-%m-%d}")]
    assert {"score", "position", "change"} <= set(answer["signals"][0])
    assert "No position for SIM2" in output.err
    assert "a copy of its data" in answer["warnings"][0]
    assert main(["signal", "out", "--asof", f"{DAYS[140]:%Y-%m-%d}", "--no-log"]) == 0
    assert len(pd.read_csv("out/signals.csv")) == 1


@pytest.mark.parametrize("stopped", [["SIM2"], ["SIM1", "SIM2"]])
def test_posts_that_have_stopped_are_stale(stopped):
    posts = POSTS[~POSTS["symbol"].isin(stopped) | (POSTS["time"] < at(DAYS[170]))]
    study = saved(learner=hf.MaxEnt(), posts=posts, calendar="XNYS")
    signals = study.signal(DAYS[-1])
    assert list(signals.stale) == stopped
    assert len(signals.table) == 2 - len(stopped)
    assert not study.signal(DAYS[160]).stale


def test_an_edited_study_has_no_verdict_until_it_is_run():
    saved()
    file = Path("out/study.toml")
    file.write_text(file.read_text().replace("n = 5", "n = 9"))
    assert hf.load_study("out").signal(DAYS[-1]).verdict is None
    with pytest.warns(UserWarning, match="kept as"):
        hf.load_study("out").run().save("out")
    assert hf.load_study("out").signal(DAYS[-1]).verdict["label"]


def test_the_log_repeats_no_row_with_several_runs_at_once_and_outlives_a_save():
    study = saved()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(study.signal, [*DAYS[100:104], *DAYS[100:104]]))
    before = Path("out/signals.csv").read_bytes()
    saved().signal(DAYS[104])
    log = pd.read_csv("out/signals.csv")
    assert len(log) == len(log.drop_duplicates(["time", "symbol"])) == 10
    assert Path("out/signals.csv").read_bytes().startswith(before)


def test_a_failure_while_logging_leaves_the_log_whole(monkeypatch):
    study = saved()
    study.signal(DAYS[100])
    before = Path("out/signals.csv").read_bytes()

    def full(handle):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        signals = study.signal(DAYS[101])
    assert len(signals.table) == 2
    assert "not logged" in signals.warnings[0]
    assert Path("out/signals.csv").read_bytes() == before
    study.signal(DAYS[101])
    assert len(pd.read_csv("out/signals.csv")) == 4


def test_a_past_signal_that_revised_data_would_change_is_flagged():
    was = saved().signal(DAYS[100]).table.loc["SIM2", "position"]
    closes = PRICES["close"].mask(
        (PRICES["time"] == DAYS[100]) & (PRICES["symbol"] == "SIM2"), PRICES["close"] * (1 - was / 8)
    )
    signals = hf.load_study("out", prices=PRICES.assign(close=closes)).signal(DAYS[150])
    assert signals.revised.to_numpy().tolist() == [[DAYS[100], "SIM2", was, -was]]
    assert "would change 1 of the logged signals" in repr(signals)
    log = pd.read_csv("out/signals.csv").dropna()
    assert log[["symbol", "position", "revised"]].to_numpy().tolist() == [["SIM2", was, -was]]
    # A dividend rescales the whole history, and changes nothing.
    assert (
        hf.load_study("out", prices=PRICES.assign(close=PRICES["close"] * 0.99))
        .signal(DAYS[150])
        .revised.empty
    )
    assert pd.read_csv("out/signals.csv").dropna().empty


def test_another_study_in_the_folder_revises_nothing():
    saved().signal(DAYS[100])
    assert saved(learner=hf.MovingAverage(60)).signal(DAYS[100]).revised.empty
    assert pd.read_csv("out/signals.csv")["study"].nunique() == 2


def test_a_file_of_the_users_is_not_taken_for_the_log():
    study = saved()
    Path("out/signals.csv").write_text("my,own\n")
    with pytest.raises(hf.InputError, match="not a log of hintfolio's"):
        study.signal(DAYS[100])
    assert Path("out/signals.csv").read_text() == "my,own\n"


def test_new_posts_count_though_they_name_their_symbol_in_a_new_way():
    is_new = POSTS["time"] > at("2015-09-01 20:00")
    saved(learner=hf.MaxEnt(), posts=POSTS[~is_new], calendar="XNYS")
    posts = POSTS.assign(symbol=POSTS["symbol"].mask(is_new & (POSTS.index % 2 == 0)))
    scores = hf.Study(PRICES, posts=posts, calendar="XNYS", learner=hf.MaxEnt()).run()["strategy"].scores
    signals = hf.load_study("out", posts=posts).signal(DAYS[-1])
    np.testing.assert_allclose(signals.table["score"], scores.iloc[-1], atol=1e-6)
