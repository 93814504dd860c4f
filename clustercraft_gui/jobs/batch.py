"""Applies one recipe to many images, and writes their labels and measurements."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..core.arrays import Table
from ..core.errors import ClusterCraftError, FileError, explain
from ..core.parallel import in_parallel
from ..core.progress import counting, watching
from ..core.recipe import Recipe
from ..core.scoring import Score, pooled, score, widened
from ..core.truth import TruthValue, truth_classes, union
from ..core.views import View
from ..files import folders
from ..files.access import UnusableFileError, make_folder, refuse_inputs
from ..files.folders import ImageSet
from ..files.images import read_picture
from ..files.masks import read_truth
from ..files.recipes import load_recipe, save_recipe, was_learned_from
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
            sizes: list[Cell] = [None] * (1 + len(by_part))
            if row.parts:
                sizes = [
                    sum(part.pixels for part in row.parts),
                    *(cell for part in row.parts for cell in measures(part)),
                ]
                sizes += [0] * (1 + len(by_part) - len(sizes))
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


def _reason(error: ClusterCraftError | MemoryError) -> str:
    return error.cause if isinstance(error, UnusableFileError) else explain(error)


def _measure(row: Measurement, mask: Path | None, recipe: Recipe, outputs: Sequence[Path]) -> Measurement:
    picture, truth, status = read_picture(row.path, recipe.levels), None, OK
    try:
        truth = read_truth(mask, picture) if mask else None
    except FileError as error:
        status = f"measured, but not scored. {error}"
    result = derive(Source(picture), recipe, truth)
    save_labels(result, outputs[0], durable=False)
    for overlay in outputs[1:]:
        save_image(result, overlay, View("overlay"), durable=False)
    return replace(
        row,
        status=status,
        parts=tuple(result.parts),
        distance=math.sqrt(result.inertia / sum(part.pixels for part in result.parts)),
        learned=was_learned_from(recipe, row.path),
        notes=(*picture.notes, *result.run.notes, *(truth.notes if truth else ())),
        labels=f"{folders.LABELS}/{outputs[0].name}",
        values=truth.bordered_values if truth else (),
        overlap=result.overlap if truth else None,
    )


def _scored(rows: Sequence[Measurement], recipe: Recipe) -> list[Measurement]:
    """The masks' classes, and what pairs with them, are decided once for the whole set."""
    values = union(row.values for row in rows)
    overlaps = {row: widened(row.overlap, row.values, values) for row in rows if row.overlap is not None}
    if not overlaps:
        return list(rows)
    classes = truth_classes(values, recipe.truth)
    match: tuple[int, ...] = ()
    if recipe.frozen or recipe.classes:
        match = score(np.sum(list(overlaps.values()), axis=0), classes, recipe.classes).match
    return [
        replace(row, score=score(overlaps[row], classes, recipe.classes, match)) if row in overlaps else row
        for row in rows
    ]


def _keep_recipe(recipe: Recipe, path: Path, source: Path | None) -> None:
    """The recipe being applied may lie in the output folder, with links that a copy would lose."""
    if source and path.exists() and path.samefile(source) and load_recipe(source) == recipe:
        return
    if path.exists() and not path.with_name(folders.LABELS).is_dir():
        raise UnusableFileError("write", path, "another file has that name; choose an empty folder")
    refuse_inputs(path, [source])
    save_recipe(recipe, path)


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
    places = [(folders.LABELS, ".png"), (folders.OVERLAYS, ".jpg")][: 1 + overlays]
    inputs = {path.parent.resolve() for path in {*images, *found.masks.values(), *found.spare_masks, *found.skipped}}
    for name, _ in places:
        if (folder / name).resolve() in inputs:
            raise UnusableFileError("write to", folder / name, "it holds inputs, and inputs are never overwritten")
        if any((folder / name).glob("*")) and not (folder / folders.RECIPE_COPY).exists():
            raise UnusableFileError("write to", folder / name, "it holds files that are not from an earlier batch")
    make_folder(folder)
    _keep_recipe(recipe, folder / folders.RECIPE_COPY, recipe_file)
    for name, _ in places:
        make_folder(folder / name)
    rows = [Measurement(*entry) for entry in zip(images, folders.display_names(images), strict=True)]
    stems = folders.output_stems(images)

    def measure(index: int) -> None:
        row, outputs = rows[index], [folder / name / (stems[index] + suffix) for name, suffix in places]
        try:
            rows[index] = _measure(row, found.masks.get(row.path), recipe, outputs)
        except (ClusterCraftError, MemoryError) as error:
            rows[index] = replace(row, status=_reason(error))
        if on_row:
            on_row(rows[index])

    try:
        in_parallel(counting(measure, "Measuring images", len(rows)), range(len(rows)))
    finally:
        with watching(None):
            batch = Batch(recipe, folder, tuple(_scored(rows, recipe)), tuple(found.notes))
            write_table(folder / folders.MEASUREMENTS, batch.table())
    return batch
