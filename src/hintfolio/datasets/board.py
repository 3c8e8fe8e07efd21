"""A simulated message board, with a planted truth."""

import numpy as np
import pandas as pd

from hintfolio.arrays import Floats
from hintfolio.errors import InputError

UP_WORDS = ("soar", "rally", "breakout", "upgrade", "beat")
DOWN_WORDS = ("plunge", "selloff", "lawsuit", "downgrade", "miss")
RULE_BARS = 10  # the planted rule: buy when volume is above its average over this many earlier bars

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_VOCABULARY, _WORDS_A_POST = 4000, 10
_MOODY_POSTS = 0.25  # the share of posts with a planted word
_VOLATILITY = 0.015  # daily


def simulate_board(
    days: int = 252,
    symbols: int = 1,
    *,
    words: float = 0.4,
    reaction: float = 0.0,
    rule: float = 0.0,
    drift: float = 0.0,
    posts_per_day: float = 20,
    seed: int = 0,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Prices and posts, as `read_prices` and `read_posts` give them, on New York sessions (XNYS) from 2015.

    Each day has a mood, up or down, which sets how many of its posts use `UP_WORDS` or `DOWN_WORDS`.
    `words` is how far the mood moves the next day's return, in daily deviations; `rule` is the same for
    volume being above or below its 10-day average. With both at 0 nothing can be predicted. `reaction` is how
    far the mood moves its own day's return, which is what teaches `Tone`. `drift` is the yearly log return.
    A day opens near the last close, so the planted move can be had at the next open.
    """
    if days < 2 or symbols < 1 or posts_per_day <= 0:
        raise InputError("simulate_board needs at least 2 days, 1 symbol and some posts a day.")
    closes = _closes(days + 1)
    tables = [
        _simulate(
            f"SIM{number + 1}",
            closes,
            words,
            reaction,
            rule,
            drift,
            posts_per_day,
            np.random.default_rng([seed, number]),
        )
        for number in range(symbols)
    ]
    prices, posts = (
        pd.concat(frames).sort_values("time", kind="stable", ignore_index=True)
        for frames in zip(*tables, strict=True)
    )
    return prices, posts


def _closes(count: int) -> pd.Series:
    import exchange_calendars

    end = pd.Timestamp(2025 + count // 2400 * 10, 12, 31)
    return exchange_calendars.get_calendar("XNYS", start="2014-12-31", end=end).closes.iloc[:count]


def _simulate(
    symbol: str,
    closes: pd.Series,
    words: float,
    reaction: float,
    rule: float,
    drift: float,
    rate: float,
    rng: np.random.Generator,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    days = len(closes) - 1
    mood = rng.choice([-1.0, 1.0], days)
    volume = np.round(1e6 * rng.lognormal(0, 0.4, days))
    average = pd.Series(volume).rolling(RULE_BARS, min_periods=1).mean().shift().to_numpy()
    planted = words * mood + rule * np.where(volume > average, 1, -1)
    moved = np.append(0, planted[:-1]) + reaction * mood
    overnight = 0.2 * _VOLATILITY * rng.standard_normal(days)
    session = drift / 252 + _VOLATILITY * (moved + rng.standard_normal(days))
    close = 100 * np.exp(np.cumsum(overnight + session))
    time = closes.index[1:].as_unit("us")
    bars = {"time": time, "symbol": symbol, "open": close / np.exp(session), "close": close, "volume": volume}
    day = np.repeat(np.arange(days), rng.poisson(rate * rng.lognormal(-0.045, 0.3, days)))
    seconds = closes.to_numpy("M8[s]").astype(np.int64)
    posted = pd.to_datetime(rng.integers(seconds[day], seconds[day + 1]), unit="s", utc=True).as_unit("us")
    return pd.DataFrame(bars), pd.DataFrame(
        {"time": posted, "symbol": symbol, "text": _texts(symbol, mood[day], rng)}
    )


def _texts(symbol: str, moods: Floats, rng: np.random.Generator) -> pd.Series:
    """Made-up words at Zipf's frequencies. Nine in ten of the planted words agree with the mood."""
    import polars as pl

    filler = [first + second for first in _SYLLABLES for second in _SYLLABLES][:_VOCABULARY]
    vocabulary = pl.Series([*filler, *UP_WORDS, *DOWN_WORDS])
    chosen = (_VOCABULARY ** rng.random((_WORDS_A_POST, len(moods)))).astype(int) - 1
    gloomy = (moods < 0) == (rng.random(len(moods)) < 0.9)
    planted = _VOCABULARY + len(UP_WORDS) * gloomy + rng.integers(len(UP_WORDS), size=len(moods))
    chosen[-1] = np.where(rng.random(len(moods)) < _MOODY_POSTS, planted, chosen[-1])
    text = pl.concat_str(pl.lit(f"${symbol}"), *(pl.lit(vocabulary[row]) for row in chosen), separator=" ")
    return pl.select(text).to_series().to_pandas()
