"""One view of the image, drawn at device resolution from only the pixels on screen."""

import math
from collections.abc import Callable, Hashable, Sequence

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import (
    QBrush,
    QColor,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from ...core.drawing.viewport import Viewport
from ...core.model.region import Point
from ...core.runtime.arrays import Pixels
from ...core.runtime.memo import Memo
from ...jobs.segment.draw import Sampling
from ...jobs.segment.frame import Frame
from ..document import Document
from ..widgets.controls import to_image
from ..widgets.theme import tones
from .brush_overlay import BrushOverlay
from .camera import Camera
from .object_overlay import ObjectOverlay
from .tools import Tools

ORIGINAL, SEGMENTED, TRUTH = "Original", "Segmented", "Ground truth"
_DRAG_DISTANCE, _VISIBLE = 4, 6
_ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}


class Pane(QWidget):
    """`draw` makes the picture for a frame; it is called again only when `depends_on` changes."""

    def __init__(
        self,
        name: str,
        document: Document,
        camera: Camera,
        tools: Tools,
        draw: Callable[[Frame, Sampling], Pixels],
        depends_on: Callable[[Frame], Hashable],
    ) -> None:
        super().__init__()
        self._document, self._camera, self._tools = document, camera, tools
        self._draw, self._depends_on = draw, depends_on
        self._drawn: Memo[Pixels] = Memo()
        self._pressed: tuple[QPointF, QPointF] | None = None  # on screen, and in the image
        self._dragging = self._wiping = False
        self.has_wipe = False
        self._brush, self._overlay = (
            tools.brush,
            BrushOverlay(self, document, tools.brush, always=name == ORIGINAL, never=name == TRUTH),
        )
        self._objects = None if name == TRUTH else ObjectOverlay(tools.objects)
        self.setAccessibleName(name)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._painted: Hashable = None
        for signal in (document.frame_changed, document.view_changed, document.tool_changed):
            signal.connect(self._update_if_needed)
        for signal in (camera.changed, tools.sketched, tools.brush.moved):
            signal.connect(self.update)
        for signal in (tools.objects.changed, tools.objects.selection_changed):
            signal.connect(self.update)

    def _update_if_needed(self) -> None:
        frame = self._document.frame
        key = (self._depends_on(frame), self._tools.objects.in_view is None) if frame else None
        if key != self._painted:
            self._painted, self._drawn = key, Memo()  # a hidden pane must not keep an old image alive
            self.update()

    @property
    def fit_zoom(self) -> float:
        picture, ratio = self._camera.picture, self.devicePixelRatioF()
        return max(1e-6, min(self.width() / picture.width, self.height() / picture.height) * ratio) if picture else 1.0

    @property
    def _scale(self) -> float:
        """Logical pixels for each image pixel. A smaller pane shows the same area, smaller."""
        return self._camera.zoom * self.fit_zoom / self._camera.fit_zoom / self.devicePixelRatioF()

    @property
    def _origin(self) -> QPointF:
        """Where the image's corner is: on a whole device pixel, so that 100% is crisp."""
        ratio = self.devicePixelRatioF()
        exact = (QRectF(self.rect()).center() - self._camera.centre * self._scale) * ratio
        return QPointF(exact.toPoint()) / ratio

    def to_image(self, position: QPointF) -> QPointF:
        return (position - self._origin) / self._scale

    def to_screen(self, point: Point) -> QPointF:
        return QPointF(*point) * self._scale + self._origin

    def bring_into_view(self, box: QRectF) -> None:
        """Pans and zooms only as far as is needed to see this part of the image."""
        side = max(box.width(), box.height()) * self._scale
        if side < _VISIBLE:
            self._camera.zoom_to(self._camera.zoom * 2 * _VISIBLE / side, box.center())
        if not QRectF(self.rect()).adjusted(8, 8, -8, -8).contains(self._origin + box.center() * self._scale):
            self._camera.move_to(box.center())

    def paintEvent(self, event: QPaintEvent) -> None:
        frame, look = self._document.frame, tones()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(look.canvas))
            if frame and frame.picture is self._camera.picture:
                self._paint_picture(painter, frame)
                self._overlay.paint_strokes(painter, frame.picture, self._origin, self._scale)
                self._paint_marks(painter, frame)
                self._overlay.paint_cursor(painter, self._origin, self._scale)

    def _paint_picture(self, painter: QPainter, frame: Frame) -> None:
        picture, ratio = frame.picture, self.devicePixelRatioF()
        zoom, origin = self._scale * ratio, self._origin * ratio
        left, top = max(0, round(origin.x())), max(0, round(origin.y()))
        width = min(math.ceil(self.width() * ratio), round(origin.x() + picture.width * zoom)) - left
        height = min(math.ceil(self.height() * ratio), round(origin.y() + picture.height * zoom)) - top
        corner = (left - origin.x()) / zoom, (top - origin.y()) / zoom
        viewport = Viewport(*corner, 1 / zoom, max(1, width), max(1, height), picture.width, picture.height)
        key = viewport, self._depends_on(frame)
        image = to_image(self._drawn.get(key, lambda: self._draw(frame, self._camera.sampling(viewport))))
        image.setDevicePixelRatio(ratio)
        area = QRectF(left / ratio, top / ratio, width / ratio, height / ratio)
        if frame.counted.valid is not None:
            painter.fillRect(area, QBrush(QColor(tones().line), Qt.BrushStyle.DiagCrossPattern))
        painter.drawImage(area.topLeft(), image)
        if self._objects:
            self._objects.paint(painter, viewport, area, self._origin, self._scale)

    def _paint_marks(self, painter: QPainter, frame: Frame) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for shape in frame.counted.region.shapes if frame.counted.region else ():
            self._outline(painter, shape.points, dashed=not shape.include)
        self._outline(painter, self._tools.sketch, dashed=self._document.tool.kind == "exclude")
        if (x := self._wipe_x) is not None:
            picture = frame.picture
            top, bottom = max(0.0, self._origin.y()), min(self.height(), self.to_screen((0, picture.height)).y())
            painter.fillRect(QRectF(x - 1, top, 2, bottom - top), QColor("white"))
            painter.setPen(QPen(QColor(tones().accent), 2))
            painter.setBrush(QColor("white"))
            painter.drawEllipse(QPointF(x, (top + bottom) / 2), 9, 9)

    def _outline(self, painter: QPainter, points: Sequence[Point], dashed: bool) -> None:
        """White on black shows on any photo."""
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        for pen in (QPen(QColor(0, 0, 0, 170), 3.5), QPen(QColor("white"), 1.5, style)) if points else ():
            painter.setPen(pen)
            painter.drawPolygon([self.to_screen(point) for point in points])

    @property
    def _wipe_x(self) -> float | None:
        view, picture = self._document.view, self._camera.picture
        return (
            self.to_screen((view.wipe * picture.width, 0)).x()
            if self.has_wipe and view.style == "wipe" and picture
            else None
        )

    def _near_wipe(self, position: QPointF) -> bool:
        return (x := self._wipe_x) is not None and abs(position.x() - x) < 12

    def _wipe_to(self, fraction: float) -> None:
        self._document.set_view(wipe=min(max(fraction, 0.0), 1.0))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._camera.zoom_to(self._camera.zoom * 1.002 ** event.angleDelta().y(), self.to_image(event.position()))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self._camera.zoom_to(self._camera.zoom * (1 + event.value()), self.to_image(event.position()))
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed, self._dragging = (event.position(), self.to_image(event.position())), False
        self._wiping = self._near_wipe(event.position())
        brush, is_left = self._brush, event.button() == Qt.MouseButton.LeftButton
        if is_left and brush.job and not (brush.fills or self._wiping):
            brush.extend(self.to_image(event.position()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position, picture = self.to_image(event.position()), self._camera.picture
        if self._pressed is None or picture is None:
            cursor = Qt.CursorShape.ArrowCursor if self._document.tool.kind == "select" else Qt.CursorShape.CrossCursor
            self.setCursor(Qt.CursorShape.SplitHCursor if self._near_wipe(event.position()) else cursor)
            self._document.hovered.emit(self._tools.pixel(position))
            self._tools.hover(position)
            self._brush.point_at(position)
            return
        if self._brush.stroke:
            self._brush.extend(position, max(1.5 / self._scale, self._brush.size / 16))
            return
        on_screen, in_image = self._pressed
        self._dragging |= (event.position() - on_screen).manhattanLength() > _DRAG_DISTANCE
        if self._wiping:
            self._wipe_to(position.x() / picture.width)
        elif self._dragging and self._tools.draws and event.buttons() & Qt.MouseButton.LeftButton:
            self._tools.drag(in_image, position)
        elif self._dragging:
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
            self._camera.move_to(self._camera.centre + in_image - position)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._brush.stroke and event.button() != Qt.MouseButton.LeftButton:
            return
        pressed, self._pressed = self._pressed, None
        if pressed is None or self._wiping or event.button() != Qt.MouseButton.LeftButton:
            return
        if self._brush.job:
            self._brush.lift(self.to_image(event.position()))
            if self._brush.fills and not self._dragging and (pixel := self._tools.pixel(pressed[1])):
                self._brush.fill(pixel)
        elif not self._dragging:
            extend = event.modifiers() & (Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier)
            self._tools.click(pressed[1], bool(extend))
        elif self._tools.draws:
            self._tools.release(self.to_image(event.position()))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._brush.job:
            self.mousePressEvent(event)
        self._tools.close_polygon()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """The image moves under the pointer, so a stroke that went on would not be where it was meant."""
        if self._pressed and self._brush.stroke:
            self._pressed = None
            QTimer.singleShot(0, self._brush, self._brush.lift)

    def leaveEvent(self, event: QEvent) -> None:
        self._document.hovered.emit(None)
        self._brush.point_at(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        arrow = next((step for key, step in _ARROWS.items() if event.key() == key), None)
        if arrow and self._wipe_x is not None and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._wipe_to(self._document.view.wipe + arrow[0] / 20)
        elif arrow:
            self._camera.move_to(self._camera.centre + QPointF(*arrow) * 60 / self._scale)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._tools.close_polygon()
        else:
            super().keyPressEvent(event)
