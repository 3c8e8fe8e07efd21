"""Holding matrix products to one thread, so that their rounding does not depend on the cores."""

import sys
from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController


def one_thread() -> AbstractContextManager[object]:
    """The limit starts at once, and lasts until the context ends."""
    return _controller("scipy.linalg" in sys.modules).limit(limits=1)


@cache
def _controller(has_scipy: bool) -> ThreadpoolController:
    """Finding the libraries is slow. It is done again only once SciPy has brought its own BLAS."""
    return ThreadpoolController()
