"""The one tokeniser, for posts and for the words of hints alike."""

from __future__ import annotations

import html
import unicodedata
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hintfolio.market import Integers

LINK = "<link>"

# Chinese and Japanese have no spaces, and Korean glues endings on, so these are read by characters and pairs.
_CJK = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー"
_LETTER = rf"[\p{{L}}\p{{N}}--[{_CJK}]]"
_WORD = rf"{_LETTER}[{_LETTER}\p{{M}}--\p{{Variation_Selector}}]*"
_URL = r"(?:https?://|www\.)[!-~]+"
_CASHTAG = r"\$[a-z][a-z0-9]*(?:[._-][a-z]{1,2}(?-u:\b))?"
_TOKEN = "|".join(
    [
        _URL,
        _CASHTAG,
        r"[0-9]+(?:[.,][0-9]+)+",
        rf"{_WORD}(?:'{_WORD})?",
        r"\p{Extended_Pictographic}|\p{Regional_Indicator}{2}",
        rf"[{_CJK}]",
    ]
)
_POSTS_AT_ONCE = 50_000  # bounds the memory that uncounted words take


def count_words(texts: pl.Series, rows: Integers, height: int) -> tuple[csr_array, NDArray[np.object_]]:
    """Counts as (row, word), with each text added to its row, and the words in alphabetical order."""
    parts = []
    for start in range(0, max(len(texts), 1), _POSTS_AT_ONCE):
        words, sources = _words(texts[start : start + _POSTS_AT_ONCE])
        coded = words.to_arrow().dictionary_encode()
        places = (rows[start + sources], coded.indices.to_numpy())
        counts = csr_array((np.ones(len(words), np.int32), places), (height, len(coded.dictionary)))
        parts.append((counts.tocoo(), pl.Series(coded.dictionary)))
    vocabulary = pl.concat(words for _, words in parts).unique().sort()
    data, row, column = (
        np.concatenate(arrays)
        for arrays in zip(
            *((c.data, c.row, vocabulary.search_sorted(words).to_numpy()[c.col]) for c, words in parts),
            strict=True,
        )
    )
    counts = csr_array((data, (row.astype(np.int32), column.astype(np.int32))), (height, len(vocabulary)))
    return counts, vocabulary.to_numpy()


def count_each(texts: Sequence[str]) -> tuple[csr_array, NDArray[np.object_]]:
    """Counts as (text, word), and the words."""
    return count_words(pl.Series(list(texts), dtype=pl.String), np.arange(len(texts)), len(texts))


def cashtags(texts: pl.Series) -> pl.Series:
    """For each text, the list of its cashtags, in lower case and with their $."""
    return _plain(texts).str.replace_all(_URL, " ").str.extract_all(rf"(?-u:\B){_CASHTAG}")


def unit_length(counts: csr_array) -> csr_array:
    """Documents as the classifier sees them: log(1 + count), with each row at length 1."""
    values = np.log1p(counts.data, dtype=np.float64)
    rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    values /= np.sqrt(np.bincount(rows, values * values))[rows]
    return csr_array((values, counts.indices, counts.indptr), counts.shape)


def _words(texts: pl.Series) -> tuple[pl.Series, Integers]:
    """Every word, and the position of the text that it came from."""
    plain = _plain(texts)
    words, sources = _flattened(plain.str.extract_all(_TOKEN))
    words = words.set(words.str.contains(r"^(?:https?:|www\.)"), LINK)
    runs, run_sources = _flattened(plain.str.extract_all(rf"[{_CJK}]{{2,64}}"))
    pairs = (
        pl.DataFrame({"run": runs, "source": run_sources})
        .with_columns(offset=pl.int_ranges(pl.col("run").str.len_chars() - 1))
        .explode("offset")
        .select("source", word=pl.col("run").str.slice("offset", 2))
    )
    return pl.concat([words, pairs["word"]]), np.append(sources, pairs["source"].to_numpy())


def _flattened(lists: pl.Series) -> tuple[pl.Series, Integers]:
    sources = np.repeat(np.arange(len(lists)), lists.list.len().to_numpy())
    return lists.explode().drop_nulls(), sources


def _plain(texts: pl.Series) -> pl.Series:
    """Lower case, with HTML entities and the wide, bold and ligature forms of letters undone."""
    texts = texts.fill_null("")
    fancy = texts.str.contains(r"&#?[0-9A-Za-z]+;|[^\x00-\x7f]").arg_true()
    undone = [unicodedata.normalize("NFKC", html.unescape(text)) for text in texts.gather(fancy)]
    return (
        texts.scatter(fancy, pl.Series(undone, dtype=pl.String)).str.to_lowercase().str.replace_all("’", "'")
    )
