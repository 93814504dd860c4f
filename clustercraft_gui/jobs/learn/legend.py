"""The classes to be learned, and which of them each value of a mask and each stroke stands for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from ...core.model.recipe import NONE, PixelClass, Recipe, TruthRules
from ...core.model.text import shown
from ...core.runtime.arrays import CountMatrix, Raster
from ...core.runtime.errors import FileError
from ...core.runtime.parallel import in_parallel, spread
from ...core.runtime.progress import counting
from ...core.scoring.ground_truth import OWN_RESULT, TruthValue, ValueSet
from ...core.scoring.meaning import TruthClass, conventions, inverted_masks, settled_rules, truth_classes, unused_rules
from ...core.scoring.metrics import as_classes, score
from ...files.images.reading import read_picture
from ...files.sets.image_set import ImageSet
from ...files.truth.reading import read_truth
from ..segment.result import derive
from ..segment.source import Source

_IMAGES_FOR_PAIRING = 6


@dataclass(frozen=True, eq=False)
class Legend:
    classes: tuple[PixelClass, ...]
    scored: tuple[TruthClass, ...]  # those that may have examples; the one member of each is its class number
    rules: TruthRules
    values: ValueSet | None = None  # of the masks
    marks_of_values: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()

    def marks(self, image: Path, found: ImageSet, source: Source) -> Raster:
        """Each pixel's class number plus one, or 0 where it is not known. Strokes lie over the mask."""
        picture, names = source.picture, [own.name for own in self.classes]
        strokes = found.strokes.get(image)
        painted = strokes.raster(names, picture.width, picture.height) if strokes else None
        if self.values is None or image not in found.masks:
            assert painted is not None
            return painted
        truth = read_truth(found.masks[image], picture)
        columns = self.values.columns_of(truth.values)
        masked = np.array(self.marks_of_values, np.uint8)[columns][truth.raster]
        return masked if painted is None else np.where(painted > 0, painted, masked)


def marks_on(image: Path, found: ImageSet) -> Literal["mask", "strokes"]:
    return "mask" if image in found.masks else "strokes"


def _painted_class(own: PixelClass, number: int) -> TruthClass:
    return TruthClass(own.name, own.name, own.colour, (number,), (own.name,), frozenset(), background=number == 0)


def legend_of_classes(found: ImageSet, recipe: Recipe, values: ValueSet | None = None) -> Legend:
    """The classes are the recipe's. Of the masks' `values`, one that pairs with none of them is class 0."""
    marks = [0] * len(values.values) if values else []
    for meaning in truth_classes(values.values, recipe.truth) if values else ():
        number = next((number for number, own in enumerate(recipe.classes) if own.truth in meaning.aliases), 0)
        for member in () if meaning.ignored else meaning.members:
            marks[member] = number + 1
    painted = found.painted_classes
    scored = (
        _painted_class(own, number)
        for number, own in enumerate(recipe.classes)
        if own.name in painted or number + 1 in marks
    )
    return Legend(recipe.classes, tuple(scored), recipe.truth, values, tuple(marks))


def _overlap_of(recipe: Recipe, found: ImageSet, images: Sequence[Path], values: ValueSet) -> CountMatrix:
    """(the recipe's classes, values) pixel counts on a few of the images."""

    def count(image: Path) -> CountMatrix:
        try:
            picture = read_picture(image, recipe.levels)
            truth = read_truth(found.masks[image], picture)
            result = derive(Source(picture, own_region=found.regions.get(image)), recipe, truth)
            assert result.comparison
            return values.widen(result.comparison.overlap, truth.values)
        except FileError:
            return np.zeros((len(recipe.classes), len(values.values)), np.int64)

    chosen = spread(images, _IMAGES_FOR_PAIRING)
    return np.asarray(
        np.sum(in_parallel(counting(count, "Learning: pairing the classes", len(chosen)), chosen), axis=0)
    )


def _with_users_names(
    classes: list[PixelClass],
    overlap: CountMatrix,
    scored: Sequence[TruthClass],
    own: Sequence[PixelClass],
    painted: set[str],
) -> list[PixelClass]:
    """The masks' classes keep the names, colours and totals of the user's classes that they pair with."""
    rows = {row.truth.key: row for row in score(overlap, scored, own).rows}

    def namesake(each: PixelClass) -> PixelClass:
        """Classes that the masks lack pair with the background, and must not lend it their name."""
        row = rows.get(each.truth or "")
        if row is None:
            return each
        shared, aliases = overlap[:, list(row.truth.members)].sum(axis=1), row.truth.aliases

        def claim(label: int) -> tuple[bool, bool, int, int]:
            """Class 0 merely holds what is left over, so it yields to one that covers much of the same."""
            covers = int(shared[label]) * (4 if label else 1)
            return own[label].name in painted, own[label].truth in aliases, covers, -label

        return replace(own[max(row.labels, key=claim)], truth=each.truth) if row.labels else each

    named = list(map(namesake, classes))
    return named if len({each.name.casefold() for each in named}) == len(named) else classes


@dataclass(frozen=True)
class _Masks:
    values: dict[Path, tuple[TruthValue, ...]]  # of each that could be read
    failures: dict[Path, FileError]
    has_own_results: bool


def _read_masks(found: ImageSet, recipe: Recipe) -> _Masks:
    failures: dict[Path, FileError] = {}
    own_results = set()

    def values_of(image: Path) -> tuple[TruthValue, ...]:
        try:
            truth = read_truth(found.masks[image], read_picture(image, recipe.levels))
        except FileError as error:
            failures[image] = error.with_traceback(None)
            return ()
        own_results.add(truth.is_own_result)
        return truth.values

    images = [image for image in found.images if image in found.masks]
    read = in_parallel(counting(values_of, "Learning: reading the masks", len(images)), images)
    return _Masks({image: own for image, own in zip(images, read, strict=True) if own}, failures, any(own_results))


def values_of_masks(found: ImageSet, recipe: Recipe) -> ValueSet:
    return ValueSet(_read_masks(found, recipe).values.values())


def legend_of_masks(found: ImageSet, recipe: Recipe) -> tuple[Legend, dict[Path, FileError]]:
    """The classes are those of the masks, and any others that are painted. Also, the masks that cannot be used."""
    masks = _read_masks(found, recipe)
    by_image, failures = masks.values, masks.failures
    if not by_image:
        raise failures[min(failures)]
    values, rules, painted = ValueSet(by_image.values()), recipe.truth, found.painted_classes
    meanings = truth_classes(values.values, rules)
    overlap = np.zeros((len(recipe.classes), len(values.values)), np.int64)
    classes = as_classes(score(overlap[:0], meanings))[0]
    counted = [each for each in meanings if not each.ignored]
    if recipe.classes:
        if not all(any(own.truth in each.aliases for own in recipe.classes) for each in counted):
            overlap = _overlap_of(recipe, found, list(by_image), values)
        classes = _with_users_names(classes, overlap, meanings, recipe.classes, painted)
    marks, scored = [0] * len(values.values), []
    for each in counted:
        number = [own.truth for own in classes].index(each.key, 0 if each.background else 1)
        scored.append(replace(each, members=(number,)))
        for member in each.members:
            marks[member] = number + 1
    in_use = {name for painting in found.paintings.values() for drawing in painting.drawings for name in drawing.names}
    for own in recipe.classes:
        if own.name in in_use and own.name.casefold() not in (each.name.casefold() for each in classes):
            scored += [_painted_class(own, len(classes))] if own.name in painted else []
            classes.append(own)
    notes = [*unused_rules(values.values, rules), *conventions(values.values, rules)]
    notes += inverted_masks({shown(image): own for image, own in by_image.items()}, values.values, rules)[1]
    kept = {each.name for each in classes}
    lost = [own for own in recipe.classes if own.truth not in (None, NONE) and own.name not in kept]
    notes += [f"these masks have no “{own.name}”, so that class is gone" for own in lost]
    notes += [OWN_RESULT] if masks.has_own_results else []
    return Legend(tuple(classes), tuple(scored), settled_rules(meanings), values, tuple(marks), tuple(notes)), failures
