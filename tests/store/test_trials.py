import json
import subprocess
import sys

import pytest

import hintfolio as hf
from hintfolio.store.trials import read_trials

PRICES = hf.datasets.simulate_market(800, symbols=2, edge="none")
LENGTHS = (5, 15, 45, 90)
RUNS = """
import os, sys
import hintfolio as hf
prices = hf.datasets.simulate_market(300, edge="none")
for n in range(int(sys.argv[2]), int(sys.argv[2]) + 6):
    hf.Study(prices, learner=hf.MovingAverage(n), trials=sys.argv[1]).run()
if sys.argv[3] == "killed":
    os.replace = lambda *_: os._exit(9)
    hf.Study(prices, learner=hf.MovingAverage(99), trials=sys.argv[1]).run()
"""


def run(n, prices=PRICES, **options):
    return hf.Study(prices, learner=hf.MovingAverage(n), start="2000-06", **options).run()


def test_trying_one_by_one_is_corrected_as_a_search_is(tmp_path):
    counts = [len(run(n, trials=tmp_path).trials) for n in LENGTHS]
    assert counts == [0, 1, 2, 3]
    searched = hf.Study(PRICES, start="2000-06").search(hf.vary(hf.MovingAverage(), n=LENGTHS))
    best = searched.leaderboard["n"].iloc[0]
    again = run(best, trials=tmp_path)
    assert len(again.trials) == 3
    assert again.verdict.low < run(best).verdict.low
    assert again.verdict.low == pytest.approx(searched.verdict.low, abs=0.003)
    assert run(best, trials=tmp_path, tried=50).verdict.low < again.verdict.low


def test_a_study_counts_once_and_not_against_itself(tmp_path):
    assert run(20, trials=tmp_path).verdict == run(20, trials=tmp_path).verdict == run(20).verdict
    assert len(read_trials(tmp_path)) == 1


def test_only_the_same_data_counts(tmp_path):
    run(20, trials=tmp_path)
    other = hf.datasets.simulate_market(800, symbols=2, edge="none", seed=1)
    assert not run(30, other, trials=tmp_path).trials
    renamed = PRICES[PRICES["symbol"] == "SIM1"].assign(symbol="X", close=lambda bars: bars["close"] / 2)
    assert len(run(30, renamed.iloc[17:-40], trials=tmp_path).trials) == 1


def test_saving_counts_too(tmp_path):
    for n in LENGTHS:
        (last := run(n)).save(tmp_path)
    saved = json.loads((tmp_path / "summary.json").read_text())
    assert saved["trials"] == 3
    assert saved["verdict"]["low"] < last.verdict.low
    assert hf.load_study(tmp_path).run().verdict.low == saved["verdict"]["low"]


def test_two_runs_at_once_and_a_kill_lose_no_trial(tmp_path):
    endings = [(10, "killed"), (30, "")]
    runs = [subprocess.Popen([sys.executable, "-c", RUNS, tmp_path, str(n), end]) for n, end in endings]
    assert [process.wait() for process in runs] == [9, 0]
    assert len(read_trials(tmp_path)) == 12
    run(20, trials=tmp_path)
    assert len(read_trials(tmp_path)) == 13


def test_a_damaged_record_is_never_passed_over(tmp_path):
    run(20, trials=tmp_path)
    (record,) = tmp_path.rglob("*.npz")
    record.write_bytes(record.read_bytes()[:200])
    with pytest.raises(hf.InputError, match="damaged record"):
        run(30, trials=tmp_path)
