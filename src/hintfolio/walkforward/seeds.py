"""Random streams that depend on what is being fitted, never on the order of the work."""

from hashlib import blake2b

import numpy as np


def stream(seed: int, symbol: str, refit: np.datetime64, purpose: str) -> np.random.Generator:
    """The stream for one fit. Members draw from it in turn, so a larger committee extends a smaller one."""
    key = f"{seed}\0{symbol}\0{refit.astype('datetime64[us]')}\0{purpose}"
    return np.random.default_rng(int.from_bytes(blake2b(key.encode(), digest_size=16).digest()))
