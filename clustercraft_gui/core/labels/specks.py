"""Removes small regions, specks and holes alike."""

import numpy as np

from ..runtime.arrays import Bytes, BytesOut, Flags, KeysOut, Raster
from ..runtime.jit import kernel, signed
from ..runtime.parallel import strips
from ..runtime.progress import checkpoint, report

_UNSEEN, _LARGE, _SMALL, _OUTSIDE = range(4)


@kernel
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


def remove_small(labels: Raster, valid: Flags | None, min_size: int) -> Raster:
    """Larger regions grow into every 4-connected region under `min_size`, speck or hole.

    The smallest go first. In a texture made wholly of specks, they then gather into regions
    on the spot, rather than being flooded by a large one from far away.
    """
    sizes = [*(2 * 4**power for power in range(12) if 2 * 4**power < min_size), min_size]
    for done, size in enumerate(sizes):
        report("Removing specks", done, len(sizes))
        labels = _absorb(labels, valid, size)
    return labels


def _absorb(labels: Raster, valid: Flags | None, min_size: int) -> Raster:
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
