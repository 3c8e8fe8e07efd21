"""Numbers as they are written: decimal commas, thousands marks, currency signs and 1.2M."""

import re
from functools import cached_property

import numpy as np
import polars as pl

from hintfolio.arrays import Floats
from hintfolio.readers.cells import Mask, RawTable, first, is_missing

_CURRENCY = (
    r"(?:[a-z]{0,2}\p{Sc}|usd|eur|gbp|gbx|chf|jpy|cny|cad|aud|hkd|inr|krw|rs\.?|kr\.?|zł|руб\.?|[元円원])"
)
_UNITS = {-2: "%", 3: "k tsd", 4: "万 萬 만", 6: "m mn mio", 8: "亿 億 억", 9: "b bn mrd", 12: "t"}
_POWERS = {unit: power for power, units in _UNITS.items() for unit in units.split()}
_WORDS = {1: "true wahr vrai yes long", 0: "false falsch faux no flat cash", -1: "short"}
_FLAGS = {word: number for number, words in _WORDS.items() for word in words.split()}
_NUMBER = (
    r"^(?P<sign>[-+(]?)(?P<digits>[0-9.,]*[0-9][0-9.,]*)(?:e(?P<power>[-+]?[0-9]{1,3}))?"
    rf"(?P<unit>{'|'.join(_POWERS)})?\.?\)?$"
)
_SHARE_CODE = r"[a-z]{2}\.?\d{6}|\d{4,6}\.[a-z]{1,2}$"  # sh.600000, an ISIN or 7203.T
_LOOKS_NUMERIC = re.compile(
    f"(?!{_SHARE_CODE})" r"[^\d\s]{0,4}\s?\d[\d\s.,'’]*(e[-+]?\d+)?\s?[^\d\s]{0,4}", re.I
)


def _proof(point: str, thousands: str) -> str:
    """The pattern of a number whose decimal mark can only be `point`."""
    p, t = re.escape(point), re.escape(thousands)
    proofs = (
        rf"\d*{p}(\d{{1,2}}|\d{{4,}})",  # 1.5: no group of thousands
        rf"(0|\d{{4,}})?{p}\d+",  # 0.125 and 1234.567
        rf"[\d{t}]+{t}\d{{3}}{p}\d*",  # 1,234.567
        rf"\d+({t}\d{{2,3}})+{t}\d{{3}}",  # 1,234,567 and India's 12,34,567
    )
    return f"^({'|'.join(proofs)})$"


_PROOFS = {".": _proof(".", ","), ",": _proof(",", ".")}


class Numbers:
    """Reads a table's columns as numbers. A column that cannot settle its decimal mark asks the others."""

    def __init__(self, table: RawTable, decimal: str | None) -> None:
        self.table = table
        self.decimal = decimal

    def holds(self, place: int) -> bool:
        """Whether most of the column's values look like numbers."""
        if self.table.column(place).dtype.is_numeric():
            return True
        sample = self.table.sample(place) if self.table.column(place).dtype == pl.String else []
        return sum(bool(_LOOKS_NUMERIC.fullmatch(cell[:50])) for cell in sample) > len(sample) / 2

    def holds_flags(self, place: int) -> bool:
        """Whether the column has only words that stand for 1, 0 and -1, such as True and False."""
        sample = self.table.sample(place) if self.table.column(place).dtype == pl.String else []
        return bool(sample) and all(cell.lower() in _FLAGS for cell in sample)

    def read(self, place: int, rows: Mask) -> Floats:
        """The column's values, NaN where missing. A cell among `rows` that is no number is an error."""
        cells = self.table.column(place)
        if cells.dtype.is_numeric():
            values = cells.cast(pl.Float64).to_numpy()
            is_bad = np.isinf(values)
        else:
            values = self._parsed(place, cells.cast(pl.String))
            is_bad = ~np.isfinite(values) & cells.is_not_null().to_numpy()
            marks = [cell for cell in cells.filter(is_bad).cast(pl.String).unique() if is_missing(cell)]
            if marks:
                is_bad &= ~cells.is_in(marks).fill_null(False).to_numpy()
        if (is_bad := is_bad & rows).any():
            problem = f"in {self.table.label(place)} is not a number. Mend it, or leave the cell empty."
            raise self.table.fault(first(is_bad), place, problem)
        return values

    def _parsed(self, place: int, cells: pl.Series) -> Floats:
        whole = cells.cast(pl.Int64, strict=False)
        if whole.null_count() == cells.null_count():
            return whole.cast(pl.Float64).to_numpy()
        if self.holds_flags(place):
            words = cells.str.strip_chars().str.to_lowercase()
            return words.replace_strict(_FLAGS, default=None, return_dtype=pl.Float64).to_numpy()
        plain = cells.cast(pl.Float64, strict=False)
        odd = cells.filter(plain.is_null()).drop_nulls().unique()
        is_plain = len(odd) < 20 and all(map(is_missing, odd))
        if is_plain and self.decimal != "," and cells.head(1000).str.contains(_PROOFS["."]).any():
            return plain.to_numpy()
        parts = _parts(cells)
        point = self.decimal or _proven(parts["digits"]) or self._table_mark or self._assumed(place, parts)
        p, t = re.escape(point), re.escape("," if point == "." else ".")
        digits = pl.col("digits")
        is_valid = digits.str.contains(rf"^(\d*|\d{{1,3}}({t}\d{{2,3}})*{t}\d{{3}})({p}\d*)?$")
        power = pl.col("power").cast(pl.Int32).fill_null(0) + pl.col("unit").replace_strict(
            _POWERS, default=0
        )
        # Put together as text, so that the value is rounded once.
        text = pl.concat_str(
            pl.col("sign").replace("(", "-"),
            digits.str.replace_all(t, "").str.replace(p, "."),
            pl.lit("e"),
            power,
        )
        return (
            parts.select(pl.when(is_valid).then(text).cast(pl.Float64, strict=False)).to_series().to_numpy()
        )

    @cached_property
    def _table_mark(self) -> str | None:
        places = [place for place in range(min(len(self.table.names), 50)) if self.holds(place)]
        cells = pl.Series([cell for place in places for cell in self._written(place)], dtype=pl.String)
        return _proven(_parts(cells)["digits"])

    def _written(self, place: int) -> list[str]:
        return [] if self.table.column(place).dtype.is_integer() else self.table.sample(place)

    def _assumed(self, place: int, parts: pl.DataFrame) -> str:
        """The point, where nothing speaks against it: 1.234 is read as it stands, but not beside 998."""
        if re.search("[ぁ-鿿가-힣]", "".join(self.table.names)):  # East Asia has no decimal comma
            return "."
        digits = parts["digits"]
        is_unclear = digits.str.contains(r"^\d{1,3},\d{3}$")
        if digits.str.contains(r"^\d{3}$").any():
            is_unclear |= digits.str.contains(r"^\d\.\d{3}$")
        if is_unclear.any():
            problem = 'could have a decimal or a thousands mark. Pass `decimal="."` or `decimal=","`.'
            raise self.table.fault(first(is_unclear.fill_null(False).to_numpy()), place, problem)
        return "."


def _parts(cells: pl.Series) -> pl.DataFrame:
    """Each cell's sign, digits, power of ten and unit; all null if it is no number."""
    text = cells.str.normalize("NFKC").str.to_lowercase().str.replace_all("[−–]", "-")
    text = text.str.replace_all(rf"[\s'’]|{_CURRENCY}", "").str.replace(r"^([0-9.,]+)-$", "-${1}")
    return text.str.extract_groups(_NUMBER).struct.unnest()


def _proven(digits: pl.Series) -> str | None:
    """The decimal mark that most of `digits` prove, if any does."""
    counts = {mark: int(digits.str.contains(proof).sum()) for mark, proof in _PROOFS.items()}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None
