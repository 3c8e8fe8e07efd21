"""Inputs from outside the market cannot be cut, so they are judged by how well they predict."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from hintfolio.arrays import Floats
from hintfolio.audit.foresight import Future, foresight, misdating
from hintfolio.audit.leaks import Check
from hintfolio.data.market import Market
from hintfolio.features.base import Feature
from hintfolio.features.own import Column, Function
from hintfolio.naming import is_built_in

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
    return [check for f in filter(is_from_outside, features) for check in _checks(f, futures, published)]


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
