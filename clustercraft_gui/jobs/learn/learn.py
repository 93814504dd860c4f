"""Fits one recipe on many images, and validates it by leaving images out."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from ...core.kmeans.fitting import fit
from ...core.model.recipe import Levels, Recipe
from ...core.model.text import count_of, shown
from ...core.runtime.errors import FileError
from ...core.scoring.meaning import conventions, inverted_masks, settled_rules, unused_rules
from ...core.scoring.metrics import Score
from ...files.recipes import identify
from ...files.sets.image_set import ImageSet
from ...files.truth.reading import files_of
from ..report import describe_settings
from ..segment.result import freeze
from .examples import pool_examples, shared_axes
from .teacher import Teacher
from .validation import USUAL_K, choose_recipe


@dataclass(frozen=True)
class Learned:
    recipe: Recipe
    images: tuple[Path, ...]
    notes: tuple[str, ...] = ()
    validation: Score | None = None  # pooled over images that were left out of the fit
    training: Score | None = None  # on the images that were fitted, without clean-up
    masks: tuple[Path, ...] = ()
    unchanged: bool = False  # the given recipe was kept

    @property
    def summary(self) -> str:
        if self.unchanged:
            return "Your classes stay as they are: without masks, nothing could show that a new fit is better"
        count, k = len(self.images), len(self.recipe.centroids or ())
        return f"Learned from {count_of(count, 'image')}: k = {k}, {describe_settings(self.recipe)}"


def learn_recipe(found: ImageSet, recipe: Recipe, fixed: Collection[str] = (), levels: Levels | None = None) -> Learned:
    """With masks, only images that have one are used, and the choices not in `fixed` are validated.

    Those choices are "k", "lightness", "smooth" and "min_size"; fixing the smoothing fixes both of the last.
    `levels` are those of a larger set that the images were taken from.
    """
    masks = found.masks
    images = [image for image in found.images if image in masks or not masks]
    if not images:
        raise FileError("There are no images to learn from.")
    if recipe.frozen and recipe.classes and not masks:
        # New centroids would move the borders between classes that someone has checked by eye.
        return Learned(recipe, tuple(images), tuple(found.notes), unchanged=True)
    recipe = recipe.with_settings()
    scaled = replace(recipe, levels=recipe.levels or (None if recipe.shown_bands else levels))
    examples = pool_examples(images, found, replace(scaled, axes=shared_axes(images, found, scaled)))
    images, notes = examples.images, [*found.notes, *examples.notes]
    teacher, sources = Teacher(examples, recipe), tuple(identify(image) for image in images)
    levels = recipe.levels or examples.levels
    if not masks:
        run = fit(teacher.whole, recipe.settings)
        frozen = replace(
            teacher.with_drift(freeze(recipe, run, teacher.whole, examples.axes)), levels=levels, learned_from=sources
        )
        return Learned(frozen, tuple(images), (*notes, *run.notes))

    values, validation = examples.values.values, None
    notes += [*unused_rules(values, recipe.truth), *conventions(values, recipe.truth)]
    notes += inverted_masks(dict(zip(map(shown, images), examples.own_values, strict=True)), values, recipe.truth)[1]
    by_hand, recipe = recipe, replace(recipe, anchors=(), classes=(), truth=settled_rules(teacher.classes))
    if len(images) > 1:
        best = choose_recipe(teacher, found, recipe, fixed)
        recipe, validation = best.recipe, best.validation
    else:
        notes.append("one mask cannot be cross-validated, so there is no honest score; add a second")
        if "k" not in fixed:
            recipe = recipe.with_settings(k=max(USUAL_K, len(recipe.settings.locks)))
    taught, training = teacher.teach(recipe, teacher.whole)
    if training.jaccard is None:
        raise FileError("The masks have no object pixels to learn from.")
    notes += training.notes
    taught = teacher.with_names_of(taught, by_hand) if by_hand.classes else taught
    return Learned(
        replace(teacher.with_drift(taught), levels=levels, learned_from=sources),
        tuple(images),
        tuple(notes),
        validation,
        validation and training,
        tuple(path for mask in masks.values() for path in files_of(mask)),
    )
