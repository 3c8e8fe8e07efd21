"""Feed a reader damaged files. Anything but a frame or an `InputError` is a fault, and so is a hang.

python -m benchmarks.fuzz prices --minutes 10
"""

import argparse
import faulthandler
import gzip
import inspect
import io
import json
import random
import shutil
import sys
import tempfile
import time
import traceback
import warnings
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import xlwt

from hintfolio import readers
from hintfolio.data.checks import check_data, check_posts
from hintfolio.errors import InputError

READERS = {name.removeprefix("read_"): getattr(readers, name) for name in readers.__all__}
HANG_SECONDS = 30
PIECES = [
    *"\"',;\t|\n\r \x00\x1b[]{}:-+./\\%$€0",
    *(
        "",
        "nan",
        "inf",
        "null",
        "1e999",
        "-0",
        "9" * 25,
        "1,5",
        "1.234",
        "1.2M",
        "(3)",
        "\u202e",
        "٣",
        "²",
        "😀",
    ),
    *(
        "0000-00-00",
        "9999-12-31",
        "1600-01-01",
        "31/02/21",
        "03/04/05",
        "24:00",
        "99:99",
        "Z",
        "+99:99",
        "PM",
    ),
    *("2021-03-14 02:30", "2021-11-07 01:30", "1700000000", "-1700000000000", "45000.5", "20240131", "今天"),
    *(
        "Date",
        "Time",
        "Close",
        "Adj Close",
        "Ticker",
        "text",
        "title",
        "id",
        "arm",
        "position",
        '"data":',
        "\\ud83d",
    ),
]
OPTIONS = [
    *({"tz": zone} for zone in ("UTC", "America/New_York", "Asia/Kolkata", "Mars")),
    *({"date_format": f} for f in ("%d/%m/%Y", "%Y-%m-%d %H:%M:%S%z", "%y", "%Q%Y", "%s", "%m/%d/%y", "%Y%")),
    *({"encoding": name} for name in ("gbk", "utf-16", "latin-1", "hex", "nope")),
    *({"columns": {"time": column}} for column in (1, 2, 3, 99, "text")),
    *({"columns": {role: 2}} for role in ("symbol", "clock", "close", "text", "position", "id")),
    {"sheet": 1},
    {"unit": "value"},
    {"returns": "percent"},
]


def frames(kind: str) -> list[pd.DataFrame]:
    """Sound tables for the reader: long and wide, daily and intraday."""
    values = np.round(100 + np.random.default_rng(0).normal(size=30).cumsum(), 2)
    days = pd.bdate_range("2021-03-01", periods=30)
    hours = pd.date_range("2021-11-06 20:00", periods=30, freq="h", tz="America/New_York")
    symbols = ["AAA", "000538"] * 15
    words = [f'$AAA, "up" {n}\n涨 😀' for n in range(30)]
    rest = {
        "prices": [
            {"Open": values, "High": values + 1, "Low": values - 1, "Close": values, "Volume": range(30)},
            {"Ticker": symbols, "Close": values, "Adj Close": values / 2},
            {"AAA": values, "BBB": values * 20},
            {"PERMNO": 7, "PRC": -values, "CFACPR": [2, 1] * 15},
        ],
        "posts": [
            {"id": range(30), "symbol": symbols, "text": words},
            {"title": words, "body": words[::-1]},
            {"text": words, "edited": ["false", "1700000000"] * 15, "tone": values / 200},
        ],
        "positions": [
            {"symbol": symbols, "arm": "none", "score": values / 200, "position": 1.0},
            {"AAA": values / 200, "BBB": -1},
            {"signal": values > 100, "positions": [1, 0] * 15},
            {"Type": ["Entry long", "Exit long"] * 15, "Signal": "Open", "Price": values},
            {"pair": symbols, "open_date": days, "close_date": hours, "is_short": False},
        ],
        "weights": [{"symbol": symbols, "weight": values / 200}],
        "returns": [
            {"return": values / 1000 - 0.1},
            {"NAV": values},
            {"symbol": symbols, "ret": values / 1000 - 0.1},
        ],
        "table": [{"known_at": days, "x": values}, {"symbol": symbols, "x": values, "y": [1, None] * 15}],
        "instruments": [{"symbol": range(30), "cost": "1bp", "multiplier": values, "name": words}],
        "held": [{"symbol": symbols, "side": "short", "units": values}],
        "words": [{"word": words, "claim": "bullish"}, {"Word": words, "Positive": values, "Negative": 100}],
    }[kind]
    times = [
        days,
        hours,
        hours.as_unit("s").asi8,
        days.strftime("%d/%m/%Y"),
        hours.strftime("%b %d %y %I:%M %p"),
    ]
    return [pd.DataFrame({"Date": time, **columns}) for time in times for columns in rest]


def saved(frame: pd.DataFrame, rng: random.Random) -> bytes:
    """The table as one of the kinds of file."""
    out = io.BytesIO()
    form = rng.choice(["csv"] * 6 + ["text", "json", "lines", "lines", "parquet", "feather", "xlsx", "xls"])
    if form == "csv":
        separator = rng.choice(",;\t|")
        mark = "," if separator == ";" else "."
        text = frame.to_csv(sep=separator, decimal=mark, index=rng.random() < 0.2, header=rng.random() < 0.8)
        return text.encode(rng.choice(["utf-8"] * 4 + ["utf-8-sig", "utf-16"]))
    if form == "text":
        return frame.to_string(index=False).encode()
    if form in ("json", "lines"):
        records = frame.astype(str).to_dict("records")
        if rng.random() < 0.3:
            records = [record | {"entities": {"symbols": [{"text": "aaa"}]}} for record in records]
        page = json.dumps(rng.choice([records, {"data": records}, frame.astype(str).to_dict()]))
        return (page if form == "json" else "\n".join(map(json.dumps, records))).encode()
    if form == "parquet":
        frame.to_parquet(out, compression=None)
    elif form == "feather":
        frame.astype(str).to_feather(out)
    elif form == "xlsx":
        frame.astype(str).to_excel(out, index=False)
    else:
        book = xlwt.Workbook()
        sheet = book.add_sheet("Data")
        for (row, column), cell in np.ndenumerate(np.vstack([frame.columns, frame.astype(str)])):
            sheet.write(row, column, cell)
        book.save(out)
    return out.getvalue()


def with_odd_cells(frame: pd.DataFrame, rng: random.Random) -> pd.DataFrame:
    frame = frame.iloc[: rng.choice([0, 1, 2, 30, 30, 30, 30])].copy()
    for _ in range(rng.randrange(3)):
        name = rng.choice(list(frame.columns))
        piece = rng.choice([piece for piece in PIECES if piece.isprintable()])
        if rng.random() < 0.3 and piece not in frame:
            frame = frame.rename(columns={name: piece})
        elif len(frame):
            frame[name] = frame[name].astype(str)
            frame.loc[frame.index if rng.random() < 0.3 else rng.randrange(len(frame)), name] = piece
    return frame


def damaged(data: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.choice([0, 0, 0, 1, 1, 2, 10])):
        start = rng.randrange(min(len(data), rng.choice([80, 10**6])) + 1)
        stop = start + rng.choice([0, 1, 1, 4, 30])
        piece = rng.choice(
            [
                rng.choice(PIECES).encode(),
                rng.randbytes(stop - start),
                data[start:stop] * rng.choice([0, 2, 99]),
            ]
        )
        data = data[:start] + piece + (b"" if rng.random() < 0.03 else data[stop:])
    return data


def packed(data: bytes, rng: random.Random) -> bytes:
    if rng.random() < 0.5:
        return gzip.compress(data, mtime=0)
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("inner.csv", data)
    return out.getvalue()


def attempt(kind: str, path: Path, options: dict) -> str:
    """What came of reading the file, and of checking what was read."""
    try:
        taken = inspect.signature(READERS[kind]).parameters
        frame = READERS[kind](path, **{name: value for name, value in options.items() if name in taken})
        assert "time" not in frame or frame["time"].is_monotonic_increasing
        json.dumps(getattr(frame, "attrs", {}))
        if kind in ("prices", "posts"):
            (check_data if kind == "prices" else check_posts)(frame)
    except InputError:
        return "refused"
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a panic in a library is no Exception
        ours = [call for call in traceback.extract_tb(error.__traceback__) if "hintfolio" in call.filename]
        where = f"{Path(ours[-1].filename).name}:{ours[-1].lineno}" if ours else "the result"
        return f"FAULT {type(error).__name__} at {where}"
    return "read"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reader", choices=READERS)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    warnings.simplefilter("error")
    faulthandler.enable()
    rng, tables = random.Random(arguments.seed), frames(arguments.reader)
    case = Path(tempfile.mkdtemp(prefix="fuzz-")) / "case"
    print(f"If the process ends early, the file that ended it is {case}.", flush=True)
    outcomes: Counter[str] = Counter()
    end = time.monotonic() + 60 * arguments.minutes
    while time.monotonic() < end:
        data = damaged(saved(with_odd_cells(rng.choice(tables), rng), rng), rng)
        case.write_bytes(damaged(packed(data, rng), rng) if rng.random() < 0.1 else data)
        options = ({"tz": "America/New_York", "lag": "1mo"} if rng.random() < 0.6 else {}) | (
            rng.choice(OPTIONS) if rng.random() < 0.3 else {}
        )
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        outcome = attempt(arguments.reader, case, options)
        faulthandler.cancel_dump_traceback_later()
        outcomes[outcome] += 1
        if outcome.startswith("FAULT") and outcomes[outcome] == 1:
            kept = shutil.copy(case, case.with_name(f"fault-{outcomes.total()}"))
            print(outcome, kept, options, flush=True)
    print(f"{outcomes.total():,} files:", dict(outcomes))
    return int(any(outcome.startswith("FAULT") for outcome in outcomes))


if __name__ == "__main__":
    sys.exit(main())
