"""Chooses the lens, k, lightness and clean-up by the score on images that were left out of the fit."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import product
from pathlib import Path
from statistics import stdev

import numpy as np

from ...core.kmeans.fitting import fit
from ...core.labels.counting import cross_count
from ...core.model.picture import Picture
from ...core.model.recipe import MAX_MIN_SIZE, Recipe
from ...core.model.settings import Lens
from ...core.runtime.errors import FileError
from ...core.runtime.parallel import in_parallel
from ...core.runtime.progress import counting
from ...core.scoring.metrics import Score, pooled, score
from ...files.sets.image_set import ImageSet
from ..segment.result import derive, freeze
from ..segment.source import Source
from ..tune import LIGHTNESS_WEIGHTS, smoothing_radii
from .examples import Examples, Fold, source_of, under
from .legend import Legend
from .teaching import USUAL_K, TooFewClassesError, matched, overlap_of, teach, tree_of, usual_k

_KS = (16, 32, 64, 128)
_SPECK_SHARES = (0.0005, 0.002, 0.008)  # of an image's pixels
_FINALISTS = 3
_NEARLY_EQUAL, _CLEAR_LEAD = 0.01, 0.05
# Gains of red, green and blue in linear light: about two thirds of a stop either way, warmer or cooler.
_OTHER_LIGHTS = ((0.7, 0.63, 0.55), (1.4, 1.6, 1.8), (0.55, 0.63, 0.7), (1.8, 1.6, 1.4))


@dataclass(frozen=True)
class Candidate:
    recipe: Recipe
    by_fold: Sequence[Recipe | None]  # each taught without its fold, if the rest had two classes
    scores: Sequence[Score] = ()  # on what was left out

    @cached_property
    def validation(self) -> Score:
        return pooled(self.scores)

    @property
    def jaccard(self) -> float:
        return self.validation.jaccard or 0.0

    @property
    def standard_error(self) -> float:
        jaccards = [each.jaccard for each in self.scores if each.jaccard is not None]
        return stdev(jaccards) / math.sqrt(len(jaccards)) if len(jaccards) > 1 else 0.0

    def cleaned(self, **changes: int) -> Candidate:
        return Candidate(replace(self.recipe, cleanup=replace(self.recipe.cleanup, **changes)), self.by_fold)


def _ranked(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: -candidate.jaccard)


def _most_usual(ranked: Sequence[Candidate], distance_from_usual: Callable[[Recipe], float]) -> list[Candidate]:
    """A few masks cannot rank nearly equal scores, and chasing their noise costs accuracy."""
    tied = [each for each in ranked if each.jaccard >= ranked[0].jaccard - ranked[0].standard_error]
    least = min(distance_from_usual(each.recipe) for each in tied)
    return [each for each in tied if distance_from_usual(each.recipe) == least]


def _in_other_light(picture: Picture, number: int) -> Picture:
    gains = np.array(_OTHER_LIGHTS[number % len(_OTHER_LIGHTS)]) ** (1 / 2.2)
    if (picture.pixels == picture.pixels[..., :1]).all():
        gains[:] = gains[1]  # a grey image has no cast
    tables = np.outer(gains, np.arange(256)).round().clip(0, 255).astype(np.uint8)
    channels = [table[picture.pixels[..., channel]] for channel, table in enumerate(tables)]
    return replace(picture, pixels=np.stack(channels, axis=-1), original=None)


@dataclass(frozen=True)
class Validator:
    """`fixed` names what is not to be chosen: "k", "lightness", "smooth" or "min_size"."""

    examples: Examples
    found: ImageSet
    legend: Legend
    fixed: Collection[str]

    @cached_property
    def _without_each_fold(self) -> list[list[Fold]]:
        folds = self.examples.folds
        return [[*folds[:index], *folds[index + 1 :]] for index in range(len(folds))]

    def _by_colour(self, recipe: Recipe) -> list[Candidate]:
        """The best k and lightness. These are scored from counts of colours, with no need for the images."""
        folds, legend, settings = self.examples.folds, self.legend, recipe.settings
        whole = tree_of(folds, settings.space)
        trees = [
            tree_of(others, settings.space) if any(each.colours for each in others) else None
            for others in self._without_each_fold
        ]

        def validate(recipe: Recipe) -> Candidate:
            by_fold: list[Recipe | None] = [None] * len(folds)
            scores = []
            for index, tree in enumerate(trees):
                if tree:
                    run = fit(tree, recipe.settings)
                    overlaps = overlap_of(run, whole, folds, legend)
                    left_out = overlaps.pop(index)
                    by_fold[index], best = matched(
                        freeze(recipe, run, tree, None), run, np.sum(overlaps, axis=0), legend
                    )
                    scores.append(score(left_out, legend.scored, match=best.match))
            return Candidate(recipe, by_fold, scores)

        least = max(len(settings.locks), len(legend.scored))
        ks = [settings.k] if "k" in self.fixed else sorted({max(k, least) for k in _KS})
        is_plain = "lightness" in self.fixed or settings.space == "rgb" or whole.colours.is_grey
        weights = [settings.lightness] if is_plain else LIGHTNESS_WEIGHTS
        recipes = [recipe.with_settings(k=k, lightness=weight) for k, weight in product(ks, weights)]
        ranked = _ranked(in_parallel(counting(validate, "Learning: trying colour", len(recipes)), recipes))
        return _most_usual(ranked, lambda each: abs(math.log(each.settings.k / USUAL_K)))[:_FINALISTS]

    def _by_classifier(self, recipe: Recipe) -> list[Candidate]:
        recipe = recipe if "k" in self.fixed else recipe.with_settings(k=usual_k(recipe, self.legend))

        def taught(folds: list[Fold]) -> Recipe | None:
            try:
                return teach(recipe, folds, self.legend, from_strokes=self.examples.are_sparse)[0]
            except TooFewClassesError:
                return None

        activity, others = f"Learning: trying {recipe.settings.by}", self._without_each_fold
        return [Candidate(recipe, in_parallel(counting(taught, activity, len(others)), others))]

    def _on_images(self, candidates: Sequence[Candidate], activity: str, *, relit: bool = False) -> list[Candidate]:
        """Reads each image once more, and segments it with the recipes that never saw it, as a batch would."""
        legend, levels, count = self.legend, self.examples.levels, len(self.legend.classes)
        images = [(index, image) for index, fold in enumerate(self.examples.folds) for image in fold.images]
        rows = {each.members[0]: row for row, each in enumerate(legend.scored)}
        match = [rows.get(number, -1) for number in range(count)]

        def validate(entry: tuple[int, tuple[int, Path]]) -> list[Score]:
            number, (fold, image) = entry
            source, scores = source_of(image, self.found, levels), []
            marks = legend.marks(image, self.found, source)
            if relit:
                picture = source.scene(replace(candidates[0].recipe, levels=levels)).picture
                source = Source(_in_other_light(picture, number), own_region=source.own_region)
            for candidate in candidates:
                # What could not be taught, or cannot be applied, finds nothing.
                overlap = np.zeros((count, count), np.int64)
                overlap[0] = cross_count(marks, None, None)[1 : count + 1, 0]
                if taught := candidate.by_fold[fold]:
                    with suppress(FileError):
                        labelling = derive(
                            source, replace(taught, cleanup=candidate.recipe.cleanup, levels=levels)
                        ).labelling
                        overlap = cross_count(labelling.part_labels, marks, labelling.counted.valid)[
                            :count, 1 : count + 1
                        ]
                scores.append(score(overlap, legend.scored, match=match))
            return scores

        by_image = in_parallel(counting(validate, f"Learning: {activity}", len(images)), list(enumerate(images)))
        return _ranked(
            replace(each, scores=scores) for each, scores in zip(candidates, zip(*by_image, strict=True), strict=True)
        )

    def _better_lens(self, rival: Candidate, usual: Candidate) -> Candidate:
        """A few images rank lenses badly. So the rival must win clearly, or else be as good in other light too."""
        lead, noise = rival.jaccard - usual.jaccard, math.hypot(rival.standard_error, usual.standard_error)
        gaps = [
            (own.jaccard or 0) - (other.jaccard or 0) for own, other in zip(rival.scores, usual.scores, strict=True)
        ]
        if lead > max(noise, _NEARLY_EQUAL) or (lead > _CLEAR_LEAD and min(gaps) > -_NEARLY_EQUAL):
            return rival
        if lead < 0:
            return usual
        relit = self._on_images([rival, usual], "trying other light", relit=True)
        by_lens = {each.recipe.settings.by: each.jaccard for each in relit}
        return (
            rival
            if lead + by_lens[rival.recipe.settings.by] - by_lens[usual.recipe.settings.by] >= 2 * noise
            else usual
        )

    def choose(self, recipe: Recipe, lenses: Sequence[Lens]) -> Candidate:
        """The last of the `lenses` is the usual one."""
        # Strokes keep to the middle of large things, so by them any clean-up would seem good.
        may_clean = "smooth" not in self.fixed and not self.examples.are_sparse
        usual_radii = smoothing_radii(self.examples.pixels)
        radii = [0, *usual_radii] if may_clean else [recipe.cleanup.smooth]
        candidates = [
            each.cleaned(smooth=radius)
            for lens in lenses
            for each in (self._by_colour if lens == "colour" else self._by_classifier)(under(lens, recipe))
            for radius in radii
        ]
        ranked = self._on_images(candidates, "scoring what was left out")
        by_lens = [[each for each in ranked if each.recipe.settings.by == lens] for lens in lenses]
        winners = [_most_usual(own, lambda each: abs(each.cleanup.smooth - usual_radii[1]))[0] for own in by_lens]
        best = reduce(self._better_lens, winners)
        if not may_clean or "min_size" in self.fixed or recipe.cleanup.min_size:
            return best
        sizes = [min(MAX_MIN_SIZE, round(share * self.examples.pixels)) for share in _SPECK_SHARES]
        return _ranked([best, *self._on_images([best.cleaned(min_size=size) for size in sizes], "removing specks")])[0]
