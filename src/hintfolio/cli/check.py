"""`hintfolio check`: how each file was understood, and what in it would spoil a study."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from hintfolio.cli.flags import all_with_flags
from hintfolio.cli.options import Posts, Reading, items
from hintfolio.cli.output import Json, complain, console

if TYPE_CHECKING:
    import pandas as pd
    from rich.text import Text


def check(
    files: Annotated[list[Path], Parameter(help="Files or folders of prices or posts.")],
    /,
    *,
    reading: Reading | None = None,
    posts: Posts | None = None,
    accept: Annotated[
        list[str] | None, Parameter(help="A finding that you vouch for, such as split or split:AAPL.")
    ] = None,
    json: Json = False,
) -> int:
    """Show how each file is understood, and what in it would spoil a study."""
    from hintfolio.data.inspection import inspect_files

    reading, posts = reading or Reading(), posts or Posts()
    # Files are read one by one, and each may hold only some of the symbols.
    each = reading if len(files) == 1 else replace(reading, symbols=None)
    vouched = [item for entry in accept or () for item in items(entry)]
    read = partial(_read, each, posts)
    report = all_with_flags(
        inspect_files(files, posts.posts or [], read, vouched, items(reading.symbols), posts.calendar)
    )
    if json:
        print(dumps(report, indent=2))
    else:
        console().print(_text(report), soft_wrap=True)
    for file in report["files"]:
        if file["error"]:
            complain(file["error"])
    return 0 if report["ok"] else 2


def _read(reading: Reading, posts: Posts, path: Path, kind: str) -> pd.DataFrame:
    from hintfolio.cli.frames import posts_from, prices_from

    if kind == "prices":
        return prices_from([path], reading)
    frame = posts_from(replace(posts, posts=[path]), reading)
    assert frame is not None
    return frame


def _text(report: dict[str, Any]) -> Text:
    from rich.text import Text

    from hintfolio.readers.plain_text import printable

    lines = []
    for file in report["files"]:
        if not file["error"]:
            lines.append(Text(printable(file["summary"]), style="bold"))
            lines += [Text(f"  {role:9}{printable(column)}") for role, column in file["columns"].items()]
            lines.append(Text())
    for finding in report["findings"]:
        label = ("Stops a study", "bold red") if finding["blocking"] else ("Note", "yellow")
        lines.append(Text.assemble(label, f" ({finding['kind']}): {printable(finding['message'])}"))
    if report["ok"]:
        lines.append(Text("Nothing here stops a study."))
    return Text("\n").join(lines)
