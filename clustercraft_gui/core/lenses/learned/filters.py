"""Colour, edges, ridges and grain at scales from 1 to 64 pixels. Each scale is kept at its own size."""

import math
from dataclasses import dataclass

import numpy as np

from ...runtime.arrays import Floats, Planes, Points
from ...runtime.parallel import in_parallel
from ..overview import resized, resized_planes

_SCALES = 7
_DARKEST = np.float32(12)  # added before the logarithm, so that noise in the shadows stays small
_FAINT_EDGE, _FAINT_GRAIN = np.float32(0.03), np.float32(0.005)
# How much photos of one folder differ, in the logarithm of their values. One stop of exposure is about 0.3.
_EXPOSURE, _CAST, _SHARPNESS = 0.15, 0.06, 0.25


@dataclass(frozen=True, eq=False)
class Filter:
    plane: Points
    scale: int  # how often the image was halved for it
    # In training it gets noise of this many times its spread. A few photos hold few examples of the coarse scales.
    noise: float = 0.0
    # How it moves when a photo's exposure, its two casts or its sharpness are off by a usual amount.
    shifts: tuple[float, float, float, float] = (0, 0, 0, 0)


def _halved(plane: Points) -> Points:
    return resized(plane, (math.ceil(plane.shape[0] / 2), math.ceil(plane.shape[1] / 2)))


def _log_colours(rgb: Planes) -> Planes:
    """Lightness and two colour differences. In logarithms, exposure and cast only add a constant to each."""
    red, green, blue = np.log(rgb + _DARKEST)
    return np.stack([0.3 * red + 0.55 * green + 0.15 * blue, red - green, (red + green) / 2 - blue])


def _squared_slope(plane: Points) -> Points:
    padded = np.pad(plane, 1, "edge")
    return np.asarray((padded[1:-1, 2:] - padded[1:-1, :-2]) ** 2 + (padded[2:, 1:-1] - padded[:-2, 1:-1]) ** 2)


def _curvatures(plane: Points) -> tuple[Points, Points, Points]:
    """The second derivatives: their mean, and how they differ along the axes and along the diagonals."""
    padded = np.pad(plane, 1, "edge")
    across, down = padded[1:-1, 2:] + padded[1:-1, :-2], padded[2:, 1:-1] + padded[:-2, 1:-1]
    diagonal = padded[2:, 2:] + padded[:-2, :-2] - padded[2:, :-2] - padded[:-2, 2:]
    half = np.float32(0.5)
    return (across + down) * half - plane - plane, (across - down) * half, diagonal * half**2


def _softened(strength: Points) -> Points:
    """Strong edges count little more than clear ones."""
    return np.asarray(np.arcsinh(strength / _FAINT_EDGE))


def _noise(scale: int) -> float:
    return 0.25 + 0.07 * scale


def _filters_at(scale: int, colours: Planes, coarser: Planes) -> list[Filter]:
    noise, sharper = _noise(scale), (0, 0, 0, _SHARPNESS)
    details = resized_planes(coarser, (colours.shape[1], colours.shape[2])) - colours
    mean, straight, diagonal = _curvatures(colours[0])
    bend = np.sqrt(straight**2 + diagonal**2)
    filters = [
        *(Filter(plane, scale, _noise(scale + 1)) for plane in details),
        Filter(_softened(np.sqrt(_squared_slope(colours[0]))), scale, noise, sharper),
        Filter(_softened(mean + bend), scale, noise),  # dark lines
        Filter(_softened(mean - bend), scale, noise),  # light lines
    ]
    if 1 <= scale <= 3:
        colour_slope = np.sqrt(_squared_slope(colours[1]) + _squared_slope(colours[2]))
        filters.append(Filter(_softened(colour_slope), scale, noise))
    if scale <= 3:
        grain = _halved(_halved(np.abs(mean) + bend)) + _FAINT_GRAIN
        darkness = _halved(_halved(np.maximum(mean + bend, 0) + np.minimum(mean - bend, 0)))
        filters.append(Filter(np.log(grain), scale + 2, _noise(scale + 2), sharper))
        filters.append(Filter(_softened(2 * darkness), scale + 2, _noise(scale + 2)))
    if scale <= 1:
        # Things seldom keep their direction from photo to photo, so it counts only where it is very clear.
        for plane in (straight, diagonal):
            filters.append(Filter(_halved(_halved(plane * np.sign(mean))) / grain, scale + 2, 1.0))
    return filters


def filter_bank(rgb: Planes) -> list[Filter]:
    """From fine to coarse. Saved recipes hold a weight for each of these, in this order."""
    pyramid = [_log_colours(rgb)]
    while len(pyramid) < _SCALES:
        pyramid.append(np.stack([_halved(plane) for plane in pyramid[-1]]))
    shifts = (_EXPOSURE, 0, 0, 0), (0, _CAST, 0, 0), (0, 0, _CAST, 0)
    usual: Floats = np.median(pyramid[2], axis=(1, 2))
    by_scale = in_parallel(lambda scale: _filters_at(scale, pyramid[scale], pyramid[scale + 1]), range(_SCALES - 1))
    filters = [
        *(Filter(plane, 0, shifts=shift) for plane, shift in zip(pyramid[0], shifts, strict=True)),
        *(Filter(plane, 1) for plane in pyramid[1] - usual[:, None, None]),
        *(each for found in by_scale for each in found),
    ]
    return sorted(filters, key=lambda each: each.scale)
