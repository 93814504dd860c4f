"""The reasons to check a result before its numbers are used."""

import numpy as np

from ...core.kmeans.familiarity import unfamiliar
from ...core.lenses.bands import BandFeatures
from ...core.lenses.learned.evidence import strangeness
from ...core.model.axes import Classifier
from ...files.images.levels import MOST_ODD
from ...files.images.reading import rough_share
from .frame import Frame

CHECK = "check: "
_STRANGE, _MORE_WASHED_OUT = 2.5, 0.12
_FEWEST_LEVELS = 16
_USUAL_NO_DATA = (-9999, -99999, float(np.finfo(np.float32).min))


def _why_strange(frame: Frame, classifier: Classifier) -> str:
    """Evidence always lies near the centroids, so a learned lens is checked by what its classifier is given."""
    inputs = frame.counted.scene.inputs
    if inputs.washed_out > classifier.washed_out + _MORE_WASHED_OUT:
        return f"its exposure has washed out {inputs.washed_out:.0%} of it, far more than in those learned from"
    if strangeness(inputs, classifier, frame.counted.valid) > _STRANGE:
        return "its exposure, colours or detail are far from those of the images that were learned from"
    return ""


def _lost_marks(frame: Frame) -> str:
    if frame.painting.fitting(frame.picture.width, frame.picture.height) != frame.painting:
        return "what was painted on it is not used, since the image has another size now"
    lost = {name for drawing in frame.painting.drawings for name in drawing.names} - set(frame.recipe.class_names)
    return f"what was painted as “{min(lost)}” is not used, since the recipe has no such class" if lost else ""


def _lost_pairing(frame: Frame) -> str:
    recipe = frame.recipe
    lost = recipe.objects.names - set(recipe.part_names) if recipe.objects else set()
    return f"nothing is measured inside or as “{min(lost)}”, since the recipe has no such class" if lost else ""


def unfamiliarity(frame: Frame) -> str:
    """Why the picture is unlike those that a frozen recipe was learned from, or nothing."""
    labelling, recipe = frame.labelling, frame.recipe
    if recipe.classifier:
        reason = _why_strange(frame, recipe.classifier)
    else:
        run = frame.run
        reason = unfamiliar(labelling.assignment, run.centroids, run.settings, recipe.seen, labelling.part_numbers)
    return "" if reason and frame.source.as_learned(recipe) else reason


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
    if frame.recipe.frozen or frame.recipe.classifier:
        doubts.append(unfamiliarity(frame))
    elif sees_levels and _is_crushed(frame):
        doubts.append("brighter images of the set leave this one only a few grey levels; measure it apart")
    axes = frame.counted.axes
    if axes and not axes.classifier and isinstance(features := frame.counted.scene.features, BandFeatures):
        doubts.append(features.doubt_about(axes))
    if not frame.counted.region and (levels := frame.picture.levels) and levels.black in _USUAL_NO_DATA:
        doubts.append(f"its lowest value, {levels.black:g}, probably marks missing data, but the file does not say so")
    doubts += [frame.sizing.doubt, _lost_marks(frame), _lost_pairing(frame)]
    return tuple(filter(None, doubts))
