"""Draws the outlines of numbered objects, at the resolution of the screen."""

import numpy as np

from ..runtime.arrays import Counts, Ids, IndicesOut, Pixels
from ..runtime.jit import kernel, load, unsigned
from .viewport import Viewport

# In the byte order of RGBA, and premultiplied. A dark line outside a light one shows on any photo.
_LINE, _SHADOW, _CHOSEN_LINE, _CHOSEN_FILL = 0xFF4DE1FF, 0xB0000000, 0xFFFFFFFF, 0x70702A6B


@kernel
def _outline(ids: Ids, numbers: Counts, rows: Counts, columns: Counts, chosen: int, result: IndicesOut) -> None:
    height, width = len(rows), len(columns)
    seen = np.zeros((height + 2, width + 2), np.int32)
    for y in range(height):
        line = ids[rows[y]]
        for x in range(width):
            seen[y + 1, x + 1] = numbers[unsigned(line[unsigned(columns[x])])]
    for y in range(height):
        for x in range(width):
            own = seen[y + 1, x + 1]
            is_edge = (seen[y, x + 1] != own) | (seen[y + 2, x + 1] != own)
            is_edge |= (seen[y + 1, x] != own) | (seen[y + 1, x + 2] != own)
            if own == 0:
                result[y, x] = _SHADOW if is_edge else 0
            elif own == chosen:
                result[y, x] = _CHOSEN_LINE if is_edge else _CHOSEN_FILL
            else:
                result[y, x] = _LINE if is_edge else 0


def draw_outlines(ids: Ids, numbers: Counts, chosen: int, viewport: Viewport) -> Pixels:
    """(height, width, 4) RGBA, clear but for the lines. `numbers` has each id's object, or 0."""
    result = np.empty((viewport.height, viewport.width), np.uint32)
    rows, columns = viewport.centres
    _outline(ids, numbers, rows.ravel(), columns[0], chosen, result)
    return result.view(np.uint8).reshape(*result.shape, 4)


def load_outlining_kernel() -> None:
    load(_outline)
