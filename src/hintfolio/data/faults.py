"""The faults that one symbol's bars and posts can show."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hintfolio.arrays import YEAR, Floats, Times
from hintfolio.data.jumps import Jump, find_jumps
from hintfolio.data.opens import bad_opens, off_scale, strays
from hintfolio.data.times import DAY, when

OthersMove = Callable[[np.datetime64], float]  # the usual log return of the other symbols on a bar

_STALE_BARS = 5
_OPEN_BARS = 40  # so many copied opens in a row are no coincidence
_SILENCE = 30 * DAY
_ACROSS_DAYS = "Positions are held through the gap. Fill it if the market was open."
_ACROSS_YEARS = "Nothing is held across a gap of over a year."
_MAY_BE_REAL = "That may be real. Check it against another source."


@dataclass(frozen=True)
class Case:
    """One place at which a fault shows."""

    kind: str
    time: np.datetime64
    message: str
    is_blocking: bool = False
    in_opens: bool = False  # then it matters only to trades that fill at the open


def price_faults(time: Times, bars: dict[str, Floats], others: OthersMove) -> list[Case]:
    """The faults in one symbol's bars, which are oldest first."""
    return [*_jumps(time, bars, others), *_calendar(time, bars), *_bar_faults(time, bars)]


def are_returns(close: Floats) -> bool:
    """Whether `close` holds returns, around 0 or around 1. A price stays near its last value; they do not."""
    if len(close) < 20 or close.min() > 1 or np.ptp(close[1:]) == 0 or np.ptp(close[:-1]) == 0:
        return False
    below_zero = np.mean(close <= 0)
    is_gross = not below_zero and abs(close.mean() - 1) < 0.03 and close.std() > 0.003
    if not (0.2 < below_zero < 0.8 or is_gross):
        return False
    sides = np.sign(close - np.median(close))
    return bool(np.mean(sides[1:] != sides[:-1]) > 0.35 and np.corrcoef(close[1:], close[:-1])[0, 1] < 0.4)


def _jumps(time: Times, bars: dict[str, Floats], others: OthersMove) -> Iterator[Case]:
    is_priced = (bars["close"] > 0) & np.isfinite(bars["close"])
    if not is_priced.all():  # such a price is a finding of its own, and the moves around it mean nothing
        for start, stop in _runs(is_priced, 2):
            yield from _jumps(
                time[start:stop], {name: values[start:stop] for name, values in bars.items()}, others
            )
        return
    for jump in find_jumps(bars):
        before, after = bars["close"][jump.bar - 1 : jump.bar + 1]
        # A split is one symbol's own. Had the others made the whole move too, they would share the fault.
        if jump.kind == "split" and 0.15 < others(time[jump.bar]) / np.log(after / before) < 0.7:
            jump = replace(jump, kind="jump", is_clear=False)
        move = f"goes from {before:.6g} to {after:.6g} on {when(time[jump.bar])}"
        yield Case(jump.kind, time[jump.bar], f"{move}{_meaning(jump)}", jump.is_clear)
    if "open" in bars:
        yield from _open_faults(time, bars)


def _open_faults(time: Times, bars: dict[str, Floats]) -> Iterator[Case]:
    stray, instead = strays(bars), 'or trade at the closes with `fill="next-close"`.'
    if stretch := off_scale(stray):
        ratio, first = np.exp(np.median(stray[stretch])), time[stretch.start]
        message = (
            f"has opens that are about {ratio:.3g} times its closes from {when(first)}, as when only the "
            f"closes are adjusted, or the units differ. Put both on one scale, {instead}"
        )
        yield Case("open-scale", first, message, is_blocking=True, in_opens=True)
        return
    for jump in bad_opens(bars, stray):
        opened, closed = bars["open"][jump.bar], bars["close"][jump.bar]
        cause = "an open in another unit" if jump.kind == "unit" else "a bad open"
        advice = f"That looks like {cause}. Mend it, {instead}" if jump.is_clear else _MAY_BE_REAL
        message = f"opens at {opened:.6g} on {when(time[jump.bar])}, and closes at {closed:.6g}. {advice}"
        yield Case(jump.kind, time[jump.bar], message, jump.is_clear, in_opens=True)


def _meaning(jump: Jump) -> str:
    if jump.kind == "split":
        split = f"{jump.ratio:.0f}-for-1" if jump.ratio > 1 else f"1-for-{1 / jump.ratio:.0f} reverse"
        return f", which looks like an unadjusted {split} split. Use adjusted prices."
    return {
        "spike": " and soon back, a spike that looks like a bad price. Mend or remove those rows.",
        "unit": ", which looks like a change of unit, as from pence to pounds. Put all prices in one unit.",
        "jump": f". {_MAY_BE_REAL}",
    }[jump.kind]


def _runs(mask: np.ndarray, least: int) -> list[tuple[int, int]]:
    """The start and stop of each run of at least `least` true values."""
    places = mask.nonzero()[0]
    if len(places) < least or not (places[least - 1 :] - places[: len(places) - least + 1] < least).any():
        return []
    starts, stops = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).T
    is_long = stops - starts >= least
    return list(zip(starts[is_long].tolist(), stops[is_long].tolist(), strict=True))


def _calendar(time: Times, bars: dict[str, Floats]) -> Iterator[Case]:
    """Bars that are missing, and bars that should be."""
    if len(time) < 3:
        return
    steps = np.diff(time.view(np.int64)).view("m8[us]")  # integers subtract and sort several times as fast
    step = np.sort(steps[:: len(steps) // 200 + 1].view(np.int64))
    usual = step[len(step) // 2].astype("m8[us]")
    is_weekend = (time.view(np.int64) // 86_400_000_000 + 3) % 7 >= 5  # day 0 was a Thursday
    # Holidays close a daily market for up to 11 days, and one with no weekends never closes.
    never_closes = np.count_nonzero(is_weekend) >= 0.25 * len(time)
    longest = 12 * DAY if usual >= DAY / 2 or not never_closes else DAY / 4
    longest = 3 * DAY if usual == DAY and never_closes else longest
    for bar in np.flatnonzero(steps > max(longest, 2.5 * usual)).tolist():
        span = f"has no bars between {when(time[bar])} and {when(time[bar + 1])}"
        yield Case("gap", time[bar], f"{span}. {_ACROSS_YEARS if steps[bar] > YEAR else _ACROSS_DAYS}")

    is_flat = np.append(False, bars["close"][1:] == bars["close"][:-1])
    filler = np.flatnonzero(is_weekend & is_flat)
    is_filled = len(filler) >= 4 and len(filler) > 0.4 * is_weekend.sum()
    if is_filled and is_flat[~is_weekend].sum() < 0.2 * (~is_weekend).sum():
        message = f"has {len(filler):,} weekend bars that only repeat a close, from {when(time[filler[0]])}"
        yield Case("weekend", time[filler[0]], f"{message}. Nobody could trade at them. Remove them.")
        time, is_flat = time[~is_weekend], is_flat[~is_weekend]
    for start, stop in _runs(is_flat, _STALE_BARS if usual >= DAY / 2 else 6 * _STALE_BARS):
        message = f"keeps one close for {stop - start + 1:,} bars from {when(time[start - 1])}"
        yield Case(
            "stale", time[start - 1], f"{message}. It may have been halted, or its prices filled forward."
        )

    now = pd.Timestamp.now("UTC").tz_localize(None).to_datetime64()
    volume = bars.get("volume", np.zeros(1))
    is_thin = usual >= DAY / 2 and len(volume) > 20 and volume[-1] < volume[-21:-1].min() / 4
    if time[-1] + min(usual, DAY) > now or is_thin:
        reason = "has very little volume" if is_thin else "has not ended yet in every time zone"
        message = f"ends with a bar that may be unfinished: {when(time[-1])} {reason}"
        yield Case("unfinished", time[-1], f"{message}. Remove it if it was saved before the close.")


def _bar_faults(time: Times, bars: dict[str, Floats]) -> Iterator[Case]:
    """Opens, highs and lows that were never traded."""
    close = bars["close"]
    if "open" in bars:
        opens = bars["open"]
        is_copy = np.abs(opens - close) <= 1e-9 * close
        is_copy[1:] |= np.abs(opens[1:] - close[:-1]) <= 1e-9 * close[1:]
        if runs := _runs(is_copy, min(_OPEN_BARS, max(len(close) - 1, 10))):
            start, last = time[runs[0][0]], time[runs[-1][1] - 1]
            count = sum(stop - start for start, stop in runs)
            message = (
                f"has opens that only repeat a close, on {count:,} bars from {when(start)} to {when(last)}. "
                "Such an open is a price that the decision saw, so by default those bars fill at their close."
            )
            yield Case("false-open", start, message)
    if "high" in bars and "low" in bars:
        outside = np.flatnonzero((close > bars["high"] * 1.001) | (close < bars["low"] * 0.999))
        if len(outside):
            message = (
                f"closes outside its low and high on {len(outside):,} bars, from {when(time[outside[0]])}"
            )
            yield Case("range", time[outside[0]], f"{message}. Check that all prices are adjusted alike.")


def post_faults(posted: Times | None, time: Times, has_others: bool) -> Iterator[Case]:
    """Posts that are absent, or that stop. `has_others`: some posts have no symbol, and may be this one's."""
    if posted is None:
        if not has_others:
            yield Case("no-posts", time[0], "has no posts. Check that the files spell it the same way.")
        return
    edges = np.r_[posted, max(time[-1], posted[-1])]
    silences = np.diff(edges)
    # A silence is long if it would hold many posts at this symbol's own pace.
    pace = (posted[-1] - posted[0]) / max(len(posted) - 1, 1)
    for post in np.flatnonzero(silences > max(_SILENCE, 20 * pace)).tolist():
        until = "until the data ends on" if post == len(posted) - 1 else "until"
        message = f"has no posts after {when(posted[post])} {until} {when(edges[post + 1])}"
        yield Case(
            "posts-stop", posted[post], f"{message}. If they were not collected, test only before that."
        )
