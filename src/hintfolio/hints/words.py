"""Hints about words and phrases, taught to the text learners as virtual documents."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
import pydantic
from numpy.typing import NDArray
from pydantic_core import ArgsKwargs

from hintfolio.errors import InputError, listed, unknown
from hintfolio.hints.base import Hint
from hintfolio.hints.examples import Examples
from hintfolio.hints.sample import Sample
from hintfolio.settings import Several, settings

BULLISH_SCORE = 0.9  # claimed of a document that is one bullish word and nothing else

_Words = Annotated[Several[str], pydantic.Field(min_length=1)]
_SIGNS = {"bullish": 1, "positive": 1, "bearish": -1, "negative": -1, "same": -1, "opposite": 1}
_PAIRED = ("same", "opposite")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)")


class Claim(NamedTuple):
    """score(`text`) + `sign` * score(`other`) = `score`. An empty text scores 0."""

    text: str
    score: float = 0.0
    other: str = ""
    sign: int = 1


@settings
class WordHint(Hint):
    """A belief about words or phrases. Subclass it and write `claims`."""

    about: ClassVar[Literal["inputs", "words"]] = "words"

    def __post_init__(self) -> None:
        from hintfolio.data.words import as_terms

        texts = [text for claim in self.claims() for text in (claim.text, claim.other or claim.text)]
        if not texts or not all(abs(claim.score) < 1 for claim in self.claims()):
            raise InputError(f'The hint "{self.name}" needs at least one claim, with scores inside -1 to 1.')
        if empty := [text for text, term in zip(texts, as_terms(texts), strict=True) if not term]:
            raise InputError(
                f'The hint "{self.name}" names "{empty[0]}", which holds no word, cashtag or '
                "emoji. Leave it out."
            )

    @abstractmethod
    def claims(self) -> Sequence[Claim]:
        """What is believed, as scores of virtual documents."""

    def examples(self, sample: Sample, rng: np.random.Generator) -> Examples:
        texts, scores, others, signs = zip(*self.claims(), strict=True)
        # The controls act on the second document, so that is where the claim's own text goes.
        return Examples(_documents(others, signs), _documents(texts, 1), 1, 1, *[np.array(scores)] * 2)


@settings
class _OfWords(WordHint):
    words: _Words

    @pydantic.model_validator(mode="before")
    @classmethod
    def _one_by_one(cls, given: Any) -> Any:
        return ArgsKwargs((given.args,), given.kwargs) if len(getattr(given, "args", ())) > 1 else given

    def _quoted(self) -> str:
        return listed([f'"{word}"' for word in self.words], 3)

    def _pairs(self) -> list[tuple[str, str]]:
        if len(self.words) < 2:
            raise InputError(f"{type(self).__name__} needs at least two words.")
        return list(combinations(self.words, 2))


@settings
class Bullish(_OfWords):
    """Each of `words` comes before a rise: `Bullish("upgrade", "beat")`."""

    def claims(self) -> Sequence[Claim]:
        return [Claim(word, BULLISH_SCORE) for word in self.words]

    def in_words(self) -> str:
        return f"it is good news to read {self._quoted()}"


@settings
class Bearish(_OfWords):
    """Each of `words` comes before a fall."""

    def claims(self) -> Sequence[Claim]:
        return [Claim(word, -BULLISH_SCORE) for word in self.words]

    def in_words(self) -> str:
        return f"it is bad news to read {self._quoted()}"


@settings
class Synonyms(_OfWords):
    """All of `words` mean the same, so what is learned of one holds for the others."""

    def claims(self) -> Sequence[Claim]:
        return [Claim(word, other=other, sign=_SIGNS["same"]) for word, other in self._pairs()]

    def in_words(self) -> str:
        return f"the words {self._quoted()} mean the same"


@settings
class Opposites(_OfWords):
    """The two `words` mean the opposite of each other."""

    def claims(self) -> Sequence[Claim]:
        if len(self.words) != 2:
            raise InputError(f"Opposites takes two words, not {len(self.words)}. Give a hint for each pair.")
        return [Claim(word, other=other, sign=_SIGNS["opposite"]) for word, other in self._pairs()]

    def in_words(self) -> str:
        return f"the words {self._quoted()} are opposites"


@settings
class WordList(WordHint):
    """A file of rows such as `soar,bullish`, `plunge,bearish`, `soar,same,surge` and `buy,opposite,sell`.

    "positive", "negative" or a number also says which way a word leans; 0 says nothing. A dictionary with
    the columns Word, Positive and Negative, as Loughran and McDonald's has, is read by those.
    """

    path: Annotated[str, pydantic.BeforeValidator(lambda path: str(Path(path).expanduser().absolute()))]
    encoding: str | None = None

    def claims(self) -> Sequence[Claim]:
        return self._read

    def in_words(self) -> str:
        return f"words lean as {Path(self.path).name} says"

    @cached_property
    def _read(self) -> tuple[Claim, ...]:
        from hintfolio.readers import read_words

        rows = read_words(self.path, encoding=self.encoding)[["word", "claim", "other", "place"]]
        claims = (claim for row in rows.itertuples(index=False) for claim in _claims_of(*row))
        # A row that is there twice is one belief, not a stronger one.
        return tuple(dict.fromkeys(claims))


def _claims_of(word: str, kind: str, other: str, where: str) -> list[Claim]:
    if not word or not kind or (kind in _PAIRED and not other):
        raise InputError(f'{where}: write a word and its claim, as in "soar,bullish" or "soar,same,surge".')
    if kind in _PAIRED:
        return [Claim(word, other=other, sign=_SIGNS[kind])]
    if kind in _SIGNS:
        return [Claim(word, _SIGNS[kind] * BULLISH_SCORE)]
    if not _NUMBER.fullmatch(number := kind.replace(",", ".")):
        raise unknown("claim", kind, _SIGNS, where=where)
    return [Claim(word, float(np.sign(float(number))) * BULLISH_SCORE)] if float(number) else []


def _documents(texts: Sequence[str], signs: Sequence[int] | int) -> NDArray[Any]:
    """Virtual documents. One with the sign -1 has its words taken away, and so the opposite score."""
    documents = np.empty(len(texts), [("text", object), ("sign", float)])
    documents["text"], documents["sign"] = texts, signs
    return documents
