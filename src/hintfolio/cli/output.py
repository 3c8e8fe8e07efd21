"""Results to standard output; progress and errors to standard error."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from hintfolio.cli.flags import all_with_flags, with_flags

if TYPE_CHECKING:
    from rich.console import Console

    from hintfolio.walkforward.runner import Progress

_RESULT_FILES = ("summary.json", "report.html", "study.toml", "positions.csv", "returns.csv", "trades.csv")
_QUIET_SECONDS = 0.5  # short work needs no bar

Json = Annotated[bool, Parameter(help="Print one JSON object, and nothing else.")]


@Parameter(name="*", group="Output")
@dataclass(frozen=True, kw_only=True)
class Output:
    json: Json = False
    out: Annotated[Path | None, Parameter(help="Save the result in this folder.")] = None

    def check(self, keep: Collection[str] = ()) -> None:
        """Refuse a folder that cannot take the result, before the work and not after."""
        if self.out:
            from hintfolio.store.folder import check_folder

            check_folder(self.out, _RESULT_FILES, keep)

    def deliver(self, result: Any) -> None:
        """Save and print anything that has `save`, `summary` and `__rich__`."""
        if self.out:
            # What is printed must be what is saved, and the folder's earlier trials widen a verdict.
            result = result.counted_in(self.out) if hasattr(result, "counted_in") else result
            result.save(self.out)
        if self.json:
            from hintfolio.report.summary import to_json

            print(to_json(all_with_flags(result.summary())))
        else:
            show(result)
        if self.out:
            complain(f"Saved in {self.out}.", prefix="")


def show(renderable: Any) -> None:
    from hintfolio.report.terminal import WIDTH

    out = console()
    out.width = min(out.width, WIDTH) if out.is_terminal else WIDTH
    out.print(renderable)


def console() -> Console:
    from rich.console import Console
    from rich.text import Text

    class WithFlags(Console):
        """Spells each setting as its flag, before the text is wrapped."""

        def render(self, renderable: Any, options: Any = None) -> Any:
            if isinstance(renderable, Text) and "`" in renderable.plain:
                renderable = Text(with_flags(renderable.plain), renderable.style)
            return super().render(renderable, options)

    # A console that cannot write a character shows its escape, which beats losing the result.
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    return WithFlags()


def complain(message: str, prefix: str = "hintfolio: ") -> None:
    from hintfolio.readers.plain_text import printable

    print(prefix + printable(with_flags(message)), file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Progress | None]:
    """A bar that appears once the work turns out to be long. There is none outside a terminal.

    Whatever the user's code prints meanwhile goes to standard error, which leaves the output to the result.
    """
    with redirect_stdout(sys.stderr):
        yield from _bar()


def _bar() -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    from hintfolio.readers.plain_text import printable

    label = progress.TextColumn("{task.description}", markup=False)
    columns = label, progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn()
    bar = progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task, began = bar.add_task(""), monotonic()

    def advance(label: str, done: int, total: int) -> None:
        # Just short of complete, or rich would stop the clock when the first arm ends.
        bar.update(task, description=printable(label), completed=done, total=total + 1e-9)
        if monotonic() - began > _QUIET_SECONDS:
            bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
