"""Finds files and image data in what is dropped or pasted."""

from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QImage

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


def image_in(mime: QMimeData) -> bytes | QImage:
    """The file itself where it is offered, since Qt's decoders drop depth, orientation and colour spaces."""
    name = _encoded_format(mime)
    return (bytes(mime.data(name).data()) if name else b"") or QImage(mime.imageData())
