"""The brush: its size, the stroke that is being made, and the marks that no result shows yet."""

import math
from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject, QPointF, Signal

from ...core.labels.painting import region_at
from ...core.model.colours import Colour, over_photos
from ...core.model.drawing import MAX_RADIUS, Mark, Patch
from ...core.model.region import Point
from ...jobs.from_project import awaited_classes
from ...project.brush import Job, with_first_classes, with_mark, without_unused_classes
from ...project.drafts import inks_for
from ..document import Document, Tool
from ..workers import Worker

_STEPS = {"teach": "Paint a stroke", "correct": "Correct", "truth": "Draw the ground truth"}
_USUAL_SIZES_ACROSS = 80


class Brush(QObject):
    """Positions and the size are in image pixels."""

    changed = Signal()  # its size or what it does
    picked_up = Signal()
    moved = Signal()  # the pointer or the stroke

    def __init__(self, parent: QObject, document: Document) -> None:
        super().__init__(parent)
        self._document, self._filler = document, Worker(self)
        self._filler.failed.connect(document.complain)
        self._size: float | None = None
        self._held = False
        self.erases = self.fills = False
        self.pointer: QPointF | None = None
        self.stroke: list[Point] = []
        self.unseen: list[Mark] = []
        document.tool_changed.connect(self._follow_tool)
        document.images_changed.connect(self._drop_stroke)
        document.result_changed.connect(self._forget_unseen)

    @property
    def job(self) -> Job | None:
        return self._document.tool.job

    @property
    def size(self) -> float:
        """Its diameter. Until the user sets it, it suits the image."""
        picture = self._document.result.picture if self._document.result else None
        return self._size or (max(3, round(max(picture.width, picture.height) / _USUAL_SIZES_ACROSS)) if picture else 9)

    @property
    def colours(self) -> dict[str, Colour]:
        """Of all that it can paint with, by name."""
        photo, recipe = self._document.contents.photo, self._document.recipe
        if self.job == "truth":
            return (
                {ink.name: over_photos(ink.colour) for ink in inks_for(photo.draft, recipe)}
                if photo and photo.draft
                else {}
            )
        return {own.name: own.colour for own in recipe.classes}

    @property
    def name(self) -> str | None:
        """Of the class that it paints with. None while it erases."""
        names = list(self.colours)
        return None if self.erases or not names else names[min(self._document.tool.class_number, len(names) - 1)]

    @property
    def hint(self) -> str:
        """What to do next."""
        paint = f"Paint “{self.name}”"
        if self.job == "truth" and not self.colours:
            return "Start the ground truth from blank, from the mask or from the result"
        if self.fills:
            return f"Click a region to {'erase it' if self.erases else f'make it “{self.name}”'}"
        if self.erases:
            return "Erase what you have painted with this job. E paints again"
        if self.job == "truth":
            return f"{paint} in the ground truth, and save it when it is right"
        if self.job == "correct":
            return f"{paint} where the result is wrong. Only this photo changes"
        contents = self._document.contents
        painted = contents.album.images.painted_classes
        if awaited := awaited_classes(contents):
            return f"{paint}. Once “{awaited[0]}” and every other class have strokes, they replace the present recipe"
        lacking = [name for name in self.colours if name not in painted]
        if lacking and painted and not any(photo.teaches for photo in contents.album.photos):
            return (
                f"Now paint “{self.name}”"
                if self.name in lacking
                else f"“{lacking[0]}” has no strokes yet. C takes the next class"
            )
        return f"{paint} where it is plain or wrongly labelled. C takes the next class, and the right button pans"

    def pick_up(self, job: Job, number: int | None = None) -> None:
        document = self._document
        if job != "truth":
            document.edit("Add classes", with_first_classes)
        if number is None:
            number = document.tool.class_number if document.tool.has_class and job != "truth" else 1
        if self.job is None and document.view.style == "flat":
            document.set_view(style="overlay")
        self.erases = False
        document.set_view(highlight=frozenset())
        document.set_tool(Tool(job, number if job == "truth" else min(number, len(document.recipe.classes) - 1)))

    def next_class(self) -> None:
        if self.job and self.colours:
            self.pick_up(self.job, (self._document.tool.class_number + (not self.erases)) % len(self.colours))

    def adjust(self, *, size: float | None = None, erases: bool | None = None, fills: bool | None = None) -> None:
        self._size = self._size if size is None else min(max(round(size), 1), 2 * MAX_RADIUS)
        self.erases = self.erases if erases is None else erases
        self.fills = self.fills if fills is None else fills
        self.changed.emit()
        self.moved.emit()

    def _follow_tool(self) -> None:
        was_held, self._held = self._held, self.job is not None
        if self._held and not was_held:
            self.picked_up.emit()
        self._drop_stroke()
        self.adjust(fills=self.fills and self.job in ("correct", "truth"))
        # After an undo or another project, the classes are no longer the ones that the brush brought.
        if (
            was_held
            and self._document.tool == Tool()
            and self._document.path
            and not self._document.workspace.redo_text
        ):
            self._document.edit("Remove the unused classes", without_unused_classes)

    def _drop_stroke(self) -> None:
        self.stroke = []
        self.moved.emit()

    def _forget_unseen(self) -> None:
        self.unseen = []
        self.moved.emit()

    def point_at(self, position: QPointF | None) -> None:
        if self.job or self.pointer:
            self.pointer = position
            self.moved.emit()

    def extend(self, position: QPointF, least_step: float = 0.0) -> None:
        """Starts or continues the stroke. A step that is too short to matter is left out."""
        point = round(position.x(), 1), round(position.y(), 1)
        if not self.stroke or math.dist(point, self.stroke[-1]) > least_step:
            self.stroke.append(point)
        self.point_at(position)

    def lift(self, position: QPointF | None = None) -> None:
        if self.stroke:
            if position is not None:
                self.extend(position)
            mark, self.stroke = Mark(self.name, tuple(self.stroke), max(0.5, self.size / 2)), []
            self._adding()(mark)
            self.moved.emit()

    def fill(self, pixel: tuple[int, int]) -> None:
        """Marks the whole region under a pixel, of the result or of the ground truth that is being drawn."""
        in_truth = self.job == "truth"
        result, add, mark = self._document.result, self._adding(), Mark(self.name, (pixel,))
        if result is None or (result.counted.valid is not None and not result.counted.valid[pixel[::-1]]):
            return

        def work() -> Mark:
            labels = result.truth.raster if in_truth and result.truth else result.labelling.part_labels
            return replace(mark, points=(), patch=Patch.of(region_at(labels, *pixel)))

        self._filler.submit("Finding the region", work, add)

    def _adding(self) -> Callable[[Mark], None]:
        """What adds a mark to the photo in view, unless the user has moved on by then."""
        document, job = self._document, self.job
        project, path, result = document.project, document.path, document.result

        def add(mark: Mark) -> None:
            if job and result and document.project is project and document.path == path:
                before, size = document.contents, (result.picture.width, result.picture.height)
                text = "Erase" if mark.name is None else _STEPS[job]
                document.edit(text, lambda contents: with_mark(contents, job, mark, *size))
                if job != "teach" and mark.points and document.contents is not before:
                    self.unseen.append(mark)

        return add
