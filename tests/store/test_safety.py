import subprocess
import sys
from pathlib import Path

import pytest
from lightgbm import LGBMRegressor
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Ridge

import hintfolio as hf
from hintfolio.cli import main
from hintfolio.store.code import load_code

PRICES = hf.datasets.simulate_market(200, symbols=2).drop(columns="best")
LAST = PRICES["time"].max()


@pytest.fixture(autouse=True)
def _in_a_folder_with_prices(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PRICES.to_csv("prices.csv", index=False)


def result(n=5):
    return hf.Study(hf.read_prices("prices.csv"), learner=hf.MovingAverage(n)).run()


def with_model(table):
    return f"learner = {{kind = 'estimator', model = {{{table}}}}}"


@pytest.mark.parametrize(
    "text",
    [
        "learner = 'own.py:Thing'",
        "hints = [{kind = 'own.py:Thing'}]",
        "hints = [{kind = 'invariance', transform = 'own.py:thing'}]",
        "learner = {kind = 'net', features = ['own.py:thing']}",
        with_model("kind = 'own:Thing'"),
        with_model("kind = 'import', name = 'own:thing'"),
        with_model("kind = 'sklearn.datasets:load_iris'"),
        with_model("kind = 'sklearn.pipeline:Pipeline', memory = 'm'"),
        with_model("kind = 'sklearn.model_selection:GridSearchCV', param_grid = {memory = ['m']}"),
        with_model("kind = 'sklearn.linear_model:Ridge', alpha = {kind = 'path', path = 'm'}"),
        with_model("kind = 'lightgbm:LGBMRegressor', forced_splits = 'm'"),
        with_model("kind = 'lightgbm:LGBMRegressor', objective = 'l2 forced_splits=m'"),
    ],
)
def test_no_code_is_loaded_without_leave(text, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("own.py").write_text("open('ran', 'w')")
    Path("mine.toml").write_text(f'prices = "prices.csv"\n{text}\n')
    with pytest.raises(hf.InputError, match="allow_code"):
        hf.load_study("mine.toml")
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    "model",
    [
        Ridge(2.0),
        hf.HintedRegressor(epochs=2),
        RandomForestClassifier(2),
        LGBMRegressor(n_estimators=2, n_jobs=1, verbose=-1),
    ],
)
def test_a_plain_model_needs_no_leave(model):
    hf.Study(PRICES, learner=hf.Estimator(model, schedule=hf.WalkForward(100, 100))).run().save("out")
    assert hf.load_study("out").study.learner.model.get_params() == model.get_params()


def test_an_edited_study_is_not_replaced_by_another_and_is_kept_when_saved_over_itself():
    result().save("out")
    file = Path("out/study.toml")
    edited = file.read_text().replace("n = 5", "n = 9  # slower")
    file.write_text(edited)
    with pytest.raises(hf.InputError, match=r"study\.toml has been edited"):
        result(7).save("out")
    assert main(["run", "prices.csv", "--learner", "moving-average", "--out", "out"]) == 2
    assert file.read_text() == edited
    with pytest.warns(UserWarning, match=r"kept as study\.kept-1\.toml"):
        assert main(["run", "out", "--out", "out"]) == 0
    assert Path("out/study.kept-1.toml").read_text() == edited
    assert hf.load_study("out").study.learner.n == 9


def test_an_evaluation_does_not_replace_its_input(capsys):
    result().save("out")
    before = Path("out/positions.csv").read_bytes()
    assert main(["evaluate", "prices.csv", "--positions", "out/positions.csv", "--out", "out"]) == 2
    assert "which the study reads" in capsys.readouterr().err
    assert Path("out/positions.csv").read_bytes() == before


@pytest.mark.parametrize("out", ["ursula/out", "elsewhere"])
def test_a_study_does_not_name_the_home_folder(tmp_path, monkeypatch, out):
    Path("ursula").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "ursula"))
    Path("prices.csv").rename("ursula/prices.csv")
    hf.Study(hf.read_prices("ursula/prices.csv"), learner=hf.MovingAverage()).run().save(out)
    assert not [path for path in Path(out).rglob("*") if path.is_file() and b"ursula" in path.read_bytes()]
    assert str(tmp_path) not in Path(out, "study.toml").read_text()
    assert not hf.load_study(out).warnings


SCRIPT = """
import hintfolio as hf
from sklearn.linear_model import Ridge

P = {{"n": 5}}

def configure(settings):
    settings["n"] = 20

def momentum(market):
    return market.frame["close"].pct_change(P["n"])

{top}
if {guard}:
    {guarded}
    learner = hf.Estimator(Ridge(), momentum, hf.WalkForward(60, 70))
    hf.Study(hf.read_prices("prices.csv"), learner=learner).run().save("out")
"""


def run_script(top="", guarded="", guard="__name__ == '__main__'"):
    Path("research.py").write_text(SCRIPT.format(top=top, guarded=guarded, guard=guard))
    return subprocess.run([sys.executable, "research.py"], check=True, capture_output=True, text=True).stderr


def test_a_script_is_imported_whole_and_must_give_the_saved_positions():
    assert not run_script(top="configure(P)")
    assert hf.load_study("out", allow_code=True).signal(LAST).verdict
    assert "cannot be opened" in run_script(guard="True")
    with pytest.raises(hf.InputError, match=r"would start a study.*__main__"):
        hf.load_study("out", allow_code=True)
    run_script(guarded="configure(P)")
    with pytest.raises(hf.InputError, match="no longer gives the saved positions"):
        hf.load_study("out", allow_code=True).signal(LAST)


def test_a_model_that_a_file_of_the_users_imports_is_still_the_librarys():
    Path("own.py").write_text("from sklearn.linear_model import Ridge")
    hf.Study(
        PRICES, learner=hf.Estimator(load_code("own.py:Ridge")(), schedule=hf.WalkForward(100))
    ).run().save("out")
    assert "own.py" not in Path("out/study.toml").read_text()


def test_a_signal_has_no_verdict_if_our_own_learner_has_moved(monkeypatch):
    result().save("out")
    monkeypatch.setattr(hf.MovingAverage, "scores", lambda self, market: market.log_returns)
    signals = hf.load_study("out").signal(LAST)
    assert signals.verdict is None
    assert "no longer gives the saved positions" in str(signals.warnings)


@pytest.mark.parametrize(
    "source", ["Bloomberg", 7, ["a"], {"paths": ["prices.csv"], "options": {}}, {"paths": 3}]
)
def test_a_source_of_the_users_own_is_not_taken_for_ours(source):
    prices = PRICES.copy()
    prices.attrs["source"] = source
    hf.Study(prices, learner=hf.MovingAverage()).run().save("out")
    assert Path("out/study-prices.parquet").exists()
    assert prices.attrs["source"] == source
