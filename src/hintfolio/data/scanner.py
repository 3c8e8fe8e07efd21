"""Splitting UTF-8 text into words, in one pass over its bytes."""

from functools import cache

import numpy as np
import polars as pl

from hintfolio.arrays import Integers
from hintfolio.compiled import compiled

LINK = "<link>"
SIGNS = ("<plus>", "<minus>")  # a number's sign is a word of its own, so that "-8%" says something of "-7%"

_OTHER, _LETTER, _DIGIT, _MARK, _APOSTROPHE, _PLUS, _MINUS, _SYLLABLE, _EMOJI, _HALF_FLAG = range(10)
# A character is of the last kind that it matches.
_KINDS = {
    _LETTER: r"\p{L}",
    _DIGIT: r"\p{N}",
    _MARK: r"[\p{M}--\p{Variation_Selector}--\p{Enclosing_Mark}]",
    _APOSTROPHE: "['’]",
    _PLUS: "[+\uff0b]",
    _MINUS: "[-\u2013\u2212\uff0d]",
    _SYLLABLE: r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー]",
    _EMOJI: r"\p{Extended_Pictographic}",
    _HALF_FLAG: r"\p{Regional_Indicator}",
}
_CODE_POINTS = 0x20000  # those above are rare Chinese characters, and then none that make words
_LINK, _PLUS_WORD, _MINUS_WORD, _HTTP, _HTTPS, _WWW = (
    np.frombuffer(s.encode(), np.uint8) for s in (LINK, *SIGNS, "http://", "https://", "www.")
)
_SPACE, _DOLLAR, _DOT, _COMMA, _DASH, _UNDERSCORE, _PERCENT = b" $.,-_%"


@cache
def character_kinds() -> Integers:
    """The kind of each code point."""
    characters = pl.Series([chr(0 if 0xD800 <= code < 0xE000 else code) for code in range(_CODE_POINTS)])
    kinds = np.zeros(0x110000, np.uint8)
    kinds[_CODE_POINTS:0x40000] = _SYLLABLE
    for kind, pattern in _KINDS.items():
        kinds[characters.str.contains(pattern).arg_true().to_numpy()] = kind
    return kinds


@compiled
def scan(text: Integers, edges: Integers, kinds: Integers) -> tuple[Integers, Integers, Integers]:
    """The words of the posts that lie between `edges`: their bytes, their edges, and how many each post has.

    Chinese and Japanese have no spaces, and Korean glues its endings on, so these give every character and
    every pair of neighbours.
    """
    size = edges[-1] - edges[0]
    words, ends = np.empty(4 * size, np.uint8), np.empty(size + 1, np.int64)
    counts, found = np.empty(len(edges) - 1, np.int64), 0
    ends[0] = 0
    for post in range(len(counts)):
        at, stop, before, word_end = edges[post], edges[post + 1], found, -1
        while at < stop:
            kind, end = _character(text, at, stop, kinds)
            if kind in (_LETTER, _DIGIT):
                if text[at] | 32 in (_HTTP[0], _WWW[0]) and _is_link(text, at, stop):
                    while end < stop and _SPACE < text[end] < 127:
                        end += 1
                    found = _add(words, ends, found, _LINK, 0, len(_LINK))
                else:
                    end = _letters_end(text, at, stop)  # the quick way through most words
                    if end == stop or text[end] != _SPACE:
                        end = _word_end(text, end, stop, kinds)
                    word_end = end
                    found = _add(words, ends, found, text, at, end)
            elif text[at] == _DOLLAR and at != word_end and _letters_end(text, end, stop) > end:
                end = _cashtag_end(text, end, stop)
                found = _add(words, ends, found, text, at, end)
            elif kind in (_PLUS, _MINUS) and _is_number(text, end, stop):
                # A dash that follows a word joins it to the next, as in 5%-8% or Covid-19.
                joins = word_end >= 0 and (at == word_end or text[at - 1] in (_PERCENT, _DASH))
                if kind == _PLUS:
                    found = _add(words, ends, found, _PLUS_WORD, 0, len(_PLUS_WORD))
                elif not joins:
                    found = _add(words, ends, found, _MINUS_WORD, 0, len(_MINUS_WORD))
            elif kind >= _SYLLABLE:
                following, pair_end = _character(text, end, stop, kinds)
                if kind == following == _HALF_FLAG:
                    end = pair_end
                found = _add(words, ends, found, text, at, end)
                if kind == following == _SYLLABLE:
                    found = _add(words, ends, found, text, at, pair_end)
            at = end
        counts[post] = found - before
    return words[: ends[found]], ends[: found + 1], counts


@compiled
def _character(text: Integers, at: int, stop: int, kinds: Integers) -> tuple[int, int]:
    """The kind of the character at `at`, and where it ends."""
    if at >= stop:
        return _OTHER, at
    code = np.int64(text[at])
    size = 1 if code < 0x80 else 2 if code < 0xE0 else 3 if code < 0xF0 else 4
    if size > 1:
        code &= 0xFF >> (size + 1)
        for more in range(1, size):
            code = code << 6 | text[at + more] & 0x3F
    return np.int64(kinds[code]), at + size  # type: ignore[return-value]


@compiled
def _word_end(text: Integers, at: int, stop: int, kinds: Integers) -> int:
    """A word runs on over the apostrophe of "don't" and the point of 5.84."""
    previous = _OTHER
    while at < stop:
        kind, end = _character(text, at, stop, kinds)
        if kind == _APOSTROPHE:
            goes_on = _character(text, end, stop, kinds)[0] == _LETTER
        elif previous == _DIGIT and text[at] in (_DOT, _COMMA):
            goes_on = _character(text, end, stop, kinds)[0] == _DIGIT
        else:
            goes_on = _LETTER <= kind <= _MARK
        if not goes_on:
            break
        previous, at = kind, end
    return at


@compiled
def _cashtag_end(text: Integers, at: int, stop: int) -> int:
    """Letters and digits, and perhaps a class of shares: $BRK.B."""
    while at < stop and (_is_letter(text[at]) or _is_digit(text[at])):
        at += 1
    end = _letters_end(text, at + 1, stop)
    return end if 1 < end - at <= 3 and text[at] in (_DOT, _DASH, _UNDERSCORE) else at


@compiled
def _letters_end(text: Integers, at: int, stop: int) -> int:
    while at < stop and _is_letter(text[at]):
        at += 1
    return at


@compiled
def _is_letter(byte: int) -> bool:
    return 97 <= byte | 32 <= 122


@compiled
def _is_digit(byte: int) -> bool:
    return 48 <= byte <= 57


@compiled
def _is_number(text: Integers, at: int, stop: int) -> bool:
    """Whether 8, .8 or $8 starts here."""
    at += at < stop and text[at] in (_DOLLAR, _DOT)
    return at < stop and _is_digit(text[at])


@compiled
def _is_link(text: Integers, at: int, stop: int) -> bool:
    return _starts(text, at, stop, _HTTP) or _starts(text, at, stop, _HTTPS) or _starts(text, at, stop, _WWW)


@compiled
def _starts(text: Integers, at: int, stop: int, prefix: Integers) -> bool:
    same = 0
    while same < len(prefix) and at + same < stop and text[at + same] | 32 == prefix[same]:
        same += 1
    return same == len(prefix)


@compiled
def _add(words: Integers, ends: Integers, found: int, source: Integers, start: int, stop: int) -> int:
    shift = ends[found] - start
    for at in range(start, stop):
        words[np.uint64(at + shift)] = source[np.uint64(at)]
    ends[found + 1] = stop + shift
    return found + 1
