"""Assigns every colour to its nearest centroid, exactly.

Going down the tree, a centroid is dropped once another is nearer to a node's whole box (the
filtering of Kanungo et al.). Only the leaves on a border between clusters are opened.
"""

from dataclasses import dataclass

import numpy as np

from ..runtime.arrays import Bytes, BytesOut, Counts, Indices, Matrix, MatrixOut, Points, Vector, VectorOut
from ..runtime.jit import kernel, unsigned
from ..runtime.parallel import in_parallel
from .lloyd import inertia_of
from .tree import LEAF_SIZE, ColourTree

_DEPTH = 26
# Rounding must never drop a centroid that ties for some colour in the box.
_MARGIN = 1e-7
_COLOURS_PER_TASK = 1 << 19
_NO_LABELS = np.zeros(0, np.uint8)


@kernel
def _distance(x: float, y: float, z: float, lightness: float) -> float:
    x *= lightness
    return x * x + y * y + z * z


@kernel
def _filter(
    points: Points,
    counts: Counts,
    nodes: Indices,
    boxes: Points,
    moments: Matrix,
    leaf_size: int,
    root: int,
    centroids: Matrix,
    lightness: float,
    sums: MatrixOut,
    labels: BytesOut,
) -> None:
    k = len(centroids)
    candidates = np.empty((_DEPTH + 1, k), np.uint8)
    for label in range(k):
        candidates[0, label] = label
    stack = np.empty((_DEPTH + 1, 3), np.uint32)
    stack[0, 0], stack[0, 1], stack[0, 2] = root, 0, k
    least, winners = np.empty(leaf_size), np.empty(leaf_size, np.uint64)
    top = 1
    while top:
        top -= 1
        node, depth, inherited = stack[top, 0], stack[top, 1], stack[top, 2]
        deeper = depth + unsigned(1)
        low_x, low_y, low_z = boxes[node, 0], boxes[node, 1], boxes[node, 2]
        high_x, high_y, high_z = boxes[node, 3], boxes[node, 4], boxes[node, 5]

        x, y, z = (low_x + high_x) * 0.5, (low_y + high_y) * 0.5, (low_z + high_z) * 0.5
        nearest, best = candidates[depth, 0], np.inf
        for slot in range(inherited):
            other = candidates[depth, slot]
            distance = _distance(x - centroids[other, 0], y - centroids[other, 1], z - centroids[other, 2], lightness)
            nearest, best = other if distance < best else nearest, min(distance, best)

        near_x, near_y, near_z = centroids[nearest, 0], centroids[nearest, 1], centroids[nearest, 2]
        kept = unsigned(0)
        for slot in range(inherited):
            other = candidates[depth, slot]
            other_x, other_y, other_z = centroids[other, 0], centroids[other, 1], centroids[other, 2]
            x = high_x if other_x > near_x else low_x
            y = high_y if other_y > near_y else low_y
            z = high_z if other_z > near_z else low_z
            candidates[deeper, kept] = other
            kept += unsigned(
                _distance(x - other_x, y - other_y, z - other_z, lightness)
                <= _distance(x - near_x, y - near_y, z - near_z, lightness) + _MARGIN
            )

        start, stop, child = unsigned(nodes[node, 0]), unsigned(nodes[node, 1]), nodes[node, 2]
        if kept == 1:
            for column in range(4):
                sums[nearest, column] += moments[node, column]
            if len(labels):
                for index in range(start, stop):
                    labels[index] = nearest
        elif child:
            for side in range(2):
                stack[top, 0], stack[top, 1], stack[top, 2] = child + 1 - side, deeper, kept
                top += 1
        else:
            size = stop - start
            for offset in range(size):
                least[offset], winners[offset] = np.inf, 0
            for slot in range(kept):
                other = candidates[deeper, slot]
                x, y, z = centroids[other, 0], centroids[other, 1], centroids[other, 2]
                for offset in range(size):
                    index = start + offset
                    distance = _distance(points[0, index] - x, points[1, index] - y, points[2, index] - z, lightness)
                    # Candidates ascend. A conditional store would be several times slower.
                    winners[offset] = max(winners[offset], other * unsigned(distance < least[offset]))
                    least[offset] = min(distance, least[offset])
            for offset in range(size):
                index, winner = start + offset, winners[offset]
                count = float(counts[index])
                for axis in range(3):
                    sums[winner, axis] += count * points[axis, index]
                sums[winner, 3] += count
                if len(labels):
                    labels[index] = winner


@dataclass(frozen=True, eq=False)
class Assignment:
    sums: Matrix  # (k, 4): of each cluster's three coordinates, and its pixels
    inertia: float
    labels: Bytes  # one for each colour, if asked for

    @property
    def pixels(self) -> Vector:
        return self.sums[:, 3]


def assign(tree: ColourTree, centroids: Matrix, lightness: float, *, labelled: bool = False) -> Assignment:
    """Ties go to the lowest label."""
    labels = np.empty(len(tree.colours), np.uint8) if labelled else _NO_LABELS

    def below(root: int) -> Matrix:
        sums = np.zeros((len(centroids), 4))
        arrays = tree.points, tree.colours.counts, tree.nodes, tree.boxes, tree.moments
        _filter(*arrays, LEAF_SIZE, root, centroids, lightness, sums, labels)
        return sums

    if len(tree.colours) <= _COLOURS_PER_TASK:
        sums = below(0)
    else:
        sums = np.sum(in_parallel(below, _subtrees(tree, 0)), axis=0)
    return Assignment(sums, inertia_of(sums, centroids, tree.squares(lightness), lightness), labels)


def _subtrees(tree: ColourTree, node: int) -> list[int]:
    start, stop, child = tree.nodes[node].tolist()
    if stop - start <= _COLOURS_PER_TASK:
        return [node]
    return _subtrees(tree, child) + _subtrees(tree, child + 1)


def nearest_distances(tree: ColourTree, centroids: Matrix, lightness: float) -> VectorOut:
    """Each colour's squared distance from its nearest centroid."""
    labels = assign(tree, centroids, lightness, labelled=True).labels
    distances = np.zeros(len(labels))
    for axis, weight in enumerate((lightness, 1, 1)):
        distances += ((tree.points[axis] - centroids[labels, axis]) * weight) ** 2
    return distances
