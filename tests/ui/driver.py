"""Works the window with real events, as a user does."""

import numpy as np
from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage, QMouseEvent
from PySide6.QtWidgets import QApplication, QStyle, QStyleOptionSlider

from clustercraft_gui.files.resources import RESOURCES
from clustercraft_gui.ui.widgets import dialogs
from clustercraft_gui.ui.window.main_window import MainWindow
from clustercraft_gui.ui.workers import Worker

SAMPLES = RESOURCES / "samples"
LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class Driver:
    def __init__(self, qtbot, monkeypatch):
        self.qtbot, self._monkeypatch = qtbot, monkeypatch
        self.window = MainWindow()
        self.document, self.side, self.pane = self.window.document, self.window.sidebar, self.window.stage.segmented
        self.window.player.speed = "Instant"
        self.window.show()
        self.window.activateWindow()
        self.window.welcome.look_for_last_work()
        qtbot.waitExposed(self.window)

    def answer(self, dialog, value):
        """Answers a dialog that would otherwise wait for a person; returns the list of times it was asked."""
        asked = []
        self._monkeypatch.setattr(dialogs, dialog, lambda *arguments, **_: asked.append(arguments) or value)
        return asked

    def settle(self):
        def idle():
            return not self.window.player.playing and not any(each.tasks for each in self.window.findChildren(Worker))

        self.qtbot.waitUntil(idle, timeout=120_000)
        QApplication.processEvents()
        return self.document.frame

    def drop(self, *paths, on=None, image=None, wait=True):
        mime, target = QMimeData(), on or self.window.centralWidget()
        mime.setUrls([QUrl.fromLocalFile(path) for path in paths])
        if image is not None:
            mime.setImageData(image)
        centre, copy = target.rect().center(), Qt.DropAction.CopyAction
        QApplication.sendEvent(target, QDragEnterEvent(QPointF(centre), copy, mime, LEFT, PLAIN))
        QApplication.sendEvent(target, QDropEvent(QPointF(centre), copy, mime, LEFT, PLAIN))
        return self.settle() if wait else None

    def trigger(self, action):
        assert action.isEnabled()
        action.trigger()
        return self.settle()

    def type(self, widget, text):
        widget.setFocus()
        widget.selectAll()
        self.qtbot.keyClicks(widget, str(text))
        self.qtbot.keyClick(widget, Qt.Key.Key_Return)
        return self.settle()

    def choose(self, combo, key):
        combo.display(key)
        combo.activated.emit(combo.currentIndex())
        return self.settle()

    def move(self, widget, point, buttons=LEFT):
        where = QPointF(point), QPointF(widget.mapToGlobal(point))
        QApplication.sendEvent(
            widget, QMouseEvent(QEvent.Type.MouseMove, *where, Qt.MouseButton.NoButton, buttons, PLAIN)
        )

    def drag(self, widget, *points, each=lambda: None):
        self.qtbot.mousePress(widget, LEFT, pos=points[0])
        for point in points[1:]:
            self.move(widget, point)
            each()
        self.qtbot.mouseRelease(widget, LEFT, pos=points[-1])

    def along(self, slider, value):
        fraction = (value - slider.minimum()) / max(1, slider.maximum() - slider.minimum())
        option = QStyleOptionSlider()
        slider.initStyleOption(option)
        handle = slider.style().subControlRect(QStyle.CC_Slider, option, QStyle.SC_SliderHandle, slider).width()
        return QPoint(handle // 2 + round(fraction * (slider.width() - handle)), slider.height() // 2)

    def at(self, x, y):
        return self.pane.to_screen((x, y)).toPoint()

    def click_pixel(self, x, y):
        self.qtbot.mouseClick(self.pane, LEFT, pos=self.at(x + 0.5, y + 0.5))
        return self.settle()

    def click_cell(self, table, row, column):
        cell = table.visualRect(table.model().index(row, column))
        self.qtbot.mouseClick(table.viewport(), LEFT, pos=QPoint(cell.left() + 10, cell.center().y()))
        return self.settle()

    def exclude(self, *corners):
        self.trigger(self.side.region.exclude)
        self.drag(self.pane, self.at(*corners[:2]), self.at(*corners[2:]))
        return self.settle()

    def make_class(self, x, y):
        self.trigger(self.side.classes.add)
        self.click_pixel(x, y)
        return self.trigger(self.window.views.deselect)

    def paint(self, number, *points, job="teach", wait=True):
        """A stroke with the class of this number, through these pixels."""
        self.window.tools.brush.pick_up(job, number)
        QApplication.processEvents()
        self.drag(self.pane, *(self.at(x + 0.5, y + 0.5) for x, y in points))
        return self.settle() if wait else None

    def measure(self, folder):
        self.answer("folder", folder)
        self.answer("confirm", True)
        self.trigger(self.window.drawer.measurements.measure)
        return self.statuses

    @property
    def statuses(self):
        return {cells[0].text: cells[1].text for cells in self.window.drawer.measurements.table.rows}

    def save_project(self, path):
        self.answer("file_to_save", path)
        self.trigger(self.window.save.project)
        return path

    def screen(self):
        image = self.pane.grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
        return np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)[..., :3].copy()

    def colour_at(self, x, y):
        point = self.at(x + 0.5, y + 0.5)
        return "#" + bytes(self.screen()[point.y(), point.x()]).hex()

    @property
    def message(self):
        return self.window.banner.text.text() if self.window.banner.isVisible() else ""
