"""What a hint is, and its two controls."""

from __future__ import annotations

from abc import ABC, abstractmethod
from copy import copy
from dataclasses import field, replace
from itertools import cycle, islice
from typing import ClassVar, Literal

import numpy as np

from hintfolio.errors import InputError, blamed_on
from hintfolio.hints.examples import Examples
from hintfolio.hints.sample import Sample
from hintfolio.naming import kind_name
from hintfolio.settings import Positive, settings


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
        # Not `replace`, which needs the constructor that a user's subclass may have written over.
        twin = copy(self)
        object.__setattr__(twin, "label", label)
        return twin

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


@settings
class FalseHint(Hint):
    """The opposite of `hint`."""

    hint: Hint

    @property
    def belief(self) -> Hint:
        return self.hint.belief

    def examples(self, sample: Sample, rng: np.random.Generator) -> Examples:
        return self.hint.draw(sample, rng).opposite()

    def default_name(self) -> str:
        return f"{self.hint.name}:false"


@settings
class NoiseHint(Hint):
    """Random targets on the virtual inputs of `hint`."""

    has_false: ClassVar[bool] = False

    hint: Hint

    @property
    def belief(self) -> Hint:
        return self.hint.belief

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
