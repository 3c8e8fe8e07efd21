import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import hintfolio as hf
from hintfolio.account.book import Book, Timeline
from hintfolio.account.fills import Quotes
from hintfolio.account.ledger import keep_ledger
from hintfolio.account.metrics import Metrics


def quotes(closes, opens=None, *, symbol="A", first_day=0, carry=None, **terms):
    time = np.datetime64("2020-01-01", "us") + (first_day + np.arange(len(closes))) * np.timedelta64(1, "D")
    columns = {} if carry is None else {"carry": np.array(carry, float)}
    opens = None if opens is None else np.array(opens, float)
    market = hf.Market(symbol, time, np.array(closes, float), opens, columns=columns)
    return Quotes.of(market, hf.Trading(**{"fill": "close", **terms}), slice(0, len(closes)))


def equity(positions, prices, cost=0.0):
    return keep_ledger(np.array(positions, float), prices, cost).equity


@pytest.mark.parametrize(
    ("fill", "expected"),
    [
        ("close", [1, 1.1, 1.2, 1.2]),
        ("next-open", [1, 110 / 105, 120 / 105, 125 / 105]),
        ("next-close", [1, 1, 120 / 110, 90 / 110]),
    ],
)
def test_each_fill_by_hand(fill, expected):
    assert_allclose(
        equity([1, 1, 0, 0], quotes([100, 110, 120, 90], [99, 105, 115, 125], fill=fill)), expected
    )


def test_a_reversal_pays_on_the_old_units_and_then_on_the_new():
    long_units = 1 / (100 * 1.01)
    cash = long_units * 110 * 0.99
    short_units = cash / (110 * 1.01)
    expected = [long_units * 100, short_units * 110, short_units * 110 + short_units * (110 - 99)]
    assert_allclose(equity([1, -1, -1], quotes([100, 110, 99]), 0.01), expected)


def test_a_scaled_position_holds_its_units_and_pays_only_on_the_change():
    assert_allclose(equity([0.5, 0.5, 0.5], quotes([100, 200, 100])), [1, 1.5, 1])
    ledger = keep_ledger(np.array([0.5, 0.6]), quotes([100, 100]), 0.01)
    value = ledger.units * 100
    assert_allclose(value / ledger.equity, [0.5, 0.6])
    assert ledger.equity[0] - ledger.equity[1] == pytest.approx(0.01 * (value[1] - value[0]))


@pytest.mark.parametrize("fill", ["close", "next-open"])
def test_a_short_that_is_wiped_out_stays_at_zero(fill):
    prices = quotes([100, 100, 250, 50, 10], [100, 100, 240, 60, 20], fill=fill)
    ledger = keep_ledger(np.array([-1.0, -1, 1, -1, -1]), prices, 0.0)
    assert_allclose(ledger.equity, [1, 1, 0, 0, 0])


def test_rounding_error_does_not_bring_a_sleeve_back():
    for price in np.linspace(0.1, 3, 100):
        assert equity([-1, -1, -1], quotes([price, 2 * price, price]), 2e-4)[-1] == 0


def test_a_sleeve_is_cash_before_it_lists_and_after_it_ends():
    early, late = quotes([100, 110, 121]), quotes([10, 20, 15], symbol="B", first_day=2)
    book = Book(Timeline.of([early, late]), (np.ones(3), np.ones(3)), 0.0)
    assert_allclose(book.equity * 2, [1 + 1, 1.1 + 1, 1.21 + 1, 1.21 + 2, 1.21 + 1.5])
    assert_allclose(book.timeline.alive, [1, 1, 2, 1, 1])


def test_carry_and_the_borrow_fee_reach_the_ledger_and_the_training_returns():
    day = 1 / 365.25
    prices = quotes([100, 100, 100], carry=[0.10, 0.20, 0.40], borrow="5%")
    assert_allclose(equity([1, 1, 1], prices), [1, 1 + 0.1 * day, 1 + 0.3 * day])
    assert_allclose(equity([-1, -1, -1], prices), [1, 1 - 0.15 * day, 1 - 0.4 * day])
    assert_allclose(prices.training_returns(long_only=True), [0.1 * day, 0.2 * day, np.nan])
    assert_allclose(prices.training_returns(long_only=False), [0.125 * day, 0.225 * day, np.nan])


def test_carry_in_percent_must_say_so():
    with pytest.raises(hf.InputError, match=r"carry_unit=.percent"):
        quotes([1, 1], carry=[3.5, 3.5])
    assert quotes([1, 1], carry=[3.5, 3.5], carry_unit="percent").carry[1] == pytest.approx(0.035 / 365.25)


@pytest.mark.parametrize("fill", ["close", "next-open", "next-close"])
def test_training_returns_run_from_fill_to_fill(fill):
    prices = quotes([100, 110, 120, 90, 95], [99, 105, 115, 125, 91], fill=fill)
    assert prices.training_returns(False)[1] == pytest.approx(equity([0, 1, 0, 0, 0], prices)[-1] - 1)
    assert np.isnan(prices.training_returns(False)).sum() == prices.delay


def test_the_default_fill_never_gets_a_price_that_the_decision_saw():
    closes = 100 + np.arange(60.0)
    assert quotes(closes, fill=None).fill == "next-close"
    assert quotes(closes, closes, fill=None).fill == "next-close"
    assert quotes(closes, closes - 1, fill=None).fill == "next-close"
    assert quotes(closes + 0.123, (closes - 0.9).round(1), fill=None).fill == "next-close"  # copies, rounded
    turning_false = np.where(np.arange(60) < 40, closes - 0.45, closes - 1)
    prices = quotes(closes, turning_false, fill=None)
    assert prices.fill == "next-open"
    assert_allclose(prices.price[:40], turning_false[:40])
    assert_allclose(prices.price[44:], closes[44:])
    one_in_three = quotes(closes, np.where(np.arange(60) % 3, closes - 0.45, closes - 1), fill=None)
    assert_allclose(one_in_three.price[3::3], closes[3::3])
    with pytest.raises(hf.InputError, match="no opens"):
        quotes(closes, fill="next-open")


def test_metrics_by_hand():
    book = Book(
        Timeline.of([quotes([100, 110, 121, 133.1, 133.1, 140])]), (np.array([1.0, 1, -1, 0, 0, 0]),), 0.0
    )
    metrics = Metrics.of(book)
    assert metrics.total_return == pytest.approx(1.21 * 0.9 - 1)
    assert metrics.yearly_return == pytest.approx(1.089 ** (365.25 / 5) - 1)
    assert (metrics.trades, metrics.hit_rate, metrics.trade_length, metrics.time_in_market) == (
        2,
        0.5,
        1.5,
        0.5,
    )
    assert metrics.drawdown == pytest.approx(0.1)
    returns = pd.Series([0, 0.1, 0.1, -0.1, 0, 0])
    assert metrics.sharpe == pytest.approx(returns.mean() / returns.std() * 365.25**0.5)
    assert book.at_cost(metrics.break_even_cost).growth == pytest.approx(1)


@pytest.mark.parametrize("fill", ["close", "next-close", "next-open"])
def test_equity_matches_vectorbt_on_real_prices(shared, fill):
    import vectorbt

    prices = hf.read_prices(shared / "data/stocknet/prices.parquet", symbols=["AAPL", "XOM"])
    trading = hf.Trading(cost="7bp", fill=fill, threshold=0.1)
    arm = hf.Study(prices, learner=hf.Net(committee=2), trading=trading).run(hf.Symmetry(), trust="fixed")[
        "strategy"
    ]
    for symbol, bars in prices.set_index("time").groupby("symbol"):
        held = arm.positions[symbol].shift(0 if fill == "close" else 1, fill_value=0)
        tested = bars.loc[held.index]
        assert set(held) == {-1, 0, 1}
        peer = vectorbt.Portfolio.from_signals(
            tested["close"],
            entries=held > 0,
            exits=held == 0,
            short_entries=held < 0,
            short_exits=held == 0,
            price=tested["open" if fill == "next-open" else "close"],
            fees=7e-4,
            init_cash=1e6,
        )
        assert_allclose(arm.equity[symbol], peer.value() / 1e6, rtol=1e-9)
