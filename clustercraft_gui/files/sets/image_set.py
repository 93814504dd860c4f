"""Photos with their masks."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from ...core.model.drawing import Drawing, Painting
from ...core.model.region import Region
from ...core.model.text import shown
from ..truth.reading import ClassMasks, MaskSource, files_of

_NAMES_LISTED = 12


@dataclass(frozen=True)
class MaskSet:
    """One way to give the photos their masks."""

    pattern: Path  # a folder, a file or a wildcard that picks these masks and no others
    masks: dict[Path, MaskSource]  # by photo


def _listed(paths: Sequence[Path]) -> str:
    rest = len(paths) - _NAMES_LISTED
    listed = paths[:_NAMES_LISTED]
    distinct = len({path.name for path in listed}) == len(listed)
    names = (shown(path) if distinct else f"{shown(path.parent)}/{shown(path)}" for path in listed)
    return ", ".join(names) + (f" and {rest:,} more" if rest > 0 else "")


@dataclass(frozen=True)
class ImageSet:
    images: tuple[Path, ...]
    masks: dict[Path, MaskSource] = field(default_factory=dict)  # by image
    spare_masks: tuple[Path, ...] = ()  # of no image
    skipped: tuple[Path, ...] = ()  # masks that are not used
    rivals: tuple[MaskSet, ...] = ()  # sets of masks that only the user can choose between
    unread: str = ""  # why the files that seem to be the masks cannot be used
    pairing: str = ""  # a note, where the pairs were made on slight evidence
    regions: dict[Path, Region] = field(default_factory=dict)  # of single images, besides that of the recipe
    paintings: dict[Path, Painting] = field(default_factory=dict)

    @cached_property
    def strokes(self) -> dict[Path, Drawing]:
        return {image: painting.strokes for image, painting in self.paintings.items() if painting.strokes}

    @property
    def painted_classes(self) -> set[str]:
        """The names of those that have strokes."""
        return {name for strokes in self.strokes.values() for name in strokes.names}

    @property
    def mask_files(self) -> set[Path]:
        return {path for mask in self.masks.values() for path in files_of(mask)}

    @property
    def files(self) -> set[Path]:
        return {*self.images, *self.mask_files, *self.spare_masks, *self.skipped}

    @property
    def notes(self) -> list[str]:
        """Lists whatever stayed unpaired or unused, and says how the rest was paired if that is not plain."""
        lone = [image for image in self.images if self.masks and image not in self.masks]
        groups = (
            ("no mask for", lone),
            ("no image for", self.spare_masks),
            ("taken for masks and skipped:", self.skipped),
        )
        notes = [f"{words} {_listed(paths)}" for words, paths in groups if paths]
        classes = {name for mask in self.masks.values() if isinstance(mask, ClassMasks) for name, _ in mask.files}
        if classes:
            notes.append(f"the masks of each photo are combined, with the classes {', '.join(sorted(classes)[:20])}")
        return [*notes, self.pairing] if self.pairing and self.masks else notes

    def with_masks(self, masks: dict[Path, MaskSource]) -> ImageSet:
        """With these masks in use, and all others skipped."""
        chosen = replace(self, masks=masks, rivals=())
        return replace(chosen, skipped=tuple(sorted({*self.mask_files, *self.skipped} - chosen.mask_files)))

    def without_masks(self) -> ImageSet:
        skipped = tuple(sorted(self.files - set(self.images)))
        return ImageSet(self.images, skipped=skipped, regions=self.regions, paintings=self.paintings)
