"""Finds the images on which more strokes would help most."""

from pathlib import Path

from ...core.model.recipe import Levels, Recipe
from ...core.runtime.errors import FileError
from ...core.runtime.parallel import spread
from ...core.runtime.progress import map_with_progress
from ...files.sets.image_set import ImageSet
from ..segment.doubts import unfamiliarity
from ..segment.result import derive
from ..segment.sureness import unsure_share
from .examples import source_of

_MOST_IMAGES, _MOST_BY_CONTENT = 40, 12


def least_sure(found: ImageSet, recipe: Recipe, levels: Levels | None) -> list[Path]:
    """Unpainted images from all over the set: those unlike the rest first, and then by their share of unsure pixels."""

    def need(image: Path) -> tuple[bool, float] | None:
        try:
            result = derive(source_of(image, found, recipe.levels or levels), recipe)
            return bool(unfamiliarity(result)), unsure_share(result.unsure_table, result.labelling)
        except FileError:
            return None

    painted = found.strokes
    most = _MOST_BY_CONTENT if recipe.settings.by == "content" else _MOST_IMAGES
    images = spread([image for image in found.images if image not in painted], most)
    needs = zip(map_with_progress(need, images, "Looking for unsure images"), images, strict=True)
    return [image for _, image in sorted(((own, image) for own, image in needs if own), reverse=True)]
