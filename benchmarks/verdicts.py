"""How often a verdict speaks on markets with no edge, and how often it finds a planted one.

With costs, an arm that trades more really does lose and "hurts" can be right, so free trading is shown too.

    python -m benchmarks.verdicts [markets for each case; the strong edge takes a quarter as many]
"""

import sys

import joblib
import numpy as np
import pandas as pd

import hintfolio as hf

NET = hf.Net(committee=2, epochs=60)
# The market, and the learner for `run`.
NO_EDGE = {
    "one symbol": ({}, NET),
    "10 correlated symbols": ({"symbols": 10, "correlation": 0.7, "bars": 900}, NET),
    "80 test bars": ({"bars": 600}, NET),
    "20 years": ({"bars": 5040}, NET),
    "slow rule": ({"bars": 2520}, hf.MovingAverage(200)),
    "rising 40% a year": ({"drift": 0.4, "volatility": 0.2}, NET),
    "falling 40% a year": ({"drift": -0.4, "volatility": 0.2}, NET),
    "slow rule, rising": ({"drift": 0.4, "volatility": 0.2}, hf.MovingAverage(100)),
    "slow rule, falling": ({"drift": -0.4, "volatility": 0.2}, hf.MovingAverage(100)),
    "slow rule, 20 wild symbols": ({"symbols": 20, "volatility": 0.6}, hf.MovingAverage(200)),
    "very fat tails": ({"tails": 3}, NET),
    "Auto": ({}, hf.Auto(committee=2)),
}
# A hint has most to add where the window is short.
ONE_YEAR = hf.Net(committee=2, schedule=hf.WalkForward(250))
CASES = NO_EDGE | {"strong edge": ({"edge": "both", "sharpe": 2, "symbols": 24, "bars": 2520}, ONE_YEAR)}
TEN_HINTS = [
    hf.Symmetry(),
    hf.Odd("trend1"),
    hf.Range(-0.3, 0.3),
    hf.Invariance(np.fliplr),
    hf.Monotonic("trend1", "down"),
    *(hf.Monotonic(f"trend{half_life}") for half_life in (1, 2, 4, 8, 16)),
]


def study(case, seed, learner=None, cost="2bp"):
    market, own = CASES[case]
    seed = 1000 * list(CASES).index(case) + seed
    prices = hf.datasets.simulate_market(**{"bars": 1500, "edge": "none", **market}, seed=seed)
    trading = hf.Trading(cost=cost, fill="close", long_only=case == "slow rule, falling")
    return hf.Study(prices, learner=learner or own, trading=trading, accept=["split", "spike"], jobs=1)


def label(command, case, seed, cost="2bp"):
    if command == "run":
        return study(case, seed, cost=cost).run().verdict.label
    takes_hints = CASES[case][1].refusal(hf.Symmetry()) is None
    return study(case, seed, None if takes_hints else NET, cost).compare(hf.Symmetry()).verdict.label


def any_of_ten_helps(seed):
    result = study("one symbol", seed).compare(*TEN_HINTS)
    return any(verdict.label == "helps" for verdict in result.verdicts.values())


def measure(markets=200):
    with joblib.Parallel(-1) as parallel:

        def share(command, case, cost):
            count = markets if case in NO_EDGE else markets // 4
            jobs = (joblib.delayed(label)(command, case, seed, cost) for seed in range(count))
            labels = np.array(parallel(jobs))
            return np.mean(labels != "inconclusive" if case in NO_EDGE else labels == "helps")

        shares = pd.DataFrame(
            {
                f"{command}, {cost}": {case: share(command, case, cost) for case in CASES}
                for command in ("run", "compare")
                for cost in ("0bp", "2bp")
            }
        )
        shares.loc["all with no edge"] = shares.loc[list(NO_EDGE)].mean()
        helped = parallel(joblib.delayed(any_of_ten_helps)(seed) for seed in range(markets))
        shares.loc["any of ten hints helps", "compare, 2bp"] = np.mean(helped)
    return shares


def main():
    print(measure(*map(int, sys.argv[1:2])).to_string(float_format="{:.1%}".format, na_rep=""))


if __name__ == "__main__":
    main()
