"""What a batch takes from a project: its recipe, and each photo's own region and mask."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..core.model.recipe import Recipe
from ..files.images.reading import read_picture
from ..files.projects.contents import Contents, Photo, SavedProject
from ..files.projects.fingerprints import fingerprint
from ..files.sets.image_set import ImageSet
from .segment.result import derive
from .segment.source import Source


def recipe_to_apply(contents: Contents) -> Recipe:
    """A project of one photo gives its fit on that photo, as Save Recipe does. That of a set is taken as it is."""
    recipe, photo = contents.recipe, contents.photo
    if recipe.frozen or contents.album.is_set or photo is None:
        return recipe
    return derive(Source(read_picture(photo.path, recipe.levels), own_region=photo.region), recipe).frozen_recipe()


def _own_photos(saved: SavedProject, images: Iterable[Path]) -> dict[Path, Photo]:
    """Those of the images that are the project's: in their old place, or moved but with the same name and content."""
    photos = [photo for photo in saved.contents.album.photos if photo.mask or photo.region]
    by_place = {photo.path.resolve(): photo for photo in photos}
    moved = {
        (photo.path.name, saved.fingerprints[photo.path]): photo for photo in photos if photo.path in saved.fingerprints
    }
    names = {name for name, _ in moved}
    found = {}
    for image in images:
        photo = by_place.get(image.resolve())
        if photo is None and image.name in names:
            photo = moved.get((image.name, fingerprint(image, whole=False) or ""))
        if photo:
            found[image] = photo
    return found


def with_own_parts(found: ImageSet, saved: SavedProject, *, masks: bool) -> ImageSet:
    """The images, with their regions from the project and, if asked, their masks."""
    photos = _own_photos(saved, found.images)
    found = replace(found, regions={image: photo.region for image, photo in photos.items() if photo.region})
    if masks:
        return found.with_masks({image: photo.mask for image, photo in photos.items() if photo.mask})
    return found
