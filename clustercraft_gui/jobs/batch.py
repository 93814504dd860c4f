"""Applies one recipe to many images, and writes their labels and measurements."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..core.drawing.styles import View
from ..core.kmeans.familiarity import distance_of
from ..core.model.calibration import area_factor
from ..core.model.drawing import UNPAINTED
from ..core.model.part import Part
from ..core.model.recipe import Levels, Recipe
from ..core.runtime.arrays import CountMatrix
from ..core.runtime.errors import ClusterCraftError, FileError, explain
from ..core.runtime.parallel import in_parallel
from ..core.runtime.progress import Cancelled, counting, watching
from ..core.scoring.ground_truth import OWN_RESULT, TruthValue, ValueSet
from ..core.scoring.meaning import conventions, inverted_masks, truth_classes
from ..core.scoring.metrics import Score, pooled, score
from ..files.access import UnusableFileError
from ..files.exports.batch_folder import batch_folder
from ..files.exports.names import LABELS, MEASUREMENTS, OVERLAYS, display_names, output_stems
from ..files.exports.tables import CsvValue, write_table
from ..files.images.reading import read_picture
from ..files.recipes import was_learned_from
from ..files.sets.image_set import ImageSet
from ..files.truth.reading import try_truth
from .export import save_image, save_labels
from .learn.verdict import advice_on
from .report import area_heading, measures
from .segment.doubts import CHECK
from .segment.result import Result, derive
from .segment.source import Source
from .survey import shared_levels

OK = "ok"
SCORED_BEFORE = "scored before the corrections"


@dataclass(frozen=True, eq=False)
class Measurement:
    path: Path
    file: str
    problem: str = "cancelled"  # why it was not measured, or not scored
    doubts: tuple[str, ...] = ()  # why its numbers should be checked
    parts: tuple[Part, ...] = ()
    unit: str | None = None  # of the areas in `parts`
    sides: tuple[int, ...] = ()
    distance: float | None = None  # root mean square, from each pixel to its centroid
    learned: bool = False
    corrected: bool = False
    notes: tuple[str, ...] = ()
    labels: str = ""  # the label file, from the output folder
    values: tuple[TruthValue, ...] = ()
    overlap: CountMatrix | None = None  # before any corrections, which must not raise a score
    score: Score | None = None

    @property
    def status(self) -> str:
        """`ok` only if the row can be trusted."""
        doubts = CHECK + "; ".join(self.doubts) if self.doubts else ""
        return "; ".join(filter(None, (doubts, self.problem))) or OK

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
    unit: str | None = None
    score_notes: tuple[str, ...] = ()  # those of the notes that bear on the score

    @property
    def refused(self) -> list[Measurement]:
        return [row for row in self.rows if row.problem]

    @property
    def to_check(self) -> list[Measurement]:
        return [row for row in self.rows if row.doubts]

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

    @property
    def summary(self) -> str:
        words = f"Measured {len(self.rows) - len(self.refused)} of {len(self.rows)} images"
        return words + (f", {len(self.to_check)} to check" if self.to_check else "")

    def table(self) -> list[list[CsvValue]]:
        kinds = ["pixels", "share", *area_heading(self.unit)]
        by_part = [f"{name} {kind}" for name in part_names(self.recipe) for kind in kinds]
        rows: list[list[CsvValue]] = [
            ["file", "status", "pixels", *by_part, "jaccard", "distance", "learned", "labels", "notes", "corrected"]
        ]
        for row in self.rows:
            sizes = [row.pixels, *(cell for part in all_parts(row, self.recipe) for cell in measures(part, self.unit))]
            sizes = sizes if row.parts else [None] * len(sizes)
            learned, notes = "yes" if row.learned else "no", "; ".join(row.notes)
            rows.append(
                [
                    row.file,
                    row.status,
                    *sizes,
                    row.jaccard,
                    row.distance,
                    learned,
                    row.labels,
                    notes,
                    "yes" if row.corrected else "no",
                ]
            )
        return rows


def part_names(recipe: Recipe) -> list[str]:
    count = len(recipe.centroids) if recipe.centroids else recipe.settings.k
    return [own.name for own in recipe.classes] or [f"cluster {label}" for label in range(count)]


def all_parts(row: Measurement, recipe: Recipe) -> list[Part]:
    """An image with fewer colours than k has none of the remaining clusters."""
    absent = enumerate(part_names(recipe)[len(row.parts) :], len(row.parts))
    area = 0.0 if row.parts and row.parts[0].area is not None else None
    return [*row.parts, *(Part(number, name, "#000000", 0, 0.0, area) for number, name in absent)]


def measure_image(
    row: Measurement, found: ImageSet, recipe: Recipe, levels: Levels | None
) -> tuple[Measurement, Result | None]:
    """A file that cannot be measured gets a row that says why, and no result."""
    try:
        picture = read_picture(row.path, levels)
        truth, problem = try_truth(found.masks.get(row.path), picture)
        region = found.regions.get(row.path)
        painting = found.paintings.get(row.path, UNPAINTED)
        result = derive(Source(picture, levels, region), recipe, truth, painting=painting)
        scored = replace(result, painting=replace(painting, corrections=None)) if painting.corrections else result
        notes = [*result.image_notes, *(truth.notes if truth else ())]
        if region:
            notes.append("measured within its own region")
        if truth and scored is not result:
            notes.append(SCORED_BEFORE)
        measured = replace(
            row,
            problem=problem and f"measured, but not scored. {problem}",
            doubts=result.doubts,
            parts=tuple(result.parts),
            unit=result.unit,
            sides=tuple(picture.extent.sides),
            distance=distance_of(result.labelling.assignment),
            learned=bool(result.labelling.painting.strokes) or was_learned_from(recipe, row.path),
            corrected=bool(result.labelling.painting.corrections),
            notes=tuple(notes),
            values=truth.values if truth else (),
            overlap=scored.comparison.overlap if scored.comparison else None,
        )
    except (ClusterCraftError, MemoryError) as error:
        return replace(row, problem=error.cause if isinstance(error, UnusableFileError) else explain(error)), None
    return measured, result


def _scored(rows: Sequence[Measurement], recipe: Recipe) -> tuple[list[Measurement], list[str]]:
    """The masks' classes, and what pairs with them, are decided once for the whole set. With notes on that."""
    values = ValueSet(row.values for row in rows)
    overlaps = {row: values.widen(row.overlap, row.values) for row in rows if row.overlap is not None}
    if not overlaps:
        return list(rows), []
    classes, notes = truth_classes(values.values, recipe.truth), conventions(values.values, recipe.truth)
    match: tuple[int, ...] = ()
    if recipe.frozen or recipe.classes:
        whole = score(np.sum(list(overlaps.values()), axis=0), classes, recipe.classes)
        match, notes = whole.match, [*notes, *whole.notes]
    scores = {row: score(overlap, classes, recipe.classes, match) for row, overlap in overlaps.items()}
    odd, on_odd = inverted_masks({row.file: row.values for row in overlaps}, values.values, recipe.truth)
    noted = {row: (*row.notes, odd[row.file]) if row.file in odd else row.notes for row in rows}
    return [replace(row, score=scores.get(row), notes=noted[row]) for row in rows], [*notes, *on_odd]


def pooled_jaccard(recipe: Recipe, found: ImageSet, levels: Levels | None) -> float | None:
    """A recipe's score on all of these images that have a mask. Nothing is written."""

    def measure(image: Path) -> Measurement:
        return measure_image(Measurement(image, image.name), found, recipe, recipe.levels or levels)[0]

    rows = in_parallel(counting(measure, "Comparing the recipes", len(found.masks)), list(found.masks))
    scores = [row.score for row in _scored(rows, recipe)[0] if row.score]
    return pooled(scores).jaccard if scores else None


def in_unit(row: Measurement, unit: str) -> Measurement:
    if row.unit == unit or not row.parts:
        return row
    if row.unit is None:
        return replace(row, notes=(*row.notes, "no area, since the file has no calibration"))
    factor = area_factor(row.unit, unit)
    parts = (replace(part, area=part.area and part.area * factor) for part in row.parts)
    return replace(row, unit=unit, parts=tuple(parts))


def _as_batch(measured: Sequence[Measurement], recipe: Recipe, folder: Path, found: ImageSet) -> Batch:
    rows, notes = _scored(measured, recipe)
    units = Counter(row.unit for row in rows if row.unit)
    unit = recipe.scale.unit if recipe.scale else max(units, key=units.__getitem__, default=None)
    if unit:
        rows = [in_unit(row, unit) for row in rows]
    if recipe.scale and not recipe.scale.set_on and len({row.sides for row in rows if row.parts}) > 1:
        doubt = "the images differ in size, and the scale does not say which it was set on; set it again"
        rows = [replace(row, doubts=(*row.doubts, doubt)) if row.parts else row for row in rows]
    notes += [OWN_RESULT] if any(OWN_RESULT in row.notes for row in rows) else []
    notes += filter(None, [advice_on(recipe)])
    return Batch(recipe, folder, tuple(rows), (*found.notes, *notes), unit, tuple(notes))


def apply(
    recipe: Recipe,
    found: ImageSet,
    folder: Path,
    *,
    overlays: bool = False,
    overwrite: bool = False,
    recipe_file: Path | None = None,
    on_row: Callable[[Measurement], object] | None = None,
    on_kept: Callable[[Path], object] | None = None,
) -> Batch:
    """Every image gets a row. A recipe that is not frozen fits each image alone.

    The results replace those in the folder only once they are complete. After a cancel, what was finished goes
    into a folder of its own, with which `on_kept` is called.
    """
    images = found.images
    if not images:
        raise FileError("There are no images to measure.")
    rows = [Measurement(*entry) for entry in zip(images, display_names(images), strict=True)]
    stems = output_stems(images)
    label_files = [f"{LABELS}/{stem}.png" for stem in stems]
    overlay_files = [f"{OVERLAYS}/{stem}.jpg" for stem in stems if overlays]

    with batch_folder(folder, [*label_files, *overlay_files], found.files, recipe, recipe_file, overwrite) as place:
        levels = recipe.levels or shared_levels(images)

        def measure(index: int) -> None:
            row, result = measure_image(rows[index], found, recipe, levels)
            # A failure to write, such as a full disk, stops the whole batch.
            if result:
                save_labels(result, place.new / label_files[index], sync_to_disk=False)
                row = replace(row, labels=label_files[index])
            if result and overlays:
                row = with_overlay(row, result, place.new / overlay_files[index])
            rows[index] = row
            if on_row:
                on_row(row)

        try:
            in_parallel(counting(measure, "Measuring images", len(rows)), range(len(rows)))
            if not any(row.parts for row in rows) and (folder / MEASUREMENTS).exists():
                raise FileError(f"Nothing was measured, so the earlier results stay. {rows[0].file}: {rows[0].problem}")
            batch = _as_batch(rows, recipe, folder, found)
            write_table(place.new / MEASUREMENTS, batch.table())
        except (Cancelled, KeyboardInterrupt) as stop:
            if any(row.parts for row in rows):
                with watching(None):
                    write_table(place.new / MEASUREMENTS, _as_batch(rows, recipe, folder, found).table())
                    kept = place.keep_apart()
                stop.add_note(f"What was finished is in {kept}")
                if on_kept:
                    on_kept(kept)
            raise
        with watching(None):
            place.finish()
    return batch


def with_overlay(row: Measurement, result: Result, path: Path) -> Measurement:
    """An image too large for a JPEG keeps its numbers."""
    try:
        save_image(result, path, View("overlay"), sync_to_disk=False)
    except UnusableFileError as error:
        if isinstance(error.__cause__, OSError):
            raise
        return replace(row, notes=(*row.notes, f"no overlay: {error.cause}"))
    return row
