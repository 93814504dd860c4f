"""The run seen from inside: colour space, and inertia and Jaccard by iteration."""

from functools import partial
from typing import Any

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from ...core.runtime.progress import map_with_progress
from ...jobs.segment.result import Result
from ..canvas.playback import Player
from ..document import Document
from ..widgets.controls import row
from ..widgets.plot import JACCARD_COLOUR, add_curve, add_marker, clicked_point, make_plot, whole_ticks
from ..widgets.theme import Theme, tones
from ..workers import Worker
from .scatter import Scatter


def _curves(result: Result) -> list[tuple[float, float]]:
    """Each step's exact inertia for each pixel, and its Jaccard."""
    pixels = sum(part.pixels for part in result.clusters)

    def measure(step: int) -> tuple[float, float]:
        frame = result.at(step)
        return frame.inertia / pixels, frame.jaccard or 0.0

    return map_with_progress(measure, range(len(result.run.steps)), "Plotting")


class PlotsPage(QWidget):
    def __init__(self, document: Document, player: Player, theme: Theme) -> None:
        super().__init__()
        self._document, self._player = document, player
        self._worker = Worker(self)
        self.scatter = Scatter(document, theme)
        self.inertia = make_plot("Inertia by iteration", "Iteration", "Inertia per pixel", theme)
        self.jaccard = make_plot("Jaccard by iteration", "Iteration", "Jaccard", theme)
        self.curves = add_curve(self.inertia, tones().accent), add_curve(self.jaccard, JACCARD_COLOUR)
        self.markers = [add_marker(plot, movable=True) for plot in (self.inertia, self.jaccard)]
        for plot, marker in zip((self.inertia, self.jaccard), self.markers, strict=True):
            marker.sigDragged.connect(lambda line: player.seek(round(line.value())))
            plot.scene().sigMouseClicked.connect(partial(self._clicked, plot))
        layout = row(self.scatter, self.inertia, self.jaccard, margins=(12, 4), spacing=12)
        for place, share in enumerate((4, 3, 3)):
            layout.setStretch(place, share)
        self.setLayout(layout)
        document.result_changed.connect(self._measure)
        document.frame_changed.connect(self._follow)
        document.view_changed.connect(self._follow)

    def showEvent(self, event: QShowEvent) -> None:
        self._measure()
        self._follow()

    def _clicked(self, plot: Any, event: Any) -> None:
        self._player.seek(round(clicked_point(plot, event)[0]))

    def _measure(self) -> None:
        result = self._document.result
        if result and self.isVisible():
            self.jaccard.setVisible(result.jaccard is not None)
            self._worker.replace("Plotting", lambda: _curves(result), self._plot)
        elif result is None:
            self._worker.cancel()
            for curve in self.curves:
                curve.setData([], [])

    def _plot(self, values: list[tuple[float, float]]) -> None:
        for plot, curve, series in zip(
            (self.inertia, self.jaccard), self.curves, zip(*values, strict=True), strict=True
        ):
            whole_ticks(plot, len(values))
            curve.setData(list(range(len(values))), list(series))

    def _follow(self) -> None:
        frame = self._document.frame
        if self.isVisible():
            self.scatter.refresh()
        if frame and self.isVisible():
            for marker in self.markers:
                marker.setValue(frame.step_number + frame.updated / 2)
