"""`Auto`: an earned mix of every learner that the data allows."""

from dataclasses import field, replace
from functools import partial
from typing import ClassVar, Self

import numpy as np

from hintfolio.data.market import Market
from hintfolio.errors import InputError
from hintfolio.features.lengths import default_bars
from hintfolio.features.own import Features
from hintfolio.features.post_scores import PostScores, score_names
from hintfolio.features.prices import Trends
from hintfolio.features.volatility import decayed_sum, recent_volatility, typical_move
from hintfolio.hints.base import Hint
from hintfolio.hints.copying import altered
from hintfolio.learners.base import Fit, Forecast, Learner, Subject, Task
from hintfolio.learners.bayes.learner import ALL_HISTORY, Bayes
from hintfolio.learners.mix import with_trust
from hintfolio.learners.mixing import Member, Mixture, first_bar_or_never
from hintfolio.learners.net.learner import Hidden, Net
from hintfolio.learners.net.light import LightNet
from hintfolio.learners.rules.learner import Rules
from hintfolio.learners.text.common import board_of
from hintfolio.learners.text.maxent import MaxEnt
from hintfolio.learners.text.tone import Tone
from hintfolio.settings import Count, Several, settings
from hintfolio.walkforward.schedule import WalkForward

# Quick edges die sooner than slow ones, so the records can move to a smoothed copy of the positions.
_SLOW_DAYS = 4.0
_USUAL_SIZE = 0.8  # of a full position at ordinary volatility, which leaves room to grow in calm times
_STEEPNESS, _FAINT = 0.72, 0.1  # forecasts that are usually fainter than this stay small
_WORDS = MaxEnt(schedule=WalkForward(52, 5, expanding=True, longest=1000))  # daily refits earn no more
_NET_GROWTH, _NET_RATE, _NET_DECAY = 0.3, 0.02, 0.001


@settings
class Auto(Learner):
    """`Bayes` and a committee of networks, with the text and rule learners where there are posts or volume.

    Each is weighted by its own record so far. `features`, `schedule` and `pooled` are those of the first two,
    and `hidden`, `epochs` and `committee` those of the networks.
    """

    gives_positions: ClassVar[bool] = True
    earns_trust: ClassVar[bool] = True

    hidden: Hidden = 8
    epochs: Count = 80
    committee: Count = 2
    features: Features = field(default_factory=lambda: (Trends(),))
    schedule: WalkForward = ALL_HISTORY
    pooled: bool = True

    @property
    def parts(self) -> tuple[Bayes, Net, Tone, MaxEnt]:
        """The learners that take hints."""
        growth = max(self.schedule.growth, _NET_GROWTH) if self.schedule.expanding else 0
        sizes = self.hidden, self.epochs, self.committee, self.features, replace(self.schedule, growth=growth)
        net = LightNet(*sizes, pooled=self.pooled, damped=True, rate=_NET_RATE, decay=_NET_DECAY)
        return Bayes(self.features, self.schedule, self.pooled), net, Tone(), _WORDS

    @property
    def reads_posts(self) -> bool:
        return True

    @property
    def size(self) -> int:
        return 9

    def origin(self, market: Market) -> int:
        return self._leader(market).origin(market)

    def first_bar(self, market: Market) -> int:
        """With posts the test starts when the text learner can, and the others join when they are ready."""
        return self._leader(market).first_bar(market)

    def _leader(self, market: Market) -> Learner:
        return self.parts[0 if market.board is None else 2]

    def _with_post_scores(self, task: Task) -> Self:
        """With the numeric columns of the posts among the inputs."""
        markets = [subject.market for subject in task.everyone]
        if not (names := score_names(markets)):
            return self
        known = {name for feature in self.features for name in feature.inputs(task.subjects[0].market)}
        added = [name for name in names if name not in known]
        return altered(self, features=(*self.features, PostScores(added))) if added else self

    def refusal(self, hint: Hint) -> str | None:
        return None

    def learn(self, task: Task) -> Fit:
        about_words = [hint.name for hint in task.hints + task.watched if hint.belief.about == "words"]
        has_posts = any(subject.market.board for subject in task.subjects)
        if about_words and not has_posts:
            raise InputError(f'The hint "{about_words[0]}" is about words. Pass `posts` and `calendar`.')
        reader = task.once((id(self), self), lambda: self._with_post_scores(task))
        bayes, net, tone, words = reader.parts
        member = partial(Member, hints=task.hints)
        # Models of single symbols err in other ways than the pooled one, and need refitting only seldom.
        separate = [altered(bayes, schedule=net.schedule, pooled=False)] if self.pooled else []
        # Members that `grow` pay only among many symbols, where the records soon mend a wrong prior.
        members = (
            member("bayes", bayes, 1.0),
            member("slow bayes", bayes, 0.04, smoothing=_SLOW_DAYS, grows=True),
            *(member("separate bayes", own, 0.04, grows=True) for own in separate),
            member("net", net, 0.04, grows=True),
            member("tone", tone, 0.3),
            member("words", with_trust(words, task), 0.15),
            member("rules", (_RulesWithPosts if has_posts else Rules)(committee=8), 0.02),
            member("cash", _Cash(self.parts), 0.05),
        )
        mixture = Mixture.of(self, members, task)
        if task.trading.allocated != "equal":
            return mixture.earned(task, self.pooled)
        # A size depends on the earlier positions, wherever the test starts.
        whole = tuple(replace(subject, start=self.first_bar(subject.market)) for subject in task.subjects)
        fit = mixture.earned(replace(task, subjects=whole), self.pooled)
        forecasts = {
            s.market.symbol: _at_steady_risk(fit.forecasts[s.market.symbol], s, task) for s in task.subjects
        }
        return replace(fit, forecasts=forecasts)


def _at_steady_risk(forecast: Forecast, subject: Subject, task: Task) -> Forecast:
    """Positions against their own usual size, and smaller while volatility is high.

    The other allocations steady the whole book's risk, and equal shares do not.
    """
    market, tested = subject.market, slice(subject.start - len(subject.market), None)
    year = float(default_bars(250, market.time, fewest=12))
    usual = np.sqrt(decayed_sum(forecast.score**2, year) / decayed_sum(np.ones(len(forecast.score)), year))
    calm = typical_move(market, default_bars(500, market.time, fewest=60)) / recent_volatility(market)
    members = (
        np.tanh(forecast.members * _STEEPNESS / (usual + _FAINT))[:, tested] * _USUAL_SIZE * calm[tested]
    )
    return replace(
        forecast,
        members=members.clip(-1, 1).clip(*task.limits).astype(np.float32),
        weights=None if forecast.weights is None else forecast.weights[:, tested],
        tone=None if forecast.tone is None else forecast.tone[tested],
    )


@settings
class _RulesWithPosts(Rules):
    """Only for symbols that have posts, or a symbol's first post would change earlier scores."""

    def origin(self, market: Market) -> int:
        return board_of(market, self).first


@settings
class _Cash(Learner):
    """Nothing is held, from the first bar at which any of `beside` can hold something."""

    beside: Several[Learner]

    def first_bar(self, market: Market) -> int:
        return min(first_bar_or_never(learner, market) for learner in self.beside)

    def learn(self, task: Task) -> Fit:
        return Fit.of_rule(lambda market: np.zeros(len(market)), task.subjects)
