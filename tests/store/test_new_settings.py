"""Whatever a study can be given is saved, comes back, and reaches the signal."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hintfolio as hf
from hintfolio.store.code import load_code

ALL = hf.datasets.simulate_market(260, symbols=3).drop(columns="best")
ALL["basis"] = np.sin(np.arange(len(ALL)) / 50) / 20
DAYS = ALL["time"].unique()
PRICES = ALL[ALL["time"] <= DAYS[219]]
CLOSES = PRICES.pivot(index="time", columns="symbol", values="close")
SCHEDULE = hf.WalkForward(80, 40)
BAYES = hf.Bayes(hf.Returns(3), SCHEDULE)
MACRO = pd.DataFrame({"date": DAYS[::5], "mood": np.cos(np.arange(52) * 2.0)})


@pytest.fixture(autouse=True)
def _in_a_folder_with_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PRICES.to_csv("prices.csv", index=False)
    Path("instruments.csv").write_text("symbol,cost,group\nSIM1,1bp,a\nSIM2,9bp,a\nSIM3,4bp,b\n")
    Path("rule.py").write_text(
        "def rule(market):\n    return market.frame['close'].pct_change(9).clip(-1, 1)\n"
    )


def prices():
    return hf.read_prices("prices.csv", extra="basis")


def reopened(result, copies=()):
    result.save("out")
    assert sorted(path.stem for path in Path("out").glob("*.parquet")) == list(copies)
    saved = hf.load_study("out", allow_code=True)
    again = saved.run()
    assert (saved.warnings, again.verdicts) == ((), result.verdicts)
    again.save("out")
    assert hf.load_study("out", allow_code=True).identity == saved.identity
    return saved


LEARNING = {
    "bayes": lambda rule: ({"learner": BAYES}, [hf.Reversal() & hf.Carry("basis"), hf.Resembles(rule)]),
    "mix": lambda rule: ({"learner": hf.Mix([BAYES, hf.Strategy(rule)], [2, 1])}, [hf.Momentum()]),
    "function": lambda rule: ({"learner": rule, "instruments": "instruments.csv", "benchmark": "SIM2"}, []),
    "account": lambda rule: (
        {
            "learner": rule,
            "instruments": hf.readers.read_instruments("instruments.csv"),
            "stamps": "start",
            "trading": hf.Trading(allocation="neutral", target_volatility=0.1, interest="basis", rebalance=0),
        },
        [],
    ),
}


@pytest.mark.parametrize("case", LEARNING)
def test_a_signal_on_grown_files_is_the_row_of_the_longer_backtest(case):
    settings, hints = LEARNING[case](load_code("rule.py:rule"))
    reopened(hf.Study(prices(), **settings).run(*hints))
    ALL.to_csv("prices.csv", index=False)
    signals = hf.load_study("out", allow_code=True).signal(DAYS[-1])
    longer = hf.Study(prices(), **settings).run(*hints)
    assert list(signals.table["holding"]) == pytest.approx(list(longer["strategy"].holdings.iloc[-1]))
    assert signals.verdict


def test_a_side_table_grows_and_is_watched_like_prices():
    def study():
        learner = hf.Bayes("mood", SCHEDULE)
        return hf.Study(prices(), tables=[hf.readers.read_table("macro.csv", lag="2d")], learner=learner)

    MACRO.iloc[:44].to_csv("macro.csv", index=False)
    reopened(study().run())
    ALL.to_csv("prices.csv", index=False)
    MACRO.to_csv("macro.csv", index=False)
    signals = hf.load_study("out").signal(DAYS[-1])
    assert list(signals.table["score"]) == pytest.approx(list(study().run()["strategy"].scores.iloc[-1]))
    assert not hf.load_study("out").notes
    MACRO.assign(mood=-MACRO["mood"].shift(fill_value=1)).to_csv("macro.csv", index=False)
    signals = hf.load_study("out").signal(DAYS[-1])
    assert "were revised" in str(signals.warnings)
    assert len(signals.revised)


def test_frames_that_no_file_holds_are_copied():
    table = MACRO.rename(columns={"date": "time"}).assign(known_at=DAYS[::5] + pd.Timedelta(days=9))
    settings = {"instruments": pd.read_csv("instruments.csv"), "benchmark": CLOSES["SIM1"], "tables": [table]}
    result = hf.Study(prices(), learner=hf.Bayes("mood", SCHEDULE), **settings).run()
    reopened(result, ["study-benchmark", "study-instruments", "study-tables-1"])
    ALL.to_csv("prices.csv", index=False)
    assert len(hf.load_study("out").signal(DAYS[-1]).table) == 3


def test_weights_and_a_benchmark_are_cited():
    (np.sign(CLOSES.pct_change(4)) / 3).dropna().to_csv("weights.csv")
    CLOSES["SIM2"].rename("close").to_csv("index.csv")
    study = hf.Study(prices(), benchmark=hf.read_prices("index.csv"))
    reopened(study.evaluate(weights=hf.readers.read_weights("weights.csv")))


@pytest.mark.parametrize("is_copied", [False, True])
def test_the_scores_of_posts_are_kept(is_copied):
    bars, posts = hf.datasets.simulate_board(150, 2, posts_per_day=3)
    posts.assign(likes=np.arange(len(posts)) % 7).to_csv("posts.csv", index=False)
    posts = hf.read_posts("posts.csv", scores="likes").drop(index=[9] * is_copied)
    learner = hf.Mix([hf.Tone(), hf.Bayes(hf.PostScores("likes"), SCHEDULE)])
    result = hf.Study(bars, posts=posts, calendar="XNYS", learner=learner).run()
    saved = reopened(result, ["study-posts"] * is_copied + ["study-prices"])
    assert "likes" in saved.study.posts
    scores = result["strategy"].scores
    assert list(saved.signal(scores.index[-1]).table["score"]) == pytest.approx(
        list(scores.iloc[-1]), abs=1e-6
    )


def test_bars_that_the_calendar_dates_anew_are_still_cited():
    bars, _ = hf.datasets.simulate_board(120, 1)
    bars.assign(time=bars["time"] + pd.Timedelta(days=1)).to_csv("prices.csv", index=False)
    study = hf.Study(hf.read_prices("prices.csv"), calendar="XNYS", learner=hf.MovingAverage())
    last = bars["time"].max()
    assert list(reopened(study.run()).signal(last).table["time"]) == [last]


def test_a_study_by_hand_names_its_files_briefly():
    MACRO.to_csv("macro.csv", index=False)
    Path("mine.toml").write_text(
        'prices = "prices.csv"\ninstruments = "instruments.csv"\n'
        'tables = [{paths = "macro.csv", lag = "2d"}]\n'
        'hints = [{kind = "carry", column = "basis"}, {kind = "monotonic", input = "mood"}]\n'
        'learner = {kind = "bayes", schedule = {train = 80}, features = [{kind = "returns", n = 3}]}'
    )
    assert list(hf.load_study("mine.toml").run()["strategy"].trust) == ["carry", "monotonic-mood"]


@pytest.mark.parametrize("is_copied", [False, True])
def test_bare_returns_need_no_prices(is_copied):
    whole = CLOSES["SIM1"].pct_change().dropna().rename("fund")
    whole[:-9].to_csv("fund.csv")
    returns = whole[:-9] if is_copied else hf.read_returns("fund.csv", unit="fraction")
    result = hf.Study(benchmark=CLOSES["SIM2"].pct_change().dropna()).evaluate(returns=returns)
    whole.to_csv("fund.csv")
    reopened(result, ["study-benchmark"] + ["study-returns"] * is_copied)


def test_a_search_is_saved_as_its_best_variant_and_still_counts_the_others():
    variants = {str(n): hf.MovingAverage(n) for n in range(5, 45, 5)}
    result = hf.Study(prices()).search(variants)
    result.save("out")
    saved = hf.load_study("out")
    assert saved.study.learner == variants[result.leaderboard.index[0]]
    assert saved.run().verdict.p == pytest.approx(result.verdict.p, abs=0.03)
    signals = saved.signal(DAYS[219])
    assert list(signals.table["holding"]) == list(result.headline.holdings.iloc[-1])
    assert signals.verdict["p"] == result.verdict.p


def test_trials_kept_elsewhere_still_count_and_are_not_written_to():
    results = [hf.Study(prices(), learner=hf.MovingAverage(n), trials="log").run() for n in (5, 20, 40)]
    assert results[-1].verdict != hf.Study(prices(), learner=hf.MovingAverage(40)).run().verdict
    reopened(results[-1]).run(trading=hf.Trading("9bp"))
    assert len(list(Path("log").rglob("*.npz"))) == 3
