"""The record of a k-means run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count, pairwise
from typing import Literal

from ..model.settings import Settings
from ..runtime.arrays import Matrix

Phase = Literal["start", "search", "escape", "exact"]


@dataclass(frozen=True, eq=False)
class Step:
    """The state at the start, or after one iteration."""

    centroids: Matrix  # (k, 3), in the working space, with L unweighted
    inertia: float  # during the search, that of whole cells: slightly above the exact value
    move: float  # the largest change of a coordinate, as a fraction of full scale
    phase: Phase


@dataclass(frozen=True, eq=False)
class Run:
    """A finished run. A cluster has the same number in all of its steps."""

    steps: tuple[Step, ...]
    settings: Settings  # with the lightness weight that was really used
    notes: tuple[str, ...] = ()
    frozen: bool = False  # the centroids were given, not fitted
    number: int = field(default_factory=count(1).__next__)  # tells it from every other run of this process

    @property
    def centroids(self) -> Matrix:
        return self.steps[-1].centroids

    @property
    def k(self) -> int:
        return len(self.centroids)

    @property
    def iterations(self) -> int:
        """The exact iterations, which the iteration limit counts."""
        return sum(step.phase == "exact" for step in self.steps)

    @property
    def converged(self) -> bool:
        return self.steps[-1].move <= self.settings.tol

    @property
    def outcome(self) -> str:
        if self.frozen:
            return "Frozen centroids: assigned, not fitted"
        if not self.converged:
            return f"Stopped at the limit of {self.settings.max_iter} iterations"
        if self.steps[-1].move == 0:
            return "Converged: no centroid moves"
        return "Converged: moves are within the tolerance"


def pacing(steps: Sequence[Step]) -> list[float]:
    """Each step's share of a playback. Steps that change much stay longer than the quiet tail."""
    changes = [max(step.move, following.move) for step, following in pairwise([*steps, steps[-1]])]
    weights = [0.02 + change**0.5 for change in changes]
    total = sum(weights)
    return [weight / total for weight in weights]
