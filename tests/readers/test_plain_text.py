import unicodedata

from hypothesis import given, settings
from hypothesis import strategies as st

from hintfolio.readers.plain_text import printable, protect_cell, restore_cell


@settings(derandomize=True, database=None)
@given(st.text("'=+-@\t\r\n a1"))
def test_a_protected_cell_is_no_formula_and_comes_back(text):
    assert not protect_cell(text).startswith(tuple("=+-@\t\r"))
    assert restore_cell(protect_cell(text)) == text


def test_ordinary_text_is_left_alone():
    assert [protect_cell(text) for text in ("GC=F", "'tis", "")] == ["GC=F", "'tis", ""]
    assert printable("涨 é 👩\u200d🔧 [b]") == "涨 é 👩\u200d🔧 [b]"


def test_nothing_that_steers_a_terminal_is_left():
    everything = printable("".join(map(chr, range(0x10000))))
    assert not {unicodedata.category(char) for char in everything} & {"Cc", "Cs", "Zl", "Zp"}
    assert printable("a\x1b[2J\u202eb") == r"a\x1b[2J\u202eb"
