"""From scores to positions."""

import numpy as np

from hintfolio.account.terms import Trading
from hintfolio.arrays import YEAR, Floats
from hintfolio.compiled import compiled
from hintfolio.data.market import Market
from hintfolio.features.volatility import recent_volatility


def positions(scores: Floats, market: Market, trading: Trading) -> Floats:
    """The share of the sleeve to hold. `scores` is (member, bar), for the market's last bars."""
    wanted = np.asarray(scores, dtype=np.float64)
    if trading.threshold:
        wanted = np.where(np.abs(wanted) < trading.threshold, 0.0, wanted)
    if trading.sizing != "scaled":
        wanted = np.sign(wanted)
    if trading.long_only:
        wanted = np.maximum(wanted, 0.0)
    if trading.target_volatility:
        leverage = trading.target_volatility / _yearly_volatility(market)[-wanted.shape[1] :]
        cap = trading.max_leverage or 1.0
        wanted = (wanted * leverage).clip(-cap, cap)
    return _buffered(np.ascontiguousarray(wanted), float(trading.buffer)) if trading.buffer else wanted


def buffer_for(trading: Trading) -> float:
    """A mix's default buffer. The best no-trade band grows as the cube root of the cost."""
    band = min(0.1 * (trading.cost_rate / 2e-4) ** (1 / 3), 0.3)
    # A low volatility target makes every position small, and the usual band would swallow them.
    return round(band * min((trading.target_volatility or np.inf) / 0.3, 1), 4)


def _yearly_volatility(market: Market) -> Floats:
    # The bars per year are those seen so far: counting the whole file would let the future in.
    years = (market.time[1:] - market.time[0]) / YEAR
    bars_per_year = np.concatenate([[1.0], np.arange(1, len(market)) / years])
    return recent_volatility(market) * np.sqrt(bars_per_year)


@compiled
def _buffered(wanted: Floats, buffer: float) -> Floats:
    held = np.empty(wanted.shape)
    for member in range(wanted.shape[0]):
        position = 0.0
        for bar in range(wanted.shape[1]):
            if abs(wanted[member, bar] - position) >= buffer:
                position = wanted[member, bar]
            held[member, bar] = position
    return held
