"""Fits three axes to a file's bands, and notices what those cannot show."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..model.axes import Axes
from ..model.band_numbers import named_bands
from ..runtime.arrays import Matrix, Vector
from .fitting import Sample, pooled, spanning

_SAMPLED_VALUES, _MOST_PIXELS, _PAIRS = 4_000_000, 100_000, 10_000
_CLEANEST = 0.2  # no band is taken to have less noise than this share of its spread, so that none drowns the rest
_ODD_SHARE = 0.001
_MOST_COMPONENTS = 16
_MOST_OUTSIDE = 0.01  # of the pixels
_MOST_CONFUSED = 0.01  # of the pairs of unlike pixels


def sample_size(bands: int) -> int:
    return min(_MOST_PIXELS, _SAMPLED_VALUES // bands)


@dataclass(frozen=True, eq=False)
class _Components:
    """The principal components of bands that are each scaled by their own noise, so that units do not matter."""

    values: Matrix  # with hot pixels held in bounds, and zero in a band that does not count
    ranges: Matrix  # (bands, 2), without the odd pixels
    directions: Matrix  # (bands, components): three, and all further ones that stand out from the noise


def _components(sample: Sample) -> _Components:
    shared = ~np.isnan(sample.values).any(axis=0)
    values, jitter = np.where(shared, sample.values, 0), np.where(shared, sample.jitter, 0)
    odd = int(len(values) * _ODD_SHARE)
    ranges = np.sort(values.T)[:, [odd, -1 - odd]]
    low, high = ranges.T
    room = np.where(high > low, high - low, np.inf)  # in a flat band, the odd pixels are the picture
    values, jitter = values.clip(low - room, high + room), jitter.clip(-3 * room, 3 * room)
    centred = values - values[0]  # exactly zero in a flat band
    centred -= centred.mean(axis=0)
    noise = np.sqrt((jitter**2).sum(axis=0) / max(1, 2 * len(jitter)) + _CLEANEST**2 * centred.var(axis=0))
    scales: Vector = np.divide(1, noise, out=np.zeros_like(noise), where=centred.any(axis=0))
    variances, directions = np.linalg.eigh(centred.T @ centred * np.outer(scales, scales) / len(centred))
    count = min(max(3, int(np.count_nonzero(variances > 2))), _MOST_COMPONENTS)
    strongest = directions[:, ::-1][:, :count] * scales[:, None]
    return _Components(values, ranges, np.pad(strongest, [(0, 0), (0, count - strongest.shape[1])]))


def _differences(rows: Matrix) -> Matrix:
    """Between pairs of rows that are drawn at random."""
    first, second = np.random.default_rng(0).integers(len(rows), size=(2, _PAIRS))
    return np.asarray(rows[first] - rows[second])


def _lengths(rows: Matrix) -> Vector:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", rows, rows)))


def _keeping_distances(points: Matrix) -> Matrix:
    """(dimensions, 3): the projection that best keeps the distances between points, by de Leeuw's majorisation.

    The first three components alone can put two materials in one place, where many each have a band of their own.
    """
    differences, projection = _differences(points), np.eye(points.shape[1], 3)
    solver, distances = np.linalg.pinv(differences), _lengths(differences)
    for _ in range(60):
        projected = differences @ projection
        projection = solver @ (projected * (distances / _lengths(projected).clip(1e-9))[:, None])
    return projection


def band_axes(samples: Sequence[Sample]) -> Axes:
    found = _components(pooled(samples, sample_size(samples[0].values.shape[1])))
    directions = found.directions
    if directions.shape[1] > 3:
        directions = directions @ _keeping_distances(found.values @ directions)
    return replace(spanning(found.values, directions), ranges=tuple((low, high) for low, high in found.ranges.tolist()))


def _outside_ranges(sample: Sample, axes: Axes) -> str:
    low, high = np.array(axes.ranges).T
    room = (high - low) / 2
    outside = (sample.values < low - room) | (sample.values > high + room)
    share = outside.any(axis=1).mean()
    if share <= _MOST_OUTSIDE:
        return ""
    worst = named_bands([int(outside.sum(axis=0).argmax()) + 1])
    return f"{share:.0%} of its pixels lie far outside the values that were learned, most of all in {worst}"


def _confusion(sample: Sample, axes: Axes) -> str:
    found = _components(sample)
    if found.directions.shape[1] <= 3:
        return ""
    differences = _differences(found.values)
    true, shown = _lengths(differences @ found.directions), _lengths(differences @ np.array(axes.weights))
    are_unlike = true > np.median(true)
    if not are_unlike.any() or np.mean(shown[are_unlike] < shown[are_unlike].mean() / 3) <= _MOST_CONFUSED:
        return ""
    return "its bands differ in more ways than three axes can keep apart; use only the bands that matter"


def doubt_about_bands(sample: Sample, axes: Axes) -> str:
    """Why these axes do not do the image justice, or nothing."""
    return (_outside_ranges(sample, axes) if axes.ranges else "") or _confusion(sample, axes)
