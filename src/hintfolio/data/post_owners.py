"""Whose post is it? Its symbol says, or else its cashtags and the names in it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from hintfolio.arrays import Integers
from hintfolio.data.market import Market
from hintfolio.data.words import cashtags
from hintfolio.errors import InputError
from hintfolio.readers.symbols import match_symbols, symbol_key

WHOLE_MARKET = "*"

_OTHER, _UNNAMED, _GENERAL = -1, -2, -3
_MOST_FILINGS = 10_000_000  # of posts about the whole market, each of which is filed under every symbol
_LEGAL_FORMS = r"inc|incorporated|corp|corporation|co|company|ltd|limited|plc|llc|ag|se|s\.?a|n\.?v"
_FORMALITIES = re.compile(rf"^the |(,? (& )?({_LEGAL_FORMS})\.?)+$", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Owners:
    rows: Sequence[Integers]  # by market, the rows of its posts
    is_general: NDArray[np.bool_]  # (post,): about the whole market
    left_out: Counter[str]


def find_owners(posts: pd.DataFrame, texts: pa.Array, markets: Sequence[Market]) -> Owners:
    codes, written = pd.factorize(posts["symbol"]) if "symbol" in posts else (np.full(len(posts), -1), [])
    stated = np.append(_places([str(symbol) for symbol in written], markets), _UNNAMED)[codes]
    general, unnamed = np.flatnonzero(stated == _GENERAL), np.flatnonzero(stated == _UNNAMED)
    if len(general) * len(markets) > _MOST_FILINGS:
        raise InputError(
            f"{len(general):,} posts about the whole market, filed under each of {len(markets):,} symbols, "
            f"are more than the limit of {_MOST_FILINGS:,}. Give fewer, or study an index in place of them."
        )
    mentioning, mentioned = _mentions(texts.take(unnamed), markets)
    rows = np.append(np.flatnonzero(stated >= 0), unnamed[mentioning])
    places = np.append(stated[stated >= 0], mentioned)
    ends = np.bincount(places, minlength=len(markets)).cumsum()
    groups = np.split(rows[np.argsort(places, kind="stable")], ends[:-1])
    left_out = Counter(other=int((stated == _OTHER).sum()), unnamed=len(unnamed) - len(np.unique(mentioning)))
    return Owners([np.sort(np.append(own, general)) for own in groups], stated == _GENERAL, left_out)


def _places(written: Sequence[str], markets: Sequence[Market]) -> Integers:
    """The market that each written symbol means."""
    places = {market.symbol: place for place, market in enumerate(markets)}
    matches = match_symbols(written, places)
    special = {"": _UNNAMED, WHOLE_MARKET: _GENERAL}
    return np.array(
        [places[matches[s]] if s in matches else special.get(s.strip(), _OTHER) for s in written], int
    )


def _mentions(texts: pa.Array, markets: Sequence[Market]) -> tuple[Integers, Integers]:
    """Each pair of a text and a market that it is about, once however often it says so."""
    if not len(texts):
        return np.empty(0, int), np.empty(0, int)
    tagged, tags = cashtags(texts)
    coded = tags.dictionary_encode()
    spelled = coded.dictionary.to_pylist()
    about = _places(spelled, markets)
    found = [_named(texts, markets)]
    if len(markets) == 1:
        # $BTC is near enough to BTC-USD where there is no other symbol to mean.
        key = symbol_key(markets[0].symbol)
        about[[len(tag) > 3 and key.startswith(symbol_key(tag)) for tag in spelled]] = 0
        if not markets[0].instrument.name:
            untagged = np.setdiff1d(np.arange(len(texts)), tagged)
            found.append((untagged, np.zeros(len(untagged), int)))
    found.append((tagged, about[coded.indices.to_numpy()]))
    rows, places = map(np.concatenate, zip(*found, strict=True))
    return np.divmod(np.unique((rows * len(markets) + places)[places >= 0]), len(markets))


def _named(texts: pa.Array, markets: Sequence[Market]) -> tuple[Integers, Integers]:
    """Each text that holds an instrument's name, and that market."""
    names = [
        (name, place)
        for place, market in enumerate(markets)
        for written in market.instrument.name.split("|")
        if (name := _FORMALITIES.sub("", " ".join(written.split())))
    ]
    if not names:
        return np.empty(0, int), np.empty(0, int)
    # The longest name wins, so that "Apple Hospitality" is not Apple.
    spellings = sorted({name for name, _ in names}, key=lambda name: (-len(name), name))
    owners = pl.DataFrame([(name.lower(), place) for name, place in names], ["name", "place"], orient="row")
    found = (
        pl.DataFrame({"name": texts})
        .with_row_index()
        .with_columns(pl.col("name").str.extract_all("|".join(map(_pattern, spellings))))
        .explode("name")
        .drop_nulls()
        .with_columns(pl.col("name").str.to_lowercase())
        .join(owners, "name")
    )
    return found["index"].to_numpy().astype(int), found["place"].to_numpy()


def _pattern(name: str) -> str:
    """A name of one word must keep its capital, or every price target would be about Target."""
    forms = dict.fromkeys([name, name.upper(), name.capitalize()])
    spelled = f"(?i:{pl.escape_regex(name)})" if " " in name else "|".join(map(pl.escape_regex, forms))
    # Chinese has no spaces, so only a Latin letter or a digit needs a boundary.
    before, after = (r"(?-u:\b)" if end.isascii() and end.isalnum() else "" for end in (name[0], name[-1]))
    return f"{before}(?:{spelled}){after}"
