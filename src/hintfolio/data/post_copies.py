"""Posts that say nothing new: near-copies, and adverts that carry a heap of cashtags."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from hintfolio.arrays import Integers
from hintfolio.compiled import compiled
from hintfolio.data.scanner import LINK
from hintfolio.data.words import Words

U = np.uint64

MOST_CASHTAGS = 4

_PLAIN, _CASHTAG, _VARIABLE = range(3)
_COPIED_SHARE = 0.7  # of a post's runs of three words
_FEWEST_RUNS = 2  # many people write "buy buy buy", each for themselves


def are_original(text: Words, starts: Integers, sizes: Integers) -> NDArray[np.bool_]:
    """By post, whether it counts. A bar holds `sizes` posts from its `starts` on.

    A near-copy shares most of its runs of three words with one earlier post in its bar. Links, numbers and
    cashtags are passed over, as they are what a bot varies.
    """
    initials = pc.utf8_slice_codeunits(text.spellings, 0, 1)
    is_variable = np.asarray(pc.or_(pc.ascii_is_decimal(initials), pc.equal(text.spellings, LINK)))
    kinds = np.where(pc.equal(initials, "$"), _CASHTAG, np.where(is_variable, _VARIABLE, _PLAIN))
    # Hashed by their spelling, as a word's code can depend on what was posted later.
    hashes = pd.util.hash_array(text.vocabulary, categorize=False)
    return _originals(text.codes, text.edges, kinds.astype(np.int8), hashes, starts, sizes)


@compiled
def _originals(
    codes: Integers, edges: Integers, kinds: Integers, hashes: Integers, starts: Integers, sizes: Integers
) -> NDArray[np.bool_]:
    is_original, tagged_in = np.zeros(len(edges) - 1, np.bool_), np.full(len(kinds), -1)
    runs = np.empty(len(codes), np.int32)
    for bar in np.flatnonzero(sizes):
        first, stop = starts[bar], starts[bar] + sizes[bar]
        # By the hash of a run, the last post that had it. There is room enough that few runs collide.
        writers = np.full(8 * (edges[stop] - edges[first]) + 1, -1, np.int32)
        for post in range(first, stop):
            words = codes[edges[post] : edges[post + 1]]
            tags = 0
            for code in words:
                if kinds[code] == _CASHTAG and tagged_in[code] != post:
                    tagged_in[code], tags = post, tags + 1
            if tags <= MOST_CASHTAGS:
                count = _find_runs(words, kinds, hashes, len(writers), runs) if sizes[bar] > 1 else 0
                is_original[post] = count < _FEWEST_RUNS or not _is_copy(runs[:count], writers)
                if is_original[post]:
                    for run in runs[:count]:
                        writers[run] = post
    return is_original


@compiled
def _find_runs(words: Integers, kinds: Integers, hashes: Integers, slots: int, runs: Integers) -> int:
    """Fill `runs` with a slot for each run of three plain words, and return their number."""
    seen, one, two = 0, U(0), U(0)
    for code in words:
        if kinds[code] == _PLAIN:
            if seen >= 2:
                mixed = (one * U(9) + two * U(3) + hashes[code]) >> U(32)
                runs[seen - 2] = mixed * U(slots) >> U(32)
            seen, one, two = seen + 1, two, hashes[code]
    return max(seen - 2, 0)


@compiled
def _is_copy(runs: Integers, writers: Integers) -> bool:
    source, lead = -1, 0
    for run in runs:  # Boyer and Moore's vote finds the post that wrote most of them, if one did
        source = source if lead else writers[run]
        lead += 1 if writers[run] == source else -1
    return source >= 0 and (writers[runs] == source).sum() >= _COPIED_SHARE * len(runs)
