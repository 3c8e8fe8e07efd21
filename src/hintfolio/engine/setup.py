"""The data and settings that every question about a study shares."""

from dataclasses import KW_ONLY, field, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

import pandas as pd
import pydantic

from hintfolio import readers
from hintfolio.account.terms import Trading
from hintfolio.data.dataset import Data
from hintfolio.data.market import Stamps
from hintfolio.errors import InputError
from hintfolio.learners.base import Learner
from hintfolio.learners.strategy import as_learner
from hintfolio.settings import Several, settings
from hintfolio.walkforward.runner import Progress, Runner


@settings
class Setup:
    """`Study` documents these fields."""

    prices: Any = field(default=None, repr=False)
    _: KW_ONLY
    posts: Any = field(default=None, repr=False)
    calendar: str | None = None
    stamps: Stamps | None = None
    tables: Several[Any] = field(default=(), repr=False)
    instruments: Path | pd.DataFrame | None = field(default=None, repr=False)
    benchmark: Any = field(default=None, repr=False)
    learner: Annotated[Learner | None, pydantic.BeforeValidator(as_learner)] = None
    trading: Trading = field(default_factory=Trading)
    start: Any = None
    end: Any = None
    seed: int = 0
    jobs: int | None = None
    scheduler: str | None = None
    tried: Annotated[int, pydantic.Field(ge=0)] = 0
    trials: Path | None = None
    accept: Several[str] = ()
    progress: Progress | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.jobs == 0:
            raise InputError("jobs cannot be 0. Give a number of threads, or leave it out to use every core.")
        if self.posts is not None and self.calendar is None:
            raise InputError(
                "Posts need the exchange's calendar, to know which close each came before. "
                'Pass `calendar="XNYS"`.'
            )

    def varied(self, **changes: Any) -> Self:
        """The study with another learner, sizing or start, on the data that was already prepared."""
        twin = replace(self, **changes)
        vars(twin)["data"] = self.data
        return twin

    @cached_property
    def data(self) -> Data:
        """The checked markets up to `end`, with their posts and instruments."""
        if self.prices is None:
            raise InputError("This needs prices. Only `returns` can be evaluated without any.")
        given = self.instruments
        return Data.of(
            self.prices,
            self.posts,
            self.calendar,
            end=self.end,
            accept=self.accept,
            vocabulary=self.learner is None or self.learner.reads_words,
            run=Runner(self.jobs or -1).run,
            stamps=self.stamps,
            tables=[table for table in self.tables if table is not None],
            instruments=readers.read_instruments(given) if isinstance(given, Path) else given,
            fills_at_open=self.trading.fill in (None, "next-open"),
        )
