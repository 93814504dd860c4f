"""Lays what was painted over the labels, and finds the region under a click."""

from collections.abc import Sequence

import numpy as np

from ..model.drawing import Drawing
from ..runtime.arrays import CountMatrixOut, Flags, Raster, RasterOut, flag_rows
from ..runtime.jit import kernel
from ..runtime.parallel import in_parallel, strips


@kernel
def _cover(labels: RasterOut, marks: Raster, valid: Flags) -> None:
    for y in range(len(marks)):
        for x in range(marks.shape[1]):
            is_marked = marks[y, x] != 0 and (len(valid) == 0 or valid[y, x])
            labels[y, x] = marks[y, x] - 1 if is_marked else labels[y, x]


def painted_over(labels: Raster, valid: Flags | None, drawings: Sequence[Drawing], names: Sequence[str]) -> Raster:
    """A copy of the class labels, in which painted pixels have their class."""
    rasters, result = [each.raster(names, labels.shape[1], len(labels)) for each in drawings], np.empty_like(labels)

    def cover(rows: slice) -> None:
        result[rows] = labels[rows]
        for marks in rasters:
            _cover(result[rows], marks[rows], flag_rows(valid, rows))

    in_parallel(cover, strips(labels.shape, 1 << 20))
    return result


@kernel
def _flood(states: RasterOut, seeds: CountMatrixOut) -> None:
    """Turns ones into twos, a run of a row at a time, from the first of the seeds."""
    height, width = states.shape
    waiting = 1
    while waiting:
        waiting -= 1
        y, left = seeds[waiting, 0], seeds[waiting, 1]
        if states[y, left] != 1:
            continue
        while left and states[y, left - 1] == 1:
            left -= 1
        for x in range(left, width):
            if states[y, x] != 1:
                break
            states[y, x] = 2
            for row in (y - 1, y + 1):
                if 0 <= row < height and states[row, x] == 1 and (x == left or states[row, x - 1] != 1):
                    seeds[waiting, 0], seeds[waiting, 1] = row, x
                    waiting += 1


def region_at(labels: Raster, x: int, y: int) -> Flags:
    """The pixels that join this one through their sides, and have its label."""
    states = (labels == labels[y, x]).view(np.uint8)
    # Two runs that touch are queued at most once, and there are fewer such pairs than twice the runs.
    seeds = np.empty((2 * (np.count_nonzero(states[:, 1:] > states[:, :-1]) + len(states)) + 1, 2), np.int64)
    seeds[0] = y, x
    _flood(states, seeds)
    return np.asarray(states == 2)
