"""Writing a result's folder as one step, without harming what is there.

No file system replaces several files at once. So the new files are written aside, the old ones are kept,
and a journal stands while they change places. Whoever finds a journal puts the old files back.

A folder may come from a stranger, so its manifest and journal are not believed. A file is replaced or removed
only if it has a result's name and the very content that they record.
"""

import errno
import hashlib
import json
import os
import re
import shutil
import tempfile
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock

from hintfolio.errors import InputError

FileWriter = Callable[[Path], object]

STUDY = "study.toml"
RESULT_FILES = re.compile(
    r"study\.toml|summary\.json|report\.html|(positions|returns|trades|leaderboard)\.csv|study-[\w-]+\.parquet"
)
STATE = Path(".hintfolio")
_MANIFEST = STATE / "files.json"  # by name: the hash of each file that the last save wrote
_JOURNAL = STATE / "journal.json"  # by path being replaced: whether it existed, and the new content's hash
_NEW, _OLD, _NEXT, _LOCK = STATE / "new", STATE / "old", STATE / "next", STATE / "lock"
_CANNOT_SYNC = (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS)


def check_folder(folder: Path, names: Iterable[str], keep: Collection[str] = ()) -> None:
    """Raise if `folder` cannot be written, or if `names` would overwrite something that we did not write."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file. Name a folder for the result.")
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"{folder} cannot be written ({error.strerror}). Name another folder.") from None
    _refuse_links(folder, STATE)
    with settled(folder):
        _to_keep(folder, names, keep)


def write_folder(folder: Path, files: Mapping[str, FileWriter], keep: Collection[str] = ()) -> Path:
    """Replace the earlier result with `files`: all of them or, after a failure or a kill, none.

    A file that was edited since it was saved stops the save. If it is in `keep`, a copy is kept instead.
    """
    assert all(map(RESULT_FILES.fullmatch, files)), "a new kind of file must be listed in RESULT_FILES"
    check_folder(folder, files, keep)
    with locked(folder):
        _keep_copies(folder, _to_keep(folder, files, keep))
        left_over = [
            Path(name)
            for name, written in _manifest(folder).items()
            if name not in files and _holds(folder / name, written)
        ]
        try:
            (folder / _NEW).mkdir()
            hashes = {name: _write(folder / _NEW / name, write) for name, write in files.items()}
            new = {Path(name): written for name, written in hashes.items()}
            new[_MANIFEST] = _write(folder / _NEW / _MANIFEST.name, _json_file(hashes))
            _begin_journal(folder, new | dict.fromkeys(left_over, ""))
            for path in new:
                (folder / _NEW / path.name).replace(folder / path)
            for path in left_over:
                (folder / path).unlink()
            _sync_folder(folder)
            (folder / _JOURNAL).unlink()
        finally:
            _recover(folder)
    return folder


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Have `folder` to ourselves, with any interrupted save undone. The lock dies with its process."""
    _refuse_links(folder, STATE)
    (folder / STATE).mkdir(parents=True, exist_ok=True)
    for path in (folder / name for name in (_NEW, _OLD, _LOCK)):
        if path.is_symlink():
            path.unlink()
    with FileLock(folder / _LOCK):
        _recover(folder)
        yield


@contextmanager
def settled(folder: Path) -> Iterator[None]:
    """While this lasts, what is read from `folder` comes from one save."""
    if os.access(folder / STATE, os.W_OK) and not (folder / STATE).is_symlink():
        with locked(folder):
            yield
    elif (folder / _JOURNAL).exists():
        raise InputError(f"A save in {folder} is unfinished, and undoing it needs the right to write there.")
    else:
        yield


def replace_file(folder: Path, name: str | Path, write: FileWriter) -> None:
    """Write one file of a `locked` folder, whole or not at all."""
    _refuse_links(folder, Path(name).parent)
    (folder / _NEXT).unlink(missing_ok=True)  # it could be a link to another file
    _write(folder / _NEXT, write)
    (folder / _NEXT).replace(folder / name)
    _sync_folder((folder / name).parent)


def file_hash(path: Path) -> str:
    """A hash of the file's content, or "" if there is no such file."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _holds(path: Path, written: object) -> bool:
    return bool(written) and file_hash(path) == written


def _refuse_links(folder: Path, inner: Path) -> None:
    if (folder / inner).resolve() != folder.resolve() / inner:
        raise InputError(f"{folder / inner} is a link to another place. Remove it, or name another folder.")


def _to_keep(folder: Path, names: Iterable[str], keep: Collection[str]) -> list[str]:
    """Those of `names` that may be replaced only once copied. Raise if one may not be replaced at all."""
    manifest, kept = _manifest(folder), []
    for name in names:
        path = folder / name
        if not os.path.lexists(path) or _holds(path, manifest.get(name)):
            continue
        if name not in manifest or not path.is_file():
            raise InputError(f"{path} was not written by hintfolio. Move it, or name another folder.")
        if manifest[name] and name not in keep:
            raise InputError(f"{path} has been edited since it was saved. Move it, or name another folder.")
        kept.append(name)
    return kept


def _keep_copies(folder: Path, names: list[str]) -> None:
    for number in count(1):
        copies = [(folder / name).with_stem(f"{Path(name).stem}.kept-{number}") for name in names]
        if not any(map(os.path.lexists, copies)):
            break
    for name, copy in zip(names, copies, strict=True):
        shutil.copy2(folder / name, copy)
    if copies:
        kept = ", ".join(copy.name for copy in copies)
        warnings.warn(f"Files in {folder} that may hold your edits are kept as {kept}.", stacklevel=2)


def _manifest(folder: Path) -> dict[str, Any]:
    written = _read_json(folder / _MANIFEST)
    if isinstance(written, list):  # format 1 has no hashes, so any of its files may have been edited
        written = dict.fromkeys(map(str, written), "")
    return {name: known for name, known in written.items() if RESULT_FILES.fullmatch(name)}


def _begin_journal(folder: Path, new: Mapping[Path, str]) -> None:
    (folder / _OLD).mkdir()
    existing = [path for path in new if (folder / path).exists()]
    for path in existing:
        try:
            os.link(folder / path, folder / _OLD / path.name)
        except OSError:  # a memory stick or a network share may have no hard links
            shutil.copy2(folder / path, folder / _OLD / path.name)
    _sync_folder(folder / _OLD)
    journal = {path.as_posix(): [path in existing, written] for path, written in new.items()}
    replace_file(folder, _JOURNAL, _json_file(journal))


def _recover(folder: Path) -> None:
    """Undo a save that did not finish. Each step can be done twice, so this too may be killed."""
    journal = _read_json(folder / _JOURNAL)
    for entry in journal.items() if isinstance(journal, dict) else ():
        match entry:
            case name, [existed, written] if RESULT_FILES.fullmatch(name) or Path(name) == _MANIFEST:
                target, old = folder / name, folder / _OLD / Path(name).name
                if not existed and _holds(target, written):
                    target.unlink()
                elif old.is_file() and (_holds(target, written) or not os.path.lexists(target)):
                    old.replace(target)
    (folder / _JOURNAL).unlink(missing_ok=True)
    for aside in (_NEW, _OLD):
        shutil.rmtree(folder / aside, ignore_errors=True)


def _write(path: Path, write: FileWriter) -> str:
    """Write through to the disk, and return the content's hash."""
    write(path)
    with path.open("ab") as file:
        try:
            os.fsync(file.fileno())
        except OSError as error:
            if error.errno not in _CANNOT_SYNC:
                raise
    return file_hash(path)


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows and some network shares cannot sync a folder
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def _json_file(value: object) -> FileWriter:
    return lambda path: path.write_text(json.dumps(value), encoding="utf-8")


def _read_json(path: Path) -> dict[str, Any] | list[Any]:
    """What cannot be read vouches for no file."""
    try:
        found = json.loads(path.read_bytes()) if path.is_file() else {}
    except ValueError:
        return {}
    return found if isinstance(found, dict | list) else {}
