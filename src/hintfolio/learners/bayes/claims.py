"""A hint's virtual examples, as linear claims about the weights."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from hintfolio.arrays import Floats
from hintfolio.features.base import Scaler
from hintfolio.hints.base import Hint
from hintfolio.hints.examples import Examples
from hintfolio.hints.lessons import draw_lessons
from hintfolio.hints.sample import Sample
from hintfolio.learners.bayes.basis import basis

_INEQUALITIES = 40  # of one table; more would only repeat these
_TOLERANCE = 0.03  # by how much a score may miss an equality
_STRICTNESS = 4.0  # a rule that breaks an inequality half of the time has e^-4 of its prior
_SILENT = 0.15  # the share of its prior that a rule keeps if it neither obeys nor breaks a direction


@dataclass(frozen=True, eq=False)
class Claims:
    """The equalities as a normal factor on the weights w, and the inequalities as `rows` . w >= `lows`."""

    precision: Floats  # (function, function)
    shift: Floats  # (function,)
    rows: Floats  # (claim, function)
    lows: Floats  # (claim,)
    weights: Floats  # (claim,): the hint's `weight`
    tables: tuple[tuple[Floats, Floats, Floats], ...]  # each table in full: its rows, lows and highs

    @classmethod
    def of(cls, hint: Hint, sample: Sample, scaler: Scaler, rng: np.random.Generator) -> Claims:
        _, lessons = draw_lessons([hint], sample, scaler, rng, draws=1)
        tables = tuple(_linear(lesson.tables[0]) for lesson in lessons)
        size = tables[0][0].shape[1]
        precision, shift, inequalities = np.zeros((size, size)), np.zeros(size), []
        for (rows, low, high), lesson in zip(tables, lessons, strict=True):
            if (equal := low == high).any():
                # Targets that no function fits, as the noise control's, count for as little as they say.
                weight = lesson.weight / (_TOLERANCE**2 + _misfit(rows[equal], low[equal])) / equal.sum()
                precision += weight * rows[equal].T @ rows[equal]
                shift += weight * rows[equal].T @ low[equal]
            for place in rng.permutation(np.flatnonzero(~equal & rows.any(axis=1)))[:_INEQUALITIES]:
                sides = (rows[place], low[place]), (-rows[place], -high[place])
                inequalities += [(*row, bound, lesson.weight) for row, bound in sides if bound > -np.inf]
        table = np.array(inequalities, float).reshape(-1, size + 2)
        return cls(precision, shift, table[:, :-2], table[:, -2], table[:, -1], tables)

    @property
    def lean(self) -> Floats:
        """The direction in which the inequalities point on the whole, or zeros if they have none."""
        rows = self.rows[self.lows == 0]
        return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).sum(axis=0)

    def obedience(self, rules: Floats, sizes: Floats) -> Floats:
        """(rule, size): the factor, from 0 to 1, on the prior of each of `rules` at each of `sizes`."""
        squares, linear = ((rules @ self.precision) * rules).sum(axis=1), rules @ self.shift
        logs = np.outer(linear, sizes) - np.outer(squares, sizes**2) / 2
        factor = np.exp(logs - max(logs.max(), 0))
        if len(self.rows):
            values = (rules @ self.rows.T)[:, None] * sizes[:, None]
            moved = np.abs(values).sum(axis=2)
            broken = (self.lows - values).clip(min=0).sum(axis=2)
            odds = broken / np.maximum(moved - broken, 1e-12)
            factor *= np.where(moved > 0, 1, _SILENT) * np.exp(-_STRICTNESS * self.weights.mean() * odds)
        return factor

    def violation(self, weights: Floats) -> Floats:
        """The sum of squared distances from the claims, and their count, for `weights` as (fit, function)."""
        total = np.zeros(2)
        for rows, low, high in self.tables:
            values = weights @ rows.T
            total += np.square(values - values.clip(low, high)).sum(), values.size
        return total


def _linear(table: Examples) -> tuple[Floats, Floats, Floats]:
    rows = (table.a * basis(table.first.T) + table.b * basis(table.second.T)).T
    rows[np.abs(rows) < 1e-9] = 0
    return rows, np.broadcast_to(table.low, len(table)), np.broadcast_to(table.high, len(table))


def _misfit(rows: Floats, targets: Floats) -> float:
    """The variance of `targets` about the best fit to them."""
    if not targets.any():
        return 0.0
    weights, _, rank, _ = np.linalg.lstsq(rows, targets)
    if len(rows) <= rank:
        return float(targets.var())
    return float(np.square(rows @ weights - targets).sum() / (len(rows) - rank))
