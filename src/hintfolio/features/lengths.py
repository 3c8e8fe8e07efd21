"""Default lengths of time, in bars."""

from hintfolio.arrays import Times
from hintfolio.data.spacing import bars_in


def default_bars(days: float, time: Times, *, fewest: int = 1) -> int:
    """`days` trading days in bars, where a bar shorter than a day counts as a day.

    An intraday file seldom spans years, and a default cannot depend on how many bars are still to come.
    """
    return min(bars_in(days, time, fewest=fewest), max(round(days), fewest))
