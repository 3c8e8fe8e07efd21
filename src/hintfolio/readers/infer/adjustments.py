"""How a column of adjustment factors applies to the prices beside it."""

import numpy as np
import pandas as pd

from hintfolio.arrays import Floats, Integers

_CLEAR = 4  # standard errors by which the prices must contradict the factor's name


def price_scale(close: Floats, factor: Floats, symbols: Integers) -> Floats:
    """What each price is multiplied by. The rows are in order of time, and `factor` is said to multiply.

    Vendors use one name for factors that multiply, that divide, or that are already in the prices. Where the
    factor changes by enough, the move of the price on that bar shows which it is.
    """
    with np.errstate(all="ignore"):
        logs = pd.Series(np.log(np.where(factor > 0, factor, np.nan)))
        moves = pd.Series(np.log(np.where(close > 0, close, np.nan))).groupby(symbols).diff()
    is_set = logs.fillna(0) != 0
    is_repeated = is_set & is_set.groupby(symbols).shift(fill_value=False)
    if (
        is_repeated.sum() < 0.1 * is_set.sum() and logs.count() > 2 * is_set.sum()
    ):  # given only on a split's day
        logs = logs.fillna(0).groupby(symbols).cumsum()
    logs = logs.groupby(symbols).ffill().groupby(symbols).bfill().fillna(0)
    steps = logs.groupby(symbols).diff().where(moves.notna())
    weight, power = (steps**2).sum(), 1.0
    if weight:
        slope = -(steps * moves).sum() / weight
        usual_move = np.nan_to_num(1.5 * moves[steps == 0].abs().median(), nan=0.02)
        if abs(slope - 1) > _CLEAR * usual_move / np.sqrt(weight):
            power = float(np.clip(round(slope), -1, 1))
    return np.exp(power * logs.to_numpy())
