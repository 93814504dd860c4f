"""A labelling against its ground truth."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.labels.classes import with_classes
from ...core.labels.counting import cross_count
from ...core.model.recipe import Recipe
from ...core.runtime.arrays import CountMatrix
from ...core.scoring.ground_truth import GroundTruth
from ...core.scoring.meaning import TruthClass, belies, conventions, odd_one_out, truth_classes
from ...core.scoring.metrics import Score, as_classes, score
from .labelling import Labelling


@dataclass(frozen=True, eq=False)
class Comparison:
    labelling: Labelling
    truth: GroundTruth

    @cached_property
    def classes(self) -> tuple[TruthClass, ...]:
        return truth_classes(self.truth.values, self.labelling.recipe.truth)

    @cached_property
    def cluster_overlap(self) -> CountMatrix:
        """(clusters, values) pixel counts. They come from colour counts, so a step is scored without its pixels."""
        labelling = self.labelling
        by_value = labelling.counted.colours_by_value(self.truth)
        return np.stack([labelling.cluster_lookup.count(colours, labelling.run.k) for colours in by_value], 1)

    @cached_property
    def overlap(self) -> CountMatrix:
        """(parts, values) pixel counts, after clean-up and painting."""
        labelling = self.labelling
        if not labelling.is_retouched:
            return labelling.by_part(self.cluster_overlap)
        counts = cross_count(labelling.part_labels, self.truth.raster, labelling.counted.valid)
        return counts[: labelling.part_count, : len(self.truth.values)]

    @cached_property
    def score(self) -> Score:
        return score(self.overlap, self.classes, self.labelling.recipe.classes)

    @cached_property
    def notes(self) -> list[str]:
        """How the mask was read and understood, and what limits the score."""
        truth, rules = self.truth, self.labelling.recipe.truth
        notes = [*truth.notes, *conventions(truth.values, rules)]
        if truth.alone and not belies(truth.values, rules):
            notes += odd_one_out(truth.alone.values, self.classes)
        return [*notes, *self.score.notes]

    def as_classes_of(self, recipe: Recipe) -> Recipe:
        """The recipe, with the clusters' best match to the ground truth as its classes."""
        classes, numbers = as_classes(score(self.cluster_overlap, self.classes))
        return with_classes(self.labelling.with_own_axes(recipe), classes, self.labelling.anchor_colours, numbers)
