"""When two spellings name one symbol. Prices, posts, positions, instruments and orders all ask here."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from hintfolio.errors import unknown
from hintfolio.readers.plain_text import printable, restore_cell

_SEPARATORS = re.compile(r"[-_./: ]+")
# EUR/USD is also written EURUSD. Shorter parts keep their separator, as AA.L is not AAL.
_PAIR = re.compile(r"([a-z0-9]{3,})\.([a-z]{3,})")


def tidy_symbol(symbol: str) -> str:
    """`symbol` without what a spreadsheet adds: spaces, a guard against formulas, or ".0" after a code."""
    plain = restore_cell(unicodedata.normalize("NFKC", symbol).strip(" \t\n\x00"))
    return re.sub(r"""^(\d+)\.0$|^="(\d+)"$|^'(\d+)$""", r"\1\2\3", plain)


def symbol_key(symbol: str) -> str:
    """What all spellings of a symbol share: "brk.b" for BRK-B and $BRK_B, and "538" for 000538.

    Two symbols can share a key, as 00123 and 000123 do. `match_symbols` keeps those apart.
    """
    key = _SEPARATORS.sub(".", tidy_symbol(symbol).removeprefix("$").casefold())
    if pair := _PAIR.fullmatch(key):
        return pair[1] + pair[2]
    return key.lstrip("0") or "0" if key.isdigit() else key


def match_symbols(written: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """The `known` symbol that each of `written` means. One that fits none, or several, is left out."""
    written = dict.fromkeys(written)
    by_key = defaultdict(set)
    for symbol in known:
        by_key[symbol_key(symbol)].add(symbol)
    matches = {}
    for symbol in written:
        alike = by_key[symbol_key(symbol)]
        exact = alike & {symbol} or alike & {tidy_symbol(symbol).removeprefix("$")}
        # A file that has both 00123 and 000123 means two shares, though the prices have only one of them.
        fitting = exact or {s for s in alike if not (s in written and s[:1] == symbol[:1] == "0")}
        if len(fitting) == 1:
            matches[symbol] = min(fitting)
    return matches


def require_symbols(asked: Iterable[str], known: Iterable[str], where: str, kind: str = "symbol") -> set[str]:
    """The `known` symbols that the user means by `asked`. One that fits none is an error."""
    asked, known = list(asked), list(known)
    matches = match_symbols(asked, known)
    for symbol in asked:
        if symbol not in matches:
            raise unknown(kind, printable(symbol), map(printable, known), where=where)
    return set(matches.values())


def name_list(names: str | Iterable[object] | None) -> list[str] | None:
    """The symbols or columns that a user asked for, given as a list or as "A,B"."""
    if names is None:
        return None
    asked = names.split(",") if isinstance(names, str) else map(str, names)
    return list(dict.fromkeys(name.strip() for name in asked if name.strip())) or None
