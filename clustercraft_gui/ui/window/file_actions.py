"""The actions that bring files in."""

from functools import partial

from PySide6.QtCore import QMimeData, QObject
from PySide6.QtGui import QGuiApplication, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from ...core.model.text import shown
from ...files.formats import READABLE
from ..opening import Loader
from ..widgets import dialogs
from ..widgets.controls import action
from ..widgets.remembered import recent_files


class FileActions(QObject):
    def __init__(self, window: QWidget, loader: Loader) -> None:
        super().__init__(window)
        self._window, self._loader = window, loader
        self.open = action(
            window, "&Open…", self._open, QKeySequence.StandardKey.Open, "open", "Open images or a recipe"
        )
        self.open_folder = action(window, "Open &Folder…", self._open_folder, "Ctrl+Shift+O")
        self.paste = action(window, "&Paste Image", self._paste, QKeySequence.StandardKey.Paste)
        self.recent = QMenu("Open &Recent", window)
        self.recent.aboutToShow.connect(self._list_recent)

    def _open(self) -> None:
        self._loader.open(dialogs.files_to_open(self._window, "Open", (*READABLE, ".json"), several=True))

    def _open_folder(self) -> None:
        if folder := dialogs.folder(self._window, "Open a folder of images"):
            self._loader.open([folder])

    def _paste(self) -> None:
        self._loader.open_mime(QGuiApplication.clipboard().mimeData() or QMimeData())

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in recent_files():
            self.recent.addAction(
                action(self.recent, shown(path).replace("&", "&&"), partial(self._loader.open, [path]))
            )
        if self.recent.isEmpty():
            self.recent.addAction("No recent files").setEnabled(False)
