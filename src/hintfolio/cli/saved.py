"""The commands on a saved study: `signal`, `audit`, and running it again."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from hintfolio.cli.options import Machines, Terms, Testing, given
from hintfolio.cli.output import Json, Output, complain, progress_bar
from hintfolio.errors import InputError

StudyFile = Annotated[Path, Parameter(help="A study.toml, or the folder that has one.")]
AllowCode = Annotated[bool, Parameter(help="Let a study.toml run the functions and classes that it names.")]


def signal(
    study: StudyFile,
    /,
    *,
    asof: str | None = None,
    capital: float | None = None,
    held: Path | None = None,
    no_log: bool = False,
    accept: list[str] | None = None,
    allow_code: AllowCode = False,
    json: Json = False,
    machines: Machines = Machines(),
) -> int:
    """Print what to hold of each symbol. The exit status is 3 if any symbol's data is stale.

    Parameters
    ----------
    asof
        Give the signal of this date, including its bar.
    capital
        The account's worth. It gives each holding in money and in whole units.
    held
        A file of the symbols and units that you hold now. It gives the orders to place.
    no_log
        Leave the log of signals alone.
    accept
        A new finding of the data checks that you vouch for, such as split:AAPL.
    """
    from hintfolio.saved_study import load_study

    saved = load_study(study, allow_code=allow_code)
    vouched = (*saved.study.accept, *(accept or ()))
    with progress_bar() as progress:
        signals = saved.signal(
            asof,
            log=not no_log,
            capital=capital,
            held=held,
            accept=vouched,
            progress=progress,
            **given(machines),
        )
    Output(json=json).deliver(signals)
    if signals.stale:
        symbol, reason = next(iter(signals.stale.items()))
        more = f" In all, {len(signals.stale):,} symbols are stale." if len(signals.stale) > 1 else ""
        complain(f"No position for {symbol}: {reason}.{more} Update the data, or name a day with --asof.")
    return 3 if signals.stale else 0


def audit(
    study: StudyFile, /, *, allow_code: AllowCode = False, json: Json = False, machines: Machines = Machines()
) -> int:
    """Name any feature, hint or learner that lets the future change the past. If one does, exit with 2."""
    from hintfolio.saved_study import load_study

    found = load_study(study, allow_code=allow_code).audit(**given(machines))
    Output(json=json).deliver(found)
    if found.faults:
        complain(found.faults[0].message)
    return 0 if found.passed else 2


def names_a_study(files: list[Path], *groups: Any, **flags: Any) -> bool:
    """Whether `files` is a saved study. If so, it settles the `groups` and `flags`, and they are refused."""
    studies = [file for file in files if file.suffix.lower() == ".toml" or (file / "study.toml").is_file()]
    if not studies:
        return False
    if len(files) > 1:
        raise InputError(
            f"{studies[0]} names its own data, so it goes alone. Edit its paths to use other files."
        )
    passed = [name for group in groups for name in given(group)] + [name for name in flags if flags[name]]
    if passed:
        flag = passed[0].replace("_", "-")
        raise InputError(
            f"--{flag} cannot go with {studies[0]}, which settles it. Edit that file, or a copy."
        )
    return True


def run_again(
    file: Path,
    command: str | None,
    allow_code: bool,
    terms: Terms,
    testing: Testing,
    machines: Machines,
    output: Output,
) -> None:
    """Run a saved study, which must be a `command` if one is given. The flags replace its settings."""
    from hintfolio.saved_study import load_study
    from hintfolio.store.saving import edits_to_keep

    saved = load_study(file, allow_code=allow_code)
    if output.out:
        output.check(edits_to_keep(output.out, saved.file))
    if command not in (None, saved.question.command):
        raise InputError(f'{file} has command = "{saved.question.command}". Use `hintfolio run`, or edit it.')
    if terms.carry and terms.carry not in saved.study.prices:
        raise InputError(
            f'{file} does not read a column "{terms.carry}". Name it there, as carry = "{terms.carry}" under '
            "[trading]."
        )
    changes = given(testing) | {"accept": (*saved.study.accept, *(testing.accept or ()))}
    with progress_bar() as progress:
        trading = replace(saved.study.trading, **given(terms))
        result = saved.run(trading=trading, progress=progress, **changes, **given(machines))
    output.deliver(result)
