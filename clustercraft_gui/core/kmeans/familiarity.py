"""Notices an image whose colours are unlike those that a frozen recipe was learned from."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from ..lenses.colour import squared_distances
from ..model.recipe import Seen
from ..model.settings import Settings
from ..runtime.arrays import Matrix
from .assign import Assignment

# Colour differences, in hundredths of full scale, that no one would call another kind of image.
_SLIGHT_DISTANCE, _SLIGHT_SHIFT = 6, 5
_TIMES_FURTHER = 3


def distance_of(assignment: Assignment) -> float:
    """The root mean square, from each pixel to its centroid."""
    return math.sqrt(assignment.inertia / assignment.pixels.sum())


def seen_in(assignment: Assignment) -> Seen:
    shares = (assignment.pixels / assignment.pixels.sum()).round(6)
    return Seen(round(distance_of(assignment), 4), tuple(shares.tolist()))


def _usual_distance(centroids: Matrix, lightness: float) -> float:
    """For a recipe that does not record it: pixels lie about half way to the next centroid."""
    if len(centroids) == 1:
        return math.inf
    gaps = np.sort(squared_distances(centroids, centroids, lightness), axis=1)[:, 1]
    return float(np.median(np.sqrt(gaps))) / 2


def _shift_and_spread(
    assignment: Assignment, centroids: Matrix, seen: Seen, parts: Sequence[int]
) -> tuple[float, float]:
    """How far the mean colour of each class has moved, and how widely its colours lay in learning.

    Lightness counts in full: with little weight it moves no label itself, but exposure changes chroma too.
    """
    members = np.arange(max(parts) + 1)[:, None] == np.array(parts)  # (classes, centroids)
    weights = members * (np.array(seen.shares) + 1e-9)
    weights /= weights.sum(axis=1, keepdims=True).clip(1e-12)
    learned, pixels = weights @ centroids, members @ assignment.pixels
    shifts = ((members @ assignment.sums[:, :3] / pixels.clip(1)[:, None] - learned) ** 2).sum(axis=1)
    spreads = weights @ ((centroids - learned[list(parts)]) ** 2).sum(axis=1)
    return math.sqrt(pixels @ shifts / pixels.sum()), math.sqrt(pixels @ spreads / pixels.sum() + seen.distance**2)


def with_drift(seen: Seen, groups: Sequence[tuple[Assignment, int]], centroids: Matrix, parts: Sequence[int]) -> Seen:
    """`groups` are the pooled images that were learned from, each with its number of images."""
    if len(groups) < 2:
        return seen
    # Pooling n images averages their differences down by the root of n.
    squares = [count * _shift_and_spread(own, centroids, seen, parts)[0] ** 2 for own, count in groups]
    return replace(seen, drift=round(math.sqrt(fmean(squares)), 4))


def unfamiliar(
    assignment: Assignment, centroids: Matrix, settings: Settings, seen: Seen | None, parts: Sequence[int]
) -> str:
    """Why the image is unlike those learned from, or nothing. `parts` is each centroid's class."""
    hundredth = 2.55 if settings.working_space == "rgb" else 1
    distance, is_colour = distance_of(assignment), settings.by == "colour"
    usual = seen.distance if seen else _usual_distance(centroids, settings.lightness)
    if distance > max(_TIMES_FURTHER * usual, usual + _SLIGHT_DISTANCE * hundredth):
        subject = (
            "its colours are far from those that were" if is_colour else f"by {settings.by}, it is far from what was"
        )
        return f"{subject} learned (distance {distance:.1f}, usually {usual:.1f})"
    if seen is None:
        return ""
    # Many centroids cover the shadows too, so a dark photo can lie near them and still be wrong.
    shift, spread = _shift_and_spread(assignment, centroids, seen, parts)
    drift = spread / 2 if seen.drift is None else seen.drift
    if shift > max(2 * drift, spread / 3) + _SLIGHT_SHIFT * hundredth:
        if not is_colour:
            return f"by {settings.by}, it has drifted from the images that were learned from"
        return "its exposure or colour cast is far from that of the images that were learned from"
    return ""
