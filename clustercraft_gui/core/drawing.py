"""Samples images for the screen, and lays coloured labels over them."""

from dataclasses import dataclass, field

import numpy as np

from .arrays import (
    NO_RASTER,
    Counts,
    Indices,
    IndicesOut,
    Mask,
    Pixels,
    PixelsOut,
    Raster,
    RasterOut,
    Table,
    mask_rows,
)
from .jit import kernel, load, unsigned, word
from .memo import lazy
from .parallel import in_parallel, strips

_OUTLINE = 0xFF4DE1FF  # yellow, in the byte order of RGBA
_OPAQUE = 0xFF000000


@kernel
def _pick(raster: Raster, rows: Counts, columns: Counts, result: RasterOut) -> None:
    for y in range(len(rows)):
        line = raster[rows[y]]
        for x in range(len(columns)):
            result[y, x] = line[unsigned(columns[x])]


@kernel
def _average(pixels: Pixels, rows: Table, columns: Table, result: PixelsOut) -> None:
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


@kernel
def _compose(
    photo: Pixels,
    labels: Raster,
    columns: Raster,
    inks: Indices,
    valid: Mask,
    visible: Mask,
    outline: int,
    from_x: int,
    start: int,
    stop: int,
    result: IndicesOut,
) -> None:
    height, width = result.shape
    for y in range(start, stop):
        rgb, line = photo[y].reshape(3 * width), result[y]
        for x in range(width):
            line[x] = word(rgb[3 * x] | rgb[3 * x + 1] << 8 | rgb[3 * x + 2] << 16 | _OPAQUE)
        for x in range(unsigned(from_x), unsigned(width if len(labels) else 0)):
            if len(valid) and not valid[y, x]:
                continue
            ink = inks[labels[y, x], columns[y, x] if len(columns) else 0]
            cover = (ink >> 24) + (ink >> 31)
            outer = (ink & 0xFF00FF) * cover + (line[x] & 0xFF00FF) * (256 - cover)
            inner = (ink & 0x00FF00) * cover + (line[x] & 0x00FF00) * (256 - cover)
            line[x] = (outer >> 8) & 0xFF00FF | (inner >> 8) & 0x00FF00 | _OPAQUE
        if outline:
            below = min(y + outline, height - 1)
            for x in range(width):
                if labels[y, x] != labels[below, x] or labels[y, x] != labels[y, min(x + outline, width - 1)]:
                    line[x] = _OUTLINE
        for x in range(width if len(visible) else 0):
            line[x] *= visible[y, x]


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
    def fitting(cls, image_width: int, image_height: int, longest: int) -> "Viewport":
        """The whole image, reduced to at most `longest` samples a side."""
        step = max(1.0, max(image_width, image_height) / longest)
        width, height = (max(1, round(side / step)) for side in (image_width, image_height))
        return cls(0, 0, step, width, height, image_width, image_height)

    def _taps(self, count: int) -> tuple[Table, Table]:
        offsets = (np.arange(count) + 0.5) / count
        rows = self.top + (np.arange(self.height)[:, None] + offsets) * self.step
        columns = self.left + (np.arange(self.width) + offsets[:, None]) * self.step
        return rows.clip(0, self.image_height - 1).astype(np.int64), columns.clip(0, self.image_width - 1).astype(
            np.int64
        )

    @lazy
    def _centres(self) -> tuple[Table, Table]:
        return self._taps(1)

    def pick(self, raster: Raster) -> Raster:
        """The value under each sample's centre."""
        rows, columns = self._centres
        result = np.empty((self.height, self.width), np.uint8)
        in_parallel(lambda part: _pick(raster, rows[part].ravel(), columns[0], result[part]), strips(result.shape))
        return result

    def pick_mask(self, mask: Mask | None) -> Mask | None:
        return None if mask is None else self.pick(mask.view(np.uint8)).view(np.bool_)

    def pixels(self, pixels: Pixels, *, smooth: bool = False) -> Pixels:
        """The pixel under each sample's centre or, if `smooth`, the mean of a few around it."""
        taps = 1 if not smooth or self.step <= 1 else 2 if self.step < 4 or self.width * self.height > 3e5 else 3
        rows, columns = self._taps(taps)
        result = np.empty((self.height, self.width, 3), np.uint8)
        parts = strips((self.height, self.width), pixels=1 << 17)
        in_parallel(lambda part: _average(pixels, rows[part], columns, result[part]), parts)
        return result


@dataclass(frozen=True, eq=False)
class Layer:
    """What is drawn over a photo."""

    labels: Raster = field(default_factory=lambda: NO_RASTER)
    inks: Pixels | None = None  # (256, values, 4) RGBA for each label and value of `values`
    values: Raster = field(default_factory=lambda: NO_RASTER)
    valid: Mask | None = None  # where ink goes
    outline: int = 0  # width of the lines between labels
    from_x: int = 0  # the photo is bare to the left


def compose(photo: Pixels, visible: Mask | None, layer: Layer) -> Pixels:
    """(height, width, 4) RGBA. Pixels that are not `visible` are transparent black."""
    height, width = photo.shape[:2]
    result = np.empty((height, width), np.uint32)
    inks = np.zeros((1, 1), np.uint32) if layer.inks is None else layer.inks.view(np.uint32)[..., 0]
    arguments = (
        layer.labels,
        layer.values,
        inks,
        mask_rows(layer.valid),
        mask_rows(visible),
        layer.outline,
        layer.from_x,
    )
    in_parallel(lambda rows: _compose(photo, *arguments, rows.start, rows.stop, result), strips((height, width)))
    return result.view(np.uint8).reshape(height, width, 4)


def warm_up() -> None:
    """Loads these kernels, so that the window's thread never has to."""
    for each in (_pick, _average, _compose):
        load(each)
