"""Wall time and peak memory of every command and public call, on small, large and awkward inputs.

Each case runs in a new process. A command's time includes Python's start; a call's is that of the call
alone, after a small one has loaded the compiled code.

    python -m benchmarks.commands [part of a case's name]
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial

import numpy as np

import hintfolio as hf
from benchmarks.peers import SHARED

FX = f"{SHARED}/data/fx/FVD2.dat --symbols BRITPUS,GERMDUS,JAPYNUS,SWISFUS --invert"
STOCKNET = f"{SHARED}/data/stocknet"
TWEETS = f"{STOCKNET}/prices.parquet --posts {STOCKNET}/posts.parquet --calendar XNYS"
GUBA = f"{SHARED}/data/guba/prices.parquet --posts {SHARED}/data/guba/posts.parquet --calendar XSHG"
BITCOIN = f"{SHARED}/data/markets/intraday_BTCUSDT60.csv"
YEARS_20 = 5040
# In order: later commands read what earlier ones saved.
COMMANDS = {
    "demo, cold start": "demo",
    "demo": "demo",
    "--help": "--help",
    "check, 87 stocks and tweets": f"check {STOCKNET}/prices.parquet {STOCKNET}/posts.parquet",
    "compare, 4 currencies": f"compare {FX} --hint symmetry --fill close",
    "compare, with --out": f"compare {FX} --hint symmetry --fill close --out compared",
    "run Net, 4 x 20 years": "run 4.parquet --learner net --hint symmetry --out net",
    "run Auto, 4 x 20 years": "run 4.parquet --hint symmetry --out auto",
    "run study.toml, Auto": "run auto/study.toml",
    "signal, Net": "signal net/study.toml --asof 2019-04-26",
    "signal, Auto": "signal auto/study.toml --asof 2019-04-26",
    "signal with orders, Auto": "signal auto --asof 2019-04-26 --capital 100000",
    "evaluate": "evaluate 4.parquet --positions auto/positions.csv",
    "audit, Auto": "audit auto/study.toml",
    "run Blend, 2 stocks' tweets": f"run {TWEETS} --symbols AAPL,FB --learner blend --long-only",
    "run Tone, 87 stocks' tweets": f"run {TWEETS} --learner tone",
    "run Blend, Chinese boards": f"run {GUBA} --learner blend --long-only",
    "run Net, 72,000 hourly bars": f"run {BITCOIN} --learner net --hint symmetry",
    "run Auto, 72,000 hourly bars": f"run {BITCOIN} --hint symmetry",
    "reproduce hints": f"reproduce hints {FX}",
    "reproduce text": f"reproduce text {TWEETS}",
    "run Net, 500 x 20 years": "run 500.parquet --learner net --hint symmetry --out large-net",
    "run Auto, 500 x 20 years": "run 500.parquet --hint symmetry --target-volatility 0.1 --out large",
}
FIVE_HINTS = [
    hf.Symmetry(),
    hf.Odd("trend1"),
    hf.Range(-0.5, 0.5),
    hf.Monotonic("trend8"),
    hf.Monotonic("trend16"),
]


def market(symbols, bars):
    prices = hf.datasets.simulate_market(bars, symbols=symbols, edge="both", seed=7).drop(columns="best")
    return prices.assign(volume=np.random.default_rng(7).lognormal(10, 0.4, len(prices)))


def study_seconds(learner, symbols=4, bars=YEARS_20, hints=None, jobs=None):
    """`Study.run` with the symmetry hint where the learner takes it, and the table of metrics."""
    if hints is None:
        hints = [] if learner.refusal(hf.Symmetry()) else [hf.Symmetry()]
    print(hf.Study(market(1, 600), learner=hf.Auto()).run(hf.Symmetry()), file=sys.stderr)
    prices = market(symbols, bars)
    began = time.perf_counter()
    str(hf.Study(prices, learner=learner, jobs=jobs).run(*hints))
    return time.perf_counter() - began


def table_seconds(model, rows):
    inputs = np.random.default_rng(7).normal(size=(rows, 10))
    model.fit(inputs[:50], inputs[:50, 0] > 0)
    began = time.perf_counter()
    model.fit(inputs, inputs.sum(axis=1) > 0).predict(inputs)
    return time.perf_counter() - began


def ridge():
    from sklearn.linear_model import Ridge

    return hf.Estimator(Ridge())


def calls():
    nets = {
        "": {},
        ", committee of 1": {"committee": 1},
        ", committee of 1,000": {"committee": 1000},
        ", 3 hidden units": {"hidden": 3},
        ", 64 hidden units": {"hidden": 64},
        ", expanding": {"schedule": hf.WalkForward(expanding=True)},
        ", pooled": {"pooled": True},
    }
    cases = {f"Net{name}": partial(study_seconds, hf.Net(**settings)) for name, settings in nets.items()}
    cases["Net, five hints"] = partial(study_seconds, hf.Net(), hints=FIVE_HINTS)
    cases["Net, 1 symbol"] = partial(study_seconds, hf.Net(), 1)
    learners = {
        "Net": hf.Net(),
        "Auto": hf.Auto(),
        "Rules": hf.Rules(),
        "Bayes": hf.Bayes(),
        "Ridge": ridge(),
    }
    for name, learner in learners.items():
        cases[f"{name}, 10 symbols"] = partial(study_seconds, learner, 10)
        cases[f"{name}, 100 symbols"] = partial(study_seconds, learner, 100)
        cases[f"{name}, 10 symbols, 10 x the bars"] = partial(
            study_seconds, learner, 10, 520 + 10 * (YEARS_20 - 520)
        )
        cases[f"{name}, 100 symbols, one core"] = partial(study_seconds, learner, 100, jobs=1)
    for rows in (200, 20_000):
        cases[f"HintedClassifier, {rows:,} rows"] = partial(
            table_seconds, hf.HintedClassifier([hf.Monotonic(0)]), rows
        )
    return cases


def run_alone(arguments, folder, **environment):
    """What a new Python process printed, its seconds, and its peak megabytes."""
    began = time.perf_counter()
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(
            [sys.executable, *arguments], cwd=folder, env=os.environ | environment, stdout=out, stderr=errors
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        out.seek(0), errors.seek(0)
        if status:
            raise SystemExit(f"{' '.join(arguments)} failed:\n{errors.read()}")
        return out.read(), seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main(wanted=""):
    def report(name, seconds, megabytes):
        print(f"{name:<44}{seconds:>9.2f} s{megabytes:>8,.0f} MB", flush=True)

    with tempfile.TemporaryDirectory() as folder:
        # In another process, as a child's peak memory starts from its parent's.
        write = f"from benchmarks.commands import write_markets; write_markets({folder!r})"
        run_alone(["-c", write], os.curdir)
        for name, command in COMMANDS.items():
            if wanted in name:
                cache = {"NUMBA_CACHE_DIR": f"{folder}/empty"} if "cold" in name else {}
                report(name, *run_alone(["-m", "hintfolio", *command.split()], folder, **cache)[1:])
    for name in calls():
        if wanted in name:
            call = f"from benchmarks.commands import calls; print(calls()[{name!r}]())"
            printed, _, megabytes = run_alone(["-c", call], os.curdir)
            report(f"Python: {name}", float(printed), megabytes)


def write_markets(folder):
    for symbols in (4, 500):
        market(symbols, YEARS_20).to_parquet(f"{folder}/{symbols}.parquet")


if __name__ == "__main__":
    main(*sys.argv[1:])
