"""Changed copies of hints and learners, which may be of the user's own classes."""

from copy import copy
from typing import TypeVar

Settings = TypeVar("Settings")


def altered(thing: Settings, **changes: object) -> Settings:
    """Like `dataclasses.replace`, but without the constructor, which a user's subclass may have changed."""
    twin = copy(thing)
    for name, value in changes.items():
        object.__setattr__(twin, name, value)
    return twin
