"""The fitted numbers of a lens."""

from dataclasses import dataclass

from ..runtime.errors import require

Triple = tuple[float, float, float]


@dataclass(frozen=True)
class Axes:
    """A pixel's features, times the weights, plus the offset, are its three coordinates from 0 to 255."""

    weights: tuple[Triple, ...]  # for each feature
    offset: Triple

    def __post_init__(self) -> None:
        require(
            all(abs(value) < 1e300 for triple in (*self.weights, self.offset) for value in triple),
            "The axes of a lens must be finite numbers.",
        )
