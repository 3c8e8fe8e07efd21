"""What the user has said of each symbol, beyond its prices."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from hintfolio.errors import InputError, listed
from hintfolio.readers.symbols import match_symbols

PARTS = {"": 1, "%": 100, "bp": 10_000, "bps": 10_000}  # of one, by unit
_RATE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*(bps?|%)\s*", re.IGNORECASE)
_FIELDS = ("cost", "group", "multiplier", "name")


@dataclass(frozen=True)
class Instrument:
    cost: float | None = None  # one way, as a fraction; None takes the study's
    group: str = ""
    multiplier: float = 1.0  # the money that one unit gains when its price rises by 1
    name: str = ""
    numbers: Mapping[str, float] = field(default_factory=dict, hash=False)  # its other columns, such as price


def instruments_for(symbols: Sequence[str], table: pd.DataFrame) -> list[Instrument]:
    """The instrument of each of `symbols`, from a row of `table`. Rows for other symbols are passed over."""
    table = table.rename(columns=lambda name: str(name).strip().lower())
    if "symbol" not in table and not isinstance(table.index, pd.RangeIndex):
        table = table.rename_axis("symbol").reset_index()
    if "symbol" not in table or not table.columns.is_unique:
        raise InputError(
            f"The instruments need one column called symbol, and at most one each of {listed(_FIELDS)}. "
            f"They have: {listed(list(table))}."
        )
    table = table[table["symbol"].notna()].astype({"symbol": str}).drop_duplicates()
    matches = match_symbols(symbols, table["symbol"])
    if missing := [symbol for symbol in symbols if symbol not in matches]:
        raise InputError(
            f"The instruments have no row for {listed(missing)}. Add one for each symbol of the prices, or "
            "leave those symbols out."
        )
    table = table[table["symbol"].isin(matches.values())].set_index("symbol")
    if len(twice := table.index[table.index.duplicated()].unique()):
        raise InputError(f"The instruments have two different rows for {listed(twice)}. Keep one.")
    rows = table.to_dict("index")
    return [_instrument(symbol, rows[matches[symbol]]) for symbol in symbols]


def cost_from(given: object, of: str = "") -> float:
    """A one-way cost with its unit, as a fraction. `of` is its symbol, if it has one."""
    what = f"cost of {of}" if of else "cost"
    if (rate := rate_from(what, given)) > 0.1:
        raise InputError(f"The {what}, {given}, is over 10% a trade. Check its unit: 1bp is 0.01%.")
    return rate


def rate_from(what: str, given: object) -> float:
    """A rate such as "2bp", as a fraction."""
    match = _RATE.fullmatch(given) if isinstance(given, str) else None
    if not match:
        raise InputError(
            f'The {what}, "{given}", needs a unit and cannot be negative. Write it as "2bp" or "0.02%" '
            '(the same), or "0bp" for none.'
        )
    return float(match[1]) / PARTS[match[2].lower()]


def _instrument(symbol: str, row: Mapping[Any, Any]) -> Instrument:
    given = {name: cell for name, cell in row.items() if pd.notna(cell) and str(cell).strip()}
    multiplier = pd.to_numeric(given.get("multiplier", 1.0), errors="coerce")
    if not 0 < multiplier < np.inf:
        raise InputError(
            f'The multiplier of {symbol} cannot be "{given["multiplier"]}". Give a number above 0.'
        )
    return Instrument(
        cost=cost_from(given["cost"], symbol) if "cost" in given else None,
        group=str(given.get("group", "")).strip(),
        multiplier=float(multiplier),
        name=str(given.get("name", "")).strip(),
        numbers={
            name: float(cell)
            for name, cell in given.items()
            if name not in _FIELDS and isinstance(cell, int | float)
        },
    )
