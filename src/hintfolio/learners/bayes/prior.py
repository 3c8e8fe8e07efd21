"""What is believed before any hint: that the edge is one simple rule, or is spread thinly over all inputs.

Every function is exactly as likely as its negative, and none is assumed to be odd. Weights are in units
of the score.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from hintfolio.arrays import Floats
from hintfolio.features.prices import half_life_of
from hintfolio.learners.bayes.basis import MEAN_SIZE, SHAPES, SIZE_SPREAD, WAVE_REST, WAVE_SLOPE

_SPREAD_SIZES = (0.12, 0.25, 0.5)  # root mean squares of the score
_RULE_SIZES = (0.2, 0.4, 0.7)
_SHAPE_SIZES = (1.0, 0.35, 0.35)  # of the straight, bent and even parts
_DRIFT = 0.15
_SPEED = 0.0

# Rules on one input, as their constant, straight, bent and even parts, each with its prior.
_RULES = (
    ((0, 1, 0, 0), 0.38),
    ((0, 1, 0.5, 0), 0.1),  # less when the input is large
    ((0, WAVE_SLOPE, WAVE_REST, 0), 0.08),  # the opposite when it is large
    ((MEAN_SIZE, 1, 0, SIZE_SPREAD), 0.06),  # only above 0
    ((-MEAN_SIZE, 1, 0, -SIZE_SPREAD), 0.06),  # only below 0
    ((0, 0, 0, 1), 0.04),  # by its size alone
)
_CONTRASTS, _HOLDING = 0.25, 0.06  # the priors of all gaps between two trends, and of a constant position


@dataclass(frozen=True, eq=False)
class Prior:
    """A mixture of independent normals on the weights, and of single rules."""

    deviations: Floats  # (normal, function)
    normal_chances: Floats  # (normal,)
    rules: Floats  # (rule, function), each with a root mean square of 1
    sizes: Floats  # (size,): a rule's possible factors, of both signs
    rule_chances: Floats  # (rule, size)

    @classmethod
    def of(cls, names: Sequence[str], rules_share: float, breadth: float = 1.0) -> Prior:
        """`breadth` widens the range of the sizes by that factor at either end."""
        shares = input_shares(names)
        widths = np.sqrt(np.outer(np.square(_SHAPE_SIZES), shares)).ravel()
        normals = [np.append(_DRIFT, size * widths) for size in _widened(_SPREAD_SIZES, breadth)]
        rules, chances = map(np.array, zip(*_rules(names, shares), strict=True))
        sizes = np.outer([1, -1], _widened(_RULE_SIZES, breadth)).ravel()
        return cls(
            np.array(normals),
            np.full(len(normals), (1 - rules_share) / len(normals)),
            rules / np.linalg.norm(rules, axis=1, keepdims=True),
            sizes,
            np.outer(rules_share * chances / chances.sum(), np.full(len(sizes), 1 / len(sizes))),
        )


def input_shares(names: Sequence[str]) -> Floats:
    """Each input's share of the prior. The trends say much the same, so together they count as two."""
    is_trend = np.array([half_life_of(name) is not None for name in names])
    counts = np.where(is_trend, min(2 / max(is_trend.sum(), 1), 1), 1)
    return counts / counts.sum()


def _widened(sizes: Sequence[float], breadth: float) -> Floats:
    return np.array(sizes) * np.geomspace(1 / breadth, breadth, len(sizes))


def _rules(names: Sequence[str], shares: Floats) -> Iterator[tuple[Floats, float]]:
    count = len(names)
    functions = np.eye(1 + SHAPES * count)
    yield functions[0], _HOLDING
    for place, share in enumerate(shares):
        own = functions[[0, *range(1 + place, len(functions), count)]]
        yield from ((np.array(parts) @ own, chance * share) for parts, chance in _RULES)
    trends = [(1 + place, life) for place, life in enumerate(map(half_life_of, names)) if life]
    pairs = [(slow, fast) for (slow, a), (fast, b) in permutations(trends, 2) if 4 * b <= a <= 16 * b]
    for slow, fast in pairs:
        yield functions[slow] - 0.8 * functions[fast], _CONTRASTS / len(pairs)
