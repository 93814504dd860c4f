"""What a batch takes from a project: its recipe, and each photo's own region and mask."""

from dataclasses import replace
from pathlib import Path

from ..core.model.recipe import Levels, Recipe
from ..core.model.text import count_of, shown
from ..files.images.reading import read_picture
from ..files.links import in_real_folder
from ..files.projects.contents import Album, Contents, SavedProject
from ..files.projects.finding import find_moved, with_moved
from ..files.sets.image_set import ImageSet
from ..files.truth.reading import files_of
from .learn.teaching import TooFewClassesError
from .learn.tutor import Tutor
from .segment.result import derive
from .segment.source import Source


def located_among(saved: SavedProject, found: ImageSet) -> Contents:
    """The project's contents, in which photos that are among these images, if only as copies, go by those paths."""
    album, real = saved.contents.album, {in_real_folder(image): image for image in found.images}
    in_place = {path: real[path] for path in album.by_path if path in real}
    elsewhere = [path for path in album.by_path if path not in real]
    lost_masks = sorted(path for path in album.images.mask_files if not path.exists())
    others = found.files - set(in_place.values())
    return with_moved(saved.contents, in_place | find_moved(others, [*elsewhere, *lost_masks], saved))


def taught_recipe(contents: Contents, tutor: Tutor, levels: Levels | None, sources: dict[Path, Source]) -> Recipe:
    """The project's recipe, once it has learned from the latest strokes.

    The masks that it was learned from teach it again. No other mask does, so those still give an honest score.
    """
    recipe, images = contents.recipe, contents.album.images
    if not contents.needs_teaching:
        return recipe
    names = {image.name for image in recipe.learned_from if image.taught_by == "mask"}
    masks = {path: mask for path, mask in images.masks.items() if shown(path) in names and contents.inherited is None}
    levels = recipe.levels if recipe.levels and recipe.levels.chosen else None if recipe.shown_bands else levels
    try:
        return tutor.teach(replace(images, masks=masks), recipe, levels, sources)
    except TooFewClassesError:
        return recipe


def recipe_to_apply(contents: Contents) -> Recipe:
    """A project of one photo gives its fit on that photo, as Save Recipe does. That of a set is taken as it is."""
    recipe, photo = taught_recipe(contents, Tutor(), contents.recipe.levels, {}), contents.photo
    if recipe.frozen or contents.album.is_set or photo is None:
        return recipe
    return derive(Source(read_picture(photo.path, recipe.levels), own_region=photo.region), recipe).frozen_recipe()


def with_own_masks(found: ImageSet, album: Album) -> tuple[ImageSet, list[str]]:
    """The images with the masks that the project gives them, and a note if some of those are missing."""
    masks = {image: album.images.masks[image] for image in found.images if image in album.images.masks}
    present = {image: mask for image, mask in masks.items() if all(path.exists() for path in files_of(mask))}
    lost = len(masks) - len(present)
    notes = [f"not scored, since the mask is missing: {count_of(lost, 'image')}"] if lost else []
    return found.with_masks(present), notes
