"""What the data checks, the plausibility check and the audit cost, in CPU seconds.

python -m benchmarks.checks
"""

import time

import numpy as np
import pandas as pd

import hintfolio as hf
from hintfolio.audit.plausibility import doubts_about_prices, doubts_about_skill


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def by_symbols(count):
    study = hf.Study(hf.datasets.simulate_market(symbols=count), learner=hf.MovingAverage(), jobs=1)
    checks = seconds(lambda: study.data)
    arm = study.run().headline
    return {
        "data checks": checks,
        "plausibility": seconds(lambda: (doubts_about_prices(arm), doubts_about_skill(arm))),
    }


def audit(count):
    prices = hf.datasets.simulate_market(symbols=4)
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(len(prices), count))).add_prefix("x")
    learner = hf.Net(committee=1, epochs=2, features=list(noise))
    return seconds(hf.Study(prices.join(noise), learner=learner, jobs=1).audit)


def main():
    by_symbols(1), audit(1)  # loads the compiled code
    for count in (30, 300, 3000):
        print(f"{count:,} symbols of ten years:", {k: round(s, 2) for k, s in by_symbols(count).items()})
    for count in (10, 40, 160):
        print(f"audit of {count} extra columns: {audit(count):.2f}")


if __name__ == "__main__":
    main()
