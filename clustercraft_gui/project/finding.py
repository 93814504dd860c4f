"""Finds a project's missing files again. A name alone is not enough: cameras use the same names in every folder."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import takewhile
from pathlib import Path

from ..core.runtime.progress import checkpoint
from ..files.projects.contents import Contents, SavedProject
from ..files.projects.fingerprints import fingerprint, size_in
from ..files.truth.reading import ClassMasks, MaskSource


def _files_under(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        checkpoint()
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names))


def _shared_tail(first: Path, second: Path) -> int:
    """How many parts at the ends of two paths are equal."""
    pairs = zip(reversed(first.parts), reversed(second.parts), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _size(path: Path) -> str:
    with suppress(OSError):
        return str(path.stat().st_size)
    return ""


def find_moved(folder: Path, missing: Sequence[Path], saved: SavedProject) -> dict[Path, Path]:
    """The new place of each missing file that is in the folder, or in one below it.

    A file is known by its content. One that was edited too is found if it moved together with the others.
    """
    photos, suffixes = saved.contents.album.by_path, {path.suffix.lower() for path in missing}
    by_size: dict[str, list[Path]] = defaultdict(list)
    for path in _files_under(folder):
        if path.suffix.lower() in suffixes and path not in photos:
            by_size[_size(path)].append(path)

    @cache
    def by_content(size: str, is_mask: bool) -> dict[str | None, list[Path]]:
        groups = defaultdict(list)
        for path in by_size[size]:
            checkpoint()
            groups[fingerprint(path, is_mask)].append(path)
        return groups

    moved: dict[Path, Path] = {}
    for old in missing:
        known = saved.fingerprints.get(old, "")
        twins = by_content(size_in(known), old not in photos).get(known, [])
        namesakes = [path for path in twins if path.name == old.name]
        if namesakes:
            moved[old] = max(namesakes, key=partial(_shared_tail, old))
        elif len(twins) == 1:
            moved[old] = twins[0]

    new_folders = {old.parent: new.parent for old, new in moved.items()}
    for old in missing:
        beside_others = new_folders.get(old.parent, folder) / old.name
        can_tell = old.parent in new_folders or old not in saved.fingerprints
        if old not in moved and can_tell and beside_others.is_file() and beside_others not in photos:
            moved[old] = beside_others

    # Two photos cannot share a file. The one with its name keeps it.
    owners: dict[Path, Path] = {}
    for old in sorted(moved.keys() & photos.keys(), key=lambda old: (-_shared_tail(old, moved[old]), old)):
        if owners.setdefault(moved[old], old) != old:
            del moved[old]
    return moved


def with_moved(contents: Contents, moved: Mapping[Path, Path]) -> Contents:
    def place(path: Path) -> Path:
        return moved.get(path, path)

    def mask_in_place(mask: MaskSource | None) -> MaskSource | None:
        if isinstance(mask, ClassMasks):
            return ClassMasks(tuple((name, place(path)) for name, path in mask.files))
        return place(mask) if mask else None

    photos = (replace(photo, path=place(photo.path), mask=mask_in_place(photo.mask)) for photo in contents.album.photos)
    current = place(contents.current) if contents.current else None
    return replace(contents, album=replace(contents.album, photos=tuple(photos)), current=current)
