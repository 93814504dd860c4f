"""Saves and opens recipes as JSON."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from ..core.errors import FileError
from ..core.recipe import LearnedImage, Recipe
from .access import PathLike, read_json, refuse_inputs, refusing, shown, write_bytes

FORMAT = "clustercraft-recipe"
VERSION = 1
_LARGEST = 1 << 24
_LINKS = ("image", "ground_truth")


@dataclass(frozen=True)
class SavedWork:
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


def load_work(path: Path) -> SavedWork:
    with refusing("open the recipe", path):
        document = read_json(path, _LARGEST)
        if not isinstance(document, dict) or document.pop("format", None) != FORMAT:
            raise FileError("it is not a ClusterCraft recipe")
        version = document.pop("version", None)
        if type(version) is not int or version < 1:
            raise FileError("its version is missing or wrong")
        if version > VERSION:
            raise FileError(f"it has version {version}, from a newer ClusterCraft; this one reads version {VERSION}")
        links = [document.pop(key, None) for key in _LINKS]
        if not all(link is None or (isinstance(link, str) and "\0" not in link) for link in links):
            raise FileError("its image or ground truth is not a path")
        try:
            recipe = msgspec.convert(document, Recipe)
            known = msgspec.to_builtins(recipe)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise FileError(f"it has a wrong value ({str(error).replace('`$.', '`')})") from error
        if unknown := next(_unknown_keys(document, known), None):
            raise FileError(f"it has an unknown field, {unknown[:40]!r}")
        folder = path.resolve().parent
        return SavedWork(recipe, *(Path(os.path.normpath(folder / link)) if link else None for link in links))


def load_recipe(path: PathLike) -> Recipe:
    return load_work(Path(path)).recipe


def _relative(target: Path, folder: Path) -> str:
    target = target.parent.resolve() / target.name
    return Path(os.path.relpath(target, folder) if target.drive == folder.drive else target).as_posix()


def save_recipe(recipe: Recipe, path: PathLike, image: Path | None = None, ground_truth: Path | None = None) -> None:
    path = Path(path)
    refuse_inputs(path, (image, ground_truth))
    folder = path.resolve().parent
    links = {key: _relative(link, folder) for key, link in zip(_LINKS, (image, ground_truth), strict=True) if link}
    document = {"format": FORMAT, "version": VERSION, **links, **msgspec.to_builtins(recipe)}
    text = json.dumps(document, indent=2, ensure_ascii=False)
    # A centroid or a point reads best on one line.
    text = re.sub(r"\[\n[-+\d.e,\s]+\]", lambda numbers: json.dumps(json.loads(numbers[0])), text)
    write_bytes(path, (text + "\n").encode(errors="backslashreplace"))


def is_recipe(path: Path) -> bool:
    """Tells a recipe, even a damaged one, from the annotation files that share its extension."""
    with refusing("open", path), path.open("rb") as file:
        return FORMAT.encode() in file.read(1 << 20).replace(b"\0", b"")


def identify(path: Path) -> LearnedImage:
    with refusing("open", path), path.open("rb") as file:
        return LearnedImage(shown(path), path.stat().st_size, hashlib.file_digest(file, "sha256").hexdigest())


def was_learned_from(recipe: Recipe, path: Path) -> bool:
    size = path.stat().st_size
    digests = {image.sha256 for image in recipe.learned_from if image.size == size}
    return bool(digests) and identify(path).sha256 in digests
