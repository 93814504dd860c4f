"""Finds the images in folders, pairs them with masks, and names their outputs."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..core.errors import FileError
from ..core.progress import checkpoint
from .access import UnusableFileError, printable, shown
from .annotations import NotAnnotationsError, annotated_names
from .formats import READABLE

MEASUREMENTS, RECIPE_COPY, LABELS, OVERLAYS = "measurements.csv", "recipe.json", "labels", "overlays"
_MASK_WORDS = "masks?|gt|ground[ _-]?truths?|truths?|labels?|seg|segmentations?|annotations?"
_MASK_NAME = re.compile(rf"(^|[ _.-])({_MASK_WORDS})($|[ _.-])", re.IGNORECASE)
_AFFIX = re.compile(rf"[ _.-]({_MASK_WORDS}|images?|img|rgb|jpe?g|png|tiff?|bmp)$|^({_MASK_WORDS})[ _-]")


@dataclass(frozen=True)
class ImageSet:
    images: tuple[Path, ...]
    masks: dict[Path, Path] = field(default_factory=dict)  # by image
    spare_masks: tuple[Path, ...] = ()
    skipped: tuple[Path, ...] = ()  # masks among the inputs, where none were asked for

    @property
    def notes(self) -> list[str]:
        """Lists whatever stayed unpaired or unused."""
        lone = [image for image in self.images if self.masks and image not in self.masks]
        groups = (
            ("no mask for", lone),
            ("no image for", self.spare_masks),
            ("taken for masks and skipped:", self.skipped),
        )
        return [f"{words} {', '.join(map(shown, paths))}" for words, paths in groups if paths]


def _walk(folder: Path, output: Path | None) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        checkpoint()
        is_output = Path(parent) == output or (RECIPE_COPY in files and LABELS in folders)
        skipped = ("__MACOSX", "@eaDir", *((LABELS, OVERLAYS) if is_output else ()))
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in skipped)
        for name in sorted(files):
            if name[0] != "." and name.lower().endswith((*READABLE, ".json")):
                yield Path(parent, name)


def _key(name: str) -> str:
    key = Path(name).stem.casefold()
    while (shorter := _AFFIX.sub("", key)) not in (key, ""):
        key = shorter
    return key


def named_like_mask(path: Path) -> bool:
    return path.suffix.lower() == ".json" or bool(_MASK_NAME.search(path.stem))


def _likeness(image: Path, mask: Path) -> tuple[int, bool, bool]:
    differing = len(set(image.parent.parts) ^ set(mask.parent.parts))
    return -differing, mask.stem.casefold().startswith(image.stem.casefold()), mask.suffix.lower() != ".json"


def _pair(images: Sequence[Path], candidates: Iterable[Path]) -> ImageSet:
    """Where names tie, the nearer folder wins; a tie beyond that stays unpaired."""
    by_key: dict[str, list[Path]] = defaultdict(list)
    covering = set()
    for mask in candidates:
        try:
            covered = annotated_names(mask) if mask.suffix.lower() == ".json" else None
        except NotAnnotationsError:
            continue
        except (FileError, OSError):
            covered = None  # a damaged file still pairs, so that its image reports it
        if covered is not None:
            covering.add(mask)
        for key in {_key(name) for name in covered or [mask.name]}:
            by_key[key].append(mask)
    claims: dict[Path, list[Path]] = defaultdict(list)
    for image in images:
        ranked = sorted(((_likeness(image, mask), mask) for mask in by_key.get(_key(image.name), ())), reverse=True)
        if ranked and (len(ranked) == 1 or ranked[0][0] != ranked[1][0]):
            claims[ranked[0][1]].append(image)
    masks = {}
    for mask, rivals in claims.items():
        best = max(_likeness(image, mask) for image in rivals)
        winners = rivals if mask in covering else [image for image in rivals if _likeness(image, mask) == best]
        if mask in covering or len({image.parent for image in winners}) == 1:
            masks.update(dict.fromkeys(winners, mask))
    spare = {mask for found in by_key.values() for mask in found} - set(masks.values())
    return ImageSet(tuple(images), masks, tuple(sorted(spare)))


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def gather(inputs: Iterable[Path], truth: Path | None = None, output: Path | None = None) -> ImageSet:
    """The images among files and folders, with the masks in `truth` or, without it, beside them."""
    output = output and _absolute(output)
    found: dict[Path, bool] = {}  # whether its name or folder says that it is a mask
    for given in map(_absolute, inputs):
        if not given.is_dir():
            found[given] = named_like_mask(given)
            continue
        for path in _walk(given, output):
            in_mask_folder = any(_MASK_NAME.search(part) for part in path.relative_to(given).parent.parts)
            found[path] = in_mask_folder or named_like_mask(path)
    # Only a file that belongs to another image is a mask: "wine label.jpg" alone is a photo.
    keys = {_key(path.name) for path, suspect in found.items() if not suspect}
    mask_folders = {
        p.parent for p, suspect in found.items() if suspect and not named_like_mask(p) and _key(p.name) in keys
    }
    masks = [
        path
        for path, suspect in found.items()
        if suspect and (_key(path.name) in keys or path.parent in mask_folders or path.suffix.lower() == ".json")
    ]
    beside = set(masks)
    if truth is not None:
        truth = _absolute(truth)
        if not truth.exists():
            raise UnusableFileError("open", truth, "no such file or directory")
        masks = list(_walk(truth, output)) if truth.is_dir() else [truth]
        if found.keys() - beside - set(masks):
            beside.update(masks)
        else:
            # Photos and masks share the folder; of a JPEG and a PNG with one stem, the PNG is the mask.
            photos = {path.with_suffix("") for path in found if path.suffix.lower() in (".jpg", ".jpeg")}
            beside.update(path for path in found if path.suffix.lower() == ".png" and path.with_suffix("") in photos)
            masks = [mask for mask in masks if mask in beside or mask not in found]
    return _pair([path for path in found if path not in beside], masks)


def display_names(images: Sequence[Path]) -> list[str]:
    """Each image's path from the folder that they all share."""
    if len({image.anchor for image in images}) != 1:
        return [printable(image.as_posix()) for image in images]
    shared = os.path.commonpath([image.parent for image in images])
    return [printable(image.relative_to(shared).as_posix()) for image in images]


def output_stems(images: Sequence[Path]) -> list[str]:
    """The stem where it is unique, else folder and file name; distinct even where case is ignored."""
    counts = Counter(image.stem.casefold() for image in images)
    taken = {stem for stem, count in counts.items() if count == 1}
    stems = []
    for image, name in zip(images, display_names(images), strict=True):
        stem = image.stem
        if counts[stem.casefold()] > 1:
            stem = base = re.sub("[/:]", "_", name if "/" in name else f"{image.parent.name}/{name}")
            number = 1
            while stem.casefold() in taken:
                number += 1
                stem = f"{base}_{number}"
            taken.add(stem.casefold())
        stems.append(stem)
    return stems
