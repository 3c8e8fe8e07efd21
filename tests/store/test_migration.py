"""The fixtures were saved by version 0.1.0, and are never made again: they stand for what users have."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hintfolio as hf
from hintfolio.cli import main

FIXTURES = Path(__file__).parents[1] / "fixtures"
SAME = [
    "net",
    "estimator",
    "pipeline",
    "blend",
    "carry",
    "volatility",
    "own-code",
    "adjusted",
]


@pytest.fixture(autouse=True)
def _beside_the_fixtures(tmp_path, monkeypatch):
    shutil.copytree(FIXTURES / "format-1-studies", tmp_path, dirs_exist_ok=True)
    shutil.copytree(FIXTURES / "format-1", tmp_path / "text")
    monkeypatch.chdir(tmp_path)


def opened(name):
    return hf.load_study(name, allow_code=name in ("pipeline", "own-code"))


def times_said(words, warnings):
    return sum(words in warning for warning in warnings)


@pytest.mark.parametrize("name", [*SAME, "evaluate"])
def test_a_study_gives_its_saved_scores_and_says_once_that_the_account_has_changed(name):
    saved = opened(name)
    assert (saved.notes, saved.verdict) == ((), json.loads(Path(name, "summary.json").read_text())["verdict"])
    result, kept = saved.run(jobs=1), pd.read_csv(f"{name}/positions.csv", parse_dates=["time"])
    assert list(result) == list(kept["arm"].unique())
    for arm, rows in kept.groupby("arm"):
        scores = rows.pivot(index="time", columns="symbol", values="score")
        np.testing.assert_allclose(result[arm].scores, scores, atol=1e-4)
    assert (
        times_said("The account has changed", result.warnings) == times_said("changed", result.warnings) == 1
    )


@pytest.mark.parametrize("name", SAME)
def test_a_log_goes_on_with_no_row_repeated_or_revised(name):
    log = Path(name, "signals.csv")
    before = log.read_bytes()
    signals = opened(name).signal(pd.read_csv(log)["time"].max(), jobs=1)
    assert signals.revised.empty
    assert signals.verdict
    assert times_said("The account has changed", signals.warnings) == 1
    assert log.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "learner"),
    [("auto", hf.Auto(epochs=10, schedule=hf.WalkForward(60, 25))), ("panel", hf.Panel(60))],
)
def test_a_learner_that_has_changed_is_todays_and_both_commands_say_so(capsys, name, learner):
    saved = opened(name)
    assert saved.study.learner == learner
    for command in (["run", name], ["signal", name, "--asof", "2000-08-25"]):
        assert main([*command, "--jobs", "1"]) == 0
        said = " ".join(capsys.readouterr().out.split())
        assert (said.count(f"{name.title()} has changed"), said.count("The account has changed")) == (1, 1)
    assert "no verdict" in said


@pytest.mark.parametrize("name", ["earned", "text/result"])
def test_a_study_at_earned_trust_opens_whole_and_says_that_trust_is_earned_otherwise(name):
    saved, log = opened(name), Path(name, "signals.csv")
    assert (saved.notes, saved.verdict) == ((), json.loads(Path(name, "summary.json").read_text())["verdict"])
    assert list(saved.run(jobs=1)) == list(pd.read_csv(f"{name}/positions.csv")["arm"].unique())
    before = log.read_bytes()
    signals = saved.signal(pd.read_csv(log)["time"].max(), jobs=1)
    assert times_said("Earned trust has changed", signals.warnings) == 1
    assert (signals.revised.empty, signals.verdict, log.read_bytes()) == (True, None, before)


def test_carry_still_counts_and_a_cap_on_leverage_stays():
    assert opened("carry").run(jobs=1).mean_carry == pytest.approx(0.03, abs=0.02)
    assert opened("volatility").study.trading.max_leverage == 2
    assert (opened("net").study.trading.carry, opened("net").study.trading.max_leverage) == (None, None)


def test_saving_over_an_old_result_keeps_its_files_and_its_log_and_ends_the_note():
    before = {
        name: Path("blend", name).read_bytes() for name in ("study.toml", "positions.csv", "signals.csv")
    }
    with pytest.warns(UserWarning, match="kept as"):
        opened("blend").run(jobs=1).save("blend")
    kept = ("study.kept-1.toml", "positions.kept-1.csv", "signals.csv")
    assert [Path("blend", name).read_bytes() for name in kept] == list(before.values())
    assert "format = 2" in Path("blend/study.toml").read_text()
    assert opened("blend").warnings == ()
