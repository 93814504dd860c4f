"""Calms the borders between labels, following the edges in the photo."""

import numpy as np

from ..runtime.arrays import Flags, Pixels, Raster, RasterOut, flag_rows
from ..runtime.jit import kernel, signed, unsigned
from ..runtime.parallel import in_parallel, strips
from ..runtime.progress import report

# A neighbour's vote falls with the sum of its differences in red, green and blue.
_COLOUR_SPREAD = 110
_SIMILARITY = (1 + 255 * np.exp(-0.5 * (np.arange(766) / _COLOUR_SPREAD) ** 2)).astype(np.int32)


@kernel
def _vote(
    pixels: Pixels,
    labels: Raster,
    valid: Flags,
    reach: int,
    stride: int,
    start: int,
    stop: int,
    result: RasterOut,
) -> None:
    """Each pixel takes the label with most votes among a grid of neighbours `stride` apart."""
    height, width = labels.shape
    mixed, votes, voted = np.empty(width, np.uint8), np.empty(256, np.int32), np.empty(26, np.uint8)
    for label in range(256):
        votes[label] = 0
    for y in range(start, stop):
        top, bottom = y - min(reach, y // stride) * stride, min(y + reach * stride + 1, height)
        own_row = labels[y]
        for x in range(width):
            mixed[x], result[y, x] = 0, own_row[x]
        for row in range(top, bottom, stride):
            for shift in range(-reach * stride, reach * stride + 1, stride):
                first, last = min(max(0, -shift), width), max(min(width, width - shift), 0)
                own, others, flags = own_row[first:last], labels[row, first + shift :], mixed[first:last]
                for x in range(len(own)):
                    flags[x] |= own[x] ^ others[x]
        for x in range(width):
            if not mixed[x] or (len(valid) and not valid[y, x]):
                continue
            left, right = x - min(reach, x // stride) * stride, min(x + reach * stride + 1, width)
            red, green, blue = signed(pixels[y, x, 0]), signed(pixels[y, x, 1]), signed(pixels[y, x, 2])
            winner, most, rivals = own_row[x], 0, unsigned(0)
            row = unsigned(top)
            while row < unsigned(bottom):
                column = unsigned(left)
                while column < unsigned(right):
                    if len(valid) == 0 or valid[row, column]:
                        difference = abs(pixels[row, column, 0] - red) + abs(pixels[row, column, 1] - green)
                        weight = _SIMILARITY[unsigned(difference + abs(pixels[row, column, 2] - blue))]
                        label = labels[row, column]
                        if label == winner:
                            most += weight
                        else:
                            voted[rivals] = label
                            rivals += unsigned(votes[label] == 0)
                            votes[label] += weight
                    column += unsigned(stride)
                row += unsigned(stride)
            for rival in range(rivals):
                if votes[voted[rival]] > most:
                    winner, most = voted[rival], votes[voted[rival]]
                votes[voted[rival]] = 0
            result[y, x] = winner


def _strides(radius: int) -> list[int]:
    """Fine passes first, so that sparse ones sample what is already calm; a fine one tidies up."""
    strides = [(radius + 1) // 2]
    while strides[0] > 1:
        strides.insert(0, strides[0] // 2)
    return strides if len(strides) == 1 else [*strides, 1]


def smooth(pixels: Pixels, labels: Raster, valid: Flags | None, radius: int) -> Raster:
    """A joint bilateral majority filter, whose cost does not grow with the number of labels."""

    def one_pass(before: Raster, stride: int) -> Raster:
        after = np.empty_like(before)
        in_parallel(
            lambda rows: _vote(pixels, before, flag_rows(valid), min(radius, 2), stride, rows.start, rows.stop, after),
            strips(before.shape, pixels=1 << 17),
        )
        return after

    strides = _strides(radius)
    for done, stride in enumerate(strides):
        report("Smoothing", done, len(strides))
        labels = one_pass(labels, stride)
    return labels
