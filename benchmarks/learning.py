"""The share of the best possible Sharpe ratio that each learner captures, on simulated markets.

Every learner trades the same bars at the close, net of 2 bp, through the peers' own scoring. A share is
the mean Sharpe ratio over the markets, divided by that of the ideal position. `Net` has 8 members.
The defaults were chosen on seeds below 10,000; this reports on later ones.

    python -m benchmarks.learning [markets for each edge]
"""

import sys

import joblib
import numpy as np
import pandas as pd

import hintfolio as hf
from benchmarks.peers import load_peer

MAIN = ("trend", "reversal", "both", "non-monotone")
EDGES = {name: {"edge": name} for name in (*MAIN, "asymmetric", "dying", "wave")}
EDGES["contrary"] = {"edge": "both", "sharpe": -1.1}  # against momentum: trends reverse
FIRST_SEED = 10_000
FALSE_HINTS = {"false symmetry": hf.Symmetry().false(), "false momentum": hf.Momentum().false()}
AT_CLOSE = hf.Trading(fill="close")


def sharpe_ratios(held, closes):
    daily = load_peer("learners")["net_returns"](held, closes)
    return daily.mean() / daily.std() * 252**0.5


def one_market(edge, seed):
    market = hf.datasets.simulate_market(**{"sharpe": 1.1, **EDGES[edge]}, volatility=0.15, seed=seed)
    closes, best = (market.set_index("time")[column] for column in ("close", "best"))
    held = load_peer("learners")["positions"](closes)

    def ours(learner, *hints, trust="earned"):
        study = hf.Study(closes, learner=learner, trading=AT_CLOSE, jobs=1)
        return study.run(*hints, trust=trust)["strategy"].positions.iloc[:, 0]

    held["Auto, symmetry and momentum"] = ours(hf.Auto(), hf.Symmetry(), hf.Momentum())
    held["Auto"] = ours(hf.Auto())
    if edge in MAIN:
        for name, hint in FALSE_HINTS.items():
            for trust in ("fixed", "earned"):
                held[f"Auto, {name}, {trust}"] = ours(hf.Auto(), hint, trust=trust)
        net = hf.Net(committee=8)
        held["Net"] = ours(net)
        for name, hint in ("symmetry", hf.Symmetry()), ("false symmetry", hf.Symmetry().false()):
            held[f"Net, {name}, fixed"] = ours(net, hint, trust="fixed")
            held[f"Net, {name}, earned"] = ours(net, hint)
    held["best"] = best / best.abs().max()
    return sharpe_ratios(held, closes).fillna(0).rename((edge, seed))


def measure(markets=100):
    cases = [
        (edge, FIRST_SEED + 1000 * place + seed)
        for place, edge in enumerate(EDGES)
        for seed in range(markets)
    ]
    sharpe = pd.DataFrame(joblib.Parallel(-1)(joblib.delayed(one_market)(*case) for case in cases))
    sharpe.index = pd.Index([edge for edge, _ in cases])
    groups = {"main four": sharpe.loc[list(MAIN)]} | {edge: sharpe.loc[[edge]] for edge in EDGES}
    shares = pd.DataFrame({name: group.mean() / group["best"].mean() for name, group in groups.items()})
    main, share = groups["main four"], shares["main four"]
    shares.insert(1, "+-", 1.96 * (main - np.outer(main["best"], share)).sem() / main["best"].mean())
    shares.loc["best"] = {name: group["best"].mean() for name, group in groups.items()}

    kept = {}
    for pair in (name.removesuffix(", earned") for name in share.index if name.endswith(", earned")):
        none = share[pair.partition(",")[0]]
        kept[pair] = (share[f"{pair}, earned"] - none) / (share[f"{pair}, fixed"] - none)
    return shares.rename({"best": "(best Sharpe)"}), kept


def main():
    shares, kept = measure(*map(int, sys.argv[1:]))
    print(shares.to_string(float_format="{:.3f}".format, na_rep=""))
    for pair, share in kept.items():
        print(f"{pair}: earned trust keeps {share:.0%} of the hint's effect at fixed trust.")


if __name__ == "__main__":
    main()
