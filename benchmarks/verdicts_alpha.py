"""How often the verdicts on alpha and on timing say "helps" of slow rules, on markets with no edge.

Trading is free, as costs could only hide a false verdict.

    python -m benchmarks.verdicts_alpha [markets for each case]
"""

import sys

import joblib
import numpy as np
import pandas as pd

import hintfolio as hf

RISING, FALLING = {"drift": 0.4}, {"drift": -0.4}
TEN = {"symbols": 10, "correlation": 0.5}
LONG_ONLY, NEUTRAL, RISK = {"long_only": True}, {"allocation": "neutral"}, {"target_volatility": 0.1}
# The market, whether the rule follows the trend (1) or opposes it (-1), and the terms.
CASES = {
    "one symbol": ({}, 1, {}),
    "one symbol, rising": (RISING, 1, {}),
    "one symbol, rising, against the trend": (RISING, -1, LONG_ONLY),
    "one symbol, falling": (FALLING, 1, LONG_ONLY),
    "one symbol, falling, against the trend": (FALLING, -1, {}),
    "ten symbols, rising": (TEN | RISING, 1, LONG_ONLY),
    "ten symbols, rising, against the trend": (TEN | RISING, -1, {}),
    "ten symbols, falling": (TEN | FALLING, 1, {}),
    "ten symbols, rising, neutral": (TEN | RISING, 1, NEUTRAL),
    "ten symbols, rising, at a target": (TEN | RISING, 1, RISK),
    "ten independent wild symbols, rising": ({"symbols": 10, "volatility": 0.6} | RISING, 1, {}),
    "ten symbols, rising, by month": (TEN | {"drift": 0.15, "bars": 7560}, 1, {}),
}


def helps(case, seed):
    market, side, terms = CASES[case]
    seed += 1000 * list(CASES).index(case)
    prices = hf.datasets.simulate_market(**{"edge": "none", "volatility": 0.2, **market}, seed=seed)
    closes, bars = prices.pivot(index="time", columns="symbol", values="close"), 200
    if case.endswith("by month"):
        closes, bars = closes.resample("BME").last(), 10
    positions = side * np.sign(closes - closes.rolling(bars).mean())
    study = hf.Study(closes, trading=hf.Trading("0bp", **terms), accept=["split", "spike", "too-good"])
    return {name: verdict.label == "helps" for name, verdict in study.evaluate(positions).verdicts.items()}


def measure(markets=200):
    with joblib.Parallel(-1) as parallel:
        runs = {
            case: parallel(joblib.delayed(helps)(case, seed) for seed in range(markets)) for case in CASES
        }
    shares = pd.DataFrame({case: pd.DataFrame(found).mean() for case, found in runs.items()}).T
    shares.loc["all"] = shares.mean()
    return shares


def main():
    print(measure(*map(int, sys.argv[1:2])).to_string(float_format="{:.1%}".format))


if __name__ == "__main__":
    main()
