"""Random frames, written in random dialects, come back as they were."""

import csv
import gzip
import io
import json
import random

import numpy as np
import pandas as pd
import pytest

from hintfolio.readers import read_posts, read_prices

DAYS = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%y",
    "%Y%m%d",
    "%d-%b-%y",
    "%b %d, %Y",
    "%A %d %B %Y",
    "%Y/%m/%d",
]
CLOCKS = [" %H:%M:%S", " %I:%M:%S %p"]
HEADERS = [
    ("Date", "Symbol", "Close"),
    ("FECHA", "Símbolo", "Cierre"),
    ("日期", "代號", "收盤價"),
    ("<DATE>", "<TICKER>", "<CLOSE>"),
]


def written(rng, rows, separator):
    out = io.StringIO()
    if rng.random() < 0.3:
        out.write("Exported by some tool\n\n")
    quoting, end = rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]), rng.choice(["\n", "\r\n"])
    header, *body = rows
    body = body[:: rng.choice([1, -1])]
    body.insert(rng.randrange(len(body) + 1), rng.choice([[], [""] * len(header)]))
    order = rng.sample(range(len(header)), len(header))
    shuffled = [row and [row[place] for place in order] for row in [header, *body]]
    csv.writer(out, delimiter=separator, quoting=quoting, lineterminator=end).writerows(shuffled)
    data = out.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))
    return gzip.compress(data) if rng.random() < 0.2 else data


@pytest.mark.parametrize("seed", range(100))
def test_prices(saved, seed):
    rng = random.Random(seed)
    start, count = (
        pd.Timestamp("1960-01-01") + pd.Timedelta(days=rng.randrange(22_000)),
        rng.choice([25, 300]),
    )
    is_daily = rng.random() < 0.7
    times = pd.date_range(start, periods=count, freq="B" if is_daily else "17h").as_unit("us")
    spelling = rng.choice(DAYS) + ("" if is_daily else rng.choice(CLOCKS))
    walks = np.random.default_rng(seed).normal(0, 0.02, (count, 3)).cumsum(axis=0)
    digits = rng.choice([2, 4])
    wide = pd.DataFrame(np.exp(walks) * rng.choice([1, 900, 50_000]), times, ["AAA", "B.B", "C-C"]).round(
        digits
    )
    wide = wide.mask(np.random.default_rng(seed).random(wide.shape) < 0.1)
    point, thousands = rng.choice([(".", ""), (".", ","), (",", "."), (",", "\xa0"), (".", "'")])
    sign, gap = rng.choice(["{}", "${}", "{} €"]), rng.choice(["", "null", "N/A", "-", "NaN"])

    def number(value):
        marks = str.maketrans({".": point, ",": thousands})
        return gap if np.isnan(value) else sign.format(f"{value:,.{digits}f}".translate(marks))

    header = rng.choice(HEADERS)
    if rng.random() < 0.5:
        rows = [[header[0], *wide], *([f"{t:{spelling}}", *map(number, row)] for t, row in wide.iterrows())]
    else:
        rows = [
            header,
            *([f"{t:{spelling}}", name, number(v)] for name in wide for t, v in wide[name].items()),
        ]
    expected = wide.rename_axis("time").reset_index().melt("time", var_name="symbol", value_name="close")
    expected = expected.dropna().sort_values(["time", "symbol"], ignore_index=True)
    prices = read_prices(saved(written(rng, rows, rng.choice(",;\t|"))))
    pd.testing.assert_frame_equal(prices, expected, check_exact=True)


@pytest.mark.parametrize("seed", range(60))
def test_posts(saved, seed):
    rng = random.Random(seed)
    words = [
        "buy",
        "$AAA",
        '"so"',
        "a,b",
        "c;d",
        "e\tf",
        "g|h",
        "\n",
        "涨停",
        "🚀",
        "=1+1",
        "2020-01-02",
        "5'",
        "\\",
    ]
    count, zone = rng.choice([30, 250]), rng.choice(["UTC", "Asia/Seoul", "America/New_York"])
    seconds = sorted(rng.sample(range(1_585_000_000, 1_600_000_000), count))
    times = pd.to_datetime(seconds, unit="s", utc=True).as_unit("us")
    texts = [" ".join(["it", *rng.choices(words, k=rng.randrange(9))]) for _ in seconds]
    expected = pd.DataFrame({"time": times, "symbol": rng.choices(["AAA", "000538"], k=count), "text": texts})
    spelling = rng.choice(DAYS[:3]) + rng.choice(CLOCKS) + rng.choice(["", "%z"])
    stamps = rng.choice(
        [seconds, [second * 1000 for second in seconds], *[times.tz_convert(zone).strftime(spelling)] * 3]
    )
    header = rng.choice(
        [("time", "symbol", "text"), ("created_at", "Ticker", "body"), ("작성일", "종목코드", "내용")]
    )
    rows = [header, *zip(stamps, expected["symbol"], texts, strict=True)]
    records = [dict(zip(header, row, strict=True)) for row in rows[1:]]
    forms = [
        "\n".join(json.dumps(record, ensure_ascii=seed % 2) for record in records),
        json.dumps({"results": records}, indent=rng.choice([None, 2])),
        *[written(rng, rows, separator) for separator in ",;\t"],
    ]
    pd.testing.assert_frame_equal(read_posts(saved(rng.choice(forms)), tz=zone), expected)
