"""The one tokeniser, for posts and for the words of hints alike."""

from __future__ import annotations

import html
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hintfolio.arrays import Integers
from hintfolio.compiled import compiled
from hintfolio.data.scanner import character_kinds, scan

_POSTS_AT_ONCE = 20_000  # bounds the memory that uncounted words take


@dataclass(frozen=True, eq=False)
class Words:
    """The words of some texts, in the order in which they were written."""

    spellings: pa.Array  # each word once, as they first occur
    codes: Integers  # every word's place among the spellings
    edges: Integers  # (text + 1,): where each text's words begin in `codes`

    @classmethod
    def of(cls, texts: pa.Array | Sequence[str]) -> Words:
        texts = pa.array(texts, pa.large_string()) if isinstance(texts, Sequence) else texts
        lengths, codes, spellings = zip(*_words(texts), strict=True)
        words = pa.concat_arrays(spellings).dictionary_encode()
        by_part = np.split(
            words.indices.to_numpy(), np.cumsum([len(part) for part in spellings[:-1]], dtype=int)
        )
        return cls(
            words.dictionary,
            np.concatenate([places[part] for places, part in zip(by_part, codes, strict=True)]),
            _edges(lengths),
        )

    @classmethod
    def unnamed(cls, texts: pa.Array) -> Words:
        """All words as one. It is three times as fast, where only their number matters."""
        edges = _edges([lengths for _, lengths in _scanned(texts)])
        return cls(pa.array([""], pa.large_string()), np.zeros(edges[-1], np.int32), edges)

    @cached_property
    def vocabulary(self) -> NDArray[np.object_]:
        return self.spellings.to_numpy(zero_copy_only=False)

    def split(self, sizes: Sequence[int]) -> Iterator[Words]:
        """Runs of that many texts, each with only its own words."""
        for start, stop in pairwise(np.cumsum([0, *sizes]).tolist()):
            edges = self.edges[start : stop + 1]
            codes, used = _renumbered(self.codes[edges[0] : edges[-1]], len(self.spellings))
            yield Words(self.spellings.take(used), codes, edges - edges[0])

    def counts(self, starts: Integers, sizes: Integers) -> csr_array:
        """Counts as (row, word), where a row holds `sizes` texts from its `starts` on."""
        first, stop = self.edges[starts], self.edges[starts + sizes]
        arrays = _counted(self.codes, first, stop, len(self.spellings))
        return csr_array(arrays, (len(starts), len(self.spellings)))

    def joined(self, phrases: Sequence[str]) -> Words:
        """The same texts, in which each of `phrases` is one word. They are spelled as by `as_terms`.

        Where two begin at the same word, the longer is taken.
        """
        phrases = sorted((phrase for phrase in phrases if " " in phrase), key=len, reverse=True)
        if not phrases:
            return self
        parts = [phrase.split(" ") for phrase in phrases]
        wanted = places_among(list(chain(*parts)), self.spellings)
        bounds = _edges([np.array([len(part) for part in parts])])
        codes, edges = _joined(self.codes, self.edges, wanted, bounds, len(self.spellings))
        return Words(pa.concat_arrays([self.spellings, pa.array(phrases, pa.large_string())]), codes, edges)


def as_terms(texts: Sequence[str]) -> list[str]:
    """Each text's words with a space between them: "Not GOOD!" is "not good"."""
    words = Words.of(texts)
    spelled = words.vocabulary[words.codes].tolist()
    return [" ".join(spelled[start:stop]) for start, stop in pairwise(words.edges.tolist())]


def places_among(words: Sequence[str] | pa.Array, known: pa.Array) -> Integers:
    """Each word's place, or -1."""
    return pc.index_in(pa.array(words, known.type), known).fill_null(-1).to_numpy().astype(int)


def cashtags(texts: pa.Array) -> tuple[Integers, pa.Array]:
    """Every cashtag, after the position of its text."""
    positions, tags, first = [], [], 0
    for lengths, codes, spelled in _words(texts):
        is_tag = pc.starts_with(spelled, "$").to_numpy(zero_copy_only=False)[codes]
        positions.append(first + np.repeat(np.arange(len(lengths)), lengths)[is_tag])
        tags.append(spelled.take(codes[is_tag]))
        first += len(lengths)
    return np.concatenate(positions), pa.concat_arrays(tags)


def unit_length(counts: csr_array) -> csr_array:
    """Documents as the classifier sees them: log(1 + count), with each row at length 1."""
    values = np.log1p(counts.data, dtype=np.float64)
    rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    values /= np.sqrt(np.bincount(rows, values * values))[rows]
    return csr_array((values, counts.indices, counts.indptr), counts.shape)


def _edges(lengths: Sequence[Integers]) -> Integers:
    return np.concatenate([[0], *lengths]).cumsum()


@compiled
def _renumbered(codes: Integers, words: int) -> tuple[Integers, Integers]:
    """New codes, in the order in which they first occur, and the old code of each."""
    renumbered, new, old, found = (
        np.empty_like(codes),
        np.full(words, -1, np.int32),
        np.empty(words, np.int32),
        0,
    )
    for at, code in enumerate(codes):
        if new[code] < 0:
            new[code], old[found], found = found, code, found + 1
        renumbered[at] = new[code]
    return renumbered, old[:found]


@compiled
def _counted(codes: Integers, first: Integers, stop: Integers, words: int) -> tuple[Integers, ...]:
    """The counts, columns and row edges of a sparse table, whose rows are the stretches `first` to `stop`."""
    size = (stop - first).sum()
    counts, columns = np.zeros(size, np.int32), np.empty(size, np.int32)
    edges, entries, filled = np.zeros(len(first) + 1, np.int32), np.full(words, -1), 0
    for row in range(len(first)):
        for code in codes[first[row] : stop[row]]:
            if entries[code] < edges[row]:
                entries[code], columns[filled] = filled, code
                filled += 1
            counts[entries[code]] += 1
        edges[row + 1] = filled
    return counts[:filled].copy(), columns[:filled].copy(), edges


@compiled
def _joined(
    codes: Integers, edges: Integers, wanted: Integers, bounds: Integers, words: int
) -> tuple[Integers, Integers]:
    """Phrase p is `wanted[bounds[p]:bounds[p + 1]]`, with -1 for an unknown word. Its code is `words` + p."""
    # The phrases that begin with the same word are chained together, in their order.
    first, following = np.full(words + 1, -1), np.full(len(bounds) - 1, -1)
    for phrase in range(len(following) - 1, -1, -1):
        following[phrase], first[wanted[bounds[phrase]]] = first[wanted[bounds[phrase]]], phrase
    joined, new_edges, filled = np.empty_like(codes), np.zeros_like(edges), 0
    for text in range(len(edges) - 1):
        at, stop = edges[text], edges[text + 1]
        while at < stop:
            joined[filled], phrase, step = codes[at], first[codes[at]], 1
            while phrase >= 0:
                own = wanted[bounds[phrase] : bounds[phrase + 1]]
                if np.array_equal(own, codes[at : min(at + len(own), stop)]):
                    joined[filled], step = words + phrase, len(own)
                    break
                phrase = following[phrase]
            at, filled = at + step, filled + 1
        new_edges[text + 1] = filled
    return joined[:filled], new_edges


def _words(texts: pa.Array) -> Iterator[tuple[Integers, Integers, pa.Array]]:
    """Part by part: how many words each text has, a code for every word, and then each code's word."""
    for words, lengths in _scanned(texts):
        coded = words.dictionary_encode()
        yield lengths, coded.indices.to_numpy(), _plain(coded.dictionary)


def _scanned(texts: pa.Array) -> Iterator[tuple[pa.Array, Integers]]:
    """Part by part: the words as written, and how many each text has."""
    for start in range(0, max(len(texts), 1), _POSTS_AT_ONCE):
        part = _unescaped(texts[start : start + _POSTS_AT_ONCE].fill_null(""))
        _, edges, text = part.buffers()
        edges = np.frombuffer(edges, np.int64)[part.offset : part.offset + len(part) + 1].copy()
        text = np.frombuffer(text or b"", np.uint8)[edges[0] : edges[-1]].copy()
        letters, ends, counts = scan(text, edges - edges[0], character_kinds())
        words = pa.LargeStringArray.from_buffers(len(ends) - 1, pa.py_buffer(ends), pa.py_buffer(letters))
        yield words, counts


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
