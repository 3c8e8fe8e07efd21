import dataclasses
import json
import shutil
import tomllib
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tomli_w
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

import hintfolio as hf
from hintfolio.cli import main
from hintfolio.learners.base import Learner
from hintfolio.store.code import load_code
from hintfolio.store.decoding import Decoder
from hintfolio.store.encoding import Encoder

NET = hf.Net(committee=2, epochs=10, schedule=hf.WalkForward(60, 40))
ALL = hf.datasets.simulate_market(300, symbols=3).drop(columns="best")
DAYS = ALL["time"].unique()
PRICES = ALL[ALL["time"].between(DAYS[17], DAYS[249]) & (ALL["symbol"] != "SIM3")]


@pytest.fixture(autouse=True)
def _in_a_folder_with_prices(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    PRICES.to_csv("prices.csv", index=False)


def saved_run(learner=NET, prices=None, **settings):
    result = hf.Study(
        hf.read_prices("prices.csv") if prices is None else prices, learner=learner, **settings
    ).run()
    result.save("out")
    return result


def assert_same(result, other):
    assert result.verdicts == other.verdicts
    assert list(result) == list(other)
    for arm in result:
        pd.testing.assert_frame_equal(result[arm].scores, other[arm].scores, check_exact=True)
        pd.testing.assert_frame_equal(result[arm].positions, other[arm].positions, check_exact=True)


def through_toml(thing, expected, allow_code=False):
    written = tomllib.loads(tomli_w.dumps({"it": Encoder(Path.cwd()).value(thing)}))["it"]
    return Decoder(Path.cwd().joinpath, allow_code).value(written, expected)


@pytest.mark.parametrize(
    "thing",
    [
        hf.Auto(),
        hf.Blend([hf.MaxEnt(c=0.5), hf.Rules(3), hf.Blend([hf.MovingAverage(7), NET])], [1, 2, 3], "learned"),
        hf.Net(features=["vix", hf.Returns(3)], schedule=hf.WalkForward(9, 2, True, 50)),
        hf.Symmetry(negates="carry", weight=2).false().noise(),
        hf.Monotonic("trend1", "down", "trend2 > 0", label="own.py:name"),
        hf.Range(high=0.5),
        hf.Pairs([[1, 2]], [[3, 4]], "at-most"),
        hf.Bullish(["soar", "to the moon"]).false(),
        hf.Synonyms(["soar", "surge"]),
        hf.Trading("5bp", "close", buffer=0.1),
    ],
    ids=lambda thing: type(thing).__name__,
)
def test_settings_come_back_equal_with_every_field_written(thing):
    written = Encoder(Path.cwd()).value(thing)
    assert {field.name for field in dataclasses.fields(thing)} <= {*written, *written.get("unset", ())}
    assert through_toml(thing, hf.Hint | Learner | hf.Trading) == thing


def test_a_model_is_its_class_and_parameters():
    steps = MinMaxScaler((-1, 1)), SelectKBest(k=2), LogisticRegression(C=0.3, class_weight={0: 1, 1: 2})
    learner = hf.Estimator(make_pipeline(*steps), schedule=NET.schedule)
    result = saved_run(learner)
    saved = hf.load_study("out", allow_code=True)
    assert repr(saved.study.learner.model) == repr(learner.model)
    assert_same(saved.run(), result)


def test_the_result_is_the_same_after_the_files_grow_at_both_ends_and_gain_a_symbol():
    result = saved_run(start="2000-07-01", seed=3, tried=2)
    ALL.to_csv("prices.csv", index=False)
    again = hf.load_study("out/study.toml").run()
    assert_same(again, result)
    assert [note for note in again.warnings if "revised" in note] == []
    assert "not in the saved study: SIM3" in str(again.warnings)
    fresh = hf.Study(hf.read_prices("prices.csv"), learner=NET, start="2000-07-01", seed=3).run()
    assert not fresh["strategy"].scores["SIM1"].iloc[:50].equals(result["strategy"].scores["SIM1"].iloc[:50])
    longer = hf.load_study("out").run(end=DAYS[-1])["strategy"].scores
    assert longer.index[-1] == DAYS[-1]
    assert longer.loc[: DAYS[249]].equals(result["strategy"].scores)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (
            lambda p: p.assign(close=p["close"].mask(p.index == p.index[41], 99.0)),
            "prices of SIM2 were revised",
        ),
        (lambda p: p.iloc[1:], "SIM1 now begin later"),
        (lambda p: p[p["symbol"] == "SIM1"], "SIM2 are gone"),
    ],
)
def test_a_revised_history_is_said(change, said):
    saved_run()
    change(PRICES).to_csv("prices.csv", index=False)
    assert said in str(hf.load_study("out").run().warnings)


@pytest.mark.parametrize(
    ("edit", "is_cited"),
    [
        (lambda p: p[p["symbol"] == "SIM2"].iloc[5:-5], True),
        (lambda p: p.assign(close=p["close"] * (1 + 1e-12)), False),
        (lambda p: p.drop(index=100), False),
        (lambda p: p.assign(vix=1.0), False),
        (lambda p: p.pivot(index="time", columns="symbol", values="close") ** 2, False),
    ],
)
def test_files_are_cited_only_if_they_give_the_data(edit, is_cited):
    result = saved_run(prices=edit(hf.read_prices("prices.csv")))
    assert Path("out/study-prices.parquet").exists() != is_cited
    assert_same(hf.load_study("out").run(), result)


def test_a_frame_edited_after_the_run_is_saved_as_it_was_tested():
    prices = PRICES.copy()
    result = hf.Study(prices, learner=NET).run()
    prices["close"] = prices["close"] ** 2
    result.save("out")
    assert_same(hf.load_study("out").run(), result)


def test_a_result_that_moves_for_no_known_reason_is_said(monkeypatch):
    saved_run(hf.MovingAverage())
    assert "saved positions" not in str(hf.load_study("out").run().warnings)
    assert "saved positions" not in str(hf.load_study("out").run(start="2000-09").warnings)
    monkeypatch.setattr(hf.MovingAverage, "scores", lambda self, market: np.sign(market.log_returns))
    assert "no longer gives the saved positions" in hf.load_study("out").run().warnings[0]


def test_a_copy_follows_the_study_to_another_folder_and_leaves_with_it():
    result = saved_run(prices=PRICES)
    hf.load_study("out").run().save("second")
    saved_run()
    assert not Path("out/study-prices.parquet").exists()
    assert_same(hf.load_study("second").run(), result)


def test_a_study_moves_with_its_data_or_without(tmp_path, monkeypatch):
    result = saved_run()
    monkeypatch.chdir(tmp_path)
    shutil.copytree("work/out", "far/away")
    assert_same(hf.load_study("far/away").run(), result)
    shutil.move("work", "moved")
    assert_same(hf.load_study("moved/out").run(), result)


def test_posts_and_a_word_list_are_kept(tmp_path, monkeypatch):
    prices, posts = hf.datasets.simulate_board(110, 2, posts_per_day=4)
    prices.to_csv("prices.csv", index=False)
    posts.iloc[100:-100].to_csv("posts.csv", index=False)
    Path("words.csv").write_text("soar,bullish\nplunge,bearish\n")
    study = hf.Study(
        hf.read_prices("prices.csv"), posts=hf.read_posts("posts.csv"), calendar="XNYS", learner=hf.MaxEnt()
    )
    result = study.compare(hf.WordList("words.csv"))
    result.save("out")
    assert not list(Path("out").glob("*.parquet"))
    posts.to_csv("posts.csv", index=False)
    monkeypatch.chdir(tmp_path)
    shutil.move("work", "moved")
    assert_same(hf.load_study("moved/out").run(), result)
    Path("moved/words.csv").write_text("soar,bearish\n")
    posts.assign(text=posts["text"].mask(posts.index == 300, "edited")).to_csv("moved/posts.csv", index=False)
    assert [note.split()[:2] for note in hf.load_study("moved/out").notes] == [
        ["The", "posts"],
        ["../words.csv", "has"],
    ]


def test_a_file_written_by_hand_needs_little():
    Path("mine.toml").write_text('prices = "prices.csv"\nlearner = "moving-average"\nend = 2000-10-02\n')
    expected = hf.Study(hf.read_prices("prices.csv"), learner=hf.MovingAverage(), end="2000-10-02").run()
    assert_same(hf.load_study("mine.toml").run(), expected)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("sede = 1", 'no key "sede". Did you mean "seed"'),
        ("[trading]\ncots = '1bp'", 'trading: there is no key "cots"'),
        ("[learner]\nkind = 'net'\nschedule = {trian = 5}", 'learner.schedule: there is no key "trian"'),
        ("[learner]\nkind = 'net'\ncommittee = 0", r"learner: [\s\S]*committee"),
        ("[learner]\ncommittee = 3", "learner: it needs a kind"),
        ("hints = ['symetry']", r'hints\[1\]: there is no kind "symetry". Did you mean "symmetry"'),
        ("learner = 'symmetry'", 'no kind "symmetry"'),
        ("posts = {paths = 'p.csv', zone = 'UTC'}", 'posts: there is no key "zone"'),
        ("command = 'walk'", "no command .walk."),
        ("gaps = 'hold'", "gaps: it does not apply"),
        ("saved = 3", "saved: it cannot be 3"),
        ("format = 99", "Upgrade hintfolio"),
        ("seed = ", "not a study in TOML"),
    ],
)
def test_a_fault_in_the_file_is_named(text, said):
    Path("mine.toml").write_text(f'prices = "prices.csv"\n{text}\n')
    with pytest.raises(hf.InputError, match=rf"mine\.toml.*{said}"):
        hf.load_study("mine.toml")


OWN = """
import hintfolio as hf
from hintfolio.settings import settings

def momentum(market, bars=5):
    return market.frame["close"].pct_change(bars)

@settings
class Level(hf.Feature):
    kind: int = 1
    def inputs(self, market):
        return {"level": market.log_returns * self.kind}

class Scale(hf.Hint):
    def __init__(self, factor):
        self.factor = factor
    def examples(self, sample, rng):
        return hf.Examples(sample.inputs, sample.inputs * self.factor, 1, -1)
"""


def test_the_users_functions_and_classes_are_saved_by_file_and_name():
    Path("own.py").write_text(OWN)
    momentum, level, scale = (load_code(f"own.py:{name}") for name in ("momentum", "Level", "Scale"))
    features = [momentum, hf.Function(partial(momentum, bars=9), "slow"), level(kind=-2)]
    study = hf.Study(PRICES, learner=dataclasses.replace(NET, features=features))
    result = study.run(scale(3), hf.Invariance(np.negative), trust="fixed")
    result.save("out")
    assert 'function = "../own.py:momentum"' in Path("out/study.toml").read_text()
    assert_same(hf.load_study("out", allow_code=True).run(), result)


def test_what_has_no_name_does_not_lose_the_result():
    learner = dataclasses.replace(NET, features=lambda market: market.log_returns)
    with pytest.warns(UserWarning, match="result is saved.*<lambda>"):
        saved_run(learner)
    assert json.loads(Path("out/summary.json").read_text())["verdict"]
    with pytest.raises(
        hf.InputError, match=r"learner.features\[1\].function: .*<lambda>.* could not be saved"
    ):
        hf.load_study("out", allow_code=True)


def test_names_stay_text():
    names = {"SIM1": '=cmd|"x"\n[saved]', "SIM2": "<b>\x1b[31m'"}
    result = saved_run(prices=PRICES.replace({"symbol": names}))
    saved = hf.load_study("out")
    assert_same(saved.run(), result)
    assert "\x1b" not in repr(saved.signal(DAYS[200]))
    assert set(saved.signal(DAYS[200]).table.index) == set(names.values())
    assert sorted(pd.read_csv("out/signals.csv")["symbol"]) == ["'" + names["SIM1"], names["SIM2"]]


def test_flags_beside_a_study_apply_or_are_refused(capsys):
    flags = ["--hint", "symmetry", "--committee", "2", "--epochs", "5", "--train", "60", "--json"]
    assert main(["compare", "prices.csv", *flags, "--out", "out"]) == 0
    first = json.loads(capsys.readouterr().out)
    for command in ("run", "compare"):
        assert main([command, "out/study.toml", "--json", "--jobs", "1", "--out", "out"]) == 0
        assert json.loads(capsys.readouterr().out) == first
    assert main(["run", "out", "--json", "--cost", "9bp", "--tried", "4"]) == 0
    changed = json.loads(capsys.readouterr().out)
    assert (changed["cost"], changed["tried"]) == (0.0009, 4)
    for flag in (
        ["--learner", "net"],
        ["--hint", "odd"],
        ["--invert"],
        ["--trust", "earned"],
        ["--calendar", "XNYS"],
    ):
        assert main(["run", "out/study.toml", *flag]) == 2
        assert f"{flag[0]} cannot go with" in capsys.readouterr().err


def test_a_study_by_hand_reads_the_columns_that_it_names(capsys):
    PRICES.assign(rate=0.04, mood=np.sin(np.arange(len(PRICES)))).to_csv("prices.csv", index=False)
    net = '{ kind = "net", committee = 2, epochs = 5, features = ["mood"], schedule = { train = 60 } }'
    Path("mine.toml").write_text(
        f'prices = "prices.csv"\ntrading.carry = "rate"\nlearner = {{ kind = "blend", learners = [{net}] }}'
    )
    result = hf.load_study("mine.toml").run()
    assert result.mean_carry == pytest.approx(0.04, rel=0.02)
    result.save("out")
    assert not hf.load_study("out").warnings
    assert main(["run", "out", "--carry", "yield"]) == 2
    assert 'carry = "yield" under [trading]' in capsys.readouterr().err


@pytest.mark.parametrize("option", ["symbols = 600519", "encoding = 1252", "extra = true", 'invert = "no"'])
def test_a_reading_option_of_the_wrong_type_is_named(option):
    Path("mine.toml").write_text(f'[prices]\npaths = "prices.csv"\n{option}')
    with pytest.raises(hf.InputError, match=f"prices.{option.split()[0]}: it cannot be"):
        hf.load_study("mine.toml")
