"""Which of a mask's objects were found. An object matches another if their Jaccard is over a half."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...core.labels.pieces import AT_BORDER, FIRST, Pieces, connected, overlaps
from ...core.runtime.arrays import CountMatrix, Counts, Flags, Ids
from ...core.scoring.meaning import TruthClass
from ...core.scoring.metrics import Detection, Score
from ..segment.frame import Frame
from .finding import Objects, drawn_region, objects_of, outer_parts, rules_of

UNNUMBERED = "the mask does not number its objects, so those that touch count as one"


@dataclass(frozen=True, eq=False)
class Matches:
    """By the mask's values, so that a set can still decide what those mean."""

    found: CountMatrix  # (parts, values)
    claimed: Counts  # the objects of each part that can be judged
    actual: CountMatrix  # (1, values)
    is_numbered: bool

    def added_to(self, score: Score) -> Score:
        rows = []
        for row in score.rows:
            labels, members = [label for label in row.labels if label < len(self.claimed)], list(row.truth.members)
            found = int(self.found[labels][:, members].sum())
            missed, false = int(self.actual[0, members].sum()) - found, int(self.claimed[labels].sum()) - found
            rows.append(replace(row, detection=Detection(found, missed, false)) if row.is_object else row)
        return replace(score, rows=tuple(rows))


@dataclass(frozen=True, eq=False)
class _TrueObjects:
    pieces: Pieces
    values: Counts  # the mask's value that each stands under
    counts: Flags  # whether each is to be found


class Matcher:
    """`add` the objects of each part, and then read `matches`."""

    def __init__(self, frame: Frame) -> None:
        assert frame.truth and frame.score
        self._frame, self._truth, self._score = frame, frame.truth, frame.score
        self._found = np.zeros((len(frame.parts), len(frame.truth.values)), np.int64)
        self._claimed = np.zeros(len(frame.parts), np.int64)
        self._of_wholes: dict[int, int] = {}

    def _flags(self, classes: Sequence[TruthClass]) -> Flags:
        flags = np.isin(np.arange(256), [member for each in classes for member in each.members])[self._truth.raster]
        return flags if self._frame.counted.valid is None else flags & self._frame.counted.valid

    def _ids(self, own: TruthClass, inners: Sequence[TruthClass]) -> Ids:
        flags, numbers = self._flags([own, *inners]), self._truth.numbers
        if inners or own.background or not (numbers or own.instances):
            return connected(flags)
        return np.where(flags, (numbers() if numbers else self._truth.raster.astype(np.int32)) + 1, np.int32(0))

    def _true_objects(self, holder: TruthClass | None = None, inners: Sequence[TruthClass] = ()) -> _TrueObjects:
        """Those of the `holder` include the `inners`, as its own objects do."""
        raster, ids = self._truth.raster, np.zeros(self._truth.raster.shape, np.int32)
        for own in self._frame.truth_classes:
            if not own.ignored and own not in inners:
                found = self._ids(own, inners if own == holder else ())
                np.add(found, ids.max(), out=ids, where=found > 0)
        pieces = Pieces.of(ids, self._frame.picture.pixels, drawn_region(self._frame))
        values, counts = raster.ravel()[pieces.tallies[:, FIRST]].astype(np.int64), pieces.pixels > 0
        if holder:
            is_whole = np.bincount(ids[self._flags([holder])], minlength=len(values)) > 0
            counts &= is_whole | ~np.isin(values, [member for each in inners for member in each.members])
            values[is_whole] = holder.members[0]
        if not rules_of(self._frame).border:
            counts &= pieces.tallies[:, AT_BORDER] == 0
        return _TrueObjects(pieces, values, counts)

    @cached_property
    def _plain(self) -> _TrueObjects:
        return self._true_objects()

    def _true_objects_for(self, part: int) -> _TrueObjects:
        classes = {label: row.truth for row in self._score.objects for label in row.labels}
        holder = classes.get(part)
        held = (classes.get(inner) for inner, outer in outer_parts(self._frame).items() if outer == part)
        inners = [each for each in held if each and each != holder]
        if not (holder and inners):
            return self._plain
        wholes = self._true_objects(holder, inners)
        self._of_wholes |= dict.fromkeys(holder.members, 0)
        self._of_wholes[holder.members[0]] = int((wholes.values[wholes.counts] == holder.members[0]).sum())
        return wholes

    def add(self, objects: Objects) -> None:
        true = self._true_objects_for(objects.part)
        own_ids, true_ids, shared = overlaps(objects.pieces.ids, true.pieces.ids)
        # Ignored pixels belong to no true object, and count nowhere.
        scored = np.bincount(own_ids, shared * (true_ids > 0), len(objects.numbers))
        is_judged = (objects.numbers > 0) & (2 * scored > objects.pieces.pixels)
        union = scored[own_ids] + true.pieces.pixels[true_ids] - shared
        matched = true_ids[is_judged[own_ids] & (true_ids > 0) & (2 * shared > union)]
        wanted = matched[true.counts[matched]]
        self._found[objects.part] = np.bincount(true.values[wanted], minlength=self._found.shape[1])
        self._claimed[objects.part] = is_judged.sum() - (len(matched) - len(wanted))

    @property
    def matches(self) -> Matches:
        actual = np.bincount(self._plain.values[self._plain.counts], minlength=self._found.shape[1])
        actual[list(self._of_wholes)] = list(self._of_wholes.values())
        is_numbered = bool(self._truth.numbers) or any(each.instances for each in self._frame.truth_classes)
        return Matches(self._found, self._claimed, actual[None], is_numbered)


def detection_of(frame: Frame, part: int) -> tuple[Detection | None, bool]:
    """For the mask's class that this part stands for, and whether the mask numbers its objects."""
    row = frame.score.match[part] if frame.score else -1
    if not (frame.score and row >= 0 and frame.score.rows[row].is_object):
        return None, False
    matcher = Matcher(frame)
    for label in frame.score.rows[row].labels:
        matcher.add(objects_of(frame, label))
    matches = matcher.matches
    return matches.added_to(frame.score).rows[row].detection, matches.is_numbered
