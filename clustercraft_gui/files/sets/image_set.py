"""Photos with their masks."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..access import shown
from ..truth.reading import MaskSource, files_of

_NAMES_LISTED = 12


@dataclass(frozen=True)
class MaskSet:
    """One way to give the photos their masks."""

    pattern: Path  # a folder, a file or a wildcard that picks these masks and no others
    masks: dict[Path, MaskSource]  # by photo


def _listed(paths: Sequence[Path]) -> str:
    rest = len(paths) - _NAMES_LISTED
    return ", ".join(map(shown, paths[:_NAMES_LISTED])) + (f" and {rest:,} more" if rest > 0 else "")


@dataclass(frozen=True)
class ImageSet:
    images: tuple[Path, ...]
    masks: dict[Path, MaskSource] = field(default_factory=dict)  # by image
    spare_masks: tuple[Path, ...] = ()  # of no image
    skipped: tuple[Path, ...] = ()  # masks that are not used
    rivals: tuple[MaskSet, ...] = ()  # sets of masks that only the user can choose between
    unread: str = ""  # why the files that seem to be the masks cannot be used

    @property
    def mask_files(self) -> set[Path]:
        return {path for mask in self.masks.values() for path in files_of(mask)}

    @property
    def files(self) -> set[Path]:
        return {*self.images, *self.mask_files, *self.spare_masks, *self.skipped}

    @property
    def notes(self) -> list[str]:
        """Lists whatever stayed unpaired or unused."""
        lone = [image for image in self.images if self.masks and image not in self.masks]
        groups = (
            ("no mask for", lone),
            ("no image for", self.spare_masks),
            ("taken for masks and skipped:", self.skipped),
        )
        return [f"{words} {_listed(paths)}" for words, paths in groups if paths]

    def with_masks(self, masks: dict[Path, MaskSource]) -> "ImageSet":
        """With these masks in use, and all others skipped."""
        chosen = replace(self, masks=masks, rivals=())
        return replace(chosen, skipped=tuple(sorted({*self.mask_files, *self.skipped} - chosen.mask_files)))

    def without_masks(self) -> "ImageSet":
        return ImageSet(self.images, skipped=tuple(sorted(self.files - set(self.images))))
