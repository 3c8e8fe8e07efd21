import numpy as np
import pandas as pd
import pytest

from hintfolio.errors import InputError
from hintfolio.readers import read_positions, read_weights
from hintfolio.readers.plain_text import protect_cell


@pytest.mark.parametrize(
    "times",
    [pd.bdate_range("2024-01-01", periods=50), pd.date_range("2024-01-01", periods=50, freq="h", tz="UTC")],
)
def test_what_we_write_is_read_back_unchanged(tmp_path, times):
    rng = np.random.default_rng(0)
    keys = pd.MultiIndex.from_product([times.as_unit("us"), ["'=B", "=A()", "NA"], ["-odd", "none"]])
    frame = keys.to_frame(index=False, name=["time", "symbol", "arm"])
    frame = frame.assign(position=rng.uniform(-1, 1, 300), score=rng.normal(size=300) * 1e-7)
    guarded = frame.assign(symbol=frame["symbol"].map(protect_cell), arm=frame["arm"].map(protect_cell))
    guarded.to_csv(tmp_path / "positions.csv", index=False)
    pd.testing.assert_frame_equal(read_positions(tmp_path / "positions.csv"), frame, check_exact=True)
    one = frame[frame["arm"] == "none"].reset_index(drop=True)
    pd.testing.assert_frame_equal(
        read_positions(tmp_path / "positions.csv", arm="none"), one, check_exact=True
    )
    with pytest.raises(InputError, match='Did you mean "none"'):
        read_positions(tmp_path / "positions.csv", arm="nome")


def test_wide_weights(saved):
    positions = read_positions(saved("Date;ARM;LOW\n30.01.2024;50%;-12,5%\n31.01.2024;;0\n"))
    assert positions[["symbol", "position"]].to_numpy().tolist() == [
        ["ARM", 0.5],
        ["LOW", -0.125],
        ["LOW", 0],
    ]


def test_a_lone_signal_has_no_symbol(saved):
    positions = read_positions(saved("date,close,signal\n2024-01-30,10.5,-1\n"))
    assert list(positions) == ["time", "symbol", "position"]
    assert positions["symbol"].isna().all()
    assert positions["position"][0] == -1


def test_prices_are_not_taken_for_positions(saved):
    with pytest.raises(InputError, match=r'columns=\{"position"'):
        read_positions(saved("Date,Open,Close\n2024-01-30,1,2\n"))


def test_a_column_called_weight_holds_weights(saved):
    assert list(read_positions(saved("date,ticker,Weight\n2024-01-30,A,0.4\n"))) == [
        "time",
        "symbol",
        "weight",
    ]
    ours = saved("time,symbol,position,holding\n2024-01-30,A,1,0.25\n")
    assert read_positions(ours).iloc[0, 2:].to_dict() == {"position": 1, "holding": 0.25}
    assert read_weights(ours).iloc[0, 2:].to_dict() == {"weight": 0.25}
    assert list(read_weights(saved("date,A,B\n2024-01-30,0.4,0.6\n"))["weight"]) == [0.4, 0.6]


@pytest.mark.parametrize("words", [("True", "False"), ("TRUE", "FALSE"), ("long", "flat")])
@pytest.mark.parametrize("name", ["signal", "AAA"])
def test_words_for_positions(saved, words, name):
    path = saved("date,{}\n2024-01-30,{}\n2024-01-31,{}\n".format(name, *words))
    assert list(read_positions(path)["position"]) == [1, 0]


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("beside", "is_taken"),
    [
        (lambda held: held.diff(), False),
        (lambda held: held.diff().abs().fillna(0), False),
        (lambda held: held.diff().shift(), False),
        (lambda held: held.shift().fillna(0), True),
    ],
)
def test_positions_that_are_only_the_changes_of_a_signal_are_passed_over(saved, beside, is_taken, step):
    held = pd.Series(
        [0.0, 1, 1, 1, 0, 0, -1, -1, 1, 1], pd.bdate_range("2024-01-01", periods=10, name="date")
    )
    text = pd.DataFrame({"signal": held, "positions": beside(held)})[::step].to_csv()
    assert list(read_positions(saved(text))["position"]) == list(beside(held) if is_taken else held)
