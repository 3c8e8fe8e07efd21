"""Price files to one long frame."""

from pathlib import Path
from typing import Any

import pandas as pd

from hintfolio.errors import InputError, unknown

BARS = ["open", "high", "low", "close", "volume"]


def read_prices(path: Any, *, symbols: Any = None, invert: bool = False, extra: Any = ()) -> pd.DataFrame:
    """A long frame of `time, symbol, close`, with `open, high, low, volume` where present."""
    paths = [Path(p).absolute() for p in (path if isinstance(path, list | tuple) else [path])]
    frame = pd.concat([_read(p, list(extra)) for p in paths]).dropna(subset="close")
    for symbol in symbols or ():
        if not (frame["symbol"] == symbol).any():
            raise unknown("symbol", symbol, frame["symbol"].unique(), where=paths[0].name)
    if symbols:
        frame = frame[frame["symbol"].isin(symbols)]
    if invert:
        frame = frame.rename(columns={"high": "low", "low": "high"})
        prices = frame.columns.intersection(BARS[:4])
        frame[prices] = 1 / frame[prices]
    frame = frame.sort_values(["time", "symbol"], ignore_index=True)
    options = {k: v for k, v in {"symbols": symbols, "invert": invert, "extra": list(extra)}.items() if v}
    summary = f"Read {len(frame):,} bars."
    frame.attrs["source"] = {"paths": [str(p) for p in paths], "options": options, "summary": summary}
    return frame


def _read(path: Path, extra: list[str]) -> pd.DataFrame:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Check the path.")
    frame = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
    if frame.shape[1] == 1:
        frame = pd.read_csv(path, sep="\t", names=["time", *BARS])
    roles = {"date": "time", "adj close": "adj_close", "price": "close"}
    roles |= {name: name for name in [*BARS, "symbol", "time"]}
    frame = frame.rename(columns=lambda name: roles.get(name.lower(), name))
    if "time" not in frame:
        frame = frame.rename(columns={frame.columns[0]: "time"})
    frame["time"] = pd.to_datetime(frame["time"]).dt.as_unit("us")
    if "close" not in frame:
        return frame.melt("time", var_name="symbol", value_name="close")
    if "symbol" not in frame:
        frame["symbol"] = path.name.split(".")[0]
    if "adj_close" in frame:
        prices = frame.columns.intersection(BARS[:4])
        frame[prices] = frame[prices].mul(frame["adj_close"] / frame["close"], axis=0)
    numbers = [name for name in [*BARS, "carry", *extra] if name in frame]
    return frame[["time", "symbol", *numbers]].astype(dict.fromkeys(numbers, float))
