"""The open project, and the history of edits that undo walks through."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ..core.model.recipe import Recipe
from ..files.projects.contents import Contents, Measurements
from .autosave import Autosave
from .edits import afresh, only_current_photo, with_inputs_of
from .project import Project


@dataclass(frozen=True)
class _State:
    project: Project
    contents: Contents


@dataclass
class _Change:
    text: str
    before: _State
    after: _State
    gesture: object = None


class Workspace:
    """Every change goes through here. It is passed to `autosave`, and then `on_change` is called."""

    def __init__(self, autosave: Autosave, on_change: Callable[[], object] = lambda: None) -> None:
        self.project, self.autosave = Project(), autosave
        self._on_change = on_change
        self._done: list[_Change] = []
        self._undone: list[_Change] = []

    @property
    def contents(self) -> Contents:
        return self.project.contents

    @property
    def undo_text(self) -> str:
        return self._done[-1].text if self._done else ""

    @property
    def redo_text(self) -> str:
        return self._undone[-1].text if self._undone else ""

    def edit(self, text: str, contents: Contents, gesture: object = None) -> None:
        """Edits with the same `gesture`, such as one drag of a slider, are undone together."""
        if contents == self.contents:
            return
        after = _State(self.project, contents)
        self.project.is_arranged |= contents.album is not self.contents.album
        if gesture is not None and self._done and self._done[-1].gesture is gesture and not self._undone:
            self._done[-1].after = after
        else:
            self._done.append(_Change(text, _State(self.project, self.contents), after, gesture))
            self._undone.clear()
        self._enter(after)

    def amend(self, contents: Contents) -> None:
        """Completes the latest change with something that followed from it, and is no step of its own."""
        after = _State(self.project, contents)
        if self._done:
            self._done[-1].after = after
        self._enter(after)

    def open(self, text: str, project: Project) -> None:
        """The earlier project stays whole, and undo returns to it."""
        after = _State(project, project.contents)
        if project is not self.project and self.contents != Contents():
            self._done.append(_Change(text, _State(self.project, self.contents), after))
        self._undone.clear()
        self._enter(after)

    def start_over(self) -> None:
        """A new project, so that the earlier one's file is left alone."""
        self.open("Start over", Project(afresh(self.contents), fingerprints=self.project.fingerprints))

    def close_set(self) -> None:
        alone = only_current_photo(self.contents)
        self.open("Close the set", Project(alone, fingerprints=self.project.fingerprints))

    def go_to(self, photo: Path) -> None:
        """Looking at another photo is no edit."""
        if photo in self.contents.album.by_path and photo != self.contents.current:
            self._enter(_State(self.project, replace(self.contents, current=photo)))

    def undo(self) -> None:
        if self._done:
            self._undone.append(self._done.pop())
            self._return_to(self._undone[-1].before, self._undone[-1])

    def redo(self) -> None:
        if self._undone:
            self._done.append(self._undone.pop())
            self._return_to(self._done[-1].after, self._done[-1])

    def take_back(self, shown: Contents) -> None:
        """Returns to what the current photo was last shown with, because the edits since gave no result."""
        contents = with_inputs_of(self.contents, shown)
        if contents == self.contents:
            return
        for index in reversed(range(len(self._done))):
            before = self._done[index].before
            if before.project is not self.project:
                break
            if replace(before.contents, current=contents.current) == contents:
                self._undone += reversed(self._done[index:])
                del self._done[index:]
                self._enter(_State(self.project, contents))
                return
        self.edit("Take back an edit", contents)

    def set_table(self, project: Project, table: Measurements) -> None:
        """It goes to the project that was measured, even if another has been opened since."""
        project.table = table
        self._changed(project)

    def note_files(self, project: Project, fingerprints: Mapping[Path, str | None]) -> None:
        """What a look at the files has found. One that is missing keeps its last fingerprint, to be found by."""
        present = {path: known for path, known in fingerprints.items() if known}
        missing = frozenset((project.missing | fingerprints.keys()) - present.keys())
        if missing != project.missing or not present.items() <= project.fingerprints.items():
            project.fingerprints, project.missing = {**project.fingerprints, **present}, missing
            self._changed(project)

    def note_recipe_file(self, file: Path, recipe: Recipe) -> None:
        self.project.recipe_file, self.project.opened_recipe = file, recipe

    def save_as(self, path: Path) -> None:
        """From now on, every change is saved to this file."""
        self.autosave.save_as(self.project, path)
        self.project.file = path
        self._changed(self.project)

    def _return_to(self, state: _State, change: _Change) -> None:
        """A change to the recipe is undone on the photo in view; one to a photo shows that photo."""
        contents, current = state.contents, state.project.contents.current
        of_a_photo = change.before.project is change.after.project and (
            change.before.contents.album != change.after.contents.album
        )
        if not of_a_photo and current in contents.album.by_path:
            contents = replace(contents, current=current)
        self._enter(_State(state.project, contents))

    def _enter(self, state: _State) -> None:
        if state.project is not self.project:
            self.autosave.keep(self.project, is_open=False)
        self.project = state.project
        self.project.contents = state.contents
        self._changed(self.project)

    def _changed(self, project: Project) -> None:
        self.autosave.keep(project, is_open=project is self.project)
        self._on_change()
