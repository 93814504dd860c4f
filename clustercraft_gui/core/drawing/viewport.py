"""Samples an image for the screen, so that drawing costs the same for any size of photo."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..runtime.arrays import CountMatrix, Counts, Flags, Pixels, PixelsOut, Raster, RasterOut
from ..runtime.jit import kernel, load, unsigned
from ..runtime.parallel import in_parallel, strips


@kernel
def _pick(raster: Raster, rows: Counts, columns: Counts, result: RasterOut) -> None:
    for y in range(len(rows)):
        line = raster[rows[y]]
        for x in range(len(columns)):
            result[y, x] = line[unsigned(columns[x])]


@kernel
def _average(pixels: Pixels, rows: CountMatrix, columns: CountMatrix, result: PixelsOut) -> None:
    taps, width = len(columns), columns.shape[1]
    # The three channels are summed side by side in one integer.
    sums = np.empty(width, np.uint64)
    share = unsigned(65536 // (taps * taps) + 1)
    for y in range(len(rows)):
        for x in range(width):
            sums[x] = 0
        for down in range(taps):
            line = pixels[rows[y, down]]
            for across in range(taps):
                for x in range(width):
                    at = unsigned(columns[across, x])
                    sums[x] += unsigned(line[at, 0] | line[at, 1] << 16 | line[at, 2] << 32)
        for x in range(width):
            for channel in range(3):
                result[y, x, channel] = (sums[x] >> unsigned(16 * channel) & unsigned(0xFFFF)) * share >> unsigned(16)


@dataclass(frozen=True)
class Viewport:
    """A grid of `width` × `height` samples, `step` image pixels apart, from (`left`, `top`)."""

    left: float
    top: float
    step: float
    width: int
    height: int
    image_width: int
    image_height: int

    @classmethod
    def fitting(cls, image_width: int, image_height: int, longest: int) -> Viewport:
        """The whole image, reduced to at most `longest` samples a side."""
        step = max(1.0, max(image_width, image_height) / longest)
        width, height = (max(1, round(side / step)) for side in (image_width, image_height))
        return cls(0, 0, step, width, height, image_width, image_height)

    def _taps(self, count: int) -> tuple[CountMatrix, CountMatrix]:
        offsets = (np.arange(count) + 0.5) / count
        rows = self.top + (np.arange(self.height)[:, None] + offsets) * self.step
        columns = self.left + (np.arange(self.width) + offsets[:, None]) * self.step
        rows, columns = rows.clip(0, self.image_height - 1), columns.clip(0, self.image_width - 1)
        return rows.astype(np.int64), columns.astype(np.int64)

    @cached_property
    def centres(self) -> tuple[CountMatrix, CountMatrix]:
        return self._taps(1)

    def pick(self, raster: Raster) -> Raster:
        """The value under each sample's centre."""
        rows, columns = self.centres
        result = np.empty((self.height, self.width), np.uint8)
        in_parallel(lambda part: _pick(raster, rows[part].ravel(), columns[0], result[part]), strips(result.shape))
        return result

    def pick_flags(self, flags: Flags | None) -> Flags | None:
        return None if flags is None else self.pick(flags.view(np.uint8)).view(np.bool_)

    def pixels(self, pixels: Pixels, *, smooth: bool = False) -> Pixels:
        """The pixel under each sample's centre or, if `smooth`, the mean of a few around it."""
        taps = 1
        if smooth and self.step > 1:
            is_thumbnail = self.step >= 4 and self.width * self.height <= 3e5
            taps = 3 if is_thumbnail else 2
        rows, columns = self._taps(taps)
        result = np.empty((self.height, self.width, 3), np.uint8)
        parts = strips((self.height, self.width), pixels=1 << 17)
        in_parallel(lambda part: _average(pixels, rows[part], columns, result[part]), parts)
        return result


def load_viewport_kernels() -> None:
    load(_pick)
    load(_average)
