"""The tools that a researcher would use instead, and the real data. Both sit beside the checkout."""

import runpy
from functools import cache
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"


@cache
def load_peer(name):
    """The names that the peer's script defines."""
    path = SHARED / "peers" / f"{name}.py"
    if not path.is_file():
        raise SystemExit(f"This benchmark stands beside {path}, which is not there.")
    return runpy.run_path(str(path))


def show(figures):
    for name, figure in figures.items():
        print(f"{name:<44}{round(figure, 3):>12}")
