"""How often flawed data draws a false "helps", and how often honest data is called "suspect".

Every flawed case is built on a random walk. Settings are the defaults, unless a case needs its own inputs.

    python -m benchmarks.traps [runs] [case ...]
"""

import sys
from collections import Counter

import numpy as np
import pandas as pd

import hintfolio as hf

DAYS = pd.bdate_range("2008-01-07", periods=2500)


def walk(rng, index=DAYS, move=0.012):
    return pd.Series(60 * np.exp(rng.normal(0, move, len(index)).cumsum()), index)


def candles(rng):
    """Daily bars made of eight moves each."""
    path = 60 * np.exp(rng.normal(0, 0.004, (len(DAYS), 8)).ravel().cumsum()).reshape(-1, 8)
    bars = {"open": path[:, 0], "high": path.max(axis=1), "low": path.min(axis=1), "close": path[:, -1]}
    return pd.DataFrame(bars, DAYS)


def learned(prices, **settings):
    return hf.Study(prices.dropna(), jobs=1, **settings).run().verdicts.values()


def with_column(close, column):
    prices = pd.DataFrame({"close": close, "x": column.reindex(close.index, method="ffill")})
    return learned(prices, learner=hf.Net(committee=2, features=[hf.Trend(), "x"]))


def judged(close, held):
    return hf.Study(close).evaluate(held.reindex(close.index, method="ffill").dropna()).verdicts.values()


def mildly_smoothed(rng):
    return learned(walk(rng).ewm(alpha=0.75).mean())


def ten_symbols_slightly_smoothed(rng):
    return learned(pd.DataFrame({f"S{n}": walk(rng).ewm(alpha=0.82).mean() for n in range(10)}))


def one_smoothed_symbol_in_ten(rng):
    closes = pd.DataFrame({f"S{n}": walk(rng) for n in range(10)})
    return learned(closes.assign(S4=closes["S4"].rolling(4).mean()))


def smoothed_until_halfway(rng):
    close = walk(rng)
    return learned(close.where(close.index > DAYS[1400], close.ewm(alpha=0.5).mean()))


def rolling_median(rng):
    return learned(walk(rng).rolling(5).median())


def missing_weeks_interpolated(rng):
    is_lost = np.repeat(rng.random(len(DAYS) // 5) < 0.15, 5)
    return learned(walk(rng).mask(is_lost).interpolate(limit_area="inside").round(2))


def heikin_ashi_bars(rng):
    close = candles(rng).mean(axis=1)
    return learned(pd.DataFrame({"open": close.shift().ewm(alpha=0.5).mean(), "close": close}))


def coarse_opens_and_closes(rng):
    return learned((candles(rng) / 3).round().clip(lower=1))


def stale_prices_beside_a_fresh_column(rng):
    true = walk(rng)
    stale = true.where(rng.random(len(DAYS)) < 0.4).ffill()
    return with_column(stale, true / stale)


def opens_of_the_day_before(rng):
    bars = candles(rng)
    return learned(bars.assign(open=bars["open"].shift())[["open", "close"]])


def round_the_clock_bars_stamped_at_their_end(rng):
    ends = pd.date_range("2023-01-01", periods=1500, freq="h", tz="UTC")
    close = walk(rng, ends, 0.004)
    prices = pd.DataFrame({"open": close.shift() * np.exp(rng.normal(0, 8e-4, len(ends))), "close": close})
    is_up = (close.diff() > 0) == (rng.random(len(ends)) < 0.7)
    posts = pd.DataFrame({"time": ends - pd.Timedelta("2min"), "text": np.where(is_up, "pump", "dump")})
    return learned(prices, posts=posts, calendar="24/7")


def weekly_mean_dated_on_monday(rng):
    close = walk(rng)
    return with_column(close, close.resample("W-MON", closed="left", label="left").mean().pct_change())


def quarterly_mean_dated_on_the_first(rng):
    close = walk(rng)
    return with_column(close, close.resample("QS").mean().pct_change())


def month_ends_interpolated_in_a_column(rng):
    close = walk(rng)
    return with_column(close, close.resample("BME").last().reindex(DAYS).interpolate() / close)


def daily_figure_on_hourly_bars(rng):
    hours = pd.date_range("2022-01-03", periods=24 * 400, freq="h")
    close = walk(rng, hours[(hours.hour >= 9) & (hours.hour < 16)], 0.004)
    move = close.resample("D").last().pct_change()
    return with_column(close, 0.4 * move + rng.normal(0, move.std(), len(move)))


def monthly_positions_dated_on_the_first(rng):
    close = walk(rng)
    monthly = close.resample("MS").last()
    return judged(close, (monthly > monthly.rolling(10).mean()).astype(float))


def monthly_ranks_dated_on_the_first(rng):
    closes = pd.DataFrame({f"S{n}": walk(rng) for n in range(12)})
    return judged(closes, np.sign(closes.resample("MS").last().pct_change(12).rank(axis=1) - 6.5))


def positions_from_a_centred_average(rng):
    close = walk(rng)
    return judged(close, np.sign(close.rolling(121, center=True).mean().diff()))


def planted(rng, **market):
    prices = hf.datasets.simulate_market(seed=rng.integers(2**31), **market).drop(columns="best")
    return learned(prices)


def planted_trend(rng):
    return planted(rng)


def planted_reversal(rng):
    return planted(rng, edge="reversal")


def planted_in_ten_symbols(rng):
    return planted(rng, edge="both", symbols=10, bars=1500)


def monthly_forecast_dated_on_the_first(rng):
    """Known in time, with a correlation of 0.12 in each of ten symbols."""
    closes = pd.DataFrame({f"S{n}": walk(rng) for n in range(10)})
    moves = closes.resample("MS").last().pct_change()
    return judged(closes, np.sign(0.12 * moves / moves.std() + rng.normal(size=moves.shape)))


FLAWED = (
    mildly_smoothed,
    ten_symbols_slightly_smoothed,
    one_smoothed_symbol_in_ten,
    smoothed_until_halfway,
    rolling_median,
    missing_weeks_interpolated,
    heikin_ashi_bars,
    coarse_opens_and_closes,
    stale_prices_beside_a_fresh_column,
    opens_of_the_day_before,
    round_the_clock_bars_stamped_at_their_end,
    weekly_mean_dated_on_monday,
    quarterly_mean_dated_on_the_first,
    month_ends_interpolated_in_a_column,
    daily_figure_on_hourly_bars,
    monthly_positions_dated_on_the_first,
    monthly_ranks_dated_on_the_first,
    positions_from_a_centred_average,
)
HONEST = (planted_trend, planted_reversal, planted_in_ten_symbols, monthly_forecast_dated_on_the_first)


def outcome(case, seed):
    """Any one verdict that says "helps" counts, and failing that any "suspect"."""
    try:
        labels = {verdict.label for verdict in case(np.random.default_rng(seed))}
    except hf.InputError:
        return "refused"
    return next((label for label in ("helps", "suspect") if label in labels), "neither")


def main(runs=100, *names):
    cases = [case for case in FLAWED + HONEST if case.__name__ in names or not names]
    print(f"{'':45}  helps suspect refused")
    for case in cases:
        counts = Counter(outcome(case, seed) for seed in range(int(runs)))
        shares = (counts[label] / int(runs) for label in ("helps", "suspect", "refused"))
        print(f"{case.__name__:45}" + " ".join(f"{share:7.0%}" for share in shares), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
