"""Teaches a recipe anew after each stroke, with the code that Learn uses but without trying anything else."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ...core.model.recipe import LearnedImage, Levels, Recipe
from ...core.model.text import shown
from ...core.runtime.errors import FileError, require
from ...core.runtime.memo import Memo
from ...core.runtime.progress import report
from ...core.scoring.ground_truth import ValueSet
from ...files.access import refusing
from ...files.content_model import ModelError
from ...files.images.levels import widest
from ...files.recipes import identify
from ...files.sets.image_set import ImageSet
from ...files.truth.reading import files_of
from ..segment.source import Source
from .examples import Example, Examples, Fold, Quota, marked_example, pool_examples, source_of, under, with_other_bands
from .legend import Legend, legend_of_classes, marks_on, values_of_masks
from .teaching import TooFewClassesError, teach, usual_k, with_seen


@dataclass(frozen=True)
class Taught:
    recipe: Recipe
    skipped: Mapping[Path, FileError]


def _stamp(file: Path) -> object:
    """What changes with a file."""
    with suppress(OSError):
        return file, file.stat().st_mtime_ns, file.stat().st_size
    return None


def _decides_example(image: Path, found: ImageSet) -> object:
    files = [image, *files_of(found.masks[image])] if image in found.masks else [image]
    return list(map(_stamp, files)), found.strokes.get(image), found.regions.get(image)


def _decides_all(recipe: Recipe, legend: Legend) -> object:
    scene = recipe.settings.lens_choice, recipe.shown_bands, recipe.levels, recipe.region
    return scene, [own.name for own in legend.classes], legend.marks_of_values


class Tutor:
    """Keeps what it has read, so that a stroke costs only the image that it is on."""

    def __init__(self) -> None:
        self._painted: dict[Path, Memo[Example]] = {}
        self._unpainted: Memo[tuple[Examples, dict[Path, FileError]]] = Memo()
        self._identities: dict[Path, Memo[LearnedImage]] = {}
        self._values: Memo[ValueSet] = Memo()

    def _legend(self, found: ImageSet, recipe: Recipe) -> Legend:
        stamps = [_stamp(file) for file in sorted(found.mask_files)]
        values = self._values.get(stamps, partial(values_of_masks, found, recipe)) if found.masks else None
        return legend_of_classes(found, recipe, values)

    def _known(self, images: Sequence[Path], found: ImageSet) -> tuple[LearnedImage, ...]:
        def known(image: Path) -> LearnedImage:
            identity = self._identities.setdefault(image, Memo()).get(_stamp(image), partial(identify, image))
            return replace(identity, taught_by=marks_on(image, found))

        return tuple(known(image) for image in images if image.is_file())

    def _painted_examples(
        self, found: ImageSet, recipe: Recipe, legend: Legend, sources: Mapping[Path, Source]
    ) -> tuple[dict[Path, Example], dict[Path, FileError]]:
        """Those of the images with strokes, and why the rest of them cannot be used."""

        def read(image: Path, quota: Quota) -> Example:
            report(f"Learning from {shown(image)}")
            source = sources.get(image) or source_of(image, found, recipe.levels)
            with refusing("learn from", image):
                return marked_example(image, source, found, recipe, legend, [recipe.settings.by], quota)

        strokes = found.strokes
        memos = self._painted = {image: self._painted.get(image, Memo()) for image in found.images if image in strokes}
        examples: dict[Path, Example] = {}
        skipped: dict[Path, FileError] = {}
        for place, (image, memo) in enumerate(memos.items()):
            quota = Quota.of(place, len(memos), len(legend.scored))
            key = _decides_all(recipe, legend), _decides_example(image, found), quota
            try:
                examples[image] = memo.get(key, partial(read, image, quota))
            except FileError as error:
                if isinstance(error.__cause__, ModelError):
                    raise error.__cause__ from None
                skipped[image] = error.with_traceback(None)
        skipped |= with_other_bands(examples)
        return {image: example for image, example in examples.items() if image not in skipped}, skipped

    def teach(
        self,
        found: ImageSet,
        recipe: Recipe,
        levels: Levels | None,
        sources: Mapping[Path, Source],
        k: int | None = None,
    ) -> Taught:
        """From all strokes and masks in `found`, under the recipe's lens. `sources` are images that are open already.

        Raises:
            TooFewClassesError: Fewer than two classes have examples.
        """
        legend, lens = self._legend(found, recipe), recipe.settings.by
        if len(legend.scored) < 2:
            raise TooFewClassesError
        require(not k or k >= len(legend.scored), f"k cannot be below the {len(legend.scored)} classes.")
        bare = replace(under(lens, recipe), levels=levels)
        kept, skipped = self._painted_examples(found, bare, legend, sources)
        folds = [
            Fold.of(image, len(found.masks) + place, example) for place, (image, example) in enumerate(kept.items())
        ]
        own_levels = [example.levels for example in kept.values()]
        if others := [image for image in found.images if image in found.masks and image not in found.strokes]:
            # These are pooled, since there may be hundreds.
            key = _decides_all(bare, legend), [_decides_example(image, found) for image in others]
            pooled, failures = self._unpainted.get(key, partial(pool_examples, others, found, bare, legend, [lens]))
            folds, skipped, own_levels = [*pooled.folds, *folds], skipped | failures, [*own_levels, pooled.levels]
        if skipped and not folds:
            raise skipped[min(skipped)]
        from_strokes = not others and all(example.is_sparse for example in kept.values())
        taught = teach(bare.with_settings(k=k or usual_k(bare, legend)), folds, legend, from_strokes=from_strokes)[0]
        taught = taught if taught.classifier else with_seen(taught, folds)
        used = sorted((image for fold in folds for image in fold.images), key=found.images.index)
        return Taught(
            replace(taught, levels=levels or widest(own_levels), learned_from=self._known(used, found)), skipped
        )
