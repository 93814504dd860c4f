"""Looks for a good minimum on a few hundred weighted cells, where an iteration takes microseconds.

After plain Lloyd, it breathes (Fritzke): it adds centroids where the error is largest, drops
the least useful, and keeps what improves.
"""

from collections.abc import Iterator
from random import Random

import numpy as np

from ..model.settings import FULL_SCALE, Settings
from ..runtime.arrays import IndicesOut, Matrix, MatrixOut, Points, Vector
from ..runtime.jit import helper, kernel, load, word
from ..runtime.progress import checkpoint
from .run import Phase, Step
from .tree import ColourTree

_CELLS = 384
_CELLS_PER_CLUSTER = 64
_SETTLED = 0.002
_MAX_ITERATIONS = 40
_DEEPEST_BREATH = 8
_FAILURES = 16
_WORTHWHILE = 1e-4

# A float's bits sort as it does. With the label in the lowest nine, one minimum finds both.
_LABEL_BITS = 511
_NEAREST, _SECOND, _LABEL = range(3)
_Centre = tuple[np.float32, np.float32, np.float32, int]  # with its label
_Cell = tuple[np.float32, np.float32, np.float32, np.float32]  # with the lightness weight


@helper
def _centre(centroids: MatrixOut, k: int, label: int) -> _Centre:
    """Past the last centroid, one that is too far away to matter."""
    row, away = min(label, k - 1), 1e6 * (label >= k)
    return np.float32(centroids[row, 0]), np.float32(centroids[row, 1] + away), np.float32(centroids[row, 2]), label


@helper
def _ranked(cell: _Cell, centre: _Centre, best: int, second: int) -> tuple[int, int]:
    dx, dy, dz = (cell[0] - centre[0]) * cell[3], cell[1] - centre[1], cell[2] - centre[2]
    rank = word(np.float32(dx * dx + dy * dy + dz * dz).view(np.uint32) & ~_LABEL_BITS | centre[3])
    return min(best, rank), min(second, max(best, rank))


@helper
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


@helper
def _distance(rank: int) -> float:
    return float(np.uint32(rank & ~_LABEL_BITS).view(np.float32))


@helper
def _iterate(
    cells: Points,
    centroids: MatrixOut,
    k: int,
    locked: int,
    lightness: float,
    ranks: IndicesOut,
    sums: MatrixOut,
) -> float:
    """One Lloyd iteration. Returns the inertia before it, less the cells' constant sum of squares."""
    _rank(cells, centroids, k, lightness, ranks)
    for cell in range(cells.shape[1]):
        old, new = ranks[_LABEL, cell], ranks[_NEAREST, cell] & word(_LABEL_BITS)
        if new != old:
            ranks[_LABEL, cell], weight = new, np.float64(cells[3, cell])
            for column in range(4):
                moment = weight * cells[column, cell] if column < 3 else weight
                sums[old, column] -= moment
                sums[new, column] += moment
    inertia = 0.0
    for label in range(k):
        for axis in range(3):
            centre = centroids[label, axis]
            term = centre * (centre * sums[label, 3] - 2 * sums[label, axis])
            inertia += term if axis else term * lightness * lightness
            if label >= locked and sums[label, 3]:
                centroids[label, axis] = sums[label, axis] / sums[label, 3]
        if label >= locked and not sums[label, 3]:
            farthest = 0
            for cell in range(cells.shape[1]):
                if ranks[_NEAREST, cell] > ranks[_NEAREST, farthest]:
                    farthest = cell
            ranks[_NEAREST, farthest] = 0
            for axis in range(3):
                centroids[label, axis] = cells[axis, farthest]
    return inertia


@helper
def _breathe_in(cells: Points, centroids: MatrixOut, k: int, draws: Vector, ranks: IndicesOut) -> None:
    """Adds a centroid for each draw, on a cell chosen in proportion to its error."""
    total = 0.0
    for cell in range(cells.shape[1]):
        total += cells[3, cell] * _distance(ranks[_NEAREST, cell])
    for added in range(len(draws)):
        rest, cell = draws[added] * total, -1
        while rest >= 0 and cell < cells.shape[1] - 1:
            cell += 1
            rest -= cells[3, cell] * _distance(ranks[_NEAREST, cell])
        for axis in range(3):
            centroids[k + added, axis] = cells[axis, cell]


@helper
def _least_useful(cells: Points, k: int, locked: int, ranks: IndicesOut) -> int:
    losses = np.empty(k)
    for label in range(k):
        losses[label] = 0
    for cell in range(cells.shape[1]):
        detour = _distance(ranks[_SECOND, cell]) - _distance(ranks[_NEAREST, cell])
        losses[ranks[_LABEL, cell]] += cells[3, cell] * detour
    weakest = locked
    for label in range(locked, k):
        if losses[label] < losses[weakest]:
            weakest = label
    return weakest


@kernel
def _advance(
    cells: Points,
    centroids: MatrixOut,
    locked: int,
    lightness: float,
    ranks: IndicesOut,
    sums: MatrixOut,
    draws: Vector,
    squares: float,
    to_beat: float,
) -> float:
    """Without draws, one iteration, returning the inertia before it. With them, one breath."""
    k = len(centroids) - len(draws)
    inertia = squares + _iterate(cells, centroids, k, locked, lightness, ranks, sums)
    if len(draws) == 0:
        return inertia
    _breathe_in(cells, centroids, k, draws, ranks)
    for _ in range(3):
        _iterate(cells, centroids, len(centroids), locked, lightness, ranks, sums)
    for size in range(len(centroids), k, -1):
        _iterate(cells, centroids, size, locked, lightness, ranks, sums)
        weakest = _least_useful(cells, size, locked, ranks)
        # The newest centroid takes the free number, so that the others keep theirs.
        for axis in range(3):
            centroids[weakest, axis] = centroids[size - 1, axis]
    inertia = np.inf
    for _ in range(_MAX_ITERATIONS):
        before, inertia = inertia, squares + _iterate(cells, centroids, k, locked, lightness, ranks, sums)
        gain = before - inertia
        if gain <= _WORTHWHILE * inertia or inertia - 8 * gain > to_beat:
            break
    return inertia


def warm_up() -> None:
    load(_advance)


def largest_move(before: Matrix, after: Matrix, settings: Settings) -> float:
    moves = np.abs(after - before)
    moves[:, 0] *= settings.lightness
    return float(moves.max()) / FULL_SCALE[settings.space]


def search(tree: ColourTree, start: Matrix, settings: Settings, random: Random) -> Iterator[Step]:
    """The start, each Lloyd iteration on the cells, and each escape that was kept."""
    k, locked, lightness = len(start), len(settings.locks), settings.lightness
    cells = tree.cells(_CELLS + _CELLS_PER_CLUSTER * k, lightness)
    squares = float(tree.moments[0, 4] * lightness**2 + tree.moments[0, 5])
    # Sums follow the cells that change label; all begin under one that no centroid has.
    ranks, sums = np.full((3, cells.shape[1]), _LABEL_BITS, np.uint32), np.zeros((_LABEL_BITS + 1, 4))
    no_draws = np.zeros(0)

    def evaluated(centroids: Matrix, move: float, phase: Phase) -> tuple[Step, Matrix]:
        following = centroids.copy()
        inertia = _advance(cells, following, locked, lightness, ranks, sums, no_draws, squares, 0.0)
        return Step(centroids, max(inertia, 0.0), move, phase), following

    step, following = evaluated(start, 0.0, "start")
    yield step
    for _ in range(_MAX_ITERATIONS):
        step, following = evaluated(following, largest_move(step.centroids, following, settings), "search")
        yield step
        if step.move <= _SETTLED:
            break

    failures, deepest = 0, min(k - locked, max(_DEEPEST_BREATH, k // 16))
    # The inertia is a difference of large sums, so gains below their rounding are not real.
    while failures < min(_FAILURES, 3 * k) and (to_beat := step.inertia * (1 - _WORTHWHILE) - squares * 1e-12) > 0:
        checkpoint()
        draws = np.array([random.random() for _ in range(deepest - failures % deepest)])
        trial = np.concatenate([step.centroids, np.empty((len(draws), 3))])
        inertia = _advance(cells, trial, locked, lightness, ranks, sums, draws, squares, to_beat)
        if inertia < to_beat:
            step, _ = evaluated(trial[:k], largest_move(step.centroids, trial[:k], settings), "escape")
            yield step
        else:
            failures += 1
