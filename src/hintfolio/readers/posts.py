"""Post files to one frame."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import polars as pl

from hintfolio.arrays import Floats
from hintfolio.errors import InputError, counted, listed, unknown
from hintfolio.readers.cells import Columns, Mask, RawTable, is_missing
from hintfolio.readers.files import Paths
from hintfolio.readers.infer import names
from hintfolio.readers.infer.numerals import Numbers
from hintfolio.readers.infer.post_times import edits, latest_moments, written_column
from hintfolio.readers.infer.symbol_column import coded
from hintfolio.readers.infer.time_column import TimeColumn, holds_times
from hintfolio.readers.plain_text import printable
from hintfolio.readers.post_scores import is_named_as_score, is_score, may_be_score
from hintfolio.readers.reading import Reading
from hintfolio.readers.series import TEXT
from hintfolio.readers.symbols import match_symbols, name_list, symbol_key

_ROLES = ("time", "clock", "symbol", "text", "title", "id", "edited")
_WHOLE_MARKET = "*"
_SCORE = "score: "  # keeps a score's name apart from the working columns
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
    scores: str | Iterable[str] | None = None,
) -> pd.DataFrame:
    """Read a file, a folder or a list of them into a frame of `time` (UTC), `symbol, text`, oldest first.

    A post has a row for each symbol that the file gives it, or one row with the symbol missing. Its text is
    its title and its body, and your own scores of it follow as more columns. A post with only a date counts
    from the end of that day, and an edited one from its last edit. Duplicates are dropped. In
    `attrs["source"]`, `records` counts the dated posts in the files.

    Args:
        tz: The zone of times that have none, such as "Asia/Shanghai".
        date_format: Such as "%d/%m/%Y %H:%M", where the dates cannot say.
        encoding: Needed unless the text is UTF-8, UTF-16 or Windows-1252.
        columns: Each role's column, by name or by number from 1: {"time": "sent", "text": "payload.body"}.
        sheet: One sheet of a workbook, by name or by number from 1.
        symbols: Keep only the posts on these, spelled as they are here, and those with no symbol.
        scores: The columns of numbers to keep as inputs. By default, those that read as scores of the text,
            and never ids or counts such as likes, which are gathered later. An empty list keeps none.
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
    if scores is not None:
        reading.options["scores"] = name_list(scores) or []
    asked = {name.casefold() for name in reading.options.get("scores", ())}
    parts = reading.parts(
        lambda table: _posts(table, reading), lambda key: _is_wanted(key) or key.casefold() in asked
    )
    posts = pl.concat(parts, how="diagonal").with_row_index("record")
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
    if posts.is_empty():
        raise InputError(f"{reading.name}: no post has a time from which it was known. Export them again.")
    own = {name.removeprefix(_SCORE): name for name in posts.columns if name.startswith(_SCORE)}
    if own:
        reading.note(f"kept {listed([*map(printable, own)])} as your own scores")
    own = {
        name if name not in ("time", "symbol", "text") else f"{name}_score": column
        for name, column in own.items()
    }
    frame = posts.select("time", "symbol", "text", **own).to_pandas().astype({"symbol": TEXT, "text": TEXT})
    frame["time"] = frame["time"].dt.tz_localize("UTC")
    return reading.stamp(frame, what, records=records)


def _is_wanted(path: str) -> bool:
    return names.plays(path, "time", "symbol", "text", "title", "id", "edited") or (
        is_named_as_score(path) and may_be_score(path)
    )


def _posts(table: RawTable, reading: Reading) -> pl.DataFrame:
    """The table's dated posts: `time`, `text`, `id` and `symbols`, which has commas between them."""
    columns = reading.columns
    times = written_column(table, columns, reading.options.get("date_format"))
    places = _places(table, columns, times)
    taken = {place for found in places.values() for place in found}
    scores = _scores(table, reading, taken, times.stamps.is_read)
    if not places["text"] and not places["title"] and not scores:
        error = table.lacking("the posts' text", "text")
        raise InputError(f"{error} If it has only your own scores, name them in `scores`.")
    reading.describe(table, places | {"scores": [table.named(name) for name in scores]})
    text = _text(table, places["title"], places["text"])
    is_dated = times.stamps.is_read
    if not is_dated.all():
        # A post with no time cannot be used, and nor can a repeated header. A garbled time is an error.
        cells = table.column(times.place).cast(pl.String)
        has_time = cells.str.contains(r"\d|(?i)today|yesterday|now").fill_null(False).to_numpy()
        times.require(has_time & (text != "").to_numpy())
        reading.skip_undated(table, is_dated)

    tz, date_format = reading.options.get("tz"), reading.options.get("date_format")
    time, is_date = latest_moments(times, tz)
    identity = _column(table, places["id"][0]) if places["id"] else pl.lit(None, pl.String)
    if is_date.any():
        reading.note("a post with only a date counts as written at the end of that day")
        # Two people often write the same few words on one day, so here the whole row has to repeat.
        whole = pl.concat_str(pl.all().cast(pl.String).fill_null(""), separator="\t").hash().cast(pl.String)
        identity = pl.coalesce(identity, pl.when(pl.lit(pl.Series(is_date))).then(whole))
    if found := edits(times, columns, date_format, tz):
        edited, is_untimed = found
        if (edited > time).any():
            reading.note("an edited post counts from its last edit")
        reading.skip("edited at an unknown time", (is_dated & is_untimed).sum())
        time, is_dated = np.fmax(time, edited), is_dated & ~is_untimed
    own = {_SCORE + name: pl.Series(values, nan_to_null=True) for name, values in scores.items()}
    posts = table.cells.select(
        time=pl.Series(time), text=text, id=identity, symbols=_symbols(table, places["symbol"]), **own
    )
    return posts if is_dated.all() else posts.filter(is_dated)


def _scores(table: RawTable, reading: Reading, taken: set[int], is_dated: Mask) -> dict[str, Floats]:
    """The columns that the user asked for, or else those that can only be scores of the text."""
    numbers = Numbers(table, None)
    if "scores" in reading.options:
        return {name: numbers.read(table.named(name), is_dated) for name in reading.options["scores"]}
    scores = {}
    for place, name in enumerate(table.names):
        if place not in taken and may_be_score(name) and table.column(place).count() and numbers.holds(place):
            try:
                values = numbers.read(place, is_dated)
            except InputError:
                if is_named_as_score(name) and "." not in name:  # a nested field can be a list of numbers
                    raise
                continue
            if is_score(name, values):
                scores[name] = values
            elif "score" in name.lower():
                reading.note(f"took {table.label(place)} for a count; name it in `scores` if it is a score")
    return scores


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
    return places


def _column(table: RawTable, place: int) -> pl.Expr:
    return pl.col(table.cells.columns[place]).cast(pl.String)


def _text(table: RawTable, titles: list[int], bodies: list[int]) -> pl.Series:
    """Each post's title and body, or the body alone if it starts with the title."""

    def best(places: list[int]) -> pl.Expr:
        cells = [_column(table, place) for place in places]
        return pl.coalesce(*(pl.when(~cell.is_in(_WITHDRAWN)).then(cell) for cell in cells), pl.lit(""))

    if not titles or not bodies:
        return table.cells.with_columns(text=best(titles or bodies))["text"]
    title, body = best(titles), best(bodies)
    both = pl.when(body == "").then(title).otherwise(title + "\n" + body)
    return table.cells.select(pl.when(body.str.starts_with(title)).then(body).otherwise(both)).to_series()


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
    parts = [part for part in parts if not is_missing(part) or re.fullmatch(r"[A-Z]{2,3}|\*", part)]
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
    kept: dict[str, list[str]] = {}
    for symbol in sorted(written, key=lambda symbol: (-len(symbol), symbol)):
        alike = kept.setdefault(symbol_key(symbol), [])
        if not alike or (symbol.isdigit() and symbol[0] == "0"):  # 00123 is not 000123
            alike.append(symbol)
    spelling = match_symbols(written, [s for alike in kept.values() for s in alike])
    spelling |= match_symbols(written, asked or ())
    if changes := {symbol: chosen for symbol, chosen in spelling.items() if chosen != symbol}:
        posts = posts.with_columns(pl.col("symbol").replace(changes))
    if asked:
        posts = posts.filter(pl.col("symbol").is_in([*asked, _WHOLE_MARKET]) | pl.col("symbol").is_null())
        if posts.is_empty():
            raise unknown("symbol", printable(asked[0]), map(printable, written), where=reading.name)
    return posts


def _without_duplicates(posts: pl.DataFrame) -> pl.DataFrame:
    """The posts oldest first, without those that repeat another's time, symbol, text, id and scores."""
    posts = posts.sort("time", maintain_order=True)
    time = posts["time"].to_numpy()
    # Only posts that share their time with another need their text compared.
    is_tied = time[1:] == time[:-1]
    tied = np.flatnonzero(np.r_[False, is_tied] | np.r_[is_tied, False])
    is_kept = np.ones(len(time), bool)
    is_kept[tied] = posts[tied].drop("record").to_struct().is_first_distinct()
    return posts if is_kept.all() else posts.filter(is_kept)
