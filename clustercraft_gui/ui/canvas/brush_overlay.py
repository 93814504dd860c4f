"""What a pane shows of the brush: strokes, and the cursor."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QTransform
from PySide6.QtWidgets import QWidget

from ...core.model.drawing import Mark
from ...core.model.picture import Picture
from ..document import Document
from .brush import Brush
from .stroke_layer import StrokeLayer

_OPACITY = 0.85
_ERASER, _ERASER_COLOUR = "\n", "#808080"  # no class can have this name


class BrushOverlay:
    """The strokes that teach are shown `always`, `never`, or else while teaching.

    Corrections and a ground truth are part of the result, so they are drawn here only until that comes.
    """

    def __init__(self, pane: QWidget, document: Document, brush: Brush, *, always: bool, never: bool) -> None:
        self._pane, self._document, self._brush, self._always, self._never = pane, document, brush, always, never
        self._layer = StrokeLayer()

    def paint_strokes(self, painter: QPainter, picture: Picture, origin: QPointF, scale: float) -> None:
        """The image's corner is at `origin`, and each of its pixels is `scale` wide."""
        brush, photo = self._brush, self._document.contents.photo
        marks: Sequence[Mark] = ()
        eraser = _ERASER if brush.job in ("correct", "truth") else None
        if eraser:
            marks = [replace(mark, name=mark.name or eraser) for mark in brush.unseen]
        elif photo and photo.painting.strokes and (self._always or (brush.job and not self._never)):
            marks = photo.painting.strokes.marks
        growing = Mark(brush.name or eraser, tuple(brush.stroke), max(0.5, brush.size / 2)) if brush.stroke else None
        if not (marks or growing):
            self._layer = StrokeLayer()
            return
        ratio, colours = self._pane.devicePixelRatioF(), brush.colours | {_ERASER: _ERASER_COLOUR}
        to_device = QTransform(scale * ratio, 0, 0, scale * ratio, origin.x() * ratio, origin.y() * ratio)
        painter.save()
        painter.setClipRect(QRectF(origin, QSizeF(picture.width, picture.height) * scale))
        painter.setOpacity(_OPACITY)
        painter.scale(1 / ratio, 1 / ratio)
        painter.drawImage(0, 0, self._layer.image(self._pane.size() * ratio, to_device, colours, marks, growing))
        painter.restore()

    def paint_cursor(self, painter: QPainter, origin: QPointF, scale: float) -> None:
        """At the brush's true size."""
        brush = self._brush
        if not brush.job or brush.pointer is None or brush.fills:
            return
        colour, radius = QColor(brush.colours.get(brush.name or "", "white")), brush.size / 2 * scale
        style = Qt.PenStyle.DotLine if brush.erases else Qt.PenStyle.SolidLine
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for pen in (
            QPen(QColor(0, 0, 0, 170), 3),
            QPen(colour if colour.value() > 60 else QColor("white"), 1.5, style),
        ):
            painter.setPen(pen)
            painter.drawEllipse(origin + brush.pointer * scale, radius, radius)
