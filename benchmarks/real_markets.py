"""Net Sharpe ratios of `Auto` and every peer on real prices, as they fall. No default was chosen on these.

Every learner trades the same bars, net of 2 bp, through the peers' own scoring: first at the deciding
close, then a bar later, with the same positions. The 95% interval of a Sharpe ratio over y years is about
1.96 / sqrt(y) either way, so it is given once for each series.

    python -m benchmarks.real_markets
"""

import joblib
import pandas as pd

import hintfolio as hf
from benchmarks.peers import SHARED, load_peer


def real_series():
    """Closes by name. Currencies are in dollars."""
    fx, markets = SHARED / "data/fx", SHARED / "data/markets"
    files = {
        f"{code} (FRED)": (fx / f"fred_{code.lower()}_usd.csv", code != "GBP")
        for code in ("CAD", "CHF", "GBP", "JPY")
    }
    files |= {
        "Nikkei": (markets / "yahoo_N225_1965.csv", False),
        "WTI oil": (markets / "wti-daily.csv", False),
        "Bitcoin, hourly": (markets / "intraday_BTCUSDT60.csv", False),
    }
    series = {
        name: hf.read_prices(path, invert=invert).set_index("time")["close"]
        for name, (path, invert) in files.items()
    }
    # No return spans the negative price of April 2020, so oil stops before it.
    series["WTI oil"] = series["WTI oil"][:"2020-04-17"]
    for path, invert in ((fx / "FVD2.dat", True), (markets / "skfolio_sp500_dataset.csv.gz", False)):
        for symbol, bars in hf.read_prices(path, invert=invert).groupby("symbol"):
            series[symbol] = bars.set_index("time")["close"]
    # One peer divides by a volatility of zero where a series starts flat, so each starts at its first move.
    return {name: closes.iloc[closes.ne(closes.iloc[0]).argmax() - 1 :] for name, closes in series.items()}


def one_series(closes):
    peer = load_peer("learners")
    held = peer["positions"](closes)
    # Every learner gets the series as it is, faults and all.
    study = hf.Study(closes, trading=hf.Trading(fill="close"), accept=["split", "spike"], jobs=1)
    held.insert(0, "Auto", study.run()["strategy"].positions.iloc[:, 0])
    held.insert(0, "Auto, symmetry", study.run(hf.Symmetry())["strategy"].positions.iloc[:, 0])
    held["hold"] = 1.0
    years = (held.index[-1] - held.index[0]) / pd.Timedelta(days=365.25)
    rows = []
    for lag in (0, 1):
        daily = peer["net_returns"](held.shift(lag, fill_value=0), closes)
        sharpe = daily.mean() / daily.std() * (len(daily) / years) ** 0.5
        rows.append(pd.Series({"+-": 1.96 / years**0.5, **sharpe}))
    return rows


def main():
    series = real_series()
    rows = joblib.Parallel(-1)(joblib.delayed(one_series)(closes) for closes in series.values())
    at_close, later = (pd.DataFrame(table, list(series)) for table in zip(*rows, strict=True))
    at_close.loc["mean"] = at_close.drop(columns="+-").mean()
    at_close.loc["mean, a bar later"] = later.drop(columns="+-").mean()
    print(at_close.to_csv(sep="|", float_format="%.2f"))


if __name__ == "__main__":
    main()
