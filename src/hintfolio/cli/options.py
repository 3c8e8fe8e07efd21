"""The groups of flags that commands share. Flags carry the Python names."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter


def given(options: Any) -> dict[str, Any]:
    """The flags that were passed, by their Python names."""
    pairs = ((field, getattr(options, field.name)) for field in fields(options))
    return {field.name: value for field, value in pairs if value is not field.default}


def items(listed: str | None) -> list[str]:
    """The items of a list written with commas."""
    return [item.strip() for item in (listed or "").split(",") if item.strip()]


Files = Annotated[list[Path], Parameter(help="Price files or folders.")]
Hints = Annotated[
    list[str] | None,
    Parameter(
        name="--hint",
        help="A belief to teach; repeat it for several. Such as `momentum`, `carry:basis`, `symmetry`, "
        "`monotonic:dp,down`, or your own `file.py:name`.",
    ),
]


@Parameter(name="*", group="Reading")
@dataclass(frozen=True, kw_only=True)
class Reading:
    symbols: str | None = None
    """The symbols to keep, as A,B."""
    invert: bool = False
    """The file is quoted in units per account currency."""
    date_format: str | None = None
    """How dates are written, such as %d/%m/%Y."""
    tz: str | None = None
    """The zone of times that have none, such as America/New_York."""
    encoding: str | None = None
    """The text encoding, such as gbk."""
    columns: str | None = None
    """Which column is which, by name or number: time=Datum,close=5."""
    sheet: str | None = None
    """The sheet of an Excel file."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where the file does not settle it."""
    returns: str | None = None
    """The price files hold returns: percent, fraction or log. In evaluate, a file of returns to judge."""
    extra: str | None = None
    """More columns to keep for your own features, as A,B."""


@Parameter(name="*", group="Posts")
@dataclass(frozen=True, kw_only=True)
class Posts:
    posts: list[Path] | None = None
    """A file or folder of posts; repeat it for several."""
    calendar: str | None = None
    """The exchange, such as XNYS. Posts need it."""
    posts_tz: str | None = None
    """The zone of the posts' times, if it is not --tz."""
    posts_date_format: str | None = None
    """How the posts' dates are written."""
    scores: str | None = None
    """Which columns of numbers in the posts are your own scores, as A,B."""
    posts_columns: str | None = None
    """Which column of the posts is which: time=2,text=3."""


@Parameter(name="*", group="Side tables")
@dataclass(frozen=True, kw_only=True)
class Tables:
    table: list[Path] | None = None
    """A file of dated columns to use as inputs; repeat it for several."""
    table_lag: list[str] | None = None
    """How long after its period a row is known, such as 45d: once for all tables, or once for each."""


@Parameter(name="*", group="Learning")
@dataclass(frozen=True, kw_only=True)
class Learning:
    learner: str | None = None
    """auto, bayes, net, tone, maxent, rules, blend or moving-average, with settings as in `net:damped=true`;
    or your own function or model as `file.py:name`. The default is auto."""
    committee: int | None = None
    """Members of each committee."""
    hidden: int | None = None
    """Hidden units of each network."""
    epochs: int | None = None
    """Epochs of training."""
    objective: Literal["return", "squared"] | None = None
    """What a network is trained on."""
    features: list[str] | None = None
    """The inputs; repeat it for several: `trend`, `returns:21`, `column:vix` or `file.py:name`."""
    pooled: Annotated[bool | None, Parameter(negative="--no-pooled")] = None
    """Train one model on all symbols, as auto and bayes do by default, or one for each."""
    train: int | None = None
    """Bars in the training window."""
    refit: int | None = None
    """Bars between refits."""
    expanding: Annotated[bool | None, Parameter(negative="--no-expanding")] = None
    """Keep all earlier bars in the window, as auto and bayes do by default, or only the last --train."""


@Parameter(name="*", group="Trading")
@dataclass(frozen=True, kw_only=True)
class Terms:
    cost: str | None = None
    """One way, with its unit: 2bp (the default) or 0.02%."""
    fill: Literal["next-open", "next-close", "close"] | None = None
    """By default the next open where the opens are real, else the next close."""
    long_only: bool = False
    """Hold cash instead of going short."""
    sizing: Literal["sign", "scaled"] | None = None
    """Hold the sign of the score, or the score itself."""
    threshold: float | None = None
    """A score smaller than this means cash."""
    buffer: float | None = None
    """A change of position smaller than this is not traded."""
    target_volatility: float | None = None
    """The whole account's yearly volatility; 0.1 is 10%."""
    max_leverage: float | None = None
    """The largest gross holding, as a multiple of the account."""
    allocation: Literal["equal", "risk", "neutral"] | None = None
    """How positions share the account: equal, or by risk once there is a volatility target."""
    rebalance: str | None = None
    """Trade a holding back once it is off its target by this share (0.1); 0 is every bar; or never."""
    every: Literal["week", "month"] | None = None
    """Trade only on the first bar of each."""
    interest: str | None = None
    """Earned on cash and paid on leverage: a yearly rate such as 3%, or a column."""
    interest_unit: Literal["fraction", "percent"] | None = None
    """The unit of that column."""
    carry: str | None = None
    """The column with a long position's yearly yield."""
    carry_unit: Literal["fraction", "percent"] | None = None
    """The unit of that column."""
    borrow: str | None = None
    """The yearly fee on shorts, with its unit."""


@Parameter(name="*", group="Testing")
@dataclass(frozen=True, kw_only=True)
class Testing:
    start: str | None = None
    """The first date of the test."""
    end: str | None = None
    """The last date of the test."""
    seed: int | None = None
    """The seed of every random stream."""
    tried: int | None = None
    """How many variants you tried elsewhere. It widens the verdict."""
    trials: Path | None = None
    """Record the study in this folder, and count the earlier ones there. --out does so too."""
    accept: list[str] | None = None
    """A finding of the data checks that you vouch for, such as split or split:AAPL; or too-good."""
    instruments: Annotated[Path | None, Parameter(group="Trading")] = None
    """A file with a row for each symbol: its cost, group, multiplier and name."""
    benchmark: str | None = None
    """What alpha is measured against: a symbol of the prices, or a file of prices."""
    stamps: Annotated[Literal["start", "end"] | None, Parameter(group="Reading")] = None
    """Which end of an intraday bar its time is, where the calendar cannot tell."""


@Parameter(name="*", group="Machines")
@dataclass(frozen=True, kw_only=True)
class Machines:
    jobs: int | None = None
    """Threads; by default one for each core."""
    scheduler: str | None = None
    """The address of a Dask scheduler on which to run the jobs."""
