import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal
from sklearn.neighbors import KNeighborsRegressor

import hintfolio as hf
from hintfolio.walkforward import cluster

distributed = pytest.importorskip("distributed")


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@contextmanager
def dask(*arguments, **environment):
    quiet = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    command = [sys.executable, "-m", "dask", *arguments, *quiet]
    process = subprocess.Popen(command, env=os.environ | environment, stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def worker(address, **environment):
    return dask("worker", address, "--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", **environment)


def wait_for(address, workers):
    with distributed.Client(address, timeout=120, set_as_default=False) as client:
        client.wait_for_workers(workers, timeout=120)


@pytest.fixture
def scheduler():
    address = free_address()
    with dask("scheduler", "--host", "127.0.0.1", "--port", address.rpartition(":")[2]) as process:
        process.address = address
        yield process


def test_a_cluster_gives_the_local_positions_even_if_a_worker_is_killed(scheduler):
    prices, posts = hf.datasets.simulate_board(700, 3, posts_per_day=3)
    settings = {"posts": posts, "calendar": "XNYS", "learner": hf.Auto(schedule=hf.WalkForward(300, 20))}
    local = hf.Study(prices, **settings).run(hf.Symmetry())
    with worker(scheduler.address), worker(scheduler.address) as victim:
        wait_for(scheduler.address, 2)

        def kill_half_way(label, done, total):
            if done == total // 2:
                victim.kill()

        study = hf.Study(prices, scheduler=scheduler.address, progress=kill_half_way, **settings)
        remote = study.run(hf.Symmetry())
        assert victim.poll() is not None
    for arm in local:
        assert_frame_equal(remote[arm].scores, local[arm].scores, check_exact=True)
        assert remote[arm].positions.to_numpy().tobytes() == local[arm].positions.to_numpy().tobytes()


def test_a_worker_with_other_code_is_refused(scheduler, tmp_path):
    copy = shutil.copytree(
        Path(hf.__file__).parent, tmp_path / "hintfolio", ignore=lambda *_: ["__pycache__"]
    )
    with (copy / "errors.py").open("a") as file:
        file.write("# changed\n")
    with worker(scheduler.address, PYTHONPATH=str(tmp_path)):
        wait_for(scheduler.address, 1)
        with pytest.raises(hf.ClusterError, match=r"has hintfolio .* Install the same version"):
            hf.Study(hf.datasets.simulate_market(600), scheduler=scheduler.address).run()


def test_losing_the_scheduler_is_an_error_and_not_a_hang(scheduler):
    prices, learner = hf.datasets.simulate_market(2000), hf.Net(schedule=hf.WalkForward(500, 5))
    with worker(scheduler.address):
        wait_for(scheduler.address, 1)
        study = hf.Study(
            prices, learner=learner, scheduler=scheduler.address, progress=lambda *_: scheduler.kill()
        )
        with pytest.raises(hf.ClusterError, match="lost"):
            study.run()


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE", 1)
    with pytest.raises(hf.ClusterError, match="No Dask scheduler answers"):
        hf.Study(hf.datasets.simulate_market(600), scheduler=free_address()).run()


def test_a_jobs_own_error_comes_back_as_it_is(scheduler):
    learner = hf.Estimator(KNeighborsRegressor())
    with worker(scheduler.address):
        wait_for(scheduler.address, 1)
        study = hf.Study(hf.datasets.simulate_market(600), learner=learner, scheduler=scheduler.address)
        with pytest.raises(hf.InputError, match="takes no weights"):
            study.run(hf.Odd(weight=2))


def test_a_worker_with_another_version_of_the_models_library_is_refused(scheduler, monkeypatch):
    monkeypatch.setattr("sklearn.__version__", "0.1")
    cluster._installed.cache_clear()
    learner = hf.Estimator(KNeighborsRegressor())
    with worker(scheduler.address):
        wait_for(scheduler.address, 1)
        with pytest.raises(hf.ClusterError, match=r"has sklearn .* this machine has 0\.1"):
            hf.Study(hf.datasets.simulate_market(600), learner=learner, scheduler=scheduler.address).run()
    cluster._installed.cache_clear()
