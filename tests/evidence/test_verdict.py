import numpy as np
import pytest

import hintfolio as hf
from benchmarks import verdicts
from hintfolio.evidence.verdict import Difference, judge


def difference(net, undrifted=None, changes=10):
    net = np.asarray(net, float)
    return Difference(net, net if undrifted is None else undrifted, 0 * net, changes, 250)


def noise(seed, mean=0.0, bars=1000):
    return np.random.default_rng(seed).normal(mean, 0.01, bars)


def test_it_matches_the_test_written_out_slowly():
    net = noise(1, 0.0006)
    blocks = [net[start : start + 5].sum() for start in range(0, 1000, 5)]
    root = sum(block**2 for block in blocks) ** 0.5
    flipped = np.abs(np.random.default_rng(9).choice([-1, 1], (40_000, 200)) @ blocks) / root
    critical, error = np.quantile(flipped, 0.95), root / 1000 * 250
    (verdict,) = judge([difference(net)])
    assert verdict.effect == pytest.approx(net.mean() * 250)
    assert verdict.p == pytest.approx(np.mean(flipped >= abs(sum(blocks)) / root), abs=0.03)
    assert verdict.high - verdict.effect == pytest.approx(critical * error, rel=0.05)
    assert verdict.detectable == pytest.approx((critical + 0.84) * error, rel=0.05)


def test_it_speaks_only_when_both_series_agree():
    strong = noise(2, 0.002)
    assert [judge([difference(net)])[0].label for net in (strong, -strong)] == ["helps", "hurts"]
    for undrifted in (strong - strong.mean(), -strong):
        assert judge([difference(strong, undrifted)])[0].label == "inconclusive"


@pytest.mark.parametrize(
    "thin",
    [
        difference(np.full(29, 0.01)),
        difference(noise(2, 0.002), changes=1),
        difference(np.full(500, 1e-16)),
        difference(np.eye(500)[7]),
    ],
    ids=["29 bars", "one change", "rounding error", "one lucky bar"],
)
def test_thin_evidence_is_inconclusive(thin):
    (verdict,) = judge([thin])
    assert (verdict.label, verdict.p) == ("inconclusive", 1)


def test_more_hints_and_more_tries_widen_the_interval_alike():
    ten = [difference(noise(seed)) for seed in range(10)]
    alone, among_ten, after_nine = judge(ten[:1])[0], judge(ten)[0], judge(ten[:1], tried=9)[0]
    assert among_ten.high - among_ten.low > 1.3 * (alone.high - alone.low)
    assert after_nine.high - after_nine.low == pytest.approx(among_ten.high - among_ten.low, rel=0.08)


@pytest.mark.parametrize("tried", [0, 3, 1000])
def test_the_label_the_interval_and_p_agree(tried):
    judged = [judge([difference(noise(3, mean))], tried)[0] for mean in np.linspace(0, 0.002, 40)]
    assert {verdict.label for verdict in judged} == {"inconclusive", "helps"}
    for verdict in judged:
        assert (verdict.label == "helps") == (verdict.low > 0) == (verdict.p < 0.05)


def test_the_effect_is_the_mean_paired_difference_in_net_return():
    prices = hf.datasets.simulate_market(900, symbols=3)
    result = hf.Study(prices, learner=hf.Net(committee=2)).compare(hf.Symmetry())
    returns = prices.pivot(index="time", columns="symbol", values="close").pct_change().iloc[520:]
    filled = [result[arm].positions.shift(1, fill_value=0) for arm in ("symmetry", "none")]
    hinted, plain = (held.shift(1) * returns - 2e-4 * held.diff().abs() for held in filled)
    bars_per_year = (len(returns) - 1) / ((returns.index[-1] - returns.index[0]).days / 365.25)
    assert result.verdict.effect == pytest.approx((hinted - plain).fillna(0).mean(axis=None) * bars_per_year)
    sleeves = result["symmetry"].equity.pct_change() - result["none"].equity.pct_change()
    assert result.verdict.effect == pytest.approx(sleeves.mean(axis=None) * bars_per_year, abs=0.005)
    turnover = result["none"].metrics.turnover - result["symmetry"].metrics.turnover
    assert result.verdict.cost_saved == pytest.approx(turnover * 2e-4, rel=0.03)


def test_a_short_held_to_near_ruin_is_not_timing():
    for seed in range(5):
        prices = hf.datasets.simulate_market(edge="none", symbols=20, volatility=0.35, tails=None, seed=seed)
        held = 0 * prices.pivot(index="time", columns="symbol", values="close")
        held.iloc[5:-3] = -1
        assert abs(hf.Study(prices).evaluate(held).verdict.effect) < 0.01


@pytest.mark.parametrize("command", ["run", "compare"])
def test_markets_with_no_edge_rarely_get_a_verdict(command):
    labels = [verdicts.label(command, case, seed) for case in verdicts.NO_EDGE for seed in range(10)]
    assert np.mean(np.array(labels) != "inconclusive") <= 0.08


@pytest.mark.parametrize("command", ["run", "compare"])
def test_a_strong_edge_is_found(command):
    assert [verdicts.label(command, "strong edge", seed) for seed in range(5)].count("helps") >= 4
