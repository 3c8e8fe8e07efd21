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
_RULE_SIZES = (0.45, 0.85)
_SHAPE_SIZES = (1.0, 0.35, 0.35)  # of the straight, bent and even parts
_DRIFT = 0.15  # the deviation of the constant
_SLOWEST_RULE = 12  # a half-life, beyond which a rule grows less likely
_FADED = 0.8  # in the gap between two trends, the weight of the faster

# Rules on one input, as their constant, straight, bent and even parts, each with its prior.
_RULES = (
    ((0, 1, 0, 0), 0.38),
    ((0, 1, 0.25, 0), 0.22),  # less when the input is large
    ((0, WAVE_SLOPE, WAVE_REST, 0), 0.08),  # the opposite when it is large
    ((MEAN_SIZE, 1, 0, SIZE_SPREAD), 0.15),  # only above 0
    ((-MEAN_SIZE, 1, 0, -SIZE_SPREAD), 0.15),  # only below 0
    ((0, 0, 0, 1), 0.15),  # by its size alone
)
_CONTRASTS, _HOLDING = 0.28, 0.08  # the priors of all gaps between two trends, and of a constant position


@dataclass(frozen=True, eq=False)
class Prior:
    """A mixture of independent normals on the weights, and of single rules."""

    deviations: Floats  # (normal, function)
    normal_chances: Floats  # (normal,)
    rules: Floats  # (rule, function), each with a root mean square of 1
    sizes: Floats  # (size,): a rule's possible factors, of both signs
    rule_chances: Floats  # (rule, size)

    @classmethod
    def of(cls, names: Sequence[str], rules_share: float, days_per_bar: float) -> Prior:
        # Within a day, an edge may be a daily one shared among the bars, or as large as that in each bar.
        breadth, shares = max(days_per_bar**-0.25, 1), input_shares(names)
        widths = np.outer(_SHAPE_SIZES, np.sqrt(shares))
        normals = [np.append(_DRIFT / breadth, size * widths) for size in _widened(_SPREAD_SIZES, breadth)]
        rules, chances = map(np.array, zip(*_rules(names, shares), strict=True))
        sizes = np.outer([1, -1], _widened(_RULE_SIZES, breadth)).ravel()
        return cls(
            np.array(normals),
            np.full(len(normals), (1 - rules_share) / len(normals)),
            rules,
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
    """Each rule's weights and prior."""
    count, lives = len(names), [half_life_of(name) for name in names]
    functions = np.eye(1 + SHAPES * count)
    yield functions[0], _HOLDING
    # A rule is a large edge, and a slow trend with a large edge would run away.
    tilts = np.array([min(_SLOWEST_RULE / life, 1) if life else 0.0 for life in lives])
    shares = np.where(tilts > 0, tilts * shares[tilts > 0].sum() / (tilts.sum() or 1), shares)
    for place, share in enumerate(shares):
        own = functions[[0, *range(1 + place, len(functions), count)]]
        yield from (
            (np.array(parts) @ own / np.linalg.norm(parts), chance * share) for parts, chance in _RULES
        )
    trends = [(place, life) for place, life in enumerate(lives) if life]
    pairs = [(slow, fast) for slow, fast in permutations(trends, 2) if 4 <= slow[1] / fast[1] <= 16]
    total = sum(shares[slow] for (slow, _), _ in pairs)
    for (slow, longer), (fast, shorter) in pairs:
        correlation = 2 * np.sqrt(longer * shorter) / (longer + shorter)
        gap = (functions[1 + slow] - _FADED * functions[1 + fast]) / np.sqrt(
            1 + _FADED**2 - 2 * _FADED * correlation
        )
        yield gap, _CONTRASTS * shares[slow] / total
