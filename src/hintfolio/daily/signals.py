"""What `signal` hands back."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from hintfolio.data.times import iso, when
from hintfolio.errors import listed
from hintfolio.report import wording
from hintfolio.report.summary import FORMAT, json_safe
from hintfolio.report.terminal import as_text, plain, table

if TYPE_CHECKING:
    from rich.console import RenderableType

_SHOWN = 3
_FILLS = {"close": "at this close", "next-open": "at the next open", "next-close": "at the next close"}


def _side(amount: float, size: str, words: tuple[str, str, str] = ("long", "short", "nothing")) -> str:
    return f"{words[int(amount < 0)]} {size.format(abs(amount))}" if amount else words[2]


_COLUMNS: wording.Columns = {
    "time": ("last bar", when),
    "holding": ("hold, as a share of the account", lambda share: _side(share, "{:.1%}")),
    "fill": ("when to trade", str),
    "position": ("position", "{:+z.2f}".format),
    "change": ("change", lambda change: f"{change:+.2f}" if change else "none"),
    "score": ("score", "{:+z.3f}".format),
    "agreement": ("models agreeing", lambda share: wording.percent(share, digits=0)),
}
_ORDER_COLUMNS: wording.Columns = {
    "order": ("order", lambda units: _side(units, "{:,.12g}", ("buy", "sell", "none"))),
    "held": ("units held", "{:z,.12g}".format),
    "units": ("units to hold", lambda units: _side(units, "{:,.0f}")),
    "money": ("money to hold", "{:+z,.0f}".format),
    "price": ("price", "{:,.8g}".format),
    "multiplier": ("multiplier", "{:,.8g}".format),
    "left_out": ("left out by rounding", "{:+z,.0f}".format),
}


@dataclass(frozen=True, eq=False, repr=False)
class Signals:
    """A holding is a share of the account. A position is a share, -1 to 1, of a symbol's allotment."""

    table: pd.DataFrame  # by fresh symbol: time, holding, position, change, fill, trades, score, agreement
    stale: Mapping[str, str]  # why each of the other symbols has no position
    revised: pd.DataFrame  # logged signals that today's data would change: time, symbol, position, revised
    verdict: Mapping[str, Any] | None
    warnings: tuple[str, ...]
    known_warnings: int = 0  # how many, at their end, are notes on the data that the saved result had too
    capital: float | None = None
    # With a capital, by fresh symbol: money, price, multiplier, units, left_out; and held, order, due.
    orders: pd.DataFrame | None = None

    def summary(self) -> dict[str, Any]:
        """What the command prints as JSON."""
        return json_safe(
            {
                "format": FORMAT,
                "command": "signal",
                "signals": _records(self.table.reset_index()),
                "capital": self.capital,
                "orders": None if self.orders is None else self.orders.reset_index().to_dict("records"),
                "stale": [{"symbol": symbol, "reason": reason} for symbol, reason in self.stale.items()],
                "revised": _records(self.revised),
                "verdict": self.verdict,
                "warnings": self.warnings,
            }
        )

    def __rich__(self) -> RenderableType:
        from rich.console import Group

        return Group(*self._lines())

    def __repr__(self) -> str:
        return as_text(self.__rich__())

    def _lines(self) -> Iterator[RenderableType]:
        if len(self.table):
            fills = self.table["fill"].map(_FILLS).where(self.table["trades"], "not in this period")
            yield table(self.table.assign(fill=fills), _COLUMNS)
        if self.orders is not None and len(self.orders):
            yield plain(f"For an account worth {self.capital:,.0f}:")
            yield table(self.orders, {k: column for k, column in _ORDER_COLUMNS.items() if k in self.orders})
            yield plain(_rounding(self.orders))
            if "due" in self.orders and len(spare := self.orders.query("order != 0 and not due").index):
                yield plain(
                    f"By its rules on rebalancing, the study would skip the orders for {listed(spare)}."
                )
        yield from (
            plain(f"No position for {symbol}: {why}.", "bold red") for symbol, why in self.stale.items()
        )
        if len(self.revised):
            yield plain(self._revisions(), "yellow")
        if self.verdict:
            style = "bold red" if self.verdict["label"] == "suspect" else "bold"
            yield plain(f"The study's verdict. {self.verdict['sentence']}", style)
        else:
            yield plain("These settings have no verdict. Run the study and save it to get one.", "bold")
        hidden = self.known_warnings if self.known_warnings > _SHOWN else 0  # they would bury what is new
        yield from (plain(f"Note: {note}", "yellow") for note in self.warnings[: len(self.warnings) - hidden])
        if hidden:
            yield plain(
                f"The saved result's {hidden} notes on the data still hold. The JSON lists them.", "dim"
            )

    def _revisions(self) -> str:
        latest = ", ".join(
            f"{row.symbol} on {when(row.time)} was {row.position:+z.2f} and would be {row.revised:+z.2f}"
            for row in self.revised.tail(_SHOWN).itertuples()
        )
        return f"Revised data would change {len(self.revised):,} of the logged signals: {latest}."


def _rounding(orders: pd.DataFrame) -> str:
    missed, wanted = orders["left_out"].abs().sum(), orders["money"].abs().sum()
    said = f"Rounding to whole units misses {missed:,.0f} of the {wanted:,.0f} to be held."
    dropped = orders.index[(orders["units"] == 0) & (orders["money"] != 0)]
    return said + (f" It leaves out all of {listed(dropped)}, at under half a unit." if len(dropped) else "")


def _records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return [row | {"time": iso(row["time"])} for row in frame.to_dict("records")]
