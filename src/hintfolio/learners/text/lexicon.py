"""Word hints as `Tone` takes them.

The words that a hint gives a side are one input, their net count, so that a list of thousands has one weight
to learn. A claim that some words score nothing, alike or opposite ties their own weights.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array

from hintfolio.arrays import Integers
from hintfolio.hints.base import Hint
from hintfolio.hints.words import BULLISH_SCORE
from hintfolio.learners.text.prior import Prior, claims_of


@dataclass(frozen=True, eq=False)
class Lexicon:
    leans: pd.DataFrame  # word x hint: 1 for a bullish word at the hint's default weight
    ties: csr_array  # (claim, word)

    @classmethod
    def of(cls, hints: Sequence[Hint], seed: int) -> Lexicon:
        if not hints:
            return cls(pd.DataFrame(index=pd.Index([], dtype=object)), csr_array((0, 0)))
        claims, targets, weights, words = claims_of(hints, seed)
        priors = {hint.name: Prior.of([hint], seed) for hint in hints}
        leans = pd.DataFrame({name: pd.Series(prior.mean, prior.words) for name, prior in priors.items()})
        ties = csr_array(diags_array(np.sqrt(weights)) @ claims)[np.flatnonzero(targets == 0)]
        return cls(leans.reindex(words).fillna(0.0) / np.arctanh(BULLISH_SCORE), ties)

    def ties_among(self, terms: Integers, width: int) -> csr_array:
        """The ties as (claim, term), given each word's term."""
        return self.ties @ csr_array(
            (np.ones(len(terms)), (np.arange(len(terms)), terms)), (len(terms), width)
        )
