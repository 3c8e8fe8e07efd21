"""Files to frames."""

from importlib import import_module
from typing import Any

import lazy_loader

# The names are listed in __init__.pyi. Polars is imported only when a file is read.
_reader, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    # Users check what they have just read, so the manual has `check_data` here. No reader uses it.
    return import_module("hintfolio.data.checks").check_data if name == "check_data" else _reader(name)
