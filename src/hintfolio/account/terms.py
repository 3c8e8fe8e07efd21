"""The terms on which scores are traded."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any, Literal

from hintfolio.data.market import Market
from hintfolio.errors import InputError
from hintfolio.settings import NonNegative, Positive, Share, settings

Fill = Literal["next-open", "next-close", "close"]
Sizing = Literal["sign", "scaled"]

_RATE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*(bps?|%)\s*", re.IGNORECASE)


@settings
class Trading:
    """How scores become positions, and what those cost.

    cost: one way, on the value traded, with its unit: "2bp" or "0.02%".
    fill: by default the next open where the opens are real, else the next close.
    sizing: "sign" holds -1, 0 or 1, and "scaled" the score. Earned mixes default to scaled, the rest to sign.
    threshold: a score smaller than this means cash.
    buffer: a change of position smaller than this is not traded. Earned mixes choose one from the cost.
    target_volatility: sizes a full position to this yearly volatility (0.1 is 10%), up to `max_leverage`.
    carry: the column with the yearly yield of a long position, in `carry_unit`. The default is "carry".
    borrow: the yearly fee on the value held short, with its unit.
    """

    cost: Any = "2bp"
    fill: Fill | None = None
    long_only: bool = False
    sizing: Sizing | None = None
    threshold: Share = 0.0
    buffer: NonNegative | None = None
    target_volatility: Positive | None = None
    max_leverage: Positive = 1.0
    carry: str | None = None
    carry_unit: Literal["fraction", "percent"] = "fraction"
    borrow: Any = "0bp"

    def __post_init__(self) -> None:
        if self.cost_rate > 0.1:
            raise InputError(f"A cost of {self.cost} is over 10% a trade. Check its unit: 1bp is 0.01%.")
        _rate("borrow fee", self.borrow)
        if (self.target_volatility or 0) > 2:
            raise InputError(
                f"target_volatility is a fraction: write 0.1 for 10%, not {self.target_volatility:g}."
            )
        if self.max_leverage != 1 and self.target_volatility is None:
            raise InputError("max_leverage caps a volatility target. Set target_volatility too.")

    def unsized(self) -> Trading:
        """The same terms without the buffer and the volatility target."""
        return replace(self, buffer=0, target_volatility=None, max_leverage=1)

    def cost_of(self, market: Market) -> float:
        """One way, as a fraction: the instrument's own cost, or else `cost`."""
        return self.cost_rate if market.instrument.cost is None else market.instrument.cost

    @property
    def cost_rate(self) -> float:
        return _rate("cost", self.cost)

    @property
    def borrow_rate(self) -> float:
        return _rate("borrow fee", self.borrow)


def _rate(what: str, given: object) -> float:
    match = _RATE.fullmatch(given) if isinstance(given, str) else None
    if not match:
        raise InputError(
            f'The {what} "{given}" needs a unit and cannot be negative. Write it as "2bp" or "0.02%" '
            '(the same), or "0bp" for none.'
        )
    return float(match[1]) / (100 if match[2] == "%" else 10_000)
