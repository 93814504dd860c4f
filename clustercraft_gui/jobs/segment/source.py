"""A picture with the costly stages derived from it, each kept until its inputs change."""

import hashlib
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...core.kmeans.fitting import fit, frozen_run
from ...core.kmeans.histogram import ColourCounts, count_colours
from ...core.kmeans.run import Run, Step
from ...core.kmeans.tree import ColourTree, build_tree
from ...core.labels.pieces import Pieces
from ...core.model.axes import Axes
from ...core.model.picture import Picture
from ...core.model.recipe import LearnedImage, Levels, Recipe
from ...core.model.region import Region, joined
from ...core.model.settings import LENSES, Lens, Space
from ...core.runtime.arrays import CountMatrix, Flags, Pixels, Raster, read_only
from ...core.runtime.memo import Memo
from ...core.scoring.ground_truth import GroundTruth
from ...files.recipes import identify, record_of
from .scene import Scene


@dataclass(frozen=True, eq=False)
class Counted:
    """What k-means sees of a scene: the lens's picture, and its colours."""

    scene: Scene
    axes: Axes | None  # None under the colour lens

    @property
    def picture(self) -> Picture:
        return self.scene.picture

    @property
    def region(self) -> Region | None:
        return self.scene.region

    @property
    def valid(self) -> Flags | None:
        """None where all pixels count."""
        return self.scene.valid

    @cached_property
    def pixels(self) -> Pixels:
        return read_only(self.scene.through(self.axes)) if self.axes else self.picture.pixels

    @cached_property
    def colours(self) -> ColourCounts:
        return count_colours(self.pixels, self.valid)

    @cached_property
    def photo_sums(self) -> CountMatrix:
        """(colours, 3): the sums of the photo's pixels under each of the lens's colours."""
        return self.colours.sums_beneath(self.pixels, self.valid, self.picture.pixels)

    @cached_property
    def _trees(self) -> dict[Space, ColourTree]:
        return {}

    @cached_property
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
            pixels = self.pixels
            return [count_colours(pixels[rows], marks[rows], value) for value, rows in enumerate(truth.rows)]

        return self._by_value.get(truth, count)


@dataclass(frozen=True, eq=False)
class Source:
    """A picture, what belongs to it rather than to a recipe, and its latest stages."""

    picture: Picture  # as it was read; a recipe's levels may scale it anew
    set_levels: Levels | None = None  # scale deep data, in place of its own range, under a recipe that has no levels
    own_region: Region | None = None  # holds together with the recipe's
    cleaned: Memo[Raster] = field(default_factory=Memo)
    pieces: Memo[list[Pieces]] = field(default_factory=Memo)
    _run: Memo[Run] = field(default_factory=Memo)
    _counted: Memo[Counted] = field(default_factory=Memo)
    _learned: Memo[LearnedImage | None] = field(default_factory=Memo)
    _developed: Memo[tuple[Picture, dict[Lens, Memo[Scene]]]] = field(default_factory=Memo)

    def as_learned(self, recipe: Recipe) -> LearnedImage | None:
        """The recipe's record of this picture, if it was fitted on it."""
        path, known = self.picture.path, recipe.learned_from
        return self._learned.get(known, lambda: record_of(recipe, path) if path else None)

    @cached_property
    def record(self) -> LearnedImage:
        """What a recipe knows this picture by: its file or, without one, its pixels."""
        path, pixels = self.picture.path, self.picture.pixels
        if path and path.is_file():
            return identify(path)
        return LearnedImage(self.picture.name, pixels.nbytes, hashlib.sha256(pixels.data).hexdigest())

    def has_tuned(self, recipe: Recipe) -> bool:
        """Older projects knew the image by its name alone."""
        own = recipe.tuned_on
        return any(each.sha256 == self.record.sha256 if each.sha256 else each.name == self.record.name for each in own)

    def for_trials(self) -> Source:
        """Shares what is there, but keeps its own runs and counts, so that trying others evicts none that is in use."""
        return replace(self, cleaned=Memo(), pieces=Memo(), _run=Memo(), _counted=copy(self._counted))

    def scene(self, recipe: Recipe) -> Scene:
        """Each lens keeps its own, so going back to one does not describe the picture again."""
        shown = recipe.shown_bands if self.picture.bands else None
        # A set's levels are those of the bands that its files show by themselves.
        levels = (recipe.levels or (None if shown else self.set_levels)) if self.picture.is_deep else None
        picture, scenes = self._developed.get(
            (levels, shown), lambda: (self.picture.developed(levels, shown), {lens: Memo() for lens in LENSES})
        )
        inputs = picture, joined(recipe.region, self.own_region), *recipe.settings.lens_choice
        return scenes[recipe.settings.by].get(inputs, lambda: Scene(*inputs))

    def counted(self, recipe: Recipe) -> Counted:
        """The scene on the recipe's axes or, if it has none, on its own."""
        scene = self.scene(recipe)
        axes = recipe.axes or scene.own_axes
        return self._counted.get((scene, axes), lambda: Counted(scene, axes))

    def run(self, counted: Counted, recipe: Recipe, on_step: Callable[[Step], object] | None = None) -> Run:
        """Fits the recipe's settings or, if it is frozen, takes its centroids."""

        def compute() -> Run:
            tree = counted.tree(recipe.settings.working_space)
            if recipe.centroids is not None:
                return frozen_run(tree, np.array(recipe.centroids, np.float64), recipe.settings)
            return fit(tree, recipe.settings, on_step)

        return self._run.get((counted.scene, counted.axes, recipe.settings, recipe.centroids), compute)
