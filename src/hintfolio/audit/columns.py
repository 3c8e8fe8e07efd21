"""Inputs from outside the market cannot be cut, so they are judged by how well they predict."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from hintfolio.arrays import Floats
from hintfolio.audit.foresight import Future, foresight, misdating
from hintfolio.audit.leaks import Check
from hintfolio.data.market import Market
from hintfolio.features.base import Feature, Inputs
from hintfolio.features.own import Column, Function
from hintfolio.naming import is_built_in

_CHANGES_TRIED = 12
_REMEDY = "Check that each value was known at its bar's close. Bring slow data as a side table, with its lag."


def is_from_outside(feature: Feature) -> bool:
    """Whether the feature may hold more than our own arithmetic on the prices."""
    return isinstance(feature, Column | Function) or feature.reads_posts or not is_built_in(type(feature))


def column_checks(
    features: Sequence[Feature], markets: Sequence[Market], published: Collection[str]
) -> list[Check]:
    """A check of each column, and of each input of the user's code that looks too good.

    `published` names the columns that are known to come after the periods that they describe.
    """
    futures = [Future(market) for market in markets]
    outside = list(filter(is_from_outside, features))
    checks = [check for feature in outside for check in _checks(feature, futures, published)]
    code = [feature for feature in outside if isinstance(feature, Function) or not is_built_in(type(feature))]
    unchecked = {name for market in markets for name in market.columns} - {
        *published,
        *(c.name for c in checks),
    }
    for name in sorted(unchecked) if code else ():
        # Code can hide a leaking column behind other conditions, so the column is tested on its own.
        having = [future for future in futures if name in future.market.columns]
        for check in _checks(Column(name), having, published):
            if check.outcome == "suspect" and any(
                _reads_at_once(own, having[0].market, name) for own in code
            ):
                checks.append(check)
    return checks


def _reads_at_once(feature: Feature, market: Market, name: str) -> bool:
    """Whether a new value of the column moves the feature while it is still new. A proper lag does not."""
    values = market.columns[name]
    changes = np.flatnonzero(np.abs(np.diff(values)) > 0) + 1
    known = Inputs.of([feature], market).values
    for bar, following in list(pairwise(changes))[:: len(changes) // _CHANGES_TRIED + 1]:
        new = slice(bar, (bar + following + 1) // 2)
        for extreme in (np.nanmin(values), np.nanmax(values)):
            moved = np.where(np.arange(len(values)) >= bar, extreme, values)
            other = Inputs.of([feature], replace(market, columns={**market.columns, name: moved})).values
            if not np.allclose(known[new], other[new], equal_nan=True):
                return True
    return False


def _checks(feature: Feature, futures: Sequence[Future], published: Collection[str]) -> Iterator[Check]:
    for name, series in _inputs(feature, futures).items():
        is_column = isinstance(feature, Column)
        if isinstance(feature, Column) and feature.lag and name not in published:
            match = _lagged_too_little(feature, futures) or foresight(series, may_be_misdated=False)
        else:
            match = foresight(series, may_be_misdated=not (is_column and name in published))
        if match:
            message = f'"{name}" predicts too well to be believed: it has {match}. {_REMEDY}'
            yield Check("column", name, "suspect", message)
        elif is_column:
            yield Check("column", name, "passed")


def _inputs(feature: Feature, futures: Sequence[Future]) -> dict[str, list[tuple[Floats, Future]]]:
    series = defaultdict(list)
    for future in futures:
        for name, values in feature.inputs(future.market).items():
            series[name].append((values, future))
    return series


def _lagged_too_little(column: Column, futures: Sequence[Future]) -> str | None:
    """A lag moves the changes off the period's start, but only one of a whole period mends the dating."""
    (series,) = _inputs(replace(column, lag=None), futures).values()
    bars = column.lag_in_bars(futures[0].market)
    match = misdating(series, longer_than=1.05 * bars * futures[0].bar_days)
    return match and f"{match}, and its lag is shorter than that"
