"""Works out what a set of dropped files is for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..core.errors import FileError
from ..files.folders import gather, named_like_mask
from ..files.masks import is_photo
from ..files.pairing import ImageSet
from ..files.recipes import SavedWork, is_recipe, load_work


@dataclass(frozen=True)
class Dropped:
    found: ImageSet
    work: SavedWork | None = None
    recipe_file: Path | None = None
    lone_mask: Path | None = None  # for the image that is already open
    is_set: bool = False  # a folder or several images, even if only one image turned up


def _photo_and_mask(first: Path, second: Path) -> ImageSet | None:
    """By their names or, where those say nothing, by their content."""
    for is_mask in (named_like_mask, lambda path: not is_photo(path)):
        verdicts = is_mask(first), is_mask(second)
        photo, mask = (second, first) if verdicts[0] else (first, second)
        if verdicts[0] != verdicts[1] and not is_photo(mask):
            return ImageSet((photo,), {photo: mask})
    return None


def sort_out(paths: Sequence[Path]) -> Dropped:
    paths = list(dict.fromkeys(path.absolute() for path in paths))
    recipes = [path for path in paths if path.suffix.lower() == ".json" and not path.is_dir() and is_recipe(path)]
    if len(recipes) > 1:
        raise FileError("Only one recipe can be opened at a time.")
    rest = [path for path in paths if path not in recipes]
    dropped = Dropped(ImageSet(()), load_work(recipes[0]), recipes[0]) if recipes else Dropped(ImageSet(()))
    if not rest:
        return dropped
    if not any(path.is_dir() for path in rest):
        if len(rest) == 1 and rest[0].suffix.lower() == ".json":
            return replace(dropped, lone_mask=rest[0])
        if found := ImageSet((rest[0],)) if len(rest) == 1 else _photo_and_mask(*rest) if len(rest) == 2 else None:
            return replace(dropped, found=found)
    found = gather(rest)
    if not found.images:
        raise FileError("There are no images among these files.")
    return replace(dropped, found=found, is_set=True)
