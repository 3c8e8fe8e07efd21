"""Findings as JSON."""

import json
import math
from dataclasses import asdict
from typing import Any

import numpy as np

from hintfolio.data.times import iso
from hintfolio.engine.findings import Findings
from hintfolio.learners.baselines import MovingAverage
from hintfolio.report import narrative, wording
from hintfolio.report.assumptions import assumptions
from hintfolio.report.cast import Cast
from hintfolio.report.holding_section import latest
from hintfolio.report.search_section import search_summary
from hintfolio.report.text_section import reading_summary

FORMAT = 1


def summary(findings: Findings) -> dict[str, Any]:
    """Rates are yearly fractions. A figure that does not exist is None."""
    timeline, trading = findings.timeline, findings.trading
    verdicts = {
        name: asdict(verdict) | {"sentence": wording.headline(name, verdict)}
        for name, verdict in findings.verdicts.items()
    }
    arms = findings.table.to_dict(orient="index")
    for name, arm in findings.arms.items():
        arms[name]["violations"] = dict(arm.violations)
        if arm.weights is not None:
            arms[name]["weights"] = arm.weights.iloc[-1].to_dict()
        if arm.trust is not None:
            arms[name]["trust"] = arm.trust.iloc[-1].to_dict()
    cast, ours = Cast(findings), findings.headline.metrics.total_return
    hold, average = cast.hold, cast.baseline(MovingAverage)
    return json_safe(
        {
            "format": FORMAT,
            "command": findings.command,
            "tested": narrative.tested(findings),
            "made": narrative.made(findings),
            "verdict": next(iter(verdicts.values())),
            "verdicts": verdicts,
            "made_money": ours > 0,
            "beat_hold": hold and ours > hold.metrics.total_return,
            "beat_moving_average": average and ours > average.metrics.total_return,
            "arms": arms,
            "symbols": timeline.symbols,
            "start": iso(timeline.index[0]),
            "end": iso(timeline.index[-1]),
            "bars": len(timeline.index),
            "bars_per_year": timeline.bars_per_year,
            "fill": next(iter(findings.fills)) if len(findings.fills) == 1 else "mixed",
            "fills": {quotes.symbol: quotes.fill for quotes in timeline.quotes},
            "cost": trading.cost_rate,
            "sizing": trading.sizing,
            "buffer": trading.buffer,
            "allocation": trading.allocated,
            "target_volatility": trading.target_volatility,
            "max_leverage": trading.max_leverage,
            "rebalance": trading.rebalance,
            "every": trading.every,
            "interest": trading.interest_column or trading.interest_rate,
            "cost_paid": findings.headline.book.cost,
            "holdings": None if cast.is_record else latest(findings.headline).to_dict(),
            "spot_only": not findings.has_carry,
            "tried": findings.tried,
            "trials": len(findings.trials),
            "reading": reading_summary(findings),
            **search_summary(findings),
            "assumptions": assumptions(findings),
            "read": findings.read,
            "suspicions": findings.suspicions,
            "warnings": findings.warnings,
        }
    )


def json_safe(value: Any) -> Any:
    """`value` in plain types, with None for NaN and infinity, which JSON lacks."""
    if isinstance(value, dict):
        return {str(key): json_safe(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [json_safe(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value


def to_json(document: dict[str, Any]) -> str:
    # ASCII only, so that no control code in a symbol reaches a terminal, whatever its encoding.
    return json.dumps(json_safe(document), indent=2, allow_nan=False)
