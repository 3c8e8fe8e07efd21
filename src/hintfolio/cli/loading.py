"""From flags to a study."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from hintfolio import readers
from hintfolio.account.terms import Trading
from hintfolio.cli.frames import column_roles as column_roles
from hintfolio.cli.frames import posts_from, prices_from, tables_from
from hintfolio.cli.options import Posts, Reading, Tables, Terms, Testing, given
from hintfolio.hints.base import Hint
from hintfolio.learners.base import Learner
from hintfolio.store.sources import columns_used
from hintfolio.study import Study


def study_from(
    files: Sequence[Path],
    reading: Reading,
    terms: Terms,
    testing: Testing,
    posts: Posts = Posts(),
    learner: Learner | None = None,
    tables: Tables = Tables(),
    hints: Sequence[Hint] = (),
) -> Study:
    trading, frames, board = Trading(**given(terms)), tables_from(tables, reading), posts_from(posts, reading)
    elsewhere = {name for frame in (*frames, board) if frame is not None for name in frame.columns}
    extra = [name for name in columns_used(learner, trading) if name not in elsewhere]
    # A hint may also speak of an input that a feature makes, so the file need not have these.
    optional = [name for name in columns_used(None, None, hints) if name not in elsewhere]
    return Study(
        prices_from(files, reading, extra, optional) if files else None,
        posts=board,
        calendar=posts.calendar,
        tables=frames,
        learner=learner,
        trading=trading,
        benchmark=_benchmark(testing.benchmark, reading),
        **given(replace(testing, benchmark=None)),
    )


def _benchmark(named: str | None, reading: Reading) -> pd.DataFrame | str | None:
    if named is None or not Path(named).is_file():
        return named
    return readers.read_prices(named, tz=reading.tz, encoding=reading.encoding)
