"""Draws a classifier's verdicts as a picture.

Each class has a corner of the colour cube. A pixel lies at the corner of its likeliest class if the classifier is sure,
and else towards that of the next likeliest, up to half way.
"""

from itertools import product

import numpy as np

from ...model.axes import Classifier
from ...runtime.arrays import Bytes, BytesOut, Flags, Pixels, PixelsOut, Points, PointsOut, Raster
from ...runtime.jit import kernel
from ...runtime.parallel import in_parallel, spans, strips, without_blas_threads
from ...runtime.progress import report
from ..edge_filters import upsample
from .inputs import Inputs, PhotoInputs
from .perceptron import scores
from .samples import moved, scattered

_TETRAHEDRON = ((0, 0, 0), (255, 255, 0), (0, 255, 255), (255, 0, 255))
_LATTICE = sorted(product((0, 127.5, 255), repeat=3), key=lambda point: point.count(127.5))
_ROWS_AT_ONCE = 4096
_EDGE_TOLERANCE = 12.0
_ROWS_FOR_DOUBT = 4000


def corners(classes: int) -> tuple[Points, float]:
    """Where the classes lie, and how far from there the least sure pixel does.

    Up to four are all equally far apart. More are not, so their pixels stay closer, to keep clear of a third class.
    """
    if classes <= len(_TETRAHEDRON):
        return np.array(_TETRAHEDRON[:classes], np.float32), 255 / 2**0.5
    return np.array(_LATTICE[:classes], np.float32), 50.0


@kernel
def _place(odds: Points, corners: Points, reach: float, winners: BytesOut, points: PointsOut) -> None:
    for row in range(len(odds)):
        best, second = (0, 1) if odds[row, 0] >= odds[row, 1] else (1, 0)
        for rival in range(2, odds.shape[1]):
            if odds[row, rival] > odds[row, best]:
                best, second = rival, best
            elif odds[row, rival] > odds[row, second]:
                second = rival
        length = 0.0
        for axis in range(3):
            length += (corners[second, axis] - corners[best, axis]) ** 2
        step = reach * 2 / (1 + np.exp(odds[row, best] - odds[row, second])) / np.sqrt(length)
        winners[row] = best
        for axis in range(3):
            points[row, axis] = corners[best, axis] + step * (corners[second, axis] - corners[best, axis])


def placed(odds: Points) -> tuple[Bytes, Points]:
    """For rows of log-odds, the likeliest class, and the place in the cube."""
    winners, points = np.empty(len(odds), np.uint8), np.empty((len(odds), 3), np.float32)
    _place(odds, *corners(odds.shape[1]), winners, points)
    return winners, points


def layers_of(classifier: Classifier) -> list[Points]:
    return [np.array(layer, np.float32) for layer in (classifier.hidden, classifier.output)]


@kernel
def _keep_to_neighbours(winners: Raster, corners: Points, start: int, stop: int, picture: PixelsOut) -> None:
    """A blend of two classes can lie on a third. So along borders each pixel gets the nearest class that is there."""
    height, width, _ = picture.shape
    rows, columns = winners.shape
    for y in range(start, stop):
        row = (2 * y + 1) * rows // (2 * height)
        for column in range(columns):
            around = winners[max(0, row - 1) : row + 2, max(0, column - 1) : column + 2]
            present = 0
            for down in range(around.shape[0]):
                for across in range(around.shape[1]):
                    present |= 1 << around[down, across]
            if present == 1 << winners[row, column]:
                continue
            for x in range(column * width // columns, (column + 1) * width // columns):
                nearest, least = 0, np.inf
                for number in range(len(corners)):
                    distance = 0.0 if present >> number & 1 else np.inf
                    for axis in range(3):
                        distance += (picture[y, x, axis] - corners[number, axis]) ** 2
                    if distance < least:
                        nearest, least = number, distance
                for axis in range(3):
                    picture[y, x, axis] = corners[nearest, axis]


@without_blas_threads()
def evidence_picture(inputs: Inputs, classifier: Classifier) -> Pixels:
    """The learned lens's picture, at full size."""
    report("Weighing the evidence")
    inputs, layers = inputs.for_classifier(classifier), layers_of(classifier)
    cells, winners = np.empty((*inputs.size, 3), np.uint8), np.empty(inputs.size, np.uint8)

    def fill(part: slice) -> None:
        winners.ravel()[part], points = placed(scores(inputs.rows(np.arange(part.start, part.stop)), layers))
        cells.reshape(-1, 3)[part] = points + 0.5

    in_parallel(fill, spans(winners.size, _ROWS_AT_ONCE))
    if not isinstance(inputs, PhotoInputs) or cells.shape == inputs.pixels.shape:
        return cells
    picture = upsample(
        inputs.rgb, np.moveaxis(cells, -1, 0).astype(np.float32, order="C"), inputs.pixels, _EDGE_TOLERANCE
    )
    if len(classifier.usual) > len(_TETRAHEDRON):
        points = corners(len(classifier.usual))[0]
        in_parallel(
            lambda rows: _keep_to_neighbours(winners, points, rows.start, rows.stop, picture), strips(picture.shape)
        )
    return picture


@without_blas_threads()
def strangeness(inputs: Inputs, classifier: Classifier, valid: Flags | None) -> float:
    """How far the picture's classes are from the examples', in the input that differs most. 1 is the tolerance."""
    size = inputs.size if valid is None else (len(valid), valid.shape[1])
    rows = inputs.for_classifier(classifier).rows(moved(scattered(size, valid, _ROWS_FOR_DOUBT), size, inputs.size))
    winners, squares = scores(rows, layers_of(classifier)).argmax(axis=1), np.zeros(rows.shape[1])
    for own in np.unique(winners):
        gaps = rows[winners == own].mean(axis=0, dtype=np.float64) - classifier.usual[own]
        tolerance = np.array(classifier.tolerance[own])
        squares += np.mean(winners == own) * np.divide(gaps, tolerance, out=0 * gaps, where=tolerance > 0) ** 2
    return float(np.sqrt(squares.max()))
