"""Turns any supported image into upright 8-bit sRGB, and says what that took."""

import io
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ...core.model.bands import Bands
from ...core.model.picture import Picture
from ...core.model.recipe import Levels
from ...core.runtime.arrays import Flags, Pixels, copied, in_both, read_only
from ...core.runtime.errors import FileError
from ...core.runtime.parallel import in_parallel, strips
from ..access import PathLike, open_file, refusing
from . import levels as scaling
from . import orientation as turning
from .decoded import Decoded, Samples, check_band_count, from_array, from_pillow, shown_as_colours
from .decoders import decode, may_be_deep
from .profiles import curve_table, to_srgb

ImageLike = PathLike | Image.Image | NDArray[Any]
LEFT_OUT_NOTE = "left out"


def rough_share(share: float) -> str:
    return "under 1%" if share < 0.005 else "over 99%" if 0.995 < share < 1 else f"{share:.0%}"


def left_out_note(valid: Flags, cause: str) -> str:
    return f"{rough_share(1 - np.count_nonzero(valid) / valid.size)} {cause}, {LEFT_OUT_NOTE}"


def _declared_bits(decoded: Decoded) -> int | None:
    """The depth of data whose white the file fixes. A colour curve spans the whole of its type."""
    content = decoded.content
    if not isinstance(content, Samples):
        return 8
    if content.array.itemsize == 1 and content.array.dtype.kind != "i":
        return content.bits or 8
    has_curve = decoded.space is not None and decoded.space.curve is not None
    return content.bits or (16 if has_curve and content.array.dtype == np.uint16 else None)


def _half_opaque(alpha: NDArray[Any], bits: int | None) -> Flags:
    """Deep alpha is judged by its own range, so that 12-bit data keeps its meaning."""
    if alpha.dtype == bool:
        return alpha
    full = 2**bits - 1 if bits else scaling.find_levels(np.nan_to_num(alpha)[..., None], None).white
    return np.asarray(alpha >= full / 2)


def _eight_bit(decoded: Decoded, rows: slice, levels: Levels | None) -> Image.Image:
    samples, curve = decoded.content, decoded.space.curve if decoded.space else None
    if isinstance(samples, Image.Image):
        # Unlike `crop`, this is not subject to the host program's size limit.
        size, box = (samples.width, rows.stop - rows.start), (0, rows.start, samples.width, rows.stop)
        strip = samples.resize(size, Image.Resampling.NEAREST, box)
        strip.info.pop("transparency", None)
        return strip.convert("RGB").point(curve_table(curve, 8).tolist() * 3) if curve else strip
    values, bits = samples.colours[rows], _declared_bits(decoded)
    if values.dtype == bool:
        values = values * np.uint8(255)
    if samples.mode[-1] == "a":
        alpha = samples.array[rows, :, -1:].astype(np.float32)
        full = 2**bits - 1 if bits else 1 if values.dtype.kind == "f" else np.iinfo(values.dtype).max
        values = values * (full / np.maximum(alpha, 1e-6))
    if curve and bits:
        values = curve_table(curve, bits).take(values.astype(np.intp), mode="clip")
    elif values.dtype != np.uint8 or bits != 8:
        levels = levels or Levels.of_bits(bits or 8)
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = (values.astype(np.float64) - levels.black) * (255 / (levels.white - levels.black))
            values = (np.nan_to_num(scaled).clip(0, 255) + 0.5).astype(np.uint8)
    if samples.inverted:
        values = 255 - values
    return Image.frombytes(samples.colour_mode, (values.shape[1], values.shape[0]), values.tobytes())


def _visible(decoded: Decoded) -> Flags | None:
    content, masks = decoded.content, [decoded.has_data]
    if isinstance(content, Samples):
        if content.alpha is not None:
            masks.append(_half_opaque(content.alpha, _declared_bits(decoded)))
        if content.array.dtype.kind == "f":
            masks.append(np.asarray(np.isfinite(content.array).all(axis=2)))
    elif content.has_transparency_data:
        with_alpha = content if content.mode in ("LA", "RGBA") else content.convert("RGBA")
        masks.append(_half_opaque(np.asarray(with_alpha.getchannel("A")), 8))
    present = [mask for mask in masks if mask is not None and not mask.all()]
    visible: Flags | None = np.logical_and.reduce(present) if present else None
    if visible is not None and not visible.any():
        raise FileError("it has no visible pixels")
    return visible


def _srgb_pixels(decoded: Decoded, levels: Levels | None, notes: list[str]) -> Pixels:
    """Converted strip by strip, so that no second copy of the image is ever made."""
    content, turn = decoded.content, decoded.orientation
    model = content.mode if content.mode in ("CMYK", "LAB") else "L" if content.mode[0] in "1L" else "RGB"
    transform = to_srgb(decoded.space, model, notes)
    converts = transform is not None or (decoded.space is not None and decoded.space.curve is not None)
    plain = None
    if isinstance(content, Samples) and content.mode == "RGB" and content.array.dtype == np.uint8:
        plain = None if converts or content.bits or content.inverted else np.ascontiguousarray(content.array)
    if plain is not None and not turning.is_turned(turn):
        return plain
    height, width = content.array.shape[:2] if isinstance(content, Samples) else content.size[::-1]
    pixels = np.empty((width, height, 3) if turning.swaps_axes(turn) else (height, width, 3), np.uint8)
    # Three bytes as one item: NumPy then turns whole pixels, several times faster.
    stored = turning.as_stored(pixels.view("V3"), turn)

    def converted(rows: slice) -> Pixels:
        strip = _eight_bit(decoded, rows, levels)
        if transform:
            strip = transform.apply(strip if strip.mode == model else strip.convert(model))
        return np.asarray(strip if strip.mode == "RGB" else strip.convert("RGB"))

    def place(rows: slice) -> None:
        stored[rows] = (converted(rows) if plain is None else plain[rows]).view("V3")

    in_parallel(place, [rows for rows in strips((height, width)) if rows.stop > rows.start])
    return pixels


def _deep_values(decoded: Decoded) -> NDArray[Any] | None:
    """The colour values of data that levels must scale."""
    content = decoded.content
    return content.colours if isinstance(content, Samples) and _declared_bits(decoded) is None else None


def _showing(decoded: Decoded, numbers: tuple[int, ...]) -> Decoded:
    """With these bands as red, green and blue. No colour profile holds for them."""
    bands, samples = decoded.bands, decoded.content
    if bands is None or not isinstance(samples, Samples) or numbers == bands.shown:
        return decoded
    if len(bands.not_empty(numbers)) < len(numbers):
        raise FileError("A band that has no data cannot be shown.")
    array = bands.pick(numbers) if samples.alpha is None else np.dstack([bands.pick(numbers), samples.alpha])
    content, notes = (
        replace(samples, array=array, mode="RGB" + samples.mode[len(samples.colour_mode) :]),
        (shown_as_colours(numbers),),
    )
    has_data, bands = bands.with_data(numbers), replace(bands, shown=numbers)
    return replace(decoded, content=content, space=None, has_data=has_data, notes=notes, bands=bands)


def _upright_bands(decoded: Decoded) -> Bands | None:
    bands, samples, turn = decoded.bands, decoded.content, decoded.orientation
    if bands is None or not isinstance(samples, Samples):
        return None
    present = in_both(
        bands.present, None if samples.alpha is None else _half_opaque(samples.alpha, _declared_bits(decoded))
    )
    upright = None if present is None else read_only(np.ascontiguousarray(turning.upright(present, turn)))
    return replace(bands, values=read_only(turning.upright(bands.values, turn)), present=upright)


@dataclass(frozen=True, eq=False)
class _Original:
    decoded: Decoded

    def developed(self, levels: Levels | None, shown_bands: tuple[int, ...] | None) -> Picture:
        return _develop(_showing(self.decoded, shown_bands) if shown_bands else self.decoded, levels)


def _develop(decoded: Decoded, given: Levels | None) -> Picture:
    turn, visible, deep = decoded.orientation, _visible(decoded), _deep_values(decoded)
    notes = [*([turning.describe(turn)] if turning.is_turned(turn) else []), *decoded.notes]
    levels, clipped = None, 0.0
    if deep is not None:
        levels = scaling.fitted(given, deep, visible)
        clipped = scaling.clipped_share(deep, visible, levels)
        notes.append(scaling.describe(levels) + (f", {rough_share(clipped)} clipped" if clipped else ""))
    pixels, opaque = _srgb_pixels(decoded, levels, notes), None
    if visible is not None:
        cause = "transparent" if decoded.has_data is None else "without data"
        notes.append(left_out_note(visible, cause))
        opaque = read_only(np.ascontiguousarray(turning.upright(visible, turn)))
    if decoded.frames > 1:
        notes.append(f"first of {decoded.frames} pages or frames")
    dpi, calibration = decoded.dpi, decoded.calibration
    if turning.is_turned(turn):
        calibration = replace(calibration, geo_tags=())  # they place the stored rows
    if turning.swaps_axes(turn):
        size = calibration.pixel_size
        dpi, calibration = dpi and (dpi[1], dpi[0]), replace(calibration, pixel_size=size and size.turned())
    picture = Picture(read_only(pixels), opaque, tuple(notes), dpi, calibration, turn, bands=_upright_bands(decoded))
    if deep is None and decoded.bands is None:
        return picture
    return replace(picture, original=_Original(decoded), levels=levels, levels_given=given is not None, clipped=clipped)


def _from_band_array(array: NDArray[Any]) -> Decoded:
    height, width, count = array.shape
    if 2 * height < min(width, count):
        raise FileError(f"an array of shape {array.shape} seems to have its bands first; move them to the last axis")
    check_band_count(count, height * width)
    values = np.ma.filled(array.astype(np.float64), np.nan) if np.ma.is_masked(array) else copied(np.asarray(array))
    from_array(values[..., :1])  # refuses what are no numbers
    bands = Bands(values, (1, 2, 3)).showing_data()
    return Decoded(from_array(bands.pick(bands.shown)), notes=(shown_as_colours(bands.shown),), bands=bands)


def decode_image(image: ImageLike | bytes) -> Decoded:
    if isinstance(image, np.ndarray):
        samples = from_array(np.asarray(image))
        missing = np.ma.getmaskarray(image).reshape(samples.array.shape) if np.ma.is_masked(image) else None
        has_data = None if missing is None else np.asarray(~missing.any(axis=2))
        # The caller is free to change its array afterwards, unless that is a view of bytes, as Pillow's are.
        own = samples.array if isinstance(image.base, bytes) else copied(samples.array)
        return Decoded(replace(samples, array=own), has_data=has_data)
    if isinstance(image, Image.Image):
        return from_pillow(image)
    with io.BytesIO(image) if isinstance(image, bytes) else open_file(Path(image)) as file:
        return decode(file)


def path_of(image: ImageLike | bytes) -> Path | None:
    return None if isinstance(image, np.ndarray | Image.Image | bytes) else Path(image).absolute()


def read_picture(image: ImageLike | bytes, levels: Levels | None = None) -> Picture:
    """`levels` scales deep data; without them they are found from the data."""
    path = path_of(image)
    with refusing("open", path or Path("the image")):
        if isinstance(image, np.ndarray) and image.ndim == 3 and image.shape[2] > 4:
            return _develop(_from_band_array(image), levels)
        return replace(_develop(decode_image(image), levels), path=path)


def own_levels(path: Path) -> Levels | None:
    """The levels that a file would get alone. None for ordinary images, and for files that cannot be read."""
    try:
        with open_file(path) as file:
            if not may_be_deep(file):
                return None
            decoded = decode(file)
        deep = _deep_values(decoded)
        return None if deep is None else scaling.find_levels(deep, _visible(decoded))
    except FileError, OSError:
        return None
