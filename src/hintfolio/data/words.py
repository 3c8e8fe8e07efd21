"""The one tokeniser, for posts and for the words of hints alike."""

from __future__ import annotations

import html
import unicodedata
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array

from hintfolio.arrays import Integers
from hintfolio.data.scanner import character_kinds, scan

_POSTS_AT_ONCE = 20_000  # bounds the memory that uncounted words take


def count_words(texts: pa.Array, rows: Integers, height: int) -> tuple[csr_array, NDArray[np.object_]]:
    """Counts as (row, word), with each text added to its row, and the words as they first occur."""
    parts, spellings = [], []
    for sources, codes, spelled in _words(texts):
        ones = np.ones(len(codes), np.int32)
        parts.append(csc_array((ones, (rows[sources], codes)), (height, len(spelled))).tocoo())
        spellings.append(spelled)
    words = pa.concat_arrays(spellings).dictionary_encode()
    columns = words.indices.to_numpy()
    by_part = np.split(columns, np.cumsum([len(spelled) for spelled in spellings[:-1]], dtype=int))
    places = (
        np.concatenate([part.row for part in parts], dtype=np.int32),
        np.concatenate([own[part.col] for own, part in zip(by_part, parts, strict=True)]),
    )
    counts = csc_array(
        (np.concatenate([part.data for part in parts]), places), (height, len(words.dictionary))
    )
    return counts.tocsr(), words.dictionary.to_numpy(zero_copy_only=False)


def count_unnamed(texts: pa.Array, rows: Integers, height: int) -> tuple[csr_array, NDArray[np.object_]]:
    """As `count_words`, but all words are one. It is three times as fast, where only their number matters."""
    lengths = np.concatenate([counts for _, _, counts in _scanned(texts)])
    return csr_array(np.bincount(rows, lengths, height).astype(np.int32)[:, None]), np.array([""], object)


def count_each(texts: Sequence[str]) -> tuple[csr_array, NDArray[np.object_]]:
    """Counts as (text, word), and the words."""
    return count_words(pa.array(texts, pa.large_string()), np.arange(len(texts)), len(texts))


def cashtags(texts: pa.Array) -> tuple[Integers, pa.Array]:
    """Every cashtag, after the position of its text."""
    positions, tags = [], []
    for sources, codes, spelled in _words(texts):
        is_tag = pc.starts_with(spelled, "$").to_numpy(zero_copy_only=False)[codes]
        positions.append(sources[is_tag])
        tags.append(spelled.take(codes[is_tag]))
    return np.concatenate(positions), pa.concat_arrays(tags)


def unit_length(counts: csr_array) -> csr_array:
    """Documents as the classifier sees them: log(1 + count), with each row at length 1."""
    values = np.log1p(counts.data, dtype=np.float64)
    rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    values /= np.sqrt(np.bincount(rows, values * values))[rows]
    return csr_array((values, counts.indices, counts.indptr), counts.shape)


def _words(texts: pa.Array) -> Iterator[tuple[Integers, Integers, pa.Array]]:
    """Part by part: for every word the position of its text and a code, and then each code's word."""
    for start, words, counts in _scanned(texts):
        coded = words.dictionary_encode()
        sources = np.repeat(np.arange(start, start + len(counts)), counts)
        yield sources, coded.indices.to_numpy(), _plain(coded.dictionary)


def _scanned(texts: pa.Array) -> Iterator[tuple[int, pa.Array, Integers]]:
    """Part by part: the position of its first text, its words as written, and how many each text has."""
    for start in range(0, max(len(texts), 1), _POSTS_AT_ONCE):
        part = _unescaped(texts[start : start + _POSTS_AT_ONCE].fill_null(""))
        _, edges, text = part.buffers()
        edges = np.frombuffer(edges, np.int64)[part.offset : part.offset + len(part) + 1].copy()
        text = np.frombuffer(text or b"", np.uint8)[edges[0] : edges[-1]].copy()
        letters, ends, counts = scan(text, edges - edges[0], character_kinds())
        words = pa.LargeStringArray.from_buffers(len(ends) - 1, pa.py_buffer(ends), pa.py_buffer(letters))
        yield start, words, counts


def _unescaped(texts: pa.Array) -> pa.Array:
    return _rewritten(texts, pc.match_substring_regex(texts, "&#?[0-9A-Za-z]+;"), html.unescape)


def _plain(words: pa.Array) -> pa.Array:
    """Lower case, with the wide, bold and ligature forms of letters undone."""

    def plain(word: str) -> str:
        return unicodedata.normalize("NFKC", word).casefold().replace("’", "'")

    return _rewritten(pc.ascii_lower(words), pc.invert(pc.string_is_ascii(words)), plain)


def _rewritten(texts: pa.Array, where: pa.Array, rewrite: Callable[[str], str]) -> pa.Array:
    """Python is slow, so it sees only the texts that need it."""
    changed = [rewrite(text) for text in texts.filter(where).to_pylist()]
    return pc.replace_with_mask(texts, where, pa.array(changed, texts.type)) if changed else texts
