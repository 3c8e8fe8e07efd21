"""JSON and JSON Lines: records are found inside API pages, and nested fields are named by their path."""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import chain, islice
from typing import Any

import numpy as np
import polars as pl

from hintfolio.errors import InputError
from hintfolio.readers import limits
from hintfolio.readers.cells import SAMPLE_ROWS, RawTable
from hintfolio.readers.infer import names
from hintfolio.readers.infer.header import table_of
from hintfolio.readers.infer.spellings import is_time

# X's archive wraps its JSON in an assignment.
START = re.compile(rb'\s*(window\.[\w.]+\s*=\s*)?(?=\{\s*["}]|\[\s*[\[{\]])')

Wanted = Callable[[str], bool]

_CONTAINERS = (
    "data",
    "messages",
    "statuses",
    "tweets",
    "tweet",
    "posts",
    "children",
    "articles",
    "results",
    "trades",
)
_TICKER = re.compile(r"[$^]?[A-Z0-9][A-Z0-9./=_-]{0,14}")
# Fields that only some records have, and that the first ones may therefore lack.
_RARE = (
    "symbol",
    "ticker",
    "title",
    "text",
    "body",
    "selftext",
    "full_text",
    "edited",
    "edited_at",
    "edited_unixtime",
)
_RARE_NESTED = ("extended_tweet", "note_tweet", "entities", "symbols")
_SIGNED_FIELD = re.compile(rb'"([\w -]{1,60})": ?(?:-\d|\d+\.\d)')
_SPACE = re.compile(r"[\s,]*")
_ONE_BRACKET = bytes.maketrans(b"{", b"[")
_NOT_OPENING = bytes(set(range(256)) - set(b"[{\n"))
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


def read_json(name: str, stem: str, data: bytes, wanted: Wanted) -> RawTable:
    """The records in `data`. Only the `wanted` fields are filled in, as a tweet has hundreds."""
    first_line = data[: limits.LINE_BYTES].partition(b"\n")[0].strip()
    is_lines = first_line.startswith(b"{") and first_line.endswith(b"}")
    if is_lines:
        limits.check_lines(name, data)
    if not is_lines or b"[" * (limits.JSON_DEPTH + 1) in data.translate(_ONE_BRACKET, _NOT_OPENING):
        _check_depth(name, data)  # a line with few brackets cannot be deep
    # A field with a fraction or a sign can be the user's own score, under any name.
    numeric = {key.decode() for key in _SIGNED_FIELD.findall(data[:200_000])}
    wanted = lru_cache(None)(partial(_is_wanted, wanted, numeric))
    fields = _flat_lines(data, wanted) if is_lines else None
    if fields is None:
        records = (record for value in _values(name, data, is_lines) for record in _records(value))
        sample = list(islice(records, SAMPLE_ROWS))
        if sample and isinstance(sample[0], list):
            # Exchanges give each candle as a list.
            rows = [list(map(_text, row)) for row in chain(sample, records) if isinstance(row, list)]
            limits.check_shape(name, len(rows), max(map(len, rows)))
            return table_of(name, stem, rows)
        fields = _fields(name, chain(sample, records), wanted)
    if not fields:
        raise InputError(f"{name}: the JSON has no records. Export or download it again.")
    cells = pl.DataFrame({str(place): values for place, values in enumerate(fields.values())})
    return RawTable(name, stem, list(fields), cells, unit="record")


def _is_wanted(wanted: Wanted, numeric: set[str], path: str) -> bool:
    return path in numeric or wanted(path)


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
        if not all(isinstance(record, dict) and list(_records(record)) == [record] for record in sample):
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
        yield from chain.from_iterable(map(_records, value)) if _is_nested(value) else [value]
    elif isinstance(value, dict):
        inner = _contents(value)
        if inner is None:
            yield value
            if isinstance(value.get("replies"), dict):  # Reddit nests each comment's answers
                yield from _records(value["replies"])
            return
        shared = {key: value[key] for key in ("symbol", "ticker", "instrument") if value.get(key)}
        for record in inner:
            yield shared | record if shared and isinstance(record, dict) else record


def _contents(page: dict[str, Any]) -> Iterable[Any] | None:
    """The records that a page holds, or None if it is a record itself."""
    if "text" in page or "body" in page:
        return _by_column(page)
    if "open_date" in page:  # a trade, whatever orders it lists
        return None
    if isinstance(runs := page.get("strategy"), dict) and all(
        isinstance(r, dict) and "trades" in r for r in runs.values()
    ):
        # freqtrade's backtest, of one strategy or of several
        return [
            trade | {"arm": name} if len(runs) > 1 else trade
            for name, run in runs.items()
            for trade in run["trades"]
        ]
    for key in _CONTAINERS:
        if _is_nested(inner := page.get(key)):
            header, index = page.get("columns") or page.get("column_names"), page.get("index")
            if not isinstance(header, list):
                return _records(inner)
            if isinstance(index, list):  # pandas' split form
                return [["", *header], *([i, *row] for i, row in zip(index, _records(inner), strict=False))]
            return [header, *_records(inner)]
    if (records := _by_column(page)) is not None:
        return records
    is_dated, fields = _has_time(page), [key for key, value in page.items() if isinstance(value, str)]
    if is_dated and any(names.plays(key, "text", "title", "close") for key in fields):
        return None
    tables = {key: list(_records(value)) for key, value in page.items() if _is_nested(value)}
    if not is_dated and (keyed := _by_key(page, tables)):
        return keyed
    # A single mapping is a part of a record, as its author is. So is a list without times, as its tags are.
    found = [rows for key, rows in tables.items() if len(rows) >= (2 if isinstance(page[key], dict) else 1)]
    if is_dated or any(names.plays(key, "text") for key in fields):
        found = [rows for rows in found if _has_time(rows[0])]
    longest = max(found, key=len, default=None)
    if longest is None or isinstance(longest[0], list):
        return longest
    return [row for rows in found if list(rows[0]) == list(longest[0]) for row in rows]


def _by_key(page: dict[str, Any], tables: dict[str, list[Any]]) -> list[Any] | None:
    """The records of a page whose keys are their ids, their dates or their symbols."""
    if all(isinstance(v, dict) and re.search("[0-9]", k) and _has_time(v) for k, v in page.items()):
        return list(chain(*tables.values()))
    if all(map(is_time, page)):
        role, tables = "date", {key: tables.get(key, [{"value": value}]) for key, value in page.items()}
    elif len(tables) == len(page) and all(map(_TICKER.fullmatch, page)):
        role = "symbol"
    else:
        return None
    return [{role: k} | r if isinstance(r, dict) else [k, *r] for k, rows in tables.items() for r in rows]


def _is_nested(value: Any) -> bool:
    """Whether `value` could hold records, as a list of plain values cannot."""
    return isinstance(value[0] if isinstance(value, list) and value else value, list | dict)


def _has_time(record: Any) -> bool:
    if isinstance(record, list):
        return is_time(str(record[0]))
    return any(isinstance(value, str | int) and _is_time_key(key) for key, value in record.items())


def _is_time_key(key: str) -> bool:
    return key == "t" or names.plays(key, "time")


def _by_column(page: dict[str, Any]) -> list[dict[str, Any]] | None:
    """The records of a page that has a list or a mapping for each column, as pandas and charts do."""
    timed = next((value for key, value in page.items() if _is_time_key(key)), None)
    if isinstance(timed, list) and not _is_nested(timed):
        columns = {key: values for key, values in _lists(page) if len(values) == len(timed)}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    if not page or not all(isinstance(values, dict) for values in page.values()):
        return None
    if timed and not any(isinstance(value, list | dict) for value in timed.values()):
        return [{key: values.get(row) for key, values in page.items()} for row in timed]
    cells = (item for values in page.values() for item in values.items())
    if all(not isinstance(value, list | dict) and is_time(row) for row, value in cells):
        rows = dict.fromkeys(chain(*page.values()))
        return [{"": row} | {key: values.get(row) for key, values in page.items()} for row in rows]
    return None


def _lists(page: dict[str, Any]) -> Iterator[tuple[str, list[Any]]]:
    """The lists in `page` by their own key, however they are wrapped."""
    for key, value in page.items():
        if isinstance(value, list):
            yield key, value
        inner = value[0] if isinstance(value, list) and len(value) == 1 else value
        if isinstance(inner, dict):
            yield from _lists(inner)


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
            leaves = _leaves(value, key)
            if key == "text" and isinstance(value, list):  # Telegram cuts a message at each link or tag
                leaves = iter([(key, "".join(_text(v) for p, v in leaves if p in ("text", "text.text")))])
            for path, leaf in leaves:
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


def _text(value: Any) -> str:
    """`value` as text. Half an emoji, left by a cut in the middle, becomes a question mark."""
    text = "" if value is None else str(value)
    return text if text.isascii() else text.encode(errors="replace").decode()
