"""What the user has said of each symbol, beyond its prices."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Instrument:
    cost: float | None = None  # one way, as a fraction; None takes the study's
    group: str = ""
    multiplier: float = 1.0  # the money that one unit gains when its price rises by 1
    name: str = ""
