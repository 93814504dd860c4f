"""The functions that scripts call, and that the command line is a thin layer over."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import numpy as np

from ..core.errors import FileError, require
from ..core.kmeans import own_colours
from ..core.recipe import Recipe
from ..core.views import View
from ..files.access import PathLike
from ..files.folders import gather
from ..files.images import ImageLike, read_picture
from ..files.masks import read_truth
from ..files.pairing import ImageSet
from . import batch, choosing, exports, learning
from .options import Options, base_recipe, given, with_named_classes, with_region
from .result import Result, derive
from .source import Source


class Segmenter:
    """Reads an image and counts its colours once, for any number of fits.

    `image` and `truth` are each a path, a Pillow image or an array.
    """

    _keeps_own_copy = True

    def __init__(self, image: ImageLike, *, truth: ImageLike | None = None, **options: Unpack[Options]) -> None:
        self._options = options
        picture = read_picture(image, base_recipe(options).levels)
        if isinstance(image, np.ndarray) and self._keeps_own_copy:
            picture = replace(picture, pixels=picture.pixels.copy())
        self._source = Source(picture)
        self._truth = None if truth is None else read_truth(truth, picture)

    def _recipe(self, options: Options) -> Recipe:
        require(options.get("bits") == self._options.get("bits"), "The bit depth is set when the image is read.")
        picture = self._source.picture
        return with_region(base_recipe(options), options, picture.width, picture.height)

    def fit(self, **options: Unpack[Options]) -> Result:
        """Options given here replace those given to the constructor, for this fit only."""
        options = self._options | options
        recipe = self._recipe(options)
        notes: tuple[str, ...] = ()
        if options.get("k") == "auto":
            found = choosing.sweep(self._source, recipe, self._truth)
            recipe, notes = (
                recipe.with_settings(k=found.suggested),
                (f"k = {found.suggested}: {found.reason}",),
            )
        result = derive(self._source, recipe, self._truth)
        if options.get("classes") or options.get("uncounted"):
            recipe = with_named_classes(recipe, options, result.cluster_colours)
        return replace(result, recipe=recipe, chosen=notes)

    def sweep(self, **options: Unpack[Options]) -> choosing.Sweep:
        """The results for k = 2 to 12, and a suggested k with its reason."""
        return choosing.sweep(self._source, self._recipe(self._options | options), self._truth)

    def best_settings(self, **options: Unpack[Options]) -> list[choosing.Trial]:
        """Recipes ranked by their Jaccard on this ground truth, and so tuned on it."""
        require(self._truth, "Finding the best settings needs a ground truth.")
        assert self._truth
        return choosing.best_settings(self._source, self.fit(**options).recipe, self._truth)


class _SingleUse(Segmenter):
    _keeps_own_copy = False


def segment(image: ImageLike, *, truth: ImageLike | None = None, **options: Unpack[Options]) -> Result:
    """Segments one image. See `Segmenter`."""
    result = _SingleUse(image, truth=truth, **options).fit()
    # The caller may reuse its array, so all that needs the pixels is made now.
    _ = result.labels, result.class_labels, result.score
    return result


def export(result: Result, kind: str, path: PathLike, view: str = "flat", opacity: float = View.opacity) -> None:
    """Saves the image, labels, plates, cutouts, palette, table, scores, animation or recipe."""
    exports.export(result, kind, Path(path), View(view, opacity))


def _gather(images: PathLike | Iterable[PathLike], truth: PathLike | None) -> ImageSet:
    paths = [Path(path) for path in ([images] if isinstance(images, str | os.PathLike) else images)]
    found = gather(paths, None if truth is None else Path(truth))
    if truth is None:
        return ImageSet(found.images, skipped=tuple(sorted(found.files - set(found.images))))
    if found.images and not found.masks:
        raise FileError(f"No mask in {Path(truth).name} pairs with an image by name.")
    return found


def learn(
    images: PathLike | Iterable[PathLike], truth: PathLike | None = None, **options: Unpack[Options]
) -> learning.Learned:
    """Fits one recipe on files and folders. With masks, it chooses k, lightness and smoothing unless given."""
    found, recipe = _gather(images, truth), base_recipe(options)
    require(truth is not None or options.get("k") != "auto", "Choosing k for many images needs their masks.")
    require(truth is None or not options.get("classes"), "With masks, the classes come from the masks.")
    if found.images and (options.get("include") or options.get("exclude")):
        first = read_picture(found.images[0], recipe.levels)
        recipe = with_region(recipe, options, first.width, first.height)
    fixed = {name for name, value in given(options).items() if not (isinstance(value, str) and value == "auto")}
    learned = learning.learn(found, recipe, fixed | ({"k"} if recipe.settings.starts else set()))
    colours = own_colours(np.array(learned.recipe.centroids), learned.recipe.settings)
    return replace(learned, recipe=with_named_classes(learned.recipe, options, colours))


def apply(
    recipe: Recipe | PathLike,
    images: PathLike | Iterable[PathLike],
    output: PathLike,
    truth: PathLike | None = None,
    *,
    overlays: bool = False,
) -> batch.Batch:
    """Measures files and folders with a recipe, writing `measurements.csv` and labels to `output`."""
    chosen, file = base_recipe({"recipe": recipe}), None if isinstance(recipe, Recipe) else Path(recipe)
    return batch.apply(chosen, _gather(images, truth), Path(output), overlays=overlays, recipe_file=file)
