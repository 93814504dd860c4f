"""Brings one image of a finished batch up to date, after it was corrected."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ...core.model.drawing import UNPAINTED
from ...core.model.recipe import Levels, Recipe
from ...core.runtime.errors import FileError
from ...core.runtime.progress import watching
from ...files.access import ForeignFileError
from ...files.exports.batch_folder import amending
from ...files.exports.names import BATCH_MARKER, MEASUREMENTS, OBJECTS, OVERLAYS, REPORT
from ...files.exports.tables import CsvValue, read_rows, safe_text, write_rows, write_table
from ...files.sets.image_set import ImageSet
from ..export import save_labels
from ..objects.table import ObjectTable, header
from ..segment.result import CORRECTED
from .batch import Batch
from .measurement import SCORED_BEFORE, Measurement, in_unit, measure_image, with_overlay
from .page import update_report


def _updated(old: Sequence[str], batch: Batch) -> list[CsvValue]:
    """The cells of the batch's one row. The score's columns come last, and stay as they were."""
    (row,), (headings, cells) = batch.rows, batch.table()
    for kept in ("status", "jaccard", "labels"):
        cells[headings.index(kept)] = old[headings.index(kept)]
    # Some notes were made by comparing all the rows.
    notes = [*old[headings.index("notes")].split("; "), *row.notes]
    notes = [note for note in notes if note and (row.corrected or note not in (CORRECTED, SCORED_BEFORE))]
    cells[headings.index("notes")] = "; ".join(dict.fromkeys("; ".join(notes).split("; ")))
    return [*cells, *old[len(cells) :]]


def _with_objects(earlier: Path, files: Sequence[str], name: str, table: ObjectTable) -> Iterator[Sequence[CsvValue]]:
    """The earlier rows, with this file's replaced. `files` gives their order."""
    rows, later = read_rows(earlier), set(files[files.index(safe_text(name)) + 1 :])
    new = table.rows(name)
    next(rows)
    for cells in rows:
        if cells[0] in later:
            yield from new
        if cells[0] != safe_text(name):
            yield cells
    yield from new


def remeasure(
    image: Path, name: str, found: ImageSet, recipe: Recipe, levels: Levels | None, folder: Path, unit: str | None
) -> Measurement:
    """Replaces all that the batch wrote of the image with this `name`. Its status and score stay.

    Raises:
        FileError: The image cannot be measured, or the folder's files are no longer as that batch wrote them.
    """
    row, result = measure_image(Measurement(image, name), found, recipe, recipe.levels or levels)
    if result is None:
        raise FileError(row.problem)
    row = in_unit(row, unit) if unit else row
    with amending(folder, recipe) as place:
        headings, *rows = read_rows(place.claim(MEASUREMENTS))
        old = next((each for each in rows if each[0] == safe_text(name)), None)
        expected = [safe_text(str(heading)) for heading in Batch(recipe, folder, (), unit=unit).table()[0]]
        if old is None or headings[: len(expected)] != expected:
            raise FileError(f"{MEASUREMENTS} is from another batch.")
        labels = old[headings.index("labels")]
        overlay = f"{OVERLAYS}/{Path(labels).stem}.jpg"
        place.claim(labels)
        save_labels(result, place.new / labels)
        if (folder / overlay).exists():
            place.claim(overlay)
            row = with_overlay(row, result, place.new / overlay)
        cells = _updated(old, Batch(recipe, folder, (row,), unit=unit))
        write_table(place.new / MEASUREMENTS, [headings, *(cells if each is old else each for each in rows)])
        if recipe.objects and (folder / OBJECTS).exists():
            files = [each[0] for each in rows]
            objects = _with_objects(place.claim(OBJECTS), files, name, result.census.table.in_unit(unit))
            write_rows(place.new / OBJECTS, ["file", *header(recipe)], objects, [*recipe.part_names, unit, *files])
        if (folder / REPORT).exists():
            update_report(place.claim(REPORT), place.new, recipe, unit)
        with watching(None):
            place.finish()
    return replace(row, labels=labels)


def refuse_losing_corrections(folder: Path, found: ImageSet) -> None:
    """A recipe alone knows nothing of the corrections in an earlier batch, and would undo them."""
    table = folder / MEASUREMENTS
    if not (table.is_file() and (folder / BATCH_MARKER).is_file()):
        return
    try:
        headings, *rows = read_rows(table)
    except OSError, ValueError, csv.Error:
        return  # no batch wrote it like that, which is refused later
    corrected = sum(dict(zip(headings, row, strict=False)).get("corrected") == "yes" for row in rows)
    if corrected > sum(bool(found.paintings.get(image, UNPAINTED).corrections) for image in found.images):
        raise ForeignFileError("replace", table, "it has corrections that only its project holds")
