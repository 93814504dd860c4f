"""The fitted numbers of a lens."""

from dataclasses import dataclass

from ..runtime.errors import require

Triple = tuple[float, float, float]
Rows = tuple[tuple[float, ...], ...]

MAX_LEARNED_CLASSES = 20


def _is_table(rows: Rows, height: int, width: int) -> bool:
    return len(rows) == height and all(len(row) == width and all(abs(value) < 1e30 for value in row) for row in rows)


@dataclass(frozen=True)
class Classifier:
    """A perceptron with one hidden layer. Each layer has a row for each of its inputs, and a last one of biases."""

    hidden: Rows
    output: Rows  # a column for each class that had examples
    usual: Rows  # for each of those classes, the mean of each input
    tolerance: Rows  # and how far that mean may move
    washed_out: float = 0.0  # the largest share of a photo that was, among those that it learned from
    basis: Rows = ()  # under the content lens, what turns a patch's features into the last inputs

    def __post_init__(self) -> None:
        inputs, units, classes = len(self.hidden) - 1, len(self.output) - 1, len(self.usual)
        require(
            min(inputs, units) > 0
            and 2 <= classes <= MAX_LEARNED_CLASSES
            and _is_table(self.hidden, inputs + 1, units)
            and _is_table(self.output, units + 1, classes)
            and _is_table(self.usual, classes, inputs)
            and _is_table(self.tolerance, classes, inputs)
            and (not self.basis or _is_table(self.basis, len(self.basis), len(self.basis[0]))),
            "The numbers of a classifier must be finite, and fit together.",
        )


@dataclass(frozen=True)
class Axes:
    """A pixel's features, times the weights, plus the offset, are its three coordinates from 0 to 255.

    A learned lens has neither of those. Its coordinates are the evidence of its classifier.
    """

    weights: tuple[Triple, ...] = ()  # for each feature
    offset: Triple = (0.0, 0.0, 0.0)
    ranges: tuple[tuple[float, float], ...] = ()  # under the bands lens, the values that each band was fitted on
    classifier: Classifier | None = None

    def __post_init__(self) -> None:
        require(
            all(abs(value) < 1e300 for row in (*self.weights, self.offset, *self.ranges) for value in row),
            "The axes of a lens must be finite numbers.",
        )
        require(len(self.ranges) in (0, len(self.weights)), "The axes of a lens need one range for each band.")
