"""How much one file may hold. Each limit is far above real use, and docs/formats.md states it."""

from mmap import mmap

from hintfolio.errors import InputError

MEGABYTE = 1 << 20

FILE_BYTES = 4096 * MEGABYTE  # after decompression
EXPANSION = 100  # real files shrink 3 to 20 times
EXPANSION_FROM = 128 * MEGABYTE  # below this, any expansion is harmless
LINE_BYTES = 4 * MEGABYTE
COLUMNS = 20_000
JSON_DEPTH = 64
SHEET_CELLS = 20_000_000


def check_size(name: str, size: float) -> None:
    if size > FILE_BYTES:
        raise InputError(
            f"{name}: it holds more than the limit of {FILE_BYTES >> 30} GB a file. "
            "Split it, and pass the parts or their folder."
        )


def check_shape(name: str, rows: int, columns: int) -> None:
    if columns > COLUMNS:
        raise InputError(
            f"{name}: it has {columns:,} columns, past the limit of {COLUMNS:,}. "
            "Split it, or save it with one row for each time and symbol."
        )
    check_size(name, rows * columns * 8)


def check_lines(name: str, data: bytes | mmap) -> None:
    """Refuse a line past the limit, by hopping from line end to line end in strides of that length."""
    start = 0
    while len(data) - start > LINE_BYTES:
        end = data.rfind(b"\n", start, start + LINE_BYTES + 1)
        if end < 0:
            row = data[:start].count(b"\n") + 1
            raise InputError(
                f"{name}, row {row}: the line is longer than the limit of {LINE_BYTES >> 20} MB. "
                "Check that this is the right file, with one record on each line."
            )
        start = end + 1
