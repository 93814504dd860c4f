"""Pairs clusters, or the user's classes, with the classes of a ground truth."""

import lap
import numpy as np

from ..runtime.arrays import CountMatrix, Counts, Matrix, Vector

UNMATCHED = -1


def _jaccards(hits: Matrix | Vector, predicted: Matrix | Vector, actual: Vector | float) -> Matrix:
    return hits / np.maximum(predicted + actual - hits, 1)


def one_to_one(overlap: CountMatrix, predicted: Counts, actual: Counts) -> Counts:
    """For each row, its column in the pairing with the highest sum of Jaccards."""
    if overlap.size == 0:
        return np.full(len(overlap), UNMATCHED)
    gains = _jaccards(overlap.astype(float), predicted[:, None].astype(float), actual.astype(float))
    columns: Counts = lap.lapjv(1 - gains, extend_cost=True)[1].astype(np.int64)
    return np.where(overlap[np.arange(len(overlap)), columns] > 0, columns, UNMATCHED)


def _best_subset(hits: Vector, sizes: Vector, keep_one_out: bool) -> Counts:
    """The clusters that give one class its best Jaccard: always the purest few."""
    purest = np.argsort(-hits / sizes, kind="stable")

    def best_prefix(order: Counts) -> tuple[float, Counts]:
        scores = np.append(0, _jaccards(hits[order].cumsum(), sizes[order].cumsum(), hits.sum()))
        return float(scores.max()), order[: scores.argmax()]

    _, chosen = best_prefix(purest)
    if keep_one_out and len(chosen) == len(hits):
        _, chosen = max((best_prefix(np.delete(purest, out)) for out in range(len(hits))), key=lambda pair: pair[0])
    return chosen


def _climb(overlap: Matrix, match: Counts, objects: Vector, background: int | None) -> tuple[float, Counts]:
    """Moves one cluster at a time to another class, for as long as the objects' Jaccards rise."""
    sizes, actual, rows = overlap.sum(axis=1), overlap.sum(axis=0), np.arange(len(overlap))
    while True:
        own = overlap[rows, match]
        hits = np.bincount(match, own, len(actual)).astype(float)
        predicted = np.bincount(match, sizes, len(actual)).astype(float)
        now = _jaccards(hits, predicted, actual) * objects
        joining = _jaccards(hits + overlap, predicted + sizes[:, None], actual) * objects - now
        leaving = _jaccards(hits[match] - own, predicted[match] - sizes, actual[match]) * objects[match] - now[match]
        gains = joining + leaving[:, None]
        gains[rows, match] = 0
        if np.count_nonzero(match == background) == 1:
            gains[match == background] = 0
        cluster, target = np.unravel_index(gains.argmax(), gains.shape)
        if gains[cluster, target] <= 1e-12:
            return float(now.sum()), match
        match[cluster] = target


def _best_of_climbs(overlap: CountMatrix, objects: Vector, background: int | None) -> Counts:
    sizes, actual = overlap.sum(axis=1), overlap.sum(axis=0)
    majority, paired = overlap.argmax(axis=1), one_to_one(overlap, sizes, actual)
    starts = [
        majority,
        np.where(paired == UNMATCHED, majority, paired),
        (overlap / actual.clip(1)).argmax(axis=1),
    ]
    if background is not None:
        # Pair the objects alone too: the background's own Jaccard is not part of the score.
        paired = one_to_one(overlap * (objects > 0), sizes, actual)
        starts.append(np.where(paired == UNMATCHED, background, paired))
        for start in starts:
            if background not in start:
                start[(overlap[:, background] / sizes).argmax()] = background
    climbs = [_climb(overlap.astype(float), start.copy(), objects, background) for start in starts]
    return max(climbs, key=lambda climb: climb[0])[1]


def best_match(overlap: CountMatrix, background: int | None) -> Counts:
    """For each cluster (row), the class (column) that gives the best mean Jaccard of the objects.

    At least one cluster stays background. The match is optimal for one object class.
    """
    match = np.full(len(overlap), UNMATCHED if background is None else background)
    objects = (overlap.sum(axis=0) > 0) & (np.arange(overlap.shape[1]) != background)
    if not objects.any():
        return match
    # Sorting by content makes the result independent of the clusters' numbers.
    order = np.lexsort(overlap.T)
    order = order[overlap[order].any(axis=1)]
    if objects.sum() == 1:
        target = int(objects.argmax())
        hits, sizes = overlap[order, target].astype(float), overlap[order].sum(axis=1).astype(float)
        match[order[_best_subset(hits, sizes, background is not None)]] = target
    else:
        match[order] = _best_of_climbs(overlap[order], objects.astype(float), background)
    return match
