"""The pixels of a picture under the centroids of one step."""

from dataclasses import dataclass

import numpy as np

from ...core.kmeans.assign import Assignment, assign
from ...core.kmeans.fitting import own_colours
from ...core.kmeans.histogram import LabelLookup
from ...core.kmeans.run import Run
from ...core.labels.classes import nearest_anchors
from ...core.labels.cleanup import clean
from ...core.labels.counting import cross_count
from ...core.model.colours import Colour
from ...core.model.recipe import Anchor, Recipe
from ...core.runtime.arrays import CountMatrix, Raster, read_only
from ...core.runtime.memo import lazy
from .source import Counted, Source


@dataclass(frozen=True, eq=False)
class Labelling:
    """Labels and pixel counts, each made when it is first read. A *part* is a class or, without classes, a cluster."""

    source: Source
    counted: Counted
    recipe: Recipe
    run: Run
    step: int
    is_cleaned: bool

    @lazy
    def assignment(self) -> Assignment:
        settings = self.run.settings
        centroids = self.run.steps[self.step].centroids
        return assign(self.counted.tree(settings.space), centroids, settings.lightness, labelled=True)

    @lazy
    def cluster_colours(self) -> list[Colour]:
        """The finished clusters' own colours, by which anchors know them."""
        return own_colours(self.run.centroids, self.run.settings)

    @lazy
    def anchors(self) -> list[Anchor]:
        return nearest_anchors(self.recipe, *self.cluster_colours)

    @property
    def part_count(self) -> int:
        return len(self.recipe.classes) or self.run.k

    @lazy
    def part_numbers(self) -> list[int]:
        """Each cluster's part."""
        if self.recipe.classes:
            return [anchor.class_number for anchor in self.anchors]
        return list(range(self.run.k))

    @lazy
    def cluster_lookup(self) -> LabelLookup:
        return self.counted.colours.lookup(self.assignment.labels)

    @lazy
    def part_lookup(self) -> LabelLookup:
        if not self.recipe.classes:
            return self.cluster_lookup
        return self.counted.colours.lookup(np.array(self.part_numbers, np.uint8)[self.assignment.labels])

    @lazy
    def cluster_labels(self) -> Raster:
        """(height, width) uint8 clusters, before any clean-up."""
        return read_only(self.cluster_lookup.look_up(self.counted.picture.pixels, self.counted.valid))

    @lazy
    def part_labels(self) -> Raster:
        """(height, width) uint8 parts, after clean-up."""
        pixels, valid, cleanup = self.counted.picture.pixels, self.counted.valid, self.recipe.cleanup
        if not self.is_cleaned:
            return read_only(self.part_lookup.look_up(pixels, valid))
        return self.source.cleaned.get(
            (self.run.number, self.part_numbers, cleanup),
            lambda: read_only(clean(pixels, self.part_lookup.look_up(pixels, valid), valid, cleanup)),
        )

    def by_part(self, by_cluster: CountMatrix) -> CountMatrix:
        """Sums the rows of each part's clusters."""
        sums = np.zeros((self.part_count, by_cluster.shape[1]), np.int64)
        np.add.at(sums, self.part_numbers, by_cluster)
        return sums

    @lazy
    def part_pixels(self) -> list[int]:
        if self.is_cleaned:
            counts = cross_count(self.part_labels, None, self.counted.valid)[: self.part_count]
        else:
            counts = self.by_part(self.assignment.pixels.astype(np.int64)[:, None])
        return list(counts[:, 0].tolist())
