"""Writes pictures, label files, plates and animations."""

import base64
import io
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, PngImagePlugin

from ...core.kmeans.histogram import LEFT_OUT
from ...core.model.calibration import Calibration
from ...core.model.colours import Colour, to_rgb
from ...core.runtime.arrays import Flags, Pixels, Raster
from ...core.runtime.errors import FileError
from ..access import writing
from ..formats import ANIMATION_FORMATS, IMAGE_FORMATS, LABEL_FORMATS, format_of
from ..images.profiles import srgb_profile
from ..truth.own_masks import Origin

Dpi = tuple[float, float] | None
_LONGEST_SIDE = {"WEBP": 16_383, "JPEG": 65_500}
_OPTIONS: dict[str, dict[str, Any]] = {
    "PNG": {"compress_level": 2},
    "JPEG": {"quality": 95, "subsampling": 0},
    "WEBP": {"lossless": True, "method": 1, "quality": 20},
}


def _dpi_options(dpi: Dpi) -> dict[str, Any]:
    return {"dpi": dpi} if dpi else {}


def _webp_dpi_options(dpi: Dpi) -> dict[str, Any]:
    """WebP has no field for the resolution, so it goes into Exif."""
    if not dpi:
        return {}
    exif, tags = Image.Exif(), ExifTags.Base
    exif.update({tags.XResolution: dpi[0], tags.YResolution: dpi[1], tags.ResolutionUnit: 2})
    return {"exif": exif}


def _tiff_options(dpi: Dpi, calibration: Calibration) -> dict[str, Any]:
    """A map keeps its own tags. Any other calibration is written as ImageJ does, which most viewers read."""
    size = calibration.pixel_size
    if size and not calibration.geo_tags:
        unit = {"µm": "um", "Å": "\\u00C5"}.get(size.unit, size.unit)
        return {"imagej": True, "resolution": (1 / size.width, 1 / size.height), "metadata": {"unit": unit}}
    return {"resolution": dpi, "metadata": None, "extratags": calibration.geo_tags}


def write_image(
    path: Path,
    rgba: Pixels,
    transparent: bool,
    dpi: Dpi,
    calibration: Calibration | None = None,
    *,
    sync_to_disk: bool = True,
) -> None:
    """Tagged as sRGB. JPEG has no transparency, so there transparent pixels turn white."""
    file_format = format_of(path, IMAGE_FORMATS)
    height, width = rgba.shape[:2]
    with writing(path, sync_to_disk=sync_to_disk) as file:
        if max(width, height) > _LONGEST_SIDE.get(file_format, 2**31):
            raise FileError(f"this format stops at {_LONGEST_SIDE[file_format]:,} pixels a side; use PNG or TIFF")
        # Pillow's TIFF writer would hold the GIL, and with it the window.
        if file_format == "TIFF":
            import tifffile

            channels = rgba if transparent else np.ascontiguousarray(rgba[..., :3])
            options = _tiff_options(dpi, calibration or Calibration())
            tifffile.imwrite(
                file, channels, photometric="rgb", compression="zlib", iccprofile=srgb_profile(), **options
            )
            return
        image = Image.fromarray(rgba)
        if not transparent or file_format == "JPEG":
            layer, image = image, Image.new("RGB", image.size, "white")
            image.paste(layer, mask=layer if transparent else None)
        resolution = _webp_dpi_options(dpi) if file_format == "WEBP" else _dpi_options(dpi)
        image.save(file, file_format, icc_profile=srgb_profile(), **_OPTIONS[file_format], **resolution)


def jpeg_address(rgba: Pixels) -> str:
    """An address that holds the picture itself, for a web page. What is transparent turns white."""
    layer, file = Image.fromarray(rgba), io.BytesIO()
    Image.alpha_composite(Image.new("RGBA", layer.size, "white"), layer).convert("RGB").save(file, "JPEG", quality=85)
    return "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()


def write_labels(
    path: Path,
    labels: Raster,
    valid: Flags | None,
    colours: Sequence[Colour],
    dpi: Dpi,
    *,
    sync_to_disk: bool = True,
) -> None:
    """An indexed PNG. Left-out pixels get the transparent index 255, or 65535 where 255 is a label."""
    format_of(path, LABEL_FORMATS)
    options = _dpi_options(dpi)
    if valid is not None and len(colours) > LEFT_OUT:
        image = Image.fromarray(np.where(valid, labels, np.uint16(65535)))
        options["transparency"] = 65535
    else:
        image, palette = Image.fromarray(labels), bytes(channel for colour in colours for channel in to_rgb(colour))
        if valid is not None:
            palette, options["transparency"] = palette.ljust(768, b"\xff"), LEFT_OUT
        image.putpalette(palette)
        options["pnginfo"] = PngImagePlugin.PngInfo()
        options["pnginfo"].add(b"sRGB", b"\0")
        Origin(from_result=True).add_to(options["pnginfo"])
    with writing(path, sync_to_disk=sync_to_disk) as file:
        # Labels are long runs, for which run-length coding is both the fastest and the smallest.
        image.save(file, "PNG", bits=8, compress_level=1, compress_type=zlib.Z_RLE, **options)


def write_plate(path: Path, inked: Flags, dpi: Dpi) -> None:
    """1-bit, black where the ink goes."""
    height, width = inked.shape
    image = Image.frombytes("1", (width, height), (~np.packbits(inked, axis=1)).tobytes())
    with writing(path) as file:
        image.save(file, "PNG", **_dpi_options(dpi))


def write_animation(path: Path, frames: Sequence[Pixels], milliseconds: Sequence[int]) -> None:
    file_format = format_of(path, ANIMATION_FORMATS)
    first, *rest = (Image.fromarray(frame) for frame in frames)
    options = _OPTIONS["WEBP"] | {"icc_profile": srgb_profile()} if file_format == "WEBP" else {"disposal": 2}
    with writing(path) as file:
        first.save(
            file,
            file_format,
            save_all=True,
            append_images=rest,
            duration=list(milliseconds),
            loop=0,
            **options,
        )
