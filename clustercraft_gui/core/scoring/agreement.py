"""How well each class is measured over a set of images, with intervals from resampling those images."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..runtime.arrays import Matrix, Vector
from ..runtime.progress import checkpoint
from .metrics import Score

FEWEST_IMAGES = 5  # for an interval
RESAMPLES = 2000


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. Each is None where it is undefined."""

    value: float | None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True, eq=False)
class Agreement:
    jaccard: Estimate  # this and the next three are pooled over the images' pixels
    precision: Estimate
    recall: Estimate
    area_ratio: Estimate  # measured over true
    bias: Estimate  # the mean of the measured less the true share
    r_squared: Estimate  # the squared correlation of the two shares
    measured_shares: Vector
    true_shares: Vector


def _terms(scores: Sequence[Score], column: int) -> Matrix:
    """(images, 9): all that has to be summed over images. An image without a share adds to the first three only."""
    terms = np.zeros((len(scores), 9))
    for own, score in zip(terms, scores, strict=True):
        row = score.rows[column]
        own[:3] = row.intersection, row.predicted, row.actual
        measured, true = score.shares(row)
        if measured is not None and true is not None:
            own[3:] = 1, measured, true, measured**2, true**2, measured * true
    return terms


def _figures(sums: Matrix) -> Matrix:
    """(6, samples), in the order of an Agreement; not finite where undefined."""
    hits, predicted, actual, images, x, y, xx, yy, xy = sums.T
    with np.errstate(divide="ignore", invalid="ignore"):
        spread_x, spread_y = xx - x * x / images, yy - y * y / images
        varies = (images > 2) & (spread_x > 1e-9 * xx) & (spread_y > 1e-9 * yy)
        r_squared = np.where(varies, np.minimum(1, (xy - x * y / images) ** 2 / (spread_x * spread_y)), np.nan)
        pooled = hits / (predicted + actual - hits), hits / predicted, hits / actual, predicted / actual
        return np.stack([*pooled, (x - y) / images, r_squared])


def _estimate(value: float, resampled: Vector) -> Estimate:
    if not np.isfinite(value):
        return Estimate(None)
    defined = resampled[np.isfinite(resampled)]
    # A class that is in one or two images is missing from many resamples, and the rest would all agree.
    if len(defined) < 0.95 * RESAMPLES:
        return Estimate(value)
    return Estimate(value, *np.quantile(defined, (0.025, 0.975)).tolist())


def agreements(scores: Sequence[Score]) -> list[Agreement | None]:
    """For each row of these scores; None for a class that is ignored, or that neither side has."""
    if not scores:
        return []
    terms = np.stack([_terms(scores, column) for column in range(len(scores[0].rows))])
    count, random = len(scores), np.random.default_rng(0)
    resampled = np.zeros((len(terms), RESAMPLES if count >= FEWEST_IMAGES else 0, terms.shape[2]))
    for sample in range(resampled.shape[1]):
        checkpoint()
        resampled[:, sample] = np.bincount(random.integers(count, size=count), minlength=count) @ terms

    def agreement(own: Matrix, samples: Matrix) -> Agreement:
        values = _figures(own.sum(axis=0, keepdims=True))[:, 0].tolist()
        jaccard, precision, recall, ratio, bias, r_squared = map(_estimate, values, _figures(samples), strict=True)
        measured, true = own[own[:, 3] > 0, 4:6].T
        return Agreement(jaccard, precision, recall, ratio, bias, r_squared, measured, true)

    return [
        agreement(own, samples) if own[:, 1:3].any() else None for own, samples in zip(terms, resampled, strict=True)
    ]
