"""What clicks and drags in an image do: pick colours, choose clusters, draw regions and a scale."""

import math
from dataclasses import replace

from PySide6.QtCore import QObject, QPointF, Signal
from PySide6.QtWidgets import QWidget

from ...core.model.colours import to_hex
from ...core.model.region import Point, Region, Shape, rectangle
from ...jobs.segment.frame import Frame
from ...project.edits import with_shape
from ..document import Document, Tool
from ..widgets import dialogs
from .brush import Brush
from .objects import ShownObjects

_DRAWING = "Drag a rectangle, or click the corners of a polygon and double-click, to {}"
_HINTS = {
    "lock": "Click a colour to lock a centroid on it",
    "start": "Click a colour to start a centroid from it",
    "include": _DRAWING.format("count only that"),
    "exclude": _DRAWING.format("leave it out"),
    "scale": "Drag a line along something of known length",
}


def label_at(frame: Frame, x: int, y: int) -> int | None:
    """The cluster of a pixel, or None where the pixel is left out."""
    if frame.counted.valid is not None and not frame.counted.valid[y, x]:
        return None
    if frame.is_cleaned and not frame.recipe.classes:
        return int(frame.labelling.part_labels[y, x])
    return int(frame.labelling.cluster_lookup.look_up(frame.counted.pixels[y : y + 1, x : x + 1], None)[0, 0])


class Tools(QObject):
    """Positions are in image pixels. `sketch` is the outline being drawn."""

    sketched = Signal()

    def __init__(self, window: QWidget, document: Document) -> None:
        super().__init__(window)
        self._window, self._document = window, document
        self.brush, self.objects = Brush(self, document), ShownObjects(self, document)
        self._corners: list[Point] = []
        self.sketch: list[Point] = []
        document.tool_changed.connect(self._discard)
        document.images_changed.connect(self._discard)

    @property
    def draws(self) -> bool:
        return self._document.tool.kind in ("include", "exclude", "scale")

    @property
    def hint(self) -> str:
        tool = self._document.tool
        if tool.job:
            return self.brush.hint
        if tool.kind == "class":
            name = self._document.recipe.classes[tool.class_number].name
            return f"Click clusters, in the image or the list, to put them in “{name}” or take them out"
        return _HINTS.get(tool.kind, "")

    def _show(self, sketch: list[Point]) -> None:
        self.sketch = sketch
        self.sketched.emit()

    def _discard(self) -> None:
        self._corners = []
        self._show([])

    def pixel(self, position: QPointF) -> tuple[int, int] | None:
        frame, x, y = self._document.frame, math.floor(position.x()), math.floor(position.y())
        return (x, y) if frame and 0 <= x < frame.picture.width and 0 <= y < frame.picture.height else None

    def click(self, position: QPointF, extend: bool) -> None:
        document, pixel, kind = self._document, self.pixel(position), self._document.tool.kind
        frame = document.frame
        if kind in ("include", "exclude"):
            self._corners.append(_point(position))
            self._show(list(self._corners))
        elif kind == "select" and pixel and self.objects.in_view:
            self.objects.select_at(*pixel)
        elif not (frame and pixel):
            document.set_view(highlight=frozenset())
        else:
            self._click_pixel(frame, pixel, extend)

    def _click_pixel(self, frame: Frame, pixel: tuple[int, int], extend: bool) -> None:
        document, kind, label = self._document, self._document.tool.kind, label_at(frame, *pixel)
        if label is None or kind == "scale" or document.result is None:
            return
        if kind in ("lock", "start"):
            document.pick_colours(frame, [to_hex(frame.counted.pixels[pixel[1], pixel[0]])], locked=kind == "lock")
        elif frame.run.number == document.result.run.number:
            document.choose_cluster(label, extend)

    def hover(self, position: QPointF) -> None:
        if self._corners:
            self._show([*self._corners, _point(position)])

    def drag(self, start: QPointF, end: QPointF) -> None:
        if self._corners:
            self.hover(end)
        else:
            ends = _point(start), _point(end)
            self._show(list(ends if self._document.tool.kind == "scale" else rectangle(*ends)))

    def release(self, end: QPointF) -> None:
        if self._corners:
            self.click(end, False)
        elif self._document.tool.kind == "scale" and len(self.sketch) == 2:
            self._set_scale(math.dist(*self.sketch))
        else:
            self._add_shape(self.sketch)

    def close_polygon(self) -> None:
        if self._corners:
            self._add_shape(self._corners)

    def _add_shape(self, points: list[Point]) -> None:
        document = self._document
        if len(set(points)) >= 3 and document.result:
            picture, shape = document.result.picture, Shape(tuple(points), document.tool.kind == "include")
            drawn = Region(picture.width, picture.height, (shape,))
            document.edit("Draw a region", lambda contents: with_shape(contents, drawn))
            document.set_tool(Tool())
        self._discard()

    def _set_scale(self, pixels: float) -> None:
        document = self._document
        unit = document.recipe.scale.unit if document.recipe.scale else "mm"
        result = document.result
        scale = dialogs.scale(self._window, pixels, unit) if pixels and result else None
        if scale and result:
            document.set_recipe("Set the scale", replace(document.recipe, scale=scale.bound_to(result.picture.extent)))
        document.set_tool(Tool())


def _point(position: QPointF) -> Point:
    return round(position.x(), 1), round(position.y(), 1)
