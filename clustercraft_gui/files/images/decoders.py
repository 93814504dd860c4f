"""Chooses one decoder from a file's header.

Pillow's readers are made directly: `Image.open` would apply the host program's size limit in place of ours.
Its WebP and AVIF readers apply that limit regardless.
"""

import logging
import struct
from collections.abc import Callable
from dataclasses import replace
from typing import BinaryIO

import numpy as np
from PIL import Image, PngImagePlugin

from ...core.runtime.errors import FileError
from .decoded import Decoded, check_size, from_array, from_pillow
from .jpeg import decode_jpeg
from .png_chunks import chunk_kinds
from .profiles import ColourSpace, coded_space, exif_space
from .tiff import decode_tiff, has_deep_samples

FORMATS = "JPEG, PNG, TIFF, WebP, BMP, GIF, AVIF or HEIC"
_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx")
_TIFF_HEADERS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_OTHER_FORMATS = {b"MATLAB": "MATLAB files are not read; save it as PNG or TIFF"}

# The messages about damaged files are ours.
for _library in ("PIL", "tifffile", "imagecodecs"):
    logging.getLogger(_library).addHandler(logging.NullHandler())


def _png_codes(file: BinaryIO) -> bytes:
    """The cICP chunk, which Pillow skips."""
    for kind in chunk_kinds(file):
        if kind == b"IDAT":
            break
        if kind == b"cICP":
            return file.read(2)
    return b""


def _decode_png(file: BinaryIO) -> Decoded:
    depth_and_type, codes = file.read(26)[24:], _png_codes(file)
    file.seek(0)
    image, content = PngImagePlugin.PngImageFile(file), None
    # Pillow drops the low byte of 16-bit colour, and the transparency of greys under 8 bits.
    if depth_and_type[0] == 16 or depth_and_type in (b"\1\0", b"\2\0", b"\4\0"):
        import imagecodecs

        check_size(*image.size)
        image.getexif()  # reads to the end, and so notices a file that is cut short
        file.seek(0)
        content = from_array(imagecodecs.png_decode(file.read()))
    decoded = from_pillow(image, content)
    return replace(decoded, space=coded_space(*codes)) if codes else decoded


def _decode_gif(file: BinaryIO) -> Decoded:
    from PIL.GifImagePlugin import GifImageFile

    return from_pillow(GifImageFile(file))


def _decode_bmp(file: BinaryIO) -> Decoded:
    from PIL.BmpImagePlugin import BmpImageFile

    return from_pillow(BmpImageFile(file))


def _decode_webp(file: BinaryIO) -> Decoded:
    from PIL.WebPImagePlugin import WebPImageFile

    return from_pillow(WebPImageFile(file))


def _decode_avif(file: BinaryIO) -> Decoded:
    from PIL.AvifImagePlugin import AvifImageFile

    # Pillow does not report the nclx box.
    _, found, codes = file.read(1 << 16).partition(b"colrnclx")
    file.seek(0)
    image = AvifImageFile(file)
    # Beyond half of its limit, Pillow fails as it does on a damaged file.
    if Image.MAX_IMAGE_PIXELS and image.width * image.height > Image.MAX_IMAGE_PIXELS // 2:
        raise Image.DecompressionBombError
    decoded = from_pillow(image)
    if found and decoded.space is None:
        return replace(decoded, space=coded_space(*struct.unpack(">HH", codes[:4])))
    return decoded


def _decode_heic(file: BinaryIO) -> Decoded:
    """pi-heif is LGPL and only decodes; pillow-heif's wheels would bring the GPL x265 encoder."""
    import pi_heif

    heic = pi_heif.open_heif(file, convert_hdr_to_8bit=False, hdr_to_16bit=False)
    check_size(*heic.size)
    # Copied, since the pixels are freed with `heic`. The decoder has already applied the rotation.
    samples = from_array(np.array(heic), heic.info["bit_depth"] if heic.info["bit_depth"] > 8 else None)
    if heic.premultiplied_alpha:
        samples = replace(samples, mode=samples.mode[:-1] + "a")
    space: ColourSpace | None = None
    if profile := heic.info.get("icc_profile"):
        space = ColourSpace(profile)
    elif codes := heic.info.get("nclx_profile"):
        space = coded_space(codes["color_primaries"], codes["transfer_characteristics"])
    if space is None and heic.info.get("exif"):
        exif = Image.Exif()
        exif.load(heic.info["exif"])
        space = exif_space(exif)
    return Decoded(samples, space, frames=len(heic), lossy=True)


def _decoder(header: bytes) -> Callable[[BinaryIO], Decoded]:
    brands = header[8:40] if header[4:8] == b"ftyp" else b""
    if header[:3] == b"\xff\xd8\xff":
        return decode_jpeg
    if header[:4] == b"\x89PNG":
        return _decode_png
    if header[:4] in _TIFF_HEADERS:
        return decode_tiff
    if any(brand in brands for brand in _HEIC_BRANDS):
        return _decode_heic
    if b"avif" in brands or b"avis" in brands:
        return _decode_avif
    if header[:4] == b"RIFF" and header[8:12] == b"WEBP":
        return _decode_webp
    if header[:4] == b"GIF8":
        return _decode_gif
    if header[:2] == b"BM":
        return _decode_bmp
    raise FileError(_OTHER_FORMATS.get(header[:6], f"it is not a {FORMATS} image"))


def decode(file: BinaryIO) -> Decoded:
    decoder = _decoder(file.read(64))
    file.seek(0)
    try:
        return decoder(file)
    except FileError, MemoryError:
        raise
    except Image.DecompressionBombError as error:
        raise FileError("it is larger than this program allows with PIL.Image.MAX_IMAGE_PIXELS") from error
    except Exception as error:
        # Decoders raise errors of every type on damaged input.
        if isinstance(error, EOFError) or "truncated" in str(error).lower():
            raise FileError("the file is incomplete") from error
        raise FileError("the file is damaged or incomplete") from error


def may_be_deep(file: BinaryIO) -> bool:
    """Whether the header announces more than 8 bits, in a format that leaves their scale open."""
    header = file.read(64)
    file.seek(0)
    if header[:4] in _TIFF_HEADERS:
        deep = has_deep_samples(file)
        file.seek(0)
        return deep
    return header[:4] == b"\x89PNG" and header[24:25] == b"\x10"
