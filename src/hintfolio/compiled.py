"""How every hot loop is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., object])


class _QuickCache(FunctionCache):
    """Numba's own cache first imports its whole compiler, which takes longer than a small study does."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # the allocator is all that finished code needs
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def compiled(function: Function) -> Function:
    """Compile with Numba: cached on disk, free of the GIL, and without fastmath, so sums keep their order.

    Numba's cache notices changes only in the function's own file. After editing a compiled function
    that another file calls, delete `__pycache__`.
    """
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy")(function)
    # Numba tries the install folder, then the user's cache. With neither writable, each run compiles.
    with suppress(RuntimeError):
        dispatcher._cache = _QuickCache(function)
    return cast(Function, dispatcher)
