"""All that the user chose. Every edit makes a new recipe."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ..runtime.errors import require
from .axes import Axes, Classifier
from .band_numbers import check_bands
from .calibration import Scale
from .colours import PALETTES, Colour, check_colours
from .object_rules import ObjectRules
from .region import Region
from .settings import MAX_K, Settings, require_whole
from .text import one_line

MAX_SMOOTH = 200
MAX_MIN_SIZE = 10_000_000
MAX_CLASSES = 255
NONE = "none"
OTHER = "other"


@dataclass(frozen=True)
class PixelClass:
    """A named set of clusters. Class 0 holds the clusters that have no other."""

    name: str
    colour: Colour
    counted: bool = True  # in the total that shares are of
    truth: str | None = None  # the ground truth's value that it pairs with, NONE, or None to work it out

    def __post_init__(self) -> None:
        require(self.name.strip(), "A class needs a name.")
        require(self.name == one_line(self.name), "A class name must be one line of text.")
        check_colours(self.colour)


@dataclass(frozen=True)
class Anchor:
    """A cluster's colour when the user edited it. Each cluster follows its nearest anchor."""

    colour: Colour
    class_number: int = 0
    paint: Colour | None = None

    def __post_init__(self) -> None:
        check_colours(self.colour, self.paint or self.colour)


@dataclass(frozen=True)
class Cleanup:
    smooth: int = 0  # radius in pixels
    min_size: int = 0  # pixels

    def __post_init__(self) -> None:
        require_whole("The smoothing radius", self.smooth, 0, MAX_SMOOTH)
        require_whole("The minimum region size", self.min_size, 0, MAX_MIN_SIZE)

    def __bool__(self) -> bool:
        return self.smooth > 0 or self.min_size > 1


@dataclass(frozen=True)
class Merge:
    values: tuple[str, ...]
    name: str = ""


@dataclass(frozen=True)
class TruthRules:
    """What the values of a ground truth mean."""

    background: str | None = None  # a value, NONE, or None to work it out
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()  # values that would be ignored by convention
    merge: tuple[Merge, ...] = ()
    instances: bool | None = None  # whether the values number the objects of one class; None to work it out


@dataclass(frozen=True)
class Levels:
    """The values of a deep image that become 0 and 255."""

    black: float
    white: float
    chosen: bool = field(default=False, compare=False)  # by the user, so that they outlast a refit

    def __post_init__(self) -> None:
        require(-1e300 < self.black < self.white < 1e300, "The white level must be above the black level.")

    @classmethod
    def of_bits(cls, bits: int, *, chosen: bool = False) -> Levels:
        require_whole("The bit depth", bits, 1, 32)
        return cls(0.0, 2.0**bits - 1, chosen)


@dataclass(frozen=True)
class LearnedImage:
    """An image that a recipe was fitted or tuned on, known again by its content."""

    name: str
    size: int
    sha256: str
    taught_by: Literal["mask", "strokes"] | None = None  # "mask" if it had both


@dataclass(frozen=True)
class Validation:
    """The Jaccard of a learned recipe on images that were left out of its fit."""

    jaccard: float | None
    subject: str
    by_class: tuple[float | None, ...] = ()
    on_strokes: bool = False  # only painted pixels could be scored, and those are the easy ones
    on_own_results: bool = False  # some masks began as results of ours
    is_earlier: bool = False  # strokes have changed the recipe since

    def __post_init__(self) -> None:
        require(all(0 <= (each or 0) <= 1 for each in (self.jaccard, *self.by_class)), "A Jaccard is from 0 to 1.")


@dataclass(frozen=True)
class Seen:
    """How the pixels that the centroids were fitted on lay around them."""

    distance: float  # root mean square, from each pixel to its centroid
    shares: tuple[float, ...]  # of each centroid
    drift: float | None = None  # how far the classes' mean colours moved from image to image; None for one image

    def __post_init__(self) -> None:
        require(
            all(0 <= value < 1e4 for value in (self.distance, self.drift or 0, *self.shares)),
            "What a recipe has seen must be distances and shares from 0 up.",
        )


@dataclass(frozen=True)
class Recipe:
    """How to segment any image: k-means settings, classes, region, scale, clean-up, objects and mask values.

    It cannot be changed. Get one from `Result.frozen_recipe`, `learn` or `load_recipe`. Once it holds `centroids`
    it is *frozen*: it then assigns pixels without fitting, so that one colour has one class in every image.
    """

    settings: Settings = field(default_factory=Settings)
    palette: str = "own"
    classes: tuple[PixelClass, ...] = ()
    anchors: tuple[Anchor, ...] = ()
    region: Region | None = None
    scale: Scale | None = None
    cleanup: Cleanup = field(default_factory=Cleanup)
    truth: TruthRules = field(default_factory=TruthRules)
    levels: Levels | None = None
    centroids: tuple[tuple[float, float, float], ...] | None = None  # present once frozen
    learned_from: tuple[LearnedImage, ...] = ()
    seen: Seen | None = None
    axes: Axes | None = None  # of a lens other than colour; present once frozen, or once clusters have been edited
    shown_bands: tuple[int, int, int] | None = None  # as red, green and blue; None for the file's own choice
    validation: Validation | None = None
    objects: ObjectRules | None = None  # with these, a batch counts objects
    tuned_on: tuple[LearnedImage, ...] = ()  # whose masks chose settings or classes, and so flatter their own score

    def __post_init__(self) -> None:
        require(self.palette in PALETTES, f"The palette must be one of {', '.join(PALETTES)}.")
        require(len(self.classes) <= MAX_CLASSES, f"There can be at most {MAX_CLASSES} classes.")
        names = {pixel_class.name.casefold() for pixel_class in self.classes}
        require(len(names) == len(self.classes), "Two classes cannot have the same name.")
        require(
            all(0 <= anchor.class_number < max(1, len(self.classes)) for anchor in self.anchors),
            "An anchor belongs to a class that does not exist.",
        )
        require(
            self.validation is None or len(self.validation.by_class) in (0, len(self.classes)),
            "A validation needs one score for each class.",
        )
        check_bands(self.shown_bands or ())
        if self.settings.by == "colour":
            require(self.axes is None, "The colour lens has no axes.")
        else:
            require(
                self.axes or not (self.frozen or self.anchors), "Centroids and anchors need the axes of their lens."
            )
        if self.centroids is not None:
            require(
                max(1, len(self.settings.locks)) <= len(self.centroids) <= MAX_K,
                f"A fitted recipe needs 1 to {MAX_K} centroids, one for each lock among them.",
            )
            require(
                all(abs(value) <= 1000 for centroid in self.centroids for value in centroid),
                "A centroid lies outside the colour space.",
            )
            require(
                self.seen is None or len(self.seen.shares) == len(self.centroids),
                "What a recipe has seen needs one share for each centroid.",
            )

    @property
    def frozen(self) -> bool:
        return self.centroids is not None

    @property
    def class_anchors(self) -> dict[Colour, int]:
        """What decides each cluster's class: the anchors without their paint."""
        return {anchor.colour: anchor.class_number for anchor in self.anchors} if self.classes else {}

    @property
    def class_names(self) -> tuple[str, ...]:
        return tuple(own.name for own in self.classes)

    @property
    def part_names(self) -> list[str]:
        """Those of the classes or, without classes, of the clusters."""
        count = len(self.centroids) if self.centroids else self.settings.k
        return list(self.class_names) or [f"cluster {label}" for label in range(count)]

    @property
    def classifier(self) -> Classifier | None:
        """That of a learned lens."""
        return self.axes.classifier if self.axes else None

    @property
    def is_taught(self) -> bool:
        """Whether masks or strokes gave the clusters their classes. There are then too many to be worth a list."""
        return self.frozen and bool(
            self.classes and (self.validation or any(each.taught_by for each in self.learned_from))
        )

    @property
    def _decides_score(self) -> object:
        shown_bands = None if self.settings.by == "bands" else self.shown_bands
        labelling = self.centroids, self.axes, shown_bands, self.levels, self.class_anchors, self.cleanup, self.region
        is_of_masks = not (self.validation and self.validation.on_strokes)
        return labelling, is_of_masks and ([own.truth for own in self.classes], self.truth)

    def edited_from(self, earlier: Recipe) -> Recipe:
        """A validation lasts through renaming and recolouring, but not once the recipe labels differently."""
        is_outdated = self.validation is earlier.validation and self._decides_score != earlier._decides_score
        return replace(self, validation=None) if self.validation and is_outdated else self

    @property
    def _chosen_levels(self) -> Levels | None:
        return self.levels if self.levels and self.levels.chosen else None

    def with_settings(self, **changes: Any) -> Recipe:
        """The recipe with other settings, to be fitted anew. All that the old fit brought goes with it.

        Classes and picked colours are places on the lens's axes. They keep those axes, and are lost with the lens.
        """
        unpicked = replace(self.settings, **{"locks": (), "starts": (), **changes})
        if unpicked.lens_choice != self.settings.lens_choice:
            return replace(self._without_edits(), settings=unpicked)
        settings = replace(self.settings, **changes)
        recipe = replace(
            self,
            settings=settings,
            levels=self._chosen_levels,
            centroids=None,
            learned_from=(),
            seen=None,
            validation=None,
        )
        return recipe if recipe.has_edits else replace(recipe, anchors=(), axes=None)

    def tuned_with(self, image: LearnedImage) -> Recipe:
        return self if image in self.tuned_on else replace(self, tuned_on=(*self.tuned_on, image))

    def with_shown_bands(self, numbers: tuple[int, int, int]) -> Recipe:
        """Every lens but bands sees what is shown, so for those this is like another lens."""
        if numbers == self.shown_bands:
            return self
        recipe = self if self.settings.by == "bands" else self._without_edits()
        return replace(recipe, shown_bands=numbers, levels=self._chosen_levels)

    @property
    def has_edits(self) -> bool:
        """Whether it has classes, recoloured clusters or picked colours, all of which hold under one lens only."""
        is_painted = any(anchor.paint for anchor in self.anchors)
        return bool(self.classes or is_painted or self.settings.locks or self.settings.starts)

    def _without_edits(self) -> Recipe:
        return replace(self, classes=(), anchors=(), validation=None, tuned_on=()).with_settings(locks=(), starts=())

    def with_picked(self, colours: Sequence[Colour], *, locked: bool) -> Recipe:
        """Adds locked or starting colours, raising k if they need the room."""
        locks, starts = self.settings.locks, self.settings.starts
        if locked:
            locks, starts = tuple(dict.fromkeys((*locks, *colours))), tuple(c for c in starts if c not in colours)
        else:
            locks, starts = tuple(c for c in locks if c not in colours), tuple(dict.fromkeys((*starts, *colours)))
        require(len(locks) + len(starts) <= MAX_K, f"At most {MAX_K} colours can be given.")
        return self.with_settings(locks=locks, starts=starts, k=max(self.settings.k, len(locks) + len(starts)))
