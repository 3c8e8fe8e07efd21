import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import hintfolio as hf
from hintfolio.account.fills import Quotes
from hintfolio.data.prices import long_prices, markets_of

PRICES = ["open", "high", "low", "close"]


def bars(count=150, seed=0, gap=0.004):
    rng = np.random.default_rng(seed)
    night, day = rng.normal(0, gap, count), rng.normal(0, 0.01, count)
    close = 50 * np.exp((night + day).cumsum())
    table = pd.DataFrame({"open": close / np.exp(day), "close": close}, pd.bdate_range("2019", periods=count))
    return table.assign(high=table.max(axis=1) * 1.002, low=table.min(axis=1) * 0.998, volume=1000.0)


def quotes(table, window=slice(0, 100), **terms):
    return Quotes.of(markets_of(long_prices(table))[0], hf.Trading(**terms), window)


def traded(table, first, stop, side=1, **terms):
    held = pd.Series(0.0, table.index)
    held.iloc[first:stop] = side
    trading = hf.Trading(**{"cost": "0bp", "rebalance": "never", **terms})
    return hf.Study(table, trading=trading).evaluate(held)["strategy"]


def filled_at(table, *arguments, **terms):
    return table.index.get_indexer(traded(table, *arguments, **terms).trades["time"]).tolist()


def halted(first=90, stop=96, jump=0.85):
    table = bars()
    table.loc[table.index[first:stop], PRICES] = table["close"].iloc[first - 1]
    table.loc[table.index[first:stop], "volume"] = 0
    table.loc[table.index[stop:], PRICES] *= jump
    return table


def locked(step, first=90, stop=93):
    table = bars()
    for bar in range(first, stop):
        table.loc[table.index[bar:], PRICES] *= step
        table.loc[table.index[bar], PRICES] = table["close"].iloc[bar - 1] * step
    return table


@pytest.mark.parametrize("fill", ["close", "next-open", "next-close"])
def test_training_returns_run_from_fill_to_fill(fill):
    returns = quotes(bars(), fill=fill).training_returns(False)
    assert returns[7] == pytest.approx(traded(bars(), 7, 8, fill=fill).metrics.total_return)
    assert np.isnan(returns).sum() == (1 if fill == "close" else 2)


@pytest.mark.parametrize("columns", [[*PRICES, "volume"], PRICES, ["close", "volume"]])
def test_an_order_waits_through_a_halt(columns):
    table = halted()[columns]
    assert filled_at(table, 90, 110, -1) == [96, 111]
    assert filled_at(table, 60, 89) == [61, 96]  # who is in cannot get out
    assert filled_at(table, 90, 94) == []  # the order was withdrawn before it could be filled
    assert (quotes(table).training_returns(True)[89:95] == 0).all()


def test_with_closes_alone_a_halt_shows_once_it_is_too_long_for_chance():
    assert filled_at(halted()[["close"]], 92, 110) == [96, 111]
    coarse = (bars(2000)[["close"]] / 2).round()
    assert not quotes(coarse).halted.any()
    assert not quotes(bars()[["close"]] * 0 + 7).halted.any()


def test_an_order_placed_once_a_month_waits_too():
    first = bars().index.get_loc("2019-05-01")
    assert filled_at(halted(first, first + 3), 70, 150, every="month") == [first + 3]


@pytest.mark.parametrize("columns", [[*PRICES, "volume"], ["open", "close"]])
@pytest.mark.parametrize(("step", "side"), [(1.1, 1), (0.95, -1)])
def test_an_order_waits_only_at_a_limit_that_is_against_it(columns, step, side):
    table = locked(step)[columns]
    assert filled_at(table, 89, 110, side) == [93, 111]
    assert filled_at(table, 60, 89, -side) == [61, 93]
    assert filled_at(table, 89, 110, -side)[0] == 90
    assert (quotes(table).training_returns(True)[89:92] == 0).all()


def test_a_price_that_stays_at_its_limit_is_still_locked():
    table = locked(1.05, 90, 91)
    table.loc[table.index[91:94], PRICES] = table["close"].iloc[90]
    assert filled_at(table, 90, 110) == [94, 111]


def test_bars_that_never_have_a_range_or_a_volume_are_traded():
    table = bars().assign(volume=0.0)
    table[PRICES] = table[["close"] * 4].to_numpy()
    found = quotes(table)
    assert not (found.no_buy | found.no_sell).any()


@pytest.mark.parametrize("fill", ["close", "next-open", "next-close"])
def test_nothing_is_earned_across_a_gap_of_years(fill):
    old, new = bars(70), bars(70, 1).set_axis(pd.bdate_range("2022", periods=70)) * 1.4
    table, terms = pd.concat([old, new]).assign(rate=0.05), {"fill": fill, "carry": "rate", "cost": "10bp"}
    apart = [traded(part.assign(rate=0.05), 0, 70, **terms).book.growth for part in (old, new)]
    assert traded(table, 0, 140, **terms).book.growth == pytest.approx(apart[0] * 0.999 * apart[1])
    assert np.nanmax(np.abs(quotes(table, **terms).training_returns(True))) < 0.05


def test_yearly_bars_are_no_gap():
    table = bars(40)[["close"]].set_axis(pd.date_range("1950", periods=40, freq="YE"))
    growth = traded(table, 0, 40, fill="close").book.growth
    assert growth == pytest.approx(table["close"].iloc[-1] / table["close"].iloc[0])


NOISE = np.exp(np.random.default_rng(1).normal(0, 1, 150))
FALSE_OPENS = {
    "its own close": lambda t: t["close"],
    "the close before": lambda t: t["close"].shift(),
    "the close before, rounded": lambda t: t["close"].shift().round(1),
    "the close before, and a little noise": lambda t: t["close"].shift() * NOISE**0.0005,
    "the close before, and half a spread": lambda t: t["close"].shift() + 0.02,
    "a tenth of the way to its close": lambda t: 0.9 * t["close"].shift() + 0.1 * t["close"],
    "half way to its close": lambda t: t["close"].rolling(2).mean() * NOISE**0.001,
    "Heikin-Ashi": lambda t: t["close"].ewm(alpha=0.5).mean().shift(),
    "slipped by a row": lambda t: t["open"].shift(),
}


@pytest.mark.parametrize("kind", FALSE_OPENS)
def test_opens_that_are_not_prices_of_their_own_are_not_traded(kind):
    table = bars()[["open", "close"]]
    assert quotes(table.assign(open=FALSE_OPENS[kind](table))).fill == "next-close"


@pytest.mark.parametrize("gap", [0.0014, 0.01])
def test_real_opens_are_traded(gap):
    assert quotes(bars(5000, gap=gap)).at_open.mean() > 0.999


def test_a_narrow_gap_is_not_believed_beside_stale_closes():
    table = bars(3000)[["close"]].ewm(alpha=0.8).mean()
    table["open"] = table["close"].shift() * np.exp(np.random.default_rng(2).normal(0, 0.0012, 3000))
    assert quotes(table, slice(0, 500)).at_open[500:].mean() < 0.02


def test_opens_that_turn_false_fill_at_the_close_and_change_nothing_before():
    table = bars(400)[["open", "close"]]
    table.iloc[250:, 0] = table["close"].shift().iloc[250:] * NOISE**0.0002
    whole = quotes(table)
    assert whole.at_open[:250].all()
    assert not whole.at_open[380:].any()
    for cut in (120, 260, 300):
        assert_allclose(quotes(table.iloc[:cut]).price, whole.price[:cut])


def test_a_lone_open_that_is_copied_missing_or_out_of_range_fills_at_the_close():
    table = bars()[["open", "close"]]
    table.iloc[::3, 0] = table["close"].shift().iloc[::3]
    assert not quotes(table).at_open[::3].any()
    table = bars()
    table.iloc[[110, 120], 0] = np.nan, table["low"].iloc[120] * 0.98
    assert np.flatnonzero(~quotes(table).at_open).tolist() == [110, 120]
    with pytest.raises(hf.InputError, match="no opens"):
        quotes(table[["close"]], fill="next-open")


def test_real_stocks_fill_at_their_opens(shared):
    markets = markets_of(hf.read_prices(shared / "data/stocknet/prices.parquet"))
    found = [Quotes.of(market, hf.Trading(), slice(0, 250)) for market in markets]
    assert np.concatenate([own.at_open for own in found]).mean() > 0.97
    assert np.concatenate([own.no_buy | own.no_sell for own in found]).mean() < 0.01
