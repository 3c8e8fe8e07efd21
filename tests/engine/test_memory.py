import psutil
import pytest

from hintfolio.engine.memory import free_memory

GB = 10**9


@pytest.mark.parametrize(
    ("listing", "files"),
    [
        ("0::/\n", {"memory.max": 3 * GB}),
        ("0::/pod/box\n", {"pod/box/memory.max": "max", "pod/memory.max": 3 * GB}),
        ("5:cpu:/\n4:memory:/docker/abc\n", {"memory/memory.limit_in_bytes": 3 * GB}),
    ],
)
def test_a_containers_limit_counts(tmp_path, monkeypatch, listing, files):
    host = psutil.virtual_memory()._replace(available=500 * GB)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: host)
    assert free_memory(tmp_path) == 500 * GB
    written = {"proc/self/cgroup": listing} | {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in written.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(str(text))
    assert free_memory(tmp_path) == pytest.approx(3 * GB - psutil.Process().memory_info().rss, abs=GB / 20)
