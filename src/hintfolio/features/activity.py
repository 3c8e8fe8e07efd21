"""How busy a market is at each bar: its trading volume, its posts and their words."""

import numpy as np

from hintfolio.arrays import Floats, Integers
from hintfolio.data.market import Market
from hintfolio.features.own import carried_forward


def first_volume(market: Market) -> int | None:
    """The first bar with volume. Currency files often have a column of zeros, which is none."""
    if market.volume is None or not (market.volume > 0).any():
        return None
    return int(np.argmax(market.volume > 0))


def activity(market: Market, known_by: int) -> dict[str, Floats]:
    """Each measure that has begun by bar `known_by`, as (bar,): NaN before it begins."""
    begun: dict[str, tuple[int, Floats | Integers]] = {}
    first = first_volume(market)
    if market.volume is not None and first is not None and first <= known_by:
        begun["volume"] = (first, carried_forward(market.volume))
    if board := market.board:
        begun["posts"] = (board.first, board.posts)
        begun["words"] = (board.first, board.words)
    bars = np.arange(len(market))
    return {name: np.where(bars >= first, values, np.nan) for name, (first, values) in begun.items()}
