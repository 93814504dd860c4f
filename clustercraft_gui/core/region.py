"""The part of an image that counts, and the scale that turns pixels into area."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import Mask, RasterOut
from .errors import require

Point = tuple[float, float]
_FARTHEST = 1e9


@dataclass(frozen=True)
class Shape:
    """A polygon in pixels, measured from the image's top left corner."""

    points: tuple[Point, ...]
    include: bool = True

    def __post_init__(self) -> None:
        require(len(self.points) >= 3, "A shape needs at least three points.")
        check_points(self.points)


def check_points(points: Sequence[Sequence[float]]) -> None:
    require(
        all(abs(value) < _FARTHEST for point in points for value in point),
        "A shape has a point out of range.",
    )


def rectangle(first: Point, second: Point) -> tuple[Point, ...]:
    return first, (second[0], first[1]), second, (first[0], second[1])


def fill_polygon(raster: RasterOut, points: Sequence[Sequence[float]], value: int) -> None:
    """Sets the pixels whose centres are inside. Pillow would add the outline, and so bias areas."""
    height, width = raster.shape
    corners = np.array(points, np.float64) - 0.5
    (x, y), (next_x, next_y) = corners.T, np.roll(corners, -1, axis=0).T
    for row in range(max(0, math.ceil(y.min())), min(height, math.ceil(y.max()))):
        edges = np.flatnonzero((y <= row) != (next_y <= row))
        crossings = x[edges] + (row - y[edges]) / (next_y[edges] - y[edges]) * (next_x[edges] - x[edges])
        for start, stop in np.ceil(np.sort(crossings)).clip(0, width).astype(int).reshape(-1, 2).tolist():
            raster[row, start:stop] = value


@dataclass(frozen=True)
class Region:
    """What the including shapes cover (everything, if there are none), less the excluding ones."""

    width: int
    height: int
    shapes: tuple[Shape, ...]

    def __post_init__(self) -> None:
        require(self.width > 0 and self.height > 0, "A region needs the size of its image.")

    def mask(self) -> Mask:
        raster = np.full((self.height, self.width), not any(shape.include for shape in self.shapes), np.uint8)
        for shape in sorted(self.shapes, key=lambda shape: not shape.include):
            fill_polygon(raster, shape.points, shape.include)
        return raster.view(np.bool_)


@dataclass(frozen=True)
class Scale:
    """A line of `pixels` is really `length` units long."""

    pixels: float
    length: float
    unit: str

    def __post_init__(self) -> None:
        require(
            all(1 / _FARTHEST <= value < _FARTHEST for value in (self.pixels, self.length)),
            "A scale needs lengths above zero.",
        )

    def area(self, pixels: int) -> float:
        return pixels * (self.length / self.pixels) ** 2
