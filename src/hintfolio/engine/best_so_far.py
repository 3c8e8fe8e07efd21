"""What a search would really have earned: each month, it holds the variant that had done best until then."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hintfolio.account.timeline import Timeline
from hintfolio.arrays import Floats, Integers
from hintfolio.data.spacing import bars_in
from hintfolio.engine.arm import Arm
from hintfolio.engine.leaderboard import Entry
from hintfolio.engine.placement import Held
from hintfolio.engine.plan import Plan

_PICK_EVERY_DAYS = 21


@dataclass(eq=False)
class Picker:
    """Sees the variants one by one, and keeps for each month the holdings of the one with the best t."""

    timeline: Timeline
    known: Integers  # by pick: how many rows had ended on an earlier day
    picks: tuple[Integers, ...]  # by symbol: the pick that each bar follows
    best_t: Floats  # by pick
    positions: Sequence[Floats]  # by symbol, as are the weights
    weights: Sequence[Floats]

    @classmethod
    def of(cls, timeline: Timeline) -> Picker:
        step, times = bars_in(_PICK_EVERY_DAYS, timeline.times), timeline.times
        known = np.searchsorted(times, times[::step].astype("M8[D]"))
        positions, weights = ([np.zeros(len(rows)) for rows in timeline.rows] for _ in range(2))
        picks = tuple(rows // step for rows in timeline.rows)
        return cls(timeline, known, picks, np.full(len(known), -np.inf), positions, weights)

    def consider(self, entry: Entry, arm: Arm) -> None:
        net = entry.difference.net
        sums, squares = (np.append(0.0, values.cumsum())[self.known] for values in (net, net**2))
        t = np.divide(sums, np.sqrt(squares), np.full(len(sums), -np.inf), where=squares > 0)
        if (leads := t > self.best_t).any():
            self.best_t[leads] = t[leads]
            for place, picks in enumerate(self.picks):
                np.copyto(self.positions[place], arm.book.positions[place], where=leads[picks])
                np.copyto(self.weights[place], arm.book.targets[place], where=leads[picks])

    def held(self, plan: Plan) -> dict[str, Held]:
        """The picks on the bars of `plan`, which may have more of them than the search had."""
        places, held = {symbol: place for place, symbol in enumerate(self.timeline.symbols)}, {}
        for market in (subject.market for subject in plan.subjects):
            positions, weights = np.zeros((2, len(market)))
            if (place := places.get(market.symbol)) is not None:
                _, own, searched = np.intersect1d(market.time, self.timeline.quotes[place].time, True, True)
                positions[own], weights[own] = self.positions[place][searched], self.weights[place][searched]
            held[market.symbol] = Held(0, positions, positions.clip(-1, 1), slice(0), weights)
        return held
