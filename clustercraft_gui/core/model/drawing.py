"""What the brush leaves on one photo. A stroke keeps its shape and not its pixels, so it is sharp at any zoom."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..runtime.arrays import Flags, Matrix, Raster, RasterOut
from ..runtime.errors import FileError, require
from ..runtime.jit import kernel, load
from .colours import Colour, check_colours
from .region import Point, check_points

MAX_RADIUS = 1000
_MOST_PIXELS = 1 << 30


@dataclass(frozen=True)
class Patch:
    """Any set of pixels: a box, and one bit for each pixel in it, compressed."""

    left: int
    top: int
    width: int
    height: int
    bits: bytes

    def __post_init__(self) -> None:
        require(
            min(self.left, self.top, self.width - 1, self.height - 1) >= 0 and self.width * self.height <= _MOST_PIXELS,
            "A painted area is out of range.",
        )

    @classmethod
    def of(cls, flags: Flags) -> Patch:
        """At least one must be set."""
        rows, columns = np.flatnonzero(flags.any(axis=1)), np.flatnonzero(flags.any(axis=0))
        box = flags[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        bits = zlib.compress(np.packbits(box).tobytes(), 1)
        return cls(int(columns[0]), int(rows[0]), box.shape[1], box.shape[0], bits)

    def flags(self) -> Flags:
        count = self.width * self.height
        try:
            packed = zlib.decompressobj().decompress(self.bits, count // 8 + 1)
        except zlib.error as error:
            raise FileError("A painted area is damaged.") from error
        return np.unpackbits(np.frombuffer(packed, np.uint8), count=count).reshape(self.height, -1).view(np.bool_)


@dataclass(frozen=True)
class Mark:
    """A stroke along some points, or else a patch."""

    name: str | None  # of its class; None erases
    points: tuple[Point, ...] = ()  # in pixels from the image's top left corner
    radius: float = 0.5
    patch: Patch | None = None

    def __post_init__(self) -> None:
        require(bool(self.points) != bool(self.patch), "A mark is either a stroke or an area.")
        require(0.5 <= self.radius <= MAX_RADIUS, f"A stroke's radius must be from 0.5 to {MAX_RADIUS} pixels.")
        check_points(self.points)


@kernel
def _stroke(raster: RasterOut, points: Matrix, radius: float, value: int) -> None:
    """Sets the pixels whose centres are within the radius of the line, and those that its points lie in."""
    height, width = raster.shape
    for index in range(len(points)):
        x, y = points[index, 0], points[index, 1]
        if 0 <= x < width and 0 <= y < height:
            raster[int(y), int(x)] = value
        across, down = points[max(0, index - 1), 0] - x, points[max(0, index - 1), 1] - y
        length = max(across**2 + down**2, 1e-12)
        for row in range(max(0, int(y + min(down, 0) - radius)), min(height, int(y + max(down, 0) + radius) + 1)):
            for column in range(
                max(0, int(x + min(across, 0) - radius)), min(width, int(x + max(across, 0) + radius) + 1)
            ):
                if raster[row, column] != value:
                    right, below = column + 0.5 - x, row + 0.5 - y
                    along = min(max((right * across + below * down) / length, 0.0), 1.0)
                    if (right - along * across) ** 2 + (below - along * down) ** 2 <= radius**2:
                        raster[row, column] = value


def load_stroke_kernel() -> None:
    load(_stroke)


@dataclass(frozen=True)
class Drawing:
    """Later marks cover earlier ones. They know their class by name, so no change of recipe can give them another."""

    width: int
    height: int
    marks: tuple[Mark, ...] = ()

    def __post_init__(self) -> None:
        patches = (mark.patch for mark in self.marks if mark.patch)
        require(
            all(each.left + each.width <= self.width and each.top + each.height <= self.height for each in patches),
            "A painted area lies outside its image.",
        )

    @classmethod
    def of(cls, labels: Raster, names: dict[int, str]) -> Drawing:
        """The pixels with each of these labels, as a patch of the class with that name."""
        flags = ((name, labels == label) for label, name in names.items())
        marks = tuple(Mark(name, patch=Patch.of(own)) for name, own in flags if own.any())
        return cls(labels.shape[1], labels.shape[0], marks)

    @property
    def names(self) -> set[str]:
        return {mark.name for mark in self.marks if mark.name}

    def fits(self, width: int, height: int) -> bool:
        return (width, height) == (self.width, self.height)

    def with_mark(self, mark: Mark) -> Drawing:
        return replace(self, marks=(*self.marks, mark))

    def renamed(self, names: Mapping[str, str | None]) -> Drawing:
        """The marks of a class whose new name is None become erasers, so that what they covered does not come back."""
        marks = (
            replace(mark, name=names[mark.name]) if mark.name and mark.name in names else mark for mark in self.marks
        )
        return replace(self, marks=tuple(marks))

    def raster(self, names: Sequence[str], width: int, height: int) -> Raster:
        """For an image of this size: one more than the place of each pixel's class among the `names`, or 0."""
        if not self.fits(width, height):
            raise FileError(
                f"The image is {width} × {height} pixels, but it was painted at {self.width} × {self.height}; "
                "clear what was painted to use it."
            )
        raster, values = np.zeros((height, width), np.uint8), {name: value for value, name in enumerate(names, 1)}
        for mark in self.marks:
            value = values.get(mark.name or "", 0)
            if box := mark.patch:
                np.copyto(raster[box.top :, box.left :][: box.height, : box.width], value, where=box.flags())
            else:
                _stroke(raster, np.array(mark.points, np.float64), float(mark.radius), value)
        return raster


@dataclass(frozen=True)
class Ink:
    """One value of a ground truth that is being drawn."""

    name: str
    colour: Colour
    value: str  # as in a mask: a number, a colour or a label
    is_named: bool = True  # rather than called after its value

    def __post_init__(self) -> None:
        check_colours(self.colour)
        require(self.name and self.value, "A value of a ground truth needs a name.")


@dataclass(frozen=True)
class Draft:
    """A ground truth that is being drawn. What is not painted has the first ink."""

    inks: tuple[Ink, ...]
    drawing: Drawing
    from_result: bool = False  # it began as a result of ours, which flatters our scores

    def __post_init__(self) -> None:
        require(1 <= len(self.inks) <= 255, "A ground truth has 1 to 255 values.")
        require(len({ink.name for ink in self.inks}) == len(self.inks), "Two values cannot have the same name.")


@dataclass(frozen=True)
class Painting:
    """All that fixes classes on one photo. Only the strokes teach the recipe, and corrections lie over them."""

    strokes: Drawing | None = None
    corrections: Drawing | None = None

    @property
    def drawings(self) -> list[Drawing]:
        return [drawing for drawing in (self.strokes, self.corrections) if drawing]

    def fitting(self, width: int, height: int) -> Painting:
        """Without what was painted when the image had another size."""
        return Painting(
            *(each if each and each.fits(width, height) else None for each in (self.strokes, self.corrections))
        )

    def __bool__(self) -> bool:
        return bool(self.drawings)


UNPAINTED = Painting()
