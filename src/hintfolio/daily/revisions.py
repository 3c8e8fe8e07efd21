"""Which logged signals today's data would change. Only one whose data has changed is compared."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from hintfolio.daily.log import Entry, Key
from hintfolio.data.dataset import Data
from hintfolio.data.history import row_hashes
from hintfolio.data.market import Market
from hintfolio.data.times import instants
from hintfolio.engine.arm import Arm

_SMALLEST_REVISION = 1e-3  # adjusting for a dividend moves a scaled position by less

Digest = Callable[[np.datetime64], str]


def digests(data: Data, code: str) -> Digest:
    """A hash of everything known at a bar. While it stays the same, so does that bar's signal."""
    parts = [(instants(data.prices["time"]), row_hashes(data.prices))]
    for market in data.markets:
        # The columns of side tables are in the markets only.
        joined = {name: own for name, own in market.columns.items() if name not in data.prices}
        if joined:
            parts.append((market.time, row_hashes(pd.DataFrame({**joined, "time": market.time}))))
        if market.board is not None:
            parts.append((market.time, _board_hashes(market)))
    times, hashes = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(times, kind="stable")
    times, sums = times[order], hashes[order].cumsum() + np.uint64(int(code, 16))
    return lambda time: f"{sums[np.searchsorted(times, time, side='right') - 1]:016x}"


def _board_hashes(market: Market) -> np.ndarray:
    assert market.board is not None
    words = pd.util.hash_array(market.board.vocabulary, categorize=False)
    said = market.board.counts.astype(np.uint64) @ words + market.board.posts.astype(np.uint64)
    return pd.util.hash_array(said ^ market.time.view(np.uint64))


def revisions(logged: list[Entry], arm: Arm, digest: Digest) -> dict[Key, str]:
    """For each logged signal on a bar of `arm`: today's position where that is another, or else ""."""
    timeline, revised = arm.book.timeline, {}
    places = {symbol: place for place, symbol in enumerate(timeline.symbols)}
    for entry in (entry for entry in logged if entry.symbol in places):
        place, time = places[entry.symbol], np.datetime64(pd.Timestamp(entry.time).to_datetime64(), "us")
        bars = timeline.quotes[place].time
        if time <= bars[-1] and bars[bar := np.searchsorted(bars, time)] == time:
            position = float(arm.book.positions[place][bar])
            differs = abs(position - float(entry.position)) > _SMALLEST_REVISION
            revised[entry.key] = repr(position) if differs and digest(time) != entry.data else ""
    return revised


def revised_table(logged: list[Entry], revised: Mapping[Key, str]) -> pd.DataFrame:
    rows = [
        (pd.Timestamp(entry.time), entry.symbol, float(entry.position), float(position))
        for entry in logged
        if (position := revised.get(entry.key, entry.revised))
    ]
    return pd.DataFrame(sorted(rows), columns=["time", "symbol", "position", "revised"])
