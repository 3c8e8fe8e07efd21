"""Is a difference in returns real? A sign-flip test on blocks, corrected for everything that was tried."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np

from hintfolio.arrays import Floats, Integers, Times
from hintfolio.data.spacing import bars_in

Label = Literal["helps", "hurts", "inconclusive", "suspect"]

FEWEST_BARS, FEWEST_CHANGES = 30, 2
_FLIPS, _ALPHA = 2000, 0.05
_BLOCK_DAYS, _ENOUGH_BLOCKS = 5, 200
_POWER = 0.84  # standard errors beyond the critical value at which an effect is found four times in five
_NORMAL = NormalDist()


@dataclass(frozen=True, eq=False)
class Difference:
    """One arm's net return minus another's, by date."""

    net: Floats
    undrifted: Floats  # the same, had each symbol's mean return over the test been zero
    cost_saved: Floats  # the part of `net` that comes from paying less
    changes: int | None  # dates on which a position changed; None where the claim is not about timing
    bars_per_year: float
    time: Times
    ruined: bool = False  # whether the first arm lost everything, after which its returns of 0 mean nothing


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


def judge(
    differences: Sequence[Difference], tried: int = 0, earlier: Sequence[Difference] = ()
) -> list[Verdict]:
    """A verdict on each difference. With no real effect, the chance that any of them speaks is under 5%.

    `earlier` are variants that were tried and dropped before these, on any dates: they share the flips, so
    near copies cost little. `tried` counts the variants of which nothing was kept.
    """
    block = block_length(differences[0].time)
    starts = _block_starts(differences[0].time, block, [*differences[1:], *earlier])
    blocks = np.array(
        [_block_sums(d, starts) for d in (*differences, *earlier)]
    )  # (difference, series, block)
    spread = np.sqrt((blocks**2).sum(axis=-1))
    unit_blocks = blocks / np.where(spread > 0, spread, 1)[..., None]
    t = unit_blocks.sum(axis=-1)
    by_luck = _largest_by_luck(unit_blocks.reshape(-1, len(starts)))
    return [
        _verdict(d, blocks[i].sum(axis=-1), spread[i], block, *_significance(t[i], by_luck, tried))
        for i, d in enumerate(differences)
    ]


def t_of(difference: Difference) -> float:
    """The statistic that `judge` tests: that of the weaker series, or 0 if the two disagree."""
    blocks = _block_sums(difference, difference.time[:: block_length(difference.time)])
    t = blocks.sum(axis=1) / (np.linalg.norm(blocks, axis=1) + 1e-300)
    return float(t[np.abs(t).argmin()]) if t[0] * t[1] > 0 else 0.0


def block_length(time: Times) -> int:
    """The bars of a week. A short test on bars within the day takes fewer, down to five."""
    week = bars_in(_BLOCK_DAYS, time)
    return min(week, max(len(time) // _ENOUGH_BLOCKS, _BLOCK_DAYS))


def _block_starts(time: Times, block: int, others: Sequence[Difference]) -> Times:
    """The blocks of `time`, and more of the same length for whatever `others` have outside it."""
    outside = [d.time for d in others if d.time[0] < time[0] or d.time[-1] > time[-1]]
    beyond = np.unique(np.concatenate([time[:0], *outside]))
    return np.concatenate(
        [part[::block] for part in (beyond[beyond < time[0]], time, beyond[beyond > time[-1]])]
    )


def _block_sums(difference: Difference, starts: Times) -> Floats:
    series = np.array([difference.net, difference.undrifted])
    series[np.abs(series) < 1e-12] = 0  # rounding error is not evidence, and a t statistic is blind to scale
    edges: Integers = np.searchsorted(difference.time, starts)
    is_filled = np.diff(edges, append=series.shape[1]) > 0
    sums = np.zeros((2, len(starts)))
    sums[:, is_filled] = np.add.reduceat(series, edges[is_filled], axis=1)
    return sums


def _largest_by_luck(unit_blocks: Floats) -> Floats:
    """The largest |t| over the series, as (series, block), under each flip of the blocks' signs; sorted."""
    rng = np.random.default_rng(0)
    t = np.zeros((len(unit_blocks), _FLIPS))
    for start in range(0, unit_blocks.shape[1], 512):
        part = unit_blocks[:, start : start + 512]
        bits = rng.integers(0, 256, (part.shape[1], _FLIPS // 8), dtype=np.uint8)
        t += part @ (2.0 * np.unpackbits(bits, axis=1) - 1)
    return np.sort(np.abs(t).max(axis=0)).round(10)  # the last digits depend on the threads


def _significance(t: Floats, by_luck: Floats, tried: int) -> tuple[float, float]:
    """The critical value, and the p of the weaker series."""
    weaker = float(np.abs(t).min()) if t[0] * t[1] > 0 else 0.0
    # The margin keeps a tie, as when one block holds the whole difference, from counting as a win.
    critical = float(by_luck[-int(_ALPHA * _FLIPS)]) + 1e-9
    if not tried:
        return critical, (1 + np.count_nonzero(by_luck + 1e-9 >= weaker)) / (1 + _FLIPS)
    # Bonferroni. The flips cannot resolve so far into the tail, so it is extended as a normal one.
    # Each variant tried elsewhere adds one test to as many independent ones as the flips are worth.
    worth = _ALPHA / 2 / _NORMAL.cdf(-critical)
    tail = _NORMAL.cdf(-critical) / (1 + tried / max(worth, 1))
    return -_NORMAL.inv_cdf(tail), min(1.0, _ALPHA * _NORMAL.cdf(-weaker) / tail)


def _verdict(
    difference: Difference, sums: Floats, spreads: Floats, block: int, critical: float, p: float
) -> Verdict:
    year, bars, changes = difference.bars_per_year, len(difference.net), difference.changes
    means, errors = sums / bars, spreads / bars
    low, high = (means - critical * errors).min() * year, (means + critical * errors).max() * year
    # t cannot pass the root of the number of blocks, however good the timing.
    testable = bars >= max(FEWEST_BARS, block * critical**2) and (
        changes is None or changes >= FEWEST_CHANGES
    )
    label: Label = "inconclusive"
    if testable and ((low > 0 and not difference.ruined) or high < 0):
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
