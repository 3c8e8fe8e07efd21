"""What a class is called in flags and files, and whose code it is."""

import re


def kind_name(kind: type) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", kind.__name__).lower()


def is_built_in(thing: object) -> bool:
    """Whether a class or function is ours, and not the user's."""
    return package_of(thing) == "hintfolio"


def package_of(thing: object) -> str:
    return str(getattr(thing, "__module__", "")).partition(".")[0]
