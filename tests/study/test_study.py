import json

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import hintfolio as hf

LONG = hf.datasets.simulate_market(700, symbols=2).drop(columns="best")
WIDE = LONG.pivot(index="time", columns="symbol", values="close")
NET = hf.Net(committee=2, epochs=30)


def positions(prices, **settings):
    return hf.Study(prices, learner=NET, **settings).run()["strategy"].positions


@pytest.mark.parametrize(
    "prices",
    [
        WIDE,
        WIDE.iloc[::-1],
        WIDE.tz_localize("Asia/Tokyo"),
        pd.concat([LONG, LONG.tail(3)]),
        LONG.assign(time=LONG["time"].dt.strftime("%Y-%m-%d"), note="text"),
        LONG.assign(time=LONG["time"].dt.date, symbol=LONG["symbol"].astype("category")),
    ],
)
def test_every_form_of_the_same_prices_gives_the_same_positions(prices):
    assert_frame_equal(positions(prices), positions(LONG))


def test_the_arms_and_verdicts_have_their_documented_names():
    study = hf.Study(LONG, learner=NET)
    assert list(study.run()) == ["strategy", "hold", "moving-average"]
    result = study.compare(hf.Symmetry(), hf.Range(-0.5, 0.5), hf.Symmetry(weight=3))
    assert list(result.verdicts) == list(result.scoreboard.index) == ["symmetry", "range", "symmetry-2"]
    assert {"none", "symmetry:noise", "symmetry:false", "range:noise", "symmetry-2:false"} < set(result)
    assert "range:false" not in result
    assert result.verdict.control.against == "symmetry:noise"
    assert_frame_equal(result["none"].scores, study.run()["strategy"].scores)
    assert_frame_equal(result["symmetry"].scores, study.run(hf.Symmetry(), trust="fixed")["strategy"].scores)


def test_start_and_end_bound_the_test_and_a_month_means_all_of_it():
    index = positions(LONG, start="2002-03", end="2002-05").index
    assert (index[0], index[-1]) == (pd.Timestamp("2002-03-01"), pd.Timestamp("2002-05-31"))


def test_intraday_bars_keep_their_zone_and_give_their_own_bars_per_year():
    hourly = WIDE.set_axis(pd.date_range("2024-03-01", periods=700, freq="h", tz="Europe/Berlin"))
    result = hf.Study(hourly, learner=NET, end="2024-03-28").run()
    assert result["hold"].positions.index[-1] == pd.Timestamp("2024-03-28 23:00", tz="Europe/Berlin")
    assert result.summary()["bars_per_year"] == pytest.approx(24 * 365.25)


def test_a_symbol_with_too_few_bars_is_left_out_and_named():
    result = hf.Study(WIDE.assign(NEW=WIDE["SIM1"].iloc[-100:]), learner=NET).run()
    assert list(result["strategy"].positions) == ["SIM1", "SIM2"]
    assert "too few bars: NEW" in str(result)


@pytest.mark.parametrize("prices", [WIDE.iloc[:521], WIDE * 0 + 5], ids=["one test bar", "flat prices"])
@pytest.mark.parametrize("learner", [NET, hf.Auto(committee=2)], ids=["net", "auto"])
@pytest.mark.filterwarnings("error")
def test_degenerate_prices_give_a_result_that_says_nothing(prices, learner, tmp_path):
    result = hf.Study(prices, learner=learner, trading=hf.Trading("0bp")).run(hf.Symmetry())
    assert np.isfinite(result["strategy"].positions).all().all()
    assert "inconclusive" in str(result).lower()
    assert json.loads((result.save(tmp_path) / "summary.json").read_text())["verdict"]["p"] == 1


@pytest.mark.parametrize(
    ("prices", "settings", "message"),
    [
        (WIDE.iloc[:400], {}, "has 400 bars, and at least 521 are needed"),
        (WIDE.reset_index(drop=True), {}, "or a time index"),
        ("prices.csv", {}, "read_prices"),
        (LONG.assign(adj_close=1.0), {}, "Keep the adjusted one"),
        (pd.concat([LONG, LONG.tail(1).assign(close=1.0)]), {}, "two different closes"),
        (WIDE.mask(WIDE.iloc[600] == WIDE, -1.0), {}, "zero"),
        (LONG, {"start": "03/04/2002"}, "Write the date as"),
        (LONG, {"start": "2030"}, "Start earlier"),
        (LONG, {"calendar": "NOPE"}, "no calendar"),
        (LONG, {"trading": hf.Trading(carry_unit="percent")}, 'no extra column "carry"'),
        (LONG, {"end": "1990"}, "End later"),
        (LONG, {"learner": hf.Net(committee=10**9)}, "Reduce the committee"),
    ],
)
def test_bad_input_names_its_cause(prices, settings, message):
    with pytest.raises(hf.InputError, match=message):
        hf.Study(prices, **{"learner": NET, **settings}).run()


def test_a_hint_that_no_learner_can_take_is_an_error():
    with pytest.raises(hf.InputError, match="MovingAverage takes no hints"):
        hf.Study(LONG, learner=hf.MovingAverage()).run(hf.Symmetry())
    with pytest.raises(hf.InputError, match='Did you mean "trend16"'):
        hf.Study(LONG, learner=NET).run(hf.Monotonic("trend_16"))


def test_a_bar_later_is_the_next_close_fill_of_the_same_positions():
    at_close, later = (
        hf.Study(LONG, learner=hf.MovingAverage(), trading=hf.Trading(fill=fill)).run().table.loc["strategy"]
        for fill in ("close", "next-close")
    )
    assert at_close.a_bar_later == pytest.approx(later.yearly_return)
    assert at_close.a_bar_later != at_close.yearly_return


def test_a_users_code_cannot_change_the_prices_or_the_inputs():
    def rebased(market):
        return np.divide(market.close, market.close[0], out=market.close)

    class Doubling(hf.Hint):
        def examples(self, sample, rng):
            return hf.Examples(sample.inputs, np.multiply(sample.inputs, 2, out=sample.inputs), 1, -1)

    with pytest.raises(hf.InputError, match=r'"rebased" failed .* read-only'):
        hf.Study(LONG, learner=hf.Net(features=rebased)).run()
    with pytest.raises(hf.InputError, match=r'"doubling" failed .* read-only'):
        hf.Study(LONG, learner=NET).run(Doubling())


def test_a_column_that_knows_the_future_makes_the_verdict_suspect():
    centred = WIDE["SIM1"].pct_change().rolling(7, center=True).mean()
    prices = WIDE["SIM1"].to_frame("close").assign(smooth=centred)
    result = hf.Study(prices, learner=hf.Net(committee=2, features="smooth")).run()
    assert result.verdict.label == "suspect"
    assert '"smooth" predicts too well' in str(result)


def test_an_input_with_no_values_is_named_as_the_cause():
    with pytest.raises(hf.InputError, match="an input has no value"):
        hf.Study(LONG.assign(empty=np.nan), learner=hf.Net(features="empty")).run()


def test_opens_that_turn_into_copies_are_reported():
    closes = WIDE["SIM1"]
    opens = (closes * 1.003).where(np.arange(700) < 610, closes.shift())
    result = hf.Study(pd.DataFrame({"close": closes, "open": opens}), learner=NET).run()
    assert "On 49% of the bars the open is missing or a copy" in " ".join(result.summary()["assumptions"])


def test_too_short_a_history_of_posts_is_not_blamed_on_the_prices():
    prices, posts = hf.datasets.simulate_board(200, 1, posts_per_day=3)
    for kept in (posts["time"] < "2015-02-01", posts["time"] > "2015-09-15"):
        with pytest.raises(hf.InputError, match=r"SIM1's posts cover 2\d of its bars, and at least 53"):
            hf.Study(prices, posts=posts[kept], calendar="XNYS", learner=hf.MaxEnt()).run()
