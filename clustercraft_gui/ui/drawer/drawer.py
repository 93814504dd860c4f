"""Tabs below the images. A page is built when it is first asked for."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSplitter, QTabWidget, QWidget

from ..canvas.objects import ShownObjects
from ..canvas.playback import Player
from ..document import Document
from ..widgets.controls import action, button
from ..widgets.theme import Theme
from .measurements import MeasurementsPage
from .tune import TunePage

if TYPE_CHECKING:
    from .objects import ObjectsPage
    from .plots import PlotsPage
    from .sweep import SweepPage


_BARS = 100  # about the height of the menu, tool and status bars


class Drawer(QTabWidget):
    toggled = Signal(bool)

    def __init__(self, document: Document, player: Player, shown: ShownObjects, theme: Theme) -> None:
        super().__init__(documentMode=True)
        self._document, self._player, self._shown, self._theme = document, player, shown, theme
        self.tabBar().setDrawBase(False)
        self.tabBar().setAccessibleName("Pages")
        self.plots: PlotsPage | None = None
        self.sweep: SweepPage | None = None
        self.objects: ObjectsPage | None = None
        self.tune, self.measurements = TunePage(document, self), MeasurementsPage(document, self)
        self.tune.hide()
        self.measurements.hide()
        self.show_plots = action(
            self,
            "&Plots",
            self._open_plots,
            "Ctrl+P",
            "plots",
            "Colour space, inertia and Jaccard",
        )
        self.show_sweep = action(
            self,
            "Choose &k",
            self._open_sweep,
            "Ctrl+J",
            "sweep",
            "Compare k from 2 to 12",
        )
        self.close_drawer = action(self, "Close the &Lower Panel", self.hide, "Ctrl+Shift+W", "close")
        self.tune.started.connect(lambda: self._bring(self.tune, "Best settings"))
        self.measurements.started.connect(lambda: self._bring(self.measurements, "Measurements"))
        self.measurements.emptied.connect(lambda: self._remove(self.measurements))
        document.recipe_changed.connect(self._follow_counting)
        self.setCornerWidget(button(self.close_drawer, "", ""))
        self.hide()

    def setVisible(self, visible: bool, /) -> None:
        super().setVisible(visible)
        self.toggled.emit(visible)

    def _open_plots(self) -> None:
        # pyqtgraph is slow to import, but must be imported on this thread: it sets up all of PySide's classes, and
        # that can crash while another thread uses Qt.
        from .plots import PlotsPage

        self.plots = self.plots or PlotsPage(self._document, self._player, self._theme)
        self._toggle(self.plots, "Plots")

    def _open_sweep(self) -> None:
        from .sweep import SweepPage

        self.sweep = self.sweep or SweepPage(self._document, self._theme)
        self._toggle(self.sweep, "Choose k")

    def open_objects(self) -> None:
        from .objects import ObjectsPage

        self.objects = self.objects or ObjectsPage(self._shown, self._theme)
        self._bring(self.objects, "Objects")

    def _follow_counting(self) -> None:
        if self.objects and not self._document.recipe.objects:
            self._remove(self.objects)

    def _toggle(self, page: QWidget, title: str) -> None:
        if page.isVisible():
            self.hide()
        else:
            self._bring(page, title)

    def _remove(self, page: QWidget) -> None:
        if self.currentWidget() is page:
            self.hide()
        self.removeTab(self.indexOf(page))

    def _bring(self, page: QWidget, title: str) -> None:
        if self.indexOf(page) < 0:
            self.addTab(page, title)
        self.setCurrentWidget(page)
        splitter, was_hidden = self.parentWidget(), self.isHidden()
        self.show()
        if was_hidden and isinstance(splitter, QSplitter):
            # Behind the first screen, the splitter does not have its size yet.
            room = splitter.height() if splitter.isVisible() else self.window().height() - _BARS
            height = min(380, round(room * 0.42))
            splitter.setSizes([room - height, height])
