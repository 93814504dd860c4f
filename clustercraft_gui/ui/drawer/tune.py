"""The ranking of settings against the ground truth."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from ...core.model.settings import SPACE_NAMES
from ...jobs.report import describe_settings
from ...jobs.tune import Trial, best_settings
from ..document import Document
from ..widgets.controls import ElidedLabel, action, column
from ..widgets.table import Cell, Column, Table, score_text
from ..workers import Task

_COLUMNS = (
    Column("Rank", 4),
    Column("Jaccard", 8),
    Column("Colour space", 14),
    Column("Lightness", 12),
    Column("Smoothing"),
)


class TuningPage(QWidget):
    started = Signal()

    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self._document = document
        self._trials: list[Trial] = []
        self._task: Task | None = None
        tip = "Try colour spaces, lightness and smoothing against the ground truth, at this k"
        self.search = action(parent, "Find the &Best Settings", self._search, "Ctrl+B", tip=tip)
        self.summary, self.table = ElidedLabel(""), Table("Ranking of settings")
        self.table.selected.connect(self._adopt_selected)
        self.setLayout(column(self.summary, self.table, margins=(12, 4), spacing=4))
        document.opened.connect(self._forget)
        self._forget()

    def _forget(self) -> None:
        if self._task:
            self._task.cancelled = True
        self.search.setEnabled(self._document.truth is not None)
        self._trials = []
        self.summary.setText("Load a ground truth, and then find the best settings.")
        self.table.display(_COLUMNS, [])

    def _search(self) -> None:
        document = self._document
        assert document.source and document.truth
        self._forget()
        self.summary.setText("Trying settings…")
        work = partial(best_settings, document.source, document.recipe, document.truth)
        self._task = document.jobs.submit("Trying settings", work, self._show)
        self._task.ended = self._end
        self.started.emit()

    def _show(self, trials: list[Trial]) -> None:
        self._trials, best = trials, trials[0]
        self.summary.setText(
            f"Best at k = {best.recipe.settings.k}: {describe_settings(best.recipe)}. "
            "Tuned on this mask, so other images may score lower."
        )
        rows = []
        for rank, trial in enumerate(trials, 1):
            settings, radius = trial.recipe.settings, trial.recipe.cleanup.smooth
            lightness = f"{settings.lightness:g}" if settings.space == "lab" else "–"
            texts = (
                str(rank),
                score_text(trial.jaccard),
                SPACE_NAMES[settings.space],
                lightness,
                f"{radius} px" if radius else "Off",
            )
            rows.append([Cell(text) for text in texts])
        self.table.display(_COLUMNS, rows)
        self.table.display_selection([0])
        self._adopt(best)

    def _end(self) -> None:
        if not self._trials:
            self.summary.setText("There is no ranking.")

    def _adopt_selected(self) -> None:
        for number in self.table.selected_rows:
            self._adopt(self._trials[number])

    def _adopt(self, trial: Trial) -> None:
        recipe, tuned = self._document.recipe, trial.recipe
        recipe = recipe.with_settings(space=tuned.settings.space, lightness=tuned.settings.lightness)
        self._document.edit(
            "Adopt tuned settings", replace(recipe, cleanup=replace(recipe.cleanup, smooth=tuned.cleanup.smooth))
        )
        self._document.mark_tuned()
