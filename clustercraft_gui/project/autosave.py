"""Saves every change in the background: to the project's file if it has one, and else to the shelf.

A file is only ever written over in the version that this copy of the program last read or wrote.
"""

import threading
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from ..core.model.text import shown
from ..core.runtime.errors import FileError
from ..files.access import file_digest
from ..files.projects.contents import SavedProject
from ..files.projects.pasted import remove_old_pasted
from ..files.projects.storing import read_project, write_project
from .project import Project, has_work, title_of
from .shelf import Card, Shelf

_DELAY = 1.0  # seconds in which changes are gathered
_RETRY = 10.0  # seconds after a failure


@dataclass(frozen=True)
class _Request:
    saved: SavedProject
    file: Path | None
    is_open: bool
    is_arranged: bool


@dataclass
class _OnDisk:
    """Where a project was last read or written, and as what."""

    project: Project
    path: Path | None = None
    saved: SavedProject | None = None
    digest: str = ""  # of the project's own file
    time: float = 0.0  # when it was last worked on
    as_opened: SavedProject | None = None  # until that file is first changed


def _digest(path: Path) -> str:
    try:
        return file_digest(path)
    except OSError:
        return ""


class Autosave:
    """`on_problem` is called, from any thread, with why saving fails; and with nothing once it works again."""

    def __init__(self, on_problem: Callable[[str], object] = lambda _: None) -> None:
        self._shelf, self._on_problem = Shelf(), on_problem
        self._known: dict[str, _OnDisk] = {}
        self._waiting: dict[str, _Request] = {}
        self._writing = threading.RLock()
        self._wanted, self._closing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._serve, name="autosave", daemon=True)
        self._thread.start()

    def keep(self, project: Project, *, is_open: bool) -> None:
        """Returns at once."""
        if project.contents.album.photos:
            known = self._known.setdefault(project.id, _OnDisk(project))
            if is_open:
                known.time = time.time()
            self._waiting[project.id] = _Request(project.saved(), project.file, is_open, project.is_arranged)
            self._wanted.set()

    def _serve(self) -> None:
        while True:
            self._wanted.wait(_RETRY if self._waiting else None)
            self._wanted.clear()
            if self._closing.wait(_DELAY):
                return
            self.flush()

    def flush(self) -> str:
        """Writes all that waits. Returns why some of it is nowhere on disk, or nothing."""
        with self._writing:
            failure = ""
            for project_id in list(self._waiting):
                request = self._waiting.pop(project_id)
                try:
                    with self._shelf.exclusively():
                        problem = self._store(self._known[project_id], request)
                except Exception as error:  # whatever it is, the user must hear of it, and the thread must go on
                    self._waiting.setdefault(project_id, request)  # for the next try
                    problem = failure = f"Your work is not being saved. {str(error) or type(error).__name__}"
                if request.is_open:
                    self._on_problem(problem)
            return failure

    def close(self) -> None:
        self._closing.set()
        self._wanted.set()
        self._thread.join()
        self.flush()
        self._shelf.close()

    def _store(self, known: _OnDisk, request: _Request) -> str:
        """Returns why the project went to the shelf and not to its file, or nothing."""
        problem, on_shelf = "", self._shelf.own_file(known.project.id)
        if request.file:
            try:
                self._update_file(known, request.saved, request.file)
            except FileError as error:
                problem = f"{error} Your work is kept, but not in that file; use File > Save Project As."
        is_in_file = request.file is not None and not problem
        if not is_in_file and (known.path, known.saved) != (on_shelf, request.saved):
            write_project(request.saved, on_shelf)
            known.path, known.saved = on_shelf, request.saved
        title = shown(request.file) if request.file else title_of(request.saved.contents)
        if problem:
            title += ", with changes that are not in its file"
        saved = request.saved
        card = Card(
            id=known.project.id,
            title=title,
            file=str(request.file) if request.file else None,
            is_in_file=is_in_file,
            has_work=bool(problem or request.is_arranged or saved.table or has_work(saved.contents)),
            owner=self._shelf.owner,
            is_open=request.is_open,
            time=known.time,
        )
        self._shelf.put(card)
        if is_in_file:
            on_shelf.unlink(missing_ok=True)
        return problem

    def _update_file(self, known: _OnDisk, saved: SavedProject, file: Path) -> None:
        if _digest(file) != known.digest:
            raise FileError(f"{shown(file)} has been changed or moved by something else.")
        if (known.path, known.saved) == (file, saved):
            return
        opened = known.as_opened
        if opened and (opened.contents.recipe, opened.contents.album) != (saved.contents.recipe, saved.contents.album):
            # Undo ends with the program, and an experiment should not cost what was saved.
            card = Card(
                id=uuid.uuid4().hex,
                title=f"{shown(file)}, as it was opened",
                file=None,
                is_in_file=False,
                has_work=True,
                owner=self._shelf.owner,
                is_open=False,
                time=known.time - 1,  # the changed project is the latest work
            )
            write_project(opened, self._shelf.own_file(card.id))
            self._shelf.put(card)
            known.as_opened = None
        self._write_file(known, saved, file)

    def _write_file(self, known: _OnDisk, saved: SavedProject, file: Path) -> None:
        write_project(saved, file)
        known.path, known.saved, known.digest = file, saved, _digest(file)

    def _is_open_elsewhere(self, file: Path) -> bool:
        cards = (card for card in self._shelf.cards() if card.is_open and card.is_in_file)
        owners = (card.owner for card in cards if self._shelf.file_of(card).resolve() == file.resolve())
        return any(map(self._shelf.is_another_running_copy, owners))

    def save_as(self, project: Project, file: Path) -> None:
        """Writes at once, over whatever is there."""
        with self._writing:
            if self._is_open_elsewhere(file):
                raise FileError(f"{shown(file)} is open in another window. Choose another name.")
            self._waiting.pop(project.id, None)  # it names the earlier file
            try:
                self._write_file(self._known.setdefault(project.id, _OnDisk(project)), project.saved(), file)
            except FileError:
                self.keep(project, is_open=True)
                raise

    def is_in_its_file(self, project: Project) -> bool:
        """Whether the project's file holds all of it, once what waits has been written."""
        failure, known = self.flush(), self._known.get(project.id)
        if failure or known is None:
            return False
        return bool(project.file and known.path == project.file and _digest(project.file) == known.digest)

    def open_file(self, file: Path) -> tuple[Project, str]:
        """The project in a file, and a note. One that is open in another window comes as a copy without a file."""
        with self._writing:
            self.flush()
            digest = _digest(file)
            for known in list(self._known.values()):
                if known.project.file == file and (known.path, known.digest) == (file, digest):
                    return known.project, ""
            saved = read_project(file)
            project = Project.restored(saved)
            if self._is_open_elsewhere(file):
                return project, f"{shown(file)} is open in another window, so this is a copy of it."
            project.file = file
            self._known[project.id] = _OnDisk(project, file, saved, digest, as_opened=saved)
            if any(card.file == str(file) for card in self.unsaved()):
                return (
                    project,
                    "Some changes never reached this file. They are under File > Open Recent > Unsaved Work.",
                )
            return project, ""

    def carry_on(self, card: Card) -> tuple[Project, str]:
        """The project of a card, and a note."""
        if card.file and card.is_in_file:
            return self.open_file(Path(card.file))
        with self._writing, self._shelf.exclusively():
            if card.id in self._known:
                return self._known[card.id].project, ""
            project = Project.restored(read_project(self._shelf.file_of(card)))
            latest = next((other for other in self._shelf.cards() if other.id == card.id), card)
            if self._shelf.is_another_running_copy(latest.owner):
                return project, "Another window has taken up this work, so this is a copy of it."
            project.id, project.is_arranged = card.id, card.has_work
            self._shelf.put(replace(latest, owner=self._shelf.owner))
            return project, ""

    def left_behind(self) -> list[Card]:
        """What copies of the program that have ended were working on, the latest first."""
        with self._writing, self._shelf.exclusively():
            remove_old_pasted()
            return self._shelf.tidy()

    def unsaved(self) -> list[Card]:
        """The work on the shelf that can be carried on with, the latest first."""
        cards = [card for card in self._shelf.cards() if card.has_work and not card.is_in_file]
        held = set(filter(self._shelf.is_another_running_copy, {card.owner for card in cards}))
        return [card for card in cards if card.owner not in held]
