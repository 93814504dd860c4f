"""Finds the photos and their masks among files and folders."""

import glob
import os
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from ...core.runtime.errors import FileError
from ...core.runtime.progress import checkpoint
from ..access import UnusableFileError
from ..exports.names import BATCH_FOLDERS, BATCH_MARKER, series_of
from ..formats import READABLE
from ..truth.annotations import NotAnnotationsError, annotated_names
from .image_set import ImageSet
from .pairing import Candidate, doubtful_example, link_masks
from .rivals import choose_masks
from .roles import masks_among, photos_among_masks

_UNREAD = {".mat": "MATLAB", ".npy": "NumPy", ".npz": "NumPy", ".h5": "HDF5", ".nii": "NIfTI"}


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        checkpoint()
        skipped = ("__MACOSX", "@eaDir", *(BATCH_FOLDERS if BATCH_MARKER in files else ()))
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in skipped)
        for name in sorted(files):
            if name[0] != "." and name.lower().endswith((*READABLE, ".json", *_UNREAD)) and not series_of(name):
                yield Path(parent, name)


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in READABLE


def _can_only_be_mask(path: Path) -> bool:
    return path.suffix.lower() in (".json", *_UNREAD)


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _labelled_files(inputs: Iterable[Path]) -> dict[Path, str]:
    """Each file, with the folders whose names may hint at what it is."""
    inputs = list(inputs)
    found: dict[Path, str] = {}
    # The name of a folder that holds everything says nothing of any one file.
    several = len({given if given.is_dir() else given.parent for given in inputs}) > 1
    for given in inputs:
        if given.is_dir():
            root = given.parent if several else given
            found |= {path: str(path.parent.relative_to(root)) for path in _walk(given)}
        else:
            found[given] = given.parent.name if several else ""
    # A shell's wildcard, or selecting all, names the sidecars too.
    stems = {path.with_suffix("") for path in found if _is_image(path)} | set(filter(_is_image, found))
    return {
        path: label
        for path, label in found.items()
        if _is_image(path) or _can_only_be_mask(path) or path.with_suffix("") not in stems
    }


def _truth_paths(truth: Path, inputs: Collection[Path]) -> list[Path]:
    """What `truth` names, from the working folder or else from a folder of images. It may have wildcards."""
    for root in (Path(), *(given for given in inputs if given.is_dir())):
        if (root / truth).exists():
            return [_absolute(root / truth)]
        if matches := glob.glob(str(truth), root_dir=root, recursive=True):  # noqa: PTH207, takes absolute patterns
            return [_absolute(root / match) for match in sorted(matches)]
    raise UnusableFileError("open", truth, "no such file or directory")


def _candidates(files: Iterable[Path]) -> list[Candidate]:
    candidates = []
    for file in sorted(files):
        checkpoint()
        try:
            covered = annotated_names(file) if file.suffix.lower() == ".json" else None
        except NotAnnotationsError:
            continue
        except FileError, OSError:
            covered = None  # a damaged file still pairs, so that its image reports it
        if covered is None:
            candidates.append(Candidate.of(file))
        for name in covered or ():
            # The file's own name, as in `train.json`, may say which folder it is for.
            folders = [part for part in name.parts[bool(name.anchor) : -1] if part != ".."]
            candidates.append(Candidate(file, file.with_suffix("").joinpath(*folders), name.stem, is_entry=True))
    return candidates


def _neighbours(images: Collection[Path], masks: Collection[Path]) -> set[Path]:
    """The other photos in these photos' folders, whose masks must not go to one of ours."""
    suffixes, mask_stems = {image.suffix.lower() for image in images}, {(mask.parent, mask.stem) for mask in masks}
    beside = (path for folder in {image.parent for image in images} if folder.is_dir() for path in folder.glob("[!.]*"))
    return {path for path in beside if path.suffix.lower() in suffixes and (path.parent, path.stem) not in mask_stems}


def _paired(images: list[Path], files: set[Path], other_masks: set[Path]) -> ImageSet:
    unread = {file for file in files if file.suffix.lower() in _UNREAD}
    candidates, own = _candidates(files - unread), set(images)
    photos = own | _neighbours(images, files | other_masks) if files else own
    links = link_masks(photos, candidates) if candidates else []
    masks, rivals = choose_masks([link for link in links if link.photo in own])
    linked = {link.mask.file for link in links if link.photo in own}
    spare = {candidate.file for candidate in candidates} - linked
    found = ImageSet(tuple(images), {}, tuple(sorted(spare)), tuple(sorted(linked | other_masks))).with_masks(masks)
    if not linked and unread and (unusable := link_masks(photos, _candidates(unread))):
        kind = _UNREAD[unusable[0].mask.file.suffix.lower()]
        return replace(found, unread=f"The masks are {kind} files, which are not read; save them as PNG or TIFF.")
    used = found.mask_files
    return replace(found, rivals=rivals, pairing=doubtful_example(link for link in links if link.mask.file in used))


def _without_photos(files: dict[Path, str]) -> set[Path]:
    """A folder of masks may hold photos or previews too. If it holds nothing else, they are reported in use."""
    images = {path: label for path, label in files.items() if _is_image(path)}
    photos = photos_among_masks(images)
    return set(files) - photos if len(photos) < len(files) else set(files)


def gather(inputs: Iterable[Path], truth: Path | None = None, *, all_images: bool = False) -> ImageSet:
    """The photos among files and folders, with the masks in `truth` or, without it, those among them.

    With `all_images`, no image is taken for a mask unless `truth` names it.
    """
    inputs = [_absolute(given) for given in inputs]
    found = _labelled_files(inputs)
    pictures = {path: label for path, label in found.items() if not _can_only_be_mask(path)}
    if truth is None:
        masks = set() if all_images else masks_among(pictures)
        return _paired([path for path in pictures if path not in masks], masks | (found.keys() - pictures), set())

    named = _truth_paths(truth, inputs)
    files = _labelled_files(named)
    shared_with_photos = pictures.keys() <= files.keys()
    if not shared_with_photos:
        pictures = {path: label for path, label in pictures.items() if path not in files}
    masks = set() if all_images else masks_among(pictures)
    images = [path for path in pictures if path not in masks]
    if len(images) == len(named) == 1 and named[0].is_file() and not shared_with_photos:
        return ImageSet(tuple(images), {images[0]: named[0]}, skipped=tuple(sorted(masks)))
    outside = {path: label for path, label in files.items() if path not in pictures}
    chosen = _without_photos(outside) | (masks & files.keys())
    return _paired(images, chosen, masks - chosen)
