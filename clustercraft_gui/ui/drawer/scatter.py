"""The image's colours in the colour space, with the centroids and their trails."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QWidget

from ...core.kmeans.tree import ColourTree
from ...core.runtime.arrays import Counts, Matrix
from ...core.runtime.memo import Memo
from ...jobs.segment.frame import Frame
from ..document import Document
from ..widgets.controls import Choice, column, label, row
from ..widgets.plot import clicked_point, make_plot
from ..widgets.theme import Theme

_SAMPLES = 2500
_AXES = {"lab": ("L (dark to light)", "a (green to red)", "b (blue to yellow)"), "rgb": ("Red", "Green", "Blue")}
_PAIRS = ((1, 2), (0, 1), (0, 2))
# Mid grey, since dots and trails take every colour from black to white.
_BACKDROP = "#7d828c"


def _sample(tree: ColourTree) -> Counts:
    """The colours of evenly spaced pixels, so that dots are dense where pixels are."""
    pixels = (np.arange(_SAMPLES) + 0.5) * (tree.pixels / _SAMPLES)
    return np.unique(tree.running_counts.searchsorted(pixels.astype(np.int64), "right"))


class _Cloud(pg.GraphicsObject):  # type: ignore[misc]
    """Dots by cluster. A scatter item would take a brush for each dot, too slow for playback."""

    def __init__(self) -> None:
        super().__init__()
        self.groups: list[tuple[QColor, Matrix]] = []
        self.centroids: list[tuple[QColor, Matrix]] = []  # each with its trail, as (2, steps)

    def boundingRect(self) -> QRectF:
        return QRectF(-400, -400, 800, 800)

    def paint(self, painter: QPainter, *_: Any) -> None:
        to_screen = painter.transform()
        scale, shift = np.array([[to_screen.m11()], [to_screen.m22()]]), np.array([[to_screen.dx()], [to_screen.dy()]])
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        for colour, points in self.groups:
            painter.setPen(QPen(colour, 3))
            painter.drawPointsNp(*np.ascontiguousarray(points * scale + shift))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        radius, rim_width = (6, 2) if len(self.centroids) <= 32 else (2, 0.7)
        for colour, trail in self.centroids:
            path = [QPointF(x, y) for x, y in (trail * scale + shift).T.tolist()]
            rim = QColor(255, 255, 255, colour.alpha())
            if len(self.centroids) <= 32:
                painter.setPen(QPen(rim, 1, Qt.PenStyle.SolidLine))
                painter.drawPolyline(path)
            painter.setPen(QPen(rim, rim_width))
            painter.setBrush(colour)
            painter.drawEllipse(path[-1], radius, radius)


class Scatter(QWidget):
    def __init__(self, document: Document, theme: Theme) -> None:
        super().__init__()
        self._document = document
        self._colours: Memo[Counts] = Memo()
        self._framed: object = None
        self.axes = Choice("Axes of the colour plot", {})
        self.axes.chosen.connect(self.refresh)
        self.plot = make_plot("Colours in the colour space", "", "", theme)
        self.plot.getViewBox().setBackgroundColor(_BACKDROP)
        self.plot.scene().sigMouseClicked.connect(self._clicked)
        self.cloud = _Cloud()
        self.plot.addItem(self.cloud, ignoreBounds=True)
        self.setLayout(column(row(label("Pixels and centroids", "strong"), None, self.axes), self.plot, spacing=0))

    @property
    def _pair(self) -> list[int]:
        return list(_PAIRS[self.axes.currentIndex()])

    def _frame_axes(self, frame: Frame, tree: ColourTree, points: Matrix) -> None:
        names = _AXES[tree.space] if frame.by == "colour" else [f"{number} ({frame.by} axis)" for number in (1, 2, 3)]
        if not isinstance(self._framed, tuple) or self._framed[0] is not tree:
            self.axes.offer({str(pair): f"{names[pair[0]][0]} and {names[pair[1]][0]}" for pair in _PAIRS})
            spread = points.std(axis=1) * (frame.run.settings.lightness, 1, 1)
            self.axes.setCurrentIndex(int(np.argmax([spread[list(pair)].sum() for pair in _PAIRS])))
        if self._framed != (framed := (tree, self._pair, frame.run.settings.locks, frame.run.settings.starts)):
            self._framed, (x, y) = framed, self._pair
            shown = np.concatenate([points, frame.run.steps[0].centroids.T], axis=1)
            low, high = shown.min(axis=1) - 2, shown.max(axis=1) + 2
            self.plot.setRange(xRange=(low[x], high[x]), yRange=(low[y], high[y]))
            self.plot.setLabel("bottom", names[x])
            self.plot.setLabel("left", names[y])

    def refresh(self) -> None:
        frame, lit = self._document.frame, self._document.view.highlight
        if frame is None:
            self.cloud.groups, self.cloud.centroids = [], []
            self.cloud.update()
            return
        tree = frame.counted.tree(frame.run.settings.working_space)
        colours = self._colours.get(tree, lambda: _sample(tree))
        points, labels = tree.points[:, colours].astype(np.float64), frame.labelling.assignment.labels[colours]
        self._frame_axes(frame, tree, points)
        steps = frame.run.steps[: frame.step_number + frame.updated + 1]
        trails = np.stack([step.centroids for step in steps], axis=2)[:, self._pair]
        inks = [QColor(frame.parts[number].colour) for number in frame.labelling.part_numbers]
        for number, ink in enumerate(inks):
            ink.setAlpha(255 if not lit or number in lit else 45)
        flat = points[self._pair]
        self.cloud.groups = [(inks[number], flat[:, labels == number]) for number in np.unique(labels).tolist()]
        self.cloud.centroids = list(zip(inks, trails, strict=True))
        self.cloud.update()

    def _clicked(self, event: Any) -> None:
        frame, result = self._document.frame, self._document.result
        if frame and result and frame.run.number == result.run.number and self.cloud.centroids:
            places = np.array([trail[:, -1] for _, trail in self.cloud.centroids])
            self._document.choose_cluster(int(((places - clicked_point(self.plot, event)) ** 2).sum(axis=1).argmin()))
