"""The actions that save: exports, the clipboard and the recipe."""

from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject
from PySide6.QtGui import QColorSpace, QGuiApplication, QImage, QKeySequence
from PySide6.QtWidgets import QWidget

from ...core.model.text import shown
from ...core.runtime.errors import ClusterCraftError
from ...files.access import refuse_inputs
from ...files.exports.separations import earlier_separations
from ...files.formats import RECIPE_FORMATS
from ...files.recipes import save_recipe
from ...jobs.export import EXPORTS, export_result, series_name
from ...jobs.segment.draw import Sampling, draw_frame
from ..document import Document
from ..widgets import dialogs
from ..widgets.controls import action
from ..widgets.remembered import add_recent

# The menu's text, what a file name ends in, and the shortcut.
_MENU = {
    "image": ("Segmented &Image…", "segmented", "Ctrl+E"),
    "labels": ("&Labels…", "labels", "Ctrl+Shift+E"),
    "plates": ("&Plates…", "", ""),
    "cutouts": ("Cut-&outs…", "", ""),
    "palette": ("P&alette…", "palette", ""),
    "table": ("Cluster &Table…", "clusters", ""),
    "scores": ("&Score Table…", "scores", ""),
    "animation": ("A&nimation…", "convergence", ""),
}


class Exporter(QObject):
    def __init__(self, window: QWidget, document: Document) -> None:
        super().__init__(window)
        self._window, self._document = window, document
        self.exports = {
            kind: action(window, text, partial(self._export, kind), keys) for kind, (text, _, keys) in _MENU.items()
        }
        self.copy = action(window, "&Copy Result", self._copy, QKeySequence.StandardKey.Copy)
        self.save = action(window, "&Save Recipe", self.save_recipe, QKeySequence.StandardKey.Save)
        self.save_as = action(window, "Save Recipe &As…", partial(self.save_recipe, ask=True), "Ctrl+Shift+S")
        document.opened.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        for each in (*self.exports.values(), self.copy, self.save, self.save_as):
            each.setEnabled(self._document.source is not None)
        self.exports["scores"].setEnabled(self._document.truth is not None)

    def _stem(self, ending: str) -> str:
        return f"{self._document.path.stem if self._document.path else 'image'}-{ending}"

    def _export(self, kind: str) -> None:
        document, formats = self._document, EXPORTS[kind].formats
        finished, view = document.snapshot(), document.view
        if formats:
            path = dialogs.file_to_save(self._window, f"Export the {kind}", self._stem(_MENU[kind][1]), formats)
        else:
            path = dialogs.folder(self._window, f"Choose a folder for the {kind}")
        if path is None or not (formats or self._may_replace_pasted(kind, path)):
            return
        others = document.images.files if document.images else ()

        def work() -> None:
            refuse_inputs(path, [*others, document.recipe_file])
            export_result(finished(), kind, path, view, overwrite=bool(formats))  # the dialog for a file has asked

        task = document.jobs.submit(
            "Exporting", work, lambda _: document.tell(f"Exported the {kind} to {shown(path)}.")
        )
        task.writes = True

    def _may_replace_pasted(self, kind: str, folder: Path) -> bool:
        """All pasted images have one name, so earlier files of that name may be another picture's."""
        if self._document.path or not earlier_separations(folder, series_name(None, kind)):
            return True
        return dialogs.confirm(self._window, f"Replace the {kind} in this folder?", "They are of a pasted image too.")

    def _copy(self) -> None:
        document = self._document
        finished, view = document.snapshot(), document.view.for_export()

        def work() -> QImage:
            result = finished()
            rgba = draw_frame(result, view, Sampling(result.picture))
            # QImage.copy would hold the GIL, and with it the window.
            image = QImage(rgba.shape[1], rgba.shape[0], QImage.Format.Format_RGBA8888)
            if image.isNull():
                raise MemoryError
            np.copyto(np.frombuffer(image.bits(), np.uint8), rgba.ravel())
            image.setColorSpace(QColorSpace(QColorSpace.NamedColorSpace.SRgb))
            return image

        def done(image: QImage) -> None:
            QGuiApplication.clipboard().setImage(image)
            document.tell("Copied the result at full size.")

        document.jobs.submit("Copying", work, done)

    def save_recipe(self, ask: bool = False) -> bool:
        """Done at once, not queued, so that closing can wait for it and a batch cannot delay it."""
        document = self._document
        path: Path | None = None if ask else document.recipe_file
        asked = path is None
        path = path or dialogs.file_to_save(self._window, "Save the recipe", self._stem("recipe"), RECIPE_FORMATS)
        if path is None:
            return False
        try:
            recipe = document.snapshot()().frozen_recipe() if document.source else document.recipe
            refuse_inputs(path, document.images.files if document.images else ())
            save_recipe(recipe, path, document.path, document.truth.path if document.truth else None, overwrite=asked)
        except ClusterCraftError as error:
            document.complain(str(error))
            return False
        document.mark_saved(path, document.recipe)
        add_recent(path)
        document.tell(f"Saved the recipe as {shown(path)}.")
        return True

    def may_replace(self) -> bool:
        """Asks before unsaved work is lost."""
        if not self._document.has_unsaved_work:
            return True
        answer = dialogs.unsaved_work(self._window)
        return answer == "discard" or (answer == "save" and self.save_recipe(ask=True))
