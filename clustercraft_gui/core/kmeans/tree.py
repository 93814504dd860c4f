"""A binary tree over an image's distinct colours, whose nodes know their box, weight and sum."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..lenses.colour import to_space
from ..model.settings import Space
from ..runtime.arrays import Counts, Indices, IndicesOut, Keys, Matrix, MatrixOut, Points, PointsOut
from ..runtime.jit import kernel, signed, unsigned
from .histogram import ColourCounts

LEAF_SIZE = 32
# The columns of `nodes`, and those of `moments` after the three sums.
_START, _STOP, _CHILD = range(3)
_PIXELS, _SQUARES_X, _SQUARES_YZ = 3, 4, 5


@kernel
def _split(keys: Keys, nodes: IndicesOut) -> int:
    """Halves each run of keys at the highest bit in which they differ."""
    nodes[0, _START], nodes[0, _STOP] = 0, len(keys)
    node, used = 0, 1
    while node < used:
        start, stop = signed(nodes[node, _START]), signed(nodes[node, _STOP])
        nodes[node, _CHILD] = 0
        if stop - start > LEAF_SIZE:
            below = signed(keys[start] ^ keys[stop - 1])
            for shift in (1, 2, 4, 8, 16):
                below |= below >> shift
            boundary = keys[stop - 1] & ~(below >> 1)
            middle, length = start, stop - start
            while length > 1:
                half = length >> 1
                middle += half * (keys[unsigned(middle + half - 1)] < boundary)
                length -= half
            nodes[node, _CHILD] = used
            nodes[used, _START], nodes[used, _STOP] = start, middle
            nodes[used + 1, _START], nodes[used + 1, _STOP] = middle, stop
            used += 2
        node += 1
    return used


@kernel
def _measure(points: Points, counts: Counts, nodes: Indices, boxes: PointsOut, moments: MatrixOut) -> None:
    for node in range(len(nodes) - 1, -1, -1):
        child = nodes[node, _CHILD]
        if child:
            for axis in range(3):
                boxes[node, axis] = min(boxes[child, axis], boxes[child + 1, axis])
                boxes[node, axis + 3] = max(boxes[child, axis + 3], boxes[child + 1, axis + 3])
            for column in range(6):
                moments[node, column] = moments[child, column] + moments[child + 1, column]
            continue
        low_x = low_y = low_z = np.float32(np.inf)
        high_x = high_y = high_z = np.float32(-np.inf)
        weight = sum_x = sum_y = sum_z = squares_x = squares_yz = 0.0
        for index in range(nodes[node, _START], nodes[node, _STOP]):
            x, y, z, count = points[0, index], points[1, index], points[2, index], float(counts[index])
            low_x, low_y, low_z = min(low_x, x), min(low_y, y), min(low_z, z)
            high_x, high_y, high_z = max(high_x, x), max(high_y, y), max(high_z, z)
            weight += count
            sum_x, sum_y, sum_z = sum_x + count * x, sum_y + count * y, sum_z + count * z
            squares_x += count * x * x
            squares_yz += count * y * y + count * z * z
        for column, bound in enumerate((low_x, low_y, low_z, high_x, high_y, high_z)):
            boxes[node, column] = bound
        for column, moment in enumerate((sum_x, sum_y, sum_z, weight, squares_x, squares_yz)):
            moments[node, column] = moment


@kernel
def _cut(points: Points, counts: Counts, nodes: Indices, moments: Matrix, lightness: float, cells: PointsOut) -> int:
    """Opens the nodes with most spread until there are enough cells; an opened leaf gives its colours."""
    wanted = cells.shape[1] - LEAF_SIZE
    front, spreads = np.empty(wanted + 1, np.int64), np.empty(wanted + 1)
    front[0], spreads[0] = 0, np.inf
    size, filled, threshold = 1, 0, np.inf
    while size and size + filled < wanted and threshold > 0:
        index = 0
        while index < size and size + filled < wanted:
            node = front[index]
            child = nodes[node, _CHILD]
            if spreads[index] < threshold:
                index += 1
            elif child:
                for slot, new in ((index, signed(child)), (size, signed(child) + 1)):
                    x, y, z, weight = moments[new, 0], moments[new, 1], moments[new, 2], moments[new, _PIXELS]
                    front[slot] = new
                    spreads[slot] = (moments[new, _SQUARES_X] - x * x / weight) * lightness * lightness
                    spreads[slot] += moments[new, _SQUARES_YZ] - (y * y + z * z) / weight
                size += 1
            else:
                for colour in range(nodes[node, _START], nodes[node, _STOP]):
                    for axis in range(3):
                        cells[axis, filled] = points[axis, colour]
                    cells[3, filled] = counts[colour]
                    filled += 1
                size -= 1
                front[index], spreads[index] = front[size], spreads[size]
        threshold = 0.0
        for index in range(size):
            threshold = max(threshold, spreads[index] / 2)
    for index in range(size):
        for axis in range(3):
            cells[axis, filled] = moments[front[index], axis] / moments[front[index], _PIXELS]
        cells[3, filled] = moments[front[index], _PIXELS]
        filled += 1
    return filled


@dataclass(frozen=True, eq=False)
class ColourTree:
    colours: ColourCounts
    space: Space
    points: Points  # (3, colours), in the colour space
    nodes: Indices  # first colour, end, first of two children (0 in a leaf)
    boxes: Points  # three minima, three maxima
    moments: Matrix  # three sums, pixels, sum of squares on the first axis, and on the other two

    @property
    def pixels(self) -> int:
        return int(self.moments[0, _PIXELS])

    def squares(self, lightness: float) -> float:
        """The sum of all pixels' squared distances from the origin."""
        return float(self.moments[0, _SQUARES_X] * lightness**2 + self.moments[0, _SQUARES_YZ])

    @cached_property
    def running_counts(self) -> Counts:
        return np.cumsum(self.colours.counts)

    def cells(self, wanted: int, lightness: float) -> Points:
        """About `wanted` cells that stand for all colours.

        The rows of the (4, cells) array are the three mean coordinates and the pixel count.
        """
        cells = np.empty((4, wanted + LEAF_SIZE), np.float32)
        filled = _cut(self.points, self.colours.counts, self.nodes, self.moments, lightness, cells)
        return cells[:, :filled].copy()


def build_tree(colours: ColourCounts, space: Space) -> ColourTree:
    points = to_space(colours.channels, space)
    room = np.empty((2 * len(colours), 3), np.uint32)
    nodes = room[: _split(colours.keys, room)].copy()
    boxes, moments = np.empty((len(nodes), 6), np.float32), np.empty((len(nodes), 6))
    _measure(points, colours.counts, nodes, boxes, moments)
    return ColourTree(colours, space, points, nodes, boxes, moments)
