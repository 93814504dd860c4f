"""Tells a mask that numbers each object from one that numbers classes."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..runtime.arrays import Matrix, Pixels, Raster, read_only
from .ground_truth import MAX_VALUES, NO_DATA, OBJECTS, TRANSPARENT, VOID, GroundTruth, TruthValue
from .tally import Layout, Tally, lay_out

_MANY = 24  # more values than this, each in one piece, are hardly ever classes
_SAMPLED_PIXELS = 1 << 18


def _mean_colours(raster: Raster, pixels: Pixels, values: int) -> Matrix:
    """(values, 3), and not a number for a value too small to be sampled."""
    step = max(1, math.isqrt(raster.size // _SAMPLED_PIXELS))
    marks, colours = raster[::step, ::step].ravel(), pixels[::step, ::step].reshape(-1, 3)
    sums = np.stack([np.bincount(marks, colours[:, channel], values) for channel in range(3)], axis=1)
    with np.errstate(invalid="ignore"):
        return np.asarray(sums / np.bincount(marks, minlength=values)[:, None])


def _look_alike(truth: GroundTruth, objects: list[int], blank: int, pixels: Pixels) -> bool:
    """Whether the objects differ much less from each other than from the background.

    The more there are, the less likely they are classes, and so the more they may differ.
    """
    means = _mean_colours(truth.raster, pixels, len(truth.values))
    own = means[objects][~np.isnan(means[objects, 0])]
    if len(own) < 2:
        return False
    spread = math.sqrt(((own - own.mean(axis=0)) ** 2).sum(axis=1).mean())
    # Classes fit in 8 bits; tools that number objects save 16.
    tolerance = min(0.5, (0.1 if truth.deep else 0.04) * len(objects))
    return spread < tolerance * math.dist(own.mean(axis=0), means[blank])


def _vote(truth: GroundTruth, layout: Layout, objects: list[int], blank: int, pixels: Pixels) -> int:
    """1 for numbered objects, -1 for classes, and 0 where this mask cannot tell."""
    if any(truth.values[index].value == OBJECTS for index in objects):
        return MAX_VALUES  # for each of the objects that were too many to keep apart
    if len(objects) < 2:
        return 0
    # One piece with up to three holes
    if sum(-2 <= layout.pieces[index] <= 1 for index in objects) < 0.7 * len(objects):
        return -1
    if len(objects) < _MANY and not _look_alike(truth, objects, blank, pixels):
        return -1
    # A few regions on no ordinary background are hardly numbered objects.
    least = 5 if not truth.values[blank].is_blank else 2 if truth.deep else 3
    return int(len(objects) >= least)


def _blank(values: Sequence[TruthValue], tallies: Sequence[Tally]) -> int | None:
    """What numbered objects would lie on: the value that holds most of the border, or else 0."""
    outer = max(range(len(values)), key=lambda index: tallies[index].border)
    if 2 * tallies[outer].border > sum(tally.border for tally in tallies) and values[outer].value != OBJECTS:
        return outer
    first = 0 if values[-1].value == OBJECTS else None
    return next((index for index, value in enumerate(values) if value.is_blank), first)


def tallied(truth: GroundTruth, pixels: Pixels) -> GroundTruth:
    """A ground truth that is aligned with these pixels, with each value's tally and rows."""
    layout, values = lay_out(truth.raster, len(truth.values)), truth.values
    tallies, blank = list(layout.tallies), _blank(values, layout.tallies)
    if blank is not None and not any(value.labelled for value in values):
        objects = [
            index
            for index, value in enumerate(values)
            if index != blank and tallies[index].pixels and value.value not in (VOID, NO_DATA, TRANSPARENT, "-1")
        ]
        vote = _vote(truth, layout, objects, blank, pixels)
        for index in objects:
            tallies[index] = replace(tallies[index], votes=vote)
    counted = tuple(replace(value, tally=tally) for value, tally in zip(values, tallies, strict=True))
    return replace(truth, raster=read_only(truth.raster), values=counted, rows=tuple(layout.rows))
