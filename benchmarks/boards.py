"""The text and rule learners on simulated boards: what they find, what they imagine, and how they scale.

python -m benchmarks.boards
"""

import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import hintfolio as hf
from benchmarks.peers import show
from hintfolio.datasets import simulate_board
from hintfolio.datasets.board import DOWN_WORDS, UP_WORDS

LEARNERS = {"tone": hf.Tone(), "text": hf.MaxEnt(), "rules": hf.Rules(), "blend": hf.Blend()}
DRIFTS = {"flat": 0.0, "falling": -0.6, "rising": 0.6}


def run(board, learner):
    prices, posts = board
    trading = hf.Trading(long_only=True)
    return hf.Study(
        prices, posts=posts, calendar="XNYS", learner=learner, trading=trading, accept="too-good"
    ).run()


def planted(boards=50):
    """Shares of 500-day boards, and yearly returns, where words or a rule move prices by 0.4 deviations."""
    rows = []
    for seed in range(boards):
        text = run(simulate_board(500, words=0.4, seed=seed), hf.MaxEnt())
        rules = run(simulate_board(500, words=0, rule=0.4, seed=seed), hf.Rules())
        up, down = ({word for word, _ in table.rows} for table in text["strategy"].explanations["SIM1"])
        committee = rules["strategy"]
        singles = [committee.alone(member).metrics.yearly_return for member in range(committee.size)]
        commonest = committee.explanations["SIM1"][0].rows[0][0]
        rows.append(
            {
                "text helps": text.verdict.label == "helps",
                "text beats its placebo": text.verdicts["posts"].label == "helps",
                "planted words among the strongest": (len(up & {*UP_WORDS}) + len(down & {*DOWN_WORDS})) / 10,
                "rules help": rules.verdict.label == "helps",
                "commonest rule is on high volume": "volume is above" in commonest,
                "return of a committee": committee.metrics.yearly_return,
                "return of a single run": np.mean(singles),
                "committee beats its single runs": committee.metrics.yearly_return > np.mean(singles),
            }
        )
    return pd.DataFrame(rows).mean().to_dict()


def imagined(boards=400):
    """The share of 252-day boards with nothing planted that get a verdict other than inconclusive."""
    rows = []
    for seed in range(boards):
        row = {}
        for place, (trend, drift) in enumerate(DRIFTS.items()):
            board = simulate_board(252, words=0, drift=drift, seed=len(DRIFTS) * seed + place)
            for name, learner in LEARNERS.items():
                for question, verdict in run(board, learner).verdicts.items():
                    row[f"false verdicts: {name}, {trend}, {question}"] = verdict.label != "inconclusive"
        rows.append(row)
    return pd.DataFrame(rows).mean().sort_index().to_dict()


def scale():
    """Five million posts on 50 symbols over ten years, from Parquet files, in a process of its own."""
    with tempfile.TemporaryDirectory() as folder:
        _in_a_new_process(_write_large_board, Path(folder))
        figures = {}
        for name in ("tone", "blend", "auto"):
            figures |= _in_a_new_process(partial(_read_and_run, name), Path(folder))
        return figures


def growth():
    """What ten times the posts costs, and ten times the days past a full window."""
    full = hf.MaxEnt().schedule.longest

    def seconds(learner, days, posts_per_day, first_test=0):
        prices, posts = simulate_board(days, 2, posts_per_day=posts_per_day)
        start = prices["time"].unique()[first_test]
        times = []
        for _ in range(3):
            began = time.perf_counter()
            hf.Study(prices, posts=posts, calendar="XNYS", learner=learner, start=start).run()
            times.append(time.perf_counter() - began)
        return min(times)

    figures = {}
    for name in ("text", "rules"):
        learner = LEARNERS[name]
        figures[f"{name}: ten times the posts"] = seconds(learner, 500, 1000) / seconds(learner, 500, 100)
        short, long = (seconds(learner, full + days, 20, full) for days in (1000, 10_000))
        figures[f"{name}: ten times the days"] = long / short
    return figures


def _in_a_new_process(function, folder):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, folder).result()


def _write_large_board(folder):
    for name, frame in zip(("prices", "posts"), simulate_board(2520, 50, posts_per_day=40), strict=True):
        frame.to_parquet(folder / f"{name}.parquet")


def _read_and_run(name, folder):
    began = time.perf_counter()
    posts = hf.read_posts(folder / "posts.parquet")
    run((hf.read_prices(folder / "prices.parquet"), posts), LEARNERS.get(name))
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return {
        "million posts": len(posts) / 1e6,
        f"{name}: seconds to read them and run": time.perf_counter() - began,
        f"{name}: CPU seconds": usage.ru_utime + usage.ru_stime,
        f"{name}: peak GB": usage.ru_maxrss / 1e6,
    }


def measure():
    return planted() | imagined() | scale() | growth()


def main():
    for part in (planted, imagined, scale, growth):
        show(part())


if __name__ == "__main__":
    main()
