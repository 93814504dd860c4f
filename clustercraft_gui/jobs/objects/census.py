"""All the objects of one image: their counts, their table, and how they match a mask's."""

from dataclasses import dataclass

import numpy as np

from ...core.scoring.metrics import Score
from ..segment.frame import Frame
from .finding import all_objects
from .matching import Matcher, Matches
from .table import ObjectTable, matrix_of


@dataclass(frozen=True, eq=False)
class Census:
    counts: tuple[int, ...]  # of each class or cluster
    shares_inside: tuple[float | None, ...]  # for each inner class, its share of the objects that hold it
    table: ObjectTable
    matches: Matches | None


def take_census(frame: Frame) -> Census:
    recipe, matcher = frame.recipe, Matcher(frame) if frame.truth else None
    matrices, shares = {}, dict[str, float]()
    for objects in all_objects(frame):
        matrices[objects.part] = matrix_of(objects, recipe)
        if len(objects):
            shares |= {name: int(held.pixels.sum()) / int(objects.pixels.sum()) for name, held in objects.held.items()}
        if matcher:
            matcher.add(objects)
    return Census(
        tuple(len(matrices.get(number, ())) for number in range(len(recipe.part_names))),
        tuple(shares.get(inner) for inner, _ in (recipe.objects.inside if recipe.objects else ())),
        ObjectTable(recipe, np.concatenate([matrices[number] for number in sorted(matrices)]), frame.unit),
        matcher.matches if matcher else None,
    )


def matches_of(frame: Frame, score: Score | None = None) -> Matches:
    """The census's matches alone, which spares measuring the shapes."""
    matcher = Matcher(frame, score)
    for objects in all_objects(frame):
        matcher.add(objects)
    return matcher.matches
