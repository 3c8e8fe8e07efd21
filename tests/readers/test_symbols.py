import subprocess
import sys

import pandas as pd
import pytest

from hintfolio.readers import read_posts, read_prices
from hintfolio.readers.provenance import Provenance
from hintfolio.readers.symbols import match_symbols


@pytest.mark.parametrize(
    ("written", "known"),
    [
        ("brk.b", "BRK-B"),
        ("$BRK_B", "BRK-B"),
        ("BTC/USDT", "BTC_USDT"),
        ("EURUSD", "EUR/USD"),
        ("538", "000538"),
    ],
)
def test_spellings_of_one_symbol(written, known):
    assert match_symbols([written], [known, "OTHER"]) == {written: known}


def test_symbols_that_only_look_alike_stay_apart():
    codes = ["00123", "000123"]
    assert match_symbols([*codes, "123"], codes) == {"00123": "00123", "000123": "000123"}
    assert match_symbols(codes, ["000123"]) == {"000123": "000123"}
    assert match_symbols(["AAL", "BCPC"], ["AA.L", "BCpC", "BCPC"]) == {"BCPC": "BCPC"}


@pytest.mark.parametrize(
    ("name", "written", "read"),
    [
        ("symbol", "00123 000123", "00123 000123"),
        ("股票代码", "00700 80700 600000", "00700 80700 600000"),
        ("code", "538 600000", "000538 600000"),
    ],
)
def test_codes_keep_their_length(saved, name, written, read):
    text = f"time,{name},{{}}\n" + "".join(f"2024-01-31T12:00Z,{code},1.5\n" for code in written.split())
    assert set(read_prices(saved(text.format("close")))["symbol"]) == set(read.split())
    assert set(read_posts(saved(text.format("text")))["symbol"]) == set(read.split())


def test_one_file_can_spell_a_symbol_two_ways(saved):
    text = "date,symbol,close\n2024-01-29,BRK.B,1\n2024-01-30,BRK-B,2\n2024-01-31,BRK-B,3\n"
    assert set(read_prices(saved(text))["symbol"]) == {"BRK-B"}


@pytest.mark.parametrize(
    "own", ["Bloomberg", 7, None, ["a"], {"paths": 3}, {"summary": "mine", "paths": ["a"]}]
)
def test_a_users_own_source_is_no_provenance(own):
    frame = pd.DataFrame()
    frame.attrs["source"] = own
    assert Provenance.of(frame) == Provenance()


def test_symbols_and_provenance_need_no_polars():
    modules = ", ".join(
        f"hintfolio.readers.{name}" for name in ("symbols", "provenance", "periods", "post_scores")
    )
    subprocess.run(
        [sys.executable, "-c", f"import sys, {modules}; sys.exit('polars' in sys.modules)"], check=True
    )
