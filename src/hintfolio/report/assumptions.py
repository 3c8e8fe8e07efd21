"""The terms on which a result rests, a sentence each."""

from hintfolio.engine.findings import Findings
from hintfolio.errors import counted
from hintfolio.report.wording import period, signed

_FILLS = {
    "close": "at the deciding close",
    "next-open": "at the next open",
    "next-close": "at the next close",
}


def assumptions(findings: Findings) -> list[str]:
    timeline, trading = findings.timeline, findings.trading
    symbols = timeline.symbols[0] if len(timeline.symbols) == 1 else f"{len(timeline.symbols):,} symbols"
    bars = len(timeline.index)
    sentences = [
        f"Tested on {symbols}, {counted(bars, 'bar')} from {period(timeline.index)}.",
        fills_and_costs(findings),
        f"Carry is counted: {signed(findings.mean_carry)} a year on a long position."
        if findings.has_carry
        else "Returns come from the prices alone: no carry or dividend is added to them.",
    ]
    if (share := findings.missed_opens) >= 0.005:
        sentences.append(
            f"On {share:.0%} of the bars the open is missing or a copy, so they fill at the close."
        )
    if trading.borrow_rate:
        sentences.append(f"Shorts pay {trading.borrow} a year.")
    return sentences + widening(findings)


def fills_and_costs(findings: Findings) -> str:
    trading, fills = findings.trading, findings.fills
    filled = " and ".join(
        _FILLS[fill] + (f" ({count} of the symbols)" if len(fills) > 1 else "")
        for fill, count in fills.items()
    )
    return f"Trades fill {filled}, at {trading.cost} one way{', long only' if trading.long_only else ''}."


def widening(findings: Findings) -> list[str]:
    """What the intervals were corrected for."""
    sentences = []
    if findings.command == "compare" and len(findings.verdicts) > 1:
        sentences.append(f"Intervals are widened for testing {len(findings.verdicts)} hints at once.")
    if findings.tried:
        sentences.append(f"Intervals are widened for {counted(findings.tried, 'variant')} tried before.")
    return sentences
