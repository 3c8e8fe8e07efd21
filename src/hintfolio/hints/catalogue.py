"""The ready-made hints about markets and inputs (Abu-Mostafa, 1995, section 3)."""

import operator
import re
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import pydantic

from hintfolio.data.market import Market
from hintfolio.errors import InputError, unknown
from hintfolio.features.base import Feature
from hintfolio.features.own import Column
from hintfolio.features.prices import Trends, half_life_of
from hintfolio.hints.base import Hint
from hintfolio.hints.examples import Examples
from hintfolio.hints.sample import Sample
from hintfolio.settings import Several, settings

_COMPARISONS = {"<=": operator.le, ">=": operator.ge, "==": operator.eq, "<": operator.lt, ">": operator.gt}
_CONDITION = re.compile(r"\s*(.+?)\s*(<=|>=|==|<|>)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*")

_Rows = Annotated[
    list[list[float]], pydantic.BeforeValidator(lambda rows: np.atleast_2d(np.asarray(rows, float)).tolist())
]


@settings
class Symmetry(Hint):
    """Inverting the prices reverses the position: it does not matter which side of a rate you stand on.

    Each extra column that the inputs use goes in `negates` (an interest differential) or `keeps` (the VIX).
    """

    negates: Several[str] = ()
    keeps: Several[str] = ()

    def examples(self, sample: Sample, rng: np.random.Generator) -> Examples:
        return Examples(sample.inputs, sample.on(self.invert), 1, 1)

    def in_words(self) -> str:
        return "a fall means the opposite of a rise"

    def invert(self, market: Market) -> Market:
        for name in (*self.negates, *self.keeps):
            if name not in market.columns and name != "volume":
                raise unknown("extra column", name, market.columns, where=market.symbol)
        return market.inverted(negates=self.negates, keeps=self.keeps)


@settings
class Odd(Hint):
    """Negating the named `inputs`, or all of them, negates the output."""

    inputs: Several[str | int] = ()

    def examples(self, sample: Sample, rng: np.random.Generator) -> Examples:
        signs = np.ones(len(sample.names))
        signs[[column for name in self.inputs or ["*"] for column in sample.columns(name)]] = -1
        return Examples(sample.inputs, sample.inputs * signs, 1, 1)

    def in_words(self) -> str:
        return f"negating {', '.join(map(str, self.inputs)) or 'the inputs'} reverses the position"

    def missing_features(self, market: Market, names: Collection[str]) -> list[Feature]:
        return _named_features(self.inputs, market, names)

    def columns_needed(self) -> list[str]:
        return _plain_names(self.inputs)


@settings
class Invariance(Hint):
    """`transform` changes nothing. It maps the inputs, as (row, input), or with `on="market"` the Market."""

    transform: Callable[[Any], Any]
    on: Literal["inputs", "market"] = "inputs"

    def examples(self, sample: Sample, rng: np.random.Generator) -> Examples:
        if self.on == "market":
            return Examples(sample.inputs, sample.on(self.transform), 1, -1)
        return Examples(sample.inputs, np.asarray(self.transform(sample.inputs.copy()), float), 1, -1)


@settings
class Directional(Hint):
    """As any of some inputs rises, the output goes only one way."""

    @abstractmethod
    def moved_in(self, sample: Sample) -> list[int]:
        """The positions of those inputs."""

    @property
    def rises(self) -> bool:
        return True

    def examples(self, sample: Sample, rng: np.random.Generator) -> Examples:
        rows = np.arange(len(sample.inputs))
        columns = rng.choice(self.moved_in(sample), len(rows))
        # A step of up to two deviations either way, so that the claim reaches past the rows that occurred.
        deviations = sample.inputs.std(axis=0)
        steps = rng.uniform(-2, 2, len(rows)) * np.where(deviations > 0, deviations, 1.0)[columns]
        moved = sample.inputs.copy()
        moved[rows, columns] += steps
        should_rise = (steps > 0) == self.rises
        low, high = np.where(should_rise, -np.inf, 0.0), np.where(should_rise, 0.0, np.inf)
        return Examples(sample.inputs, moved, 1, -1, low, high)


@settings
class Monotonic(Directional):
    """As `input` rises, the output goes only in `direction`. A pattern such as `trend*` means each match.

    `where` limits the claim to some rows: a condition such as `"age < 60"`, or a function from the frame
    of inputs to a mask.
    """

    input: str | int
    direction: Literal["up", "down"] = "up"
    where: str | Callable[[Any], Any] | None = None

    def __post_init__(self) -> None:
        if isinstance(self.where, str) and not _CONDITION.fullmatch(self.where):
            raise InputError(f'Monotonic: "{self.where}" is no condition. Write one such as "trend16 > 0".')

    def moved_in(self, sample: Sample) -> list[int]:
        return sample.columns(self.input)

    @property
    def rises(self) -> bool:
        return self.direction == "up"

    def examples(self, sample: Sample, rng: np.random.Generator) -> Examples:
        table = super().examples(sample, rng)
        if self.where is None:
            return table
        held = self._holds(sample) & self._holds(Sample(table.second, sample.names))
        return table.at(held)

    def default_name(self) -> str:
        return f"monotonic-{self.input}" + ("" if self.rises else "-down")

    def in_words(self) -> str:
        where = f" where {self.where}" if isinstance(self.where, str) else " at times" if self.where else ""
        return f"a higher {self.input} means a {'higher' if self.rises else 'lower'} return{where}"

    def missing_features(self, market: Market, names: Collection[str]) -> list[Feature]:
        return _named_features(self._spoken_of(), market, names)

    def columns_needed(self) -> list[str]:
        return _plain_names(self._spoken_of())

    def _spoken_of(self) -> list[str | int]:
        condition = _CONDITION.fullmatch(self.where) if isinstance(self.where, str) else None
        return [self.input, condition[1]] if condition else [self.input]

    def _holds(self, sample: Sample) -> Any:
        if callable(self.where):
            mask = np.asarray(self.where(sample.frame), dtype=bool)
            if mask.shape != (len(sample.inputs),):
                raise InputError(f'The condition of "{self.name}" must give one true or false for each row.')
            return mask
        name, comparison, level = _CONDITION.findall(str(self.where))[0]
        return _COMPARISONS[comparison](sample.inputs[:, sample.columns(name)], float(level)).all(axis=1)


@settings
class Range(Hint):
    """The output stays between `low` and `high`."""

    has_false: ClassVar[bool] = False

    low: float = -np.inf
    high: float = np.inf

    def __post_init__(self) -> None:
        if not self.low <= self.high or (np.isinf(self.low) and np.isinf(self.high)):
            raise InputError(f"Range needs a low, a high, or both in order, not {self.low} to {self.high}.")

    def examples(self, sample: Sample, rng: np.random.Generator) -> Examples:
        return Examples(sample.inputs, sample.inputs, 1, 0, self.low, self.high)

    def in_words(self) -> str:
        return f"the position belongs between {max(self.low, -1):g} and {min(self.high, 1):g}"

    def score_limits(self) -> tuple[float, float]:
        return self.low, self.high


@settings
class Pairs(Hint):
    """Your own pairs of inputs, as (row, input): the output at `first` is `claim` that at `second`."""

    first: _Rows
    second: _Rows
    claim: Literal["equal", "opposite", "at-most", "at-least"] = "equal"

    def examples(self, sample: Sample, rng: np.random.Generator) -> Examples:
        b, low, high = {
            "equal": (-1, 0, 0),
            "opposite": (1, 0, 0),
            "at-most": (-1, -np.inf, 0),
            "at-least": (-1, 0, np.inf),
        }[self.claim]
        return Examples(np.array(self.first), np.array(self.second), 1, b, low, high)


def _named_features(spoken_of: Iterable[str | int], market: Market, names: Collection[str]) -> list[Feature]:
    """The columns and trends that are spoken of, and are not among `names`."""
    features: list[Feature] = []
    for name in (str(name) for name in spoken_of if not isinstance(name, int) and name not in names):
        if name in market.columns or (name == "volume" and market.volume is not None):
            features.append(Column(name))
        elif half_life := half_life_of(name):
            features.append(Trends([half_life]))
    return features


def _plain_names(spoken_of: Iterable[str | int]) -> list[str]:
    """Those names that are no position, pattern or built-in input, and so may be columns."""
    names = [name for name in spoken_of if isinstance(name, str) and not half_life_of(name)]
    return [name for name in names if not re.search(r"[*?[]|^return\d+$|^volume$", name)]
