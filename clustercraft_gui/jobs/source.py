"""An image with the stages derived from it, each kept until its inputs change."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Mask, Raster
from ..core.counts import ColourCounts, count_colours
from ..core.errors import FileError
from ..core.kmeans import fit, frozen_run
from ..core.memo import Memo, lazy
from ..core.recipe import Levels, Recipe
from ..core.region import Region
from ..core.settings import Space
from ..core.steps import Run, Step
from ..core.tree import ColourTree, build_tree
from ..core.truth import GroundTruth
from ..files.images import Picture, read_picture


@dataclass(frozen=True, eq=False)
class Counted:
    """The pixels of a picture that count, and their colours."""

    picture: Picture
    valid: Mask | None

    @lazy
    def colours(self) -> ColourCounts:
        colours = count_colours(self.picture.pixels, self.valid)
        if not len(colours):
            raise FileError("The region leaves no pixels to segment.")
        return colours

    @lazy
    def _trees(self) -> dict[Space, ColourTree]:
        return {}

    @lazy
    def _by_value(self) -> Memo[list[ColourCounts]]:
        return Memo()

    def tree(self, space: Space) -> ColourTree:
        if space not in self._trees:
            self._trees[space] = build_tree(self.colours, space)
        return self._trees[space]

    def colours_by_value(self, truth: GroundTruth) -> list[ColourCounts]:
        """The colours under each value of a ground truth, from which any step is scored."""

        def count() -> list[ColourCounts]:
            marks = truth.raster if self.valid is None else np.where(self.valid, truth.raster, np.uint8(255))
            return [count_colours(self.picture.pixels, marks, value) for value in range(len(truth.values))]

        return self._by_value.get(truth, count)


class Source:
    def __init__(self, picture: Picture) -> None:
        self.picture = picture
        self.cleaned: Memo[Raster] = Memo()
        self._counted: Memo[Counted] = Memo()
        self._rescaled: Memo[Source] = Memo()
        self._run: Memo[Run] = Memo()

    def with_levels(self, levels: Levels | None) -> "Source":
        """A recipe's white level holds even for a deep image that was opened before it."""
        path = self.picture.path
        if not (levels and path) or self.picture.levels in (None, levels):
            return self
        return self._rescaled.get(levels, lambda: Source(read_picture(path, levels)))

    def counted(self, region: Region | None) -> Counted:
        return self._counted.get(region, lambda: Counted(self.picture, self._valid(region)))

    def _valid(self, region: Region | None) -> Mask | None:
        picture = self.picture
        if region is None:
            return picture.opaque
        if (region.width, region.height) != (picture.width, picture.height):
            raise FileError(
                f"The image is {picture.width} × {picture.height} pixels, "
                f"but the region was drawn on {region.width} × {region.height}; clear the region to use it."
            )
        return region.mask() if picture.opaque is None else region.mask() & picture.opaque

    def run(self, recipe: Recipe, on_step: Callable[[Step], object] | None = None) -> Run:
        """Fits the recipe's settings or, if it is frozen, takes its centroids."""

        def compute() -> Run:
            tree = self.counted(recipe.region).tree(recipe.settings.space)
            if recipe.centroids is not None:
                return frozen_run(tree, np.array(recipe.centroids, np.float64), recipe.settings)
            return fit(tree, recipe.settings, on_step)

        return self._run.get((recipe.region, recipe.settings, recipe.centroids), compute)
