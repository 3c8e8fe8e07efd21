"""Committees of tanh networks with one hidden layer: their start, training and scores.

A member's parameters are the first layer as (input + bias, hidden), the output weights, and the output bias.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from hintfolio.hints.examples import Lesson
from hintfolio.market import Floats

Objective = Literal["return", "squared", "logistic", "linear"]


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
    decay: float = 0.02,
) -> Floats:
    """Full-batch Adam from `weights`, (member, parameter), on `inputs`, (row, input)."""
    linear = objective == "linear"
    weights, mean, square = weights.copy(), 0 * weights, 0 * weights

    def backward(x: Floats, slope: Floats, through: bool = not linear) -> Floats:
        h, y = _forward(weights, x, hidden, linear)
        dz = slope * (1 - y * y) if through else slope
        dh = dz[..., None] * weights[:, None, -hidden - 1 : -1] * (1 - h * h)
        parts = [(x.T @ dh).reshape(len(y), -1), dh.sum(1), (dz[:, None] @ h)[:, 0], dz.sum(1)[:, None]]
        return np.hstack(parts)

    for epoch in range(epochs):
        y = _forward(weights, inputs, hidden, linear)[1]
        slope = 0 * y - targets if objective == "return" else (y - targets) * (2 - (objective == "logistic"))
        if objective == "return" and costs is not None:
            change = np.diff(y)
            pull = costs[1:] * change / np.sqrt(change**2 + 1e-4)
            slope[:, 1:] += pull
            slope[:, :-1] -= pull
        gradient = decay * weights + backward(inputs, slope / len(inputs), objective in ("return", "squared"))
        for lesson in lessons:
            if lesson.tables and len(table := lesson.tables[epoch % len(lesson.tables)]):
                sides = (table.a, table.first), (table.b, table.second)
                value = sum(k * _forward(weights, x, hidden, linear)[1] for k, x in sides)
                slope = 2 * lesson.weight / len(table) * (value - np.clip(value, table.low, table.high))
                gradient += sum(backward(x, k * slope) for k, x in sides)
        mean += 0.1 * (gradient - mean)
        square += 0.001 * (gradient**2 - square)
        spread = np.sqrt(square / (1 - 0.999 ** (epoch + 1))) + 1e-8
        weights -= rate * mean / (1 - 0.9 ** (epoch + 1)) / spread
    return weights


def predict(weights: Floats, inputs: Floats, *, hidden: int, linear: bool = False) -> Floats:
    """Scores, (member, row)."""
    return _forward(weights, inputs, hidden, linear)[1]


def _forward(weights: Floats, inputs: Floats, hidden: int, linear: bool) -> tuple[Floats, Floats]:
    first = weights[:, : -hidden - 1].reshape(len(weights), -1, hidden)
    h = np.tanh(sum((x[:, None] * first[:, None, i] for i, x in enumerate(inputs.T)), first[:, None, -1]))
    z = sum((h[..., j] * weights[:, j - hidden - 1, None] for j in range(hidden)), weights[:, -1:])
    return h, z if linear else np.tanh(z)
