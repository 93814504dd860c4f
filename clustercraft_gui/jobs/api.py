"""The functions that scripts call for one image. The command line is a thin layer over these and `set_api.py`."""

from dataclasses import replace
from pathlib import Path
from typing import Unpack

from ..core.drawing.styles import View
from ..core.model.drawing import Painting
from ..core.model.recipe import Recipe
from ..core.runtime.errors import require
from ..files.access import PathLike
from ..files.images.reading import ImageLike, read_picture
from ..files.sets.image_set import ImageSet
from ..files.truth.reading import read_truth
from ..files.truth.strokes import Strokes, classes_of, read_strokes
from . import tune
from .export import export_result
from .learn.examples import under
from .learn.tutor import Tutor
from .options import (
    Options,
    base_recipe,
    check_inside,
    drawn_on,
    given,
    plain,
    with_default_lens,
    with_model_ready,
    with_named_classes,
)
from .segment.frame import Frame
from .segment.result import Result, derive
from .segment.source import Source


class Segmenter:
    """Reads an image and counts its colours once, for any number of fits.

    Args:
        image: A path, a Pillow image, or an array of shape (height, width) or (height, width, channels).
        truth: A ground truth in any of those forms, or the path of a LabelMe or COCO file.
        strokes: Strokes to learn the classes from, as for `segment`.
        options: Those of `segment`. They hold for every fit, unless a call gives others.

    Raises:
        FileError: The image, ground truth or recipe cannot be used.
        SettingError: An option has a wrong value.
    """

    def __init__(
        self,
        image: ImageLike,
        *,
        truth: ImageLike | None = None,
        strokes: ImageLike | None = None,
        **options: Unpack[Options],
    ) -> None:
        self._options = plain(options)
        picture = read_picture(image, base_recipe(self._options).levels)
        self._source = Source(picture)
        self._truth = None if truth is None else read_truth(truth, picture)
        self._strokes, self._tutor = None if strokes is None else read_strokes(strokes, picture), Tutor()

    def _recipe(self, options: Options) -> Recipe:
        picture = self._source.picture
        return drawn_on(with_model_ready(base_recipe(with_default_lens(options, picture))), options, picture.extent)

    def _taught(self, recipe: Recipe, strokes: Strokes, options: Options) -> Result:
        require(not options.get("classes"), "With strokes, the classes come from the strokes.")
        classes, (drawing,) = classes_of([strokes])
        image, painting, k = self._source.picture.path or Path(), Painting(drawing), options.get("k")
        found, untaught = (
            ImageSet((image,), paintings={image: painting}),
            replace(under(recipe.settings.by, recipe), classes=classes),
        )
        taught = self._tutor.teach(
            found, untaught, recipe.levels, {image: self._source}, k if isinstance(k, int) else None
        ).recipe
        result = derive(self._source, taught, self._truth, painting=painting)
        return replace(result, recipe=with_named_classes(taught, options, result.labelling), chosen=strokes.notes)

    def fit(self, **options: Unpack[Options]) -> Result:
        """Segments the image. The options are those of `segment`, and replace the constructor's for this call."""
        options = self._options | plain(options)
        recipe = self._recipe(options)
        result = self._taught(recipe, self._strokes, options) if self._strokes else self._clustered(recipe, options)
        check_inside(result.recipe, options)
        return result

    def _clustered(self, recipe: Recipe, options: Options) -> Result:
        notes: tuple[str, ...] = ()
        if options.get("k") == "auto":
            found = tune.sweep(self._source, recipe, self._truth)
            recipe, notes = (
                recipe.with_settings(k=found.suggested),
                (f"k = {found.suggested}: {found.reason}",),
            )
            recipe = recipe.tuned_with(self._source.record) if self._truth else recipe
        result = derive(self._source, recipe, self._truth)
        if options.get("classes") or options.get("uncounted"):
            recipe = with_named_classes(recipe, options, result.labelling)
        return replace(result, recipe=recipe, chosen=notes)

    def sweep(self, **options: Unpack[Options]) -> tune.Sweep:
        """Tries k = 2 to 12, with the other options of `segment`.

        Returns:
            The `results` without clean-up, the `suggested` k, and the `reason` for it.
        """
        return tune.sweep(self._source, self._recipe(self._options | plain(options)), self._truth)

    def best_settings(self, **options: Unpack[Options]) -> list[tune.Trial]:
        """Tries lenses, colour spaces, lightness and smoothing against the ground truth, with the options of `segment`.

        A lens that is given is kept. Content is tried only if its model is on this computer.

        Returns:
            Trials, the best first, each with a `recipe` and its `jaccard`. Those are tuned on this one mask.

        Raises:
            SettingError: There is no ground truth, or it has no object.
        """
        require(self._truth, "Finding the best settings needs a ground truth.")
        require(not self._strokes, "Settings cannot be tuned with strokes.")
        assert self._truth
        keep_lens = bool(given(self._options | options).keys() & {"by", "bands"})
        return tune.best_settings(self._source, self.fit(**options).recipe, self._truth, keep_lens=keep_lens)


def segment(
    image: ImageLike, *, truth: ImageLike | None = None, strokes: ImageLike | None = None, **options: Unpack[Options]
) -> Result:
    """Segments one image by k-means.

    A colour is a hex value such as "#3a7d44", or (red, green, blue). A mask value is a number, a colour or a label.
    An option that is None, or left out, has the recipe's value or else the default.

    Args:
        image: A path, a Pillow image, or an array of shape (height, width) or (height, width, channels).
        truth: A ground truth in any of those forms, or the path of a LabelMe or COCO file.
        strokes: An image in any of those forms, with 0 where nothing is painted and one value for each class. The
            classes are learned from it under the lens, and painted pixels keep theirs. See `class_labels`.
        k: The number of clusters, 1 to 256 (default 5), or "auto" for the sweep's suggestion.
        by: What pixels are grouped by: "colour", "texture", "content" or "bands". The default is colour, or bands for
            an image with more than three. Content downloads its model, 88 MB, when it is first used.
        bands: The bands that count, from 1, as in [1, 2, 4] or "1-4,7" (default: all).
        show_bands: The three bands to show as red, green and blue.
        space: "lab" (default) or "rgb".
        lightness: The weight of lightness in Lab, 0 to 1 (default 1). Lower values see through shadows.
        init: "auto" (default), which searches for a good minimum; "kmeans++"; "random"; or starting colours.
        lock: Centroids that never move: colours, or the path of a .gpl file.
        seed: The same seed gives the same labels (default 0).
        tol: Stop when no centroid coordinate moves by more than this share of full scale (default 0.001).
        max_iter: The limit of exact iterations (default 100).
        recipe: A Recipe, or the path of a recipe file, to start from. Any option above fits it anew.
        bits: The bit depth of deep data (default: the smallest that fits).
        classes: Names with colours, as in {"leaf": "#4e923a"}. Each colour puts its nearest cluster in the class.
        uncounted: Names of classes to leave out of the total that shares are of.
        include: Areas to count, each (x, y, x, y) for a rectangle, or more points for a polygon.
        exclude: Areas to leave out, in the same form.
        scale: (pixels, length, unit), as in (412, 10, "mm"), or one pixel's (length, unit), for real sizes.
        objects: Make counting objects part of the recipe, so that a batch does it. Any of the next five does so too.
        min_pixels: Smaller objects are not counted (default 1).
        max_pixels: Larger objects are not counted.
        border: False leaves out the objects that touch the border of the image or of the region.
        split: Split touching objects at their necks.
        inside: Classes to measure inside the objects of another, as in {"rust": "leaf"}.
        smooth: The radius of edge-aware smoothing in pixels, up to 200 (default 0).
        min_size: Regions of fewer pixels join their surroundings (default 0).
        palette: "own" (default), "classic", "colourblind" or "sequential".
        background: The mask value that is background, or "none" (default: worked out).
        ignore: Mask values to leave out of the score.
        keep: Mask values to score although they are ignored by convention.
        merge: Mask values that are one class, as in [[1, 2]] or {"plant": [1, 2]}.
        instances: Whether the mask's values number the objects of one class (default: worked out).

    Returns:
        A Result, with `labels` (height, width) uint8, `centroids` (k, 3) sRGB floats, `clusters`, `classes`,
        `objects`, `object_counts`, `jaccard`, `notes` and `doubts`.

    Raises:
        FileError: The image, ground truth or recipe cannot be used.
        SettingError: An option has a wrong value.
    """
    return Segmenter(image, truth=truth, strokes=strokes, **options).fit()


def export(
    result: Frame,
    kind: str,
    path: PathLike,
    view: str = "flat",
    opacity: float = View.opacity,
    *,
    overwrite: bool = False,
    width: float = View.figure_width,
) -> None:
    """Saves a result, or one of its steps, to a file that is written whole or not at all.

    Args:
        result: What `segment` or `result.at(n)` returned.
        kind: "image" (.png, .jpg, .tif, .webp), "labels" (.png), "palette" (.gpl, .ase, .css, .json), "table",
            "scores" or "objects" (.csv), "figure" (.png, .pdf), "animation" (.gif, .webp), "recipe" (.json), or
            "plates" or "cutouts" (a folder).
        path: Where to write. Its extension chooses the format.
        view: For an image, figure or animation: "flat", "overlay", "outlines", "wipe", "errors", "lens" or "unsure".
        opacity: Of the overlay, 0 to 1.
        overwrite: Also replace a JSON or CSS file of another kind, or a retouched plate or cut-out.
        width: Of a figure, in mm.

    Raises:
        FileError: The file cannot be written, or it is an input.
        SettingError: The kind, extension or view is wrong, or needs a ground truth.
    """
    export_result(result, kind, Path(path), View(view, float(opacity), figure_width=float(width)), overwrite)
