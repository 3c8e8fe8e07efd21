"""Which columns of a table are which prices, of which symbols."""

import re
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import polars as pl

from hintfolio.arrays import Times
from hintfolio.errors import InputError
from hintfolio.readers.cells import Columns, NoPricesError, RawTable
from hintfolio.readers.infer import names
from hintfolio.readers.infer.numerals import Numbers
from hintfolio.readers.infer.time_column import holds_times
from hintfolio.readers.symbols import tidy_symbol

FIELDS = ("open", "high", "low", "close", "adjusted", "volume", "carry", "factor", "divisor")
_ADJUSTMENTS = ("adjusted", "factor", "divisor", "vague_factor")
_LETTERS = dict(zip("ohlcv", ("open", "high", "low", "close", "volume"), strict=True))
_JOINS = re.compile(r"""['"]?, ['"]?|[_.: ]""")


@dataclass(frozen=True)
class Quote:
    """The columns of one series, or of all those that a column of symbols tells apart."""

    symbol: str | None  # None if it is in a column, or else in the file's name
    places: dict[str, int]  # by field


def refuse_posts(table: RawTable, columns: Columns) -> None:
    """Refuse a table of words that names no price, so that its ids and counts are not taken for prices."""
    if "close" in columns or names.ranked(table.names, "close") or names.ranked(table.names, "adjusted"):
        return
    numbers = Numbers(table, None)
    for place in range(min(len(table.names), 200)):
        if table.column(place).dtype == pl.String and (sample := table.sample(place)):
            is_text = names.plays(table.names[place], "text", "title") and not numbers.holds(place)
            if (is_text and not holds_times(table, place)) or np.mean(
                [len(cell.encode()) for cell in sample]
            ) > 50:
                raise NoPricesError(
                    f"{table.name}: it holds text in {table.label(place)}, and names no closing price. "
                    'Pass posts as `posts`, or name the price with `columns={"close": NAME}`.'
                )


def find_quotes(
    numbers: Numbers, columns: Columns, free: list[int], times: Times, is_long: bool
) -> list[Quote]:
    """The series in the table. `free` are the places of the columns that can hold prices."""
    table = numbers.table
    is_chosen = "close" in columns or "adjusted" in columns
    if table.tickers and not is_chosen:
        return _grouped(table, [(table.tickers[place], table.names[place], place) for place in free])
    places = _by_name(numbers, columns, free)
    if is_chosen or (_has_close(places) and not _is_ticker(table, places, free, is_long)):
        name = table.names[places["close"]] if "close" in columns else ""
        is_symbol = name and not is_long and not names.is_known(name) and len(places) == 1
        return [Quote(tidy_symbol(name) if is_symbol else None, places)]
    quotes = _grouped(table, [(*parts, p) for p in free if (parts := _split(table.names[p]))])
    numeric = [place for place in free if numbers.holds(place)]
    strangers = [table.names[place] for place in numeric if quotes and not _split(table.names[place])]
    # "Gold Price" beside "SPX" is one of two symbols, and not the only one.
    is_wide = not all(names.is_known(name) or names.is_counter(name) for name in strangers)
    if any(len(quote.places) > 1 or not is_wide for quote in quotes):
        return quotes
    if not table.has_header:
        return [Quote(None, _by_position(numbers, numeric, times) | places)]
    return _wide(numbers, numeric, places, times, is_long)


def _has_close(places: dict[str, int]) -> bool:
    return "close" in places or "adjusted" in places


def _by_name(numbers: Numbers, columns: Columns, free: list[int]) -> dict[str, int]:
    table = numbers.table
    if "close" in columns:  # the user's choice is not replaced by an adjusted close
        fields = [field for field in FIELDS if field not in _ADJUSTMENTS or field in columns]
    else:
        fields = list(FIELDS)
    if "close" not in columns and names.ranked(table.names, "close"):
        fields.append("vague_factor")
    found = {field: names.find(table, field, columns) for field in fields}
    places = {f: place for f, place in found.items() if place is not None and (f in columns or place in free)}
    if "vague_factor" in places and not table.column(places["vague_factor"]).dtype.is_float():
        del places["vague_factor"]
    folded = [names.fold(name) for name in table.names]
    if set("ohlc") <= set(folded) and len(folded) < 12:  # in a wide file these are tickers
        places = {
            field: folded.index(letter) for letter, field in _LETTERS.items() if letter in folded
        } | places
    volumes = [place for place, name in enumerate(folded) if name.startswith("volume") and place in free]
    if volumes:  # "Volume BTC" comes before "Volume USDT"
        places.setdefault("volume", volumes[0])
    if "adjusted" in places and "close" in places and not table.is_filled(places["adjusted"]):
        del places["adjusted"]
    if "close" in columns and "adjusted" not in columns:
        raw = names.find(table, "close", {"adjusted": columns["close"]})
        if raw is not None and raw in free and _is_named_adjusted(numbers, raw, places["close"]):
            places |= {"close": raw, "adjusted": places["close"]}
    spare = [place for place in free if folded[place] == "price" and place not in places.values()]
    if spare and "close" in places and not table.tickers and numbers.holds(spare[0]):
        places["price"] = spare[0]
    for field, place in places.items():
        twins = [other for other, name in enumerate(table.names) if name and name == table.names[place]]
        if field not in columns and any(not table.column(p).equals(table.column(place)) for p in twins):
            raise table.lacking(f"the {field}, as several are called {table.label(place)}", field)
    return _with_one_adjustment(places)


def _with_one_adjustment(places: dict[str, int]) -> dict[str, int]:
    """An adjusted close has its factor in it already."""
    idle = [field for field in _ADJUSTMENTS if field in places][1:]
    return {field: place for field, place in places.items() if field not in idle}


def _is_named_adjusted(numbers: Numbers, raw: int, chosen: int) -> bool:
    """Whether the user's close is the adjusted one: by its name, or as it keeps apart from `raw`."""
    if names.says_adjusted(numbers.table.names[chosen]):
        return True
    if not numbers.holds(raw) or not _is_adjusted(numbers, raw, chosen):
        return False
    gaps = np.log(np.divide(*_values(numbers, [raw, chosen])))
    return bool(np.abs(gaps).mean() > 10 * np.abs(np.diff(gaps)).mean())


def _is_ticker(table: RawTable, places: dict[str, int], free: list[int], is_long: bool) -> bool:
    """Whether what looks like the close is a ticker among many, as SON and NAV are."""
    name = table.names[places.get("close", places.get("adjusted", 0))]
    strangers = [p for p in free if not names.is_known(table.names[p]) and table.names[p].isupper()]
    return (
        not is_long
        and name.isupper()
        and len(name) <= 4
        and len(strangers) >= max(len(places), len(free) / 2)
    )


def _split(name: str) -> tuple[str, str] | None:
    """The ticker and field in a name such as AAPL.Close, Adj Close_AAPL or ('Close', 'AAPL')."""
    text = name.strip("()'\"")[:100]
    cuts = [(text[: join.start()], text[join.end() :]) for join in _JOINS.finditer(text)]
    pairs = [pair for left, right in cuts for pair in ((left, right), (right, left))]
    fitting = [(ticker, field) for ticker, field in pairs if ticker and names.plays(field, *FIELDS)]
    return max(fitting, key=lambda pair: len(pair[1]), default=None)


def _grouped(table: RawTable, columns: list[tuple[str, str, int]]) -> list[Quote]:
    """A series for each ticker that has a close, from the (ticker, field, place) of each column."""
    groups: dict[str, list[tuple[str, int]]] = {}
    for ticker, field, place in columns:
        groups.setdefault(tidy_symbol(ticker), []).append((field, place))
    quotes = []
    for ticker, group in groups.items():
        fields = [field for field, _ in group]
        places = {field: group[ranked[0]][1] for field in FIELDS if (ranked := names.ranked(fields, field))}
        if _has_close(places):
            quotes.append(Quote(ticker or None, _with_one_adjustment(places)))
    if table.tickers and not quotes:
        raise table.lacking("the closing price", "close")
    return quotes


def _by_position(numbers: Numbers, numeric: list[int], times: Times) -> dict[str, int]:
    """Without a header: a lone close, or open, high, low, close and volume if the values bear that out."""
    if len(numeric) == 1:
        return {"close": numeric[0]}
    for start in range(min(len(numeric) - 3, 3)):
        if bars := _as_bars(numbers, numeric[start : start + 4], times):
            rest = numeric[start + 4 :]
            if len(rest) == 2 and _is_adjusted(numbers, bars["close"], rest[0]):
                return bars | {"adjusted": rest[0], "volume": rest[1]}
            if len(rest) > 1 and _is_inside(*_values(numbers, [bars["high"], bars["low"], rest[0]])):
                del rest[0]  # the bar's average price
            return bars | ({"volume": rest[0]} if rest else {})
    raise numbers.table.lacking("the closing price", "close")


def _values(numbers: Numbers, places: list[int]) -> np.ndarray:
    """(column, row), for the rows that have every value."""
    nowhere = np.zeros(len(numbers.table), bool)
    values = np.array([numbers.read(place, nowhere)[:5000] for place in places])
    return values[:, np.isfinite(values).all(axis=0)]


def _is_inside(high: np.ndarray, low: np.ndarray, prices: np.ndarray) -> bool:
    """Whether `prices`, as (row) or (column, row), keep within a likely range."""
    is_inside = np.atleast_2d((low <= prices) & (prices <= high) & (high <= 3 * abs(low))).all(axis=0)
    return bool(is_inside.sum() > 0.9 * len(high))


def _as_bars(numbers: Numbers, places: list[int], times: Times) -> dict[str, int]:
    """Which of four columns is the open, high, low and close. Empty if their values do not show it."""
    known = times[~np.isnat(times)][:5000]
    is_falling = (known[1:] < known[:-1]).sum() > (known[1:] > known[:-1]).sum()
    values = _values(numbers, places)[:, :: -1 if is_falling else 1]
    for high, low in [(1, 2), *permutations(range(4), 2)]:
        a, b = sorted({0, 1, 2, 3} - {high, low})
        if not _is_inside(values[high], values[low], values[[a, b]]):
            continue
        # A bar opens near the close before it, and closes two moves away from the open before it.
        lead = abs(values[a, 1:] - values[b, :-1]) - abs(values[b, 1:] - values[a, :-1])
        votes, count = np.sign(lead).sum(), np.count_nonzero(lead)
        is_clear = abs(votes) > max(3 * np.sqrt(count), count / 3)
        if not is_clear and (high, low) != (1, 2):
            break
        order = (b, high, low, a) if is_clear and votes > 0 else (a, high, low, b)
        return {field: places[index] for field, index in zip(FIELDS, order, strict=False)}
    return {}


def _is_adjusted(numbers: Numbers, close: int, other: int) -> bool:
    """Whether `other` moves with `close`, as Yahoo's adjusted close does and a volume does not."""
    closes, others = _values(numbers, [close, other])
    if len(closes) < 3 or (closes <= 0).any() or (others <= 0).any():
        return False
    return bool(np.median(np.abs(np.diff(np.log(others / closes)))) < 1e-3)


def _wide(
    numbers: Numbers, numeric: list[int], places: dict[str, int], times: Times, is_long: bool
) -> list[Quote]:
    """A series for each column of numbers, named by its header."""
    table = numbers.table
    # LOW and OPEN are tickers too, so a field's name counts as one only in capitals and among others.
    fields = [p for p in numeric if names.plays(table.names[p], *FIELDS, "time", "other")]
    tickers = [p for p in fields if table.names[p].isupper() and len(table.names[p]) <= 4]
    kept = [p for p in numeric if not names.is_counter(table.names[p]) and (p not in fields or p in tickers)]
    is_bars = len(places.keys() & {"open", "high", "low"}) > 1 and len(kept) < 10
    if not kept and (returns := names.ranked(table.names, "return")):
        raise InputError(
            f"{table.name}: it has returns in {table.label(returns[0])}, and no prices. "
            'Give their unit with `returns="percent"` or `returns="fraction"`.'
        )
    if not kept or is_bars or kept == tickers or (is_long and len(kept) > 1):
        raise table.lacking("the closing price", "close")
    if len(kept) == 1:
        others = {field: place for field, place in places.items() if field not in ("open", "high", "low")}
        return [Quote(None if is_long else tidy_symbol(table.names[kept[0]]), {"close": kept[0], **others})]
    bars = _as_bars(numbers, kept[:4], times) if 4 <= len(kept) <= 12 else {}
    if bars and _touch(numbers, [bars["open"], bars["close"]]):
        roles = ", ".join(f'"{field}": {place + 1}' for field, place in bars.items())
        raise InputError(
            f"{table.name}: it holds one series' open, high, low and close, under unknown names. Pass "
            f"`columns={{{roles}}}`."
        )
    return [Quote(tidy_symbol(table.names[place]), {"close": place}) for place in kept]


def _touch(numbers: Numbers, places: list[int]) -> bool:
    """Whether two columns keep crossing, as an open and a close do and two symbols do not."""
    open_, close = _values(numbers, places)
    return len(close) >= 10 and bool(np.mean(np.diff(close > open_)) > 0.2)
