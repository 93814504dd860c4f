"""What the values of a mask, or of a whole set of masks, stand for: object classes, background, or nothing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from ..model.colours import Colour
from ..model.recipe import NONE, Merge, TruthRules
from ..model.text import count_of
from .ground_truth import (
    BLACK,
    BOXES,
    IGNORE_LABEL,
    NO_DATA,
    OBJECTS,
    STRAY_PIXELS,
    TRANSPARENT,
    VOID,
    WHITE,
    TruthValue,
    are_indices,
    colour_value,
    is_background_name,
)
from .tally import Tally

_NEARLY_ALL = 0.8  # of the border
_HAIRLINE = 0.01  # the most that half of its width is, of the image's short side
_FEW_PIXELS_WIDE = 2.5
_USUAL = "as is usual"

Values = Sequence[TruthValue]


@dataclass(frozen=True)
class TruthClass:
    """One value of a ground truth, or several merged."""

    name: str
    word: str  # its name, or its colour where that says more
    colour: Colour
    members: tuple[int, ...]  # indices of its values
    values: tuple[str, ...]
    aliases: frozenset[str]  # its values and, from a palette, their colours
    background: bool = False
    ignored: bool = False
    instances: bool = False  # its values number its objects

    @property
    def key(self) -> str:
        """What a recipe calls it, in any mask of the set."""
        return OBJECTS if self.instances else self.values[0]

    @property
    def is_object(self) -> bool:
        return not (self.background or self.ignored)


def _light_value(values: Values, scored: Sequence[int]) -> int | None:
    """White or, of two plain values such as 0 and 1 or black and red, the lighter."""
    white = next((index for index in scored if values[index].colour == WHITE), None)
    if white is not None or len(scored) != 2 or any(values[index].from_palette for index in scored):
        return white
    if all(values[index].name.isdecimal() for index in scored):
        return max(scored, key=lambda index: int(values[index].name))
    lighter = [index for index in scored if values[index].colour != BLACK]
    return lighter[0] if len(lighter) == 1 else None


def _find(values: Values, texts: Iterable[str]) -> set[int]:
    found: set[int] = set()
    for text in texts:
        matches = {index for index, value in enumerate(values) if value.answers_to(text)}
        if not matches and text.strip().casefold() == "white":
            light = _light_value(values, range(len(values)))
            matches = set() if light is None else {light}
        found |= matches
    return found


def _is_band(tally: Tally) -> bool:
    """Whether it is thin, and mostly has two different values at its sides."""
    return tally.half_width <= _HAIRLINE and tally.dividing > tally.crossings / 2


def _ignored_labels(values: Values) -> dict[int, str]:
    """The values that mask formats set aside, each with the reason."""
    names = {value.value for value in values}
    numbers = [int(name) for name in names if name.isdecimal() and len(name) <= 3]
    reasons = {IGNORE_LABEL: _USUAL, BOXES: "since it has no outline", NO_DATA: "as the file asks"}
    if len(names) > 2:
        reasons["-1"] = _USUAL
    among_indices = len(numbers) == len(names - {NO_DATA}) > 2 and (values[0].from_palette or are_indices(numbers))
    # Where the only other number is a line around it, 255 is the object.
    outlined = len(numbers) == 3 and any(_is_band(value.tally) for value in values if value.value not in ("0", VOID))
    if among_indices and max(numbers) == 255 and 254 not in numbers and not outlined:
        reasons[VOID] = _USUAL
    if len(names) > 2 and "0" in names:
        reasons[TRANSPARENT] = _USUAL
    named = {value.value for value in values if value.labelled} - {IGNORE_LABEL}
    return {index: reasons[value.value] for index, value in enumerate(values) if value.value in reasons.keys() - named}


def _holdings(values: Values, index: int, scored: Sequence[int]) -> tuple[float, float]:
    """A value's shares of the border and of the frame."""
    tally, total = values[index].tally, sum((values[other].tally for other in scored), Tally())
    return tally.border / max(1, total.border), tally.pixels / max(1, total.pixels)


def _surrounds(values: Values, index: int, scored: Sequence[int]) -> bool:
    """Whether a value holds nearly all of the border and most of the frame."""
    border, frame = _holdings(values, index, scored)
    return len(scored) > 1 and border >= _NEARLY_ALL and frame > 0.5


def _usual_background(values: Values, scored: Sequence[int]) -> int | None:
    for index in scored:
        if values[index].value == TRANSPARENT or (values[index].labelled and is_background_name(values[index].name)):
            return index
    light = _light_value(values, scored)
    if light is not None and not values[light].labelled and _surrounds(values, light, scored):
        return light
    for sign in (BLACK, "0"):
        for index in scored:
            if sign in (values[index].value, values[index].colour):
                return index
    if len(values) == 2:
        scored = [index for index in scored if values[index].value != VOID]
    return max(scored, key=lambda index: values[index].tally.border, default=None)


def _ignored_shapes(values: Values, objects: Sequence[int]) -> dict[int, str]:
    """Values whose shape shows that they are no class, each with the reason."""
    reasons, total = {}, sum(values[index].tally.pixels for index in objects)
    outlines = sum(values[index].tally.outline for index in objects)
    for index in objects:
        tally = values[index].tally
        rest = total - tally.pixels
        if values[index].labelled or not tally.pixels:
            continue
        # In a large frame, the cytoplasm around a small nucleus is thin too.
        is_slight = tally.pixels <= rest / 2 or tally.pixels <= _FEW_PIXELS_WIDE * tally.outline / 2
        # A hairline follows the objects' outlines; one thin region among many does not.
        if _is_band(tally) and is_slight and tally.outline >= (outlines - tally.outline) / 2:
            reasons[index] = "as a hairline between two others"
        elif tally.pixels < min(STRAY_PIXELS, rest / 100) and tally.outline > 2 * tally.pixels:
            reasons[index] = f"as {count_of(tally.pixels, 'stray pixel')}"
    return reasons


def _surrounds_objects(values: Values, index: int) -> bool:
    """Whether the other values, and not this one, were taken for numbered objects."""
    voted = any(value.tally.votes > 0 for value in values)
    holds_border = voted and _holdings(values, index, range(len(values)))[0] > 0.5
    return holds_border and values[index].tally.votes <= 0 and values[index].value != NO_DATA


class _Reading:
    """The user's rules and, where they are silent, what the masks themselves show."""

    def __init__(self, values: Values, rules: TruthRules) -> None:
        merged = _find(values, (value for merge in rules.merge for value in merge.values))
        asked = _find(values, [] if rules.background is None else [rules.background])
        decided, self.ignored = _find(values, rules.keep) | merged | asked, _find(values, rules.ignore)
        self.unasked = {index: why for index, why in _ignored_labels(values).items() if index not in decided}
        numbered = sum(value.tally.votes for value in values) > 0 if rules.instances is None else rules.instances
        # Numbered objects lie on whatever holds the border, even if that is -1 or a colour.
        outer = max(range(len(values)), key=lambda index: values[index].tally.border, default=0)
        on_outer = numbered and _surrounds_objects(values, outer) and outer not in self.ignored
        if on_outer:
            self.unasked.pop(outer, None)
        self.scored = [index for index in range(len(values)) if index not in self.ignored and index not in self.unasked]
        self.usual_background = outer if on_outer else _usual_background(values, self.scored)
        objects = [index for index in self.scored if index != self.usual_background]
        self.instances: set[int] = set()
        if numbered:
            self.instances = (set(self.scored) - asked if asked else set(objects)) - merged
        else:
            shapes = _ignored_shapes(values, objects)
            self.unasked |= {index: why for index, why in shapes.items() if index not in decided}
        self.unasked = {index: why for index, why in self.unasked.items() if index not in self.ignored}
        self.ignored |= self.unasked.keys()


def _groups(values: Values, rules: TruthRules, instances: set[int]) -> list[tuple[set[int], str]]:
    groups = [({index}, "") for index in range(len(values))]
    merges = [(_find(values, merge.values), merge.name) for merge in rules.merge]
    for members, merged_name in (*merges, (instances, OBJECTS)):
        if members:
            joined = members.union(*(group for group, _ in groups if group & members))
            groups = [*((group, name) for group, name in groups if not group & members), (joined, merged_name)]
    return sorted(groups, key=lambda entry: min(entry[0]))


def truth_classes(values: Values, rules: TruthRules) -> tuple[TruthClass, ...]:
    reading, classes = _Reading(values, rules), []
    for group, name in _groups(values, rules, reading.instances):
        parts = [values[index] for index in sorted(group)]
        texts, numbered = tuple(part.value for part in parts), group == reading.instances
        colours = [colour_value(part.colour) for part in parts if part.from_palette]
        classes.append(
            TruthClass(
                name or " + ".join(part.name for part in parts),
                "every numbered object" if numbered else name or " + ".join(part.word for part in parts),
                parts[0].colour,
                tuple(sorted(group)),
                texts,
                frozenset((*texts, *colours, *([OBJECTS] if numbered else []))),
                ignored=bool(group & reading.ignored),
                instances=numbered,
            )
        )
    chosen = {reading.usual_background} if rules.background is None else _find(values, [rules.background])
    background = next((c for c in classes if chosen & set(c.members) or c.name == rules.background), None)
    return tuple(replace(c, background=not c.ignored) if c is background else c for c in classes)


def conventions(values: Values, rules: TruthRules) -> list[str]:
    """A note for each thing that was decided for the user, and for a chosen background that the masks belie."""
    reading = _Reading(values, rules)
    notes = [
        f"mask value {values[index].value} ignored, {why}"
        for index, why in sorted(reading.unasked.items())
        if values[index].value != BOXES  # the reader's own note names the classes
    ]
    if len(notes) > 4:
        notes[3:] = [f"{len(notes) - 3} more mask values ignored"]
    if len(reading.instances) > 1 and rules.instances is None:
        notes.append("the mask's values are read as numbered objects of one class")
    usual, chosen = reading.usual_background, _find(values, [rules.background] if rules.background else [])
    if chosen and usual is not None and belies(values, rules):
        notes.append(
            f"the background is set to {values[min(chosen)].word}, "
            f"though {values[usual].word} holds the border and most of the frame"
        )
    light = _light_value(values, reading.scored)
    if rules.background is None and light is not None and light != usual and len(reading.scored) == 2:
        border, frame = _holdings(values, light, reading.scored)
        if min(border, frame) > 0.5 and not values[light].labelled:
            word = values[light].word
            notes.append(f"{word} is scored, though it holds {border:.0%} of the border; it may be the background")
    return notes


def belies(values: Values, rules: TruthRules) -> bool:
    """Whether the rules' background is missing from these masks, or plainly is not theirs."""
    if rules.background in (None, NONE, *(merge.name for merge in rules.merge)):
        return False
    reading, chosen = _Reading(values, rules), _find(values, [str(rules.background)])
    usual = reading.usual_background
    return not chosen or (usual is not None and usual not in chosen and _surrounds(values, usual, reading.scored))


def odd_one_out(own: Values, classes: Sequence[TruthClass]) -> list[str]:
    """A note if, in this one mask of a set, the set's only object lies where a background would."""
    objects = [each for each in classes if each.is_object]
    if len(objects) == 1 and any(each.background for each in classes):
        for index, value in enumerate(own):
            if value.word == objects[0].word and _surrounds(own, index, range(len(own))):
                return [f"this mask may be inverted: {objects[0].word} holds its border and most of its frame"]
    return []


def inverted_masks(masks: Mapping[str, Values], values: Values, rules: TruthRules) -> tuple[dict[str, str], list[str]]:
    """By name, a note on each mask that is at odds with its set, whose values are given; and one on them all."""
    classes = truth_classes(values, rules)
    odd = {} if belies(values, rules) else {name: note for name in masks for note in odd_one_out(masks[name], classes)}
    listed = ", ".join(list(odd)[:3]) + (" and others" if len(odd) > 3 else "")
    return odd, [f"the mask may be inverted for {listed}"] if odd else []


def unused_rules(values: Values, rules: TruthRules) -> list[str]:
    """A note for each value that the rules name and the ground truth lacks."""
    named = [*rules.ignore, *(value for merge in rules.merge for value in merge.values)]
    if rules.background not in (None, NONE, *(merge.name for merge in rules.merge)):
        named.append(str(rules.background))
    return [f"the ground truth has no value {text}" for text in named if not _find(values, [text])]


def settled_rules(classes: Sequence[TruthClass]) -> TruthRules:
    """Rules that give these classes, whichever of them a mask lacks."""
    objects = [c for c in classes if c.is_object]
    instances = any(c.instances for c in objects)
    return TruthRules(
        background=next((c.values[0] for c in classes if c.background), NONE),
        ignore=tuple(value for c in classes if c.ignored for value in c.values),
        keep=tuple(value for c in objects if not c.instances for value in c.values),
        merge=tuple(Merge(c.values, c.name) for c in classes if len(c.values) > 1 and not c.instances),
        # One plain class can be scored against instance masks too.
        instances=instances if instances or len(objects) > 1 else None,
    )
