"""Which columns of a table hold returns, and in what unit."""

import re

import numpy as np

from hintfolio.arrays import Floats, Times
from hintfolio.errors import InputError
from hintfolio.readers.cells import Columns, RawTable
from hintfolio.readers.infer import names
from hintfolio.readers.infer.numerals import Numbers
from hintfolio.readers.periods import DAY, usual_step

_LARGEST_USUAL_RETURN = 0.1  # in one period of any length


def return_places(
    numbers: Numbers, columns: Columns, free: list[int], is_long: bool, unit: str | None
) -> list[int]:
    """The one column that is named as returns or as a fund's value, or else every column of numbers."""
    table = numbers.table
    if "return" in columns:
        return [table.named(columns["return"])]
    free = [place for place in free if not names.plays(table.names[place], "period")]
    numeric = [
        p for p in free if numbers.holds(p) and not (table.has_header and names.is_counter(table.names[p]))
    ]
    roles = {None: ("return", "worth", "adjusted", "close"), "value": ("worth", "adjusted", "close")}
    for role in roles.get(unit, ("return",)):
        named = [place for place in names.ranked(table.names, role) if place in numeric]
        # RET, NAV and SON are tickers too.
        if named and (is_long or len(numeric) < 10 or not table.names[named[0]].isupper()):
            return named[:1]
    if not numeric or (len(numeric) > 1 and (is_long or not table.has_header)):
        raise table.lacking("the returns", "return")
    return numeric


def unit_of(table: RawTable, place: int, values: Floats, times: Times) -> str:
    """The unit of a column, where only one is believable. Otherwise an error asks for it."""
    name, known = table.names[place], values[np.isfinite(values)]
    if has_percent_signs(table, place) or re.search("%|percent", name.lower()):
        return "percent"
    if not len(known):
        return "fraction"
    is_smooth = known.min() > 0 and np.median(np.abs(np.diff(np.log(known), prepend=np.log(known[0])))) < 0.1
    is_named_so = names.plays(name, "worth", "adjusted", "close")
    if is_smooth and (is_named_so or known[0] == 1 or known.min() > 5) and not names.plays(name, "return"):
        return "value"
    # As fractions these move by under 100% a year, so as percents they would move by under 1%.
    size, years = np.sqrt(np.mean(known**2)), usual_step(times) / DAY / 252
    if size < min(np.sqrt(years), _LARGEST_USUAL_RETURN) and known.min() < 0:
        return "log" if re.search(r"(?<![a-z])log", name.lower()) else "fraction"
    raise InputError(
        f"{table.name}: the numbers in {table.label(place)}, from {known.min():g} to {known.max():g}, could "
        'be percents or fractions. Pass `unit="percent"` if 1.5 means 1.5%, `unit="fraction"` if 0.015 does, '
        'or `unit="value"` if they are the values of a fund.'
    )


def has_percent_signs(table: RawTable, place: int) -> bool:
    return any("%" in cell for cell in table.sample(place))
