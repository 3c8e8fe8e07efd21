"""How every hot loop is compiled."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., object])


class _QuickCache(FunctionCache):
    """Numba's own cache first imports its whole compiler, which takes longer than a small study does."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        # Numba watches only the function's own file, so an update to a callee would leave stale code.
        cast(Any, self)._cache_file._source_stamp = _stamp_of(Path(function.__code__.co_filename).parent)

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # the allocator is all that finished code needs
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


@cache
def _stamp_of(folder: Path) -> int:
    return zlib.crc32(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py"))))


def compiled(function: Function) -> Function:
    """Compile with Numba: cached on disk, free of the GIL, and without fastmath, so sums keep their order.

    The cache is dropped when any file in the function's folder changes. After editing compiled code
    that another folder calls, delete `__pycache__`.
    """
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy")(function)
    # Numba tries the install folder, then the user's cache. With neither writable, each run compiles.
    with suppress(RuntimeError):
        dispatcher._cache = _QuickCache(function)
    return cast(Function, dispatcher)
