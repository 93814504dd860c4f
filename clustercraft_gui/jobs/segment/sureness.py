"""Where a recipe with classes is unsure of them."""

import numpy as np

from ...core.lenses.colour import to_space
from ...core.lenses.learned.evidence import corners
from ...core.runtime.arrays import Floats, Matrix, Pixels, Points, Raster
from ...core.runtime.parallel import without_blas_threads
from .labelling import Labelling

_SHIFT = 3  # the lens's colours are judged in steps of 8
_UNSURE = 128


def _squares(first: Points, second: Matrix) -> Points:
    """Squared distances, roughly but fast enough for the window's thread."""
    others = second.astype(np.float32)
    return np.asarray(((first**2).sum(axis=1)[:, None] - first @ (2 * others.T) + (others**2).sum(axis=1)).clip(0))


@without_blas_threads()
def _unsureness(channels: Raster, labelling: Labelling) -> Floats:
    """From 0 to 1: under a learned lens how weak the evidence is, and else how nearly another class is as close."""
    settings, parts = labelling.run.settings, np.array(labelling.part_numbers)
    points, weights = to_space(channels, settings.working_space).T, np.array([settings.lightness, 1, 1], np.float32)
    if classifier := labelling.recipe.classifier:
        places, reach = corners(len(classifier.usual))
        return np.asarray(np.sqrt(_squares(points, places.astype(np.float64)).min(axis=1)) / reach)
    squares = _squares(points * weights, labelling.run.centroids * weights)
    others = np.where(parts == parts[squares.argmin(axis=1), None], np.inf, squares)
    return np.asarray(np.sqrt(squares.min(axis=1) / others.min(axis=1).clip(1e-9)))


def unsure_table(labelling: Labelling) -> Pixels:
    """From 0 to 255, for each step of the lens's colours."""
    side = 256 >> _SHIFT
    channels = (np.indices((side,) * 3).reshape(3, -1) * 255 // (side - 1)).astype(np.uint8)
    return np.asarray(255 * _unsureness(channels, labelling).clip(0, 1), np.uint8).reshape((side,) * 3)


def unsure_in(table: Pixels, seen: Pixels) -> Raster:
    """For each pixel of the lens's picture."""
    steps = seen >> _SHIFT
    places = (steps[..., 0] * np.uint16(len(table)) + steps[..., 1]) * np.uint16(len(table)) + steps[..., 2]
    return np.asarray(table.take(places))


def unsure_share(table: Pixels, labelling: Labelling) -> float:
    colours = labelling.counted.colours
    return float(colours.counts[unsure_in(table, colours.channels.T[None])[0] >= _UNSURE].sum() / colours.counts.sum())
