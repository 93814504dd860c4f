"""A light table of text, swatches and tick boxes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QDateTime,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from ...core.model.colours import Colour
from .controls import plain_tip, swatch
from .theme import icon, tones

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_ROLE = Qt.ItemDataRole
# Qt asks for several roles of every cell in every frame, and plain integers compare fastest.
_TEXT, _ICON, _EDIT, _TIP, _ALIGN, _TICK, _SPOKEN, _INK = map(
    int,
    (
        *(_ROLE.DisplayRole, _ROLE.DecorationRole, _ROLE.EditRole, _ROLE.ToolTipRole),
        *(_ROLE.TextAlignmentRole, _ROLE.CheckStateRole, _ROLE.AccessibleDescriptionRole, _ROLE.ForegroundRole),
    ),
)
_LEFT, _RIGHT = (
    int(side | Qt.AlignmentFlag.AlignVCenter) for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
)
_PLAIN = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_TICKABLE, _EDITABLE = _PLAIN | Qt.ItemFlag.ItemIsUserCheckable, _PLAIN | Qt.ItemFlag.ItemIsEditable


@dataclass(frozen=True)
class Column:
    title: str
    digits: int = 0  # its width; 0 takes the room that is left
    right: bool = False
    tip: str = ""


@dataclass(frozen=True)
class Cell:
    text: str = ""
    colour: Colour | None = None
    ticked: bool | None = None
    editable: bool = False
    tip: str = ""
    icon: str = ""
    faded: bool = False


def share_text(share: float | None) -> str:
    return "–" if share is None else "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def amount_text(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"


def time_text(seconds: float) -> str:
    return QDateTime.fromSecsSinceEpoch(int(seconds)).toString("d MMM, hh:mm")


def rows_selected(view: QAbstractItemView) -> list[int]:
    spans = (range(span.top(), span.bottom() + 1) for span in view.selectionModel().selection().toList())
    return sorted(set(chain.from_iterable(spans)))


def select_rows(view: QAbstractItemView, rows: Sequence[int]) -> None:
    """The rows must be in order. They go in as runs, since Qt is slow with thousands of single ones."""
    model, selection, flag = view.model(), QItemSelection(), QItemSelectionModel.SelectionFlag
    for _, run in groupby(enumerate(rows), lambda pair: pair[1] - pair[0]):
        pairs = list(run)
        selection.select(model.index(pairs[0][1], 0), model.index(pairs[-1][1], 0))
    view.selectionModel().select(selection, flag.ClearAndSelect | flag.Rows)


class _Model(QAbstractTableModel):
    edited = Signal(int, int, object)

    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.columns: Sequence[Column] = ()
        self.rows: Sequence[Sequence[Cell]] = ()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _TEXT) -> Any:
        if (
            role not in (_TEXT, _TIP, _ALIGN)
            or orientation != Qt.Orientation.Horizontal
            or section >= len(self.columns)
        ):
            return None
        column = self.columns[section]
        return {_TEXT: column.title, _TIP: plain_tip(column.tip), _ALIGN: _RIGHT if column.right else _LEFT}[role]

    def data(self, index: Index, role: int = _TEXT) -> Any:
        if role == _ALIGN:
            return _RIGHT if self.columns[index.column()].right else _LEFT
        if role not in (_TEXT, _ICON, _EDIT, _TIP, _TICK, _SPOKEN, _INK):
            return None
        cell = self.rows[index.row()][index.column()]
        if role == _ICON:
            return icon(cell.icon) if cell.icon else cell.colour and swatch(cell.colour)
        if role == _INK:
            return QColor(tones().faint) if cell.faded else None
        if role == _TICK:
            return None if cell.ticked is None else 2 * cell.ticked
        if role == _TIP:
            return plain_tip(cell.tip or cell.text)
        return cell.tip if role == _SPOKEN else cell.text

    def flags(self, index: Index) -> Qt.ItemFlag:
        cell = self.rows[index.row()][index.column()] if index.isValid() else Cell()
        return _EDITABLE if cell.editable else _PLAIN if cell.ticked is None else _TICKABLE

    def setData(self, index: Index, value: Any, role: int = _EDIT) -> bool:
        cell = self.rows[index.row()][index.column()]
        self.edited.emit(index.row(), index.column(), not cell.ticked if role == _TICK else value)
        return True


class Table(QTableView):
    """With `most_rows` it is as tall as its rows, up to that many."""

    edited = Signal(int, int, object)  # row, column, and the new text or tick
    selected = Signal()  # by the user

    def __init__(self, name: str, most_rows: int = 0, *, several: bool = False) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self._most_rows, self._displaying = most_rows, False
        self._model = _Model(self)
        self._model.edited.connect(self.edited)
        self.setModel(self._model)
        self.setAccessibleName(name)
        self.setTabKeyNavigation(False)
        self.setIconSize(QSize(16, 16))
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.ExtendedSelection if several else self.SelectionMode.SingleSelection)
        self.setEditTriggers(self.EditTrigger.DoubleClicked | self.EditTrigger.EditKeyPressed)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setMinimumSectionSize(20)
        self.selectionModel().selectionChanged.connect(self._announce)

    def _announce(self) -> None:
        if not self._displaying:
            self.selected.emit()

    @property
    def rows(self) -> Sequence[Sequence[Cell]]:
        return self._model.rows

    @property
    def selected_rows(self) -> list[int]:
        return rows_selected(self)

    def display(self, columns: Sequence[Column], rows: Sequence[Sequence[Cell]]) -> None:
        model = self._model
        if columns == model.columns and len(rows) == len(model.rows):
            if rows != model.rows:
                model.rows = rows
                self.viewport().update()
            return
        scrolled = self.verticalScrollBar().value()
        model.beginResetModel()
        model.columns, model.rows = columns, rows
        model.endResetModel()
        header, metrics = self.horizontalHeader(), self.fontMetrics()
        for number, column in enumerate(columns):
            header.setSectionResizeMode(
                number, QHeaderView.ResizeMode.Fixed if column.digits else QHeaderView.ResizeMode.Stretch
            )
            if column.digits:
                widest = max(metrics.horizontalAdvance(text) for text in ("0" * column.digits, column.title))
                header.resizeSection(number, widest + 10)
        if self._most_rows:
            body = min(len(rows), self._most_rows) * self.verticalHeader().defaultSectionSize()
            self.setFixedHeight(body + header.sizeHint().height() + 4)
        self.verticalScrollBar().setValue(scrolled)

    def display_selection(self, rows: Collection[int]) -> None:
        wanted = sorted(row for row in rows if row < len(self.rows))
        if wanted == self.selected_rows:
            return
        self._displaying = True
        select_rows(self, wanted)
        self._displaying = False
        if wanted:
            self.scrollTo(self._model.index(wanted[0], 0))
