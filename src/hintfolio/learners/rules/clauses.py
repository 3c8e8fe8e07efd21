"""Every clause `v > k * ma(v, n)`, worked out for every bar at once and kept as one bit a bar."""

import numpy as np

from hintfolio.arrays import Floats, Integers
from hintfolio.compiled import compiled

LONGEST_AVERAGE = 50  # n runs from 1 to this
STEPS = 50  # k runs from 0 to 2 in steps of 1 / STEPS
LEVELS = 2 * STEPS + 1


@compiled
def clause_bits(streams: Floats, first: int, stop: int) -> Integers:
    """Which clauses hold on the bars `first` to `stop`, as (stream, n - 1, k * STEPS, block of 64 bars).

    `streams` is (stream, bar). An average is over as many of the n earlier bars as exist.
    """
    bits = np.zeros((len(streams), LONGEST_AVERAGE, LEVELS, (stop - first + 63) // 64), np.uint64)
    for stream in range(len(streams)):
        values, table = streams[stream], bits[stream]
        for bar in range(max(first, 1), stop):
            if not values[bar] > 0 or np.isnan(values[bar - 1]):
                continue
            block, bit = (bar - first) // 64, np.uint64(1) << np.uint64((bar - first) % 64)
            total, count = 0.0, 0
            for back in range(1, LONGEST_AVERAGE + 1):
                if back <= bar and not np.isnan(values[bar - back]):
                    total, count = total + values[bar - back], count + 1
                # The margin keeps a value that equals k times its average from passing by rounding error.
                ratio = STEPS * values[bar] * count / total - 1e-9 if total > 0 else np.inf
                table[back - 1, int(min(ratio, LEVELS - 1)), block] |= bit
        # So far a bar is marked only at the highest k that it passes. It passes every lower one too.
        for average in range(LONGEST_AVERAGE):
            for level in range(LEVELS - 2, -1, -1):
                for block in range(table.shape[2]):
                    table[average, level, block] |= table[average, level + 1, block]
    return bits
