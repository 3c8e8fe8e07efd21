"""Signs that something which cannot be cut, such as a column or a list of positions, has seen the future."""

import numpy as np
import pandas as pd

from hintfolio.arrays import Floats
from hintfolio.data.market import Market

_LEADS = (1, 2, 3)  # bars
# A rank correlation of 0.2 with daily returns is a Sharpe ratio of 3. Five errors are beyond luck.
_LEAST_CORRELATION, _LEAST_ERRORS = 0.2, 5.0


def foresight(values: Floats, market: Market) -> str | None:
    """How `values`, (bar,), match a return that was still to come, if they do so too well to be believed."""
    ranks, returns = pd.Series(values).rank(), pd.Series(market.log_returns).rank()
    for lead in _LEADS:
        pairs = pd.concat([ranks, returns.shift(-lead)], axis=1).dropna()
        if (pairs.nunique() > 1).all():
            correlation = float(np.corrcoef(pairs.to_numpy().T)[0, 1])
            if abs(correlation) > max(_LEAST_CORRELATION, _LEAST_ERRORS / np.sqrt(len(pairs))):
                coming = "the next bar's return" if lead == 1 else f"the return {lead} bars later"
                return f"a correlation of {correlation:+.2f} with {coming} in {market.symbol}"
    return None
