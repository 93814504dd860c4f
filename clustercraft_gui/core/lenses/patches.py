"""Features on a coarse grid, and how they are brought to full size along the photo's edges."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from ..model.axes import Axes
from ..runtime.arrays import Matrix, Pixels, Planes
from ..runtime.progress import report
from .edge_filters import level, vote
from .fitting import Sample, coordinates_on
from .overview import Overview, resized_planes

_COARSE_CELLS, _FINE_CELLS = 6300, 45_000
# How far apart two colours may be, roughly in Lab, and still share their value. Single pixels are noisier than cells.
_COARSE_TOLERANCE, _FINE_TOLERANCE = 8.0, 12.0
_MEDIAN_ROUNDS = 2
_LONGEST_STEP = 6  # pixels for each fine cell; a larger image gets a grid in between
_BROAD_CELLS, _BROAD_RADIUS = 200, 8  # about half the image
_WIDE_RADIUS = 9  # coarse cells: up to three patches, which is how far an object's features spill
_SMOOTH_REACH, _SMOOTH_STEP = 150.0, 0.8  # in fine cells; and the step in colour that still counts as smooth


def _voted(rgb: Planes, values: Planes, target_rgb: Planes, radius: int, tolerance: float) -> Planes:
    """The values of one grid, brought to another."""
    pixels = np.ascontiguousarray(np.moveaxis(np.nan_to_num(target_rgb) + 0.5, 0, -1), np.uint8)
    voted = vote(rgb, values, pixels, radius, tolerance, _MEDIAN_ROUNDS)
    return np.moveaxis(voted, -1, 0).astype(np.float32, order="C")


def _with_thin_parts(values: Planes, rgb: Planes, overview: Overview) -> Planes:
    """A part thinner than a patch gets only some of its object's value. Its colour says what the rest is.

    So a cell that leans away from its surroundings, towards the value that its colour has further off, takes that.
    """
    size, broad = (values.shape[1], values.shape[2]), overview.grid(_BROAD_CELLS)
    broad_values = resized_planes(np.where(np.isnan(rgb), rgb, values), broad, Image.Resampling.BOX)
    by_colour = _voted(overview.rgb_at(broad), broad_values, rgb, _BROAD_RADIUS, _COARSE_TOLERANCE)
    around = resized_planes(broad_values, size)
    leaning = ((values - around) * (by_colour - around)).sum(axis=0) / (((by_colour - around) ** 2).sum(axis=0) + 100)
    # A cell that is nearly there already keeps its own shade.
    pull = np.interp(np.nan_to_num(leaning), (0, 0.15, 0.7, 0.9), (0, 1, 1, 0)).astype(np.float32)
    # Only away from the image's most usual value: a white strap must not become a hole to the white wall behind.
    usual = np.nanmedian(broad_values, axis=(1, 2), keepdims=True)
    pull *= ((by_colour - usual) ** 2).sum(axis=0) > ((around - usual) ** 2).sum(axis=0)
    return np.asarray(values + (by_colour - values) * pull)


def at_full_size(values: Planes, overview: Overview) -> Pixels:
    """Wide filters on small grids decide what belongs together. Narrow ones on larger grids place the borders."""
    area = overview.size[0] * overview.size[1]
    coarse = overview.rgb_at(overview.grid(min(_COARSE_CELLS, 9 * values[0].size, area)))
    fine = overview.rgb_at(overview.grid(min(_FINE_CELLS, area)))
    values = resized_planes(values, (coarse.shape[1], coarse.shape[2]))
    for _ in range(2):
        values = _voted(coarse, values, coarse, _WIDE_RADIUS, _COARSE_TOLERANCE)
    values = _with_thin_parts(_voted(coarse, values, fine, 3, _COARSE_TOLERANCE), fine, overview)
    values = level(fine, values, _SMOOTH_REACH, _SMOOTH_STEP)
    values = _voted(fine, values, fine, 2, _FINE_TOLERANCE)
    if area <= _LONGEST_STEP**2 * _FINE_CELLS:
        return vote(fine, values, overview.pixels, 1, _FINE_TOLERANCE, _MEDIAN_ROUNDS)
    values = _voted(fine, values, overview.rgb, 1, _FINE_TOLERANCE)
    # On all pixels a median would take three times as long, and the band of mixed values is thin by now.
    return vote(overview.rgb, values, overview.pixels, 1, _FINE_TOLERANCE, 0)


@dataclass(frozen=True, eq=False)
class PatchFeatures:
    overview: Overview
    grid: Matrix  # (rows, columns, features), NaN where no pixel counts
    sample: Sample

    def through(self, axes: Axes) -> Pixels:
        report("Following the edges")
        return at_full_size(np.moveaxis(coordinates_on(axes, self.grid), -1, 0).astype(np.float32), self.overview)
