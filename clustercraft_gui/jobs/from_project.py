"""What a batch takes from a project: its recipe, and each photo's own region and mask."""

from dataclasses import replace
from pathlib import Path

from ..core.model.recipe import Levels, Recipe
from ..core.model.text import count_of
from ..files.images.reading import read_picture
from ..files.links import in_real_folder
from ..files.projects.contents import Album, Contents, SavedProject
from ..files.projects.finding import find_moved, with_moved
from ..files.sets.image_set import ImageSet
from ..files.truth.reading import files_of
from .learn.examples import under
from .learn.teaching import TooFewClassesError
from .learn.tutor import Taught, Tutor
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


def is_of_own_strokes(contents: Contents) -> bool:
    """Whether the recipe is only what this project's strokes and masks taught, so that teaching anew loses nothing."""
    photos, learned_from = contents.album.photos, contents.recipe.learned_from
    is_of_strokes = contents.inherited is None and {image.taught_by for image in learned_from} == {"strokes"}
    return is_of_strokes or any(photo.teaches and photo.mask for photo in photos)


def awaited_classes(contents: Contents) -> list[str]:
    """Those that the recipe finds, and would lose if the strokes so far replaced it."""
    found, names = set(contents.recipe.class_anchors.values()), contents.recipe.class_names
    if len(found) < 2 or is_of_own_strokes(contents):
        return []
    return [names[number] for number in sorted(found) if names[number] not in contents.album.images.painted_classes]


def taught_recipe(contents: Contents, tutor: Tutor, levels: Levels | None, sources: dict[Path, Source]) -> Taught:
    """The project's recipe, once it has learned from the latest strokes.

    The masks that it was learned from teach it again. No other mask does, so those still give an honest score.
    """
    recipe, album = contents.recipe, contents.album
    if not contents.needs_teaching or awaited_classes(contents):
        return Taught(recipe, {})
    masks = {photo.path: photo.mask for photo in album.photos if photo.teaches and photo.mask}
    if recipe.levels and recipe.levels.chosen:
        levels = recipe.levels
    elif recipe.shown_bands:
        levels = None
    try:
        taught = tutor.teach(replace(album.images, masks=masks), recipe, levels, sources)
    except TooFewClassesError:
        if not (recipe.frozen and is_of_own_strokes(contents)):
            return Taught(recipe, {})
        untaught = under(recipe.settings.by, recipe).with_settings(k=contents.hand_settings.k)
        return Taught(replace(untaught, classes=recipe.classes), {})
    # An unchanged recipe keeps its validation, and its table stays up to date.
    if all(getattr(taught.recipe, name) == getattr(recipe, name) for name in ("centroids", "axes", "anchors")):
        return replace(taught, recipe=recipe)
    # One more stroke seldom mends a poor recipe, so its warning must not vanish.
    kept = replace(recipe.validation, is_earlier=True) if recipe.validation and is_of_own_strokes(contents) else None
    return replace(taught, recipe=replace(taught.recipe, validation=kept))


def recipe_to_apply(contents: Contents) -> Recipe:
    """A project of one photo gives its fit on that photo, as Save Recipe does. That of a set is taken as it is."""
    recipe, photo = taught_recipe(contents, Tutor(), contents.recipe.levels, {}).recipe, contents.photo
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
