"""An image with the stages derived from it, each kept until its inputs change."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...core.kmeans.fitting import fit, frozen_run
from ...core.kmeans.histogram import ColourCounts, count_colours
from ...core.kmeans.run import Run, Step
from ...core.kmeans.tree import ColourTree, build_tree
from ...core.model.picture import Picture
from ...core.model.recipe import Levels, Recipe
from ...core.model.region import Region
from ...core.model.settings import Space
from ...core.runtime.arrays import Flags, Raster, read_only
from ...core.runtime.errors import FileError
from ...core.runtime.memo import Memo, lazy
from ...core.scoring.ground_truth import GroundTruth


@dataclass(frozen=True, eq=False)
class Counted:
    """The pixels of a picture that count, and their colours."""

    picture: Picture
    valid: Flags | None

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
            pixels = self.picture.pixels
            return [count_colours(pixels[rows], marks[rows], value) for value, rows in enumerate(truth.rows)]

        return self._by_value.get(truth, count)


class Source:
    def __init__(self, picture: Picture, set_levels: Levels | None = None) -> None:
        """`set_levels` scale deep data, in place of its own range, under a recipe that has no levels."""
        self.picture, self.set_levels = picture, set_levels
        self.cleaned: Memo[Raster] = Memo()
        self._counted: Memo[Counted] = Memo()
        self._rescaled: Memo[Source | None] = Memo()
        self._run: Memo[Run] = Memo()

    def with_levels(self, levels: Levels | None) -> "Source":
        """Deep data under a recipe's levels, whichever it was read with."""

        def rescale() -> Source | None:
            picture = self.picture.with_levels(levels or self.set_levels)
            return None if picture is self.picture else Source(picture, self.set_levels)

        return self._rescaled.get(levels, rescale) or self

    def is_of(self, other: "Source") -> bool:
        """Whether both show one image, if perhaps under different levels."""
        return (self.picture.deep or self.picture) is (other.picture.deep or other.picture)

    def counted(self, region: Region | None) -> Counted:
        return self._counted.get(region, lambda: Counted(self.picture, self._valid(region)))

    def _valid(self, region: Region | None) -> Flags | None:
        picture = self.picture
        if region is None:
            return picture.opaque
        if (region.width, region.height) != (picture.width, picture.height):
            raise FileError(
                f"The image is {picture.width} × {picture.height} pixels, "
                f"but the region was drawn on {region.width} × {region.height}; clear the region to use it."
            )
        return read_only(region.inside() if picture.opaque is None else region.inside() & picture.opaque)

    def run(self, recipe: Recipe, on_step: Callable[[Step], object] | None = None) -> Run:
        """Fits the recipe's settings or, if it is frozen, takes its centroids."""

        def compute() -> Run:
            tree = self.counted(recipe.region).tree(recipe.settings.space)
            if recipe.centroids is not None:
                return frozen_run(tree, np.array(recipe.centroids, np.float64), recipe.settings)
            return fit(tree, recipe.settings, on_step)

        return self._run.get((recipe.region, recipe.settings, recipe.centroids), compute)
