"""Helps to choose: a sweep over k, and a search for the settings that fit a ground truth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.model.picture import Picture
from ..core.model.recipe import MAX_SMOOTH, Cleanup, Recipe
from ..core.model.settings import LENSES, MAX_K, Lens
from ..core.runtime.arrays import Vector
from ..core.runtime.errors import require
from ..core.runtime.progress import map_with_progress
from ..core.scoring.ground_truth import GroundTruth
from ..files.content_model import has_model
from .segment.result import Result, derive
from .segment.source import Source

SWEEP = range(2, 13)
LIGHTNESS_WEIGHTS = (1.0, 0.5, 0.25, 0.1, 0.0)
_CLOSE_ENOUGH = 0.01
_FINALISTS = 3
_DISTINCT_BEND = 0.7  # half the inertia that an even blend would have


@dataclass(frozen=True)
class Sweep:
    results: tuple[Result, ...]  # without clean-up, by rising k
    suggested: int
    reason: str


def _suggest(results: Sequence[Result]) -> tuple[int, str]:
    scored = [(result.k, result.jaccard) for result in results if result.jaccard is not None]
    if scored:
        best = max(jaccard for _, jaccard in scored)
        k = next(k for k, jaccard in scored if jaccard >= best - _CLOSE_ENOUGH)
        return k, f"the smallest k within {_CLOSE_ENOUGH} of the best Jaccard on this mask"
    last = results[-1]
    if len(last.counted.colours) <= last.k:
        return last.k, "the image has no more colours than that"
    ks, logs = np.array([result.k for result in results]), np.log([result.inertia + 1e-9 for result in results])

    def below_chord(positions: Vector) -> Vector:
        return np.interp(positions, positions[[0, -1]], logs[[0, -1]]) - logs

    # Where colours blend evenly, inertia falls as a power of k; distinct groups bend that line.
    if (bend := below_chord(np.log(ks))).max() > _DISTINCT_BEND:
        return int(ks[bend.argmax()]), "the colours fall into that many distinct groups"
    return int(ks[below_chord(ks.astype(float)).argmax()]), "the elbow: beyond it, the inertia falls only slowly"


def sweep(source: Source, recipe: Recipe, truth: GroundTruth | None) -> Sweep:
    """Tries k from 2 to 12, or as many values from the number of locks on."""
    raw, first = replace(recipe, cleanup=Cleanup()), max(1, len(recipe.settings.locks))
    ks = range(first, min(MAX_K, max(first, SWEEP.start) + len(SWEEP) - 1) + 1)
    source = source.for_trials()
    by_k: dict[int, Result] = {}
    for result in map_with_progress(
        lambda k: derive(source, raw.with_settings(k=k), truth).prepared(), ks, "Trying each k"
    ):
        by_k.setdefault(result.k, result)
    # k = 1 only anchors the curve, so that the elbow can be at 2.
    suggested, reason = _suggest(list(by_k.values()))
    shown = [result for k, result in by_k.items() if k >= SWEEP.start] or list(by_k.values())
    return Sweep(tuple(shown), max(suggested, shown[0].k), reason)


@dataclass(frozen=True)
class Trial:
    recipe: Recipe
    jaccard: float


def smoothing_radii(pixels: float) -> list[int]:
    """Radii worth trying on an image of this many pixels."""
    scale = max(1.0, pixels**0.5 / 600)
    return [min(MAX_SMOOTH, round(radius * scale)) for radius in (2, 4, 8, 16)]


def _lenses_at_hand(picture: Picture) -> list[Lens]:
    """Nothing is downloaded for a trial."""
    at_hand = {"colour": True, "texture": True, "content": has_model(), "bands": picture.bands is not None}
    return [lens for lens in LENSES if at_hand[lens]]


def _variants(recipe: Recipe, lens: Lens) -> list[Recipe]:
    if lens != "colour":
        return [recipe.with_settings(by=lens)]
    in_lab = [recipe.with_settings(by=lens, space="lab", lightness=weight) for weight in LIGHTNESS_WEIGHTS]
    return [*in_lab, in_lab[0].with_settings(space="rgb")]


def best_settings(source: Source, recipe: Recipe, truth: GroundTruth, *, keep_lens: bool = False) -> list[Trial]:
    """Lens, colour space, lightness and smoothing at the recipe's k, best first. Tuned on this mask."""
    source = source.for_trials()

    def attempt(candidate: Recipe) -> Trial:
        jaccard = derive(source, candidate, truth).jaccard
        require(jaccard is not None, "The ground truth has no object pixels, so settings cannot be ranked.")
        return Trial(candidate.tuned_with(source.record), jaccard or 0.0)

    def smoothed(candidate: Recipe, radius: int) -> Recipe:
        return replace(candidate, cleanup=replace(candidate.cleanup, smooth=radius))

    lenses = [recipe.settings.by] if keep_lens or recipe.has_edits else _lenses_at_hand(source.picture)
    plain = [each for lens in lenses for each in _variants(smoothed(recipe, 0), lens)]
    trials = sorted(
        map_with_progress(attempt, plain, "Trying lenses and colour spaces"), key=lambda trial: -trial.jaccard
    )
    radii = smoothing_radii(source.picture.width * source.picture.height)

    def widening(start: Trial) -> list[Trial]:
        """Larger radii, for as long as they help."""
        tried = [start]
        for radius in radii:
            tried.append(attempt(smoothed(start.recipe, radius)))
            if tried[-1].jaccard <= tried[-2].jaccard:
                break
        return tried[1:]

    trials += [
        trial for tried in map_with_progress(widening, trials[:_FINALISTS], "Trying smoothing") for trial in tried
    ]
    return sorted(trials, key=lambda trial: -trial.jaccard)
