"""The types of array that every layer shares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Times = NDArray[np.datetime64]

YEAR = np.timedelta64(31_557_600, "s")  # 365.25 days
