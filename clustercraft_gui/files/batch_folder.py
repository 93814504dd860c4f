"""The folder that a batch writes to, and the names in it."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..core.recipe import Recipe
from .access import UnusableFileError, make_folder, printable, refuse_inputs, write_bytes
from .pairing import ImageSet
from .recipes import is_recipe, load_recipe, save_recipe

MEASUREMENTS, RECIPE_COPY, LABELS, OVERLAYS = "measurements.csv", "recipe.json", "labels", "overlays"
# Masks are often kept in a folder named "labels" too; only this file says that one is ours.
MARKER = ".clustercraft-batch"


def prepare(folder: Path, subfolders: Sequence[str], found: ImageSet, recipe: Recipe, recipe_file: Path | None) -> None:
    """Makes the folders and the recipe's copy, unless that would replace anything but earlier output."""
    ours, copy = (folder / MARKER).exists(), folder / RECIPE_COPY
    inputs = {parent.resolve() for parent in {path.parent for path in found.files}}
    for name in subfolders:
        if (folder / name).resolve() in inputs:
            raise UnusableFileError("write to", folder / name, "it holds inputs, and inputs are never overwritten")
    for name in () if ours else (LABELS, OVERLAYS):
        if any((folder / name).glob("*")):
            raise UnusableFileError("write to", folder, f"its folder “{name}” is not from an earlier batch")
    # The recipe being applied may lie here already, with links that a copy would lose.
    is_input = bool(recipe_file and copy.exists() and copy.samefile(recipe_file))
    present = (is_input or (copy.is_file() and not ours and is_recipe(copy))) and load_recipe(copy) == recipe
    if not present:
        refuse_inputs(copy, [recipe_file])
        if copy.exists() and not ours:
            raise UnusableFileError("write", copy, "another file has that name; choose an empty folder")
    for name in subfolders:
        make_folder(folder / name)
    write_bytes(folder / MARKER, b"ClusterCraft wrote the labels and overlays here, and may replace them.\n")
    if not present:
        save_recipe(recipe, copy)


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
