"""The perimeter, length and width of pieces, from their outlines."""

import math
from functools import lru_cache

import numpy as np

from ..runtime.arrays import Counts, Matrix
from ..runtime.parallel import spans
from ..runtime.progress import report
from .pieces import BOTTOM, LEFT, Pieces

_STAIRCASE = 0.948  # a line is this much of the steps between its pixels, on average (Kulpa)
_TINY = 64  # pixels in a box


def _shape(box: bytes, height: int, aspect: float) -> tuple[float, float, float]:
    """`box` has a byte for each pixel, which is 1 within the piece."""
    import cv2

    inside, pixel = np.frombuffer(box, np.uint8).reshape(height, -1), (math.sqrt(aspect), 1 / math.sqrt(aspect))
    outlines = cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    scaled = [outline[:, 0] * np.array(pixel, np.float32) for outline in outlines]
    # An outline runs through its pixels' centres. Half a pixel further out, it is π longer.
    perimeter = sum(_STAIRCASE * cv2.arcLength(outline.astype(np.float32), True) + math.pi for outline in scaled)
    moments = cv2.moments(inside, binaryImage=True)
    angle = math.atan2(2 * moments["mu11"], moments["mu20"] * aspect - moments["mu02"] / aspect) / 2
    cos, sin = math.cos(angle), math.sin(angle)
    along = np.concatenate(scaled) @ np.array([[cos, -sin], [sin, cos]])
    first, second = (along.max(axis=0) - along.min(axis=0)).tolist()
    first += math.hypot(pixel[0] * cos, pixel[1] * sin)
    second += math.hypot(pixel[0] * sin, pixel[1] * cos)
    return perimeter, max(first, second), min(first, second)


# Where there are very many pieces, most are tiny and have one of a few shapes.
_tiny_shape = lru_cache(maxsize=1 << 16)(_shape)


def shapes(pieces: Pieces, ids: Counts, aspect: float) -> Matrix:
    """(ids, 3): the outer perimeter, and the extents along the two main axes, where a pixel's area is 1."""
    found = np.empty((len(ids), 3))
    for rows in spans(len(ids), 500):
        report("Measuring objects", rows.start, len(ids))
        boxes = pieces.tallies[ids[rows], LEFT : BOTTOM + 1].tolist()
        for row, (piece, (left, top, right, bottom)) in enumerate(zip(ids[rows].tolist(), boxes, strict=True)):
            box = (pieces.ids[top : bottom + 1, left : right + 1] == piece).tobytes()
            found[rows.start + row] = (_tiny_shape if len(box) <= _TINY else _shape)(box, bottom - top + 1, aspect)
    return found
