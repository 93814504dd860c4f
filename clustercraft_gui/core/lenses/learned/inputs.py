"""What the classifier is told of each pixel, under each lens."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Protocol

import numpy as np

from ...model.axes import Classifier
from ...model.bands import Bands
from ...runtime.arrays import Counts, Flags, Floats, Pixels, Planes, Points, PointsOut
from ...runtime.errors import require
from ...runtime.jit import kernel, unsigned
from ..bands import check_bands_for
from ..overview import Overview, Size, resized_planes
from .filters import filter_bank

_WORKING_PIXELS = 400_000
_OVEREXPOSURE = 1.4  # a little over one stop
_BAND_NOISE = 0.1

Grid = Planes  # (height, width, inputs), laid over the whole image


@dataclass(frozen=True, eq=False)
class Jitter:
    """How the inputs are disturbed in training, so that the classifier does not rest on what varies by chance."""

    noise: Floats  # for each input, in its own spread
    shifts: Points  # (kinds, inputs): changes that move many inputs together
    least_spread: float = 0.0


class Inputs(Protocol):
    """One picture, described on a grid of `size`."""

    @property
    def size(self) -> Size: ...

    @property
    def jitter(self) -> Jitter: ...

    def rows(self, places: Counts) -> Points:
        """(places, inputs), for flat indices into the grid."""

    @property
    def washed_out(self) -> float:
        """The share of the picture in which a channel is at its brightest."""

    @property
    def overexposed(self) -> Inputs:
        """As if too much light had washed out the highlights, which no shift of the inputs can imitate."""

    def for_classifier(self, classifier: Classifier) -> Inputs:
        """With just the inputs that it takes. Raises if the picture does not have them."""


@kernel
def _interpolate(grid: Grid, places: Counts, height: int, width: int, first: int, rows: PointsOut) -> None:
    """Fills the columns from the `first` on."""
    grid_height, grid_width, count = grid.shape
    down, across, y = grid_height / height, grid_width / width, 0
    for index in range(len(places)):
        if not 0 <= places[index] - y * width < width:
            y = places[index] // width
        x, column = places[index] - y * width, unsigned(first)
        if grid_width == width and grid_height == height:
            for value in range(unsigned(count)):
                rows[index, column + value] = grid[unsigned(y), unsigned(x), value]
            continue
        row, place = max(0.0, (y + 0.5) * down - 0.5), max(0.0, (x + 0.5) * across - 0.5)
        top, left = unsigned(row), unsigned(place)
        bottom, right = unsigned(min(row + 1, grid_height - 1)), unsigned(min(place + 1, grid_width - 1))
        lower, further = np.float32(row - top), np.float32(place - left)
        for value in range(unsigned(count)):
            above = grid[top, left, value] + further * (grid[top, right, value] - grid[top, left, value])
            below = grid[bottom, left, value] + further * (grid[bottom, right, value] - grid[bottom, left, value])
            rows[index, column + value] = above + lower * (below - above)


def _filters_of(rgb: Planes) -> tuple[list[Grid], Jitter]:
    bank = filter_bank(rgb)
    grids = [np.stack([each.plane for each in same], axis=-1) for _, same in groupby(bank, lambda each: each.scale)]
    noise, shifts = np.array([each.noise for each in bank], np.float32), [each.shifts for each in bank]
    return grids, Jitter(noise, np.array(shifts, np.float32).T, least_spread=0.02)


@dataclass(frozen=True, eq=False)
class PhotoInputs:
    """Filters and, under the content lens, the network's features after them."""

    pixels: Pixels
    rgb: Planes  # at the working size
    filters: Sequence[Grid]
    jitter: Jitter  # of the filters
    patches: Grid | None = None

    @property
    def size(self) -> Size:
        return self.rgb.shape[1], self.rgb.shape[2]

    @property
    def _grids(self) -> list[Grid]:
        return [*self.filters] if self.patches is None else [*self.filters, self.patches]

    def rows(self, places: Counts) -> Points:
        rows, first = np.empty((len(places), sum(grid.shape[2] for grid in self._grids)), np.float32), 0
        for grid in self._grids:
            _interpolate(grid, places, *self.size, first, rows)
            first += grid.shape[2]
        return rows

    @cached_property
    def washed_out(self) -> float:
        return round(float(np.mean(self.rgb.max(axis=0) >= 250)), 4)

    @cached_property
    def overexposed(self) -> PhotoInputs:
        return replace(self, filters=_filters_of(np.minimum(self.rgb * np.float32(_OVEREXPOSURE), 255))[0])

    def for_classifier(self, classifier: Classifier) -> PhotoInputs:
        basis, patches = np.array(classifier.basis, np.float32), self.patches
        require(
            len(basis) == (0 if patches is None else patches.shape[2])
            and len(classifier.hidden) - 1 == len(self.jitter.noise) + basis.shape[-1],
            "The recipe's classifier does not belong to its lens.",
        )
        return self if patches is None else replace(self, patches=patches @ basis)


def photo_inputs(pixels: Pixels, opaque: Flags | None, patches: Grid | None = None) -> PhotoInputs:
    """A region plays no part, since its border would look like an edge. Transparent pixels get the mean colour."""
    overview = Overview(pixels, opaque)
    area = overview.size[0] * overview.size[1]
    # Whole steps alone would show photos of nearly equal size at scales twice apart.
    rgb = overview.reduced(max(1, math.floor(math.sqrt(area / _WORKING_PIXELS))))
    if area > _WORKING_PIXELS:
        rgb = resized_planes(rgb, overview.grid(_WORKING_PIXELS))
    if opaque is not None:
        rgb = np.where(np.isnan(rgb), np.nanmean(rgb, axis=(1, 2), keepdims=True), rgb)
    return PhotoInputs(pixels, rgb, *_filters_of(rgb), None if patches is None else np.nan_to_num(patches))


@dataclass(frozen=True, eq=False)
class BandInputs:
    """Each pixel's own bands, at full size. One that does not count is zero."""

    bands: Bands
    counted: Sequence[int]
    washed_out: float = 0.0

    @property
    def size(self) -> Size:
        return self.bands.values.shape[0], self.bands.values.shape[1]

    @cached_property
    def jitter(self) -> Jitter:
        count = len(self.bands.numbers)
        return Jitter(np.full(count, _BAND_NOISE, np.float32), np.zeros((0, count), np.float32))

    def rows(self, places: Counts) -> Points:
        with np.errstate(over="ignore"):
            values = self.bands.values[np.divmod(places, self.size[1])].astype(np.float32)
        # What stands for no data must not overflow; those pixels are left out anyway.
        return np.where((np.abs(values) < 1e18) & np.isin(self.bands.numbers, self.counted), values, np.float32(0))

    @property
    def overexposed(self) -> BandInputs:
        """Bands are measurements, so they stay as they are."""
        return self

    def for_classifier(self, classifier: Classifier) -> BandInputs:
        check_bands_for(np.array(classifier.hidden[:-1]), self.bands, self.counted)
        return self
