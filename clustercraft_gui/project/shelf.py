"""The folder in which projects are kept until they have a file, shared by all running copies of the program.

Each project has a card there, which says where it is and which copy has it. A copy holds a lock for as long as it
runs, and the system releases that even after a kill. So a project whose copy is gone can be carried on with.
"""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ..core.runtime.errors import FileError
from ..files.access import read_json, refusing, write_bytes
from ..files.formats import PROJECT_SUFFIX
from ..files.recipes import converted
from ..files.resources import data_folder

_MOST_KEPT = 200


@dataclass(frozen=True)
class Card:
    id: str
    title: str
    file: str | None  # the project's own
    is_in_file: bool  # rather than beside its card
    has_work: bool
    owner: str  # the copy of the program that wrote it
    is_open: bool  # rather than only in that copy's undo history
    time: float


class Shelf:
    def __init__(self) -> None:
        self.folder, self.owner = data_folder() / "autosave", uuid.uuid4().hex
        self._alive: Any = None

    def _lock(self, name: str) -> Any:
        import filelock  # takes a while, so not before the window is up

        return filelock.FileLock(self.folder / f"{name}.lock", thread_local=False)

    @contextmanager
    def exclusively(self) -> Iterator[None]:
        """No other copy looks or writes meanwhile."""
        with refusing("keep the work in", self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            with self._lock("shelf").acquire(timeout=20):
                if self._alive is None:
                    alive = self._lock(f"copy-{self.owner}")
                    alive.acquire()
                    self._alive = alive
                yield

    def close(self) -> None:
        if self._alive is not None:
            self._alive.release()

    def is_another_running_copy(self, owner: str) -> bool:
        if owner == self.owner or not (self.folder / f"copy-{owner}.lock").exists():
            return False
        try:
            with self._lock(f"copy-{owner}").acquire(blocking=False):
                return False
        except TimeoutError:
            return True

    def own_file(self, project_id: str) -> Path:
        return self.folder / f"{project_id}{PROJECT_SUFFIX}"

    def file_of(self, card: Card) -> Path:
        return Path(card.file) if card.file and card.is_in_file else self.own_file(card.id)

    def put(self, card: Card) -> None:
        write_bytes(self.folder / f"{card.id}.json", json.dumps(asdict(card)).encode())

    def cards(self) -> list[Card]:
        """The newest first. A damaged card is passed over."""
        cards = []
        for path in self.folder.glob("*.json"):
            with suppress(FileError, OSError):
                cards.append(replace(converted(read_json(path), Card), id=path.stem))
        return sorted(cards, key=lambda card: (card.time, card.is_open), reverse=True)

    def tidy(self) -> list[Card]:
        """The projects that no running copy holds. It removes the oldest, and all without work but the last."""
        cards = self.cards()
        owners = {path.stem.removeprefix("copy-") for path in self.folder.glob("copy-*.lock")}
        held = {self.owner, *filter(self.is_another_running_copy, owners)}
        free = [card for card in cards if card.owner not in held and self.file_of(card).is_file()]
        latest, earlier = free[:1], [card for card in free[1:] if card.has_work and not card.is_in_file]
        kept = latest + earlier[: _MOST_KEPT - 1]
        for card in cards:
            if card.owner not in held and card not in kept:
                self.own_file(card.id).unlink(missing_ok=True)
                (self.folder / f"{card.id}.json").unlink()
        for owner in owners - held:
            (self.folder / f"copy-{owner}.lock").unlink(missing_ok=True)
        for partial_file in self.folder.glob(".*.part"):  # of a copy that was killed while writing
            partial_file.unlink()
        return kept
