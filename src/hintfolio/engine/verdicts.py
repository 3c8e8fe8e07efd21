"""The tests that the arms' roles call for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from hintfolio.engine.arm import Arm
from hintfolio.engine.roles import Role
from hintfolio.evidence.difference import between, timing_of
from hintfolio.evidence.verdict import Verdict, judge


def verdicts_on(arms: Mapping[str, Arm], tried: int) -> dict[str, Verdict]:
    """A strategy against its own mean position and against stale posts; a hint against none."""

    def having(role: Role) -> list[Arm]:
        return [arm for arm in arms.values() if arm.spec.role is role]

    def against_benchmarks(role: Role) -> list[Verdict]:
        return _family([(arm, arms[str(arm.spec.benchmark)]) for arm in having(role)], tried)

    def against_controls(role: Role) -> list[Verdict]:
        return _family([(arms[str(arm.spec.control_of)], arm) for arm in having(role)], tried)

    verdicts = {}
    for arm in having(Role.STRATEGY):
        (timing,) = judge([timing_of(arm.book)], tried)
        verdicts[arm.spec.name] = replace(timing, arm=arm.spec.name, against="mean-position")
    for verdict in against_controls(Role.PLACEBO):
        verdicts["posts"] = verdict
    noise = {verdict.arm: verdict for verdict in against_controls(Role.NOISE_CONTROL)}
    false = {arms[v.arm].spec.control_of: v for v in against_benchmarks(Role.FALSE_CONTROL)}
    for verdict in against_benchmarks(Role.HINTED):
        verdicts[verdict.arm] = replace(
            verdict, control=noise[verdict.arm], false_control=false.get(verdict.arm)
        )
    return verdicts


def _family(pairs: Sequence[tuple[Arm, Arm]], tried: int) -> list[Verdict]:
    """Each first arm against its second, adjusted for the number of pairs."""
    judged = judge([between(arm.book, other.book) for arm, other in pairs], tried) if pairs else []
    return [
        replace(verdict, arm=arm.spec.name, against=other.spec.name)
        for (arm, other), verdict in zip(pairs, judged, strict=True)
    ]
