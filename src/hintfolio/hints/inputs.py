"""The inputs that hints bring to a learner."""

from collections.abc import Sequence

from hintfolio.data.market import Market
from hintfolio.errors import InputError
from hintfolio.features.base import Feature
from hintfolio.features.own import Function
from hintfolio.hints.base import Hint


def with_inputs_of(hints: Sequence[Hint], features: Sequence[Feature], market: Market) -> tuple[Feature, ...]:
    """`features`, settled on `market`, and then those that the hints speak of and that they lack."""
    own = [feature.settled(market) for feature in features]
    names = {name for feature in own for name in feature.inputs(market)} if hints else set()
    brought: dict[str, Feature] = {}
    for hint in hints:
        for feature in hint.missing_features(market, names):
            name = next(iter(feature.inputs(market)))
            if brought.setdefault(name, feature) != feature and isinstance(feature, Function):
                raise InputError(f'Two hints bring an input called "{name}". Give each its own `label`.')
    return (*own, *brought.values())
