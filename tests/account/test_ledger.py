import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import hintfolio as hf
from hintfolio.account.book import Book
from hintfolio.account.exposure import exposure, risk_shares
from hintfolio.account.fills import Quotes
from hintfolio.account.metrics import Metrics
from hintfolio.account.timeline import Timeline
from hintfolio.account.trades import contributions, fills

DAY = 1 / 365.25


def market(closes, opens=None, *, symbol="A", days=None, **columns):
    days = np.arange(len(closes)) if days is None else np.array(days)
    time = np.datetime64("2020-01-01", "us") + days * np.timedelta64(1, "D")
    opens = None if opens is None else np.array(opens, float)
    columns = {name: np.array(values, float) for name, values in columns.items()}
    return hf.Market(symbol, time, np.array(closes, float), opens, columns=columns)


def book(*pairs, **terms):
    trading = hf.Trading(**{"fill": "close", "cost": "0bp", "rebalance": "never", **terms})
    timeline = Timeline.of([Quotes.of(prices, trading, slice(None)) for _, prices in pairs])
    return Book(timeline, tuple(np.array(held, float) for held, _ in pairs), trading)


def walks(seed, bars=300, symbols=4):
    moves = np.random.default_rng(seed).normal(0, 0.015, (bars, symbols))
    return pd.DataFrame(100 * np.exp(moves.cumsum(0)), pd.bdate_range("2020", periods=bars)).add_prefix("S")


def shares(closes, seed, low=-0.4, high=0.6):
    drawn = np.random.default_rng(seed).uniform(low, high, closes.shape)
    return pd.DataFrame(drawn, closes.index, closes.columns)


@pytest.mark.parametrize(
    ("fill", "expected"),
    [
        ("close", [1, 1.1, 1.2, 1.2]),
        ("next-open", [1, 110 / 105, 120 / 105, 125 / 105]),
        ("next-close", [1, 1, 120 / 110, 90 / 110]),
    ],
)
def test_each_fill_by_hand(fill, expected):
    prices = market([100, 110, 120, 90], [99, 105, 115, 125])
    assert_allclose(book(([1, 1, 0, 0], prices), fill=fill).equity, expected)


def test_a_reversal_pays_on_the_old_units_and_then_on_the_new():
    long_units = 1 / (100 * 1.01)
    short_units = long_units * 110 * 0.99 / (110 * 1.01)
    expected = [long_units * 100, short_units * 110, short_units * 110 + short_units * (110 - 99)]
    assert_allclose(book(([1, -1, -1], market([100, 110, 99])), cost="1%").equity, expected)


def test_spare_cash_pays_the_cost_of_the_change():
    held = book(([0.5, 0.6], market([100, 100])), cost="1%")
    assert_allclose(held.ledger.value, [0.5, 0.6 * 0.995])
    assert_allclose(held.equity, [0.995, 0.995 - 0.01 * (0.6 * 0.995 - 0.5)])


@pytest.mark.parametrize(
    ("rebalance", "expected"),
    [
        ("never", 0.5 + 0.5 * 1.1),
        (0, 1.05 * (1 + 0.5 * 0.4 / 1.1) * (1 - 0.5 * 0.4 / 1.5)),
        (0.1, 1.25 * (1 - 0.5 * 0.4 / 1.5)),  # 52% of the account is within the band, and 60% is not
    ],
)
def test_a_holding_is_traded_back_once_it_has_drifted(rebalance, expected):
    held = book(([0.5] * 4, market([100, 110, 150, 110])), rebalance=rebalance)
    assert held.growth == pytest.approx(expected)


@pytest.mark.parametrize("fill", ["close", "next-open"])
def test_an_account_that_is_wiped_out_stays_at_zero(fill):
    held = book(([-1, -1, 1, -1, -1], market([100, 100, 250, 50, 10], [100, 100, 240, 60, 20])), fill=fill)
    assert_allclose(held.equity, [1, 1, 0, 0, 0])
    assert_allclose(held.returns, [0, 0, -1, 0, 0])
    assert (held.ruined, Metrics.of(held).hit_rate) == (True, 0)


def test_rounding_error_does_not_bring_an_account_back():
    for price in np.linspace(0.1, 3, 100):
        assert book(([-1, -1, -1], market([price, 2 * price, price])), cost="2bp").growth == 0


def test_a_short_is_resized_by_default():
    rising = market(100 * 1.002 ** np.arange(600))
    assert book((-np.ones(600), rising)).ruined
    assert book((-np.ones(600), rising), rebalance=0.1).growth == pytest.approx(1.002**-599, rel=0.07)


def test_a_late_listing_takes_its_share_and_changes_no_earlier_return():
    early, late = market([100, 110, 121, 121]), market([10, 20], symbol="B", days=[2, 3])
    assert_allclose(book((np.ones(4), early), (np.ones(2), late)).returns, [0, 0.1, 0.1, 0.5])


def test_a_symbol_that_ends_is_sold_at_its_last_price_and_its_share_goes_to_the_others():
    lasting, ending = market([100] * 9 + [110]), market([10, 12], symbol="B")
    held = book((np.ones(10), lasting), (np.ones(2), ending), rebalance=0)
    assert_allclose(held.holdings[0], [0.5] * 7 + [1] * 3)  # for five days it could be a holiday
    assert held.growth == pytest.approx(1.1 * 1.1)
    sale = fills(held.at_cost(0.01)).query("symbol == 'B'").iloc[-1]
    assert (sale["price"], sale["position"], sale["time"]) == (12, 0, pd.Timestamp("2020-01-02"))
    assert fills(held).query("symbol == 'B'")["units"].sum() == pytest.approx(0)


def test_a_holiday_moves_no_money():
    shut = market([10, 10, 12], symbol="B", days=[0, 1, 4])
    held = book((np.ones(5), market([100] * 5)), (np.ones(3), shut), rebalance=0)
    assert_allclose(held.holdings[0], 0.5)
    assert_allclose(held.returns, [0, 0, 0, 0, 0.1])
    assert_allclose(exposure(held)["long"], 1)


def test_a_suspended_holding_takes_its_loss_and_its_money_is_not_spent_twice():
    suspended = market([10, 10, 5], symbol="B", days=[0, 1, 21])
    held = book((np.ones(22), market([100] * 15 + [120] * 7)), (np.ones(3), suspended), rebalance=0)
    assert held.growth == pytest.approx(0.5 * 1.2 + 0.5 * 0.5)


def test_carry_counts_only_when_named_and_compounds():
    flat = market([100] * 7306, carry=[-0.06] * 7306)
    assert book((np.ones(7306), flat)).growth == 1
    for rebalance in ("never", 0.1):
        growth = book((np.ones(7306), flat), carry="carry", rebalance=rebalance).growth
        assert growth == pytest.approx(np.exp(-0.06 * 20), rel=1e-3)


def test_carry_and_the_borrow_fee_reach_the_ledger_and_the_training_returns():
    prices, terms = market([100] * 3, rate=[0.1, 0.2, 0.4]), {"carry": "rate", "borrow": "5%", "rebalance": 0}
    long, short = book(([1] * 3, prices), **terms), book(([-1] * 3, prices), **terms)
    assert_allclose(long.returns, [0, 0.1 * DAY, 0.2 * DAY], atol=1e-15)
    assert_allclose(short.returns, [0, -0.15 * DAY, -0.25 * DAY], atol=1e-15)
    (quotes,) = long.timeline.quotes
    assert_allclose(quotes.training_returns(long_only=True), [0.1 * DAY, 0.2 * DAY, np.nan])
    assert_allclose(quotes.training_returns(long_only=False), [0.125 * DAY, 0.225 * DAY, np.nan])


@pytest.mark.parametrize("setting", ["carry", "interest"])
def test_a_column_in_percent_must_say_so(setting):
    pair = ([0.5, 0.5], market([1, 1], rate=[3.5, 3.5]))
    with pytest.raises(hf.InputError, match=f'{setting}_unit="percent"'):
        book(pair, **{setting: "rate"})
    held = book(pair, **{setting: "rate", f"{setting}_unit": "percent"})
    assert held.returns[1] == pytest.approx(0.5 * 0.035 * DAY)


@pytest.mark.parametrize(("position", "cash"), [(0, 1), (0.25, 0.75), (1, 0), (3, -2), (-1, 2)])
def test_interest_is_earned_on_cash_and_paid_on_leverage(position, cash):
    prices = market([100] * 3, days=[0, 1, 4], rate=[0.02, 0.04, 0.08])
    for interest, rates in (("3%", (0.03, 0.03)), (0.03, (0.03, 0.03)), ("rate", (0.02, 0.04))):
        returns = book(([position] * 3, prices), interest=interest, rebalance=0).returns
        assert_allclose(returns, [0, cash * rates[0] * DAY, cash * rates[1] * 3 * DAY], atol=1e-15)


def test_interest_is_taken_off_before_the_sharpe_ratio():
    closes = walks(0, symbols=1)
    arm = hf.Study(closes, trading=hf.Trading(interest="5%")).evaluate(closes * 0 + 0.2)["strategy"]
    excess = arm.returns - 0.05 * closes.index.to_series().diff().dt.days.fillna(0) * DAY
    per_year = 299 / (closes.index[-1] - closes.index[0]).days / DAY
    assert arm.metrics.sharpe == pytest.approx(excess.mean() / excess.std() * per_year**0.5)


@pytest.mark.parametrize(("every", "period"), [("week", "W"), ("month", "M")])
@pytest.mark.parametrize("fill", ["close", "next-close"])
def test_trading_on_the_first_bar_of_each_period(every, period, fill):
    closes = walks(1).drop(pd.to_datetime(["2020-06-01", "2020-07-06"]))
    weights, trading = shares(closes, 2), hf.Trading(every=every, fill=fill, rebalance=0)
    arm = hf.Study(closes, trading=trading).evaluate(weights=weights)["strategy"]
    firsts = closes.groupby(closes.index.to_period(period)).head(1).index[fill != "close" :]
    assert list(arm.trades["time"].unique()) == list(firsts)
    expected = weights.shift(int(fill != "close")).loc[firsts].reindex(closes.index).ffill().fillna(0)
    assert_allclose(arm.holdings, expected)


def test_a_week_opens_on_sunday_where_saturday_is_shut():
    days = pd.bdate_range("2023-01-01", periods=30, freq="C", weekmask="Sun Mon Tue Wed Thu")
    closes = walks(1, 30).set_axis(days)
    result = hf.Study(closes, trading=hf.Trading(every="week")).evaluate(weights=shares(closes, 2))
    assert set(result["strategy"].trades["time"].dt.day_name()) == {"Sunday"}


@pytest.mark.parametrize(("fill", "lag"), [("close", 1), ("next-close", 2)])
def test_weights_give_the_returns_of_pandas(fill, lag):
    closes = walks(3)
    closes.iloc[:80, 0] = np.nan
    weights = shares(closes, 4).where(closes.notna())
    result = hf.Study(closes, trading=hf.Trading("0bp", fill, rebalance=0)).evaluate(weights=weights)
    expected = (weights.shift(lag) * closes.pct_change(fill_method=None)).sum(axis=1)
    assert_allclose(result["strategy"].returns, expected, atol=1e-12)


def test_weights_give_the_returns_of_pandas_on_real_stocks(shared):
    closes = pd.read_csv(shared / "data/markets/skfolio_sp500_dataset.csv.gz", index_col=0, parse_dates=True)
    weights, trading = shares(closes, 5, -0.05, 0.1), hf.Trading("0bp", rebalance=0)
    result = hf.Study(closes, trading=trading).evaluate(weights=weights)
    expected = (weights.shift(2) * closes.pct_change()).sum(axis=1)
    assert_allclose(result["strategy"].returns, expected, atol=1e-12)


@pytest.mark.parametrize(("low", "high"), [(0, 0.24), (-0.1, 0.1)])
def test_equity_matches_vectorbts_orders_with_costs_and_shared_cash(low, high):
    import vectorbt

    closes = walks(6)
    weights = shares(closes, 7, low, high)
    costs = pd.DataFrame({"symbol": closes.columns, "cost": ["1bp", "10bp", "0.3%", None]})
    study = hf.Study(closes, instruments=costs, trading=hf.Trading("5bp", rebalance=0))
    peer = vectorbt.Portfolio.from_orders(
        closes,
        weights.shift(),
        size_type="targetpercent",
        fees=np.array([[1e-4, 1e-3, 3e-3, 5e-4]]),
        cash_sharing=True,
        call_seq="auto",
        init_cash=1e6,
    )
    assert_allclose(study.evaluate(weights=weights)["strategy"].book.equity, peer.value() / 1e6, rtol=1e-9)


def test_with_no_spare_cash_every_order_shrinks_alike():
    """Here vectorbt differs: it buys the first symbol in full, and cuts the last order short."""
    held = book(([1, 1], market([10, 10])), ([1, 1], market([20, 22], symbol="B")), cost="1%")
    assert_allclose(held.ledger.value[:2], [0.5 / 1.01, 0.5 / 1.01])
    assert held.growth == pytest.approx(1.05 / 1.01)


def test_the_parts_add_up_to_the_account():
    closes = walks(8)
    closes.iloc[200:, 1] = closes.iloc[50:53, 2] = np.nan
    trading = hf.Trading("10bp", borrow="2%", target_volatility=0.2)
    held = (
        hf.Study(closes, trading=trading).evaluate(shares(closes, 9).where(closes.notna()))["strategy"].book
    )
    assert contributions(held).sum() == pytest.approx(held.returns.sum(), abs=1e-4)
    assert_allclose(risk_shares(held).sum(axis=1), 1)
    made = fills(held)
    cash = 1 - (made["units"] * made["price"]).sum() - held.ledger.paid.sum()
    assert cash + held.growth * exposure(held).iloc[-1].sum() == pytest.approx(held.growth)


def test_metrics_by_hand():
    held = book(([1, 1, -1, 0, 0, 0], market([100, 110, 121, 133.1, 133.1, 140])))
    metrics = Metrics.of(held)
    assert metrics.total_return == pytest.approx(1.21 * 0.9 - 1)
    assert metrics.yearly_return == pytest.approx(1.089 ** (365.25 / 5) - 1)
    assert (metrics.trades, metrics.hit_rate) == (2, 0.5)
    assert (metrics.trade_length, metrics.time_in_market) == (1.5, 0.5)
    assert metrics.drawdown == pytest.approx(0.1)
    returns = pd.Series([0, 0.1, 0.1, -0.1, 0, 0])
    assert metrics.sharpe == pytest.approx(returns.mean() / returns.std() * 365.25**0.5)
    assert held.at_cost(metrics.break_even_cost).growth == pytest.approx(1)


@pytest.mark.parametrize("fill", ["close", "next-close", "next-open"])
def test_each_symbol_alone_matches_vectorbts_signals_on_real_prices(shared, fill):
    import vectorbt

    prices = hf.read_prices(shared / "data/stocknet/prices.parquet", symbols=["AAPL", "XOM"])
    closes = prices.pivot(index="time", columns="symbol", values="close")
    study = hf.Study(prices, trading=hf.Trading(cost="7bp", fill=fill, rebalance="never"))
    arm = study.evaluate((closes.pct_change(10) * 30).round().clip(-1, 1))["strategy"]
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
