import runpy

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_limits

import hintfolio as hf
from hintfolio.account.risk import Correlations

TERMS = {
    "equal": {},
    "equal, with a target": {"allocation": "equal", "target_volatility": 0.1},
    "risk": {"allocation": "risk"},
    "risk, with a target": {"target_volatility": 0.1},
    "risk, capped, monthly": {"target_volatility": 0.3, "max_leverage": 2, "every": "month"},
    "neutral": {"allocation": "neutral"},
    "neutral, with a target": {"allocation": "neutral", "target_volatility": 0.1},
}


def panel(bars=700, symbols=30, seed=0, correlation=0.3, times=None):
    rng = np.random.default_rng(seed)
    moves = correlation**0.5 * rng.normal(size=(bars, 1)) + (1 - correlation) ** 0.5 * rng.normal(
        size=(bars, symbols)
    )
    closes = 100 * np.exp((moves * np.geomspace(0.004, 0.025, symbols)).cumsum(axis=0))
    times = pd.bdate_range("2015", periods=bars) if times is None else times
    return pd.DataFrame(closes, times, [f"S{n:02}" for n in range(symbols)])


def ragged():
    """Holidays, late listings, delistings and a suspension."""
    closes = panel(420)
    closes = closes.mask(np.random.default_rng(1).random(closes.shape) < 0.03)
    closes.iloc[:150, 0] = closes.iloc[:235, 1:7] = closes.iloc[248:, 7] = closes.iloc[240:270, 8] = np.nan
    return closes


def run(closes, **terms):
    return hf.Study(closes, learner=hf.MovingAverage(30), trading=hf.Trading(**terms), jobs=1).run()


def evaluate(closes, positions, **terms):
    return hf.Study(closes, trading=hf.Trading(**terms)).evaluate(closes * 0 + positions)


@pytest.mark.parametrize("terms", TERMS)
def test_the_future_changes_no_holding(terms):
    closes = ragged()
    whole = run(closes, **TERMS[terms])
    for cut in (45, 250, 275):
        changed = closes.copy()
        changed.iloc[cut + 1 :] *= np.exp(0.02 * np.sin(np.arange(len(closes) - cut - 1)))[:, None]
        changed.iloc[cut + 1 :, 9] = np.nan
        for other in (run(closes.iloc[: cut + 1], **TERMS[terms]), run(changed, **TERMS[terms])):
            for name in ("strategy", "hold"):
                before = whole[name].holdings.loc[: closes.index[cut]]
                assert_allclose(other[name].holdings.reindex_like(before), before, atol=1e-10)


@pytest.mark.parametrize("terms", ["equal", "risk, with a target", "neutral"])
def test_a_late_listing_changes_no_earlier_return(terms):
    closes = panel(300)
    closes.iloc[:200, ::3] = np.nan
    early = closes.dropna(axis=1)
    returns = [
        run(own, **TERMS[terms])["strategy"].returns.loc[: closes.index[225]] for own in (closes, early)
    ]
    assert_allclose(*returns, atol=1e-12)


def test_a_close_on_the_same_date_elsewhere_changes_no_correlation_or_volatility():
    closes = panel(200)
    changed = closes.copy()
    changed.iloc[-1, 0] *= 1.1
    first, second = (
        evaluate(own, 1, allocation="risk")["strategy"].holdings.iloc[-1, 1:] for own in (closes, changed)
    )
    assert_allclose(first / first.sum(), second / second.sum())


@pytest.mark.parametrize("terms", ["risk, with a target", "neutral"])
def test_neither_the_order_of_the_symbols_nor_the_threads_matter(terms):
    first = run(ragged(), **TERMS[terms])["strategy"].holdings
    with threadpool_limits(2):
        second = run(ragged().iloc[:, ::-1], **TERMS[terms])["strategy"].holdings
    pd.testing.assert_frame_equal(first, second, check_exact=True)


def test_equal_shares_are_positions_over_the_symbols_alive():
    closes = panel(100, 4)
    closes.iloc[:50, 0] = np.nan
    arm = run(closes)["strategy"]
    assert_allclose(arm.holdings, arm.positions.div(arm.positions.count(axis=1), axis=0))


def test_a_neutral_book_is_one_long_and_one_short():
    result = evaluate(panel(60, 4), [1, 0.5, 0.5, 0], allocation="neutral")
    assert_allclose(result["strategy"].holdings.iloc[-1], [1, 0, 0, -1])
    assert_allclose(result["hold"].holdings, 0.25)
    assert list(result.verdicts) == ["alpha", "strategy"]
    assert not evaluate(panel(60, 4), 0.3, allocation="neutral")["strategy"].holdings.any(axis=None)
    with pytest.raises(hf.InputError, match="two or more"):
        evaluate(panel(60, 1), 1, allocation="neutral")


def test_the_factors_solve_what_a_dense_matrix_would():
    rng = np.random.default_rng(0)
    loadings, positions = rng.normal(0, 0.25, (9, 3)), rng.normal(size=(2, 9))
    dense, factors = loadings @ loadings.T, Correlations.of(slice(0, 2), loadings)
    np.fill_diagonal(dense, 1)
    assert_allclose(factors.solve(positions), np.linalg.solve(0.25 * dense + 0.75 * np.eye(9), positions.T).T)
    assert_allclose(factors.volatility(positions) ** 2, np.diag(positions @ dense @ positions.T))


def test_risk_goes_by_volatility_and_a_crowd_shares_its_part():
    alike = panel(1500, 3, 1, correlation=0.99)
    closes = alike.join(panel(1500, 1, 2).add_prefix("lone"))
    holdings = evaluate(closes, 1, allocation="risk")["strategy"].holdings.iloc[500:]
    risks = holdings.mean() * closes.pct_change().std()
    assert_allclose(risks / risks.iloc[-1], [2 / 3, 2 / 3, 2 / 3, 1], rtol=0.1)
    assert_allclose(holdings.sum(axis=1), 1)


def test_no_symbol_is_held_against_its_position():
    arm = evaluate(panel(300, 4, correlation=0.9), [1, 1, 0.01, 0], target_volatility=0.1)["strategy"]
    assert (arm.holdings.iloc[-1] > 0).tolist() == [True, True, False, False]


@pytest.mark.parametrize("terms", [terms for terms in TERMS if "target" in terms])
@pytest.mark.parametrize(
    "closes",
    [
        panel(1000, 2),
        panel(1000, 120),
        panel(400, 8, times=pd.date_range("1970", periods=400, freq="ME")),
        panel(3000, 8, times=pd.date_range("2020", periods=3000, freq="h")),
    ],
    ids=["two", "many", "monthly", "hourly"],
)
def test_the_target_is_met_by_the_strategy_and_its_baselines(terms, closes):
    for arm in run(closes, **TERMS[terms]).arms.values():
        held = arm.holdings.abs().sum(axis=1) > 0
        volatility = arm.returns[held.shift(2, fill_value=False)].std() * arm.book.timeline.bars_per_year**0.5
        assert volatility == pytest.approx(0.1, rel=0.12)


def test_a_cap_binds_and_is_reported():
    result = run(panel(), target_volatility=0.3, max_leverage=1.5)
    assert result["strategy"].holdings.abs().sum(axis=1).max() == pytest.approx(1.5)
    assert any("`max_leverage` of 1.5, binds on" in note for note in result.warnings)
    assert run(panel(), target_volatility=0.3)["strategy"].holdings.abs().sum(axis=1).max() > 3


def test_a_faint_position_is_not_geared_up_to_the_target():
    position = np.where(np.arange(400) < 399, 1, 0.01)[:, None]
    holdings = evaluate(panel(400, 1), position, target_volatility=0.1)["strategy"].holdings["S00"]
    assert holdings.iloc[-1] < 0.05 * holdings.iloc[-2]


def test_the_untimed_benchmark_shrinks_with_the_account_when_a_peg_breaks():
    moves = np.log(panel(600, 1)).diff().fillna(0) * np.where(np.arange(600) < 500, 0.05, 5)[:, None]
    book = evaluate(np.exp(moves.cumsum()), 1, target_volatility=0.1)["strategy"].book
    assert book.at_mean_position().targets[0][-1] < 2 * book.targets[0][-1]


def test_trend_and_carry_on_real_futures(shared):
    peers, folder = runpy.run_path(str(shared / "peers/panels.py")), shared / "data/futures"
    closes, carry, _ = peers["futures"]()
    listed = closes.notna() & (closes.notna().cumsum() > 260)
    positions = peers["fixed_rules"](closes, carry)["crossings-and-carry"].fillna(0).where(listed)
    prices, trading = hf.read_prices(folder / "prices.parquet"), hf.Trading(target_volatility=0.1)
    study = hf.Study(prices, instruments=folder / "instruments.csv", trading=trading, start="1985")
    metrics = study.evaluate(positions)["strategy"].metrics
    assert metrics.sharpe >= 1.3
    assert metrics.volatility == pytest.approx(0.1, rel=0.15)
