"""What a project holds. These are plain values, so undo and saving need no copies."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from pathlib import Path

from ...core.model.drawing import UNPAINTED, Draft, Painting
from ...core.model.recipe import Recipe
from ...core.model.region import Region
from ...core.model.settings import Settings
from ..sets.image_set import ImageSet
from ..truth.reading import MaskSource, files_of


@dataclass(frozen=True)
class Photo:
    """An image, and what belongs to it alone."""

    path: Path
    mask: MaskSource | None = None
    region: Region | None = None
    painting: Painting = UNPAINTED
    draft: Draft | None = None  # while it is there, the photo is scored against it
    teaches: bool = False  # the recipe was learned from its mask
    number: int = field(default_factory=count().__next__, compare=False)  # finds its row, even after it has moved

    @property
    def files(self) -> list[Path]:
        return [self.path, *files_of(self.mask)] if self.mask else [self.path]


@dataclass(frozen=True)
class Album:
    """A project's photos."""

    photos: tuple[Photo, ...] = ()
    is_set: bool = False  # opened as a folder or as several images, even if there is only one
    spare_masks: tuple[Path, ...] = ()  # of no photo
    skipped_masks: tuple[Path, ...] = ()  # not in use
    pairing: str = ""  # a note, where masks were paired on slight evidence

    @cached_property
    def by_path(self) -> dict[Path, Photo]:
        return {photo.path: photo for photo in self.photos}

    @cached_property
    def has_lessons(self) -> bool:
        """Whether there are strokes, or masks that were learned from, to teach a recipe anew."""
        return any(photo.painting.strokes or (photo.teaches and photo.mask) for photo in self.photos)

    @cached_property
    def images(self) -> ImageSet:
        """The form in which jobs take them."""
        return ImageSet(
            tuple(self.by_path),
            {photo.path: photo.mask for photo in self.photos if photo.mask},
            self.spare_masks,
            self.skipped_masks,
            pairing=self.pairing,
            regions={photo.path: photo.region for photo in self.photos if photo.region},
            paintings={photo.path: photo.painting for photo in self.photos if photo.painting},
        )


@dataclass(frozen=True)
class Contents:
    """All that undo brings back."""

    recipe: Recipe = field(default_factory=Recipe)
    album: Album = field(default_factory=Album)
    current: Path | None = None
    hand_settings: Settings = field(default_factory=Settings)  # as the user set them, without what jobs have chosen
    inherited: Recipe | None = None  # the recipe as it came, if it was made on other photos
    masks_are_new: bool = False  # the recipe's rules for mask values have yet to be checked against them
    needs_teaching: bool = False  # the recipe has yet to learn from the latest strokes

    @property
    def photo(self) -> Photo | None:
        return self.album.by_path[self.current] if self.current else None


@dataclass(frozen=True)
class Row:
    """One photo's numbers, and what they were measured from."""

    file: str
    status: str
    pixels: tuple[int, ...]  # of each class or cluster; none if the photo could not be measured
    shares: tuple[float | None, ...]
    areas: tuple[float | None, ...]
    distance: float | None
    learned: bool
    scored: bool
    jaccard: float | None
    region: Region | None
    fingerprints: tuple[str, ...]  # of the photo and its mask
    painting: str = ""  # its digest
    corrected: bool = False
    counts: tuple[int, ...] = ()  # of the objects of each class or cluster, if they were counted
    shares_inside: tuple[float | None, ...] = ()  # for each class that the recipe measures inside another


@dataclass(frozen=True, eq=False)
class Measurements:
    """The table of the latest batch."""

    recipe: Recipe
    folder: Path  # where its files were written
    names: tuple[str, ...]  # of the classes or clusters
    unit: str | None
    summary: str  # with the pooled score
    images: int  # how many the summary is of
    rows: Mapping[int, Row]  # by the photo's number


@dataclass(frozen=True)
class SavedProject:
    """All that a project file holds."""

    contents: Contents
    table: Measurements | None = None
    fingerprints: Mapping[Path, str] = field(default_factory=dict)  # of the files, when they were last seen
