"""Is a difference in returns real? A sign-flip test on blocks, corrected for everything that was tried."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np

from hintfolio.arrays import Floats

Label = Literal["helps", "hurts", "inconclusive", "suspect"]

FEWEST_BARS, FEWEST_CHANGES = 30, 2
_BLOCK, _FLIPS, _ALPHA = 5, 2000, 0.05
_POWER = 0.84  # standard errors beyond the critical value at which an effect is found four times in five
_NORMAL = NormalDist()


@dataclass(frozen=True, eq=False)
class Difference:
    """One arm's net return minus another's, by date."""

    net: Floats
    undrifted: Floats  # the same, had each symbol's mean return over the test been zero
    cost_saved: Floats  # the part of `net` that comes from paying less
    changes: int  # dates on which a position changed
    bars_per_year: float


@dataclass(frozen=True)
class Verdict:
    """Rates are yearly fractions. `low` to `high` is the 95% interval of `effect`."""

    label: Label
    effect: float
    low: float
    high: float
    p: float
    detectable: float  # the effect that would be found four times in five
    timing: float
    cost_saved: float  # with `timing`, it adds up to `effect`
    bars: int
    testable: bool  # whether there were enough bars and changes of position to say anything
    reason: str = ""  # why the data cannot be believed, where the label is "suspect"
    arm: str = ""
    against: str = ""
    control: Verdict | None = None  # a hint's arm against its noise arm
    false_control: Verdict | None = None  # its false arm against no hint


def judge(differences: Sequence[Difference], tried: int = 0) -> list[Verdict]:
    """A verdict on each difference. With no real effect, the chance that any of them speaks is under 5%.

    `tried` counts the variants that were tried and dropped before these.
    """
    # Rounding error is not evidence, and a t statistic is blind to scale.
    series = np.array([(d.net, d.undrifted) for d in differences])  # (difference, series, date)
    series[np.abs(series) < 1e-12] = 0
    dates = series.shape[-1]
    blocks = np.add.reduceat(series, np.arange(0, dates, _BLOCK), axis=-1)
    spread = np.sqrt((blocks**2).sum(axis=-1))
    unit_blocks = blocks / np.where(spread > 0, spread, 1)[..., None]
    t = unit_blocks.sum(axis=-1)
    by_luck = _largest_by_luck(unit_blocks.reshape(-1, blocks.shape[-1]))
    return [
        _verdict(difference, series[i].mean(axis=-1), spread[i] / dates, *_significance(t[i], by_luck, tried))
        for i, difference in enumerate(differences)
    ]


def _largest_by_luck(unit_blocks: Floats) -> Floats:
    """The largest |t| over the series, as (series, block), under each flip of the blocks' signs; sorted."""
    rng = np.random.default_rng(0)
    t = np.zeros((len(unit_blocks), _FLIPS))
    for start in range(0, unit_blocks.shape[1], 512):
        part = unit_blocks[:, start : start + 512]
        bits = rng.integers(0, 256, (part.shape[1], _FLIPS // 8), dtype=np.uint8)
        t += np.einsum("sb,bf->sf", part, 2.0 * np.unpackbits(bits, axis=1) - 1)
    return np.sort(np.abs(t).max(axis=0))


def _significance(t: Floats, by_luck: Floats, tried: int) -> tuple[float, float]:
    """The critical value, and the p of the weaker series."""
    weaker = float(np.abs(t).min()) if t[0] * t[1] > 0 else 0.0
    # The margin keeps a tie, as when one block holds the whole difference, from counting as a win.
    critical = float(by_luck[-int(_ALPHA * _FLIPS)]) + 1e-9
    if not tried:
        return critical, (1 + np.count_nonzero(by_luck + 1e-9 >= weaker)) / (1 + _FLIPS)
    # Bonferroni. The flips cannot resolve so far into the tail, so it is extended as a normal one.
    tail = _NORMAL.cdf(-critical) / (tried + 1)
    return -_NORMAL.inv_cdf(tail), min(1.0, _ALPHA * _NORMAL.cdf(-weaker) / tail)


def _verdict(difference: Difference, means: Floats, errors: Floats, critical: float, p: float) -> Verdict:
    year = difference.bars_per_year
    low, high = (means - critical * errors).min() * year, (means + critical * errors).max() * year
    bars = len(difference.net)
    # t cannot pass the root of the number of blocks, however good the timing.
    testable = bars >= max(FEWEST_BARS, _BLOCK * critical**2) and difference.changes >= FEWEST_CHANGES
    label: Label = "inconclusive"
    if testable and (low > 0 or high < 0):
        label = "helps" if low > 0 else "hurts"
    effect, cost_saved = float(means[0] * year), float(difference.cost_saved.mean() * year)
    return Verdict(
        label=label,
        effect=effect,
        low=float(low),
        high=float(high),
        p=float(p) if testable else 1.0,
        detectable=float((critical + _POWER) * errors.max() * year),
        timing=effect - cost_saved,
        cost_saved=cost_saved,
        bars=bars,
        testable=testable,
    )
