"""The terms on which a result rests, a sentence each."""

from collections.abc import Iterator

import numpy as np

from hintfolio.engine.findings import Findings
from hintfolio.errors import counted
from hintfolio.report import breakdowns
from hintfolio.report.cast import Cast
from hintfolio.report.wording import basis_points, joined, percent, period, signed

_LEVERAGED = 1.15  # more than drifting prices explain
_FILLS = {
    "close": "at the deciding close",
    "next-open": "at the next open",
    "next-close": "at the next close",
}
_ALLOCATIONS = {
    "equal": "Each symbol gets an equal share of the account.",
    "risk": "The symbols share the account by their risk.",
    "neutral": "The account is as short as it is long.",
}


def assumptions(findings: Findings) -> list[str]:
    timeline = findings.timeline
    if Cast(findings).is_record:
        tested = f"Tested on {counted(len(timeline.index) - 1, 'return')} from {period(timeline.index[1:])}."
        return [tested, fills_and_costs(findings), *widening(findings)]
    symbols = timeline.symbols[0] if len(timeline.symbols) == 1 else f"{len(timeline.symbols):,} symbols"
    tested = f"Tested on {symbols}, {counted(len(timeline.index), 'bar')} from {period(timeline.index)}."
    return [tested, fills_and_costs(findings), *_account(findings), *_income(findings), *widening(findings)]


def fills_and_costs(findings: Findings) -> str:
    if Cast(findings).is_record:
        return "The returns are taken as given, and as net of all costs."
    trading, fills, book = findings.trading, findings.fills, findings.headline.book
    filled = " and ".join(
        _FILLS[fill] + (f" ({count} of the symbols)" if len(fills) > 1 else "")
        for fill, count in fills.items()
    )
    cost = f"{trading.cost} one way"
    if (book.costs != trading.cost_rate).any():
        cost = f"each instrument's own cost, {basis_points(book.cost)} one way on average"
    gross = breakdowns.exposure(findings.headline).abs().sum(axis=1).mean()
    leverage = f" The account is leveraged, {gross:.1f} times on average." if gross >= _LEVERAGED else ""
    if book.capped:
        leverage += f" The cap on leverage binds on {max(book.capped, 0.01):.0%} of the bars."
    return f"Trades fill {filled}, at {cost}{', long only' if trading.long_only else ''}.{leverage}"


def _account(findings: Findings) -> Iterator[str]:
    trading, book = findings.trading, findings.headline.book
    if book.weights is not None:
        yield "The weights are held as given."
    elif len(book.positions) > 1:
        yield _ALLOCATIONS[trading.allocated]
    if trading.target_volatility:
        yield f"The account aims at a volatility of {percent(trading.target_volatility)} a year."
    if trading.every:
        yield f"It trades only on the first bar of each {trading.every}."
    if (share := findings.missed_opens) >= 0.005:
        yield f"On {share:.0%} of the bars the open is missing or a copy, so they fill at the close."
    if (share := np.concatenate([q.no_buy | q.no_sell for q in findings.timeline.quotes]).mean()) >= 0.005:
        yield f"On {share:.0%} of the bars trading is halted or locked at a limit, and orders wait."


def _income(findings: Findings) -> Iterator[str]:
    trading = findings.trading
    if findings.has_carry:
        yield f"Carry is counted: {signed(findings.mean_carry)} a year on a long position."
    else:
        yield "No carry or dividend is added to the prices."
    if trading.interest_column or trading.interest_rate:
        rate = (
            f'the rate in "{trading.interest_column}"'
            if trading.interest_column
            else percent(trading.interest_rate)
        )
        yield f"Cash earns {rate}, and leverage pays it."
    else:
        yield "Cash earns no interest, and leverage pays none."
    if trading.borrow_rate:
        yield f"Shorts pay {trading.borrow} a year."


def widening(findings: Findings) -> list[str]:
    """What the intervals were corrected for."""
    hints = len(findings.verdicts) if findings.command == "compare" else 0
    variants, trials = findings.search.size if findings.search else 0, len(findings.trials)
    allowed_for = [
        *([f"testing {hints} hints at once"] if hints > 1 else []),
        *([f"picking the best of {variants:,} variants"] if variants > 1 else []),
        *([f"{counted(trials, 'earlier trial')} on this data in the folder"] if trials else []),
        *([f"{counted(findings.tried, 'variant')} tried elsewhere"] if findings.tried else []),
    ]
    return [f"Intervals are widened for {joined(allowed_for)}."] if allowed_for else []
