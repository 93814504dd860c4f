"""Undo, Redo and Start Over."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from ...files.projects.contents import Contents
from ..document import Document
from ..widgets.controls import action


class HistoryActions(QObject):
    def __init__(self, window: QWidget, document: Document) -> None:
        super().__init__(window)
        self._document, workspace, keys = document, document.workspace, QKeySequence.StandardKey
        self.undo = action(window, "&Undo", partial(self._run, workspace.undo), keys.Undo, "undo")
        self.redo = action(window, "&Redo", partial(self._run, workspace.redo), keys.Redo, "redo")
        self.start_over = action(window, "&Start Over", partial(self._run, workspace.start_over))
        document.project_changed.connect(self._refresh)
        self._refresh()

    def _run(self, step: Callable[[], None]) -> None:
        self._document.tell("")  # the last message was about another state
        step()

    def _refresh(self) -> None:
        workspace = self._document.workspace
        for each, verb, change in ((self.undo, "Undo", workspace.undo_text), (self.redo, "Redo", workspace.redo_text)):
            each.setEnabled(bool(change))
            each.setText(f"&{verb} {change}".strip())
            each.setToolTip(f"{verb} {change[:1].lower()}{change[1:]}".strip())
        self.start_over.setEnabled(workspace.contents != Contents())
