"""The pixels that count, reduced to a working size. In reduced planes, a place with no such pixel is NaN."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from ..runtime.arrays import Flags, Pixels, Planes, PlanesOut, Points, flag_rows
from ..runtime.jit import kernel, unsigned
from ..runtime.parallel import in_parallel, spans

_WORKING_PIXELS = 400_000
Size = tuple[int, int]  # height and width


@kernel
def _average(pixels: Pixels, valid: Flags, row: int, rows: int, means: PlanesOut) -> None:
    """Fills `rows` rows of the means from these pixels."""
    width, columns = pixels.shape[1], means.shape[2]
    sums, counts = np.empty(3 * width, np.uint32), np.empty(width, np.uint32)
    for down in range(rows):
        for x in range(width):
            sums[3 * x] = sums[3 * x + 1] = sums[3 * x + 2] = counts[x] = 0
        for y in range(down * len(pixels) // rows, (down + 1) * len(pixels) // rows):
            line = pixels[y].ravel()
            if len(valid):
                marks = valid[y]
                for x in range(width):
                    for channel in range(3):
                        sums[3 * x + channel] += line[3 * x + channel] * marks[x]
                    counts[x] += marks[x]
            else:
                for index in range(3 * width):
                    sums[index] += line[index]
                for x in range(width):
                    counts[x] += 1
        for across in range(columns):
            red = green = blue = count = 0.0
            for x in range(unsigned(across * width // columns), unsigned((across + 1) * width // columns)):
                at = unsigned(3) * x
                red, green, blue = red + sums[at], green + sums[at + unsigned(1)], blue + sums[at + unsigned(2)]
                count += counts[x]
            for channel, total in enumerate((red, green, blue)):
                means[channel, row + down, across] = total / count


def resized(plane: Points, size: Size, method: Image.Resampling = Image.Resampling.BILINEAR) -> Points:
    """Only the numbers are averaged, so NaN stays just where there is nothing else."""

    def plain(numbers: Points) -> Points:
        return np.asarray(Image.fromarray(numbers).resize(size[::-1], method))

    known = ~np.isnan(plane)
    if known.all():
        return plain(plane)
    cover = plain(known.astype(np.float32))
    return np.divide(plain(np.nan_to_num(plane)), cover, out=np.full(size, np.nan, np.float32), where=cover > 0)


def resized_planes(planes: Planes, size: Size, method: Image.Resampling = Image.Resampling.BILINEAR) -> Planes:
    return np.stack([resized(plane, size, method) for plane in planes])


@dataclass(frozen=True, eq=False)
class Overview:
    """It covers the whole image, so that drawing a region does not change the scale at which things are seen."""

    pixels: Pixels
    valid: Flags | None

    @property
    def size(self) -> Size:
        return self.pixels.shape[0], self.pixels.shape[1]

    def grid(self, cells: float) -> Size:
        """About this many cells, as nearly square as the image allows."""
        height, width = self.size
        rows = min(max(1, round(math.sqrt(cells * height / width))), max(1, round(cells)))
        return rows, max(1, round(cells / rows))

    @cached_property
    def rgb(self) -> Planes:
        """Red, green and blue at the working size."""
        return self.reduced(math.ceil(math.sqrt(self.size[0] * self.size[1] / _WORKING_PIXELS)))

    def reduced(self, factor: int) -> Planes:
        height, width = self.size
        means = np.empty((3, math.ceil(height / factor), math.ceil(width / factor)), np.float32)

        def fill(part: slice) -> None:
            own = slice(*(end * height // means.shape[1] for end in (part.start, part.stop)))
            valid = flag_rows(self.valid, own)
            _average(self.pixels[own], valid, part.start, part.stop - part.start, means)

        in_parallel(fill, spans(means.shape[1], 64))
        return means

    def rgb_at(self, size: Size) -> Planes:
        is_smaller = size[0] <= self.rgb.shape[1] and size[1] <= self.rgb.shape[2]
        return resized_planes(self.rgb, size, Image.Resampling.BOX if is_smaller else Image.Resampling.BILINEAR)
