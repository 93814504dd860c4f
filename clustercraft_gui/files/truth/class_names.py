"""Names a mask's values from the list that a VOC export keeps beside its folders."""

import json
import re
from dataclasses import replace
from pathlib import Path

from ...core.model.colours import to_hex
from ...core.model.text import shown
from ...core.runtime.errors import FileError
from ...core.scoring.ground_truth import GroundTruth, TruthValue
from ..access import read_bytes, refusing
from .labels import clean_name

_CVAT_LINE = re.compile(r"(.+?)\s*:\s*(\d{1,3})\s*,\s*(\d{1,3})\s*,\s*(\d{1,3})\s*(:|$)")


def _lines(path: Path) -> list[str]:
    with refusing("read the class names in", path):
        content = read_bytes(path, 1 << 20) if path.stat().st_size else b""
    lines = content.decode(json.detect_encoding(content), "replace").splitlines()
    return [line.strip() for line in lines if line.strip() and not line.lstrip().startswith("#")]


def _cvat_names(path: Path) -> dict[str, str]:
    """By colour, and by the line's number for masks that hold indices."""
    matches = [(line, _CVAT_LINE.match(line)) for line in _lines(path)]
    names = {}
    # Other tools give this name to lists without colours.
    for number, (line, match) in enumerate(matches if any(match for _, match in matches) else ()):
        if not match or max(rgb := [int(value) for value in match.groups()[1:4]]) > 255:
            raise FileError(f"the line {line[:40]!r} of {shown(path)} is not name:red,green,blue")
        names[to_hex(rgb)] = names[str(number)] = match[1]
    return names


def _names_beside(mask: Path) -> dict[str, str]:
    if "object" in mask.parent.name.casefold():
        return {}  # SegmentationObject gives the same colours to objects
    for folder in (mask.parent, mask.parent.parent):
        if (folder / "labelmap.txt").is_file():
            return _cvat_names(folder / "labelmap.txt")
        if (folder / "class_names.txt").is_file() and mask.parent.name.casefold().startswith("segmentationclass"):
            return {str(number): name for number, name in enumerate(_lines(folder / "class_names.txt"))}
    return {}


def with_class_names(truth: GroundTruth, mask: Path) -> GroundTruth:
    names = _names_beside(mask)

    def named(value: TruthValue) -> TruthValue:
        is_index = value.value.isdecimal() and (value.from_palette or int(value.value) < len(names))
        by_colour = names.get(value.colour) if value.from_palette or not is_index else None
        name = by_colour or (names.get(value.value) if is_index else None)
        return replace(value, name=clean_name(name), labelled=True) if name else value

    return replace(truth, values=tuple(map(named, truth.values)))
