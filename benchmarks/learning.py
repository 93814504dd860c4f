"""Learning from every fifth image's mask, against a random forest."""

import tempfile
from pathlib import Path
from statistics import fmean

import numpy as np
from PIL import Image

from clustercraft_gui import apply, learn
from clustercraft_gui.core.model.recipe import Merge, Recipe, TruthRules
from clustercraft_gui.files.images.reading import read_picture
from clustercraft_gui.files.sets.gathering import gather
from clustercraft_gui.jobs.learn.legend import legend_of_masks
from clustercraft_gui.jobs.segment.source import Source

from . import forest
from .common import table

SPLITS = 5
LENSES = ("colour", "auto", "content")
# Gains of red, green and blue in linear light: a stop either way, and two casts. Learning tries milder ones.
LIGHTS = ((0.5, 0.5, 0.5), (2, 2, 2), (1.25, 1, 0.8), (0.8, 1, 1.25))


def relit_copies(images, folder):
    for number, path in enumerate(images):
        pixels, gains = read_picture(path).pixels, np.array(LIGHTS[number % len(LIGHTS)])
        gains = gains[1] if (pixels == pixels[..., :1]).all() else gains
        Image.fromarray((pixels * gains ** (1 / 2.2)).round().clip(0, 255).astype(np.uint8)).save(
            folder / f"{path.stem}.png", compress_level=1
        )
    return [folder / f"{path.stem}.png" for path in images]


class Task:
    """One set of images with its masks."""

    def __init__(self, pattern, masks, *merge):
        self.name = f"`{Path(pattern).parts[-3]}/{Path(pattern).name}`" + ", merged" * bool(merge)
        self.images = sorted(Path(pattern).parent.resolve().glob(Path(pattern).name))
        self.masks, self.merges = masks, [each.split(",") for each in merge]
        found = gather(self.images, Path(masks))
        rules = TruthRules(merge=tuple(Merge(tuple(each)) for each in self.merges))
        legend = legend_of_masks(found, Recipe(truth=rules))[0]
        self.classes = len(legend.classes)
        self.truths = [legend.marks(path, found, Source(read_picture(path))) - np.uint8(1) for path in self.images]

    def learn(self, first, by):
        return learn(split(self.images, first)[0], self.masks, by=by, merge=self.merges)

    def chances(self, model, described, truths):
        pairs = zip(described, truths, strict=True)
        return [forest.chances(model, rows, truth.shape, self.classes) for rows, truth in pairs]


def split(items, first):
    """Every fifth item, to learn from, and the others."""
    return items[first::SPLITS], [item for place, item in enumerate(items) if place % SPLITS != first]


def describe(images):
    return [forest.features(read_picture(path).pixels) for path in images]


def forest_score(task):
    described, scores = describe(task.images), []
    for first in range(SPLITS):
        (seen, unseen), (known, unknown) = split(described, first), split(task.truths, first)
        model = forest.train(seen, known)
        chances = task.chances(model, seen, known), task.chances(model, unseen, unknown)
        scores.append(forest.best_jaccard(chances[0], known, chances[1], unknown, task.classes))
    return fmean(scores)


def our_scores(task, by, relit, output):
    """The means of the held-out, the validated and the relit Jaccard."""
    scores = []
    for first in range(SPLITS):
        learned = task.learn(first, by)
        held_out, in_other_light = (
            apply(learned.recipe, split(own, first)[1], output, task.masks).jaccard for own in (task.images, relit)
        )
        scores.append((held_out, learned.validation.jaccard, in_other_light))
    return np.mean(scores, axis=0)


def scores_of(task):
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as output:
        relit = relit_copies(task.images, Path(folder))
        colour, auto, content = (our_scores(task, by, relit, output) for by in LENSES)
    return [forest_score(task), colour[0], auto[0], content[0], auto[1], colour[2], auto[2], content[2]]


def main(arguments):
    header = ["set", "forest", "colour", "default", "content", "default, validated"]
    header += ["relit: colour", "default", "content"]
    found = []

    def rows():
        for entry in arguments.set:
            task = Task(*entry)
            found.append(scores_of(task))
            yield [task.name, *(f"{value:.3f}" for value in found[-1])]
        yield ["mean", *(f"{value:.3f}" for value in np.mean(found, axis=0))]

    if arguments.set:
        table("Learning from masks", header, rows())
