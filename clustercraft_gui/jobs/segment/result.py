"""What a recipe gives on a source: clusters, classes, shares and scores, each made when asked for."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...core.drawing.palettes import palette_colours
from ...core.kmeans.assign import Assignment, assign, inertia_after_update
from ...core.kmeans.familiarity import seen_in, unfamiliar
from ...core.kmeans.fitting import own_colours, srgb_centroids
from ...core.kmeans.histogram import LabelLookup
from ...core.kmeans.run import Run, Step
from ...core.kmeans.tree import ColourTree
from ...core.labels.classes import nearest_anchors, with_classes
from ...core.labels.cleanup import clean
from ...core.labels.counting import cross_count
from ...core.model.calibration import Sizing, sizing
from ...core.model.colours import Colour, to_hex
from ...core.model.recipe import Anchor, Recipe
from ...core.runtime.arrays import CountMatrix, Flags, Matrix, Raster, read_only
from ...core.runtime.memo import lazy
from ...core.scoring.ground_truth import GroundTruth
from ...core.scoring.meaning import TruthClass, belies, conventions, odd_one_out, truth_classes, unused_rules
from ...core.scoring.metrics import Score, as_classes, score
from ...files.images.levels import MOST_ODD
from ...files.images.reading import rough_share
from ...files.recipes import identify, was_learned_from
from .source import Counted, Source

CHECK = "check: "
_FEWEST_LEVELS = 16


@dataclass(frozen=True)
class Part:
    """A cluster or a class, measured."""

    number: int
    name: str
    colour: Colour  # as it is drawn
    pixels: int
    share: float | None  # None for a class that is left out of the total
    area: float | None  # in the result's unit, squared


@dataclass(frozen=True, eq=False)
class Result:
    """The finished run with its clean-up or, with `step`, one raw step of it. Its arrays are read-only."""

    source: Source
    counted: Counted
    recipe: Recipe
    run: Run
    truth: GroundTruth | None = None
    step: int | None = None
    updated: bool = False  # the centroids have moved on to the next step; the pixels have not
    chosen: tuple[str, ...] = ()  # notes on settings that were chosen for the user

    def at(self, step: int, updated: bool = False) -> "Result":
        return replace(self, step=step, updated=updated)

    @property
    def k(self) -> int:
        return self.run.k

    @property
    def iterations(self) -> int:
        return self.run.iterations

    @property
    def converged(self) -> bool:
        return self.run.converged

    @property
    def inertia(self) -> float:
        if not self.updated:
            return self.assignment.inertia
        settings, following = self.run.settings, self.run.steps[self.step_number + 1]
        return inertia_after_update(
            self.counted.tree(settings.space), self.assignment, following.centroids, settings.lightness
        )

    @property
    def is_cleaned(self) -> bool:
        return self.step is None and bool(self.recipe.cleanup)

    @property
    def step_number(self) -> int:
        return len(self.run.steps) - 1 if self.step is None else self.step

    @lazy
    def assignment(self) -> Assignment:
        settings = self.run.settings
        centroids = self.run.steps[self.step_number].centroids
        return assign(self.counted.tree(settings.space), centroids, settings.lightness, labelled=True)

    @lazy
    def table(self) -> LabelLookup:
        return self.counted.colours.table(self.assignment.labels)

    @lazy
    def centroids(self) -> Matrix:
        """(k, 3) float64 sRGB, 0 to 255."""
        return read_only(srgb_centroids(self.run.steps[self.step_number + self.updated].centroids, self.run.settings))

    @lazy
    def cluster_colours(self) -> list[Colour]:
        """The finished clusters' own colours, by which anchors know them."""
        return own_colours(self.run.centroids, self.run.settings)

    @lazy
    def _anchors(self) -> list[Anchor]:
        return nearest_anchors(self.recipe, *self.cluster_colours)

    @lazy
    def part_numbers(self) -> list[int]:
        """Each cluster's class or, without classes, its own number."""
        return [anchor.class_number for anchor in self._anchors] if self.recipe.classes else list(range(self.k))

    @lazy
    def part_table(self) -> LabelLookup:
        if not self.recipe.classes:
            return self.table
        return self.counted.colours.table(np.array(self.part_numbers, np.uint8)[self.assignment.labels])

    @lazy
    def _raw_labels(self) -> Raster:
        return read_only(self.table.look_up(self.source.picture.pixels, self.counted.valid))

    @lazy
    def part_labels(self) -> Raster:
        """(height, width) uint8 class numbers, or cluster numbers without classes, after clean-up."""

        def compute() -> Raster:
            pixels, valid = self.source.picture.pixels, self.counted.valid
            labels = self.part_table.look_up(pixels, valid)
            return read_only(clean(pixels, labels, valid, self.recipe.cleanup) if self.is_cleaned else labels)

        if not self.is_cleaned:
            return compute()
        return self.source.cleaned.get((self.run, self.part_numbers, self.recipe.cleanup), compute)

    @property
    def labels(self) -> Raster:
        """(height, width) uint8 cluster numbers, 255 where left out. With classes, clean-up is theirs."""
        return self._raw_labels if self.recipe.classes else self.part_labels

    @property
    def class_labels(self) -> Raster | None:
        return self.part_labels if self.recipe.classes else None

    @lazy
    def valid(self) -> Flags:
        """(height, width) bool: the pixels that count."""
        valid = self.counted.valid
        return read_only(np.ones(self.source.picture.pixels.shape[:2], np.bool_)) if valid is None else valid

    @property
    def _part_count(self) -> int:
        return len(self.recipe.classes) or self.k

    def _by_part(self, by_cluster: CountMatrix) -> CountMatrix:
        by_part = np.zeros((self._part_count, by_cluster.shape[1]), np.int64)
        np.add.at(by_part, self.part_numbers, by_cluster)
        return by_part

    @lazy
    def _cleaned_counts(self) -> CountMatrix:
        values = self.truth.raster if self.truth else None
        counts = cross_count(self.part_labels, values, self.counted.valid)
        return counts[: self._part_count, : len(self.truth.values) if self.truth else 1]

    @lazy
    def _part_pixels(self) -> list[int]:
        raw = self.assignment.pixels.astype(np.int64)[:, None]
        return list((self._cleaned_counts if self.is_cleaned else self._by_part(raw)).sum(axis=1).tolist())

    @lazy
    def sizing(self) -> Sizing:
        return sizing(self.recipe.scale, self.source.picture.extent)

    @property
    def unit(self) -> str | None:
        """Of length, from the recipe's scale or else from the file. Areas are in its square."""
        return self.sizing.unit

    def _measured(self, number: int, name: str, colour: Colour, pixels: int, total: int) -> Part:
        return Part(number, name, colour, pixels, pixels / total if total else None, self.sizing.area(pixels))

    @property
    def clusters(self) -> list[Part]:
        return list(self._clusters)

    @property
    def classes(self) -> list[Part]:
        return list(self._classes)

    @lazy
    def _clusters(self) -> list[Part]:
        counts = self.assignment.pixels.astype(np.int64).tolist() if self.recipe.classes else self._part_pixels
        colours = palette_colours(self.recipe.palette, [to_hex(centroid) for centroid in self.centroids.tolist()])
        total = sum(counts)
        return [
            self._measured(label, f"cluster {label}", anchor.paint or colour, pixels, total)
            for label, (anchor, colour, pixels) in enumerate(zip(self._anchors, colours, counts, strict=True))
        ]

    @lazy
    def _classes(self) -> list[Part]:
        if not self.recipe.classes:
            return []
        sizes = list(zip(self.recipe.classes, self._part_pixels, strict=True))
        total = sum(pixels for own, pixels in sizes if own.counted)
        return [
            self._measured(number, own.name, own.colour, pixels, total * own.counted)
            for number, (own, pixels) in enumerate(sizes)
        ]

    @property
    def parts(self) -> list[Part]:
        """What the image is divided into: the classes, or the clusters where there are none."""
        return self.classes or self.clusters

    @lazy
    def truth_classes(self) -> tuple[TruthClass, ...]:
        return truth_classes(self.truth.values, self.recipe.truth) if self.truth else ()

    @lazy
    def _cluster_overlap(self) -> CountMatrix:
        assert self.truth
        return np.stack([self.table.count(colours, self.k) for colours in self.counted.colours_by_value(self.truth)], 1)

    @property
    def overlap(self) -> CountMatrix:
        """(parts, values of the ground truth) pixel counts."""
        return self._cleaned_counts if self.is_cleaned else self._by_part(self._cluster_overlap)

    @lazy
    def score(self) -> Score | None:
        return score(self.overlap, self.truth_classes, self.recipe.classes) if self.truth else None

    @property
    def jaccard(self) -> float | None:
        return self.score.jaccard if self.score else None

    @lazy
    def doubts(self) -> tuple[str, ...]:
        """Why these numbers should be checked before they are used. Empty if they can be trusted."""
        picture, recipe = self.source.picture, self.recipe
        doubts = []
        if picture.clipped > MOST_ODD:
            doubts.append(
                f"{rough_share(picture.clipped)} of the pixels are clipped, since they lie outside the levels"
            )
        if recipe.frozen:
            far = unfamiliar(self.assignment, self.run.centroids, self.run.settings, recipe.seen, self.part_numbers)
            if far and not (picture.path and was_learned_from(recipe, picture.path)):
                doubts.append(far)
        elif picture.levels_given and not recipe.levels and self._is_crushed():
            doubts.append("brighter images of the set leave this one only a few grey levels; measure it apart")
        if self.sizing.doubt:
            doubts.append(self.sizing.doubt)
        return tuple(doubts)

    def _is_crushed(self) -> bool:
        picture = self.source.picture
        if int(self.counted.colours.channels.max()) - int(self.counted.colours.channels.min()) >= _FEWEST_LEVELS:
            return False
        return picture.with_levels(None).levels != picture.levels

    @property
    def image_notes(self) -> list[str]:
        """What was done to read and segment the image."""
        picture = self.source.picture
        no_area = [picture.calibration.note] if picture.calibration.note and not self.recipe.scale else []
        return [*picture.notes, *no_area, *self.chosen, *self.run.notes]

    @property
    def notes(self) -> list[str]:
        notes = [*self.image_notes, *(CHECK + doubt for doubt in self.doubts)]
        if self.truth and self.score:
            notes += [*unused_rules(self.truth.values, self.recipe.truth), *self.truth_notes]
        return notes

    @lazy
    def truth_notes(self) -> list[str]:
        assert self.truth and self.score
        truth, rules = self.truth, self.recipe.truth
        in_set = truth.alone and not belies(truth.values, rules)
        odd = odd_one_out(truth.alone.values, self.truth_classes) if truth.alone and in_set else []
        return [*truth.notes, *conventions(truth.values, rules), *odd, *self.score.notes]

    def prepared(self) -> "Result":
        """Computes all that a window shows, so that reading it costs nothing."""
        _ = self.table, self.part_table, self.clusters, self.classes, self.score, self.doubts
        return self

    def with_best_match(self) -> Recipe:
        """The recipe, with the best match to the ground truth as its classes."""
        classes, numbers = as_classes(score(self._cluster_overlap, self.truth_classes))
        return with_classes(self.recipe, classes, self.cluster_colours, numbers)

    def frozen_recipe(self) -> Recipe:
        """The recipe with these centroids, which gives the same labels here and can be applied elsewhere."""
        if self.recipe.frozen:
            return self.recipe
        picture = self.source.picture
        learned = (identify(picture.path),) if picture.path and picture.path.is_file() else ()
        frozen = freeze(self.recipe, self.run, self.counted.tree(self.run.settings.space))
        return replace(frozen, levels=self.recipe.levels or picture.levels, learned_from=learned)


def freeze(recipe: Recipe, run: Run, tree: ColourTree) -> Recipe:
    """The recipe with the centroids of a run on the colours in `tree`."""
    centroids = tuple((x, y, z) for x, y, z in run.centroids.tolist())
    seen = seen_in(assign(tree, run.centroids, run.settings.lightness))
    return replace(recipe, settings=run.settings, centroids=centroids, seen=seen)


def derive(
    source: Source,
    recipe: Recipe,
    truth: GroundTruth | None = None,
    on_step: Callable[[Step], object] | None = None,
) -> Result:
    source = source.with_levels(recipe.levels)
    return Result(source, source.counted(recipe.region), recipe, source.run(recipe, on_step), truth)
