"""Looks for a good minimum on a few hundred weighted cells, where an iteration takes microseconds.

After plain Lloyd, it breathes (Fritzke): it adds centroids where the error is largest, drops
the least useful, and keeps what improves.
"""

from collections.abc import Iterator
from random import Random

import numpy as np

from ..model.settings import FULL_SCALE, Settings
from ..runtime.arrays import Matrix
from ..runtime.progress import checkpoint
from .lloyd import MAX_SEARCH_ITERATIONS, WORTHWHILE, breathe, iterate_on_cells, unassigned
from .run import Phase, Step
from .tree import ColourTree

_CELLS = 384
_CELLS_PER_CLUSTER = 64
_SETTLED = 0.002
_DEEPEST_BREATH = 8
_FAILURES = 16


def largest_move(before: Matrix, after: Matrix, settings: Settings) -> float:
    moves = np.abs(after - before)
    moves[:, 0] *= settings.lightness
    return float(moves.max()) / FULL_SCALE[settings.working_space]


def search(tree: ColourTree, start: Matrix, settings: Settings, random: Random) -> Iterator[Step]:
    """The start, each Lloyd iteration on the cells, and each escape that was kept."""
    k, locked, lightness = len(start), len(settings.locks), settings.lightness
    cells = tree.cells(_CELLS + _CELLS_PER_CLUSTER * k, lightness)
    squares = tree.squares(lightness)
    ranks, sums = unassigned(cells)

    def evaluated(centroids: Matrix, move: float, phase: Phase) -> tuple[Step, Matrix]:
        following = centroids.copy()
        inertia = iterate_on_cells(cells, following, locked, lightness, squares, ranks, sums)
        return Step(centroids, inertia, move, phase), following

    step, following = evaluated(start, 0.0, "start")
    yield step
    for _ in range(MAX_SEARCH_ITERATIONS):
        step, following = evaluated(following, largest_move(step.centroids, following, settings), "search")
        yield step
        if step.move <= _SETTLED:
            break

    failures, deepest = 0, min(k - locked, max(_DEEPEST_BREATH, k // 16))
    while failures < min(_FAILURES, 3 * k):
        checkpoint()
        # The inertia is a difference of large sums, so gains below their rounding are not real.
        to_beat = step.inertia * (1 - WORTHWHILE) - squares * 1e-12
        if to_beat <= 0:
            break
        draws = np.array([random.random() for _ in range(deepest - failures % deepest)])
        trial = np.concatenate([step.centroids, np.empty((len(draws), 3))])
        if breathe(cells, trial, locked, lightness, squares, ranks, sums, draws, to_beat) < to_beat:
            step, _ = evaluated(trial[:k], largest_move(step.centroids, trial[:k], settings), "escape")
            yield step
        else:
            failures += 1
