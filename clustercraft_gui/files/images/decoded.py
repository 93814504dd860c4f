"""What every decoder returns: the samples as they are stored, and what the file says about them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from ...core.model.band_numbers import MAX_BANDS, named_bands
from ...core.model.bands import Bands
from ...core.model.calibration import Calibration
from ...core.runtime.arrays import Flags
from ...core.runtime.errors import FileError
from .profiles import ColourSpace, exif_space

MAX_PIXELS = 300_000_000
_ALPHA_MODES = ("LA", "La", "RGBA", "RGBa")


@dataclass(frozen=True, eq=False)
class Samples:
    """(height, width, channels) of any depth. `mode` is Pillow's name for the channels."""

    array: NDArray[Any]
    mode: str
    inverted: bool = False  # zero is white
    bits: int | None = None  # where the file declares fewer than the array's type holds

    @property
    def colours(self) -> NDArray[Any]:
        return self.array[..., :-1] if self.mode in _ALPHA_MODES else self.array

    @property
    def colour_mode(self) -> str:
        return self.mode[:-1] if self.mode in _ALPHA_MODES else self.mode

    @property
    def alpha(self) -> NDArray[Any] | None:
        return self.array[..., -1] if self.mode in _ALPHA_MODES else None


@dataclass(frozen=True, eq=False)
class Decoded:
    content: Image.Image | Samples
    space: ColourSpace | None = None
    orientation: int = 1  # as in Exif, and not yet applied
    dpi: tuple[float, float] | None = None
    frames: int = 1
    lossy: bool = False
    has_data: Flags | None = None  # False for no-data values, and outside a TIFF's mask
    calibration: Calibration = field(default_factory=Calibration)
    notes: tuple[str, ...] = ()
    bands: Bands | None = None  # as they are stored; `content` has those that are shown


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise FileError(f"it has {width} × {height} pixels, over the limit of {MAX_PIXELS // 10**6} megapixels")
    if width <= 0 or height <= 0:
        raise FileError("it has no pixels")


def check_band_count(bands: int, pixels: int) -> None:
    if bands > MAX_BANDS:
        raise FileError(f"it has {bands} bands, over the limit of {MAX_BANDS}")
    if bands * pixels > 5 * MAX_PIXELS:
        raise FileError(f"its bands hold over {5 * MAX_PIXELS // 10**6} million values together")


def shown_as_colours(numbers: tuple[int, ...]) -> str:
    return f"{named_bands(numbers)} read as {'red and green' if len(numbers) == 2 else 'red, green and blue'}"


def sane_dpi(dpi: Any) -> tuple[float, float] | None:
    return (float(dpi[0]), float(dpi[1])) if dpi and all(1 < value < 1e9 for value in dpi) else None


def from_array(array: NDArray[Any], bits: int | None = None) -> Samples:
    if array.ndim == 2:
        array = array[..., None]
    if array.ndim != 3 or not 1 <= array.shape[2] <= 4 or array.dtype.kind not in "buif":
        raise FileError(f"an array of {array.dtype} with shape {array.shape} is not a grey, RGB or RGBA image")
    check_size(array.shape[1], array.shape[0])
    return Samples(array, ("L", "LA", "RGB", "RGBA")[array.shape[2] - 1], bits=bits)


def from_pillow(image: Image.Image, content: Samples | None = None) -> Decoded:
    """The image's metadata, with its own pixels or with `content` from another decoder."""
    check_size(*image.size)
    frames = getattr(image, "n_frames", 1)  # counting seeks, and so unloads the image
    if content is None:
        image.load()
        if image.mode.startswith(("I", "F")):
            content = from_array(np.asarray(image))
    dpi = image.info.get("dpi")
    exif = image.getexif()
    if image.format in ("JPEG", "MPO") and not image.info.get("jfif_unit") and ExifTags.Base.XResolution not in exif:
        dpi = None  # Pillow makes up 72
    elif dpi is None and ExifTags.Base.XResolution in exif and exif.get(ExifTags.Base.ResolutionUnit, 2) == 2:
        dpi = exif[ExifTags.Base.XResolution], exif.get(ExifTags.Base.YResolution, 0)
    profile = image.info.get("icc_profile")
    return Decoded(
        content or image,
        ColourSpace(profile) if profile else exif_space(exif),
        exif.get(ExifTags.Base.Orientation, 1),
        sane_dpi(dpi),
        frames,
        image.format in ("JPEG", "MPO", "AVIF"),
    )
