"""Files as vendors really write them, against answers that were worked out without our reader."""

import json

import pandas as pd
import pytest

from hintfolio.errors import InputError
from hintfolio.readers import read_posts, read_prices

ZONES = {"guba": "Asia/Shanghai", "news": "America/New_York"}


def answers(shared, kind):
    folder = shared / "formats" / kind
    return [
        (folder / name, answer)
        for name, answer in json.loads((folder / "expected.json").read_bytes()).items()
    ]


def test_every_price_file_is_read_with_no_option(shared):
    for path, answer in answers(shared, "prices"):
        prices = read_prices(path)
        bars = prices[prices["symbol"] == prices["symbol"].iloc[0]]
        ends = bars.iloc[[0, -1]]
        assert len(bars) == answer["bars"], path.name
        assert list(ends["close"]) == [answer["first_close"], answer["last_close"]], path.name
        expected = [pd.Timestamp(answer[end]).tz_localize(None) for end in ("first", "last")]
        assert list(ends["time"].dt.tz_localize(None)) == expected, path.name


def test_every_post_file_is_read_with_at_most_a_zone(shared):
    for path, answer in answers(shared, "posts"):
        if answer["earliest"] is None:
            continue
        posts = read_posts(path, tz=ZONES.get(path.name[:4]))
        assert posts.attrs["source"]["records"] == answer["records"], path.name
        ends = [f"{time:%Y-%m-%dT%H:%M:%SZ}"[: len(answer["latest"])] for time in posts["time"].iloc[[0, -1]]]
        assert ends == [answer["earliest"], answer["latest"]], path.name


def test_times_with_no_year_are_refused_with_that_reason(shared):
    path = shared / "formats/posts/guba_sina_gbk.csv"
    with pytest.raises(InputError, match="`encoding`"):
        read_posts(path, tz="Asia/Shanghai")
    with pytest.raises(InputError, match=r"row 2: .* has no year"):
        read_posts(path, tz="Asia/Shanghai", encoding="gbk")


def test_lost_leading_zeros_come_back(shared):
    posts = read_posts(shared / "formats/posts/guba_date_only.csv", tz="Asia/Shanghai")
    assert set(posts["symbol"]) == {"000538"}


def test_tidy_files_match_pandas(shared):
    plain = pd.read_parquet(shared / "data/stocknet/prices.parquet").dropna(subset="adj_close")
    plain = plain.sort_values(["date", "symbol"], ignore_index=True)
    prices = read_prices(shared / "data/stocknet/prices.parquet")
    assert list(prices["symbol"]) == list(plain["symbol"])
    assert list(prices["close"]) == list(plain["adj_close"])
    assert list(prices["open"]) == pytest.approx(list(plain["open"] * plain["adj_close"] / plain["close"]))
