"""Evolved rules in plain words."""

from collections.abc import Sequence

import numpy as np

from hintfolio.arrays import Floats, Integers
from hintfolio.learners.base import Explanation
from hintfolio.learners.rules.clauses import STEPS
from hintfolio.learners.rules.evolution import GENES, SPAN, decoded

_RULES_SHOWN = 5


def commonest_rules(rules: Integers, streams: Sequence[str]) -> Explanation:
    """`rules` is (..., gene). Those that differ only in their numbers count as one, with the medians."""
    genes = np.ascontiguousarray(rules.reshape(-1, GENES).T, np.int32)
    # (clause, field, rule), with the two clauses in a fixed order, as their order changes nothing.
    clauses = np.array([decoded.py_func(*genes[at : at + 4], len(streams)) for at in (0, 4)])  # type: ignore[attr-defined]
    kinds = 2 * clauses[:, 0] + clauses[:, 3]
    ranks = kinds * SPAN + clauses[:, 2]
    clauses = np.where(ranks[0] > ranks[1], clauses[::-1], clauses)
    both = genes[8] >= SPAN // 2
    shapes = (kinds.min(axis=0) * 2 * len(streams) + kinds.max(axis=0)) * 2 + both
    shares = np.bincount(shapes) / len(shapes)
    rows = []
    for shape in np.argsort(-shares, kind="stable")[: min(_RULES_SHOWN, np.count_nonzero(shares))]:
        alike = np.sort(clauses[..., shapes == shape])
        parts = (_clause(fields, streams) for fields in alike[..., alike.shape[-1] // 2])
        rows.append(("buy if " + (" and " if shape % 2 else " or ").join(parts), float(shares[shape])))
    return Explanation("Commonest rules", ("rule", "share"), tuple(rows))


def _clause(fields: Floats, streams: Sequence[str]) -> str:
    stream, average, level, negated = fields.tolist()
    name, side = streams[stream], "at most" if negated else "above"
    verb, whose = ("is", "its") if name == "volume" else ("are", "their")
    return f"{name} {verb} {side} {level / STEPS:.2f} times {whose} {average + 1}-bar average"
