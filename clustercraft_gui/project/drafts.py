"""The three ways to start drawing a ground truth."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from ..core.model.colours import distinct_colour, to_hex
from ..core.model.drawing import Draft, Drawing, Ink
from ..core.model.recipe import PixelClass, Recipe
from ..core.runtime.errors import require
from ..core.scoring.ground_truth import BLACK, WHITE, GroundTruth
from ..core.scoring.meaning import truth_classes
from ..jobs.segment.result import Result

FIRST_CLASSES = (PixelClass("Background", "#58a6ff"), PixelClass("Object", "#ff7a1a"))


_NUMBER_OR_COLOUR = re.compile(r"1?\d?\d|2[0-4]\d|25[0-5]|#[0-9a-f]{6}")
_DARKEST_GREY = 32


def _ink_of_mask_value(own: PixelClass, value: str) -> Ink:
    if value.startswith("#"):
        return Ink(own.name, value, value)
    # Small numbers would all look black.
    return Ink(own.name, own.colour if 0 < int(value) < _DARKEST_GREY else to_hex([int(value)] * 3), value)


def _inks(classes: Sequence[PixelClass]) -> tuple[Ink, ...]:
    """Classes that were learned from masks keep the values of those. Any other two are black and white."""
    values = [own.truth or "" for own in classes]
    if len(set(values)) == len(values) and all(map(_NUMBER_OR_COLOUR.fullmatch, values)):
        return tuple(map(_ink_of_mask_value, classes, values, strict=True))
    if len(classes) == 2:
        return Ink(classes[0].name, BLACK, "0"), Ink(classes[1].name, WHITE, "255")
    return tuple(Ink(own.name, own.colour if number else BLACK, str(number)) for number, own in enumerate(classes))


def blank_draft(result: Result) -> Draft:
    return Draft(_inks(result.recipe.classes or FIRST_CLASSES), Drawing(result.picture.width, result.picture.height))


def draft_of_result(result: Result) -> Draft:
    """Of the classes or, if nothing has been put in them yet, of the clusters, with the largest as background."""
    classes, labels = result.recipe.classes, result.labelling.part_labels
    numbers = list(range(len(classes)))
    if not (classes and (result.recipe.anchors or result.painting)):
        numbers, labels = sorted(range(result.k), key=lambda label: -result.clusters[label].pixels), result.labels
        classes = tuple(PixelClass(f"cluster {label}", distinct_colour(place)) for place, label in enumerate(numbers))
    names = {number: own.name for number, own in zip(numbers[1:], classes[1:], strict=True)}
    return Draft(_inks(classes), Drawing.of(labels, names), from_result=True)


def inks_for(draft: Draft, recipe: Recipe) -> tuple[Ink, ...]:
    """A draft that was made of the classes also gets those that were added since."""
    inks = list(draft.inks)
    if {ink.name for ink in inks} <= set(recipe.class_names):
        for own in recipe.classes:
            if own.name not in (ink.name for ink in inks):
                value = next(str(number) for number in count(1) if all(ink.value != str(number) for ink in inks))
                inks.append(Ink(own.name, own.colour, value))
    return tuple(inks)


def draft_of_mask(truth: GroundTruth | None, recipe: Recipe) -> Draft:
    """It keeps the mask's own values, those that are ignored too, with the background first."""
    require(truth, "This photo has no mask.")
    assert truth
    background = {
        member for each in truth_classes(truth.values, recipe.truth) if each.background for member in each.members
    }
    order = sorted(range(len(truth.values)), key=lambda place: place not in background)
    inks = [Ink(own.name, own.colour, own.value, own.labelled) for own in (truth.values[place] for place in order)]
    names = [ink.name for ink in inks]
    inks = [replace(ink, name=f"{ink.name} ({ink.value})") if names.count(ink.name) > 1 else ink for ink in inks]
    drawing = Drawing.of(truth.raster, {place: ink.name for place, ink in zip(order[1:], inks[1:], strict=True)})
    if len(inks) == 1:  # an empty mask
        inks.append(Ink("0", BLACK, "0", False) if inks[0].value == "255" else Ink("255", WHITE, "255", False))
    return Draft(tuple(inks), drawing, truth.is_own_result)
