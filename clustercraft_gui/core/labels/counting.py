"""Counts the pixels of each label."""

import numpy as np

from ..runtime.arrays import NO_RASTER, CountMatrix, CountMatrixOut, Flags, Raster, flag_rows
from ..runtime.jit import kernel
from ..runtime.parallel import in_parallel, strips


@kernel
def _cross(first: Raster, second: Raster, valid: Flags, table: CountMatrixOut) -> None:
    for y in range(first.shape[0]):
        for x in range(first.shape[1]):
            if len(valid) == 0 or valid[y, x]:
                table[first[y, x], second[y, x] if len(second) else 0] += 1


def cross_count(first: Raster, second: Raster | None, valid: Flags | None) -> CountMatrix:
    """(256, 256): how many valid pixels have each pair of values. Without `second`, column 0."""

    def count(rows: slice) -> CountMatrix:
        table = np.zeros((256, 256), np.int64)
        _cross(first[rows], NO_RASTER if second is None else second[rows], flag_rows(valid, rows), table)
        return table

    return sum(in_parallel(count, strips(first.shape, pixels=1 << 22)), np.zeros((256, 256), np.int64))
