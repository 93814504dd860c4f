"""What a pane shows of the objects: their outlines and numbers."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from ...core.drawing.outlining import draw_outlines
from ...core.drawing.viewport import Viewport
from ...core.runtime.arrays import Pixels
from ...core.runtime.memo import Memo
from ..widgets.controls import to_image
from .objects import Found, ShownObjects

_MOST_NUMBERS = 300
_SMALLEST = 5  # on screen; a number would hide a smaller object
_GRID = 3  # samples apart; a thinner object may go without a number until it is selected


def _worth_a_number(found: Found, viewport: Viewport, scale: float) -> list[int]:
    """The places of the largest objects in sight."""
    objects, (rows, columns) = found.objects, viewport.centres
    sampled = objects.pieces.ids[np.ix_(rows.ravel()[::_GRID], columns[0, ::_GRID])]
    large = np.unique(sampled[objects.pieces.pixels[sampled] >= (_SMALLEST / scale) ** 2])
    places = objects.numbers[large[objects.numbers[large] > 0]] - 1
    return list(places[np.argsort(-objects.pixels[places], kind="stable")][:_MOST_NUMBERS].tolist())


class ObjectOverlay:
    def __init__(self, shown: ShownObjects) -> None:
        self._shown = shown
        self._lines: Memo[Pixels] = Memo()
        self._numbered: Memo[list[int]] = Memo()
        shown.changed.connect(self._forget)

    def _forget(self) -> None:
        self._lines, self._numbered = Memo(), Memo()

    def paint(self, painter: QPainter, viewport: Viewport, area: QRectF, origin: QPointF, scale: float) -> None:
        """The viewport's samples fill `area`. The image's corner is at `origin`, and a pixel is `scale` wide."""
        found, selected = self._shown.in_view, self._shown.selected
        if found is None:
            return
        objects = found.objects
        lines = self._lines.get(
            (viewport, selected), lambda: draw_outlines(objects.pieces.ids, objects.numbers, selected, viewport)
        )
        painter.drawImage(area, to_image(lines))
        places = [selected - 1] * bool(selected)
        places += self._numbered.get(viewport, lambda: _worth_a_number(found, viewport, scale))
        columns = objects.columns(np.array(places, np.int64))
        painter.save()
        font = painter.font()
        font.setPointSizeF(font.pointSizeF() * 0.85)
        painter.setFont(font)
        metrics, taken = painter.fontMetrics(), set[tuple[int, int]]()
        for place, x, y in zip(places, columns["x"].tolist(), columns["y"].tolist(), strict=True):
            text = str(place + 1)
            tag = QRectF(0, 0, metrics.horizontalAdvance(text) + 4, metrics.ascent() + 1)
            tag.moveCenter(origin + QPointF(x + 0.5, y + 0.5) * scale)
            if objects.pixels[place] * scale**2 < 2 * tag.width() * tag.height():
                tag.moveLeft(origin.x() + (objects.boxes[place, 2] + 1) * scale + 2)
            # Half a number would read as another.
            tag.moveRight(min(tag.right(), area.right(), painter.window().right()))
            tag.moveLeft(max(tag.left(), area.left(), 0))
            cells = _cells_under(tag)
            if taken.isdisjoint(cells):
                taken |= cells
                painter.fillRect(tag, QColor(0, 0, 0, 165))
                painter.setPen(QColor("white"))
                painter.drawText(tag, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text)
        painter.restore()


def _cells_under(tag: QRectF) -> set[tuple[int, int]]:
    """Of a coarse grid, which keeps numbers from covering each other."""
    columns, rows = (
        range(int(tag.left() // 6), int(tag.right() // 6) + 1),
        range(int(tag.top() // 6), int(tag.bottom() // 6) + 1),
    )
    return {(column, row) for column in columns for row in rows}
