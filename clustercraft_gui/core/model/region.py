"""The part of an image that counts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..runtime.arrays import Counts, Flags, Matrix, RasterOut
from ..runtime.errors import FileError, require
from ..runtime.jit import kernel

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


@kernel
def _fill(raster: RasterOut, corners: Matrix, value: int) -> None:
    height, width = raster.shape
    crossings = np.empty(len(corners))
    top, bottom = np.inf, -np.inf
    for corner in range(len(corners)):
        top, bottom = min(top, corners[corner, 1]), max(bottom, corners[corner, 1])
    for row in range(max(0, math.ceil(top)), min(height, math.ceil(bottom))):
        count = 0
        for corner in range(len(corners)):
            x, y, next_x, next_y = (
                corners[corner - 1, 0],
                corners[corner - 1, 1],
                corners[corner, 0],
                corners[corner, 1],
            )
            if (y <= row) != (next_y <= row):
                # Kept in order as they are found: a row has few.
                crossing, place = x + (row - y) / (next_y - y) * (next_x - x), count
                while place and crossings[place - 1] > crossing:
                    crossings[place] = crossings[place - 1]
                    place -= 1
                crossings[place], count = crossing, count + 1
        for first in range(0, count, 2):
            for column in range(max(0, math.ceil(crossings[first])), min(width, math.ceil(crossings[first + 1]))):
                raster[row, column] = value


def fill_polygon(raster: RasterOut, points: Sequence[Sequence[float]], value: int) -> None:
    """Sets the pixels whose centres are inside. Pillow would add the outline, and so bias areas."""
    _fill(raster, np.array(points, np.float64) - 0.5, int(value))


@dataclass(frozen=True)
class Region:
    """What the including shapes cover (everything, if there are none), less the excluding ones."""

    width: int
    height: int
    shapes: tuple[Shape, ...]

    def __post_init__(self) -> None:
        require(self.width > 0 and self.height > 0, "A region needs the size of its image.")

    def inside(self) -> Flags:
        raster = np.full((self.height, self.width), not any(shape.include for shape in self.shapes), np.uint8)
        for shape in sorted(self.shapes, key=lambda shape: not shape.include):
            fill_polygon(raster, shape.points, shape.include)
        return raster.view(np.bool_)


def joined(first: Region | None, second: Region | None) -> Region | None:
    """The shapes of both. If they were drawn on different sizes, no image can have them both."""
    if first is None or second is None:
        return first or second
    if (first.width, first.height) != (second.width, second.height):
        raise FileError(
            f"The image's own region was drawn on {second.width} × {second.height} pixels, "
            f"but the region of all images on {first.width} × {first.height}; clear one of them."
        )
    return replace(first, shapes=first.shapes + second.shapes)


@kernel
def fill_runs(raster: RasterOut, lengths: Counts, value: int) -> None:
    """Sets every second run, starting with the second. Runs go down the columns, and must add up to the raster."""
    height, start = len(raster), 0
    for run in range(len(lengths)):
        if run % 2:
            y, x = start % height, start // height
            for _ in range(lengths[run]):
                raster[y, x] = value
                y, x = (y + 1, x) if y + 1 < height else (0, x + 1)
        start += lengths[run]
