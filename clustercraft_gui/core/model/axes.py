"""The fitted numbers of a lens."""

from dataclasses import dataclass

from ..runtime.errors import require

Triple = tuple[float, float, float]


@dataclass(frozen=True)
class Axes:
    """A pixel's features, times the weights, plus the offset, are its three coordinates from 0 to 255."""

    weights: tuple[Triple, ...]  # for each feature
    offset: Triple
    ranges: tuple[tuple[float, float], ...] = ()  # under the bands lens, the values that each band was fitted on

    def __post_init__(self) -> None:
        require(
            all(abs(value) < 1e300 for row in (*self.weights, self.offset, *self.ranges) for value in row),
            "The axes of a lens must be finite numbers.",
        )
        require(len(self.ranges) in (0, len(self.weights)), "The axes of a lens need one range for each band.")
