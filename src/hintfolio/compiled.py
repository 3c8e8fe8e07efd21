"""How every hot loop is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def compiled(function: Function) -> Function:
    """Compile with Numba: cached on disk, free of the GIL, and without fastmath, so sums keep their order.

    Numba's cache notices changes only in the function's own file. After editing a compiled function
    that another file calls, delete `__pycache__`.
    """
    dispatcher = numba.njit(nogil=True, error_model="numpy")(function)
    # Numba tries the install folder, then the user's cache. With neither writable, each run compiles.
    with suppress(RuntimeError):
        dispatcher.enable_caching()
    return cast(Function, dispatcher)
