"""Tidies a label raster without reclustering: edge-aware smoothing, and removal of small regions."""

import numpy as np

from .arrays import Bytes, BytesOut, KeysOut, Mask, Pixels, Raster, RasterOut, mask_rows
from .jit import helper, kernel, signed, unsigned
from .parallel import in_parallel, strips
from .progress import checkpoint, report
from .recipe import Cleanup

# A neighbour's vote falls with the sum of its differences in red, green and blue.
_COLOUR_SPREAD = 110
_SIMILARITY = (1 + 255 * np.exp(-0.5 * (np.arange(766) / _COLOUR_SPREAD) ** 2)).astype(np.int32)
_UNSEEN, _LARGE, _SMALL, _OUTSIDE = range(4)


@kernel
def _vote(
    pixels: Pixels,
    labels: Raster,
    valid: Mask,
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


def smooth(pixels: Pixels, labels: Raster, valid: Mask | None, radius: int) -> Raster:
    """A joint bilateral majority filter, whose cost does not grow with the number of labels."""

    def one_pass(before: Raster, stride: int) -> Raster:
        after = np.empty_like(before)
        in_parallel(
            lambda rows: _vote(pixels, before, mask_rows(valid), min(radius, 2), stride, rows.start, rows.stop, after),
            strips(before.shape, pixels=1 << 17),
        )
        return after

    strides = _strides(radius)
    for done, stride in enumerate(strides):
        report("Smoothing", done, len(strides))
        labels = one_pass(labels, stride)
    return labels


@helper
def _neighbour(pixel: int, side: int, width: int, size: int) -> int:
    """The pixel on one of four sides, or the pixel itself at the image's edge."""
    if side < 2:
        other = pixel + (width if side else -width)
        return other if 0 <= other < size else pixel
    column = pixel % width + (1 if side == 3 else -1)
    return pixel + (1 if side == 3 else -1) if 0 <= column < width else pixel


@kernel
def _find_small(labels: Bytes, width: int, start: int, stop: int, states: BytesOut, queue: KeysOut) -> None:
    """Floods each region only until it proves as large as the queue, or meets a part known to be."""
    for seed in range(start, stop):
        if states[seed] != _UNSEEN:
            continue
        label = labels[seed]
        if seed >= width and labels[seed - width] == label and states[seed - width] == _LARGE:
            states[seed] = _LARGE
            continue
        queue[0], states[seed] = seed, _SMALL
        head, size, large = 0, 1, False
        while head < size and not large:
            for side in range(4):
                other = _neighbour(signed(queue[head]), side, width, len(labels))
                if labels[other] == label and not large:
                    if states[other] == _UNSEEN:
                        queue[size], states[other] = other, _SMALL
                        size += 1
                    large = states[other] == _LARGE or size == len(queue)
            head += 1
        for index in range(size if large else 0):
            states[queue[index]] = _LARGE


@kernel
def _grow(labels: BytesOut, width: int, states: BytesOut, queue: KeysOut, head: int, stop: int, size: int) -> int:
    """Gives small pixels the label of the queued pixels beside them, and queues them in turn."""
    for index in range(head, stop):
        pixel = signed(queue[index])
        for side in range(4):
            other = _neighbour(pixel, side, width, len(labels))
            if states[other] == _SMALL:
                labels[other], states[other], queue[size] = labels[pixel], _LARGE, other
                size += 1
    return size


def remove_small(labels: Raster, valid: Mask | None, min_size: int) -> Raster:
    """Larger regions grow into every 4-connected region under `min_size`, speck or hole.

    The smallest go first. In a texture made wholly of specks, they then gather into regions
    on the spot, rather than being flooded by a large one from far away.
    """
    sizes = [*(2 * 4**power for power in range(12) if 2 * 4**power < min_size), min_size]
    for done, size in enumerate(sizes):
        report("Removing specks", done, len(sizes))
        labels = _absorb(labels, valid, size)
    return labels


def _absorb(labels: Raster, valid: Mask | None, min_size: int) -> Raster:
    height, width = labels.shape
    result = labels.copy()
    states = np.zeros_like(labels) if valid is None else (~valid).view(np.uint8) * np.uint8(_OUTSIDE)
    queue = np.empty(min_size, np.uint32)
    for rows in strips((height, width), pixels=1 << 21):
        checkpoint()
        _find_small(labels.ravel(), width, rows.start * width, rows.stop * width, states.ravel(), queue)
    small = states == _SMALL
    shore = np.zeros_like(small)
    for near, far in ((np.s_[1:], np.s_[:-1]), (np.s_[:-1], np.s_[1:])):
        shore[near] |= small[far]
        shore[:, near] |= small[:, far]
    seeds = np.flatnonzero(shore & (states == _LARGE))
    queue = np.empty(len(seeds) + np.count_nonzero(small), np.uint32)
    queue[: len(seeds)] = seeds
    head, size = 0, len(seeds)
    while head < size:
        checkpoint()
        stop = min(size, head + (1 << 20))
        head, size = stop, _grow(result.ravel(), width, states.ravel(), queue, head, stop, size)
    return result


def clean(pixels: Pixels, labels: Raster, valid: Mask | None, cleanup: Cleanup) -> Raster:
    if cleanup.smooth:
        labels = smooth(pixels, labels, valid, cleanup.smooth)
    if cleanup.min_size > 1:
        labels = remove_small(labels, valid, cleanup.min_size)
    return labels
