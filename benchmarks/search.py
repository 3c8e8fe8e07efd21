"""A search: its false verdicts, its power, its p beside arch's, and its speed beside vectorbt's.

python -m benchmarks.search [luck | power | arch | speed]
"""

import os
import sys
import tempfile
import time
from statistics import NormalDist, median

import numpy as np

import hintfolio as hf
from benchmarks.commands import run_alone
from benchmarks.peers import show

MARKETS, TEN_YEARS = 200, 2520 + 204
HUNDRED = hf.vary(hf.MovingAverage(), n=range(6, 205, 2))
WINDOWS = range(2, 1002)


def luck():
    searched = uncorrected = in_a_folder = 0
    for seed in range(MARKETS):
        prices = hf.datasets.simulate_market(TEN_YEARS, edge="none", seed=seed)
        result = hf.Study(prices, jobs=1).search(HUNDRED)
        searched += result.verdict.label == "helps"
        uncorrected += result.study.run().verdict.label == "helps"
        with tempfile.TemporaryDirectory() as folder:
            runs = [
                hf.Study(prices, learner=hf.MovingAverage(n), trials=folder).run() for n in range(10, 201, 10)
            ]
            best = max(runs, key=lambda run: run["strategy"].metrics.sharpe)
            in_a_folder += best.study.run().verdict.label == "helps"
    return {
        'best of 100 "helps"': searched / MARKETS,
        "the same, uncorrected": uncorrected / MARKETS,
        "best of 20 in a folder, run again": in_a_folder / MARKETS,
    }


def trending(seed, bars=TEN_YEARS, length=40, sharpe=1.3):
    """A market in which one moving average has that Sharpe ratio before costs."""
    prices = hf.datasets.simulate_market(bars, edge="none", seed=seed)
    close, noise = np.ones(bars), np.random.default_rng(seed).normal(0, 0.01, bars)
    for bar in range(length + 1, bars):
        side = np.sign(close[bar - 2] - close[bar - 1 - length : bar - 1].mean())  # filled a bar later
        close[bar] = close[bar - 1] * (1 + noise[bar] + 0.01 * side * sharpe / 252**0.5)
    return prices[["time", "symbol"]].assign(close=close)


def power():
    found = by_bonferroni = 0
    for seed in range(MARKETS):
        result = hf.Study(trending(seed), jobs=1).search(HUNDRED)
        found += result.verdict.label == "helps"
        by_bonferroni += result.leaderboard["t"].iloc[0] > NormalDist().inv_cdf(1 - 0.025 / len(HUNDRED))
    return {"found": found / MARKETS, "found by Bonferroni's rule": by_bonferroni / MARKETS}


def arch():
    """The reality check is one-sided, so it is given each variant and its mirror image."""
    from arch.bootstrap import RealityCheck

    ours, theirs = [], []
    for seed in range(30):
        result = hf.Study(trending(seed, sharpe=0.5), trading=hf.Trading(cost="0bp")).search(HUNDRED)
        leads = np.column_stack([entry.difference.net for entry in result.search.entries.values()])
        check = RealityCheck(np.zeros(len(leads)), np.hstack([leads, -leads]), block_size=5, seed=0)
        check.compute()
        ours.append(result.leaderboard["p"].min())
        theirs.append(check.pvalues["upper"])
    gaps = np.abs(np.subtract(ours, theirs))
    return {
        "correlation of p": np.corrcoef(ours, theirs)[0, 1],
        "median gap": np.median(gaps),
        "largest": gaps.max(),
    }


def ours_seconds():
    prices = hf.datasets.simulate_market(5040, symbols=20, edge="none", seed=7)
    str(hf.Study(prices).search(hf.vary(hf.MovingAverage(), n=[5, 6])))
    began = time.perf_counter()
    result = hf.Study(prices).search(hf.vary(hf.MovingAverage(), n=WINDOWS))
    assert len(result.leaderboard) == len(WINDOWS)
    return time.perf_counter() - began


def vectorbt_seconds():
    import vectorbt as vbt

    prices = hf.datasets.simulate_market(5040, symbols=20, edge="none", seed=7)
    closes = prices.pivot(index="time", columns="symbol", values="close")

    def sweep(windows):
        average = vbt.MA.run(closes, list(windows))
        above, below = average.close_above(average.ma), average.close_below(average.ma)
        portfolio = vbt.Portfolio.from_signals(closes, above, below, direction="both", fees=2e-4, freq="1D")
        return portfolio.sharpe_ratio()

    sweep([5, 6])
    began = time.perf_counter()
    for first in range(0, len(WINDOWS), 100):  # in parts, which is faster than at once and fits in memory
        sweep(WINDOWS[first : first + 100])
    return time.perf_counter() - began


def speed():
    def alone(name):
        printed, _, megabytes = run_alone(
            ["-c", f"from benchmarks.search import *; print({name}())"], os.curdir
        )
        return float(printed), megabytes

    runs = [(*alone("ours_seconds"), *alone("vectorbt_seconds")) for _ in range(3)]
    ours, our_memory, theirs, their_memory = map(median, zip(*runs, strict=True))
    return {
        "seconds": ours,
        "MB": our_memory,
        "vectorbt, seconds": theirs,
        "vectorbt, MB": their_memory,
        "times as fast": theirs / ours,
    }


if __name__ == "__main__":
    for part in (luck, power, arch, speed):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            show(part())
