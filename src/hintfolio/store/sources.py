"""Where a saved study's frames are: in the user's files, or in a copy beside it."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, get_type_hints

import pandas as pd
import pydantic

from hintfolio import readers
from hintfolio.account.terms import Trading
from hintfolio.data.history import Frame, is_part_of
from hintfolio.data.prices import long_prices
from hintfolio.engine.placement_frames import long_positions, long_weights
from hintfolio.engine.record import as_returns
from hintfolio.errors import InputError
from hintfolio.features.own import Column
from hintfolio.hints.base import Hint
from hintfolio.learners.base import Learner
from hintfolio.learners.parts import features_of
from hintfolio.readers.plain_text import printable
from hintfolio.readers.provenance import Provenance
from hintfolio.store.document import Citation, check_keys, under
from hintfolio.store.folder import RESULT_FILES, FileWriter
from hintfolio.store.paths import portable


def map_data(change: Callable[[str, Any], Any], value: Any, key: str = "") -> Any:
    """`value` with `change(key, data)` in place of each frame or citation. A key is like "tables.1"."""
    if isinstance(value, Frame | Citation):
        return change(key, value)
    if isinstance(value, Mapping):
        return {
            name: map_data(change, item, f"{key}.{name}" if key else name) for name, item in value.items()
        }
    if isinstance(value, list | tuple):
        return tuple(map_data(change, item, f"{key}.{n}") for n, item in enumerate(value, 1))
    return value


def reader_for(key: str) -> str:
    """The reader that a setting's name implies, if any: read_prices for prices, and read_table for tables."""
    name = "read_" + key.partition(".")[0]
    return next((reader for reader in (name, name.removesuffix("s")) if reader in dir(readers)), "")


def used_part(key: str, frame: Any) -> Any:
    """What a study reads of `frame`, in the form that is hashed and copied."""
    if key == "prices":
        long = long_prices(frame)
        return long[
            ["time", "symbol", *long.select_dtypes(["number", "bool"]), *long.filter(["stamp"])]
        ].rename(columns=str)
    if key == "posts":
        from hintfolio.readers.post_scores import score_columns

        used = frame.reindex(columns=["time", "symbol", "text", *score_columns(frame)])
        return used.astype({"symbol": "string", "text": "string"})
    forms = {"positions": long_positions, "weights": long_weights, "returns": as_returns}
    return forms[key](frame) if key in forms else frame


def cite(key: str, frame: Frame, source: Provenance, folder: Path, copies: dict[str, FileWriter]) -> Citation:
    """The citation that leads back to `frame`. If no file does, a copy is added to `copies`."""
    paths = [Path(path) for path in source.paths]
    for path in (path.resolve() for path in paths):
        if path.parent == folder and RESULT_FILES.fullmatch(path.name):
            raise InputError(
                f"Saving there would replace {path}, which the study reads. Name another folder."
            )
    table: dict[str, Any] = {} if reader_for(key) else {"kind": "data"}
    if paths and _leads_to(key, frame, source, folder):
        table |= {} if source.reader == reader_for(key) else {"reader": source.reader}
        return Citation(**table, paths=[portable(path, folder) for path in paths], **source.options)
    setting, _, inner = key.partition(".")  # the inner part may be any text of the user's
    name = f"study-{setting}-{len(copies) + 1}.parquet" if inner else f"study-{setting}.parquet"
    copies[name] = partial(_write_copy, frame, source)
    return Citation(**table, copy=name, series=isinstance(frame, pd.Series))


def read_cited(key: str, citation: Citation, locate: Callable[[Any], Path], columns: Sequence[str]) -> Frame:
    """`columns` are read from the prices where they have them, whether or not their citation lists them."""
    options = dict(citation.model_extra or {})
    if citation.copied:
        check_keys(options, ["copy"])
        return _read_copy(locate(citation.copied), citation.series)
    read = _reader(citation.reader or reader_for(key))
    _, *known = inspect.signature(read).parameters
    check_keys(options, ["paths", *known])
    for name, value in options.items():
        with under(f".{name}"):
            _check_option(value, get_type_hints(read)[name])
    if not citation.paths:
        raise InputError('it needs files, as in paths = ["data.csv"].')
    if columns and key == "prices":
        options["optional"] = columns
    paths = [citation.paths] if isinstance(citation.paths, str) else citation.paths
    return read(list(map(locate, paths)), **options)


def columns_used(learner: object, trading: object, hints: Iterable[object] = ()) -> list[str]:
    """The columns that a study's features, terms and hints name. The prices or a side table may have them."""
    features = features_of(learner) if isinstance(learner, Learner) else []
    names = [f.name for f in features if isinstance(f, Column)]
    names += trading.columns if isinstance(trading, Trading) else ()
    names += [name for hint in hints if isinstance(hint, Hint) for name in hint.columns_needed()]
    return [name for name in dict.fromkeys(names) if name != "volume"]


def _reader(name: str) -> Callable[..., Any]:
    check_keys([name], [known for known in dir(readers) if known.startswith("read_")])
    return getattr(readers, name)


def _check_option(value: Any, expected: Any) -> None:
    try:
        config = pydantic.ConfigDict(arbitrary_types_allowed=True)
        pydantic.TypeAdapter(expected, config=config).validate_python(value, strict=True)
    except pydantic.ValidationError:
        remedy = "true or false, without quotes" if expected is bool else "names and text in quotes"
        raise InputError(f"it cannot be {value!r:.60}. Write {remedy}.") from None


def _leads_to(key: str, frame: Frame, source: Provenance, folder: Path) -> bool:
    """A frame keeps its provenance through any edit, so the files are read again to be sure."""
    # A folder of data that holds the result would be read with the result's own files.
    if any(folder.is_relative_to(Path(path).resolve()) or printable(path) != path for path in source.paths):
        return False
    try:
        return is_part_of(frame, used_part(key, _reader(source.reader)(source.paths, **source.options)))
    except (InputError, OSError, TypeError):
        return False


def _write_copy(frame: Frame, source: Provenance, path: Path) -> None:
    plain = pd.DataFrame(frame).copy(deep=False)
    # The options say what the columns are, such as which of the posts' are scores. The paths stay private.
    plain.attrs = {"source": asdict(Provenance(options=source.options))}
    plain.to_parquet(path, index=False if "time" in plain else None)


def _read_copy(path: Path, is_series: bool) -> Frame:
    try:
        frame = pd.read_parquet(path)
    except (OSError, ValueError) as error:
        raise InputError(f"the study's copy of its data, {path}, cannot be read: {error}") from None
    return frame.iloc[:, 0] if is_series else frame
