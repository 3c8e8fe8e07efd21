"""What the page says and draws, read from its source."""

import json
import re
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest

import hintfolio as hf
from hintfolio.learners.base import Explanation
from hintfolio.papers.hints_result import ARMS, FILTERS, TEST_DAYS, HintsReproduction, Runs
from hintfolio.report import charts, colours, wording
from hintfolio.report.study_page import report_html

NET = hf.Net(committee=3, epochs=10, schedule=hf.WalkForward(100, 200))
AVERAGE = hf.MovingAverage()


@pytest.fixture(scope="module")
def compared():
    prices = hf.datasets.simulate_market(900, symbols=2, sharpe=3)
    return hf.Study(prices, learner=NET).compare(hf.Symmetry())


def body(page):
    return page[page.index("<main>") : page.index("</main>")]


def sections(page):
    return re.findall("<h2>(.*)</h2>", body(page))


def figures(page):
    """By title: the first chart of that title."""
    found = re.findall(r'aria-label="([^"]*)".*\n<script type="application/json">(.*)</script>', body(page))
    return {unescape(title): json.loads(figure) for title, figure in reversed(found)}


def lines(page, title):
    (figure,) = (figure for name, figure in figures(page).items() if name.startswith(title))
    return pd.DataFrame({trace["name"]: trace["y"] for trace in figure["data"]}, figure["x"])


def test_the_verdict_comes_first_and_then_every_part(compared, tmp_path):
    page = (compared.save(tmp_path) / "report.html").read_text(encoding="utf-8")
    top = unescape(body(page).split("<section")[0])
    assert compared.summary()["verdict"]["sentence"] in top
    assert f"{compared.verdict.low:+.1%} to {compared.verdict.high:+.1%}" in top
    assert all(words in top for words in ("at the next close", "2bp one way"))
    assert {"Equity and drawdown", "Against the controls", "By year", "By symbol", "Costs"} < {
        *sections(page)
    }
    assert "says nothing about luck" in page


def test_the_interval_is_drawn_to_scale(compared):
    page, verdict = body(report_html(compared)), compared.verdict
    zero, left, width, point = map(float, re.findall(r"([\d.]+)%", re.search('<i class="zero".*', page)[0]))
    per_unit = width / (verdict.high - verdict.low)
    assert (left - zero, point - zero) == pytest.approx(
        (verdict.low * per_unit, verdict.effect * per_unit), abs=0.1
    )


def test_the_charts_agree_with_the_figures(compared):
    page, arm = report_html(compared), compared["symmetry"]
    years = len(compared.timeline.index) / compared.timeline.bars_per_year
    assert -lines(page, "Drawdown")["symmetry"].min() == pytest.approx(arm.metrics.drawdown, rel=1e-5)
    lead = lines(page, "symmetry: lead")["symmetry"].iloc[-1]
    assert lead / years == pytest.approx(compared.verdict.effect, rel=1e-5)
    by_year = (1 + arm.returns).groupby(arm.returns.index.year).prod() - 1
    assert lines(page, "Return by year")["symmetry"].to_dict() == pytest.approx(by_year.to_dict(), abs=1e-5)
    by_cost = lines(page, "Yearly return of the same")["symmetry"]
    assert by_cost[2.0] == pytest.approx(arm.metrics.yearly_return, rel=1e-5)
    assert by_cost.is_monotonic_decreasing
    assert by_cost.iloc[0] > 0 > by_cost.iloc[-1]


def test_the_symbols_parts_add_up_to_the_accounts_mean_return(compared):
    table = report_html(compared).split("<h2>By symbol")[1].split("</table>")[0]
    parts = [float(cell) for cell in re.findall(r"</th><td>([-+\d.]+)%", table)]
    mean = compared["symmetry"].returns.mean() * compared.timeline.bars_per_year
    assert len(parts) == 2
    assert sum(parts) == pytest.approx(100 * mean, abs=0.011)


def test_parts_that_do_not_apply_are_left_out():
    prices = hf.datasets.simulate_market(900)
    study = hf.Study(prices, learner=AVERAGE)
    assert not {"By symbol", "The models inside"} & {*sections(report_html(study.run()))}
    one_bar = replace(study, start=prices["time"].iloc[-1]).run()
    for page in (body(report_html(one_bar)), one_bar._repr_html_()):
        assert "too little to judge" in page
        assert not re.search(r'nan|- a year|class="(range|plot)"', page)


def test_evaluated_positions_get_the_same_page_with_their_warnings_on_top():
    prices = hf.datasets.simulate_market(600)
    peeking = prices.assign(position=np.sign(prices["close"].diff().shift(-1)).fillna(0))
    result = hf.Study(prices, trading=hf.Trading(fill="close")).evaluate(
        peeking[["time", "symbol", "position"]]
    )
    page = report_html(result)
    assert result.warnings[0] in unescape(body(page).split("<section")[0])
    assert "Equity and drawdown" in sections(page)


def test_a_mix_shows_its_weights_and_its_members_by_name():
    result = hf.Study(hf.datasets.simulate_market(600, symbols=2), learner=NET).run(hf.Symmetry())
    arm = result["strategy"]
    np.testing.assert_allclose(lines(report_html(result), "Each model's weight"), arm.weights, atol=1e-5)
    alone = lines(report_html(result), "What 1 grew to, by model")
    np.testing.assert_allclose(alone["model without the hints"], arm.alone("plain").book.equity, rtol=1e-5)


def test_a_large_committee_says_that_it_is_shown_in_part():
    learner = replace(NET, committee=1000, epochs=1)
    page = report_html(hf.Study(hf.datasets.simulate_market(250), learner=learner).run())
    assert "average of 1,000 models" in page
    assert "the first 200 return" in page


def test_a_ruined_account_is_named_and_drawn_at_zero():
    closes = 100 * 0.999 ** np.arange(900.0)
    closes[800:] *= 4.6  # against a short, as the trend was down
    prices = pd.DataFrame({"SQUEEZE": closes}, pd.bdate_range("2020-01-01", periods=900))
    result = hf.Study(prices, learner=AVERAGE, accept="split").run()
    page = report_html(result)
    assert "The whole account was lost, and trading stopped: strategy" in page
    assert lines(page, "Drawdown")["strategy"].iloc[-1] == -1
    assert "log scale" not in body(page)


def test_several_hints_are_summed_up_in_the_headline(compared):
    def tally(*labels):
        return wording.tally({"abcd"[i]: replace(compared.verdict, label=x) for i, x in enumerate(labels)})

    assert (
        tally("inconclusive", "helps", "hurts") == "Of 3 hints, b helps; c hurts; the other is inconclusive."
    )
    assert tally("hurts", "hurts", "hurts", "helps") == "Of 4 hints, d helps; 3 hurt."
    assert tally("inconclusive", "inconclusive").startswith("Inconclusive: neither hint")


def test_no_two_of_ten_hints_look_alike():
    names = [f"hint{number}" for number in range(10)]
    assert len({pen[:2] for pen in colours.pens(names).values()}) == len(names)


def test_thinning_keeps_the_ends_and_every_spike():
    values = np.random.default_rng(0).normal(size=(72_001, 6))
    spikes = np.arange(500, 72_000, 3000)
    values[spikes, spikes % 6] = np.where(spikes % 7 < 3, 50, -50)
    values[:1000, 0] = np.nan
    rows = charts.thinned(values)
    assert len(rows) <= charts.MOST_POINTS
    assert {0, 72_000, *spikes, *np.nanargmax(values, axis=0), *np.nanargmin(values, axis=0)} <= set(rows)


def test_hours_are_drawn_on_the_markets_clock():
    times = pd.date_range("2021-03-28 00:00", periods=3, freq="h", tz="Europe/London")
    chart = charts.lines("", pd.DataFrame({"a": [1.0, np.nan, np.inf]}, times))
    assert chart.figure["x"] == ["2021-03-28T00:00:00", "2021-03-28T02:00:00", "2021-03-28T03:00:00"]
    assert chart.figure["data"][0]["y"] == [1.0, None, None]


def test_500_wordy_symbols_stay_small():
    result = hf.Study(hf.datasets.simulate_market(700, symbols=500), learner=AVERAGE).run()
    arm = result["strategy"]
    words = (tuple((f"word {s} {w}", w / 7) for w in range(200)) for s in range(500))
    wordy = (
        replace(forecast, explanations=(Explanation("Words", ("word", "weight"), rows),))
        for forecast, rows in zip(arm.forecasts, words, strict=True)
    )
    page = report_html(
        replace(result, arms={**result.arms, "strategy": replace(arm, forecasts=tuple(wordy))})
    )
    assert len(page.encode()) < 10e6
    assert all(f"<div>{symbol}</div>" in page for symbol in result.timeline.symbols)
    assert "Some tables are left out" in page


def test_the_papers_page_draws_the_mean_run_and_its_three_sigma(tmp_path):
    # Half the runs end at 0.253 and half at 0, so the deviation of the 4 is 0.253 / sqrt(3).
    returns = np.zeros((2, 2, TEST_DAYS))
    returns[:, 0] = 0.001
    arms = {arm: Runs(returns * (1 if arm == "symmetry" else -1), 1, 5, 0.5) for arm in ARMS}
    paper = HintsReproduction(("A", "B"), "1988-04-01", "1990-11-30", dict.fromkeys(FILTERS, arms))
    page = (paper.save(tmp_path) / "report.html").read_text(encoding="utf-8")
    assert json.loads((tmp_path / "summary.json").read_text()) == paper.summary()
    for number, other in (("1", "no hint"), ("4", "symmetry as noise"), ("5", "symmetry reversed")):
        drawn = lines(page, f"Figure {number}")
        assert drawn.loc[0].tolist() == [0, 0]
        assert drawn.loc[TEST_DAYS].to_dict() == pytest.approx({"symmetry": 0.1265, other: -0.1265})
    for figure in figures(page).values():
        (bar,) = figure["layout"]["shapes"]
        assert bar["y1"] - bar["y0"] == pytest.approx(3 * 0.253 / 3**0.5 / 2)
    assert "<title>Did not reproduce: " in page
    assert "not independent" in page


def test_the_cost_chart_marks_where_its_line_crosses_zero(compared):
    page = report_html(compared)
    figure = figures(page)["Yearly return of the same positions at other costs"]
    tested, even = (shape["x0"] for shape in figure["layout"]["shapes"])
    line = lines(page, "Yearly return of the same")["symmetry"]
    assert tested == pytest.approx(2)
    assert np.interp(even, line.index, line) == pytest.approx(0, abs=1e-3)


@pytest.fixture(scope="module")
def believed():
    prices = hf.datasets.simulate_market(900, symbols=4, edge="trend")
    groups = pd.DataFrame({"symbol": ["SIM1", "SIM2", "SIM3", "SIM4"], "group": ["ore", "ore", "oil", "oil"]})
    prices = prices[(prices["symbol"] != "SIM4") | (prices["time"] < prices["time"].iloc[800])]
    return hf.Study(prices, instruments=groups, learner=hf.Bayes()).run(hf.Momentum(), hf.Reversal())


def test_the_holdings_are_the_latest_and_leave_out_a_symbol_that_ended(believed):
    page, wanted = report_html(believed), believed["strategy"].holdings.iloc[-1].dropna()
    shown = dict(re.findall(r'<th scope="row">(SIM\d)</th><td>([-+\d.]+)%', page))
    assert {symbol: float(share) / 100 for symbol, share in shown.items()} == pytest.approx(
        wanted[wanted != 0].to_dict(), abs=1e-3
    )
    assert believed.summary()["holdings"] == wanted.to_dict()
    risks = lines(page, "Each group's share")
    assert set(risks) == {"ore", "oil"}
    np.testing.assert_allclose(risks.sum(axis=1), 1, atol=1e-4)


def test_trust_is_drawn_and_said(believed):
    trust = believed["strategy"].trust
    np.testing.assert_allclose(lines(report_html(believed), "Trust in each hint"), trust, atol=1e-5)
    assert believed.summary()["arms"]["strategy"]["trust"] == trust.iloc[-1].to_dict()
    arm = believed["strategy"]
    settled = replace(arm, beliefs=arm.beliefs.assign(momentum=0.999, reversal=0.08))
    text = " ".join(str(replace(believed, arms={**believed.arms, "strategy": settled})).split())
    assert "the data supports momentum (over 99%); it rejects reversal (8%)" in text


def test_an_input_is_drawn_with_the_hints_and_without(believed):
    picture = re.search(r'<svg[^>]*aria-label="trend16">(.*?)</svg>', report_html(believed))[1]
    drawn = [
        [float(point.split(",")[1]) for point in line.split()]
        for line in re.findall('points="(.*?)"', picture)
    ]
    responses = [forecast.responses for forecast in believed["strategy"].forecasts]
    row = responses[0].names.index("trend16")
    wanted = np.mean([(own.unhinted[row], own.scores[row]) for own in responses], axis=0)
    heights = 50 - np.array(drawn)
    np.testing.assert_allclose(heights, wanted * np.abs(heights).max() / np.abs(wanted).max(), atol=0.15)


def test_a_heat_map_keeps_rows_and_columns_apart():
    frame = pd.DataFrame([[1, 2, np.nan], [4, 5, 6]], pd.Index([10, 20], name="fast"), ["a", "b", "<c>"])
    figure = charts.heat_map("", frame).figure
    assert (figure["x"], figure["data"][0]["y"]) == (["a", "b", "&lt;c&gt;"], ["10", "20"])
    assert figure["data"][0]["z"] == [[1, 2, None], [4, 5, 6]]
    assert figure["layout"]["yaxis"]["title"]["text"] == "fast"
