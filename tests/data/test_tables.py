import numpy as np
import pandas as pd
import pytest

import hintfolio as hf

DAYS = pd.bdate_range("2024-01-01", "2024-06-28")
PRICES = pd.DataFrame(
    {"AAA": 10.0 + np.arange(len(DAYS)) / 50, "BRK-B": 20 + np.arange(len(DAYS)) / 50}, DAYS
)


def column(tables, name="x", symbol=0, prices=PRICES, **settings):
    return hf.Study(prices, tables=tables, **settings).data.markets[symbol].frame[name]


def first_seen(values):
    return {
        value: f"{time:%m-%d %H:%M}".removesuffix(" 00:00")
        for time, value in values.dropna().drop_duplicates().items()
    }


def test_a_month_is_known_its_lag_after_it_has_ended(tmp_path):
    (tmp_path / "cpi.csv").write_text("date,x\n2024-01-01,1\n2024-02-01,2\n2024-03-01,3\n2024-04-01,4\n")
    table = hf.read_table(tmp_path / "cpi.csv", lag="12d")
    # January ends as 1 February begins. 13 April is a Saturday.
    assert first_seen(column(table)) == {1: "02-13", 2: "03-13", 3: "04-15", 4: "05-13"}


def test_a_bare_date_counts_from_the_next_bar():
    table = pd.DataFrame({"known_at": ["2024-02-13", "2024-03-15"], "x": [1, 2]})
    assert first_seen(column(table)) == {1: "02-14", 2: "03-18"}


def test_a_calendar_places_a_time_of_day_before_or_after_the_close():
    known = pd.to_datetime(["2024-02-13 08:30", "2024-03-12 16:00"]).tz_localize("America/New_York")
    table = pd.DataFrame({"known_at": known, "x": [1, 2]})
    assert first_seen(column(table, calendar="XNYS")) == {1: "02-13", 2: "03-13"}
    assert first_seen(column(table)) == {1: "02-14", 2: "03-13"}


def test_intraday_bars_get_a_row_on_their_own_clock():
    time = pd.date_range("2024-02-13 09:00", periods=6, freq="h", tz="Asia/Tokyo")
    prices = pd.DataFrame({"time": time, "close": 5.0})
    table = pd.DataFrame({"known_at": ["2024-02-13 10:15"], "x": [1]})
    assert first_seen(column(table, prices=prices)) == {1: "02-13 02:00"}  # 11:00 in Tokyo


def test_a_revision_counts_from_its_own_date_and_only_for_the_newest_period():
    rows = [("01-01", "02-05", 1), ("01-01", "02-20", 2), ("02-01", "03-05", 3), ("01-01", "03-20", 4)]
    table = pd.DataFrame(
        [(f"2024-{a}", f"2024-{b}", x) for a, b, x in rows[::-1]], columns=["time", "known_at", "x"]
    )
    assert first_seen(column(table)) == {1: "02-06", 2: "02-21", 3: "03-06"}


def test_rows_go_to_their_symbol_however_it_is_spelled_and_gaps_are_skipped():
    table = pd.DataFrame(
        {
            "symbol": ["brk.b", "AAA", "brk.b", "ZZZ"],
            "known_at": ["2024-02-05", "2024-02-06", "2024-03-05", "2024-03-06"],
            "x": [1, 2, None, 4],
            "y": [5, 6, 7, 8],
        }
    )
    assert first_seen(column(table)) == {2: "02-07"}
    assert column(table, symbol=1).iloc[-1] == 1
    assert first_seen(column(table, "y", symbol=1)) == {5: "02-06", 7: "03-06"}


def test_a_table_that_no_input_uses_is_noted():
    table = pd.DataFrame({"known_at": DAYS, "x": np.sin(np.arange(len(DAYS)))})
    for features, is_idle in [(hf.Trend(), True), ("x", False), (lambda market: market.frame["x"], False)]:
        learner = hf.Net(committee=1, epochs=1, features=features, schedule=hf.WalkForward(50, 100))
        notes = hf.Study(PRICES, tables=table, learner=learner).run().warnings
        assert any("No input uses" in note for note in notes) == is_idle


def test_a_table_that_has_stopped_is_noted():
    table = pd.DataFrame({"known_at": DAYS[:30:5], "x": range(6)})
    assert 'no new "x" after 2024-02-05' in hf.Study(PRICES, tables=table).data.warnings[0]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("macro.csv", "must be a frame"),
        (pd.DataFrame({"time": DAYS, "x": 1}), "does not say when"),
        (pd.DataFrame({"known_at": ["2024-01-05", None], "x": 1}), "every row needs a date"),
        (pd.DataFrame({"known_at": DAYS, "close": 1}), "Rename one"),
        (pd.DataFrame({"known_at": DAYS, "x": "high"}), "no column of numbers"),
        (pd.DataFrame({"known_at": DAYS, "symbol": "ZZZ", "x": 1}), "Name them alike"),
    ],
)
def test_a_table_that_cannot_be_joined_is_refused(table, message):
    with pytest.raises(hf.InputError, match=message):
        column(table)


def foretold_months(is_honest):
    """Each month's figure has a correlation of 0.5 with a month's return: the next one, or its own."""
    rng, days = np.random.default_rng(0), pd.bdate_range("2000-01-03", periods=4000)
    close = pd.Series(100 * np.exp(rng.normal(0, 0.01, len(days)).cumsum()), days)
    moves = close.resample("MS").last().pct_change().shift(-1).dropna()
    time = moves.index + pd.offsets.MonthBegin(0 if is_honest else 1)
    figure = 0.5 * moves.to_numpy() / moves.std() + rng.normal(0, 0.87, len(moves))
    known = time + (pd.offsets.MonthEnd() if is_honest else pd.Timedelta(0))
    table = pd.DataFrame({"time": time, "known_at": known, "x": figure})
    return hf.Study(
        close, tables=table, learner=hf.Net(committee=2, features="x", schedule=hf.WalkForward(1000, 500))
    )


def test_a_published_figure_that_predicts_keeps_its_verdict():
    study = foretold_months(is_honest=True)
    assert study.run().verdict.label == "helps"
    assert study.audit().passed


def test_one_that_claims_to_be_known_as_its_own_month_begins_does_not():
    study = foretold_months(is_honest=False)
    assert study.run().verdict.label == "suspect"
    assert [check.name for check in study.audit().faults] == ["x"]
