"""The connected pieces of a class: where each lies, and how many pixels and what colour it has."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..runtime.arrays import CountMatrix, CountMatrixOut, Counts, Flags, Ids, Pixels, flag_rows
from ..runtime.jit import kernel
from ..runtime.progress import checkpoint

# The columns of a tally. FIRST is the flat index of the first pixel, and the box includes its last pixels.
PIXELS, FIRST, SUM_X, SUM_Y, LEFT, TOP, RIGHT, BOTTOM, AT_BORDER, RED, GREEN, BLUE = range(12)


def connected(flags: Flags) -> Ids:
    """Numbers the pieces from 1. Pixels that share only a corner are connected, as in Fiji and scikit-image."""
    import cv2

    checkpoint()
    return np.asarray(cv2.connectedComponents(flags.view(np.uint8), connectivity=8, ltype=cv2.CV_32S)[1], np.int32)


@kernel
def _meets_border(within: Flags, y: int, start: int, stop: int, height: int, width: int) -> bool:
    if y == 0 or y == height - 1 or start == 0 or stop == width:
        return True
    if len(within) == 0:
        return False
    is_clear = within[y, start - 1] and within[y, stop]
    for x in range(start, stop):
        is_clear &= within[y - 1, x] & within[y + 1, x]
    return not is_clear


@kernel
def _tally(ids: Ids, photo: Pixels, within: Flags, tallies: CountMatrixOut) -> None:
    height, width = ids.shape
    for y in range(height):
        stop = 0
        while stop < width:
            start, piece = stop, ids[y, stop]
            while stop < width and ids[y, stop] == piece:
                stop += 1
            if piece == 0:
                continue
            own, run = tallies[piece], stop - start
            if own[PIXELS] == 0:
                own[FIRST], own[LEFT], own[TOP] = y * width + start, start, y
            own[PIXELS] += run
            own[SUM_X] += run * (start + stop - 1) // 2
            own[SUM_Y] += run * y
            own[LEFT], own[RIGHT], own[BOTTOM] = min(own[LEFT], start), max(own[RIGHT], stop - 1), y
            own[AT_BORDER] |= _meets_border(within, y, start, stop, height, width)
            red, green, blue = own[RED], own[GREEN], own[BLUE]
            for x in range(start, stop):
                red, green, blue = red + photo[y, x, 0], green + photo[y, x, 1], blue + photo[y, x, 2]
            own[RED], own[GREEN], own[BLUE] = red, green, blue


@dataclass(frozen=True, eq=False)
class Pieces:
    ids: Ids
    tallies: CountMatrix  # a row for each id; some ids may have no pixels

    @classmethod
    def of(cls, ids: Ids, photo: Pixels, within: Flags | None) -> Pieces:
        """The edge of what is `within` is a border, like that of the image."""
        tallies = np.zeros((int(ids.max()) + 1, BLUE + 1), np.int64)
        _tally(ids, photo, flag_rows(within), tallies)
        return cls(ids, tallies)

    @property
    def pixels(self) -> Counts:
        return self.tallies[:, PIXELS]

    @cached_property
    def in_reading_order(self) -> Counts:
        """The ids, by their first pixel."""
        present = np.flatnonzero(self.pixels)
        return np.asarray(present[self.tallies[present, FIRST].argsort(kind="stable")])


def overlaps(first: Ids, second: Ids) -> tuple[Counts, Counts, Counts]:
    """Each pair of ids that share pixels, and how many they share. Either may be 0."""
    checkpoint()
    left, right = first.ravel(), second.ravel()
    changes = np.ones(len(left), np.bool_)
    changes[1:] = (left[1:] != left[:-1]) | (right[1:] != right[:-1])
    starts = np.flatnonzero(changes)
    pairs, pair_of_run = np.unique(left[starts].astype(np.int64) << 32 | right[starts], return_inverse=True)
    shared = np.bincount(pair_of_run, np.diff(starts, append=len(left)))
    return pairs >> 32, pairs & 0xFFFFFFFF, shared.astype(np.int64)


def main_partners(own: Counts, other: Counts, shared: Counts, count: int) -> Counts:
    """From `overlaps`: for each of `count` ids, the one that it shares most pixels with, or 0."""
    order, partners = np.lexsort((-shared, own)), np.zeros(count, np.int64)
    present, first = np.unique(own[order], return_index=True)
    partners[present] = other[order[first]]
    return partners
