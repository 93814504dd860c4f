"""A ground truth, and what its values mean: object classes, background, or ignored."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from .arrays import Raster
from .colours import Colour
from .memo import lazy
from .recipe import NONE, Merge, TruthRules

TRANSPARENT = "transparent"
BLACK = "#000000"
VOID = "255"
IGNORE_LABEL = "__ignore__"
_SMALL_INDEX = 64


@dataclass(frozen=True)
class TruthValue:
    value: str  # a number, a hex colour, a label or TRANSPARENT
    name: str
    colour: Colour
    border: int = 0  # pixels on the image's border

    def answers_to(self, text: str) -> bool:
        text = text.strip().casefold()
        names = self.value.casefold(), self.name.casefold()
        if self.value == BLACK and text == "0":
            return True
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
    background: bool = False
    ignored: bool = False


def are_indices(numbers: Iterable[int]) -> bool:
    """Whether these values number classes, rather than being shades of grey."""
    others = [number for number in numbers if number not in (0, 255)]
    small = sum(number < _SMALL_INDEX for number in others)
    return small == len(others) or small >= 2


def _ignored_by_convention(values: Sequence[TruthValue]) -> set[str]:
    names = {value.value for value in values}
    numbers = [int(name) for name in names if name.isdecimal()]
    ignored = {IGNORE_LABEL}
    if len(numbers) > 2 and max(numbers) == 255 and are_indices(numbers):
        ignored.add(VOID)
    if len(names) > 2 and names & {"0", BLACK}:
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
        classes.append(TruthClass(name, parts[0].colour, tuple(sorted(group)), texts, ignored=bool(group & ignored)))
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
        keep=tuple(v for c in classes if not c.ignored for v in c.values if v in (VOID, TRANSPARENT, IGNORE_LABEL)),
        merge=tuple(Merge(c.values, c.name) for c in classes if len(c.values) > 1),
    )


def union(masks: Iterable[Sequence[TruthValue]]) -> tuple[TruthValue, ...]:
    """The values of a whole set of masks."""
    found: dict[str, TruthValue] = {}
    for values in masks:
        for value in values:
            known = found.get(value.value)
            found[value.value] = replace(known, border=known.border + value.border) if known else value
    return tuple(sorted(found.values(), key=value_order))


def value_order(value: TruthValue) -> tuple[bool, int, str]:
    number = value.value.isdecimal()
    return not number, len(value.value) if number else 0, value.value
