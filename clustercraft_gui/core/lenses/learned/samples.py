"""The few pixels of a photo that the classifier is trained on."""

import math
from dataclasses import dataclass

import numpy as np

from ...runtime.arrays import Counts, Flags, Pixels, Points, Raster, Vector
from ...runtime.parallel import in_parallel, strips
from ..overview import Overview, Size, resized_planes
from .inputs import Grid, Inputs, Jitter, PhotoInputs

_GUIDE_PIXELS = 45_000
_UNMARKED_ROWS = 4000
_OVEREXPOSED = slice(1, None, 5)  # of the rows


@dataclass(frozen=True, eq=False)
class Unmarked:
    """Pixels from all over a photo with few marks, and what is needed to guess their classes."""

    rows: Points
    guide: Pixels  # the photo, small
    places: Counts  # of the rows in the guide
    patches: Grid


@dataclass(frozen=True, eq=False)
class MarkedRows:
    rows: Points  # (pixels, inputs)
    classes: Counts
    weights: Vector  # how many of the photo's pixels each stands for
    jitter: Jitter
    washed_out: float  # of the whole photo
    unmarked: Unmarked | None = None


def moved(places: Counts, size: Size, other: Size) -> Counts:
    """Flat indices into a grid of one size, as those of the same places in a grid of the other."""
    y, x = np.divmod(places, size[1])
    return np.asarray((2 * y + 1) * other[0] // (2 * size[0]) * other[1] + (2 * x + 1) * other[1] // (2 * size[1]))


def scattered(size: Size, valid: Flags | None, count: int) -> Counts:
    """The flat indices of up to `count` random pixels that count."""
    places = np.sort(np.random.default_rng(0).integers(size[0] * size[1], size=count))
    return places if valid is None else places[valid.ravel()[places]]


def _places_of(marks: Raster, mark: int, share: float) -> Counts:
    """The flat indices of this share of the pixels with this mark, at least one."""

    def in_strip(rows: slice) -> Counts:
        places = np.flatnonzero(marks[rows] == mark) + rows.start * marks.shape[1]
        return np.sort(np.random.default_rng(0).choice(places, math.ceil(share * len(places)), replace=False))

    return np.concatenate(in_parallel(in_strip, strips(marks.shape, 1 << 20)))


def _rows_at(inputs: Inputs, places: Counts) -> Points:
    rows = inputs.rows(places)
    rows[_OVEREXPOSED] = inputs.overexposed.rows(places[_OVEREXPOSED].copy())
    return rows


def marked_rows(inputs: Inputs, marks: Raster, pixels: dict[int, int], most: int) -> MarkedRows:
    """About `most` rows for each class. `marks` are class numbers plus one, and `pixels` has each class's count."""
    places = [_places_of(marks, number + 1, min(1, most / count)) for number, count in pixels.items()]
    counts = [len(own) for own in places]
    return MarkedRows(
        _rows_at(inputs, moved(np.concatenate(places), (len(marks), marks.shape[1]), inputs.size)),
        np.repeat(list(pixels), counts),
        np.repeat(np.array(list(pixels.values())) / counts, counts),
        inputs.jitter,
        inputs.washed_out,
    )


def unmarked_rows(inputs: Inputs, valid: Flags | None) -> Unmarked | None:
    """None unless the lens is content, which alone says enough to guess from."""
    if not isinstance(inputs, PhotoInputs) or inputs.patches is None:
        return None
    photo = Overview(inputs.pixels, None)
    size = photo.grid(min(_GUIDE_PIXELS, inputs.rgb[0].size))
    guide = np.ascontiguousarray(np.moveaxis(resized_planes(inputs.rgb, size) + 0.5, 0, -1), np.uint8)
    places = scattered(photo.size, valid, _UNMARKED_ROWS)
    rows = _rows_at(inputs, moved(places, photo.size, inputs.size))
    return Unmarked(rows, guide, moved(places, photo.size, size), inputs.patches)
