"""Files with no dates: instruments, holdings and word lists."""

import pandas as pd
import pytest

from hintfolio.errors import InputError
from hintfolio.readers import read_held, read_instruments, read_words


def rows(frame, *columns):
    return frame[list(columns or frame)].astype(object).where(frame.notna(), None).to_numpy().tolist()


@pytest.mark.parametrize(
    "text",
    [
        'symbol,cost,group,multiplier\nLOW,0.5bp,Index,"1,250.5"\nNA,,Oil,\n',
        "sep=;\nMy contracts\nSaved;2024\n\n"
        "Ticker;Cost (bp);Sector;Point value\nLOW;0,5;Index;1.250,5\nNA;-;Oil\n\n",
        '[{"symbol": "LOW", "cost": "0.5bp", "group": "Index", "multiplier": 1250.5},'
        ' {"symbol": "NA", "group": "Oil"}]',
    ],
)
def test_instruments(saved, text):
    assert rows(read_instruments(saved(text))) == [
        ["LOW", "0.5bp", "Index", 1250.5],
        ["NA", None, "Oil", None],
    ]


def test_instruments_in_a_workbook_under_other_names(tmp_path):
    frame = pd.DataFrame({"Kontrakt": ["ES"], "cost": [2], "multipler": [50]})
    frame.to_excel(tmp_path / "a.xlsx", index=False, startrow=2)
    found = read_instruments(tmp_path / "a.xlsx", columns={"symbol": "Kontrakt"})
    assert rows(found) == [["ES", "2"]]
    assert 'passed over "multipler"' in found.attrs["source"]["summary"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("symbol,cost\nA,1bp\nA,2bp\n", "A has two rows"),
        ("symbol,multiplier\nA,fifty\n", 'row 2: "fifty"'),
        ("A,1bp\n", "no column is clearly the symbol"),
        ("symbol,cost\n", "no instruments"),
    ],
)
def test_faulty_instruments(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_instruments(saved(text))


@pytest.mark.parametrize(
    "text",
    [
        "symbol,units\nES,-2\nGC,1.5\n",
        "ES,-2\nGC,1.5",
        '{"ES": -2, "GC": 1.5}',
        "Ticker;Quantity\nES;2-\nGC;1,5\nTotal;-0,5\n",
        "Symbol,Side,Qty,Price\nES,Short,2,4000\nGC,Long,1,1900\nGC,Long,0.5,1950\n",
    ],
)
def test_held_units(saved, text):
    assert read_held(saved(text)) == {"ES": -2, "GC": 1.5}


def test_an_empty_account_and_one_with_no_units(saved):
    assert read_held(saved("symbol,units\n")) == {}
    with pytest.raises(InputError, match="units held"):
        read_held(saved("symbol,value\nES,5000\n"))


def test_a_typed_word_list_is_ragged_and_its_words_stay_words(saved):
    words = read_words(saved("# mine\nnull,Bullish\nterm,same,period\n\nnan;-1\nprofit warning\tbearish\n"))
    assert rows(words, "word", "claim", "other") == [
        ["null", "bullish", ""],
        ["term", "same", "period"],
        ["nan", "-1", ""],
        ["profit warning", "bearish", ""],
    ]
    assert words["place"][2] == "rates.csv, row 5"


@pytest.mark.parametrize("above", ["", "sep=,\n", "A dictionary\nSaved,2024\n\n"])
def test_a_master_dictionary_gives_only_the_words_that_it_marks(saved, above):
    text = "Word,Seq_num,Word Count,Negative,Positive\nTABLE,1,90,0,0\nFRAUD,2,80,2009,0\nGAIN,3,70,0,2 011\n"
    words = read_words(saved(above + text + "CLOSED,4,60,-2020,0\n"))
    assert rows(words, "word", "claim") == [["FRAUD", "negative"], ["GAIN", "positive"]]


def test_a_wide_word_list_is_read_by_its_names_or_refused(saved):
    assert rows(read_words(saved("n,polarity,word\n7,-1,loss\n")), "word", "claim") == [["loss", "-1"]]
    with pytest.raises(InputError, match="what is claimed"):
        read_words(saved("word,rank,count,share\nloss,1,2,0.5\n"))
