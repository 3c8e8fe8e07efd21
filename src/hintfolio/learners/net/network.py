"""Committees of tanh networks with one hidden layer: their start, training and scores.

A member's parameters are the first layer as (input + bias, hidden), the output weights, and the output bias.
"""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from hintfolio.arrays import Floats
from hintfolio.errors import unknown
from hintfolio.hints.examples import Lesson
from hintfolio.learners.net.kernel import descend, score, workspace_for
from hintfolio.learners.net.packing import (
    Objective,
    pack_loss,
    pack_rows,
    pack_weights,
    shape_of,
    unpack_weights,
)
from hintfolio.learners.net.passes import BLOCK, STRIP, UNITS


def initial_weights(rng: np.random.Generator, members: int, inputs: int, hidden: int) -> Floats:
    """(member, parameter), drawn member by member, so a member's start does not depend on how many follow."""
    deviations = np.repeat([0.3 / (inputs + 1) ** 0.5, hidden**-0.5, 0.0], [(inputs + 1) * hidden, hidden, 1])
    return rng.standard_normal((members, len(deviations))) * deviations


def train(
    weights: Floats,
    inputs: Floats,
    targets: Floats,
    *,
    hidden: int,
    epochs: int,
    objective: Objective,
    costs: Floats | None = None,
    lessons: Sequence[Lesson] = (),
    rate: float = 0.01,
    decay: float | Floats = 0.02,
) -> Floats:
    """New weights after full-batch Adam in float32, with `decay * weight` added to each gradient.

    `weights` is (member, parameter), `inputs` is (row, input) and already scaled, `targets` is (row,).
    `decay` is one number, or an array that broadcasts against `weights`.
    The loss is each lesson's weight times its mean squared distance, plus the mean over rows of:

        return    costs * sqrt(dy^2 + 1e-4) - y * target; costs[t] prices the change from row t - 1
        squared   (y - target)^2
        linear    the same, with no tanh on the output
        logistic  cross-entropy, with targets of -1 or 1 and y = 2p - 1
    """
    if objective not in get_args(Objective):
        raise unknown("objective", objective, get_args(Objective))
    shape = shape_of(inputs, hidden, objective == "linear")
    packed = pack_weights(weights, shape, hidden, np.float32)
    loss = pack_loss(inputs, targets, shape, objective, costs, lessons)
    decays = pack_weights(np.full(weights.shape, decay), shape, hidden, np.float32)
    descend(packed, shape, loss, workspace_for(packed, shape, loss), int(epochs), float(rate), decays)
    return unpack_weights(packed, shape, hidden)


def predict(weights: Floats, inputs: Floats, *, hidden: int, linear: bool = False) -> Floats:
    """Scores, (member, row), in float64. A score never depends on the rows or members that come with it.

    With `linear` the output's tanh is left off, which for a logistic network gives half the log odds.
    """
    shape = shape_of(inputs, hidden, linear)
    packed, strips = pack_weights(weights, shape, hidden, np.float64), pack_rows(inputs, shape)
    scores = np.empty((len(weights), len(strips) * STRIP))
    score(packed, shape, strips, np.empty(shape.groups * BLOCK * UNITS), scores)
    return scores[:, : len(inputs)]
