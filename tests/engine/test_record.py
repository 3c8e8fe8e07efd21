import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import hintfolio as hf
from hintfolio.cli import main

MONTHS = pd.date_range("1966-01-31", periods=672, freq="ME", name="date")


def monthly(t, seed=0):
    """56 years of returns whose mean is exactly `t` standard errors."""
    noise = np.random.default_rng(seed).standard_normal(len(MONTHS))
    return pd.Series(
        0.03 * ((noise - noise.mean()) / noise.std() + t / len(noise) ** 0.5), MONTHS, name="fund"
    )


def test_a_long_record_needs_no_changes_of_position():
    returns = monthly(3.2)
    result = hf.Study().evaluate(returns=returns)
    assert (result.verdict.label, result.verdict.against) == ("helps", "zero")
    assert result.verdict.effect == pytest.approx(12 * returns.mean(), rel=1e-3)
    assert_allclose(result["strategy"].returns[1:], returns, atol=1e-12)
    assert hf.Study().evaluate(returns=monthly(1.5)).verdict.label == "inconclusive"


def test_leverage_on_the_benchmark_is_no_alpha():
    market = monthly(5, seed=1)
    geared = 2 * market + monthly(0, seed=2) / 4
    assert hf.Study().evaluate(returns=geared).verdict.label == "helps"
    assert hf.Study(benchmark=market).evaluate(returns=geared).verdict.label == "inconclusive"
    assert hf.Study(benchmark=market).evaluate(returns=geared + 0.003).verdict.label == "helps"


def test_smoothed_values_are_suspect():
    assert hf.Study().evaluate(returns=monthly(1.8).ewm(alpha=0.4).mean()).verdict.label == "suspect"


@pytest.mark.parametrize(
    ("returns", "reason"),
    [
        (100 * monthly(1), "percents"),
        ((1 + monthly(1)).cumprod(), "fund's values"),
        (monthly(1).to_numpy(), "time index"),
        (pd.concat({"a": monthly(1), "b": monthly(2)}, axis=1), "several series"),
        (monthly(1)[:1], "Fewer than two"),
    ],
)
def test_what_is_no_record_is_refused(returns, reason):
    with pytest.raises(hf.InputError, match=reason):
        hf.Study().evaluate(returns=returns)


def test_the_command_reads_percents_and_values_alike_and_saves(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    returns = monthly(3.2)
    (100 * returns[1:]).to_csv("percents.csv")
    (1 + returns).cumprod().rename("NAV").to_csv("values.csv")
    (100 * monthly(2, seed=5)).to_csv("market.csv")

    def effect(*command):
        assert main([*command, "--json"]) == 0
        return json.loads(capsys.readouterr().out)["verdict"]["effect"]

    of_percents = ["evaluate", "--returns", "percents.csv", "--unit", "percent"]
    assert effect(*of_percents) == pytest.approx(effect("evaluate", "--returns", "values.csv"))
    assert effect(*of_percents, "--benchmark", "market.csv", "--out", "o") == effect("run", "o/study.toml")
