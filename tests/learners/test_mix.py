import numpy as np
import pytest
from numpy.testing import assert_allclose

import hintfolio as hf

AT_CLOSE = hf.Trading(fill="close")


def test_a_record_matches_its_formula():
    rng = np.random.default_rng(0)
    held, moves, costs = rng.uniform(-1, 1, (3, 50))
    gains = 0.1 * (held * moves - np.abs(np.diff(held, prepend=0)) * costs) - 0.1**2 * held**2 / 2
    slow = [sum(0.5 ** ((t - 2 - s) / 30) * gains[s] for s in range(t - 1)) for t in range(50)]
    assert_allclose(Outcomes(moves, costs, delay=2).record(held[None], 0.1, 30.0)[0], slow)


def test_earned_trust_mixes_the_hinted_and_the_plain_positions_and_no_others():
    study = hf.Study(hf.datasets.simulate_market(900), learner=hf.Net(committee=2))
    mixed = study.run(hf.Symmetry())["strategy"]
    hinted, plain = (study.run(*h, trust="fixed")["strategy"].positions["SIM"] for h in ([hf.Symmetry()], []))
    assert list(mixed.weights) == ["hinted", "plain"]
    assert_allclose(mixed.scores["SIM"], mixed.weights["hinted"] * hinted + mixed.weights["plain"] * plain)
    assert (mixed.trading.sizing, mixed.trading.buffer) == ("scaled", 0.1)


def test_a_false_belief_loses_its_weight_and_most_of_its_harm():
    prices = hf.datasets.simulate_market(2520, edge="reversal", sharpe=2, symbols=4)
    study, false = hf.Study(prices, learner=hf.Net(committee=2), trading=AT_CLOSE), hf.Symmetry().false()
    plain, fixed, earned = (
        r["strategy"] for r in (study.run(), study.run(false, trust="fixed"), study.run(false))
    )
    assert earned.weights["hinted"].iloc[-1] < 0.1
    assert plain.metrics.sharpe - earned.metrics.sharpe < (plain.metrics.sharpe - fixed.metrics.sharpe) / 3


@pytest.mark.parametrize(("edge", "sharpe", "verb"), [("trend", 2, "follow"), ("trend", -2, "fade")])
def test_the_panel_finds_a_planted_rule_either_way_round(edge, sharpe, verb):
    prices = hf.datasets.simulate_market(edge=edge, sharpe=sharpe)
    arm = hf.Study(prices, learner=hf.Panel(), trading=AT_CLOSE).run()["strategy"]
    assert np.corrcoef(arm.scores["SIM"], prices["best"][520:])[0, 1] > 0.8
    assert arm.explanations["SIM"][0].rows[0][0].startswith(verb)


@pytest.mark.parametrize("edge", ["trend", "reversal", "both", "non-monotone", "wave"])
def test_auto_beats_a_plain_network(edge):
    prices = hf.datasets.simulate_market(edge=edge, sharpe=1.2, symbols=4, volatility=0.15)
    auto = hf.Study(prices, trading=AT_CLOSE).run(hf.Symmetry())["strategy"]
    net = hf.Study(prices, learner=hf.Net(committee=4), trading=AT_CLOSE).run()["strategy"]
    assert auto.metrics.sharpe > net.metrics.sharpe
    assert_allclose(auto.weights.sum(axis=1), 1)


def test_auto_takes_in_text_and_rules_only_where_their_data_is():
    prices, posts = hf.datasets.simulate_board(700, words=1.0, posts_per_day=10)

    def weights(prices, *hints, trust="earned", **board):
        return hf.Study(prices, **board).run(*hints, trust=trust)["strategy"].weights

    bare, basics = prices.drop(columns="volume"), {"panel", "moving-average", "cash"}
    assert set(weights(bare, hf.Symmetry())) == {"hinted net", "plain net", *basics}
    assert set(weights(prices, hf.Symmetry(), trust="fixed")) == {"net", "rules", *basics}
    with_posts = weights(prices, posts=posts, calendar="XNYS")
    assert with_posts.iloc[-1].idxmax() == "text"
    assert with_posts["net"].iloc[0] == 0
    with pytest.raises(hf.InputError, match="about words"):
        weights(prices, hf.Bullish("soar"))


def test_the_threshold_applies_to_each_learner_before_they_are_mixed():
    trading = hf.Trading(threshold=0.5)
    study = hf.Study(hf.datasets.simulate_market(900), learner=hf.Net(committee=2), trading=trading)
    plain = study.run()["strategy"].positions["SIM"]
    assert (plain == 0).any()
    assert_allclose(study.run(hf.Symmetry())["strategy"].members("SIM")["plain"], plain)


def test_the_default_buffer_does_not_swallow_a_low_volatility_target():
    prices = hf.datasets.simulate_market(900, volatility=0.6, tails=None)
    arm = hf.Study(prices, trading=hf.Trading(target_volatility=0.03)).run()["strategy"]
    assert np.corrcoef(arm.positions["SIM"], arm.scores["SIM"])[0, 1] > 0.9
