"""The texture lens: how much fine and coarse detail runs in each direction, with a little colour."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image

from ..model.axes import Axes
from ..runtime.arrays import Flags, Matrix, Pixels, Planes, Raster
from ..runtime.parallel import in_parallel, strips
from ..runtime.progress import checkpoint
from .edge_filters import opponent_planes
from .fitting import Sample, best_directions, pooled, product, spanning
from .overview import Overview, Size, resized, resized_planes
from .patches import PatchFeatures

_CELLS = 3000
_SMALLEST_CELL = 9  # pixels a side; less shows no texture
_SCALES = (1, 2, 4, 8, 16, 32)  # pixels
_DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
_FAINTEST = 2.0  # grey levels; weaker detail hardly counts
_COLOUR_WEIGHT = 0.07
_SAMPLED_PIXELS = 300_000  # at each scale
_MOST_SAMPLES = 100_000
_SHRINKAGE = 0.01


def _grey(overview: Overview) -> Raster:
    """From 1 to 255, and 0 where a pixel does not count."""
    pixels, grey = overview.pixels, np.empty(overview.size, np.uint8)

    def convert(rows: slice) -> None:
        grey[rows] = np.asarray(Image.fromarray(pixels[rows]).convert("L")).clip(1)
        if overview.valid is not None:
            grey[rows] *= overview.valid[rows]

    in_parallel(convert, strips(grey.shape))
    return grey


def _halved(grey: Raster) -> Raster:
    """A pixel counts only if all those that it stands for do."""
    half = np.asarray(Image.fromarray(grey).reduce(2))
    if grey.all():
        return half
    counted = np.asarray(Image.fromarray(grey.clip(0, 1) * np.uint8(255)).reduce(2))
    return np.asarray(half * (counted == 255))


def _ridge_energies(grey: Raster, size: Size) -> Planes:
    """For each direction, the mean size of the second difference in each cell."""
    height = len(grey)
    stride = max(1, min(grey.size // _SAMPLED_PIXELS, height // (4 * size[0])))
    # Rows at even steps could fall in with the rhythm of a pattern.
    rows = np.arange(0, height, stride)
    rows = np.minimum(rows + np.random.default_rng(0).integers(stride, size=len(rows)), height - 1)
    # The lines above, on and below those rows, mirrored at the image's edges.
    near = np.pad(np.arange(height), 1, "reflect")[rows + np.arange(3)[:, None]]
    lines = np.pad(grey[near], [(0, 0), (0, 0), (1, 1)], "reflect").astype(np.float32)
    lines[lines == 0] = np.nan
    width, twice = grey.shape[1], 2 * lines[1, :, 1:-1]

    def energy(direction: tuple[int, int]) -> Planes:
        down, across = direction
        ends = lines[1 + down, :, 1 + across :][:, :width] + lines[1 - down, :, 1 - across :][:, :width]
        return resized(np.abs(ends - twice), size, Image.Resampling.BOX)

    return np.stack(in_parallel(energy, _DIRECTIONS))


def _rows(planes: Planes) -> Matrix:
    """A row of features for each cell that has them."""
    rows = planes.reshape(len(planes), -1).T.astype(np.float64)
    return np.asarray(rows[~np.isnan(rows[:, 0])])


def _filled(energies: Planes) -> Planes:
    """A cell too narrow for a filter gets the energy of a wider area."""
    gaps = np.isnan(energies)
    if not gaps.any():
        return energies
    rows, columns = energies.shape[1:]
    wider = resized_planes(resized_planes(energies, (math.ceil(rows / 8), math.ceil(columns / 8))), (rows, columns))
    return np.where(gaps, np.nan_to_num(wider), energies)


def texture_features(pixels: Pixels, valid: Flags | None) -> PatchFeatures:
    overview = Overview(pixels, valid)
    area = overview.size[0] * overview.size[1]
    cell = max(_SMALLEST_CELL, math.sqrt(area / _CELLS))
    size = overview.grid(area / cell**2)
    grey, energies = _grey(overview), []
    for _ in _SCALES:
        checkpoint()
        energies.append(_ridge_energies(grey, size))
        grey = _halved(grey)
    colours = opponent_planes(overview.rgb_at(size)) * np.float32(_COLOUR_WEIGHT)
    sharp = np.concatenate([colours, np.log(_filled(np.concatenate(energies)) + np.float32(_FAINTEST))])
    sharp[:, np.isnan(colours[0])] = np.nan
    soft = resized_planes(resized_planes(sharp, (math.ceil(size[0] / 2), math.ceil(size[1] / 2))), size)
    soft[:, np.isnan(colours[0])] = np.nan
    jitter = np.concatenate([_rows(sharp[:, 2:] - sharp[:, :-2]), _rows(sharp[:, :, 2:] - sharp[:, :, :-2])])
    # Filters as wide as a cell would smear the borders. A frozen recipe may still ask for them.
    usable = np.array([*[True] * 3, *(2 * scale <= cell for scale in _SCALES for _ in _DIRECTIONS)])
    sample = Sample(_rows(soft) * usable, jitter * usable)
    return PatchFeatures(overview, np.moveaxis(soft, 0, -1).astype(np.float64), sample)


def _covariance(centred: Matrix) -> Matrix:
    return product(centred.T, centred) / max(1, len(centred))


def texture_axes(samples: Sequence[Sample]) -> Axes:
    """The axes that vary most between regions for how much they vary within one (Green's minimum noise fraction)."""
    sample = pooled(samples, _MOST_SAMPLES)
    # The scales that are too coarse for an image are zero in its sample.
    shared = np.all([each.values.any(axis=0) for each in samples], axis=0)
    values, noise = sample.values * shared, _covariance(sample.jitter * shared)
    noise += np.eye(len(noise)) * (_SHRINKAGE * np.trace(noise) / max(1, shared.sum()) + 1e-6)
    directions, _ = best_directions(_covariance(values - values.mean(axis=0)), noise)
    return spanning(values, directions * shared[:, None])
