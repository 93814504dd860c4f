"""Says plainly when a learned recipe scored poorly, and what to try."""

from ...core.model.recipe import Recipe, Validation
from ...core.model.text import score_text

_EARLIER = " before the latest strokes"
_POOR, _POOR_ON_STROKES = 0.5, 0.75


def is_poor(jaccard: float | None, validation: Validation) -> bool:
    return jaccard is not None and jaccard < (_POOR_ON_STROKES if validation.on_strokes else _POOR)


def describe_validation(validation: Validation, digits: int = 3) -> str:
    where = " on strokes" * validation.on_strokes + " on masks made from results" * validation.on_own_results
    return f"Cross-validated Jaccard {score_text(validation.jaccard, digits)}{where}{_EARLIER * validation.is_earlier}"


def advice_on(recipe: Recipe) -> str:
    """Nothing, unless the recipe did poorly on images that it had not seen."""
    validation = recipe.validation
    if validation is None:
        return ""
    scores = zip(recipe.class_names, validation.by_class, strict=False)
    poor = [f"“{name}” ({score_text(jaccard, 2)})" for name, jaccard in scores if is_poor(jaccard, validation)]
    if is_poor(validation.jaccard, validation):
        jaccard = score_text(validation.jaccard, 2)
        verdict = f"the recipe scored poorly on images that it had not seen ({jaccard}), so do not rely on its numbers"
    elif poor:
        listed = ", ".join(poor[:3]) + " and others" * (len(poor) > 3)
        verdict = f"the recipe scored poorly for {listed}, so do not rely on those numbers"
    else:
        return ""
    more = "paint every class on more images" if validation.on_strokes else "add masks or strokes on more images"
    other = "check that the classes are marked alike on all" if recipe.settings.by == "content" else "learn by content"
    if validation.is_earlier:
        return f"{verdict}; learn again to see whether the new strokes help"
    return f"{verdict}; {more}, or {other}"
