"""Notices an image whose colours are unlike those that a frozen recipe was learned from."""

import math
from collections.abc import Sequence

import numpy as np

from .arrays import Matrix
from .assign import Assignment
from .recipe import Seen
from .settings import Settings
from .spaces import squared_distances

# Colour differences, in hundredths of full scale, that no one would call another kind of image.
_SLIGHT_DISTANCE, _SLIGHT_SHIFT = 6, 10
_TIMES_FURTHER = 3
_SHIFT_IN_SPREADS = 1.25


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
    assignment: Assignment, centroids: Matrix, lightness: float, seen: Seen, parts: Sequence[int]
) -> tuple[float, float]:
    """How far the mean colour of each class has moved, and how widely its colours lay in learning."""
    weights, shares, numbers = np.array([lightness, 1, 1]), np.array(seen.shares) + 1e-9, np.array(parts)
    shift = spread = 0.0
    for part in set(parts):
        own = numbers == part
        if pixels := float(assignment.pixels[own].sum()):
            learned = np.average(centroids[own], axis=0, weights=shares[own])
            shift += pixels * (((assignment.sums[own].sum(axis=0) / pixels - learned) * weights) ** 2).sum()
            spread += pixels * np.average(
                (((centroids[own] - learned) * weights) ** 2).sum(axis=1), weights=shares[own]
            )
    total = assignment.pixels.sum()
    return math.sqrt(shift / total), math.sqrt(spread / total + seen.distance**2)


def unfamiliar(
    assignment: Assignment, centroids: Matrix, settings: Settings, seen: Seen | None, parts: Sequence[int]
) -> str:
    """Why the image is unlike those learned from, or nothing. `parts` is each centroid's class."""
    hundredth = 2.55 if settings.space == "rgb" else 1
    distance = distance_of(assignment)
    usual = seen.distance if seen else _usual_distance(centroids, settings.lightness)
    if distance > max(_TIMES_FURTHER * usual, usual + _SLIGHT_DISTANCE * hundredth):
        return f"its colours are far from those that were learned (distance {distance:.1f}, usually {usual:.1f})"
    if seen:
        # Many centroids cover the shadows too, so a dark photo can lie near them and still be wrong.
        shift, spread = _shift_and_spread(assignment, centroids, settings.lightness, seen, parts)
        if shift > max(_SHIFT_IN_SPREADS * spread, _SLIGHT_SHIFT * hundredth):
            return "its exposure or colour cast is far from that of the images that were learned from"
    return ""
