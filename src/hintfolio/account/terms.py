"""The terms on which scores are traded."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, Literal

import pydantic

from hintfolio.data.instruments import PARTS, cost_from, rate_from
from hintfolio.data.market import Market
from hintfolio.errors import InputError
from hintfolio.settings import NonNegative, Positive, Share, settings

Fill = Literal["next-open", "next-close", "close"]
Sizing = Literal["sign", "scaled"]
Allocation = Literal["equal", "risk", "neutral"]
Period = Literal["week", "month"]
Unit = Literal["fraction", "percent"]

_INTEREST = re.compile(r"\s*(-?\d+\.?\d*|-?\.\d+)\s*(bps?|%)?\s*", re.IGNORECASE)
_HIGHEST_INTEREST = 0.2  # beyond this, a bare number was more likely meant in percent


def _band(given: Any) -> float | str:
    with suppress(TypeError, ValueError):
        if 0 <= float(given) < 1:
            return float(given)
    if given != "never":
        raise InputError(
            f"`rebalance` cannot be {given!r:.40}. It is the share by which a holding may miss its target, "
            'from 0 to below 1, or "never". To trade weekly or monthly, use `every`.'
        )
    return "never"


@settings
class Trading:
    """How scores become positions, how those share one account, and what that costs.

    cost: one way, on the value traded, with its unit: "2bp" or "0.02%". An instrument's own cost comes first.
    fill: by default the next open where the opens are real, else the next close.
    sizing: "sign" holds -1, 0 or 1, and "scaled" the score. Earned mixes default to scaled, the rest to sign.
    threshold: a score smaller than this means cash.
    buffer: a change of position smaller than this is not traded. Earned mixes choose one from the cost.
    target_volatility: the whole account's yearly volatility (0.1 is 10%).
    max_leverage: the largest gross holding. By default a target has no cap.
    carry: the column with the yearly yield of a long position, in `carry_unit`.
    borrow: the yearly fee on the value held short, with its unit.
    allocation: "equal" shares, by "risk" (the default with a target), or "neutral": 1 long and 1 short.
    rebalance: a holding is traded back once it has drifted by this share of its target, or "never".
    every: trade only on the first bar of each "week" or "month".
    interest: earned on cash and paid on leverage: a yearly rate such as "3%", or a column in `interest_unit`.
    """

    cost: Any = "2bp"
    fill: Fill | None = None
    long_only: bool = False
    sizing: Sizing | None = None
    threshold: Share = 0.0
    buffer: NonNegative | None = None
    target_volatility: Positive | None = None
    max_leverage: Positive | None = None
    carry: str | None = None
    carry_unit: Unit = "fraction"
    borrow: Any = "0bp"
    allocation: Allocation | None = None
    rebalance: Annotated[float | Literal["never"], pydantic.BeforeValidator(_band)] = 0.1
    every: Period | None = None
    interest: str | float | None = None
    interest_unit: Unit = "fraction"

    def __post_init__(self) -> None:
        cost_from(self.cost)
        rate_from("borrow fee", self.borrow)
        if (self.target_volatility or 0) > 2:
            raise InputError(
                f"`target_volatility` is a fraction: write 0.1 for 10%, not {self.target_volatility:g}."
            )
        has_unit = str(self.interest).rstrip().lower().endswith(("%", "bp", "bps"))
        if not (has_unit or abs(self.interest_rate) <= _HIGHEST_INTEREST):
            raise InputError(f'`interest` cannot be {self.interest}. Write it with its unit, such as "3%".')
        if self.allocation == "neutral" and self.long_only:
            raise InputError('`allocation="neutral"` is as short as it is long. Drop `long_only`.')

    def unsized(self) -> Trading:
        """The same terms without the buffer and the volatility target."""
        return replace(self, buffer=0, target_volatility=None, max_leverage=None)

    @property
    def allocated(self) -> Allocation:
        """`allocation`, or its default."""
        return self.allocation or ("risk" if self.target_volatility else "equal")

    @property
    def interest_column(self) -> str | None:
        is_name = isinstance(self.interest, str) and not _INTEREST.fullmatch(self.interest)
        return str(self.interest) if is_name else None

    @property
    def interest_rate(self) -> float:
        """A fixed yearly rate, as a fraction; 0 where there is none, or it comes from a column."""
        if not isinstance(self.interest, str):
            return self.interest or 0.0
        match = _INTEREST.fullmatch(self.interest)
        return float(match[1]) / PARTS[(match[2] or "").lower()] if match else 0.0

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns of the prices that these terms name."""
        return tuple(name for name in (self.carry, self.interest_column) if name)

    def cost_of(self, market: Market) -> float:
        """One way, as a fraction: the instrument's own cost, or else `cost`."""
        return self.cost_rate if market.instrument.cost is None else market.instrument.cost

    @property
    def cost_rate(self) -> float:
        return cost_from(self.cost)

    @property
    def borrow_rate(self) -> float:
        return rate_from("borrow fee", self.borrow)
