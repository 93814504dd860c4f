"""Paths as one file stores them of others: from its own folder, so that they can all be moved together."""

import os
from pathlib import Path

from ..core.runtime.errors import FileError


class Links:
    def __init__(self, file: Path) -> None:
        self._folder = file.resolve().parent
        self._folders: dict[Path, Path] = {}  # thousands of images share a few

    def to(self, target: Path) -> str:
        if target.parent not in self._folders:
            real = target.parent.resolve()
            on_same_drive = real.drive == self._folder.drive
            self._folders[target.parent] = Path(os.path.relpath(real, self._folder)) if on_same_drive else real
        return (self._folders[target.parent] / target.name).as_posix()

    def target(self, link: str) -> Path:
        try:
            is_path = b"\0" not in os.fsencode(link)
        except UnicodeError:
            is_path = False
        if not is_path:
            raise FileError("it names a file by something that is not a path")
        return Path(os.path.normpath(self._folder / link))
