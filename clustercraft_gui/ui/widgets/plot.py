"""What the plots have in common."""

from itertools import count
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt

from .theme import Theme, tones

JACCARD_COLOUR = "#e08a00"


def make_plot(name: str, x_title: str, y_title: str, theme: Theme) -> Any:
    """A plot that fits its data, in the theme's colours."""
    plot = pg.PlotWidget(enableMenu=False)
    plot.setAccessibleName(name)
    plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    plot.setMouseEnabled(False, False)
    plot.hideButtons()
    plot.setMinimumSize(150, 110)
    plot.getPlotItem().setContentsMargins(0, 6, 10, 0)

    def restyle() -> None:
        plot.setBackground(tones().window)
        for side in ("left", "bottom"):
            plot.getAxis(side).setPen(tones().line)
            plot.getAxis(side).setTextPen(tones().muted)

    for side, title in (("bottom", x_title), ("left", y_title)):
        plot.getAxis(side).enableAutoSIPrefix(False)
        plot.getAxis(side).setStyle(maxTickLevel=0, maxTextLevel=0)
        plot.setLabel(side, title)
    theme.changed.connect(restyle)
    restyle()
    return plot


def whole_ticks(plot: Any, span: int, side: str = "bottom") -> None:
    spacing = next(step * 10**power for power in count() for step in (1, 2, 5) if span <= 7 * step * 10**power)
    plot.getAxis(side).setTickSpacing(levels=[(spacing, 0)])


def add_curve(plot: Any, colour: str, dots: bool = False) -> Any:
    marks = {"symbol": "o", "symbolSize": 6, "symbolBrush": colour, "symbolPen": None} if dots else {}
    return plot.plot(pen=pg.mkPen(colour, width=2), antialias=True, **marks)


def add_marker(plot: Any, movable: bool = False) -> Any:
    marker = pg.InfiniteLine(0, movable=movable, pen=pg.mkPen("#8b93a1", width=1, style=Qt.PenStyle.DashLine))
    plot.addItem(marker, ignoreBounds=True)
    return marker


def clicked_point(plot: Any, event: Any) -> tuple[float, float]:
    point = plot.getViewBox().mapSceneToView(event.scenePos())
    return point.x(), point.y()
