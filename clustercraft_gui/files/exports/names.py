"""The names of the files that are written in sets."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ...core.model.text import printable

MEASUREMENTS, RECIPE_COPY, LABELS, OVERLAYS = "measurements.csv", "recipe.json", "labels", "overlays"
OBJECTS, REPORT, UNFINISHED = "objects.csv", "report.html", "unfinished"
BATCH_FILES = (MEASUREMENTS, OBJECTS, REPORT, RECIPE_COPY)
BATCH_FOLDERS = (LABELS, OVERLAYS)
# Masks are often kept in a folder named "labels" too; only this file says that one is ours.
BATCH_MARKER = ".clustercraft-batch"
_SEPARATION = re.compile(r"(.*-(?:plate|cutout))-\d{2,3}-[0-9a-f]{6}\.png", re.DOTALL)


def separation_name(series: str, number: int, colour: str) -> str:
    """Of one plate or cut-out. `series` is the photo's stem and "-plate" or "-cutout"."""
    return f"{series}-{number:02}-{colour[1:]}.png"


def series_of(name: str) -> str | None:
    """None for a file that is no plate or cut-out."""
    match = _SEPARATION.fullmatch(name)
    return match[1] if match else None


def display_names(images: Sequence[Path]) -> list[str]:
    """Each image's path from the folder that they all share."""
    if len({image.anchor for image in images}) != 1:
        return [printable(image.as_posix()) for image in images]
    shared = os.path.commonpath([image.parent for image in images])
    return [printable(image.relative_to(shared).as_posix()) for image in images]


def output_stems(images: Sequence[Path]) -> list[str]:
    """The stem where it is unique, else folder and file name; distinct even where case is ignored."""
    counts = Counter(image.stem.casefold() for image in images)
    taken = {stem for stem, count in counts.items() if count == 1}
    stems = []
    for image, name in zip(images, display_names(images), strict=True):
        stem = image.stem
        if counts[stem.casefold()] > 1:
            stem = base = re.sub("[/:]", "_", name if "/" in name else f"{image.parent.name}/{name}")
            number = 1
            while stem.casefold() in taken:
                number += 1
                stem = f"{base}_{number}"
            taken.add(stem.casefold())
        stems.append(stem)
    return stems
