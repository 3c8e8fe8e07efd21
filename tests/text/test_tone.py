import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

import hintfolio as hf
from hintfolio.datasets import simulate_board
from hintfolio.datasets.board import DOWN_WORDS, UP_WORDS
from hintfolio.learners.text import regression

PRICES, POSTS = simulate_board(200, 8, words=0, reaction=0.8, posts_per_day=8)
DAYS = PRICES["time"].unique()
MOVES = PRICES.pivot(index="time", columns="symbol", values="close").pct_change()


def study(prices=PRICES, posts=POSTS, **settings):
    return hf.Study(prices, posts=posts, calendar="XNYS", learner=hf.Tone(**settings), jobs=1)


def scores(*hints, trust="fixed", **options):
    return study(**options).run(*hints, trust=trust)["strategy"].scores


def same_bar(tones):
    return tones.stack().corr(MOVES.stack(), method="spearman")


def with_posts(*rows, posts=POSTS):
    """`rows` are a day's number, a symbol and a text."""
    days, symbols, texts = zip(*rows, strict=True)
    noon = (DAYS[list(days)] + pd.Timedelta(hours=17)).tz_localize("UTC")
    return pd.concat(
        [posts, pd.DataFrame({"time": noon, "symbol": symbols, "text": texts})], ignore_index=True
    )


def until(day, posts=POSTS):
    return posts[posts["time"] < DAYS[day].tz_localize("UTC")]


def test_a_fit_is_scikit_learns_ridge_on_the_scaled_terms(monkeypatch):
    monkeypatch.setattr(regression, "_TOLERANCE", 1e-10)
    rng = np.random.default_rng(0)
    x = rng.poisson(0.06, (80, 60)).astype(np.float32)
    y, sparse = x[:, 0] + rng.normal(size=80), csr_array(x)
    spans = np.column_stack([sparse.indptr[:-1], sparse.indptr[1:]])
    table = regression.Table((spans, sparse.indices, sparse.data), *np.empty((2, 80, 0)))
    model = regression.fit(
        table, np.append(y[:60], [np.nan] * 20), regression.Beliefs(csr_array((0, 60)), "fixed"), 3.0
    )
    past, y = x[:60], y[:60] - y[:60].mean()
    documents = (past > 0).sum(axis=0)
    t_squared = (y @ past) ** 2 / ((past**2).sum(axis=0) + 3) / y.var()
    z = normalize(x * (documents >= 2) * (1 + np.log(61 / (1 + documents))) * (1 + t_squared) ** (1 / 3))
    np.testing.assert_allclose(
        model(table), Ridge(3.0, fit_intercept=False).fit(z[:60], y).predict(z), atol=1e-7
    )


def test_planted_words_are_read_and_pooling_reads_them_better():
    arm = study().run()["strategy"]
    up, down = ({word for word, _ in table.rows} for table in arm.explanations["SIM1"])
    assert up >= set(UP_WORDS)
    assert down >= set(DOWN_WORDS)
    alone = scores(prices=PRICES[PRICES["symbol"] == "SIM1"])
    assert 0.1 < same_bar(alone) < same_bar(arm.scores[["SIM1"]]) - 0.05


def test_a_pair_of_words_can_mean_what_neither_does():
    texts = np.where(MOVES.iloc[1:] > 0, "dog bites man", "man bites dog")
    rows = [
        (day, symbol, text)
        for day, row in enumerate(texts, 1)
        for symbol, text in zip(MOVES, row, strict=True)
    ]
    assert same_bar(scores(posts=with_posts(*rows, posts=None))) > 0.7


def test_the_markets_own_move_teaches_nothing_of_a_symbol_but_teaches_posts_about_the_market():
    common = pd.Series(np.random.default_rng(0).normal(0, 0.02, len(DAYS)), DAYS)
    prices = PRICES[["time", "symbol"]].assign(
        close=PRICES["close"] * PRICES["time"].map(np.exp(common.cumsum()))
    )
    told = np.where(common > 0, "stocks rise", "stocks fall")
    each = [(day, symbol, text) for day, text in enumerate(told) for symbol in MOVES]
    once = [(day, "*", text) for day, text in enumerate(told)]
    own, general = (scores(prices=prices, posts=with_posts(*rows, posts=None)) for rows in (each, once))
    assert (np.sign(common[general.index]) == np.sign(general).T).all(axis=None)
    assert own.abs().mean(axis=None) < general.abs().mean(axis=None) / 2


@pytest.mark.parametrize("hold", [1, 3])
def test_without_posts_it_is_flat_after_hold_bars(hold):
    posts = with_posts(
        (180, "SIM1", "soar"),
        (190, "SIM1", "plunge"),
        (191, "SIM1", "rally"),
        (199, "SIM2", ""),
        posts=until(170),
    )
    expected = np.zeros(25)
    expected[5 : 5 + hold], expected[15], expected[16 : 16 + hold] = 1, -1, 1
    arm = study(posts=posts, hold=hold).run()["strategy"]
    assert arm.positions["SIM1"][DAYS[175] :].tolist() == expected.tolist()
    late = hf.Study(PRICES, posts=posts, calendar="XNYS", learner=hf.Tone(hold), start=DAYS[181]).run()
    np.testing.assert_allclose(late["strategy"].scores, arm.scores[DAYS[181] :], atol=1e-12)


def test_a_symbols_first_post_is_scored():
    posts = with_posts((150, "SIM1", "upgrade"), posts=POSTS[POSTS["symbol"] != "SIM1"])
    first = scores(posts=posts)["SIM1"].dropna()
    assert first.index[0] == DAYS[150]
    assert first.iloc[0] > 0


def test_near_copies_and_heaps_of_cashtags_change_nothing():
    story = "the chief says that orders will soar before the end of the year"
    once = [(day, "SIM1", story) for day in range(0, 200, 3)]
    copies = [(day, "SIM1", f"RT @bot{n}: {story} {n} http://t.co/{n}") for day, *_ in once for n in range(5)]
    heaps = [(day, "SIM2", "plunge $SIM2 $A $B $C $D") for day in range(200)]
    np.testing.assert_allclose(
        scores(posts=with_posts(*once, *copies, *heaps)), scores(posts=with_posts(*once)), atol=1e-9
    )


def test_a_true_list_lifts_a_short_history_and_a_false_one_harms_it_unless_trust_is_earned():
    few, hint = POSTS[::12], hf.Bullish(*UP_WORDS) & hf.Bearish(*DOWN_WORDS)
    result = study(posts=few).compare(hint)
    none, true, false = (same_bar(result[name].scores) for name in ("none", hint.name, f"{hint.name}:false"))
    assert true > none + 0.03
    assert false < none - 0.03
    assert result[hint.name].violations[hint.name] < result["none"].violations[hint.name]
    assert same_bar(scores(hint.false(), trust="earned", posts=few)) > (none + false) / 2


def test_a_phrase_stays_a_phrase():
    texts = ["zz profit warning", "zz profit", "warning profit", "not good", "good"]
    posts = with_posts(*((195, f"SIM{n}", text) for n, text in enumerate(texts, 1)), posts=until(190))
    hints = hf.Bearish("profit warning", "not good"), hf.Bullish("good")
    assert np.sign(scores(*hints, posts=posts).iloc[-1, :5]).tolist() == [-1, 0, 0, -1, 1]
    maxent = hf.Study(PRICES, posts=posts, calendar="XNYS", learner=hf.MaxEnt())
    change = maxent.run(*hints, trust="fixed")["strategy"].scores - maxent.run()["strategy"].scores
    assert np.sign(change.iloc[-1, :5].round(4)).tolist() == [-1, 0, 0, -1, 1]


@pytest.mark.parametrize(("kind", "side"), [(hf.Synonyms, 1), (hf.Opposites, -1)])
def test_what_is_learned_of_a_word_carries_over_to_its_pair(kind, side):
    posts = with_posts((195, "SIM1", "moon"), posts=until(190))
    assert scores(posts=posts).iloc[-1, 0] == 0
    assert side * scores(kind("moon", "soar"), posts=posts).iloc[-1, 0] > 0.05


def test_each_setting_changes_the_scores():
    usual = scores()
    for settings in ({"penalty": 50}, {"schedule": hf.WalkForward(52, 20)}):
        assert not np.allclose(scores(**settings), usual, atol=1e-3)


def test_it_needs_posts_and_takes_only_word_hints():
    with pytest.raises(hf.InputError, match="Tone learns from posts"):
        hf.Study(PRICES, learner=hf.Tone()).run()
    with pytest.raises(hf.InputError, match="only word hints"):
        study().run(hf.Symmetry())


def test_chinese_words_are_read_and_shown_whole():
    texts = POSTS["text"].str.replace("|".join(UP_WORDS), "涨停", regex=True)
    up, _ = study(posts=POSTS.assign(text=texts)).run()["strategy"].explanations["SIM1"]
    assert up.rows[0][0] == "涨停"


@pytest.mark.usefixtures("shared")
def test_it_reads_real_news():
    from benchmarks import tone

    figures = tone.correlations("Tone", tone.study(hf.Tone()).run()["strategy"].scores)
    assert figures["Tone, same bar"] > 0.19
