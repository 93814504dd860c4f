"""The edits that a user makes. Each takes a project's contents and returns new ones."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import reduce
from itertools import dropwhile
from pathlib import Path
from typing import Any

from ..core.model.recipe import LearnedImage, Recipe, TruthRules
from ..core.model.region import Region, joined
from ..core.model.settings import Settings
from ..core.runtime.errors import require
from ..core.scoring.ground_truth import GroundTruth
from ..core.scoring.meaning import belies
from ..files.projects.contents import Album, Contents, Photo
from ..files.sets.image_set import ImageSet
from ..files.truth.reading import MaskSource
from ..jobs.survey import Survey
from ..jobs.tune import Trial


def with_recipe(contents: Contents, recipe: Recipe) -> Contents:
    earlier = contents.recipe
    if recipe.objects and not recipe.objects.names <= set(recipe.part_names):
        recipe = replace(recipe, objects=recipe.objects.among(recipe.part_names))
    masks_are_new = contents.masks_are_new and recipe.truth == earlier.truth
    return replace(contents, recipe=recipe.edited_from(earlier), masks_are_new=masks_are_new)


def with_other_lens(contents: Contents, recipe: Recipe) -> Contents:
    """Classes that were made of clusters go with their lens. Taught ones stay, and are learned anew."""
    earlier = contents.recipe
    if not (earlier.classes and not recipe.classes and contents.album.has_lessons):
        return with_recipe(contents, recipe)
    return replace(with_recipe(contents, replace(recipe, classes=earlier.classes)), needs_teaching=True)


def with_teaching_masks(contents: Contents, images: Collection[Path]) -> Contents:
    """Notes whose masks the recipe was learned from."""
    photos = contents.album.photos
    if all(photo.teaches == (photo.path in images) for photo in photos):
        return contents
    return with_photos(contents, (replace(photo, teaches=photo.path in images) for photo in photos))


def _without_score_of_masks(contents: Contents) -> Contents:
    """For when the masks are no longer those that the recipe was validated on."""
    validation, photos = contents.recipe.validation, contents.album.photos
    if not validation or (validation.on_strokes and not any(photo.teaches for photo in photos)):
        return contents
    return replace(contents, recipe=replace(contents.recipe, validation=None))


def with_hand_settings(contents: Contents, **changes: Any) -> Contents:
    """Settings that the user sets stay for the next photo. Picked colours do not: they are of this one."""
    lasting = {name: value for name, value in changes.items() if name not in ("locks", "starts")}
    contents = with_other_lens(contents, contents.recipe.with_settings(**changes))
    return replace(contents, hand_settings=replace(contents.hand_settings, **lasting))


def with_swept_k(contents: Contents, k: int, image: LearnedImage) -> Contents:
    """Takes a k that was chosen with this image's mask."""
    changed = contents if k == contents.recipe.settings.k else with_hand_settings(contents, k=k)
    return replace(changed, recipe=changed.recipe.tuned_with(image))


def with_photos(contents: Contents, photos: Iterable[Photo]) -> Contents:
    return replace(contents, album=replace(contents.album, photos=tuple(photos)))


def with_current_photo(contents: Contents, **changes: Any) -> Contents:
    current = contents.photo
    return with_photos(
        contents, (replace(photo, **changes) if photo is current else photo for photo in contents.album.photos)
    )


def with_shape(contents: Contents, drawn: Region) -> Contents:
    """What is drawn on a photo belongs to that photo."""
    own = contents.photo.region if contents.photo else None
    return with_current_photo(contents, region=joined(own, drawn))


def without_own_region(contents: Contents) -> Contents:
    return with_current_photo(contents, region=None)


def with_region_for_all(contents: Contents) -> Contents:
    """Moves the current photo's region into the recipe."""
    own = contents.photo.region if contents.photo else None
    recipe = replace(contents.recipe, region=joined(contents.recipe.region, own))
    return with_recipe(without_own_region(contents), recipe)


def with_inputs_of(contents: Contents, earlier: Contents) -> Contents:
    """Puts back what decided the current photo's result, and leaves the other photos as they are."""
    photo, own = earlier.photo, ("mask", "region", "painting", "draft")
    if photo and contents.photo != photo:
        contents = with_current_photo(contents, **{name: getattr(photo, name) for name in own})
    return replace(earlier, album=contents.album, current=contents.current)


def with_foreign_recipe(contents: Contents, recipe: Recipe) -> Contents:
    """Applies a recipe that was made on other photos."""
    return replace(with_recipe(with_teaching_masks(contents, ()), recipe), inherited=recipe, needs_teaching=False)


def _without_mask_rules(contents: Contents) -> Contents:
    """For masks of another convention than those that the rules, and the classes' pairings, were made for."""
    classes = tuple(replace(own, truth=None) for own in contents.recipe.classes)
    reset = with_recipe(contents, replace(contents.recipe, truth=TruthRules(), classes=classes))
    if contents.inherited and contents.inherited.classes == contents.recipe.classes:
        return replace(reset, inherited=replace(contents.inherited, classes=classes))
    return reset


def with_mask(contents: Contents, mask: MaskSource | None, truth: GroundTruth | None = None) -> Contents:
    """Gives the current photo a mask, of which `truth` was read, or takes it away."""
    if contents.photo and contents.photo.mask != mask:
        contents = with_current_photo(_without_score_of_masks(contents) if contents.photo.mask else contents, mask=mask)
    if mask and contents.photo and contents.photo.draft:
        contents = with_current_photo(
            _without_score_of_masks(contents) if contents.photo.teaches else contents, draft=None
        )
    if truth and not contents.album.is_set and belies(truth.values, contents.recipe.truth):
        return _without_mask_rules(contents)
    return contents


def with_masks(contents: Contents, found: ImageSet) -> Contents:
    """Replaces all masks with those that were paired with the photos."""
    photos = (replace(photo, mask=found.masks.get(photo.path)) for photo in contents.album.photos)
    album = Album(tuple(photos), contents.album.is_set, found.spare_masks, found.skipped, found.pairing)
    had_masks = any(photo.mask for photo in contents.album.photos)
    return replace(_without_score_of_masks(contents) if had_masks else contents, album=album, masks_are_new=True)


def with_rules_checked(contents: Contents, survey: Survey) -> Contents:
    """Rules that came with earlier masks stay only if the new ones bear them out."""
    checked = replace(contents, masks_are_new=False)
    return _without_mask_rules(checked) if survey.belies(contents.recipe.truth) else checked


def without_photos(contents: Contents, paths: Collection[Path]) -> Contents:
    """The files stay on disk. If the current photo goes, the next one takes its place."""
    photos = contents.album.photos
    kept = [photo for photo in photos if photo.path not in paths]
    require(kept, "A project needs at least one image.")
    later = dropwhile(lambda photo: photo.path != contents.current, photos)
    current = next((photo for photo in later if photo.path not in paths), kept[-1])
    return replace(with_photos(contents, kept), current=current.path)


def only_current_photo(contents: Contents) -> Contents:
    return replace(contents, album=Album((contents.photo,) if contents.photo else ()))


def afresh(contents: Contents) -> Contents:
    """The same photos and masks, with nothing done to them."""
    photos = (Photo(photo.path, photo.mask) for photo in contents.album.photos)
    settings = Settings(by="bands" if contents.hand_settings.by == "bands" else "colour")
    return with_photos(Contents(Recipe(settings), contents.album, contents.current, settings), photos)


def with_tuned_settings(contents: Contents, tuned: Recipe) -> Contents:
    """Takes the lens, colour space, lightness and smoothing that were found with the current photo's mask."""
    settings = tuned.settings
    recipe = contents.recipe.with_settings(by=settings.by, space=settings.space, lightness=settings.lightness)
    recipe = replace(recipe, cleanup=replace(recipe.cleanup, smooth=tuned.cleanup.smooth))
    return with_other_lens(contents, reduce(Recipe.tuned_with, tuned.tuned_on, recipe))


def objection_to_tuning(started: Contents, now: Contents, jaccard: float | None, best: Trial) -> str:
    """Why a search that began with `started`, which scored `jaccard`, must not put its result in place unasked."""
    if now.recipe.frozen:
        return "Your frozen recipe stays, since these settings would fit it anew."
    if (now.recipe, now.photo) != (started.recipe, started.photo):
        return "Your settings stay, since you changed something meanwhile."
    if jaccard is not None and jaccard >= best.jaccard:
        return f"Your settings stay, since they score {jaccard:.3f}."
    return ""
