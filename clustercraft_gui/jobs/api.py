"""The functions that scripts call, and that the command line is a thin layer over."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Unpack, cast

from ..core.drawing.styles import View
from ..core.model.drawing import Painting
from ..core.model.picture import Picture
from ..core.model.recipe import NONE, Recipe
from ..core.model.text import printable
from ..core.runtime.errors import FileError, require
from ..core.runtime.parallel import in_parallel
from ..files.access import PathLike
from ..files.content_model import ensure_model
from ..files.formats import is_project
from ..files.images.reading import ImageLike, read_picture
from ..files.projects.storing import read_project
from ..files.sets.gathering import gather
from ..files.sets.image_set import ImageSet
from ..files.truth.reading import read_truth
from ..files.truth.strokes import Strokes, classes_of, read_strokes
from . import batch, tune
from .export import export_result
from .from_project import located_among, recipe_to_apply, with_own_masks
from .learn.examples import under
from .learn.learn import Learned, learn_recipe, lenses_to_try, notes_on_skipped
from .learn.tutor import Tutor
from .options import (
    MaskOptions,
    Options,
    base_recipe,
    drawn_on,
    given,
    is_lens_decided,
    plain,
    with_default_lens,
    with_named_classes,
)
from .remeasure import refuse_losing_corrections
from .segment.frame import Frame
from .segment.result import Result, derive
from .segment.source import Source


def _with_model_ready(recipe: Recipe) -> Recipe:
    """Returns the recipe, once the model is on this computer if its lens needs one."""
    if recipe.settings.by == "content":
        ensure_model()
    return recipe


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
        return drawn_on(_with_model_ready(base_recipe(with_default_lens(options, picture))), options, picture.extent)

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
        if self._strokes:
            return self._taught(recipe, self._strokes, options)
        notes: tuple[str, ...] = ()
        if options.get("k") == "auto":
            found = tune.sweep(self._source, recipe, self._truth)
            recipe, notes = (
                recipe.with_settings(k=found.suggested),
                (f"k = {found.suggested}: {found.reason}",),
            )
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
        scale: (pixels, length, unit), as in (412, 10, "mm"), for real areas.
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
        `jaccard`, `notes` and `doubts`.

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
) -> None:
    """Saves a result, or one of its steps, to a file that is written whole or not at all.

    Args:
        result: What `segment` or `result.at(n)` returned.
        kind: "image" (.png, .jpg, .tif, .webp), "labels" (.png), "palette" (.gpl, .ase, .css, .json), "table" or
            "scores" (.csv), "animation" (.gif, .webp), "recipe" (.json), or "plates" or "cutouts" (a folder).
        path: Where to write. Its extension chooses the format.
        view: For an image or animation: "flat", "overlay", "outlines", "wipe", "errors", "lens" or "unsure".
        opacity: Of the overlay, 0 to 1.
        overwrite: Also replace a JSON or CSS file of another kind, or a retouched plate or cut-out.

    Raises:
        FileError: The file cannot be written, or it is an input.
        SettingError: The kind, extension or view is wrong, or needs a ground truth.
    """
    export_result(result, kind, Path(path), View(view, float(opacity)), overwrite)


def _gather(
    images: PathLike | Iterable[PathLike], truth: PathLike | None, all_images: bool, kind: str = "mask"
) -> ImageSet:
    paths = [Path(path) for path in ([images] if isinstance(images, str | os.PathLike) else images)]
    if truth is None or truth == NONE:
        return gather(paths, all_images=all_images)
    found = _usable(gather(paths, Path(truth), all_images=all_images))
    if found.images and not found.masks:
        raise FileError(f"No {kind} in {printable(Path(truth).name)} pairs with an image by name.")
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


def _first_picture(found: ImageSet) -> Picture | None:
    for image in found.images:
        with suppress(FileError):
            return read_picture(image)
    return None


def _with_strokes(found: ImageSet, painted: ImageSet, recipe: Recipe) -> tuple[ImageSet, Recipe, list[str]]:
    """The images with the strokes that are the masks of `painted`, the recipe with their classes, and notes."""

    def read(image: Path) -> Strokes | FileError:
        try:
            return read_strokes(painted.masks[image], read_picture(image))
        except FileError as error:
            return error.with_traceback(None)

    outcomes = dict(zip(painted.masks, in_parallel(read, list(painted.masks)), strict=True))
    strokes = {image: own for image, own in outcomes.items() if isinstance(own, Strokes)}
    failures = {image: own for image, own in outcomes.items() if isinstance(own, FileError)}
    if failures and not strokes:
        raise failures[min(failures)]
    classes, drawings = classes_of(list(strokes.values()))
    images, skipped = (
        tuple(path for path in paths if path not in painted.mask_files) for paths in (found.images, found.skipped)
    )
    paintings = {image: Painting(drawing) for image, drawing in zip(strokes, drawings, strict=True) if drawing.marks}
    found = replace(
        found, images=images, skipped=skipped, spare_masks=found.spare_masks + painted.spare_masks, paintings=paintings
    )
    return found, replace(under(recipe.settings.by, recipe), classes=classes), notes_on_skipped(failures)


def learn(
    images: PathLike | Iterable[PathLike],
    truth: PathLike | None = None,
    *,
    strokes: PathLike | None = None,
    all_images: bool = False,
    **options: Unpack[Options],
) -> Learned:
    """Fits one frozen recipe on many images.

    With masks or strokes, the classes come from them. The lens, k, lightness and clean-up are then chosen by
    cross-validation, unless they are given. Content is used only if `by` asks for it.

    Args:
        images: Files and folders.
        truth: A folder of masks, a wildcard, a COCO file, or "none". By default the masks among the images are used,
            unless `classes` or `strokes` are given.
        strokes: A folder or a wildcard of images of strokes, which pair with the images by name as masks do.
        all_images: Take no image among the inputs for a mask.
        options: Those of `segment`.

    Returns:
        The `recipe`, the `images` that were used, `notes` and, from two images on, the `validation` score.

    Raises:
        FileError: No image can be used, or the masks are ambiguous. A damaged file among others is skipped with a note.
        SettingError: An option has a wrong value.
    """
    options = plain(options)
    require(strokes is None or not options.get("classes"), "With strokes, the classes come from the strokes.")
    images = [images] if isinstance(images, str | os.PathLike) else list(images)
    recipe, found = base_recipe(options), _gather(images, truth, all_images)
    require(truth in (None, NONE) or not options.get("classes"), "With masks, the classes come from the masks.")
    wants_no_masks = truth == NONE or options.get("classes") or (strokes and not truth)
    found = found.without_masks() if wants_no_masks else _usable(found)
    require(found.masks or strokes or options.get("k") != "auto", "Choosing k for many images needs their masks.")
    if first := _first_picture(found):
        # A region or scale is in the pixels of the first image that can be read.
        recipe = drawn_on(_with_model_ready(base_recipe(with_default_lens(options, first))), options, first.extent)
        del first
    fixed = {name for name, value in given(options).items() if value != "auto"}
    fixed |= {"k"} if recipe.settings.starts else set()
    painted = _gather(images, strokes, all_images, "image of strokes") if strokes else ImageSet(())
    found, recipe, notes = _with_strokes(found, painted, recipe) if strokes else (found, recipe, [])
    learned = learn_recipe(found, recipe, fixed, lenses=() if is_lens_decided(options) else lenses_to_try(recipe))
    learned = replace(learned, masks=(*learned.masks, *sorted(painted.mask_files)))
    if options.get("classes") or options.get("uncounted"):
        example = derive(Source(read_picture(learned.images[0])), learned.recipe)
        learned = replace(learned, recipe=with_named_classes(learned.recipe, options, example.labelling))
    unasked = ["the masks among the images were used; --truth none learns without"] if found.masks and not truth else []
    return replace(learned, notes=(*unasked, *notes, *learned.notes))


def apply(
    recipe: Recipe | PathLike,
    images: PathLike | Iterable[PathLike],
    output: PathLike,
    truth: PathLike | None = None,
    *,
    overlays: bool = False,
    overwrite: bool = False,
    all_images: bool = False,
    **mask_options: Unpack[MaskOptions],
) -> batch.Batch:
    """Measures many images with one recipe, and writes `measurements.csv` and a label file for each.

    Args:
        recipe: A Recipe, or the path of a recipe or project. One that is not frozen fits each image alone.
            A project's own images keep their regions, masks, strokes and corrections.
        images: Files and folders. Masks among them are skipped.
        output: The folder to write to. An earlier batch there is replaced whole.
        truth: Masks to score against: a folder, a wildcard, a COCO file, or "none".
        overlays: Also write each photo with its labels over it.
        overwrite: Also replace files in `output` that no batch wrote, or that hold corrections.
        all_images: Take no image among the inputs for a mask.
        mask_options: `background`, `ignore`, `keep`, `merge` and `instances`, as for `segment`.

    Returns:
        A Batch, with `rows` (each has `file`, `status`, `parts` and `jaccard`), `notes`, and the held-out `jaccard`.
        An image that cannot be measured gets a row that says why.

    Raises:
        FileError: The recipe cannot be read, there are no images, or the output cannot be written.
    """
    if unknown := mask_options.keys() - MaskOptions.__annotations__.keys():
        raise TypeError(f"Unknown option {min(unknown)!r}.")
    file = None if isinstance(recipe, Recipe) else Path(recipe)
    saved = read_project(file) if file and is_project(file) else None
    chosen = _with_model_ready(saved.contents.recipe if saved else base_recipe({"recipe": recipe}))
    found, hints = _gather(images, truth, all_images), []
    if truth is None and (found.rivals or found.unread):
        hints = [found.unread or f"to score against a set of masks, add {_choices(found)}"]
    found = found.without_masks() if truth in (None, NONE) else found
    if saved:
        project = located_among(saved, found)
        own = project.album.images
        chosen, found = recipe_to_apply(project), replace(found, regions=own.regions, paintings=own.paintings)
        if truth is None and own.masks:
            found, hints = with_own_masks(found, project.album)
    if not overwrite:
        refuse_losing_corrections(Path(output), found)
    chosen = base_recipe(cast(Options, {"recipe": chosen, **mask_options}))
    done = batch.apply(chosen, found, Path(output), overlays=overlays, overwrite=overwrite, recipe_file=file)
    return replace(done, notes=(*done.notes, *hints))
