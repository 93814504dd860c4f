"""The pixels of a picture under the centroids of one step."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...core.kmeans.assign import Assignment, assign
from ...core.kmeans.fitting import centroid_colours
from ...core.kmeans.histogram import LabelLookup, sums_by_label
from ...core.kmeans.run import Run
from ...core.labels.classes import edit_clusters, nearest_anchors
from ...core.labels.cleanup import clean
from ...core.labels.counting import cross_count
from ...core.labels.painting import painted_over
from ...core.model.colours import Colour, to_hex
from ...core.model.drawing import Painting
from ...core.model.recipe import Anchor, Recipe
from ...core.runtime.arrays import CountMatrix, Matrix, Raster, read_only
from ...core.runtime.errors import require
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
    painting: Painting

    @property
    def is_retouched(self) -> bool:
        """Whether a pixel's part may differ from that of its cluster."""
        return self.is_cleaned or bool(self.painting)

    @property
    def identity(self) -> object:
        """All that decides `part_labels`."""
        painted = self.painting and (self.painting, self.recipe.class_names)
        return self.run.number, self.step, self.part_numbers, self.is_cleaned and self.recipe.cleanup, painted

    @cached_property
    def assignment(self) -> Assignment:
        settings = self.run.settings
        centroids = self.run.steps[self.step].centroids
        return assign(self.counted.tree(settings.working_space), centroids, settings.lightness, labelled=True)

    @cached_property
    def mean_colours(self) -> Matrix:
        """(k, 3): the mean of each cluster's pixels in the photo. Grey for a cluster with none."""
        sums = sums_by_label(self.counted.photo_sums, self.assignment.labels, self.run.k)
        pixels = self.assignment.pixels[:, None]
        return read_only(np.where(pixels > 0, sums / pixels.clip(1), 128.0))

    @cached_property
    def anchor_colours(self) -> list[Colour]:
        """The finished centroids as colours of the lens's picture, by which anchors know them."""
        return centroid_colours(self.run.centroids, self.run.settings)

    @cached_property
    def cluster_colours(self) -> list[Colour]:
        """The clusters' own colours in the photo."""
        return [to_hex(mean) for mean in self.mean_colours.tolist()] if self.counted.axes else self.anchor_colours

    @cached_property
    def anchors(self) -> list[Anchor]:
        return nearest_anchors(self.recipe, *self.anchor_colours)

    def with_own_axes(self, recipe: Recipe) -> Recipe:
        """The recipe on these axes, so that what is made of these clusters keeps its meaning."""
        own = self.recipe
        is_current = (recipe.settings.lens_choice, recipe.shown_bands) == (own.settings.lens_choice, own.shown_bands)
        require(is_current and recipe.axes in (None, self.counted.axes), "The clusters are about to change; try again.")
        return replace(recipe, axes=self.counted.axes)

    def with_edited_clusters(self, recipe: Recipe, labels: Collection[int], **changes: Any) -> Recipe:
        """Sets `class_number` or `paint` for these clusters."""
        return edit_clusters(self.with_own_axes(recipe), self.anchor_colours, labels, **changes)

    @property
    def part_count(self) -> int:
        return len(self.recipe.classes) or self.run.k

    @cached_property
    def part_numbers(self) -> list[int]:
        """Each cluster's part."""
        if self.recipe.classes:
            return [anchor.class_number for anchor in self.anchors]
        return list(range(self.run.k))

    @cached_property
    def cluster_lookup(self) -> LabelLookup:
        return self.counted.colours.lookup(self.assignment.labels)

    @cached_property
    def part_lookup(self) -> LabelLookup:
        if not self.recipe.classes:
            return self.cluster_lookup
        return self.counted.colours.lookup(np.array(self.part_numbers, np.uint8)[self.assignment.labels])

    @cached_property
    def cluster_labels(self) -> Raster:
        """(height, width) uint8 clusters, before any clean-up."""
        return read_only(self.cluster_lookup.look_up(self.counted.pixels, self.counted.valid))

    @cached_property
    def part_labels(self) -> Raster:
        """(height, width) uint8 parts, after clean-up, and with what was painted."""
        if not self.painting:
            return self._cleaned_labels
        drawings, names = self.painting.drawings, self.recipe.class_names
        return read_only(painted_over(self._cleaned_labels, self.counted.valid, drawings, names))

    @property
    def _cleaned_labels(self) -> Raster:
        pixels, valid, cleanup = self.counted.pixels, self.counted.valid, self.recipe.cleanup
        if not self.is_cleaned:
            return read_only(self.part_lookup.look_up(pixels, valid))
        # Which bands are shown must not change the labels.
        edges = pixels if self.recipe.settings.by == "bands" else self.counted.picture.pixels
        return self.source.cleaned.get(
            (self.run.number, self.part_numbers, cleanup),
            lambda: read_only(clean(edges, self.part_lookup.look_up(pixels, valid), valid, cleanup)),
        )

    def by_part(self, by_cluster: CountMatrix) -> CountMatrix:
        """Sums the rows of each part's clusters."""
        sums = np.zeros((self.part_count, by_cluster.shape[1]), np.int64)
        np.add.at(sums, self.part_numbers, by_cluster)
        return sums

    @cached_property
    def part_pixels(self) -> list[int]:
        if self.is_retouched:
            counts = cross_count(self.part_labels, None, self.counted.valid)[: self.part_count]
        else:
            counts = self.by_part(self.assignment.pixels.astype(np.int64)[:, None])
        return list(counts[:, 0].tolist())
