import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import hintfolio as hf
from hintfolio.data.checks import check_data, check_posts
from hintfolio.errors import InputError
from hintfolio.readers import read_prices


def market(seed=0, bars=600, symbol="AAA"):
    rng = np.random.default_rng(seed)
    close = 100 * np.exp((rng.standard_t(4, bars) * 0.01).cumsum())
    return pd.DataFrame(
        {"time": pd.bdate_range("2000-01-03", periods=bars), "symbol": symbol, "close": close}
    )


def scaled(prices, factor, start=300, stop=None):
    close = prices["close"].to_numpy(copy=True)
    close[start:stop] *= factor
    return prices.assign(close=close)


def kinds(findings):
    return [(finding.kind, finding.blocking) for finding in findings]


def test_fat_tailed_walks_do_not_stop_a_study():
    prices = pd.concat(market(seed, 3000, f"S{seed}") for seed in range(100))
    assert not [finding for finding in check_data(prices) if finding.blocking]


@pytest.mark.parametrize(
    ("ratio", "words"),
    [(2, "2-for-1"), (3, "3-for-1"), (4, "4-for-1"), (10, "10-for-1"), (0.5, "1-for-2"), (0.1, "1-for-10")],
)
def test_planted_splits_stop_it(ratio, words):
    for seed in range(10):
        prices = scaled(market(seed), 1 / ratio)
        (finding,) = [
            finding for finding in check_data(prices.sample(frac=1, random_state=0)) if finding.blocking
        ]
        assert (finding.kind, finding.symbol, finding.time) == ("split", "AAA", prices["time"][300])
        assert words in finding.message


def test_a_fall_by_half_is_real_if_the_trading_bears_it_out():
    prices = scaled(market(), 0.5)
    is_that_day = prices.index == 300
    assert kinds(check_data(prices.assign(volume=np.where(prices.index >= 300, 2e6, 1e6)))) == [
        ("split", True)
    ]
    assert kinds(check_data(prices.assign(volume=np.where(is_that_day, 2e7, 1e6)))) == [("jump", False)]
    traded = prices.assign(
        high=prices["close"] * np.where(is_that_day, 1.9, 1.01), low=prices["close"] * 0.99
    )
    assert kinds(check_data(traded)) == [("jump", False)]


def test_repeats_are_one_finding_and_each_can_be_accepted():
    prices = scaled(scaled(market(), 0.5), 0.25, start=400)
    first, second = (f"split:AAA:{prices['time'][bar]:%Y-%m-%d}" for bar in (300, 400))
    assert f'accept="{first}"' in check_data(prices)[0].message
    (left,) = check_data(prices, accept=[first, "split:BBB", "spike"])
    assert left.blocking
    assert f'accept="{second}"' in left.message
    for accept in (["split"], ["split:aaa"], [first, second]):
        assert kinds(check_data(prices, accept=accept)) == [("split", False)]
    with pytest.raises(InputError, match='Did you mean "split"'):
        check_data(prices, accept=["splits"])


def test_a_price_at_or_below_zero_names_its_row_and_cannot_be_accepted(saved):
    prices = read_prices(saved("Date,Close\n2024-01-31,2\n2024-01-30,0\n2024-01-29,1\n"), invert=True)
    (finding,) = check_data(prices)
    assert finding.blocking
    assert finding.message.startswith("rates.csv, row 3: ")
    assert 'end="2024-01-29"' in finding.message
    with pytest.raises(InputError, match="cannot be accepted"):
        check_data(prices, accept=["non-positive"])


def with_weekends(prices):
    return prices.set_index("time").asfreq("D").ffill().reset_index()


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda p: p, []),
        (lambda p: scaled(p, 100), [("unit", True)]),
        (lambda p: scaled(p, 0.01, stop=301), [("spike", True)]),
        (lambda p: scaled(p, 2, stop=302), [("spike", True)]),
        (lambda p: scaled(p, 0.42, stop=310), [("spike", True)]),
        (lambda p: scaled(p, 1.15, stop=301), [("spike", False)]),
        (lambda p: scaled(p, 0.62), [("jump", False)]),
        (lambda p: p.drop(range(300, 320)), [("gap", False)]),
        (
            lambda p: p.assign(close=p["close"].mask(p.index.isin(range(300, 308))).ffill()),
            [("stale", False)],
        ),
        (with_weekends, [("weekend", False)]),
        (lambda p: p.assign(open=p["close"].shift()), [("false-open", False)]),
        (lambda p: p.assign(high=p["close"] * 2.1, low=p["close"] * 2), [("range", False)]),
        (lambda p: p.assign(volume=[1e6] * 599 + [1e4]), [("unfinished", False)]),
        (
            lambda p: p.assign(time=pd.date_range(end=pd.Timestamp.now("UTC"), periods=600)),
            [("unfinished", False)],
        ),
    ],
)
def test_each_fault_is_found_alone(spoil, expected):
    assert kinds(check_data(spoil(market()))) == expected


def test_posts_that_stop_or_never_start():
    prices = pd.concat([market(symbol=symbol) for symbol in "ABC"])
    days = prices["time"][:600].dt.tz_localize("UTC")
    posts = pd.concat(
        [pd.DataFrame({"time": days, "symbol": "A"}), pd.DataFrame({"time": days[:200], "symbol": "B"})]
    )
    assert [(f.symbol, f.kind) for f in check_data(prices, posts)] == [("B", "posts-stop"), ("C", "no-posts")]
    assert [(f.symbol, f.kind) for f in check_posts(posts)] == [("B", "posts-stop")]


def test_real_data_stops_a_study_only_at_the_negative_price_of_oil(shared):
    paths = [*shared.glob("data/fx/*"), *shared.glob("data/markets/*"), *shared.glob("data/*/prices.parquet")]
    findings = {path.name: check_data(read_prices(path)) for path in paths}
    everything = [finding for found in findings.values() for finding in found]
    (oil,) = [finding for finding in everything if finding.blocking]
    assert (oil.kind, oil.time) == ("non-positive", pd.Timestamp("2020-04-20"))
    assert [f.time.year for f in findings["yahoo_N225_1965.csv"] if f.kind == "false-open"] == [1965]
    assert not [f for f in everything if "1987-10-" in f.message or "2015-01-1" in f.message]


def test_checking_does_not_import_polars():
    code = "import sys; from hintfolio.readers import check_data; sys.exit('polars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.filterwarnings("error")
def test_flat_bars_on_a_weekend_alone_are_not_filler():
    prices = pd.DataFrame(
        {"time": pd.date_range("2021-11-06", periods=12, freq="h"), "symbol": "A", "close": 1.0}
    )
    assert "weekend" not in [finding.kind for finding in check_data(prices)]


def with_bars(prices):
    """Opens a little off the close before, with a range and volume."""
    opens = prices["close"].shift().bfill() * np.exp(np.random.default_rng(9).normal(0, 0.003, len(prices)))
    ends = pd.concat([opens, prices["close"]], axis=1)
    return prices.assign(open=opens, high=ends.max(axis=1) * 1.004, low=ends.min(axis=1) / 1.004, volume=1e6)


def times(prices, factor, columns, rows=300):
    prices = prices.copy()
    prices.loc[rows, columns] *= factor
    return prices


@pytest.mark.parametrize(
    ("spoil", "kind"),
    [
        (lambda p: times(p, 100, ["open"]), "unit"),
        (lambda p: times(p, 0.01, ["open", "low"], rows=0), "unit"),
        (lambda p: times(p, 0.1, ["open", "low"], rows=599), "spike"),
        (lambda p: times(p, 0.5, ["open"]).drop(columns=["high", "low"]), "spike"),
        (lambda p: times(p, 1.2, ["open"]), "spike"),
        (lambda p: times(p, 2, ["open"], rows=slice(0, 200)), "open-scale"),  # raw before a split
        (lambda p: times(p, 1.04, ["open"], rows=slice(0, 200)), "open-scale"),  # and before a dividend
        (lambda p: p.assign(open=1 / p["open"]), "open-scale"),
    ],
)
def test_a_bad_open_stops_a_study_that_could_fill_at_it(spoil, kind):
    prices = spoil(with_bars(market()))
    assert [finding.kind for finding in check_data(prices) if finding.blocking] == [kind]
    with pytest.raises(InputError, match="open"):
        hf.Study(prices, learner=hf.MovingAverage()).run()
    assert hf.Study(prices, trading=hf.Trading(fill="next-close")).data.markets


def test_a_panic_at_the_open_is_real_if_the_trading_bears_it_out():
    prices = times(times(with_bars(market()), 0.72, ["open", "low"]), 9, ["volume"])
    assert kinds(check_data(prices)) == [("spike", False)]


def test_volume_alone_does_not_vouch_for_one_bar_at_a_third():
    prices = times(times(with_bars(market()), 1 / 3, ["open", "high", "low", "close"]), 6, ["volume"])
    assert ("spike", True) in kinds(check_data(prices))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda close: close.pct_change().fillna(0), 'returns="fraction"'),
        (lambda close: 100 * np.log(close).diff().fillna(0).round(2), 'returns="percent"'),
        (lambda close: 1 + close.pct_change().fillna(0), "growth factors"),
        (lambda close: close - close.median(), "back-adjusted"),
        (lambda close: close.where(close.index % 50 != 7, -close), "minus sign"),
    ],
)
def test_a_refusal_names_the_real_cause(spoil, cause):
    prices = market()
    finding = check_data(prices.assign(close=spoil(prices["close"])))[0]
    assert finding.blocking
    assert cause in finding.message


def test_a_currency_near_parity_is_no_series_of_returns():
    prices = market()
    assert not check_data(prices.assign(close=prices["close"] / prices["close"].mean()))


def test_a_doubling_in_a_month_when_the_whole_market_leaps_is_no_split():
    others = [market(seed, symbol=f"S{seed}") for seed in range(1, 7)]
    doubled = scaled(market(), 2)
    assert kinds(check_data(pd.concat([doubled, *others]))) == [("split", True)]
    assert kinds(check_data(pd.concat([doubled, *(scaled(p, 1.25) for p in others)]))) == [("jump", False)]


def test_gaps_in_the_posts_are_blamed_on_their_own_file(tmp_path):
    prices = market()
    prices.to_csv(tmp_path / "bars.csv", index=False)
    prices[:200].assign(text="hello")[["time", "symbol", "text"]].to_csv(tmp_path / "news.csv", index=False)
    (finding,) = check_data(
        read_prices(tmp_path / "bars.csv"), hf.read_posts(tmp_path / "news.csv", tz="UTC")
    )
    assert finding.message.startswith("news.csv: AAA has no posts after")


@pytest.mark.parametrize("source", ["my vendor", {"paths": 3}, None])
def test_a_source_of_the_users_own_is_left_alone(source):
    prices = market()
    prices.attrs["source"] = source
    assert check_data(prices) == []
    assert hf.Study(prices).data.read == ()
