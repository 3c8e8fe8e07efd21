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

FEWEST_DOCUMENTS = 2  # that must hold a term before it gets a weight

_SKIPPED, _OWN, _GENERAL = range(3)
# "plunge", "plunges" and "plunged" are one term, as are "miss" and "missed".
_ENDING = r"^([a-z]{3,}?)(?:ings?|ed|es|e)$|^([a-z]{2,}[a-rt-z])s$"


@dataclass(frozen=True, eq=False)
class Corpus:
    """Documents in order of time. A bar's posts about the whole market are a document of their own."""

    owners: Integers  # (document,): its board
    bars: Integers  # (document,)
    periods: Integers  # (document,)
    is_general: NDArray[np.bool_]  # (document,)
    terms: csr_array  # (document, term): the cube root of the count. Words come first, and then pairs
    leans: Floats  # (document, list): the sum over its words of how each word list leans
    listed: Integers  # the term of each word that was listed
    spellings: NDArray[np.object_]  # (word term,)
    pairs: Integers  # (pair term, 2): its two word terms

    @classmethod
    def of(cls, boards: Sequence[Board], periods: Sequence[Integers], lists: pd.DataFrame) -> Corpus:
        """`periods` is each board's, by bar. `lists` has a row for each listed word or phrase."""
        boards = [board.with_phrases(lists.index) for board in boards]
        written = pa.array(
            np.concatenate([lists.index, *(board.vocabulary for board in boards)]), pa.string()
        )
        coded = written.dictionary_encode()
        words, places = coded.dictionary, coded.indices.to_numpy()
        stems = _stems(words).dictionary_encode().indices.to_numpy()
        ends = np.cumsum([len(lists), *(len(board.vocabulary) for board in boards)])
        listed, *by_board = np.split(places, ends[:-1])
        codes = np.concatenate([own[board.text.codes] for own, board in zip(by_board, boards, strict=True)])
        edges = np.concatenate([[0], *(np.diff(board.text.edges) for board in boards)]).cumsum()
        kinds = [_kinds(board) for board in boards]
        firsts = np.cumsum([0, *map(len, kinds)])
        table = np.concatenate(
            [
                _documents(place, *own)
                for place, own in enumerate(zip(boards, kinds, periods, firsts, strict=False))
            ]
        )
        period, owner, bar, kind = (table := table[np.argsort(table[:, 0], kind="stable")])[:, :4].T
        text = (codes, edges, np.concatenate(kinds), table[:, 3:])
        spellings = words.take(np.unique(stems, return_index=True)[1]).to_numpy(zero_copy_only=False)
        *arrays, pairs = _terms(*text, stems, len(spellings))
        terms = csr_array(tuple(arrays), (len(table), len(spellings) + len(pairs)))
        leans = _leans(*text, lists.to_numpy(float, copy=True))
        return cls(owner, bar, period, kind == _GENERAL, terms, leans, stems[listed], spellings, pairs)

    def terms_of(self, words: Sequence[str]) -> Integers:
        """Each word's term, or -1."""
        asked, known = (_stems(pa.array(own, pa.string())) for own in (words, self.spellings))
        return pc.index_in(asked, known).fill_null(-1).to_numpy()

    def spelled(self, term: int) -> str:
        words = [term] if term < len(self.spellings) else self.pairs[term - len(self.spellings)]
        return " ".join(self.spellings[words])


def _stems(words: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(words, _ENDING, r"\1\2")


def _kinds(board: Board) -> Integers:
    """By post, the kind of document that it goes to."""
    counts = are_original(board.text, board.starts, board.posts)
    return np.where(counts, np.where(board.is_general, _GENERAL, _OWN), _SKIPPED).astype(np.int8)


def _documents(owner: int, board: Board, kinds: Integers, periods: Integers, first: int) -> Integers:
    """A row for each document: its period, owner, bar and kind, and the start and stop of its bar's posts."""
    bars = np.flatnonzero(board.posts)
    starts, stops = board.starts[bars], board.starts[bars] + board.posts[bars]
    rows = []
    for kind in (_OWN, _GENERAL):
        so_far = np.append(0, np.cumsum(kinds == kind))
        columns = np.broadcast_arrays(periods[bars], owner, bars, kind, first + starts, first + stops)
        rows.append(np.column_stack(columns)[so_far[stops] > so_far[starts]])
    return np.concatenate(rows)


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
    size = 2 * (edges[documents[:, 2]] - edges[documents[:, 1]]).sum()
    counts, columns = np.zeros(size, np.float32), np.empty(size, np.int32)
    rows, filled = np.zeros(len(documents) + 1, np.int32), 0
    entries = np.zeros(words + size // 2, np.int32)  # by term: one past its latest entry
    pairs = {np.int64(-1): np.int32(words - 1)}
    for row, (kind, first, stop) in enumerate(documents):
        for post in range(first, stop):
            if kinds[post] != kind:
                continue
            before = -1
            for code in codes[edges[post] : edges[post + 1]]:
                word, pair = stems[code], np.int32(-1)
                if before >= 0:
                    pair = pairs.setdefault(before * words + word, np.int32(words + len(pairs) - 1))
                for term in (word, pair):
                    if term >= 0:
                        if entries[term] <= rows[row]:
                            columns[filled] = term
                            filled = entries[term] = filled + 1
                        counts[entries[term] - 1] += 1
                before = word
        rows[row + 1] = filled
    keys = np.array(list(pairs))[1:]
    is_kept = _without_rare_pairs(counts, columns, rows, words, len(keys))
    kept = np.column_stack((keys[is_kept] // words, keys[is_kept] % words))
    return counts[: rows[-1]], columns[: rows[-1]], rows, kept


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
