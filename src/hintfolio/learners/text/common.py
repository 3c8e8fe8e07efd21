"""What the learners that read words share."""

import re

import numpy as np
import pandas as pd

from hintfolio.data.board import Board
from hintfolio.data.market import Market
from hintfolio.errors import InputError
from hintfolio.learners.base import Explanation, Learner

_WORDS_SHOWN = 10
_OVERLAP = re.compile(r"(?<!\S)(\S) \1(\S) (?=\2(?!\S))")  # the words "涨 涨停 停" were written "涨停"


def board_of(market: Market, reader: Learner) -> Board:
    if market.board is None:
        raise InputError(
            f"{type(reader).__name__} learns from posts, and {market.symbol} has none. "
            "Pass `posts` and `calendar`."
        )
    return market.board


def strongest_words(weights: pd.Series) -> tuple[Explanation, ...]:
    def strongest(sign: int) -> tuple[tuple[str, float], ...]:
        # Rounding keeps the solver's error from ordering words that always came together.
        strength = np.round(sign * weights.to_numpy(), 6)
        shown = min(_WORDS_SHOWN, len(strength))
        least = np.partition(strength, -shown)[-shown] if shown else 0
        found = np.flatnonzero((strength >= least) & (strength > 0))
        found = found[np.argsort(-strength[found], kind="stable")[:shown]]
        words = [_OVERLAP.sub(r"\1", word) for word in weights.index[found]]
        return tuple(zip(words, (sign * strength[found]).tolist(), strict=True))

    return tuple(
        Explanation(f"Strongest {name} words", ("word", "weight"), strongest(sign))
        for name, sign in (("up", 1), ("down", -1))
    )
