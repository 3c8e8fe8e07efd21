import json

import pandas as pd
import pytest

from hintfolio.errors import InputError
from hintfolio.readers import read_posts
from hintfolio.readers.post_scores import score_columns

NOON = "2024-01-31T12:00:00Z"
DECOY = "2009-01-01T00:00:00Z"


def lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def pairs(posts):
    return list(zip(posts["symbol"].fillna(""), posts["text"], strict=True))


TWEET = {"id": 1, "user": {"created_at": DECOY, "description": "no"}, "created_at": NOON, "text": "up"}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            lines(TWEET | {"entities": {"symbols": [{"text": "b"}, {"text": "A"}]}}),
            [("A", "up"), ("B", "up")],
        ),
        (lines(TWEET | {"extended_tweet": {"full_text": "up and up"}}), [("", "up and up")]),
        (lines({"data": [TWEET], "includes": {"tweets": [TWEET | {"text": "quoted"}]}}), [("", "up")]),
        ("window.YTD.tweets.part0 = " + json.dumps([{"tweet": TWEET}], indent=1), [("", "up")]),
        (
            json.dumps({"symbol": {"symbol": "A"}, "messages": [{"body": "up", "created_at": NOON}]}),
            [("A", "up")],
        ),
        (
            json.dumps({"data": {"children": [{"data": {"created_utc": 1706702400, "body": "up"}}]}}),
            [("", "up")],
        ),
        (
            lines({"retrieved_on": 1, "created_utc": 1706702400.0, "title": "up", "selftext": "[removed]"}),
            [("", "up")],
        ),
        (
            lines({"created": 1, "created_utc": "1706702400", "title": "up", "selftext": "far"}),
            [("", "up\nfar")],
        ),
        (json.dumps({"time": {"0": NOON}, "text": {"0": "up"}}), [("", "up")]),
        (json.dumps({"time": [NOON], "text": ["up"]}), [("", "up")]),
        (f'updated_at,created_at,text\r\n{DECOY},{NOON},"a, ""b""\r\nc"\r\n', [("", 'a, "b"\nc')]),
        (
            f"date,published_at,headline,tickers\n2024-01-30,{NOON},up,\"['A', 'B']\"\n",
            [("A", "up"), ("B", "up")],
        ),
        (f"time,symbol,text\n{NOON},$a $b,up\n", [("A", "up"), ("B", "up")]),
        (f"time,symbol,text\n{NOON},NA,NA\n{NOON},nan,\n", [("NA", "NA"), ("", "")]),
        (f"评论,标题,发帖时间\n3,涨,{NOON}\n", [("", "涨")]),
        (f"发布时间,股票代码,标题\n{NOON},538.0,涨\n", [("000538", "涨")]),
        (f'me\t{NOON}\t"up, they say\nme\t{NOON}\tdown by 5"\n', [("", '"up, they say'), ("", 'down by 5"')]),
        (f'time,text\n{NOON},a 5" disk\n{NOON},a 3" disk\n', [("", 'a 5" disk'), ("", 'a 3" disk')]),
    ],
)
def test_kinds_of_file(saved, content, expected):
    posts = read_posts(saved(content))
    assert pairs(posts) == expected
    assert set(posts["time"]) == {pd.Timestamp(NOON)}
    assert posts["time"].dtype == "datetime64[us, UTC]"


def test_fields_that_first_appear_late_are_read(saved):
    plain = [{"time": 1706702400 + n, "text": "up"} for n in range(500)]
    late = {"time": 1800000000, "text": "cut"}
    assert pairs(read_posts(saved(lines(*plain, late | {"symbol": "A"}))))[-1] == ("A", "cut")
    long = late | {"extended_tweet": {"full_text": "whole"}}
    assert pairs(read_posts(saved(lines(*plain, long))))[-1] == ("", "whole")


def test_parquet_with_a_list_of_symbols(tmp_path):
    frame = pd.DataFrame(
        {"time": [pd.Timestamp(NOON).tz_convert("Asia/Tokyo")], "symbols": [["A", "B"]], "text": "up"}
    )
    frame.to_parquet(tmp_path / "posts.parquet")
    posts = read_posts(tmp_path / "posts.parquet")
    assert pairs(posts) == [("A", "up"), ("B", "up")]
    assert posts["time"][0] == pd.Timestamp(NOON)


def test_a_time_with_no_zone_needs_one_and_is_never_placed_too_soon(saved):
    path = saved("time,text\n2023-11-05 01:30,up\n")
    with pytest.raises(InputError, match=r"rates\.csv, row 2: .* no time zone\. Pass `tz`"):
        read_posts(path)
    assert read_posts(path, tz="America/New_York")["time"][0] == pd.Timestamp("2023-11-05 06:30Z")


@pytest.mark.parametrize("clock", ["", " 00:00:00"])
def test_a_date_alone_is_the_end_of_that_day(saved, clock):
    posts = read_posts(saved(f"date,text\n2024-01-30{clock},a\n2024-01-31{clock},b\n"), tz="Asia/Shanghai")
    assert posts["time"][0] == pd.Timestamp("2024-01-30 15:59:59.999999Z")


@pytest.mark.parametrize(
    "cell", ["12-13 14:45", "12月13日", "今天14:45", "3 hours ago", "Dec 13", "yesterday"]
)
def test_times_with_no_year_are_refused(saved, cell):
    with pytest.raises(InputError, match="has no year"):
        read_posts(saved(f"time,text\n{cell},up\n{cell},down\n"), tz="UTC")


def test_epochs_that_a_spreadsheet_rounded_are_refused(saved):
    with pytest.raises(InputError, match="has rounded"):
        read_posts(saved("time,text\n1.70666E+12,up\n"))


def test_a_month_is_not_the_time_of_a_post(saved):
    with pytest.raises(InputError, match="row 2"):
        read_posts(saved("time,text\n2024-01,up\n2024-02,down\n"), tz="UTC")


def test_duplicates_are_dropped_across_files_and_every_record_is_accounted_for(saved):
    a = saved(f"id,time,symbol,text\n1,{NOON},A|B,up\n2,{NOON},A,up\n3,,A,lost\n", "a.csv")
    b = saved(f"id,time,symbol,text\n1,{NOON},A|B,up\n4,{DECOY},,old\n", "b.csv")
    posts = read_posts([a, b])
    assert pairs(posts) == [("", "old"), ("A", "up"), ("B", "up"), ("A", "up")]
    assert posts.attrs["source"]["records"] == 4
    assert "Read 3 posts on 2 symbols" in posts.attrs["source"]["summary"]
    assert "skipped 1 with no time, 1 duplicate;" in posts.attrs["source"]["summary"]


def test_the_same_words_on_one_day_are_duplicates_only_if_the_whole_row_is(saved):
    text = "author,date,text\nann,2024-01-31,up\nbob,2024-01-31,up\nbob,2024-01-31,up\n"
    assert len(read_posts(saved(text), tz="UTC")) == 2


def test_symbols_are_kept_as_the_user_spells_them(saved):
    path = saved(f"time,symbol,text\n{NOON},538,a\n{NOON},aapl,b\n{NOON},X,c\n{NOON},,d\n")
    assert pairs(read_posts(path, symbols=["000538", "AAPL"])) == [("000538", "a"), ("AAPL", "b"), ("", "d")]


def test_columns_name_what_the_file_does_not(saved):
    path = saved(lines({"sent": NOON, "fetched": DECOY, "payload": {"words": "up"}}))
    with pytest.raises(InputError, match=r'columns=\{"time"'):
        read_posts(path)
    posts = read_posts(path, columns={"time": "sent", "text": "payload.words"})
    assert (posts["time"][0], posts["text"][0]) == (pd.Timestamp(NOON), "up")


def test_broken_json_names_its_line(saved):
    with pytest.raises(InputError, match="line 2: the JSON is broken"):
        read_posts(saved(lines(TWEET) + '{"created_at": "2024'))


def test_noisy_utf8_is_not_taken_for_another_encoding(saved):
    text = "$A…$B…€€ ™ “x”… \x1b[31m"
    assert read_posts(saved(f"time,text\n{NOON},{text}\n"))["text"][0] == text


@pytest.mark.parametrize(
    ("name", "never", "edit"),
    [
        ("edited", False, 1706788800),
        ("edited", 0, 1706788800.0),
        ("timestampEdited", None, "2024-02-01T13:00:00+01:00"),
        ("updated_at", NOON, "2024-02-01T12:00:00Z"),
    ],
)
@pytest.mark.parametrize(
    "form", [lambda posts: lines(*posts), json.dumps, lambda posts: pd.DataFrame(posts).to_csv()]
)
def test_an_edited_post_counts_from_its_edit(saved, form, name, never, edit):
    posts = [
        {"created_at": NOON, "text": "called it", name: edit},
        {"created_at": NOON, "text": "up", name: never},
    ]
    found = read_posts(saved(form(posts)))
    assert list(found["text"]) == ["up", "called it"]
    assert list(found["time"]) == [pd.Timestamp(NOON), pd.Timestamp("2024-02-01 12:00Z")]


def test_a_post_edited_at_an_unknown_time_is_left_out(saved):
    posts = read_posts(saved(f"time,text,edited\n{NOON},a,True\n{NOON},b,False\n"))
    assert list(posts["text"]) == ["b"]
    assert "1 edited at an unknown time" in posts.attrs["source"]["summary"]


@pytest.mark.parametrize("midnight", ["00:00:00", "00:00:00-05:00", "05:00:00Z"])
def test_midnights_among_timed_posts_are_dates(saved, midnight):
    timed = [f"2024-01-{day} 15:3{day % 7}:07-05:00,timed" for day in range(10, 30)]
    dated = [f"2024-01-{day} {midnight},dated" for day in (10, 11, 12)]
    posts = read_posts(saved("\n".join(["time,text", *timed, *dated])), tz="America/New_York")
    assert list(posts["time"][:2]) == [
        pd.Timestamp(t) for t in ("2024-01-10 20:33:07Z", "2024-01-11 04:59:59.999999Z")
    ]


def test_a_post_every_hour_keeps_its_midnight(saved):
    hours = pd.date_range("2024-01-01", periods=96, freq="h", tz="UTC")
    assert list(read_posts(saved("time,text\n" + "".join(f"{at},up\n" for at in hours)))["time"]) == list(
        hours
    )


SCORED = {"time": NOON, "id": 7, "likes": 3, "score": 41, "upvote_ratio": 0.9, "next_day_return": -0.01}
SCORED |= {"retrieved": 1706788800.5, "x": -0.25, "sentiment": 1}


@pytest.mark.parametrize("content", [lines(SCORED), json.dumps([SCORED]), pd.DataFrame([SCORED]).to_csv()])
def test_scores_are_kept_and_what_was_gathered_later_is_not(saved, content):
    posts = read_posts(saved(content))
    assert posts.iloc[0, 2:].to_dict() == {"text": "", "x": -0.25, "sentiment": 1}
    asked = read_posts(saved(content), scores="likes")
    assert (list(asked)[3:], score_columns(asked)) == (["likes"], ["likes"])


def test_scores_of_a_users_own_frame_and_none_at_all(saved):
    assert score_columns(pd.DataFrame([SCORED])) == ["x", "sentiment"]
    assert list(read_posts(saved(lines(SCORED | {"text": "up"})), scores=[])) == ["time", "symbol", "text"]


def test_a_post_on_the_whole_market_is_kept_for_any_symbol(saved):
    assert pairs(read_posts(saved(f"time,symbol,text\n{NOON},*,a\n{NOON},B,b\n"), symbols="A")) == [
        ("*", "a")
    ]
