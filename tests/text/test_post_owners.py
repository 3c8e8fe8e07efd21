import numpy as np
import pandas as pd
import pytest

import hintfolio as hf
from hintfolio.data import post_owners
from hintfolio.data.filing import file_posts
from hintfolio.data.instruments import Instrument
from hintfolio.data.market import Market
from hintfolio.data.post_copies import are_original
from hintfolio.data.words import Words

DAYS = pd.bdate_range("2015-11-02", periods=5).to_numpy("M8[us]")
NAMES = {"AAPL": "Apple Inc.", "APLE": "Apple Hospitality", "TGT": "Target Corp", "T": "AT&T, Inc."}
NAMES |= {"XOM": "Exxon Mobil Corporation | Exxon", "KO": "The Coca-Cola Co", "600519": "贵州茅台"}


def owners(text, names, symbol=None):
    """Who gets the post. Each symbol has one of its own besides."""
    markets = [Market(s, DAYS, np.ones(5), instrument=Instrument(name=name)) for s, name in names.items()]
    posts = pd.DataFrame(
        {"symbol": [symbol, *names], "text": text, "time": pd.Timestamp("2015-11-04", tz="UTC")}
    )
    return {
        m.symbol for m in file_posts(markets, posts, "XNYS", zoned=False).markets if m.board.posts.sum() == 2
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Apple's profit rose, says APPLE $aapl", {"AAPL"}),
        ("Apple Hospitality buys a hotel", {"APLE"}),
        ("Pineapple and Applebee's, an apple a day, a price target", set()),
        ("Target sues AT&T", {"TGT", "T"}),
        ("exxon mobil and $KO", {"XOM", "KO"}),
        ("Exxon, Coca-Cola", {"XOM", "KO"}),
        ("今天贵州茅台涨停", {"600519"}),
    ],
)
def test_names_are_matched_as_well_as_cashtags(text, expected):
    assert owners(text, NAMES) == expected


@pytest.mark.parametrize(
    ("symbol", "name", "text", "is_taken"),
    [
        ("XOM", "", "$AAPL will soar", False),
        ("XOM", "", "$AAPL and $XOM will soar", True),
        ("XOM", "", "will soar by $5", True),
        ("XOM", "Exxon", "Apple will soar", False),
        ("XOM", "Exxon", "Exxon beats $AAPL", True),
        ("BTC-USD", "", "$BTC will soar", True),
        ("AAPL", "", "$AA will soar", False),
    ],
)
def test_a_lone_symbol_does_not_take_in_the_posts_of_others(symbol, name, text, is_taken):
    assert bool(owners(text, {symbol: name})) == is_taken


def test_a_stated_symbol_wins_and_a_star_is_the_whole_market(monkeypatch):
    assert owners("Apple $KO", NAMES, "xom") == {"XOM"}
    assert owners("Rates rise", NAMES, "*") == set(NAMES)
    monkeypatch.setattr(post_owners, "_MOST_FILINGS", 5)
    with pytest.raises(hf.InputError, match="more than the limit of 5"):
        owners("Rates rise", NAMES, "*")


STORY = "Acme says that its yearly profit rose by 5% on strong sales in China"


@pytest.mark.parametrize(
    ("first", "second", "counts"),
    [
        (STORY, STORY.upper(), False),
        (STORY, f"RT @bob: {STORY[:-9]}... http://t.co/1 $A", False),
        (STORY, STORY.replace("5", "6"), False),
        (STORY, STORY.replace("rose", "fell").replace("strong", "weak"), True),
        (STORY, f"{STORY}, but the chief warns of a very bad year to come", True),
        ("buy now", "buy now", True),
        (STORY, "$A $B $C $D $A up", True),
        (STORY, "$A $B $C $D $E up", False),
    ],
)
def test_near_copies_in_a_bar_and_heaps_of_cashtags_do_not_count(first, second, counts):
    text = Words.of([first, second, first])
    assert are_original(text, np.array([0, 2]), np.array([2, 1])).tolist() == [True, counts, True]


def test_a_study_matches_the_names_in_its_instruments():
    prices, posts = hf.datasets.simulate_board(60, 2, posts_per_day=2)
    told = posts[["time"]].assign(text=posts["symbol"].map({"SIM1": "Acme soars", "SIM2": "Rain today"}))
    names = pd.DataFrame({"symbol": ["SIM1", "SIM2"], "name": ["Acme Corp.", "Bolt"]})
    acme, bolt = hf.Study(prices, posts=told, calendar="XNYS", instruments=names).data.markets
    assert (acme.board.posts.sum(), bolt.board) == ((posts["symbol"] == "SIM1").sum(), None)
