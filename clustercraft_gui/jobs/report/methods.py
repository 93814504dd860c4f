"""A paragraph of methods, written from a recipe, with the works that it cites."""

from dataclasses import dataclass

from ... import __version__
from ...core.model.object_rules import ObjectRules
from ...core.model.recipe import Recipe
from ...core.model.text import count_of
from ...core.scoring.agreement import RESAMPLES

_WORKS = {
    "Arthur and Vassilvitskii, 2007": "Arthur, D. and Vassilvitskii, S. (2007). k-means++: the advantages of careful "
    "seeding. Proceedings of the 18th ACM-SIAM Symposium on Discrete Algorithms, 1027–1035.",
    "Bradski, 2000": "Bradski, G. (2000). The OpenCV library. Dr. Dobb's Journal of Software Tools.",
    "Efron, 1979": "Efron, B. (1979). Bootstrap methods: another look at the jackknife. The Annals of Statistics 7, "
    "1–26.",
    "Fritzke, 2020": "Fritzke, B. (2020). Breathing k-means. arXiv:2006.15666.",
    "Green et al., 1988": "Green, A. A., Berman, M., Switzer, P. and Craig, M. D. (1988). A transformation for "
    "ordering multispectral data in terms of image quality with implications for noise removal. IEEE Transactions on "
    "Geoscience and Remote Sensing 26, 65–74.",
    "Jaccard, 1912": "Jaccard, P. (1912). The distribution of the flora in the alpine zone. New Phytologist 11, 37–50.",
    "Lloyd, 1982": "Lloyd, S. P. (1982). Least squares quantization in PCM. IEEE Transactions on Information Theory "
    "28, 129–137.",
    "Oquab et al., 2023": "Oquab, M. et al. (2023). DINOv2: learning robust visual features without supervision. "
    "arXiv:2304.07193.",
}
_CONTENT = "the patch features of DINOv2-small (Oquab et al., 2023)"
_FILTERS = "multiscale filters of colour, edges and texture"
_AXES = {
    "texture": "three axes of local texture and colour, found by the minimum noise fraction (Green et al., 1988)",
    "content": f"three axes of {_CONTENT}, brought to full size along the image's edges",
    "bands": "three axes fitted to the image's bands",
}
_INPUTS = {"texture": _FILTERS, "content": f"{_FILTERS}, and {_CONTENT}", "bands": "the image's bands"}
_STARTS = {
    "auto": "started by a breathing search (Fritzke, 2020)",
    "kmeans++": "started by k-means++ (Arthur and Vassilvitskii, 2007)",
    "random": "started from random pixels",
}


@dataclass(frozen=True)
class Methods:
    text: str
    references: list[str]


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def _describing(recipe: Recipe) -> str:
    settings = recipe.settings
    bands = f" ({', '.join(map(str, settings.bands))})" if settings.by == "bands" and settings.bands else ""
    if recipe.classifier:
        classifier = f"a perceptron with one hidden layer, trained on {_INPUTS[settings.by]}{bands}"
        return f"Each pixel was described by the class evidence of {classifier}."
    if settings.by != "colour":
        return f"Each pixel was described by {_AXES[settings.by]}{bands}."
    if settings.space == "rgb":
        return "Each pixel was described by its sRGB colour."
    weight = f", with lightness weighted by {settings.lightness:g}" if settings.lightness != 1 else ""
    return f"Each pixel was described by its CIELAB colour{weight}."


def _clustering(recipe: Recipe) -> str:
    settings = recipe.settings
    start = "started from given colours" if settings.starts else f"{_STARTS[settings.init]} with seed {settings.seed}"
    locks = f", with {count_of(len(settings.locks), 'centroid')} held fixed" if settings.locks else ""
    k = len(recipe.centroids) if recipe.centroids else settings.k
    words = f"Pixels were grouped into {count_of(k, 'cluster')} by k-means (Lloyd, 1982), {start}{locks}."
    if not recipe.frozen:
        return f"{words} The clusters were fitted to each image separately."
    images = f" on {count_of(len(recipe.learned_from), 'image')}" if recipe.learned_from else ""
    return f"{words} The centroids were fitted once{images}, and applied unchanged to all images."


def _classes(recipe: Recipe) -> str:
    if not recipe.classes:
        return ""
    names, teachers = (
        _listed([f"“{name}”" for name in recipe.class_names]),
        [own.taught_by for own in recipe.learned_from],
    )
    lessons = [
        f"{words} {count_of(teachers.count(kind), 'image')}"
        for kind, words in (("mask", "the masks of"), ("strokes", "brush strokes on"))
        if kind in teachers
    ]
    words = (
        f"The classes {names} were learned from {_listed(lessons)}."
        if lessons
        else f"Clusters were assigned to the classes {names}."
    )
    outside = [f"“{own.name}”" for own in recipe.classes if not own.counted]
    return f"{words} Shares are of the area without {_listed(outside)}." if outside else words


def _cleaning(recipe: Recipe) -> list[str]:
    smooth, least, words = recipe.cleanup.smooth, recipe.cleanup.min_size, []
    if smooth:
        words.append(
            f"Labels were smoothed by an edge-aware majority filter with a radius of {count_of(smooth, 'pixel')}."
        )
    if least > 1:
        words.append(f"Regions of under {least:,} pixels were merged into their surroundings.")
    if recipe.region:
        words.append("Only a drawn region of the images was measured.")
    return words


def _counting(rules: ObjectRules) -> list[str]:
    splitting = (
        ", and those that touched were split at notches and by a watershed of the distance transform" * rules.split
    )
    words = [f"Objects were the 8-connected regions of each class{splitting} (OpenCV; Bradski, 2000)."]
    words += [f"“{inner}” was measured inside “{outer}”, whose objects include it." for inner, outer in rules.inside]
    reasons = {
        f"had under {rules.min_pixels:,} pixels": rules.min_pixels > 1,
        f"had over {rules.max_pixels or 0:,} pixels": rules.max_pixels,
        "touched the border": not rules.border,
    }
    if holding := [reason for reason, holds in reasons.items() if holds]:
        words.append(f"Objects were left out if they {' or '.join(holding)}.")
    words += [
        f"Objects of “{inner}” were neither split nor filtered, and counted only within a counted object of “{outer}”."
        for inner, outer in rules.inside
    ]
    return words


def methods_of(recipe: Recipe, unit: str | None, *, is_scored: bool) -> Methods:
    sentences = [f"Images were segmented with ClusterCraft {__version__}.", _describing(recipe), _clustering(recipe)]
    sentences += [_classes(recipe), *_cleaning(recipe), *(_counting(recipe.objects) if recipe.objects else ())]
    if unit:
        sentences.append(
            f"For real sizes, {recipe.scale}." if recipe.scale else "Sizes follow each file's calibration."
        )
    if is_scored:
        sentences.append(
            "Accuracy was measured by the Jaccard coefficient (Jaccard, 1912) against masks of images that had no part "
            f"in learning. Any intervals are 95% percentile intervals from {RESAMPLES:,} bootstrap samples of those "
            "images (Efron, 1979)."
        )
    text = " ".join(filter(None, sentences))
    ours = f"ClusterCraft, version {__version__}. Software under the MIT licence."
    return Methods(text, sorted([ours, *(work for citation, work in _WORKS.items() if citation in text)]))
