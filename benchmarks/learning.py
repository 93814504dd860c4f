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
from .common import ms, table, timed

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


def by_forest(images, masks, merges):
    """Its mean Jaccard, and its seconds to learn the first split and to label that one's other images."""
    found = gather(images, Path(masks))
    legend = legend_of_masks(found, Recipe(truth=TruthRules(merge=tuple(Merge(tuple(each)) for each in merges))))[0]
    truths = {path: legend.marks(path, found, Source(read_picture(path))) - np.uint8(1) for path in images}
    describing, described = {}, {}
    for path in images:
        describing[path], described[path] = timed(lambda path=path: forest.features(read_picture(path).pixels), most=1)
    classes = len(legend.classes)

    def split(first):
        training, others = images[first::SPLITS], [path for path in images if path not in images[first::SPLITS]]
        known, unknown = [truths[path] for path in training], [truths[path] for path in others]
        fitting, model = timed(lambda: forest.train([described[path] for path in training], known), most=1)

        def chances(paths):
            return [forest.chances(model, described[path], truths[path].shape, classes) for path in paths]

        labelling, found = timed(lambda: chances(others), most=1)
        seconds = fitting + sum(map(describing.get, training)), labelling + sum(map(describing.get, others))
        return forest.best_jaccard(chances(training), known, found, unknown, classes), *seconds

    splits = [split(first) for first in range(SPLITS)]
    return fmean(jaccard for jaccard, *_ in splits), *splits[0][1:]


def by_us(images, relit, masks, **options):
    """The means of the held-out, the validated and the relit Jaccard; and the seconds, as for the forest."""
    scores, seconds = [], []
    with tempfile.TemporaryDirectory() as output:
        for first in range(SPLITS):
            learning, learned = timed(lambda first=first: learn(images[first::SPLITS], masks, **options), most=1)
            others, copies = (
                [path for place, path in enumerate(own) if place % SPLITS != first] for own in (images, relit)
            )
            held_out, in_other_light = (apply(learned.recipe, own, output, masks).jaccard for own in (others, copies))
            scores.append((held_out, learned.validation.jaccard, in_other_light))
            seconds = seconds or [learning, timed(lambda: apply(learned.recipe, others, output), 2, 3)[0]]  # noqa: B023
    return *np.mean(scores, axis=0), *seconds


def compare(pattern, masks, *merge):
    images, merges = (
        sorted(Path(pattern).parent.resolve().glob(Path(pattern).name)),
        [each.split(",") for each in merge],
    )
    with tempfile.TemporaryDirectory() as folder:
        relit = relit_copies(images, Path(folder))
        colour, auto, content = (by_us(images, relit, masks, by=by, merge=merges) for by in LENSES)
    theirs, learning, applying = by_forest(images, masks, merges)
    name = f"`{Path(pattern).parts[-3]}/{Path(pattern).name}`" + ", merged" * bool(merge)
    scores = [theirs, colour[0], auto[0], content[0], auto[1], colour[2], auto[2], content[2]]
    times = [ms(auto[3]), *(f"{learning / own[3]:.1f}×" for own in (auto, content))]
    return name, scores, [*times, *(f"{applying / own[4]:.1f}×" for own in (colour, auto, content))]


def main(arguments):
    if not arguments.set:
        return
    names, scores, times = zip(*(compare(*entry) for entry in arguments.set), strict=True)
    header = [
        "set",
        "forest",
        "colour",
        "default",
        "content",
        "default, validated",
        "relit: colour",
        "default",
        "content",
    ]
    rows = zip((*names, "mean"), (*scores, np.mean(scores, axis=0)), strict=True)
    table("Learning from masks", header, [[name, *(f"{value:.3f}" for value in own)] for name, own in rows])
    header = ["set", "learning", "the forest's time over ours", "by content", "to apply: colour", "default", "content"]
    table("Time", header, [[name, *own] for name, own in zip(names, times, strict=True)])
