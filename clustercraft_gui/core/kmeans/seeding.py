"""Chooses the centroids that a run starts from."""

from bisect import insort
from random import Random

import numpy as np

from ..lenses.colour import coordinates
from ..model.settings import Settings
from ..runtime.arrays import Matrix
from ..runtime.progress import checkpoint
from .assign import assign, nearest_distances
from .lloyd import shorten
from .tree import ColourTree


def random_pixels(tree: ColourTree, count: int, taken: Matrix, lightness: float, random: Random) -> Matrix:
    """Pixels that differ from each other and from `taken`; fewer than `count` if colours run out."""
    seen = {(x * lightness, y, z) for x, y, z in taken.tolist()}
    chosen: list[list[float]] = []
    drawn: list[tuple[int, int]] = []
    remaining = tree.pixels
    while len(chosen) < count and remaining:
        pixel = int(random.random() * remaining)
        for first, pixels in drawn:
            if pixel < first:
                break
            pixel += pixels
        colour = int(tree.running_counts.searchsorted(pixel, "right"))
        pixels = int(tree.colours.counts[colour])
        insort(drawn, (int(tree.running_counts[colour]) - pixels, pixels))
        remaining -= pixels
        x, y, z = tree.points[:, colour].tolist()
        if (x * lightness, y, z) not in seen:
            seen.add((x * lightness, y, z))
            chosen.append([x, y, z])
    return np.array(chosen, np.float64).reshape(-1, 3)


def plus_plus(tree: ColourTree, centroids: Matrix, k: int, lightness: float, random: Random) -> Matrix:
    """Adds pixels to `centroids`, each drawn in proportion to its squared distance from the others."""
    chosen = list(centroids)
    distances = nearest_distances(tree, centroids, lightness)
    while len(chosen) < k:
        checkpoint()
        odds = np.cumsum(distances * tree.colours.counts)
        colour = odds.searchsorted(random.random() * odds[-1], "right")
        chosen.append(tree.points[:, colour].astype(np.float64))
        shorten(tree.points, chosen[-1], lightness, distances)
    return np.array(chosen)


def starting_centroids(tree: ColourTree, settings: Settings, random: Random) -> tuple[Matrix, int]:
    """The locked colours, the given ones and then drawn ones; and how many were not drawn.

    There are fewer than k where the image has too few colours.
    """
    lightness = settings.lightness
    locks = coordinates(settings.locks, tree.space)
    drawn = random_pixels(tree, settings.k - len(locks), locks, lightness, random)
    k = len(locks) + len(drawn)
    given = np.concatenate([locks, coordinates(settings.starts[: settings.k - len(locks)], tree.space)])
    if len(given) > k:
        idle = assign(tree, given, lightness).pixels == 0
        idle[: len(locks)] = False
        given = given[np.sort(np.argsort(idle, kind="stable")[:k])]
    if len(given) == k:
        return given, k
    if settings.init == "kmeans++" or (settings.init == "auto" and settings.starts):
        return plus_plus(tree, given if len(given) else drawn[:1], k, lightness, random), len(given)
    if settings.starts:
        drawn = random_pixels(tree, k - len(given), given, lightness, random)
    return np.concatenate([given, drawn]), len(given)
