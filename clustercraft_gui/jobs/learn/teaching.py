"""Fits a recipe on pooled examples: k-means on what the lens shows of them, and the best match with their classes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.kmeans.assign import assign
from ...core.kmeans.familiarity import seen_in, with_drift
from ...core.kmeans.fitting import centroid_colours, fit
from ...core.kmeans.histogram import ColourCounts, count_colours, pool
from ...core.kmeans.run import Run
from ...core.kmeans.tree import ColourTree, build_tree
from ...core.labels.classes import nearest_anchors, with_classes
from ...core.lenses.learned.evidence import layers_of, placed
from ...core.lenses.learned.perceptron import scores
from ...core.lenses.learned.training import Trained, train_classifier
from ...core.model.axes import MAX_LEARNED_CLASSES, Axes
from ...core.model.recipe import Recipe
from ...core.model.settings import Space
from ...core.model.text import sentence
from ...core.runtime.arrays import CountMatrix, Points
from ...core.runtime.errors import FileError, require
from ...core.runtime.parallel import without_blas_threads
from ...core.scoring.metrics import Score, score
from ..segment.result import freeze
from .examples import Fold, rows_of
from .legend import Legend

TOO_MANY_CLASSES = f"only colour can learn more than {MAX_LEARNED_CLASSES} classes"
USUAL_K = 64
_K_PER_CLASS, _MOST_K = 16, 128
_ROWS_PER_CLASS = 4000
_BLENDS = 50  # between each pair of classes
_WEIGHT_OF_BLENDS = 0.03


class TooFewClassesError(FileError):
    def __init__(self) -> None:
        super().__init__("There must be examples of at least two classes to learn from.")


def tree_of(folds: Sequence[Fold], space: Space) -> ColourTree:
    return build_tree(pool([colours for fold in folds for colours in fold.colours.values()]), space)


def overlap_of(run: Run, whole: ColourTree, folds: Sequence[Fold], legend: Legend) -> list[CountMatrix]:
    """For each fold, its (clusters, classes) pixel counts. `whole` has the colours of them all."""
    lookup = whole.colours.lookup(assign(whole, run.centroids, run.settings.lightness, labelled=True).labels)
    overlaps = np.zeros((len(folds), run.k, len(legend.classes)), np.int64)
    for overlap, fold in zip(overlaps, folds, strict=True):
        for number, colours in fold.colours.items():
            overlap[:, number] = lookup.count(colours, run.k)
    return list(overlaps)


def matched(frozen: Recipe, run: Run, overlap: CountMatrix, legend: Legend) -> tuple[Recipe, Score]:
    """The recipe with the legend's classes, each with the clusters that give the best score; and that score."""
    best = score(overlap, legend.scored)
    # Without a background, a cluster that helps no score still belongs to what it mostly covers.
    numbers = [
        legend.scored[row].members[0] if row >= 0 else int(counts.argmax())
        for row, counts in zip(best.match, overlap, strict=True)
    ]
    colours = centroid_colours(run.centroids, run.settings)
    return replace(with_classes(frozen, legend.classes, colours, numbers), truth=legend.rules), best


def with_seen(recipe: Recipe, folds: Sequence[Fold]) -> Recipe:
    """A frozen recipe that knows how its own images, the unmarked parts too, lie around its centroids."""
    centroids, settings = np.array(recipe.centroids), recipe.settings
    colours = [pool([*fold.colours.values(), fold.unmarked]) for fold in folds]
    groups = [
        (assign(build_tree(own, settings.working_space), centroids, settings.lightness), len(fold.images))
        for own, fold in zip(colours, folds, strict=True)
        if len(own)
    ]
    seen = recipe.seen
    if seen is None or any(len(fold.unmarked) for fold in folds):
        seen = seen_in(assign(build_tree(pool(colours), settings.working_space), centroids, settings.lightness))
    classes = [anchor.class_number for anchor in nearest_anchors(recipe, *centroid_colours(centroids, settings))]
    return replace(
        recipe, seen=with_drift(seen, groups, centroids, classes if recipe.classes else range(len(centroids)))
    )


def _counted(odds: Points, weight: float) -> ColourCounts:
    """The evidence as colours, whose counts add up to about this weight."""
    colours = count_colours((placed(odds)[1] + 0.5).astype(np.uint8)[None])
    return replace(colours, counts=np.ceil(colours.counts * (weight / len(odds))).astype(np.int64))


@without_blas_threads()
def _evidence(trained: Trained) -> Fold:
    """What the learned lens shows of the marked pixels.

    Strokes lie where things are plain. So a few blends of each pair of classes are added, which go to the likelier.
    """
    fold, count, random = Fold(), len(trained.numbers), np.random.default_rng(0)
    # Counts are whole numbers, so they are scaled up until rounding does not matter.
    weights = trained.weights * (1e8 / trained.weights.sum())
    for output, number in enumerate(trained.numbers.tolist()):
        own = np.flatnonzero(trained.outputs == output)
        total = float(weights[own].sum())
        rows = trained.rows[random.choice(own, _ROWS_PER_CLASS, p=weights[own] / total)]
        blends = np.full((count, _BLENDS, count), -99, np.float32)
        chances = (np.arange(_BLENDS) + 0.5) / (2 * _BLENDS)
        blends[np.arange(count), :, np.arange(count)] = np.log(chances / (1 - chances))
        blends[..., output] = 0
        fold.colours[number] = _counted(scores(rows, layers_of(trained.classifier)), total) + _counted(
            blends.reshape(-1, count),
            _WEIGHT_OF_BLENDS * min(total, float(np.bincount(trained.outputs, weights).min())),
        )
    return fold


def usual_k(recipe: Recipe, legend: Legend) -> int:
    if recipe.settings.by == "colour":
        return max(USUAL_K, len(recipe.settings.locks), len(legend.scored))
    return min(_K_PER_CLASS * len(legend.scored), _MOST_K)


def teach(recipe: Recipe, folds: Sequence[Fold], legend: Legend, *, from_strokes: bool) -> tuple[Recipe, Score]:
    """A frozen recipe with classes, and its score on these examples. `recipe` is unfitted and has none.

    Under any lens but colour a classifier is trained first, and k-means groups its evidence.
    """
    lens, axes, shown = recipe.settings.by, None, folds
    rows = rows_of(folds, lens)
    classes = {int(number) for each in rows for number in np.unique(each.classes)}
    if lens == "colour":
        classes = {number for fold in folds for number in fold.colours}
    if len(classes) < 2:
        raise TooFewClassesError
    if lens != "colour":
        require(len(classes) <= MAX_LEARNED_CLASSES, sentence(TOO_MANY_CLASSES))
        trained = train_classifier(rows, from_strokes=from_strokes)
        axes, shown = Axes(classifier=trained.classifier), [_evidence(trained)]
    tree = tree_of(shown, recipe.settings.working_space)
    run = fit(tree, recipe.settings)
    overlap = np.sum(overlap_of(run, tree, shown, legend), axis=0)
    return matched(freeze(recipe, run, tree, axes), run, overlap, legend)
