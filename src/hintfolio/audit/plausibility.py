"""Positions and results that look too good to be true."""

from collections.abc import Iterator

import numpy as np

from hintfolio.account.metrics import sharpe
from hintfolio.audit.foresight import foresight
from hintfolio.engine.arm import Arm

_HIGHEST_SHARPE, _LEAST_ERRORS = 3.0, 4.0
# Following a 5-bar average agrees with the bar's own return about three times in four.
_SAME_BAR_AGREEMENT, _FEWEST_BARS = 0.9, 30


def suspicions(arm: Arm) -> Iterator[str]:
    """What looks too good. None of it is proof, so none of it stops the evaluation."""
    foreseen, agreed = [], []
    for market, held in zip(arm.markets, arm.book.positions, strict=True):
        if match := foresight(np.concatenate([np.full(len(market) - len(held), np.nan), held]), market):
            foreseen.append(match)
        sides = np.sign(held) * np.sign(market.log_returns[-len(held) :])
        agreed.append(sides[sides != 0] > 0)
    if foreseen:
        more = f", and the like in {len(foreseen) - 1:,} more" if len(foreseen) > 1 else ""
        yield (
            f"These positions look too good to be true: they have {foreseen[0]}{more}, which was unknown "
            "when they were decided. Check for look-ahead, and that each carries the date of its decision."
        )
    agreement = np.concatenate(agreed)
    if len(agreement) >= _FEWEST_BARS and agreement.mean() >= _SAME_BAR_AGREEMENT:
        yield (
            f"These positions match the same bar's return {agreement.mean():.0%} of the time. A tool that "
            "credits them with that return looks ahead, and its results are too good. Here they are traded "
            "after it."
        )
    ratio = sharpe(arm.book)
    if ratio > _HIGHEST_SHARPE and ratio * np.sqrt(arm.book.timeline.years) > _LEAST_ERRORS:
        yield f"A Sharpe ratio of {ratio:.1f} looks too good to be true. Check for look-ahead, and the costs."
