"""Finds the images and the masks among files and folders."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..core.progress import checkpoint
from .access import UnusableFileError
from .batch_folder import LABELS, MARKER, OVERLAYS
from .formats import READABLE
from .masks import is_photo
from .pairing import MASK_WORDS, ImageSet, pair, pairing_key

_MASK_NAME = re.compile(rf"(^|[ _.-])({MASK_WORDS})($|[ _.-])", re.IGNORECASE)


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        checkpoint()
        skipped = ("__MACOSX", "@eaDir", *((LABELS, OVERLAYS) if MARKER in files else ()))
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in skipped)
        for name in sorted(files):
            if name[0] != "." and name.lower().endswith((*READABLE, ".json")):
                yield Path(parent, name)


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in READABLE


def _is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def named_like_mask(path: Path) -> bool:
    return _is_json(path) or bool(_MASK_NAME.search(path.stem))


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _masks_among(files: Iterable[Path], suspects: set[Path]) -> set[Path]:
    """Names only raise the suspicion: "wine label.jpg", or a folder "GT line", may well be photos.

    A folder's suspects are masks if one of them belongs to an image, and is not a photo itself.
    """
    keys = {pairing_key(path.name) for path in files if path not in suspects}
    masks, by_folder = set(filter(_is_json, suspects)), defaultdict(list)
    for path in sorted(suspects - masks):
        by_folder[path.parent].append(path)
    for paths in by_folder.values():
        paired = [path for path in paths if pairing_key(path.name) in keys]
        if paired and not is_photo(paired[0]):
            masks.update(paired, (path for path in set(paths) - set(paired) if not is_photo(path)))
    return masks


def gather(inputs: Iterable[Path], truth: Path | None = None) -> ImageSet:
    """The images among files and folders, with the masks in `truth` or, without it, beside them."""
    found: dict[Path, bool] = {}  # whether its name or folder says that it is a mask
    for given in map(_absolute, inputs):
        if not given.is_dir():
            found[given] = named_like_mask(given)
        for path in _walk(given):
            in_mask_folder = any(_MASK_NAME.search(part) for part in path.relative_to(given).parent.parts)
            found[path] = in_mask_folder or named_like_mask(path)
    # A shell's wildcard, or selecting all, names the sidecars too.
    stems = {path.with_suffix("") for path in found if _is_image(path)} | set(filter(_is_image, found))
    found = {
        path: found[path] for path in found if _is_image(path) or _is_json(path) or path.with_suffix("") not in stems
    }
    masks = not_images = _masks_among(found, {path for path, suspect in found.items() if suspect})
    if truth is not None:
        truth = _absolute(truth)
        if not truth.exists():
            raise UnusableFileError("open", truth, "no such file or directory")
        masks = set(_walk(truth)) if truth.is_dir() else {truth}
        if found.keys() <= not_images | masks:
            # Photos and masks share the folder; of two files with one stem, the PNG is the mask.
            stems = {path.with_suffix("") for path in masks if path.suffix.lower() not in (".png", ".json")}
            twins = {path for path in masks if path.suffix.lower() == ".png" and path.with_suffix("") in stems}
            masks = {path for path in masks if path in not_images or path in twins or path not in found}
        not_images |= masks
        if not truth.is_dir() and len(images := found.keys() - not_images) == 1:
            return ImageSet(tuple(images), dict.fromkeys(images, truth))
    return pair([path for path in found if path not in not_images], sorted(masks))
