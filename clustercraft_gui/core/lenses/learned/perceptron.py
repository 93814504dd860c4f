"""Trains and runs a perceptron with one hidden layer. A layer is its weights, with the biases as a last row."""

from collections.abc import Sequence

import numpy as np

from ...runtime.arrays import Counts, Points, Vector
from ...runtime.progress import checkpoint

_UNITS = 32
_BATCH = 128
_RATE, _DECAY = 0.01, 0.1


def softmax(scores: Points) -> Points:
    """Along the last axis."""
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


def scores(rows: Points, layers: Sequence[Points]) -> Points:
    """(rows, classes): the logarithms of the classes' odds."""
    hidden, output = layers
    active = rows @ hidden[:-1]
    active += hidden[-1]
    return np.asarray(np.maximum(active, 0, out=active) @ output[:-1] + output[-1])


def train(rows: Points, classes: Counts, chances: Vector, noise: Points, steps: int) -> list[Points]:
    """The two layers, by Adam with weight decay (Loshchilov and Hutter) and a rate that falls to zero.

    `rows` are centred and scaled, and are drawn with these `chances`. Rows of `noise` are added to them.
    """
    random, inputs, count = np.random.default_rng(0), rows.shape[1], int(classes.max()) + 1
    drawn = chances.cumsum().searchsorted(random.random((steps, _BATCH)) * chances.sum()).clip(max=len(rows) - 1)
    wanted, firsts = np.eye(count, dtype=np.float32)[classes], random.integers(len(noise) - _BATCH, size=steps)
    # Both layers lie in one array, so that a step updates them at once.
    weights, gradients, mean, square = np.zeros((4, (inputs + 1) * _UNITS + (_UNITS + 1) * count), np.float32)
    (hidden, output), (hidden_gradient, output_gradient) = (
        (first.reshape(-1, _UNITS), second.reshape(-1, count))
        for first, second in (np.split(both, [(inputs + 1) * _UNITS]) for both in (weights, gradients))
    )
    for layer in (hidden[:-1], output[:-1]):
        layer[:] = random.normal(0, len(layer) ** -0.5, layer.shape)
    batch, active = np.ones((_BATCH, inputs + 1), np.float32), np.ones((_BATCH, _UNITS + 1), np.float32)
    for step, (chosen, first) in enumerate(zip(drawn, firsts, strict=True)):
        checkpoint()
        np.add(rows[chosen], noise[first : first + _BATCH], out=batch[:, :-1])
        np.maximum(batch @ hidden, 0, out=active[:, :-1])
        errors = softmax(active @ output) - wanted[chosen]
        np.matmul(active.T, errors, out=output_gradient)
        np.matmul(batch.T, (errors @ output[:-1].T) * (active[:, :-1] > 0), out=hidden_gradient)
        mean += 0.1 * (gradients - mean)
        square += 0.01 * (gradients * gradients - square)
        rate = _RATE * (1 - step / steps)
        unbiased = (1 - 0.99 ** (step + 1)) ** 0.5 / (1 - 0.9 ** (step + 1))
        weights -= rate * (unbiased * mean / (np.sqrt(square) + 1e-6) + _DECAY * weights)
    return [hidden, output]
