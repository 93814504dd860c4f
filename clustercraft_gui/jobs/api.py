"""The functions that scripts call, and that the command line is a thin layer over."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import numpy as np

from ..core.drawing.styles import View
from ..core.kmeans.fitting import own_colours
from ..core.model.recipe import NONE, Recipe
from ..core.model.text import printable
from ..core.runtime.errors import FileError, require
from ..files.access import PathLike
from ..files.images.reading import ImageLike, read_picture
from ..files.sets.gathering import gather
from ..files.sets.image_set import ImageSet
from ..files.truth.reading import read_truth
from . import batch, tune
from .export import export_result
from .learn.learn import Learned, learn_recipe
from .options import Options, base_recipe, drawn_on, given, plain, with_named_classes
from .segment.result import Result, derive
from .segment.source import Source


class Segmenter:
    """Reads an image and counts its colours once, for any number of fits.

    `image` and `truth` are each a path, a Pillow image or an array. They may be changed afterwards.
    """

    def __init__(self, image: ImageLike, *, truth: ImageLike | None = None, **options: Unpack[Options]) -> None:
        self._options = plain(options)
        picture = read_picture(image, base_recipe(self._options).levels)
        self._source = Source(picture)
        self._truth = None if truth is None else read_truth(truth, picture)

    def _recipe(self, options: Options) -> Recipe:
        return drawn_on(base_recipe(options), options, self._source.picture.extent)

    def fit(self, **options: Unpack[Options]) -> Result:
        """Options given here replace those given to the constructor, for this fit only."""
        options = self._options | plain(options)
        recipe = self._recipe(options)
        notes: tuple[str, ...] = ()
        if options.get("k") == "auto":
            found = tune.sweep(self._source, recipe, self._truth)
            recipe, notes = (
                recipe.with_settings(k=found.suggested),
                (f"k = {found.suggested}: {found.reason}",),
            )
        result = derive(self._source, recipe, self._truth)
        if options.get("classes") or options.get("uncounted"):
            recipe = with_named_classes(recipe, options, result.cluster_colours)
        return replace(result, recipe=recipe, chosen=notes)

    def sweep(self, **options: Unpack[Options]) -> tune.Sweep:
        """The results for k = 2 to 12, and a suggested k with its reason."""
        return tune.sweep(self._source, self._recipe(self._options | plain(options)), self._truth)

    def best_settings(self, **options: Unpack[Options]) -> list[tune.Trial]:
        """Recipes ranked by their Jaccard on this ground truth, and so tuned on it."""
        require(self._truth, "Finding the best settings needs a ground truth.")
        assert self._truth
        return tune.best_settings(self._source, self.fit(**options).recipe, self._truth)


def segment(image: ImageLike, *, truth: ImageLike | None = None, **options: Unpack[Options]) -> Result:
    """Segments one image, which is a path, a Pillow image or an array. The options are the command line's."""
    return Segmenter(image, truth=truth, **options).fit()


def export(
    result: Result,
    kind: str,
    path: PathLike,
    view: str = "flat",
    opacity: float = View.opacity,
    *,
    overwrite: bool = False,
) -> None:
    """Saves the image, labels, plates, cutouts, palette, table, scores, animation or recipe.

    A JSON or CSS file of another kind, or a retouched plate or cut-out, is replaced only with `overwrite`.
    """
    export_result(result, kind, Path(path), View(view, float(opacity)), overwrite)


def _gather(images: PathLike | Iterable[PathLike], truth: PathLike | None, all_images: bool) -> ImageSet:
    paths = [Path(path) for path in ([images] if isinstance(images, str | os.PathLike) else images)]
    if truth is None or truth == NONE:
        return gather(paths, all_images=all_images)
    found = _usable(gather(paths, Path(truth), all_images=all_images))
    if found.images and not found.masks:
        raise FileError(f"No mask in {printable(Path(truth).name)} pairs with an image by name.")
    return found


def _choices(found: ImageSet) -> str:
    here = Path.cwd()
    patterns = (rival.pattern for rival in found.rivals)
    names = (pattern.relative_to(here) if pattern.is_relative_to(here) else pattern for pattern in patterns)
    return " or ".join(f'--truth "{printable(str(name))}"' for name in names)


def _usable(found: ImageSet) -> ImageSet:
    if found.rivals:
        raise FileError(f"There are {len(found.rivals)} sets of masks; choose one with {_choices(found)}.")
    if found.unread:
        raise FileError(found.unread)
    return found


def _drawn_on_first(recipe: Recipe, options: Options, found: ImageSet) -> Recipe:
    """A region or scale is in the pixels of the first image that can be read."""
    if options.get("include") or options.get("exclude") or options.get("scale"):
        for image in found.images:
            with suppress(FileError):
                return drawn_on(recipe, options, read_picture(image).extent)
    return recipe


def learn(
    images: PathLike | Iterable[PathLike],
    truth: PathLike | None = None,
    *,
    all_images: bool = False,
    **options: Unpack[Options],
) -> Learned:
    """Fits one recipe on files and folders. With masks, it chooses k, lightness and smoothing unless given.

    Without `truth`, masks among the images are used, unless there are `classes` or `truth` is "none".
    With `all_images`, no image among them is taken for a mask.
    """
    options = plain(options)
    recipe, found = base_recipe(options), _gather(images, truth, all_images)
    require(truth in (None, NONE) or not options.get("classes"), "With masks, the classes come from the masks.")
    found = found.without_masks() if truth == NONE or options.get("classes") else _usable(found)
    require(found.masks or options.get("k") != "auto", "Choosing k for many images needs their masks.")
    recipe = _drawn_on_first(recipe, options, found)
    fixed = {name for name, value in given(options).items() if value != "auto"}
    learned = learn_recipe(found, recipe, fixed | ({"k"} if recipe.settings.starts else set()))
    colours = own_colours(np.array(learned.recipe.centroids), learned.recipe.settings)
    unasked = ["the masks among the images were used; --truth none learns without"] if found.masks and not truth else []
    return replace(
        learned, recipe=with_named_classes(learned.recipe, options, colours), notes=(*unasked, *learned.notes)
    )


def apply(
    recipe: Recipe | PathLike,
    images: PathLike | Iterable[PathLike],
    output: PathLike,
    truth: PathLike | None = None,
    *,
    overlays: bool = False,
    overwrite: bool = False,
    all_images: bool = False,
) -> batch.Batch:
    """Measures files and folders with a recipe, writing `measurements.csv` and labels to `output`.

    Masks among the images are skipped, unless `all_images` is set, and scored only if `truth` names them.
    Files in `output` that no batch wrote are replaced only with `overwrite`.
    """
    chosen, file = base_recipe({"recipe": recipe}), None if isinstance(recipe, Recipe) else Path(recipe)
    found, hints = _gather(images, truth, all_images), []
    if truth is None and (found.rivals or found.unread):
        hints = [found.unread or f"to score against a set of masks, add {_choices(found)}"]
    found = found.without_masks() if truth in (None, NONE) else found
    done = batch.apply(chosen, found, Path(output), overlays=overlays, overwrite=overwrite, recipe_file=file)
    return replace(done, notes=(*done.notes, *hints))
