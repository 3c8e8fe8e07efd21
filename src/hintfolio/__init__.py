"""Learn trading signals from small, noisy data, and find out whether they are real."""

import lazy_loader

__version__ = "0.2.0"

# The names are listed in __init__.pyi and imported on first use, so the command starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
