"""Pairs images with their masks by name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..core.errors import FileError
from .access import shown
from .annotations import NotAnnotationsError, annotated_names

MASK_WORDS = "masks?|gt|ground[ _-]?truths?|truths?|labels?|seg|segmentations?|annotations?"
_WORDS = f"{MASK_WORDS}|images?|img"
_AFFIX = re.compile(rf"[ _.-]({_WORDS}|rgb|jpe?g|png|tiff?|bmp)$|^({_WORDS})[ _-]")


@dataclass(frozen=True)
class ImageSet:
    images: tuple[Path, ...]
    masks: dict[Path, Path] = field(default_factory=dict)  # by image
    spare_masks: tuple[Path, ...] = ()
    skipped: tuple[Path, ...] = ()  # masks among the inputs, where none were asked for

    @property
    def files(self) -> set[Path]:
        return {*self.images, *self.masks.values(), *self.spare_masks, *self.skipped}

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


def pairing_key(name: str) -> str:
    key = Path(name).stem.casefold()
    while (shorter := _AFFIX.sub("", key)) not in (key, ""):
        key = shorter
    return key


def _likeness(image: Path, mask: Path) -> tuple[int, bool, bool]:
    differing = len(set(image.parent.parts) ^ set(mask.parent.parts))
    return -differing, mask.stem.casefold().startswith(image.stem.casefold()), mask.suffix.lower() != ".json"


def pair(images: Sequence[Path], candidates: Iterable[Path]) -> ImageSet:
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
        for key in {pairing_key(name) for name in covered or [mask.name]}:
            by_key[key].append(mask)
    claims: dict[Path, list[Path]] = defaultdict(list)
    groups = {image.parent.name for image in images}
    for image in images:
        # A mask in a folder that is named like another group of images belongs to that group.
        named = by_key.get(pairing_key(image.name), ())
        named = [
            mask
            for mask in named
            if mask.parent.name == image.parent.name or mask.parent.name not in groups or mask in covering
        ]
        ranked = sorted(((_likeness(image, mask), mask) for mask in named), reverse=True)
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
