"""Brings one image of a finished batch up to date, after it was corrected."""

import csv
from dataclasses import replace
from pathlib import Path

from ..core.model.drawing import UNPAINTED
from ..core.model.recipe import Levels, Recipe
from ..core.runtime.errors import FileError
from ..core.runtime.progress import watching
from ..files.access import ForeignFileError
from ..files.exports.batch_folder import amending
from ..files.exports.names import BATCH_MARKER, MEASUREMENTS, OVERLAYS
from ..files.exports.tables import read_table, write_table
from ..files.sets.image_set import ImageSet
from .batch import SCORED_BEFORE, Batch, Measurement, in_unit, measure_image, with_overlay
from .export import save_labels
from .segment.result import CORRECTED


def remeasure(
    image: Path, name: str, found: ImageSet, recipe: Recipe, levels: Levels | None, folder: Path, unit: str | None
) -> Measurement:
    """Replaces the image's label file, any overlay, and the row with this `name`. Its status and score stay.

    Raises:
        FileError: The image cannot be measured, or the folder's files are no longer as that batch wrote them.
    """
    row, result = measure_image(Measurement(image, name), found, recipe, recipe.levels or levels)
    if result is None:
        raise FileError(row.problem)
    row = in_unit(row, unit) if unit else row
    with amending(folder, recipe) as place:
        header, *rows = read_table(place.claim(MEASUREMENTS))
        new_header, cells = Batch(recipe, folder, (row,), unit=unit).table()
        # A name that looks like a formula was written with an apostrophe.
        old = next((each for each in rows if each[0] in (name, "'" + name)), None)
        if old is None or len(header) != len(new_header):
            raise FileError(f"{MEASUREMENTS} is from another batch.")
        labels = str(old[new_header.index("labels")])
        overlay = f"{OVERLAYS}/{Path(labels).stem}.jpg"
        place.claim(labels)
        save_labels(result, place.new / labels)
        if (folder / overlay).exists():
            place.claim(overlay)
            row = with_overlay(row, result, place.new / overlay)
        for kept in ("status", "jaccard", "labels"):
            cells[new_header.index(kept)] = old[new_header.index(kept)]
        # Some notes were made by comparing all the rows.
        notes = [*str(old[new_header.index("notes")]).split("; "), *row.notes]
        notes = [note for note in notes if note and (row.corrected or note not in (CORRECTED, SCORED_BEFORE))]
        cells[new_header.index("notes")] = "; ".join(dict.fromkeys("; ".join(notes).split("; ")))
        write_table(place.new / MEASUREMENTS, [header, *(cells if each is old else each for each in rows)])
        with watching(None):
            place.finish()
    return replace(row, labels=labels)


def refuse_losing_corrections(folder: Path, found: ImageSet) -> None:
    """A recipe alone knows nothing of the corrections in an earlier batch, and would undo them."""
    table = folder / MEASUREMENTS
    if not (table.is_file() and (folder / BATCH_MARKER).is_file()):
        return
    try:
        header, *rows = read_table(table)
    except (FileError, OSError, ValueError, csv.Error):
        return  # no batch wrote it like that, which is refused later
    corrected = sum(header[-1:] == ["corrected"] and row[-1:] == ["yes"] for row in rows)
    if corrected > sum(bool(found.paintings.get(image, UNPAINTED).corrections) for image in found.images):
        raise ForeignFileError("replace", table, "it has corrections that only its project holds")
