"""What a recipe gives on a picture."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from numpy.typing import NDArray

from ...core.kmeans.assign import assign
from ...core.kmeans.familiarity import seen_in
from ...core.kmeans.run import Run, Step
from ...core.kmeans.tree import ColourTree
from ...core.model.axes import Axes
from ...core.model.drawing import UNPAINTED, Painting
from ...core.model.recipe import Recipe
from ...core.scoring.ground_truth import GroundTruth
from ...core.scoring.meaning import unused_rules
from ...core.scoring.metrics import Score
from ...files.recipes import identify
from ..objects.census import Census, take_census
from .doubts import CHECK, doubts_about
from .frame import Frame
from .source import Source

CORRECTED = "corrected by hand"


@dataclass(frozen=True, eq=False)
class Result(Frame):
    """A finished run with its clean-up, as `segment` returns it.

    `labels`, `centroids`, `clusters` and `classes` hold the segmentation, and `jaccard` and `score` its match with a
    ground truth. `notes` say what was done, and `doubts` why the numbers should be checked. Arrays are read-only.
    """

    chosen: tuple[str, ...] = ()  # notes on settings that were chosen for the user

    @property
    def iterations(self) -> int:
        """How many exact iterations were run."""
        return self.run.iterations

    @property
    def converged(self) -> bool:
        """False if the iteration limit ended the run."""
        return self.run.converged

    @cached_property
    def doubts(self) -> tuple[str, ...]:
        """Why these numbers should be checked before they are used. Empty if they can be trusted."""
        return doubts_about(self)

    @property
    def image_notes(self) -> list[str]:
        """What was done to read and segment the image."""
        calibration = self.picture.calibration
        no_area = [calibration.note] if calibration.note and not self.recipe.scale else []
        corrected = [CORRECTED] if self.labelling.painting.corrections else []
        return [*self.counted.scene.notes, *no_area, *self.chosen, *self.run.notes, *corrected]

    @property
    def notes(self) -> list[str]:
        """All that a reader should know: how image and mask were read, what was chosen, and the doubts."""
        notes = [*self.image_notes, *(CHECK + doubt for doubt in self.doubts)]
        if self.comparison:
            notes += [*unused_rules(self.comparison.truth.values, self.recipe.truth), *self.comparison.notes]
        return notes

    @cached_property
    def census(self) -> Census:
        return take_census(self)

    @property
    def objects(self) -> dict[str, NDArray[Any]]:
        """The table of objects, as an array for each column. Sizes are in `unit`, or else in pixels."""
        return self.census.table.arrays()

    @property
    def object_counts(self) -> dict[str, int]:
        """By the name of each class or cluster."""
        return {part.name: self.census.counts[part.number] for part in self.parts}

    @property
    def object_score(self) -> Score | None:
        """The `score`, in which each object class has a `detection`: how many were `found`, `missed` and `false`."""
        matches = self.census.matches
        return matches.added_to(self.score) if matches and self.score else None

    def prepared(self) -> Self:
        _ = self.doubts, self.image_notes
        return super().prepared()

    def frozen_recipe(self) -> Recipe:
        """The recipe with these centroids, which gives the same labels here and can be applied elsewhere."""
        return frozen_recipe_of(self)


def frozen_recipe_of(frame: Frame) -> Recipe:
    """The recipe with the final centroids of the frame's run, and a record of the picture that they were fitted on."""
    recipe, picture = frame.recipe, frame.picture
    if recipe.frozen:
        return recipe
    path = picture.path
    learned = (identify(path),) if path and path.is_file() else ()
    frozen = freeze(recipe, frame.run, frame.counted.tree(frame.run.settings.working_space), frame.counted.axes)
    return replace(frozen, levels=recipe.levels or picture.levels, learned_from=learned)


def freeze(recipe: Recipe, run: Run, tree: ColourTree, axes: Axes | None) -> Recipe:
    """The recipe with the centroids of a run on the colours in `tree`, which lie on these axes."""
    centroids = tuple((x, y, z) for x, y, z in run.centroids.tolist())
    seen = seen_in(assign(tree, run.centroids, run.settings.lightness))
    return replace(recipe, settings=run.settings, centroids=centroids, seen=seen, axes=axes)


def derive(
    source: Source,
    recipe: Recipe,
    truth: GroundTruth | None = None,
    on_step: Callable[[Step], object] | None = None,
    painting: Painting = UNPAINTED,
) -> Result:
    """Runs k-means, unless the source still has that run. `on_step` is called with each step as it is made."""
    counted = source.counted(recipe)
    return Result(source, counted, recipe, source.run(counted, recipe, on_step), truth, painting=painting)
