"""Every document in order of time, with what teaches `Tone`: the price's move in the document's bar."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hintfolio.arrays import Floats, Integers
from hintfolio.data.board import Board
from hintfolio.data.market import Market
from hintfolio.features.post_reactions import Periods, bar_returns, in_usual_moves
from hintfolio.learners.base import Task
from hintfolio.learners.text.corpus import Corpus, bars_with_posts
from hintfolio.learners.text.regression import Table


@dataclass(frozen=True, eq=False)
class Reactions:
    """Each bar's move, in usual moves. The arrays hold the bars of all markets with posts, end to end."""

    periods: Periods
    firsts: Mapping[str, int]  # by symbol, where its bars begin
    rows: Integers  # the period
    own: Floats  # less the market's
    general: Floats  # the market's

    @classmethod
    def of(cls, markets: Sequence[Market]) -> Reactions:
        periods = Periods.of(markets)
        relative, mean = periods.less_the_market([bar_returns(market) for market in markets])
        firsts, parts, first = {}, [], 0
        for market, rows, moves in zip(markets, periods.rows, relative, strict=True):
            if market.board:
                firsts[market.symbol], first = first, first + len(market)
                whole = np.append(np.nan, mean[rows[1:]])
                general = in_usual_moves(whole, market) if market.board.is_general.any() else whole * np.nan
                parts.append((rows, in_usual_moves(moves, market), general))
        return cls(periods, firsts, *map(np.concatenate, zip(*parts, strict=True)))

    def period(self, market: Market, bar: int) -> int:
        return int(self.rows[self.firsts[market.symbol] + min(bar, len(market) - 1)])


@dataclass(frozen=True, eq=False)
class News:
    """Arrays are by document."""

    corpus: Corpus
    reactions: Reactions
    markets: Sequence[Market]  # those with posts
    bars: Integers  # places among the reactions
    periods: Integers
    moves: Floats  # NaN where it must not teach
    documents: Integers  # places in the corpus
    scores: Floats  # (document, score)
    score_names: Sequence[str]

    @classmethod
    def of(cls, task: Task, lists: pd.DataFrame) -> News:
        every = [subject.market for subject in task.everyone]
        markets, boards = [m for m in every if m.board], [m.board for m in every if m.board]
        reactions = task.once(Reactions, lambda: Reactions.of(every))
        owners, bars, starts, _ = bars_with_posts(boards)
        bars += np.array(list(reactions.firsts.values()))[owners]
        corpus = _corpus(task, boards, lists, starts)
        found = np.column_stack([corpus.find(starts, general=False), corpus.find(starts, general=True)])
        order = np.argsort(reactions.rows[bars], kind="stable")
        places, is_general = np.nonzero(found[order] >= 0)
        bars, documents = bars[order][places], found[order][places, is_general]
        periods = reactions.rows[bars]
        moves = np.where(is_general, reactions.general[bars], reactions.own[bars])
        # A document teaches once, though the placebo may repeat it, and every symbol has those on the market.
        moves[pd.Series(np.where(is_general & ~np.isnan(moves), ~periods, documents)).duplicated()] = np.nan
        names = list(boards[0].scores)
        scores = np.empty((len(bars), len(names)))
        for column, name in enumerate(names):
            scores[:, column] = np.concatenate([board.scores[name] for board in boards])[bars]
        scores[1:][np.diff(bars) == 0] = np.nan  # a bar's scores go with the first of its documents
        return cls(corpus, reactions, markets, bars, periods, moves, documents, scores, names)

    def table(self, part: slice) -> Table:
        """It points into the corpus, which can take a gigabyte, and copies none of it."""
        terms, documents = self.corpus.terms, self.documents[part]
        rows = (terms.indptr[documents[:, None] + [0, 1]], terms.indices, terms.data)
        return Table(rows, self.corpus.leans[documents], self.scores[part])

    def by_bar(self, values: Floats) -> dict[str, Floats]:
        """By symbol, the sum of the `values` of each bar's documents, or NaN where it has none."""
        sums, firsts = np.full(len(self.reactions.rows), np.nan), self.reactions.firsts
        sums[self.bars] = np.bincount(self.bars, values)[self.bars]
        return dict(zip(firsts, np.split(sums, list(firsts.values())[1:]), strict=True))


def _corpus(task: Task, boards: Sequence[Board], lists: pd.DataFrame, starts: Integers) -> Corpus:
    """The last arm's, if it has these documents: the placebo only moves them about."""
    texts = [board.text for board in boards]
    known_texts, known_lists, known_starts, corpus = task.memo.get(Corpus, ([], None, None, None))
    if known_texts != texts or not lists.equals(known_lists) or not np.isin(starts, known_starts).all():
        corpus = Corpus.of(boards, lists)
        task.memo[Corpus] = (texts, lists, starts, corpus)
    return corpus
