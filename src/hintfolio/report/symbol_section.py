"""One symbol at a time: its price marked long and short, its holding, and what was learned of it."""

import base64
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from hintfolio.arrays import Floats, Integers
from hintfolio.engine.arm import Arm
from hintfolio.learners.base import Explanation
from hintfolio.report import belief_section, charts, colours
from hintfolio.report.blocks import Bars, Block, Fold, Picker, Text
from hintfolio.report.cast import Cast
from hintfolio.report.holding_section import latest

# These keep the file to a few megabytes, however many symbols there are.
_MOST_POINTS, _MOST_BARS, _FEWEST_BARS = 400_000, 6000, 60
_MOST_ROWS, _MOST_CURVES = 12_000, 100
_LATEST_SHARE = 0.25  # of a thinned chart's points, which go to the latest bars, one by one
_GAP_CODE, _LARGEST_CODE = -32768, 32767

Details = tuple[Sequence[int], Sequence[Block]]


def one_symbol(cast: Cast) -> Iterator[Block]:
    arm, timeline = cast.findings.headline, cast.findings.timeline
    bars = _bars_drawn(len(timeline.index), len(arm.markets))
    series: dict[str, list[dict[str, Any]]] = {"log_prices": [], "holdings": []}
    for market, rows, held in zip(arm.markets, timeline.rows, arm.book.holdings, strict=True):
        # On another market's trading day, a symbol keeps its last values.
        own = np.searchsorted(rows, bars, side="right") - 1
        missing = np.where((own >= 0) & (bars <= rows[-1]), 0.0, np.nan)
        closes = market.close[-len(rows) :][own] + missing
        series["log_prices"].append(_packed(np.log(closes), centred=True))
        series["holdings"].append(_packed(held[own] + missing, centred=False))
    empty = pd.DataFrame(index=timeline.index[bars], columns=["not held", "long", "short"], dtype=float)
    pens = dict(zip(empty, (colours.NEITHER, colours.LONG, colours.SHORT), strict=True))
    thinned = f"{len(bars):,} of the {len(timeline.index):,} bars are drawn; positions.csv has them all."
    price = charts.to_fill("Price, and the side held from each close", empty, pens, percent=False, log=True)
    holding = charts.to_fill(
        "Holding, as a share of the account",
        empty[["long"]].set_axis(["holding"], axis=1),
        {"holding": cast.pens[cast.lead]},
        caption=thinned if len(bars) < len(timeline.index) else "",
        height=170,
    )
    if len(cast.judged) > 1:
        yield Text(f"These are the positions of {cast.subject}.")
    largest = timeline.symbols.index(latest(arm).index[0])
    yield Picker(timeline.symbols, largest, [price, charts.from_zero(holding)], series, list(_learned(cast)))


def _bars_drawn(bars: int, symbols: int) -> Integers:
    most = min(max(_MOST_POINTS // symbols, _FEWEST_BARS), _MOST_BARS)
    if bars <= most:
        return np.arange(bars)
    recent = int(most * _LATEST_SHARE)
    earlier = np.linspace(0, bars - recent - 1, most - recent).round().astype(int)
    return np.concatenate([earlier, np.arange(bars - recent, bars)])


def _packed(values: Floats, *, centred: bool) -> dict[str, Any]:
    """Two bytes a value, for templates/picker.js. Uncentred values keep their sign, and 0 stays 0."""
    known = values[np.isfinite(values)]
    middle = float(known.min() + known.max()) / 2 if centred and len(known) else 0.0
    step = float(np.abs(known - middle).max(initial=0)) / _LARGEST_CODE or 1.0
    steps = (values - middle) / step
    codes = np.copysign(np.maximum(np.abs(steps).round(), steps != 0), steps)
    packed = np.where(np.isfinite(codes), codes, _GAP_CODE).astype("<i2").tobytes()
    return {"middle": middle, "step": step, "codes": base64.b64encode(packed).decode()}


def _learned(cast: Cast) -> Iterator[Details]:
    """Symbols that share a model share its tables. The first arm's come first, until the room runs out."""
    symbols = range(len(cast.findings.timeline.symbols))
    arms = cast.principals
    explained = {label: _places_by_explanation(arm) for label, arm in arms.items()}
    if places := sorted({place for own in explained.values() for group in own.values() for place in group}):
        yield places, [Text("What the latest fit relies on. It describes the model, and proves nothing.")]
    if 1 < len(symbols) <= _MOST_CURVES:
        yield from (([place], list(belief_section.curves(cast, place))) for place in symbols)
    rows, left_out = 0, set()
    for label, own in explained.items():
        for tables, group in own.items():
            rows += sum(len(table.rows) + 1 for table in tables)
            if rows > _MOST_ROWS:
                left_out |= set(group)
                continue
            bars: list[Block] = [Bars(table.title, table.columns, table.rows) for table in tables]
            yield group, bars if label == cast.lead else [Fold(f"The same for: {label}", bars)]
    if left_out:
        note = "Some tables are left out, to keep this file small. In Python, explanations has them all."
        yield sorted(left_out), [Text(note, quiet=True)]


def _places_by_explanation(arm: Arm) -> dict[tuple[Explanation, ...], list[int]]:
    places = defaultdict(list)
    for place, tables in enumerate(arm.explanations.values()):
        if filled := tuple(table for table in tables if table.rows):
            places[filled].append(place)
    return places
