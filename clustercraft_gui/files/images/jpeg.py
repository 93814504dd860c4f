"""Decodes JPEG strictly. Left to itself, libjpeg paints over corrupt data and says nothing."""

import io
import re
from dataclasses import dataclass
from typing import Any, BinaryIO

from numpy.typing import NDArray
from PIL import JpegImagePlugin

from ...core.runtime.errors import FileError
from .decoded import Decoded, Samples, check_size, from_pillow

_MARKER = re.compile(rb"\xff[\xc0-\xcf\xda-\xfe]")
_END = b"\xff\xd9"
_FRAMES = bytes.fromhex("c0 c1 c2 c3 c5 c6 c7 c9 ca cb cd ce cf")
_LOSSLESS = bytes.fromhex("c3 c7 cb cf")
_SEQUENTIAL = bytes.fromhex("c0 c1 c9")
_JFIF = b"\xff\xe0\0\x10JFIF\0\1\1\0\0\1\0\1\0\0"
_ONE_8_BIT_PIXEL = b"\x08\0\1\0\1"
_USUAL_SAMPLINGS = (0x11, 0x21, 0x12, 0x22, 0x41)
_CORRUPTION = re.compile("premature end|bad huffman|bad arithmetic|instead of rst|inconsistent progression", re.I)
_LEFT_OVER = re.compile(r"(\d+) extraneous bytes before marker 0x(..)")
# A decoder that loses its place ends early, and leaves at least a block's worth of bytes over.
_FEW_BYTES = 32


@dataclass(frozen=True)
class _Layout:
    frame: int  # where the frame header starts
    scan: int  # where the picture data starts
    segments: list[slice]  # of the header


def _layout(jpeg: bytes) -> _Layout:
    """Walks the header's segments, whose thumbnails have markers of their own."""
    position, frame, segments = 2, 0, [slice(0, 2)]
    while marker := _MARKER.search(jpeg, position):
        position = marker.end() + int.from_bytes(jpeg[marker.end() : marker.end() + 2])
        segments.append(slice(marker.start(), position))
        if marker[0][1] in _FRAMES:
            frame = marker.start()
        if marker[0] == b"\xff\xda" and frame:
            return _Layout(frame, position, segments)
    raise EOFError


def _is_corrupt(warning: str, jpeg: bytes, end: int) -> bool:
    left_over = _LEFT_OVER.search(warning)
    if not left_over:
        return bool(_CORRUPTION.search(warning))
    count = int(left_over[1])
    if count <= _FEW_BYTES or left_over[2] != "d9":
        return count > _FEW_BYTES and left_over[2] in ("d0", "d1", "d2", "d3", "d4", "d5", "d6", "d7")
    # Picture data looks random; padding and text do not.
    tail = jpeg[end - min(count, 256) : end]
    return not (tail.isascii() or len(set(tail)) <= len(tail) // 4)


def _tidied(jpeg: bytes, layout: _Layout) -> bytes:
    """Without stray bytes, metadata and harmless faults in the header: libjpeg reports only its first complaint."""
    kind, channels, parts = jpeg[layout.frame + 1], jpeg[layout.frame + 9], []
    for segment in (jpeg[part] for part in layout.segments):
        if segment[4:9] == b"JFIF\0":
            parts.append(_JFIF)  # it says that the colours are YCbCr
        elif segment[1] == 0xEE and segment[4:9] == b"Adobe" and len(segment) >= 16:
            transform = segment[15] and (2 if channels == 4 else 1)
            parts.append(segment[:15] + bytes([transform]) + segment[16:])
        elif segment[1] == 0xDA and kind in _SEQUENTIAL:
            parts.append(segment[:-3] + b"\0\x3f\0")
        elif segment[1] < 0xE0:
            parts.append(segment)
    return b"".join([*parts, memoryview(jpeg)[layout.scan :]])


def _decode_checked(jpeg: bytes, mode: str) -> NDArray[Any]:
    import simplejpeg

    space = "GRAY" if mode == "L" else mode
    try:
        array: NDArray[Any] = simplejpeg.decode_jpeg(jpeg, space, strict=True)
    except ValueError as warning:
        if _is_corrupt(str(warning), jpeg, jpeg.find(_END, _layout(jpeg).scan)):
            raise FileError("the file is damaged: its picture data is corrupt") from warning
        array = simplejpeg.decode_jpeg(jpeg, space, strict=False)
    return array


def _decode_rare(jpeg: bytes, mode: str, lossless: bool) -> NDArray[Any]:
    """12-bit, lossless and oddly subsampled files, which the checking decoder does not take."""
    import imagecodecs

    space = None if lossless else "GRAYSCALE" if mode == "L" else mode
    array: NDArray[Any] = imagecodecs.jpeg8_decode(jpeg, outcolorspace=space)
    return array.reshape(*array.shape[:2], -1)


def decode_jpeg(file: BinaryIO) -> Decoded:
    jpeg = file.read()
    layout = _layout(jpeg)
    frame = jpeg[layout.frame : layout.frame + 22]
    bits, lossless, samplings = frame[4], frame[1] in _LOSSLESS, frame[11::3][: frame[9]]
    check_size(int.from_bytes(frame[7:9]), int.from_bytes(frame[5:7]))
    # Pillow reads the metadata only, yet insists on 8 bits and on a size limit of its own.
    header = jpeg[: layout.frame + 4] + _ONE_8_BIT_PIXEL + jpeg[layout.frame + 9 : layout.scan]
    image = JpegImagePlugin.jpeg_factory(io.BytesIO(header))
    # The end marker cannot occur inside a scan.
    if jpeg.find(_END, layout.scan) < 0:
        raise EOFError
    usual = samplings[0] in _USUAL_SAMPLINGS and set(samplings[1:3]) <= {0x11} and samplings[3:] in (b"", samplings[:1])
    if bits == 8 and usual and not lossless:
        array = _decode_checked(_tidied(jpeg, layout), image.mode)
    else:
        array = _decode_rare(jpeg, image.mode, lossless)
    declared = bits if bits not in (8, 16) else None
    return from_pillow(image, Samples(array, image.mode, inverted=image.mode == "CMYK", bits=declared))
