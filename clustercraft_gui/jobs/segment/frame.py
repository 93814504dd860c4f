"""One step of a run, as it is shown and measured."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ...core.drawing.palettes import palette_colours, told_apart
from ...core.kmeans.fitting import srgb_centroids
from ...core.kmeans.lloyd import inertia_of
from ...core.kmeans.run import Run
from ...core.model.calibration import Sizing, sizing
from ...core.model.colours import Colour, to_hex
from ...core.model.drawing import UNPAINTED, Painting
from ...core.model.part import Part
from ...core.model.picture import Picture
from ...core.model.recipe import Recipe
from ...core.model.settings import Lens
from ...core.runtime.arrays import Flags, Matrix, Pixels, Raster, read_only
from ...core.scoring.ground_truth import GroundTruth
from ...core.scoring.meaning import TruthClass
from ...core.scoring.metrics import Score
from .comparison import Comparison
from .labelling import Labelling
from .source import Counted, Source
from .sureness import unsure_table

TUNED, FROM_RESULT = "tuned on this mask", "mask made from a result"


@dataclass(frozen=True, eq=False)
class Frame:
    """The clusters, classes and score at one step. Each is made when it is first read, and arrays are read-only."""

    source: Source
    counted: Counted
    recipe: Recipe
    run: Run
    truth: GroundTruth | None = None
    step: int | None = None  # None for the finished run, which alone is cleaned up
    updated: bool = False  # the centroids have moved on to the next step; the pixels have not
    painting: Painting = UNPAINTED  # it holds for the finished run, where there are classes

    def at(self, step: int, updated: bool = False) -> Frame:
        """Step `step` of the same run, from 0 for its start, without clean-up."""
        return Frame(self.source, self.counted, self.recipe, self.run, self.truth, step, updated)

    @property
    def picture(self) -> Picture:
        return self.counted.picture

    @property
    def by(self) -> Lens:
        """The lens: "colour", "texture", "content" or "bands"."""
        return self.recipe.settings.by

    @property
    def k(self) -> int:
        """The number of clusters. It is less than was asked for where the image has too few colours."""
        return self.run.k

    @property
    def is_cleaned(self) -> bool:
        return self.step is None and bool(self.recipe.cleanup)

    @property
    def step_number(self) -> int:
        return len(self.run.steps) - 1 if self.step is None else self.step

    @cached_property
    def labelling(self) -> Labelling:
        is_painted = self.step is None and self.recipe.classes
        painting = self.painting.fitting(self.picture.width, self.picture.height) if is_painted else UNPAINTED
        return Labelling(self.source, self.counted, self.recipe, self.run, self.step_number, self.is_cleaned, painting)

    @cached_property
    def comparison(self) -> Comparison | None:
        return Comparison(self.labelling, self.truth) if self.truth else None

    @property
    def _working_centroids(self) -> Matrix:
        return self.run.steps[self.step_number + 1 if self.updated else self.step_number].centroids

    @cached_property
    def centroids(self) -> Matrix:
        """(k, 3) float64 sRGB, 0 to 255. Under a lens other than colour, the mean colour of each cluster's pixels."""
        if self.counted.axes:
            return self.labelling.mean_colours
        return read_only(srgb_centroids(self._working_centroids, self.run.settings))

    @property
    def inertia(self) -> float:
        """The sum of squared distances from each pixel to its centroid, in the colour space or on the lens's axes."""
        settings = self.run.settings
        squares = self.counted.tree(settings.working_space).squares(settings.lightness)
        return inertia_of(self.labelling.assignment.sums, self._working_centroids, squares, settings.lightness)

    @property
    def labels(self) -> Raster:
        """(height, width) uint8 cluster numbers, 255 where left out.

        Where there are classes, clean-up changes `class_labels` and leaves these as k-means gave them.
        """
        return self.labelling.cluster_labels if self.recipe.classes else self.labelling.part_labels

    @property
    def class_labels(self) -> Raster | None:
        """(height, width) uint8 class numbers, 255 where left out; None without classes."""
        return self.labelling.part_labels if self.recipe.classes else None

    @cached_property
    def corrections(self) -> Raster | None:
        """For each corrected pixel its class's number plus one, and else 0."""
        drawing, picture = self.labelling.painting.corrections, self.picture
        return drawing.raster(self.recipe.class_names, picture.width, picture.height) if drawing else None

    @cached_property
    def unsure_table(self) -> Pixels:
        return unsure_table(self.labelling)

    @cached_property
    def valid(self) -> Flags:
        """(height, width) bool: the pixels that count."""
        valid = self.counted.valid
        return read_only(np.ones(self.picture.pixels.shape[:2], np.bool_)) if valid is None else valid

    @cached_property
    def sizing(self) -> Sizing:
        return sizing(self.recipe.scale, self.picture.extent)

    @property
    def unit(self) -> str | None:
        """The unit of length, from the recipe's scale or else from the file. Areas are in its square."""
        return self.sizing.unit

    @property
    def clusters(self) -> list[Part]:
        """Each cluster's colour, pixels, share and area."""
        return list(self._clusters)

    @property
    def classes(self) -> list[Part]:
        """Each class's name, colour, pixels, share and area. Empty without classes."""
        return list(self._classes)

    @property
    def parts(self) -> list[Part]:
        """What the image is divided into: the classes, or the clusters where there are none."""
        return self.classes or self.clusters

    def _part(self, number: int, name: str, colour: Colour, pixels: int, total: int) -> Part:
        return Part(number, name, colour, pixels, pixels / total if total else None, self.sizing.area(pixels))

    @cached_property
    def _clusters(self) -> list[Part]:
        labelling = self.labelling
        counts = labelling.assignment.pixels.astype(np.int64).tolist() if self.recipe.classes else labelling.part_pixels
        colours = palette_colours(self.recipe.palette, [to_hex(centroid) for centroid in self.centroids.tolist()])
        if self.counted.axes and self.recipe.palette == "own":
            colours = told_apart(colours)
        total = sum(counts)
        return [
            self._part(label, f"cluster {label}", anchor.paint or colour, pixels, total)
            for label, (anchor, colour, pixels) in enumerate(zip(labelling.anchors, colours, counts, strict=True))
        ]

    @cached_property
    def _classes(self) -> list[Part]:
        if not self.recipe.classes:
            return []
        sizes = list(zip(self.recipe.classes, self.labelling.part_pixels, strict=True))
        total = sum(pixels for own, pixels in sizes if own.counted)
        return [
            self._part(number, own.name, own.colour, pixels, total if own.counted else 0)
            for number, (own, pixels) in enumerate(sizes)
        ]

    @property
    def truth_classes(self) -> tuple[TruthClass, ...]:
        return self.comparison.classes if self.comparison else ()

    @property
    def score(self) -> Score | None:
        """The overlap with each class of the ground truth; None without one."""
        return self.comparison.score if self.comparison else None

    @property
    def jaccard(self) -> float | None:
        """The mean over the object classes; None without a ground truth, or where it has no object."""
        return self.score.jaccard if self.score else None

    @property
    def is_tuned(self) -> bool:
        """Whether the recipe was chosen or learned with this image's mask, so that others will score lower."""
        if self.truth is None:
            return False
        record = self.source.as_learned(self.recipe)
        return self.source.has_tuned(self.recipe) or bool(record and record.taught_by == "mask")

    @property
    def score_basis(self) -> str:
        """How the score came about, with all that flatters it."""
        assert self.score and self.truth
        caveats = {
            TUNED: self.is_tuned,
            "corrected by hand": self.painting.corrections,
            FROM_RESULT: self.truth.is_own_result,
        }
        return ", ".join([self.score.basis, *(words for words, holds in caveats.items() if holds)])

    def prepared(self) -> Self:
        """Computes all that a window shows, so that reading it costs nothing."""
        _ = self.labelling.cluster_lookup, self.labelling.part_lookup, self.parts, self.score, self.corrections
        _ = self.is_tuned
        if not self.recipe.is_taught:  # or else the clusters are out of sight
            _ = self.clusters
        return self
