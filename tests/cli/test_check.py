import json

import numpy as np
import pandas as pd
import pytest
from cyclopts import App

from hintfolio.cli.check import check


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs `check` in a folder of small files, and gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    days = pd.bdate_range("2020-01-01", periods=200)
    close = 100 * np.exp(np.random.default_rng(0).normal(0, 0.01, 200).cumsum())
    pd.DataFrame({"Datum": days, "Schluss": close}).to_csv("AAA.csv", index=False)
    pd.DataFrame({"Date": days, "BBB": np.r_[close[:100] * 2, close[100:]]}).to_csv("split.csv", index=False)
    pd.DataFrame({"time": days[:50], "symbol": "AAA", "text": "up"}).to_csv("posts.csv", index=False)
    app = App(default_command=check, result_action="return_value")
    return lambda *arguments: (app(arguments, exit_on_error=False), *capsys.readouterr())


def test_a_clean_file_shows_how_it_was_read(command):
    status, out, _ = command("AAA.csv")
    assert status == 0
    assert "Read 200 daily bars of AAA" in out
    assert 'close    "Schluss"' in out


def test_a_split_stops_until_it_is_accepted_or_left_out(command):
    status, out, _ = command("AAA.csv", "split.csv")
    assert status == 2
    assert "2-for-1" in out
    assert command("AAA.csv", "split.csv", "--accept", "split:BBB")[0] == 0
    assert command("AAA.csv", "split.csv", "--symbols", "AAA")[0] == 0


@pytest.mark.parametrize("posts", [["posts.csv"], ["--posts", "posts.csv"]])
def test_posts_are_told_from_prices_and_checked_against_them(command, posts):
    status, out, _ = command("AAA.csv", *posts, "--tz", "UTC", "--json")
    report = json.loads(out)
    assert (status, report["ok"]) == (0, True)
    assert [(file["kind"], file["rows"]) for file in report["files"]] == [("prices", 200), ("posts", 50)]
    assert [finding["kind"] for finding in report["findings"]] == ["posts-stop"]


def test_a_file_that_cannot_be_read_does_not_hide_the_others(command):
    status, out, errors = command("posts.csv", "AAA.csv")
    assert status == 2
    assert "posts.csv, row 2" in errors
    assert "--tz" in errors
    assert "200 daily bars" in out


def test_a_files_text_cannot_steer_the_terminal(command, tmp_path):
    (tmp_path / "odd.csv").write_text("Date,[red]A\x1b[2J[/b]\n2024-01-31,-1\n")
    _, out, _ = command("odd.csv")
    assert "\x1b" not in out
    assert r"[red]A\x1b[2J[/b]" in out
