"""Counts an image's distinct colours, and maps its pixels to labels through them.

A colour's key interleaves the bits of red, green and blue, so sorting by key keeps similar
colours together. A label lookup holds a block of 512 entries for each 5-bit cell that is in use.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from mmap import ACCESS_COPY, mmap

import numpy as np

from ..runtime.arrays import (
    Bytes,
    BytesOut,
    CountMatrix,
    CountMatrixOut,
    Counts,
    CountsOut,
    Flags,
    Keys,
    KeysOut,
    Pixels,
    Raster,
    RasterOut,
    flag_rows,
)
from ..runtime.jit import kernel, load, signed, unsigned, word
from ..runtime.parallel import free_threads, in_parallel, spans, strips
from ..runtime.progress import checkpoint

LEFT_OUT = 255
_CELLS = 1 << 15
_BLOCK = 1 << 9
_CHUNK = 2048
_NO_BYTES = np.zeros(0, np.uint8)

# Zeroed bins are kept between calls: fresh pages cost more than counting a small photo.
_spare_bins: list[tuple[BytesOut, KeysOut]] = []


@kernel
def _spread(value: int) -> int:
    """Puts two zero bits after each bit. The casts keep the vector lanes 32 bits wide."""
    value = word(word(value) | word(value) << word(8)) & word(0x00F00F)
    value = word(value | value << word(4)) & word(0x0C30C3)
    return word(word(value | value << word(2)) & word(0x249249))


@kernel
def _make_keys(rgb: Bytes, start: int, keys: KeysOut) -> int:
    """The keys of the next chunk of pixels. Apart from the table accesses, this loop vectorises."""
    chunk = rgb[3 * start : 3 * (start + _CHUNK)]
    for pixel in range(len(chunk) // 3):
        red, green, blue = chunk[3 * pixel], chunk[3 * pixel + 1], chunk[3 * pixel + 2]
        keys[pixel] = word(_spread(red) << 1 | _spread(green) << 2 | _spread(blue))
    return len(chunk) // 3


@kernel
def _channel(bits: int) -> int:
    bits &= 0x249249
    bits = (bits | bits >> 2) & 0x0C30C3
    bits = (bits | bits >> 4) & 0x00F00F
    return (bits | bits >> 8) & 0xFF


@kernel
def _tally(rgb: Bytes, marks: Bytes, wanted: int, touched: BytesOut, bins: KeysOut) -> None:
    keys = np.empty(_CHUNK, np.uint32)
    for start in range(0, len(rgb) // 3, _CHUNK):
        chunk_marks, kept = marks[start : start + _CHUNK], 0
        for pixel in range(len(chunk_marks)):
            kept += chunk_marks[pixel] == wanted
        if len(marks) and not kept:
            continue
        size = _make_keys(rgb, start, keys)
        if kept < len(chunk_marks):
            size = 0
            for pixel in range(len(chunk_marks)):
                keys[unsigned(size)] = keys[pixel]
                size += chunk_marks[pixel] == wanted
        for pixel in range(size):
            key = keys[pixel]
            bins[key] += 1
            touched[key >> word(4)] = 1


@kernel
def _drain(touched: CountsOut, bins: KeysOut, keys: KeysOut, counts: CountsOut) -> int:
    """Lists the bins that were hit, in key order, and zeroes them. A byte marks 16 bins."""
    found = unsigned(0)
    for index in range(len(touched)):
        marks, first = touched[index], unsigned(index * 128)
        touched[index] = 0
        while marks:
            if marks & 1:
                for key in range(first, first + unsigned(16)):
                    count = bins[key]
                    keys[found], counts[found] = key, count
                    found += unsigned(count != 0)
                for key in range(first, first + unsigned(16)):
                    bins[key] = 0
            marks, first = marks >> 8, first + unsigned(16)
    return found


@kernel
def _merge(keys_a: Keys, counts_a: Counts, keys_b: Keys, counts_b: Counts, keys: KeysOut, counts: CountsOut) -> int:
    a = b = found = unsigned(0)
    while a < len(keys_a) and b < len(keys_b):
        from_a, from_b = keys_a[a] <= keys_b[b], keys_b[b] <= keys_a[a]
        keys[found] = min(keys_a[a], keys_b[b])
        counts[found] = counts_a[a] * from_a + counts_b[b] * from_b
        a, b, found = a + unsigned(from_a), b + unsigned(from_b), found + unsigned(1)
    for rest in range(a, len(keys_a)):
        keys[found], counts[found] = keys_a[rest], counts_a[rest]
        found += unsigned(1)
    for rest in range(b, len(keys_b)):
        keys[found], counts[found] = keys_b[rest], counts_b[rest]
        found += unsigned(1)
    return found


@kernel
def _unpack(keys: Keys, channels: RasterOut) -> None:
    for index in range(len(keys)):
        key = signed(keys[index])
        channels[0, index] = _channel(key >> 1)
        channels[1, index] = _channel(key >> 2)
        channels[2, index] = _channel(key)


@kernel
def _place(keys: Keys, blocks: KeysOut) -> int:
    used = 0
    for key in keys:
        if blocks[key >> 9] == 0:
            used += _BLOCK
            blocks[key >> 9] = used
    return used + _BLOCK


@kernel
def _scatter(keys: Keys, labels: Bytes, blocks: Keys, entries: BytesOut) -> None:
    for index in range(len(keys)):
        key = unsigned(keys[index])
        entries[blocks[key >> unsigned(9)] + (key & unsigned(_BLOCK - 1))] = labels[index]


@kernel
def _look_up(rgb: Bytes, valid: Bytes, blocks: Keys, entries: Bytes, labels: BytesOut) -> None:
    keys = np.empty(_CHUNK, np.uint32)
    for start in range(0, len(labels), _CHUNK):
        chunk = labels[start : start + _CHUNK]
        for pixel in range(_make_keys(rgb, start, keys)):
            key = unsigned(keys[pixel])
            chunk[pixel] = entries[blocks[key >> unsigned(9)] + (key & unsigned(_BLOCK - 1))]
    for pixel in range(len(valid)):
        labels[pixel] |= LEFT_OUT * (valid[pixel] == 0)


@kernel
def _count_labels(keys: Keys, counts: Counts, blocks: Keys, entries: Bytes, totals: CountsOut) -> None:
    for index in range(len(keys)):
        key = unsigned(keys[index])
        totals[entries[blocks[key >> unsigned(9)] + (key & unsigned(_BLOCK - 1))]] += counts[index]


@kernel
def _sum_beneath(rgb: Bytes, valid: Bytes, beneath: Bytes, blocks: Keys, places: Keys, sums: CountMatrixOut) -> None:
    keys = np.empty(_CHUNK, np.uint32)
    for start in range(0, len(rgb) // 3, _CHUNK):
        size, chunk, marks = _make_keys(rgb, start, keys), beneath[3 * start :], valid[start:]
        # Neighbours often share a key. Their three channels are summed side by side in one integer.
        run = 0
        for pixel in range(size):
            if len(valid) == 0 or marks[pixel]:
                run += (
                    signed(chunk[3 * pixel]) | signed(chunk[3 * pixel + 1]) << 20 | signed(chunk[3 * pixel + 2]) << 40
                )
            if run and (pixel + 1 == size or keys[pixel + 1] != keys[pixel]):
                key = unsigned(keys[pixel])
                place = places[blocks[key >> unsigned(9)] + (key & unsigned(_BLOCK - 1))]
                for channel in range(3):
                    sums[place, channel] += run >> 20 * channel & 0xFFFFF
                run = 0


@kernel
def _sum_by_label(labels: Bytes, sums: CountMatrix, totals: CountMatrixOut) -> None:
    for index in range(len(labels)):
        for channel in range(3):
            totals[labels[index], channel] += sums[index, channel]


@dataclass(frozen=True, eq=False)
class ColourCounts:
    """Distinct colours in key order, and how many pixels have each."""

    keys: Keys
    counts: Counts

    def __len__(self) -> int:
        return len(self.keys)

    def __add__(self, other: ColourCounts) -> ColourCounts:
        keys, counts = _room(len(self) + len(other))
        found = _merge(self.keys, self.counts, other.keys, other.counts, keys, counts)
        return ColourCounts(keys[:found], counts[:found])

    @cached_property
    def channels(self) -> Raster:
        """(3, colours): red, green and blue."""
        channels = np.empty((3, len(self)), np.uint8)
        _unpack(self.keys, channels)
        return channels

    @cached_property
    def is_grey(self) -> bool:
        return len(self) <= 256 and bool((self.channels == self.channels[0]).all())

    @cached_property
    def _layout(self) -> tuple[Keys, int]:
        blocks = np.zeros(_CELLS, np.uint32)
        return blocks, _place(self.keys, blocks)

    def lookup(self, labels: Bytes) -> LabelLookup:
        """The lookup that gives each of these colours its label."""
        blocks, size = self._layout
        entries = np.zeros(size, np.uint8)
        _scatter(self.keys, labels, blocks, entries)
        return LabelLookup(blocks, entries)

    def sums_beneath(self, pixels: Pixels, valid: Flags | None, photo: Pixels) -> CountMatrix:
        """(colours, 3): for each of these colours of the `pixels`, the sum of the photo's pixels at the same places."""
        blocks, size = self._layout
        places = np.zeros(size, np.uint32)
        places[blocks[self.keys >> 9] + (self.keys & _BLOCK - 1)] = np.arange(len(self))

        def add_up(rows: slice) -> CountMatrix:
            sums, marks = np.zeros((len(self), 3), np.int64), flag_rows(valid, rows).view(np.uint8).ravel()
            _sum_beneath(pixels[rows].ravel(), marks, photo[rows].ravel(), blocks, places, sums)
            return sums

        first, *others = in_parallel(add_up, spans(len(pixels), -(-len(pixels) // min(free_threads(), 4))))
        return sum(others, first)


NO_COLOURS = ColourCounts(np.zeros(0, np.uint32), np.zeros(0, np.int64))


@dataclass(frozen=True, eq=False)
class LabelLookup:
    """A label for each counted colour."""

    blocks: Keys
    entries: Bytes

    def look_up(self, pixels: Pixels, valid: Flags | None) -> Raster:
        """(height, width) labels, with LEFT_OUT where a pixel is not valid."""
        labels = np.empty(pixels.shape[:2], np.uint8)

        def fill(rows: slice) -> None:
            marks = flag_rows(valid, rows).view(np.uint8).ravel()
            _look_up(pixels[rows].ravel(), marks, self.blocks, self.entries, labels[rows].ravel())

        in_parallel(fill, strips(labels.shape, pixels=max(1 << 18, labels.size // 32)))
        return labels

    def count(self, colours: ColourCounts, k: int) -> Counts:
        """How many of these pixels get each label."""
        totals = np.zeros(256, np.int64)
        _count_labels(colours.keys, colours.counts, self.blocks, self.entries, totals)
        return totals[:k]


def _room(size: int) -> tuple[KeysOut, CountsOut]:
    return np.empty(size, np.uint32), np.empty(size, np.int64)


def count_colours(pixels: Pixels, marks: Flags | Raster | None = None, wanted: int = 1) -> ColourCounts:
    """Counts the pixels whose mark is `wanted`, or all of them."""
    rgb = pixels.reshape(-1, 3)
    flat_marks = _NO_BYTES if marks is None else marks.view(np.uint8).ravel()

    def count(span: slice) -> ColourCounts:
        try:
            touched, bins = _spare_bins.pop()
        except IndexError:
            # NumPy would ask for huge pages, and so make all 64 MB resident.
            bins = np.frombuffer(mmap(-1, 4 << 24, access=ACCESS_COPY), np.uint32)
            touched = np.zeros(1 << 20, np.uint8)
        for piece in spans(span.stop - span.start, 1 << 23):
            checkpoint()
            _tally(rgb[span][piece].ravel(), flat_marks[span][piece], wanted, touched, bins)
        keys, counts = _room(min(16 * int(np.count_nonzero(touched)), span.stop - span.start) + 1)
        found = _drain(touched.view(np.int64), bins, keys, counts)
        _spare_bins.append((touched, bins))
        return ColourCounts(keys[:found], counts[:found])

    # Each thread's counts must be merged, which pays only for large images and few threads.
    return pool(in_parallel(count, spans(len(rgb), max(1 << 20, -(-len(rgb) // min(free_threads(), 4))))))


def sums_by_label(sums: CountMatrix, labels: Bytes, k: int) -> CountMatrix:
    """(k, 3), from the three sums and the label of each colour."""
    totals = np.zeros((k, 3), np.int64)
    _sum_by_label(labels, sums, totals)
    return totals


def pool(parts: Sequence[ColourCounts]) -> ColourCounts:
    return sum(parts[1:], parts[0]) if parts else NO_COLOURS


def load_look_up_kernel() -> None:
    load(_look_up)
