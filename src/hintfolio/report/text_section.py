"""The section "Did it read?", for the page, the terminal and the JSON summary."""

from typing import Any

import pandas as pd

from hintfolio.engine.findings import Findings
from hintfolio.errors import counted
from hintfolio.evidence.reading import Reading
from hintfolio.report import charts, colours, wording
from hintfolio.report.blocks import Block, Grid

TITLE = "Did it read?"

_SENTENCES = {
    "not-understood": "The text was not understood: its tone has no clear link with the price's move, "
    "in the bar of the posts or after it.",
    "already-priced": "The text was understood, but the price had already moved "
    "before a trade could be filled.",
    "left-to-trade": "Something was left to trade: before costs, the price went on to move "
    "with the text's tone after a trade could be filled.",
}
_COLUMNS: wording.Columns = {
    key: (heading, lambda value: wording.number(value, 3))
    for key, heading in {"correlation": "rank correlation", "low": "95% from", "high": "to"}.items()
}


def reading_sentence(findings: Findings) -> str:
    """Which of the three holds. It is empty without posts."""
    reading = findings.reading
    if reading is None:
        return ""
    if not reading.reads_words:
        return "The text was not read: this strategy does not look at the words."
    if not reading.testable:
        bars = counted(reading.bars, "bar")
        return f"It is too soon to say whether the text was understood: the test has {bars} with posts."
    return _SENTENCES[reading.label]


def reading_blocks(findings: Findings) -> list[Block]:
    """The figures behind the sentence. The terminal prints all but the chart."""
    reading = findings.reading
    if reading is None or not reading.bars:
        return []
    score = "the text's tone" if reading.reads_words else "the strategy's score"
    relative = ", less the market's" if len(findings.timeline.symbols) > 1 else ""
    caption = f"How {score} ranks with the return{relative}, on {counted(reading.bars, 'bar')} with posts"
    blocks: list[Block] = [Grid.of(reading.correlations, _COLUMNS, caption)]
    if reading.paths.notna().any(axis=None):
        blocks.append(_chart(reading, relative))
    return blocks


def reading_summary(findings: Findings) -> dict[str, Any] | None:
    reading = findings.reading
    if reading is None:
        return None
    return {
        "label": reading.label,
        "sentence": reading_sentence(findings),
        "testable": reading.testable,
        "reads_words": reading.reads_words,
        "bars": reading.bars,
        "correlations": _with_nulls(reading.correlations).to_dict("index"),
        "paths": {"bars": reading.paths.index.tolist(), **_with_nulls(reading.paths).to_dict("list")},
    }


def _chart(reading: Reading, relative: str) -> Block:
    pens = {"most positive tenth": colours.LONG, "most negative tenth": colours.SHORT}
    chart = charts.lines(
        "The price around the most positive and the most negative posts",
        reading.paths.set_axis(list(pens), axis=1),
        pens=pens,
        x_title="bars from the post",
        caption=f"The mean move{relative}, from the last close before the posts.",
    )
    return charts.mark(chart, 0, "first close after the posts")


def _with_nulls(frame: pd.DataFrame) -> pd.DataFrame:
    """JSON has no NaN."""
    return frame.astype(object).where(frame.notna(), None)
