import json
import os
import signal
import subprocess
import sys

import pandas as pd
import pytest

import hintfolio as hf
from hintfolio.cli import main
from hintfolio.cli.options import Learning
from hintfolio.cli.specs import hints_from, learner_from

QUICK = ["--committee", "2", "--epochs", "20"]


@pytest.fixture
def rates(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    market = hf.datasets.simulate_market(700, symbols=2)
    market.pivot(index="time", columns="symbol", values="close").round(4).to_csv("rates.csv")
    return tmp_path / "rates.csv"


def test_compare_prints_the_verdict_and_saves_what_python_gives(rates, capsys):
    command = [
        "compare",
        "rates.csv",
        "--invert",
        "--hint",
        "symmetry",
        "--fill",
        "close",
        "--seed",
        "3",
        *QUICK,
    ]
    assert main([*command, "--json", "--out", "out"]) == 0
    printed = json.loads(capsys.readouterr().out)
    learner, trading = hf.Auto(committee=2, epochs=20), hf.Trading(fill="close")
    study = hf.Study(hf.read_prices(rates, invert=True), learner=learner, trading=trading, seed=3)
    result, out = study.compare(hf.Symmetry()), rates.parent / "out"
    assert printed == result.summary() == json.loads((out / "summary.json").read_text())
    assert {"study.toml", "report.html", "trades.csv", "returns.csv"} < {path.name for path in out.iterdir()}
    saved = pd.read_csv(out / "positions.csv", parse_dates=["time"], converters={"score": float})
    assert list(saved) == ["time", "symbol", "arm", "score", "position", "holding"]
    scores = saved[saved["arm"] == "symmetry"].pivot(index="time", columns="symbol", values="score")
    assert (scores.to_numpy() == result["symmetry"].scores.to_numpy()).all()
    assert main(command) == 0
    assert printed["verdict"]["sentence"][:40] in " ".join(capsys.readouterr().out.split())


def test_a_column_of_the_file_is_an_input_and_a_hint_can_name_it(rates, capsys):
    hf.datasets.simulate_market(700).rename(columns={"best": "vix"}).to_csv("long.csv", index=False)
    assert main(["run", "long.csv", "--features", "column:vix", "--hint", "monotonic:vix", "--json"]) == 0
    assert "monotonic-vix" in json.loads(capsys.readouterr().out)["arms"]["strategy"]["violations"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("compare missing.csv --hint symmetry", "missing.csv"),
        ("compare rates.csv --hint symmetry --symbols SIM11", 'Did you mean "SIM1"'),
        ("compare rates.csv --hint symetry", 'Did you mean "symmetry"'),
        ("compare rates.csv", "needs a hint"),
        ("run rates.csv --end 2000-12-29", "rates.csv: SIM1 has 260 bars, and at least 521 are needed"),
        ("run rates.csv --cost 2", "needs a unit"),
        ("run rates.csv --fill open", "next-open"),
        ("run rates.csv --learner maxent --hidden 3", "--hidden does not apply to MaxEnt"),
        ("run rates.csv --learner net:hiden=3", 'no setting "hiden"'),
        ("run rates.csv --learner rules", "neither"),
        ("run rates.csv --hint monotonic", "Monotonic needs input"),
        ("run rates.csv --out rates.csv", "rates.csv"),
        ("run rates.csv --objective squared", "--objective does not apply to Auto"),
        ("run rates.csv --posts-tz UTC", "needs --posts"),
        ("run rates.csv --hint symmetry:negates=gap", 'no extra column "gap"'),
        ("run rates.csv --bogus", "--bogus"),
        ("reproduce text rates.csv", "--posts"),
    ],
)
def test_bad_input_gets_status_2_and_one_line(rates, capsys, flags, message):
    assert main(flags.split()) == 2
    printed = capsys.readouterr()
    assert message in printed.err
    assert (printed.out, printed.err.count("\n")) == ("", 1)


@pytest.mark.parametrize(
    ("row", "message"),
    [("2000-01-05,1,1", "2000-01-05"), ("2003-01-06,0,100", "zero")],
    ids=["twice", "zero"],
)
def test_a_bad_row_is_named(rates, capsys, row, message):
    rates.write_text(rates.read_text() + row + "\n")
    assert main(["run", "rates.csv"]) == 2
    error = capsys.readouterr().err
    assert all(part in error for part in ("rates.csv", "702", message))


def test_flags_become_the_objects_that_python_would_make():
    assert hints_from(["symmetry,odd", "monotonic:trend4,down,where=trend1>=0", "symmetry:false"]) == [
        hf.Symmetry(),
        hf.Odd(),
        hf.Monotonic("trend4", "down", where="trend1>=0"),
        hf.Symmetry().false(),
    ]
    assert hints_from(["range:-0.5,0.5,weight=2"]) == [hf.Range(-0.5, 0.5, weight=2)]
    assert hints_from(["symmetry:negates=a|b"]) == [hf.Symmetry(negates=["a", "b"])]
    assert learner_from(Learning(learner="panel", train=99), "auto") == hf.Panel(99)
    assert learner_from(Learning(features=["trend:4|8"]), "net") == hf.Net(features=hf.Trend([4, 8]))
    blend = learner_from(Learning(learner="blend", committee=7), "auto")
    assert blend == hf.Blend([hf.MaxEnt(), hf.Rules(7)])
    net = learner_from(Learning(train=100, features=["returns:3"]), "net")
    assert net == hf.Net(schedule=hf.WalkForward(100), features=hf.Returns(3))


def test_what_the_users_code_prints_stays_out_of_the_json(rates, capsys):
    code = "print('loading')\ndef moves(market):\n    print('computing')\n    return market.log_returns\n"
    (rates.parent / "own.py").write_text(code)
    assert main(["run", "rates.csv", "--features", "own.py:moves", "--json", *QUICK]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["command"] == "run"
    assert {"loading", "computing"} <= set(printed.err.split())


def test_the_demo_labels_what_is_simulated_and_credits_what_is_not(capsys):
    assert main(["demo", "--json"]) == 0
    parts = json.loads(capsys.readouterr().out)
    assert [part["simulated"] for part in parts.values()] == [True, False, True]
    assert "European Central Bank" in parts["ecb"]["description"]
    assert parts["simulated"]["verdict"]["effect"] > 0
    assert parts["text"]["verdicts"]["posts"]["label"] == "helps"


def test_help_imports_nothing_slow():
    code = "import sys; from hintfolio.cli import main; main(['run', '--help']); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "pandas", "polars", "numba", "pydantic"} & set(modules.split())


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_stops_a_long_run_and_leaves_no_result(rates):
    (rates.parent / "own.py").write_text(
        "import sys, hintfolio as hf\n"
        "class Loud(hf.Odd):\n"
        "    def examples(self, sample, rng):\n"
        "        print('training', file=sys.stderr, flush=True)\n"
        "        return super().examples(sample, rng)\n"
    )
    flags = "run rates.csv --committee 20000 --epochs 2000 --trust fixed --hint own.py:Loud --out out"
    with subprocess.Popen(
        [sys.executable, "-m", "hintfolio", *flags.split()],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stderr.readline() == "training\n"
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=120)[1]
    assert process.returncode not in (0, 2)
    assert not (rates.parent / "out").exists()


def test_a_default_can_be_turned_off():
    flags = Learning(pooled=False, expanding=False, train=750, refit=252)
    assert learner_from(flags, "auto") == hf.Auto(schedule=hf.WalkForward(750, 252), pooled=False)
