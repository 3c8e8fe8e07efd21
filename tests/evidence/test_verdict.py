import numpy as np
import pandas as pd
import pytest

import hintfolio as hf
from benchmarks import verdicts
from hintfolio.evidence.verdict import Difference, block_length, judge


def difference(net, undrifted=None, changes=10, start="2000", freq="B"):
    net = np.asarray(net, float)
    time = pd.date_range(start, periods=len(net), freq=freq).to_numpy("M8[us]")
    return Difference(net, net if undrifted is None else undrifted, 0 * net, changes, 250, time)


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


def test_earlier_trials_widen_the_interval_as_far_as_they_differ():
    def width(earlier):
        (verdict,) = judge([difference(noise(0))], earlier=earlier)
        return verdict.high - verdict.low

    others = [difference(noise(seed)) for seed in range(1, 10)]
    together = judge([difference(noise(0)), *others])[0]
    assert width(others) == pytest.approx(together.high - together.low)
    assert width([difference(noise(0) + 0.02 * noise(1))] * 9) == pytest.approx(width([]), rel=0.02)
    for start in ("1990", "2002", "2010"):
        elsewhere = [difference(noise(seed, bars=700), start=start) for seed in range(1, 10)]
        assert width(elsewhere) == pytest.approx(width(others), rel=0.06)


def test_a_claim_that_is_not_about_timing_needs_no_changes():
    assert judge([difference(noise(2, 0.002), changes=None)])[0].label == "helps"


@pytest.mark.parametrize(
    ("freq", "bars", "block"),
    [("B", 900, 5), ("W", 900, 1), ("ME", 90, 1), ("h", 900, 5), ("h", 90_000, 120)],
)
def test_a_block_is_a_week(freq, bars, block):
    assert block_length(difference(np.zeros(bars), freq=freq).time) == block


@pytest.mark.parametrize("terms", [{}, {"target_volatility": 0.2}, {"allocation": "neutral", "borrow": "1%"}])
def test_each_effect_is_the_mean_difference_of_its_arms_own_returns(terms):
    prices = hf.datasets.simulate_market(900, symbols=3)
    study = hf.Study(prices, learner=hf.Net(committee=2, epochs=20), trading=hf.Trading(**terms))
    result = study.compare(hf.Symmetry())
    for verdict in (result.verdict, result.verdict.control, result.verdict.false_control):
        lead = result[verdict.arm].returns - result[verdict.against].returns
        assert verdict.effect == pytest.approx(lead.mean() * result.timeline.bars_per_year)
    turnover = result["none"].metrics.turnover - result["symmetry"].metrics.turnover
    assert result.verdict.cost_saved == pytest.approx(turnover * 2e-4, rel=0.03)


def test_timing_and_alpha_written_out_in_pandas():
    prices = hf.datasets.simulate_market(900, symbols=3, drift=0.2)
    trading = hf.Trading("0bp", long_only=True, rebalance=0)
    result = hf.Study(prices, learner=hf.MovingAverage(50), trading=trading).run()
    ours, held, year = result["strategy"], result["hold"].returns, result.timeline.bars_per_year
    moves = prices.pivot(index="time", columns="symbol", values="close").pct_change().loc[held.index]
    untimed = (ours.holdings.expanding().mean().shift(2) * moves).sum(axis=1)
    assert result.verdicts["strategy"].effect == pytest.approx((ours.returns - untimed).mean() * year)
    beta = (ours.returns.expanding(12).cov(held) / held.expanding(12).var()).shift()
    assert result.verdicts["alpha"].effect == pytest.approx(
        (ours.returns - beta * held).fillna(0).mean() * year
    )
    assert result.differences["alpha"].net.mean() * year == pytest.approx(result.verdicts["alpha"].effect)


def test_picking_a_better_symbol_is_alpha_and_riding_the_market_is_not():
    prices = hf.datasets.simulate_market(
        2500, edge="none", symbols=6, drift=0.3, volatility=0.2, correlation=0.7, tails=None
    )
    closes = prices.pivot(index="time", columns="symbol", values="close")
    weights = closes.iloc[:1] * 0 + [1.5, 0, 0, 0, 0, 0]
    assert hf.Study(closes).evaluate(weights=weights).verdict.label == "inconclusive"
    closes["SIM1"] *= np.exp(np.arange(2500) * 0.15 / 250)
    assert hf.Study(closes).evaluate(weights=weights).verdict.label == "helps"


def test_a_benchmark_is_a_symbol_its_prices_or_its_returns():
    prices = hf.datasets.simulate_market(500, symbols=3)
    closes = prices.pivot(index="time", columns="symbol", values="close")
    held, own = np.sign(closes.diff(20)).iloc[:, :2], closes["SIM3"]

    def alpha(benchmark):
        return hf.Study(prices, benchmark=benchmark).evaluate(held).verdicts["alpha"]

    named = alpha("sim3")
    assert named.against == "SIM3"
    assert named.effect != pytest.approx(alpha(None).effect)
    for given in (own, own.pct_change(), prices[prices["symbol"] == "SIM3"]):
        assert alpha(given).effect == pytest.approx(named.effect)
    faults = [
        ("SIM4", "no symbol"),
        (own.iloc[::21], "a return for only"),
        (100 * own.pct_change(), "percents"),
    ]
    for given, said in [*faults, (closes, "several symbols"), (3, "must be a symbol")]:
        with pytest.raises(hf.InputError, match=said):
            alpha(given)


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


def test_an_account_that_is_wiped_out_has_no_alpha():
    closes = hf.datasets.simulate_market(400, edge="none").set_index("time")["close"]
    closes.iloc[200:] *= 3
    verdicts = hf.Study(closes, accept=["split", "spike"]).evaluate(closes * 0 - 1).verdicts
    assert abs(verdicts["alpha"].effect) < 0.01
    assert "helps" not in {verdict.label for verdict in verdicts.values()}
