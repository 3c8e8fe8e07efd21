import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import hintfolio as hf
from hintfolio.audit import leaks
from hintfolio.audit.vetting import vetted_plan
from hintfolio.cli import main
from hintfolio.engine.question import Question
from hintfolio.learners.base import Fit, Forecast

SCHEDULE = hf.WalkForward(60, 25)
NET = hf.Net(committee=2, epochs=10, schedule=SCHEDULE)
PRICES, POSTS = hf.datasets.simulate_board(170, 2, posts_per_day=4)
PRICES = PRICES.assign(weekly=PRICES["close"].where(PRICES["time"].dt.day_of_week == 4))

LEAKS = {
    "centred": lambda f: f.close / f.close.rolling(5, center=True).mean(),
    "scaler": lambda f: (f.close - f.close.mean()) / f.close.std(),
    "min-max": lambda f: f.close / f.close.max(),
    "rank": lambda f: f.close.rank(),
    "shift": lambda f: f.close.pct_change().shift(-1),
    "sign": lambda f: np.sign(f.close.diff().shift(-1)),
    "comparison": lambda f: f.close.shift(-1) > f.close,
    "rare": lambda f: f.close.pct_change().shift(-1) < -0.1,
    "filled-shift": lambda f: f.close.shift(-1).bfill().ffill(),
    "back-filled": lambda f: f.weekly.bfill(),
    "warm-up": lambda f: f.close.rolling(10).mean().bfill(),
    "month": lambda f: f.close.groupby(f.index.month).transform("last"),
    "volume": lambda f: f.volume.shift(-1),
    "length": lambda f: np.arange(len(f)) / len(f),
    "swing-low": lambda f: f.close.where(
        (f.close == f.close.rolling(15).min()) & (f.close < f.close.shift(-1))
    ).ffill(),
    "confirmed-high": lambda f: (f.close == f.close.rolling(30).max()) & (f.close.shift(-2) > f.close),
    "month-mean": lambda f: f.close.resample("MS").mean(),
    "interpolated": lambda f: f.weekly.interpolate(),
}
SOUND = {
    "rolling": lambda f: (f.close - f.close.rolling(20).mean()) / f.close.rolling(20).std(),
    "expanding": lambda f: f.close / f.close.expanding().max(),
    "sign": lambda f: np.sign(f.close.ewm(span=9).mean().diff()),
    "carried": lambda f: f.weekly,
    "month-end": lambda f: f.close.resample("ME").mean(),
    "late-swing-low": lambda f: f.close.shift().where((f.close.diff() > 0) & (f.close.diff().shift() < 0)),
    "fourier": lambda f: np.fft.irfft(np.fft.rfft(f.close, 999) * np.fft.rfft(np.ones(5), 999), 999)[
        : len(f)
    ],
    "needs-bars": lambda f: np.r_[
        [np.nan] * 9, np.lib.stride_tricks.sliding_window_view(f.close, 10).std(axis=1)
    ],
    "weekday": lambda f: f.index.day_of_week.to_numpy(),
}


def with_feature(function):
    mine = hf.Function(lambda market: function(market.frame), "mine")
    return hf.Study(PRICES, learner=replace(NET, features=[hf.Trend(), mine]))


def faults(audit):
    return [(check.kind, check.name, check.outcome) for check in audit.faults]


@pytest.mark.parametrize("name", LEAKS)
def test_a_leaking_feature_stops_every_study_and_is_named(name):
    with pytest.raises(hf.LookAheadError, match='The feature "mine" looks ahead'):
        with_feature(LEAKS[name]).run()
    assert faults(with_feature(LEAKS[name]).audit()) == [("feature", "mine", "leaks")]


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_feature_passes(name):
    assert with_feature(SOUND[name]).run().verdict.bars > 50


def test_a_feature_that_is_random_cannot_be_vouched_for():
    rng = np.random.default_rng(0)
    with pytest.raises(hf.InputError, match="different output each time"):
        with_feature(lambda f: rng.normal(size=len(f))).run()


def test_a_strategy_and_a_rule_given_as_a_hint_are_tried_too():
    def tomorrow(market):
        return np.sign(market.frame["close"].diff().shift(-1))

    with pytest.raises(hf.LookAheadError, match="tomorrow"):
        hf.Study(PRICES, learner=tomorrow).run()
    with pytest.raises(hf.LookAheadError, match="resembles"):
        hf.Study(PRICES, learner=NET).compare(hf.Resembles(tomorrow))
    assert not hf.Study(PRICES, learner=NET).audit(hf.Resembles(tomorrow)).passed


def smoothed(market):
    return replace(
        market, close=pd.Series(market.close).rolling(3, min_periods=1, center=True).mean().to_numpy()
    )


class Smooth(hf.Hint):
    def examples(self, sample, rng):
        return hf.Examples(sample.inputs, sample.on(smoothed), 1, -1)


@pytest.mark.parametrize("hint", [hf.Invariance(smoothed, on="market"), Smooth(), Smooth().false()])
def test_a_leaking_transform_is_named(hint):
    study = hf.Study(PRICES, learner=hf.Blend([hf.MovingAverage(), NET]))
    with pytest.raises(hf.LookAheadError, match=f'The hint "{hint.name}"'):
        study.compare(hint)
    assert faults(study.audit(hint)) == [("hint", hint.name, "leaks")]


def test_a_transform_that_no_input_notices_passes():
    rescaled = hf.Invariance(
        lambda market: replace(market, close=market.close / market.close.mean()), on="market"
    )
    assert hf.Study(PRICES, learner=NET).audit(rescaled).passed


class TrainsTooSoon(hf.MovingAverage):
    def learn(self, task):
        last = {s: np.sign(np.nan_to_num(s.returns[s.start - 1 : -1])) for s in task.subjects}
        return Fit({s.market.symbol: Forecast(scores[None]) for s, scores in last.items()})


def centred(rows):
    return rows - rows.mean(axis=0)


@pytest.mark.parametrize(
    ("learner", "name"),
    [
        (hf.Blend([NET, TrainsTooSoon()]), "trains-too-soon"),
        (hf.Estimator(make_pipeline(FunctionTransformer(centred), Ridge()), schedule=SCHEDULE), "estimator"),
    ],
)
def test_a_leaking_learner_is_named(learner, name):
    with pytest.raises(hf.LookAheadError, match=f'The learner "{name}"'):
        hf.Study(PRICES, learner=learner).run()
    assert faults(hf.Study(PRICES, learner=learner).audit()) == [("learner", name, "leaks")]


FEATURES = [hf.Trend(cut=False, by_volatility=True), hf.Returns(3, True), "volume", "weekly"]


@pytest.mark.parametrize(
    ("learner", "hints"),
    [
        (replace(NET, features=FEATURES), [hf.Symmetry(keeps="weekly"), hf.Odd(), hf.Monotonic("trend1")]),
        (replace(NET, pooled=True, gate=0.2), [hf.Range(-0.5, 0.5)]),
        (hf.Estimator(Ridge(), schedule=SCHEDULE), [hf.Symmetry()]),
        (hf.MovingAverage(), []),
        (hf.Panel(60), []),
        (hf.Blend([hf.MaxEnt(), hf.Rules(3)], threshold="learned"), [hf.Bullish("soar")]),
        (hf.Auto(epochs=10, committee=2, schedule=SCHEDULE), [hf.Symmetry()]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_every_built_in_passes_and_costs_a_study_nothing(learner, hints, monkeypatch):
    study = hf.Study(PRICES, posts=POSTS, calendar="XNYS", learner=learner)
    audit = study.audit(*hints)
    assert {check.outcome for check in audit.checks} == {"passed"}
    monkeypatch.setattr(leaks, "Probe", None)
    vetted_plan(study, Question("run", hints))


@pytest.mark.parametrize("form", [lambda close: close.shift(-1), lambda close: close.pct_change().shift(-1)])
def test_a_column_that_knows_tomorrow_is_flagged(form):
    prices = PRICES.assign(tip=PRICES.groupby("symbol")["close"].transform(form))
    audit = hf.Study(prices, learner=replace(NET, features=["tip", "weekly"])).audit()
    assert faults(audit) == [("column", "tip", "suspect")]


def test_from_the_command_line(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    PRICES.to_csv("prices.csv", index=False)
    Path("own.py").write_text("def past(market):\n    return market.frame.close.diff().shift(1)\n")
    flags = ["--learner", "net", "--features", "own.py:past", "--train", "60", "--committee", "2"]
    assert main(["run", "prices.csv", *flags, "--out", "out"]) == 0
    assert main(["audit", "out/study.toml"]) == 2
    assert "--allow-code" in capsys.readouterr().err
    assert main(["audit", "out/study.toml", "--allow-code"]) == 0
    Path("own.py").write_text(Path("own.py").read_text().replace("(1)", "(-1)"))
    capsys.readouterr()
    assert main(["audit", "out/study.toml", "--allow-code", "--json"]) == 2
    answer = json.loads(capsys.readouterr().out)
    assert (answer["passed"], answer["checks"][0]["name"]) == (False, "past")
    for command in (["run", "out"], ["signal", "out", "--asof", "2015-08-03"]):
        assert main([*command, "--allow-code"]) == 2
        assert "looks ahead" in capsys.readouterr().err
