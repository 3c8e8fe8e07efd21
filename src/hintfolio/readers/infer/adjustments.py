"""How a column of adjustment factors applies to the prices beside it."""

import numpy as np
import pandas as pd

from hintfolio.arrays import Floats, Integers

_CLEAR = 4  # standard errors by which the prices must contradict the factor's name


def price_scale(close: Floats, factor: Floats, symbols: Integers, presumed: int) -> Floats:
    """What each price is multiplied by. The rows are in order of time.

    Vendors use one name for factors that multiply, that divide, or that are already in the prices. Where the
    factor changes by enough, the move of the price on that bar shows which it is. Otherwise the factor is
    raised to the power `presumed`: 1 if its name says that it multiplies, and 0 if its name says little.
    """
    with np.errstate(all="ignore"):
        logs = pd.Series(np.log(np.where(factor > 0, factor, np.nan)))
        moves = pd.Series(np.log(np.where(close > 0, close, np.nan))).groupby(symbols).diff()
    is_set = (logs.fillna(0) != 0) & pd.Series(symbols).duplicated()
    is_repeated = is_set & is_set.groupby(symbols).shift(fill_value=False)
    if (
        is_repeated.sum() < 0.1 * is_set.sum() and logs.count() > 2 * is_set.sum()
    ):  # given only on a split's day
        logs = logs.fillna(0).groupby(symbols).cumsum()
    logs = logs.groupby(symbols).ffill().groupby(symbols).bfill().fillna(0)
    steps = logs.groupby(symbols).diff().where(moves.notna())
    weight, power = (steps**2).sum(), float(presumed)
    is_stepped = (steps == 0).sum() > 0.8 * steps.count()  # as a forecast or a ratio called "factor" is not
    if weight and (presumed or is_stepped):
        slope = -(steps * moves).sum() / weight
        usual_move = np.nan_to_num(1.5 * moves[steps == 0].abs().median(), nan=0.02)
        if abs(slope - presumed) > _CLEAR * usual_move / np.sqrt(weight):
            power = float(np.clip(round(slope), -1, 1))
    return np.exp(power * logs.to_numpy())
