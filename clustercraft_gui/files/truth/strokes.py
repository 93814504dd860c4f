"""Reads images of strokes: 0 where nothing is painted, and one value for each class."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from ...core.model.colours import distinct_colour, is_grey
from ...core.model.drawing import Drawing
from ...core.model.picture import Picture
from ...core.model.recipe import NONE, OTHER, PixelClass
from ...core.runtime.errors import FileError
from ...core.scoring.ground_truth import TRANSPARENT, WHITE, TruthValue, ValueSet
from ...core.scoring.mask_noise import NotAMaskError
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


def _canvas(values: Sequence[TruthValue]) -> TruthValue | None:
    """The value of what is not painted. On a transparent layer or a white sheet, black is a colour to paint with."""
    pixels, border = sum(own.tally.pixels for own in values), sum(own.tally.border for own in values)
    return next(
        chain(
            (own for own in values if own.value == TRANSPARENT),
            (
                own
                for own in values
                if own.colour == WHITE and own.tally.pixels > pixels / 2 and own.tally.border > border / 2
            ),
            (own for own in values if own.value in ("0", "background")),
        ),
        None,
    )


def read_strokes(image: ImageLike | ClassMasks, picture: Picture) -> Strokes:
    try:
        truth = read_truth(image, picture)
    except UnusableFileError as error:
        advice = "; paint with a hard brush on an empty layer, and save that alone" * isinstance(
            error.__cause__, NotAMaskError
        )
        raise UnusableFileError("use the strokes", error.path, error.cause + advice) from error
    canvas, notes = _canvas(truth.values), [note.replace("mask", "strokes") for note in truth.notes]
    painted = [place for place, own in enumerate(truth.values) if own is not canvas]
    notes += ["white is taken for where nothing is painted"] if canvas and canvas.colour == WHITE else []
    drawing = Drawing.of(truth.raster, {place: str(number) for number, place in enumerate(painted)})
    return Strokes(tuple(truth.values[place] for place in painted), drawing, tuple(notes))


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
