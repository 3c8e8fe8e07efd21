"""Users' text stays text: in a spreadsheet, and in a terminal."""

import re

# A cell that starts with one of these is run as a formula. Apostrophes before it are counted in, so that
# a text which really starts with "'=" is told apart from a protected "=".
FORMULA_START = r"'*[=+\-@\t\r\n]"

_FORMULA = re.compile(FORMULA_START)
_UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f"  # control codes, with escape and the line breaks
    "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"  # changes of writing direction
    "\u2028\u2029\ud800-\udfff]"  # more line breaks, and the undecodable bytes of a file's name
)


def protect_cell(text: str) -> str:
    """`text` as a CSV cell that no spreadsheet runs as a formula. For text only: numbers need no guard."""
    return f"'{text}" if _FORMULA.match(text) else text


def restore_cell(text: str) -> str:
    """Undo `protect_cell`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def printable(text: str) -> str:
    """`text` on one line, with each character that could steer a terminal spelled out, as in `\\x1b`.

    Rich markup is left alone: hand the result to rich as a `Text`, or with `markup=False`.
    """
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
