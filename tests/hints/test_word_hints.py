import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

import hintfolio as hf
from hintfolio.datasets import simulate_board
from hintfolio.datasets.board import DOWN_WORDS, UP_WORDS


def study(prices, posts):
    return hf.Study(
        prices,
        posts=posts,
        calendar="XNYS",
        learner=hf.MaxEnt(),
        trading=hf.Trading(fill="close"),
        accept="too-good",
    )


def test_the_fit_minimises_the_loss_with_each_hints_error_added():
    prices, _ = simulate_board(90, posts_per_day=1)
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(list("abcdef"), 4)) for _ in range(90)]
    noon = (prices["time"] + pd.Timedelta(hours=12)).dt.tz_localize("America/New_York")
    hints = hf.Bullish("A", "unseen"), hf.Synonyms("b", "unseen", weight=3), hf.Opposites("c", "e")
    arm = study(prices, pd.DataFrame({"time": noon, "text": texts})).run(*hints, trust="fixed")["strategy"]
    x = normalize(CountVectorizer(token_pattern=r"\w").fit_transform(texts).log1p()).toarray()
    signs, target = np.sign(np.diff(prices["close"])), 2 * np.arctanh(0.9)

    def loss(weights):
        a, b, c, _, e, _, unseen, constant = weights
        errors = (a - target) ** 2 + (unseen - target) ** 2 + 3 * (b - unseen) ** 2 + (c + e) ** 2
        return (
            np.logaddexp(0, -signs * (x[:-1] @ weights[:6] + constant)).sum()
            + (weights @ weights + errors) / 2
        )

    best = minimize(loss, np.zeros(8), jac="3-point", tol=1e-9).x
    assert arm.scores.iloc[-1, 0] == pytest.approx(np.tanh((x[-1] @ best[:6] + best[7]) / 2), abs=1e-6)
    assert arm.violations["synonyms"] == pytest.approx(
        abs(np.tanh(best[1] / 2) - np.tanh(best[6] / 2)), abs=1e-6
    )
    assert dict(arm.explanations["SIM1"][0].rows)["unseen"] == pytest.approx(best[6], abs=1e-5)


@pytest.mark.parametrize("hint", [hf.Bullish(*UP_WORDS), hf.Bearish(*DOWN_WORDS)])
def test_a_true_leaning_helps_and_its_false_control_hurts(hint):
    result = study(*simulate_board(160, 12, words=0.3)).compare(hint)
    assert result.verdict.label == result.verdict.control.label == "helps"
    assert result.verdict.false_control.label == "hurts"
    assert result[hint.name].violations[hint.name] < result["none"].violations[hint.name]


@pytest.mark.parametrize(("kind", "old_words"), [(hf.Synonyms, UP_WORDS), (hf.Opposites, DOWN_WORDS)])
def test_a_true_pair_carries_over_to_new_slang_and_its_false_control_hurts(kind, old_words):
    """For the last 35 days, the up words give way to a new one, and the down words fall out of use."""
    prices, posts = simulate_board(270, 16, words=1.0)
    change, words = prices["time"].unique()[235], posts["text"].str.rsplit(" ", n=1).str[-1]
    slang = words.replace(dict.fromkeys(UP_WORDS, "moon") | dict.fromkeys(DOWN_WORDS, ""))
    old = words.replace(dict.fromkeys(old_words, old_words[0]))
    posts["text"] = old.where(posts["time"] < change.tz_localize("UTC"), slang)
    options = {"calendar": "XNYS", "learner": hf.MaxEnt(), "trading": hf.Trading(sizing="scaled")}
    verdict = (
        hf.Study(prices, posts=posts, start=change, accept="too-good", **options)
        .compare(kind("moon", old_words[0]))
        .verdict
    )
    assert verdict.label == "helps"
    assert verdict.false_control.label == "hurts"


LIST = "word,claim\n# my list\nsoar,bullish\n\nPlunge, Negative\nmiss,-2.5\nthe,0\n"
LIST += "café,+1\nsoar,same,rally\nbeat,opposite,miss\nsoar,1\n"


@pytest.mark.parametrize(
    "saved",
    [
        LIST.encode(),
        LIST.replace("\n", "\r\n").encode("utf-8-sig"),
        LIST.replace(",", "\t").encode("utf-16"),
        LIST.replace(",", ";").replace("2.5", "2,5").encode("cp1252"),
    ],
)
def test_a_word_list_is_the_hints_that_it_holds(tmp_path, saved):
    (path := tmp_path / "words.csv").write_bytes(saved)
    hints = [hf.Bullish("soar"), hf.Bearish("Plunge", "miss"), hf.Bullish("café")]
    hints += [hf.Synonyms("soar", "rally"), hf.Opposites("beat", "miss")]
    assert list(hf.WordList(path).claims()) == [claim for hint in hints for claim in hint.claims()]


@pytest.mark.parametrize("above", ["", "Master dictionary, 2024\n", "sep=,\n"])
def test_a_dictionary_is_read_by_its_named_columns(saved, above):
    rows = ["Word,Sequence Number,Word Count,Negative,Positive,Litigious", "AARDVARK,1,354,0,0,0"]
    rows += ["ABLE,2,900,0,2009,0", "FRAUD,3,70,2009,0,2009", "NULL,4,5,2011,0,0", "CLOSED,5,8,-2020,0,0"]
    hints = hf.Bullish("ABLE"), hf.Bearish("FRAUD", "NULL")
    claims = hf.WordList(saved(above + "\n".join(rows))).claims()
    assert list(claims) == [claim for hint in hints for claim in hint.claims()]


def test_a_word_list_teaches_like_its_hints_and_has_controls(tmp_path):
    (path := tmp_path / "words.csv").write_text("soar,bullish\nsoar,same,rally\nbeat,opposite,miss")
    hints = hf.Bullish("soar"), hf.Synonyms("soar", "rally"), hf.Opposites("beat", "miss")
    false = hf.Bearish("soar"), hf.Opposites("soar", "rally"), hf.Synonyms("beat", "miss")
    board = study(*simulate_board(80))
    result = board.compare(pickle.loads(pickle.dumps(hf.WordList(path))))
    np.testing.assert_allclose(
        result["word-list"].scores, board.run(*hints, trust="fixed")["strategy"].scores
    )
    # Flipping a pair's claim the other way round gives the same error.
    np.testing.assert_allclose(
        result["word-list:false"].scores, board.run(*false, trust="fixed")["strategy"].scores
    )
    assert not result["word-list:noise"].scores.equals(result["none"].scores)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("soar,bullish\nplunge,bearsh", 'words.csv, row 2: .*Did you mean "bearish"'),
        ("soar", "row 1: write a word and its claim"),
        ("soar,same", "row 1: write a word and its claim"),
        ("word,claim", "at least one claim"),
        (None, "no such file"),
    ],
)
def test_a_bad_word_list_names_the_row(tmp_path, content, message):
    if content:
        (tmp_path / "words.csv").write_text(content)
    with pytest.raises(hf.InputError, match=message):
        hf.WordList(tmp_path / "words.csv")


@pytest.mark.parametrize(
    ("kind", "words", "message"),
    [
        (hf.Bullish, (), "needs words"),
        (hf.Bullish, ("up", "!!"), '"!!", which holds no word'),
        (hf.Bullish, ("",), "holds no word"),
        (hf.Synonyms, ("up",), "at least two"),
        (hf.Opposites, ("a", "b", "c"), "two words, not 3"),
    ],
)
def test_bad_words_are_refused(kind, words, message):
    with pytest.raises(hf.InputError, match=message):
        kind(*words)


def test_words_come_one_by_one_or_as_a_list():
    assert (
        hf.Bullish("a", "b", weight=2)
        == hf.Bullish(["a", "b"], weight=2)
        == hf.Bullish(words=("a", "b"), weight=2)
    )


def test_a_chinese_word_is_found_inside_a_sentence():
    prices, posts = simulate_board(100)
    posts["text"] = posts["text"].str.replace("soar", "今天涨停了")
    arm = study(prices, posts).run(hf.Bullish("涨停"), trust="fixed")["strategy"]
    assert arm.explanations["SIM1"][0].rows[0][0] == "涨停"


def test_networks_refuse_word_hints():
    prices, posts = simulate_board(100)
    with pytest.raises(hf.InputError, match="cannot be taught"):
        hf.Study(prices, posts=posts, calendar="XNYS", learner=hf.Net()).compare(hf.Bullish("soar"))
