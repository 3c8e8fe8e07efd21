"""From flags to studies."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from hintfolio import readers
from hintfolio.account.terms import Trading
from hintfolio.cli.frames import column_roles as column_roles
from hintfolio.cli.frames import posts_from, prices_from, tables_from
from hintfolio.cli.options import Posts, Reading, Tables, Terms, Testing, given
from hintfolio.learners.base import Learner
from hintfolio.store.sources import columns_used
from hintfolio.study import Study


def study_from(
    files: Sequence[Path],
    reading: Reading,
    terms: Terms,
    testing: Testing,
    posts: Posts | None = None,
    learner: Learner | None = None,
    tables: Tables = Tables(),
) -> Study:
    trading, posts = Trading(**given(terms)), posts or Posts()
    frames = tables_from(tables, reading)
    extra = [name for name in columns_used(learner, trading) if not any(name in frame for frame in frames)]
    prices = prices_from(files, reading, extra=extra)
    return Study(
        prices,
        posts=posts_from(posts, reading),
        calendar=posts.calendar,
        tables=frames,
        learner=learner,
        trading=trading,
        **given(testing) | {"benchmark": benchmark_from(testing.benchmark, reading)},
    )


def benchmark_from(named: str | None, reading: Reading) -> pd.DataFrame | str | None:
    if named is None or not Path(named).is_file():
        return named
    return readers.read_prices(named, tz=reading.tz, encoding=reading.encoding)
