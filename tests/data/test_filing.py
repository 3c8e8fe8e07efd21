import numpy as np
import pandas as pd
import pytest

import hintfolio as hf
from hintfolio.data.filing import file_posts

DAYS = ["2015-11-23", "2015-11-24", "2015-11-25", "2015-11-27", "2015-12-01"]  # the 30th is missing


def market(symbol="A", days=DAYS):
    return hf.Market(symbol, np.array(days, "M8[us]"), np.ones(len(days)))


def posts(*rows):
    """Rows of New York time, symbol and text."""
    frame = pd.DataFrame(rows, columns=["time", "symbol", "text"])
    return frame.assign(
        time=pd.to_datetime(frame["time"], format="ISO8601").dt.tz_localize("America/New_York")
    )


def filed(markets, frame, calendar="XNYS"):
    return file_posts(markets, frame, calendar, zoned=False)


@pytest.mark.parametrize(
    ("time", "bar"),
    [
        ("2015-11-20 16:00", 0),
        ("2015-11-23 15:59:59.999999", 0),
        ("2015-11-23 16:00", 1),
        ("2015-11-26 12:00", 3),
        ("2015-11-27 12:59:59", 3),
        ("2015-11-27 13:00", 4),
        ("2015-11-30 10:00", 4),
    ],
)
def test_a_post_goes_to_the_first_close_strictly_after_it(time, bar):
    filing = filed([market()], posts((time, "A", "hello")))
    board = filing.markets[0].board
    assert board.posts.tolist() == board.counts.toarray()[:, 0].tolist() == np.eye(5)[bar].tolist()
    assert board.first == bar
    assert filing.last == np.datetime64(DAYS[bar])
    assert not filing.notes


def test_what_is_left_out_is_counted():
    frame = posts(
        ("2015-11-20 15:59", "A", "early"),
        ("2010-01-04 12:00", "A", "early"),
        ("2015-11-24 12:00", "A", "kept"),
        ("2015-12-01 16:00", "A", "late"),
        ("2015-11-24 12:00", "Z", "other $A"),
        ("2015-11-24 12:00", None, "unnamed $Z"),
    )
    filing = filed([market("A"), market("B")], frame)
    assert filing.markets[0].board.vocabulary.tolist() == ["kept"]
    assert filing.markets[1].board is None
    assert filing.last == np.datetime64(DAYS[-1])
    starts = ["1 post with no symbol", "1 post about symbols", "2 posts from before", "1 post from after"]
    assert all(start in note for start, note in zip(starts, filing.notes, strict=True))


def test_a_post_with_no_symbol_counts_once_for_each_cashtag():
    frame = posts(
        ("2015-11-23 12:00", None, "$a $A and $BRK.B"),
        ("2015-11-24 12:00", "", "$brk_b http://x.org/$A"),
        ("2015-11-25 12:00", "brk.b", "$A"),
    )
    first, second = filed([market("A"), market("BRK-B")], frame).markets
    assert first.board.posts.tolist() == [1, 0, 0, 0, 0]
    assert second.board.posts.tolist() == [1, 1, 1, 0, 0]


def test_a_post_with_no_symbol_goes_to_the_only_one():
    frame = posts(("2015-11-24 12:00", None, "hello"), ("2015-11-23 12:00", None, None)).drop(
        columns="symbol"
    )
    assert filed([market()], frame).markets[0].board.posts.tolist() == [1, 1, 0, 0, 0]


def test_the_posts_end_where_the_whole_frame_does():
    frame = posts(("2015-11-23 12:00", "A", "x"), ("2015-11-25 17:00", "Z", "x"))
    assert filed([market()], frame).last == np.datetime64("2015-11-27")


def test_prices_may_reach_back_beyond_the_calendar():
    days = pd.bdate_range("1990-01-04", "2015-11-30")
    assert filed([market(days=days)], posts(("2015-11-23 12:00", "A", "x")), "XTKS").markets[0].board


def test_a_bar_on_a_closed_day_gets_no_posts_and_a_note():
    filing = filed([market(days=["2015-11-25", "2015-11-26", "2015-11-27"])], posts(("2015-11-26", "A", "x")))
    assert filing.markets[0].board.posts.tolist() == [0, 0, 1]
    assert "XNYS was closed on the date of 1 bar" in filing.notes[0]


def test_intraday_posts_go_to_the_bar_that_was_open():
    bars = market(days=["2015-11-25T18:30", "2015-11-25T19:30", "2015-11-25T20:30", "2015-11-27T14:30"])
    frame = posts(*[(f"2015-11-25 {time}", "A", "x") for time in ("15:29:59", "15:30", "15:59", "16:00")])
    assert file_posts([bars], frame, "XNYS", zoned=True).markets[0].board.posts.tolist() == [0, 1, 2, 1]


GOOD = posts(("2015-11-24 12:00", "A", "x"))


@pytest.mark.parametrize(
    ("frame", "calendar", "message"),
    [
        (GOOD, None, "`calendar`"),
        (GOOD, "Narnia", "no calendar"),
        (GOOD.assign(time=GOOD["time"].dt.tz_localize(None)), "XNYS", "no zone"),
        (GOOD.assign(time=GOOD["time"].where([False])), "XNYS", "row 0: the time is missing"),
        (GOOD.drop(columns="text"), "XNYS", "columns time and text"),
        (GOOD[:0], "XNYS", "no posts"),
        (GOOD.assign(symbol="Z"), "XNYS", "No post is about A. They are about Z"),
        (posts(("2019-01-03", "A", "x")), "XNYS", r"2019-01-03\) do not overlap .*2015-11-23 to 2015-12-01"),
        (posts(("2009-01-03", "A", "x")), "XNYS", "do not overlap"),
    ],
)
def test_bad_posts_are_refused(frame, calendar, message):
    with pytest.raises(hf.InputError, match=message):
        filed([market()], frame, calendar)


def leaky_study(seconds, told=slice(None)):
    """Each post tells the move that follows a close. It comes `seconds` after that close."""
    prices, _ = hf.datasets.simulate_board(310, words=0, posts_per_day=1)
    days = prices["time"][:-1]
    hours = np.where(days.isin(pd.to_datetime(["2015-11-27", "2015-12-24"])), 13, 16)
    closes = (days + pd.to_timedelta(hours, "h")).dt.tz_localize("America/New_York")
    rises = pd.Series(np.diff(prices["close"]) > 0, days)
    late = np.full(len(days), -1)
    late[days.isin(days[told] if isinstance(told, slice) else pd.to_datetime(told))] = seconds
    frame = pd.DataFrame({"time": closes + pd.to_timedelta(late, "s"), "text": np.where(rises, "up", "down")})
    trading = hf.Trading(fill="close")
    return hf.Study(prices, posts=frame, calendar="XNYS", learner=hf.MaxEnt(), trading=trading).run(), rises


def test_a_giveaway_is_found_a_second_before_the_close():
    result, rises = leaky_study(-1)
    scores = result["strategy"].scores["SIM1"]
    assert ((scores > 0) == rises[scores.index]).all()
    assert result.verdict.label == result.verdicts["posts"].label == "suspect"  # found, and too good


@pytest.mark.parametrize("seconds", [0, 1])
def test_a_giveaway_earns_nothing_at_the_close_or_after_it(seconds):
    result, rises = leaky_study(seconds)
    scores = result["strategy"].scores["SIM1"][:-1]
    assert ((scores > 0) == rises[scores.index]).mean() < 0.58
    assert result.verdict.label != "helps"


@pytest.mark.parametrize(
    "days",
    [
        ["2015-11-27", "2015-12-24"],
        ["2015-10-30", "2015-11-03"],
        ["2015-11-02"],
        ["2016-03-11"],
        ["2016-03-14"],
    ],
)
@pytest.mark.parametrize("seconds", [-1, 0])
def test_the_same_on_half_days_and_across_both_clock_changes(days, seconds):
    result, rises = leaky_study(seconds, days)
    scores = result["strategy"].scores["SIM1"][days]
    told = scores * np.where(rises[days], 1, -1) > 0.7
    assert told.all() if seconds < 0 else (scores.abs() < 0.3).all()
