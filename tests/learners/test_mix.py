import numpy as np
import pytest
from numpy.testing import assert_allclose

import hintfolio as hf
from hintfolio.features.volatility import recent_volatility

AT_CLOSE = hf.Trading(fill="close")


def strategy(prices, learner, *hints, trust="earned", trading=AT_CLOSE):
    study = hf.Study(prices, learner=learner, trading=trading, jobs=1)
    return study.run(*hints, trust=trust)["strategy"]


def always(position):
    return lambda market: np.full(len(market), position)


def test_the_weights_match_a_plain_posterior():
    prices = hf.datasets.simulate_market(300, edge="none", drift=0.3)
    arm = strategy(prices, hf.Mix([always(1), always(-1)], [1, 2]), trading=hf.Trading("0bp", "close"))
    close = prices["close"].to_numpy()
    moves = ((close[1:] / close[:-1] - 1) / recent_volatility(arm.markets[0])[:-1]).clip(-5, 5)
    # A Polya urn gives the prior of each split of four quarters between the members.
    chances = np.zeros(5)
    for draws in np.ndindex(2, 2, 2, 2):
        urn, chance = np.array([0.5, 1.0]), 1.0
        for draw in draws:
            chance *= urn[draw] / urn.sum()
            urn[draw] += 1
        chances[draws.count(0)] += chance
    shares, bar = np.arange(5) / 4, 250
    edges, ages = 0.1 * (2 * shares[:, None] - 1), np.arange(bar - 1)[::-1]
    posterior = chances * np.exp((edges * moves[: bar - 1] - edges**2 / 2) @ 0.5 ** (ages / 750))
    assert arm.weights.iloc[0].tolist() == pytest.approx([1 / 3, 2 / 3])
    assert arm.weights.iloc[bar, 0] == pytest.approx(posterior @ shares / posterior.sum(), abs=1e-5)


def test_a_mix_takes_any_learners_and_drops_the_one_that_loses():
    prices = hf.datasets.simulate_market(1800, edge="reversal", sharpe=2, symbols=3)
    arm = strategy(prices, hf.Mix([hf.Bayes(), hf.MovingAverage(5), always(0)]), hf.Reversal())
    assert list(arm.weights) == ["bayes", "moving-average", "strategy"]
    assert_allclose(arm.weights.sum(axis=1), 1, atol=1e-6)
    assert arm.weights["moving-average"].iloc[-1] < 0.05 < 0.7 < arm.weights["bayes"].iloc[-1]
    assert list(arm.trust) == ["reversal"]


def test_priors_must_match_the_learners():
    with pytest.raises(hf.InputError, match="one prior for each"):
        hf.Mix([hf.Bayes(), hf.Net()], [1])


def test_earned_trust_mixes_the_hinted_and_the_plain_positions():
    prices, net = hf.datasets.simulate_market(900), hf.Net(committee=2)
    mixed = strategy(prices, net, hf.Range(0, 1))
    hinted, plain = (
        strategy(prices, net, *h, trust="fixed").positions["SIM"] for h in ([hf.Range(0, 1)], [])
    )
    assert (hinted.min(), plain.min()) == (0, -1)
    weights = mixed.weights
    assert_allclose(mixed.scores["SIM"], weights["hinted"] * hinted + weights["plain"] * plain, atol=1e-6)
    assert_allclose(mixed.trust["range"], weights["hinted"], atol=1e-6)


def test_a_network_loses_a_false_belief_and_keeps_a_true_one():
    prices = hf.datasets.simulate_market(2000, edge="reversal", sharpe=1.5, symbols=4)
    hints = hf.Symmetry(), hf.Odd().false()
    arm = strategy(prices, hf.Net(committee=2, epochs=60), *hints)
    assert arm.trust["odd:false"].iloc[-1] < 0.1 < 0.6 < arm.trust["symmetry"].iloc[-1]


def test_the_threshold_applies_to_each_learner_before_they_are_mixed():
    prices, terms = hf.datasets.simulate_market(900), {"trading": hf.Trading(threshold=0.5)}
    plain = strategy(prices, hf.Net(committee=2), **terms).positions["SIM"]
    assert (plain == 0).any()
    assert_allclose(
        strategy(prices, hf.Net(committee=2), hf.Symmetry(), **terms).members("SIM")["plain"], plain
    )


def test_opposite_beliefs_move_every_member_of_auto():
    prices = hf.datasets.simulate_market(700, edge="none", symbols=2)
    study = hf.Study(prices, jobs=1)
    result = study.compare(hf.Momentum())
    true, false = (result[name].members("SIM1") for name in ("momentum", "momentum:false"))
    assert result["momentum"].positions["SIM1"].corr(result["momentum:false"].positions["SIM1"]) < 0
    assert all(true[member].corr(false[member]) < 0.9 for member in ("bayes", "slow bayes", "net"))
    assert result["none"].holdings.equals(study.run()["strategy"].holdings)
    assert result["momentum"].holdings.equals(study.run(hf.Momentum(), trust="fixed")["strategy"].holdings)


def test_auto_takes_in_text_and_rules_only_where_their_data_is():
    prices, posts = hf.datasets.simulate_board(600, words=1.0, posts_per_day=10)
    bare, basics = prices.drop(columns="volume"), {"bayes", "slow bayes", "separate bayes", "net", "cash"}
    assert set(strategy(bare, None).weights) == basics
    assert set(strategy(prices, None).weights) == {"rules", *basics}
    with_posts = hf.Study(prices, posts=posts, calendar="XNYS", jobs=1).run()["strategy"].weights
    assert with_posts.iloc[-1].idxmax() == "words"
    assert with_posts["net"].iloc[0] == 0
    with pytest.raises(hf.InputError, match="about words"):
        strategy(prices, None, hf.Bullish("soar"))
