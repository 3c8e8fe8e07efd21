"""Opening a study of format 1, from before there was one account."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from hintfolio.account.terms import Trading
from hintfolio.store.document import KIND, UNSET

ACCOUNT_NOTE = (
    "The account has changed since this study was saved: the symbols now share one account, where each had "
    "its own. Returns and verdicts may differ from the saved ones. Run it and save it again to update them."
)
_CHANGED_LEARNERS = {"auto": "Auto", "panel": "Panel"}
_OLD_AUTO: dict[str, Any] = {
    "hidden": 4,
    "epochs": 100,
    "committee": 8,
    "pooled": False,
    "features": [
        {KIND: "trend", "half_lives": [1, 2, 4, 8, 16], "lookback": 20, "cut": False, "by_volatility": True}
    ],
    "schedule": {
        KIND: "walk-forward",
        "train": 500,
        "refit": 126,
        "expanding": True,
        "growth": 0.15,
        UNSET: ["longest"],
    },
}


def from_format_1(document: dict[str, Any]) -> dict[str, Any]:
    """The same study in today's format, but for what `with_carry` adds once the prices are read."""
    document = _with_todays_auto(document)
    trading, posts = document.get("trading"), document.get("posts")
    # A cap meant nothing without a target. With one it stays, so that no signal is suddenly more leveraged.
    if isinstance(trading, dict) and "target_volatility" not in trading:
        trading.pop("max_leverage", None)
    if isinstance(posts, dict) and "paths" in posts:
        posts["scores"] = []  # their numeric columns were not read
    return document


def with_carry(settings: dict[str, Any]) -> dict[str, Any]:
    """A column called carry was income without being named."""
    trading = settings.get("trading", Trading())
    if isinstance(trading, Trading) and trading.carry is None and "carry" in settings.get("prices", ()):
        return settings | {"trading": replace(trading, carry="carry")}
    return settings


def changed_learners(document: dict[str, Any]) -> list[str]:
    """A note on each of the study's learners that no longer gives its saved scores."""
    default = "auto" if document.get("command", "run") == "run" and "positions" not in document else ""
    kinds = set(_kinds_in(document.get("learner", default)))
    names = [name for kind, name in _CHANGED_LEARNERS.items() if kind in kinds]
    if not names and default and document.get("hints") and document.get("trust", "earned") == "earned":
        names = ["Earned trust"]
    return [
        f"{name} has changed since this study was saved, so its scores are not the saved ones."
        for name in names
    ]


def _kinds_in(learner: Any) -> Iterator[str]:
    yield str(learner.get(KIND) if isinstance(learner, dict) else learner)
    members = learner.get("learners") if isinstance(learner, dict) else None
    for member in members if isinstance(members, list) else ():
        yield from _kinds_in(member)


def _with_todays_auto(value: Any) -> Any:
    """A copy in which `Auto` keeps the settings that the user chose, and has today's other defaults."""
    if isinstance(value, list):
        return list(map(_with_todays_auto, value))
    if not isinstance(value, dict):
        return value
    defaults = _OLD_AUTO if value.get(KIND) == "auto" else {}
    return {key: _with_todays_auto(item) for key, item in value.items() if item != defaults.get(key)}
