"""Runs the batch, and shows its table."""

from collections import deque
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from ...core.model.recipe import Recipe
from ...core.model.text import shown
from ...files.access import ForeignFileError
from ...files.exports.names import BATCH_MARKER, MEASUREMENTS
from ...jobs import batch
from ...jobs.batch import OK, Batch, Measurement
from ..document import Document
from ..opening import Loader
from ..widgets import dialogs
from ..widgets.controls import ElidedLabel, action, button, column, row
from ..widgets.desktop import reveal
from ..widgets.table import Cell, Column, Table, amount_text, score_text, share_text

_STATUS = 1
_Entry = tuple[Measurement, list[Cell], list[float | str]]  # with its cells and their sort keys


def _columns(recipe: Recipe, unit: str | None) -> list[Column]:
    names = batch.part_names(recipe)
    return [
        Column("File", 16),
        Column("Status", 8, tip="A row that says “check” keeps its numbers, but they may be wrong"),
        Column("Distance", 11, True, "How far the colours lie from the recipe's; odd photos are high"),
        Column("Jaccard", 10, True),
        Column("Learned", 10, True, "Used in learning, and so left out of the held-out score"),
        *(Column(f"{name} %", 8, True) for name in names),
        *(Column(f"{name} {unit}²", 10, True) for name in names if unit),
        *(Column(f"{name} px", 10, True) for name in names),
        Column("Pixels", 11, True),
    ]


def _entry(measured: Measurement, recipe: Recipe, unit: str | None) -> _Entry:
    distance, jaccard, parts = measured.distance, measured.jaccard, batch.all_parts(measured, recipe)
    urgency = 2 if not measured.parts else 0 if measured.status == OK else 1
    sizes: list[tuple[str, float | str]] = [
        *((share_text(part.share), part.share or 0) for part in parts),
        *(("", -1) if part.area is None else (amount_text(part.area), part.area) for part in parts if unit),
        *((f"{pixels:,}", pixels) for pixels in (*(part.pixels for part in parts), measured.pixels)),
    ]
    pairs: list[tuple[str, float | str]] = [
        (measured.file, measured.file.casefold()),
        (measured.status, 1e6 * urgency + (distance or 0)),
        ("", -1) if distance is None else (f"{distance:.2f}", distance),
        (score_text(jaccard) if measured.score else "", -1 if jaccard is None else jaccard),
        ("yes" * measured.learned, measured.learned),
        *(sizes if measured.parts else [("", -1)] * len(sizes)),
    ]
    return (
        measured,
        [Cell(text, tip=measured.status if urgency else "") for text, _ in pairs],
        [key for _, key in pairs],
    )


class MeasurementsPage(QWidget):
    started = Signal()

    def __init__(self, document: Document, loader: Loader, parent: QWidget) -> None:
        super().__init__(parent)
        self._document, self._loader = document, loader
        self._entries: list[_Entry] = []
        self._arrived: deque[_Entry] = deque()
        self._columns: list[Column] = []
        self._kept: list[Path] = []  # where a cancelled run put what it had finished
        self._folder, self._running, self._verdict = Path(), False, ""
        self.batch: Batch | None = None
        self.measure = action(
            parent, "Measure &All…", self._measure, "Ctrl+R", tip="Measure every image, and write a table and labels"
        )
        self.overlays = QAction("Write &Overlays Too", parent, checkable=True)
        self.open_csv = action(self, "Open CSV", lambda: self._reveal(self._folder / MEASUREMENTS))
        self.open_folder = action(self, "Show folder", lambda: self._reveal(self._folder))
        self.summary, self.table = ElidedLabel(""), Table("Measurements")
        header = self.table.horizontalHeader()
        header.setSortIndicator(_STATUS, Qt.SortOrder.DescendingOrder)
        header.sortIndicatorChanged.connect(self._sort)
        header.sortIndicatorChanged.connect(lambda: self.table.scrollToTop())
        self.table.setHorizontalScrollMode(Table.ScrollMode.ScrollPerPixel)
        self.table.selected.connect(self._open_selected)
        top = row(self.summary, button(self.open_folder), button(self.open_csv))
        self.setLayout(column(top, self.table, margins=(12, 4), spacing=4))
        self._timer = QTimer(self, interval=300)
        self._timer.timeout.connect(self._take_arrivals)
        for signal in (document.images_changed, document.opened, document.jobs.busy_changed):
            signal.connect(self._enable)
        document.recipe_changed.connect(self._show_verdict)
        self._enable()

    def _enable(self) -> None:
        self.measure.setEnabled(self._document.images is not None and not (self._running or self._document.is_learning))
        for each in (self.open_csv, self.open_folder):
            each.setEnabled(not self._running)

    def _reveal(self, path: Path) -> None:
        if not reveal(path):
            self._document.complain(f"No program is set up to open {path}.")

    def _measure(self) -> None:
        folder = dialogs.folder(self, "Choose a folder for the measurements")
        if folder is None:
            return
        earlier = f"The folder “{shown(folder)}” already holds measurements, labels and a recipe."
        if not (folder / BATCH_MARKER).exists() or dialogs.confirm(self, "Replace the earlier results?", earlier):
            self._start(folder, overwrite=False)

    def _start(self, folder: Path, overwrite: bool) -> None:
        document, recipe = self._document, self._document.recipe
        if document.images is None:
            return
        unit = recipe.scale.unit if recipe.scale else None
        self._columns, self._folder, self._running, self.batch = _columns(recipe, unit), folder, True, None
        self._entries, self._kept = [], []
        run = partial(
            batch.apply,
            recipe,
            document.images,
            folder,
            overlays=self.overlays.isChecked(),
            overwrite=overwrite,
            recipe_file=document.recipe_file,
            on_row=lambda measured: self._arrived.append(_entry(measured, recipe, unit)),
            on_kept=self._kept.append,
        )
        obstacles: list[ForeignFileError] = []

        def work() -> tuple[Batch, list[_Entry]] | None:
            try:
                finished = run()
            except ForeignFileError as error:
                obstacles.append(error)
                return None
            return finished, [_entry(measured, recipe, finished.unit) for measured in finished.rows]

        def ended() -> None:
            self._end()
            if obstacles:
                self.summary.setText("Nothing was measured.")
                detail = f"The first is {shown(obstacles[0].path)}: {obstacles[0].cause}."
                if dialogs.confirm(self, "Replace files that ClusterCraft did not write?", detail):
                    self._start(folder, overwrite=True)

        task = document.jobs.submit("Measuring images", work, self._finish)
        task.writes, task.ended = True, ended
        self._timer.start()
        self._take_arrivals()
        self._enable()
        self.started.emit()

    def _take_arrivals(self) -> None:
        while self._arrived:
            self._entries.append(self._arrived.popleft())
        self.summary.setText(f"Measuring… {len(self._entries)} done")
        self._sort()

    def _finish(self, outcome: tuple[Batch, list[_Entry]] | None) -> None:
        if outcome is None:
            return
        finished, self._entries = outcome
        self.batch, self._columns = finished, _columns(finished.recipe, finished.unit)
        self._arrived.clear()
        self._sort()
        self.table.scrollToTop()
        how = "with the frozen recipe" if finished.recipe.frozen else "each fitted alone"
        words = f"{finished.summary}, {how}."
        if total := finished.score:
            kind = "Held-out" if finished.recipe.learned_from and not total.best_match else f"Pooled ({total.basis})"
            words += f" {kind} Jaccard {score_text(total.jaccard)} on {len(finished.held_out)} images, {total.subject}."
        elif any(measured.score for measured in finished.rows):
            words += " Every mask was used in learning, so there is no held-out score."
        if finished.score_notes:
            self._document.conclude(f"Note: {'; '.join(finished.score_notes)}.")
        self._verdict = words
        self._show_verdict()

    def _show_verdict(self) -> None:
        if self.batch:
            stale = "The recipe has changed since this run. " * (self.batch.recipe != self._document.recipe)
            self.summary.setText(stale + self._verdict)

    def _end(self) -> None:
        self._timer.stop()
        self._running = False
        if self.batch is None:
            self._take_arrivals()
            kept = (
                f" They are in the folder “{shown(self._kept[0])}”; any earlier results are unchanged."
                if self._kept
                else ""
            )
            self._folder = self._kept[0] if self._kept else self._folder
            self.summary.setText(f"Stopped after {len(self._entries)} images.{kept}")
        self._enable()

    def _sort(self) -> None:
        header = self.table.horizontalHeader()
        place = min(header.sortIndicatorSection(), len(self._columns) - 1)
        self._entries.sort(
            key=lambda entry: entry[2][place], reverse=header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        )
        # Qt's own indicator clips a title that is aligned right.
        arrow, columns = (
            "↓" if header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder else "↑",
            list(self._columns),
        )
        if any(measured.status != OK for measured, _, _ in self._entries):
            columns[_STATUS] = replace(columns[_STATUS], digits=36)
        columns[place] = replace(columns[place], title=f"{columns[place].title} {arrow}")
        self.table.display(columns, [cells for _, cells, _ in self._entries])
        self.table.display_selection(
            [n for n, entry in enumerate(self._entries) if entry[0].path == self._document.path]
        )

    def _open_selected(self) -> None:
        for number in self.table.selected_rows:
            self._loader.flip(self._entries[number][0].path)
