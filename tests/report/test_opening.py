"""The first screen, in the terminal and on the page."""

import re
import subprocess
import sys
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest
from rich.console import Console

import hintfolio as hf
from hintfolio.report import wording
from hintfolio.report.opening import Opening
from hintfolio.report.study_page import report_html

NET = hf.Net(committee=2, epochs=5, schedule=hf.WalkForward(100, 200))
PRIVATE = r"\b(arms?|sleeves?|learners?|members?|panel|gain gone|untaught|trade bars)\b"


@pytest.fixture(scope="module")
def study():
    return hf.Study(hf.datasets.simulate_market(600, symbols=2), learner=NET)


@pytest.fixture(scope="module")
def compared(study):
    return study.compare(hf.Symmetry(), hf.Monotonic("trend16"))


def words(html):
    body = re.sub(
        r"<(script|style).*?</\1>", "", html[html.index("<main>") : html.index("</main>")], flags=re.S
    )
    return unescape(re.sub("<[^>]*>", " ", body))


def first_screen(result):
    return words(report_html(result).split("</header>")[0] + "</main>")


def printed(result):
    return " ".join(str(result).split())


def test_a_gain_is_given_beside_that_of_holding():
    days = pd.date_range("2010-01-01", periods=1500)
    closes = pd.DataFrame({"UP": 1.2 ** (np.arange(1500) / 365.25)}, days)
    half = pd.DataFrame({"UP": np.where(np.arange(1500) // 50 % 2, 1.0, 0.0)}, days)
    result = hf.Study(closes, trading=hf.Trading(cost="0bp", fill="close"), accept="too-good").evaluate(half)
    for text in (first_screen(result), printed(result)):
        assert text.index("Tested: your own positions, on UP") < text.index("strategy made 9.5% a year")
        assert "buy and hold made 20.0%" in text
    assert result.summary()["made_money"] is True
    assert result.summary()["beat_hold"] is False


def test_the_order_of_the_hints_changes_neither_the_headline_nor_the_money(study, compared):
    swapped = study.compare(hf.Monotonic("trend16"), hf.Symmetry())
    one, other = Opening.of(compared), Opening.of(swapped)
    assert (one.headline, one.money) == (other.headline, other.money)
    for name in ("none", "symmetry", "monotonic-trend16", "hold"):
        assert wording.gain(compared[name].metrics.yearly_return) in one.money[0].text


@pytest.mark.parametrize(
    ("name", "against", "expected"),
    [
        ("strategy", "mean-position", "2.8% a year worse than holding its average position"),
        ("momentum", "none", "2.8% a year worse than without it"),
        ("alpha", "hold", "moving with the market (its beta), it lost 2.8% a year"),
        ("alpha", "zero", "it lost 2.8% a year"),
    ],
)
def test_an_effect_says_what_it_is_measured_against(compared, name, against, expected):
    for label in ("inconclusive", "hurts"):
        verdict = replace(compared.verdict, label=label, effect=-0.028, against=against)
        assert expected in wording.headline(name, verdict)


def test_a_suspect_result_never_reads_as_good_news(study):
    result = study.run()
    doubted = replace(
        result.verdict, label="suspect", reason="The closes are smoothed.", effect=2.54, low=2.0
    )
    result = replace(result, verdicts={"strategy": doubted})
    for text in (first_screen(result), printed(result)):
        assert (
            text.index("do not rely") < text.index("The closes are smoothed.") < text.index("On paper only")
        )
        assert not re.search("helps|unlikely to be luck", text)
    assert result.summary()["verdict"]["sentence"].endswith("The closes are smoothed.")


def test_notes_on_the_data_go_below_and_doubts_above(compared):
    result = replace(compared, warnings=("A leak.", "A gap."), suspicions=("A leak.",))
    assert "A leak." in first_screen(result)
    assert "A gap." not in first_screen(result)
    assert "1 note on the data" in first_screen(result)
    assert words(report_html(result)).count("A gap.") == 1
    assert (
        printed(result).index("A leak.") < printed(result).index("Sharpe") < printed(result).index("A gap.")
    )


def test_no_private_word_reaches_the_reader(compared):
    mixed = hf.Study(hf.datasets.simulate_market(900), learner=hf.Auto(epochs=2)).run(hf.Symmetry())
    for result in (compared, mixed):
        assert re.findall(PRIVATE, words(report_html(result)) + str(result)) == []


def test_a_hint_named_like_a_control_is_still_drawn_as_a_hint(study):
    result = study.compare(hf.Symmetry().labelled("no hint"), hf.Symmetry().labelled("my:noise"))
    assert {"none", "no hint", "my:noise", "my:noise as noise"} <= set(
        re.findall(r"</i>([^<]*)</div>", report_html(result))
    )


@pytest.mark.parametrize("width", [40, 60, 80, 100])
def test_the_terminal_breaks_no_word_and_loses_no_figure(compared, width):
    def tokens(width):
        console = Console(width=width, color_system=None)
        with console.capture() as shown:
            console.print(compared)
        assert max(map(len, shown.get().splitlines())) <= width
        return {token for token in shown.get().split() if "─" not in token}

    assert tokens(width) == tokens(400)


def test_printing_a_result_imports_nothing_that_only_a_page_needs():
    script = (
        "import sys, hintfolio as hf;"
        "str(hf.Study(hf.datasets.ecb_rates(), learner=hf.MovingAverage()).run());"
        "import hintfolio.store.files; sys.exit(bool({'plotly', 'jinja2'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_a_record_of_returns_is_told_without_trades_or_costs():
    rng, months = np.random.default_rng(0), pd.date_range("2000-01-31", periods=180, freq="ME")
    returns = pd.Series(np.r_[rng.normal(0.01, 0.03, 120), np.tile([-0.1, 0.1], 30)], months)
    benchmark = pd.Series(1 + rng.normal(0, 0.03, 180), months, name="SPY").cumprod()
    for result in (
        hf.Study().evaluate(returns=returns),
        hf.Study(benchmark=benchmark).evaluate(returns=returns),
    ):
        assert "Tested: your record of returns, from January 2000 to December 2014." in printed(result)
        assert "In the last 5 years, the record lost 5.9% a year" in printed(result)  # 0.99 ** 6
        assert not re.search("fill|turnover|holding|buy and hold", words(report_html(result)) + str(result))
    assert "; SPY " in first_screen(result)


def test_a_search_says_that_its_best_was_picked_with_hindsight(study):
    result = replace(study, tried=3).search({f"ma{n}": hf.MovingAverage(n) for n in (10, 20, 50)})
    for text in (first_screen(result), printed(result)):
        assert "Tested: 3 variants" in text
        assert text.index("With hindsight, the best variant") < text.index("would really have earned")
        assert "picking the best of 3 variants and 3 variants tried elsewhere" in text
    assert len(result.summary()["leaderboard"]) == 3


def test_with_posts_their_answer_comes_first():
    prices, posts = hf.datasets.simulate_board(200, 2, posts_per_day=4, words=0)
    result = hf.Study(prices, posts=posts, calendar="XNYS", learner=hf.Tone()).run()
    assert "reading the posts" in Opening.of(result).headline.lower()
    text = first_screen(result)
    assert text.lower().index("reading the posts") < text.index("buy and hold")
    assert result.summary()["reading"]["sentence"] in text


def test_a_return_that_comes_from_leverage_is_set_against_its_risk():
    prices = hf.datasets.simulate_market(600, drift=0.2)
    weights = prices[["time", "symbol"]].assign(weight=3.0)
    text = printed(hf.Study(prices).evaluate(weights=weights))
    assert "Tested: your own weights" in text
    ours, held = map(
        float, re.search(r"more risk than buy and hold: \D*([\d.]+)% against ([\d.]+)%", text).groups()
    )
    assert ours / held == pytest.approx(3, rel=0.05)
    assert re.search(r"leveraged, (2\.9|3\.0) times", text)


def test_a_short_test_is_not_scaled_up_to_a_year():
    closes = pd.DataFrame({"UP": np.linspace(100, 110, 41)}, pd.bdate_range("2020-01-01", periods=41))
    result = hf.Study(closes, trading=hf.Trading(cost="0bp", fill="close"), accept="too-good").evaluate(
        closes * 0 + 1
    )
    assert "The strategy made 10.0% in all after costs; buy and hold made 10.0%." in printed(result)
