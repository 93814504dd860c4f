"""The edits of the brush. It teaches the recipe, corrects one photo, or draws a ground truth."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from ..core.labels.classes import edit_class, remove_class
from ..core.model.drawing import Drawing, Mark, Painting
from ..core.model.recipe import Recipe
from ..core.runtime.errors import require
from ..files.projects.contents import Contents, Photo
from .drafts import FIRST_CLASSES, inks_for
from .edits import with_current_photo, with_photos, with_recipe, with_teaching_masks

Job = Literal["teach", "correct", "truth"]


def with_first_classes(contents: Contents) -> Contents:
    """What picking up the brush does, where there are no classes yet."""
    if contents.recipe.classes:
        return contents
    return replace(contents, recipe=replace(contents.recipe, classes=FIRST_CLASSES, validation=None))


def without_unused_classes(contents: Contents) -> Contents:
    """What putting the brush down does, if nothing has come of the classes that it brought."""
    recipe = contents.recipe
    is_unused = recipe.classes == FIRST_CLASSES and not any(recipe.class_anchors.values())
    is_unused = is_unused and not contents.album.images.paintings
    return replace(contents, recipe=replace(recipe, classes=())) if is_unused else contents


def drawing_for(job: Job, photo: Photo) -> Drawing | None:
    if job == "truth":
        return photo.draft.drawing if photo.draft else None
    return photo.painting.strokes if job == "teach" else photo.painting.corrections


def _unless_blank(drawing: Drawing | None) -> Drawing | None:
    """One with nothing but erasers must not make its photo count as painted."""
    return drawing if drawing and drawing.names else None


def with_drawing(contents: Contents, job: Job, drawing: Drawing | None) -> Contents:
    """Replaces what this job has drawn on the current photo."""
    photo = contents.photo
    assert photo
    if job == "truth":
        draft = photo.draft
        draft = replace(draft, inks=inks_for(draft, contents.recipe), drawing=drawing) if draft and drawing else None
        return with_current_photo(contents, draft=draft)
    if job == "correct":
        return with_current_photo(contents, painting=replace(photo.painting, corrections=_unless_blank(drawing)))
    return with_current_photo(contents, painting=replace(photo.painting, strokes=_unless_blank(drawing)))


def with_mark(contents: Contents, job: Job, mark: Mark, width: int, height: int) -> Contents:
    """On the current photo, which has this size."""
    assert contents.photo
    drawing = drawing_for(job, contents.photo)
    require(drawing or job != "truth", "First start the ground truth: blank, from the mask or from the result.")
    drawing = drawing or Drawing(width, height)
    require(drawing.fits(width, height), "This photo was painted at another size; press Clear first.")
    return with_drawing(contents, job, drawing.with_mark(mark))


def _lessons(contents: Contents) -> object:
    """All that would be learned from. Classes go by their numbers here, since a new name is no news."""
    numbers: dict[str | None, int] = {name: number for number, name in enumerate(contents.recipe.class_names)}

    def lesson(photo: Photo) -> object:
        marks = photo.painting.strokes.marks if photo.painting.strokes else ()
        strokes = [(numbers.get(mark.name), mark.points, mark.radius, mark.patch) for mark in marks]
        return photo.number, strokes, photo.region, photo.teaches and photo.mask

    photos = contents.album.photos
    return contents.recipe.region, [lesson(photo) for photo in photos if photo.painting.strokes or photo.teaches]


def noticing_lessons(old: Contents, new: Contents) -> Contents:
    """Where there are strokes, any edit that changes what would be learned from calls for teaching."""
    is_another_fit = new.recipe.centroids is not old.recipe.centroids
    if is_another_fit or (new.album is old.album and new.recipe.region is old.recipe.region):
        return new
    has_strokes = old.album.images.strokes or new.album.images.strokes
    return replace(new, needs_teaching=True) if has_strokes and _lessons(old) != _lessons(new) else new


def with_taught(contents: Contents, recipe: Recipe) -> Contents:
    """The recipe is now of these photos, wherever it came from."""
    inherited = contents.inherited if recipe is contents.recipe else None
    return replace(contents, recipe=recipe, needs_teaching=False, inherited=inherited)


def _with_marks_renamed(contents: Contents, names: Mapping[str, str | None]) -> Contents:
    def renamed(photo: Photo) -> Photo:
        drawings = photo.painting.strokes, photo.painting.corrections
        return replace(photo, painting=Painting(*(_unless_blank(each and each.renamed(names)) for each in drawings)))

    photos = contents.album.photos
    return with_photos(contents, map(renamed, photos)) if contents.album.images.paintings else contents


def with_class_renamed(contents: Contents, number: int, name: str) -> Contents:
    old, recipe = contents.recipe.class_names[number], edit_class(contents.recipe, number, name=name)
    recipe = replace(recipe, objects=recipe.objects and recipe.objects.renamed(old, name))
    return _with_marks_renamed(with_recipe(contents, recipe), {old: name})


def without_class(contents: Contents, number: int) -> Contents:
    """What was painted with it goes too, and what remains is learned anew."""
    recipe = remove_class(contents.recipe, number)
    gone = set(contents.recipe.class_names) - set(recipe.class_names)
    if not recipe.classes and (contents.recipe.classifier or contents.recipe.is_taught):
        recipe = replace(recipe, anchors=()).with_settings(k=contents.hand_settings.k)
    contents = _with_marks_renamed(with_recipe(contents, recipe), dict.fromkeys(gone))
    return contents if recipe.classes else with_teaching_masks(contents, ())
