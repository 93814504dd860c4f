"""Turns any supported image into upright 8-bit sRGB, and says what that took."""

import io
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

from ..core.arrays import Mask, Pixels
from ..core.errors import FileError
from ..core.parallel import in_parallel, strips
from ..core.recipe import Levels
from . import orientation as turning
from .access import PathLike, open_file, refusing, shown
from .decoders import Decoded, Samples, decode, from_array, from_pillow

ImageLike = PathLike | Image.Image | NDArray[Any]
_BIT_DEPTHS = (8, 10, 12, 14, 16)
_ALPHA_MODES = ("LA", "La", "RGBA", "RGBa")


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: Pixels  # (height, width, 3)
    opaque: Mask | None = None  # None where every pixel counts
    notes: tuple[str, ...] = ()
    dpi: tuple[float, float] | None = None
    levels: Levels | None = None  # how deep data was scaled
    orientation: int = 1
    path: Path | None = None

    @property
    def width(self) -> int:
        return int(self.pixels.shape[1])

    @property
    def height(self) -> int:
        return int(self.pixels.shape[0])

    @property
    def name(self) -> str:
        return shown(self.path) if self.path else "Pasted image"


def _colour_channels(samples: Samples) -> NDArray[Any]:
    return samples.array[..., :-1] if samples.mode in _ALPHA_MODES else samples.array


def _find_levels(values: NDArray[Any]) -> Levels:
    finite = np.isfinite(values) if values.dtype.kind == "f" else np.True_
    if not finite.any():
        raise FileError("it has no visible pixels")
    values = values if finite.all() else values[finite]
    low, high = float(values.min()), float(values.max())
    usual = [Levels(0.0, 1.0)] if values.dtype.kind == "f" else map(Levels.of_bits, _BIT_DEPTHS)
    fitting = next((levels for levels in usual if low >= 0 and high <= levels.white), None)
    return fitting or Levels(low if low < high else low - abs(low) - 1, high)


def _describe(levels: Levels) -> str:
    bits = np.log2(levels.white + 1)
    if levels.black == 0 and bits > 1 and bits == int(bits):
        return f"read as {int(bits)}-bit (white level {levels.white:.0f})"
    return f"values scaled from {levels.black:.6g} to {levels.white:.6g}"


def _half_opaque(alpha: NDArray[Any]) -> Mask:
    """Deep alpha is judged by its own range, so that 12-bit data keeps its meaning."""
    full = 255 if alpha.dtype == np.uint8 else _find_levels(alpha).white
    return np.asarray(alpha >= (0.5 if alpha.dtype == bool else full / 2))


def _eight_bit(samples: Samples, rows: slice, levels: Levels | None) -> Image.Image:
    values = _colour_channels(samples)[rows]
    if samples.mode[-1] == "a":
        alpha = samples.array[rows, :, -1:].astype(np.float32)
        full = 1 if values.dtype.kind == "f" else np.iinfo(values.dtype).max
        values, levels = values * (full / np.maximum(alpha, 1e-6)), levels or Levels.of_bits(8)
    if levels:
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = (values.astype(np.float64) - levels.black) * (255 / (levels.white - levels.black))
            values = (np.nan_to_num(scaled).clip(0, 255) + 0.5).astype(np.uint8)
    elif values.dtype == bool:
        values = values * np.uint8(255)
    if samples.inverted:
        values = 255 - values
    mode = samples.mode[:-1] if samples.mode in _ALPHA_MODES else samples.mode
    return Image.frombytes(mode, (values.shape[1], values.shape[0]), values.tobytes())


def _to_srgb(profile: bytes | None, mode: str, notes: list[str]) -> ImageCms.ImageCmsTransform | None:
    """None where the colours are sRGB already."""
    if not profile and mode != "LAB":
        if mode == "CMYK":
            notes.append("CMYK converted without a profile")
        return None
    srgb, flags = ImageCms.createProfile("sRGB"), ImageCms.Flags.NOCACHE
    if mode == "LAB":
        notes.append("Lab converted")
        return ImageCms.buildTransform(ImageCms.createProfile("LAB"), srgb, mode, "RGB", flags=flags)
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile or b""))
        transform = ImageCms.buildTransform(source, srgb, mode, "RGB", flags=flags)
    except (OSError, ImageCms.PyCMSError):
        notes.append("unusable colour profile ignored")
        return None
    probe = Image.fromarray(np.mgrid[0:256:17, 0:256:17, 0:256:17].T.reshape(64, 64, 3).astype(np.uint8))
    probe = probe.convert(mode)
    if np.abs(np.asarray(transform.apply(probe), np.int16) - np.asarray(probe.convert("RGB"))).max() <= 1:
        return None
    notes.append(f"{(source.profile.profile_description or 'colour profile').strip()} converted")
    return transform


def _visible(content: Image.Image | Samples) -> Mask | None:
    if isinstance(content, Image.Image):
        if not content.has_transparency_data:
            return None
        return _half_opaque(
            np.asarray((content if content.mode in ("LA", "RGBA") else content.convert("RGBA")).getchannel("A"))
        )
    opaque = _half_opaque(content.array[..., -1]) if content.mode in _ALPHA_MODES else None
    if content.array.dtype.kind != "f":
        return opaque
    return np.asarray(np.isfinite(content.array).all(axis=2) & (np.True_ if opaque is None else opaque))


def _srgb_pixels(decoded: Decoded, levels: Levels | None, notes: list[str]) -> Pixels:
    """Converted strip by strip, so that no second copy of the image is ever made."""
    content, turn = decoded.content, decoded.orientation
    model = content.mode if content.mode in ("CMYK", "LAB") else "L" if content.mode[0] in "1L" else "RGB"
    transform = _to_srgb(decoded.profile, model, notes)
    plain = None
    if isinstance(content, Samples) and content.mode == "RGB" and content.array.dtype == np.uint8 and not transform:
        plain = np.ascontiguousarray(content.array)
        if not turning.is_turned(turn):
            return plain
    height, width = content.array.shape[:2] if isinstance(content, Samples) else content.size[::-1]
    pixels = np.empty((width, height, 3) if turning.swaps_axes(turn) else (height, width, 3), np.uint8)
    # Three bytes as one item: NumPy then turns whole pixels, several times faster.
    stored = turning.as_stored(pixels.view("V3"), turn)

    def converted(rows: slice) -> Pixels:
        strip = (
            _eight_bit(content, rows, levels)
            if isinstance(content, Samples)
            else content.crop((0, rows.start, width, rows.stop))
        )
        strip.info.pop("transparency", None)
        if transform:
            strip = transform.apply(strip if strip.mode == model else strip.convert(model))
        return np.asarray(strip if strip.mode == "RGB" else strip.convert("RGB"))

    def place(rows: slice) -> None:
        stored[rows] = (converted(rows) if plain is None else plain[rows]).view("V3")

    in_parallel(place, strips((height, width)))
    return pixels


def _develop(decoded: Decoded, levels: Levels | None) -> Picture:
    content, turn = decoded.content, decoded.orientation
    notes = [turning.describe(turn)] if turning.is_turned(turn) else []
    if isinstance(content, Samples) and content.array.dtype not in (np.uint8, np.bool_):
        levels = levels or _find_levels(_colour_channels(content))
        notes.append(_describe(levels))
    else:
        levels = None
    pixels, opaque = _srgb_pixels(decoded, levels, notes), None
    if (visible := _visible(content)) is not None and (hidden := 1 - np.count_nonzero(visible) / visible.size):
        if hidden == 1:
            raise FileError("it has no visible pixels")
        share = "under 1%" if hidden < 0.005 else "over 99%" if hidden > 0.995 else f"{hidden:.0%}"
        notes.append(f"{share} transparent, left out")
        opaque = np.ascontiguousarray(turning.upright(visible, turn))
    if decoded.frames > 1:
        notes.append(f"first of {decoded.frames} pages or frames")
    dpi = decoded.dpi[::-1] if decoded.dpi and turning.swaps_axes(turn) else decoded.dpi
    return Picture(pixels, opaque, tuple(notes), dpi, levels, turn)


def decode_image(image: ImageLike | bytes) -> Decoded:
    if isinstance(image, np.ndarray):
        return Decoded(from_array(image))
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
        return replace(_develop(decode_image(image), levels), path=path)
