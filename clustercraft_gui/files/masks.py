"""Reads a ground truth from a mask image or an annotation file, and aligns it with its photo."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..core.arrays import Counts, Mask, Matrix
from ..core.colours import to_hex
from ..core.errors import FileError
from ..core.palettes import distinct_colour
from ..core.snapping import Kind, NotAMaskError, snap
from ..core.truth import BLACK, TRANSPARENT, GroundTruth, TruthValue, are_indices, colour_value
from . import orientation as turning
from .access import refusing
from .annotations import read_annotations
from .decoders import Decoded, Samples, from_array
from .images import ImageLike, Picture, decode_image, path_of

_PURE_COLOURS = ("black", "blue", "green", "cyan", "red", "magenta", "yellow", "white")


def _purified(code: int) -> int:
    """Compression shifts flat areas by a few levels, yet black must stay black from mask to mask."""
    pure = bytes(min((0, 128, 255), key=lambda pure: abs(level - pure)) for level in code.to_bytes(3))
    return int.from_bytes(pure) if all(abs(a - b) <= 3 for a, b in zip(pure, code.to_bytes(3), strict=True)) else code


def _snapped(
    codes: NDArray[Any],
    shade_of: Callable[[Counts], Matrix],
    describe: Callable[[list[int]], list[TruthValue]],
    kind: Kind,
    lossy: bool,
) -> GroundTruth:
    snapped = snap(codes, shade_of, kind, lossy)
    pixels = f"{snapped.moved:,} in-between or stray pixel{'s' * (snapped.moved != 1)}"
    notes = (f"{pixels} of the mask snapped to its classes",) if snapped.moved else ()
    found = [_purified(code) for code in snapped.codes] if snapped.noisy and kind != "labels" else snapped.codes
    return GroundTruth(snapped.raster, tuple(describe(found)), notes)


def _from_numbers(numbers: NDArray[Any], lossy: bool) -> GroundTruth:
    if numbers.dtype.kind == "f":
        if not np.isfinite(numbers).all():
            raise FileError("it has values that are not numbers")
        whole = bool((numbers == numbers.round()).all())
        numbers = (numbers if whole else numbers.clip(0, 1) * 255).round().astype(np.int64)
    top = max(255, int(numbers.max()))

    def describe(codes: list[int]) -> list[TruthValue]:
        indexed = top > 255 or codes[0] < 0 or are_indices(codes)
        colours = [
            BLACK if not code else distinct_colour(abs(code)) if indexed and code != 255 else to_hex([code] * 3)
            for code in codes
        ]
        return [TruthValue(str(code), str(code), colour) for code, colour in zip(codes, colours, strict=True)]

    kind: Kind = "labels" if top > 255 or numbers.min() < 0 else "numbers"
    return _snapped(numbers, lambda codes: np.repeat(codes[:, None] * 255 / top, 3, axis=1), describe, kind, lossy)


def _colour_name(colour: str) -> str:
    """Pure colours have a word, which is easier to say than the hex value."""
    rgb = bytes.fromhex(colour[1:])
    if any(8 < channel < 247 for channel in rgb):
        return colour
    return _PURE_COLOURS[sum((channel > 127) << shift for channel, shift in zip(rgb, (2, 1, 0), strict=True))]


def _from_colours(rgb: NDArray[Any], lossy: bool) -> GroundTruth:
    if rgb.dtype != np.uint8:
        rgb = (
            (rgb * (255 / (1 if rgb.dtype.kind in "fb" else 65535 if rgb.max() > 255 else 255)))
            .round()
            .astype(np.uint8)
        )
    codes = rgb[..., 0].astype(np.uint32) << 16 | rgb[..., 1].astype(np.uint32) << 8 | rgb[..., 2]

    def describe(codes: list[int]) -> list[TruthValue]:
        colours = [f"#{code:06x}" for code in codes]
        return [TruthValue(colour_value(colour), _colour_name(colour), colour) for colour in colours]

    return _snapped(codes, lambda codes: (codes[:, None] >> [16, 8, 0] & 255).astype(float), describe, "colours", lossy)


def _from_palette(image: Image.Image) -> GroundTruth:
    palette = np.zeros((256, 3), np.uint8)
    entries = np.array(image.getpalette() or [], np.uint8).reshape(-1, 3)
    palette[: len(entries)] = entries
    indices = np.asarray(image)
    if (entries == entries[:, :1]).all() and (np.diff(entries[:, 0].astype(int)) == 1).all():
        return _from_numbers(palette[indices, 0], lossy=False)

    def describe(codes: list[int]) -> list[TruthValue]:
        return [TruthValue(str(code), str(code), to_hex(palette[code]), from_palette=True) for code in codes]

    return _snapped(indices, lambda codes: palette[codes].astype(float), describe, "labels", lossy=False)


def _from_channels(channels: NDArray[Any], lossy: bool) -> GroundTruth:
    if channels.shape[2] == 1 or (channels == channels[..., :1]).all():
        grey = channels[..., 0]
        return _from_numbers(grey * np.uint8(255) if grey.dtype == bool else np.ascontiguousarray(grey), lossy)
    return _from_colours(channels, lossy)


def _with_alpha(channels: NDArray[Any], opaque: Mask, lossy: bool) -> GroundTruth:
    """Transparent pixels are a value of their own. The rest keeps its classes, if it has any."""
    try:
        filler = channels[np.unravel_index(opaque.argmax(), opaque.shape)]
        drawn = _from_channels(np.where(opaque[..., None], channels, filler), lossy)
    except NotAMaskError:
        drawn = GroundTruth(np.zeros(opaque.shape, np.uint8), (TruthValue("opaque", "opaque", "#ffffff"),))
    values = (TruthValue(TRANSPARENT, TRANSPARENT, "#707070"), *drawn.values)
    return replace(
        drawn,
        raster=(drawn.raster + np.uint8(1)) * opaque,
        values=values[: len(values) if opaque.any() else 1],
    )


def _from_image(decoded: Decoded) -> GroundTruth:
    content = decoded.content
    if isinstance(content, Image.Image):
        if content.mode == "P":
            return _from_palette(content)
        plain = content.mode in ("L", "LA", "RGB", "RGBA")
        content = from_array(np.asarray(content if plain else content.convert("RGBA")))
    return _from_samples(content, decoded.lossy)


def _from_samples(samples: Samples, lossy: bool) -> GroundTruth:
    channels = samples.array
    if samples.mode[-1] in "aA":
        channels, alpha = channels[..., :-1], channels[..., -1]
        opaque = (alpha > 0) & (alpha >= alpha.max() / 2)  # masks are often painted translucent
        if not opaque.all():
            return _with_alpha(channels, opaque, lossy)
    elif samples.mode not in ("L", "RGB"):
        raise FileError(f"it is a {samples.mode} image; save it as grey or RGB")
    return _from_channels(~channels if samples.inverted and channels.dtype.kind in "bu" else channels, lossy)


def _same_shape(size: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """Whether one scale takes the larger to the smaller, give or take rounding."""
    (small_height, small_width), (height, width) = sorted((size, other))
    lowest = max((small_height - 1) / height, (small_width - 1) / width)
    highest = min((small_height + 1) / height, (small_width + 1) / width)
    # A row or two short is a crop, not a scale.
    return size == other or (lowest < highest and small_height < height - 2 and small_width < width - 2)


def _aligned(truth: GroundTruth, picture: Picture, own_turn: int) -> GroundTruth:
    raster, notes = turning.upright(truth.raster, own_turn), list(truth.notes)
    target = picture.height, picture.width
    if not _same_shape(raster.shape, target):
        turned = turning.upright(raster, picture.orientation)
        if not _same_shape(turned.shape, target):
            height, width = raster.shape
            raise FileError(f"it is {width} × {height} pixels, but the image is {picture.width} × {picture.height}")
        raster = turned
        notes.append("mask rotated to match the photo")
    elif turning.is_turned(picture.orientation) and not turning.is_turned(own_turn):
        turned = turning.upright(raster, picture.orientation)
        if turned.shape == raster.shape and _explained(turned, picture) > 1.5 * _explained(raster, picture):
            raster = turned
            notes.append("mask rotated to match the photo")
    if raster.shape != target:
        notes.append(f"mask scaled from {raster.shape[1]} × {raster.shape[0]} by nearest neighbour")
        raster = np.asarray(Image.fromarray(raster).resize(target[::-1], Image.Resampling.NEAREST))
    return replace(truth, raster=np.ascontiguousarray(raster), notes=tuple(notes))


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


def read_truth(mask: ImageLike | bytes, picture: Picture) -> GroundTruth:
    path = path_of(mask)
    with refusing("use the ground truth", path or Path("given")):
        if path and path.suffix.lower() == ".json":
            truth, turn = read_annotations(path, picture.path, (picture.width, picture.height)), 1
        else:
            decoded = decode_image(mask)
            truth, turn = _from_image(decoded), decoded.orientation
        return replace(_aligned(truth, picture, turn), path=path)


def try_truth(mask: Path | None, picture: Picture) -> tuple[GroundTruth | None, str]:
    """A bad mask need not stop its photo: the ground truth, or why there is none."""
    try:
        return read_truth(mask, picture) if mask else None, ""
    except FileError as error:
        return None, str(error)


def is_photo(path: Path) -> bool:
    """Sure enough to overrule a name that says "mask"; a damaged file is not."""
    try:
        _from_image(decode_image(path))
    except (FileError, OSError) as error:
        return isinstance(error, NotAMaskError)
    return False
