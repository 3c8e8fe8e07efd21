from fractions import Fraction

import numpy as np
import pytest

import hintfolio as hf
from hintfolio.datasets import simulate_board
from hintfolio.learners.rules import evolution
from hintfolio.learners.rules.clauses import clause_bits
from hintfolio.learners.rules.evolution import SPAN, evolve
from hintfolio.learners.rules.wording import commonest_rules


def run(prices, posts=None, learner=None, **options):
    trading = hf.Trading(long_only=True)
    learner = learner or hf.Rules()
    return hf.Study(prices, posts=posts, calendar="XNYS", learner=learner, trading=trading, **options).run()


def clause(values, bar, n, level):
    past = [int(value) for value in values[max(bar - n, 0) : bar] if not np.isnan(value)]
    return bool(past) and values[bar] > Fraction(level, 50) * Fraction(sum(past), len(past))


def holds(streams, rule, bar):
    genes = rule / SPAN
    one, other = (
        clause(streams[int(stream * len(streams))], bar, 1 + int(n * 50), int(k * 101)) != (negated >= 0.5)
        for stream, n, k, negated in (genes[:4], genes[4:8])
    )
    return (one and other) if genes[8] >= 0.5 else (one or other)


@pytest.fixture
def streams():
    values = np.random.default_rng(0).poisson([[0.5], [20]], (2, 150)).astype(float)
    values[1, :20] = np.nan
    return values


def test_every_clause_matches_exact_arithmetic(streams):
    bits = np.unpackbits(clause_bits(streams, 10, 150).view(np.uint8), axis=-1, bitorder="little")
    for stream, n, level in [(s, n, k) for s in (0, 1) for n in (1, 3, 50) for k in (0, 1, 35, 50, 75, 100)]:
        expected = [clause(streams[stream], bar, n, level) for bar in range(10, 150)]
        assert bits[stream, n - 1, level, :140].tolist() == expected


def test_the_last_rules_are_the_ones_that_voted(streams):
    rng = np.random.default_rng(1)
    first, keys = rng.integers(0, SPAN, (3, 10, 9)), rng.bit_generator.random_raw((1, 3))
    votes, rules = evolve(streams, rng.normal(size=150), np.array([[5, 60, 60, 150]]), keys, first, 5, 62)
    expected = [[sum(holds(streams, rule, bar) for rule in run) for bar in range(62, 150)] for run in rules]
    assert votes.tolist() == expected


def test_a_child_is_a_gaussian_mutant_of_the_fitter_of_two(streams):
    always, never = np.full((2, 9), SPAN // 2)
    always[[2, 6]], never[[2, 6]] = 13_000, 3000  # "at most 1.6 times its average", and 0.37 times
    always[[0, 4]] = never[[0, 4]] = 12_000
    first, keys = (
        np.tile([always, never], (2000, 1, 1)),
        np.random.default_rng(2).bit_generator.random_raw((1, 2000)),
    )
    _, children = evolve(streams, np.ones(150), np.array([[30, 140, 140, 150]]), keys, first, 1, 140)
    of_the_fitter = children[..., 2] > 8000
    assert of_the_fitter.mean() == pytest.approx(0.75, abs=0.02)
    steps = (children[of_the_fitter] - always) / SPAN
    np.testing.assert_allclose(steps.std(axis=0), 0.05, atol=0.004)
    np.testing.assert_allclose(np.corrcoef(steps.T), np.eye(9), atol=0.13)


def test_it_finds_the_planted_rule_from_volume_alone():
    prices, _ = simulate_board(750, words=0, rule=0.4, posts_per_day=0.1)
    result = run(prices)
    volume = prices.set_index("time")["volume"]
    planted = volume > volume.rolling(10).mean().shift()
    held = result["strategy"].positions["SIM1"]
    assert (held == planted[held.index]).mean() > 0.8
    assert result.verdict.label == "helps"
    assert "volume is above" in result["strategy"].explanations["SIM1"][0].rows[0][0]


def test_it_reads_the_number_of_posts():
    prices, posts = simulate_board(500, words=0)
    close = (prices["time"] + np.timedelta64(16, "h")).dt.tz_localize("America/New_York")
    busy = np.bincount(close.searchsorted(posts["time"], side="right"), minlength=500)[:500] > 20
    moves = np.append(0, np.where(busy, 0.01, -0.01)[:-1])
    prices = prices[["time", "symbol"]].assign(close=np.exp(moves.cumsum()))
    trading = hf.Trading(fill="close")
    result = hf.Study(
        prices, posts=posts, calendar="XNYS", learner=hf.Rules(), trading=trading, accept="too-good"
    ).run()
    assert result.verdicts["posts"].label == "helps"


def test_committees_beat_single_runs_on_average():
    arm = run(*simulate_board(400, 8, words=0, rule=0.3, posts_per_day=5))["strategy"]
    assert arm.metrics.yearly_return > np.mean([arm.alone(m).metrics.yearly_return for m in range(arm.size)])


def test_a_larger_committee_extends_a_smaller_one_however_it_is_cut(monkeypatch):
    prices, _ = simulate_board(300, posts_per_day=0.1)
    large = run(prices, learner=hf.Rules(300))["strategy"].members("SIM1")
    monkeypatch.setattr(evolution, "_BARS_AT_ONCE", 60)
    assert run(prices, learner=hf.Rules(7))["strategy"].members("SIM1").equals(large.iloc[:, :7])
    assert len(large.T.drop_duplicates()) == 300


@pytest.mark.parametrize(
    "options",
    [
        {"seed": 1},
        {"learner": hf.Rules(population=7)},
        {"learner": hf.Rules(generations=3)},
        {"learner": hf.Rules(schedule=hf.WalkForward(52, 25))},
    ],
)
def test_each_option_changes_the_scores(options):
    prices, _ = simulate_board(150, posts_per_day=0.1)
    assert not run(prices, **options)["strategy"].scores.equals(run(prices)["strategy"].scores)


def test_warm_up_counts_from_the_first_volume():
    prices, _ = simulate_board(150, posts_per_day=0.1)
    prices.loc[:29, "volume"] = 0
    prices.loc[100, "volume"] = np.nan
    assert run(prices)["strategy"].scores.index[0] == prices["time"][30 + 52]


@pytest.mark.parametrize("volume", [0, np.nan])
def test_it_needs_volume_or_posts(volume):
    with pytest.raises(hf.InputError, match="SIM1 has neither"):
        run(simulate_board(100)[0].assign(volume=volume))


def test_rules_are_told_in_plain_words():
    high, low = [0.1, 0.19, 0.6, 0.1], [0.9, 0.0, 0.25, 0.9]
    rules = (np.array([[*high, *low, 0.9], [*low, *high, 0.9], [*high, *high, 0.1]]) * SPAN).astype(int)
    first, second = commonest_rules(rules, ["volume", "posts"]).rows
    assert first == (
        "buy if volume is above 1.20 times its 10-bar average "
        "and posts are at most 0.50 times their 1-bar average",
        2 / 3,
    )
    assert " or " in second[0]


def test_rules_score_the_same_whether_or_not_the_words_are_told_apart():
    prices, posts = hf.datasets.simulate_board(150, 2)
    learners = hf.Rules(3), hf.Blend([hf.Rules(3), hf.MaxEnt()], [1, 0])
    alone, blended = (hf.Study(prices, posts=posts, calendar="XNYS", learner=one).run() for one in learners)
    for arm in ("strategy", "shifted-posts"):
        assert alone[arm].scores.equals(blended[arm].scores)
