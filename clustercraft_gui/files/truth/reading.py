"""Reads a ground truth from a mask image or an annotation file, and aligns it with its photo."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ...core.model.picture import Picture
from ...core.model.recipe import NONE, TruthRules
from ...core.runtime.errors import FileError
from ...core.scoring.ground_truth import WHITE, GroundTruth
from ...core.scoring.instances import tallied
from ...core.scoring.meaning import truth_classes
from ..access import refusing
from ..images import orientation as turning
from ..images.reading import ImageLike, decode_image, path_of
from .annotations import read_annotations
from .class_names import with_class_names
from .labels import numbered_labels
from .mask_images import from_image
from .own_masks import with_origin


@dataclass(frozen=True)
class ClassMasks:
    """One ground truth in several black-and-white files, each of one class."""

    files: tuple[tuple[str, Path], ...]  # with the name of its class


MaskSource = Path | ClassMasks


def files_of(mask: MaskSource) -> list[Path]:
    return [mask] if isinstance(mask, Path) else [path for _, path in mask.files]


def _same_shape(size: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """Whether one scale takes the larger to the smaller, give or take rounding."""
    (small_height, small_width), (height, width) = sorted((size, other))
    lowest = max((small_height - 1) / height, (small_width - 1) / width)
    highest = min((small_height + 1) / height, (small_width + 1) / width)
    # A row or two short is a crop, not a scale.
    return size == other or (lowest < highest and small_height < height - 2 and small_width < width - 2)


def _placed(stored: NDArray[Any], turns: Sequence[int], picture: Picture) -> NDArray[Any]:
    """Turned by each of these orientations, and scaled to the picture."""
    upright = np.ascontiguousarray(reduce(turning.upright, turns, stored))
    if upright.shape == (picture.height, picture.width):
        return upright
    return np.asarray(Image.fromarray(upright).resize((picture.width, picture.height), Image.Resampling.NEAREST))


def _is_as_photo_was_stored(raster: NDArray[Any], picture: Picture, own_turn: int) -> bool:
    target, turned = (picture.height, picture.width), turning.upright(raster, picture.orientation)
    if not _same_shape(raster.shape, target):
        if not _same_shape(turned.shape, target):
            height, width = raster.shape
            raise FileError(f"it is {width} × {height} pixels, but the image is {picture.width} × {picture.height}")
        return True
    could_be = turning.is_turned(picture.orientation) and not turning.is_turned(own_turn)
    return could_be and turned.shape == raster.shape and _explained(turned, picture) > 1.5 * _explained(raster, picture)


def _aligned(truth: GroundTruth, picture: Picture, own_turn: int) -> GroundTruth:
    turns, notes, numbers = [own_turn], list(truth.notes), truth.numbers
    if _is_as_photo_was_stored(turning.upright(truth.raster, own_turn), picture, own_turn):
        turns.append(picture.orientation)
        notes.append("mask rotated to match the photo")
    height, width = reduce(turning.upright, turns, truth.raster).shape
    if (width, height) != (picture.width, picture.height):
        notes.append(f"mask scaled from {width} × {height} by nearest neighbour")
    return replace(
        truth,
        raster=_placed(truth.raster, turns, picture),
        notes=tuple(notes),
        numbers=(lambda: _placed(numbers(), turns, picture)) if numbers else None,
    )


def _explained(raster: NDArray[Any], picture: Picture) -> float:
    """How much of the photo's colour the classes account for: where sizes cannot tell a turn, this does."""
    grid = (np.arange(128) + 0.5) / 128
    classes, colours = (
        image[np.ix_((grid * image.shape[0]).astype(int), (grid * image.shape[1]).astype(int))]
        for image in (raster, picture.pixels)
    )
    centred = colours - colours.mean(axis=(0, 1))
    groups = (centred[classes == value] for value in np.unique(classes))
    return float(sum(len(group) * (group.mean(axis=0) ** 2).sum() for group in groups))


def _read_file(mask: ImageLike | bytes, picture: Picture) -> GroundTruth:
    path = path_of(mask)
    with refusing("use the ground truth", path or Path("given")):
        if path and path.suffix.lower() == ".json":
            truth, turn = read_annotations(path, picture.path, (picture.width, picture.height)), 1
        else:
            decoded = decode_image(mask)
            truth, turn = from_image(decoded), decoded.orientation
            truth = with_origin(with_class_names(truth, path) if path else truth, decoded)
            pages = [f"first of {decoded.frames} pages or frames"] if decoded.frames > 1 else []
            bands = decoded.bands.note_on_others() if decoded.bands else []
            truth = replace(
                truth, notes=(*truth.notes, *(f"mask: {note}" for note in (*decoded.notes, *bands, *pages)))
            )
        return replace(tallied(_aligned(truth, picture, turn), picture.pixels), path=path)


def _are_black_on_white(truths: Sequence[GroundTruth]) -> bool:
    """One class, such as sky, may hold most of the border and the frame. Two cannot."""
    if len(truths) == 1:
        return any(each.background and each.colour == WHITE for each in truth_classes(truths[0].values, TruthRules()))
    shares = [
        sum(value.tally.border for value in truth.values if value.colour == WHITE)
        / sum(value.tally.border for value in truth.values)
        for truth in truths
    ]
    return sum(shares) > max(1.2, len(truths) / 2)


def _painted(truth: GroundTruth, black_on_white: bool) -> NDArray[np.bool_]:
    blank = [value.value for value in truth.values if (value.colour == WHITE if black_on_white else value.is_blank)]
    rules = TruthRules(blank[0] if blank else NONE if len(truth.values) == 1 else None)
    classes = truth_classes(truth.values, rules)
    objects = [index for each in classes if each.is_object for index in each.members]
    return np.isin(np.arange(256), objects)[truth.raster]


def _read_classes(masks: ClassMasks, picture: Picture) -> GroundTruth:
    numbers, values = numbered_labels(name for name, _ in masks.files)
    truths = [_read_file(path, picture) for _, path in masks.files]
    notes = dict.fromkeys(note for truth in truths for note in truth.notes)
    black_on_white = _are_black_on_white(truths)
    layers: dict[str, NDArray[np.bool_]] = {}
    for (name, _), truth in zip(masks.files, truths, strict=True):
        layers[name] = layers.get(name, False) | _painted(truth, black_on_white)
    raster = np.zeros((picture.height, picture.width), np.uint8)
    sizes = {name: np.count_nonzero(layer) for name, layer in layers.items()}
    for name in sorted(layers, key=lambda name: -sizes[name]):
        raster[layers[name]] = numbers[name]
    if np.count_nonzero(raster) < sum(size for name, size in sizes.items() if numbers[name]):
        notes["where the masks of two classes overlap, the smaller class counts"] = None
    return tallied(GroundTruth(raster, values, tuple(notes)), picture.pixels)


def read_truth(mask: ImageLike | bytes | ClassMasks, picture: Picture) -> GroundTruth:
    return _read_classes(mask, picture) if isinstance(mask, ClassMasks) else _read_file(mask, picture)


def try_truth(mask: MaskSource | None, picture: Picture) -> tuple[GroundTruth | None, str]:
    """A bad mask need not stop its photo: the ground truth, or why there is none."""
    try:
        return read_truth(mask, picture) if mask else None, ""
    except FileError as error:
        return None, str(error)
