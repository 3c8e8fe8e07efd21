"""Evolved rules beside DEAP's: 200 runs of 252 days on each of StockNet's 22 busiest stocks.

    python -m benchmarks.rules

Our time is all of `Study.run`. With posts that includes tokenising them and evolving the placebo's runs,
which are counted only where a figure says so.
DEAP is handed its table of ratios, and is credited with every core.
"""

from statistics import median

import numpy as np

import hintfolio as hf
from benchmarks.peers import load_peer, show
from benchmarks.text import stocknet, timed_run

COMMITTEE, DAYS = 200, 252


def our_rate(prices, posts):
    seconds, result = timed_run(prices, posts, hf.Rules(COMMITTEE))
    # A stock whose posts start late has fewer days, and counts for that share of a run.
    full_runs = result["strategy"].scores.count().sum() / (DAYS - hf.Rules().schedule.train)
    return COMMITTEE * full_runs / seconds


def measure(rounds=5):
    """Medians over `rounds`, in each of which the contenders take turns."""
    peer_rate = load_peer("rules")["rate"]
    prices, posts = stocknet(DAYS)
    our_rate(prices, posts)
    turns = [(peer_rate(), our_rate(prices, posts), our_rate(prices, None)) for _ in range(rounds)]
    deap, with_posts, volume_alone = np.transpose(turns)
    return {
        "runs per second": float(median(with_posts)),
        "runs per second on volume alone": float(median(volume_alone)),
        "DEAP runs per second": float(median(deap)),
        "times DEAP": float(median(with_posts / deap)),
        "times DEAP, counting the placebo's runs": float(median(2 * with_posts / deap)),
        "times DEAP on volume alone": float(median(volume_alone / deap)),
    }


def main():
    show(measure())


if __name__ == "__main__":
    main()
