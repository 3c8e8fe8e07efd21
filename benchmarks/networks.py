"""Networks trained per second through `Study.run`, beside tuned JAX on the same job.

The job is the peer's: committees of 32 21-8-1 networks, 500 days and their mirror images, 200 epochs.
Our time is the whole study's, with its features, scores, ledger and verdict. Neither side pays to compile.

    python -m benchmarks.networks
"""

import time
from statistics import median

import numpy as np
import pandas as pd

import hintfolio as hf
from benchmarks.peers import load_peer, show

REFIT = 126
WINDOWS = 20  # for each symbol, and there is a symbol for each core and one more


def our_rate(peer, jobs):
    bars, symbols = peer["INPUTS"] + peer["DAYS"] + WINDOWS * REFIT, peer["CORES"] + 1
    walks = np.random.default_rng(0).normal(0, 0.01, (bars, symbols)).cumsum(axis=0)
    prices = pd.DataFrame(np.exp(walks), pd.bdate_range("2000-01-03", periods=bars)).add_prefix("S")
    learner = hf.Net(
        hidden=peer["HIDDEN"],
        epochs=peer["EPOCHS"],
        committee=peer["MEMBERS"],
        features=hf.Returns(peer["INPUTS"]),
        schedule=hf.WalkForward(peer["DAYS"], REFIT),
    )
    began = time.perf_counter()
    study = hf.Study(prices, learner=learner, trading=hf.Trading(fill="close"), jobs=jobs)
    result = study.run(hf.Symmetry(), trust="fixed")
    seconds = time.perf_counter() - began
    windows = np.ceil(result["strategy"].scores.count() / REFIT).sum()
    return float(windows * peer["MEMBERS"] / seconds)


def measure(rounds=5):
    """Medians over `rounds`, in each of which the contenders take turns."""
    peer = load_peer("nets")
    cores = peer["CORES"]
    our_rate(peer, cores)
    turns = [(peer["jax_vmap"](), our_rate(peer, cores), our_rate(peer, 1)) for _ in range(rounds)]
    jax, ours, one_core = np.transpose(turns)
    return {
        "cores": cores,
        "networks per second": float(median(ours)),
        "JAX networks per second": float(median(jax)),
        "times JAX": float(median(ours / jax)),
        "times one core": float(median(ours / one_core)),
    }


def main():
    show(measure())


if __name__ == "__main__":
    main()
