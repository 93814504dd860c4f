"""Saves and opens a project: a ZIP file with `project.json`, and a copy of each pasted image."""

import json
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from ...core.model.drawing import UNPAINTED, Draft, Painting
from ...core.model.recipe import LearnedImage, Validation
from ...core.model.region import Region
from ...core.model.settings import Settings
from ...core.model.text import shown
from ...core.runtime.errors import FileError
from ..access import open_file, parse_json, refusing, writing
from ..links import Links
from ..recipes import checked_version, converted, recipe_document, recipe_from
from ..truth.reading import ClassMasks, MaskSource
from .contents import Album, Contents, Measurements, Photo, Row, SavedProject
from .pasted import is_pasted, keep_pasted

VERSION = 3
_DOCUMENT, _PASTED = "project.json", "pasted/"
_LARGEST = 1 << 30  # unpacked


@dataclass(frozen=True)
class _StoredPhoto:
    path: str
    mask: str | tuple[tuple[str, str], ...] | None = None  # one file, or a name and a file for each class
    region: Region | None = None
    row: Row | None = None
    painting: Painting = UNPAINTED
    draft: Draft | None = None
    teaches: bool = False


@dataclass(frozen=True)
class _StoredTable:
    recipe: dict[str, Any]
    folder: str
    names: tuple[str, ...]
    unit: str | None
    summary: str
    images: int


@dataclass(frozen=True)
class _Stored:
    recipe: dict[str, Any]
    hand_settings: Settings
    inherited: dict[str, Any] | None
    table: _StoredTable | None
    current: int
    is_set: bool
    pairing: str
    spare_masks: tuple[str, ...]
    skipped_masks: tuple[str, ...]
    fingerprints: dict[str, str]
    photos: tuple[_StoredPhoto, ...]
    needs_teaching: bool = False


def _stored(saved: SavedProject, link: Callable[[Path], str]) -> _Stored:
    contents, album, table = saved.contents, saved.contents.album, saved.table
    photos = []
    for photo in album.photos:
        mask: str | tuple[tuple[str, str], ...] | None = None
        if isinstance(photo.mask, ClassMasks):
            mask = tuple((name, link(path)) for name, path in photo.mask.files)
        elif photo.mask:
            mask = link(photo.mask)
        row = table.rows.get(photo.number) if table else None
        photos.append(
            _StoredPhoto(link(photo.path), mask, photo.region, row, photo.painting, photo.draft, photo.teaches)
        )
    stored_table = None
    if table:
        recipe = recipe_document(table.recipe)
        stored_table = _StoredTable(recipe, link(table.folder), table.names, table.unit, table.summary, table.images)
    files = (path for photo in album.photos for path in photo.files if path in saved.fingerprints)
    return _Stored(
        recipe=recipe_document(contents.recipe),
        hand_settings=contents.hand_settings,
        inherited=recipe_document(contents.inherited) if contents.inherited else None,
        needs_teaching=contents.needs_teaching,
        table=stored_table,
        current=[photo.path for photo in album.photos].index(contents.current) if contents.current else 0,
        is_set=album.is_set,
        pairing=album.pairing,
        spare_masks=tuple(map(link, album.spare_masks)),
        skipped_masks=tuple(map(link, album.skipped_masks)),
        fingerprints={link(path): saved.fingerprints[path] for path in files},
        photos=tuple(photos),
    )


def _json(stored: _Stored) -> str:
    """Encoded photo by photo: one call for thousands would hold the GIL, and with it the window."""
    head = {"format": "clustercraft-project", "version": VERSION, **msgspec.to_builtins(replace(stored, photos=()))}
    del head["photos"]
    fields = "".join(f"{json.dumps(key)}: {json.dumps(value)},\n" for key, value in head.items())
    photos = ",\n".join(json.dumps(msgspec.to_builtins(photo)) for photo in stored.photos)
    return f'{{\n{fields}"photos": [\n{photos}\n]}}\n'


def write_project(saved: SavedProject, path: Path) -> None:
    links, pasted = Links(path), set()

    @cache
    def link(target: Path) -> str:
        if is_pasted(target) and target.is_file():
            pasted.add(target)
            return _PASTED + target.name
        return links.to(target)

    with refusing("write", path):
        text = _json(_stored(saved, link))
    with writing(path) as file, zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
        archive.writestr(_DOCUMENT, text, zipfile.ZIP_DEFLATED, 1)
        for image in sorted(pasted):
            archive.write(image, _PASTED + image.name)


def _unpacked(path: Path) -> dict[str, bytes]:
    with open_file(path) as file:
        try:
            with zipfile.ZipFile(file) as archive:
                if sum(member.file_size for member in archive.infolist()) > _LARGEST:
                    raise FileError(f"it unpacks to more than the limit of {_LARGEST >> 20} MB")
                return {name: archive.read(name) for name in archive.namelist()}
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
            raise FileError("it is damaged, or not a ClusterCraft project") from error


def _photo(stored: _StoredPhoto, target: Callable[[str], Path]) -> Photo:
    mask: MaskSource | None = None
    if isinstance(stored.mask, str):
        mask = target(stored.mask)
    elif stored.mask:
        mask = ClassMasks(tuple((name, target(link)) for name, link in stored.mask))
    return Photo(target(stored.path), mask, stored.region, stored.painting, stored.draft, stored.teaches)


def _table(stored: _StoredTable, rows: dict[int, Row], folder: Path) -> Measurements:
    recipe = recipe_from(stored.recipe)
    counted = (len(stored.names), len(recipe.objects.inside)) if recipe.objects else (0, 0)
    for row in rows.values():
        if {len(row.pixels), len(row.shares), len(row.areas)} not in ({0}, {len(stored.names)}):
            raise FileError("a row does not fit the columns of its table")
        if (len(row.counts), len(row.shares_inside)) != (counted if row.pixels else (0, 0)):
            raise FileError("a row's objects do not fit the columns of its table")
    return Measurements(recipe, folder, stored.names, stored.unit, stored.summary, stored.images, rows)


def _restored(stored: _Stored, target: Callable[[str], Path]) -> SavedProject:
    if not 0 <= stored.current < len(stored.photos):
        raise FileError("its current photo is not among its photos")
    photos = tuple(_photo(photo, target) for photo in stored.photos)
    by_path: dict[Path, Photo] = {}
    for photo in photos:
        by_path.setdefault(photo.path, photo)  # two links to one folder can name a photo twice
    spare, skipped = (tuple(map(target, links)) for links in (stored.spare_masks, stored.skipped_masks))
    contents = Contents(
        recipe=recipe_from(stored.recipe),
        album=Album(tuple(by_path.values()), stored.is_set, spare, skipped, stored.pairing),
        current=photos[stored.current].path,
        hand_settings=stored.hand_settings,
        inherited=recipe_from(stored.inherited) if stored.inherited else None,
        needs_teaching=stored.needs_teaching,
    )
    rows = {photo.number: kept.row for photo, kept in zip(photos, stored.photos, strict=True) if kept.row}
    table = _table(stored.table, rows, target(stored.table.folder)) if stored.table else None
    return SavedProject(contents, table, {target(link): known for link, known in stored.fingerprints.items()})


def _from_version_2(saved: SavedProject, document: dict[str, Any]) -> SavedProject:
    """The validation was the project's, and only it showed that masks had been learned from."""
    if document.get("validation") is None:
        return saved
    contents = saved.contents
    recipe, names = (
        replace(contents.recipe, validation=converted(document["validation"], Validation)),
        {image.name for image in contents.recipe.learned_from},
    )
    photos = tuple(
        replace(photo, teaches=bool(photo.mask) and shown(photo.path) in names) for photo in contents.album.photos
    )
    return replace(saved, contents=replace(contents, recipe=recipe, album=replace(contents.album, photos=photos)))


def _with_tuned_photos(saved: SavedProject, document: dict[str, Any]) -> SavedProject:
    """In older files, a photo held the settings that were tuned on it."""
    recipe, table = saved.contents.recipe, saved.table
    images = tuple(LearnedImage(shown(Path(own["path"])), 0, "") for own in document["photos"] if own.get("tuned"))
    if not images:
        return saved
    table = table and replace(table, recipe=replace(table.recipe, tuned_on=images))
    return replace(saved, contents=replace(saved.contents, recipe=replace(recipe, tuned_on=images)), table=table)


def read_project(path: Path) -> SavedProject:
    """Its images need not exist."""
    with refusing("open the project", path):
        members, links = _unpacked(path), Links(path)
        document = parse_json(members.pop(_DOCUMENT, b"null"))
        version = checked_version(document, "project", VERSION)

        @cache
        def target(link: str) -> Path:
            return keep_pasted(members[link], Path(link).suffix) if link in members else links.target(link)

        saved = _restored(converted(document, _Stored), target)
        return _with_tuned_photos(_from_version_2(saved, document) if version < 3 else saved, document)
