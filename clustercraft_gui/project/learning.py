"""Learns a recipe for a project, without passing on what was made elsewhere, or replacing what is better."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..core.model.recipe import Cleanup, Recipe
from ..core.runtime.parallel import spread
from ..files.projects.contents import Contents
from ..files.sets.image_set import ImageSet
from ..jobs.batch.batch import pooled_jaccard
from ..jobs.learn.learn import Learned, learn_recipe, lenses_to_try
from ..jobs.segment.doubts import unfamiliarity
from ..jobs.segment.result import Result
from ..jobs.survey import Survey
from .edits import with_recipe, with_teaching_masks

_COMPARED = 30  # images, spread over the set
_NOISE = 0.005  # a difference in Jaccard that is not worth a question


@dataclass(frozen=True)
class Proposal:
    learned: Learned
    notes: tuple[str, ...] = ()
    objection: str = ""  # why the user should be asked first


def _without_inherited(contents: Contents) -> tuple[Recipe, list[str]]:
    """The recipe without what came from other photos and has not been touched since; and a note on that."""
    recipe, inherited = contents.recipe, contents.inherited
    if inherited is None:
        return recipe, []
    recipe, lost = recipe.with_settings(), []
    if recipe.settings == inherited.settings:
        # The lens stays: it is in plain sight, and the classes lie on its axes.
        settings = replace(contents.hand_settings, by=recipe.settings.by, bands=recipe.settings.bands)
        recipe = replace(recipe, settings=settings)
    if recipe.cleanup == inherited.cleanup:
        recipe = replace(recipe, cleanup=Cleanup())
    if recipe.classes and recipe.classes == inherited.classes and not contents.album.images.strokes:
        recipe = replace(recipe, classes=(), anchors=()).with_settings()
        lost.append("classes")
    if recipe.scale and recipe.scale == inherited.scale:
        recipe = replace(recipe, scale=None)
        lost.append("scale")
    if recipe.region and recipe.region == inherited.region:
        recipe = replace(recipe, region=None)
        lost.append("region")
    if not lost:
        return recipe, []
    return recipe, [f"the recipe came from other photos, so its {' and '.join(lost)} did not carry over"]


def _objection(yours: Recipe, learned: Recipe, images: ImageSet, survey: Survey) -> str:
    """Both are scored on the same masks, which either may have been made with."""
    sample = replace(images, masks=dict(spread(list(images.masks.items()), _COMPARED)), paintings={})
    old, new = (pooled_jaccard(recipe, sample, survey.levels) for recipe in (yours, learned))
    if old is None or new is None or old <= new + _NOISE:
        return ""
    return f"On these masks your recipe scores {old:.3f}, and the learned one only {new:.3f}."


def propose(
    contents: Contents, chosen: Sequence[Path], fixed: Collection[str], survey: Survey, result: Callable[[], Result]
) -> Proposal:
    """Learns from the `chosen` photos or, with fewer than two, from all. `result` is that of the current photo."""
    images, yours = contents.album.images, contents.recipe
    survey = survey.still_true_of(images)
    if len(chosen) > 1:
        masks = {path: images.masks[path] for path in chosen if path in images.masks}
        paintings = {path: images.paintings[path] for path in chosen if path in images.paintings}
        images = ImageSet(tuple(chosen), masks, regions=images.regions, paintings=paintings)
    recipe, notes = _without_inherited(contents)
    if yours.classes and not (images.masks or images.strokes):
        current = result()
        are_for_something_else = not recipe.classes and (not yours.frozen or unfamiliarity(current))
        if not are_for_something_else:
            return Proposal(learn_recipe(images, current.frozen_recipe()))
    if len(chosen) > 1 and images.masks:
        recipe = replace(recipe, truth=survey.settle(recipe.truth))
    if images.masks and "smooth" not in fixed:
        recipe = replace(recipe, cleanup=Cleanup())
    learned = learn_recipe(images, recipe, fixed, survey.levels, () if "by" in fixed else lenses_to_try(recipe))
    objection = _objection(yours, learned.recipe, images, survey) if yours.classes and images.masks else ""
    return Proposal(learned, (*notes, *learned.notes), objection)


def with_learned(contents: Contents, learned: Learned, started: Contents) -> Contents:
    """Its validation holds only for the masks and strokes that it was `started` with."""
    if learned.unchanged:
        return with_recipe(contents, learned.recipe)
    contents = with_teaching_masks(contents, started.album.images.masks.keys() & set(learned.images))
    then, now, recipe = started.album.images, contents.album.images, learned.recipe
    if (then.masks, then.strokes) != (now.masks, now.strokes):
        recipe = replace(recipe, validation=None)
    return replace(
        contents, recipe=recipe, inherited=None, masks_are_new=False, needs_teaching=then.strokes != now.strokes
    )
