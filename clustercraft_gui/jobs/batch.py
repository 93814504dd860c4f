"""Applies one recipe to many images, and writes their labels and measurements."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..core.arrays import Table
from ..core.errors import ClusterCraftError, FileError, explain
from ..core.parallel import in_parallel
from ..core.progress import counting, watching
from ..core.recipe import Recipe
from ..core.scoring import Score, pooled, score
from ..core.truth import TruthValue, ValueSet, truth_classes
from ..core.views import View
from ..files import batch_folder
from ..files.access import UnusableFileError
from ..files.images import read_picture
from ..files.masks import try_truth
from ..files.pairing import ImageSet
from ..files.recipes import was_learned_from
from ..files.tables import Cell, write_table
from .exports import save_image, save_labels
from .reports import area_heading, measures
from .result import Part, derive
from .source import Source

OK = "ok"


@dataclass(frozen=True, eq=False)
class Measurement:
    path: Path
    file: str
    status: str = "cancelled"  # OK, or the reason why not
    parts: tuple[Part, ...] = ()
    distance: float | None = None  # root mean square, from each pixel to its centroid
    learned: bool = False
    notes: tuple[str, ...] = ()
    labels: str = ""  # the label file, from the output folder
    values: tuple[TruthValue, ...] = ()
    overlap: Table | None = None
    score: Score | None = None

    @property
    def pixels(self) -> int:
        return sum(part.pixels for part in self.parts)

    @property
    def jaccard(self) -> float | None:
        return self.score.jaccard if self.score else None


@dataclass(frozen=True)
class Batch:
    recipe: Recipe
    folder: Path
    rows: tuple[Measurement, ...]
    notes: tuple[str, ...] = ()

    @property
    def held_out(self) -> list[Measurement]:
        return [row for row in self.rows if row.score and not row.learned]

    @property
    def score(self) -> Score | None:
        """Pooled over the images that have a mask and were not used in learning."""
        scores = [row.score for row in self.held_out if row.score]
        return pooled(scores) if scores else None

    @property
    def jaccard(self) -> float | None:
        return total.jaccard if (total := self.score) else None

    def table(self) -> list[list[Cell]]:
        recipe = self.recipe
        kinds = ["pixels", "share", *area_heading(recipe)]
        by_part = [f"{name} {kind}" for name in part_names(recipe) for kind in kinds]
        rows: list[list[Cell]] = [
            ["file", "status", "pixels", *by_part, "jaccard", "distance", "learned", "labels", "notes"]
        ]
        for row in self.rows:
            sizes = [row.pixels, *(cell for part in all_parts(row, recipe) for cell in measures(part))]
            sizes = sizes if row.parts else [None] * len(sizes)
            learned = "yes" if row.learned else "no"
            rows.append(
                [
                    row.file,
                    row.status,
                    *sizes,
                    row.jaccard,
                    row.distance,
                    learned,
                    row.labels,
                    "; ".join(row.notes),
                ]
            )
        return rows


def part_names(recipe: Recipe) -> list[str]:
    count = len(recipe.centroids) if recipe.centroids else recipe.settings.k
    return [own.name for own in recipe.classes] or [f"cluster {label}" for label in range(count)]


def all_parts(row: Measurement, recipe: Recipe) -> list[Part]:
    """An image with fewer colours than k has none of the remaining clusters."""
    absent = enumerate(part_names(recipe)[len(row.parts) :], len(row.parts))
    return [
        *row.parts,
        *(Part(number, name, "#000000", 0, 0.0, 0.0 if recipe.scale else None) for number, name in absent),
    ]


def _reason(error: ClusterCraftError | MemoryError) -> str:
    return error.cause if isinstance(error, UnusableFileError) else explain(error)


def _measure(row: Measurement, mask: Path | None, recipe: Recipe, outputs: Sequence[Path]) -> Measurement:
    picture = read_picture(row.path, recipe.levels)
    truth, problem = try_truth(mask, picture)
    result = derive(Source(picture), recipe, truth)
    save_labels(result, outputs[0], durable=False)
    for overlay in outputs[1:]:
        save_image(result, overlay, View("overlay"), durable=False)
    return replace(
        row,
        status=f"measured, but not scored. {problem}" if problem else OK,
        parts=tuple(result.parts),
        distance=math.sqrt(result.inertia / sum(part.pixels for part in result.parts)),
        learned=was_learned_from(recipe, row.path),
        notes=(*picture.notes, *result.run.notes, *(truth.notes if truth else ())),
        labels=f"{batch_folder.LABELS}/{outputs[0].name}",
        values=truth.bordered_values if truth else (),
        overlap=result.overlap if truth else None,
    )


def _scored(rows: Sequence[Measurement], recipe: Recipe) -> list[Measurement]:
    """The masks' classes, and what pairs with them, are decided once for the whole set."""
    values = ValueSet(row.values for row in rows)
    overlaps = {row: values.widen(row.overlap, row.values) for row in rows if row.overlap is not None}
    if not overlaps:
        return list(rows)
    classes = truth_classes(values.values, recipe.truth)
    match: tuple[int, ...] = ()
    if recipe.frozen or recipe.classes:
        match = score(np.sum(list(overlaps.values()), axis=0), classes, recipe.classes).match
    return [
        replace(row, score=score(overlaps[row], classes, recipe.classes, match)) if row in overlaps else row
        for row in rows
    ]


def apply(
    recipe: Recipe,
    found: ImageSet,
    folder: Path,
    *,
    overlays: bool = False,
    recipe_file: Path | None = None,
    on_row: Callable[[Measurement], object] | None = None,
) -> Batch:
    """Every image gets a row, even after a cancel. A recipe that is not frozen fits each image alone."""
    images = found.images
    if not images:
        raise FileError("There are no images to measure.")
    places = [(batch_folder.LABELS, ".png"), (batch_folder.OVERLAYS, ".jpg")][: 1 + overlays]
    batch_folder.prepare(folder, [name for name, _ in places], found, recipe, recipe_file)
    rows = [Measurement(*entry) for entry in zip(images, batch_folder.display_names(images), strict=True)]
    stems = batch_folder.output_stems(images)

    def measure(index: int) -> None:
        row, outputs = rows[index], [folder / name / (stems[index] + suffix) for name, suffix in places]
        try:
            rows[index] = _measure(row, found.masks.get(row.path), recipe, outputs)
        except (ClusterCraftError, MemoryError) as error:
            rows[index] = replace(row, status=_reason(error))
            for stale in outputs:
                with suppress(OSError):
                    stale.unlink()
        if on_row:
            on_row(rows[index])

    try:
        in_parallel(counting(measure, "Measuring images", len(rows)), range(len(rows)))
    finally:
        with watching(None):
            batch = Batch(recipe, folder, tuple(_scored(rows, recipe)), tuple(found.notes))
            write_table(folder / batch_folder.MEASUREMENTS, batch.table())
    return batch
