"""Tells a file by its content, to know it again after a move and to notice that it has changed."""

import hashlib
from pathlib import Path

from ...core.runtime.progress import checkpoint
from .contents import Album

_SAMPLE = 4096


def fingerprint(path: Path, whole: bool) -> str | None:
    """The size and a digest, or None if the file cannot be read.

    Unless `whole` is set, only its start, middle and end are read.
    """
    try:
        if not path.is_file():
            return None
        size, digest = path.stat().st_size, hashlib.sha256()
        with path.open("rb") as file:
            if whole:
                digest = hashlib.file_digest(file, "sha256")
            else:
                for start in (0, size // 2, max(0, size - _SAMPLE)):
                    file.seek(start)
                    digest.update(file.read(_SAMPLE))
    except OSError:
        return None
    return f"{size}-{digest.hexdigest()[:16]}"


def size_in(known: str) -> str:
    return known.partition("-")[0]


def fingerprints_of(album: Album) -> dict[Path, str | None]:
    """Of every photo and mask. Photos are large and many, so they are sampled; masks get small edits, and are not."""
    found: dict[Path, str | None] = {}
    for photo in album.photos:
        checkpoint()
        for path in photo.files:
            if path not in found:
                found[path] = fingerprint(path, whole=path not in album.by_path)
    return found
