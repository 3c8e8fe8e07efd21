"""Checking what a learner hands back."""

import numpy as np

from hintfolio.errors import InputError
from hintfolio.learners.base import Fit, Learner, Subject


def checked(fit: Fit, learner: Learner, subjects: tuple[Subject, ...]) -> Fit:
    """A user's model or class can hand back anything, and a NaN would pass for a perfect record."""
    name = type(learner).__name__
    if not isinstance(fit, Fit):
        raise InputError(f"{name} must return a Fit, not {type(fit).__name__}.")
    for subject in subjects:
        market, forecast = subject.market, fit.forecasts.get(subject.market.symbol)
        bars = len(market) - subject.start
        if forecast is None or np.shape(forecast.members)[1:] != (bars,) or not len(forecast.members):
            raise InputError(f"{name} must give {market.symbol} a score for each of its {bars:,} test bars.")
        if not np.isfinite(forecast.members.sum() + forecast.score.sum()):
            known = np.isfinite(forecast.members).all(axis=0) & np.isfinite(forecast.score)
            day = market.time[subject.start + known.argmin()].astype("M8[D]")
            raise InputError(
                f"{name} gave {market.symbol} a score that is NaN or infinite on {day}. Check the model and "
                "its inputs."
            )
    return fit
