"""The small pictures in a batch's report."""

import threading
from dataclasses import dataclass

from ...core.drawing.styles import View
from ...core.model.recipe import Levels
from ...core.runtime.errors import FileError
from ...core.runtime.parallel import in_parallel
from ...core.scoring.ground_truth import ValueSet
from ...files.exports.images import jpeg_address
from ...files.sets.image_set import ImageSet
from ..segment.draw import Sampling, draw_errors, draw_frame, draw_photo
from ..segment.result import Result
from .batch import Batch
from .measurement import Measurement, result_for, uncorrected

_SIDE = 480
_MOST_TO_CHECK, _MOST_WORST = 24, 6


class Gallery:
    """The overlays of the first rows to check, whichever order they are finished in."""

    def __init__(self) -> None:
        self.pictures: dict[int, str] = {}
        self._lock = threading.Lock()

    def add(self, index: int, result: Result) -> None:
        with self._lock:
            if len(self.pictures) == _MOST_TO_CHECK and index > max(self.pictures):
                return
        overlay = draw_frame(uncorrected(result), View("overlay", 0.5), Sampling.reduced(result.picture, _SIDE))
        address = jpeg_address(overlay)
        with self._lock:
            self.pictures = dict(sorted([*self.pictures.items(), (index, address)])[:_MOST_TO_CHECK])


@dataclass(frozen=True)
class Worst:
    row: Measurement
    photo: str
    errors: str


def _badness(row: Measurement) -> tuple[float, int]:
    """An empty mask has no Jaccard, yet all that was found on it is wrong."""
    assert row.score
    wrong = sum(own.union - own.intersection for own in row.score.rows if own.is_object)
    return (float(bool(wrong)) if row.jaccard is None else 1 - row.jaccard), wrong


def worst_images(batch: Batch, found: ImageSet, levels: Levels | None) -> list[Worst]:
    """Only the whole set says which they are, so they are segmented once more."""
    values = ValueSet(row.values for row in batch.rows)

    def drawn(row: Measurement) -> Worst | None:
        try:
            result = uncorrected(result_for(row.path, found, batch.recipe, levels)[0])
        except FileError:
            return None
        if not (row.score and result.truth and result.truth.values == row.values):
            return None  # its files have changed meanwhile
        sampling = Sampling.reduced(result.picture, _SIDE)
        errors = draw_errors(result, row.score, values.columns_of(row.values), sampling)
        return Worst(row, jpeg_address(draw_photo(sampling, result)), jpeg_address(errors))

    rows = sorted((row for row in batch.held_out if _badness(row)[1]), key=_badness, reverse=True)
    return [worst for worst in in_parallel(drawn, rows[:_MOST_WORST]) if worst]
