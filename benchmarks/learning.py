"""Learning from every fifth image, against a random forest on multiscale features (as in ilastik and Weka)."""

import tempfile
import time
from pathlib import Path
from statistics import fmean

import numpy as np
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier

from clustercraft_gui import apply, learn
from clustercraft_gui.core.scoring.ground_truth import ValueSet
from clustercraft_gui.core.scoring.meaning import truth_classes
from clustercraft_gui.core.scoring.metrics import score
from clustercraft_gui.files.images.reading import read_picture
from clustercraft_gui.files.sets.gathering import gather
from clustercraft_gui.files.truth.reading import read_truth

from .common import ms, table, timed

SAMPLES = 40_000  # training pixels from each image


def features(path):
    pixels = read_picture(path).pixels
    stack = multiscale_basic_features(pixels, sigma_min=1, sigma_max=16, channel_axis=-1)
    return stack.reshape(-1, stack.shape[-1])


def forest(training, others, masks, rules):
    """Its pooled Jaccard, and its seconds to label the other images."""
    truths = {path: read_truth(masks[path], read_picture(path)) for path in (*training, *others)}
    classes = truth_classes(ValueSet(truth.values for truth in truths.values()).values, rules)
    numbers = {value: number for number, each in enumerate(classes) for value in each.values}
    drawn = {
        path: np.array([numbers[v.value] for v in truth.values])[truth.raster].ravel() for path, truth in truths.items()
    }
    picks = {path: np.random.default_rng(0).permutation(len(drawn[path]))[:SAMPLES] for path in training}
    model = RandomForestClassifier(50, max_depth=12, n_jobs=-1, random_state=0)
    model.fit(
        np.concatenate([features(path)[picks[path]] for path in training]),
        np.concatenate([drawn[path][picks[path]] for path in training]),
    )
    start = time.perf_counter()
    predicted = [model.predict(features(path)) for path in others]
    seconds = time.perf_counter() - start
    overlap = np.zeros((len(classes), len(numbers)), np.int64)
    first_value = np.array([each.members[0] for each in classes])
    for path, labels in zip(others, predicted, strict=True):
        np.add.at(overlap, (labels, first_value[drawn[path]]), 1)
    return score(overlap, classes, match=range(len(classes))).jaccard, seconds


def compare(pattern, masks, *merge):
    images, options = (
        sorted(Path(pattern).parent.resolve().glob(Path(pattern).name)),
        {"merge": [each.split(",") for each in merge]},
    )
    others = [path for path in images if path not in images[::5]]
    with tempfile.TemporaryDirectory() as output:
        learning, learned = timed(lambda: learn(images[::5], masks, **options), most=1)
        recipes = [learned.recipe, *(learn(images[first::5], masks, **options).recipe for first in range(1, 5))]
        ours = [apply(recipe, images, output, masks).jaccard for recipe in recipes]
        applying = timed(lambda: apply(learned.recipe, others, output), 2, 3)[0]
    theirs, seconds = forest(images[::5], others, gather(images, Path(masks)).masks, learned.recipe.truth)
    name = f"`{'/'.join(Path(pattern).parts[-3:])}`"
    scores = (f"{value:.3f}" for value in (learned.validation.jaccard, ours[0], theirs, fmean(ours)))
    return [name, *scores, ms(learning), f"{seconds / applying:.0f}×"]


def main(arguments):
    header = [
        "set",
        "cross-validated",
        "held out",
        "forest, held out",
        "held out, mean of five splits",
        "learning",
        "forest's time to apply, over ours",
    ]
    if arguments.set:
        table("Learning", header, [compare(*entry) for entry in arguments.set])
