"""Finds files and image data in what is dropped or pasted."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QMimeData
from PySide6.QtGui import QImage, QImageWriter

from ...core.runtime.errors import FileError
from ...files.projects.pasted import keep_pasted

# Lossless ones first: a clipboard offers one picture in several.
_ENCODED_FORMATS = (
    "image/png",
    'application/x-qt-windows-mime;value="PNG"',
    *(f"image/{name}" for name in ("tiff", "webp", "avif", "heic", "heif", "jpeg", "gif", "bmp")),
)


def dropped_paths(mime: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in mime.urls() if url.isLocalFile()]


def _encoded_format(mime: QMimeData) -> str | None:
    return next((name for name in _ENCODED_FORMATS if mime.hasFormat(name)), None)


def can_open(mime: QMimeData) -> bool:
    return bool(dropped_paths(mime) or mime.hasImage() or _encoded_format(mime))


def _as_png(image: QImage) -> bytes:
    buffer = QBuffer()
    writer = QImageWriter(buffer, b"png")
    writer.setCompression(20)
    if not writer.write(image):
        raise FileError("The image data cannot be read.")
    return bytes(buffer.data().data())


def image_in(mime: QMimeData) -> Callable[[], Path]:
    """Takes the image data now, and returns a slow function that makes a file of it.

    The file itself is taken where it is offered, since Qt's decoders drop depth, orientation and colour spaces.
    """
    name = _encoded_format(mime)
    content = bytes(mime.data(name).data()) if name else b""
    if name and content:
        return partial(keep_pasted, content, "." + name.removeprefix("image/") if name.startswith("image/") else ".png")
    image = QImage(mime.imageData())
    return lambda: keep_pasted(_as_png(image), ".png")
