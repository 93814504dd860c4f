"""Fits one recipe on many images, and validates it by leaving images out."""

import math
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from statistics import stdev

import numpy as np

from ...core.kmeans.assign import assign
from ...core.kmeans.familiarity import with_drift
from ...core.kmeans.fitting import fit, frozen_run, own_colours
from ...core.kmeans.histogram import NO_COLOURS, ColourCounts, pool
from ...core.kmeans.run import Run
from ...core.kmeans.tree import ColourTree, build_tree
from ...core.labels.classes import nearest_anchors, with_classes
from ...core.model.recipe import MAX_MIN_SIZE, Cleanup, Levels, Recipe
from ...core.model.text import shown
from ...core.runtime.arrays import CountMatrix
from ...core.runtime.errors import FileError
from ...core.runtime.memo import lazy
from ...core.runtime.parallel import in_parallel
from ...core.runtime.progress import counting
from ...core.scoring.ground_truth import GroundTruth, TruthValue, ValueSet
from ...core.scoring.meaning import TruthClass, conventions, inverted_masks, settled_rules, truth_classes, unused_rules
from ...core.scoring.metrics import Score, as_classes, pooled, score
from ...files.access import refusing
from ...files.images.levels import widest
from ...files.images.reading import read_picture
from ...files.recipes import identify
from ...files.sets.image_set import ImageSet
from ...files.truth.reading import MaskSource, files_of, read_truth
from ..report import describe_settings
from ..segment.result import derive, freeze
from ..segment.source import Source
from ..tune import LIGHTNESS_WEIGHTS, smoothing_radii

FOLDS = 5
_KS = (16, 32, 64, 128)
_SPECK_SHARES = (0.0005, 0.002, 0.008)  # of an image's pixels
_USUAL_K = 64
_FINALISTS = 3


@dataclass(frozen=True)
class Learned:
    recipe: Recipe
    images: tuple[Path, ...]
    notes: tuple[str, ...] = ()
    validation: Score | None = None  # pooled over images that were left out of the fit
    training: Score | None = None  # on the images that were fitted, without clean-up
    masks: tuple[Path, ...] = ()

    @property
    def summary(self) -> str:
        count, k = len(self.images), len(self.recipe.centroids or ())
        return f"Learned from {count} image{'s' * (count > 1)}: k = {k}, {describe_settings(self.recipe)}"


@dataclass
class _Fold:
    """Pooled colours. Their number is bounded by the colour cube, not by the pixels read."""

    images: list[Path]
    by_value: dict[TruthValue | None, ColourCounts] = field(default_factory=lambda: defaultdict(lambda: NO_COLOURS))


@dataclass(frozen=True)
class _Examples:
    images: list[Path]
    folds: list[_Fold]
    values: ValueSet
    levels: Levels | None  # of all deep images
    pixels: float  # of a typical image
    notes: list[str]
    own_values: Sequence[tuple[TruthValue, ...]]  # of each image's mask


def _read(image: Path, masks: dict[Path, MaskSource], levels: Levels | None) -> tuple[Source, GroundTruth | None]:
    picture = read_picture(image, levels)
    return Source(picture, levels), read_truth(masks[image], picture) if masks else None


def _pool_examples(
    images: Sequence[Path], masks: dict[Path, MaskSource], recipe: Recipe, levels: Levels | None
) -> _Examples:
    """A file that cannot be used is skipped with a note, unless none can."""
    count = min(FOLDS, len(images))
    folds, lock = [_Fold(list(images[first::count])) for first in range(count)], threading.Lock()
    failures: dict[Path, FileError] = {}

    def add(index: int) -> tuple[tuple[TruthValue, ...], Levels | None, int] | None:
        try:
            source, truth = _read(images[index], masks, levels)
            with refusing("learn from", images[index]):
                counted = source.counted(recipe.region)
                parts = counted.colours_by_value(truth) if truth else [counted.colours]
        except FileError as error:
            failures[images[index]] = error.with_traceback(None)
            return None
        with lock:
            for value, colours in zip(truth.values if truth else [None], parts, strict=True):
                folds[index % count].by_value[value] += colours
        return truth.values if truth else (), source.picture.levels, source.picture.width * source.picture.height

    read = in_parallel(counting(add, "Learning, 1 of 4: reading images", len(images)), range(len(images)))
    usable = [image for image in images if image not in failures]
    if not usable:
        raise failures[images[0]]
    values, own_levels, pixels = zip(*filter(None, read), strict=True)
    notes = [f"{shown(image)} skipped. {failures[image]}" for image in images if image in failures]
    for fold in folds:
        fold.images = [image for image in fold.images if image not in failures]
    if len(set(own_levels) - {None}) > 1 or not all(fold.images for fold in folds):
        again = _pool_examples(usable, masks, recipe, widest(own_levels))
        return replace(again, notes=[*notes, *again.notes])
    return _Examples(usable, folds, ValueSet(values), widest(own_levels), float(np.median(pixels)), notes, values)


class _Teacher:
    """Fits and scores recipes on pooled examples."""

    def __init__(self, examples: _Examples, recipe: Recipe) -> None:
        self.examples, self.folds = examples, examples.folds
        self.classes: tuple[TruthClass, ...] = truth_classes(examples.values.values, recipe.truth)
        self._space = recipe.settings.space
        # Every colour is in this tree, so that it can label any fold.
        self.whole = self.tree(self.folds)

    def tree(self, folds: Sequence[_Fold]) -> ColourTree:
        return build_tree(pool([colours for fold in folds for colours in fold.by_value.values()]), self._space)

    def overlaps(self, run: Run) -> list[CountMatrix]:
        """For each fold, its (clusters, values) pixel counts."""
        table = self.whole.colours.table(
            assign(self.whole, run.centroids, run.settings.lightness, labelled=True).labels
        )
        counts = (np.stack([table.count(each, run.k) for each in fold.by_value.values()], 1) for fold in self.folds)
        return [
            self.examples.values.widen(overlap, list(filter(None, fold.by_value)))
            for overlap, fold in zip(counts, self.folds, strict=True)
        ]

    def teach(self, recipe: Recipe, tree: ColourTree, left_out: int | None = None) -> tuple[Recipe, Score]:
        """A frozen recipe with classes, and its score on the fold left out, or else on all."""
        run = fit(tree, recipe.settings)
        overlaps = self.overlaps(run)
        best = score(np.sum([part for fold, part in enumerate(overlaps) if fold != left_out], axis=0), self.classes)
        classes, numbers = as_classes(best)
        taught = with_classes(freeze(recipe, run, tree), classes, own_colours(run.centroids, run.settings), numbers)
        return taught, best if left_out is None else score(overlaps[left_out], self.classes, match=best.match)

    def with_drift(self, recipe: Recipe) -> Recipe:
        """A frozen recipe that knows how much its own images differ."""
        assert recipe.seen
        centroids, settings = np.array(recipe.centroids), recipe.settings
        classes = [anchor.class_number for anchor in nearest_anchors(recipe, *own_colours(centroids, settings))]
        groups = [(assign(self.tree([fold]), centroids, settings.lightness), len(fold.images)) for fold in self.folds]
        parts = classes if recipe.classes else range(len(centroids))
        return replace(recipe, seen=with_drift(recipe.seen, groups, centroids, parts))

    def with_names_of(self, taught: Recipe, by_hand: Recipe) -> Recipe:
        """Learned classes keep the names, colours and totals of the user's classes that they replace."""
        run = frozen_run(self.whole, np.array(taught.centroids), taught.settings)
        numbers = [
            anchor.class_number for anchor in nearest_anchors(by_hand, *own_colours(run.centroids, run.settings))
        ]
        overlap = np.zeros((len(by_hand.classes), len(self.examples.values.values)), np.int64)
        np.add.at(overlap, numbers, np.sum(self.overlaps(run), axis=0))
        rows = score(overlap, self.classes, by_hand.classes).rows
        heirs = {row.truth.key: by_hand.classes[row.labels[-1]] for row in rows if row.labels}
        classes = [replace(heirs.get(own.truth or "", own), truth=own.truth) for own in taught.classes]
        unique = len({own.name.casefold() for own in classes}) == len(classes)
        return replace(taught, classes=tuple(classes)) if unique else taught


@dataclass(frozen=True)
class _Candidate:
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


def _ranked(candidates: Iterable[_Candidate]) -> list[_Candidate]:
    return sorted(candidates, key=lambda candidate: -candidate.jaccard)


def _most_usual(ranked: Sequence[_Candidate], oddness: Callable[[Recipe], float]) -> list[_Candidate]:
    """A few masks cannot rank nearly equal scores, and chasing their noise costs accuracy."""
    tied = [each for each in ranked if each.jaccard >= ranked[0].jaccard - ranked[0].standard_error]
    least = min(oddness(each.recipe) for each in tied)
    return [each for each in tied if oddness(each.recipe) == least]


def _cross_validate(teacher: _Teacher, recipes: Sequence[Recipe]) -> list[_Candidate]:
    folds = teacher.folds
    trees = [teacher.tree([*folds[:index], *folds[index + 1 :]]) for index in range(len(folds))]

    def validate(recipe: Recipe) -> _Candidate:
        taught, scores = zip(*(teacher.teach(recipe, tree, fold) for fold, tree in enumerate(trees)), strict=True)
        return _Candidate(recipe, list(taught), scores)

    return _ranked(in_parallel(counting(validate, "Learning, 2 of 4: k and lightness", len(recipes)), recipes))


def _with_cleanups(
    teacher: _Teacher, masks: dict[Path, MaskSource], pairs: Sequence[tuple[_Candidate, Cleanup]], activity: str
) -> list[_Candidate]:
    """Clean-up needs the pixels, so each image is read once more and tried with every pair."""
    images = [(index, image) for index, fold in enumerate(teacher.folds) for image in fold.images]

    def validate(entry: tuple[int, Path]) -> list[Score]:
        fold, image = entry
        source, truth = _read(image, masks, teacher.examples.levels)
        assert truth
        scores = []
        for candidate, cleanup in pairs:
            recipe = replace(candidate.by_fold[fold], cleanup=cleanup)
            overlap = teacher.examples.values.widen(derive(source, recipe, truth).overlap, truth.values)
            scores.append(score(overlap, teacher.classes, recipe.classes))
        return scores

    by_image = in_parallel(counting(validate, activity, len(images)), images)
    return _ranked(
        _Candidate(replace(candidate.recipe, cleanup=cleanup), candidate.by_fold, scores)
        for (candidate, cleanup), scores in zip(pairs, zip(*by_image, strict=True), strict=True)
    )


def _choose(teacher: _Teacher, masks: dict[Path, MaskSource], recipe: Recipe, fixed: Collection[str]) -> _Candidate:
    settings = recipe.settings
    least = max(len(settings.locks), len(teacher.classes))
    ks = [settings.k] if "k" in fixed else sorted({max(k, least) for k in _KS})
    plain = "lightness" in fixed or settings.space == "rgb" or teacher.whole.colours.is_grey
    weights = [settings.lightness] if plain else LIGHTNESS_WEIGHTS
    candidates = _cross_validate(teacher, [recipe.with_settings(k=k, lightness=w) for k, w in product(ks, weights)])
    candidates = _most_usual(candidates, lambda each: abs(math.log(each.settings.k / _USUAL_K)))
    radii = [recipe.cleanup.smooth] if "smooth" in fixed else [0, *smoothing_radii(teacher.examples.pixels)]
    cleanups = [replace(recipe.cleanup, smooth=radius) for radius in radii]
    if any(cleanups):
        candidates = _with_cleanups(
            teacher, masks, list(product(candidates[:_FINALISTS], cleanups)), "Learning, 3 of 4: smoothing"
        )
        usual = smoothing_radii(teacher.examples.pixels)[1]
        candidates = _most_usual(candidates, lambda each: abs(each.cleanup.smooth - usual))
    if not ("smooth" in fixed or "min_size" in fixed or recipe.cleanup.min_size):
        sizes = [min(MAX_MIN_SIZE, round(share * teacher.examples.pixels)) for share in _SPECK_SHARES]
        pairs = [
            (each, replace(each.recipe.cleanup, min_size=size)) for each in candidates[:_FINALISTS] for size in sizes
        ]
        candidates = _ranked([candidates[0], *_with_cleanups(teacher, masks, pairs, "Learning, 4 of 4: specks")])
    return candidates[0]


def learn_recipe(found: ImageSet, recipe: Recipe, fixed: Collection[str] = (), levels: Levels | None = None) -> Learned:
    """With masks, only images that have one are used, and the choices not in `fixed` are validated.

    Those choices are "k", "lightness", "smooth" and "min_size"; fixing the smoothing fixes both of the last.
    `levels` are those of a larger set that the images were taken from.
    """
    masks = found.masks
    images = [image for image in found.images if image in masks or not masks]
    if not images:
        raise FileError("There are no images to learn from.")
    recipe = recipe.with_settings()
    examples = _pool_examples(images, masks, recipe, recipe.levels or levels)
    images, notes = examples.images, [*found.notes, *examples.notes]
    teacher, sources = _Teacher(examples, recipe), tuple(identify(image) for image in images)
    levels = recipe.levels or examples.levels
    if not masks:
        run = fit(teacher.whole, recipe.settings)
        frozen = replace(teacher.with_drift(freeze(recipe, run, teacher.whole)), levels=levels, learned_from=sources)
        return Learned(frozen, tuple(images), (*notes, *run.notes))

    values, validation = examples.values.values, None
    notes += [*unused_rules(values, recipe.truth), *conventions(values, recipe.truth)]
    notes += inverted_masks(dict(zip(map(shown, images), examples.own_values, strict=True)), values, recipe.truth)[1]
    by_hand, recipe = recipe, replace(recipe, anchors=(), classes=(), truth=settled_rules(teacher.classes))
    if len(images) > 1:
        best = _choose(teacher, masks, recipe, fixed)
        recipe, validation = best.recipe, best.validation
    else:
        notes.append("one mask cannot be cross-validated, so there is no honest score; add a second")
        if "k" not in fixed:
            recipe = recipe.with_settings(k=max(_USUAL_K, len(recipe.settings.locks)))
    taught, training = teacher.teach(recipe, teacher.whole)
    if training.jaccard is None:
        raise FileError("The masks have no object pixels to learn from.")
    notes += training.notes
    taught = teacher.with_names_of(taught, by_hand) if by_hand.classes else taught
    return Learned(
        replace(teacher.with_drift(taught), levels=levels, learned_from=sources),
        tuple(images),
        tuple(notes),
        validation,
        validation and training,
        tuple(path for mask in masks.values() for path in files_of(mask)),
    )
