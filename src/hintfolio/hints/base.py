"""What a hint is, its two controls, and two hints as one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from dataclasses import field, replace
from itertools import cycle, islice
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import pydantic

from hintfolio.data.market import Market
from hintfolio.errors import InputError, blamed_on
from hintfolio.features.base import Feature
from hintfolio.hints.copying import altered
from hintfolio.hints.examples import Examples
from hintfolio.hints.sample import Sample
from hintfolio.naming import kind_name
from hintfolio.settings import Positive, Several, settings


@settings
class Hint(ABC):
    """A belief about the target. Subclass it and write `examples`.

    `weight` multiplies its error, `label` replaces its name, and `rows="artificial"` makes its
    examples on inputs that never occurred.
    """

    has_false: ClassVar[bool] = True
    about: ClassVar[Literal["inputs", "words"]] = "inputs"

    weight: Positive = field(default=1.0, kw_only=True)
    label: str = field(default="", kw_only=True)
    rows: Literal["real", "artificial"] = field(default="real", kw_only=True)

    @abstractmethod
    def examples(self, sample: Sample, rng: np.random.Generator) -> Examples:
        """One table of virtual examples. A hint that draws from `rng` is asked for several."""

    @property
    def name(self) -> str:
        """What its arm and its verdict are called."""
        return self.label or self.default_name()

    @property
    def belief(self) -> Hint:
        """The hint itself or, for a control, the hint that it was made from."""
        return self

    def default_name(self) -> str:
        return kind_name(type(self))

    def labelled(self, label: str) -> Hint:
        """The same hint under another name."""
        return altered(self, label=label)

    def in_words(self) -> str:
        """What is believed, as it would follow "the belief that". Empty where that is not known."""
        return ""

    def made_of(self) -> tuple[Hint, ...]:
        """The simple hints that it claims all at once, each of which draws one table."""
        return (self,)

    def missing_features(self, market: Market, names: Collection[str]) -> list[Feature]:
        """The inputs that it speaks of, beyond those called `names`. Every arm of a study gets them."""
        return []

    def columns_needed(self) -> list[str]:
        """The extra columns of the prices that its inputs come from."""
        return []

    def score_limits(self) -> tuple[float, float]:
        """The lowest and the highest score that it allows, whatever the inputs."""
        return -np.inf, np.inf

    def __and__(self, other: Hint) -> Hint:
        return Both((self, other)) if isinstance(other, Hint) else NotImplemented

    def draw(self, sample: Sample, rng: np.random.Generator) -> Examples:
        """One table, on the rows that were asked for."""
        with blamed_on(f'The hint "{self.name}"'):
            examples = self.examples(sample if self.rows == "real" else sample.artificial(rng), rng)
        if not isinstance(examples, Examples):
            raise InputError(f'The hint "{self.name}" must return Examples, not {type(examples).__name__}.')
        return examples

    def tables(self, sample: Sample, rng: np.random.Generator, draws: int) -> list[Examples]:
        """The tables that the epochs cycle through: one, or `draws` if the hint has random parts."""
        before = rng.bit_generator.state
        tables = [self.draw(sample, rng)]
        if rng.bit_generator.state != before:
            tables += [self.draw(sample, rng) for _ in range(draws - 1)]
        return tables

    def false(self) -> Hint:
        """The control that claims the opposite. If the belief is true, it should do harm."""
        if not self.has_false:
            raise InputError(f'The hint "{self.name}" has no opposite, so it has no false control.')
        return FalseHint(self, weight=self.weight)

    def noise(self) -> Hint:
        """The control with random targets on the same virtual inputs. It should land near no hint."""
        return NoiseHint(self, weight=self.weight)


def simple_hints(hints: Iterable[Hint]) -> list[Hint]:
    return [simple for hint in hints for simple in hint.made_of()]


@settings
class Compound(Hint):
    """A hint that is made of others, and has no table of its own."""

    @abstractmethod
    def pieces(self) -> Iterable[Hint]:
        """The hints that it claims."""

    def made_of(self) -> tuple[Hint, ...]:
        hints = simple_hints(self.pieces())
        return tuple(h if self.weight == 1 else altered(h, weight=h.weight * self.weight) for h in hints)

    def examples(self, sample: Sample, rng: np.random.Generator) -> Examples:
        raise InputError(f'"{self.name}" makes several claims. Draw from each hint in its made_of().')


@settings
class Both(Compound):
    """`a & b`: one hint that claims all of `hints`, and has one verdict and one trust."""

    hints: Annotated[Several[Hint], pydantic.Field(min_length=2)]

    def __post_init__(self) -> None:
        if len({hint.belief.about for hint in self.hints}) > 1:
            raise InputError(
                f'"{self.name}" joins a hint about words with one about inputs. Give them apart.'
            )

    @property
    def has_false(self) -> bool:  # type: ignore[override]
        return any(hint.has_false for hint in self.hints)

    @property
    def about(self) -> Any:  # type: ignore[override]
        return self.hints[0].belief.about

    def pieces(self) -> Iterable[Hint]:
        return self.hints

    def default_name(self) -> str:
        return "+".join(hint.name for hint in self.hints)

    def in_words(self) -> str:
        words = [hint.in_words() for hint in self.hints]
        return " and ".join(words) if all(words) else ""

    def missing_features(self, market: Market, names: Collection[str]) -> list[Feature]:
        return [feature for hint in self.hints for feature in hint.missing_features(market, names)]

    def columns_needed(self) -> list[str]:
        return [column for hint in self.hints for column in hint.columns_needed()]


@settings
class Control(Hint):
    """A hint that is made from `hint`, on the same inputs."""

    hint: Hint

    @abstractmethod
    def of_piece(self, piece: Hint) -> Hint:
        """The same control of one of the simple hints that `hint` is made of."""

    @property
    def belief(self) -> Hint:
        return self.hint.belief

    def made_of(self) -> tuple[Hint, ...]:
        pieces = self.hint.made_of()
        return (self,) if len(pieces) == 1 else tuple(map(self.of_piece, pieces))

    def missing_features(self, market: Market, names: Collection[str]) -> list[Feature]:
        return self.hint.missing_features(market, names)

    def columns_needed(self) -> list[str]:
        return self.hint.columns_needed()


@settings
class FalseHint(Control):
    """The opposite of `hint`. A piece of it that has no opposite stays as it is."""

    def of_piece(self, piece: Hint) -> Hint:
        return piece.false() if piece.has_false else piece

    def in_words(self) -> str:
        return f'the opposite of "{words}" holds' if (words := self.hint.in_words()) else ""

    def examples(self, sample: Sample, rng: np.random.Generator) -> Examples:
        return self.hint.draw(sample, rng).opposite()

    def default_name(self) -> str:
        return f"{self.hint.name}:false"


@settings
class NoiseHint(Control):
    """Random targets on the virtual inputs of `hint`."""

    has_false: ClassVar[bool] = False

    def of_piece(self, piece: Hint) -> Hint:
        return piece.noise()

    def examples(self, sample: Sample, rng: np.random.Generator) -> Examples:
        return self.hint.draw(sample, rng).noise(rng)

    def tables(self, sample: Sample, rng: np.random.Generator, draws: int) -> list[Examples]:
        # Fresh targets at every epoch would average 0. A few tables would not, and a network would learn
        # their mean as a false belief, which flatters the hint. So each is followed by its negation.
        pairs = -(-draws // 2)
        noisy = [table.noise(rng) for table in islice(cycle(self.hint.tables(sample, rng, pairs)), pairs)]
        negated = [replace(table, low=-table.low, high=-table.high) for table in noisy]
        return [table for pair in zip(noisy, negated, strict=True) for table in pair][:draws]

    def default_name(self) -> str:
        return f"{self.hint.name}:noise"
