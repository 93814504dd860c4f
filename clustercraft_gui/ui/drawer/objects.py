"""The table of the objects in view, and a histogram of their sizes."""

import math
from dataclasses import dataclass
from html import escape

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from ...core.runtime.arrays import Counts, Vector
from ...jobs.objects.finding import Objects
from ..canvas.objects import ShownObjects
from ..widgets.controls import ElidedLabel, column, row
from ..widgets.plot import add_marker, make_plot, whole_ticks
from ..widgets.table import Table, amount_text, share_text
from ..widgets.theme import Theme, tones
from ..workers import Worker
from .object_rows import ObjectRows

_WIDE_RANGE = 100  # from this ratio of the largest to the smallest, the axis is logarithmic


@dataclass(frozen=True, eq=False)
class _Sizes:
    counts: Counts
    edges: Vector  # on the axis
    is_logarithmic: bool
    pixel_area: float
    unit: str
    summary: str

    def place_of(self, pixels: int) -> float:
        return math.log10(pixels * self.pixel_area) if self.is_logarithmic else pixels * self.pixel_area


def _sizes(objects: Objects) -> _Sizes:
    pixel_area, unit = (
        objects.sizing.pixel_area or 1.0,
        f"{objects.sizing.unit}²" if objects.sizing.pixel_area else "px",
    )
    if not len(objects):
        return _Sizes(np.zeros(1, np.int64), np.array([0.0, 1.0]), False, pixel_area, unit, "")
    areas = objects.pixels * pixel_area
    is_logarithmic = bool(areas.max() >= _WIDE_RANGE * areas.min())
    bins = min(40, max(5, round(2 * math.sqrt(len(areas)))))
    ends = (areas.min() * 0.9, areas.max() * 1.1) if areas.min() == areas.max() else None
    counts, edges = np.histogram(np.log10(areas) if is_logarithmic else areas, bins, ends)
    words = [f"median area {amount_text(float(np.median(areas)))} {unit}"]
    words += [
        f"{name} {share_text(held.pixels.sum() / objects.pixels.sum())} of their area"
        for name, held in objects.held.items()
    ]
    return _Sizes(
        counts, edges.astype(np.float64), is_logarithmic, pixel_area, unit, "".join(f" · {each}" for each in words)
    )


class ObjectsPage(QWidget):
    def __init__(self, shown: ShownObjects, theme: Theme) -> None:
        super().__init__()
        self._shown, self._worker = shown, Worker(self)
        self._rows: ObjectRows | None = None
        self._sizes: _Sizes | None = None
        self.summary, self.table = ElidedLabel(""), Table("Objects")
        self.table.setHorizontalScrollMode(Table.ScrollMode.ScrollPerPixel)
        self.table.selected.connect(self._select_row)
        header = self.table.horizontalHeader()
        header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self._refresh)
        self.histogram = make_plot("The sizes of the objects", "Area", "Objects", theme)
        self.bars = pg.BarGraphItem(x0=[], x1=[], height=[], brush=tones().accent, pen=pg.mkPen(None))
        self.histogram.addItem(self.bars)
        self._marker = add_marker(self.histogram)
        self._marker.hide()
        layout = row(column(self.summary, self.table, spacing=4), self.histogram, margins=(12, 4), spacing=12)
        layout.setStretch(0, 5)
        layout.setStretch(1, 2)
        self.setLayout(layout)
        shown.changed.connect(self._refresh)
        shown.selection_changed.connect(self._show_selection)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        found, header = self._shown.found, self.table.horizontalHeader()
        if found is None or not self.isVisible():
            self._worker.cancel()
            self._rows = self._sizes = None
            self.table.display([], [])
            self.summary.setText("")
            self.bars.hide()
            self._marker.hide()
            return
        order = header.sortIndicatorSection(), header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        self.summary.setText(f"{found.summary} · sorting…")
        self._worker.replace(
            "Sorting",
            lambda: (ObjectRows(found.objects, *order), _sizes(found.objects)),
            lambda made: self._show(found.summary, *made),
        )

    def _show(self, summary: str, rows: ObjectRows, sizes: _Sizes) -> None:
        self._rows, self._sizes = rows, sizes
        self.summary.setText(summary + sizes.summary)
        self.table.display(rows.columns, rows)
        self.table.scrollToTop()
        gap = (sizes.edges[1] - sizes.edges[0]) * 0.05
        self.bars.setOpts(x0=sizes.edges[:-1] + gap, x1=sizes.edges[1:] - gap, height=sizes.counts)
        self.bars.show()
        whole_ticks(self.histogram, int(sizes.counts.max()), "left")
        self.histogram.getAxis("bottom").setLogMode(sizes.is_logarithmic)
        self.histogram.setLabel("bottom", escape(f"Area ({sizes.unit})"))
        self._show_selection()

    def _select_row(self) -> None:
        rows, found = self._rows, self._shown.found
        if rows is not None and found and rows.objects is found.objects:
            self._shown.select(next((int(rows.order[row]) + 1 for row in self.table.selected_rows), 0))
            self._shown.sought.emit()

    def _show_selection(self) -> None:
        rows, found, number = self._rows, self._shown.found, self._shown.selected
        if rows is not None and self._sizes and found and rows.objects is found.objects:
            self.table.display_selection(np.flatnonzero(rows.order == number - 1).tolist())
            self._marker.setVisible(number > 0)
            if number:
                self._marker.setValue(self._sizes.place_of(rows.objects.pixels[number - 1]))
