"""What the formats that name their classes have in common."""

from collections.abc import Iterable
from typing import Annotated

import msgspec

from ...core.model.colours import distinct_colour
from ...core.model.text import one_line
from ...core.runtime.errors import FileError
from ...core.scoring.ground_truth import BLACK, MAX_VALUES, TruthValue, is_background_name

Side = Annotated[int, msgspec.Meta(gt=0, le=1_000_000)]


def clean_name(label: str) -> str:
    return one_line(label).strip() or "unnamed"


def numbered_labels(labels: Iterable[str]) -> tuple[dict[str, int], tuple[TruthValue, ...]]:
    """Each label's number, 0 for the background, and the values that the numbers stand for."""
    names = {label: clean_name(label) for label in labels}
    classes = sorted({name for name in names.values() if not is_background_name(name)})
    if len(classes) >= MAX_VALUES - 1:
        raise FileError(f"it has {len(classes)} classes; the limit is {MAX_VALUES - 2}")
    numbers = {name: number for number, name in enumerate(classes, 1)}
    values = (
        TruthValue("background", "background", BLACK, labelled=True),
        *(TruthValue(name, name, distinct_colour(number), labelled=True) for name, number in numbers.items()),
    )
    return {label: numbers.get(name, 0) for label, name in names.items()}, values
