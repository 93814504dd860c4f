"""The view's style, opacity and zoom, and the theme."""

from functools import partial

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QWidget

from ...core.drawing.styles import STYLES
from ...jobs.segment.draw import styles_for
from ..document import Document, Tool
from ..widgets.controls import Slider, action, button, row
from ..widgets.theme import THEMES, Theme
from .camera import Camera

_TIPS = {
    "flat": "Each cluster in its colour",
    "overlay": "The clusters over the photo",
    "outlines": "The borders between regions, on the photo",
    "wipe": "Drag a divider between photo and result",
    "errors": "Hits, misses and false alarms against the ground truth",
    "lens": "What k-means sees: the lens's three axes as red, green and blue",
    "unsure": "Where the recipe is unsure of the class: good places to paint",
}


class ViewControls(QWidget):
    def __init__(self, document: Document, camera: Camera, theme: Theme) -> None:
        super().__init__()
        self._document, self._camera = document, camera
        self.styles = {
            style: action(self, name, partial(document.set_view, style=style), str(key), tip=_TIPS[style])
            for key, (style, name) in enumerate(STYLES.items(), 1)
        }
        self.themes = {key: action(self, f"&{name}", partial(theme.choose, key)) for key, name in THEMES.items()}
        for options in (self.styles, self.themes):
            self._make_exclusive(list(options.values()))
        self.themes[theme.choice].setChecked(True)
        self.opacity = Slider("Opacity", 0, 100)
        self.opacity.setToolTip("Opacity")
        self.opacity.setFixedWidth(90)
        self.opacity.valueChanged.connect(lambda percent: document.set_view(opacity=percent / 100))
        self.fit = action(self, "&Fit", camera.fit, "Ctrl+0", "fit", "Fit the image in the pane")
        self.actual = action(self, "&Actual Size", lambda: camera.zoom_to(1), "Ctrl+1", tip="Zoom to 100%")
        closer = action(self, "Zoom &In", lambda: camera.zoom_to(camera.zoom * 1.5), QKeySequence.StandardKey.ZoomIn)
        closer.setShortcuts([*closer.shortcuts(), QKeySequence("Ctrl+=")])
        farther = action(self, "Zoom &Out", lambda: camera.zoom_to(camera.zoom / 1.5), QKeySequence.StandardKey.ZoomOut)
        self.zoom_actions = [self.fit, self.actual, closer, farther]
        self.deselect = action(self, "&Deselect", self._deselect, "Esc")
        self._buttons = {style: button(each, "") for style, each in self.styles.items()}
        zoom = button(self.fit, "", "Fit"), button(self.actual, "", "100%")
        self.setLayout(row(*self._buttons.values(), self.opacity, None, *zoom, spacing=2))
        document.view_changed.connect(self._refresh)
        document.result_changed.connect(self._refresh)
        self._refresh()

    def _make_exclusive(self, actions: list[QAction]) -> None:
        group = QActionGroup(self)
        for each in actions:
            each.setCheckable(True)
            group.addAction(each)

    def _deselect(self) -> None:
        self._document.set_tool(Tool())
        self._document.set_view(highlight=frozenset())
        self._document.tell("")

    def _refresh(self) -> None:
        view, usable = self._document.view, styles_for(self._document.result)
        self.styles[view.style].setChecked(True)
        for style, each in self.styles.items():
            each.setEnabled(style in usable)
            self._buttons[style].setHidden(style not in usable)
        self.opacity.setVisible(view.style == "overlay")
        self.opacity.display(round(view.opacity * 100))
