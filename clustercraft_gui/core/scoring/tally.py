"""Measures where and in what shapes each value of a mask lies. What a mask means is decided from this."""

from dataclasses import dataclass

import numpy as np

from ..runtime.arrays import CountMatrixOut, Raster
from ..runtime.jit import kernel

_OUTSIDE = 255  # a mask has at most 255 values
_PIXELS, _OUTLINE, _CROSSINGS, _DIVIDING, _CORNERS, _FIRST_ROW, _LAST_ROW = range(7)


@dataclass(frozen=True)
class Tally:
    """Of one value, in one mask or summed over a set."""

    pixels: int = 0
    border: int = 0  # pixels on the image's border
    outline: int = 0  # pixel sides that face another value
    sized_outline: int = 0  # the outline times the image's short side
    crossings: int = 0  # runs along rows and columns that have a value at both ends
    dividing: int = 0  # those with two different values at their ends
    votes: int = 0  # for being one numbered object, less those for being a class

    def __add__(self, other: Tally) -> Tally:
        return Tally(*(own + added for own, added in zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def half_width(self) -> float:
        """Of a band, as a share of the image's short side."""
        return self.pixels / max(1, self.sized_outline)


@dataclass(frozen=True)
class Layout:
    """Of each value of one mask."""

    tallies: list[Tally]
    pieces: list[int]  # connected pieces, less their holes
    rows: list[slice]  # the rows in which it occurs


@kernel
def _trace(raster: Raster, table: CountMatrixOut) -> None:
    """Slides a window of 2 × 2 pixels over the mask and its rim. Only a window on an edge counts anything."""
    height, width = raster.shape
    outside = np.full(width, _OUTSIDE, np.uint8)
    above, row, before_above = outside.copy(), outside.copy(), outside.copy()
    for y in range(height + 1):
        above, row = row, above
        for x in range(width):
            row[x] = raster[y, x] if y < height else _OUTSIDE
        top_left = left = before_left = _OUTSIDE
        run_start = 0
        for x in range(width + 1):
            top, here = (int(above[x]), int(row[x])) if x < width else (_OUTSIDE, _OUTSIDE)
            if here == left and top == top_left and here == top:
                continue
            if here != left:
                table[left, _PIXELS] += x - run_start
                table[left, _OUTLINE] += 1
                table[here, _OUTLINE] += 1
                table[here, _FIRST_ROW], table[here, _LAST_ROW] = min(table[here, _FIRST_ROW], y), y
                if here != _OUTSIDE and before_left != _OUTSIDE:
                    table[left, _CROSSINGS] += 1
                    table[left, _DIVIDING] += here != before_left
                before_left, run_start = left, x
            if here != top:
                table[top, _OUTLINE] += 1
                table[here, _OUTLINE] += 1
                if here != _OUTSIDE and before_above[x] != _OUTSIDE:
                    table[top, _CROSSINGS] += 1
                    table[top, _DIVIDING] += here != before_above[x]
                before_above[x] = top
            # Euler's count: a piece has one more corner than notches that face up and left, and a hole one fewer.
            if here != left and here != top and here != top_left:
                table[here, _CORNERS] += 1
            if left == top and left != top_left:
                table[left, _CORNERS] -= 1
            top_left, left = top, here


def lay_out(raster: Raster, values: int) -> Layout:
    table = np.zeros((256, 7), np.int64)
    table[:, _FIRST_ROW] = len(raster)
    _trace(raster, table)
    rim = np.concatenate([raster[0], raster[-1], raster[:, 0], raster[:, -1]])
    borders, side = np.bincount(rim, minlength=values).tolist(), min(raster.shape)
    counts = table[:values].tolist()
    return Layout(
        [
            Tally(own[_PIXELS], border, own[_OUTLINE], own[_OUTLINE] * side, own[_CROSSINGS], own[_DIVIDING])
            for own, border in zip(counts, borders, strict=True)
        ],
        [own[_CORNERS] for own in counts],
        [slice(own[_FIRST_ROW], own[_LAST_ROW] + 1) for own in counts],
    )
