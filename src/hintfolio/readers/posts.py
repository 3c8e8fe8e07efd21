"""Post files to one frame."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl

from hintfolio.errors import counted, unknown
from hintfolio.readers.cells import Columns, Mask, RawTable, is_missing
from hintfolio.readers.files import Paths
from hintfolio.readers.infer import names
from hintfolio.readers.infer.numerals import Numbers
from hintfolio.readers.infer.spellings import readings
from hintfolio.readers.infer.symbol_column import coded
from hintfolio.readers.infer.time_column import TimeColumn, find_time_column, holds_times
from hintfolio.readers.infer.times import DAY, read_epochs
from hintfolio.readers.plain_text import printable
from hintfolio.readers.reading import Reading
from hintfolio.readers.series import TEXT
from hintfolio.readers.symbols import name_list, symbol_key

_ROLES = ("time", "clock", "symbol", "text", "title", "id")
_WITHDRAWN = ["", "[removed]", "[deleted]"]
_SYMBOL_KEYS = ("symbol", "ticker", "tag", "text", "name")
_LIST = re.compile(r"""[,;|\[\]{}'"]|\s+(?=\$)""")


def read_posts(
    path: Paths,
    *,
    tz: str | None = None,
    date_format: str | None = None,
    encoding: str | None = None,
    columns: Columns | None = None,
    sheet: str | int | None = None,
    symbols: str | Iterable[str] | None = None,
) -> pd.DataFrame:
    """Read a file, a folder or a list of them into a frame of `time` (UTC), `symbol, text`, oldest first.

    A post has a row for each symbol that the file gives it, or one row with the symbol missing. Its text is
    its title and its body. A post with only a date counts as written at the end of that day. Duplicates are
    dropped. In `attrs["source"]`, `records` counts the dated posts in the files, before either step.

    Args:
        tz: The zone of times that have none, such as "Asia/Shanghai".
        date_format: Such as "%d/%m/%Y %H:%M", where the dates cannot say.
        encoding: Needed unless the text is UTF-8, UTF-16 or Windows-1252.
        columns: Each role's column, by name or by number from 1: {"time": "sent", "text": "payload.body"}.
        sheet: One sheet of a workbook, by name or by number from 1.
        symbols: Keep only the posts on these, spelled as they are here, and those with no symbol.
    """
    reading = Reading.of(
        "read_posts",
        path,
        _ROLES,
        tz=tz,
        date_format=date_format,
        encoding=encoding,
        columns=columns,
        sheet=sheet,
        symbols=name_list(symbols),
    )
    parts = reading.parts(lambda table: _posts(table, reading), is_wanted=_is_wanted)
    posts = pl.concat(parts).with_row_index("record")
    records = posts.height
    posts = _by_symbol(posts, reading)
    kept = posts["record"].n_unique()
    reading.skip("on other symbols", records - kept)
    posts = _without_duplicates(posts)
    distinct = posts["record"].n_unique()
    reading.skip("duplicate", kept - distinct)

    what = counted(distinct, "post")
    if count := posts["symbol"].drop_nulls().n_unique():
        what += f" on {counted(count, 'symbol')}"
    if posts.height > distinct:
        reading.note(f"a post counts for each of its symbols, which makes {posts.height:,} rows")
    if nameless := posts["symbol"].null_count():
        reading.note(f"no symbol is given for {nameless:,}")
    frame = posts.select("time", "symbol", "text").to_pandas().astype({"symbol": TEXT, "text": TEXT})
    frame["time"] = frame["time"].dt.tz_localize("UTC")
    return reading.stamp(frame, what, records=records)


def _is_wanted(path: str) -> bool:
    return names.plays(path, "time", "symbol", "text", "title", "id")


def _posts(table: RawTable, reading: Reading) -> pl.DataFrame:
    """The table's dated posts: `time`, `text`, `id` and `symbols`, which has commas between them."""
    columns = reading.columns
    times = find_time_column(table, columns, reading.options.get("date_format"))
    if times.stamps.offset is None and "time" not in columns:
        times = _zoned_twin(times)
    places = _places(table, columns, times)
    reading.describe(table, places)
    text = _text(table, places["title"], places["text"])
    is_dated = times.stamps.is_read
    if not is_dated.all():
        # A post with no time cannot be used, and nor can a repeated header. A garbled time is an error.
        cells = table.column(times.place).cast(pl.String)
        has_time = cells.str.contains(r"\d|(?i)today|yesterday|now").fill_null(False).to_numpy()
        times.require(has_time & (text != "").to_numpy())
        reading.skip_undated(table, is_dated)

    is_date = _is_date_only(times) & is_dated
    identity = _column(table, places["id"][0]) if places["id"] else pl.lit(None, pl.String)
    if is_date.any():
        _refuse_months(times)
        reading.note("a post with only a date counts as written at the end of that day")
        local = times.stamps.local
        ends = np.where(is_date, local + DAY - np.timedelta64(1, "us"), local)
        times = replace(times, stamps=replace(times.stamps, local=ends))
        # Two people often write the same few words on one day, so here the whole row has to repeat.
        whole = pl.concat_str(pl.all().cast(pl.String).fill_null(""), separator="\t").hash().cast(pl.String)
        identity = pl.coalesce(identity, pl.when(pl.lit(pl.Series(is_date))).then(whole))
    # Of the two hours that share a name, the later is safe: a post is never known too soon.
    time = times.instants(is_dated, reading.options.get("tz"), is_later=True)
    posts = table.cells.select(
        time=pl.Series(time), text=text, id=identity, symbols=_symbols(table, places["symbol"])
    )
    return posts if is_dated.all() else posts.filter(is_dated)


def _zoned_twin(times: TimeColumn) -> TimeColumn:
    """An epoch that gives the same moments as the exporter's own clock does, or else `times` itself."""
    table, stamps = times.table, times.stamps
    for place in names.ranked(table.names, "time"):
        if place not in times.places and (epochs := read_epochs(table.column(place))):
            seconds = (stamps.local - epochs.local)[stamps.is_read] / np.timedelta64(1, "s")
            if epochs.offset is not None and ((abs(seconds) <= 14 * 3600) & ((seconds + 1) % 900 < 2)).all():
                return TimeColumn(table, place, None, epochs)
    return times


def _places(table: RawTable, columns: Columns, times: TimeColumn) -> dict[str, list[int]]:
    """The columns for each role. A post takes its value from the first that has one."""
    taken = {*times.places, *map(table.named, columns.values())}
    places = {"time": times.places}
    for role in ("symbol", "title", "text", "id"):
        ranked = [p for p in names.ranked(table.names, role) if p not in taken and table.column(p).count()]
        places[role] = [table.named(columns[role])] if role in columns else ranked
    if "symbol" not in columns:
        places["symbol"] = [p for p in places["symbol"] if not names.is_vague(table.names[p])]
    numbers = Numbers(table, None)
    if "text" not in columns and len(places["text"] + places["title"]) > 1:  # "comment" can be a count
        places["text"] = [place for place in places["text"] if not numbers.holds(place)]
    if "text" in columns and "title" not in columns:
        places["title"] = []
    if not table.has_header:
        free = [p for p in range(len(table.names)) if p not in taken and table.sample(p)]
        words = [p for p in free if not numbers.holds(p) and not holds_times(table, p)]
        tickers = [
            p for p in words if all(re.fullmatch(r"\$?[A-Z][A-Z0-9.-]{0,7}", s) for s in table.sample(p))
        ]
        lengths = {
            p: np.mean([len(cell.encode()) for cell in table.sample(p)]) for p in words if p not in tickers
        }
        longest = [p for p in lengths if lengths[p] > max(lengths.values()) / 2]
        places["text"] = places["text"] or (longest if len(longest) == 1 else [])
        places["symbol"] = places["symbol"] or (tickers if len(tickers) == 1 else [])
    if not places["text"] and not places["title"]:
        raise table.lacking("the posts' text", "text")
    return places


def _column(table: RawTable, place: int) -> pl.Expr:
    return pl.col(table.cells.columns[place]).cast(pl.String)


def _text(table: RawTable, titles: list[int], bodies: list[int]) -> pl.Series:
    """Each post's title and body, or the body alone if it starts with the title."""

    def best(places: list[int]) -> pl.Expr:
        cells = [_column(table, place) for place in places]
        return pl.coalesce(*(pl.when(~cell.is_in(_WITHDRAWN)).then(cell) for cell in cells), pl.lit(""))

    if not titles or not bodies:
        return table.cells.select(best(titles or bodies)).to_series()
    title, body = best(titles), best(bodies)
    both = pl.when(body == "").then(title).otherwise(title + "\n" + body)
    return table.cells.select(pl.when(body.str.starts_with(title)).then(body).otherwise(both)).to_series()


def _is_date_only(times: TimeColumn) -> Mask:
    """Which posts have only a date. Spreadsheets and databases write such a column as so many midnights."""
    stamps = times.stamps
    if stamps.is_midnight[stamps.is_read].all():
        days = len(np.unique(stamps.local[stamps.is_read]))
        if days >= (2 if stamps.offset is None else 20):
            return stamps.is_read
    return ~stamps.has_clock


def _refuse_months(times: TimeColumn) -> None:
    """A month's first day does for a monthly bar, but would show its posts weeks too soon."""
    cells = times.table.column(times.place).cast(pl.String)
    firsts = times.stamps.local.astype("M8[M]") == times.stamps.local
    for cell in cells.filter(firsts).unique(maintain_order=True):
        if "month" in readings(cell.strip().lower()):
            problem = "has no day. Export the posts again with their dates."
            raise times.table.fault(cells.index_of(cell) or 0, times.place, problem)


def _symbols(table: RawTable, places: list[int]) -> pl.Expr:
    """Each post's symbols, with commas between them, from cells such as "$aapl $msft" or "['AAPL']"."""
    choices = []
    for place in places:
        codes, cells = coded(table, place)
        is_tag = names.fold(table.names[place]).startswith(("entities", "cashtags"))
        choices.append(pl.Series([_listed_in(cell, is_tag) for cell in cells], dtype=pl.String).gather(codes))
    return pl.coalesce(*choices, pl.lit(None, pl.String))


def _listed_in(cell: str, is_tag: bool) -> str | None:
    if re.search(r"""\{\s*['"]\w+['"]:""", cell):  # an API's records, printed into one cell
        found = (re.findall(rf"""['"]{key}['"]: ?['"]([^'"]+)""", cell) for key in _SYMBOL_KEYS)
        cell = ",".join(next(filter(None, found), ()))
    parts = [part.strip() for part in _LIST.split(cell)]
    # NA and NAN are tickers; nan and N/A are gaps.
    parts = [part for part in parts if not is_missing(part) or re.fullmatch("[A-Z]{2,3}", part)]
    symbols = {part.lstrip("$").upper() if is_tag or part.startswith("$") else part for part in parts}
    return ",".join(sorted(symbols - {""}, key=str.upper)) or None


def _by_symbol(posts: pl.DataFrame, reading: Reading) -> pl.DataFrame:
    """A row for each post and symbol. Spellings that differ in case or leading zeros are one symbol."""
    posts = posts.rename({"symbols": "symbol"})
    written = posts["symbol"].drop_nulls().unique()
    if written.str.contains(",").any():
        posts = posts.with_columns(pl.col("symbol").str.split(",")).explode("symbol")
        written = posts["symbol"].drop_nulls().unique()
    asked = reading.options.get("symbols")
    # The spelling that is kept is the user's, or else the longest and the one in capitals.
    preferred = sorted(written, key=lambda symbol: (-len(symbol), symbol))
    spelling = {symbol_key(symbol): symbol for symbol in reversed([*(asked or ()), *preferred])}
    if changes := {
        symbol: spelling[symbol_key(symbol)] for symbol in written if spelling[symbol_key(symbol)] != symbol
    }:
        posts = posts.with_columns(pl.col("symbol").replace(changes))
    if asked:
        posts = posts.filter(pl.col("symbol").is_in(asked) | pl.col("symbol").is_null())
        if posts.is_empty():
            raise unknown("symbol", printable(asked[0]), map(printable, written), where=reading.name)
    return posts


def _without_duplicates(posts: pl.DataFrame) -> pl.DataFrame:
    """The posts oldest first, without those that repeat another's time, symbol, text and id."""
    posts = posts.sort("time", maintain_order=True)
    time = posts["time"].to_numpy()
    # Only posts that share their time with another need their text compared.
    is_tied = time[1:] == time[:-1]
    tied = np.flatnonzero(np.r_[False, is_tied] | np.r_[is_tied, False])
    is_kept = np.ones(len(time), bool)
    is_kept[tied] = posts[tied].select("time", "symbol", "text", "id").to_struct().is_first_distinct()
    return posts if is_kept.all() else posts.filter(is_kept)
