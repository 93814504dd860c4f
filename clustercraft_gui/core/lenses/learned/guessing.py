"""Guesses the classes of unpainted pixels from the content under a few strokes.

A perceptron that saw only the strokes would do anything on the rest of the photo. A linear model of the patches does
not, but it is coarse. So it guesses, the guesses are moved to the photo's edges, and the perceptron learns from both.
"""

from dataclasses import replace

import numpy as np

from ...runtime.arrays import Counts, Points
from ..overview import Overview
from ..patches import at_full_size
from .perceptron import softmax
from .samples import MarkedRows, Unmarked

_PENALTY = 1e-4
_ROUNDS = 30
_SURE = 0.7


def fit_linear(features: Points, classes: Counts) -> Points:
    """Logistic regression, with the biases as the last row. Every class should have about as many rows."""
    centre = features.mean(axis=0)
    rows, wanted = np.pad(features - centre, [(0, 0), (0, 1)], constant_values=1), np.eye(classes.max() + 1)[classes]
    # Newton's steps with a bound on the curvature (Böhning), which needs only one inverse.
    inverse = np.linalg.inv(rows.T @ rows / (4 * len(rows)) + _PENALTY * np.eye(rows.shape[1], dtype=np.float32))
    weights, step = np.zeros((2, rows.shape[1], wanted.shape[1]), np.float32)
    for _ in range(_ROUNDS):
        errors = (softmax(rows @ weights) - wanted).astype(np.float32)
        step = 0.8 * step - inverse @ (rows.T @ errors / len(rows) + _PENALTY * weights)
        weights += step
    weights[-1] -= centre @ weights[:-1]
    return np.asarray(weights)


def guessed(sample: MarkedRows, unmarked: Unmarked, linear: Points, numbers: Counts) -> MarkedRows:
    """Those of the unmarked rows whose class is clear. `numbers` are the classes of the `linear` model's columns."""
    chances = np.moveaxis(softmax(unmarked.patches @ linear[:-1] + linear[-1]), -1, 0) * np.float32(255)
    overview, padded = Overview(unmarked.guide, None), np.pad(chances, [(0, -len(chances) % 3), (0, 0), (0, 0)])
    along_edges = [at_full_size(three, overview) for three in np.split(padded, len(padded) // 3)]
    found = np.concatenate(along_edges, axis=-1).reshape(-1, len(padded))[unmarked.places]
    is_clear = found.max(axis=1) > 255 * _SURE
    classes = numbers[found[is_clear].argmax(axis=1)]
    return replace(sample, rows=unmarked.rows[is_clear], classes=classes, weights=np.ones(len(classes)), unmarked=None)
