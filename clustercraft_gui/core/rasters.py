"""Loops over rasters for which NumPy would need whole temporary images."""

import numpy as np

from .arrays import NO_RASTER, Counts, Mask, Raster, RasterOut, Table, TableOut, mask_rows
from .jit import kernel
from .parallel import in_parallel, strips


@kernel
def _cross(first: Raster, second: Raster, valid: Mask, table: TableOut) -> None:
    for y in range(first.shape[0]):
        for x in range(first.shape[1]):
            if len(valid) == 0 or valid[y, x]:
                table[first[y, x], second[y, x] if len(second) else 0] += 1


def cross_count(first: Raster, second: Raster | None, valid: Mask | None) -> Table:
    """(256, 256): how many valid pixels have each pair of values. Without `second`, column 0."""

    def count(rows: slice) -> Table:
        table = np.zeros((256, 256), np.int64)
        _cross(first[rows], NO_RASTER if second is None else second[rows], mask_rows(valid, rows), table)
        return table

    return sum(in_parallel(count, strips(first.shape, pixels=1 << 22)), np.zeros((256, 256), np.int64))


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
