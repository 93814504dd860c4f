"""Suggests the photo to paint next, while the brush is teaching."""

from pathlib import Path

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QWidget

from ...core.model.text import shown
from ...jobs.learn.suggesting import least_sure
from ..canvas.brush import Brush
from ..document import Document
from ..widgets.controls import action, button, plain_tip
from ..workers import Worker


class Suggestion(QObject):
    """It looks through the set only in the pauses between strokes."""

    def __init__(self, parent: QWidget, document: Document, brush: Brush) -> None:
        super().__init__(parent)
        self._document, self._brush, self._worker = document, brush, Worker(self)
        self._ranked: list[Path] = []
        self._basis: object = None
        self.go = action(parent, "Paint the Least &Sure Image", self._go, "U")
        self.button = button(self.go, text="Paint next")
        self._pause = QTimer(self, singleShot=True, interval=700)
        self._pause.timeout.connect(self._look)
        for signal in (document.project_changed, document.tool_changed, document.result_changed):
            signal.connect(self._refresh)
        brush.moved.connect(self._make_way)
        self._refresh()

    @property
    def _now(self) -> object:
        """What a suggestion rests on, if one is wanted."""
        document, recipe = self._document, self._document.recipe
        is_wanted = self._brush.job == "teach" and recipe.is_taught and not document.contents.needs_teaching
        return (recipe.centroids, recipe.axes, document.images.images) if is_wanted and document.images else None

    @property
    def _next(self) -> Path | None:
        images = self._document.images
        if images is None:
            return None
        skipped = {self._document.path, *images.strokes}
        return next((image for image in self._ranked if image not in skipped and image in images.images), None)

    def _make_way(self) -> None:
        if self._brush.stroke:
            self._worker.cancel()
            self._pause.start()

    def _refresh(self) -> None:
        if self._now != self._basis:
            self._worker.cancel()
            self._pause.start()
        image = self._next
        self.button.setVisible(self._brush.job == "teach")
        self.go.setEnabled(self._brush.job == "teach" and image is not None)
        tip = f"Go to {shown(image)}, where the recipe is least sure (U)" if image else "It follows the first strokes"
        self.go.setToolTip(plain_tip(tip))

    def _look(self) -> None:
        document, basis = self._document, self._now
        images, recipe, levels = document.images, document.recipe, document.survey.levels
        if basis is None or images is None or basis == self._basis:
            return

        def adopt(ranked: list[Path]) -> None:
            self._ranked, self._basis = ranked, basis
            self._refresh()

        self._worker.replace("Looking for unsure images", lambda: least_sure(images, recipe, levels), adopt)

    def _go(self) -> None:
        if image := self._next:
            self._document.workspace.go_to(image)
