"""The tests that the arms' roles call for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from hintfolio.account.benchmark import Benchmark
from hintfolio.engine.arm import Arm
from hintfolio.engine.placebo_gap import beyond_the_price
from hintfolio.engine.roles import Role
from hintfolio.evidence.difference import alpha_of, between, timing_of
from hintfolio.evidence.verdict import Difference, Verdict, judge


class Comparison(NamedTuple):
    """One arm against another, or against what stands in for one."""

    arm: str
    against: str
    difference: Difference


def comparisons_of(arms: Mapping[str, Arm], benchmark: Benchmark | None = None) -> dict[str, Comparison]:
    """By verdict's name: a strategy's timing, its posts and its alpha; each hint against none.

    Alpha comes first for a portfolio, whose claim is to pick symbols more than to time them.
    """
    pairs = {}
    for arm in _having(arms, Role.STRATEGY):
        pairs[arm.spec.name] = Comparison(arm.spec.name, "mean-position", timing_of(arm.book))
        for placebo in _having(arms, Role.PLACEBO):
            pairs["posts"] = Comparison(arm.spec.name, placebo.spec.name, beyond_the_price(arm, placebo))
        name, returns = (
            (benchmark.name, benchmark.returns) if benchmark else ("hold", arms["hold"].book.returns)
        )
        alpha = {"alpha": Comparison(arm.spec.name, name, alpha_of(arm.book, returns))}
        pairs = alpha | pairs if arm.is_portfolio else pairs | alpha
    for arm in _having(arms, Role.HINTED):
        pairs[arm.spec.name] = _pair(arm, arms[str(arm.spec.benchmark)])
    return pairs


def verdicts_on(
    arms: Mapping[str, Arm],
    tried: int,
    pairs: Mapping[str, Comparison] | None = None,
    earlier: Sequence[Difference] = (),
) -> dict[str, Verdict]:
    """A verdict on each comparison. `earlier` has the trials that came before them."""
    pairs = pairs or comparisons_of(arms)
    if not _having(arms, Role.HINTED):
        return {name: _family([pair], tried, earlier)[0] for name, pair in pairs.items()}
    noise = [_pair(arms[str(arm.spec.control_of)], arm) for arm in _having(arms, Role.NOISE_CONTROL)]
    false = [_pair(arm, arms[str(arm.spec.benchmark)]) for arm in _having(arms, Role.FALSE_CONTROL)]
    controls = {verdict.arm: verdict for verdict in _family(noise, tried)}
    opposites = {arms[verdict.arm].spec.control_of: verdict for verdict in _family(false, tried)}
    return {
        verdict.arm: replace(verdict, control=controls[verdict.arm], false_control=opposites.get(verdict.arm))
        for verdict in _family(list(pairs.values()), tried, earlier)
    }


def _having(arms: Mapping[str, Arm], role: Role) -> list[Arm]:
    return [arm for arm in arms.values() if arm.spec.role is role]


def _pair(arm: Arm, other: Arm) -> Comparison:
    return Comparison(arm.spec.name, other.spec.name, between(arm.book, other.book))


def _family(pairs: Sequence[Comparison], tried: int, earlier: Sequence[Difference] = ()) -> list[Verdict]:
    """Verdicts that are corrected for one another."""
    judged = judge([pair.difference for pair in pairs], tried, earlier) if pairs else []
    return [replace(v, arm=pair.arm, against=pair.against) for pair, v in zip(pairs, judged, strict=True)]
