"""Results that are too good to be true. Each doubt is a sentence or two, fit to be a verdict's reason."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd

from hintfolio.account.metrics import sharpe
from hintfolio.arrays import YEAR
from hintfolio.audit.foresight import Future, foresight, standardised
from hintfolio.audit.untradable import reliance_on_flaws
from hintfolio.engine.arm import Arm
from hintfolio.learners.base import Learner

Item = TypeVar("Item")

# Independent bets add up, so the believable Sharpe ratio grows with their number, between these bounds.
_SHARPE_A_BET, _HIGHEST_SHARPES = 1.2, (3.0, 6.0)
_GOOD_SHARPE, _ERRORS = 1.0, 2.5  # in a short test, a good strategy can pass any bound by luck
_SMOOTHEST_RETURNS = 0.2  # as a correlation from one to the next
_MOST_BARS = 1_000_000  # of given positions that are tested for foresight
# Following a 5-bar average agrees with the bar's own return about three times in four.
_SAME_BAR_AGREEMENT, _FEWEST_BARS = 0.9, 30


def doubts_about_prices(arm: Arm) -> list[str]:
    doubt = reliance_on_flaws(arm.book)
    return [doubt] if doubt else []


def doubts_about_skill(arm: Arm) -> list[str]:
    """Given positions that foresee too much, and a Sharpe ratio that is too high."""
    timeline, doubts = arm.book.timeline, []
    if not isinstance(arm.spec.source, Learner):
        doubts.append(_foreseeing(arm))
    if (ratio := sharpe(arm.book)) > _HIGHEST_SHARPES[0]:
        doubts.append(_too_high(ratio, timeline.years, _independent_bets(arm)))
    return [doubt for doubt in doubts if doubt]


def doubts_about_returns(returns: pd.Series) -> list[str]:
    """Why a bare series of returns, with a time index, cannot be believed."""
    values = returns.dropna().to_numpy(float)
    if len(values) < 3 or not np.ptp(values):
        return []
    years = float((returns.index.max() - returns.index.min()).to_timedelta64() / YEAR)
    moves, doubts = standardised(values), []
    products = moves[1:] * moves[:-1]
    if products.mean() > _SMOOTHEST_RETURNS and products.sum() > _ERRORS * np.linalg.norm(products):
        doubts.append(
            f"These returns have a correlation of {products.mean():+.2f} from one to the next, as when "
            "values are smoothed, appraised or stale. That hides their risk. Use returns at traded prices, "
            "or over longer periods."
        )
    ratio = values.mean() / values.std(ddof=1) * np.sqrt((len(values) - 1) / years)
    return [doubt for doubt in (*doubts, _too_high(ratio, years, bets=1)) if doubt]


def same_bar_warning(arm: Arm) -> Iterator[str]:
    """Our own result is sound, but the tool that made the positions may have flattered them."""
    agreed = bars = 0
    for market, held in zip(arm.markets, arm.book.positions, strict=True):
        sides = np.sign(held) * np.sign(market.log_returns[-len(held) :])
        agreed, bars = agreed + int((sides > 0).sum()), bars + int((sides != 0).sum())
    if bars >= _FEWEST_BARS and agreed >= _SAME_BAR_AGREEMENT * bars:
        yield (
            f"These positions match the same bar's return {agreed / bars:.0%} of the time. A tool that "
            "credits them with that return looks ahead, and its results are too good. Here they are traded "
            "after it."
        )


def evenly(items: Sequence[Item], most: float) -> Sequence[Item]:
    """Up to `most` of `items`, spread over all of them."""
    return items[:: int(np.ceil(len(items) / max(most, 1)))]


def _foreseeing(arm: Arm) -> str | None:
    pairs = list(zip(arm.markets, arm.book.positions, strict=True))
    series = [
        (np.concatenate([np.full(len(market) - len(held), np.nan), held]), Future(market))
        for market, held in evenly(pairs, _MOST_BARS / np.mean([len(market) for market in arm.markets]))
    ]
    match = foresight(series)
    return match and (
        f"These positions look too good to be true: they have {match}. Check for look-ahead, and that each "
        "carries the date of its decision."
    )


def _too_high(ratio: float, years: float, bets: float) -> str | None:
    highest = np.clip(_SHARPE_A_BET * np.sqrt(bets), *_HIGHEST_SHARPES)
    if ratio > highest and (ratio - _GOOD_SHARPE) * np.sqrt(years) > _ERRORS:
        return (
            f"A Sharpe ratio of {ratio:.1f} is too good to be true. Check for look-ahead, the times of the "
            "bars and the posts, and the costs."
        )
    return None


def _independent_bets(arm: Arm) -> float:
    """How many uncorrelated symbols would diversify the gains as well as the arm's own do."""
    timeline = arm.book.timeline
    total, risk = np.zeros(len(timeline.index)), 0.0
    for rows, quotes, held in zip(timeline.rows, timeline.quotes, arm.book.holdings, strict=True):
        gains = held * np.nan_to_num(quotes.training_returns(long_only=True))
        total[rows] += gains
        risk += np.linalg.norm(gains)
    return float(risk**2 / (total @ total or np.inf))
