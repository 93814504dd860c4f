"""The objects in view: those of one class of the current result, with one of them perhaps selected."""

from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QObject, Signal

from ...core.drawing.outlining import load_outlining_kernel
from ...core.model.text import count_of
from ...jobs.objects.finding import Objects, likeliest_part, objects_of, rules_of
from ...jobs.objects.matching import UNNUMBERED, detection_of
from ...jobs.segment.result import Result
from ..document import Document
from ..workers import Worker

_LARGE_BOX = 20_000  # pixels


@dataclass(frozen=True, eq=False)
class Found:
    result: Result
    objects: Objects
    score: str = ""  # against the ground truth

    @property
    def name(self) -> str:
        return self.result.parts[self.objects.part].name

    @property
    def summary(self) -> str:
        objects, outer = self.objects, dict(rules_of(self.result).inside).get(self.name)
        words = f"{self.name}: {count_of(len(objects), 'object')}" + (f" inside {outer}" if outer else "")
        return f"{words}, {objects.left_out:,} left out" if objects.left_out else words


def _find(result: Result, name: str | None) -> Found:
    """With all that would be too slow on the window's thread."""
    names = [part.name for part in result.parts]
    objects = objects_of(result, names.index(name) if name in names else likeliest_part(result))
    load_outlining_kernel()
    sides = objects.boxes[:, 2:] - objects.boxes[:, :2] + 1
    objects.shape_columns(np.flatnonzero(sides.prod(axis=1) > _LARGE_BOX))
    objects.shape_columns(slice(1))
    _ = objects.numbers, objects.pixels
    return Found(result, objects)


def _score(found: Found) -> str:
    detection, is_numbered = detection_of(found.result, found.objects.part)
    caveat = "" if is_numbered else f"; {UNNUMBERED}"
    return f"Against the ground truth: {detection}{caveat}." if detection else ""


class ShownObjects(QObject):
    changed = Signal()
    scored = Signal()
    selection_changed = Signal()
    sought = Signal()  # the selected one should come into view

    def __init__(self, parent: QObject, document: Document) -> None:
        super().__init__(parent)
        self._document, self.worker = document, Worker(self)
        self._name: str | None = None
        self.found: Found | None = None
        self.selected = 0  # an object's number
        self.worker.failed.connect(document.complain)
        self.worker.busy_changed.connect(self._drop_if_outdated)
        document.result_changed.connect(self._count)

    @property
    def in_view(self) -> Found | None:
        """Not while a step of the run is shown."""
        frame, found = self._document.frame, self.found
        return found if found and frame and frame.step is None and frame.run is found.result.run else None

    def show_part(self, name: str) -> None:
        self._name = name
        self._count()

    def select(self, number: int) -> None:
        if number != self.selected:
            self.selected = number
            self.selection_changed.emit()

    def select_at(self, x: int, y: int) -> None:
        if found := self.in_view:
            self.select(int(found.objects.numbers[found.objects.pieces.ids[y, x]]))

    def _count(self) -> None:
        result, name = self._document.result, self._name
        if not (result and result.recipe.objects and self.found and self.found.result.run is result.run):
            self._show(None)
        if result and result.recipe.objects:
            self.worker.replace("Counting objects", lambda: _find(result, name), self._accept)
        else:
            self.worker.cancel()

    def _accept(self, found: Found) -> None:
        if found.result.classes:
            self._name = found.name  # the next photo shows the same class
        self._show(found)

        def add(score: str) -> None:
            self.found = replace(found, score=score)
            self.scored.emit()

        if found.result.truth:
            self.worker.submit("Matching objects", lambda: _score(found), add)

    def _drop_if_outdated(self) -> None:
        """After a cancel or a failure, the earlier numbers must not pass for the present ones."""
        if self.found and not self.worker.tasks and self.found.result is not self._document.result:
            self._show(None)

    def _show(self, found: Found | None) -> None:
        self.found, self.selected = found, 0
        self.changed.emit()
