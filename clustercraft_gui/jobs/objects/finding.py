"""The objects of one class or cluster, by the recipe's rules."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...core.labels.pieces import (
    AT_BORDER,
    BLUE,
    BOTTOM,
    GREEN,
    LEFT,
    PIXELS,
    RED,
    RIGHT,
    SUM_X,
    SUM_Y,
    TOP,
    Pieces,
    connected,
    main_partners,
    overlaps,
)
from ...core.labels.shapes import shapes
from ...core.labels.splitting import split
from ...core.model.calibration import Sizing
from ...core.model.object_rules import ObjectRules
from ...core.runtime.arrays import CountMatrix, Counts, Flags, Matrix, Vector
from ...core.runtime.progress import report
from ...core.scoring.ground_truth import is_background_name
from ..segment.frame import Frame

SHAPE_COLUMNS = ("perimeter", "length", "width", "circularity")
Columns = dict[str, Vector]


@dataclass(frozen=True, eq=False)
class Held:
    """What each object holds of an inner class."""

    counts: Counts
    pixels: Counts


@dataclass(frozen=True, eq=False)
class Objects:
    """They are numbered from 1, in the order of reading."""

    part: int
    pieces: Pieces
    ids: Counts  # the piece that each object is
    sizing: Sizing
    parents: Counts | None = None  # of an inner class: the number of the object that each lies in
    held: dict[str, Held] = field(default_factory=dict)  # of an outer class: by the inner one's name

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def numbers(self) -> Counts:
        """For each piece, its object's number; 0 if it was left out."""
        numbers = np.zeros(len(self.pieces.tallies), np.int64)
        numbers[self.ids] = np.arange(1, len(self) + 1)
        return numbers

    @cached_property
    def pixels(self) -> Counts:
        return self.pieces.pixels[self.ids]

    @cached_property
    def boxes(self) -> CountMatrix:
        """(objects, 4): left, top, right and bottom, which all belong to the box."""
        return self.pieces.tallies[self.ids, LEFT : BOTTOM + 1]

    @property
    def left_out(self) -> int:
        return len(self.pieces.in_reading_order) - len(self)

    @property
    def pixel_area(self) -> float:
        """1 without a scale, and not a number under one that does not fit the image."""
        return (self.sizing.pixel_area or math.nan) if self.sizing.unit else 1.0

    def columns(self, rows: Counts | slice = slice(None)) -> Columns:
        """All but the shapes, which take far longer."""
        tallies = self.pieces.tallies[self.ids[rows]]
        pixels = tallies[:, PIXELS]
        columns = {
            "object": self.numbers[self.ids[rows]],
            "pixels": pixels,
            "area": pixels * self.pixel_area,
            "x": tallies[:, SUM_X] / pixels,
            "y": tallies[:, SUM_Y] / pixels,
            "left": tallies[:, LEFT],
            "top": tallies[:, TOP],
            "right": tallies[:, RIGHT],
            "bottom": tallies[:, BOTTOM],
            "red": tallies[:, RED] / pixels,
            "green": tallies[:, GREEN] / pixels,
            "blue": tallies[:, BLUE] / pixels,
            "border": tallies[:, AT_BORDER],
        }
        if self.parents is not None:
            columns["parent"] = self.parents[rows]
        for name, held in self.held.items():
            columns[f"{name} count"], columns[f"{name} pixels"] = held.counts[rows], held.pixels[rows]
            columns[f"{name} area"] = held.pixels[rows] * self.pixel_area
            columns[f"{name} share"] = held.pixels[rows] / pixels
        return {name: values.astype(np.float64, copy=False) for name, values in columns.items()}

    @cached_property
    def _shapes(self) -> Matrix:
        return np.full((len(self), 3), np.nan)

    def shape_columns(self, rows: Counts | slice = slice(None)) -> Columns:
        """Each object's are measured once, when they are first asked for."""
        wanted = np.arange(len(self))[rows] if isinstance(rows, slice) else rows
        unknown = wanted[np.isnan(self._shapes[wanted, 0])]
        self._shapes[unknown] = shapes(self.pieces, self.ids[unknown], self.sizing.aspect)
        lengths = self._shapes[wanted]
        circularity = np.minimum(1, 4 * math.pi * self.pixels[rows] / lengths[:, 0] ** 2)
        return dict(zip(SHAPE_COLUMNS, (*(lengths * math.sqrt(self.pixel_area)).T, circularity), strict=True))


def rules_of(frame: Frame) -> ObjectRules:
    return (frame.recipe.objects or ObjectRules()).among([part.name for part in frame.parts])


def outer_parts(frame: Frame) -> dict[int, int]:
    """For each inner class's number, that of the class that it is measured inside."""
    numbers = {part.name: part.number for part in frame.parts}
    return {numbers[inner]: numbers[outer] for inner, outer in rules_of(frame).inside}


def drawn_region(frame: Frame) -> Flags | None:
    """Its edge cuts objects off. That of a cut-out's transparency does not."""
    return frame.counted.region.inside() if frame.counted.region else None


def _pieces(frame: Frame, outer: int, inners: list[int]) -> list[Pieces]:
    """Those of the outer part together with the inner ones, and then those of each inner one."""
    labelling, is_split = frame.labelling, rules_of(frame).split

    def find() -> list[Pieces]:
        report("Finding objects")
        valid, within = frame.counted.valid, drawn_region(frame)
        flags = [labelling.part_labels == part for part in (outer, *inners)]
        flags = flags if valid is None else [each & valid for each in flags]
        whole = np.logical_or.reduce(flags) if inners else flags[0]
        ids = [split(whole) if is_split else connected(whole), *map(connected, flags[1:])]
        return [Pieces.of(each, frame.picture.pixels, within) for each in ids]

    return frame.source.pieces.get((labelling.identity, outer, inners, is_split), find)


def _passing(pieces: Pieces, rules: ObjectRules) -> Flags:
    passes = (pieces.pixels >= rules.min_pixels) & (pieces.pixels <= (rules.max_pixels or math.inf))
    return np.asarray(passes if rules.border else passes & (pieces.tallies[:, AT_BORDER] == 0))


def _family(frame: Frame, outer: int) -> dict[int, Objects]:
    """The objects of a part, and of those that are measured inside it."""
    inners = [inner for inner, own in outer_parts(frame).items() if own == outer]
    wholes, *parts = _pieces(frame, outer, inners)
    covered, homes = [], []
    for pieces in parts:
        inner_ids, outer_ids, shared = overlaps(pieces.ids, wholes.ids)
        covered.append(np.bincount(outer_ids, shared * (inner_ids > 0), len(wholes.tallies)).astype(np.int64))
        # A piece that a split runs through goes to the side that has most of it.
        homes.append(main_partners(inner_ids, outer_ids, shared, len(pieces.tallies)))
    # A lesion on no leaf is not a leaf.
    is_kept = _passing(wholes, rules_of(frame)) & (wholes.pixels > sum(covered))
    holders = Objects(outer, wholes, wholes.in_reading_order[is_kept[wholes.in_reading_order]], frame.sizing)
    family = {outer: holders}
    for inner, pieces, home, pixels in zip(inners, parts, homes, covered, strict=True):
        ids = pieces.in_reading_order[is_kept[home[pieces.in_reading_order]]]
        parents = holders.numbers[home[ids]]
        family[inner] = Objects(inner, pieces, ids, frame.sizing, parents)
        counts = np.bincount(parents, minlength=len(holders) + 1)[1:]
        holders.held[frame.parts[inner].name] = Held(counts, pixels[holders.ids])
    return family


def likeliest_part(frame: Frame) -> int:
    """The one that most probably holds what the user wants to count: the largest that is not the backdrop."""
    if outers := outer_parts(frame):
        return next(iter(outers.values()))
    labels = frame.labelling.part_labels
    backdrop = np.bincount(np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])).argmax()
    return max(
        frame.parts,
        key=lambda part: (part.pixels > 0, not is_background_name(part.name), part.number != backdrop, part.pixels),
    ).number


def objects_of(frame: Frame, part: int) -> Objects:
    return _family(frame, outer_parts(frame).get(part, part))[part]


def all_objects(frame: Frame) -> Iterator[Objects]:
    """Part by part, since each holds a number for every pixel."""
    inners = outer_parts(frame)
    for part in frame.parts:
        if part.number not in inners:
            yield from _family(frame, part.number).values()
