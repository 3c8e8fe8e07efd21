"""`Tone`: one text model for all symbols, taught by the return of the bar in which the text came."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar

import numpy as np
import pandas as pd

from hintfolio.arrays import Floats
from hintfolio.data.board import Board
from hintfolio.data.market import Market
from hintfolio.features.post_reactions import Periods, bar_returns, in_usual_moves
from hintfolio.hints.base import Hint
from hintfolio.learners.base import Explanation, Fit, Forecast, Learner, Subject, Task
from hintfolio.learners.text.common import board_of, strongest_words
from hintfolio.learners.text.corpus import Corpus
from hintfolio.learners.text.lexicon import Lexicon
from hintfolio.learners.text.prior import violation
from hintfolio.learners.text.regression import Beliefs, Model, Table, fit
from hintfolio.settings import Count, Positive, settings
from hintfolio.walkforward.schedule import WalkForward

_CANDIDATES = 20  # terms on each side that are spelled out for the explanation


@settings
class Tone(Learner):
    """Ridge regression from a bar's words and pairs of words to that bar's return, less the market's.

    The method is from Ke, Kelly & Xiu (2019). The score is the tone of a bar's posts, and is kept for `hold`
    bars unless newer posts come. Without posts it is 0. A larger `penalty` shrinks the words' weights more.
    """

    earns_trust: ClassVar[bool] = True

    hold: Count = 1
    penalty: Positive = 5.0
    schedule: WalkForward = field(default=WalkForward(52, 10, expanding=True, growth=0.15))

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
        news = _News.of(task, lexicon)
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
        explanations, forecasts = _explained(model, news, lexicon), {}
        for subject in task.subjects:
            scores = _held(np.tanh(news.by_bar(subject.market, moves)), self.hold)[subject.start :]
            forecasts[subject.market.symbol] = Forecast(scores[None], explanations, tone=scores)
        trust = pd.DataFrame(trusts, pd.DatetimeIndex(times), lexicon.leans.columns) if task.hints else None
        return Fit(forecasts, _violations(model, news.corpus, lexicon, task), trust)

    def _windows(
        self, news: _News, subjects: Sequence[Subject]
    ) -> Iterator[tuple[np.datetime64, slice, slice]]:
        """When each fit is made, the documents that train it, and those that it reads."""
        times, periods = news.periods.times, news.corpus.periods
        origin = min(news.period(market, self.origin(market)) for market in news.markets)
        start = min(news.period(s.market, max(s.start - self.hold + 1, 0)) for s in subjects)
        for train, test in self.schedule.windows(origin=origin, bars=len(times), delay=1, start=start):
            # Markets close at different hours, so only returns that ended on an earlier date are known.
            ended = np.searchsorted(times, times[test.start].astype("M8[D]"))
            first, last, *tested = np.searchsorted(
                periods, [train.start, ended, test.start, test.stop]
            ).tolist()
            yield times[test.start], slice(first, max(first, last)), slice(*tested)


@dataclass(frozen=True, eq=False)
class _News:
    """Every document, with the user's scores and the price's move in its bar."""

    corpus: Corpus
    markets: Sequence[Market]  # those with posts, in the order of the corpus
    periods: Periods
    rows: dict[str, tuple[np.ndarray, np.ndarray]]  # by symbol: the period of each bar, and its documents
    moves: Floats  # (document,), in usual moves
    scores: pd.DataFrame  # document x score

    @classmethod
    def of(cls, task: Task, lexicon: Lexicon) -> _News:
        every = [subject.market for subject in task.everyone]
        periods = Periods.of(every)
        relative, mean = periods.less_the_market([bar_returns(market) for market in every])
        posted = [
            (m, m.board, at, own) for m, at, own in zip(every, periods.rows, relative, strict=True) if m.board
        ]
        markets, boards, at, relative = map(list, zip(*posted, strict=True))
        corpus = Corpus.of(boards, at, lexicon.leans)
        sizes = np.bincount(corpus.owners, minlength=len(boards))
        documents = np.split(np.argsort(corpus.owners, kind="stable"), sizes.cumsum()[:-1])
        moves = np.empty(len(corpus.bars))
        for market, own, rows, returns in zip(markets, documents, at, relative, strict=True):
            moves[own] = in_usual_moves(returns, market)[corpus.bars[own]]
            if len(general := own[corpus.is_general[own]]):
                moves[general] = in_usual_moves(np.append(np.nan, mean[rows[1:]]), market)[
                    corpus.bars[general]
                ]
        # Every symbol has a period's posts about the whole market, and they teach once.
        general = np.flatnonzero(corpus.is_general & ~np.isnan(moves))
        moves[general[1:][np.diff(corpus.periods[general]) == 0]] = np.nan
        by_symbol = {m.symbol: own for m, own in zip(markets, zip(at, documents, strict=True), strict=True)}
        return cls(corpus, markets, periods, by_symbol, moves, _scores(corpus, boards, documents))

    def period(self, market: Market, bar: int) -> int:
        return int(self.rows[market.symbol][0][min(bar, len(market) - 1)])

    def table(self, documents: slice) -> Table:
        """Views, and no copies: the fits' windows overlap."""
        terms = self.corpus.terms
        edges = terms.indptr[documents.start : documents.stop + 1]
        entries = slice(edges[0], edges[-1])
        rows = (edges - edges[0], terms.indices[entries], terms.data[entries])
        return Table(rows, self.corpus.leans[documents], self.scores.to_numpy(float)[documents])

    def by_bar(self, market: Market, values: Floats) -> Floats:
        """The sum of the `values` of each bar's documents, or NaN where it has none."""
        own = self.rows[market.symbol][1]
        bars, sums = self.corpus.bars[own], np.full(len(market), np.nan)
        sums[bars] = np.bincount(bars, values[own])[bars]
        return sums


def _scores(corpus: Corpus, boards: Sequence[Board], documents: Sequence[np.ndarray]) -> pd.DataFrame:
    """A bar's scores go with the first of its documents."""
    names = list(boards[0].scores)
    scores = np.full((len(corpus.bars), len(names)), np.nan)
    for board, own in zip(boards, documents, strict=True) if names else ():
        bars, first = np.unique(corpus.bars[own], return_index=True)
        scores[own[first]] = np.column_stack([board.scores[name][bars] for name in names])
    return pd.DataFrame(scores, columns=names)


def _fit_and_read(
    train: Table, moves: Floats, test: Table, beliefs: Beliefs, penalty: float
) -> tuple[Model, Floats]:
    model = fit(train, moves, beliefs, penalty)
    return model, model(test)


def _held(tone: Floats, hold: int) -> Floats:
    """At each bar the latest tone, if that is fewer than `hold` bars old, or else 0."""
    bars = np.arange(len(tone))
    latest = np.maximum.accumulate(np.where(np.isnan(tone), 0, bars))
    return np.nan_to_num(np.where(bars - latest < hold, tone[latest], 0.0))


def _explained(model: Model, news: _News, lexicon: Lexicon) -> tuple[Explanation, ...]:
    order = np.argsort(pulls := model.scales * model.weights)
    terms = np.union1d(order[:_CANDIDATES], order[-_CANDIDATES:])
    tables = strongest_words(pd.Series(pulls[terms], [news.corpus.spelled(term) for term in terms], float))
    inputs = tuple(zip([*lexicon.leans, *news.scores], model.slopes.tolist(), strict=True))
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
