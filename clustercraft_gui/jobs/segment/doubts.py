"""The reasons to check a result before its numbers are used."""

import numpy as np

from ...core.kmeans.familiarity import unfamiliar
from ...core.lenses.bands import BandFeatures
from ...files.images.levels import MOST_ODD
from ...files.images.reading import rough_share
from ...files.recipes import was_learned_from
from .frame import Frame

CHECK = "check: "
_FEWEST_LEVELS = 16
_USUAL_NO_DATA = (-9999, -99999, float(np.finfo(np.float32).min))


def unfamiliarity(frame: Frame) -> str:
    """Why the picture is unlike those that a frozen recipe was learned from, or nothing."""
    labelling, recipe, path = frame.labelling, frame.recipe, frame.picture.path
    reason = unfamiliar(
        labelling.assignment, frame.run.centroids, frame.run.settings, recipe.seen, labelling.part_numbers
    )
    if reason and path and was_learned_from(recipe, path):
        return ""
    return reason


def _is_crushed(frame: Frame) -> bool:
    """Whether the levels of its set leave deep data hardly any shades."""
    picture = frame.picture
    if frame.recipe.levels or not picture.levels_given:
        return False
    channels = picture.pixels if frame.counted.axes else frame.counted.colours.channels
    if int(channels.max()) - int(channels.min()) >= _FEWEST_LEVELS:
        return False
    return picture.developed(None).levels != picture.levels


def doubts_about(frame: Frame) -> tuple[str, ...]:
    doubts, sees_levels = [], not (frame.by == "bands" and frame.picture.bands)
    if sees_levels and frame.picture.clipped > MOST_ODD:
        doubts.append(
            f"{rough_share(frame.picture.clipped)} of the pixels are clipped, since they lie outside the levels"
        )
    if frame.recipe.frozen:
        doubts.append(unfamiliarity(frame))
    elif sees_levels and _is_crushed(frame):
        doubts.append("brighter images of the set leave this one only a few grey levels; measure it apart")
    axes = frame.counted.axes
    if axes and isinstance(features := frame.counted.scene.features, BandFeatures):
        doubts.append(features.doubt_about(axes))
    if not frame.counted.region and (levels := frame.picture.levels) and levels.black in _USUAL_NO_DATA:
        doubts.append(f"its lowest value, {levels.black:g}, probably marks missing data, but the file does not say so")
    doubts.append(frame.sizing.doubt)
    return tuple(filter(None, doubts))
