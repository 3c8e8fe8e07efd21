"""The saved verdict, in the light of what the plausibility check finds today."""

import math
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from hintfolio.audit.plausibility import doubts_about_prices, doubts_about_skill
from hintfolio.data.checks import TOO_GOOD, accepted_of
from hintfolio.engine.arm import Arm
from hintfolio.engine.plan import Plan
from hintfolio.evidence.verdict import Verdict
from hintfolio.report import wording

_PASSED = ("helps", "suspect")  # the labels of a test that was passed


def with_doubts(
    verdict: Mapping[str, Any] | None, name: str, plan: Plan, arm: Arm
) -> tuple[Mapping[str, Any] | None, list[str]]:
    """`verdict`, which is "suspect" beside any doubt that the user has not accepted, and the doubts."""
    could_flatter = verdict is None or verdict["label"] in _PASSED
    doubts = [
        *(doubts_about_prices(arm) if could_flatter else ()),
        *plan.suspicions,
        *doubts_about_skill(arm),
    ]
    if verdict is None:
        return None, doubts
    if TOO_GOOD in accepted_of(plan.setup.accept):
        return _relabelled(verdict, name, "suspect", "helps", ""), doubts
    return _relabelled(verdict, name, "helps", "suspect", doubts[0]) if doubts else verdict, doubts


def _relabelled(verdict: Mapping[str, Any], name: str, old: str, new: str, reason: str) -> dict[str, Any]:
    controls = {
        key: _relabelled(own, "", old, new, reason) for key, own in verdict.items() if isinstance(own, dict)
    }
    changed = {**verdict, **controls}
    if verdict.get("label") == old:
        changed |= {"label": new, "reason": reason}
        changed |= {"sentence": wording.headline(name, _verdict(changed))} if "sentence" in verdict else {}
    return changed


def _verdict(written: Mapping[str, Any]) -> Verdict:
    """JSON has null for NaN."""
    known: dict[str, Any] = {field.name: written.get(field.name) for field in fields(Verdict)}
    for key, own in known.items():
        known[key] = (own and _verdict(own)) if key.endswith("control") else math.nan if own is None else own
    return Verdict(**known)
