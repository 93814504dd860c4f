"""Fits k-means on an image's distinct colours, weighted by their pixel counts."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from random import Random

import numpy as np

from ..lenses.colour import brightness, to_srgb
from ..model.colours import Colour, to_hex, to_rgb
from ..model.settings import Settings
from ..runtime.arrays import Matrix, MatrixOut, read_only
from ..runtime.progress import checkpoint
from .assign import Assignment, assign, nearest_distances
from .lloyd import move_to_farthest, move_to_means
from .run import Run, Step
from .search import largest_move, search
from .seeding import starting_centroids
from .tree import ColourTree


def _assign_without_empties(tree: ColourTree, centroids: MatrixOut, settings: Settings) -> Assignment:
    """Moves each free centroid that gets no pixel to the farthest colour, in place."""
    locked, lightness = len(settings.locks), settings.lightness
    while True:
        assignment = assign(tree, centroids, lightness)
        if assignment.pixels[locked:].all():
            return assignment
        distances = nearest_distances(tree, centroids, lightness)
        for label in locked + np.flatnonzero(assignment.pixels[locked:] == 0):
            checkpoint()
            move_to_farthest(tree.points, lightness, distances, centroids[label])


def _iterate(tree: ColourTree, start: Matrix, settings: Settings, random: Random) -> Iterator[Step]:
    locked = len(settings.locks)
    searching = settings.init == "auto" and not settings.starts and len(start) > max(locked, 1)
    if searching:
        for step in search(tree, start, settings, random):
            yield step
            start = step.centroids
    centroids = start.copy()
    assignment = _assign_without_empties(tree, centroids, settings)
    if not searching:
        yield Step(centroids, assignment.inertia, 0.0, "start")
    for _ in range(settings.max_iter):
        previous, centroids = centroids, centroids.copy()
        move_to_means(assignment.sums, locked, centroids)
        assignment = _assign_without_empties(tree, centroids, settings)
        move = largest_move(previous, centroids, settings)
        yield Step(centroids, assignment.inertia, move, "exact")
        if move <= settings.tol:
            return


def _effective(tree: ColourTree, settings: Settings) -> tuple[Settings, list[str]]:
    if settings.lightness == 1:
        return settings, []
    if settings.working_space == "rgb":
        return replace(settings, lightness=1.0), []
    if tree.colours.is_grey:
        return replace(settings, lightness=1.0), ["the image is grey, so lightness counts in full"]
    # Much smaller weights would underflow when squared.
    return replace(settings, lightness=round(settings.lightness, 6)), []


def fit(tree: ColourTree, settings: Settings, on_step: Callable[[Step], object] | None = None) -> Run:
    """Runs k-means, calling `on_step` for each step as it is made.

    Only the finished run has the final numbering: locked and given colours, then dark to light.
    """
    settings, notes = _effective(tree, settings)
    random = Random(settings.seed)
    start, given = starting_centroids(tree, settings, random)
    if len(start) < settings.k:
        found = len(start) - len(settings.locks)
        colours = "one colour" if found == 1 else f"{found} colours"
        besides = " besides the locked ones" if settings.locks else ""
        subject = "the image" if settings.by == "colour" else "the lens's picture"
        notes.append(f"{subject} has only {colours}{besides}, so k is {len(start)}")
    steps = []
    for step in _iterate(tree, start, settings, random):
        checkpoint()
        steps.append(step)
        if on_step:
            on_step(step)
    free = given + np.argsort(brightness(steps[-1].centroids[given:], tree.space), kind="stable")
    order = np.concatenate([np.arange(given), free])
    steps = [Step(step.centroids[order], step.inertia, step.move, step.phase) for step in steps]
    if steps[-1].move > 0:
        # Ties go to the lowest label, so renumbering can take a cluster's only colours.
        _assign_without_empties(tree, steps[-1].centroids, settings)
    for step in steps:
        read_only(step.centroids)
    return Run(tuple(steps), settings, tuple(notes))


def frozen_run(tree: ColourTree, centroids: Matrix, settings: Settings) -> Run:
    """A run of one step that keeps the given centroids."""
    if settings.working_space == "rgb":
        settings = replace(settings, lightness=1.0)
    inertia = assign(tree, centroids, settings.lightness).inertia
    return Run((Step(read_only(centroids), inertia, 0.0, "start"),), settings, frozen=True)


def srgb_centroids(centroids: Matrix, settings: Settings) -> Matrix:
    """Locked colours come back exactly, not through the colour space."""
    srgb = to_srgb(centroids, settings.working_space)
    for label, lock in enumerate(settings.locks):
        srgb[label] = to_rgb(lock)
    return srgb


def centroid_colours(centroids: Matrix, settings: Settings) -> list[Colour]:
    """Under a lens other than colour, they are colours of the lens's picture."""
    return [to_hex(rgb) for rgb in srgb_centroids(centroids, settings).tolist()]
