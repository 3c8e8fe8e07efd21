"""Running jobs on this machine's threads or on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

Output = TypeVar("Output")
Progress = Callable[[str, int, int], None]  # what is running, jobs done, jobs in all


@dataclass(frozen=True)
class Runner:
    """`jobs` threads, or the joblib `backend` of a cluster."""

    jobs: int = -1
    backend: Any = "threading"
    progress: Progress | None = None
    label: str = ""

    def run(self, work: Iterable[Callable[[], Output]], total: int) -> Iterator[Output]:
        """The output of each of `total` jobs, in order. `work` is read only a few jobs ahead.

        A job is a `functools.partial` that carries its own slice of the data, so that it can be run again
        when a worker is lost. Jobs should release the GIL.
        """
        parallel = joblib.Parallel(self.jobs, self.backend, return_as="generator", pre_dispatch="4*n_jobs")
        # With more than one thread, BLAS would fight the workers for cores and sum in another order.
        with thread_pools().limit(limits=1), closing(parallel((job, (), {}) for job in work)) as outputs:
            for done, output in enumerate(outputs, 1):
                if self.progress:
                    self.progress(self.label, done, total)
                yield output


@cache
def thread_pools() -> ThreadpoolController:
    # SciPy brings a second BLAS, and the controller sees only what is loaded when it is made.
    import scipy.linalg  # noqa: F401

    return ThreadpoolController()
