"""Paths as one file stores them of others: from its own folder, so that they can all be moved together."""

import os
from pathlib import Path

from ..core.runtime.errors import FileError


def in_real_folder(path: Path) -> Path:
    """One spelling for a file or folder that can be reached through links. A linked file keeps its own name."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


class Links:
    def __init__(self, file: Path) -> None:
        self._folder = file.resolve().parent
        self._prefixes: dict[str, str] = {}  # by folder; thousands of images share a few

    def to(self, target: Path) -> str:
        folder = str(target).removesuffix(target.name)
        if folder not in self._prefixes:
            real = target.parent.resolve()
            way = Path(os.path.relpath(real, self._folder)) if real.drive == self._folder.drive else real
            self._prefixes[folder] = (way / target.name).as_posix().removesuffix(target.name)
        return self._prefixes[folder] + target.name

    def target(self, link: str) -> Path:
        try:
            is_path = b"\0" not in os.fsencode(link)
        except UnicodeError:
            is_path = False
        if not is_path:
            raise FileError("it names a file by something that is not a path")
        return Path(os.path.normpath(self._folder / link))
