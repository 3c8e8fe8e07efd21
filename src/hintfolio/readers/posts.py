"""Post files to one frame."""

from pathlib import Path
from typing import Any

import pandas as pd


def read_posts(path: Any) -> pd.DataFrame:
    """A frame of `time` (UTC), `symbol` and `text`."""
    path = Path(path[0] if isinstance(path, list | tuple) else path).absolute()
    frame = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
    frame["time"] = pd.to_datetime(frame["time"], utc=True).dt.as_unit("us")
    frame = frame.reindex(columns=["time", "symbol", "text"]).drop_duplicates()
    frame = frame.sort_values("time", ignore_index=True)
    frame.attrs["source"] = {"paths": [str(path)], "options": {}, "summary": f"Read {len(frame):,} posts."}
    return frame
