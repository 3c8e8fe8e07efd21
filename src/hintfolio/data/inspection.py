"""Files of either kind, read one by one and checked together."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from hintfolio.data.checks import Finding, check_data, check_posts
from hintfolio.errors import InputError
from hintfolio.readers.cells import NoPricesError
from hintfolio.readers.provenance import Provenance
from hintfolio.readers.symbols import require_symbols

Reader = Callable[[Path, str], pd.DataFrame]  # reads a path as "prices" or as "posts"


def inspect_files(
    paths: Sequence[Path],
    post_paths: Sequence[Path],
    read: Reader,
    accept: Iterable[str],
    symbols: Sequence[str],
    calendar: str | None = None,
) -> dict[str, Any]:
    """What was read from each path, and the findings. One of `paths` with no prices is read as posts."""
    files: list[dict[str, Any]] = []
    frames: dict[str, list[pd.DataFrame]] = {"prices": [], "posts": []}
    for path, kind in [*((path, "prices") for path in paths), *((path, "posts") for path in post_paths)]:
        try:
            try:
                frame = read(path, kind)
            except NoPricesError:
                kind = "posts"
                frame = read(path, kind)
        except InputError as error:
            files.append({"path": str(path), "error": str(error)})
            continue
        frames[kind].append(frame)
        source = Provenance.of(frame)
        understood = {"kind": kind, "rows": len(frame), "summary": source.summary, "columns": source.layout}
        files.append({"path": str(path), **understood, "error": None})
    findings = _findings(frames["prices"], frames["posts"], list(accept), calendar)
    if symbols and frames["prices"]:
        known = {symbol for frame in frames["prices"] for symbol in frame["symbol"].unique()}
        kept = require_symbols(symbols, known, "the price files")
        findings = [finding for finding in findings if finding.symbol in kept]
    return {
        "ok": not any(file["error"] for file in files) and not any(finding.blocking for finding in findings),
        "files": files,
        "findings": [asdict(finding) | {"time": finding.time.isoformat()} for finding in findings],
    }


def _findings(
    prices: list[pd.DataFrame], posts: list[pd.DataFrame], accept: list[str], calendar: str | None
) -> list[Finding]:
    all_posts = posts[0] if posts else None  # a lone frame keeps its provenance, so findings name its file
    if len(posts) > 1:
        all_posts = pd.concat([frame[["time", "symbol"]] for frame in posts])
    if not prices:
        return [] if all_posts is None else check_posts(all_posts)
    findings = [
        finding
        for frame in prices
        for finding in check_data(frame, all_posts, accept=accept, calendar=calendar)
    ]
    return sorted(findings, key=lambda finding: not finding.blocking)
