from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hintfolio.data import words
from hintfolio.data.words import Words, as_terms, unit_length


def count_each(texts):
    found = Words.of(texts)
    return found.counts(np.arange(len(texts)), np.ones(len(texts), int)), found.vocabulary


def counted(text):
    counts, vocabulary = count_each([text])
    return Counter(dict(zip(vocabulary, counts.toarray()[0], strict=True)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Buy BUY buy!", "buy buy buy"),
        ("Don’t sell, don't 'panic'", "don't sell don't panic"),
        ("$AAPL $brk.B $CL_F. $FB's L$D $5", "$aapl $brk.b $cl_f $fb s l d 5"),
        ("see HTTPS://t.co/Ab?x=1&y=2 or www.a.org涨", "see <link> or <link> 涨"),
        ("P&amp;L &gt; caf&eacute; it&#39;s &#x1F680;", "p l café it's 🚀"),
        ("#Bullish @user q3 5.84% 1,000. end.Next", "bullish user q3 5.84 1,000 end next"),
        ("up🚀🚀 👍🏽 ↘️ 🇺🇸🇯🇵", "up 🚀 🚀 👍 ↘ 🇺🇸 🇯🇵"),
        ("ＡＢＣ 𝐁𝐮𝐲 cafe\u0301 CAFÉ РОСТ", "abc buy café café рост"),
        ("利好，涨5%", "利 好 利好 涨 5"),
        ("上がる 매수를", "上 が る 上が がる 매 수 를 매수 수를"),
        ("बाज़ार", "बाज़ार"),
        ("+8% (-8%) −.5 EPS -$2 AAPL+1", "<plus> 8 <minus> 8 <minus> 5 eps <minus> 2 aapl <plus> 1"),
        ("-1 5%-8% Covid-19 2015-11-20 a - 3 C++ up--4", "<minus> 1 5 8 covid 19 2015 11 20 a 3 c up 4"),
        ("", ""),
        (None, ""),
        ("... $ \x00 '", ""),
    ],
)
def test_words_of_real_posts(text, expected):
    assert counted(text) == Counter(expected.split())


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.text(st.sampled_from("ahtpw:/.$+-%'1é涨ー𠀀🚀🇺 ") | st.characters(codec="utf-8")), max_size=5)
)
def test_a_post_has_the_same_words_whatever_its_neighbours(texts):
    counts, vocabulary = count_each(texts)
    for text, row in zip(texts, counts.toarray(), strict=True):
        assert +Counter(dict(zip(vocabulary, row, strict=True))) == counted(text)


def test_counting_in_parts_changes_nothing(monkeypatch):
    texts = pa.array(["b a", "C", None, "a A &amp; d", "c"], pa.large_string())
    monkeypatch.setattr(words, "_POSTS_AT_ONCE", 2)
    found = Words.of(texts)
    assert found.vocabulary.tolist() == ["b", "a", "c", "d"]
    counts = found.counts(np.array([0, 4, 2]), np.array([2, 0, 3]))
    assert counts.toarray().tolist() == [[1, 1, 1, 0], [0, 0, 0, 0], [0, 2, 1, 1]]


def test_the_longest_phrase_becomes_one_word_and_none_spans_two_texts():
    phrases = as_terms(["Not good!", "not good at all", "never seen", "good"])
    found = Words.of(["not good at all, not good not", "good not good at"]).joined(phrases)
    assert found.vocabulary[found.codes].tolist() == [
        "not good at all",
        "not good",
        "not",
        "good",
        "not good",
        "at",
    ]
    assert found.edges.tolist() == [0, 3, 6]


def test_documents_have_unit_length_unless_empty():
    documents = unit_length(count_each(["a a a b", ""])[0]).toarray()
    np.testing.assert_allclose(documents, [np.array([2, 1]) / np.sqrt(5), [0, 0]])
