"""The peer for learning: a random forest on multiscale features, as in ilastik and Weka."""

import cv2
import numpy as np
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier

from clustercraft_gui.core.labels.specks import remove_small

SAMPLES = 40_000  # training pixels from each image
UNKNOWN = 255
SIGMAS, SPECK_SHARES = (0, 1.5, 3, 6), (0, 0.0005, 0.002, 0.008)


def features(pixels):
    stack = multiscale_basic_features(pixels, sigma_min=1, sigma_max=16, channel_axis=-1)
    return stack.reshape(-1, stack.shape[-1])


def train(described, marks):
    picks = [np.random.default_rng(0).permutation(np.flatnonzero(own != UNKNOWN))[:SAMPLES] for own in marks]
    return RandomForestClassifier(50, max_depth=12, n_jobs=-1, random_state=0).fit(
        np.concatenate([rows[own] for rows, own in zip(described, picks, strict=True)]),
        np.concatenate([each.ravel()[own] for each, own in zip(marks, picks, strict=True)]),
    )


def chances(model, described, shape, classes):
    found = np.zeros((len(described), classes), np.float32)
    found[:, model.classes_] = model.predict_proba(described)
    return found.reshape(*shape, classes)


def jaccard(labels, truths, classes):
    """Pooled over the images, and the mean over all classes but 0."""
    pairs = (
        (own.astype(np.int64) * classes + truth)[truth != UNKNOWN] for own, truth in zip(labels, truths, strict=True)
    )
    table = sum(np.bincount(pair, minlength=classes**2) for pair in pairs).reshape(classes, classes)
    hits, present = table.diagonal(), table.sum(axis=0) > 0
    return float((hits / (table.sum(axis=0) + table.sum(axis=1) - hits).clip(1))[1:][present[1:]].mean())


def best_weights(found, truths, classes):
    """The thresholds, as a weight for each class, that score best on these images."""
    rows = np.concatenate([each.reshape(-1, classes)[::7] for each in found])
    truth, weights = np.concatenate([each.ravel()[::7] for each in truths]), np.ones(classes, np.float32)
    for number in 2 * list(range(1, classes)):
        trials = [np.where(np.arange(classes) == number, weight, weights) for weight in 2 ** np.arange(-3, 5, 0.25)]
        weights = max(trials, key=lambda trial: jaccard([(rows * trial).argmax(axis=1)], [truth], classes))
    return weights.astype(np.float32)


def smoothed(found, sigma):
    return cv2.GaussianBlur(found, (0, 0), sigma) if sigma else found


def best_jaccard(seen, seen_truths, unseen, unseen_truths, classes):
    """Thresholds come from the training images, as ours do. Smoothing and specks are the best on the unseen ones."""

    def labels_at(sigma):
        weights = best_weights([smoothed(each, sigma) for each in seen], seen_truths, classes)
        return [(smoothed(each, sigma) * weights).argmax(axis=2).astype(np.uint8) for each in unseen]

    labels = max(map(labels_at, SIGMAS), key=lambda own: jaccard(own, unseen_truths, classes))
    cleaned = (
        [remove_small(own, None, max(1, round(share * own.size))) if share else own for own in labels]
        for share in SPECK_SHARES
    )
    return max(jaccard(own, unseen_truths, classes) for own in cleaned)
