"""What the account holds: now, in all over time, and where its risk lies."""

from collections.abc import Iterator

import pandas as pd

from hintfolio.data.times import when
from hintfolio.engine.arm import Arm
from hintfolio.errors import counted
from hintfolio.report import breakdowns, charts, colours
from hintfolio.report.blocks import Bars, Block, Fold, Text
from hintfolio.report.cast import Cast
from hintfolio.report.wording import percent, signed

_HOLDINGS_SHOWN, _MOST_HOLDINGS = 12, 1000
_RISKS_DRAWN = 8
_SLIGHT_HEDGE = 0.1  # a larger negative share cannot be read from a stack


def holdings(cast: Cast) -> Iterator[Block]:
    arm = cast.findings.headline
    yield Text(latest_sentence(cast))
    names = {market.symbol: market.instrument.name for market in arm.markets}
    held = latest(arm)
    rows = [(f"{s} ({names[s]})" if names[s] else str(s), share) for s, share in held[held != 0].items()]
    headings = ("symbol", "share of the account")
    if len(arm.markets) > 1 and rows:
        yield Bars("The latest holdings, largest first", headings, rows[:_HOLDINGS_SHOWN], signed)
    if rest := rows[_HOLDINGS_SHOWN:_MOST_HOLDINGS]:
        title = f"The {'other' if len(rows) <= _MOST_HOLDINGS else 'next'} {len(rest):,}"
        yield Fold(title, [Bars("", headings, rest, signed, (held.min(), held.max()))])
    if len(arm.markets) > 1:
        yield _exposure(arm)
        yield from _risk(arm)


def latest(arm: Arm) -> pd.Series:
    """What was decided at each symbol's last close, largest first. Symbols that have ended are left out."""
    timeline = arm.book.timeline
    held = pd.Series([own[-1] for own in arm.book.holdings], timeline.symbols)[
        timeline.cells.standing[-1] >= 0
    ]
    return held.sort_values(key=abs, ascending=False, kind="stable")


def latest_sentence(cast: Cast) -> str:
    arm = cast.findings.headline
    held, start = latest(arm), f"On {when(arm.book.timeline.index[-1])} {cast.subject}"
    if arm.book.ruined or not held.any():
        return f"{start} holds nothing."
    sides = {"long": held[held > 0], "short": -held[held < 0]}
    parts: list[str] = []
    for side, own in sides.items():
        if len(own):
            what = own.index[0] if len(own) == 1 else counted(len(own), "symbol")
            whole = "" if parts else " of the account"
            parts.append(f"{side} {what} ({percent(own.sum(), digits=0)}{whole})")
    return f"{start} is {' and '.join(parts)}."


def _exposure(arm: Arm) -> Block:
    sides = breakdowns.exposure(arm)
    sides["net"] = sides["long"] + sides["short"]
    cap = arm.trading.max_leverage
    binds = f" The cap on leverage, {cap:g} times, binds on {arm.book.capped:.0%} of the bars." if cap else ""
    return charts.lines(
        "Exposure, as a share of the account",
        sides,
        pens={"long": colours.LONG, "short": colours.SHORT, "net": colours.UNHINTED},
        caption=f"Where long and short together pass 100%, the account is leveraged.{binds}",
        height=260,
    )


def _risk(arm: Arm) -> Iterator[Block]:
    shares = breakdowns.risk_shares(arm)
    if len(shares) < 2 or shares.shape[1] < 2:
        return
    kind, order = shares.columns.name, shares.abs().mean().sort_values(ascending=False, kind="stable").index
    caption = (
        "Shares of the account's forecast variance. They add up to 100%, and a hedge has a negative one."
    )
    if len(order) > _RISKS_DRAWN:
        caption += f" These are the {_RISKS_DRAWN} largest of {len(order):,}."
    if kind == "symbol" and len(order) > _RISKS_DRAWN:
        caption += " Give the instruments a group column to see sectors or asset classes."
    drawn = shares[order[:_RISKS_DRAWN]]
    title = f"Each {kind}'s share of the risk"
    is_stackable = len(order) <= _RISKS_DRAWN and drawn.min(axis=None) > -_SLIGHT_HEDGE
    draw = charts.shares if is_stackable else charts.lines
    yield draw(title, drawn, pens=colours.part_pens(drawn), caption=caption)
