"""The arms that a question asks for. Commands differ in nothing else."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto

from hintfolio.account.terms import Trading
from hintfolio.engine.placebo import depends_on_posts
from hintfolio.engine.placement import Held
from hintfolio.engine.question import Question
from hintfolio.engine.setup import Setup
from hintfolio.hints.base import Hint
from hintfolio.learners.base import Learner, Trust
from hintfolio.learners.baselines import Hold, MovingAverage
from hintfolio.learners.mix import EarnedTrust


class Role(Enum):
    STRATEGY = auto()
    PLACEBO = auto()  # the strategy's learner on stale posts
    UNHINTED = auto()
    HINTED = auto()
    NOISE_CONTROL = auto()
    FALSE_CONTROL = auto()
    RECORD = auto()  # bare returns, with no positions behind them
    BASELINE = auto()
    OTHER = auto()  # positions that came with those judged, and are only shown


@dataclass(frozen=True, eq=False)
class ArmSpec:
    """How one arm gets its positions, and what it is tested against."""

    name: str
    role: Role
    source: Learner | Mapping[str, Held]  # a learner, or by symbol the positions that were given
    hints: tuple[Hint, ...] = ()
    watched: tuple[Hint, ...] = ()  # hints whose violation is measured, taught or not
    trust: Trust = "fixed"
    benchmark: str | None = None  # the arm that it is tested against
    control_of: str | None = None  # the arm for which it is a control
    trading: Trading | None = None  # its own terms, in place of the plan's


BASELINES = (
    ArmSpec("hold", Role.BASELINE, Hold()),
    ArmSpec("moving-average", Role.BASELINE, MovingAverage()),
)


def learner_for(setup: Setup, question: Question) -> Learner:
    """The learner of every arm: its defaults are in bars, and it has the inputs of all the hints."""
    oldest = min(setup.data.markets, key=lambda market: market.time[0])
    return (setup.learner or _default_learner()).settled(oldest, question.hints)


def _default_learner() -> Learner:
    from hintfolio.learners.auto import Auto  # it brings in every other learner, which takes a while

    return Auto()


def run_arms(setup: Setup, question: Question) -> Iterator[ArmSpec]:
    learner, hints = learner_for(setup, question), question.hints
    if hints and question.trust == "earned" and not learner.earns_trust:
        learner = EarnedTrust(learner)
    strategy = ArmSpec("strategy", Role.STRATEGY, learner, hints, hints, question.trust)
    yield strategy
    yield from BASELINES
    if setup.posts is not None and depends_on_posts(learner, setup.data.markets):
        yield replace(strategy, name="shifted-posts", role=Role.PLACEBO, watched=(), control_of="strategy")


def compare_arms(setup: Setup, question: Question) -> Iterator[ArmSpec]:
    learner = learner_for(setup, question)
    yield ArmSpec("none", Role.UNHINTED, learner, watched=question.hints)
    for hint in question.hints:
        hinted = ArmSpec(hint.name, Role.HINTED, learner, (hint,), (hint,), benchmark="none")
        yield hinted
        yield replace(control(hinted, Role.NOISE_CONTROL), hints=(hint.noise(),))
        if hint.has_false:
            yield replace(control(hinted, Role.FALSE_CONTROL), hints=(hint.false(),))
    yield from BASELINES


def control(hinted: ArmSpec, role: Role) -> ArmSpec:
    """A hint's arm under the name and role of one of its controls."""
    name = f"{hinted.name}:{'noise' if role is Role.NOISE_CONTROL else 'false'}"
    return replace(hinted, name=name, role=role, control_of=hinted.name)
