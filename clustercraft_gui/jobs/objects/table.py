"""The table of objects: a matrix of numbers, which becomes text only as it is written."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.model.calibration import area_factor
from ...core.model.recipe import Recipe
from ...core.runtime.arrays import Matrix, Vector
from ...core.runtime.parallel import spans
from ...core.runtime.progress import report
from ...files.exports.tables import CsvValue, safe_text, write_rows
from .finding import SHAPE_COLUMNS, Objects

PIXEL_UNIT = "px"
_COLUMNS = (
    *("class", "object", "pixels", "area", "x", "y", "left", "top", "right", "bottom"),
    *(*SHAPE_COLUMNS, "red", "green", "blue", "border"),
)
_OF_INNER = ("count", "pixels", "area", "share")
# What a column holds goes by the last word of its heading.
_WHOLE = ("object", "pixels", "left", "top", "right", "bottom", "parent", "count")
_POWERS = {"area": 1.0, "perimeter": 0.5, "length": 0.5, "width": 0.5}  # of the factor for areas
_DIGITS = 8


def _headings(recipe: Recipe) -> list[str]:
    inners = [inner for inner, _ in recipe.objects.inside] if recipe.objects else []
    return [*_COLUMNS, *["parent"] * bool(inners), *(f"{name} {kind}" for name in inners for kind in _OF_INNER)]


def _kind(heading: str) -> str:
    return heading.rsplit(" ", 1)[-1]


def matrix_of(objects: Objects, recipe: Recipe) -> Matrix:
    """(objects, headings). The class is its number, and what does not apply is not a number."""
    columns = objects.columns() | objects.shape_columns() | {"class": np.full(len(objects), objects.part)}
    absent = np.full(len(objects), np.nan)
    return np.stack([columns.get(heading, absent) for heading in _headings(recipe)], axis=1)


def header(recipe: Recipe) -> list[CsvValue]:
    return [*(safe_text(heading) for heading in _headings(recipe)), "unit"]


def _numbers(values: Vector, is_whole: bool) -> list[CsvValue]:
    is_absent, values = np.isnan(values), np.nan_to_num(values)
    if is_whole:
        cells: list[CsvValue] = values.astype(np.int64).tolist()
    else:
        units = 10.0 ** (_DIGITS - 1 - np.floor(np.log10(values, out=np.zeros_like(values), where=values > 0))).clip(0)
        cells = (np.round(values * units) / units).tolist()
    return np.where(is_absent, None, np.array(cells, object)).tolist() if is_absent.any() else cells  # type: ignore[call-overload]


@dataclass(frozen=True, eq=False)
class ObjectTable:
    recipe: Recipe
    matrix: Matrix
    unit: str | None

    def in_unit(self, unit: str | None) -> ObjectTable:
        """An image without a calibration has no sizes among those that do."""
        if unit is None or unit == self.unit:
            return self
        factor = area_factor(self.unit, unit) if self.unit else np.nan
        powers = np.array([_POWERS.get(_kind(heading), 0) for heading in _headings(self.recipe)])
        return ObjectTable(self.recipe, self.matrix * factor**powers, unit)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """A column for each heading, in the type that suits it."""
        columns: dict[str, NDArray[Any]] = dict(zip(_headings(self.recipe), self.matrix.T.copy(), strict=True))
        columns |= {heading: columns[heading].astype(np.int64) for heading in _COLUMNS if heading in _WHOLE}
        names = np.array(self.recipe.part_names, object)
        return columns | {"class": names[columns["class"].astype(np.int64)], "border": columns["border"] > 0}

    def rows(self, *first: str) -> Iterator[Sequence[CsvValue]]:
        """Ready to be written, each after the cells that come `first`."""
        words = {"class": [safe_text(name) for name in self.recipe.part_names], "border": ["no", "yes"]}
        for rows in spans(len(self.matrix), 1000):
            report("Writing the objects", rows.start, len(self.matrix))
            block = self.matrix[rows]
            columns: list[Sequence[CsvValue]] = [[safe_text(text)] * len(block) for text in first]
            for heading, values in zip(_headings(self.recipe), block.T, strict=True):
                if heading in words:
                    columns.append([words[heading][number] for number in values.astype(np.int64).tolist()])
                else:
                    columns.append(_numbers(values, _kind(heading) in _WHOLE))
            yield from zip(*columns, [safe_text(self.unit or PIXEL_UNIT)] * len(block), strict=True)

    def write(self, path: Path) -> None:
        write_rows(path, header(self.recipe), self.rows(), [*self.recipe.part_names, self.unit or ""])
