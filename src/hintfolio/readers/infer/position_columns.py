"""Which columns of a table hold positions or weights."""

import numpy as np

from hintfolio.arrays import Floats, Integers, Times
from hintfolio.readers.cells import Columns
from hintfolio.readers.infer import names
from hintfolio.readers.infer.numerals import Numbers


def held_place(
    numbers: Numbers, columns: Columns, asked: str, times: Times, symbols: Integers
) -> tuple[str, int] | None:
    """The column that is named as what is held, and whether that is a "position" or a "weight"."""
    table = numbers.table
    for role in ("weight", "position"):
        if role in columns:
            return "weight" if asked == "weight" else role, table.named(columns[role])
    positions, weights = (names.ranked(table.names, role) for role in ("position", "weight"))
    if asked == "weight":
        named = weights + names.ranked(table.names, "holding") + positions
        return ("weight", named[0]) if named else None
    filled = [place for place in positions if table.sample(place)] or positions
    if weights and not any("position" in names.fold(table.names[place]) for place in filled):
        return "weight", weights[0]
    if not filled:
        return None
    # Tutorials often keep what is held in `signal`, and only its changes in `positions`.
    order, nowhere = np.lexsort((times, symbols)), np.zeros(len(table), bool)
    for other in (place for place in filled[1:] if numbers.holds(place) or numbers.holds_flags(place)):
        changes, held = (numbers.read(place, nowhere)[order] for place in (filled[0], other))
        if _are_changes(changes, held, symbols[order]):
            return "position", other
    return "position", filled[0]


def _are_changes(changes: Floats, held: Floats, symbols: Integers) -> bool:
    """Whether `changes` is zero except where `held` changes, on that row or the next."""
    moved = np.where(np.diff(symbols) == 0, np.diff(held), np.nan)
    for marks, moves in ((changes[1:], moved), (changes[2:], moved[:-1])):
        is_known = np.isfinite(moves)
        is_marked, has_moved = np.nan_to_num(marks[is_known]) != 0, moves[is_known] != 0
        if has_moved.any() and not has_moved.all() and (is_marked == has_moved).all():
            return True
    return False


def symbol_places(numbers: Numbers, free: list[int], is_long: bool, role: str) -> list[int]:
    """The columns of a table that names none as what is held: one for each symbol, or the only one."""
    table = numbers.table
    numeric = [place for place in free if numbers.holds(place) or numbers.holds_flags(place)]
    if table.has_header:
        numeric = [place for place in numeric if not names.is_counter(table.names[place])]
    is_other = [names.is_known(table.names[p]) and not table.names[p].isupper() for p in numeric]
    if not numeric or any(is_other) or (len(numeric) > 1 and (is_long or not table.has_header)):
        raise table.lacking(f"the {role}", role)
    return numeric
