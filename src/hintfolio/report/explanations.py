"""The learners' own explanations, as blocks of a page."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from hintfolio.engine.arm import Arm
from hintfolio.errors import listed
from hintfolio.learners.base import Explanation
from hintfolio.report.blocks import Bars, Block, Fold, Text

_MOST_ROWS = 12_000  # about 3 MB of the page


def explanation_blocks(arms: Mapping[str, Arm]) -> Iterator[Block]:
    """A fold for each arm and symbol, with the first one open. Symbols that share a model share a fold."""
    folds = [
        Fold(
            listed(symbols, 4) + (f": {name}" if len(arms) > 1 else ""),
            [Bars(t.title, t.columns, t.rows) for t in tables],
        )
        for name, arm in arms.items()
        for tables, symbols in _symbols_by_explanation(arm).items()
    ]
    if not folds:
        return
    yield Text(
        "What the latest fit relies on. This describes the model, and is no evidence that it is right."
    )
    rows = 0
    for number, fold in enumerate(folds):
        if rows > _MOST_ROWS:
            yield Text(
                f"{len(folds) - number:,} more are left out, to keep this file small. In Python, each arm's "
                "`explanations` has them all.",
                quiet=True,
            )
            return
        rows += sum(len(bars.rows) + 1 for bars in fold.blocks if isinstance(bars, Bars))
        yield fold if number else Fold(fold.title, fold.blocks, is_open=True)


def _symbols_by_explanation(arm: Arm) -> dict[tuple[Explanation, ...], list[str]]:
    symbols = defaultdict(list)
    for symbol, tables in arm.explanations.items():
        if filled := tuple(table for table in tables if table.rows):
            symbols[filled].append(symbol)
    return symbols
