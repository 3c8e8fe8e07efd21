"""Attributes that are worked out when they are first read."""

import functools
import sys
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property as cached_property
else:

    def cached_property(function: Any) -> Any:
        """Python 3.11 has one lock for all instances, so threads could not trade two arms at once."""
        unlocked = functools.cached_property(function)
        unlocked.lock = nullcontext()
        return unlocked
