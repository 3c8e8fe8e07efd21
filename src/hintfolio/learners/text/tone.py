"""`Tone`: one text model for all symbols, taught by the return of the bar in which the text came."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import field
from functools import partial
from typing import ClassVar

import numpy as np
import pandas as pd

from hintfolio.arrays import Floats
from hintfolio.compiled import compiled
from hintfolio.data.market import Market
from hintfolio.hints.base import Hint
from hintfolio.learners.base import Explanation, Fit, Forecast, Learner, Subject, Task
from hintfolio.learners.text.common import board_of, strongest_words
from hintfolio.learners.text.corpus import Corpus
from hintfolio.learners.text.lexicon import Lexicon
from hintfolio.learners.text.news import News
from hintfolio.learners.text.prior import violation
from hintfolio.learners.text.regression import Beliefs, Model, Table, fit
from hintfolio.settings import Count, Positive, settings
from hintfolio.walkforward.schedule import WalkForward

_CANDIDATES = 30  # terms on each side that are spelled out for the explanation


@settings
class Tone(Learner):
    """Ridge regression from a bar's words and pairs of words to that bar's return, less the market's.

    The method is from Ke, Kelly & Xiu (2019). The score is the tone of a bar's posts, and is kept for `hold`
    bars unless newer posts come. Without posts it is 0. A larger `penalty` shrinks the words' weights more.
    """

    earns_trust: ClassVar[bool] = True

    hold: Count = 1
    penalty: Positive = 10.0
    schedule: WalkForward = field(default=WalkForward(52, 10, expanding=True, growth=0.25))

    @property
    def reads_posts(self) -> bool:
        return True

    def origin(self, market: Market) -> int:
        return board_of(market, self).opened

    def first_bar(self, market: Market) -> int:
        """The other symbols' posts warm it up, so a symbol's first post can be scored."""
        return max(super().first_bar(market), board_of(market, self).first)

    def refusal(self, hint: Hint) -> str | None:
        return None if hint.belief.about == "words" else "Tone reads words, so it takes only word hints"

    def learn(self, task: Task) -> Fit:
        lexicon = Lexicon.of(task.hints, task.seed)
        news = News.of(task, lexicon.leans)
        ties = lexicon.ties_among(news.corpus.listed, news.corpus.terms.shape[1])
        beliefs = Beliefs(ties, task.trust)
        times, trains, tests = zip(*self._windows(news, task.subjects), strict=True)
        work = (
            partial(
                _fit_and_read, news.table(train), news.moves[train], news.table(test), beliefs, self.penalty
            )
            for train, test in zip(trains, tests, strict=True)
        )
        moves, trusts = np.zeros(len(news.moves)), []
        for test, (model, read) in zip(tests, task.runner.run(work, len(tests)), strict=True):
            moves[test] = read
            trusts.append(model.trust)
        explanations, tones = _explained(model, news, lexicon), news.by_bar(moves)
        forecasts = {}
        for subject in task.subjects:
            scores = _held(tones[subject.market.symbol], self.hold)[subject.start :]
            forecasts[subject.market.symbol] = Forecast(scores[None], explanations, tone=scores)
        trust = pd.DataFrame(trusts, pd.DatetimeIndex(times), lexicon.leans.columns) if task.hints else None
        return Fit(forecasts, _violations(model, news.corpus, lexicon, task), trust)

    def _windows(
        self, news: News, subjects: Sequence[Subject]
    ) -> Iterator[tuple[np.datetime64, slice, slice]]:
        """When each fit is made, the documents that train it, and those that it reads."""
        times, periods = news.reactions.periods.times, news.periods
        origin = min(news.reactions.period(market, self.origin(market)) for market in news.markets)
        start = min(news.reactions.period(s.market, max(s.start - self.hold + 1, 0)) for s in subjects)
        for train, test in self.schedule.windows(origin=origin, bars=len(times), delay=1, start=start):
            # Markets close at different hours, so only returns that ended on an earlier date are known.
            ended = np.searchsorted(times, times[test.start].astype("M8[D]"))
            first, last, *tested = np.searchsorted(
                periods, [train.start, ended, test.start, test.stop]
            ).tolist()
            yield times[test.start], slice(first, max(first, last)), slice(*tested)


def _fit_and_read(
    train: Table, moves: Floats, test: Table, beliefs: Beliefs, penalty: float
) -> tuple[Model, Floats]:
    model = fit(train, moves, beliefs, penalty)
    return model, model(test)


@compiled
def _held(moves: Floats, hold: int) -> Floats:
    """Each move that is not NaN as a score, kept for `hold` bars or until the next. Other bars have 0."""
    scores, score, left = np.zeros(len(moves)), 0.0, 0
    for bar, move in enumerate(moves):
        if not np.isnan(move):
            score, left = np.tanh(move), hold
        scores[bar], left = score if left > 0 else 0.0, left - 1
    return scores


def _explained(model: Model, news: News, lexicon: Lexicon) -> tuple[Explanation, ...]:
    pulls = pd.Series(model.scales * model.weights)
    terms = pulls.nlargest(_CANDIDATES).index.union(pulls.nsmallest(_CANDIDATES).index)
    tables = strongest_words(pulls[terms].groupby(news.corpus.spelled).sum())
    inputs = tuple(zip([*lexicon.leans, *news.score_names], model.slopes.tolist(), strict=True))
    return tables + (Explanation("Word lists and scores", ("input", "weight"), inputs),) * bool(inputs)


def _violations(model: Model, corpus: Corpus, lexicon: Lexicon, task: Task) -> dict[str, float]:
    """How far the tone of each watched word, alone in a document, is from its claim."""
    if not task.watched:
        return {}
    words = Lexicon.of(task.watched, task.seed).leans.index
    leans = lexicon.leans.reindex(words, fill_value=0.0).to_numpy(float)
    own = np.append(model.weights, 0.0)[corpus.terms_of(words)]
    log_odds = pd.Series(2 * (own + leans @ model.slopes[: leans.shape[1]]), words)
    return {hint.name: violation(hint, task.seed, [log_odds]) for hint in task.watched}
