from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of real data, which is not ours to publish."""
    if not (SHARED / "data").is_dir():
        pytest.skip("the real data in ../shared is not here")
    return SHARED
