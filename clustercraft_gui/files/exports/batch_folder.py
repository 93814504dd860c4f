"""The folder that a batch writes to. Its marker lists what we wrote there, so that nothing else is replaced."""

import json
import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from ...core.model.recipe import Recipe
from ...core.runtime.errors import FileError
from ..access import ForeignFileError, UnusableFileError, file_digest, make_folder, refuse_inputs, refusing, write_bytes
from ..recipes import is_recipe, load_recipe, save_recipe
from .names import (
    BATCH_FILES,
    BATCH_FOLDERS,
    BATCH_MARKER,
    LABELS,
    MEASUREMENTS,
    OBJECTS,
    OVERLAYS,
    RECIPE_COPY,
    UNFINISHED,
)
from .staging import Staging, staging


def _digest(path: Path) -> str:
    return file_digest(path)[:16]


def _files(folder: Path, entries: Iterable[str]) -> list[str]:
    """The files that are, or are in, these entries of the folder."""
    paths = [path for entry in entries for path in (folder / entry, *(folder / entry).rglob("*"))]
    return [path.relative_to(folder).as_posix() for path in paths if path.is_file() or path.is_symlink()]


def _listed(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / BATCH_MARKER).read_bytes())["files"])
    except ValueError, TypeError, KeyError, FileNotFoundError:
        return {}


def _written_by_us(folder: Path) -> dict[str, str]:
    """The files of earlier batches that no one has changed since, with their digests."""
    marker = folder / BATCH_MARKER
    if not marker.is_file():
        return {}
    content = marker.read_bytes()
    if content.startswith(b"ClusterCraft wrote"):  # version 1.0.0 kept no list
        paths = [*folder.glob(f"{LABELS}/*.png"), *folder.glob(f"{OVERLAYS}/*.jpg")]
        paths += [folder / name for name in (MEASUREMENTS, RECIPE_COPY)]
        return {path.relative_to(folder).as_posix(): _digest(path) for path in paths if path.is_file()}
    listed = _listed(folder)
    present = _files(folder, [*BATCH_FOLDERS, *BATCH_FILES])
    return {name: listed[name] for name in present if name in listed and _is_unchanged(folder / name, listed[name])}


def _is_unchanged(path: Path, digest: str) -> bool:
    return path.is_file() and _digest(path) == digest


def _write_marker(folder: Path, digests: dict[str, str]) -> None:
    about = "ClusterCraft wrote these files, and may replace them while they are unchanged."
    write_bytes(folder / BATCH_MARKER, json.dumps({"about": about, "files": digests}, indent=0).encode())


def _remove_unfinished(folder: Path) -> None:
    """What cancelled runs left, except for files that someone has changed or added."""
    for marker in list(folder.glob(f"{UNFINISHED}*/{BATCH_MARKER}")):
        apart = marker.parent
        for name in (*_written_by_us(apart), BATCH_MARKER):
            (apart / name).unlink()
        for each in (*(apart / name for name in BATCH_FOLDERS), apart):
            if each.is_dir() and not any(each.iterdir()):
                each.rmdir()


class BatchFolder:
    """Write into `new`, and then call `finish` or `keep_apart`."""

    def __init__(self, stage: Staging, recipe: Recipe, outputs: Sequence[str], overwrite: bool) -> None:
        self._stage, self._recipe, self._outputs, self._overwrite = stage, recipe, [*outputs, MEASUREMENTS], overwrite
        self.folder, self.new, self.scratch = stage.folder, stage.new, stage.scratch
        self._has_recipe = False

    def prepare(self, inputs: Collection[Path], recipe_file: Path | None) -> None:
        """Refuses, before any work is done, to replace an input or a file that we did not write."""
        folder, copy = self.folder, self.folder / RECIPE_COPY
        homes = {parent.resolve() for parent in {path.parent for path in inputs}}
        for name in BATCH_FOLDERS:
            if any(home.is_relative_to((folder / name).resolve()) for home in homes):
                raise UnusableFileError("write to", folder / name, "it holds inputs, and inputs are never overwritten")
            if (folder / name).is_symlink():
                raise UnusableFileError("write to", folder / name, "it is a link, which cannot be replaced whole")
        # The recipe being applied may lie here already, with links that a copy would lose.
        self._has_recipe = _holds(copy, self._recipe)
        if not self._has_recipe:
            refuse_inputs(copy, [recipe_file, *inputs])
            self._outputs.append(RECIPE_COPY)
        self._refuse_foreign(_written_by_us(folder))
        for parent in {Path(output).parent for output in self._outputs}:
            make_folder(self.new / parent)

    def _refuse_foreign(self, ours: Collection[str]) -> None:
        for name in self._outputs:
            if (self.folder / name).is_dir():
                raise UnusableFileError("write", self.folder / name, "it is a folder")
        if self._overwrite:
            return
        for name in BATCH_FOLDERS:
            place = self.folder / name
            if place.is_file() or (any(place.glob("*")) and not (self.folder / BATCH_MARKER).exists()):
                raise ForeignFileError("write to", place, "it is not from an earlier batch")
        for name in self._outputs:
            if name not in ours and os.path.lexists(self.folder / name):
                raise ForeignFileError("replace", self.folder / name, "no batch wrote it, or it has been changed since")

    def _digests(self) -> dict[str, str]:
        return {name: _digest(self.new / name) for name in _files(self.new, [*BATCH_FOLDERS, *BATCH_FILES])}

    def finish(self) -> None:
        """Replaces the earlier batch. Other people's files among its labels and overlays stay."""
        with refusing("write to", self.folder):
            ours = _written_by_us(self.folder)
            self._refuse_foreign(ours)
            if not self._has_recipe:
                save_recipe(self._recipe, self.new / RECIPE_COPY)
            kept = {RECIPE_COPY: ours[RECIPE_COPY]} if self._has_recipe and RECIPE_COPY in ours else {}
            _write_marker(self.new, self._digests() | kept)
            for name in _files(self.folder, BATCH_FOLDERS):
                if name not in ours and name not in BATCH_FOLDERS and not (self.new / name).exists():
                    make_folder((self.new / name).parent)
                    shutil.copy2(self.folder / name, self.new / name, follow_symlinks=False)
            self._stage.swap([*BATCH_FOLDERS, *(name for name in ours if name == OBJECTS)])
            _remove_unfinished(self.folder)

    def keep_apart(self) -> Path:
        """Puts what a cancelled run finished into a folder of its own, and returns that."""
        with refusing("write to", self.folder):
            save_recipe(self._recipe, self.new / RECIPE_COPY)
            _write_marker(self.new, self._digests())
            _remove_unfinished(self.folder)
            names = (f"{UNFINISHED}-{number}" if number > 1 else UNFINISHED for number in count(1))
            return self.new.rename(
                next(self.folder / name for name in names if not os.path.lexists(self.folder / name))
            )


def _holds(path: Path, recipe: Recipe) -> bool:
    try:
        return path.is_file() and is_recipe(path) and load_recipe(path) == recipe
    except FileError:
        return False


@contextmanager
def batch_folder(
    folder: Path,
    outputs: Sequence[str],
    inputs: Collection[Path],
    recipe: Recipe,
    recipe_file: Path | None,
    overwrite: bool,
) -> Iterator[BatchFolder]:
    """`outputs` are the files that will be written besides the table and the recipe, from the folder."""
    with staging(folder, BATCH_MARKER) as stage:
        place = BatchFolder(stage, recipe, outputs, overwrite)
        with refusing("write to", folder):
            place.prepare(inputs, recipe_file)
        yield place


class Amendment:
    """Replaces single files of a finished batch: `claim` each, write it into `new`, and then call `finish`."""

    def __init__(self, stage: Staging) -> None:
        self._folder, self.new = stage.folder, stage.new
        self._listed, self._claimed = _listed(stage.folder), list[str]()

    def claim(self, name: str) -> Path:
        """Returns the file as it is now."""
        path = self._folder / name
        if name not in self._listed or not _is_unchanged(path, self._listed[name]):
            raise ForeignFileError("update", path, "it is missing, or has been changed since it was written")
        make_folder((self.new / name).parent)
        self._claimed.append(name)
        return path

    def finish(self) -> None:
        """The table goes first, as it is the one that a spreadsheet may have locked."""
        for name in self._claimed:
            if (self.new / name).exists():
                self._listed[name] = _digest(self.new / name)
                (self.new / name).replace(self._folder / name)
                _write_marker(self._folder, self._listed)


@contextmanager
def amending(folder: Path, recipe: Recipe) -> Iterator[Amendment]:
    with refusing("update", folder):
        if not _holds(folder / RECIPE_COPY, recipe):
            raise FileError("it no longer holds the results of this recipe")
        with staging(folder, BATCH_MARKER) as stage:
            yield Amendment(stage)
