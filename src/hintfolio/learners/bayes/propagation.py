"""Expectation propagation: the normal that best stands for a normal cut by inequalities.

Each inequality is a soft probit, after Riihimaki and Vehtari (2010), "Gaussian processes with monotonicity
information". Every function here works on a batch of normals, along the leading axes.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import erfcx, log_ndtr

from hintfolio.arrays import Floats

# All sites move at once, and many say nearly the same, so the first steps are short.
_STEPS = (0.1, 0.2, 0.3, 0.4, *[0.5] * 12)


class Factor(NamedTuple):
    """The function exp(`constant` + `shift` . w - w . `precision` . w / 2)."""

    precision: Floats
    shift: Floats
    constant: Floats


def stand_in(mean: Floats, covariance: Floats, rows: Floats, lows: Floats, softness: Floats) -> Factor:
    """The factor that does to this normal what all the Phi((`rows` . w - `lows`) / `softness`) do."""
    precision = np.linalg.inv(covariance)
    shift = np.matvec(precision, mean)
    strengths, pulls = np.zeros((2, *mean.shape[:-1], len(rows)))
    squares = (rows[:, :, None] * rows[:, None]).reshape(len(rows), -1)

    def added(strengths: Floats) -> Floats:
        return np.vecmat(strengths, squares).reshape(precision.shape)

    for step in (*_STEPS, 0.0):
        spread = rows @ np.linalg.inv(precision + added(strengths))
        variances = np.vecdot(spread, rows)
        means = np.matvec(spread, shift + np.vecmat(pulls, rows))
        # The cavity: each claim's value without its own site.
        kept = np.maximum(1 - variances * strengths, 1e-9)
        means, variances = (means - variances * pulls) / kept, variances / kept
        widths = np.sqrt(variances + softness**2)
        z = (means - lows) / widths
        slope = np.sqrt(2 / np.pi) / erfcx(-z / np.sqrt(2)) / widths  # of log Phi
        curvature = (slope * (slope + z / widths)).clip(0, widths**-2)
        left = 1 - curvature * variances
        strengths = strengths + step * (curvature / left - strengths)
        pulls = pulls + step * ((slope + curvature * means) / left - pulls)
    narrowing = 1 + strengths * variances
    log_site = (pulls**2 * variances + 2 * pulls * means - strengths * means**2) / narrowing - np.log(
        narrowing
    )
    constant = (log_ndtr(z) - log_site / 2).sum(axis=-1)
    return Factor(added(strengths), np.vecmat(pulls, rows), constant)
