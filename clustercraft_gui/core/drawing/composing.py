"""Lays coloured labels over a photo."""

from dataclasses import dataclass, field

import numpy as np

from ..runtime.arrays import NO_RASTER, Flags, Indices, IndicesOut, Pixels, Raster, flag_rows
from ..runtime.jit import kernel, load, unsigned, word
from ..runtime.parallel import in_parallel, strips

_OUTLINE = 0xFF4DE1FF  # yellow, in the byte order of RGBA
_OPAQUE = 0xFF000000


@kernel
def _compose(
    photo: Pixels,
    labels: Raster,
    columns: Raster,
    inks: Indices,
    valid: Flags,
    visible: Flags,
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


@dataclass(frozen=True, eq=False)
class Layer:
    """What is drawn over a photo."""

    labels: Raster = field(default_factory=lambda: NO_RASTER)
    inks: Pixels | None = None  # (256, values, 4) RGBA for each label and value of `values`
    values: Raster = field(default_factory=lambda: NO_RASTER)
    valid: Flags | None = None  # where ink goes
    outline: int = 0  # width of the lines between labels
    from_x: int = 0  # the photo is bare to the left


def compose(photo: Pixels, visible: Flags | None, layer: Layer) -> Pixels:
    """(height, width, 4) RGBA. Pixels that are not `visible` are transparent black."""
    height, width = photo.shape[:2]
    result = np.empty((height, width), np.uint32)
    inks = np.zeros((1, 1), np.uint32) if layer.inks is None else layer.inks.view(np.uint32)[..., 0]
    arguments = (
        layer.labels,
        layer.values,
        inks,
        flag_rows(layer.valid),
        flag_rows(visible),
        layer.outline,
        layer.from_x,
    )
    in_parallel(lambda rows: _compose(photo, *arguments, rows.start, rows.stop, result), strips((height, width)))
    return result.view(np.uint8).reshape(height, width, 4)


def load_composing_kernel() -> None:
    load(_compose)
