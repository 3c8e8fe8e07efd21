import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

import hintfolio as hf
from hintfolio.datasets import simulate_board
from hintfolio.datasets.board import DOWN_WORDS, UP_WORDS
from hintfolio.learners.text import maxent


def run(prices, posts, learner=None, fill="close", **options):
    trading = hf.Trading(fill=fill)
    learner = learner or hf.MaxEnt()
    return hf.Study(
        prices, posts=posts, calendar="XNYS", learner=learner, trading=trading, accept="too-good", **options
    ).run()


def daily_posts(prices, texts):
    noon = (prices["time"] + pd.Timedelta(hours=12)).dt.tz_localize("America/New_York")
    return pd.DataFrame({"time": noon, "text": texts})


def features(texts):
    counts = CountVectorizer(token_pattern=r"\S+").fit_transform(texts).toarray()
    return np.column_stack([normalize(np.log1p(counts)), np.ones(len(texts))])


def newton(x, ups, c):
    weights = np.zeros(x.shape[1])
    for _ in range(60):
        p = expit(x @ weights)
        hessian = np.eye(len(weights)) + c * (x.T * p * (1 - p)) @ x
        step = np.linalg.solve(hessian, c * x.T @ (ups - p) - weights)
        weights += step / max(1, np.abs(x @ step).max())
        if np.abs(step).max() < 1e-12:
            break
    return weights


def random_texts(count, rng, empty=0.2):
    words = [f"w{number}" for number in range(25)]
    return [
        "w0" if not day else " ".join(rng.choice(words, rng.poisson(4) * (rng.random() > empty)))
        for day in range(count)
    ]


@pytest.mark.parametrize(
    ("schedule", "fill", "c"),
    [
        (hf.MaxEnt().schedule, "close", 1.0),
        (hf.MaxEnt().schedule, "next-close", 0.1),
        (hf.WalkForward(52, 1, expanding=True, longest=80), "next-close", 1.0),
        (hf.WalkForward(20, 1), "close", 10.0),
        (hf.WalkForward(60, 7), "close", 1.0),
        (hf.WalkForward(30, 70), "next-close", 1.0),
        (hf.WalkForward(30, 2, expanding=True, growth=0.5), "close", 1.0),
    ],
)
def test_probabilities_match_scikit_learn(schedule, fill, c):
    prices, _ = simulate_board(170, posts_per_day=1)
    texts = random_texts(170, np.random.default_rng(0))
    scores = run(prices, daily_posts(prices, texts), hf.MaxEnt(c, schedule), fill)["strategy"].scores["SIM1"]
    delay = 1 if fill == "close" else 2
    x, ups = features(texts), np.diff(prices["close"])[delay - 1 :] > 0
    model = LogisticRegression(C=c, solver="newton-cholesky", tol=1e-12, fit_intercept=False)
    windows = schedule.windows(origin=0, bars=170, delay=delay)
    expected = [model.fit(x[w.train], ups[w.train]).predict_proba(x[w.test])[:, 1] for w in windows]
    np.testing.assert_allclose((scores + 1) / 2, np.concatenate(expected), rtol=0, atol=2e-7)


@pytest.mark.parametrize("c", [1.0, 100.0])
@pytest.mark.parametrize("longest", [60, 1000])
@pytest.mark.parametrize("case", ["only rises", "rises, then falls", "separable", "nearly empty"])
def test_hard_windows_are_solved(case, longest, c):
    rng, days = np.random.default_rng(1), 200
    moves = {"only rises": np.ones(days), "rises, then falls": np.sign(99.5 - np.arange(days))}
    moves = moves.get(case, rng.choice([-1, 1], days))
    prices = simulate_board(days, posts_per_day=1)[0][["time"]].assign(close=np.exp(moves.cumsum() / 100))
    ups = moves[1:] > 0
    texts = random_texts(days, rng, empty=0.97 if case == "nearly empty" else 0.2)
    if case == "separable":
        texts = [*np.where(ups, "up", "down"), "up"]
    learner = hf.MaxEnt(c, hf.WalkForward(52, 1, expanding=True, longest=longest))
    scores = run(prices, daily_posts(prices, texts), learner)["strategy"].scores["price"]
    x = features(texts)
    trained = {day: slice(max(day - longest, 0), day) for day in range(52, days, 3)}
    expected = [np.tanh(x[day] @ newton(x[past], ups[past], c) / 2) for day, past in trained.items()]
    np.testing.assert_allclose(scores[::3], expected, rtol=0, atol=5e-7)


def test_an_even_chance_is_exactly_no_score():
    prices = simulate_board(200, posts_per_day=1)[0][["time"]].assign(close=100 + np.arange(200) % 2)
    arm = run(prices, daily_posts(prices, "same words"))["strategy"]
    assert (arm.positions["price"][::2] == 0).all()
    assert (arm.positions["price"][1::2] == 1).all()


def test_warm_up_counts_from_the_first_post():
    prices, posts = simulate_board(200)
    later = posts[posts["time"] > pd.Timestamp(prices["time"][40], tz="UTC")]
    assert run(prices, later)["strategy"].scores.index[0] == prices["time"][40 + 52]


def test_cutting_the_work_into_jobs_changes_nothing(monkeypatch):
    board, learner = simulate_board(300, 2), hf.MaxEnt(schedule=hf.WalkForward(100, 1))
    whole = run(*board, learner)["strategy"].scores
    monkeypatch.setattr(maxent, "_FITS_A_JOB", 70)
    np.testing.assert_allclose(run(*board, learner)["strategy"].scores, whole, rtol=0, atol=2e-7)


def test_it_finds_the_planted_words():
    result = run(*simulate_board(500, words=0.6), fill=None)
    up, down = ({word for word, _ in table.rows} for table in result["strategy"].explanations["SIM1"])
    assert up >= set(UP_WORDS)
    assert down >= set(DOWN_WORDS)
    assert result.verdict.label == result.verdicts["posts"].label == "helps"


def test_an_unchanged_day_is_neither_a_rise_nor_a_fall():
    moves = np.resize([1, 0, -1, 0, 1, 1, -1, 0], 300)
    prices = simulate_board(300, posts_per_day=1)[0][["time"]].assign(close=100.0 + moves.cumsum())
    assert (run(prices, daily_posts(prices, "same words"))["strategy"].positions == 1).all(axis=None)


@pytest.mark.parametrize("longest", [60, 1000])
def test_a_board_that_is_mostly_silent_is_solved(longest):
    rng, days = np.random.default_rng(3), 400
    prices, texts = simulate_board(days, posts_per_day=1)[0], random_texts(days, rng, empty=0.8)
    texts[100:220] = [""] * 120
    learner = hf.MaxEnt(schedule=hf.WalkForward(52, 1, expanding=True, longest=longest))
    scores = run(prices, daily_posts(prices, texts), learner)["strategy"].scores["SIM1"]
    x, ups = features(texts), np.diff(prices["close"]) > 0
    trained = {day: slice(max(day - longest, 0), day) for day in range(52, days, 3)}
    expected = [np.tanh(x[day] @ newton(x[past], ups[past], 1.0) / 2) for day, past in trained.items()]
    np.testing.assert_allclose(scores[::3], expected, rtol=0, atol=5e-7)


def test_it_needs_posts_and_a_window_that_fits(monkeypatch):
    prices, posts = simulate_board(100)
    with pytest.raises(hf.InputError, match="SIM1 has none"):
        hf.Study(prices, learner=hf.MaxEnt()).run()
    monkeypatch.setattr(maxent, "_LONGEST_WINDOW", 90)
    with pytest.raises(hf.InputError, match="at most 90 bars"):
        run(prices, posts)


@pytest.mark.parametrize(
    ("name", "calendar", "symbol"), [("stocknet", "XNYS", "AAPL"), ("guba", "XSHG", "002340")]
)
def test_probabilities_match_scikit_learn_on_real_posts(shared, name, calendar, symbol):
    folder = shared / "data" / name
    prices, posts = (
        hf.read_prices(folder / "prices.parquet", symbols=[symbol]),
        hf.read_posts(folder / "posts.parquet"),
    )
    trading = hf.Trading(fill="close")
    study = hf.Study(prices, posts=posts, calendar=calendar, learner=hf.MaxEnt(), trading=trading)
    scores = study.run()["strategy"].scores[symbol].to_numpy()
    (market,) = study.data.markets
    x = normalize(market.board.counts[market.board.first :].log1p())
    sides = np.sign(np.diff(market.close[market.board.first :]))

    def chance(t):
        # Each day is there as a rise and as a fall, so that an unchanged one can be half of each.
        rows, weights = np.tile(np.arange(t), 2), np.append(1 + sides[:t], 1 - sides[:t]) / 2
        model = LogisticRegression(solver="liblinear", dual=True, tol=1e-12)
        return model.fit(x[rows], np.repeat([1, 0], t), weights).predict_proba(x[[t]])[0, 1]

    expected = [chance(t) for t in range(52, x.shape[0], 17)]
    np.testing.assert_allclose((scores[::17] + 1) / 2, expected, rtol=0, atol=1e-7)
