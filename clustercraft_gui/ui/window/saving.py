"""Saving the project and the recipe, and the bar that says when files are missing or saving fails."""

from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QFrame, QWidget

from ...core.model.text import count_of, shown
from ...core.runtime.errors import ClusterCraftError
from ...files.access import refuse_inputs
from ...files.formats import PROJECT_FORMATS, RECIPE_FORMATS
from ...files.links import in_real_folder
from ...files.projects.pasted import is_pasted
from ...files.recipes import save_recipe
from ..document import Document
from ..opening import Opener
from ..widgets import dialogs
from ..widgets.controls import action, button, label, row
from ..widgets.remembered import add_recent


class SaveActions(QObject):
    """These save at once, not through the queue of jobs, so that a batch cannot delay them."""

    def __init__(self, window: QWidget, document: Document) -> None:
        super().__init__(window)
        self._window, self._document = window, document
        self.project = action(window, "&Save Project", self._save, QKeySequence.StandardKey.Save)
        self.project_as = action(window, "Save Project &As…", self._save_as, "Ctrl+Shift+S")
        self.recipe = action(window, "Save Re&cipe…", self._save_recipe)
        document.images_changed.connect(self._enable)
        self._enable()

    def _enable(self) -> None:
        for each in (self.project, self.project_as, self.recipe):
            each.setEnabled(self._document.path is not None)

    @property
    def _stem(self) -> str:
        document, file = self._document, self._document.project.file
        assert document.path
        if file:
            return file.stem
        if not document.images:
            return document.path.stem
        folder = document.path.parent
        return folder.parent.name if folder.name.casefold() in ("images", "photos") else folder.name

    def _save(self) -> None:
        project = self._document.project
        if project.file and self._document.workspace.autosave.is_in_its_file(project):
            self._document.tell(f"Saved {shown(project.file)}.")
        else:
            self._save_as()

    def _save_as(self) -> None:
        document = self._document
        path = dialogs.file_to_save(self._window, "Save the project", self._stem, PROJECT_FORMATS)
        if path is None:
            return
        try:
            path = in_real_folder(path)
            document.workspace.save_as(path)
        except ClusterCraftError as error:
            document.complain(str(error))
            return
        add_recent(path)
        document.tell(f"Saved {shown(path)}. From now on, every change is saved to it.")

    def _save_recipe(self) -> None:
        document = self._document
        path = dialogs.file_to_save(self._window, "Save the recipe", f"{self._stem}-recipe", RECIPE_FORMATS)
        photo, recipe = document.contents.photo, document.recipe
        if path is None or photo is None:
            return
        image = None if is_pasted(photo.path) else photo.path
        mask = photo.mask if image and isinstance(photo.mask, Path) and not is_pasted(photo.mask) else None
        try:
            refuse_inputs(path, document.contents.album.images.files)
            frozen = recipe if recipe.frozen else document.snapshot()().frozen_recipe()
            save_recipe(frozen, path, image, mask, overwrite=True)  # the dialog has asked
        except ClusterCraftError as error:
            document.complain(str(error))
            return
        add_recent(path)
        if photo.region:
            document.conclude(f"Saved {shown(path)}, without this photo's own region. “Apply to all” would include it.")
        else:
            document.tell(f"Saved the recipe as {shown(path)}.")

    def may_quit(self) -> bool:
        """Asks only if the work is nowhere on disk."""
        failure = self._document.workspace.autosave.flush()
        return not failure or dialogs.confirm(self._window, "Quit although the work is not saved?", failure)


class FileNotice(QFrame):
    """Stays in sight for as long as files are missing, or the work is not saved where it should be."""

    def __init__(self, document: Document, opener: Opener) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setProperty("alert", True)
        self._document, self._opener, self._saving_problem = document, opener, ""
        self.text = label(wrap=True)
        self.find_files = action(self, "Find…", self._find, tip="Choose the folder that they have moved to")
        self._button = button(self.find_files)
        layout = row(self.text, self._button, margins=(14, 4))
        layout.setStretch(0, 1)
        self.setLayout(layout)
        document.saving_failed.connect(self._note_saving)
        document.project_changed.connect(self._refresh)
        self.hide()

    def _note_saving(self, problem: str) -> None:
        self._saving_problem = problem
        self._refresh()

    def _refresh(self) -> None:
        missing, sentences = self._document.project.missing_files, [self._saving_problem]
        if missing:
            photos = sum(path in self._document.contents.album.by_path for path in missing)
            counts = {"image": photos, "mask": len(missing) - photos}
            words = " and ".join(count_of(count, noun) for noun, count in counts.items() if count)
            sentences.append(f"Missing: {words}, starting with {shown(missing[0])}. Your work is kept.")
        self.text.setText(" ".join(sentences).strip())
        self._button.setVisible(bool(missing))
        self.setVisible(any(sentences))

    def _find(self) -> None:
        if folder := dialogs.folder(self, "Choose the folder that holds the missing files"):
            self._opener.find_missing(folder)
