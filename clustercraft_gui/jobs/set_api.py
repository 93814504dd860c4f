"""The functions that scripts call for many images: `learn` and `apply`."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Unpack, cast

from ..core.model.drawing import Painting
from ..core.model.picture import Picture
from ..core.model.recipe import NONE, Recipe
from ..core.model.text import printable
from ..core.runtime.errors import FileError, require
from ..core.runtime.parallel import in_parallel
from ..files.access import PathLike
from ..files.formats import is_project
from ..files.images.reading import read_picture
from ..files.projects.storing import read_project
from ..files.sets.gathering import gather
from ..files.sets.image_set import ImageSet
from ..files.truth.strokes import Strokes, classes_of, read_strokes
from .batch import running
from .batch.batch import Batch
from .batch.remeasure import refuse_losing_corrections
from .from_project import located_among, recipe_to_apply, with_own_masks
from .learn.examples import under
from .learn.learn import Learned, learn_recipe, lenses_to_try, notes_on_skipped
from .options import (
    MeasureOptions,
    Options,
    base_recipe,
    check_inside,
    drawn_on,
    given,
    is_lens_decided,
    plain,
    with_default_lens,
    with_model_ready,
    with_named_classes,
)
from .segment.result import derive
from .segment.source import Source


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
        recipe = drawn_on(with_model_ready(base_recipe(with_default_lens(options, first))), options, first.extent)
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
    check_inside(learned.recipe, options)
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
    **options: Unpack[MeasureOptions],
) -> Batch:
    """Measures many images with one recipe, and writes `measurements.csv`, `report.html` and a label file for each.

    Args:
        recipe: A Recipe, or the path of a recipe or project. One that is not frozen fits each image alone.
            A project's own images keep their regions, masks, strokes and corrections.
        images: Files and folders. Masks among them are skipped.
        output: The folder to write to. An earlier batch there is replaced whole.
        truth: Masks to score against: a folder, a wildcard, a COCO file, or "none".
        overlays: Also write each photo with its labels over it.
        overwrite: Also replace files in `output` that no batch wrote, or that hold corrections.
        all_images: Take no image among the inputs for a mask.
        options: As for `segment`: `scale`; `objects`, which writes `objects.csv`, with `min_pixels`, `max_pixels`,
            `border`, `split` and `inside`; and `background`, `ignore`, `keep`, `merge` and `instances` for the masks.

    Returns:
        A Batch, with `rows` (each has `file`, `status`, `parts`, `counts` and `jaccard`), `notes`, and the held-out
        `jaccard`. An image that cannot be measured gets a row that says why.

    Raises:
        FileError: The recipe cannot be read, there are no images, or the output cannot be written.
    """
    if unknown := options.keys() - MeasureOptions.__annotations__.keys():
        raise TypeError(f"Unknown option {min(unknown)!r}.")
    file = None if isinstance(recipe, Recipe) else Path(recipe)
    saved = read_project(file) if file and is_project(file) else None
    chosen = with_model_ready(saved.contents.recipe if saved else base_recipe({"recipe": recipe}))
    found, hints = _gather(images, truth, all_images), []
    if truth is None and (found.rivals or found.unread):
        hints = [found.unread or f"to score against a set of masks, add {_choices(found)}"]
    found = found.without_masks() if truth in (None, NONE) else found
    if saved:
        project = located_among(saved, found)
        own = project.album.images
        chosen, found = (
            recipe_to_apply(project),
            replace(found, regions=own.regions, paintings=own.paintings),
        )
        if truth is None and own.masks:
            found, hints = with_own_masks(found, project.album)
    if not overwrite:
        refuse_losing_corrections(Path(output), found)
    chosen = base_recipe(cast(Options, {"recipe": chosen, **options}))
    check_inside(chosen, cast(Options, options))
    done = running.apply(chosen, found, Path(output), overlays=overlays, overwrite=overwrite, recipe_file=file)
    return replace(done, notes=(*done.notes, *hints))
