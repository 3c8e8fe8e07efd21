"""Files to frames, and the checks on what they hold."""

import lazy_loader

# The names are listed in __init__.pyi. Polars is imported only when a file is read.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
