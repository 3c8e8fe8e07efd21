import gzip
import json
import zipfile

import openpyxl
import pandas as pd
import pytest

from hintfolio.errors import InputError
from hintfolio.readers import limits, read_posts, read_prices

ROWS = b"2024-01-31,100.5\n" * 200_000


def test_size_on_disk_and_unpacked(saved, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 1_000_000)
    monkeypatch.setattr(limits, "EXPANSION_FROM", 0)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", ROWS)
    pd.DataFrame({"close": [1.0] * 200_000}).to_parquet(tmp_path / "a.parquet")
    for path in (saved(ROWS), saved(gzip.compress(ROWS), "a.gz"), tmp_path / "a.zip", tmp_path / "a.parquet"):
        with pytest.raises(InputError, match="holds more than the limit"):
            read_prices(path)


def test_expansion_counts_every_layer(saved, monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_FROM", 1_000_000)
    for data in (gzip.compress(ROWS), gzip.compress(gzip.compress(ROWS, compresslevel=0))):
        with pytest.raises(InputError, match="100 times its size"):
            read_prices(saved(data))


def test_line_length(saved):
    with pytest.raises(InputError, match="row 2: the line is longer"):
        read_posts(saved(b"time,text\n1706702400," + b"a" * limits.LINE_BYTES + b"\n"))
    assert (
        len(read_posts(saved(b"time,text\n1706702400," + b"a" * 1_000_000 + b"\n"))["text"][0]) == 1_000_000
    )


def test_columns(saved):
    with pytest.raises(InputError, match="20,001 columns"):
        read_prices(saved("date" + ",x" * limits.COLUMNS + "\n2024-01-31" + ",1" * limits.COLUMNS))


@pytest.mark.parametrize("indent", [None, 1])
def test_json_depth_counts_brackets_outside_text_only(saved, indent):
    post = {"time": 1706702400, "text": '\\"[{' * 100}
    assert read_posts(saved(json.dumps(post, indent=indent)))["text"][0] == post["text"]
    post["more"] = json.loads("[" * limits.JSON_DEPTH + "]" * limits.JSON_DEPTH)
    with pytest.raises(InputError, match="nested deeper"):
        read_posts(saved(json.dumps(post, indent=indent)))


def test_a_stray_cell_in_the_far_corner_of_a_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "date", 1
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="a sheet spans more than"):
        read_prices(tmp_path / "book.xlsx")
