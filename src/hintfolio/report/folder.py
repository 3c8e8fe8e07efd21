"""Writing a result's folder without harming what is there."""

import json
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from hintfolio.errors import InputError
from hintfolio.report.files import Writer

_MANIFEST = ".hintfolio.json"


def check_folder(folder: Path, names: Iterable[str]) -> None:
    """Raise if writing `names` into `folder` would overwrite something that we did not write."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the result.")
    manifest = folder / _MANIFEST
    ours = json.loads(manifest.read_text(encoding="utf-8")) if manifest.exists() else []
    for name in names:
        if (folder / name).exists() and name not in ours:
            raise InputError(
                f"{folder / name} was not written by hintfolio. Move it, or name another folder."
            )


def write_folder(folder: Path, files: Mapping[str, Writer]) -> Path:
    """Write every file aside first, so that a failure leaves an earlier result whole."""
    check_folder(folder, files)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".new-") as aside:
        for name, write in files.items():
            write(Path(aside, name))
        Path(aside, _MANIFEST).write_text(json.dumps(list(files)), encoding="utf-8")
        for name in (_MANIFEST, *files):
            Path(aside, name).replace(folder / name)
    return folder
