"""An action that takes up a tool, and shows whether it is in hand."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from ..document import Document, Tool
from ..widgets.controls import action


def tool_action(owner: QWidget, document: Document, tool: Tool, text: str, keys: str, icon: str, tip: str) -> QAction:
    made = action(owner, text, lambda: document.set_tool(Tool() if document.tool == tool else tool), keys, icon, tip)
    made.setCheckable(True)
    document.tool_changed.connect(lambda: made.setChecked(document.tool == tool))
    return made
