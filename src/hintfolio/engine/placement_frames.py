"""Positions and weights in any of their forms, as one long frame."""

from typing import Any

import numpy as np
import pandas as pd

from hintfolio.errors import InputError

_LABELS = {"symbol": "string", "arm": "string"}
_NUMBERS = ("score", "holding", "fill_price")


def long_positions(given: Any) -> pd.DataFrame:
    """The frame of `read_positions`, from itself, a series, or a time index with a column for each symbol.

    It has `weight` in place of `position` where the given frame does.
    """
    names = [given.name] if isinstance(given, pd.Series) else getattr(given, "columns", ())
    return _long(given, "weight" if "weight" in names and "position" not in names else "position")


def long_weights(given: Any) -> pd.DataFrame:
    """The same with a column `weight`, whatever the given frame calls its numbers."""
    if isinstance(given, pd.DataFrame) and "weight" not in given:
        given = given.rename(columns={"holding" if "holding" in given else "position": "weight"})
    return _long(given, "weight")


def holdings_say_more(frame: pd.DataFrame) -> bool:
    """Whether one arm of our own file has holdings that its positions, in equal shares, would not give.

    Holdings that no allocation would make of the positions are ignored, as the positions were then edited.
    """
    if "holding" not in frame or frame["holding"].isna().any():
        return False
    position, holding = frame["position"], frame["holding"]
    with np.errstate(divide="ignore", invalid="ignore"):
        is_held = (position != 0) | (holding != 0)
        symbols = (position / holding)[is_held].to_numpy()
        fewest = holding.groupby(frame["time"].to_numpy()).transform("size")[is_held].to_numpy()
        if np.all((np.abs(symbols - symbols.round()) < 1e-9) & (symbols.round() >= fewest)):
            return False
    is_neutral = (holding.groupby(frame["time"].to_numpy()).sum().abs() < 1e-9).mean() > 0.5
    return bool(holding.any() and (is_neutral or ((position * holding > 0) | (holding == 0)).all()))


def _long(given: Any, value: str) -> pd.DataFrame:
    if isinstance(given, pd.Series):
        given = given.to_frame(value)
    if not isinstance(given, pd.DataFrame):
        raise InputError(f"The {value}s must be a frame, not {type(given).__name__}. See read_{value}s.")
    if "time" not in given and isinstance(given.index, pd.DatetimeIndex):
        given = given.rename_axis(index="time", columns=None).reset_index()
        if value not in given:
            given = given.melt("time", var_name="symbol", value_name=value)
    if not {"time", value} <= set(given.columns):
        raise InputError(
            f"The {value}s must have the columns time, symbol and {value}, or a time index and a column for "
            f"each symbol. Read a file with read_{value}s."
        )
    numbers = [value, *(name for name in _NUMBERS if name in given or name == "score")]
    long = given.reindex(
        columns=["time", *_LABELS, *numbers, *given.columns.intersection(["filled", "stamp"])]
    )
    try:
        long = long.astype(_LABELS | dict.fromkeys(numbers, "float64"))
        if long["time"].dtype.kind != "M":
            long["time"] = pd.to_datetime(long["time"].astype(str), format="ISO8601")
    except (TypeError, ValueError) as error:
        raise InputError(f"The {value}s need dates and numbers: {error}. See read_{value}s.") from None
    long = long[long[value].notna()]
    if long.empty or long["time"].isna().any():
        raise InputError(f"There are no {value}s, or some have no time. Each needs a time and a number.")
    return long
