"""Refusing a study that cannot fit, before it starts."""

from collections.abc import Sequence

import psutil

from hintfolio.errors import InputError
from hintfolio.learners.base import Learner, Subject

_LEDGER_BYTES = 120  # a bar of one arm: its score, position, ledger and frames
_MEMBER_BYTES = 8


def check_memory(subjects: Sequence[Subject], learner: Learner, arms: int) -> None:
    """Raise if `arms` learned arms, and the baselines, need more memory than is free."""
    bars = sum(len(subject.market) - subject.start for subject in subjects)
    needed = bars * (arms * learner.size * _MEMBER_BYTES + (arms + 3) * _LEDGER_BYTES)
    available = psutil.virtual_memory().available
    if needed > available:
        raise InputError(
            f"This study needs {needed / 1e9:,.1f} GB of memory, and {available / 1e9:,.1f} GB is free: "
            f"{bars:,} test bars x {arms} arms x {learner.size:,} members. Reduce the committee, the symbols "
            "or the hints, or start the test later."
        )
