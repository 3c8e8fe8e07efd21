"""All symbols' posts as one table of documents: a row for each symbol and bar, and a column for each term."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hintfolio.arrays import Floats, Integers
from hintfolio.compiled import compiled
from hintfolio.data.board import Board
from hintfolio.data.post_copies import are_original
from hintfolio.data.words import Words, places_among

FEWEST_DOCUMENTS = 2  # that must hold a term before it gets a weight

_OWN, _GENERAL, _SKIPPED = range(3)  # the kinds of post, by the document that they go to
# "plunge", "plunges" and "plunged" are one term, as are "miss" and "missed".
_ENDING = r"^([a-z]{3,}?)(?:ings?|ed|es|e)$|^([a-z]{2,}[a-rt-z])s$"


@dataclass(frozen=True, eq=False)
class Corpus:
    """A document holds a symbol's posts of one bar. Those on the whole market make a second one."""

    keys: Integers  # (document,), in order
    terms: csr_array  # (document, term): the cube root of the count. Words come first, and then pairs
    leans: Floats  # (document, list): the sum over its words of how each word list leans
    listed: Integers  # the term of each word that was listed
    spellings: pa.Array  # (word term,)
    pairs: Integers  # (pair term, 2): its two word terms

    @classmethod
    def of(cls, boards: Sequence[Board], lists: pd.DataFrame) -> Corpus:
        """`lists` has a row for each listed word or phrase."""
        texts = [board.text.joined(lists.index) for board in boards]
        vocabularies = [
            pa.array(lists.index.tolist(), pa.large_string()),
            *(text.spellings for text in texts),
        ]
        coded = pa.concat_arrays(vocabularies).dictionary_encode()
        stems = _stems(coded.dictionary).dictionary_encode().indices.to_numpy()
        spellings = coded.dictionary.take(np.unique(stems, return_index=True)[1])
        listed, *places = np.split(coded.indices.to_numpy(), np.cumsum([*map(len, vocabularies)])[:-1])
        codes = np.concatenate([own[text.codes] for own, text in zip(places, texts, strict=True)])
        edges = np.concatenate([[0], *(np.diff(text.edges) for text in texts)]).cumsum()
        _, _, starts, stops = bars_with_posts(boards)
        starts, first = np.unique(starts, return_index=True)
        counts = are_original(Words(coded.dictionary, codes, edges), starts, stops[first] - starts)
        is_general = np.concatenate([board.is_general for board in boards])
        kinds = np.where(counts, np.where(is_general, _GENERAL, _OWN), _SKIPPED).astype(np.int8)
        documents = _documents(kinds, starts, stops[first])
        *arrays, pairs = _terms(codes, edges, kinds, documents, stems, len(spellings))
        terms = csr_array(tuple(arrays), (len(documents), len(spellings) + len(pairs)))
        leans = _leans(codes, edges, kinds, documents, np.array(lists, float, order="C"))
        return cls(2 * documents[:, 1] + documents[:, 0], terms, leans, stems[listed], spellings, pairs)

    def find(self, starts: Integers, general: bool) -> Integers:
        """The document of each bar whose posts begin at `starts`, or -1 where it has none."""
        return pd.Index(self.keys).get_indexer(2 * starts + (_GENERAL if general else _OWN))

    def terms_of(self, words: Sequence[str]) -> Integers:
        """Each word's term, or -1."""
        return places_among(_stems(pa.array(list(words), pa.large_string())), _stems(self.spellings))

    def spelled(self, term: int) -> str:
        """A Chinese character, paired with the two-character word that it is part of, is that word."""
        words = [term] if term < len(self.spellings) else self.pairs[term - len(self.spellings)]
        first, *_, last = (written := self.spellings.take(words).to_pylist()) * 2
        overlap = len(first + last) == 3 and first[-1] == last[0] and not first.isascii()
        return first + last[1:] if overlap else " ".join(written)


def bars_with_posts(boards: Sequence[Board]) -> Integers:
    """Four rows: each such bar's board and number, and the start and stop of its posts among all."""
    parts, before = [], 0
    for place, board in enumerate(boards):
        bars = np.flatnonzero(board.posts)
        starts = before + board.starts[bars]
        parts.append([np.full(len(bars), place), bars, starts, starts + board.posts[bars]])
        before += len(board.is_general)
    return np.hstack(parts)


def _stems(words: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(words, _ENDING, r"\1\2")


def _documents(kinds: Integers, starts: Integers, stops: Integers) -> Integers:
    """A row for each document: its kind, and the start and stop of its bar's posts."""
    so_far = np.pad(np.cumsum(kinds[:, None] == [_OWN, _GENERAL], axis=0), ((1, 0), (0, 0)))
    bars, kind = np.nonzero(so_far[stops] > so_far[starts])
    return np.column_stack([kind, starts[bars], stops[bars]])


@compiled
def _leans(codes: Integers, edges: Integers, kinds: Integers, documents: Integers, lists: Floats) -> Floats:
    """The listed words have the first codes."""
    leans = np.zeros((len(documents), lists.shape[1]))
    for row, (kind, first, stop) in enumerate(documents):
        for post in range(first, stop):
            if kinds[post] == kind:
                for code in codes[edges[post] : edges[post + 1]]:
                    if code < len(lists):
                        leans[row] += lists[code]
    return leans


@compiled
def _terms(
    codes: Integers, edges: Integers, kinds: Integers, documents: Integers, stems: Integers, words: int
) -> tuple[Floats, Integers, Integers, Integers]:
    """The values, columns and row edges of the table of terms, and the words of each pair."""
    size = (edges[documents[:, 2]] - edges[documents[:, 1]]).sum()
    counts, columns = np.zeros(2 * size, np.float32), np.empty(2 * size, np.int32)
    rows, filled = np.zeros(len(documents) + 1, np.int32), 0
    entries = np.zeros(words + size, np.int32)  # by term: one past its latest entry
    slots, pairs, found = np.zeros(size + size // 4 + 1, np.int32), np.empty((size, 2), np.int32), 0
    for row, (kind, first, stop) in enumerate(documents):
        for post in range(first, stop):
            if kinds[post] != kind:
                continue
            before = -1
            for code in codes[edges[post] : edges[post + 1]]:
                word, pair = stems[code], -1
                if before >= 0:
                    place = _place_of(before, word, slots, pairs, found)
                    pair, found = words + place, max(found, place + 1)
                for term in (np.int64(word), pair):
                    if term >= 0:
                        if entries[term] <= rows[row]:
                            columns[filled] = term
                            filled = entries[term] = filled + 1
                        counts[entries[term] - 1] += 1
                before = word
        rows[row + 1] = filled
    is_kept = _without_rare_pairs(counts, columns, rows, words, found)
    return counts[: rows[-1]], columns[: rows[-1]], rows, pairs[:found][is_kept]


@compiled
def _place_of(one: int, other: int, slots: Integers, pairs: Integers, found: int) -> int:
    """The pair's place among the `found` so far, or the next. A dict would take most of a study's time."""
    mixed = np.uint64(one << 32 | other) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
    slot = np.int64(mixed * np.uint64(len(slots)) >> np.uint64(32))
    while slots[slot] and (pairs[slots[slot] - 1, 0] != one or pairs[slots[slot] - 1, 1] != other):
        slot = (slot + 1) % len(slots)
    if not slots[slot]:
        slots[slot], pairs[found, 0], pairs[found, 1] = found + 1, one, other
    return slots[slot] - 1


@compiled
def _without_rare_pairs(
    counts: Floats, columns: Integers, rows: Integers, words: int, pairs: int
) -> NDArray[np.bool_]:
    """Drop, in place, the pairs that no fit could use. It changes no score, and most pairs occur once."""
    documents = np.zeros(words + pairs, np.int32)
    for column in columns[: rows[-1]]:
        documents[column] += 1
    is_kept = documents >= FEWEST_DOCUMENTS
    is_kept[:words] = True
    renamed, filled, start = np.cumsum(is_kept) - 1, 0, 0
    for row in range(1, len(rows)):
        for entry in range(start, rows[row]):
            if is_kept[columns[entry]]:
                count = counts[entry]
                counts[filled], columns[filled] = (
                    count if count == 1 else np.cbrt(count),
                    renamed[columns[entry]],
                )
                filled += 1
        start, rows[row] = rows[row], filled
    return is_kept[words:]
