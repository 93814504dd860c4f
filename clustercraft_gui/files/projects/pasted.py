"""Gives a pasted image a file, so that a project can treat it as any other."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path

from ..access import make_folder, writing
from ..resources import data_folder

_DAYS_KEPT = 30  # a project that needs one has a copy, and unpacks it again


def pasted_folder() -> Path:
    return data_folder() / "pasted"


def keep_pasted(content: bytes, suffix: str) -> Path:
    path = pasted_folder() / f"Pasted image {hashlib.sha256(content).hexdigest()[:8]}{suffix}"
    make_folder(path.parent)
    with writing(path, sync_to_disk=False) as file:
        file.write(content)
    return path


def is_pasted(path: Path) -> bool:
    return path.name.startswith("Pasted image ") and path.parent == pasted_folder()


def remove_old_pasted() -> None:
    for path in pasted_folder().glob("*"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _DAYS_KEPT * 24 * 3600:
                path.unlink()
