import itertools
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from hintfolio.errors import InputError
from hintfolio.store.folder import check_folder, settled, write_folder

OLD, NEW = dict.fromkeys(["a", "b", "gone"], "old"), dict.fromkeys(["a", "b", "added"], "new")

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
    write_folder(folder, writers(["a", "b", "gone"], "old"))
    (folder / "signals.csv").write_text("log")
    if not dies(step, lambda: write_folder(folder, writers(["a", "b", "added"], "new"))):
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
        write_folder(tmp_path, writers(NEW) | {"last": lambda path: 1 / 0})
    assert contents(tmp_path) == OLD


def test_saves_at_once_do_not_mix(tmp_path):
    def save_and_read(number):
        write_folder(tmp_path, writers(dict.fromkeys("abcd", str(number))))
        with settled(tmp_path):
            return set(contents(tmp_path).values())

    with ThreadPoolExecutor(4) as pool:
        assert all(len(seen) == 1 for seen in pool.map(save_and_read, range(12)))


def test_what_is_not_ours_is_refused_and_kept(tmp_path):
    (tmp_path / "a").write_text("mine")
    with pytest.raises(InputError, match="a was not written by hintfolio"):
        write_folder(tmp_path, writers(NEW))
    assert contents(tmp_path) == {"a": "mine"}


def test_a_folder_that_cannot_be_written_is_refused_before_the_work(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="is a file"):
        check_folder(tmp_path / "file" / "out", ["a"])

    def forbidden(dir):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("tempfile.TemporaryFile", forbidden)
    with pytest.raises(InputError, match=r"cannot be written \(Permission denied\)"):
        check_folder(tmp_path / "out", ["a"])
    assert not (tmp_path / "out").exists()
