"""Fits a recipe on pooled examples, and gives its clusters the classes of the masks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.kmeans.assign import assign
from ...core.kmeans.familiarity import with_drift
from ...core.kmeans.fitting import centroid_colours, fit, frozen_run
from ...core.kmeans.histogram import pool
from ...core.kmeans.run import Run
from ...core.kmeans.tree import ColourTree, build_tree
from ...core.labels.classes import nearest_anchors, with_classes
from ...core.model.recipe import Recipe
from ...core.runtime.arrays import CountMatrix
from ...core.scoring.meaning import TruthClass, truth_classes
from ...core.scoring.metrics import Score, as_classes, score
from ..segment.result import freeze
from .examples import Examples, Fold


class Teacher:
    """Fits and scores recipes on pooled examples."""

    def __init__(self, examples: Examples, recipe: Recipe) -> None:
        self.examples, self.folds = examples, examples.folds
        self.classes: tuple[TruthClass, ...] = truth_classes(examples.values.values, recipe.truth)
        self._space = recipe.settings.working_space
        # Every colour is in this tree, so that it can label any fold.
        self.whole = self.tree(self.folds)

    def tree(self, folds: Sequence[Fold]) -> ColourTree:
        return build_tree(pool([colours for fold in folds for colours in fold.by_value.values()]), self._space)

    def overlaps(self, run: Run) -> list[CountMatrix]:
        """For each fold, its (clusters, values) pixel counts."""
        lookup = self.whole.colours.lookup(
            assign(self.whole, run.centroids, run.settings.lightness, labelled=True).labels
        )
        counts = (np.stack([lookup.count(each, run.k) for each in fold.by_value.values()], 1) for fold in self.folds)
        return [
            self.examples.values.widen(overlap, list(filter(None, fold.by_value)))
            for overlap, fold in zip(counts, self.folds, strict=True)
        ]

    def teach(self, recipe: Recipe, tree: ColourTree, left_out: int | None = None) -> tuple[Recipe, Score]:
        """A frozen recipe with classes, and its score on the fold left out, or else on all."""
        run = fit(tree, recipe.settings)
        overlaps = self.overlaps(run)
        best = score(np.sum([part for fold, part in enumerate(overlaps) if fold != left_out], axis=0), self.classes)
        classes, numbers = as_classes(best)
        frozen = freeze(recipe, run, tree, self.examples.axes)
        taught = with_classes(frozen, classes, centroid_colours(run.centroids, run.settings), numbers)
        return taught, best if left_out is None else score(overlaps[left_out], self.classes, match=best.match)

    def with_drift(self, recipe: Recipe) -> Recipe:
        """A frozen recipe that knows how much its own images differ."""
        assert recipe.seen
        centroids, settings = np.array(recipe.centroids), recipe.settings
        classes = [anchor.class_number for anchor in nearest_anchors(recipe, *centroid_colours(centroids, settings))]
        groups = [(assign(self.tree([fold]), centroids, settings.lightness), len(fold.images)) for fold in self.folds]
        parts = classes if recipe.classes else range(len(centroids))
        return replace(recipe, seen=with_drift(recipe.seen, groups, centroids, parts))

    def with_names_of(self, taught: Recipe, by_hand: Recipe) -> Recipe:
        """Learned classes keep the names, colours and totals of the user's classes that they replace."""
        run = frozen_run(self.whole, np.array(taught.centroids), taught.settings)
        numbers = [
            anchor.class_number for anchor in nearest_anchors(by_hand, *centroid_colours(run.centroids, run.settings))
        ]
        overlap = np.zeros((len(by_hand.classes), len(self.examples.values.values)), np.int64)
        np.add.at(overlap, numbers, np.sum(self.overlaps(run), axis=0))
        rows = score(overlap, self.classes, by_hand.classes).rows
        hand_made = {row.truth.key: by_hand.classes[row.labels[-1]] for row in rows if row.labels}
        classes = [replace(hand_made.get(own.truth or "", own), truth=own.truth) for own in taught.classes]
        unique = len({own.name.casefold() for own in classes}) == len(classes)
        return replace(taught, classes=tuple(classes)) if unique else taught
