"""One image of a batch, measured."""

from dataclasses import dataclass, replace
from pathlib import Path

from ...core.drawing.styles import View
from ...core.kmeans.familiarity import distance_of
from ...core.model.calibration import area_factor
from ...core.model.drawing import UNPAINTED
from ...core.model.part import Part
from ...core.model.recipe import Levels, Recipe
from ...core.runtime.arrays import CountMatrix
from ...core.runtime.errors import ClusterCraftError, explain
from ...core.scoring.ground_truth import OWN_RESULT, TruthValue
from ...core.scoring.metrics import Score
from ...files.access import UnusableFileError
from ...files.images.reading import read_picture
from ...files.sets.image_set import ImageSet
from ...files.truth.reading import try_truth
from ..export import save_image
from ..objects.census import matches_of
from ..objects.matching import Matches
from ..segment.doubts import CHECK
from ..segment.frame import FROM_RESULT, TUNED
from ..segment.result import Result, derive
from ..segment.source import Source

OK = "ok"
SCORED_BEFORE = "scored before the corrections"


@dataclass(frozen=True, eq=False)
class Measurement:
    path: Path
    file: str
    problem: str = "cancelled"  # why it was not measured, or not scored
    doubts: tuple[str, ...] = ()  # why its numbers should be checked
    parts: tuple[Part, ...] = ()
    unit: str | None = None  # of the areas in `parts`
    sides: tuple[int, ...] = ()
    distance: float | None = None  # root mean square, from each pixel to its centroid
    learned: bool = False
    corrected: bool = False
    notes: tuple[str, ...] = ()
    labels: str = ""  # the label file, from the output folder
    values: tuple[TruthValue, ...] = ()
    overlap: CountMatrix | None = None  # before any corrections, which must not raise a score
    score: Score | None = None
    tuned: bool = False  # the recipe was chosen or learned with its mask
    counts: tuple[int, ...] = ()  # of each part's objects, if the recipe counts them
    shares_inside: tuple[float | None, ...] = ()  # for each class that the recipe measures inside another
    matches: Matches | None = None  # of its objects with the mask's, before any corrections

    @property
    def status(self) -> str:
        """`ok` only if the row can be trusted."""
        doubts = CHECK + "; ".join(self.doubts) if self.doubts else ""
        return "; ".join(filter(None, (doubts, self.problem))) or OK

    @property
    def pixels(self) -> int:
        return sum(part.pixels for part in self.parts)

    @property
    def jaccard(self) -> float | None:
        return self.score.jaccard if self.score else None

    @property
    def score_basis(self) -> str:
        """How its score came about, with all that flatters it."""
        caveats = {TUNED: self.tuned, "used in learning": self.learned, FROM_RESULT: OWN_RESULT in self.notes}
        return ", ".join([self.score.basis, *(words for words in caveats if caveats[words])]) if self.score else ""


def all_parts(row: Measurement, recipe: Recipe) -> list[Part]:
    """An image with fewer colours than k has none of the remaining clusters."""
    absent = enumerate(recipe.part_names[len(row.parts) :], len(row.parts))
    area = 0.0 if row.parts and row.parts[0].area is not None else None
    return [*row.parts, *(Part(number, name, "#000000", 0, 0.0, area) for number, name in absent)]


def uncorrected(result: Result) -> Result:
    painting = result.painting
    return replace(result, painting=replace(painting, corrections=None)) if painting.corrections else result


def result_for(image: Path, found: ImageSet, recipe: Recipe, levels: Levels | None) -> tuple[Result, str]:
    """With the reason why its mask cannot be used, if there is one."""
    picture = read_picture(image, levels)
    truth, problem = try_truth(found.masks.get(image), picture)
    source = Source(picture, levels, found.regions.get(image))
    return derive(source, recipe, truth, painting=found.paintings.get(image, UNPAINTED)), problem


def measure_image(
    row: Measurement, found: ImageSet, recipe: Recipe, levels: Levels | None
) -> tuple[Measurement, Result | None]:
    """A file that cannot be measured gets a row that says why, and no result."""
    try:
        result, problem = result_for(row.path, found, recipe, levels)
        truth, scored = result.truth, uncorrected(result)
        notes = [*result.image_notes, *(truth.notes if truth else ())]
        if result.source.own_region:
            notes.append("measured within its own region")
        if truth and scored is not result:
            notes.append(SCORED_BEFORE)
        measured = replace(
            row,
            problem=problem and f"measured, but not scored. {problem}",
            doubts=result.doubts,
            parts=tuple(result.parts),
            unit=result.unit,
            sides=tuple(result.picture.extent.sides),
            distance=distance_of(result.labelling.assignment),
            learned=bool(result.labelling.painting.strokes or result.source.as_learned(recipe)),
            corrected=bool(result.labelling.painting.corrections),
            notes=tuple(notes),
            values=truth.values if truth else (),
            overlap=scored.comparison.overlap if scored.comparison else None,
            tuned=result.is_tuned,
        )
        if recipe.objects:
            census = result.census
            matches = matches_of(scored) if truth and scored is not result else census.matches
            measured = replace(measured, counts=census.counts, shares_inside=census.shares_inside, matches=matches)
    except (ClusterCraftError, MemoryError) as error:
        return replace(row, problem=error.cause if isinstance(error, UnusableFileError) else explain(error)), None
    return measured, result


def in_unit(row: Measurement, unit: str) -> Measurement:
    if row.unit == unit or not row.parts:
        return row
    if row.unit is None:
        return replace(row, notes=(*row.notes, "no area, since the file has no calibration"))
    factor = area_factor(row.unit, unit)
    parts = (replace(part, area=part.area and part.area * factor) for part in row.parts)
    return replace(row, unit=unit, parts=tuple(parts))


def with_overlay(row: Measurement, result: Result, path: Path) -> Measurement:
    """An image too large for a JPEG keeps its numbers."""
    try:
        save_image(result, path, View("overlay"), sync_to_disk=False)
    except UnusableFileError as error:
        if isinstance(error.__cause__, OSError):
            raise
        return replace(row, notes=(*row.notes, f"no overlay: {error.cause}"))
    return row
