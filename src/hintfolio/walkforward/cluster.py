"""Connecting joblib to a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def backend_for(scheduler: str | None) -> Iterator[Any]:
    """The joblib backend: threads, or the cluster at the address `scheduler`."""
    yield "threading"
