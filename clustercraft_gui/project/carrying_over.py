"""Decides what carries over when images or a recipe are opened. It reads files, so it runs in the background.

- The project's own folders, opened again, extend that project.
- Images that share some with it make a new project with the same recipe.
- Other images get a frozen recipe only if they are of its kind. Else they start afresh, and it is merely offered.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..core.lenses.lens import default_lens
from ..core.model.recipe import Recipe
from ..core.model.settings import Settings
from ..core.model.text import count_of, shown
from ..core.runtime.errors import FileError
from ..core.runtime.parallel import spread
from ..core.runtime.progress import report
from ..files.access import refusing
from ..files.content_model import ModelError
from ..files.projects.contents import Album, Contents, Photo
from ..files.recipes import record_of
from ..files.sets.image_set import ImageSet
from ..jobs.segment.doubts import unfamiliarity
from ..jobs.segment.result import Result, derive
from ..jobs.survey import Survey
from .edits import with_foreign_recipe, with_mask, with_teaching_masks
from .open_photo import OpenPhoto
from .project import Project, has_work

_TRIED = 3  # images of a set; most of them decide
_LEAST_IN_COMMON = 0.25


@dataclass(frozen=True)
class Opening:
    contents: Contents
    is_new: bool  # a project of its own, rather than an edit of the open one
    photo: OpenPhoto | None = None  # the current one, with whatever has been read of it
    recipe_file: Path | None = None  # if the recipe is as that file gave it
    note: str = ""
    withheld: Recipe | None = None  # the earlier recipe, where not all of it came along


@dataclass(frozen=True)
class Earlier:
    """The project that is open, as it was when the files arrived."""

    contents: Contents
    recipe_file: Path | None  # if the recipe is as that file gave it
    result: Callable[[], Result]  # of its current photo

    @classmethod
    def of(cls, project: Project, result: Callable[[], Result]) -> Earlier:
        is_as_opened = project.contents.recipe == project.opened_recipe
        return cls(project.contents, project.recipe_file if is_as_opened else None, result)

    def recipe_for(self, to_set: bool) -> Recipe:
        """Classes made on one photo are frozen for a set, since fitting each image alone would shuffle them.

        A recipe from a file is there to be applied, so it is frozen too.
        """
        recipe, album = self.contents.recipe, self.contents.album
        is_one_photo = bool(album.photos) and not album.is_set
        is_wanted_frozen = is_one_photo and (self.recipe_file or (to_set and recipe.classes))
        if self.contents.needs_teaching or (is_wanted_frozen and not recipe.frozen):
            with suppress(FileError):  # its photo is missing
                return self.result().frozen_recipe()
        return recipe


def _album(found: ImageSet, is_set: bool, earlier: Album) -> Album:
    """Photos that were open before keep what belongs to them."""
    photos = []
    for path in found.images:
        photo = earlier.by_path.get(path) or Photo(path)
        mask = found.masks.get(path, photo.mask)
        photos.append(replace(photo, mask=mask))
    return Album(tuple(photos), is_set, found.spare_masks, found.skipped, found.pairing)


def _inherited(recipe: Recipe, album: Album) -> Recipe | None:
    """The recipe, unless it was made on one of these photos."""
    names = {image.name for image in recipe.learned_from}
    paths = (photo.path for photo in album.photos if shown(photo.path) in names)
    return None if any(record_of(recipe, path) for path in paths) else recipe


def _colours_in_common(result: Result) -> float:
    """The share of pixels that fall on the centroids as those did that the recipe was made on."""
    seen = result.recipe.seen
    if seen is None:
        return 0.0
    return sum(min(cluster.share or 0, share) for cluster, share in zip(result.clusters, seen.shares, strict=True))


def _is_same_kind(photo: OpenPhoto, contents: Contents, earlier: Earlier) -> bool:
    """Many things have the colours of soil and leaves, so it must also share a size or a folder with earlier photos."""
    try:
        result = derive(photo.source(contents, Survey()), contents.recipe)
        if unfamiliarity(result) or _colours_in_common(result) < _LEAST_IN_COMMON:
            return False
        if photo.path.parent in {path.parent for path in earlier.contents.album.by_path}:
            return True
        return result.picture.extent.sides == earlier.result().picture.extent.sides
    except FileError:
        return False


def _are_same_kind(contents: Contents, first: OpenPhoto, earlier: Earlier) -> bool:
    others = [OpenPhoto(photo.path) for photo in spread(contents.album.photos, _TRIED)[1:]]
    verdicts = [_is_same_kind(photo, contents, earlier) for photo in (first, *others)]
    return 2 * sum(verdicts) > len(verdicts)


def _for_other_photos(earlier: Earlier, fresh: Contents, photo: OpenPhoto) -> Opening:
    whole, file = earlier.recipe_for(fresh.album.is_set), earlier.recipe_file
    recipe = whole if file else replace(whole, scale=None, region=None)
    carried = replace(fresh, recipe=recipe, inherited=_inherited(recipe, fresh.album), masks_are_new=not file)
    if file and not earlier.contents.album.photos:
        return Opening(carried, True, photo, file)
    if not recipe.frozen:
        note = "This starts afresh. Undo returns to what you did before." if has_work(earlier.contents) else ""
        return Opening(fresh, True, photo, note=note)
    if not _are_same_kind(carried, photo, earlier):
        return Opening(
            fresh, True, photo, note="This starts afresh, since the recipe was made on other images.", withheld=whole
        )
    if recipe == whole:
        return Opening(carried, True, photo, file, "The open recipe was applied. Edit > Start Over segments afresh.")
    return Opening(
        carried, True, photo, note="The open recipe was applied, without its scale and region.", withheld=whole
    )


def _extends(album: Album, earlier: Album) -> bool:
    """Whether it has all the earlier photos and, if those were a set, nothing from another folder."""
    folders = {path.parent for path in earlier.by_path}
    is_in_folders = not earlier.is_set or all(path.parent in folders for path in album.by_path)
    return is_in_folders and earlier.by_path.keys() <= album.by_path.keys()


def _checked(opening: Opening) -> Opening:
    """A lone image is read whole before it replaces anything. In a set, a bad file is just one of many."""
    contents, photo = opening.contents, opening.photo
    if contents.album.is_set or photo is None or contents.photo is None:
        return opening
    source = photo.source(contents, Survey())
    report("Counting colours")
    with refusing("open", photo.path):
        if contents.recipe.settings.by == "colour":
            source.counted(contents.recipe).tree(contents.recipe.settings.space)
        else:
            _ = source.scene(contents.recipe).valid  # a missing model must not keep the image from opening
    if contents.masks_are_new:
        truth, _ = photo.ground_truth(contents.photo.mask)
        contents = replace(with_mask(contents, contents.photo.mask, truth), masks_are_new=False)
    return replace(opening, contents=contents)


def _with_lens_for(settings: Settings, photo: OpenPhoto) -> Settings:
    """A file with many bands gets the bands lens, and only such a file. Otherwise the chosen lens stays."""
    settings = replace(settings, bands=())
    with suppress(FileError):  # it is reported when the photo is shown
        default = default_lens(photo.picture())
        if "bands" in (default, settings.by):
            return replace(settings, by=default)
    return settings


def open_images(found: ImageSet, is_set: bool, earlier: Earlier) -> Opening:
    old = earlier.contents
    album = _album(found, is_set, old.album)
    current = old.current if old.current and old.current in album.by_path else found.images[0]
    photo = OpenPhoto(current)
    shared = old.album.by_path.keys() & album.by_path.keys()
    if not shared:
        settings = _with_lens_for(old.hand_settings, photo)
        fresh = Contents(Recipe(settings, old.recipe.palette), album, current, settings)
        return _checked(_for_other_photos(earlier, fresh, photo))
    recipe = earlier.recipe_for(to_set=True) if is_set else old.recipe
    had_these_masks = any(old.album.by_path[path].mask == found.masks[path] for path in shared & found.masks.keys())
    masks_are_new = bool(found.masks) and not had_these_masks and not earlier.recipe_file
    contents = replace(old, recipe=recipe, album=album, current=current, masks_are_new=masks_are_new)
    if not _extends(album, old.album):
        return _checked(Opening(contents, True, photo, earlier.recipe_file))
    added = len(album.photos) - len(shared)
    note = f"Added {count_of(added, 'image')} to the project." if added and (old.album.is_set or has_work(old)) else ""
    return _checked(Opening(contents, False, photo, earlier.recipe_file, note))


def add_images(found: ImageSet, earlier: Earlier) -> Opening:
    """The user says that they belong together, so the whole recipe holds for them."""
    old = earlier.contents
    added = _album(found, True, old.album)
    photos = tuple((old.album.by_path | added.by_path).values())
    spare = tuple(dict.fromkeys(old.album.spare_masks + added.spare_masks))
    skipped = tuple(dict.fromkeys(old.album.skipped_masks + added.skipped_masks))
    album = Album(photos, True, spare, skipped, old.album.pairing or added.pairing)
    contents = replace(old, recipe=earlier.recipe_for(to_set=True), album=album, current=old.current or photos[0].path)
    count = len(photos) - len(old.album.photos)
    note = f"Added {count_of(count, 'image')}." if count else "These images are in the project already."
    return Opening(contents, False, recipe_file=earlier.recipe_file, note=note)


def open_recipe(recipe: Recipe, file: Path, earlier: Earlier) -> Opening:
    """Puts the recipe in the place of the open one."""
    old = earlier.contents
    contents = replace(with_foreign_recipe(old, recipe), inherited=_inherited(recipe, old.album))
    note = "" if old.album.photos else "The recipe is open. Now drop an image or a folder to apply it to."
    return Opening(contents, False, recipe_file=file, note=note)


def open_recipe_with(found: ImageSet, is_set: bool, recipe: Recipe, file: Path, earlier: Earlier) -> Opening:
    """A recipe together with images to apply it to."""
    album, first = _album(found, is_set, earlier.contents.album), found.images[0]
    contents = Contents(recipe, album, first, earlier.contents.hand_settings, _inherited(recipe, album))
    return _checked(Opening(with_teaching_masks(contents, ()), True, OpenPhoto(first), file))


def resume_recipe(found: ImageSet, recipe: Recipe, file: Path, earlier: Earlier) -> Opening:
    """A recipe with the image that it names. If a new fit gives the same centroids, k can be changed again."""
    opening = open_recipe_with(found, False, recipe, file, earlier)
    assert opening.photo
    frozen = replace(opening.contents, inherited=None)
    if recipe.classifier:
        return replace(opening, contents=frozen)
    live = replace(frozen, recipe=recipe.with_settings())
    try:
        is_reproduced = np.array_equal(opening.photo.result(live, Survey()).run.centroids, recipe.centroids or ())
    except ModelError:
        is_reproduced = False  # it opens all the same, and the window says what it needs
    return replace(opening, contents=live if is_reproduced else frozen)
