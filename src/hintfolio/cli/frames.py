"""From flags to frames. `check` needs no more than this, so nothing here imports the engine."""

from collections.abc import Iterable, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import pandas as pd

from hintfolio import readers
from hintfolio.cli.flags import own_flags
from hintfolio.cli.options import Posts, Reading, Tables, given, items
from hintfolio.errors import InputError


def prices_from(
    files: Sequence[Path], reading: Reading, extra: Iterable[str] = (), optional: Sequence[str] = ()
) -> pd.DataFrame:
    options = given(reading)
    if optional:
        options["optional"] = optional
    if reading.symbols:
        options["symbols"] = items(reading.symbols)
    if kept := list(dict.fromkeys([*items(reading.extra), *extra])):
        options["extra"] = kept
    if (roles := column_roles(options.pop("columns", None))) and "text" not in roles:
        options["columns"] = roles
    return readers.read_prices(list(files), **options)


def tables_from(tables: Tables, reading: Reading) -> list[pd.DataFrame]:
    paths, lags = tables.table or [], tables.table_lag or []
    if len(lags) > len(paths) or 1 < len(lags) < len(paths):
        raise InputError("Give --table-lag once for all tables, or once for each --table.")
    with own_flags("table", "lag"):
        return [
            readers.read_table(path, lag=lag, encoding=reading.encoding)
            for path, lag in zip(paths, cycle(lags or [None]))
        ]


def posts_from(posts: Posts, reading: Reading) -> pd.DataFrame | None:
    if not posts.posts:
        if idle := [name for name in given(posts) if name != "calendar"]:
            raise InputError(f"--{idle[0].replace('_', '-')} needs --posts.")
        return None
    # Only posts have a text column, so --columns that names one is meant for them.
    shared_roles = column_roles(reading.columns)
    with own_flags("posts", "date-format", "columns"):
        return readers.read_posts(
            posts.posts,
            tz=posts.posts_tz or reading.tz,
            date_format=posts.posts_date_format,
            scores=posts.scores,
            encoding=reading.encoding,
            columns=column_roles(posts.posts_columns) or (shared_roles if "text" in shared_roles else None),
        )


def column_roles(written: str | None) -> dict[str, Any]:
    """`time=Datum,close=5` as a mapping."""
    pairs = [item.partition("=") for item in items(written)]
    if not all(role and column for role, _, column in pairs):
        raise InputError(f'--columns cannot be "{written}". Write role=column, as in time=Datum,close=5.')
    return {role.strip(): int(column) if column.isdecimal() else column.strip() for role, _, column in pairs}
