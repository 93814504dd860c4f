"""Writes pictures, label files, plates and animations."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from ..core.arrays import Mask, Pixels, Raster
from ..core.colours import Colour, to_rgb
from ..core.counts import LEFT_OUT
from ..core.errors import FileError
from .access import writing
from .formats import ANIMATION_FORMATS, IMAGE_FORMATS, LABEL_FORMATS, format_of

Dpi = tuple[float, float] | None
_LONGEST_SIDE = {"WEBP": 16_383, "JPEG": 65_500}
_OPTIONS: dict[str, dict[str, Any]] = {
    "PNG": {"compress_level": 2},
    "JPEG": {"quality": 95, "subsampling": 0},
    "WEBP": {"lossless": True, "method": 1, "quality": 20},
}


def _dpi_options(file_format: str, dpi: Dpi) -> dict[str, Any]:
    if dpi is None:
        return {}
    if file_format != "WEBP":
        return {"dpi": dpi}
    exif, tags = Image.Exif(), ExifTags.Base
    exif.update({tags.XResolution: dpi[0], tags.YResolution: dpi[1], tags.ResolutionUnit: 2})
    return {"exif": exif}


def write_image(path: Path, rgba: Pixels, transparent: bool, dpi: Dpi, *, durable: bool = True) -> None:
    """JPEG has no transparency, so there transparent pixels turn white."""
    file_format = format_of(path, IMAGE_FORMATS)
    height, width = rgba.shape[:2]
    with writing(path, durable=durable) as file:
        if max(width, height) > _LONGEST_SIDE.get(file_format, 2**31):
            raise FileError(f"this format stops at {_LONGEST_SIDE[file_format]:,} pixels a side; use PNG or TIFF")
        if file_format == "TIFF":
            # Pillow's TIFF writer would hold the GIL, and with it the window.
            import tifffile

            channels = rgba if transparent else np.ascontiguousarray(rgba[..., :3])
            tifffile.imwrite(file, channels, photometric="rgb", compression="zlib", resolution=dpi, metadata=None)
            return
        image = Image.fromarray(rgba)
        if not transparent or file_format == "JPEG":
            layer, image = image, Image.new("RGB", image.size, "white")
            image.paste(layer, mask=layer if transparent else None)
        image.save(file, file_format, **_OPTIONS[file_format], **_dpi_options(file_format, dpi))


def write_labels(
    path: Path,
    labels: Raster,
    valid: Mask | None,
    colours: Sequence[Colour],
    dpi: Dpi,
    *,
    durable: bool = True,
) -> None:
    """An indexed PNG. Left-out pixels get the transparent index 255, or 65535 where 255 is a label."""
    format_of(path, LABEL_FORMATS)
    options = _dpi_options("PNG", dpi)
    if valid is not None and len(colours) > LEFT_OUT:
        image = Image.fromarray(np.where(valid, labels, np.uint16(65535)))
        options["transparency"] = 65535
    else:
        image = Image.fromarray(labels)
        palette = bytes(channel for colour in colours for channel in to_rgb(colour))
        image.putpalette(palette if valid is None else palette.ljust(768, b"\xff"))
        if valid is not None:
            options["transparency"] = LEFT_OUT
    with writing(path, durable=durable) as file:
        image.save(file, "PNG", compress_level=1, **options)


def write_plate(path: Path, inked: Mask, dpi: Dpi) -> None:
    """1-bit, black where the ink goes."""
    height, width = inked.shape
    image = Image.frombytes("1", (width, height), (~np.packbits(inked, axis=1)).tobytes())
    with writing(path) as file:
        image.save(file, "PNG", **_dpi_options("PNG", dpi))


def write_animation(path: Path, frames: Sequence[Pixels], milliseconds: Sequence[int]) -> None:
    file_format = format_of(path, ANIMATION_FORMATS)
    first, *rest = (Image.fromarray(frame) for frame in frames)
    options = _OPTIONS["WEBP"] if file_format == "WEBP" else {"disposal": 2}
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
