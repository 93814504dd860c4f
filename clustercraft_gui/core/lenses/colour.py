"""Conversion between 8-bit sRGB and the working colour spaces: RGB, and CIE Lab under D65."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..model.colours import Colour, to_rgb
from ..model.settings import Space
from ..runtime.arrays import Matrix, Points, PointsOut, Raster, Vector
from ..runtime.jit import kernel, unsigned
from ..runtime.parallel import in_parallel, spans

_PRIMARIES = np.array(
    [[0.4124564, 0.3575761, 0.1804375], [0.2126729, 0.7151522, 0.0721750], [0.0193339, 0.1191920, 0.9503041]]
)
_TO_XYZ = _PRIMARIES / _PRIMARIES.sum(axis=1, keepdims=True)
_FROM_XYZ = np.linalg.inv(_TO_XYZ)
_MIX = _TO_XYZ.astype(np.float32)
_KNEE = 6 / 29


def light_of(signal: NDArray[np.float64]) -> NDArray[np.float64]:
    """Undoes sRGB's curve. Both run from 0 to 1."""
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def signal_of(light: NDArray[np.float64]) -> NDArray[np.float64]:
    """Applies sRGB's curve. Both run from 0 to 1."""
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


_LINEAR = light_of(np.arange(256) / 255).astype(np.float32)


@kernel
def _compress(ratio: np.float32) -> np.float32:
    """Lab's cube root, from square roots and Halley's method, since those vectorise."""
    fourth = np.sqrt(np.sqrt(ratio))
    root = fourth * np.sqrt(np.sqrt(fourth))
    for _ in range(2):
        cube = root * root * root
        root *= (cube + ratio + ratio) / (cube + cube + ratio)
    straight = ratio * np.float32(1 / (3 * _KNEE**2)) + np.float32(4 / 29)
    return np.float32(root if ratio > np.float32(_KNEE**3) else straight)


@kernel
def _snap(value: np.float32) -> np.float32:
    """On a grid of 2^-16, sums over pixels are exact in float64, whatever their order."""
    return np.float32(np.rint(value * np.float32(65536)) * np.float32(1 / 65536))


@kernel
def _to_lab(channels: Raster, start: int, stop: int, lab: PointsOut) -> None:
    for index in range(unsigned(start), unsigned(stop)):
        green = _LINEAR[channels[1, index]]
        # Measured from green, a grey has exactly equal X, Y and Z, and so a = b = 0.
        red, blue = _LINEAR[channels[0, index]] - green, _LINEAR[channels[2, index]] - green
        for axis in range(3):
            lab[axis, index] = green + _MIX[axis, 0] * red + _MIX[axis, 2] * blue
    first, second, third = lab[0, start:stop], lab[1, start:stop], lab[2, start:stop]
    for index in range(stop - start):
        x, y, z = _compress(first[index]), _compress(second[index]), _compress(third[index])
        first[index] = _snap(np.float32(116) * y - np.float32(16))
        second[index] = _snap(np.float32(500) * (x - y))
        third[index] = _snap(np.float32(200) * (y - z))


def to_space(channels: Raster, space: Space) -> Points:
    """(3, n) sRGB bytes as (3, n) coordinates."""
    if space == "rgb":
        return channels.astype(np.float32)
    lab = np.empty(channels.shape, np.float32)
    in_parallel(lambda span: _to_lab(channels, span.start, span.stop, lab), spans(channels.shape[1], 1 << 17))
    return lab


def coordinates(colours: Sequence[Colour], space: Space) -> Matrix:
    """(n, 3) coordinates of hex colours."""
    if not colours:
        return np.zeros((0, 3))
    channels = np.array([to_rgb(colour) for colour in colours], np.uint8).T.copy()
    return np.array(to_space(channels, space).T, np.float64, order="C")


def to_srgb(centroids: Matrix, space: Space) -> Matrix:
    """(n, 3) coordinates as sRGB, clipped to 0..255 and not rounded."""
    if space == "rgb":
        return centroids.clip(0, 255)
    y = (centroids[:, 0] + 16) / 116
    compressed = np.stack([y + centroids[:, 1] / 500, y, y - centroids[:, 2] / 200], axis=1)
    xyz = np.where(compressed > _KNEE, compressed**3, 3 * _KNEE**2 * (compressed - 4 / 29))
    linear = (xyz @ _FROM_XYZ.T).clip(0, 1)
    srgb: Matrix = 255 * signal_of(linear)
    return srgb.clip(0, 255)


def brightness(centroids: Matrix, space: Space) -> Vector:
    """A value that rises with Lab lightness."""
    if space == "lab":
        return centroids[:, 0]
    luminance: Vector = np.interp(centroids, np.arange(256), _LINEAR) @ _TO_XYZ[1]
    return luminance


def squared_distances(first: Matrix, second: Matrix, lightness: float) -> Matrix:
    """(len(first), len(second)), with the first axis weighted."""
    distances: Matrix = (((first[:, None] - second[None]) * (lightness, 1, 1)) ** 2).sum(axis=2)
    return distances
