"""Chooses k, lightness and clean-up by the score on images that were left out of the fit."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from statistics import stdev

from ...core.model.recipe import MAX_MIN_SIZE, Cleanup, Recipe
from ...core.runtime.memo import lazy
from ...core.runtime.parallel import in_parallel
from ...core.runtime.progress import counting
from ...core.scoring.metrics import Score, pooled, score
from ...files.sets.image_set import ImageSet
from ..segment.comparison import Comparison
from ..segment.result import derive
from ..tune import LIGHTNESS_WEIGHTS, smoothing_radii
from .examples import read_example
from .teacher import Teacher

_KS = (16, 32, 64, 128)
_SPECK_SHARES = (0.0005, 0.002, 0.008)  # of an image's pixels
USUAL_K = 64
_FINALISTS = 3


@dataclass(frozen=True)
class Candidate:
    recipe: Recipe
    by_fold: list[Recipe]  # each taught without its fold
    scores: Sequence[Score]  # on what was left out

    @lazy
    def validation(self) -> Score:
        return pooled(self.scores)

    @property
    def jaccard(self) -> float:
        return self.validation.jaccard or 0.0

    @property
    def standard_error(self) -> float:
        jaccards = [each.jaccard for each in self.scores if each.jaccard is not None]
        return stdev(jaccards) / math.sqrt(len(jaccards)) if len(jaccards) > 1 else 0.0


def _ranked(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: -candidate.jaccard)


def _most_usual(ranked: Sequence[Candidate], distance_from_usual: Callable[[Recipe], float]) -> list[Candidate]:
    """A few masks cannot rank nearly equal scores, and chasing their noise costs accuracy."""
    tied = [each for each in ranked if each.jaccard >= ranked[0].jaccard - ranked[0].standard_error]
    least = min(distance_from_usual(each.recipe) for each in tied)
    return [each for each in tied if distance_from_usual(each.recipe) == least]


def _cross_validate(teacher: Teacher, recipes: Sequence[Recipe]) -> list[Candidate]:
    folds = teacher.folds
    trees = [teacher.tree([*folds[:index], *folds[index + 1 :]]) for index in range(len(folds))]

    def validate(recipe: Recipe) -> Candidate:
        taught, scores = zip(*(teacher.teach(recipe, tree, fold) for fold, tree in enumerate(trees)), strict=True)
        return Candidate(recipe, list(taught), scores)

    return _ranked(in_parallel(counting(validate, "Learning, 2 of 4: k and lightness", len(recipes)), recipes))


def _with_cleanups(
    teacher: Teacher, found: ImageSet, pairs: Sequence[tuple[Candidate, Cleanup]], activity: str
) -> list[Candidate]:
    """Clean-up needs the pixels, so each image is read once more and tried with every pair."""
    images = [(index, image) for index, fold in enumerate(teacher.folds) for image in fold.images]

    def validate(entry: tuple[int, Path]) -> list[Score]:
        fold, image = entry
        source, truth = read_example(image, found, teacher.examples.levels)
        assert truth
        scores = []
        for candidate, cleanup in pairs:
            recipe = replace(candidate.by_fold[fold], cleanup=cleanup, levels=teacher.examples.levels)
            comparison = Comparison(derive(source, recipe).labelling, truth)
            overlap = teacher.examples.values.widen(comparison.overlap, truth.values)
            scores.append(score(overlap, teacher.classes, recipe.classes))
        return scores

    by_image = in_parallel(counting(validate, activity, len(images)), images)
    return _ranked(
        Candidate(replace(candidate.recipe, cleanup=cleanup), candidate.by_fold, scores)
        for (candidate, cleanup), scores in zip(pairs, zip(*by_image, strict=True), strict=True)
    )


def choose_recipe(teacher: Teacher, found: ImageSet, recipe: Recipe, fixed: Collection[str]) -> Candidate:
    settings = recipe.settings
    least = max(len(settings.locks), len(teacher.classes))
    ks = [settings.k] if "k" in fixed else sorted({max(k, least) for k in _KS})
    plain = "lightness" in fixed or settings.working_space == "rgb" or teacher.whole.colours.is_grey
    weights = [settings.lightness] if plain else LIGHTNESS_WEIGHTS
    candidates = _cross_validate(teacher, [recipe.with_settings(k=k, lightness=w) for k, w in product(ks, weights)])
    candidates = _most_usual(candidates, lambda each: abs(math.log(each.settings.k / USUAL_K)))
    radii = [recipe.cleanup.smooth] if "smooth" in fixed else [0, *smoothing_radii(teacher.examples.pixels)]
    cleanups = [replace(recipe.cleanup, smooth=radius) for radius in radii]
    if any(cleanups):
        candidates = _with_cleanups(
            teacher, found, list(product(candidates[:_FINALISTS], cleanups)), "Learning, 3 of 4: smoothing"
        )
        usual = smoothing_radii(teacher.examples.pixels)[1]
        candidates = _most_usual(candidates, lambda each: abs(each.cleanup.smooth - usual))
    if not ("smooth" in fixed or "min_size" in fixed or recipe.cleanup.min_size):
        sizes = [min(MAX_MIN_SIZE, round(share * teacher.examples.pixels)) for share in _SPECK_SHARES]
        pairs = [
            (each, replace(each.recipe.cleanup, min_size=size)) for each in candidates[:_FINALISTS] for size in sizes
        ]
        candidates = _ranked([candidates[0], *_with_cleanups(teacher, found, pairs, "Learning, 4 of 4: specks")])
    return candidates[0]
