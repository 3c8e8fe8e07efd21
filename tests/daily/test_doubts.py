import numpy as np
import pandas as pd
import pytest

import hintfolio as hf

DAYS = pd.bdate_range("2015-01-01", periods=1500)
WALK = pd.Series(50 * np.exp(np.random.default_rng(0).normal(0, 0.01, len(DAYS)).cumsum()), DAYS, name="A")
SMOOTHED = WALK.rolling(10).mean().dropna()


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_signal_repeats_a_doubt_until_the_user_vouches():
    result = hf.Study(SMOOTHED, learner=hf.MovingAverage(3)).run()
    result.save("out")
    signals = hf.load_study("out").signal(DAYS[-1])
    assert result.verdict.label == signals.verdict["label"] == "suspect"
    assert signals.warnings[0] == result.suspicions[0]
    vouched = hf.load_study("out").signal(DAYS[-1], accept="too-good").verdict
    assert vouched["label"] == "helps"
    assert "unlikely to be luck" in vouched["sentence"]


def test_a_saved_helps_does_not_stand_beside_a_new_doubt():
    hf.Study(SMOOTHED, learner=hf.MovingAverage(3), accept="too-good").run().save("out")
    assert hf.load_study("out").signal(DAYS[-1]).verdict["label"] == "helps"
    signals = hf.load_study("out").signal(DAYS[-1], accept=())
    assert (signals.verdict["label"], signals.verdict["reason"]) == ("suspect", signals.warnings[0])
    assert "Suspect" in repr(signals)


def test_old_notes_on_the_data_do_not_bury_a_new_one():
    closes = pd.DataFrame(dict.fromkeys("ABCD", WALK)).iloc[:400]
    old = closes.drop(DAYS[100:120])
    old.iloc[200:212] = old.iloc[200].to_numpy()
    result = hf.Study(old.iloc[:-60], learner=hf.MovingAverage()).run()
    result.save("out")
    today = old.assign(B=old["B"].drop(DAYS[360:380]))
    signals = hf.load_study("out", prices=today).signal(DAYS[399])
    assert signals.known_warnings == len(result.warnings) - 1 > 3
    assert "B has no bars" in signals.warnings[0]
    assert repr(signals).count("Note:") == 1
