"""Running joblib's jobs on a Dask cluster."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from typing import Any

from joblib.parallel import AutoBatchingMixin, ParallelBackendBase

import hintfolio
from hintfolio.errors import ClusterError, InputError
from hintfolio.walkforward.blas import one_thread

_PATIENCE = 10  # seconds to wait for the scheduler, and then for a first worker


@contextmanager
def backend_for(scheduler: str | None, libraries: tuple[str, ...] = ()) -> Iterator[Any]:
    """The joblib backend of the cluster at the address `scheduler`, if there is one.

    `libraries` are the packages that the study's models come from.
    """
    if scheduler is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('A cluster needs Dask. In the checkout, run: pip install ".[cluster]"') from None
    try:
        client = Client(scheduler, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError):
        raise ClusterError(
            f"No Dask scheduler answers at {scheduler}. Start one with `dask scheduler`, and give the "
            "address that it prints."
        ) from None
    with client:
        _admit_workers(client, scheduler, libraries)
        yield _Cluster(client, libraries)


def _admit_workers(client: Any, scheduler: str, libraries: tuple[str, ...]) -> None:
    try:
        client.wait_for_workers(1, timeout=_PATIENCE)
    except TimeoutError:
        raise ClusterError(f"The scheduler has no workers. Start some: `dask worker {scheduler}`.") from None
    try:
        installed = client.run(_installed, libraries)
    except (ImportError, AttributeError, TypeError) as error:
        raise ClusterError(f"A worker lacks this version of hintfolio ({error}). Install it there.") from None
    for worker, theirs in installed.items():
        _check_same(_installed(libraries), theirs, f"The worker {worker}")


class _Cluster(AutoBatchingMixin, ParallelBackendBase):
    """joblib's own Dask backend waits for ever on a job that the scheduler gave up on. This one raises."""

    supports_retrieve_callback = True

    def __init__(self, client: Any, libraries: tuple[str, ...]) -> None:
        super().__init__()
        self.client, self.libraries = client, libraries

    def _check_connection(self) -> None:
        if self.client.status != "running":
            raise ClusterError(
                "The connection to the scheduler was lost. Start it again, and then the study."
            )

    def effective_n_jobs(self, n_jobs: int) -> int:
        # Given 1, joblib would run the jobs here.
        return max(sum(self.client.nthreads().values()), 2)

    def configure(self, n_jobs: int = 1, parallel: Any = None, **_: Any) -> int:
        self._check_connection()
        self.parallel = parallel
        self.reset_batch_stats()
        return self.effective_n_jobs(n_jobs)

    def submit(self, batch: Callable[[], Any], callback: Any = None) -> Any:
        self._check_connection()
        future = self.client.submit(_on_worker, batch, self.libraries, _installed(self.libraries), pure=False)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Any) -> Any:
        from distributed import KilledWorker

        try:
            return future.result()
        except Exception as error:
            if future.status == "error" and not isinstance(error, KilledWorker):
                raise  # the job's own error, as it would be here
            raise ClusterError(f"The cluster lost the work: {error}") from None


def _on_worker(batch: Callable[[], Any], libraries: tuple[str, ...], wanted: dict[str, str]) -> Any:
    _check_same(wanted, _installed(libraries), "A worker that joined late")
    # Never restored: the worker's other threads are running jobs that need the limit too.
    one_thread()
    return batch()


@cache
def _installed(libraries: tuple[str, ...]) -> dict[str, str]:
    """Everything that could make two machines' results differ, but for their processors."""
    code = sha256()
    for path in sorted(Path(hintfolio.__file__).parent.rglob("*.py"), key=Path.as_posix):
        code.update(path.read_text(encoding="utf-8").encode())
    return {
        "Python": "{}.{}".format(*sys.version_info),
        "hintfolio": f"{hintfolio.__version__} (code {code.hexdigest()[:8]})",
        **{package: _version(package) for package in ("numba", "numpy", "scipy", *libraries)},
    }


def _version(package: str) -> str:
    try:
        return str(import_module(package).__version__)
    except ImportError:
        return "missing"


def _check_same(ours: dict[str, str], theirs: dict[str, str], worker: str) -> None:
    for name in ours:
        if theirs.get(name) != ours[name]:
            raise ClusterError(
                f"{worker} has {name} {theirs.get(name)}, and this machine has {ours[name]}, so their "
                "results could differ. Install the same version on both."
            )
