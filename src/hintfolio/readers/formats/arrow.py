"""Parquet and Feather files, with nested fields named by their path."""

from collections.abc import Iterator

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from hintfolio.errors import InputError
from hintfolio.readers import limits
from hintfolio.readers.cells import RawTable
from hintfolio.readers.files import File
from hintfolio.readers.plain_text import printable

_DAMAGE = (pa.ArrowException, OSError, ValueError, pl.exceptions.PolarsError, pl.exceptions.PanicException)
_TICKS_A_DAY = {"day": 1, "ms": 86_400_000, "us": 86_400_000_000, "ns": 86_400_000_000_000}


def read_arrow(file: File, *, is_parquet: bool) -> RawTable:
    try:
        # Arrow's reader reports damage as an error, where polars' own can end the process.
        # It gets its own copy: a thread that lets go of Python's memory during exit aborts the process.
        copy = pa.BufferOutputStream()
        copy.write(file.data)
        table = (_parquet if is_parquet else _feather)(file.name, copy.getvalue())
        table.validate(full=True)
        fields = [
            field
            for name, column in zip(table.column_names, _columns(table), strict=True)
            for field in _fields(name, column)
        ]
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{file.name}: the file is damaged or cut short ({printable(str(error)):.80}). "
            "Write or download it again."
        ) from None
    # A partitioned data set keeps a column in the names of its folders, as in symbol=AAPL/part-0.parquet.
    for folder in file.path.parent.parts:
        key, _, value = printable(folder).partition("=")
        if value and key not in table.column_names:
            fields.append((key, pl.repeat(value, table.num_rows, eager=True)))
    cells = pl.DataFrame({str(place): values for place, (_, values) in enumerate(fields)})
    return RawTable(file.name, file.stem, [name.strip() for name, _ in fields], cells)


def _parquet(name: str, data: pa.Buffer) -> pa.Table:
    source = pq.ParquetFile(data)
    groups = [source.metadata.row_group(group) for group in range(source.num_row_groups)]
    limits.check_shape(name, sum(group.num_rows for group in groups), source.metadata.num_columns)
    limits.check_size(name, sum(group.total_byte_size for group in groups))
    return source.read(use_threads=data.size > limits.MEGABYTE)


def _feather(name: str, data: pa.Buffer) -> pa.Table:
    """Feather does not say what it unpacks to, so it is measured batch by batch."""
    source, batches, size = pa.ipc.open_file(data), [], 0
    limits.check_shape(name, 0, len(source.schema))
    for index in range(source.num_record_batches):
        batches.append(source.get_batch(index))
        limits.check_size(name, size := size + batches[-1].nbytes)
    return pa.Table.from_batches(batches, source.schema)


def _columns(table: pa.Table) -> list[pl.Series]:
    """polars needs each column to have a name of its own, which Arrow does not."""
    return pl.DataFrame(
        table.rename_columns([str(place) for place in range(table.num_columns)])
    ).get_columns()


def _fields(name: str, values: pl.Series) -> Iterator[tuple[str, pl.Series]]:
    """The column as plain ones. A list becomes text, with commas between its items."""
    kind = values.dtype
    if isinstance(kind, pl.Struct):
        for field in kind.fields:
            yield from _fields(f"{name}.{field.name}", values.struct.field(field.name))
    elif isinstance(kind, pl.List) and isinstance(kind.inner, pl.Struct):
        for field in kind.inner.fields:
            yield from _fields(
                f"{name}.{field.name}", values.list.eval(pl.element().struct.field(field.name))
            )
    elif kind == pl.List(pl.String):
        yield name, values.list.join(",")
    elif kind in (pl.Date, pl.Datetime):  # polars fails on times that are beyond any calendar
        per_day = _TICKS_A_DAY[getattr(kind, "time_unit", "day")]
        days = values.to_physical().to_numpy() / per_day
        is_absurd = (days < -150_000) | (days > 110_000)
        yield name, values.scatter(np.flatnonzero(is_absurd), None) if is_absurd.any() else values
    elif kind.is_numeric():
        yield name, values
    elif not kind.is_nested() and kind not in (pl.Binary, pl.Duration):
        yield name, values.cast(pl.String)
