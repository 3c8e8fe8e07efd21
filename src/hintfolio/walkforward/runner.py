"""Running jobs on this machine's threads or on a cluster."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import Any, TypeVar

import joblib

from hintfolio.walkforward.blas import one_thread

Output = TypeVar("Output")
Progress = Callable[[str, int, int], None]  # what is running, jobs done, jobs in all

_AHEAD = 12  # jobs made ready for each worker


@dataclass(frozen=True)
class Runner:
    """`jobs` threads, or the joblib backend of a `cluster`."""

    jobs: int = -1
    cluster: Any = None
    progress: Progress | None = None
    label: str = ""

    def run(self, work: Iterable[Callable[[], Output]], total: int, ahead: int = _AHEAD) -> Iterator[Output]:
        """The output of each of `total` jobs, in order. `work` is read only `ahead` jobs a thread in advance.

        A job is a `functools.partial` that carries its own slice of the data, so that it can be run again
        when a worker is lost. Jobs should release the GIL.
        """
        outputs = self._on_threads(work, ahead) if self.cluster is None else self._on_cluster(work)
        # With more than one thread, BLAS would fight the workers for cores and sum in another order.
        with one_thread(), closing(outputs):
            for done, output in enumerate(outputs, 1):
                if self.progress:
                    self.progress(self.label, done, total)
                yield output

    def _on_threads(self, work: Iterable[Callable[[], Output]], ahead: int) -> Generator[Output]:
        """Not joblib's threads: it looks for results every 10 ms, which is longer than many jobs take."""
        threads = joblib.effective_n_jobs(self.jobs)
        if threads == 1:
            yield from (job() for job in work)
            return
        pool = ThreadPoolExecutor(threads)
        pending: deque[Future[Output]] = deque()
        try:
            for job in work:
                pending.append(pool.submit(job))
                if len(pending) > ahead * threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _on_cluster(self, work: Iterable[Callable[[], Output]]) -> Generator[Output]:
        parallel = joblib.Parallel(-1, self.cluster, return_as="generator", pre_dispatch=f"{_AHEAD}*n_jobs")
        return parallel((job, (), {}) for job in work)
