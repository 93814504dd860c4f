"""Writes pictures, label files, plates and animations."""

import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, PngImagePlugin

from ...core.kmeans.histogram import LEFT_OUT
from ...core.model.calibration import Calibration
from ...core.model.colours import Colour, to_rgb
from ...core.runtime.arrays import Flags, Pixels, Raster, flag_rows
from ...core.runtime.errors import FileError
from ..access import writing
from ..formats import ANIMATION_FORMATS, IMAGE_FORMATS, LABEL_FORMATS, format_of
from ..images.profiles import srgb_profile

Dpi = tuple[float, float] | None
_LONGEST_SIDE = {"WEBP": 16_383, "JPEG": 65_500}
_OPTIONS: dict[str, dict[str, Any]] = {
    "PNG": {"compress_level": 2},
    "JPEG": {"quality": 95, "subsampling": 0},
    "WEBP": {"lossless": True, "method": 1, "quality": 20},
}


def _dpi_options(dpi: Dpi) -> dict[str, Any]:
    return {"dpi": dpi} if dpi else {}


def _riff_chunk(kind: bytes, content: bytes) -> bytes:
    return struct.pack("<4sI", kind, len(content)) + content + bytes(len(content) % 2)


def _webp(rgba: Pixels, transparent: bool, dpi: Dpi) -> bytes:
    """Lossless. The profile and the resolution need the extended container around the image's chunk."""
    import imagecodecs

    picture = bytes(imagecodecs.webp_encode(rgba, level=20, lossless=True, method=1))[12:]
    flags = 0x20 | 0x10 * transparent | 0x08 * bool(dpi)
    canvas = b"".join((side - 1).to_bytes(3, "little") for side in rgba.shape[1::-1])
    chunks = [_riff_chunk(b"VP8X", struct.pack("<I", flags) + canvas), _riff_chunk(b"ICCP", srgb_profile()), picture]
    if dpi:
        exif, tags = Image.Exif(), ExifTags.Base
        exif.update({tags.XResolution: dpi[0], tags.YResolution: dpi[1], tags.ResolutionUnit: 2})
        chunks.append(_riff_chunk(b"EXIF", exif.tobytes().removeprefix(b"Exif\0\0")))
    return _riff_chunk(b"RIFF", b"".join([b"WEBP", *chunks]))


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
        # Pillow's WebP and TIFF writers would hold the GIL, and with it the window.
        if file_format == "WEBP":
            file.write(_webp(rgba, transparent, dpi))
            return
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
        image.save(file, file_format, icc_profile=srgb_profile(), **_OPTIONS[file_format], **_dpi_options(dpi))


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
    import imagecodecs

    format_of(path, LABEL_FORMATS)
    deep = valid is not None and len(colours) > LEFT_OUT
    height, width = labels.shape
    rows = np.where(flag_rows(valid), labels, np.uint16(65535)).astype(">u2").view(np.uint8) if deep else labels
    chunks = {b"IHDR": struct.pack(">IIBBxxx", width, height, *((16, 0) if deep else (8, 3)))}
    if not deep:
        chunks[b"sRGB"] = b"\0"
        palette = bytes(channel for colour in colours for channel in to_rgb(colour))
        chunks[b"PLTE"] = palette if valid is None else palette.ljust(768, b"\xff")
    if valid is not None:
        chunks[b"tRNS"] = b"\xff\xff" if deep else b"\xff" * LEFT_OUT + b"\0"
    if dpi:
        chunks[b"pHYs"] = struct.pack(">IIB", *(round(value / 0.0254) for value in dpi), 1)
    # Pillow's encoder would take half of a batch's time; libdeflate needs a third of that.
    scanlines = bytearray(height + rows.size)
    np.frombuffer(scanlines, np.uint8).reshape(height, -1)[:, 1:] = rows
    chunks |= {b"IDAT": bytes(imagecodecs.deflate_encode(scanlines, level=1)), b"IEND": b""}
    with writing(path, sync_to_disk=sync_to_disk) as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        for kind, content in chunks.items():
            PngImagePlugin.putchunk(file, kind, content)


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
