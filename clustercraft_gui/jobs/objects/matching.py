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


def reading_of(score: Score) -> set[object]:
    """All that matching takes from a score: what the mask's values mean, and the parts that stand for them."""
    return {
        (frozenset(row.truth.members), row.truth.background, row.truth.ignored, row.truth.instances, row.labels)
        for row in score.rows
        if row.truth.members
    }


@dataclass(frozen=True, eq=False)
class Matches:
    found: CountMatrix  # (parts, the mask's values)
    claimed: Counts  # the objects of each part that can be judged
    actual: CountMatrix  # (1, values)
    is_numbered: bool
    outers: dict[int, int]  # for each inner part
    reading: set[object]  # of the score that they were made with

    def added_to(self, score: Score) -> Score:
        rows = []
        for row in score.rows:
            # An outer part's objects include the inner one.
            labels = [own for own in row.labels if own < len(self.claimed) and self.outers.get(own) not in row.labels]
            members = list(row.truth.members)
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
    """`add` the objects of each part, and then read `matches`. A `score` says how else the mask is to be read."""

    def __init__(self, frame: Frame, score: Score | None = None) -> None:
        assert frame.truth and frame.score
        self._frame, self._truth, self._score = frame, frame.truth, score or frame.score
        self._classes = [row.truth for row in self._score.rows]
        self._found = np.zeros((len(frame.parts), len(frame.truth.values)), np.int64)
        self._claimed = np.zeros(len(frame.parts), np.int64)

    @cached_property
    def _numbers(self) -> Ids:
        return (self._truth.numbers() if self._truth.numbers else self._truth.raster.astype(np.int32)) + 1

    def _flags(self, classes: Sequence[TruthClass]) -> Flags:
        flags = np.isin(np.arange(256), [member for each in classes for member in each.members])[self._truth.raster]
        return flags if self._frame.counted.valid is None else flags & self._frame.counted.valid

    def _true_objects(self, holder: TruthClass | None = None, inners: Sequence[TruthClass] = ()) -> _TrueObjects:
        """Those of the `holder` include the `inners`, as its own objects do."""
        raster, ids, last = self._truth.raster, np.zeros(self._truth.raster.shape, np.int32), 0
        present = set(np.flatnonzero(np.bincount(raster.ravel())).tolist())
        for own in self._classes:
            held = inners if own == holder else ()
            if not own.ignored and own not in inners and (held or present.intersection(own.members)):
                flags = self._flags([own, *held])
                is_numbered = (self._truth.numbers or own.instances) and not (held or own.background)
                found = (self._numbers if is_numbered else connected(flags))[flags]
                ids[flags] = found + last
                last += int(found.max(initial=0))
        pieces = Pieces.of(ids, self._frame.picture.pixels, drawn_region(self._frame))
        values, counts = raster.ravel()[pieces.tallies[:, FIRST]].astype(np.int64), pieces.pixels > 0
        if holder:
            is_whole = np.bincount(ids[self._flags([holder])], minlength=len(values)) > 0
            counts &= is_whole | ~np.isin(values, [member for each in inners for member in each.members])
            values[is_whole] = holder.members[:1]
        if not rules_of(self._frame).border:
            counts &= pieces.tallies[:, AT_BORDER] == 0
        return _TrueObjects(pieces, values, counts)

    @cached_property
    def _families(self) -> dict[int, tuple[TruthClass, list[TruthClass]]]:
        """For each outer part, the mask's class that it stands for, and those of its inner parts."""
        classes = {label: row.truth for row in self._score.objects for label in row.labels}
        families: dict[int, tuple[TruthClass, list[TruthClass]]] = {}
        for inner, outer in outer_parts(self._frame).items():
            if inner in classes and outer in classes and classes[inner] != classes[outer]:
                families.setdefault(outer, (classes[outer], []))[1].append(classes[inner])
        return families

    @cached_property
    def _wholes(self) -> dict[int, _TrueObjects]:
        return {outer: self._true_objects(*family) for outer, family in self._families.items()}

    @cached_property
    def _plain(self) -> _TrueObjects:
        plain = self._true_objects()
        for outer, (_, inners) in self._families.items() if not rules_of(self._frame).border else ():
            # What lies in a whole at the border is left out with it.
            wholes = self._wholes[outer].pieces
            is_cut_off = wholes.tallies[wholes.ids.ravel()[plain.pieces.tallies[:, FIRST]], AT_BORDER] > 0
            plain.counts[is_cut_off & np.isin(plain.values, [own for each in inners for own in each.members])] = False
        return plain

    def add(self, objects: Objects) -> None:
        true = self._wholes.get(objects.part, self._plain)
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
        for outer, (holder, _) in self._families.items():
            wholes, members = self._wholes[outer], list(holder.members)
            actual[members] = np.bincount(wholes.values[wholes.counts], minlength=len(actual))[members]
        is_numbered = bool(self._truth.numbers) or any(each.instances for each in self._classes)
        outers, reading = outer_parts(self._frame), reading_of(self._score)
        return Matches(self._found, self._claimed, actual[None], is_numbered, outers, reading)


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
