"""A ground truth, and what its values mean: object classes, background, or ignored."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from .arrays import Raster, Table
from .colours import Colour, is_grey
from .memo import lazy
from .recipe import NONE, Merge, TruthRules

TRANSPARENT = "transparent"
BLACK = "#000000"
VOID = "255"
IGNORE_LABEL = "__ignore__"
_SMALL_INDEX = 33


@dataclass(frozen=True)
class TruthValue:
    value: str  # a number, a hex colour, a label or TRANSPARENT
    name: str
    colour: Colour
    border: int = field(default=0, compare=False)  # pixels on the image's border
    from_palette: bool = False

    def answers_to(self, text: str) -> bool:
        text = text.strip().casefold()
        names = self.value.casefold(), self.name.casefold()
        return text in names or self.colour in (text, "#" + text)


@dataclass(frozen=True, eq=False)
class GroundTruth:
    raster: Raster  # an index into `values` for each pixel
    values: tuple[TruthValue, ...]
    notes: tuple[str, ...] = ()
    path: Path | None = None

    @lazy
    def bordered_values(self) -> tuple[TruthValue, ...]:
        edges = np.concatenate([self.raster[0], self.raster[-1], self.raster[:, 0], self.raster[:, -1]])
        border = np.bincount(edges, minlength=len(self.values)).tolist()
        return tuple(replace(value, border=pixels) for value, pixels in zip(self.values, border, strict=True))


@dataclass(frozen=True)
class TruthClass:
    """One value of a ground truth, or several merged."""

    name: str
    colour: Colour
    members: tuple[int, ...]  # indices of its values
    values: tuple[str, ...]
    aliases: frozenset[str]  # its values and, from a palette, their colours
    background: bool = False
    ignored: bool = False


def are_indices(numbers: Iterable[int]) -> bool:
    """Whether these values number classes, rather than being shades of grey."""
    levels = sorted({0, *numbers} - {255})
    return levels[-1] <= _SMALL_INDEX or any(high - low <= 2 for low, high in pairwise(levels))


def _ignored_by_convention(values: Sequence[TruthValue]) -> set[str]:
    names = {value.value for value in values}
    numbers = [int(name) for name in names if name.isdecimal() and len(name) <= 3]
    ignored = {IGNORE_LABEL, "-1"} if len(names) > 2 else {IGNORE_LABEL}
    if len(numbers) == len(names) > 2 and max(numbers) == 255 and (values[0].from_palette or are_indices(numbers)):
        ignored.add(VOID)
    if len(names) > 2 and "0" in names:
        ignored.add(TRANSPARENT)
    return ignored & names


def _usual_background(classes: Sequence[TruthClass], values: Sequence[TruthValue]) -> TruthClass | None:
    scored = [truth_class for truth_class in classes if not truth_class.ignored]
    for sign in (TRANSPARENT, BLACK, "0"):
        for truth_class in scored:
            if any(sign in (values[index].value, values[index].colour) for index in truth_class.members):
                return truth_class
    if len(values) == 2:
        scored = [truth_class for truth_class in scored if VOID not in truth_class.values]
    return max(scored, key=lambda c: sum(values[index].border for index in c.members), default=None)


def truth_classes(values: Sequence[TruthValue], rules: TruthRules) -> tuple[TruthClass, ...]:
    def find(texts: Iterable[str]) -> set[int]:
        return {index for text in texts for index, value in enumerate(values) if value.answers_to(text)}

    ignored = find(rules.ignore) | (find(_ignored_by_convention(values)) - find(rules.keep))
    groups = [({index}, "") for index in range(len(values))]
    for merge in rules.merge:
        if members := find(merge.values):
            joined = members.union(*(group for group, _ in groups if group & members))
            groups = [*((group, name) for group, name in groups if not group & members), (joined, merge.name)]
    classes = []
    for group, name in sorted(groups, key=lambda entry: min(entry[0])):
        parts = [values[index] for index in sorted(group)]
        name = name or " + ".join(part.name for part in parts)
        texts = tuple(part.value for part in parts)
        classes.append(
            TruthClass(
                name,
                parts[0].colour,
                tuple(sorted(group)),
                texts,
                frozenset((*texts, *(colour_value(part.colour) for part in parts if part.from_palette))),
                ignored=bool(group & ignored),
            )
        )
    if rules.background is None:
        background = _usual_background(classes, values)
    else:
        chosen = find([rules.background])
        background = next((c for c in classes if chosen & set(c.members) or c.name == rules.background), None)
    if background is None:
        return tuple(classes)
    asked = rules.background is not None and not find(rules.ignore) & set(background.members)
    marked = replace(background, background=asked or not background.ignored, ignored=background.ignored and not asked)
    return tuple(marked if truth_class is background else truth_class for truth_class in classes)


def conventions(values: Sequence[TruthValue], rules: TruthRules) -> list[str]:
    """A note for each value that is ignored without the user having said so."""
    ignored = {value for each in truth_classes(values, rules) if each.ignored for value in each.values}
    usual = (ignored & _ignored_by_convention(values)) - set(rules.ignore)
    return [f"mask value {value} ignored, as is usual" for value in sorted(usual)]


def unused_rules(values: Sequence[TruthValue], rules: TruthRules) -> list[str]:
    """A note for each value that the rules name and the ground truth lacks."""
    named = [*rules.ignore, *(value for merge in rules.merge for value in merge.values)]
    if rules.background not in (None, NONE, *(merge.name for merge in rules.merge)):
        named.append(str(rules.background))
    missing = [text for text in named if not any(value.answers_to(text) for value in values)]
    return [f"the ground truth has no value {text}" for text in missing]


def settled_rules(classes: Sequence[TruthClass]) -> TruthRules:
    """Rules that give these classes, whichever of them a mask lacks."""
    return TruthRules(
        background=next((c.values[0] for c in classes if c.background), NONE),
        ignore=tuple(value for c in classes if c.ignored for value in c.values),
        keep=tuple(
            v for c in classes if not c.ignored for v in c.values if v in (VOID, TRANSPARENT, IGNORE_LABEL, "-1")
        ),
        merge=tuple(Merge(c.values, c.name) for c in classes if len(c.values) > 1),
    )


def colour_value(colour: Colour) -> str:
    """A grey goes by its number, so that it is one value in a grey mask and in a coloured one."""
    return str(int(colour[1:3], 16)) if is_grey(colour) else colour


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
        self._binary = {value.value for value in every} == {"0", "1", VOID} and max(map(len, masks)) <= 2
        found: dict[str, TruthValue] = {}
        for value in sorted(every, key=lambda value: value.name == value.value):
            if (name := self._identity(value)) in found:
                found[name] = replace(found[name], border=found[name].border + value.border)
            else:
                found[name] = (
                    value if name == value.value else replace(value, value=name, name=name, from_palette=False)
                )
        order = sorted(found, key=lambda name: (not name.isdecimal(), len(name) * name.isdecimal(), name))
        self.values = tuple(found[name] for name in order)
        self._columns = {name: column for column, name in enumerate(order)}

    def _identity(self, value: TruthValue) -> str:
        if self._by_colour and value.from_palette:
            return colour_value(value.colour)
        return "1" if self._binary and value.value == VOID else value.value

    def widen(self, overlap: Table, own: Sequence[TruthValue]) -> Table:
        """Counts with a column for each of one mask's values, as counts for each of the set's."""
        result = np.zeros((len(self.values), len(overlap)), np.int64)
        np.add.at(result, [self._columns[self._identity(value)] for value in own], overlap.T)
        return result.T
