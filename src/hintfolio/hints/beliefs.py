"""Beliefs that traders hold. Each brings the inputs that it speaks of."""

from collections.abc import Callable, Collection, Iterable
from typing import Any, ClassVar

import numpy as np

from hintfolio.data.market import Market
from hintfolio.data.spacing import days_per_bar
from hintfolio.errors import InputError
from hintfolio.features.base import Feature
from hintfolio.features.own import Column
from hintfolio.features.prices import Trends, half_life_of, usual_half_lives
from hintfolio.features.signed import CarryToRisk, SignedFunction
from hintfolio.hints.base import Compound, Hint
from hintfolio.hints.catalogue import Directional, Monotonic
from hintfolio.hints.examples import Examples
from hintfolio.hints.sample import Sample
from hintfolio.settings import settings

_SLOW_DAYS, _SLOW_BARS = 6, 2  # a slow trend's half-life is at least both
_FAST_BARS = 2  # a fast one's is at most this, and less than a slow one's


@settings
class _AboutTrends(Directional):
    def covers(self, half_life: float, days: float) -> bool:
        """Whether it speaks of the trend of this half-life, in bars of so many `days`."""
        return half_life >= _SLOW_BARS and half_life * days >= _SLOW_DAYS

    def moved_in(self, sample: Sample) -> list[int]:
        half_lives = enumerate(map(half_life_of, sample.names))
        if found := [place for place, life in half_lives if life and self.covers(life, sample.days_per_bar)]:
            return found
        raise InputError(
            f'The hint "{self.name}" is about trends, and these inputs have none. Use Monotonic.'
        )

    def missing_features(self, market: Market, names: Collection[str]) -> list[Feature]:
        spoken_of = [h for h in usual_half_lives(market.time) if self.covers(h, days_per_bar(market.time))]
        return [Trends([half_life]) for half_life in spoken_of if f"trend{half_life:g}" not in names]


@settings
class Momentum(_AboutTrends):
    """Slow trends go on: the output rises with each trend whose half-life is over a week."""

    def in_words(self) -> str:
        return "slow trends go on"


@settings
class Reversal(_AboutTrends):
    """The last few bars reverse: the output falls with each trend whose half-life is a bar or two."""

    @property
    def rises(self) -> bool:
        return False

    def covers(self, half_life: float, days: float) -> bool:
        return half_life <= _FAST_BARS and not super().covers(half_life, days)

    def in_words(self) -> str:
        return "the last few bars reverse"


@settings
class Carry(Directional):
    """Higher carry pays. `column` holds what a long position yields, in any unit. It is only an input."""

    column: str = "carry"

    def moved_in(self, sample: Sample) -> list[int]:
        return sample.columns(self.column)

    def in_words(self) -> str:
        return "higher carry pays"

    def missing_features(self, market: Market, names: Collection[str]) -> list[Feature]:
        return [] if self.column in names else [CarryToRisk(Column(self.column))]

    def columns_needed(self) -> list[str]:
        return [self.column]


@settings
class Resembles(Compound):
    """The rule `function(market)` is roughly right. It becomes an input, under the hint's name.

    Above 0 is long, more is longer, and no other input matters. The size of its edge is left to the data.
    """

    function: Callable[[Market], Any]

    def pieces(self) -> Iterable[Hint]:
        shared: dict[str, Any] = {"label": self.name, "rows": self.rows}
        return [kind(self.name, **shared) for kind in (_SameSide, Monotonic, _OnlyInput)]

    def in_words(self) -> str:
        return "your rule is roughly right"

    def missing_features(self, market: Market, names: Collection[str]) -> list[Feature]:
        rule = SignedFunction(self.function, self.name)
        if list(rule.inputs(market)) != [self.name]:
            raise InputError(f'The rule of "{self.name}" must return one series, not a frame or a dict.')
        return [] if self.name in names else [rule]


@settings
class _SameSide(Hint):
    """The output has the sign of `input`, where that has one."""

    input: str

    def examples(self, sample: Sample, rng: np.random.Generator) -> Examples:
        values = sample.inputs[:, sample.columns(self.input)[0]]
        low, high = np.where(values > 0, 0.0, -np.inf), np.where(values > 0, np.inf, 0.0)
        return Examples(sample.inputs, sample.inputs, 1, 0, low, high).at(values != 0)


@settings
class _OnlyInput(Hint):
    """Nothing but `input` changes the output, and where it is 0, so is the output."""

    has_false: ClassVar[bool] = False

    input: str

    def examples(self, sample: Sample, rng: np.random.Generator) -> Examples:
        # y(x) + y(x') = 0 where x' has the opposite `input`, and any other inputs.
        column, other = sample.columns(self.input), sample.artificial(rng).inputs.copy()
        other[:, column] = -sample.inputs[:, column]
        return Examples(sample.inputs, other, 1, 1)
