"""The Jaccard coefficient and its relatives, from counts of label against ground-truth value."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from statistics import fmean

import numpy as np

from ..model.colours import distinct_colour, is_grey
from ..model.recipe import NONE, OTHER, PixelClass
from ..runtime.arrays import CountMatrix, Counts
from .ground_truth import is_background_name
from .matching import UNMATCHED, best_match, one_to_one
from .meaning import TruthClass


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None


@dataclass(frozen=True)
class Detection:
    """The mask's objects that were found and missed, and our objects that match none."""

    found: int
    missed: int
    false: int

    def __str__(self) -> str:
        return f"{self.found:,} found, {self.missed:,} missed, {self.false:,} false"


@dataclass(frozen=True)
class ClassScore:
    truth: TruthClass
    labels: tuple[int, ...]  # the clusters, or the user's classes, that stand for it
    intersection: int
    predicted: int
    actual: int
    counted: bool = True  # in the total that shares are of
    detection: Detection | None = None  # where objects were counted

    @property
    def is_object(self) -> bool:
        return self.truth.is_object

    @property
    def union(self) -> int:
        return self.predicted + self.actual - self.intersection

    @property
    def jaccard(self) -> float | None:
        return _ratio(self.intersection, self.union)

    @property
    def dice(self) -> float | None:
        return _ratio(2 * self.intersection, self.predicted + self.actual)

    @property
    def precision(self) -> float | None:
        return _ratio(self.intersection, self.predicted)

    @property
    def recall(self) -> float | None:
        return _ratio(self.intersection, self.actual)


@dataclass(frozen=True)
class Score:
    rows: tuple[ClassScore, ...]  # one for each class of the ground truth
    match: tuple[int, ...]  # each label's row, or UNMATCHED
    best_match: bool  # chosen with the mask, rather than the user's own classes
    taken_for_background: tuple[str, ...] = ()  # the user's classes that were paired with it unasked

    @property
    def objects(self) -> list[ClassScore]:
        return [row for row in self.rows if row.is_object and row.actual]

    def mean(self, measure: str) -> float | None:
        """The mean of `jaccard`, `dice`, `precision` or `recall` over the object classes."""
        values = [value for row in self.objects if (value := getattr(row, measure)) is not None]
        return fmean(values) if values else None

    @property
    def jaccard(self) -> float | None:
        return self.mean("jaccard")

    @property
    def intersection(self) -> int:
        return sum(row.intersection for row in self.objects)

    @property
    def union(self) -> int:
        return sum(row.union for row in self.objects)

    def shares(self, row: ClassScore) -> tuple[float | None, float | None]:
        """The measured and the true share of a class, among the scored pixels that are in the total."""
        scored, outside = sum(each.actual for each in self.rows), [each for each in self.rows if not each.counted]
        if not row.counted:
            return None, None
        measured, true = scored - sum(each.predicted for each in outside), scored - sum(each.actual for each in outside)
        return _ratio(row.predicted, measured), _ratio(row.actual, true)

    @property
    def title(self) -> str:
        return "Mean Jaccard" if len(self.objects) > 1 else "Jaccard"

    @property
    def basis(self) -> str:
        return "best match" if self.best_match else "your classes"

    @property
    def subject(self) -> str:
        """What the headline scores, as in "object: black"."""
        words = [row.truth.word for row in self.objects]
        return f"objects: {_listed(words)}" if len(words) > 1 else f"object: {words[0] if words else 'none'}"

    @property
    def notes(self) -> list[str]:
        if not self.objects:
            return ["the Jaccard is undefined: the ground truth has no object pixels"]
        notes = []
        if missed := [row.truth.name for row in self.objects if not row.labels]:
            cause = "k is too small to give a cluster to" if self.best_match else "none of your classes pairs with"
            notes.append(f"{cause} {_listed(missed)}, scored 0")
        for name in self.taken_for_background:
            background = next(row.truth.word for row in self.rows if row.truth.background)
            notes.append(f"your class “{name}” pairs with the mask's background ({background}), so it is not scored")
        return notes


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= 3 else f"{len(names)} classes"


def _by_class(overlap: CountMatrix, classes: Sequence[TruthClass]) -> CountMatrix:
    merged = np.zeros((len(overlap), len(classes)), np.int64)
    for column, truth_class in enumerate(classes):
        if not truth_class.ignored:
            merged[:, column] = overlap[:, list(truth_class.members)].sum(axis=1)
    return merged


def _background(classes: Sequence[TruthClass]) -> int | None:
    return next((column for column, truth_class in enumerate(classes) if truth_class.background), None)


def _pair(overlap: CountMatrix, own: Sequence[PixelClass], classes: Sequence[TruthClass]) -> Counts:
    """As the user paired them, else by name, else one to one by overlap; the rest is background."""
    match, undecided = np.full(len(own), UNMATCHED), []
    known = {NONE}.union(*(truth_class.aliases for truth_class in classes))
    for row, pixel_class in enumerate(own):
        for column, truth_class in enumerate(classes):
            by_name = pixel_class.truth not in known and pixel_class.name.casefold() == truth_class.name.casefold()
            # A learned class is named after its value, which other masks may use for the background.
            by_name = by_name and not (truth_class.background and truth_class.name.isdecimal())
            if (by_name or pixel_class.truth in truth_class.aliases) and not truth_class.ignored:
                match[row] = column
        if match[row] == UNMATCHED and pixel_class.truth not in known:
            undecided.append(row)
    free = [column for column in range(len(classes)) if column not in match]
    sizes, actual = overlap.sum(axis=1), overlap.sum(axis=0)
    paired = one_to_one(overlap[undecided][:, free], sizes[undecided], actual[free])
    background = _background(classes)
    for row, column in zip(undecided, paired.tolist(), strict=True):
        match[row] = free[column] if column != UNMATCHED else UNMATCHED if background is None else background
    return match


def score(
    overlap: CountMatrix, classes: Sequence[TruthClass], own: Sequence[PixelClass] = (), match: Sequence[int] = ()
) -> Score:
    """Scores (labels, values) pixel counts. Labels are the classes in `own`, or else clusters.

    A `match` that was decided elsewhere, as for a whole folder, is kept.
    """
    merged = _by_class(overlap, classes)
    if match:
        columns = np.array(match)
    else:
        columns = _pair(merged, own, classes) if own else best_match(merged, _background(classes))
    rows = []
    for column, truth_class in enumerate(classes):
        labels = np.flatnonzero(columns == column)
        totals = merged[labels, column].sum(), merged[labels].sum(), merged[:, column].sum()
        intersection, predicted, actual = map(int, totals)
        counted = not (own and len(labels)) or any(own[label].counted for label in labels.tolist())
        rows.append(ClassScore(truth_class, tuple(labels.tolist()), intersection, predicted, actual, counted))
    surprises = (
        pixel_class.name
        for pixel_class, column in zip(own, columns.tolist(), strict=False)
        if column == _background(classes) and pixel_class.truth not in classes[column].aliases
        if pixel_class.counted and pixel_class.name != OTHER and not is_background_name(pixel_class.name)
    )
    return Score(tuple(rows), tuple(columns.tolist()), not own, tuple(surprises))


def as_classes(best: Score) -> tuple[list[PixelClass], list[int]]:
    """A best match as classes, the background first, and each cluster's class number."""
    background = next((row for row in best.rows if row.truth.background), None)
    first = PixelClass(OTHER, distinct_colour(0), truth=NONE)
    if background:
        first = replace(first, name="background", truth=background.truth.key)
    classes, numbers = [first], [0] * len(best.match)
    for row in best.rows:
        if row.is_object:
            # A column headed “0 %” would read as a figure.
            name, colour = "object" if row.truth.name == "0" else row.truth.name, row.truth.colour
            while name.casefold() in (pixel_class.name.casefold() for pixel_class in classes):
                name += " (2)"
            for label in row.labels:
                numbers[label] = len(classes)
            classes.append(
                PixelClass(name, distinct_colour(len(classes)) if is_grey(colour) else colour, truth=row.truth.key)
            )
    return classes, numbers


def _summed(detections: Sequence[Detection]) -> Detection | None:
    return Detection(*map(sum, zip(*map(astuple, detections), strict=True))) if detections else None


def pooled(scores: Sequence[Score]) -> Score:
    """Sums each class's pixels over several images, those with empty masks included."""
    rows = (
        ClassScore(
            same[0].truth,
            max(row.labels for row in same),
            sum(row.intersection for row in same),
            sum(row.predicted for row in same),
            sum(row.actual for row in same),
            same[0].counted,
            _summed([row.detection for row in same if row.detection]),
        )
        for same in zip(*(each.rows for each in scores), strict=True)
    )
    return replace(scores[0], rows=tuple(rows))
