"""Where a saved study's data is: in the user's files, or in a copy beside it."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, get_type_hints

import pandas as pd
import pydantic

from hintfolio import readers
from hintfolio.account.terms import Trading
from hintfolio.data.history import history_of, within
from hintfolio.data.prices import long_prices
from hintfolio.engine.placement import long_positions
from hintfolio.errors import InputError
from hintfolio.features.own import Column
from hintfolio.learners.base import Learner
from hintfolio.learners.parts import features_of
from hintfolio.readers.plain_text import printable
from hintfolio.readers.provenance import Provenance
from hintfolio.readers.symbols import name_list
from hintfolio.store import files
from hintfolio.store.folder import RESULT_FILES
from hintfolio.store.reading import Reader
from hintfolio.store.writing import Writer


@dataclass(frozen=True)
class Source:
    """One kind of data. Its `name` is its key in the file."""

    name: str
    used: Callable[[Any], pd.DataFrame]  # from what a study is given, the long frame of what it reads

    @property
    def copy(self) -> str:
        return f"study-{self.name}.parquet"

    def write(self, frame: pd.DataFrame, writer: Writer) -> tuple[dict[str, Any], dict[str, files.Writer]]:
        """The table that leads back to `frame`, and the copy to be written for it, if any."""
        source = Provenance.of(frame)
        for path in (Path(path).resolve() for path in source.paths):
            if path.parent == writer.folder and RESULT_FILES.fullmatch(path.name):
                raise InputError(
                    f"Saving there would replace {path}, which the study reads. Name another folder."
                )
        if source.paths and self._leads_to(frame, source, writer.folder):
            return {"paths": list(map(writer.path, source.paths)), **writer.table(source.options)}, {}
        return {"copy": self.copy}, {self.copy: partial(_write_copy, frame)}

    def read(self, written: Any, reader: Reader, columns: Sequence[str] = ()) -> pd.DataFrame:
        """`columns` are extra ones to read, whether or not the table lists them."""
        table = written if isinstance(written, dict) else {"paths": written}
        if "copy" in table:
            reader.check_keys(table, ["copy"], self.name)
            return _read_copy(reader.locate(table["copy"]))
        _, *known = inspect.signature(self._read_files).parameters
        reader.check_keys(table, ["paths", *known], self.name)
        options = dict(table)
        paths = options.pop("paths", None)
        if not paths:
            raise reader.fault(self.name, f'it needs files, as in paths = ["{self.name}.csv"].')
        for name, value in options.items():
            self._check_option(name, value, reader)
        if columns:
            options["extra"] = list(dict.fromkeys([*(name_list(options.get("extra")) or ()), *columns]))
        located = [reader.locate(path) for path in (paths if isinstance(paths, list) else [paths])]
        return self._read_files(located, **options)

    @property
    def _read_files(self) -> Callable[..., pd.DataFrame]:
        return getattr(readers, f"read_{self.name}")

    def _check_option(self, name: str, value: Any, reader: Reader) -> None:
        expected = get_type_hints(self._read_files)[name]
        try:
            pydantic.TypeAdapter(expected).validate_python(value, strict=True)
        except pydantic.ValidationError:
            remedy = "true or false, without quotes" if expected is bool else "names and text in quotes"
            raise reader.fault(
                f"{self.name}.{name}", f"it cannot be {value!r:.60}. Write {remedy}."
            ) from None

    def _leads_to(self, frame: pd.DataFrame, source: Provenance, folder: Path) -> bool:
        """A frame keeps its `attrs` through any edit, so the files are read again to be sure."""
        try:
            for path in (Path(path).resolve() for path in source.paths):
                # The result's own files would be read with such a folder.
                if folder.is_relative_to(path) or printable(str(path)) != str(path):
                    return False
            again = self.used(self._read_files(source.paths, **source.options))
        except (InputError, OSError, KeyError, TypeError):
            return False
        if set(again.columns) != set(frame.columns) or str(again["time"].dt.tz) != str(frame["time"].dt.tz):
            return False
        history = history_of(frame, exact=True)
        return history_of(within(again, history, grown=False), exact=True) == history


def columns_used(learner: object, trading: object) -> list[str]:
    """The extra columns of the prices that a learner's features and the carry name."""
    features = features_of(learner) if isinstance(learner, Learner) else []
    names = [f.name for f in features if isinstance(f, Column) and f.name != "volume"]
    return [*names, trading.carry] if isinstance(trading, Trading) and trading.carry else names


def _used_prices(prices: Any) -> pd.DataFrame:
    long = long_prices(prices)
    numbers = long.select_dtypes(["number", "bool"]).columns
    return long[["time", "symbol", *numbers]].rename(columns=str)


def _used_posts(posts: pd.DataFrame) -> pd.DataFrame:
    used = posts.reindex(columns=["time", "symbol", "text"])
    return used.astype({"symbol": "string", "text": "string"})


def _write_copy(frame: pd.DataFrame, path: Path) -> None:
    plain = frame.copy(deep=False)
    plain.attrs = {}
    plain.to_parquet(path, index=False)


def _read_copy(path: Path) -> pd.DataFrame:
    try:
        return pd.read_parquet(path)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: the study's copy of its data cannot be read: {error}") from None


PRICES = Source("prices", _used_prices)
POSTS = Source("posts", _used_posts)
POSITIONS = Source("positions", long_positions)
SOURCES = (PRICES, POSTS, POSITIONS)
