"""Measures the images of a batch in parallel, and writes its folder."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core.model.recipe import Recipe
from ...core.runtime.errors import FileError
from ...core.runtime.parallel import in_parallel
from ...core.runtime.progress import Cancelled, counting, report, watching
from ...files.access import writing
from ...files.exports.batch_folder import BatchFolder, batch_folder
from ...files.exports.names import LABELS, MEASUREMENTS, OBJECTS, OVERLAYS, REPORT, display_names, output_stems
from ...files.exports.tables import CsvValue, write_rows, write_table
from ...files.sets.image_set import ImageSet
from ..export import save_labels
from ..objects.table import ObjectTable, header
from ..survey import shared_levels
from .batch import Batch, as_batch, matched_as_a_set
from .measurement import Measurement, measure_image, with_overlay
from .page import write_report
from .pictures import Gallery, worst_images


def _write_objects(batch: Batch, units: Sequence[str | None], place: BatchFolder) -> None:
    """Each image's objects wait in a file of their own, so that memory does not grow with the batch."""

    def rows() -> Iterator[Sequence[CsvValue]]:
        for index, row in enumerate(batch.rows):
            if row.counts:
                table = ObjectTable(batch.recipe, np.load(place.scratch / str(index)), units[index])
                yield from table.in_unit(batch.unit).rows(row.file)

    texts = [*batch.recipe.part_names, batch.unit, *(row.file for row in batch.rows)]
    write_rows(place.new / OBJECTS, ["file", *header(batch.recipe)], rows(), texts)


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
    outputs = [*label_files, *overlay_files, REPORT, *([OBJECTS] if recipe.objects else [])]

    with batch_folder(folder, outputs, found.files, recipe, recipe_file, overwrite) as place:
        levels = recipe.levels or shared_levels(images)
        gallery = Gallery()

        def measure(index: int) -> None:
            row, result = measure_image(rows[index], found, recipe, levels)
            # A failure to write, such as a full disk, stops the whole batch.
            if result:
                save_labels(result, place.new / label_files[index], sync_to_disk=False)
                row = replace(row, labels=label_files[index])
            if result and overlays:
                row = with_overlay(row, result, place.new / overlay_files[index])
            if result and recipe.objects:
                with writing(place.scratch / str(index), sync_to_disk=False) as file:
                    np.save(file, result.census.table.matrix)
            if result and row.doubts:
                gallery.add(index, result)
            rows[index] = row
            if on_row:
                on_row(row)

        def write_tables() -> Batch:
            batch = as_batch(rows, recipe, folder, found)
            write_table(place.new / MEASUREMENTS, batch.table())
            if recipe.objects:
                _write_objects(batch, [row.unit for row in rows], place)
            return batch

        try:
            in_parallel(counting(measure, "Measuring images", len(rows)), range(len(rows)))
            if not any(row.parts for row in rows) and (folder / MEASUREMENTS).exists():
                raise FileError(f"Nothing was measured, so the earlier results stay. {rows[0].file}: {rows[0].problem}")
            rows[:] = matched_as_a_set(rows, recipe, found, levels)
            batch = write_tables()
            report("Writing the report")
            write_report(place.new, batch, gallery.pictures, worst_images(batch, found, levels))
        except (Cancelled, KeyboardInterrupt) as stop:
            if any(row.parts for row in rows):
                with watching(None):
                    write_tables()
                    kept = place.keep_apart()
                stop.add_note(f"What was finished is in {kept}")
                if on_kept:
                    on_kept(kept)
            raise
        with watching(None):
            place.finish()
    return batch
