"""What momentum and carry do on 83 futures from 1985, beside the peers, all through the same account.

The defaults were chosen on the years before 2000, so the later ones are given on their own too.

    python -m benchmarks.futures [pooled] [small] [windows] [speed]
"""

import sys
import time
from functools import cache

import pandas as pd

import hintfolio as hf
from benchmarks.peers import SHARED, load_peer, show

FOLDER = SHARED / "data/futures"
BELIEFS = (hf.Momentum(), hf.Carry("basis"))
FIVE = (*BELIEFS, hf.Reversal(), hf.Symmetry(negates="basis"), hf.Monotonic("trend4"))
PRICES = cache(lambda: hf.read_prices(FOLDER / "prices.parquet", extra=["basis"]))


def study(learner=None):
    trading, instruments = hf.Trading(target_volatility=0.1), FOLDER / "instruments.csv"
    return hf.Study(PRICES(), learner=learner, instruments=instruments, trading=trading, start="1985", jobs=1)


def sharpe_ratios(arm):
    sharpe = load_peer("panels")["sharpe"]
    return {
        "1985 on": arm.metrics.sharpe,
        "to 1999": sharpe(arm.returns[:"1999"]),
        "2000 on": sharpe(arm.returns["2000":]),
    }


def peer_scores(small):
    peer = load_peer("panels")
    return peer["scores"](*peer["futures"]()[:2], small=small)


def peers(small):
    traded = PRICES().pivot(index="time", columns="symbol", values="close").notna()
    arms = {
        name: study().evaluate(scores.where(traded), gaps="hold")["strategy"]
        for name, scores in peer_scores(small).items()
    }
    return {f"peer: {name}": sharpe_ratios(arm) for name, arm in arms.items()}


def print_table(rows):
    print(pd.DataFrame(rows).T.to_string(float_format="{:.2f}".format), flush=True)


def compared(learner):
    """The two beliefs as one hint beside its controls, and then apart at earned trust."""
    result = study(learner).compare(BELIEFS[0] & BELIEFS[1])
    verdict, earned = result.verdict, study(learner).run(*BELIEFS)["strategy"]
    print(f"Against none: {verdict.label}, p = {verdict.p:.3f}. Against noise: {verdict.control.label}.")
    print("Trust at the end:", earned.trust.iloc[-1].round(2).to_dict())
    arms = {name: arm for name, arm in result.arms.items() if name != "moving-average"}
    return {name: sharpe_ratios(arm) for name, arm in (arms | {"earned trust": earned}).items()}


def pooled():
    alone = sharpe_ratios(study(hf.Bayes()).run(*BELIEFS)["strategy"])
    print_table(compared(hf.Auto()) | {"Bayes, earned trust": alone} | peers(small=False))


def small():
    print_table(compared(hf.Auto(schedule=hf.WalkForward(750, 252), pooled=False)) | peers(small=True))


def windows():
    """How the gain shrinks as the data grows."""
    years = {f"alone, {n} years": hf.WalkForward(250 * n, 252) for n in (1, 3)}
    years["alone, up to 10 years"] = hf.WalkForward(750, 252, expanding=True, longest=2500)
    years["alone, all years"] = hf.WalkForward(750, 252, expanding=True)
    learners = {name: hf.Bayes(schedule=schedule, pooled=False) for name, schedule in years.items()}
    learners |= {
        "pooled, 3 years": hf.Bayes(schedule=hf.WalkForward(750, 252)),
        "pooled, all years": hf.Bayes(),
    }
    rows = {}
    for name, learner in learners.items():
        arms = study(learner).compare(BELIEFS[0] & BELIEFS[1]).arms
        none, hinted = (arms[arm].metrics.sharpe for arm in ("none", "momentum+carry"))
        rows[name] = {"none": none, "momentum+carry": hinted, "gain": hinted - none}
    print_table(rows)


def speed():
    """CPU seconds on one thread. Ours are the whole of a study, with its checks, account and verdict."""

    def seconds(job):
        start = time.process_time()
        job()
        return time.process_time() - start

    peer = load_peer("panels")
    closes, carry, _ = peer["futures"]()
    study().run(*BELIEFS)  # compiles
    times = {
        "lightgbm peer": seconds(
            lambda: peer["learned"](*peer["POOLED"]["lightgbm"], closes, carry, small=False)
        ),
        "Bayes, two hints": seconds(lambda: study(hf.Bayes()).run(*BELIEFS)),
        "Auto, compare of two hints": seconds(lambda: study().compare(*BELIEFS)),
        "Auto, no hints": seconds(lambda: study().run()),
        "Auto, five hints": seconds(lambda: study().run(*FIVE)),
    }
    show(times)


if __name__ == "__main__":
    for part in (pooled, small, windows, speed):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
