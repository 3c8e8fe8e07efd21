"""The readers against a bare polars read that parses the dates, and how soon each limit refuses a file.

python -m benchmarks.reading [--rows 10000000] [--posts 1000000] [--only speed|folders|limits|checks]
"""

import argparse
import gzip
import io
import json
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl

from hintfolio.data.checks import check_data
from hintfolio.readers import limits, read_posts, read_prices

REPEATS = 3
BARS = 5000  # a symbol

# Each refusal runs in a process of its own, so that its peak of memory is its own.
REFUSAL = """
import json, sys, time
start = time.perf_counter()
from hintfolio import InputError, read_prices
try:
    read_prices(sys.argv[1])
    message = "NOT REFUSED"
except InputError as error:
    message = str(error)
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps([time.perf_counter() - start, peak / 1024, message]))
"""


def prices(rows: int) -> pl.DataFrame:
    """Daily bars, one symbol after another."""
    rng, count = np.random.default_rng(0), max(rows // BARS, 1)
    close = 100 * np.exp(rng.normal(0, 0.01, (count, BARS)).cumsum(axis=1)).ravel()
    return pl.DataFrame(
        {
            "date": np.tile(np.busday_offset("2000-01-03", np.arange(BARS)), count),
            "symbol": pl.Series([f"S{n:04}" for n in range(count)]).gather(np.arange(count).repeat(BARS)),
            **{name: (close * f).round(4) for name, f in {"open": 1.001, "high": 1.01, "low": 0.99}.items()},
            "close": close.round(4),
            "volume": rng.integers(1000, 10_000_000, len(close)),
        }
    )


def posts(rows: int) -> pl.DataFrame:
    """Posts of 15 words in no order of time, with emoji and Chinese among the words."""
    rng = np.random.default_rng(0)
    words = pl.Series([f"word{n}" for n in range(5000)] + ["🚀", "涨停", "so,", '"buy"'] * 20)
    text = pl.select(
        pl.concat_str(
            [words.gather(rng.integers(len(words), size=rows)).alias(str(n)) for n in range(15)],
            separator=" ",
        )
    )
    seconds = 1_500_000_000 + rng.integers(0, 200_000_000, rows)
    return pl.DataFrame(
        {
            "time": pl.from_epoch(pl.Series(seconds)).dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
            "symbol": pl.Series([f"S{n}" for n in range(50)]).gather(rng.integers(50, size=rows)),
            "text": text.to_series(),
        }
    )


def timed(read: Callable[[Path], object], path: Path) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    read(path)
    return time.perf_counter() - wall, time.process_time() - cpu


def bare_csv(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, try_parse_dates=True)


def bare_lines(path: Path) -> pl.DataFrame:
    return pl.read_ndjson(path).with_columns(pl.col("time").str.to_datetime(time_zone="UTC"))


def speed(folder: Path, rows: int, post_rows: int) -> None:
    bars, board = prices(rows), posts(post_rows)
    jobs = [
        ("prices by symbol.csv", bars.write_csv, read_prices, bare_csv),
        (
            "prices by date.csv",
            lambda path: bars.sort("date", "symbol").write_csv(path),
            read_prices,
            bare_csv,
        ),
        ("posts.csv", board.write_csv, read_posts, bare_csv),
        ("posts.jsonl", board.write_ndjson, read_posts, bare_lines),
    ]
    print(f"{'':22}{'ours':>8}{'polars':>9}{'ratio':>7}{'of CPU time':>13}")
    for name, write, ours, bare in jobs:
        write(folder / name)
        runs = np.array([[timed(read, folder / name) for read in (ours, bare)] for _ in range(REPEATS)])
        (wall, cpu), (bare_wall, bare_cpu) = runs.min(axis=0)
        print(
            f"{name:22}{wall:7.2f}s{bare_wall:8.2f}s{wall / bare_wall:7.1f}{cpu / bare_cpu:13.1f}", flush=True
        )
        (folder / name).unlink()


def folders(folder: Path) -> None:
    """A file for each symbol, with a year or ten years of daily bars."""
    print("\nMilliseconds a file, in folders of:")
    for bars, count in ((250, 500), (250, 2000), (2500, 500)):
        own, table = folder / f"{bars}-{count}", prices(BARS).drop("symbol").head(bars)
        own.mkdir()
        for symbol in range(count):
            table.with_columns(pl.col(pl.Float64).add(symbol).round(4)).write_csv(own / f"S{symbol}.csv")
        wall, cpu = min(timed(read_prices, own) for _ in range(2))
        print(f"{count:5} files of {bars:4} bars{1000 * wall / count:6.2f} ({1000 * cpu / count:.2f} of CPU)")


def past_the_limits(folder: Path) -> Iterator[Path]:
    def saved(name: str, data: bytes) -> Path:
        (folder / name).write_bytes(data)
        return folder / name

    with saved("huge.csv", b"date,close\n").open("ab") as huge:
        huge.truncate(limits.FILE_BYTES + 1)
    yield folder / "huge.csv"
    rows = b"2024-01-31,100.5\n" * 1_000_000
    yield saved("bomb.csv.gz", gzip.compress(rows) * 600)
    # This one shrinks no more than real files do, so only its size gives it away.
    varied = gzip.compress(b"".join(b"2024-01-31,%d\n" % n * 6 for n in range(100_000)))
    yield saved("mild-bomb.csv.gz", varied * 450)
    with zipfile.ZipFile(folder / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for member in range(30):
            archive.writestr(f"{member}.csv", rows)
    yield folder / "bomb.zip"
    yield saved("long-line.csv", b"date,close\n" + b"1" * 50 * limits.LINE_BYTES)
    yield saved(
        "columns.csv",
        b"date" + b",x" * 10 * limits.COLUMNS + (b"\n2024-01-31" + b",1" * 10 * limits.COLUMNS) * 20,
    )
    yield saved("deep.json", b'{"data":' + b"[" * 50_000_000)
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD1048576"] = "date", 1
    book.save(out)
    yield saved("far-corner.xlsx", out.getvalue())


def refusals(folder: Path) -> None:
    print("\nRefusals, with the import (Linux only):")
    for path in past_the_limits(folder):
        seconds, peak, message = json.loads(subprocess.check_output([sys.executable, "-c", REFUSAL, path]))
        print(f"{seconds:5.1f} s {peak:5.0f} MB  {message:.100}", flush=True)
        path.unlink()


def false_and_missed_stops(walks: int = 1000, bars: int = 2500) -> None:
    """How often the checks stop a sound random walk of closes, and one with a split planted in it."""
    rng, ratios = np.random.default_rng(0), (1, 2, 3, 10, 0.5)
    days = np.tile(pd.bdate_range("2000-01-03", periods=bars), walks)
    frame = pd.DataFrame({"time": days, "symbol": np.arange(walks).repeat(bars)})
    print(f"\nShare of {walks} walks of {bars} bars that are stopped, by the split's ratio (1 is none):")
    print(f"{'':24}" + "".join(f"{ratio:>8}" for ratio in ratios))
    for freedom, daily in ((4, 0.01), (3, 0.01), (4, 0.02), (3, 0.02), (3, 0.03)):
        moves = rng.standard_t(freedom, (walks, bars)) * daily * np.sqrt(1 - 2 / freedom)
        is_before = np.arange(bars) < rng.integers(1, bars, (walks, 1))
        closes = (np.exp(moves.cumsum(axis=1)) * np.where(is_before, ratio, 1) for ratio in ratios)
        found = (check_data(frame.assign(close=close.ravel())) for close in closes)
        shares = [len({f.symbol for f in findings if f.blocking}) / walks for findings in found]
        label = f"Student t({freedom}), {daily:.0%} a day"
        print(f"{label:24}" + "".join(f"{share:8.1%}" for share in shares))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--only", choices=["speed", "folders", "limits", "checks"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.only in (None, "speed"):
            speed(Path(folder), arguments.rows, arguments.posts)
        if arguments.only in (None, "folders"):
            folders(Path(folder))
        if arguments.only in (None, "limits"):
            refusals(Path(folder))
    if arguments.only in (None, "checks"):
        false_and_missed_stops()


if __name__ == "__main__":
    main()
