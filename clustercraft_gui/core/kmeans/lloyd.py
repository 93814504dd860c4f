"""The rules of a Lloyd iteration: the inertia, the update, and what becomes of an empty cluster.

The exact phase calls them from Python. The search calls them from its compiled loops, which are here too because a
kernel may only call functions of its own file.
"""

import numpy as np

from ..runtime.arrays import IndicesOut, Matrix, MatrixOut, Points, Vector, VectorOut
from ..runtime.jit import kernel, word

# A row of `sums` has a cluster's three coordinate sums and its pixels. A column of `cells` has a mean and its pixels.
_PIXELS = 3
MAX_SEARCH_ITERATIONS = 40
WORTHWHILE = 1e-4  # the least gain that counts, as a share of the inertia
# A float's bits sort as it does. With the label in the lowest nine, one minimum finds both.
_LABEL_BITS = 511
_NEAREST, _SECOND, _LABEL = range(3)
_Centre = tuple[np.float32, np.float32, np.float32, int]  # with its label
_Cell = tuple[np.float32, np.float32, np.float32, np.float32]  # with the lightness weight


@kernel
def inertia_of(sums: Matrix, centroids: Matrix, squares: float, lightness: float) -> float:
    """The sum of squared distances from each pixel to its centroid. `squares` is that sum from the origin."""
    total = squares
    for label in range(len(centroids)):
        for axis in range(3):
            centre, weight = centroids[label, axis], lightness * lightness if axis == 0 else 1.0
            total += centre * (centre * sums[label, _PIXELS] - 2 * sums[label, axis]) * weight
    return max(total, 0.0)


@kernel
def move_to_means(sums: Matrix, locked: int, centroids: MatrixOut) -> None:
    """The update: each free centroid that has pixels moves to their mean."""
    for label in range(locked, len(centroids)):
        if sums[label, _PIXELS]:
            for axis in range(3):
                centroids[label, axis] = sums[label, axis] / sums[label, _PIXELS]


@kernel
def shorten(points: Points, centroid: Vector, lightness: float, distances: VectorOut) -> None:
    """Lowers each point's squared distance to that from `centroid`, where that is nearer."""
    x, y, z = centroid[0], centroid[1], centroid[2]
    for index in range(len(distances)):
        dx, dy, dz = (points[0, index] - x) * lightness, points[1, index] - y, points[2, index] - z
        distances[index] = min(distances[index], dx * dx + dy * dy + dz * dz)


@kernel
def move_to_farthest(points: Points, lightness: float, distances: VectorOut, centroid: VectorOut) -> None:
    """The rule for an empty cluster: its centroid moves to the point that is farthest from any other."""
    farthest = 0
    for index in range(len(distances)):
        if distances[index] > distances[farthest]:
            farthest = index
    for axis in range(3):
        centroid[axis] = points[axis, farthest]
    shorten(points, centroid, lightness, distances)


@kernel
def _centre(centroids: MatrixOut, k: int, label: int) -> _Centre:
    """Past the last centroid, one that is too far away to matter."""
    row, away = min(label, k - 1), 1e6 * (label >= k)
    return np.float32(centroids[row, 0]), np.float32(centroids[row, 1] + away), np.float32(centroids[row, 2]), label


@kernel
def _ranked(cell: _Cell, centre: _Centre, best: int, second: int) -> tuple[int, int]:
    dx, dy, dz = (cell[0] - centre[0]) * cell[3], cell[1] - centre[1], cell[2] - centre[2]
    rank = word(np.float32(dx * dx + dy * dy + dz * dz).view(np.uint32) & ~_LABEL_BITS | centre[3])
    return min(best, rank), min(second, max(best, rank))


@kernel
def _rank(cells: Points, centroids: MatrixOut, k: int, lightness: float, ranks: IndicesOut) -> None:
    """Finds each cell's nearest and second nearest centroid, with their squared distances."""
    xs, ys, zs, nearest, seconds = cells[0], cells[1], cells[2], ranks[_NEAREST], ranks[_SECOND]
    for cell in range(len(xs)):
        nearest[cell] = seconds[cell] = 0x7F000000
    # Four centroids in each pass, since loads and stores cost more than the arithmetic.
    for first in range(0, k, 4):
        a, b = _centre(centroids, k, first), _centre(centroids, k, first + 1)
        c, d = _centre(centroids, k, first + 2), _centre(centroids, k, first + 3)
        for cell in range(len(xs)):
            point = xs[cell], ys[cell], zs[cell], np.float32(lightness)
            best, second = _ranked(point, a, nearest[cell], seconds[cell])
            best, second = _ranked(point, b, best, second)
            best, second = _ranked(point, c, best, second)
            nearest[cell], seconds[cell] = _ranked(point, d, best, second)


@kernel
def _distance(rank: int) -> float:
    return float(np.uint32(rank & ~_LABEL_BITS).view(np.float32))


@kernel
def iterate_on_cells(
    cells: Points,
    centroids: MatrixOut,
    locked: int,
    lightness: float,
    squares: float,
    ranks: IndicesOut,
    sums: MatrixOut,
) -> float:
    """One iteration, which returns the inertia before it. `ranks` and `sums` carry on from call to call."""
    _rank(cells, centroids, len(centroids), lightness, ranks)
    for cell in range(cells.shape[1]):
        old, new = ranks[_LABEL, cell], ranks[_NEAREST, cell] & word(_LABEL_BITS)
        if new != old:
            ranks[_LABEL, cell], pixels = new, np.float64(cells[_PIXELS, cell])
            for column in range(4):
                moment = pixels if column == _PIXELS else pixels * cells[column, cell]
                sums[old, column] -= moment
                sums[new, column] += moment
    inertia = inertia_of(sums, centroids, squares, lightness)
    move_to_means(sums, locked, centroids)
    distances = np.empty(0)
    for label in range(locked, len(centroids)):
        if not sums[label, _PIXELS]:
            if len(distances) == 0:
                distances = np.empty(cells.shape[1])
                for cell in range(len(distances)):
                    distances[cell] = _distance(ranks[_NEAREST, cell])
            move_to_farthest(cells, lightness, distances, centroids[label])
    return inertia


@kernel
def _breathe_in(cells: Points, centroids: MatrixOut, k: int, draws: Vector, ranks: IndicesOut) -> None:
    """Adds a centroid for each draw, on a cell chosen in proportion to its error."""
    total = 0.0
    for cell in range(cells.shape[1]):
        total += cells[_PIXELS, cell] * _distance(ranks[_NEAREST, cell])
    for added in range(len(draws)):
        rest, cell = draws[added] * total, -1
        while rest >= 0 and cell < cells.shape[1] - 1:
            cell += 1
            rest -= cells[_PIXELS, cell] * _distance(ranks[_NEAREST, cell])
        for axis in range(3):
            centroids[k + added, axis] = cells[axis, cell]


@kernel
def _least_useful(cells: Points, k: int, locked: int, ranks: IndicesOut) -> int:
    losses = np.empty(k)
    for label in range(k):
        losses[label] = 0
    for cell in range(cells.shape[1]):
        detour = _distance(ranks[_SECOND, cell]) - _distance(ranks[_NEAREST, cell])
        losses[ranks[_LABEL, cell]] += cells[_PIXELS, cell] * detour
    weakest = locked
    for label in range(locked, k):
        if losses[label] < losses[weakest]:
            weakest = label
    return weakest


@kernel
def breathe(
    cells: Points,
    centroids: MatrixOut,
    locked: int,
    lightness: float,
    squares: float,
    ranks: IndicesOut,
    sums: MatrixOut,
    draws: Vector,
    to_beat: float,
) -> float:
    """Adds a centroid for each draw, drops as many, and settles. `centroids` has room for them. Returns the inertia."""
    k = len(centroids) - len(draws)
    iterate_on_cells(cells, centroids[:k], locked, lightness, squares, ranks, sums)
    _breathe_in(cells, centroids, k, draws, ranks)
    for _ in range(3):
        iterate_on_cells(cells, centroids, locked, lightness, squares, ranks, sums)
    for size in range(len(centroids), k, -1):
        iterate_on_cells(cells, centroids[:size], locked, lightness, squares, ranks, sums)
        weakest = _least_useful(cells, size, locked, ranks)
        # The newest centroid takes the free number, so that the others keep theirs.
        for axis in range(3):
            centroids[weakest, axis] = centroids[size - 1, axis]
    inertia = np.inf
    for _ in range(MAX_SEARCH_ITERATIONS):
        before, inertia = inertia, iterate_on_cells(cells, centroids[:k], locked, lightness, squares, ranks, sums)
        gain = before - inertia
        is_hopeless = inertia - 8 * gain > to_beat
        if gain <= WORTHWHILE * inertia or is_hopeless:
            break
    return inertia


def unassigned(cells: Points) -> tuple[IndicesOut, MatrixOut]:
    """The first `ranks` and `sums`: all cells are under a label that no centroid has."""
    return np.full((3, cells.shape[1]), _LABEL_BITS, np.uint32), np.zeros((_LABEL_BITS + 1, 4))
