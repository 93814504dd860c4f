"""One piece of work: its contents, its table, and what is known of its files."""

import os
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..core.model.recipe import Recipe
from ..core.model.text import shown
from ..files.projects.contents import Contents, Measurements, SavedProject
from ..files.projects.pasted import is_pasted


@dataclass(eq=False)
class Project:
    """Only the workspace changes it. The table is no part of undo, since its rows know when they are outdated."""

    contents: Contents = field(default_factory=Contents)
    table: Measurements | None = None
    fingerprints: Mapping[Path, str] = field(default_factory=dict)  # of the files, when they were last seen
    missing: frozenset[Path] = frozenset()
    is_arranged: bool = False  # the user has added, removed or changed photos or masks
    file: Path | None = None  # where the user has saved it
    recipe_file: Path | None = None  # that was opened last
    opened_recipe: Recipe | None = None  # what that file gave
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    @classmethod
    def restored(cls, saved: SavedProject) -> Project:
        return cls(saved.contents, saved.table, saved.fingerprints)

    def saved(self) -> SavedProject:
        return SavedProject(self.contents, self.table, self.fingerprints)

    @property
    def missing_files(self) -> list[Path]:
        if not self.missing:
            return []
        files = (path for photo in self.contents.album.photos for path in photo.files)
        return [path for path in dict.fromkeys(files) if path in self.missing]


def title_of(contents: Contents) -> str:
    """What someone would call a project that has no file."""
    paths = contents.album.by_path
    if len(paths) <= 1:
        return shown(contents.current) if contents.current else ""
    folders = {path.parent for path in paths}
    if len({folder.anchor for folder in folders}) > 1:
        return f"{len(paths)} images"
    folder = Path(os.path.commonpath(list(folders)))
    return f"{shown(folder.parent)}/{shown(folder)} ({len(paths)} images)"


def has_work(contents: Contents) -> bool:
    """Whether there is more to them than opening the same files again would give."""
    untouched = Recipe(contents.hand_settings, contents.recipe.palette)
    own_work = (
        photo.region or photo.painting or photo.draft or is_pasted(photo.path) for photo in contents.album.photos
    )
    return contents.recipe != untouched or any(own_work)
