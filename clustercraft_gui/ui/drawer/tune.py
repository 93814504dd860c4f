"""The ranking of settings against the ground truth."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from ...core.model.settings import SPACE_NAMES
from ...core.model.text import score_text
from ...core.runtime.errors import FileError
from ...files.projects.contents import Contents
from ...jobs.report.tables import describe_settings
from ...jobs.tune import Trial, best_settings
from ...project.edits import objection_to_tuning, with_tuned_settings
from ..document import Document
from ..widgets.controls import ElidedLabel, action, column
from ..widgets.table import Cell, Column, Table
from ..workers import Task

_COLUMNS = (
    Column("Rank", 4),
    Column("Jaccard", 8),
    Column("Cluster by", 16),
    Column("Lightness", 12),
    Column("Smoothing"),
)


class TunePage(QWidget):
    started = Signal()

    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self._document = document
        self._trials: list[Trial] = []
        self._task: Task | None = None
        tip = "Try lenses, colour spaces, lightness and smoothing against the ground truth, at this k"
        self.search = action(parent, "Find the &Best Settings", self._search, "Ctrl+B", tip=tip)
        self.summary, self.table = ElidedLabel(""), Table("Ranking of settings")
        self.table.selected.connect(self._adopt_selected)
        self.setLayout(column(self.summary, self.table, margins=(12, 4), spacing=4))
        self._subject: object = None
        document.images_changed.connect(self._follow)
        document.opened.connect(lambda: self.search.setEnabled(document.truth is not None))
        self._forget()

    def _follow(self) -> None:
        """A ranking is of one photo and mask."""
        photo = self._document.contents.photo
        subject = (self._document.project, photo.path, photo.mask) if photo else None
        if subject != self._subject:
            self._subject = subject
            self._forget()

    def _forget(self) -> None:
        if self._task:
            self._task.cancelled = True
        self.search.setEnabled(self._document.truth is not None)
        self._trials = []
        self.summary.setText("Find the best settings to rank them on this image and its ground truth.")
        self.table.display(_COLUMNS, [])

    def _search(self) -> None:
        document = self._document
        self._forget()
        self.summary.setText("Trying settings…")
        started, finished = document.contents, document.snapshot()

        def work() -> tuple[float | None, list[Trial]]:
            result = finished()
            if result.truth is None:
                raise FileError("Finding the best settings needs a ground truth.")
            return result.jaccard, best_settings(result.source, result.recipe, result.truth)

        self._task = document.jobs.submit("Trying settings", work, lambda found: self._show(started, *found))
        self._task.ended = self._end
        self.started.emit()

    def _show(self, started: Contents, jaccard: float | None, trials: list[Trial]) -> None:
        self._trials, best = trials, trials[0]
        objection = objection_to_tuning(started, self._document.contents, jaccard, best)
        verdict = f"Best at k = {best.recipe.settings.k}: {describe_settings(best.recipe)}."
        if objection:
            self.summary.setText(f"{objection} Click a row to adopt it. {verdict}")
        else:
            self.summary.setText(f"{verdict} Tuned on this mask, so other images may score lower.")
        rows = []
        for rank, trial in enumerate(trials, 1):
            settings, radius = trial.recipe.settings, trial.recipe.cleanup.smooth
            lightness = f"{settings.lightness:g}" if settings.working_space == "lab" else "–"
            texts = (
                str(rank),
                score_text(trial.jaccard),
                f"Colour, {SPACE_NAMES[settings.space]}" if settings.by == "colour" else settings.by.capitalize(),
                lightness,
                f"{radius} px" if radius else "Off",
            )
            rows.append([Cell(text) for text in texts])
        self.table.display(_COLUMNS, rows)
        if not objection:
            self.table.display_selection([0])
            self._adopt(best)

    def _end(self) -> None:
        if not self._trials:
            self.summary.setText("There is no ranking.")

    def _adopt_selected(self) -> None:
        for number in self.table.selected_rows:
            self._adopt(self._trials[number])

    def _adopt(self, trial: Trial) -> None:
        self._document.edit("Adopt tuned settings", lambda contents: with_tuned_settings(contents, trial.recipe))
