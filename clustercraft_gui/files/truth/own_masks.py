"""Masks that were drawn here, and our label files. A text chunk in the PNG says what pixels alone cannot."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
import numpy as np
from PIL import Image, PngImagePlugin

from ...core.model.colours import to_hex, to_rgb
from ...core.model.drawing import Draft
from ...core.model.picture import Picture
from ...core.runtime.arrays import Raster
from ...core.runtime.errors import FileError
from ...core.scoring.ground_truth import OWN_RESULT, GroundTruth, TruthValue
from ...core.scoring.instances import tallied
from ..access import writing
from ..formats import LABEL_FORMATS, format_of
from ..images.decoded import Decoded
from .labels import clean_name

_KEYWORD = "ClusterCraft"


@dataclass(frozen=True)
class Origin:
    from_result: bool = False
    labels: dict[str, tuple[str, str, bool]] = field(default_factory=dict)  # by what is stored: as in `Ink`

    def add_to(self, chunks: PngImagePlugin.PngInfo) -> None:
        chunks.add_itxt(_KEYWORD, msgspec.json.encode(self).decode())


def with_origin(truth: GroundTruth, decoded: Decoded) -> GroundTruth:
    text = decoded.content.info.get(_KEYWORD) if isinstance(decoded.content, Image.Image) else None
    if text is None:
        return truth
    try:
        origin = msgspec.json.decode(str(text), type=Origin)
    except msgspec.MsgspecError as error:
        raise FileError("its note on where it came from is damaged") from error

    def named(own: TruthValue) -> TruthValue:
        if own.value not in origin.labels:
            return own
        value, name, is_named = origin.labels[own.value]
        value, name = clean_name(value), clean_name(name)
        return replace(
            own,
            value=value,
            name=name,
            labelled=is_named,
            from_palette=is_named and own.from_palette and value == own.value,
        )

    return replace(
        truth, values=tuple(map(named, truth.values)), notes=(*truth.notes, *[OWN_RESULT] * origin.from_result)
    )


def _inked(draft: Draft, width: int, height: int) -> Raster:
    """Each pixel's ink. The first is that of unpainted pixels, and so needs no mark."""
    return draft.drawing.raster([ink.name for ink in draft.inks[1:]], width, height)


def truth_of(draft: Draft, picture: Picture) -> GroundTruth:
    values = tuple(TruthValue(ink.value, ink.name, ink.colour, labelled=ink.is_named) for ink in draft.inks)
    notes = ("the ground truth that you are drawing is not saved yet", *[OWN_RESULT] * draft.from_result)
    return tallied(GroundTruth(_inked(draft, picture.width, picture.height), values, notes), picture.pixels)


def write_draft(draft: Draft, path: Path) -> None:
    """Numbers and colours are stored as themselves, so that the file agrees with the other masks of its set."""
    format_of(path, LABEL_FORMATS)
    inked, inks = _inked(draft, draft.drawing.width, draft.drawing.height), draft.inks
    stored, colours = [ink.value for ink in inks], np.array([to_rgb(ink.colour) for ink in inks], np.uint8)
    if any(ink.value == ink.colour for ink in inks) and all(
        ink.value in (ink.colour, str(to_rgb(ink.colour)[0])) for ink in inks
    ):
        image = Image.fromarray(colours[inked])
    else:
        if not all(value.isascii() and value.isdecimal() and len(value) <= 3 and int(value) < 256 for value in stored):
            stored = [str(number) for number in range(len(inks))]
        numbers, palette = np.array(list(map(int, stored)), np.uint8), np.zeros((256, 3), np.uint8)
        image, palette[numbers] = Image.fromarray(numbers[inked]), colours
        if any(ink.colour != to_hex([number] * 3) for ink, number in zip(inks, numbers, strict=True)):
            image.putpalette(palette.tobytes())
    labels = {
        key: (ink.value, ink.name, ink.is_named)
        for key, ink in zip(stored, inks, strict=True)
        if ink.is_named or (image.mode != "RGB" and {ink.value, ink.name} != {key})
    }
    chunks = PngImagePlugin.PngInfo()
    Origin(draft.from_result, labels).add_to(chunks)
    with writing(path) as file:
        image.save(file, "PNG", pnginfo=chunks, compress_level=2)
