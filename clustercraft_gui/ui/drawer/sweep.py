"""Thumbnails and curves for k = 2 to 12, with a suggestion."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSize
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from ...core.model.recipe import Cleanup, Recipe
from ...core.runtime.arrays import Pixels
from ...core.scoring.ground_truth import GroundTruth
from ...jobs.segment.draw import thumbnail
from ...jobs.segment.source import Source
from ...jobs.tune import sweep
from ...project.edits import with_swept_k
from ..document import Document
from ..widgets.controls import ElidedLabel, column, row, to_icon, to_image
from ..widgets.plot import JACCARD_COLOUR, add_curve, add_marker, clicked_point, make_plot, whole_ticks
from ..widgets.theme import Theme, tones
from ..workers import Task

_THUMBNAIL = QSize(84, 56)


@dataclass(frozen=True)
class _Option:
    k: int
    picture: Pixels
    inertia: float
    jaccard: float | None


def _options(source: Source, recipe: Recipe, truth: GroundTruth | None) -> tuple[list[_Option], int, str]:
    found = sweep(source, recipe, truth)
    pixels = sum(part.pixels for part in found.results[0].clusters)
    options = [
        _Option(each.k, thumbnail(each, 2 * _THUMBNAIL.width()), each.inertia / pixels, each.jaccard)
        for each in found.results
    ]
    return options, found.suggested, found.reason


class SweepPage(QWidget):
    def __init__(self, document: Document, theme: Theme) -> None:
        super().__init__()
        self._document = document
        self._swept: object = None
        self._task: Task | None = None
        self._ks: list[int] = []
        self.reason = ElidedLabel("")
        self.choices = QListWidget()
        self.choices.setAccessibleName("Results for each k")
        self.choices.setViewMode(QListWidget.ViewMode.IconMode)
        self.choices.setMovement(QListWidget.Movement.Static)
        self.choices.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.choices.setIconSize(_THUMBNAIL)
        for signal in (self.choices.itemClicked, self.choices.itemActivated):
            signal.connect(lambda item: self._adopt(self._ks[self.choices.row(item)]))
        self.plots = (
            make_plot("Inertia by k", "k", "Inertia per pixel", theme),
            make_plot("Jaccard by k", "k", "Jaccard", theme),
        )
        self._curves = [
            add_curve(plot, colour, dots=True)
            for plot, colour in zip(self.plots, (tones().accent, JACCARD_COLOUR), strict=True)
        ]
        self._markers = [add_marker(plot) for plot in self.plots]
        for plot in self.plots:
            plot.scene().sigMouseClicked.connect(partial(self._clicked, plot))
        body = row(self.choices, *self.plots, spacing=8)
        for place, share in enumerate((5, 2, 2)):
            body.setStretch(place, share)
        self.setLayout(column(self.reason, body, margins=(12, 4), spacing=4))
        document.result_changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        document = self._document
        result = document.result
        if result is None or not self.isVisible():
            self._swept = None
            return
        settings = result.recipe.settings
        recipe = replace(result.recipe, cleanup=Cleanup()).with_settings(k=max(1, len(settings.locks)))
        inputs = result.source, recipe, result.truth
        if inputs != self._swept or (self._task and self._task.cancelled):
            if self._task:
                self._task.cancelled = True
            self._swept = inputs
            self.reason.setText("Trying each k…")
            self._task = document.jobs.submit("Trying each k", partial(_options, *inputs), self._show)
        self.choices.setCurrentRow(self._ks.index(settings.k) if settings.k in self._ks else -1)

    def _show(self, found: tuple[list[_Option], int, str]) -> None:
        options, suggested, reason = found
        self._task, self._ks = None, [option.k for option in options]
        self.reason.setText(f"★ Suggested: k = {suggested}, {reason}. Click any result to adopt it.")
        self.choices.clear()
        for option in options:
            QListWidgetItem(
                to_icon(to_image(option.picture)),
                f"k = {option.k}{' ★' if option.k == suggested else ''}",
                self.choices,
            )
        self.plots[1].setVisible(options[0].jaccard is not None)
        series = [option.inertia for option in options], [option.jaccard or 0.0 for option in options]
        for plot, curve, marker, values in zip(self.plots, self._curves, self._markers, series, strict=True):
            whole_ticks(plot, len(values))
            curve.setData(self._ks, values)
            marker.setValue(suggested)
        self._refresh()

    def _clicked(self, plot: Any, event: Any) -> None:
        x = clicked_point(plot, event)[0]
        if self._ks:
            self._adopt(min(self._ks, key=lambda k: abs(k - x)))

    def _adopt(self, k: int) -> None:
        result = self._document.result
        if result and result.truth:
            self._document.edit("Change k", partial(with_swept_k, k=k, image=result.source.record))
        else:
            self._document.edit_settings("Change k", k=k)
