"""The CPU time and memory of the account, from positions to a verdict, on made-up markets.

python -m benchmarks.account [symbols bars ...]
"""

import resource
import sys
import time

import numpy as np
import pandas as pd

import hintfolio as hf
from hintfolio.account.book import Book
from hintfolio.account.fills import Quotes
from hintfolio.account.metrics import volatility
from hintfolio.account.timeline import Timeline
from hintfolio.evidence.difference import timing_of

SIZES = (20, 5000, 83, 10_000, 500, 5000)
TERMS = {"equal": {}, "neutral": {"allocation": "neutral"}, "risk": {"target_volatility": 0.1}}


def markets(symbols, bars):
    rng, days = np.random.default_rng(0), pd.bdate_range("1985", periods=bars).to_numpy("M8[us]")
    common = rng.normal(0, 0.007, bars)
    closes = (np.exp((common + rng.normal(0, 0.012, bars)).cumsum()) for _ in range(symbols))
    return [hf.Market(f"S{n:04}", days, close) for n, close in enumerate(closes)]


def measure(symbols, bars):
    """Seconds for what all arms share, and for one arm's book with its test of timing."""
    every = markets(symbols, bars)
    positions = tuple(hf.MovingAverage(50).scores(market) for market in every)
    for name, terms in TERMS.items():
        trading, seconds = hf.Trading(**terms), []
        began = time.process_time()
        timeline = Timeline.of([Quotes.of(market, trading, slice(0, 500)) for market in every])
        for _ in range(1 + max(2_000_000 // (symbols * bars), 1)):
            timing_of(book := Book(timeline, positions, trading))
            seconds.append(time.process_time() - began)
            began = time.process_time()
        yield {
            "symbols": symbols,
            "bars": bars,
            "allocation": name,
            "shared, s": seconds[0] - min(seconds[1:]),
            "an arm, s": min(seconds[1:]),
            "volatility": volatility(book),
            "peak, GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
        }


def main():
    sizes = [int(size) for size in sys.argv[1:]] or SIZES
    list(measure(30, 2000))  # compiles
    rows = [
        row for symbols, bars in zip(sizes[::2], sizes[1::2], strict=True) for row in measure(symbols, bars)
    ]
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:.4f}".format))


if __name__ == "__main__":
    main()
