"""The objects as columns and cells. Cells are made only for the rows in sight."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...core.model.colours import to_hex
from ...jobs.objects.finding import SHAPE_COLUMNS, Objects
from ..widgets.table import Cell, Column, amount_text, share_text

_COLOUR = "green"  # of the three channels, it comes nearest to lightness
_BLOCK = 16  # rows that are made together


@dataclass(frozen=True)
class _Figure:
    key: str
    column: Column
    text: Callable[[float], str]


def _whole(value: float) -> str:
    return f"{value:,.0f}"


def _figures(objects: Objects) -> list[_Figure]:
    unit = objects.sizing.unit
    real = amount_text if unit else "{:,.1f}".format
    figures = [
        _Figure("object", Column("No.", max(5, len(f"{len(objects):,}")), True), _whole),
        _Figure("area", Column(f"Area {unit}²" if unit else "Area px", 10, True), amount_text if unit else _whole),
    ]
    if objects.parents is not None:
        figures.append(_Figure("parent", Column("Inside no.", 10, True, "The object that it lies in"), _whole))
    for name in objects.held:
        figures += [
            _Figure(f"{name} share", Column(f"{name} share", 8, True, f"How much of its area is {name}"), share_text),
            _Figure(f"{name} count", Column(f"{name} count", 8, True), _whole),
        ]
    return [
        *figures,
        *(
            _Figure(key, Column(f"{key.title()} {unit or 'px'}", 9, True), real)
            for key in ("length", "width", "perimeter")
        ),
        _Figure("circularity", Column("Circularity", 10, True, "1 for a disc, and near 0 for a line"), "{:.2f}".format),
        *(_Figure(key, Column(key, 7, True, "Of its centre, in pixels"), "{:.1f}".format) for key in "xy"),
        _Figure(
            "border",
            Column("Border", 8, True, "It touches the border, and may be cut off"),
            lambda at: "yes" * bool(at),
        ),
        _Figure(_COLOUR, Column("Colour", 12), str),
    ]


class ObjectRows(Sequence[Sequence[Cell]]):
    """The objects, sorted by the column at `place`. Making this is slow where there are very many."""

    def __init__(self, objects: Objects, place: int, descending: bool) -> None:
        self.objects, self._figures = objects, _figures(objects)
        self._cells: dict[int, list[Cell]] = {}
        place = min(place, len(self._figures) - 1)
        key, sorted_by = self._figures[place].key, self._figures[place].column
        values = (objects.shape_columns() if key in SHAPE_COLUMNS else objects.columns())[key]
        self.order = np.argsort(-values if descending else values, kind="stable")  # the place of each row's object
        self.columns = [figure.column for figure in self._figures]
        self.columns[place] = replace(sorted_by, title=f"{sorted_by.title} {'↓' if descending else '↑'}")

    def __len__(self) -> int:
        return len(self.order)

    def _make(self, first: int) -> None:
        places = self.order[first : first + _BLOCK]
        columns = self.objects.columns(places) | self.objects.shape_columns(places)
        for row, values in enumerate(zip(*(own.tolist() for own in columns.values()), strict=True), first):
            own = dict(zip(columns, values, strict=True))
            colour = to_hex([own["red"], own["green"], own["blue"]])
            cells = (Cell("" if math.isnan(own[each.key]) else each.text(own[each.key])) for each in self._figures[:-1])
            self._cells[row] = [*cells, Cell(colour, colour)]

    def __getitem__(self, row: Any) -> Any:
        if not 0 <= row < len(self):
            raise IndexError(row)
        if row not in self._cells:
            self._make(row - row % _BLOCK)
        return self._cells[row]
