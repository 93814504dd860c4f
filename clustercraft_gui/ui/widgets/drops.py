"""A widget that accepts dropped files and image data."""

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDragLeaveEvent, QDragMoveEvent, QDropEvent
from PySide6.QtWidgets import QFrame, QWidget

from .controls import restyle
from .mime import can_open


def _accept_as_copy(event: QDropEvent) -> bool:
    """Told that its file was moved, as with Shift held, a file manager deletes it."""
    accepted = can_open(event.mimeData()) and bool(event.possibleActions() & Qt.DropAction.CopyAction)
    event.setDropAction(Qt.DropAction.CopyAction)
    event.setAccepted(accepted)
    return accepted


class DropArea(QFrame):
    dropped = Signal(QMimeData)

    def __init__(self, name: str = "") -> None:
        super().__init__()
        self.setObjectName(name)
        self.setAcceptDrops(True)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        restyle(self, "active", _accept_as_copy(event))

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        _accept_as_copy(event)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        restyle(self, "active", False)

    def dropEvent(self, event: QDropEvent) -> None:
        restyle(self, "active", False)
        if _accept_as_copy(event):
            self.dropped.emit(event.mimeData())


def pass_drops_on(area: DropArea) -> None:
    """Text boxes would take a dropped file for its name, and accept it as a move."""
    for widget in area.findChildren(QWidget):
        if not isinstance(widget, DropArea):
            widget.setAcceptDrops(False)
