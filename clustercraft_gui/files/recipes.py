"""Saves and opens recipes as JSON."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from ..core.model.calibration import Extent
from ..core.model.recipe import NONE, LearnedImage, Recipe
from ..core.model.text import shown
from ..core.runtime.errors import FileError
from .access import ForeignFileError, PathLike, file_digest, read_json, refuse_inputs, refusing, write_bytes
from .formats import is_project
from .links import Links

FORMAT = "clustercraft-recipe"
VERSION = 4
_FORMAT_FIELD = re.compile(rb"format\W+" + FORMAT.encode())
_LARGEST = 1 << 24
_LINKS = ("image", "ground_truth")


@dataclass(frozen=True)
class LinkedRecipe:
    """A recipe, and the files that it was made on."""

    recipe: Recipe
    image: Path | None = None
    ground_truth: Path | None = None


def _unknown_keys(given: Any, known: Any) -> Iterator[str]:
    if isinstance(given, dict):
        for key, value in given.items():
            yield from _unknown_keys(value, known[key]) if key in known else [key]
    elif isinstance(given, list):
        for pair in zip(given, known, strict=True):
            yield from _unknown_keys(*pair)


def _from_version_1(recipe: Recipe) -> Recipe:
    """Its learned classes keep their meaning under today's conventions, and its scale gains the size, if known."""
    rules, scale, region, levels = recipe.truth, recipe.scale, recipe.region, recipe.levels
    paired = [
        own.truth for own in recipe.classes if own.truth and own.truth not in (NONE, rules.background, *rules.ignore)
    ]
    if paired:
        keep = tuple(dict.fromkeys((*rules.keep, *paired)))
        rules = replace(rules, keep=keep, instances=False if len(paired) > 1 else None)
    return replace(
        recipe,
        truth=rules,
        scale=scale.bound_to(Extent(region.width, region.height)) if scale and region else scale,
        levels=levels and replace(levels, chosen=not recipe.frozen),  # without a fit, only the user could set them
    )


def checked_version(document: Any, kind: str, newest: int) -> int:
    """The version of a stored "recipe" or "project", which is refused if it is of another kind or too new."""
    if not isinstance(document, dict) or document.get("format") != f"clustercraft-{kind}":
        raise FileError(f"it is not a ClusterCraft {kind}")
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise FileError("its version is missing or wrong")
    if version > newest:
        raise FileError(f"it has version {version}, from a newer ClusterCraft; this one reads up to {newest}")
    return version


def converted[T](document: Any, kind: type[T]) -> T:
    """Parsed JSON as a value of this type, with every field checked."""
    try:
        return msgspec.convert(document, kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise FileError(f"it has a wrong value ({str(error).replace('`$.', '`')})") from error


def recipe_from(document: Any) -> Recipe:
    version = checked_version(document, "recipe", VERSION)
    fields = {key: value for key, value in document.items() if key not in ("format", "version", *_LINKS)}
    recipe = converted(fields, Recipe)
    if unknown := next(_unknown_keys(fields, msgspec.to_builtins(recipe)), None):
        raise FileError(f"it has an unknown field, {unknown[:40]!r}")
    return _from_version_1(recipe) if version == 1 else recipe


def recipe_document(recipe: Recipe, **links: str) -> dict[str, Any]:
    return {"format": FORMAT, "version": VERSION, **links, **msgspec.to_builtins(recipe)}


def load_linked_recipe(path: Path) -> LinkedRecipe:
    with refusing("open the recipe", path):
        if is_project(path):
            raise FileError("it is a project; open it in the window, and save its recipe from there")
        document = read_json(path, _LARGEST)
        recipe, links = recipe_from(document), Links(path)
        texts = [document.get(key) for key in _LINKS]
        if not all(text is None or isinstance(text, str) for text in texts):
            raise FileError("its image or ground truth is not a path")
        return LinkedRecipe(recipe, *(links.target(text) if text else None for text in texts))


def load_recipe(path: PathLike) -> Recipe:
    """Reads a recipe of this or any earlier version.

    Raises:
        FileError: The file is missing, damaged, no recipe, or from a newer ClusterCraft.
    """
    return load_linked_recipe(Path(path)).recipe


def refuse_other_than_recipe(path: Path) -> None:
    """Annotations, and much else, end in .json too."""
    if path.is_file() and path.stat().st_size and not is_recipe(path):
        raise ForeignFileError("replace", path, "it is not a recipe")


def save_recipe(
    recipe: Recipe,
    path: PathLike,
    image: Path | None = None,
    ground_truth: Path | None = None,
    *,
    overwrite: bool = False,
) -> None:
    """Writes a recipe as JSON, whole or not at all.

    Args:
        recipe: Such as `result.frozen_recipe()` or `learned.recipe`.
        path: The file to write.
        image: An image for the window to open with the recipe.
        ground_truth: That image's mask.
        overwrite: Also replace a file that is no recipe.

    Raises:
        FileError: The file cannot be written.
    """
    path = Path(path)
    refuse_inputs(path, (image, ground_truth))
    if not overwrite:
        refuse_other_than_recipe(path)
    targets = zip(_LINKS, (image, ground_truth), strict=True)
    document = recipe_document(recipe, **{key: Links(path).to(target) for key, target in targets if target})
    text = json.dumps(document, indent=2, ensure_ascii=False)
    # A centroid or a point reads best on one line.
    text = re.sub(r"\[\n[-+\d.e,\s]+\]", lambda numbers: json.dumps(json.loads(numbers[0])), text)
    write_bytes(path, (text + "\n").encode(errors="backslashreplace"))


def is_recipe(path: Path) -> bool:
    """Tells a recipe, even a damaged one, from the annotation files that share its extension."""
    with refusing("open", path), path.open("rb") as file:
        return bool(_FORMAT_FIELD.search(file.read(1 << 20).replace(b"\0", b"")))


def identify(path: Path) -> LearnedImage:
    with refusing("open", path):
        return LearnedImage(shown(path), path.stat().st_size, file_digest(path))


def record_of(recipe: Recipe, path: Path) -> LearnedImage | None:
    """What the recipe says of this image, if it was fitted on it."""
    size = path.stat().st_size if path.is_file() else -1
    records = {image.sha256: image for image in recipe.learned_from if image.size == size}
    return records.get(identify(path).sha256) if records else None
