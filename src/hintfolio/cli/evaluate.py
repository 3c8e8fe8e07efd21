"""`evaluate`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cyclopts import Parameter

from hintfolio.cli.flags import with_flags
from hintfolio.cli.options import Files, Reading, Terms, Testing
from hintfolio.cli.output import Output
from hintfolio.errors import InputError


@Parameter(name="*", group="Positions")
@dataclass(frozen=True, kw_only=True)
class Positions:
    positions: list[Path]
    """A file of positions, each dated by the bar at whose close it was decided; repeat it for several."""
    arm: str | None = None
    """Which of the file's arms to judge."""
    gaps: Literal["hold", "flat"] | None = None
    """On a bar with no row: hold the position before, or cash."""
    positions_tz: str | None = None
    """The zone of the positions' times, if it is not --tz."""
    positions_date_format: str | None = None
    """How the positions' dates are written."""
    positions_columns: str | None = None
    """Which column of the positions is which: time=1,position=3."""


def evaluate(
    files: Files,
    /,
    *,
    given: Positions,
    reading: Reading = Reading(),
    terms: Terms = Terms(),
    testing: Testing = Testing(),
    output: Output = Output(),
) -> None:
    """Give the same ledger, verdict and report for positions made by any other tool."""
    from hintfolio import readers
    from hintfolio.cli.loading import column_roles, study_from

    if testing.seed is not None:
        raise InputError("--seed does not apply to evaluate, which learns nothing. Drop it.")
    output.check()
    study = study_from(files, reading, terms, testing)
    try:
        positions = readers.read_positions(
            given.positions,
            tz=given.positions_tz or reading.tz,
            date_format=given.positions_date_format,
            encoding=reading.encoding,
            columns=column_roles(given.positions_columns),
        )
    except InputError as error:
        message = with_flags(str(error)).replace("--date-format", "--positions-date-format")
        raise InputError(message.replace("--columns", "--positions-columns")) from None
    output.deliver(study.evaluate(positions, arm=given.arm, gaps=given.gaps))
