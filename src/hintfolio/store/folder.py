"""Writing a result's folder as one step, without harming what is there.

No file system replaces several files at once. So the new files are written aside, the old ones are kept,
and a journal stands while they change places. Whoever finds a journal puts the old files back.
"""

import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from hintfolio.errors import InputError

_Writer = Callable[[Path], object]

_STATE = Path(".hintfolio")
_MANIFEST = _STATE / "files.json"  # the names that the last save wrote, which the next may replace
_JOURNAL = _STATE / "journal.json"  # by path being replaced: whether there was a file before
_NEW, _OLD = _STATE / "new", _STATE / "old"


def check_folder(folder: Path, names: Iterable[str]) -> None:
    """Raise if `folder` cannot be written, or if `names` would overwrite something that we did not write."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file. Name a folder for the result.")
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"{folder} cannot be written ({error.strerror}). Name another folder.") from None
    with settled(folder):
        _refuse_strangers(folder, names)


def write_folder(folder: Path, files: Mapping[str, _Writer]) -> Path:
    """Replace the earlier result with `files`: all of them or, after a failure or a kill, none."""
    check_folder(folder, files)
    with locked(folder):
        _refuse_strangers(folder, files)
        left_over = [name for name in own_files(folder) if name not in files]
        writers = {Path(name): write for name, write in files.items()} | {_MANIFEST: _as_json(list(files))}
        try:
            (folder / _NEW).mkdir()
            for path, write in writers.items():
                _write_through(folder / _NEW / path.name, write)
            _keep_old(folder, [*writers, *map(Path, left_over)])
            for path in writers:
                (folder / _NEW / path.name).replace(folder / path)
            for name in left_over:
                (folder / name).unlink(missing_ok=True)
            _flush_names(folder)
            (folder / _JOURNAL).unlink()
        finally:
            _recover(folder)
    return folder


def own_files(folder: Path) -> list[str]:
    """The names of the files that the last save wrote."""
    return [name for name in _read_json(folder / _MANIFEST) if name == Path(name).name]


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Have `folder` to ourselves, with any interrupted save undone. The lock dies with its process."""
    (folder / _STATE).mkdir(parents=True, exist_ok=True)
    with FileLock(folder / _STATE / "lock"):
        _recover(folder)
        yield


@contextmanager
def settled(folder: Path) -> Iterator[None]:
    """While this lasts, what is read from `folder` comes from one save."""
    if os.access(folder / _STATE, os.W_OK):
        with locked(folder):
            yield
    elif (folder / _JOURNAL).exists():
        raise InputError(f"A save in {folder} is unfinished, and undoing it needs the right to write there.")
    else:
        yield


def replace_file(folder: Path, name: str | Path, write: _Writer) -> None:
    """Write one file of a `locked` folder, whole or not at all."""
    aside = folder / _STATE / "next"
    _write_through(aside, write)
    aside.replace(folder / name)
    _flush_names((folder / name).parent)


def _refuse_strangers(folder: Path, names: Iterable[str]) -> None:
    ours = own_files(folder)
    for name in names:
        if (os.path.lexists(folder / name) and name not in ours) or (folder / name).is_dir():
            raise InputError(
                f"{folder / name} was not written by hintfolio. Move it, or name another folder."
            )


def _keep_old(folder: Path, paths: list[Path]) -> None:
    (folder / _OLD).mkdir()
    existed = {path.as_posix(): (folder / path).exists() for path in paths}
    for path in (path for path in paths if existed[path.as_posix()]):
        try:
            os.link(folder / path, folder / _OLD / path.name)
        except OSError:  # a memory stick or a network share may have no hard links
            shutil.copy2(folder / path, folder / _OLD / path.name)
    _flush_names(folder / _OLD)
    replace_file(folder, _JOURNAL, _as_json(existed))


def _recover(folder: Path) -> None:
    """Undo a save that did not finish. Each step can be done twice, so this too may be killed."""
    for name, existed in dict(_read_json(folder / _JOURNAL)).items():
        path = Path(name)
        target, old = folder / path, folder / _OLD / path.name
        if path != _MANIFEST and name != path.name:
            continue
        if not existed:
            target.unlink(missing_ok=True)
        elif old.exists() and not (target.exists() and old.samefile(target)):
            old.replace(target)
    (folder / _JOURNAL).unlink(missing_ok=True)
    for aside in (_NEW, _OLD):
        shutil.rmtree(folder / aside, ignore_errors=True)


def _write_through(path: Path, write: _Writer) -> None:
    write(path)
    with path.open("ab") as file:
        os.fsync(file.fileno())


def _flush_names(folder: Path) -> None:
    if os.name == "posix":
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def _as_json(value: object) -> _Writer:
    return lambda path: path.write_text(json.dumps(value), encoding="utf-8")


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes()) if path.exists() else []
    except ValueError:
        raise InputError(f"{path} is damaged. Remove it, or name another folder.") from None
