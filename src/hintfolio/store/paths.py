"""Paths as a study writes them: they survive a move, and do not name the user's home folder."""

import os
from pathlib import Path

from hintfolio.errors import InputError
from hintfolio.store.folder import STATE, locked, replace_file

_PLACE = STATE / "place"  # where the folder was when it was saved


def portable(path: Path, folder: Path | None = None) -> str:
    """Relative to `folder`, so that the two can move together; or from ~, to leave out the home folder."""
    path, home = _resolved(path.expanduser()), Path.home().resolve()
    if path.is_relative_to(home) and not (folder and folder.is_relative_to(home)):
        return ("~" / path.relative_to(home)).as_posix()
    if folder and folder.anchor == path.anchor:
        return Path(os.path.relpath(path, folder)).as_posix()
    return path.as_posix()


def located(folder: Path, former: str, written: object) -> Path:
    """The file that `written` names. If `folder` was moved without it, it is sought from `former`."""
    if not isinstance(written, str):
        raise InputError(f"a path must be text in quotes, not {written!r:.60}.")
    # Path's own expanduser raises for an unknown user.
    path, former_folder = map(Path, map(os.path.expanduser, (written, former or str(folder))))
    here, before = _resolved(folder / path), _resolved(former_folder / path)
    # What lay inside the folder moved with it, so the old folder's files are some other study's.
    return before if path.parts[:1] == ("..",) and not here.exists() and before.exists() else here


def remember_place(folder: Path) -> None:
    with locked(folder):
        replace_file(folder, _PLACE, lambda path: path.write_bytes(os.fsencode(portable(folder))))


def former_place(folder: Path) -> str:
    return os.fsdecode((folder / _PLACE).read_bytes()) if (folder / _PLACE).is_file() else ""


def _resolved(path: Path) -> Path:
    """A link to a file keeps its own name, which may be a symbol's."""
    return path.parent.resolve() / path.name if path.name != ".." else path.resolve()
