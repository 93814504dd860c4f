"""What the lenses share in fitting their three axes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..model.axes import Axes
from ..runtime.arrays import Matrix
from ..runtime.errors import require

# The fitted values span this much of 0 to 255. The rest is room for other images under a frozen recipe.
_SPAN = 192


@dataclass(frozen=True, eq=False)
class Sample:
    """The features of some places in an image, one row each."""

    values: Matrix
    jitter: Matrix  # differences between neighbouring places: how much features vary within one region


def _thinned(rows: Matrix, most: int) -> Matrix:
    """Drawn at random, since every n-th row could be a single column of the image."""
    return rows if len(rows) <= most else np.random.default_rng(0).choice(rows, most, replace=False)


def pooled(samples: Sequence[Sample], most: int) -> Sample:
    """One sample of at most `most` rows, to which each image gives the same share."""
    share = max(1, most // len(samples))
    return Sample(
        np.concatenate([_thinned(sample.values, share) for sample in samples]),
        np.concatenate([_thinned(sample.jitter, share) for sample in samples]),
    )


def product(first: Matrix, second: Matrix) -> Matrix:
    """For small matrices. After `@`, idle threads go on spinning, and slow the filters that come next by a third."""
    return np.asarray(np.einsum("...i,ij->...j", first, second))


def best_directions(signal: Matrix, noise: Matrix) -> tuple[Matrix, Matrix]:
    """The three directions with most signal for their noise, as columns of unit noise; and those ratios."""
    whitening = np.linalg.inv(np.linalg.cholesky(noise)).T
    ratios, directions = np.linalg.eigh(whitening.T @ signal @ whitening)
    return whitening @ directions[:, :-4:-1], ratios[:-4:-1].clip(0)


def spanning(values: Matrix, directions: Matrix) -> Axes:
    """Axes along these directions on which the values fit into bytes. All get one scale, so distances stay true."""
    coordinates = product(values, directions)
    # A direction's sign is arbitrary. With this one, what is rare is bright.
    signs = np.where(((coordinates - coordinates.mean(axis=0)) ** 3).sum(axis=0) < 0, -1, 1)
    low, high = coordinates.min(axis=0), coordinates.max(axis=0)
    span = float((high - low).max())
    scales = signs * (_SPAN / span if span > 1e-6 else 0.0)
    offset = 128 - (low + high) / 2 * scales
    weights = tuple((x, y, z) for x, y, z in (directions * scales).tolist())
    return Axes(weights, (float(offset[0]), float(offset[1]), float(offset[2])))


def coordinates_on(axes: Axes, values: Matrix) -> Matrix:
    """(..., 3) for (..., features)."""
    require(values.shape[-1] == len(axes.weights), "The recipe's axes do not belong to its lens.")
    coordinates: Matrix = product(values, np.array(axes.weights)) + axes.offset
    return coordinates.clip(0, 255)
