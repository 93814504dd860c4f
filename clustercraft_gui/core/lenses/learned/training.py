"""Fits a classifier on the marked pixels of some photos."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...model.axes import Classifier, Rows
from ...runtime.arrays import Counts, Floats, Points, Vector
from ...runtime.parallel import in_parallel, without_blas_threads
from .guessing import fit_linear, guessed
from .inputs import Jitter
from .perceptron import train
from .samples import MarkedRows

_STEPS_FOR_STROKES, _STEPS_FOR_MASKS = 300, 1500
# Strokes keep to the smooth middle of things. With more noise on all but colour, their edges are found as well.
# Direction already gets a whole spread of noise, and more would drown it.
_NOISE_FOR_STROKES = 3.0
_BALANCE = 0.8  # a class is drawn by its share to this power: 1 would be as it comes, and 0 all equally
_CONTENT_AXES, _CONTENT_SCALE, _CONTENT_NOISE = 32, 10, 0.3
_ROWS_FOR_BASIS, _ROWS_FOR_GUESSING, _NOISE_ROWS = 2000, 600, 2048
_GUESSED_PHOTOS = 3
_GUESSES_PER_MARK = 4  # in weight


@dataclass(frozen=True, eq=False)
class Trained:
    classifier: Classifier
    numbers: Counts  # the class of each of its outputs
    rows: Points  # its inputs at the marked pixels
    outputs: Counts  # and which of its outputs is right for each
    weights: Vector


def _drawn(samples: Sequence[MarkedRows], chances: Vector, count: int) -> tuple[Points, Counts]:
    """Some rows and their classes, without first joining all."""
    chosen = np.sort(np.random.default_rng(0).choice(len(chances), count, p=chances / chances.sum()))
    firsts = np.cumsum([0, *(len(sample.rows) for sample in samples)])
    parts = zip(samples, np.split(chosen, chosen.searchsorted(firsts[1:-1])), firsts, strict=False)
    rows, classes = zip(
        *((each.rows[own - first], each.classes[own - first]) for each, own, first in parts), strict=True
    )
    return np.concatenate(rows), np.concatenate(classes)


def _chances(samples: Sequence[MarkedRows], balance: float) -> Vector:
    classes = np.concatenate([sample.classes for sample in samples])
    weights = np.concatenate([sample.weights for sample in samples])
    return np.asarray(weights * np.bincount(classes, weights)[classes] ** (balance - 1))


def _guesses(samples: Sequence[MarkedRows], numbers: Counts, filters: int) -> list[MarkedRows]:
    sparse = [(sample, sample.unmarked) for sample in samples if sample.unmarked][:_GUESSED_PHOTOS]
    if not sparse:
        return []
    rows, classes = _drawn(samples, _chances(samples, 0), _ROWS_FOR_GUESSING)
    linear = fit_linear(rows[:, filters:], numbers.searchsorted(classes))
    guesses = in_parallel(lambda pair: guessed(*pair, linear, numbers), sparse)
    marked = sum(float(sample.weights.sum()) for sample, _ in sparse)
    weight = _GUESSES_PER_MARK * marked / max(1, sum(len(each.rows) for each in guesses))
    return [replace(each, weights=each.weights * weight) for each in guesses]


def _content_basis(samples: Sequence[MarkedRows], filters: int) -> Points:
    """The main axes of the patches' features, by a few rounds of subspace iteration."""
    features = _drawn(samples, _chances(samples, 1), _ROWS_FOR_BASIS)[0][:, filters:]
    centred = features - features.mean(axis=0)
    covariance = centred.T @ centred
    basis = np.random.default_rng(0).normal(size=(len(covariance), _CONTENT_AXES)).astype(np.float32)
    for _ in range(6):
        basis = np.linalg.qr(covariance @ basis)[0]
    return np.asarray(basis * _CONTENT_SCALE)


def _noise(jitter: Jitter, scales: Floats, strength: float) -> Points:
    """In the units of the scaled inputs."""
    random, content = np.random.default_rng(0), len(scales) - len(jitter.noise)
    shifts = np.pad(jitter.shifts, [(0, 0), (0, content)]) * scales
    of_filters = np.where(jitter.noise < 1, jitter.noise * strength, jitter.noise)
    own = np.pad(of_filters, (0, content), constant_values=_CONTENT_NOISE) * (scales > 0)
    together = random.standard_normal((_NOISE_ROWS, len(shifts)), np.float32) @ shifts
    return np.asarray(together + random.standard_normal(together.shape, np.float32) * own)


def _stored(matrix: Points) -> Rows:
    """With no more digits than it has, so that a recipe stays small."""
    units = 10.0 ** (6 - np.floor(np.log10(np.abs(matrix.astype(np.float64)).clip(1e-15))))
    return tuple(map(tuple, (np.round(matrix * units) / units).tolist()))


@without_blas_threads()
def train_classifier(samples: Sequence[MarkedRows], *, from_strokes: bool) -> Trained:
    """The samples must have at least two classes between them. The same samples give the same classifier."""
    jitter, numbers = samples[0].jitter, np.unique(np.concatenate([sample.classes for sample in samples]))
    filters, marked = len(jitter.noise), sum(len(sample.rows) for sample in samples)
    parts, basis = [sample.rows for sample in samples], np.zeros((0, 0), np.float32)
    if samples[0].rows.shape[1] > filters:
        samples = [*samples, *_guesses(samples, numbers, filters)]
        basis = _content_basis(samples, filters)
        parts = [np.hstack([each.rows[:, :filters], each.rows[:, filters:] @ basis]) for each in samples]
    rows, weights = np.concatenate(parts), np.concatenate([sample.weights for sample in samples])
    outputs = numbers.searchsorted(np.concatenate([each.classes for each in samples]))
    chances = _chances(samples, _BALANCE)
    typical = rows[np.random.default_rng(0).choice(len(rows), 4096, p=chances / chances.sum())].astype(np.float64)
    centre, spread = typical.mean(axis=0).astype(np.float32), typical.std(axis=0) + jitter.least_spread
    scales = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-12).astype(np.float32)
    noise = _noise(jitter, scales, _NOISE_FOR_STROKES if from_strokes else 1)
    steps = _STEPS_FOR_STROKES if from_strokes else _STEPS_FOR_MASKS
    hidden, output = train((rows - centre) * scales, outputs, chances, noise, steps)
    hidden[:-1] *= scales[:, None]
    hidden[-1] -= centre.astype(np.float64) @ hidden[:-1]
    by_class = [rows[outputs == own].astype(np.float64) for own in range(len(numbers))]
    usual = np.array([own.mean(axis=0) for own in by_class])
    # The mean of a class varies less than its pixels do.
    jittered = _noise(jitter, scales, 1).std(axis=0) * spread
    variances = np.array([own.var(axis=0) for own in by_class]) / 4 + jittered**2
    tolerance = np.sqrt(variances) + jitter.least_spread
    washed_out = max(each.washed_out for each in samples)
    classifier = Classifier(
        _stored(hidden), _stored(output), _stored(usual), _stored(tolerance), washed_out, _stored(basis)
    )
    return Trained(classifier, numbers, rows[:marked], outputs[:marked], weights[:marked])
