import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.linear_model import Ridge

import hintfolio as hf
from hintfolio.cli import main
from hintfolio.engine import search

PRICES = hf.datasets.simulate_market(900, symbols=2, edge="none")
CLOSES = PRICES.pivot(index="time", columns="symbol", values="close")
AVERAGES = hf.vary(hf.MovingAverage(), n=range(10, 101, 10))


def crossing(market, fast=5, slow=50):
    close = market.frame["close"]
    return np.sign(close.rolling(fast).mean() - close.rolling(slow).mean())


def test_each_row_is_that_variants_own_study_on_the_common_bars():
    result = hf.Study(PRICES).search(AVERAGES)
    assert result.timeline.index[0] == CLOSES.index[100]
    assert result.verdict.arm == result.leaderboard.index[0]
    assert result.verdict.p == result.leaderboard["p"].iloc[0]
    for name, row in result.leaderboard.iloc[::4].iterrows():
        alone = hf.Study(PRICES, learner=hf.MovingAverage(int(row["n"])), start=CLOSES.index[100]).run()
        assert name == f"n={row['n']}"
        assert row["sharpe"] == pytest.approx(alone["strategy"].metrics.sharpe)
        assert row["effect"] == pytest.approx(alone.verdict.effect)
        assert row["p"] >= alone.verdict.p


def test_copies_cost_nothing_and_unrelated_variants_do():
    rule, rng = np.sign(CLOSES.diff(30)), np.random.default_rng(0)
    alone = hf.Study(PRICES).evaluate(rule).verdict
    copies = hf.Study(PRICES).search({f"copy{n}": rule for n in range(5)}).verdict
    assert (copies.low, copies.p) == pytest.approx((alone.low, alone.p))
    noise = {f"noise{n}": rule * rng.choice([-1, 1], rule.shape) for n in range(20)}
    board = hf.Study(PRICES).search({"rule": rule, **noise}).leaderboard
    assert board.loc["rule", "p"] > min(3 * alone.p, 0.99)


def test_the_best_so_far_follows_the_best_record_before_each_month():
    result = hf.Study(PRICES).search(AVERAGES)
    start, held = result.timeline.index[0], result["best-so-far"].positions
    alone = [hf.Study(PRICES, learner=hf.MovingAverage(n), start=start).run() for n in range(10, 101, 10)]
    leads = np.array([run.differences["strategy"].net for run in alone])
    assert not held.iloc[:21].any(axis=None)
    for row in range(21, len(held), 21):
        best = (leads[:, :row].sum(axis=1) / np.linalg.norm(leads[:, :row], axis=1)).argmax()
        assert_allclose(held.iloc[row : row + 21], alone[best]["strategy"].positions.iloc[row : row + 21])


def test_cutting_the_future_leaves_the_best_so_far_as_it_was():
    whole, cut = (hf.Study(PRICES, end=end).search(AVERAGES)["best-so-far"] for end in (None, "2002-03-07"))
    assert_frame_equal(cut.holdings, whole.holdings.loc[:"2002-03-07"])


def test_threads_change_nothing():
    one, two = (hf.Study(PRICES, jobs=jobs).search(AVERAGES) for jobs in (1, 2))
    assert_frame_equal(one.leaderboard, two.leaderboard)


def test_its_p_is_the_reality_checks():
    """Both apply where the benchmark is the same and every variant's mirror image is tried too."""
    from arch.bootstrap import RealityCheck

    prices = hf.datasets.simulate_market(2500, edge="none", seed=3)
    result = hf.Study(prices, trading=hf.Trading(cost="0bp")).search(AVERAGES)
    leads = np.column_stack([entry.difference.net for entry in result.search.entries.values()])
    check = RealityCheck(np.zeros(len(leads)), np.hstack([leads, -leads]), block_size=5, reps=1000, seed=0)
    check.compute()
    assert result.verdict.p == pytest.approx(check.pvalues["upper"], abs=0.08)


@pytest.mark.parametrize(
    ("learner", "choices"),
    [
        (crossing, {"fast": [3, 8], "slow": [30, 60]}),
        (hf.Estimator(Ridge()), {"alpha": [1, 1e4], "train": [300, 400]}),
        (hf.Net(committee=2, epochs=10), {"hidden": [2, 3], "threshold": [0, 0.05]}),
    ],
)
def test_any_setting_changes_the_result(learner, choices):
    board = hf.Study(PRICES).search(hf.vary(learner, **choices)).leaderboard
    assert board["sharpe"].nunique() == 4
    assert {name: sorted(set(board[name])) for name in choices} == choices


def test_a_variant_that_fails_is_named_and_still_counted():
    def peeks(market):
        return np.sign(market.frame["close"].diff().shift(-1))

    sound = {"slow": hf.MovingAverage(50)}
    broken = {"peeks": peeks, "raises": lambda market: 1 / 0, "endless": hf.MovingAverage(5000)}
    alone, result = (hf.Study(PRICES).search(variants) for variants in (sound, sound | broken))
    errors = result.leaderboard["error"]
    assert "looks ahead" in errors["peeks"]
    assert "ZeroDivisionError" in errors["raises"]
    assert "5001 are needed" in errors["endless"]
    assert result.verdict.effect == alone.verdict.effect
    assert result.verdict.low < alone.verdict.low
    with pytest.raises(hf.InputError, match="No variant could be tested"):
        hf.Study(PRICES).search(broken)


def test_bad_searches_are_refused_at_the_start(monkeypatch):
    with pytest.raises(hf.InputError, match='Did you mean "slow"'):
        hf.vary(crossing, slwo=[1, 2])
    with pytest.raises(hf.InputError, match="this one has 1,000,000,000,000"):
        hf.vary(crossing, fast=range(10**6), slow=range(10**6))
    monkeypatch.setattr(search, "free_memory", lambda: 10**5)
    with pytest.raises(hf.InputError, match="10 variants x 800 bars"):
        hf.Study(PRICES).search(AVERAGES)


def test_the_command_saves_the_best_as_a_study_that_stays_corrected(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    PRICES.to_csv("prices.csv", index=False)

    def summary(*command):
        assert main([*command, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    found = summary(
        "search", "prices.csv", "--learner", "moving-average", "--vary", "n=10..100:10", "--out", "o"
    )
    assert [row["n"] for row in found["leaderboard"]] == list(
        hf.Study(PRICES).search(AVERAGES).leaderboard["n"]
    )
    assert list(pd.read_csv("o/leaderboard.csv")["variant"]) == [
        row["variant"] for row in found["leaderboard"]
    ]
    again = summary("run", "o/study.toml")
    assert again["verdict"]["p"] == pytest.approx(found["verdict"]["p"], abs=2e-3)
    assert (again["trials"], summary("trials", "o")["count"]) == (9, 10)

    arms = {f"days{n}": np.sign(CLOSES.diff(n)).stack().rename("position") for n in (5, 40)}
    pd.concat(arms, names=["arm"]).dropna().to_csv("arms.csv")
    assert summary("search", "prices.csv", "--positions", "arms.csv")["variants"] == 2


def test_the_best_so_far_owes_nothing_to_the_winners_terms():
    variants = hf.vary(hf.MovingAverage(), n=[10, 60], long_only=[True, False], target_volatility=[None, 0.3])
    ends = ("2001-01-31", "2002-03-07", None)
    results = [hf.Study(PRICES, end=end).search(variants) for end in ends]
    assert len({result.verdict.arm for result in results}) > 1
    for result in results:
        assert_frame_equal(*(r["best-so-far"].holdings.loc[: ends[0]] for r in (result, results[0])))


def test_portfolios_are_ranked_against_the_benchmark():
    study = hf.Study(PRICES, benchmark="SIM1", trading=hf.Trading(allocation="neutral"))
    result = study.search(AVERAGES)
    assert result.verdict.against == "SIM1"
    assert result.leaderboard["effect"].iloc[0] == pytest.approx(result.verdict.effect)
