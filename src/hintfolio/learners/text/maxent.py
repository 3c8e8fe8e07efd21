"""The maximum-entropy classifier: from a day's posts to the chance that the price rises."""

from collections.abc import Iterator
from dataclasses import field
from functools import partial
from itertools import islice
from typing import Annotated

import numpy as np
import pandas as pd
import pydantic

from hintfolio.arrays import Floats, Integers
from hintfolio.data.board import Board
from hintfolio.data.market import Market
from hintfolio.data.words import unit_length
from hintfolio.errors import InputError
from hintfolio.hints.base import Hint
from hintfolio.learners.base import Fit, Forecast, Learner, Subject, Task
from hintfolio.learners.text.common import board_of, strongest_words
from hintfolio.learners.text.gram import Documents
from hintfolio.learners.text.prior import Prior, violation
from hintfolio.learners.text.solver import walk
from hintfolio.settings import settings
from hintfolio.walkforward.schedule import WalkForward

_FITS_A_JOB = 1500
_LONGEST_WINDOW = 5000  # memory grows with its square
_TIE = 5e-7  # a score this small is within the solver's error of none


@settings
class MaxEnt(Learner):
    """L2 logistic regression on each bar's words: log(1 + count) at unit length, and a constant.

    `c` is the inverse strength of the penalty, as in scikit-learn. The score is 2 * P(up) - 1.
    """

    c: Annotated[float, pydantic.Field(ge=1e-3, le=100)] = 1.0
    schedule: WalkForward = field(default=WalkForward(52, 1, expanding=True, longest=1000))

    @property
    def reads_posts(self) -> bool:
        return True

    def origin(self, market: Market) -> int:
        return board_of(market, self).first

    def refusal(self, hint: Hint) -> str | None:
        return None if hint.belief.about == "words" else "MaxEnt reads words, so it takes only word hints"

    def learn(self, task: Task) -> Fit:
        prior = Prior.of(task.hints, task.seed) if task.hints else None
        plans = [self._plan(subject) for subject in task.subjects]
        phrases = prior.words if prior else ()
        boards = [board_of(subject.market, self).with_phrases(phrases) for subject in task.subjects]
        work = (
            job for own in zip(task.subjects, boards, plans, strict=True) for job in self._jobs(*own, prior)
        )
        outputs = iter(list(task.runner.run(work, sum(map(len, plans)))))
        forecasts, models = {}, []
        for subject, board, plan in zip(task.subjects, boards, plans, strict=True):
            *by_job, pulls = zip(*islice(outputs, len(plan)), strict=True)
            log_odds, usual = (np.concatenate(part)[subject.start - len(subject.market) :] for part in by_job)
            # What all documents share has just learned the bar's own return, and would pass for reading.
            scores, tone = np.tanh(log_odds / 2), np.tanh((log_odds - usual) / 2).round(6)
            tone[board.words[subject.start :] == 0] = 0
            scores[np.abs(scores) < _TIE] = 0
            vocabulary = pd.Index(board.vocabulary, dtype=object, copy=False)
            weights = pd.Series(pulls[-1], vocabulary)
            models.append(prior.weights(weights) if prior else weights)
            forecasts[subject.market.symbol] = Forecast(scores[None], strongest_words(models[-1]), tone=tone)
        violations = {hint.name: violation(hint, task.seed, models) for hint in task.watched}
        return Fit(forecasts, violations)

    def _plan(self, subject: Subject) -> list[Integers]:
        """The windows, cut into jobs."""
        origin, bars = self.origin(subject.market), len(subject.market)
        windows = self.schedule.table(origin=origin, bars=bars, delay=subject.delay, start=subject.start)
        if (length := windows[-1, 1] - windows[-1, 0]) > _LONGEST_WINDOW:
            raise InputError(
                f"MaxEnt trains on at most {_LONGEST_WINDOW:,} bars at a time, and {subject.market.symbol} "
                f"would need {length:,}. Shorten the schedule's window, as with longest=1000."
            )
        return [windows[start : start + _FITS_A_JOB] for start in range(0, len(windows), _FITS_A_JOB)]

    def _jobs(
        self, subject: Subject, board: Board, plan: list[Integers], prior: Prior | None
    ) -> Iterator[partial]:
        for windows in plan:
            bars = slice(windows[0, 0], windows[-1, 3])
            days = np.flatnonzero(board.words[bars])
            words = unit_length(board.rearranged(bars.start + days).counts)
            plain = Documents(words, words, np.zeros(len(days)))
            documents = prior.documents(words, board.vocabulary) if prior else plain
            sides = np.sign(np.nan_to_num(subject.returns[bars]))
            yield partial(_fit_windows, documents, days, sides, windows - bars.start, self.c)


def _fit_windows(
    documents: Documents, days: Integers, sides: Floats, windows: Integers, c: float
) -> tuple[Floats, Floats, Floats]:
    """As `walk`, but for the last fit's sum of documents in place of their coefficients."""
    log_odds, usual, coefficients = walk(documents, days, sides, windows, c)
    return log_odds, usual, coefficients @ documents.words
