"""Chooses one decoder from a file's header, and returns the samples as they are stored."""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from ..core.errors import FileError

MAX_PIXELS = 300_000_000
FORMATS = "JPEG, PNG, TIFF, WebP, BMP, GIF, AVIF or HEIC"
_JPEG_MARKER = re.compile(rb"\xff[\xc0-\xcf\xda-\xfe]")
_PILLOW_FORMATS = ("PNG", "WEBP", "BMP", "GIF", "AVIF")
_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx")

# The limit is ours, checked from the header; so are the messages about damaged files.
Image.MAX_IMAGE_PIXELS = None
for _library in ("PIL", "tifffile", "imagecodecs"):
    logging.getLogger(_library).addHandler(logging.NullHandler())


@dataclass(frozen=True, eq=False)
class Samples:
    """(height, width, channels) of any depth. `mode` is Pillow's name for the channels."""

    array: NDArray[Any]
    mode: str
    inverted: bool = False  # zero is white


@dataclass(frozen=True, eq=False)
class Decoded:
    content: Image.Image | Samples
    profile: bytes | None = None
    orientation: int = 1  # as in Exif, and not yet applied
    dpi: tuple[float, float] | None = None
    frames: int = 1
    lossy: bool = False


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise FileError(f"it has {width} × {height} pixels, over the limit of {MAX_PIXELS // 10**6} megapixels")
    if width <= 0 or height <= 0:
        raise FileError("it has no pixels")


def from_array(array: NDArray[Any]) -> Samples:
    if array.ndim == 2:
        array = array[..., None]
    if array.ndim != 3 or not 1 <= array.shape[2] <= 4 or array.dtype.kind not in "buif":
        raise FileError(f"an array of {array.dtype} with shape {array.shape} is not a grey, RGB or RGBA image")
    check_size(array.shape[1], array.shape[0])
    return Samples(array, ("L", "LA", "RGB", "RGBA")[array.shape[2] - 1])


def from_pillow(image: Image.Image, content: Samples | None = None) -> Decoded:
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
    return Decoded(
        content or image,
        image.info.get("icc_profile"),
        exif.get(ExifTags.Base.Orientation, 1),
        _sane_dpi(dpi),
        frames,
        image.format in ("JPEG", "MPO", "AVIF"),
    )


def _sane_dpi(dpi: Any) -> tuple[float, float] | None:
    return (float(dpi[0]), float(dpi[1])) if dpi and all(1 < value < 1e7 for value in dpi) else None


def _decode_common(file: BinaryIO) -> Decoded:
    return from_pillow(Image.open(file, formats=_PILLOW_FORMATS))


def _decode_jpeg(file: BinaryIO) -> Decoded:
    """Colour goes straight into an array, which halves the memory and saves copying it out of Pillow."""
    import imagecodecs

    image = Image.open(file, formats=["JPEG"])
    if image.mode != "RGB":
        return from_pillow(image)
    check_size(*image.size)
    file.seek(0)
    content = file.read()
    # libjpeg would fill in what is missing with grey. The end marker cannot occur inside a scan.
    if content.find(b"\xff\xd9", _first_scan(content)) < 0:
        raise EOFError
    return from_pillow(image, from_array(imagecodecs.jpeg8_decode(content, outcolorspace="RGB")))


def _first_scan(jpeg: bytes) -> int:
    """Skips the header's segments, whose thumbnails have end markers of their own."""
    position = 2
    while marker := _JPEG_MARKER.search(jpeg, position):
        position = marker.end() + int.from_bytes(jpeg[marker.end() : marker.end() + 2])
        if marker[0] == b"\xff\xda":
            return position
    raise EOFError


def _decode_exact_png(file: BinaryIO) -> Decoded:
    """Pillow drops the low byte of 16-bit colour, and the transparency of greys under 8 bits."""
    import imagecodecs

    image = Image.open(file, formats=["PNG"])
    check_size(*image.size)
    image.getexif()  # reads to the end, and so notices a file that is cut short
    file.seek(0)
    return from_pillow(image, from_array(imagecodecs.png_decode(file.read())))


def _decode_heic(file: BinaryIO) -> Decoded:
    """pi-heif is LGPL and only decodes; pillow-heif's wheels would bring the GPL x265 encoder."""
    import pi_heif

    heic = pi_heif.open_heif(file, convert_hdr_to_8bit=True)
    check_size(*heic.size)
    # Copied, since the pixels are freed with `heic`. The decoder has already applied the rotation.
    samples = from_array(np.array(heic))
    if heic.premultiplied_alpha:
        samples = Samples(samples.array, samples.mode[:-1] + "a")
    return Decoded(samples, heic.info.get("icc_profile"), frames=len(heic), lossy=True)


def _tiff_content(page: Any) -> Image.Image | Samples:
    array = page.asarray(squeeze=False)[:, 0]
    array = array[0] if len(array) == 1 else np.moveaxis(array[..., 0], 0, -1)
    model, channels = int(page.photometric), array.shape[2]
    if model == 3:
        image = Image.fromarray(array[..., 0].astype(np.uint8))
        colours = page.colormap[:, :256]
        image.putpalette((colours >> 8 if colours.max() > 255 else colours).T.astype(np.uint8).tobytes())
        return image
    if page.bitspersample < 8 and array.dtype != bool:
        array = array * np.uint8(255 // (2**page.bitspersample - 1))
    mode = {
        0: "L",
        1: "L",
        2: "RGB",
        5: "CMYK",
        6: "RGB" if page.compression in (6, 7) else "YCbCr",
        8: "LAB",
    }[model]
    colours = Image.getmodebands(mode)
    extra = page.extrasamples[0] if page.extrasamples else 2
    if channels > colours + 1 or channels < colours:
        raise FileError(f"it has {channels} channels; save it as grey or RGB")
    if channels > colours and extra and mode in ("L", "RGB"):
        return Samples(array, mode + ("a" if extra == 1 else "A"), inverted=model == 0)
    if mode == "LAB" and array.itemsize == 2:
        array = (array >> 8).astype(np.uint8)
    return Samples(array[..., :colours], mode, inverted=model == 0)


def _decode_tiff(file: BinaryIO) -> Decoded:
    import tifffile

    with tifffile.TiffFile(file, name="image") as tiff:
        page = tiff.pages.first
        check_size(page.imagewidth, page.imagelength)
        if page.is_dng or (page.is_reduced and page.subifds) or page.photometric not in (0, 1, 2, 3, 5, 6, 8):
            raise FileError("it is a camera raw file or has an unusual colour model; save it as grey or RGB")
        if page.samplesperpixel > 5 or page.imagedepth > 1 or page.dtype is None or page.dtype.kind == "c":
            raise FileError(
                f"it has {page.samplesperpixel} channels of a kind that is not colour; save it as grey or RGB"
            )
        if any(
            start + size > tiff.filehandle.size
            for start, size in zip(page.dataoffsets, page.databytecounts, strict=True)
        ):
            raise EOFError
        dpi = page.get_resolution(tifffile.RESUNIT.INCH) if page.resolutionunit in (2, 3) else None
        orientation = int(page.tags.valueof("Orientation", 1))
        return Decoded(
            _tiff_content(page),
            page.iccprofile,
            orientation,
            _sane_dpi(dpi),
            len(tiff.pages),
            page.compression in (6, 7),
        )


def _decoder(header: bytes) -> Callable[[BinaryIO], Decoded]:
    if header[:3] == b"\xff\xd8\xff":
        return _decode_jpeg
    if header[:4] in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"):
        return _decode_tiff
    if header[4:8] == b"ftyp" and any(brand in header[8:40] for brand in _HEIC_BRANDS):
        return _decode_heic
    if header[:4] == b"\x89PNG" and (header[24:25] == b"\x10" or header[24:26] in (b"\1\0", b"\2\0", b"\4\0")):
        return _decode_exact_png
    return _decode_common


def decode(file: BinaryIO) -> Decoded:
    header = file.read(64)
    file.seek(0)
    try:
        return _decoder(header)(file)
    except (FileError, MemoryError):
        raise
    except Exception as error:
        # Decoders raise errors of every type on damaged input.
        known = header.startswith((b"\xff\xd8\xff", b"\x89PNG", b"GIF8")) or header[8:12] in (
            b"WEBP",
            b"avif",
        )
        if isinstance(error, UnidentifiedImageError) and not known:
            raise FileError(f"it is not a {FORMATS} image") from error
        if isinstance(error, EOFError) or "truncated" in str(error).lower():
            raise FileError("the file is incomplete") from error
        raise FileError("the file is damaged or incomplete") from error
