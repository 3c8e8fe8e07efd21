"""The pages as a reader gets them, in headless Chromium."""

import shutil
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import hintfolio as hf
from hintfolio.learners.base import Explanation
from hintfolio.papers.hints_result import ARMS, FILTERS, TEST_DAYS, HintsReproduction, Runs
from hintfolio.report.study_page import report_html

NET = hf.Net(committee=3, epochs=5, schedule=hf.WalkForward(100, 200))
LAPTOP, PHONE = 1280, 360
MARKUP = [
    "<b>%{y}</b>&amp;$x$",
    "</script><script>window.ran=1</script><!--",
    '"><img src=x onerror="window.ran=1">',
    "<a href='x'>=1+1</a>{{7*7}}" + "W" * 60,
]


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on the PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens HTML as a file, and fails on any console error or on a request for anything else."""

    @contextmanager
    def open_page(html):
        path = tmp_path / "report.html"
        path.write_text(html, encoding="utf-8")
        with browser.new_context(viewport={"width": LAPTOP, "height": 800}, offline=True) as context:
            page, errors, requests = context.new_page(), [], []
            page.on("console", lambda message: message.type == "error" and errors.append(message.text))
            page.on("pageerror", lambda error: errors.append(str(error)))
            page.on("request", lambda request: requests.append(request.url))
            page.goto(path.as_uri())
            yield page
        assert errors == []
        assert requests == [path.as_uri()]

    return open_page


def check_drawn_and_fitting(page, charts):
    assert page.locator(".plot").count() == charts
    for width in (LAPTOP, PHONE):
        page.set_viewport_size({"width": width, "height": 800})
        drawn = page.evaluate_handle("[...document.querySelectorAll('.plot')]")
        for _ in range(100):  # plotly follows a resize after a pause
            if drawn.evaluate("all => all.every(p => p.querySelector('svg').clientWidth == p.clientWidth)"):
                break
            page.wait_for_timeout(100)
        else:
            pytest.fail(f"a chart does not fit a width of {width}")
        # Each trace has a shape of some size.
        assert drawn.evaluate(
            """all => all.every(p => p.data.length && p.data.length ==
                [...p.querySelectorAll('.cartesianlayer .trace')].filter(t => t.getBBox().width).length)"""
        )
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def ten_hints():
    hints = [hf.Symmetry().labelled(f"belief-{number}") for number in range(10)]
    return report_html(hf.Study(hf.datasets.simulate_market(500, symbols=2), learner=NET).compare(*hints))


def mix_with_posts():
    prices, posts = hf.datasets.simulate_board(300, 2, posts_per_day=4)
    return report_html(hf.Study(prices, posts=posts, calendar="XNYS", learner=hf.Auto(epochs=5)).run())


def hours():
    times = pd.date_range("2021-10-01", periods=9000, freq="h", tz="America/New_York")
    closes = pd.DataFrame({"COIN": np.exp(np.random.default_rng(0).normal(0, 0.02, 9000).cumsum())}, times)
    return report_html(hf.Study(closes, learner=hf.MovingAverage()).run())


def paper():
    rng = np.random.default_rng(0)
    arms = {arm: Runs(rng.normal(0, 0.01, (4, 8, TEST_DAYS)), 1, 5, 0.5) for arm in ARMS}
    return HintsReproduction(tuple(MARKUP), "1988", "1990", dict.fromkeys(FILTERS, arms)).page().html()


@pytest.mark.parametrize(("make", "charts"), [(ten_hints, 15), (mix_with_posts, 7), (hours, 5), (paper, 3)])
def test_every_chart_is_drawn_offline_at_both_widths(opened, make, charts):
    with opened(make()) as page:
        check_drawn_and_fitting(page, charts)


@pytest.fixture(scope="module")
def marked_up():
    """A result with markup in its symbols, hint, words, file name and warning."""
    prices = hf.datasets.simulate_market(500, symbols=4)
    prices["symbol"] = prices["symbol"].map({f"SIM{n + 1}": text for n, text in enumerate(MARKUP)})
    result = hf.Study(prices, learner=NET).compare(
        hf.Symmetry().labelled(MARKUP[0]), hf.Symmetry().labelled(MARKUP[1])
    )
    words = (Explanation(MARKUP[2], (MARKUP[0], MARKUP[1]), tuple((f"word {text}", 0.5) for text in MARKUP)),)
    arm = result[MARKUP[0]]
    arm = replace(arm, forecasts=tuple(replace(forecast, explanations=words) for forecast in arm.forecasts))
    read, warnings = (f"{MARKUP[2]}\udcff\u202e.csv",), (f"warning {MARKUP[2]}",)
    return replace(result, arms={**result.arms, MARKUP[0]: arm}, read=read, warnings=warnings)


def test_markup_stays_text_in_the_report(opened, marked_up):
    with opened(report_html(marked_up)) as page:
        check_drawn_and_fitting(page, 7)
        assert {*MARKUP, *(f"word {text}" for text in MARKUP)} <= set(page.locator("th").all_inner_texts())
        assert f"{MARKUP[2]}\\udcff\\u202e.csv" in page.locator("li").all_inner_texts()
        assert page.locator("main img, section a").count() == 0
        assert page.evaluate("window.ran") is None
        page.set_viewport_size({"width": LAPTOP, "height": 800})
        page.locator(".plot").first.hover(position={"x": 150, "y": 100})
        hovered = page.locator(".hoverlayer .legendtext")
        hovered.first.wait_for()
        assert [text.partition(" : ")[0] for text in hovered.all_text_contents()[:2]] == MARKUP[:2]


def test_a_click_on_the_legend_hides_that_line_or_band(opened, marked_up):
    with opened(report_html(marked_up)) as page:
        chart = page.locator("figure.chart", has_text="median model")
        hidden = "plot => plot.data.map(trace => trace.visible === false)"
        chart.get_by_role("button", name="median model").click()
        assert chart.locator(".plot").evaluate(hidden) == [False, False, True, False]
        chart.get_by_role("button", name="median model").click()
        chart.get_by_role("button", name="worst to best").click()
        assert chart.locator(".plot").evaluate(hidden) == [True, True, False, False]


def test_the_policy_stops_a_script_that_is_not_ours(browser):
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.set_content(paper().replace("<main>", "<main><script>window.ran = 1</script>"))
        assert page.evaluate("[window.ran, typeof Plotly]") == [None, "object"]


def test_the_notebook_view_is_light_and_keeps_to_itself(opened, marked_up):
    view = marked_up._repr_html_()
    assert len(view) < 60_000
    cell = "<meta charset=utf-8><div id=cell><h3>a</h3><table><tr><th>b<td>c</table></div>"
    styles = """[document.body, ...document.querySelectorAll('#cell *')].map(element =>
        ['color', 'font', 'margin', 'padding', 'border'].map(key => getComputedStyle(element)[key]))"""
    with opened(cell) as page:
        before = page.evaluate(styles)
    with opened(cell + view) as page:
        assert page.evaluate(styles) == before
        assert page.locator("script, img, a").count() == 0
        assert page.locator("polyline").count() == 5
        assert set(MARKUP[:2]) <= set(page.locator("th").all_inner_texts())
        assert f"warning {MARKUP[2]}" in page.locator("li").all_inner_texts()
