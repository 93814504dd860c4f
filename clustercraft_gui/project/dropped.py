"""Works out what a set of dropped files is for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..core.runtime.errors import FileError
from ..files.formats import PROJECT_SUFFIX, is_project
from ..files.links import in_real_folder
from ..files.recipes import LinkedRecipe, is_recipe, load_linked_recipe
from ..files.sets.gathering import gather
from ..files.sets.image_set import ImageSet
from ..files.sets.names import says_mask
from ..files.sets.roles import Look, look_of


@dataclass(frozen=True)
class Dropped:
    found: ImageSet
    linked: LinkedRecipe | None = None
    recipe_file: Path | None = None
    lone_mask: Path | None = None  # for the image that is already open
    is_set: bool = False  # a folder or several images, even if only one image turned up
    project_file: Path | None = None
    folder: Path | None = None  # where just one was dropped
    project_inside: Path | None = None  # the latest project file in that folder


def _mask_likeness(path: Path) -> int:
    if path.suffix.lower() == ".json":
        return Look.NAMED_MASK + 1
    named = says_mask(path.stem)
    look = look_of(path, named)
    if look is None:
        return Look.NAMED_MASK if named else Look.FLAT_COLOUR
    return max(look, Look.PHOTO)


def _photo_and_mask(first: Path, second: Path) -> ImageSet | None:
    """Two files are a pair, whatever their names, if one looks more like a mask than the other."""
    (photo_look, photo), (mask_look, mask) = sorted((_mask_likeness(path), path) for path in (first, second))
    # Flat artwork in colour and in grey may well be two pictures.
    sure = photo_look == Look.PHOTO or mask_look >= Look.CODED
    return ImageSet((photo,), {photo: mask}) if photo_look < mask_look and sure else None


def sort_out(paths: Sequence[Path]) -> Dropped:
    paths = list(dict.fromkeys(map(in_real_folder, paths)))
    projects = [path for path in paths if is_project(path)]
    if projects:
        if len(paths) > 1:
            raise FileError("A project is opened alone. Open it first, and then add images to it.")
        return Dropped(ImageSet(()), project_file=projects[0])
    recipes = [path for path in paths if path.suffix.lower() == ".json" and not path.is_dir() and is_recipe(path)]
    if len(recipes) > 1:
        raise FileError("Only one recipe can be opened at a time.")
    rest = [path for path in paths if path not in recipes]
    dropped = Dropped(ImageSet(()), load_linked_recipe(recipes[0]), recipes[0]) if recipes else Dropped(ImageSet(()))
    if not rest:
        return dropped
    if not any(path.is_dir() for path in rest):
        if len(rest) == 1 and rest[0].suffix.lower() == ".json":
            return replace(dropped, lone_mask=rest[0])
        if len(rest) == 1:
            return replace(dropped, found=ImageSet((rest[0],)))
        if len(rest) == 2 and (pair := _photo_and_mask(*rest)):
            return replace(dropped, found=pair)
    found = gather(rest)
    if not found.images:
        raise FileError("There are no images among these files.")
    if len(rest) > 1:
        return replace(dropped, found=found, is_set=True)
    inside = filter(Path.is_file, rest[0].glob(f"*{PROJECT_SUFFIX}"))
    latest = max(inside, key=lambda path: path.stat().st_mtime, default=None)
    return replace(dropped, found=found, is_set=True, folder=rest[0], project_inside=latest)
