"""`evaluate`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from hintfolio.cli.flags import own_flags
from hintfolio.cli.options import Posts, Reading, Tables, Terms, Testing, given
from hintfolio.cli.output import Output
from hintfolio.errors import InputError

_PRICE_UNITS = ("percent", "fraction", "log")  # with one of these, --returns is about the price files


@Parameter(name="*", group="What is judged")
@dataclass(frozen=True, kw_only=True)
class Judged:
    positions: list[Path] | None = None
    """A file of positions, each dated by the bar at whose close it was decided, or a list of trades."""
    weights: list[Path] | None = None
    """In its place, a file of shares of one account."""
    unit: Literal["fraction", "percent", "log", "value"] | None = None
    """What the numbers of --returns FILE are, where the file does not settle it."""
    arm: str | None = None
    """Which of the file's arms to judge."""
    gaps: Literal["hold", "flat"] | None = None
    """On a bar with no row: hold the position before, or cash."""
    positions_tz: str | None = None
    """The zone of the positions' or weights' times, if it is not --tz."""
    positions_date_format: str | None = None
    """How their dates are written."""
    positions_columns: str | None = None
    """Which of their columns is which: time=1,position=3."""


def evaluate(
    files: Annotated[
        list[Path] | None, Parameter(help="Price files or folders; --returns needs none.")
    ] = None,
    /,
    *,
    judged: Judged = Judged(),
    calendar: Annotated[str | None, Parameter(help="The exchange, such as XNYS.", group="Reading")] = None,
    reading: Reading = Reading(),
    tables: Tables = Tables(),
    terms: Terms = Terms(),
    testing: Testing = Testing(),
    output: Output = Output(),
) -> None:
    """Judge the positions, weights, trades or returns of any other tool."""
    from hintfolio.cli.loading import study_from

    is_record = reading.returns not in (None, *_PRICE_UNITS)
    if bool(judged.positions) + bool(judged.weights) + is_record != 1:
        raise InputError(
            "Say what to judge, with one of --positions FILE, --weights FILE and --returns FILE."
        )
    idle = [name for name in given(judged) if (name == "unit") != is_record] + ["seed"] * (
        "seed" in given(testing)
    )
    if idle:
        raise InputError(f"--{idle[0].replace('_', '-')} does not apply to what is judged here. Drop it.")
    if not (files or is_record):
        raise InputError("Positions and weights need prices. Name their files, as in: evaluate prices.csv")
    output.check()
    if not is_record:
        study = study_from(files or [], reading, terms, testing, Posts(calendar=calendar), tables=tables)
        output.deliver(study.evaluate(**_holdings(judged, reading), arm=judged.arm, gaps=judged.gaps))
        return
    of_prices = Reading(symbols=reading.symbols, tz=reading.tz, encoding=reading.encoding)
    study = study_from(files or [], of_prices, terms, replace(testing, benchmark=None))
    study = replace(study, benchmark=_benchmark(testing.benchmark, judged.unit, reading))
    output.deliver(study.evaluate(returns=_returns(judged.unit, reading)))


def _holdings(judged: Judged, reading: Reading) -> dict[str, Any]:
    from hintfolio import readers
    from hintfolio.cli.frames import column_roles

    kind, read = (
        ("weights", readers.read_weights) if judged.weights else ("positions", readers.read_positions)
    )
    with own_flags("positions", "date-format", "columns"):
        frame = read(
            getattr(judged, kind),
            tz=judged.positions_tz or reading.tz,
            date_format=judged.positions_date_format,
            encoding=reading.encoding,
            columns=column_roles(judged.positions_columns),
        )
    return {kind: frame}


def _returns(unit: str | None, reading: Reading) -> Any:
    from hintfolio.cli.frames import column_roles
    from hintfolio.readers import read_returns

    options = {name: getattr(reading, name) for name in ("date_format", "tz", "encoding", "sheet", "decimal")}
    return read_returns(str(reading.returns), unit=unit, columns=column_roles(reading.columns), **options)


def _benchmark(named: str | None, unit: str | None, reading: Reading) -> Any:
    """Beside a record, the benchmark may be a file of returns too. It has their unit if it shows none."""
    from hintfolio.readers import read_returns

    if named is None or not Path(named).is_file():
        return named
    options: dict[str, Any] = {
        "tz": reading.tz,
        "encoding": reading.encoding,
        "date_format": reading.date_format,
    }
    try:
        returns = read_returns(named, **options)
    except InputError:
        if unit is None:
            raise
        returns = read_returns(named, unit=unit, **options)
    # Only that name keeps a series which never falls, such as a bill's yield, from passing for prices.
    return returns.rename("return") if returns.ndim == 1 and (returns > 0).all() else returns
