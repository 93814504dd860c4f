"""Reads images of strokes: 0 where nothing is painted, and one value for each class."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...core.model.colours import distinct_colour, is_grey
from ...core.model.drawing import Drawing
from ...core.model.picture import Picture
from ...core.model.recipe import NONE, OTHER, PixelClass
from ...core.runtime.errors import FileError
from ...core.scoring.ground_truth import TRANSPARENT, TruthValue, ValueSet
from ..access import UnusableFileError
from ..images.reading import ImageLike
from .reading import ClassMasks, read_truth

_MOST_SKIPPED_NUMBERS = 8


@dataclass(frozen=True)
class Strokes:
    """The drawing names its marks after the places of their values."""

    values: tuple[TruthValue, ...]
    drawing: Drawing
    notes: tuple[str, ...]


def read_strokes(image: ImageLike | ClassMasks, picture: Picture) -> Strokes:
    try:
        truth = read_truth(image, picture)
    except UnusableFileError as error:
        raise UnusableFileError("use the strokes", Path(error.path), error.cause) from error
    # On a transparent layer, black is a colour to paint with.
    is_layer = any(value.value == TRANSPARENT for value in truth.values)
    blank = [own.value == TRANSPARENT if is_layer else own.value in ("0", "background") for own in truth.values]
    painted = [place for place, is_blank in enumerate(blank) if not is_blank]
    drawing = Drawing.of(truth.raster, {place: str(number) for number, place in enumerate(painted)})
    notes = tuple(note.replace("mask", "strokes") for note in truth.notes)
    return Strokes(tuple(truth.values[place] for place in painted), drawing, notes)


def classes_of(strokes: Sequence[Strokes]) -> tuple[tuple[PixelClass, ...], list[Drawing]]:
    """The classes of all the images, and each image's drawing with their names.

    Class 0 stays empty, so that a value such as 1 or 2 is its class's number. Other values are numbered in order.
    """
    together = ValueSet(each.values for each in strokes)
    values = together.values
    if len(values) < 2:
        raise FileError("The strokes must have at least two classes, such as 1 for the object and 2 for the rest.")
    numbers = [int(own.value) if own.value.isdecimal() else 0 for own in values]
    if not 0 < min(numbers) <= max(numbers) <= min(254, len(values) + _MOST_SKIPPED_NUMBERS):
        numbers = list(range(1, len(values) + 1))
    classes = [
        PixelClass(f"unused {number}" if number else OTHER, distinct_colour(0), truth=NONE)
        for number in range(max(numbers) + 1)
    ]
    for number, own in zip(numbers, values, strict=True):
        name = own.name if own.labelled else f"class {own.name}"
        classes[number] = PixelClass(name, distinct_colour(number) if is_grey(own.colour) else own.colour)
    drawings = []
    for each in strokes:
        names = {
            str(place): classes[numbers[column]].name for place, column in enumerate(together.columns_of(each.values))
        }
        drawings.append(each.drawing.renamed(names))
    return tuple(classes), drawings
