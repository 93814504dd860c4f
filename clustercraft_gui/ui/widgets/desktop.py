"""Opens files in the user's own programs."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

_SEARCH_PATHS = ("LD_LIBRARY_PATH", "QT_PLUGIN_PATH", "QML2_IMPORT_PATH")


@contextmanager
def users_environment() -> Iterator[None]:
    """A program that inherits the bundle's search paths loads our libraries in place of its own, and may crash."""
    bundle = getattr(sys, "_MEIPASS", None)
    ours = {name: os.environ[name] for name in _SEARCH_PATHS if bundle and name in os.environ}
    for name, value in ours.items():
        outside = [path for path in value.split(os.pathsep) if not Path(path).is_relative_to(str(bundle))]
        if outside:
            os.environ[name] = os.pathsep.join(outside)
        else:
            del os.environ[name]
    try:
        yield
    finally:
        os.environ.update(ours)


def reveal(path: Path) -> bool:
    """Whether a program was found for the file or folder."""
    with users_environment():
        return QDesktopServices.openUrl(QUrl.fromLocalFile(path))
