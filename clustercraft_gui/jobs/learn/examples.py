"""Reads the images to learn from, and pools their colours by fold and by mask value."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import mode

import numpy as np

from ...core.kmeans.histogram import NO_COLOURS, ColourCounts
from ...core.lenses.fitting import Sample
from ...core.lenses.lens import fit_axes
from ...core.model.axes import Axes
from ...core.model.recipe import Levels, Recipe
from ...core.model.text import shown
from ...core.runtime.errors import FileError
from ...core.runtime.parallel import in_parallel, spread
from ...core.runtime.progress import counting
from ...core.scoring.ground_truth import GroundTruth, TruthValue, ValueSet
from ...files.access import refusing
from ...files.images.levels import widest
from ...files.images.reading import read_picture
from ...files.sets.image_set import ImageSet
from ...files.truth.reading import read_truth
from ..segment.source import Source

FOLDS = 5
_IMAGES_FOR_AXES = 12


@dataclass
class Fold:
    """Pooled colours. Their number is bounded by the colour cube, not by the pixels read."""

    images: list[Path]
    by_value: dict[TruthValue | None, ColourCounts] = field(default_factory=lambda: defaultdict(lambda: NO_COLOURS))


@dataclass(frozen=True)
class Examples:
    images: list[Path]
    folds: list[Fold]
    values: ValueSet
    levels: Levels | None  # of all deep images
    pixels: float  # of a typical image
    notes: list[str]
    own_values: Sequence[tuple[TruthValue, ...]]  # of each image's mask
    axes: Axes | None  # on which the colours lie


def read_example(image: Path, found: ImageSet, levels: Levels | None) -> tuple[Source, GroundTruth | None]:
    picture = read_picture(image, levels)
    truth = read_truth(found.masks[image], picture) if found.masks else None
    return Source(picture, own_region=found.regions.get(image)), truth


def shared_axes(images: Sequence[Path], found: ImageSet, recipe: Recipe) -> Axes | None:
    """The axes of the recipe's lens, fitted on images from all over the set. No mask is looked at."""
    if recipe.axes or recipe.settings.by == "colour":
        return recipe.axes
    failures = []

    def sample_of(image: Path) -> Sample | None:
        try:
            source = Source(read_picture(image, recipe.levels), own_region=found.regions.get(image))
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


def pool_examples(images: Sequence[Path], found: ImageSet, recipe: Recipe) -> Examples:
    """A file that cannot be used is skipped with a note, unless none can."""
    count = min(FOLDS, len(images))
    folds, lock = [Fold(list(images[first::count])) for first in range(count)], threading.Lock()
    failures: dict[Path, FileError] = {}

    def add(index: int) -> tuple[tuple[TruthValue, ...], Levels | None, int] | None:
        try:
            source, truth = read_example(images[index], found, recipe.levels)
            with refusing("learn from", images[index]):
                counted = source.counted(recipe)
                parts = counted.colours_by_value(truth) if truth else [counted.colours]
        except FileError as error:
            failures[images[index]] = error.with_traceback(None)
            return None
        with lock:
            for value, colours in zip(truth.values if truth else [None], parts, strict=True):
                folds[index % count].by_value[value] += colours
        return truth.values if truth else (), counted.picture.levels, source.picture.width * source.picture.height

    read = in_parallel(counting(add, "Learning, 1 of 4: reading images", len(images)), range(len(images)))
    usable = [image for image in images if image not in failures]
    if not usable:
        raise failures[images[0]]
    values, own_levels, pixels = zip(*filter(None, read), strict=True)
    notes = [f"{shown(image)} skipped. {failures[image]}" for image in images if image in failures]
    for fold in folds:
        fold.images = [image for image in fold.images if image not in failures]
    if len(set(own_levels) - {None}) > 1 or not all(fold.images for fold in folds):
        again = pool_examples(usable, found, replace(recipe, levels=widest(own_levels)))
        return replace(again, notes=[*notes, *again.notes])
    return Examples(
        usable, folds, ValueSet(values), widest(own_levels), float(np.median(pixels)), notes, values, recipe.axes
    )
