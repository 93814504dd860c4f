"""A ground truth: a value for each pixel. `meaning.py` says what the values stand for."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from ..model.colours import Colour, is_grey, to_rgb
from ..runtime.arrays import CountMatrix, Ids, Raster
from .tally import Tally

BLACK, WHITE = "#000000", "#ffffff"
MAX_VALUES = 255
STRAY_PIXELS = 20  # fewer than this may be there by accident
# Values that are no colour, number or label of the user's.
TRANSPARENT, NO_DATA, BOXES, OBJECTS = "transparent", "no data", "box only", "objects"
VOID, IGNORE_LABEL = "255", "__ignore__"
OWN_RESULT = "the ground truth began as a ClusterCraft result, so the score is likely too high"
_SMALL_INDEX = 33
_CODING_SHIFT = 8


def is_background_name(name: str) -> bool:
    return name.strip(" _").casefold() in ("background", "bg")


@dataclass(frozen=True)
class TruthValue:
    value: str  # a number, a hex colour, a label, or one of the words above
    name: str
    colour: Colour
    tally: Tally = field(default=Tally(), compare=False)
    from_palette: bool = False
    labelled: bool = False  # someone gave it its name, so it is a class whatever its shape
    noisy: bool = field(default=False, compare=False)  # found among noise, and so perhaps a few levels off

    @property
    def word(self) -> str:
        """What someone who looks at the mask would call it."""
        return self.name if self.labelled else {BLACK: "black", WHITE: "white"}.get(self.colour, self.name)

    @property
    def is_blank(self) -> bool:
        """What nothing was painted on, in most masks."""
        return self.value in ("0", TRANSPARENT) or self.colour == BLACK

    def answers_to(self, text: str) -> bool:
        text = text.strip().casefold()
        return text in (self.value.casefold(), self.name.casefold(), self.word) or self.colour in (text, "#" + text)


def unpainted_value(word: str) -> TruthValue:
    """The value of pixels that have no colour of their own: transparent, without data, or only boxed."""
    return TruthValue(word, word, "#707070")


@dataclass(frozen=True, eq=False)
class GroundTruth:
    raster: Raster  # an index into `values` for each pixel
    values: tuple[TruthValue, ...]
    notes: tuple[str, ...] = ()
    path: Path | None = None
    rows: tuple[slice, ...] = ()  # in which each value occurs, once it is aligned with its photo
    deep: bool = False  # stored in more than 8 bits
    alone: GroundTruth | None = None  # as it was read, where it has taken on the values of a set
    numbers: Callable[[], Ids] | None = None  # gives each object's number, where `raster` cannot tell them apart

    @property
    def is_own_result(self) -> bool:
        return OWN_RESULT in self.notes


def are_indices(numbers: Iterable[int]) -> bool:
    """Whether these values number classes, rather than being shades of grey."""
    levels = sorted({0, *numbers} - {255})
    return levels[-1] <= _SMALL_INDEX or any(high - low <= 2 for low, high in pairwise(levels))


def colour_value(colour: Colour) -> str:
    """A grey goes by its number, so that it is one value in a grey mask and in a coloured one."""
    return str(int(colour[1:3], 16)) if is_grey(colour) else colour


def _two_tone_synonyms(masks: Sequence[Sequence[TruthValue]]) -> dict[tuple[str, Colour], str]:
    """In black-and-white masks, white is one class, whether it is saved as 1, 254, 255, 65535 or a palette's entry."""
    spellings = {(value.value, value.colour) for values in masks for value in values}
    ones = any(value.value == "1" and not value.from_palette for values in masks for value in values)
    two_tone = all(
        colour == BLACK or min(to_rgb(colour)) >= 250 or (ones and name == "1") for name, colour in spellings
    )
    if not two_tone or len(spellings) <= 2 or max(map(len, masks)) > 2:
        return {}
    return {(name, colour): "0" if colour == BLACK else "1" if ones else VOID for name, colour in spellings}


def _noisy_synonyms(values: Sequence[TruthValue]) -> dict[tuple[str, Colour], str]:
    """Lossy coding shifts one class's colour a little from mask to mask. An exact or commoner spelling wins."""
    uses = Counter((value.noisy, value.value, value.colour) for value in values)
    kept: list[tuple[str, Colour]] = []
    synonyms = {}
    for noisy, name, colour in sorted(uses, key=lambda key: (key[0], -uses[key], key[1])):
        near = (other for other, shade in kept if noisy and math.dist(to_rgb(shade), to_rgb(colour)) <= _CODING_SHIFT)
        if other := next(near, None):
            synonyms[name, colour] = other
        else:
            kept.append((name, colour))
    return synonyms


class ValueSet:
    """The values of a whole set of masks, where files may spell one class in different ways."""

    def __init__(self, masks: Iterable[Sequence[TruthValue]]) -> None:
        masks = list(masks)
        every = [value for values in masks for value in values]
        # An optimiser renumbers each file's palette, and then only the colours mean anything.
        indices = {(value.colour, value.value) for value in every if value.from_palette or value.value[0] == "#"}
        self._by_colour = len({colour for colour, _ in indices}) < len(indices) and all(
            len({value.colour for value in values}) == len(values) for values in masks
        )
        self._synonyms = _two_tone_synonyms(masks) or _noisy_synonyms(every)
        found: dict[str, TruthValue] = {}
        for value in sorted(every, key=lambda value: value.name == value.value):
            if (name := self._identity(value)) in found:
                found[name] = replace(found[name], tally=found[name].tally + value.tally)
            elif name == value.value:
                found[name] = value
            else:
                found[name] = replace(
                    value, value=name, name=value.name if value.labelled else name, from_palette=False
                )
        order = sorted(found, key=lambda name: (not name.isdecimal(), len(name) * name.isdecimal(), name))
        self.values = tuple(found[name] for name in order)
        self._columns = {name: column for column, name in enumerate(order)}

    def _identity(self, value: TruthValue) -> str:
        own = colour_value(value.colour) if self._by_colour and value.from_palette else value.value
        return self._synonyms.get((value.value, value.colour), own)

    def columns_of(self, own: Sequence[TruthValue]) -> list[int]:
        """The place of each of one mask's values among the set's."""
        return [self._columns[self._identity(value)] for value in own]

    def widen(self, overlap: CountMatrix, own: Sequence[TruthValue]) -> CountMatrix:
        """Counts with a column for each of one mask's values, as counts for each of the set's."""
        result = np.zeros((len(self.values), len(overlap)), np.int64)
        np.add.at(result, self.columns_of(own), overlap.T)
        return result.T

    def adopt(self, truth: GroundTruth) -> GroundTruth:
        """One mask with the values of the whole set, so that it is read as they all are."""
        columns = [self._columns.get(self._identity(value), MAX_VALUES) for value in truth.values]
        if len(self.values) > MAX_VALUES or MAX_VALUES in columns or len(set(columns)) < len(columns):
            return truth
        rows = dict(zip(columns, truth.rows, strict=True))
        return replace(
            truth,
            raster=np.array(columns, np.uint8)[truth.raster] if columns != list(range(len(columns))) else truth.raster,
            values=self.values,
            alone=truth,
            rows=tuple(rows.get(column, slice(0, 0)) for column in range(len(self.values))),
        )
