"""Which of a series' largest moves are faults in the data, and which are the market's own."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hintfolio.arrays import Floats

UNIT = np.log(70)  # a larger move is a change of unit

_SPLITS = np.array([2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 40, 50])
_LEAST_JUMP = 0.35  # in logs
_AROUND = 40  # bars on either side that say what is usual
_MOST_LOOKED_AT = 30  # of the largest moves; a series with more is wild, not faulty


@dataclass(frozen=True)
class Jump:
    kind: str  # "spike", "unit", "split", or "jump" for a move that may well be real
    bar: int
    is_clear: bool  # clear enough to stop a study
    ratio: float = 0.0  # of a split: new shares for each old one


def find_jumps(bars: dict[str, Floats]) -> Iterator[Jump]:
    """The suspect moves among one symbol's bars, whose closes are all above zero. In order of time."""
    close = bars["close"]
    moves = np.diff(np.log(close), prepend=np.log(close[0]))
    sizes = np.abs(moves)
    # A smaller move that stays is an ordinary bad day.
    large = [
        bar
        for bar in largest_moves(sizes, sizes.mean())
        if sizes[bar] > _LEAST_JUMP or _may_reverse(moves, bar)
    ]
    if not large:
        return
    steps = np.abs(np.diff(close))
    tick = steps[steps > 0].min()
    explained = -1
    for bar in large:
        # A price of a few ticks doubles and halves as a matter of course.
        if bar <= explained or (
            steps[bar - 1] <= 2.5 * tick and (steps <= 2.5 * tick).sum() > (steps == 0).sum() + 3
        ):
            continue
        usual = usual_move(sizes, bar)
        if back := _reversal(moves, bar, usual):
            explained = back
            yield Jump("spike", bar, _is_bad_tick(bars, sizes, bar, back, usual))
        elif sizes[bar] > UNIT:
            yield Jump("unit", bar, True)
        elif sizes[bar] > max(_LEAST_JUMP, 6 * usual):
            yield _split_or_jump(bars, moves, bar, usual)


def largest_moves(sizes: Floats, mean: float) -> list[int]:
    """The bars worth a closer look, in order of time. `mean` is the mean size of the closes' moves."""
    large = np.flatnonzero(sizes > (np.clip(8 * mean, 0.05, _LEAST_JUMP) if len(sizes) > 100 else 0.2))
    return np.sort(large[np.argsort(-sizes[large])[:_MOST_LOOKED_AT]]).tolist()


def is_far_out(size: float, usual: float) -> bool:
    """Whether a move that is taken straight back is too large for an ordinary market."""
    return bool(size > max(0.18, 15 * usual))


def usual_move(sizes: Floats, bar: int) -> float:
    """The standard deviation of the moves around `bar`, undisturbed by the few largest."""
    around = np.sort(np.append(sizes[max(bar - _AROUND, 1) : bar], sizes[bar + 1 : bar + 1 + _AROUND]))
    calm = around[: int(0.95 * len(around))]
    return max(1.4 * float(calm.mean()), 1e-4) if len(calm) else 0.02


def _may_reverse(moves: Floats, bar: int) -> bool:
    move, *following = moves[bar : bar + 4].tolist()
    return any(abs(move + later) < 0.25 * abs(move) for later in following)


def _reversal(moves: Floats, bar: int, usual: float) -> int:
    """The bar, soon after, that takes the move at `bar` back in one step; or 0."""
    size = abs(moves[bar])
    # A market does not undo a huge move to the percent, even weeks later. A stretch of bad rows does.
    within = _AROUND // 2 if size > _LEAST_JUMP and is_far_out(size, usual) else 3
    for back in range(bar + 1, min(bar + 1 + within, len(moves))) if size > 8 * usual else ():
        if abs(moves[bar] + moves[back]) < min(0.25 * size, 4 * usual + 0.02 * size):
            return back
    return 0


def _is_bad_tick(bars: dict[str, Floats], sizes: Floats, bar: int, back: int, usual: float) -> bool:
    """Whether a spike is beyond doubt: far outside the usual, and with no trading to bear it out."""
    if sizes[bar] > np.log(8):
        return True
    # A split applied to one bar raises its volume too, so volume alone cannot vouch for a halving.
    traded_through = _moved_within(bars, bar, sizes[bar]) or _moved_within(bars, back, sizes[bar])
    is_borne_out = volume_rush(bars, bar) >= 4 and (sizes[bar] < np.log(1.45) or traded_through)
    return is_far_out(sizes[bar], usual) and not is_borne_out


def _split_or_jump(bars: dict[str, Floats], moves: Floats, bar: int, usual: float) -> Jump:
    """A split leaves an ordinary day's move once its ratio is taken out, and ordinary days after it."""
    size, is_fall = abs(moves[bar]), moves[bar] < 0
    nearest = float(_SPLITS[np.abs(np.log(_SPLITS) - size).argmin()])
    ratio = nearest if is_fall else 1 / nearest
    miss = abs(size - np.log(nearest))
    # After a split the same money trades `ratio` times the shares. A crash or a bid brings far more.
    is_rushed = volume_rush(bars, bar) > 4 * max(ratio, 1)
    after = np.abs(moves[bar + 1 : bar + 6])
    is_shaken = len(after) < 3 or after.mean() > 1.2 * usual
    if nearest > 4:  # markets hardly ever move so far in one bar
        allowed = 4 * usual + 0.1
    elif nearest == 2 and is_shaken and usual > 0.03:  # wild before and wilder after, as around a crash
        allowed = 0.03
    else:
        allowed = min(4 * usual + 0.01 * (nearest - 1), 0.15)
    # A price that has stood still has many days' moves to make up.
    was_still = np.mean(moves[max(bar - _AROUND, 0) : bar] == 0) > 0.6 and bar > 5
    is_split = miss < allowed and not (is_rushed or was_still or _moved_within(bars, bar, size))
    return Jump("split", bar, True, ratio) if is_split else Jump("jump", bar, False)


def volume_rush(bars: dict[str, Floats], bar: int) -> float:
    """The bar's volume as a multiple of that before it, or 0 if that is not known."""
    if "volume" not in bars:
        return 0.0
    before = bars["volume"][max(bar - _AROUND, 0) : bar]
    before = before[before > 0]
    return float(np.nan_to_num(bars["volume"][bar]) / np.median(before)) if len(before) else 0.0


def _moved_within(bars: dict[str, Floats], bar: int, size: float) -> bool:
    """Whether the price traded its way through most of the move. A split comes between two bars."""
    if "high" not in bars or "low" not in bars:
        return False
    low, close, high = (bars[name][bar] for name in ("low", "close", "high"))
    return bool(0 < low <= close <= high and np.log(high / low) > size / 2)
