"""The genetic algorithm: tournaments of two, Gaussian mutation, and no crossover.

A rule is nine genes, each a whole number below `SPAN`: for each of two clauses its stream, average,
multiple and negation, and then the choice of "and" or "or".
"""

from statistics import NormalDist

import numpy as np

from hintfolio.compiled import compiled
from hintfolio.learners.rules.clauses import LEVELS, LONGEST_AVERAGE, clause_bits
from hintfolio.market import Floats, Integers

GENES, SPAN = 9, 1 << 15
_MUTATION = 0.05  # the deviation of a mutation, as a share of a gene's range
# Seven random bits pick a quantile of the normal distribution, so one random number mutates a whole rule.
_STEPS = np.array(
    [round(NormalDist(0, _MUTATION * SPAN).inv_cdf((i + 0.5) / 128)) for i in range(128)], np.int32
)
_BARS_AT_ONCE = 2048  # bounds the table of clauses


def evolve(
    streams: Floats,
    returns: Floats,
    windows: Integers,
    keys: Integers,
    rules: Integers,
    generations: int,
    start: int,
) -> tuple[Integers, Integers]:
    """How many of each member's rules vote to buy, as (member, bar from `start`), and the last rules.

    `streams` is (stream, bar) and `returns` (bar,), in logs. `windows` is (fit, 4): the start and stop of its
    training bars, then of its test bars. `keys` is (fit, member): the random state of each evolution.
    `rules` is (member, rule, gene): the first populations.
    """
    rules = rules.copy()
    votes = np.zeros((len(rules), len(returns) - start), np.int16)
    edges = np.flatnonzero(np.diff((windows[:, 2] - windows[0, 2]) // _BARS_AT_ONCE)) + 1
    for part, part_keys in zip(np.split(windows, edges), np.split(keys, edges), strict=True):
        first, stop = int(part[0, 0]), int(part[-1, 3])
        bits = clause_bits(streams, first, stop)
        _walk(bits, returns[first:stop], part - first, part_keys, rules, generations, votes, start - first)
    return votes, rules


@compiled
def decoded(rule: Integers, clause: int, streams: int) -> tuple[int, int, int, bool]:
    """A clause's stream, n - 1, level of k, and whether it is negated."""
    at = 4 * clause
    return (
        rule[at] * streams >> 15,
        rule[at + 1] * LONGEST_AVERAGE >> 15,
        rule[at + 2] * LEVELS >> 15,
        rule[at + 3] >= SPAN // 2,
    )


@compiled
def _walk(
    bits: Integers,
    returns: Floats,
    windows: Integers,
    keys: Integers,
    rules: Integers,
    generations: int,
    votes: Integers,
    start: int,
) -> None:
    parents, fitness = np.empty_like(rules[0]), np.empty(rules.shape[1], np.int64)
    for fit in range(len(windows)):
        oldest, newest, first, stop = windows[fit]
        gains = _gains(returns, oldest, newest)
        for member in range(len(rules)):
            population, state = rules[member], keys[fit, member]
            for _ in range(generations):
                for rule in range(len(population)):
                    fitness[rule] = _fitness(bits, population[rule], gains, oldest // 64)
                state = _breed(population, parents, fitness, state)
            for rule in range(len(population)):
                _vote(bits, population[rule], votes[member], max(first, start), stop, start)


@compiled
def _gains(returns: Floats, first: int, stop: int) -> Integers:
    """What each way of holding eight bars earns, as (block of 64 bars, eighth, pattern).

    Whole numbers add up exactly, so rules that hold the same bars tie.
    """
    unit = max(np.abs(returns[first:stop]).sum(), 1e-300) / 2**30
    gains = np.zeros(((stop + 63) // 64 - first // 64, 8, 256), np.int32)
    for block in range(len(gains)):
        for place in range(64):
            bar = (first // 64 + block) * 64 + place
            gain = round(returns[bar] / unit) if first <= bar < stop else 0
            table, bit = gains[block, place // 8], 1 << place % 8
            for pattern in range(bit):
                table[bit + pattern] = table[pattern] + gain
    return gains


@compiled
def _holds(bits: Integers, rule: Integers, block: int) -> np.uint64:
    """One bit for each of 64 bars: whether the rule says to hold."""
    stream, average, level, negated = decoded(rule, 0, len(bits))
    one = bits[stream, average, level, block] ^ np.uint64(-np.int64(negated))
    stream, average, level, negated = decoded(rule, 1, len(bits))
    other = bits[stream, average, level, block] ^ np.uint64(-np.int64(negated))
    return one & other if rule[8] >= SPAN // 2 else one | other


@compiled
def _fitness(bits: Integers, rule: Integers, gains: Integers, first_block: int) -> int:
    """The rule's return, which ranks rules as their excess over holding does."""
    total = 0
    for block in range(len(gains)):
        held = _holds(bits, rule, first_block + block)
        for eighth in range(8):
            total += gains[block, eighth, (held >> np.uint64(8 * eighth)) & np.uint64(255)]
    return total


@compiled
def _breed(population: Integers, parents: Integers, fitness: Integers, state: np.uint64) -> np.uint64:
    """Replace each rule by a mutant of the better of two drawn at random."""
    size = np.uint64(len(population))
    for rule in range(len(population)):
        for gene in range(GENES):
            parents[rule, gene] = population[rule, gene]
    for child in range(len(population)):
        state, draw = _random(state)
        one, other = (draw >> np.uint64(32)) * size >> np.uint64(32), np.uint32(draw) * size >> np.uint64(32)
        winner = one if fitness[one] >= fitness[other] else other
        state, draw = _random(state)
        for gene in range(GENES):
            step = _STEPS[(draw >> np.uint64(7 * gene)) & np.uint64(127)]
            population[child, gene] = min(max(parents[winner, gene] + step, 0), SPAN - 1)
    return state


@compiled
def _vote(bits: Integers, rule: Integers, votes: Integers, first: int, stop: int, start: int) -> None:
    for block in range(first // 64, (stop + 63) // 64):
        held = _holds(bits, rule, block)
        for bar in range(max(first, 64 * block), min(stop, 64 * block + 64)):
            votes[bar - start] += (held >> np.uint64(bar & 63)) & np.uint64(1)


@compiled
def _random(state: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The next state, and 64 random bits (SplitMix64: Steele, Lea & Flood, 2014)."""
    state += np.uint64(0x9E3779B97F4A7C15)
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, bits ^ (bits >> np.uint64(31))
