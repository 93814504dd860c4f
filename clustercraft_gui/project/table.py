"""A batch as the project's table, and which of its rows no longer hold."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import msgspec

from ..core.model.drawing import Painting
from ..core.model.recipe import Levels, Recipe
from ..core.model.text import count_of, score_text, sentence, shown
from ..core.runtime.errors import FileError
from ..core.scoring.ground_truth import OWN_RESULT
from ..files.projects.contents import Album, Measurements, Photo, Row
from ..files.sets.image_set import ImageSet
from ..jobs.batch.batch import Batch
from ..jobs.batch.measurement import Measurement, all_parts
from ..jobs.batch.remeasure import remeasure

PAINTED_SINCE = "it has been painted on"


def _fingerprints(photo: Photo, known: Mapping[Path, str | None]) -> tuple[str, ...]:
    return tuple(known.get(path) or "" for path in photo.files)


def _digest(painting: Painting) -> str:
    return hashlib.sha256(msgspec.json.encode(painting)).hexdigest()[:16] if painting else ""


def row_of(measured: Measurement, recipe: Recipe, photo: Photo, fingerprints: Mapping[Path, str | None]) -> Row:
    parts = all_parts(measured, recipe) if measured.parts else []
    return Row(
        file=measured.file,
        status=measured.status,
        pixels=tuple(part.pixels for part in parts),
        shares=tuple(part.share for part in parts),
        areas=tuple(part.area for part in parts),
        distance=measured.distance,
        learned=measured.learned,
        scored=measured.score is not None,
        jaccard=measured.jaccard,
        region=photo.region,
        fingerprints=_fingerprints(photo, fingerprints),
        painting=_digest(photo.painting),
        corrected=measured.corrected,
        counts=measured.counts,
        shares_inside=measured.shares_inside,
    )


def _summary(batch: Batch) -> str:
    how = "with the frozen recipe" if batch.recipe.frozen else "each fitted alone"
    words, total = f"{batch.summary}, {how}.", batch.score
    if total:
        kind = "Held-out" if batch.recipe.learned_from and not total.best_match else f"Pooled ({total.basis})"
        jaccard = score_text(total.jaccard)
        images = count_of(len(batch.held_out), "image")
        own = " Some masks were made from results, so it is likely too high." * (OWN_RESULT in batch.score_notes)
        warnings = "".join(f" {sentence(warning)}" for warning in batch.warnings[:3])
        return f"{words} {kind} Jaccard {jaccard} on {images}, {total.subject}.{own}{warnings}"
    if any(row.score for row in batch.rows):
        return f"{words} Every mask was used in learning or tuning, so there is no held-out score."
    return words


def table_of(batch: Batch, album: Album, fingerprints: Mapping[Path, str | None]) -> Measurements:
    rows = {
        photo.number: row_of(measured, batch.recipe, photo, fingerprints)
        for photo, measured in zip(album.photos, batch.rows, strict=True)
    }
    names = tuple(batch.recipe.part_names)
    return Measurements(batch.recipe, batch.folder, names, batch.unit, _summary(batch), len(rows), rows)


def refuse_missing(fingerprints: Mapping[Path, str | None]) -> None:
    """A batch would replace the rows and label files of missing images with nothing."""
    missing = [path for path, known in fingerprints.items() if known is None and not os.path.lexists(path)]
    if missing:
        raise FileError(f"Nothing was measured, since {shown(missing[0])} is missing. Find it or remove it first.")


def _decides_numbers(recipe: Recipe) -> object:
    """All but the colours that things are drawn in."""
    classes = [(own.name, own.counted, own.truth) for own in recipe.classes]
    shown_bands = None if recipe.settings.by == "bands" else recipe.shown_bands
    return (
        replace(recipe, palette="own", classes=(), anchors=(), shown_bands=shown_bands, validation=None),
        classes,
        recipe.class_anchors,
    )


def recipe_has_changed(table: Measurements, recipe: Recipe) -> bool:
    return _decides_numbers(table.recipe) != _decides_numbers(recipe)


def photo_changes(table: Measurements, album: Album, fingerprints: Mapping[Path, str]) -> dict[int, str]:
    """By the photo's number: what has changed about it since its row was measured."""
    changes = {}
    for photo in album.photos:
        row = table.rows.get(photo.number)
        if row is None:
            continue
        now = _fingerprints(photo, fingerprints)
        if row.region != photo.region:
            changes[photo.number] = "its region has changed"
        elif now[0] and row.fingerprints[:1] != now[:1]:
            changes[photo.number] = "the image has changed"
        elif row.fingerprints[1:] != now[1:]:
            changes[photo.number] = "its mask has changed"
        elif row.painting != _digest(photo.painting):
            changes[photo.number] = PAINTED_SINCE
    return changes


def corrected_row(table: Measurements, photo: Photo, images: ImageSet, levels: Levels | None) -> Row:
    """Measures the photo as it is painted now, and updates the table's folder. Corrections change no score."""
    old = table.rows[photo.number]
    measured = remeasure(photo.path, old.file, images, table.recipe, levels, table.folder, table.unit)
    new = row_of(measured, table.recipe, photo, {})
    return replace(new, status=old.status, scored=old.scored, jaccard=old.jaccard, fingerprints=old.fingerprints)


def with_row(table: Measurements, photo: Photo, row: Row) -> Measurements:
    return replace(table, rows={**table.rows, photo.number: row})
