"""Finds a project's missing files again. A name alone is not enough: cameras use the same names in every folder."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import Path

from ...core.runtime.progress import checkpoint
from ..truth.reading import ClassMasks, MaskSource
from .contents import Contents, SavedProject
from .fingerprints import fingerprint, size_in


def files_under(folder: Path) -> Iterator[Path]:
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


def _by_content(candidates: Iterable[Path], wanted: Sequence[Path], known: Mapping[Path, str]) -> dict[Path, Path]:
    """A file of the same name and content or, failing that, the only one with that content."""
    sizes = {size_in(known[old]) for old in wanted if old in known}
    twins = defaultdict(list)
    for path in candidates:
        checkpoint()
        if _size(path) in sizes:
            twins[fingerprint(path)].append(path)
    moved = {}
    for old in wanted:
        same = twins[known.get(old, "")]
        namesakes = [path for path in same if path.name == old.name]
        if namesakes:
            moved[old] = max(namesakes, key=partial(_shared_tail, old))
        elif len(same) == 1:
            moved[old] = same[0]
    return moved


def _moved_folders(moved: Mapping[Path, Path], wanted: Sequence[Path], known: Mapping[Path, str]) -> dict[Path, Path]:
    """Where most of a folder's files were found. Equal files, such as blank masks, count once."""
    contents = defaultdict(set)
    for old, new in moved.items():
        contents[old.parent, new.parent].add(known[old])
    totals = Counter(old.parent for old in wanted)
    return {old: new for (old, new), found in contents.items() if len(found) > max(1, totals[old] / 2)}


def find_moved(candidates: Iterable[Path], wanted: Sequence[Path], saved: SavedProject) -> dict[Path, Path]:
    """The new place of each of a project's `wanted` files that is among the candidates.

    A file is known by its content. One that was edited too is found if it moved together with most of its folder.
    """
    album, suffixes = saved.contents.album, {path.suffix.lower() for path in wanted}
    free = sorted(path for path in candidates if path.suffix.lower() in suffixes and path not in album.by_path)
    moved = _by_content(free, wanted, saved.fingerprints)
    folders, places = _moved_folders(moved, wanted, saved.fingerprints), set(free)
    for old in wanted:
        if old.parent in folders and folders[old.parent] / old.name in places:
            moved.setdefault(old, folders[old.parent] / old.name)

    # Two photos cannot share a file. The one with its name keeps it.
    owners: dict[Path, Path] = {}
    for old in sorted(moved.keys() & album.by_path.keys(), key=lambda old: (-_shared_tail(old, moved[old]), old)):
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
