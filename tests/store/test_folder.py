import errno
import itertools
import json
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from hintfolio.errors import InputError
from hintfolio.store.folder import check_folder, file_hash, locked, replace_file, settled, write_folder

OLD, NEW = (
    dict.fromkeys(["study.toml", "summary.json", "trades.csv"], "old"),
    dict.fromkeys(["study.toml", "summary.json", "returns.csv"], "new"),
)

# Each fork dies, as under kill -9, just before its n-th change to the disk: in the save, or in a recovery.
KILLER = """
import itertools, os, sys
from pathlib import Path
from hintfolio.store.folder import settled, write_folder

def writers(names, text):
    return {name: lambda path: path.write_text(text) for name in names}

def dies(step, work):
    if not (child := os.fork()):
        count = itertools.count()
        changes = {"open", "os.rename", "os.remove", "os.link", "os.mkdir", "os.rmdir"}
        sys.addaudithook(lambda event, _: event in changes and next(count) == step and os._exit(9))
        work()
        os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9

def recover():
    with settled(folder):
        pass

for step in itertools.count():
    folder = Path(sys.argv[1], str(step))
    write_folder(folder, writers(["study.toml", "summary.json", "trades.csv"], "old"))
    (folder / "signals.csv").write_text("log")
    new = writers(["study.toml", "summary.json", "returns.csv"], "new")
    if not dies(step, lambda: write_folder(folder, new)):
        break
    if step % 2:
        dies(4 + step % 7, recover)
"""


def writers(texts):
    return {name: lambda path, text=text: path.write_text(text) for name, text in texts.items()}


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.is_file()}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="the kills need fork")
def test_a_kill_at_any_step_leaves_one_whole_result(tmp_path):
    subprocess.run([sys.executable, "-c", KILLER, tmp_path], check=True)
    ends = []
    for folder in sorted(tmp_path.iterdir(), key=lambda path: int(path.name)):
        assert set(contents(folder).values()) <= {"old", "new", "log"}
        with settled(folder):
            found = contents(folder)
        assert found.pop("signals.csv") == "log"
        assert found in (OLD, NEW)
        ends.append(found == NEW)
        write_folder(folder, writers(OLD))
        assert contents(folder) == OLD | {"signals.csv": "log"}
    assert len(ends) > 20
    assert ends == sorted(ends)
    assert (ends[0], ends[-1]) == (False, True)


@pytest.mark.parametrize("earlier", [OLD, {}])
@pytest.mark.parametrize("has_links", [True, False])
def test_a_failure_at_any_replacement_restores_the_earlier_result_at_once(
    tmp_path, monkeypatch, earlier, has_links
):
    write_folder(tmp_path, writers(earlier))
    replace = type(tmp_path).replace
    if not has_links:
        monkeypatch.setattr(os, "link", lambda *_: open("/no/such/link"))  # noqa: SIM115, PTH123
    for step in range(5):

        def failing(source, target, step=step, count=itertools.count()):  # noqa: B008
            if next(count) == step:
                raise KeyboardInterrupt
            return replace(source, target)

        monkeypatch.setattr(type(tmp_path), "replace", failing)
        with pytest.raises(KeyboardInterrupt):
            write_folder(tmp_path, writers(NEW))
        assert contents(tmp_path) == earlier


def test_a_writer_that_fails_changes_nothing(tmp_path):
    write_folder(tmp_path, writers(OLD))
    with pytest.raises(ZeroDivisionError):
        write_folder(tmp_path, writers(NEW) | {"report.html": lambda path: 1 / 0})
    assert contents(tmp_path) == OLD


def test_saves_at_once_do_not_mix(tmp_path):
    def save_and_read(number):
        write_folder(tmp_path, writers(dict.fromkeys(OLD, str(number))))
        with settled(tmp_path):
            return set(contents(tmp_path).values())

    with ThreadPoolExecutor(4) as pool:
        assert all(len(seen) == 1 for seen in pool.map(save_and_read, range(12)))


def test_what_is_not_ours_is_refused_and_kept(tmp_path):
    (tmp_path / "study.toml").write_text("mine")
    with pytest.raises(InputError, match="toml was not written by hintfolio"):
        write_folder(tmp_path, writers(NEW))
    assert contents(tmp_path) == {"study.toml": "mine"}


def test_a_folder_that_cannot_be_written_is_refused_before_the_work(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="is a file"):
        check_folder(tmp_path / "file" / "out", ["study.toml"])

    def forbidden(dir):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("tempfile.TemporaryFile", forbidden)
    with pytest.raises(InputError, match=r"cannot be written \(Permission denied\)"):
        check_folder(tmp_path / "out", ["study.toml"])
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["notes.txt", "signals.csv", "../outside.txt", "positions.csv"])
@pytest.mark.parametrize("state", ["journal.json", "files.json"])
def test_no_record_in_a_folder_removes_a_file_of_the_users(tmp_path, name, state):
    folder = tmp_path / "out"
    (folder / ".hintfolio").mkdir(parents=True)
    (folder / name).write_text("mine")
    # Under a result's name, a file with the recorded content is ours by definition.
    guess = "0" * 16 if name == "positions.csv" else file_hash(folder / name)
    for record in (
        [name],
        {name: False},
        {name: True},
        {name: guess},
        {name: [0, guess]},
        {name: [1, guess]},
        7,
    ):
        (folder / ".hintfolio/old").mkdir()
        (folder / ".hintfolio/old" / name.split("/")[-1]).write_text("theirs")
        (folder / ".hintfolio" / state).write_text(json.dumps(record))
        write_folder(folder, writers({}))
        assert (folder / name).read_text() == "mine"


@pytest.mark.parametrize("name", ["next", "lock", "new", "old", "files.json", "journal.json"])
def test_no_link_in_a_folder_leads_a_write_outside(tmp_path, name):
    folder, outside = tmp_path / "out", tmp_path / "outside"
    (folder / ".hintfolio").mkdir(parents=True)
    outside.mkdir()
    (outside / "study.toml").write_text("mine")
    (folder / ".hintfolio" / name).symlink_to(outside if name in ("new", "old") else outside / "study.toml")
    if name == "old":
        (folder / ".hintfolio/journal.json").write_text('{"study.toml": [true, "x"]}')
    write_folder(folder, writers(NEW))
    assert (contents(folder), contents(outside)) == (NEW, {"study.toml": "mine"})


@pytest.mark.parametrize("name", [".hintfolio", ".hintfolio/trials"])
def test_a_linked_subfolder_is_refused(tmp_path, name):
    (tmp_path / "outside").mkdir()
    (tmp_path / "out" / name).parent.mkdir(parents=True)
    (tmp_path / "out" / name).symlink_to(tmp_path / "outside")
    with pytest.raises(InputError, match="is a link"), locked(tmp_path / "out"):
        replace_file(tmp_path / "out", ".hintfolio/trials/one", lambda path: path.write_text(""))
    assert not list((tmp_path / "outside").iterdir())


def test_an_edited_file_is_no_longer_ours(tmp_path):
    write_folder(tmp_path, writers(OLD))
    (tmp_path / "trades.csv").write_text("edited")
    with pytest.raises(InputError, match="has been edited"):
        write_folder(tmp_path, writers(OLD))
    write_folder(tmp_path, writers(NEW))
    assert contents(tmp_path) == NEW | {"trades.csv": "edited"}


@pytest.mark.parametrize("refused", [stat.S_ISDIR, lambda mode: True])
def test_saving_works_where_nothing_can_be_synced(tmp_path, monkeypatch, refused):
    def fsync(handle):
        if refused(os.fstat(handle).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", fsync)
    write_folder(tmp_path, writers(OLD))
    write_folder(tmp_path, writers(NEW))
    assert contents(tmp_path) == NEW
