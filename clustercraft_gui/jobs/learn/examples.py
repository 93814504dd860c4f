"""Reads the images to learn from, and pools what lies under their marks, fold by fold."""

import math
import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import mode

import numpy as np

from ...core.kmeans.histogram import NO_COLOURS, ColourCounts, count_colours
from ...core.labels.counting import cross_count
from ...core.lenses.fitting import Sample
from ...core.lenses.learned.samples import MarkedRows, marked_rows, scattered, unmarked_rows
from ...core.lenses.lens import fit_axes
from ...core.model.axes import Axes
from ...core.model.recipe import Levels, Recipe
from ...core.model.settings import Lens
from ...core.runtime.errors import FileError
from ...core.runtime.parallel import in_parallel, spread
from ...core.runtime.progress import counting
from ...files.access import refusing
from ...files.images.levels import widest
from ...files.images.reading import read_picture
from ...files.sets.image_set import ImageSet
from ..segment.source import Source
from .legend import Legend

FOLDS = 5
_IMAGES_FOR_AXES = 12
_ROWS, _MOST_ROWS_PER_CLASS = 72_000, 3000
_IMAGES_TO_GUESS_ON = 4
_SCATTERED_PIXELS = 20_000


@dataclass(frozen=True)
class Quota:
    """How much is kept of an image, so that memory does not grow with their number."""

    rows_per_class: int
    may_guess: bool

    @classmethod
    def of(cls, place: int, images: int, classes: int) -> Quota:
        """It halves in steps, so that one more painted image seldom outdates what was kept of the others."""
        rows = _ROWS // max(1, classes) >> math.ceil(math.log2(images))
        return cls(min(max(rows, 2), _MOST_ROWS_PER_CLASS), place < _IMAGES_TO_GUESS_ON)


@dataclass(frozen=True, eq=False)
class Example:
    """What one image teaches."""

    colours: dict[int, ColourCounts]  # by class; without marks, all are of class 0
    unmarked: ColourCounts  # from all over an image with few marks, to know it again by
    rows: dict[Lens, MarkedRows]
    levels: Levels | None
    pixels: int
    is_sparse: bool  # it has strokes and no mask, and most of it is unmarked


@dataclass
class Fold:
    """Pooled examples. The number of colours is bounded by the colour cube, not by the pixels read."""

    images: list[Path] = field(default_factory=list)
    colours: dict[int, ColourCounts] = field(default_factory=lambda: defaultdict(lambda: NO_COLOURS))
    unmarked: ColourCounts = NO_COLOURS
    rows: dict[int, dict[Lens, MarkedRows]] = field(default_factory=dict)  # by the image's place in the set

    @classmethod
    def of(cls, image: Path, place: int, example: Example) -> Fold:
        fold = cls([image])
        fold.add(place, example)
        return fold

    def add(self, place: int, example: Example) -> None:
        for number, colours in example.colours.items():
            self.colours[number] += colours
        self.unmarked += example.unmarked
        self.rows[place] = example.rows


@dataclass(frozen=True)
class Examples:
    folds: list[Fold]
    levels: Levels | None  # of all deep images
    pixels: float  # of a typical image
    are_sparse: bool  # all of them

    @classmethod
    def of(cls, folds: list[Fold], examples: Sequence[Example]) -> Examples:
        levels, pixels = widest([each.levels for each in examples]), np.median([each.pixels for each in examples])
        return cls(folds, levels, float(pixels), all(each.is_sparse for each in examples))


def rows_of(folds: Iterable[Fold], lens: Lens) -> list[MarkedRows]:
    """In the order of the images."""
    by_place = {place: own[lens] for fold in folds for place, own in fold.rows.items() if lens in own}
    return [by_place[place] for place in sorted(by_place)]


def with_other_bands(examples: Mapping[Path, Example]) -> dict[Path, FileError]:
    """The images that cannot be learned together with most of the rest."""
    counts = {image: each.rows["bands"].rows.shape[1] for image, each in examples.items() if "bands" in each.rows}
    usual = mode(counts.values()) if counts else 0
    return {
        image: FileError(f"It has {count} bands, and most have {usual}.")
        for image, count in counts.items()
        if count != usual
    }


def source_of(image: Path, found: ImageSet, levels: Levels | None) -> Source:
    return Source(read_picture(image, levels), own_region=found.regions.get(image))


def under(lens: Lens, recipe: Recipe) -> Recipe:
    """The recipe, unfitted and without classes, under this lens. Picked colours hold only under colour."""
    bare = replace(recipe, classes=(), anchors=(), validation=None)
    changed = bare.with_settings(by=lens) if lens == "colour" else bare.with_settings(by=lens, locks=(), starts=())
    return replace(changed, levels=recipe.levels)


def marked_example(
    image: Path, source: Source, found: ImageSet, recipe: Recipe, legend: Legend, lenses: Collection[Lens], quota: Quota
) -> Example:
    marks = legend.marks(image, found, source)
    scenes = {lens: source.scene(under(lens, recipe)) for lens in lenses}
    colours, unmarked, is_sparse = {}, NO_COLOURS, False
    rows: dict[Lens, MarkedRows] = {}
    for lens, scene in scenes.items():
        pixels, valid = scene.picture.pixels, scene.valid
        own = marks if valid is None else marks * valid
        counts = cross_count(own, None, valid)[:, 0].tolist()
        by_class = {mark - 1: count for mark, count in enumerate(counts) if mark and count}
        is_sparse = image not in found.masks and 2 * counts[0] > sum(counts)
        if lens == "colour":
            colours = {number: count_colours(pixels, own, number + 1) for number in by_class}
            if is_sparse:
                places = scattered((len(own), own.shape[1]), valid, _SCATTERED_PIXELS)
                unmarked = count_colours(pixels.reshape(-1, 1, 3)[places]) if len(places) else NO_COLOURS
        elif by_class:
            others = unmarked_rows(scene.inputs, valid) if is_sparse and quota.may_guess else None
            rows[lens] = replace(marked_rows(scene.inputs, own, by_class, quota.rows_per_class), unmarked=others)
    return Example(colours, unmarked, rows, scene.picture.levels, marks.size, is_sparse)


def _unmarked_example(source: Source, recipe: Recipe) -> Example:
    counted = source.counted(recipe)
    picture = counted.picture
    return Example({0: counted.colours}, NO_COLOURS, {}, picture.levels, picture.width * picture.height, False)


def shared_axes(images: Sequence[Path], found: ImageSet, recipe: Recipe) -> Axes | None:
    """The axes of the recipe's lens, fitted on images from all over the set. For learning without marks."""
    if recipe.axes or recipe.settings.by == "colour":
        return recipe.axes
    failures = []

    def sample_of(image: Path) -> Sample | None:
        try:
            source = source_of(image, found, recipe.levels)
            with refusing("learn from", image):
                return source.scene(recipe).features.sample
        except FileError as error:
            failures.append(error.with_traceback(None))
            return None

    chosen = spread(images, _IMAGES_FOR_AXES)
    samples = list(filter(None, in_parallel(counting(sample_of, "Learning: fitting the lens", len(chosen)), chosen)))
    if not samples:
        raise failures[0]
    # An image with another number of bands is skipped later, with a note.
    usual = mode(sample.values.shape[1] for sample in samples)
    return fit_axes(recipe.settings.by, [sample for sample in samples if sample.values.shape[1] == usual])


def pool_examples(
    images: Sequence[Path], found: ImageSet, recipe: Recipe, legend: Legend | None, lenses: Collection[Lens]
) -> tuple[Examples, dict[Path, FileError]]:
    """With the images that cannot be used, unless that is all of them."""
    count = min(FOLDS, len(images))
    folds, lock = [Fold(list(images[first::count])) for first in range(count)], threading.Lock()
    failures: dict[Path, FileError] = {}

    def add(place: int) -> Example | None:
        image = images[place]
        try:
            source = source_of(image, found, recipe.levels)
            with refusing("learn from", image):
                if legend:
                    quota = Quota.of(place, len(images), len(legend.scored))
                    example = marked_example(image, source, found, recipe, legend, lenses, quota)
                else:
                    example = _unmarked_example(source, recipe)
        except FileError as error:
            failures[image] = error.with_traceback(None)
            return None
        with lock:
            folds[place % count].add(place, example)
        return replace(example, colours={}, unmarked=NO_COLOURS)

    added = in_parallel(counting(add, "Learning: reading the images", len(images)), range(len(images)))
    read = {image: example for image, example in zip(images, added, strict=True) if example}
    odd = with_other_bands(read)
    failures |= odd
    usable = [image for image in images if image not in failures]
    if not usable:
        raise failures[images[0]]
    for fold in folds:
        fold.images = [image for image in fold.images if image not in failures]
    examples = Examples.of(folds, [read[image] for image in usable])
    if odd or len({each.levels for each in read.values()} - {None}) > 1 or not all(fold.images for fold in folds):
        again, more = pool_examples(usable, found, replace(recipe, levels=examples.levels), legend, lenses)
        return again, failures | more
    return examples, failures
