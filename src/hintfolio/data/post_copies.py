"""Posts that say nothing new: near-copies, and adverts that carry a heap of cashtags."""

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from hintfolio.arrays import Integers
from hintfolio.compiled import compiled
from hintfolio.data.scanner import LINK
from hintfolio.data.words import Words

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
    return _originals(text.codes, text.edges, kinds, starts, sizes)


@compiled
def _originals(
    codes: Integers, edges: Integers, kinds: Integers, starts: Integers, sizes: Integers
) -> NDArray[np.bool_]:
    is_original, tagged_in = np.zeros(len(edges) - 1, np.bool_), np.full(len(kinds), -1)
    for bar in np.flatnonzero(sizes):
        first, stop = starts[bar], starts[bar] + sizes[bar]
        # By the hash of a run, the post that first had it. There is room enough that few runs collide.
        writers = np.full(8 * (edges[stop] - edges[first]) + 1, -1, np.int32)
        for post in range(first, stop):
            words = codes[edges[post] : edges[post + 1]]
            tags = 0
            for code in words:
                if kinds[code] == _CASHTAG and tagged_in[code] != post:
                    tagged_in[code], tags = post, tags + 1
            if tags <= MOST_CASHTAGS:
                is_original[post] = sizes[bar] == 1 or not _is_copy(post, words, kinds, writers)
    return is_original


@compiled
def _is_copy(post: int, words: Integers, kinds: Integers, writers: Integers) -> bool:
    runs, count = np.empty(len(words), np.int64), 0
    one = two = -1
    for code in words:
        if kinds[code] == _PLAIN:
            if one >= 0:
                runs[count] = _hash(one, two, code) % np.uint64(len(writers))
                count += 1
            one, two = two, code
    runs = runs[:count]
    if count >= _FEWEST_RUNS:
        earlier = np.sort(writers[runs])
        source = earlier[count // 2]  # whatever fills most of a sorted list is in its middle
        if source >= 0 and (earlier == source).sum() >= _COPIED_SHARE * count:
            return True
    for run in runs:
        writers[run] = post
    return False


@compiled
def _hash(one: int, two: int, three: int) -> np.uint64:
    mixed = np.uint64(0)
    for code in (np.uint64(one), np.uint64(two), np.uint64(three)):
        mixed = (mixed ^ mixed >> np.uint64(29) ^ code + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    return mixed >> np.uint64(24)
