"""What real posts earn over the placebo's, beyond anything that the prices had shown."""

from dataclasses import replace

import numpy as np

from hintfolio.account.allocation import Allocated
from hintfolio.arrays import Floats
from hintfolio.compiled import compiled
from hintfolio.engine.arm import Arm
from hintfolio.evidence.difference import between
from hintfolio.evidence.verdict import Difference

_SPANS = (1, 2, 3, 5, 10, 21, 63)  # bars over which a move is taken
_SIGNED = (1, 5)  # spans whose sign is taken too


def beyond_the_price(arm: Arm, placebo: Arm) -> Difference:
    """`arm` minus `placebo`. The second series, which must agree for a verdict, is also without echoes.

    The placebo matches only some ways of telling the price. So the gap between the arms' holdings is
    regressed on recent moves, and what the fitted part earns is taken off. If trends are linear in those
    moves, no echo of them is left, whatever form it takes.
    """
    book, cells = arm.book, arm.book.timeline.cells
    difference = between(book, placebo.book)
    gaps = cells.split((book.allocated.targets - placebo.book.allocated.targets) / cells.allotment)
    pairs = [(np.log(market.close), gap) for market, gap in zip(arm.markets, gaps, strict=True)]
    products = np.sum([_products(_inputs(level, len(gap)), gap) for level, gap in pairs], axis=0)
    slopes = np.linalg.lstsq(products[:, :-1], products[:, -1])[0]
    fitted = cells.gather(slopes @ _inputs(level, len(gap)) for level, gap in pairs)
    echo = replace(book, settled=Allocated(fitted * cells.allotment), flat_cost=0.0)
    earned = echo.returns - book.timeline.interest - echo.totals.drifted * echo.per_equity
    return replace(difference, undrifted=difference.undrifted - earned)


def _products(inputs: Floats, gap: Floats) -> Floats:
    return np.column_stack([inputs @ inputs.T, inputs @ gap])


@compiled
def _inputs(level: Floats, bars: int) -> Floats:
    """As (input, test bar): moves in the log price `level`, some of their signs, and the last one's size."""
    inputs, first = np.empty((len(_SPANS) + len(_SIGNED) + 1, bars)), len(level) - bars
    for row, span in enumerate(_SPANS + _SIGNED + (1,)):
        for bar in range(bars):
            inputs[row, bar] = level[first + bar] - level[max(first + bar - span, 0)]
    inputs[len(_SPANS) : -1] = np.sign(inputs[len(_SPANS) : -1])
    inputs[-1] = np.abs(inputs[-1])
    return inputs
