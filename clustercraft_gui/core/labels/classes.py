"""Keeps classes and edited colours in place while the clusters change."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from ..lenses.colour import coordinates, squared_distances
from ..model.colours import Colour, distinct_colour
from ..model.recipe import OTHER, Anchor, PixelClass, Recipe

# With no weight at all, an anchor could not tell its own grey from another.
_LEAST_LIGHTNESS = 0.05


def nearest(colours: Sequence[Colour], targets: Sequence[Colour], recipe: Recipe) -> list[int]:
    space = recipe.settings.working_space
    lightness = max(recipe.settings.lightness, _LEAST_LIGHTNESS) if space == "lab" else 1
    distances = squared_distances(coordinates(colours, space), coordinates(targets, space), lightness)
    return list(distances.argmin(axis=1).tolist())


@lru_cache(maxsize=4)  # every step of a run, and every image of a batch, asks the same
def nearest_anchors(recipe: Recipe, *clusters: Colour) -> list[Anchor]:
    """For each cluster colour, an anchor there with what the nearest anchor says."""
    if not recipe.anchors:
        return [Anchor(colour) for colour in clusters]
    indices = nearest(clusters, [anchor.colour for anchor in recipe.anchors], recipe)
    return [replace(recipe.anchors[index], colour=colour) for colour, index in zip(clusters, indices, strict=True)]


def edit_clusters(recipe: Recipe, clusters: Sequence[Colour], labels: Collection[int], **changes: Any) -> Recipe:
    """Sets `class_number` or `paint` for these clusters, and for the older anchors inside them.

    The other clusters are anchored as they are, or the edit would spread to them.
    """
    anchors = {anchor.colour: anchor for anchor in (*recipe.anchors, *nearest_anchors(recipe, *clusters))}
    homes = nearest(list(anchors), clusters, recipe)
    edited = (
        replace(anchor, **changes) if home in labels else anchor
        for anchor, home in zip(anchors.values(), homes, strict=True)
    )
    return replace(recipe, anchors=tuple(edited))


def add_class(recipe: Recipe, name: str | None = None) -> Recipe:
    classes = recipe.classes or (PixelClass(OTHER, distinct_colour(0)),)
    names, colours = {c.name.casefold() for c in classes}, {c.colour for c in classes}
    numbers = range(1, len(classes) + 2)
    name = name or next(f"class {number}" for number in numbers if f"class {number}" not in names)
    colour = next(distinct_colour(number) for number in numbers if distinct_colour(number) not in colours)
    return replace(recipe, classes=(*classes, PixelClass(name, colour)), validation=None)


def edit_class(recipe: Recipe, number: int, **changes: Any) -> Recipe:
    classes = list(recipe.classes)
    classes[number] = replace(classes[number], **changes)
    return replace(recipe, classes=tuple(classes))


def remove_class(recipe: Recipe, number: int) -> Recipe:
    """Its clusters return to class 0, which goes with the last other class."""
    classes = recipe.classes[:number] + recipe.classes[number + 1 :]
    new_numbers = [*range(number), 0, *range(number, len(classes))]
    anchors = (replace(anchor, class_number=new_numbers[anchor.class_number]) for anchor in recipe.anchors)
    return replace(recipe, classes=classes if len(classes) > 1 else (), anchors=tuple(anchors), validation=None)


def with_classes(
    recipe: Recipe, classes: Sequence[PixelClass], clusters: Sequence[Colour], numbers: Sequence[int]
) -> Recipe:
    """Replaces the classes, putting each cluster into the class of its number."""
    anchors = (
        replace(anchor, class_number=number)
        for anchor, number in zip(nearest_anchors(recipe, *clusters), numbers, strict=True)
    )
    return replace(recipe, classes=tuple(classes), anchors=tuple(anchors), validation=None)


def without_paint(recipe: Recipe) -> Recipe:
    return replace(recipe, anchors=tuple(replace(anchor, paint=None) for anchor in recipe.anchors))
