"""The line over the images that says what the tool in hand does."""

from PySide6.QtWidgets import QFrame, QWidget

from ..document import Document, Tool
from ..widgets.controls import ElidedLabel, action, button, row
from .tools import Tools


class ToolHint(QFrame):
    """Says what a click will do while a tool is active."""

    def __init__(self, document: Document, tools: Tools, parent: QWidget) -> None:
        super().__init__(parent)
        self.setObjectName("banner")
        self._tools, self._text = tools, ElidedLabel("")
        done = action(self, "Done", lambda: document.set_tool(Tool()), tip="Put the tool down (Esc)")
        self.setLayout(row(self._text, button(done), margins=(14, 1)))
        document.tool_changed.connect(self._refresh)
        document.project_changed.connect(self._refresh)
        tools.brush.changed.connect(self._refresh)
        self.hide()

    def _refresh(self) -> None:
        self._text.setText(self._tools.hint)
        self.setVisible(bool(self._tools.hint))
