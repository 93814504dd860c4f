"""Draws strokes over a pane, from their points and at the screen's resolution."""

from collections.abc import Hashable, Mapping, Sequence

from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QTransform

from ...core.model.colours import Colour
from ...core.model.drawing import Mark
from ...core.model.region import Point


def _draw(painter: QPainter, points: Sequence[Point], radius: float, colour: Colour | None) -> None:
    modes = QPainter.CompositionMode
    painter.setCompositionMode(modes.CompositionMode_SourceOver if colour else modes.CompositionMode_Clear)
    # However far out the view is zoomed, a stroke stays in sight.
    width = max(2 * radius, 1.5 / painter.transform().m11())
    ends = Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin
    painter.setPen(QPen(QColor(colour or "black"), width, Qt.PenStyle.SolidLine, *ends))
    if len(points) == 1:
        painter.drawPoint(QPointF(*points[0]))
    else:
        painter.drawPolyline([QPointF(*point) for point in points])


class StrokeLayer:
    """Only what is new is drawn, so a stroke costs the same however many there are."""

    def __init__(self) -> None:
        self._image = QImage()
        self._view: Hashable = None
        self._marks: Sequence[Mark] = ()
        self._growing: Mark | None = None

    def image(
        self,
        size: QSize,
        to_device: QTransform,
        colours: Mapping[str, Colour],
        marks: Sequence[Mark],
        growing: Mark | None,
    ) -> QImage:
        """`growing` is the stroke that is being made. A mark whose name has no colour erases."""
        view = size.toTuple(), to_device.m11(), to_device.dx(), to_device.dy(), tuple(colours.items())
        drawn, earlier = len(self._marks), self._growing
        has_ended = earlier and len(marks) > drawn and marks[drawn].points[0] == earlier.points[0]
        is_continued = earlier is None or has_ended or (growing and growing.points[0] == earlier.points[0])
        if view != self._view or list(marks[:drawn]) != self._marks or not is_continued:
            self._image = QImage(size, QImage.Format.Format_ARGB32_Premultiplied)
            self._image.fill(0)
            drawn, earlier = 0, None
        self._view, self._marks, self._growing = view, list(marks), growing
        with QPainter(self._image) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setTransform(to_device)
            for mark in marks[drawn:]:
                if mark.points:
                    _draw(painter, mark.points, mark.radius, colours.get(mark.name or ""))
            if growing and growing != earlier:
                first = len(earlier.points) - 1 if earlier and not has_ended else 0
                _draw(painter, growing.points[first:], growing.radius, colours.get(growing.name or ""))
        return self._image
