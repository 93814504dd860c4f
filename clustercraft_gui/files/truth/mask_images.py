"""Turns the pixels of a mask image into values, whether they are numbers, colours, a palette or alpha."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ...core.model.colours import distinct_colour, to_hex
from ...core.runtime.arrays import Counts, Flags, Matrix
from ...core.runtime.errors import FileError
from ...core.scoring.ground_truth import (
    BLACK,
    NO_DATA,
    OBJECTS,
    TRANSPARENT,
    WHITE,
    GroundTruth,
    TruthValue,
    are_indices,
    colour_value,
    unpainted_value,
)
from ...core.scoring.mask_noise import Kind, NotAMaskError, snap
from ..images.decoded import Decoded, Samples, from_array

CUT_OUT = "opaque"  # the value of a photo's pixels, where its transparency is the mask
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
    if snapped.objects:
        values = (*describe(snapped.codes), TruthValue(OBJECTS, OBJECTS, distinct_colour(1)))
        note = f"the mask's {snapped.objects:,} numbered objects are one class"
        return GroundTruth(
            snapped.raster, values, (note,), numbers=lambda: np.unique(codes).searchsorted(codes).astype(np.int32)
        )
    pixels = f"{snapped.moved:,} in-between pixel{'s' * (snapped.moved != 1)}"
    notes = (f"{pixels} of the mask snapped to its classes",) if snapped.moved else ()
    found = [_purified(code) for code in snapped.codes] if snapped.noisy and kind != "labels" else snapped.codes
    return GroundTruth(snapped.raster, tuple(replace(value, noisy=snapped.noisy) for value in describe(found)), notes)


def _number_colour(code: int, indexed: bool) -> str:
    if code in (0, 255, 65535):
        return WHITE if code else BLACK
    return distinct_colour(abs(code)) if indexed else to_hex([code] * 3)


def _from_numbers(numbers: NDArray[Any], lossy: bool) -> GroundTruth:
    deep = numbers.dtype in (np.uint16, np.uint32, np.int32)
    if numbers.dtype.kind == "f":
        whole = bool((numbers == numbers.round()).all())
        numbers = (numbers if whole else numbers.clip(0, 1) * 255).round().astype(np.int64)
    top = max(255, int(numbers.max()))

    def describe(codes: list[int]) -> list[TruthValue]:
        indexed = top > 255 or codes[0] < 0 or are_indices(codes)
        return [TruthValue(str(code), str(code), _number_colour(code, indexed)) for code in codes]

    kind: Kind = "labels" if top > 255 or numbers.min() < 0 else "numbers"
    truth = _snapped(numbers, lambda codes: np.repeat(codes[:, None] * 255 / top, 3, axis=1), describe, kind, lossy)
    return replace(truth, deep=deep)


def _colour_name(colour: str) -> str:
    """Pure colours have a word, which is easier to say than the hex value."""
    rgb = bytes.fromhex(colour[1:])
    if any(8 < channel < 247 for channel in rgb) or 0 < max(rgb) <= 8:
        return colour
    return _PURE_COLOURS[sum((channel > 127) << shift for channel, shift in zip(rgb, (2, 1, 0), strict=True))]


def _from_colours(rgb: NDArray[Any], lossy: bool) -> GroundTruth:
    if rgb.dtype != np.uint8:
        top = float(rgb.max())
        full = 1 if rgb.dtype.kind in "fb" and top <= 1 else 255 if top <= 255 else 65535
        used = np.flatnonzero(rgb.any(axis=(0, 1)))
        if 255 < top < full / 2 and len(used) == 1:  # deep numbers in one channel, which 8 bits would merge
            return _from_numbers(np.ascontiguousarray(rgb[..., used[0]]), lossy)
        rgb = (rgb * (255 / full)).clip(0, 255).round().astype(np.uint8)
    codes = rgb[..., 0].astype(np.uint32) << 16 | rgb[..., 1].astype(np.uint32) << 8 | rgb[..., 2]

    def describe(codes: list[int]) -> list[TruthValue]:
        colours = [f"#{code:06x}" for code in codes]
        names = [_colour_name(colour) for colour in colours]
        return [
            TruthValue(colour_value(colour), name if names.count(name) == 1 else colour, colour)
            for colour, name in zip(colours, names, strict=True)
        ]

    return _snapped(codes, lambda codes: (codes[:, None] >> [16, 8, 0] & 255).astype(float), describe, "colours", lossy)


def _as_shown(inverted: NDArray[Any], full: int) -> NDArray[Any]:
    """An inverting table turns black and white around. Small numbers keep their meaning, however they are shown."""
    top = int(inverted.max())
    return (full - inverted).astype(inverted.dtype) if top in (0, full) else inverted


def _from_palette(image: Image.Image) -> GroundTruth:
    palette = np.zeros((256, 3), np.uint8)
    entries = np.array(image.getpalette() or [], np.uint8).reshape(-1, 3)
    palette[: len(entries)] = entries
    indices = np.asarray(image)
    steps = set(np.diff(entries[:, 0].astype(int)).tolist())
    if (entries == entries[:, :1]).all() and steps in (set(), {1}, {-1}):
        inverted = steps == {-1} and len(entries) == 256
        return _from_numbers(_as_shown(indices, 255) if inverted else palette[indices, 0], lossy=False)

    def describe(codes: list[int]) -> list[TruthValue]:
        return [TruthValue(str(code), str(code), to_hex(palette[code]), from_palette=True) for code in codes]

    return _snapped(indices, lambda codes: palette[codes].astype(float), describe, "labels", lossy=False)


def _from_channels(channels: NDArray[Any], lossy: bool) -> GroundTruth:
    if channels.shape[2] == 1 or (channels == channels[..., :1]).all():
        grey = channels[..., 0]
        return _from_numbers(grey * np.uint8(255) if grey.dtype == bool else np.ascontiguousarray(grey), lossy)
    return _from_colours(channels, lossy)


def _with_gaps(channels: NDArray[Any], present: Flags, gap: str, lossy: bool) -> GroundTruth:
    """Transparent pixels, or those without data, are a value of their own. The rest keeps any classes it has."""
    if not present.any():
        return GroundTruth(np.zeros(present.shape, np.uint8), (unpainted_value(gap),))
    try:
        filler = channels[np.unravel_index(present.argmax(), present.shape)]
        drawn = _from_channels(np.where(present[..., None], channels, filler), lossy)
    except NotAMaskError:
        if gap == NO_DATA:
            raise
        drawn = GroundTruth(np.zeros(present.shape, np.uint8), (TruthValue(CUT_OUT, CUT_OUT, WHITE),))
    values = (unpainted_value(gap), *drawn.values)
    return replace(drawn, raster=(drawn.raster + np.uint8(1)) * present, values=values)


def _from_samples(samples: Samples, has_data: Flags | None, lossy: bool) -> GroundTruth:
    channels, alpha = samples.colours, samples.alpha
    if samples.colour_mode not in ("L", "RGB"):
        raise FileError(f"it is a {samples.mode} image; save it as grey or RGB")
    if samples.inverted and channels.dtype.kind in "bu":
        bits = 1 if channels.dtype == bool else samples.bits or 8 * channels.itemsize
        channels = _as_shown(channels, 2**bits - 1)
    if alpha is not None:
        opaque = (alpha > 0) & (alpha >= alpha.max() / 2)  # masks are often painted translucent
        if not opaque.all():
            return _with_gaps(channels, opaque, TRANSPARENT, lossy)
    if channels.dtype.kind == "f":
        has_data = np.asarray(np.isfinite(channels).all(axis=2) & (True if has_data is None else has_data))
        channels = np.where(np.isfinite(channels), channels, 0).astype(np.float64).clip(-(2**31), 2**31)
    # Rasterising tools declare 0 as no-data, and mean the background.
    if has_data is not None and not has_data.all() and (channels.any(axis=2) != has_data).any():
        return _with_gaps(channels, has_data, NO_DATA, lossy)
    return _from_channels(channels, lossy)


def from_image(decoded: Decoded) -> GroundTruth:
    content = decoded.content
    if isinstance(content, Image.Image):
        if content.mode == "P":
            return _from_palette(content)
        plain = content.mode in ("L", "LA", "RGB", "RGBA")
        content = from_array(np.asarray(content if plain else content.convert("RGBA")))
    return _from_samples(content, decoded.has_data, decoded.lossy)
