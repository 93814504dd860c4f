"""The actions that export a result, to files and to the clipboard."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject
from PySide6.QtGui import QColorSpace, QGuiApplication, QImage, QKeySequence
from PySide6.QtWidgets import QWidget

from ...core.model.text import shown
from ...files.access import refuse_inputs
from ...jobs.export import EXPORTS, export_result
from ...jobs.segment.draw import Sampling, draw_frame
from ..document import Document
from ..widgets import dialogs
from ..widgets.controls import action

# The menu's text, what a file name ends in, and the shortcut.
_MENU = {
    "image": ("Segmented &Image…", "segmented", "Ctrl+E"),
    "labels": ("&Labels…", "labels", "Ctrl+Shift+E"),
    "plates": ("&Plates…", "", ""),
    "cutouts": ("Cut-&outs…", "", ""),
    "palette": ("P&alette…", "palette", ""),
    "table": ("Cluster &Table…", "clusters", ""),
    "scores": ("&Score Table…", "scores", ""),
    "objects": ("O&bject Table…", "objects", ""),
    "figure": ("&Figure…", "figure", ""),
    "animation": ("A&nimation…", "convergence", ""),
}


class ExportActions(QObject):
    def __init__(self, window: QWidget, document: Document) -> None:
        super().__init__(window)
        self._window, self._document = window, document
        self.exports = {
            kind: action(window, text, partial(self._export, kind), keys) for kind, (text, _, keys) in _MENU.items()
        }
        self.copy = action(window, "&Copy Result", self._copy, QKeySequence.StandardKey.Copy)
        document.opened.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        for each in (*self.exports.values(), self.copy):
            each.setEnabled(self._document.result is not None)
        self.exports["scores"].setEnabled(self._document.truth is not None)

    def _stem(self, ending: str) -> str:
        return f"{self._document.path.stem if self._document.path else 'image'}-{ending}"

    def _export(self, kind: str) -> None:
        document, formats = self._document, EXPORTS[kind].formats
        finished, view = document.snapshot(), document.view
        if kind == "figure":
            if (width := dialogs.figure_width(self._window)) is None:
                return
            view = replace(view, figure_width=width)
        if formats:
            path = dialogs.file_to_save(self._window, f"Export the {kind}", self._stem(_MENU[kind][1]), formats)
        else:
            path = dialogs.folder(self._window, f"Choose a folder for the {kind}")
        if path is None:
            return
        others = [*document.contents.album.images.files, document.project.recipe_file]

        def work() -> None:
            refuse_inputs(path, others)
            export_result(finished(), kind, path, view, overwrite=bool(formats))  # the dialog for a file has asked

        task = document.jobs.submit(
            "Exporting", work, lambda _: document.tell(f"Exported the {kind} to {shown(path)}.")
        )
        task.writes = True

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
