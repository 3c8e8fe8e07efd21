"""The pages as a reader gets them, in headless Chromium."""

import re
import shutil
import subprocess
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
    def open_page(html, phone=False):
        path = tmp_path / "report.html"
        path.write_text(html, encoding="utf-8")
        screen = {"width": PHONE if phone else LAPTOP, "height": 800}
        with browser.new_context(viewport=screen, has_touch=phone, is_mobile=phone, offline=True) as context:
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
    assert page.locator(".plot").count() >= charts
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
            """all => all.every(p => p.data.length && p.data.filter(t => t.y.some(y => y !== null)).length ==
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


@pytest.mark.parametrize(("make", "charts"), [(ten_hints, 18), (mix_with_posts, 10), (hours, 7), (paper, 3)])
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
        assert set(page.locator("option").all_text_contents()) == set(MARKUP)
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


@pytest.fixture(scope="module")
def growing():
    """Twenty years in which holding grows twenty-fold, so that the scale is logarithmic."""
    days = pd.bdate_range("2000-09-01", "2020-09-01")
    moves = np.random.default_rng(0).normal(0, 0.01, (len(days), 2))
    closes = pd.DataFrame(
        100 * np.exp((moves - moves.mean(axis=0) + 0.0006).cumsum(axis=0)), days, ["A", "B"]
    )
    result = hf.Study(closes, learner=hf.MovingAverage()).run()
    return result, report_html(result)


def dates_in_view(plot):
    return pd.to_datetime(plot.evaluate("plot => plot.layout.xaxis.range"), format="ISO8601")


def years_in_view(plot):
    first, last = dates_in_view(plot)
    return (last - first).days / 365.25


def test_zooming_refits_the_scale_keeps_its_labels_and_takes_the_drawdown_along(opened, growing):
    result, html = growing
    with opened(html) as page:
        equity, drawdown = page.locator(".plot").all()[:2]
        for name in ("strategy", "20-bar moving average"):
            page.get_by_role("button", name=name).first.click()
        equity.scroll_into_view_if_needed()
        box = equity.bounding_box()
        page.mouse.move(box["x"] + 700, box["y"] + 150)
        page.mouse.down()
        page.mouse.move(box["x"] + 740, box["y"] + 150, steps=3)
        page.mouse.up()
        first, last = dates_in_view(equity)
        assert 0.7 < years_in_view(equity) < 1.2
        assert list(dates_in_view(drawdown)) == [first, last]
        seen = (1 + result["hold"].returns).cumprod()[first:last]
        low, high = (10**end for end in equity.evaluate("plot => plot.layout.yaxis.range"))
        assert 0.9 * seen.min() < low < seen.min() < seen.max() < high < 1.1 * seen.max()
        labels = [float(label) for label in equity.locator(".ytick text").all_text_contents()]
        assert len(labels) >= 3
        assert all(low <= label <= high for label in labels)
        page.get_by_role("button", name="All", exact=True).first.click()
        assert years_in_view(drawdown) > 19.5


def test_fingers_zoom_and_slide_a_chart_and_still_scroll_the_page(opened, growing):
    with opened(growing[1], phone=True) as page:
        equity, drawdown = page.locator(".plot").all()[:2]
        equity.evaluate("plot => plot.scrollIntoView({block: 'center'})")
        screen, y = page.context.new_cdp_session(page), equity.bounding_box()["y"] + 150

        def swipe(*fingers):
            """Each finger is (x, y) where it lands, and (x, y) where it lifts."""
            for step, share in enumerate(np.linspace(0, 1, 6)):
                places = [np.add(a, share * np.subtract(b, a)) for a, b in fingers]
                points = [{"id": n, "x": x, "y": y} for n, (x, y) in enumerate(places)]
                kind = "touchMove" if step else "touchStart"
                screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
            screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

        swipe([(175, y), (100, y)], [(225, y), (300, y)])
        assert years_in_view(equity) == pytest.approx(20 / 4, rel=0.05)
        assert list(dates_in_view(drawdown)) == list(before := dates_in_view(equity))
        swipe([(250, y), (150, y)])
        assert dates_in_view(equity)[0] > before[0] + pd.Timedelta(days=365)
        assert years_in_view(equity) == pytest.approx(20 / 4, rel=0.05)
        page.evaluate("document.querySelector('.spans button:last-child').click()")
        swipe([(150, y), (220, y)])
        assert 3 < years_in_view(equity) < 7
        top = page.evaluate("scrollY")
        swipe([(200, y), (200, y - 120)])
        page.wait_for_function(f"() => scrollY > {top + 50}")


@pytest.mark.parametrize("paper", ["A4", "A5"])
def test_printed_charts_reach_their_last_date_and_folds_are_open(opened, growing, paper, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("there is no pdftotext on the PATH")
    with opened(growing[1]) as page:
        dated = page.evaluate("charts.filter(chart => chart.dated).length")
        page.pdf(path=tmp_path / "report.pdf", format=paper)
        assert page.locator("details[open]").count() == 0
        assert page.evaluate("charts.every(chart => chart.plot.layout.width == chart.plot.clientWidth)")
    command = ["pdftotext", "-layout", tmp_path / "report.pdf", "-"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert len(re.findall(r"2010 .* 2020$", text, re.MULTILINE)) >= dated > 3
    assert re.search(r"^ *2013 .*%", text, re.MULTILINE)
    assert "the deepest fall from a peak" in text


def test_picking_a_symbol_shows_its_price_its_sides_and_its_holding(opened, growing):
    result, html = growing
    arm = result["strategy"]
    with opened(html) as page:
        page.get_by_role("combobox").select_option("B")
        drawn = "plot => plot.data.map(trace => trace.y)"
        (price, long, short), (held,) = (p.evaluate(drawn) for p in page.locator(".picker .plot").all())
    np.testing.assert_allclose(price, arm.markets[1].close[-len(price) :], rtol=1e-4)
    np.testing.assert_allclose(held, arm.holdings["B"], atol=1e-4)
    for side, marked in ((1, long), (-1, short)):
        is_held = arm.positions["B"] == side
        assert [y is not None for y in marked] == list(is_held | is_held.shift(fill_value=False))
