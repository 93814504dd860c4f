"""A picture with the costly stages derived from it, each kept until its inputs change."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from ...core.kmeans.fitting import fit, frozen_run
from ...core.kmeans.histogram import ColourCounts, count_colours
from ...core.kmeans.run import Run, Step
from ...core.kmeans.tree import ColourTree, build_tree
from ...core.model.picture import Picture
from ...core.model.recipe import Levels, Recipe
from ...core.model.region import Region, joined
from ...core.model.settings import Space
from ...core.runtime.arrays import Flags, Raster, read_only
from ...core.runtime.errors import FileError
from ...core.runtime.memo import Memo, lazy
from ...core.scoring.ground_truth import GroundTruth


@dataclass(frozen=True, eq=False)
class Counted:
    """The pixels of a picture that count, and their colours."""

    picture: Picture
    region: Region | None
    valid: Flags | None  # None where all do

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


def _valid_pixels(picture: Picture, region: Region | None) -> Flags | None:
    if region is None:
        return picture.opaque
    if (region.width, region.height) != (picture.width, picture.height):
        raise FileError(
            f"The image is {picture.width} × {picture.height} pixels, "
            f"but the region was drawn on {region.width} × {region.height}; clear the region to use it."
        )
    return read_only(region.inside() if picture.opaque is None else region.inside() & picture.opaque)


@dataclass(frozen=True, eq=False)
class Source:
    """A picture, what belongs to it rather than to a recipe, and its latest stages."""

    picture: Picture  # as it was read; a recipe's levels may scale it anew
    set_levels: Levels | None = None  # scale deep data, in place of its own range, under a recipe that has no levels
    own_region: Region | None = None  # holds together with the recipe's
    cleaned: Memo[Raster] = field(default_factory=Memo)
    _run: Memo[Run] = field(default_factory=Memo)
    _counted: Memo[Counted] = field(default_factory=Memo)
    _scaled: Memo[Picture] = field(default_factory=Memo)

    def for_trials(self) -> "Source":
        """Shares the colour counts, but keeps its own runs, so that trying others does not evict the one in use."""
        return replace(self, cleaned=Memo(), _run=Memo())

    def _pixel_inputs(self, recipe: Recipe) -> tuple[Levels | None, Region | None]:
        levels = (recipe.levels or self.set_levels) if self.picture.deep else None
        return levels, joined(recipe.region, self.own_region)

    def counted(self, recipe: Recipe) -> Counted:
        """The pixels that count under the recipe's levels and region."""
        levels, region = self._pixel_inputs(recipe)

        def compute() -> Counted:
            picture = self._scaled.get(levels, lambda: self.picture.with_levels(levels))
            return Counted(picture, region, _valid_pixels(picture, region))

        return self._counted.get((levels, region), compute)

    def run(self, recipe: Recipe, on_step: Callable[[Step], object] | None = None) -> Run:
        """Fits the recipe's settings or, if it is frozen, takes its centroids."""

        def compute() -> Run:
            tree = self.counted(recipe).tree(recipe.settings.space)
            if recipe.centroids is not None:
                return frozen_run(tree, np.array(recipe.centroids, np.float64), recipe.settings)
            return fit(tree, recipe.settings, on_step)

        return self._run.get((self._pixel_inputs(recipe), recipe.settings, recipe.centroids), compute)
