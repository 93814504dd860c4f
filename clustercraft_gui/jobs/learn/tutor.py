"""Teaches a recipe anew after each stroke, with the code that Learn uses but without trying anything else."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...core.model.recipe import LearnedImage, Levels, Recipe
from ...core.model.text import shown
from ...core.runtime.memo import Memo
from ...core.runtime.progress import report
from ...files.access import refusing
from ...files.recipes import identify
from ...files.sets.image_set import ImageSet
from ..segment.source import Source
from .examples import Example, Examples, Fold, Quota, marked_example, source_of, under
from .legend import Legend, legend_of_masks, legend_of_strokes, marks_on
from .teaching import TooFewClassesError, teach, usual_k, with_seen


def _stamp(image: Path) -> object:
    """What changes with a file."""
    with suppress(OSError):
        return image.stat().st_mtime_ns, image.stat().st_size
    return None


class Tutor:
    """Keeps what it has read of each image, so that a stroke costs only the image that it is on."""

    def __init__(self) -> None:
        self._examples: dict[Path, Memo[Example]] = {}
        self._identities: dict[Path, Memo[LearnedImage]] = {}
        self._legend: Memo[Legend] = Memo()

    def _legend_of(self, found: ImageSet, recipe: Recipe) -> Legend:
        if not found.masks:
            return legend_of_strokes(found, recipe)
        painted = {name for strokes in found.strokes.values() for name in strokes.names}
        key = found.masks, recipe.classes, recipe.truth, painted
        return self._legend.get(key, lambda: legend_of_masks(found, recipe)[0])

    def _example(
        self, image: Path, found: ImageSet, recipe: Recipe, legend: Legend, quota: Quota, read: Callable[[], Source]
    ) -> Example:
        def compute() -> Example:
            report(f"Learning from {shown(image)}")
            source = read()
            with refusing("learn from", image):
                return marked_example(source, recipe, legend.marks(image, found, source), [recipe.settings.by], quota)

        marks = (
            found.strokes.get(image),
            found.masks.get(image),
            [own.name for own in legend.classes],
            legend.marks_of_values,
        )
        scene = recipe.settings.lens_choice, recipe.shown_bands, recipe.levels, recipe.region, found.regions.get(image)
        return self._examples.setdefault(image, Memo()).get((_stamp(image), marks, scene, quota), compute)

    def teach(
        self, found: ImageSet, recipe: Recipe, levels: Levels | None, sources: dict[Path, Source], k: int | None = None
    ) -> Recipe:
        """From all strokes and masks in `found`, under the recipe's lens. `sources` are images that are open already.

        Raises:
            TooFewClassesError: Fewer than two classes have been painted.
        """
        legend = self._legend_of(found, recipe)
        images = [image for image in found.images if image in found.strokes or image in found.masks]
        if len(legend.scored) < 2:
            raise TooFewClassesError
        self._examples = {image: memo for image, memo in self._examples.items() if image in images}
        bare = replace(under(recipe.settings.by, recipe), levels=levels)
        folds, examples = [], []
        for place, image in enumerate(images):
            read = partial(sources.__getitem__, image) if image in sources else partial(source_of, image, found, levels)
            examples.append(
                self._example(image, found, bare, legend, Quota.of(place, len(images), len(legend.scored)), read)
            )
            folds.append(Fold([image]))
            folds[-1].add(place, examples[-1])
        pooled = Examples.of(folds, examples)
        taught = teach(bare.with_settings(k=k or usual_k(bare, legend)), folds, legend, from_strokes=pooled.are_sparse)[
            0
        ]
        known = (
            replace(
                self._identities.setdefault(image, Memo()).get(_stamp(image), partial(identify, image)),
                taught_by=marks_on(image, found),
            )
            for image in images
            if image.is_file()
        )
        taught = taught if taught.classifier else with_seen(taught, folds)
        return replace(taught, levels=levels or pooled.levels, learned_from=tuple(known))
