"""JSON and JSON Lines: records are found inside API pages, and nested fields are named by their path."""

import io
import json
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
import polars as pl

from hintfolio.errors import InputError
from hintfolio.readers import limits, names
from hintfolio.readers.header import find_header
from hintfolio.readers.table import SAMPLE_ROWS, NoTableError, Table, text_columns

# X's archive wraps its JSON in an assignment.
START = re.compile(rb'\s*(window\.[\w.]+\s*=\s*)?(?=\{\s*["}]|\[\s*[\[{\]])')

Wanted = Callable[[str], bool]

_CONTAINERS = ("data", "messages", "statuses", "tweets", "tweet", "posts", "children", "articles", "results")
# Fields that only some records have, and that the first ones may therefore lack.
_RARE = ("symbol", "ticker", "title", "text", "body", "selftext", "full_text")
_RARE_NESTED = ("extended_tweet", "note_tweet", "entities", "symbols")
_SPACE = re.compile(r"[\s,]*")
_ONE_BRACKET = bytes.maketrans(b"{", b"[")
_NOT_OPENING = bytes(set(range(256)) - set(b"[{\n"))
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


def read_json(name: str, stem: str, data: bytes, wanted: Wanted) -> Table:
    """The records in `data`. Only the `wanted` fields are filled in, as a tweet has hundreds."""
    first_line = data[: limits.LINE_BYTES].partition(b"\n")[0].strip()
    is_lines = first_line.startswith(b"{") and first_line.endswith(b"}")
    if is_lines:
        limits.check_lines(name, data)
    if not is_lines or b"[" * (limits.JSON_DEPTH + 1) in data.translate(_ONE_BRACKET, _NOT_OPENING):
        _check_depth(name, data)  # a line with few brackets cannot be deep
    fields = _flat_lines(data, wanted) if is_lines else None
    if fields is None:
        records = (record for value in _values(name, data, is_lines) for record in _records(value))
        sample = list(islice(records, SAMPLE_ROWS))
        if sample and isinstance(sample[0], list):
            return _grid(name, stem, [row for row in chain(sample, records) if isinstance(row, list)])
        fields = _fields(name, chain(sample, records), wanted)
    if not fields:
        raise NoTableError(f"{name}: the JSON has no records. Export or download it again.")
    cells = pl.DataFrame({str(place): values for place, values in enumerate(fields.values())})
    return Table(name, stem, list(fields), cells, unit="record")


def _check_depth(name: str, data: bytes) -> None:
    """Count brackets outside strings, before any parser recurses into them."""
    if b'\\"' in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    depth = quotes = 0
    for start in range(0, len(data), 8 * limits.MEGABYTE):
        chunk = data[start : start + 8 * limits.MEGABYTE].translate(None, _NOT_STRUCTURE).replace(b'""', b"")
        marks = np.frombuffer(chunk + b'""', np.uint8)
        inside = (np.cumsum(marks == ord('"')) + quotes) % 2
        steps = np.isin(marks, list(b"[{")).astype(np.int8) - np.isin(marks, list(b"]}"))
        depths = np.cumsum(steps * (1 - inside)) + depth
        if depths.max() > limits.JSON_DEPTH:
            raise InputError(
                f"{name}: its JSON is nested deeper than the limit of {limits.JSON_DEPTH} levels, or its "
                "brackets do not close. Check that this is the right file, and that it is whole."
            )
        depth, quotes = depths[-1], inside[-1]


def _flat_lines(data: bytes, wanted: Wanted) -> dict[str, pl.Series] | None:
    """The fields at polars' full speed, or None unless each line is a record with no wanted field nested."""
    try:
        sample = [json.loads(line) for line in islice(io.BytesIO(data), SAMPLE_ROWS) if line.strip()]
        if not all(isinstance(record, dict) and next(_records(record), None) is record for record in sample):
            return None
        if any(
            isinstance(v, list | dict) and _has_wanted(v, k, wanted) for r in sample for k, v in r.items()
        ):
            return None
        keys = list(dict.fromkeys(key for record in sample for key in record))
        read = [
            key for key in dict.fromkeys([*keys, *_RARE, *_RARE_NESTED]) if wanted(key) or key in _RARE_NESTED
        ]
        frame = pl.read_ndjson(data, schema=dict.fromkeys(read, pl.String))
    except (ValueError, pl.exceptions.PolarsError):
        return None
    filled = {values.name: values for values in frame if values.null_count() < len(frame)}
    if any(key in filled for key in _RARE_NESTED):
        return None
    empty = pl.repeat(None, len(frame), dtype=pl.String, eager=True)
    return dict.fromkeys(keys, empty) | filled


def _has_wanted(value: Any, path: str, wanted: Wanted) -> bool:
    return wanted(path) or any(wanted(inner) for inner, _ in _leaves(value, path))


def _values(name: str, data: bytes, is_lines: bool) -> Iterator[Any]:
    """The JSON values in `data`, one after another. Numbers stay as they were written."""
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None, strict=False)
    start = START.match(data)
    for row, piece in enumerate(io.BytesIO(data) if is_lines else [data[start.end() if start else 0 :]]):
        text = piece.decode().rstrip("; \t\n")
        position = 0
        while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            try:
                value, position = decoder.raw_decode(text, position)
            except (json.JSONDecodeError, RecursionError) as error:
                raise InputError(
                    f"{name}, line {row + getattr(error, 'lineno', 1)}: the JSON is broken or cut short "
                    f"({getattr(error, 'msg', 'Nested too deeply')}). Mend the line, or download it again."
                ) from None
            yield value


def _records(value: Any) -> Iterator[Any]:
    """The records in `value`: itself, its items, or those of the page that it is."""
    if isinstance(value, list):
        if value and not isinstance(value[0], list | dict):
            yield value
        else:
            for item in value:
                yield from _records(item)
    elif isinstance(value, dict):
        inner = _contents(value)
        if inner is None:
            yield value
            return
        symbol = value.get("symbol")
        for record in _records(inner):
            if symbol and isinstance(record, dict):
                record.setdefault("symbol", symbol)
            yield record


def _contents(page: dict[str, Any]) -> Any:
    """What a page holds, or None if it is a record."""
    for key in _CONTAINERS:
        if isinstance(page.get(key), list | dict) and not ("text" in page or "body" in page):
            if "columns" in page and isinstance(page[key], list):  # pandas' split form
                return [page["columns"], *page[key]]
            return page[key]
    timed = next((value for key, value in page.items() if names.plays(key, "time")), None)
    if isinstance(timed, dict) and all(isinstance(v, dict) for v in page.values()):
        return [{key: values.get(row) for key, values in page.items()} for row in timed]  # pandas' own form
    if isinstance(timed, list):
        columns = {key: values for key, values in page.items() if isinstance(values, list)}
        return [dict(zip(columns, row, strict=False)) for row in zip(*columns.values(), strict=False)]
    if timed is not None or any(isinstance(v, str) and names.plays(k, "text") for k, v in page.items()):
        return None
    lists = [
        value for value in page.values() if value and isinstance(value, list) and isinstance(value[0], dict)
    ]
    return max(lists, key=len, default=None)


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, path)
    else:
        yield path, value


def _fields(name: str, records: Iterator[Any], wanted: Wanted) -> dict[str, pl.Series]:
    """The wanted fields of each record, as text. The values in a list are joined with commas."""
    is_wanted: dict[str, bool] = {}  # by path
    is_opened: dict[str, bool] = dict.fromkeys(_RARE_NESTED, True)  # by key: might it hold a wanted field?
    rows: list[dict[str, str]] = []
    for record in records:
        row: dict[str, str] = {}
        for key, value in record.items() if isinstance(record, dict) else ():
            if len(rows) >= SAMPLE_ROWS and not is_opened.get(key, True):
                continue
            is_opened.setdefault(key, False)
            for path, leaf in _leaves(value, key):
                if path not in is_wanted:
                    is_wanted[path] = wanted(path)
                    limits.check_shape(name, 0, len(is_wanted))
                if is_wanted[path]:
                    is_opened[key] = True
                    if leaf is not None:
                        row[path] = f"{row[path]},{leaf}" if path in row else leaf
        rows.append(row)
    empty = pl.repeat(None, len(rows), dtype=pl.String, eager=True)
    return {
        _text(path): pl.Series([_text(row.get(path)) or None for row in rows], dtype=pl.String)
        if kept
        else empty
        for path, kept in is_wanted.items()
    }


def _grid(name: str, stem: str, records: list[list[Any]]) -> Table:
    """Rows that are lists, as exchanges give their candles."""
    rows = [[_text(cell) for cell in record] for record in records]
    limits.check_shape(name, len(rows), max(map(len, rows)))
    header = find_header(rows[:SAMPLE_ROWS])
    return header.table(name, stem, text_columns(rows[header.start :], len(header.names)))


def _text(value: Any) -> str:
    """`value` as text. Half an emoji, left by a cut in the middle, becomes a question mark."""
    text = "" if value is None else str(value)
    return text if text.isascii() else text.encode(errors="replace").decode()
