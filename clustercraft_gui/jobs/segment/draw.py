"""Draws a frame in a view's style, for the screen and for exports alike."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ...core.drawing.composing import Layer, compose
from ...core.drawing.styles import STYLES, View
from ...core.drawing.viewport import Viewport
from ...core.model.colours import Colour, to_rgb
from ...core.model.picture import Picture
from ...core.runtime.arrays import NO_RASTER, Flags, Pixels, PixelsOut, Raster
from ...core.runtime.memo import Memo
from ...core.scoring.ground_truth import GroundTruth
from ...core.scoring.meaning import TruthClass
from ...core.scoring.metrics import Score
from .frame import Frame
from .sureness import unsure_in

# Told apart by lightness too, and never red against green.
HIT, MISS, FALSE_ALARM = "#2f8fdd", "#ffc53d", "#d1407f"
_DIMMED = (14, 16, 20, 215)
_SHADED = (14, 16, 20, 140)
_GLOWING = (244, 91, 255, 235)
_MARK_OPACITY = 0.6
IGNORED = "#808080"
_IGNORED = (*to_rgb(IGNORED), 255)


class Sampling:
    """A picture as seen through a viewport, or at full size. Samples are kept for the next frame."""

    def __init__(self, picture: Picture, viewport: Viewport | None = None) -> None:
        self.picture, self.viewport = picture, viewport
        self._valid: Memo[Flags | None] = Memo()
        self._truth: Memo[Raster] = Memo()
        self._seen: Memo[Pixels] = Memo()

    @classmethod
    def reduced(cls, picture: Picture, longest: int) -> Sampling:
        """The whole picture, at most `longest` samples a side."""
        return cls(picture, Viewport.fitting(picture.width, picture.height, longest))

    @cached_property
    def pixels(self) -> Pixels:
        return self.viewport.pixels(self.picture.pixels) if self.viewport else self.picture.pixels

    @cached_property
    def photo(self) -> Pixels:
        if self.viewport and self.viewport.step > 1 and self.picture.opaque is None:
            return self.viewport.pixels(self.picture.pixels, smooth=True)
        return self.pixels

    @cached_property
    def opaque(self) -> Flags | None:
        return self._mask(self.picture.opaque)

    def _mask(self, mask: Flags | None) -> Flags | None:
        return self.viewport.pick_flags(mask) if self.viewport else mask

    def raster(self, raster: Raster) -> Raster:
        return self.viewport.pick(raster) if self.viewport else raster

    def seen(self, frame: Frame) -> Pixels:
        """The lens's picture."""
        counted, viewport = frame.counted, self.viewport
        if counted.axes is None:
            return self.pixels
        return self._seen.get(counted, lambda: viewport.pixels(counted.pixels)) if viewport else counted.pixels

    def valid(self, frame: Frame) -> Flags | None:
        return self._valid.get(frame.counted, lambda: self._mask(frame.counted.valid))

    def truth(self, truth: GroundTruth) -> Raster:
        return self._truth.get(truth, lambda: self.raster(truth.raster))


def _inks(colours: Sequence[Colour], alpha: float = 1.0) -> PixelsOut:
    inks = np.zeros((256, 1, 4), np.uint8)
    inks[: len(colours), 0] = np.reshape([(*to_rgb(colour), round(255 * alpha)) for colour in colours], (-1, 4))
    return inks


def _error_inks(score: Score, values: int) -> PixelsOut:
    inks = np.zeros((256, values, 4), np.uint8)
    claims_object = np.array([row >= 0 and score.rows[row].is_object for row in score.match])
    for row in score.rows:
        column = np.full((len(score.match), 4), _DIMMED if not row.truth.ignored else _IGNORED, np.uint8)
        if row.is_object:
            column[:] = (*to_rgb(MISS), 255)
            column[list(row.labels)] = (*to_rgb(HIT), 255)
        elif row.truth.background:
            column[claims_object] = (*to_rgb(FALSE_ALARM), 255)
        inks[: len(column), list(row.truth.members)] = column[:, None]
    return inks


def _unsure_inks() -> PixelsOut:
    """Sure pixels are shaded, and unsure ones glow."""
    channels = [np.interp(np.arange(256), (64, 224), ends) for ends in zip(_SHADED, _GLOWING, strict=True)]
    return np.stack(channels, axis=-1).astype(np.uint8)[:, None].copy()


def styles_for(frame: Frame | None) -> list[str]:
    """The styles that have something to show."""
    needs = {"errors": frame and frame.truth, "lens": frame and frame.by != "colour", "unsure": frame and frame.classes}
    return [style for style in STYLES if needs.get(style, True)]


def draw_frame(frame: Frame, view: View, sampling: Sampling) -> Pixels:
    """(height, width, 4) RGBA."""
    valid, values = sampling.valid(frame), NO_RASTER
    if view.style == "lens":
        return compose(sampling.seen(frame), valid, Layer())
    if view.style == "unsure":
        unsure = unsure_in(frame.unsure_table, sampling.seen(frame))
        return compose(sampling.photo, sampling.opaque, Layer(unsure, _unsure_inks(), valid=valid))
    if view.style == "errors" and frame.score and frame.truth:
        inks, values = _error_inks(frame.score, len(frame.truth.values)), sampling.truth(frame.truth)
    else:
        alpha = {"overlay": view.opacity, "outlines": 0.0}.get(view.style, 1.0)
        inks = _inks([part.colour for part in frame.parts], alpha)
        if view.assigning and frame.classes and alpha:
            inks[0] = _SHADED
    part_numbers = np.array(frame.labelling.part_numbers)
    lit = sorted(label for label in view.highlight if label < frame.k)
    # Clusters are drawn where they can be, so that one of them can be highlighted within its class.
    outlines_classes = view.style == "outlines" and frame.recipe.classes and not lit
    if frame.labelling.is_retouched or outlines_classes:
        labels, lit = _part_labels(frame, sampling, valid), part_numbers[lit].tolist()
    else:
        labels = frame.labelling.cluster_lookup.look_up(sampling.seen(frame), valid)
        inks[: frame.k] = inks[part_numbers]
    if lit:
        inks[np.setdiff1d(np.arange(256), lit)] = _DIMMED
    height, width = labels.shape
    layer = Layer(labels, inks, values, valid)
    if view.style == "outlines":
        layer = replace(layer, outline=max(1, round(max(width, height) / 1500)))
    elif view.style == "wipe":
        edge, viewport = view.wipe * frame.picture.width, sampling.viewport
        layer = replace(layer, from_x=max(0, round((edge - viewport.left) / viewport.step if viewport else edge)))
    covered = view.style == "flat" and not lit and not view.assigning
    return compose(
        sampling.pixels if covered else sampling.photo,
        valid if view.style == "flat" else sampling.opaque,
        layer,
    )


def draw_errors(frame: Frame, score: Score, columns: Sequence[int], sampling: Sampling) -> Pixels:
    """By the score of a set, among whose values the mask's own are at these `columns`."""
    assert frame.truth
    inks = _error_inks(score, sum(len(row.truth.members) for row in score.rows))[:, columns].copy()
    valid = sampling.valid(frame)
    layer = Layer(_part_labels(frame, sampling, valid), inks, sampling.truth(frame.truth), valid)
    return compose(sampling.photo, sampling.opaque, layer)


def _part_labels(frame: Frame, sampling: Sampling, valid: Flags | None) -> Raster:
    if frame.labelling.is_retouched:
        return sampling.raster(frame.labelling.part_labels)
    return frame.labelling.part_lookup.look_up(sampling.seen(frame), valid)


def draw_photo(sampling: Sampling, frame: Frame | None = None) -> Pixels:
    """The photo, dimmed outside the frame's region."""
    layer = Layer()
    if frame and frame.counted.region and (valid := sampling.valid(frame)) is not None:
        inks = np.zeros((256, 1, 4), np.uint8)
        inks[0] = _SHADED
        layer = Layer(valid.view(np.uint8), inks)
    return compose(sampling.photo, sampling.opaque, layer)


def draw_marks(sampling: Sampling, marks: Raster, colours: Sequence[Colour]) -> Pixels:
    """The photo, with a colour over each value of `marks` from 1 up."""
    inks = np.roll(_inks(colours, _MARK_OPACITY), 1, axis=0)
    return compose(sampling.photo, sampling.opaque, Layer(sampling.raster(marks), inks))


def draw_truth(truth: GroundTruth, classes: Sequence[TruthClass], sampling: Sampling) -> Pixels:
    inks = _inks([value.colour for value in truth.values])
    for truth_class in classes:
        inks[list(truth_class.members)] = _IGNORED if truth_class.ignored else (*to_rgb(truth_class.colour), 255)
    return compose(sampling.pixels, None, Layer(sampling.truth(truth), inks))


def thumbnail(frame: Frame, longest: int) -> Pixels:
    return draw_frame(frame, View(), Sampling.reduced(frame.picture, longest))
