"""The bands of a file that has more than an ordinary photo's colours. They are numbered from 1, as users know them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..runtime.arrays import Flags, in_both
from ..runtime.errors import FileError
from ..runtime.parallel import in_parallel, strips
from .band_numbers import named_bands


@dataclass(frozen=True, eq=False)
class Bands:
    values: NDArray[Any]  # (height, width, bands), at their full depth
    shown: tuple[int, ...]  # as red, green and blue
    no_data: float | None = None  # the value that stands for none
    present: Flags | None = None  # False where the file's own mask or transparency hides a pixel

    @property
    def numbers(self) -> range:
        return range(1, self.values.shape[2] + 1)

    def showing_data(self) -> Bands:
        """If a band that is shown is empty, the first that are not are shown instead."""
        if len(self.not_empty(self.shown)) == len(self.shown):
            return self
        return replace(self, shown=tuple(self.not_empty(self.numbers) * 3)[: len(self.shown)] or self.shown)

    def note_on_others(self) -> list[str]:
        others = [number for number in self.numbers if number not in self.shown]
        return [f"{named_bands(others)} of {len(self.numbers)} not used"] if others else []

    def strips(self) -> list[slice]:
        return strips(self.values.shape, (1 << 19) // len(self.numbers))

    def check(self, numbers: Sequence[int]) -> None:
        if max(numbers) > len(self.numbers):
            raise FileError(f"There is no band {max(numbers)}: the image has {len(self.numbers)}.")

    def pick(self, numbers: Sequence[int], rows: slice = slice(None)) -> NDArray[Any]:
        """(rows, width, these bands)"""
        self.check(numbers)
        return (
            self.values[rows] if list(numbers) == list(self.numbers) else self.values[rows][..., np.array(numbers) - 1]
        )

    @property
    def _can_have_gaps(self) -> bool:
        return self.no_data is not None or self.values.dtype.kind == "f"

    def _missing(self, numbers: Sequence[int], rows: slice) -> NDArray[np.bool_]:
        """(rows, width, these bands): which values are no measurement."""
        values, no_data = self.pick(numbers, rows), self.no_data
        missing = np.asarray(~np.isfinite(values))
        if no_data is None:
            return missing
        with np.errstate(over="ignore", invalid="ignore"):
            if no_data == 0 or values.itemsize == 1:  # the value is then also an ordinary level of one band
                missing |= (self.values[rows] == no_data).all(axis=2, keepdims=True)
            elif abs(no_data) > 1e30:  # the lowest float is often written with too few digits
                missing |= values * np.sign(no_data) > 0.999 * abs(no_data)
            else:
                missing |= values == no_data
        return missing

    def not_empty(self, numbers: Sequence[int]) -> list[int]:
        """Those of the bands that have any data. A sensor's broken bands are often stored with none."""
        self.check(numbers)
        empty = list(numbers) if self._can_have_gaps else []
        for rows in self.strips():
            if empty:
                empty = list(compress(empty, np.ravel(self._missing(empty, rows).all(axis=(0, 1)))))
        return [number for number in numbers if number not in empty]

    def with_data(self, numbers: Sequence[int]) -> Flags | None:
        """The pixels at which all of these bands have data, or None if that is every pixel."""
        if not self._can_have_gaps:
            return self.present
        complete = in_parallel(lambda rows: np.asarray(~self._missing(numbers, rows).any(axis=2)), self.strips())
        return in_both(np.concatenate(complete), self.present)
