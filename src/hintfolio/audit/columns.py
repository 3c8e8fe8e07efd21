"""Inputs from outside the market cannot be cut, so they are judged by how well they predict."""

from collections.abc import Iterator, Sequence

import numpy as np

from hintfolio.arrays import Floats
from hintfolio.audit.foresight import foresight
from hintfolio.audit.leaks import Check
from hintfolio.data.market import Market
from hintfolio.features.base import Feature
from hintfolio.features.own import Column, Function
from hintfolio.learners.base import Learner
from hintfolio.learners.parts import features_of
from hintfolio.naming import is_built_in


def column_checks(learner: Learner, markets: Sequence[Market]) -> list[Check]:
    """A check of each column, and of each input of the user's code that looks too good."""
    return [check for feature in features_of(learner) for check in _checks(feature, markets)]


def _checks(feature: Feature, markets: Sequence[Market]) -> Iterator[Check]:
    if is_built_in(type(feature)) and not isinstance(feature, Column | Function):
        return
    matches: dict[str, str | None] = {}
    for market in markets:
        for name, values in feature.inputs(market).items():
            forms = (foresight(form, market) for form in _forms(values, market))
            matches[name] = matches.get(name) or next(filter(None, forms), None)
    for name, match in matches.items():
        if match:
            message = (
                f'"{name}" predicts too well to be believed: it has {match}. Check that each row\'s value '
                "was known at that bar's close."
            )
            yield Check("column", name, "suspect", message)
        elif isinstance(feature, Column):
            yield Check("column", name, "passed")


def _forms(values: Floats, market: Market) -> list[Floats]:
    """Tomorrow's price gives itself away by its change, or beside today's, and not by its level."""
    return [values, np.diff(values, prepend=np.nan), values / market.close]
