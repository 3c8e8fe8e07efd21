"""The genetic algorithm: tournaments of two, Gaussian mutation, and no crossover.

A rule is nine genes, each a whole number below `SPAN`: for each of two clauses its stream, average,
multiple and negation, and then the choice of "and" or "or".
"""

import numpy as np

from hintfolio.arrays import Floats, Integers
from hintfolio.compiled import compiled
from hintfolio.learners.rules.clauses import LEVELS, LONGEST_AVERAGE, clause_bits

U = np.uint64  # as an index, it spares Numba the test for counting from the end

GENES, _GENE_BITS = 9, 14
SPAN = 1 << _GENE_BITS
_MUTATION = 0.05  # the deviation of a mutation, as a share of a gene's range
_LANES = 12  # a rule is padded to three words of 64 bits, and each word's four genes mutate in one addition
# Drawing nine Gaussians for each child would take most of the time, so one of these mutations is picked.
# They are raised by SPAN / 2, so that none is negative and no sum spills into the next gene.
_DRAWN = np.random.default_rng(0).normal(0, _MUTATION * SPAN, (1024, _LANES)).round().astype(np.int16)
_MUTATIONS = np.concatenate([_DRAWN, -_DRAWN]) + SPAN // 2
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
    rules = np.pad(rules.astype(np.int16), ((0, 0), (0, 0), (0, _LANES - GENES)))
    votes = np.zeros((len(rules), len(returns) - start), np.int16)
    edges = np.flatnonzero(np.diff((windows[:, 2] - windows[0, 2]) // _BARS_AT_ONCE)) + 1
    for part, part_keys in zip(np.split(windows, edges), np.split(keys, edges), strict=True):
        first, stop = int(part[0, 0]), int(part[-1, 3])
        bits = clause_bits(streams, first, stop)
        _walk(bits, returns[first:stop], part - first, part_keys, rules, generations, votes, start - first)
    return votes, rules[..., :GENES]


@compiled
def decoded(
    stream: int, average: int, multiple: int, negation: int, streams: int
) -> tuple[int, int, int, int]:
    """From a clause's genes: its stream, n - 1, level of k, and 1 if it is negated."""
    return (
        stream * streams >> _GENE_BITS,
        average * LONGEST_AVERAGE >> _GENE_BITS,
        multiple * LEVELS >> _GENE_BITS,
        negation * 2 >> _GENE_BITS,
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
    size = rules.shape[1]
    parents = rules.reshape(-1, _LANES)
    children, fitness = np.empty_like(parents), np.empty(len(parents), np.int32)
    for fit in range(len(windows)):
        oldest, newest, first, stop = windows[fit]
        gains, states = _gains(returns, oldest, newest), keys[fit].copy()
        for _ in range(generations):
            _judge(bits, parents, gains, oldest // 64, fitness)
            _breed(parents, fitness, size, states, children)
            parents, children = children, parents
        _vote(bits, parents, size, max(first, start), stop, start, votes)
    rules[:] = parents.reshape(rules.shape)


@compiled
def _gains(returns: Floats, first: int, stop: int) -> Integers:
    """What each way of holding eight bars earns, as (block of 64 bars, eighth, pattern).

    They are whole numbers, which add up exactly, so rules that hold the same bars tie.
    """
    unit = max(np.abs(returns[first:stop]).sum(), 1e-300) / 2**23
    gains = np.zeros(((stop + 63) // 64 - first // 64, 8, 256), np.int32)
    for block in range(len(gains)):
        for place in range(64):
            bar = (first // 64 + block) * 64 + place
            gain = np.int32(np.rint(returns[bar] / unit) if first <= bar < stop else 0)
            table, bit = gains[block, place // 8], 1 << place % 8
            for pattern in range(bit):
                table[bit + pattern] = table[pattern] + gain
    return gains


@compiled
def _places(rules: Integers, rule: int, shape: tuple[int, ...]) -> tuple[U, U, U, U, U]:
    """Where a rule's clauses are in the flat table of bits, and the masks that negate each and both."""
    stream, average, level, not_one = decoded(
        rules[rule, 0], rules[rule, 1], rules[rule, 2], rules[rule, 3], shape[0]
    )
    one = ((stream * LONGEST_AVERAGE + average) * LEVELS + level) * shape[3]
    stream, average, level, not_other = decoded(
        rules[rule, 4], rules[rule, 5], rules[rule, 6], rules[rule, 7], shape[0]
    )
    other = ((stream * LONGEST_AVERAGE + average) * LEVELS + level) * shape[3]
    either = np.int64(rules[rule, 8] < SPAN // 2)  # a or b = not (not a and not b)
    return U(one), U(other), U(-(not_one ^ either)), U(-(not_other ^ either)), U(-either)


@compiled
def _holds(flat_bits: Integers, places: tuple[U, U, U, U, U], block: int) -> U:
    """One bit for each of 64 bars: whether the rule says to hold."""
    one, other, not_one, not_other, not_both = places
    return ((flat_bits[one + U(block)] ^ not_one) & (flat_bits[other + U(block)] ^ not_other)) ^ not_both


@compiled
def _judge(bits: Integers, rules: Integers, gains: Integers, first_block: int, fitness: Integers) -> None:
    """Each rule's return, which ranks rules as their excess over holding does."""
    flat_bits, held = bits.reshape(-1), np.empty((len(gains), len(rules)), U)
    for rule in range(len(rules)):
        places = _places(rules, rule, bits.shape)
        for block in range(len(gains)):
            held[block, rule] = _holds(flat_bits, places, first_block + block)
    fitness[:] = 0
    # A block at a time, so that its table of gains stays in the fastest cache.
    for block in range(len(gains)):
        table, patterns = gains[block].reshape(-1), held[block].view(np.uint8)
        for rule in range(len(rules)):
            total = 0
            for eighth in range(8):
                total += table[U(eighth * 256) + U(patterns[U(8 * rule + eighth)])]
            fitness[rule] += total


@compiled
def _breed(parents: Integers, fitness: Integers, size: int, states: Integers, children: Integers) -> None:
    """Each child is a mutant of the better of two parents, drawn at random from its member's `size`."""
    old, new, steps = parents.view(U), children.view(U), _MUTATIONS.view(U)
    for member in range(len(states)):
        state, first = states[member], U(member * size)
        for child in range(member * size, (member + 1) * size):
            state, draw = _random(state)
            one = first + ((draw >> U(40)) * U(size) >> U(24))
            other = first + ((draw >> U(16) & U(0xFFFFFF)) * U(size) >> U(24))
            # Picked by a shift: a branch here would be mispredicted half the time.
            winner = (one | other << U(32)) >> U(32 * (fitness[other] > fitness[one])) & U(0xFFFFFFFF)
            mutation = draw & U(len(steps) - 1)
            for word in range(_LANES // 4):
                new[U(child), word] = old[winner, word] + steps[mutation, word]
        states[member] = state
    genes = children.reshape(-1)
    for gene in range(len(genes)):
        genes[gene] = min(max(np.int16(genes[gene] - SPAN // 2), np.int16(0)), np.int16(SPAN - 1))


@compiled
def _vote(
    bits: Integers, rules: Integers, size: int, first: int, stop: int, start: int, votes: Integers
) -> None:
    flat_bits = bits.reshape(-1)
    for rule in range(len(rules)):
        places, member = _places(rules, rule, bits.shape), U(rule // size)
        for block in range(first // 64, (stop + 63) // 64):
            held = _holds(flat_bits, places, block)
            for bar in range(max(first, 64 * block), min(stop, 64 * block + 64)):
                votes[member, U(bar - start)] += held >> U(bar & 63) & U(1)


@compiled
def _random(state: U) -> tuple[U, U]:
    """The next state, and 64 random bits (SplitMix64: Steele, Lea & Flood, 2014)."""
    state += U(0x9E3779B97F4A7C15)
    bits = (state ^ (state >> U(30))) * U(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> U(27))) * U(0x94D049BB133111EB)
    return state, bits ^ (bits >> U(31))
