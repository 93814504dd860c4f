"""What the window says: the banner for messages and hints, and the status bar."""

import time
from collections.abc import Callable, Sequence

from PySide6.QtCore import QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame, QProgressBar, QStatusBar

from ...core.model.colours import to_hex
from ..canvas.camera import Camera
from ..canvas.tools import label_at
from ..document import Document
from ..widgets.controls import ElidedLabel, action, boxed, button, label, restyle, row, swatch
from ..workers import Task, Worker


class Banner(QFrame):
    """Passing messages leave by themselves; the others stay until they are closed."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.text = label(wrap=True)
        self._on_accept: Callable[[], object] = self.hide
        self.accept = action(self, "Accept", self._take_offer)
        self._accept_button = button(self.accept)
        close = button(action(self, "Close the message", self.hide, icon="close"), "", "")
        layout = row(self.text, self._accept_button, close, margins=(14, 4))
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self._timer = QTimer(self, singleShot=True, interval=8000)
        # It waits for the end of a drag, under which the images would move.
        self._timer.timeout.connect(lambda: self._timer.start() if QGuiApplication.mouseButtons() else self.hide())
        document.told.connect(self._say)
        document.offered.connect(self._offer)
        document.recipe_changed.connect(self._drop_failure)
        self.hide()

    def _drop_failure(self) -> None:
        """The next edit shows that the user has moved on."""
        if self.property("alert"):
            self.hide()

    def _offer(self, message: str, text: str, on_accept: Callable[[], object]) -> None:
        self._say(message, "lasting")
        self._on_accept = on_accept
        self.accept.setIconText(text)
        self._accept_button.setAccessibleName(text)
        self._accept_button.show()

    def _take_offer(self) -> None:
        self.hide()
        self._on_accept()

    def _say(self, message: str, kind: str) -> None:
        self.text.setText(message)
        self._accept_button.hide()
        restyle(self, "alert", kind == "failure")
        self.setVisible(bool(message))
        self._timer.stop()
        if message and kind == "passing":
            self._timer.start()


class Doubts(QFrame):
    """Stays in sight for as long as the numbers on screen should not be trusted."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setProperty("alert", True)
        self._document, self.text = document, label(wrap=True)
        self.setLayout(row(self.text, margins=(14, 6)))
        document.result_changed.connect(self._refresh)
        self.hide()

    def _refresh(self) -> None:
        doubts = self._document.result.doubts if self._document.result else ()
        self.text.setText(f"Check this image: {'; '.join(doubts)}.")
        self.setVisible(bool(doubts))


def _time_left(task: Task) -> str:
    _, done, total = task.progress
    elapsed = time.monotonic() - task.activity_began
    if not done or elapsed < 1:
        return ""
    seconds = elapsed * (total - done) / done
    return f" · about {seconds / 60:.0f} min left" if seconds > 90 else f" · about {seconds + 0.5:.0f} s left"


class StatusBar(QStatusBar):
    """`workers` are in the order in which their work is worth showing."""

    def __init__(
        self, document: Document, camera: Camera, workers: Sequence[Worker], stoppable: Sequence[Worker]
    ) -> None:
        super().__init__(sizeGripEnabled=False)
        self._document, self._workers, self._stoppable = document, workers, stoppable
        self.notes, self.activity, self.pixel, self._dot = ElidedLabel(), label(), label(role="muted"), label()
        self.bar, zoom = QProgressBar(textVisible=False), label(role="muted")
        self.bar.setFixedWidth(140)
        self.bar.setAccessibleName("Progress")
        self.cancel = action(self, "&Cancel the Running Job", self._cancel, "Ctrl+.")
        self._cancel_button = button(self.cancel, "", "Cancel")
        self._cancel_button.setStyleSheet("padding: 0 6px")
        self.progress = boxed(row(self.activity, self.bar, self._cancel_button, spacing=8))
        self.progress.hide()
        line = boxed(row(self.notes, self.progress, self._dot, self.pixel, zoom, margins=(10, 0), spacing=10))
        line.setMinimumHeight(24)
        self.addWidget(line, 1)
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._show_progress)
        for worker in workers:
            worker.busy_changed.connect(self._watch)
        camera.changed.connect(lambda: zoom.setText(f"{camera.zoom:.0%}"))
        document.result_changed.connect(self._show_notes)
        self._hovered: tuple[int, int] | None = None
        document.hovered.connect(self._show_pixel)
        document.frame_changed.connect(lambda: self._show_pixel(self._hovered))

    def _show_notes(self) -> None:
        result = self._document.result
        self.notes.setText("; ".join(result.image_notes) if result else "")

    def _show_pixel(self, pixel: tuple[int, int] | None) -> None:
        frame, self._hovered = self._document.frame, pixel
        if pixel is None or frame is None or pixel[0] >= frame.picture.width or pixel[1] >= frame.picture.height:
            self.pixel.clear()
            self._dot.clear()
            return
        x, y = pixel
        colour, number = to_hex(frame.picture.pixels[y, x]), label_at(frame, x, y)
        belongs = "left out" if number is None else f"cluster {number}"
        if number is not None and frame.classes:
            labelling = frame.labelling
            part = labelling.part_labels[y, x] if labelling.is_retouched else labelling.part_numbers[number]
            belongs += f" · {frame.classes[part].name[:30]}"
        self._dot.setPixmap(swatch(colour).pixmap(14))
        self.pixel.setText(f"{colour} · {belongs} · {x}, {y}")

    def _current(self) -> tuple[Worker, Task] | None:
        return next(((worker, task) for worker in self._workers for task in worker.tasks if not task.cancelled), None)

    def _watch(self) -> None:
        if self._current() is None:
            self._show_progress()
        elif not self._timer.isActive():
            self._timer.start()

    def _show_progress(self) -> None:
        current = self._current()
        self.progress.setVisible(current is not None and current[1].is_slow)
        if current is None:
            self._timer.stop()
            return
        worker, task = current
        activity, done, total = task.progress
        self.activity.setText((activity if len(activity) < 90 else activity[:80] + "…") + _time_left(task))
        self.bar.setRange(0, total)
        self.bar.setValue(done)
        self._cancel_button.setVisible(worker in self._stoppable)

    def _cancel(self) -> None:
        current = self._current()
        if current and current[0] in self._stoppable:
            current[1].cancelled = True
            self._document.job_cancelled(current[0])
            self._show_progress()
