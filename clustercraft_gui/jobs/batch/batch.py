"""The rows of a batch, scored as one set, and their table."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ...core.model.recipe import Levels, Recipe
from ...core.runtime.errors import FileError
from ...core.runtime.parallel import in_parallel
from ...core.runtime.progress import counting
from ...core.scoring.agreement import Agreement, agreements
from ...core.scoring.ground_truth import OWN_RESULT, ValueSet
from ...core.scoring.meaning import TruthClass, conventions, inverted_masks, truth_classes
from ...core.scoring.metrics import Score, pooled, score
from ...files.exports.tables import CsvValue
from ...files.sets.image_set import ImageSet
from ..learn.verdict import advice_on
from ..objects.census import matches_of
from ..objects.matching import UNNUMBERED, reading_of
from ..report.tables import DETECTIONS, area_heading, class_names, measures, shares_inside_headings
from ..segment.frame import FROM_RESULT
from .measurement import Measurement, all_parts, in_unit, measure_image, result_for, uncorrected

_MOST_BIAS = 0.2  # of the true area


@dataclass(frozen=True)
class Batch:
    recipe: Recipe
    folder: Path
    rows: tuple[Measurement, ...]
    notes: tuple[str, ...] = ()
    unit: str | None = None
    score_notes: tuple[str, ...] = ()  # those of the notes that bear on the score

    @property
    def refused(self) -> list[Measurement]:
        return [row for row in self.rows if row.problem]

    @property
    def to_check(self) -> list[Measurement]:
        return [row for row in self.rows if row.doubts]

    @property
    def held_out(self) -> list[Measurement]:
        return [row for row in self.rows if row.score and not (row.learned or row.tuned)]

    @cached_property
    def score(self) -> Score | None:
        """Pooled over the images that have a mask and were used in neither learning nor tuning."""
        scores = [row.score for row in self.held_out if row.score]
        return pooled(scores) if scores else None

    @property
    def jaccard(self) -> float | None:
        return total.jaccard if (total := self.score) else None

    @property
    def score_basis(self) -> str:
        is_own = any(OWN_RESULT in row.notes for row in self.held_out)
        return ", ".join([self.score.basis, *[FROM_RESULT] * is_own]) if self.score else ""

    @property
    def summary(self) -> str:
        words = f"Measured {len(self.rows) - len(self.refused)} of {len(self.rows)} images"
        return words + (f", {len(self.to_check)} to check" if self.to_check else "")

    @cached_property
    def agreements(self) -> list[Agreement | None]:
        """For each row of the `score`, how well it holds over the held-out images."""
        return agreements([row.score for row in self.held_out if row.score])

    @property
    def warnings(self) -> list[str]:
        """A fair mean Jaccard can hide a class whose area is far off."""
        total = self.score
        if total is None:
            return []
        return [
            f"the measured area of “{name}” is {row.predicted / row.actual:.0%} of the true one"
            for name, row in zip(class_names(total, self.recipe), total.rows, strict=True)
            if row.is_object and row.actual and abs(row.predicted / row.actual - 1) > _MOST_BIAS
        ]

    def table(self) -> list[list[CsvValue]]:
        measured, counts, scores = self._measures(), self._counts(), self._scores()
        # A class called "leaf true" has a share, and the mask's "leaf" a true share.
        scores[0] = [f"{heading} (mask)" if heading in measured[0] else heading for heading in scores[0]]
        return [[cell for cells in same for cell in cells] for same in zip(measured, counts, scores, strict=True)]

    def _measures(self) -> list[list[CsvValue]]:
        kinds = ["pixels", "share", *area_heading(self.unit)]
        by_part = [f"{name} {kind}" for name in self.recipe.part_names for kind in kinds]
        rows: list[list[CsvValue]] = [
            ["file", "status", "pixels", *by_part, "jaccard", "distance", "learned", "labels", "notes", "corrected"]
        ]
        for row in self.rows:
            sizes = [row.pixels, *(cell for part in all_parts(row, self.recipe) for cell in measures(part, self.unit))]
            sizes = sizes if row.parts else [None] * len(sizes)
            learned, corrected = ("yes" if holds else "no" for holds in (row.learned, row.corrected))
            notes = "; ".join(row.notes)
            rows.append(
                [row.file, row.status, *sizes, row.jaccard, row.distance, learned, row.labels, notes, corrected]
            )
        return rows

    def _counts(self) -> list[list[CsvValue]]:
        recipe = self.recipe
        header: list[CsvValue] = [f"{name} count" for name in recipe.part_names if recipe.objects]
        header += shares_inside_headings(recipe)
        rows: list[list[CsvValue]] = [[*row.counts, *row.shares_inside] for row in self.rows]
        return [header, *(cells or [None] * len(header) for cells in rows)]

    def _scores(self) -> list[list[CsvValue]]:
        example = next((row.score for row in self.rows if row.score), None)
        cells = [_score_cells(row, class_names(example, self.recipe)) if example else {} for row in self.rows]
        header = max(map(list, cells), key=len) if cells else []
        return [[*header], *([own.get(heading) for heading in header] for own in cells)]


def _score_cells(row: Measurement, names: Sequence[str]) -> dict[str, CsvValue]:
    if row.score is None:
        return {}
    cells: dict[str, CsvValue] = {"score basis": row.score_basis}
    for name, own in zip(names, row.score.rows, strict=True):
        if not own.truth.ignored:
            cells |= {f"{name} jaccard": own.jaccard, f"{name} true share": row.score.shares(own)[1]}
        if own.detection:
            cells |= {f"{name} {word}": count for word, count in zip(DETECTIONS, astuple(own.detection), strict=True)}
    return cells


def _on_own_values(scored: Score, row: Measurement, values: ValueSet) -> Score:
    """The set's classes, with their members counted among this one mask's values."""
    columns = values.columns_of(row.values)

    def translated(own: TruthClass) -> TruthClass:
        return replace(own, members=tuple(place for place, column in enumerate(columns) if column in own.members))

    return replace(scored, rows=tuple(replace(each, truth=translated(each.truth)) for each in scored.rows))


def _scored(rows: Sequence[Measurement], recipe: Recipe) -> tuple[list[Measurement], list[str]]:
    """The masks' classes, and what pairs with them, are decided once for the whole set. With notes on that."""
    values = ValueSet(row.values for row in rows)
    overlaps = {row: values.widen(row.overlap, row.values) for row in rows if row.overlap is not None}
    if not overlaps:
        return list(rows), []
    classes, notes = truth_classes(values.values, recipe.truth), conventions(values.values, recipe.truth)
    match: tuple[int, ...] = ()
    if recipe.frozen or recipe.classes:
        whole = score(np.sum(list(overlaps.values()), axis=0), classes, recipe.classes)
        match, notes = whole.match, [*notes, *whole.notes]
    scores = {row: score(overlap, classes, recipe.classes, match) for row, overlap in overlaps.items()}
    for row, own in scores.items():
        if row.matches and row.matches.reading == reading_of(on_own := _on_own_values(own, row, values)):
            pairs = zip(own.rows, row.matches.added_to(on_own).rows, strict=True)
            scores[row] = replace(own, rows=tuple(replace(each, detection=added.detection) for each, added in pairs))
    if any(row.matches for row in scores) and not any(row.matches and row.matches.is_numbered for row in scores):
        notes = [*notes, UNNUMBERED]
    odd, on_odd = inverted_masks({row.file: row.values for row in overlaps}, values.values, recipe.truth)
    noted = {row: (*row.notes, odd[row.file]) if row.file in odd else row.notes for row in rows}
    return [replace(row, score=scores.get(row), notes=noted[row]) for row in rows], [*notes, *on_odd]


def matched_as_a_set(
    rows: Sequence[Measurement], recipe: Recipe, found: ImageSet, levels: Levels | None
) -> list[Measurement]:
    """Alone, a mask may be read otherwise than in its set. Its objects are then matched once more."""
    if not any(row.matches for row in rows):
        return list(rows)
    values = ValueSet(row.values for row in rows)

    def matched(pair: tuple[Measurement, Measurement]) -> Measurement:
        row, scored = pair[0], pair[1].score
        if row.matches and scored and row.matches.reading != reading_of(own := _on_own_values(scored, row, values)):
            with suppress(FileError):  # its counts then stay blank
                result = uncorrected(result_for(row.path, found, recipe, levels)[0])
                if result.truth and result.truth.values == row.values:
                    return replace(row, matches=matches_of(result, own))
        return row

    return in_parallel(matched, list(zip(rows, _scored(rows, recipe)[0], strict=True)))


def pooled_jaccard(recipe: Recipe, found: ImageSet, levels: Levels | None) -> float | None:
    """A recipe's score on all of these images that have a mask. Nothing is written."""
    uncounting = replace(recipe, objects=None)

    def measure(image: Path) -> Measurement:
        return measure_image(Measurement(image, image.name), found, uncounting, recipe.levels or levels)[0]

    rows = in_parallel(counting(measure, "Comparing the recipes", len(found.masks)), list(found.masks))
    scores = [row.score for row in _scored(rows, recipe)[0] if row.score]
    return pooled(scores).jaccard if scores else None


def as_batch(measured: Sequence[Measurement], recipe: Recipe, folder: Path, found: ImageSet) -> Batch:
    rows, notes = _scored(measured, recipe)
    units = Counter(row.unit for row in rows if row.unit)
    unit = recipe.scale.unit if recipe.scale else max(units, key=units.__getitem__, default=None)
    if unit:
        rows = [in_unit(row, unit) for row in rows]
    if recipe.scale and not recipe.scale.set_on and len({row.sides for row in rows if row.parts}) > 1:
        doubt = "the images differ in size, and the scale does not say which it was set on; set it again"
        if recipe.scale.typed:
            notes.append(f"the images differ in size, and in all of them {recipe.scale}")
        else:
            rows = [replace(row, doubts=(*row.doubts, doubt)) if row.parts else row for row in rows]
    notes += [OWN_RESULT] if any(OWN_RESULT in row.notes for row in rows) else []
    notes += filter(None, [advice_on(recipe)])
    notes += Batch(recipe, folder, tuple(rows)).warnings
    return Batch(recipe, folder, tuple(rows), (*found.notes, *notes), unit, tuple(notes))
