"""Paths to bytes: folders are listed, archives unpacked within the limits, and text made UTF-8."""

import bz2
import codecs
import gzip
import io
import lzma
import mmap
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any

import numpy as np

from hintfolio.errors import InputError
from hintfolio.readers import limits
from hintfolio.readers.plain_text import printable

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Bytes = bytes | mmap.mmap  # a file on disk is mapped, so that a large one is never copied
Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_STREAMS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    # Reddit's dumps are packed with the largest window.
    b"\x28\xb5\x2f\xfd": lambda data: zstd.open(
        data, options={zstd.DecompressionParameter.window_log_max: 31}
    ),
}
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_SUFFIXES = re.compile(
    r"(\.(csv|tsv|tab|txt|dat|prn|asc|xls[xm]?|parquet|pq|feather|arrow|ipc|jsonl?|ndjson|js|gz|bz2|xz|zst|zip))+$",
    re.I,
)
_NOT_DATA = re.compile(r"[._]|~\$|(read_?me|licen[cs]e|notes)\b", re.I)
_BACKTEST = re.compile(r"backtest-result[\d_-]*\.json")
_NESTING = 3
_MAPPED_FROM = limits.MEGABYTE


@dataclass(frozen=True)
class File:
    """The content of one file, or of one member of an archive."""

    name: str  # as messages call it
    path: PurePath
    data: Bytes

    @property
    def stem(self) -> str:
        """The file's name without its extensions: BRK.B for BRK.B.csv.gz."""
        return _SUFFIXES.sub("", printable(self.path.name))

    def starts_with(self, magic: bytes | tuple[bytes, ...]) -> bool:
        return self.data[:16].startswith(magic)

    def utf8(self, encoding: str | None) -> Bytes:
        """The text in UTF-8, with no byte-order mark and with plain line ends."""
        data = self.data
        if encoding or np.frombuffer(data, np.uint8).max(initial=0) > 127:
            data = _as_utf8(self.name, data[:], encoding).removeprefix(codecs.BOM_UTF8)
        return data[:].replace(b"\r\n", b"\n").replace(b"\r", b"\n") if data.find(b"\r") >= 0 else data


def absolute(paths: Paths) -> list[Path]:
    """The paths as the user named them, made absolute."""
    named = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not named or not all(isinstance(path, str | os.PathLike) for path in named):
        raise InputError("There is no file to read. Pass the path of a file or a folder, or a list of them.")
    return [Path(os.path.abspath(os.path.expanduser(path))) for path in named]  # noqa: PTH100, PTH111


def files(paths: list[Path]) -> Iterator[File]:
    """Every file in `paths`, in their folders and in their archives, one at a time."""
    for path in paths:
        try:
            for found in _listed(path) if path.is_dir() else [path]:
                name = printable(str(found.relative_to(path.parent)))
                size = found.stat().st_size
                limits.check_size(name, size)
                with found.open("rb") as opened:  # a pipe has no size, and cannot be mapped
                    data = (
                        mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)
                        if size > _MAPPED_FROM
                        else opened.read()
                    )
                yield from _unpacked(File(name, found, data), _Allowance(len(data)), _NESTING)
        except FileNotFoundError:
            raise InputError(f"{printable(str(path))}: there is no such file. Check the path.") from None
        except OSError as error:
            place = printable(str(error.filename or path))
            raise InputError(f"{place} cannot be read: {error.strerror}. Check the path.") from None


def _listed(folder: Path) -> list[Path]:
    found = sorted(
        path for path in folder.rglob("*") if _is_data(path.relative_to(folder)) and path.is_file()
    )
    if not found:
        raise InputError(
            f"{printable(str(folder))}: the folder has no CSV, text, Excel, Parquet, Feather or JSON file. "
            "Check the path, or name the files."
        )
    return found


def _is_data(path: PurePath) -> bool:
    is_hidden = any(part.startswith((".", "__MACOSX")) for part in path.parts)
    return bool(_SUFFIXES.search(path.name)) and not is_hidden and not _NOT_DATA.match(path.name)


@dataclass
class _Allowance:
    """What one file on disk has unpacked to, over all its members and layers."""

    packed: int
    unpacked: int = 0

    def drain(self, name: str, stream: IO[bytes], progress: Callable[[], float]) -> bytes:
        """Read `stream`. `progress` gives the share read so far, from which the full size is foreseen."""
        out = io.BytesIO()
        while chunk := stream.read(8 * limits.MEGABYTE):
            self.unpacked += out.write(chunk)
            if self.unpacked < limits.EXPANSION_FROM:
                continue
            foreseen = self.unpacked - out.tell() + out.tell() / progress()
            limits.check_size(name, foreseen)
            if foreseen > limits.EXPANSION * self.packed:
                raise InputError(
                    f"{name}: it unpacks to more than the limit of {limits.EXPANSION} times its size. "
                    "If you trust it, unpack it first."
                )
        return out.getvalue()


def _unpacked(file: File, allowance: _Allowance, layers: int) -> Iterator[File]:
    opener = next((opener for magic, opener in _STREAMS.items() if file.starts_with(magic)), None)
    if opener is None and not file.starts_with(b"PK\x03\x04"):
        yield file
        return
    if not layers:
        raise InputError(f"{file.name}: it is packed more than {_NESTING} times over. Unpack it first.")
    try:
        if opener:
            packed = io.BytesIO(file.data)
            data = allowance.drain(file.name, opener(packed), lambda: packed.tell() / len(file.data))
            members = [File(file.name, file.path, data)]
        else:
            members = _members(file, allowance)
    except InputError:
        raise
    except (*_DAMAGE, zstd.ZstdError) as error:
        raise InputError(
            f"{file.name}: the archive is damaged, cut short or locked ({printable(str(error)):.80}). "
            "Download it again, or unpack it first."
        ) from None
    for member in members:
        yield from [file] if member is file else _unpacked(member, allowance, layers - 1)


def _members(file: File, allowance: _Allowance) -> list[File]:
    """The data files in a zip archive. A workbook is a zip too: it is measured, and stays whole."""
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        is_workbook = "xl/workbook.xml" in archive.namelist()
        if len(entries) > 1 and not is_workbook:
            entries = [entry for entry in entries if _is_data(PurePath(entry.filename))]
            # freqtrade packs its settings and its market data beside the trades.
            entries = [entry for entry in entries if _BACKTEST.fullmatch(entry.filename)] or entries
        if not entries:
            raise InputError(f"{file.name}: the archive has no data file. Save the data as CSV or xlsx.")
        limits.check_size(file.name, sum(entry.file_size for entry in entries))
        members = []
        for entry in sorted(entries, key=lambda entry: entry.filename):
            with archive.open(entry) as stream:
                data = allowance.drain(file.name, stream, lambda: stream.tell() / entry.file_size)  # noqa: B023
            members.append(File(f"{file.name}/{printable(entry.filename)}", PurePath(entry.filename), data))
    return [file] if is_workbook else members


def _as_utf8(name: str, data: bytes, encoding: str | None) -> bytes:
    if encoding:
        try:
            return data.decode(encoding).encode()
        except LookupError:
            raise InputError(f'There is no encoding "{printable(encoding)}". Try utf-8 or gb18030.') from None
        except UnicodeError as error:
            row = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(f"{name}, row {row}: this is not {encoding}. Pass another `encoding`.") from None
    import charset_normalizer

    # Real posts are full of signs that look like noise, so valid UTF-8 wins however noisy it looks.
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=float("inf"), preemptive_behaviour=False
    )
    best = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if best is None or (best.encoding != "utf_8" and best.chaos > 0.2):
        raise InputError(
            f"{name}: its encoding is not UTF-8, UTF-16 or Windows-1252. If it is text, pass `encoding`, "
            "such as gb18030 (Chinese), cp932 (Japanese), cp949 (Korean) or cp1251 (Cyrillic)."
        )
    return data if best.encoding == "utf_8" else str(best).encode()
