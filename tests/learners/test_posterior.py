"""The posterior against a plain sampler: draws from the prior, weighed by the data and the claims."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import ndtr

import hintfolio as hf
from hintfolio.features.base import Scaler
from hintfolio.learners.bayes.basis import basis
from hintfolio.learners.bayes.claims import Claims
from hintfolio.learners.bayes.posterior import SOFTNESS, posterior
from hintfolio.learners.bayes.prior import Prior
from hintfolio.learners.bayes.sums import Likelihood

DRAWS = 100_000


def sampled(rng, prior, claims, log_likelihood):
    """The mean of the weights, and the log evidence."""
    weights, chances = [], []
    for deviations, chance in zip(prior.deviations, prior.normal_chances, strict=True):
        draws = rng.standard_normal((DRAWS, len(deviations))) * deviations
        obeyed = np.exp(-((draws @ claims.precision) * draws).sum(axis=1) / 2)
        obeyed *= ndtr(
            (draws @ claims.rows.T - claims.lows) / (SOFTNESS * np.sqrt(claims.rows**2 @ deviations**2))
        ).prod(axis=1)
        weights.append(draws)
        chances.append(chance * obeyed / obeyed.sum())
    rules = (prior.rule_chances * claims.obedience(prior.rules, prior.sizes)).ravel()
    weights.append((prior.rules[:, None] * prior.sizes[:, None]).reshape(len(rules), -1))
    chances.append(prior.rule_chances.sum() * rules / rules.sum())
    weights, chances = np.concatenate(weights), np.concatenate(chances)
    chances = chances * np.exp(log_likelihood(weights))
    return chances @ weights / chances.sum(), np.log(chances.sum())


@pytest.mark.parametrize("rules_share", [1e-9, 0.5])
@pytest.mark.parametrize(
    ("hint", "slope"),
    [
        (hf.Monotonic("a"), 0.05),
        (hf.Monotonic("a"), -0.05),
        (hf.Odd(weight=0.05), 0.05),
        (hf.Range(0, 1), 0.0),
    ],
    ids=["obeyed", "contradicted", "equality", "range"],
)
def test_the_posterior_matches_a_plain_sampler(hint, slope, rules_share):
    rng = np.random.default_rng(0)
    inputs = rng.standard_normal((800, 2))
    functions, moves = 0.1 * basis(inputs.T).T, slope * inputs[:, 0] + rng.standard_normal(800)
    gram, shift = functions.T @ functions, functions.T @ moves
    prior = Prior.of(("a", "b"), rules_share, 1.0)
    claims = Claims.of(hint, hf.Sample(inputs[:12], ("a", "b")), Scaler(np.zeros(2), np.ones(2)), rng)
    fitted = posterior(Likelihood(gram[None], shift[None]), prior, [claims], np.array([[True]]))
    mean, evidence = sampled(rng, prior, claims, lambda w: w @ shift - ((w @ gram) * w).sum(axis=1) / 2)
    assert np.abs(mean).max() > 0.05
    assert_allclose(fitted.means[0, 0], mean, atol=0.02)
    assert fitted.evidence[0, 0] == pytest.approx(evidence, abs=0.15)


def test_without_hints_or_data_nothing_is_believed():
    prior = Prior.of(("trend1", "trend16", "carry"), 0.8, 1.0)
    nothing = Likelihood(np.zeros((1, 10, 10)), np.zeros((1, 10)))
    assert_allclose(posterior(nothing, prior, [], np.ones((1, 0), bool)).means, 0, atol=1e-12)
