"""The project's table as columns and cells. Cells are made only for the rows in sight."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ...core.model.text import score_text, shown
from ...files.projects.contents import Measurements, Photo, Row
from ...jobs.batch.measurement import OK
from ...jobs.segment.result import CORRECTED
from ..widgets.table import Cell, Column, amount_text, share_text

STATUS = 1
_Value = tuple[str, float]  # as it is shown, and as it is sorted
_BLANK: _Value = "", -1


@dataclass(slots=True)
class Line:
    """A photo of the project, measured or not."""

    photo: Photo
    row: Row | None
    outdated: str = ""  # what has changed since
    is_missing: bool = False

    @property
    def status(self) -> str:
        if self.is_missing:
            return "the image is missing"
        if self.row is None:
            return "not measured"
        return f"outdated: {self.outdated}" if self.outdated else self.row.status

    @property
    def shown_status(self) -> str:
        if not (self.row and self.row.corrected and self.status == self.row.status):
            return self.status
        return f"{self.status}; {CORRECTED}" + ", but scored before" * self.row.scored


@dataclass(frozen=True)
class _Figure:
    column: Column
    value: Callable[[Row], _Value]


def _distance(row: Row) -> _Value:
    return _BLANK if row.distance is None else (f"{row.distance:.2f}", row.distance)


def _jaccard(row: Row) -> _Value:
    return (score_text(row.jaccard), -1 if row.jaccard is None else row.jaccard) if row.scored else _BLANK


def _share(number: int, row: Row) -> _Value:
    return share_text(row.shares[number]), row.shares[number] or 0


def _area(number: int, row: Row) -> _Value:
    area = row.areas[number]
    return _BLANK if area is None else (amount_text(area), area)


def _pixels(number: int, row: Row) -> _Value:
    return f"{row.pixels[number]:,}", row.pixels[number]


def _count(number: int, row: Row) -> _Value:
    return f"{row.counts[number]:,}", row.counts[number]


def _share_inside(number: int, row: Row) -> _Value:
    return share_text(row.shares_inside[number]), row.shares_inside[number] or 0


def _figures(table: Measurements) -> list[_Figure]:
    parts, unit, rules = list(enumerate(table.names)), table.unit, table.recipe.objects
    inside = enumerate(f"{inner} % of ({rules.whole(outer)})" for inner, outer in rules.inside) if rules else ()
    counted = [*parts[1:], parts[0]] if table.recipe.classes else parts  # class 0 is mostly the background
    distance = Column("Distance", 11, True, "How far the pixels lie from the centroids; odd photos are high")
    learned = Column("Learned", 10, True, "Used in learning, and so left out of the held-out score")
    return [
        _Figure(distance, _distance),
        _Figure(Column("Jaccard", 10, True), _jaccard),
        _Figure(learned, lambda row: ("yes" if row.learned else "", row.learned)),
        *(_Figure(Column(title, 8, True), partial(_share_inside, number)) for number, title in inside),
        *(_Figure(Column(f"{name} count", 8, True), partial(_count, number)) for number, name in counted if rules),
        *(_Figure(Column(f"{name} %", 8, True), partial(_share, number)) for number, name in parts),
        *(_Figure(Column(f"{name} {unit}²", 10, True), partial(_area, number)) for number, name in parts if unit),
        *(_Figure(Column(f"{name} px", 10, True), partial(_pixels, number)) for number, name in parts),
        _Figure(Column("Pixels", 11, True), lambda row: (f"{sum(row.pixels):,}", sum(row.pixels))),
    ]


def _value(figure: _Figure, line: Line) -> _Value:
    return figure.value(line.row) if line.row and line.row.pixels else _BLANK


def _name(line: Line) -> str:
    """As in the CSV, unless the file has been renamed since."""
    name = shown(line.photo.path)
    return line.row.file if line.row and line.row.file.endswith(name) else name


def _urgency(line: Line) -> tuple[bool, bool, float]:
    """Rows without numbers, then those to check, and then by how odd their colours are."""
    row = line.row
    return not (row and row.pixels), line.status != OK, (row.distance or 0) if row else 0


class MeasurementRows(Sequence[Sequence[Cell]]):
    """The lines, sorted by the column at `place`."""

    def __init__(self, lines: Sequence[Line], table: Measurements | None, place: int, descending: bool) -> None:
        self._figures = _figures(table) if table else []
        self._cells: dict[int, list[Cell]] = {}
        status_width = min(36, 6 + max((len(line.shown_status) for line in lines), default=2))
        self.columns = [
            Column("File", 16),
            Column("Status", status_width, tip="A row that says “check” keeps its numbers, but they may be wrong"),
            *(figure.column for figure in self._figures),
        ]
        place = min(place, len(self.columns) - 1)
        self.lines = sorted(lines, key=partial(self._sort_key, place), reverse=descending)
        self.places = {line.photo.path: index for index, line in enumerate(self.lines)}
        # Qt's own indicator clips a title that is aligned right.
        sorted_by = self.columns[place]
        self.columns[place] = replace(sorted_by, title=f"{sorted_by.title} {'↓' if descending else '↑'}")

    def _sort_key(self, place: int, line: Line) -> Any:
        if place < STATUS:
            return _name(line).casefold()
        if place == STATUS:
            return _urgency(line)
        return _value(self._figures[place - STATUS - 1], line)[1]

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, number: Any) -> Any:
        if isinstance(number, slice):
            return [self[index] for index in range(len(self))[number]]
        if number not in self._cells:
            line = self.lines[number]
            tip, faded = "" if line.status == OK else line.status, bool(line.outdated)
            figures = (Cell(_value(figure, line)[0], tip=tip, faded=faded) for figure in self._figures)
            self._cells[number] = [Cell(_name(line), tip=tip), Cell(line.shown_status, tip=tip), *figures]
        return self._cells[number]
