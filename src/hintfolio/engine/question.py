"""What is asked of a study."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from hintfolio.engine.placement import Gaps
from hintfolio.errors import InputError, unknown
from hintfolio.hints.base import Hint
from hintfolio.learners.base import Trust

Command = Literal["run", "compare", "evaluate"]

_OWN_ARMS = ("none", "hold", "moving-average")


@dataclass(frozen=True, eq=False)
class Question:
    """What was asked of a study."""

    command: Command
    hints: tuple[Hint, ...] = ()
    trust: Trust = "earned"
    positions: Any = field(default=None, repr=False)  # with `arm` and `gaps`, what `evaluate` was given
    weights: Any = field(default=None, repr=False)  # in place of `positions`
    returns: Any = field(default=None, repr=False)  # likewise
    arm: str | None = None
    gaps: Gaps | None = None

    def __post_init__(self) -> None:
        for name, choices in (("command", Command), ("trust", Trust), ("gaps", Gaps)):
            if (given := getattr(self, name)) not in get_args(choices) and (name, given) != ("gaps", None):
                raise unknown(name, str(given), get_args(choices))
        if self.command == "compare" and not self.hints:
            raise InputError("compare needs a hint to test, such as Symmetry() or Momentum().")
        object.__setattr__(self, "hints", _distinct(self.hints))


def _distinct(hints: Sequence[Hint]) -> tuple[Hint, ...]:
    """The hints, where a name that is taken gains a number."""
    taken, distinct = set(_OWN_ARMS), []
    for hint in hints:
        if not isinstance(hint, Hint):
            raise InputError(f"{hint!r:.60} is not a hint. Pass hints one by one, as in compare(Symmetry()).")
        name, number = hint.name, 1
        while {name, f"{name}:noise", f"{name}:false"} & taken:
            number += 1
            name = f"{hint.name}-{number}"
        taken |= {name, f"{name}:noise", f"{name}:false"}
        distinct.append(hint if name == hint.name else hint.labelled(name))
    return tuple(distinct)
