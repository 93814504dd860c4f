"""Runs the batch, and shows the project's table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from ...core.model.text import count_of, printable, shown
from ...files.access import ForeignFileError
from ...files.exports.names import BATCH_MARKER, MEASUREMENTS, REPORT
from ...files.projects.contents import Contents, Measurements, Row
from ...files.projects.fingerprints import fingerprints_of
from ...jobs.batch import running
from ...jobs.batch.measurement import Measurement
from ...project.project import Project
from ...project.table import PAINTED_SINCE, photo_changes, recipe_has_changed, refuse_missing, row_of, table_of
from ..document import Document
from ..widgets import dialogs
from ..widgets.controls import ElidedLabel, action, button, column, row
from ..widgets.desktop import reveal
from ..widgets.table import Table
from .measurement_rows import STATUS, Line, MeasurementRows
from .row_follower import RowFollower

_LIVE_ROWS = 200  # while a batch runs; sorting thousands several times a second would stall the window


@dataclass
class _Run:
    """A batch under way. Its worker fills in the fields that have defaults."""

    project: Project
    contents: Contents
    folder: Path
    taught: Callable[[], Contents]
    rows: dict[int, Row] = field(default_factory=dict)
    kept: Path | None = None  # where a cancelled run put what it had finished
    obstacle: ForeignFileError | None = None

    def table(self, summary: str) -> Measurements:
        """Of the rows so far."""
        recipe, rows = self.contents.recipe, dict(self.rows)
        unit = recipe.scale.unit if recipe.scale else None
        return Measurements(recipe, self.kept or self.folder, tuple(recipe.part_names), unit, summary, len(rows), rows)

    def work(self, **options: Any) -> tuple[Measurements, tuple[str, ...]] | None:
        """The table, and notes on its score. None if other people's files are in the way."""
        self.contents = self.taught()
        recipe, album = self.contents.recipe, self.contents.album
        fingerprints = fingerprints_of(album.photos)
        refuse_missing(fingerprints)

        def add(measured: Measurement) -> None:
            photo = album.by_path[measured.path]
            self.rows[photo.number] = row_of(measured, recipe, photo, fingerprints)

        def keep(folder: Path) -> None:
            self.kept = folder

        try:
            finished = running.apply(recipe, album.images, self.folder, on_row=add, on_kept=keep, **options)
        except ForeignFileError as error:
            self.obstacle = error
            return None
        return table_of(finished, album, fingerprints), finished.score_notes


class MeasurementsPage(QWidget):
    started = Signal()  # there is a table to show
    emptied = Signal()
    chosen = Signal(list)  # the paths of the rows that the user has selected

    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self._document = document
        self._run: _Run | None = None
        self._shown: Measurements | None = None
        self._basis: object = None
        self._lines: list[Line] = []  # in the project's order
        self._rows = MeasurementRows([], None, STATUS, True)
        self._selected: list[Path] = []
        self._is_choosing = False
        self.measure = action(
            parent, "Measure &All…", self._measure, "Ctrl+R", tip="Measure every image, and write a table and labels"
        )
        self.overlays = QAction("Write &Overlays Too", parent, checkable=True)
        self.show_table = action(parent, "Show the &Table", self.started.emit, "Ctrl+T")
        self.open_report = action(self, "Open the Repor&t", lambda: self._reveal(REPORT), tip="Open it in your browser")
        self.open_csv = action(self, "Open CSV", lambda: self._reveal(MEASUREMENTS))
        self.open_folder = action(self, "Show folder", lambda: self._reveal(""))
        self.summary, self.table = ElidedLabel(""), Table("Measurements", several=True)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        header = self.table.horizontalHeader()
        header.setSortIndicator(STATUS, Qt.SortOrder.DescendingOrder)
        header.sortIndicatorChanged.connect(self._sort)
        header.sortIndicatorChanged.connect(lambda: self.table.scrollToTop())
        self.table.setHorizontalScrollMode(Table.ScrollMode.ScrollPerPixel)
        self.table.selected.connect(self._open_selected)
        top = row(
            self.summary, button(self.open_folder), button(self.open_csv), button(self.open_report, text="Open report")
        )
        self.setLayout(column(top, self.table, margins=(12, 4), spacing=4))
        self._follower = RowFollower(self, document)
        self._timer = QTimer(self, interval=300)
        self._timer.timeout.connect(self._refresh)
        document.project_changed.connect(self._refresh)
        document.jobs.busy_changed.connect(self._enable)
        self._enable()

    def _enable(self) -> None:
        document = self._document
        self.measure.setEnabled(document.images is not None and not (self._run or document.is_learning))
        self.show_table.setEnabled(self._shown is not None)
        for each in (self.open_report, self.open_csv, self.open_folder):
            each.setEnabled(self._shown is not None and self._shown is document.project.table)

    def _reveal(self, name: str) -> None:
        assert self._shown
        path = self._shown.folder / name
        if not path.exists():
            self._document.complain(f"{printable(str(path))} is no longer there. Measure again to write it anew.")
        elif not reveal(path):
            self._document.complain(f"No program is set up to open {printable(str(path))}.")

    def _measure(self) -> None:
        if self._document.project.missing_files:
            self._document.complain("Find or remove what is missing first, or its rows and label files would be lost.")
            return
        folder = dialogs.folder(self, "Choose a folder for the measurements")
        if folder is None:
            return
        earlier = f"The folder “{shown(folder)}” already holds measurements, labels and a recipe."
        if not (folder / BATCH_MARKER).exists() or dialogs.confirm(self, "Replace the earlier results?", earlier):
            self._start(folder, overwrite=False)

    def _start(self, folder: Path, overwrite: bool) -> None:
        document = self._document
        if document.images is None:
            return
        run = self._run = _Run(document.project, document.contents, folder, document.taught_contents())
        work = partial(
            run.work, overlays=self.overlays.isChecked(), overwrite=overwrite, recipe_file=run.project.recipe_file
        )
        task = document.jobs.submit("Measuring images", work, partial(self._finish, run))
        task.writes, task.ended = True, partial(self._end, run)
        self._timer.start()
        self._refresh()
        self.started.emit()

    def _finish(self, run: _Run, outcome: tuple[Measurements, tuple[str, ...]] | None) -> None:
        if outcome:
            table, notes = outcome
            self._document.workspace.set_table(run.project, table)
            if notes and run.project is self._document.project:
                self._document.conclude(f"Note: {'; '.join(notes)}.")

    def _end(self, run: _Run) -> None:
        document, self._run = self._document, None
        self._timer.stop()
        if run.kept:
            stopped = f"Stopped after {count_of(len(run.rows), 'image')}. They are in the folder “{shown(run.kept)}”."
            if run.project.table:
                document.conclude(f"{stopped} The earlier table stays.")
            else:
                document.workspace.set_table(run.project, run.table(stopped))
        self._refresh()
        document.files_may_have_changed.emit()
        self.table.scrollToTop()
        if run.obstacle and run.project is document.project:
            detail = f"The first is {shown(run.obstacle.path)}: {run.obstacle.cause}."
            if dialogs.confirm(self, "Replace files that ClusterCraft did not write?", detail):
                self._start(run.folder, overwrite=True)

    def _refresh(self) -> None:
        project, run, earlier = self._document.project, self._run, self._shown
        if run and run.project is project:
            table = self._shown = run.table(f"Measuring… {len(run.rows)} done")
            photos = [photo for photo in run.contents.album.photos if photo.number in table.rows]
            self._lines, self._basis = [Line(photo, table.rows[photo.number]) for photo in photos[-_LIVE_ROWS:]], None
            self.summary.setText(table.summary)
            self._sort()
        else:
            self._shown = project.table
            self._show_saved(project)
        self._enable()
        if self._shown and not earlier:
            self.started.emit()
        elif earlier and not self._shown:
            self.emptied.emit()

    def _show_saved(self, project: Project) -> None:
        table, album = project.table, project.contents.album
        if table is None:
            self._lines, self._basis = [], None
            self.table.display([], [])
            return
        is_stale = recipe_has_changed(table, project.contents.recipe)
        basis = table, album, project.fingerprints, project.missing, is_stale
        if basis == self._basis:
            return
        self._basis, changes = basis, photo_changes(table, album, project.fingerprints)
        for_all = "the recipe has changed" if is_stale else ""
        self._lines = [
            Line(photo, table.rows.get(photo.number), changes.get(photo.number, for_all), photo.path in project.missing)
            for photo in album.photos
        ]
        self._follower.follow([line.photo for line in self._lines if line.outdated == PAINTED_SINCE and not is_stale])
        self.summary.setText(_changes_since(table, self._lines) + table.summary)
        self._sort()

    def _sort(self) -> None:
        header, table = self.table.horizontalHeader(), self._shown
        if table:
            descending = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
            self._rows = MeasurementRows(self._lines, table, header.sortIndicatorSection(), descending)
            self.table.display(self._rows.columns, self._rows)
            self._show_selection()

    def select(self, paths: list[Path]) -> None:
        if not self._is_choosing:
            self._selected = paths
            self._show_selection()

    def _show_selection(self) -> None:
        if not self._is_choosing:
            places = self._rows.places
            self.table.display_selection([places[path] for path in self._selected if path in places])

    def _open_selected(self) -> None:
        """Shows the row that was clicked last. That must not undo the rest of the selection."""
        rows, clicked = self.table.selected_rows, self.table.currentIndex().row()
        self._selected = [self._rows.lines[row].photo.path for row in rows]
        self._is_choosing = True
        if len(rows) == 1 or clicked in rows:
            self._document.workspace.go_to(self._rows.lines[clicked if clicked in rows else rows[0]].photo.path)
        self.chosen.emit(self._selected)
        self._is_choosing = False


def _changes_since(table: Measurements, lines: Sequence[Line]) -> str:
    """What to say before the summary, if that is no longer of this project as it stands."""
    measured = [line for line in lines if line.row]
    counts = {
        "outdated": sum(bool(line.outdated) for line in measured),
        "not measured": len(lines) - len(measured),
        "removed": table.images - len(measured),
    }
    changes = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count > 0)
    return f"{changes}; measure again. Last run: " if changes else ""
