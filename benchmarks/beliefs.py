"""Beliefs on monthly data, how well trust is calibrated, and how often the demo falls as it should.

python -m benchmarks.beliefs [monthly] [calibration] [demo]
"""

import sys

import numpy as np
import pandas as pd

import hintfolio as hf
from benchmarks.peers import SHARED, show
from hintfolio.papers.demo import short_histories

FIRST_SEED = 20_000  # no default was chosen on these


def last_year(market):
    close = market.frame["close"]
    return np.tanh(close / close.shift(12) - 1)


def monthly():
    """49 industries from 1970 as a neutral book, and the equity premium with its two beliefs."""
    industries = hf.read_prices(SHARED / "data/monthly/industries.parquet")
    neutral = hf.Trading(allocation="neutral", cost="10bp", fill="close")
    premium = hf.read_prices(SHARED / "data/monthly/equity_premium.csv", extra=["dp"])
    beliefs = hf.Monotonic("dp"), hf.Range(0, 1)

    def ranked(*hints, learner=None):
        return hf.Study(industries, learner=learner, trading=neutral, start="1970", jobs=1).run(*hints)

    timed = hf.Study(premium, trading=hf.Trading(fill="close"), jobs=1)
    results = {
        "industries, no hints": ranked(),
        "industries, momentum": ranked(hf.Momentum()),
        "industries, the 12-month rule": ranked(learner=last_year),
        "industries, resembles it": ranked(hf.Resembles(last_year)),
        "premium, no hints": timed.run(),
        "premium, earned trust": timed.run(*beliefs),
        "premium, fixed trust": timed.run(*beliefs, trust="fixed"),
    }
    show({f"{name} ({own.verdict.label})": own["strategy"].metrics.sharpe for name, own in results.items()})
    fixed = results["premium, fixed trust"]
    show(
        {
            "premium, held": fixed["hold"].metrics.sharpe,
            "short": (fixed["strategy"].positions < 0).mean().item(),
        }
    )


def calibration(markets=300):
    """Momentum is true in two markets of three. Where it is false, trends reverse or there is no edge."""
    rows = []
    for number in range(markets):
        sharpe = (0.7, 0.7, -0.7, 0.7, 0.7, 0.0)[number % 6]
        prices = hf.datasets.simulate_market(sharpe=sharpe, volatility=0.15, seed=FIRST_SEED + number)
        study = hf.Study(
            prices, learner=hf.Bayes(), trading=hf.Trading(fill="close"), accept=["split", "spike"], jobs=1
        )
        trust = study.run(hf.Momentum())["strategy"].trust["momentum"]
        rows += [(value, sharpe > 0) for value in trust.iloc[::252]]
    table = pd.DataFrame(rows, columns=["trust", "true"])
    bands = pd.cut(table["trust"], [0, 0.2, 0.4, 0.6, 0.85, 0.95, 1])
    print(
        table.groupby(bands, observed=True)
        .agg(cases=("true", "size"), trust=("trust", "mean"), true=("true", "mean"))
        .round(2)
    )


def demo(markets=40):
    rows = []
    for seed in range(FIRST_SEED, FIRST_SEED + markets):
        result = short_histories(seed, jobs=1, accept=["split", "spike"]).compare(
            hf.Momentum(), hf.Reversal()
        )
        verdict = result.verdicts["momentum"]
        outcome = {
            "momentum beats none": verdict.effect > 0,
            "momentum beats its noise": verdict.control.effect > 0,
            'both say "helps"': verdict.label == verdict.control.label == "helps",
            "reversal ends under 1/3": result["reversal"].trust.iloc[-1, 0] < 1 / 3,
        }
        rows.append(outcome)
    show(pd.DataFrame(rows).mean())


if __name__ == "__main__":
    for part in (monthly, calibration, demo):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
