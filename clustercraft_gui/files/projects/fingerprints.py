"""Tells a file by its content, to know it again after a move and to notice that it has changed."""

import hashlib
import stat
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from ...core.runtime.progress import checkpoint
from ..access import file_digest
from .contents import Photo

_SAMPLE = 4096
# An edit to one of these changes its size or its end, so samples of it are enough.
_COMPRESSED = (".jpg", ".jpeg", ".png", ".webp", ".avif", ".heic", ".heif", ".hif")


@lru_cache(maxsize=1 << 17)
def _digest(path: Path, size: int, _modified: int) -> str:
    if path.suffix.lower() not in _COMPRESSED:
        return file_digest(path)[:16]
    digest = hashlib.sha256()
    with path.open("rb") as file:
        for start in (0, size // 2, max(0, size - _SAMPLE)):
            file.seek(start)
            digest.update(file.read(_SAMPLE))
    return digest.hexdigest()[:16]


def fingerprint(path: Path) -> str | None:
    """The size and a digest, or None if the file cannot be read. It is read again only once it has been modified."""
    try:
        status = path.stat()
        if stat.S_ISREG(status.st_mode):
            return f"{status.st_size}-{_digest(path, status.st_size, status.st_mtime_ns)}"
    except OSError:
        pass
    return None


def size_in(known: str) -> str:
    return known.partition("-")[0]


def fingerprints_of(photos: Iterable[Photo]) -> dict[Path, str | None]:
    """Of the photos and their masks."""
    found: dict[Path, str | None] = {}
    for photo in photos:
        checkpoint()
        found |= {path: fingerprint(path) for path in photo.files}
    return found
