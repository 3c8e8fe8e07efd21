"""The daily text classifier beside scikit-learn's, on StockNet's 22 busiest stocks.

    python -m benchmarks.text

Our time is all of `Study.run`: checking, filing, tokenising, the placebo, trading and the verdicts.
"""

import time
from statistics import median

import numpy as np
import pandas as pd

import hintfolio as hf
from benchmarks.peers import SHARED, load_peer, show

STOCKS = 22


def stocknet(days=None):
    """The busiest stocks' posts, and their prices over the first `days` days of posts."""
    posts = hf.read_posts(SHARED / "data/stocknet/posts.parquet")
    prices = hf.read_prices(SHARED / "data/stocknet/prices.parquet")
    dates = np.unique(prices["time"][prices["time"] >= posts["time"].min().tz_localize(None)])[:days]
    if days:
        posts = posts[posts["time"] < pd.Timestamp(dates[-1], tz="UTC")]
    symbols = posts["symbol"].value_counts().index[:STOCKS]
    prices = prices[prices["symbol"].isin(symbols) & prices["time"].isin(dates)]
    return prices, posts[posts["symbol"].isin(symbols)]


def timed_run(prices, posts, learner):
    """The seconds that a whole study takes, and its result."""
    began = time.perf_counter()
    trading = hf.Trading(fill="close", long_only=True)
    result = hf.Study(prices, posts=posts, calendar="XNYS", learner=learner, trading=trading).run()
    return time.perf_counter() - began, result


def measure(rounds=3):
    """Medians over `rounds`, in each of which the contenders take turns."""
    peer_seconds = load_peer("text")["seconds"]
    prices, posts = stocknet()
    raw = [pd.read_parquet(SHARED / f"data/stocknet/{name}.parquet") for name in ("prices", "posts")]
    symbols = list(prices["symbol"].unique())
    timed_run(prices, posts, hf.MaxEnt())
    turns = [(peer_seconds(*raw, symbols), timed_run(prices, posts, hf.MaxEnt())[0]) for _ in range(rounds)]
    theirs, ours = np.transpose(turns)
    return {
        "seconds": float(median(ours)),
        "scikit-learn seconds": float(median(theirs)),
        "times scikit-learn": float(median(theirs / ours)),
    }


def main():
    show(measure())


if __name__ == "__main__":
    main()
