"""Refusing a study that cannot fit, before it starts."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from hintfolio.errors import InputError
from hintfolio.learners.base import Learner, Subject

_LEDGER_BYTES = 80  # a bar of one arm: its score, position, ledger and frames
_MEMBER_BYTES = 8


def check_memory(subjects: Sequence[Subject], learner: Learner, arms: int) -> None:
    """Raise if `arms` learned arms, and the baselines, need more memory than is free."""
    bars = sum(len(subject.market) - subject.start for subject in subjects)
    needed = bars * (arms * learner.size * _MEMBER_BYTES + (arms + 3) * _LEDGER_BYTES)
    available = free_memory()
    if needed > available:
        raise InputError(
            f"This study needs {needed / 1e9:,.1f} GB of memory, and {available / 1e9:,.1f} GB is free: "
            f"{bars:,} test bars x {arms} arms x {learner.size:,} members. Reduce the committee, the symbols "
            "or the hints, or start the test later."
        )


def free_memory(root: Path = Path("/")) -> int:
    """In bytes. Inside a container psutil sees the host's memory, so the container's limit is read too."""
    used = psutil.Process().memory_info().rss
    return min([psutil.virtual_memory().available, *(limit - used for limit in _container_limits(root))])


def _container_limits(root: Path) -> Iterator[int]:
    """The limits of this process's control group and of its parents, under cgroups 1 or 2."""
    listing, mount = root / "proc/self/cgroup", root / "sys/fs/cgroup"
    for line in listing.read_text().splitlines() if listing.exists() else ():
        _, controllers, place = line.split(":", 2)
        if controllers in ("", "memory"):
            group, name = Path(place.lstrip("/")), "memory.limit_in_bytes" if controllers else "memory.max"
            for folder in (group, *group.parents):
                with suppress(OSError, ValueError):  # no such file, or "max"
                    yield int((mount / controllers / folder / name).read_text())
