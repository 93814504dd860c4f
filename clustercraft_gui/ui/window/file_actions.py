"""The actions that bring files in."""

import os
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QMimeData, QObject
from PySide6.QtGui import QGuiApplication, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from ...core.model.text import shown
from ...files.formats import PROJECT_SUFFIX, READABLE
from ..document import Document
from ..opening import Opener
from ..widgets import dialogs
from ..widgets.controls import action
from ..widgets.remembered import recent_files
from ..widgets.table import time_text


def _add_entry(menu: QMenu, text: str, slot: Callable[[], object]) -> None:
    menu.addAction(action(menu, text.replace("&", "&&"), slot))


class FileActions(QObject):
    def __init__(self, window: QWidget, document: Document, opener: Opener) -> None:
        super().__init__(window)
        self._window, self._document, self._opener = window, document, opener
        self.open = action(
            window, "&Open…", self._open, QKeySequence.StandardKey.Open, "open", "Open images, a project or a recipe"
        )
        self.open_folder = action(window, "Open &Folder…", self._open_folder, "Ctrl+Shift+O")
        self.add = action(
            window, "A&dd Images…", self._add, icon="plus", tip="Add images, and keep the recipe for them"
        )
        self.paste = action(window, "&Paste Image", self._paste, QKeySequence.StandardKey.Paste)
        self.recent = QMenu("Open &Recent", window)
        self.unsaved = QMenu("&Unsaved Work", window)
        self.recent.aboutToShow.connect(self._list_recent)

    def _open(self) -> None:
        self._opener.open(
            dialogs.files_to_open(self._window, "Open", (*READABLE, ".json", PROJECT_SUFFIX), several=True)
        )

    def _add(self) -> None:
        self._opener.add(dialogs.files_to_open(self._window, "Add images", READABLE, several=True))

    def _open_folder(self) -> None:
        if folder := dialogs.folder(self._window, "Open a folder of images"):
            self._opener.open([folder])

    def _paste(self) -> None:
        self._opener.open_mime(QGuiApplication.clipboard().mimeData() or QMimeData())

    def _list_recent(self) -> None:
        unsaved = self.unsaved
        self.recent.clear()
        unsaved.clear()
        for path in filter(os.path.exists, recent_files()):
            name = f"{shown(path.parent)}/{shown(path)}/" if path.is_dir() else shown(path)
            _add_entry(self.recent, name, partial(self._opener.open, [path]))
        cards = self._document.workspace.autosave.unsaved()
        for card in cards:
            if card.id != self._document.project.id:
                _add_entry(unsaved, f"{card.title}, {time_text(card.time)}", partial(self._opener.carry_on, card))
        if not unsaved.isEmpty():
            self.recent.addSeparator()
            self.recent.addMenu(unsaved)
        if self.recent.isEmpty():
            self.recent.addAction("No recent files").setEnabled(False)
