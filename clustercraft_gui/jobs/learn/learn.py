"""Fits one recipe on many images, and validates it by leaving images out."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...core.kmeans.fitting import fit
from ...core.model.axes import MAX_LEARNED_CLASSES
from ...core.model.recipe import NONE, Levels, Recipe, Validation
from ...core.model.settings import Lens
from ...core.model.text import count_of, shown
from ...core.runtime.errors import FileError
from ...core.scoring.ground_truth import OWN_RESULT
from ...core.scoring.metrics import Score
from ...files.recipes import identify
from ...files.sets.image_set import ImageSet
from ...files.truth.reading import files_of
from ..report.tables import describe_settings
from ..segment.result import freeze
from .examples import pool_examples, shared_axes, under
from .legend import Legend, legend_of_classes, legend_of_masks, marks_on
from .teaching import TOO_MANY_CLASSES, teach, tree_of, usual_k, with_seen
from .validation import Validator
from .verdict import advice_on

_EASY_STROKES = "strokes cover the easy pixels, so whole images score lower; draw a ground truth to know by how much"


@dataclass(frozen=True)
class Learned:
    recipe: Recipe
    images: tuple[Path, ...]
    notes: tuple[str, ...] = ()
    validation: Score | None = None  # pooled over images that were left out of the fit
    training: Score | None = None  # on the images that were fitted, without clean-up
    masks: tuple[Path, ...] = ()  # the files of masks and of strokes
    unchanged: bool = False  # the given recipe was kept

    @property
    def summary(self) -> str:
        if self.unchanged:
            return "Your classes stay as they are: without masks or strokes, nothing shows that a new fit is better"
        count, k = len(self.images), len(self.recipe.centroids or ())
        return f"Learned from {count_of(count, 'image')}: k = {k}, {describe_settings(self.recipe)}"


def notes_on_skipped(failures: Mapping[Path, FileError]) -> list[str]:
    return [f"{shown(image)} skipped. {error}" for image, error in sorted(failures.items())]


def _without_marks(found: ImageSet, recipe: Recipe) -> Learned:
    """K-means on the pooled images, and nothing more."""
    axes = shared_axes(found.images, found, recipe)
    examples, failures = pool_examples(found.images, found, replace(recipe, axes=axes), None, ())
    images = tuple(image for image in found.images if image not in failures)
    tree = tree_of(examples.folds, recipe.settings.working_space)
    run = fit(tree, recipe.settings)
    frozen = with_seen(freeze(recipe, run, tree, axes), examples.folds)
    frozen = replace(frozen, levels=recipe.levels or examples.levels, learned_from=tuple(map(identify, images)))
    return Learned(frozen, images, (*found.notes, *notes_on_skipped(failures), *run.notes))


def _validation(score: Score, legend: Legend, on_strokes: bool) -> Validation:
    by_class = {row.truth.members[0]: row.jaccard for row in score.rows if row.actual}
    jaccards = tuple(by_class.get(number) for number in range(len(legend.classes)))
    return Validation(score.jaccard, score.subject, jaccards, on_strokes, OWN_RESULT in legend.notes)


def _legend(found: ImageSet, recipe: Recipe) -> tuple[Legend, dict[Path, FileError]]:
    if not found.masks:
        return legend_of_classes(found, recipe), {}
    if found.strokes and not recipe.anchors and all(own.truth in (None, NONE) for own in recipe.classes):
        # Only what the strokes find can tell which class of the masks each stands for.
        recipe = _with_marks(found.without_masks(), recipe, ("lightness", "smooth"), ("colour",)).recipe
    return legend_of_masks(found, recipe)


def _with_marks(found: ImageSet, recipe: Recipe, fixed: Collection[str], lenses: Sequence[Lens]) -> Learned:
    legend, failures = _legend(found, recipe)
    images = [
        image for image in found.images if (image in found.masks or image in found.strokes) and image not in failures
    ]
    if len(legend.scored) > MAX_LEARNED_CLASSES and len(lenses) > 1:
        lenses, legend = ["colour"], replace(legend, notes=(*legend.notes, TOO_MANY_CLASSES))
    if len(legend.scored) < 2 and found.masks and not any(each.is_object for each in legend.scored):
        raise FileError("The masks have no object pixels to learn from.")
    examples, unusable = pool_examples(images, found, recipe, legend, lenses)
    images = [image for image in images if image not in unusable]
    notes = [*found.notes, *notes_on_skipped(failures | unusable), *legend.notes]
    on_strokes = any(image not in found.masks for image in images)
    levels, validation = recipe.levels or examples.levels, None
    if len(images) > 1:
        best = Validator(examples, found, legend, fixed).choose(recipe, lenses)
        chosen, validation = best.recipe, best.validation
    else:
        second = "add a second" if found.masks else "paint a second"
        notes.append(f"one image cannot be cross-validated, so there is no honest score; {second}")
        chosen = under(recipe.settings.by if recipe.settings.by in lenses else lenses[0], recipe)
        chosen = chosen if "k" in fixed else chosen.with_settings(k=usual_k(chosen, legend))
    taught, training = teach(chosen, examples.folds, legend, from_strokes=examples.are_sparse)
    taught = replace(
        taught if taught.classifier else with_seen(taught, examples.folds),
        levels=levels,
        learned_from=tuple(replace(identify(image), taught_by=marks_on(image, found)) for image in images),
        validation=_validation(validation, legend, on_strokes) if validation else None,
    )
    notes += [_EASY_STROKES] if validation and on_strokes else []
    notes += [*training.notes, *filter(None, [advice_on(taught)])]
    masks = tuple(path for mask in found.masks.values() for path in files_of(mask))
    return Learned(taught, tuple(images), tuple(notes), validation, validation and training, masks)


def learn_recipe(
    found: ImageSet,
    recipe: Recipe,
    fixed: Collection[str] = (),
    levels: Levels | None = None,
    lenses: Sequence[Lens] = (),
) -> Learned:
    """With masks or strokes, only images that have some are used, and the choices not in `fixed` are validated.

    Those choices are "k", "lightness", "smooth" and "min_size"; fixing the smoothing fixes both of the last.
    The best of the `lenses` is taken, or with none, the recipe's. Strokes name classes of the recipe.
    `levels` are those of a larger set that the images were taken from.
    """
    if not found.images:
        raise FileError("There are no images to learn from.")
    has_marks = bool(found.masks or found.strokes)
    if recipe.frozen and recipe.classes and not has_marks:
        # New centroids would move the borders between classes that someone has checked by eye.
        return Learned(recipe, found.images, tuple(found.notes), unchanged=True)
    unfitted = recipe.with_settings()
    levels = unfitted.levels or (None if recipe.shown_bands else levels)
    if not has_marks:
        return _without_marks(found, replace(unfitted, levels=levels))
    return _with_marks(found, replace(recipe, levels=levels), fixed, lenses or [recipe.settings.by])


def lenses_to_try(recipe: Recipe) -> list[Lens]:
    """Those that need no model, with the one that is usually best at the end. Content stays, since it was asked for."""
    if recipe.settings.by == "content":
        return ["content"]
    return ["texture", "bands"] if recipe.settings.by == "bands" else ["colour", "texture"]
