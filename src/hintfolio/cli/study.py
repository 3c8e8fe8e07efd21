"""`run` and `compare`."""

from dataclasses import replace
from typing import Literal

from hintfolio.cli.options import (
    Files,
    Hints,
    Learning,
    Machines,
    Posts,
    Reading,
    Tables,
    Terms,
    Testing,
    given,
)
from hintfolio.cli.output import Output, progress_bar
from hintfolio.cli.saved import AllowCode, names_a_study, run_again


def run(
    files: Files,
    /,
    *,
    hints: Hints = None,
    trust: Literal["earned", "fixed"] | None = None,
    allow_code: AllowCode = False,
    reading: Reading = Reading(),
    posts: Posts = Posts(),
    tables: Tables = Tables(),
    learning: Learning = Learning(),
    terms: Terms = Terms(),
    testing: Testing = Testing(),
    machines: Machines = Machines(),
    output: Output = Output(),
) -> None:
    """Learn a strategy, and test whether its timing is real. Given a study.toml, run that again.

    Parameters
    ----------
    trust
        Mix the hinted learner with the plain one by their results so far (the default), or just train with
        the hints.
    """
    from hintfolio.cli.loading import study_from
    from hintfolio.cli.specs import hints_from, learner_from

    if names_a_study(files, reading, posts, tables, learning, hint=hints, trust=trust):
        run_again(files[0], None, allow_code, terms, testing, machines, output)
        return
    output.check()
    beliefs = hints_from(hints)
    study = study_from(files, reading, terms, testing, posts, learner_from(learning, "auto"), tables, beliefs)
    with progress_bar() as progress:
        result = replace(study, progress=progress, **given(machines)).run(*beliefs, trust=trust or "earned")
    output.deliver(result)


def compare(
    files: Files,
    /,
    *,
    hints: Hints = None,
    allow_code: AllowCode = False,
    reading: Reading = Reading(),
    posts: Posts = Posts(),
    tables: Tables = Tables(),
    learning: Learning = Learning(),
    terms: Terms = Terms(),
    testing: Testing = Testing(),
    machines: Machines = Machines(),
    output: Output = Output(),
) -> None:
    """Test whether a belief improves a learned strategy after costs."""
    from hintfolio.cli.loading import study_from
    from hintfolio.cli.specs import hints_from, learner_from

    if names_a_study(files, reading, posts, tables, learning, hint=hints):
        run_again(files[0], "compare", allow_code, terms, testing, machines, output)
        return
    output.check()
    beliefs = hints_from(hints)
    study = study_from(files, reading, terms, testing, posts, learner_from(learning, "auto"), tables, beliefs)
    with progress_bar() as progress:
        result = replace(study, progress=progress, **given(machines)).compare(*beliefs)
    output.deliver(result)
