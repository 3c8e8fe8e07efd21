import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_1samp

import hintfolio as hf
from hintfolio.datasets import simulate_board


@pytest.fixture(scope="module")
def board():
    prices, posts = simulate_board(280, 24, words=0.6, rule=0.2, posts_per_day=6)
    loud = posts[posts["symbol"] == "SIM5"]
    late = (posts["symbol"] == "SIM7") & (posts["time"] < pd.Timestamp("2015-11-01", tz="UTC"))
    return prices, pd.concat([posts[~late], *[loud] * 7], ignore_index=True)


@pytest.fixture(scope="module")
def paper(board):
    return hf.reproduce_text(*board)


def test_the_groups_are_the_busiest_stocks_that_can_be_tested(paper):
    assert [len(group) for group in paper.groups.values()] == [22, 12, 1]
    assert paper.groups["over_10000_posts"] == ["SIM5"]
    assert "SIM7" not in paper.groups["all"]
    assert list(paper.posts.values()) == sorted(paper.posts.values(), reverse=True)


def test_a_row_is_a_plain_study_of_its_stocks(board, paper):
    prices, posts = board
    chosen = prices[prices["symbol"].isin(paper.groups["busiest"])]
    trading, end = hf.Trading(cost="0bp", fill="close", long_only=True), prices["time"].unique()[252]
    result = hf.Study(
        chosen, posts=posts, calendar="XNYS", learner=hf.MaxEnt(), trading=trading, end=end
    ).run()
    moves = np.log(chosen.pivot(index="time", columns="symbol", values="close")).diff().shift(-1)
    daily = ((result["strategy"].positions[:-1] - 1) * moves).dropna()
    outcome = paper.outcomes["text"]["busiest"]
    assert len(daily) == 200
    assert outcome.by_stock == pytest.approx((252 * daily.mean()).to_dict())
    assert outcome.p == pytest.approx(ttest_1samp(daily.mean(), 0).pvalue)
    assert (outcome.verdict, outcome.placebo) == (result.verdict, result.verdicts["posts"])
    assert paper.thresholds.loc[0.5, "busiest"] == pytest.approx(outcome.excess)


def test_a_planted_board_bears_the_paper_out(paper):
    assert paper.conclusion.startswith("Reproduced: ")
    sizes = paper.committees["rules"]["excess"]
    assert sizes[1] == pytest.approx(paper.outcomes["rules"]["busiest"].excess)
    assert sizes[20] > sizes[1]


def test_it_prints_three_tables_and_saves_both_figures(paper, tmp_path):
    assert str(paper).count("12 busiest  ") == 3
    folder = paper.save(tmp_path / "out")
    assert json.loads((folder / "summary.json").read_text()) == paper.summary()
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "Figure 1, in hindsight" in page
    assert "Figure 2, blend" in page


def test_start_and_days_move_the_period():
    prices, posts = simulate_board(200, posts_per_day=5)
    days = prices["time"]
    paper = hf.reproduce_text(prices, posts, start=days[20], days=100)
    assert (paper.first_test, paper.last_test) == (days[72], days[120])
    assert paper.summary()["tables"]["text"]["all"]["p"] is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"days": 60}, "too few"),
        ({"start": "2030"}, "no post from"),
        ({"start": "2015-04-01"}, "No symbol has"),
    ],
)
def test_too_short_a_period_is_refused(options, message):
    with pytest.raises(hf.InputError, match=message):
        hf.reproduce_text(*simulate_board(100), **options)


@pytest.mark.parametrize(("name", "calendar", "stocks"), [("stocknet", "XNYS", 22), ("guba", "XSHG", 2)])
def test_it_runs_on_real_boards(shared, name, calendar, stocks):
    folder = shared / "data" / name
    prices, posts = hf.read_prices(folder / "prices.parquet"), hf.read_posts(folder / "posts.parquet")
    paper = hf.reproduce_text(prices, posts, calendar=calendar)
    assert len(paper.groups["all"]) == stocks
    assert all(np.isfinite(paper.table(method)["excess"]).all() for method in ("text", "rules", "blend"))
