"""Collects new files in a hidden folder, and then swaps them in by renaming.

The swap is written down first. If the program dies in the middle of it, the next run puts the earlier files back.
"""

import json
import os
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ...core.runtime.errors import FileError
from ...core.runtime.progress import watching
from ..access import make_folder, refusing, write_bytes


class Staging:
    """Write into `new`, and then call `swap`."""

    def __init__(self, folder: Path, work: Path) -> None:
        self.folder, self.new = folder, work / "new"
        self.scratch = work / "scratch"  # for files that are needed only meanwhile
        self._old, self._plan = work / "old", work / "plan.json"

    def swap(self, outdated: Iterable[str] = ()) -> None:
        """Moves all that `new` holds into the folder, and removes the `outdated` files and folders from it."""
        arriving = sorted(path.name for path in self.new.iterdir())
        leaving = [name for name in {*arriving, *outdated} if os.path.lexists(self.folder / name)]
        with refusing("write to", self.folder), watching(None):
            self._old.mkdir()
            write_bytes(self._plan, json.dumps(arriving).encode())
            for name in leaving:
                (self.folder / name).rename(self._old / name)
            for name in arriving:
                (self.new / name).rename(self.folder / name)
            self._plan.unlink()

    def clear(self) -> None:
        """Undoes a swap that did not finish, and removes what is left."""
        if self._plan.exists():
            for name in (Path(name).name for name in json.loads(self._plan.read_bytes() or b"[]")):
                if not os.path.lexists(self.new / name) and os.path.lexists(self.folder / name):
                    (self.folder / name).rename(self.new / name)
            # From here on, nothing in the folder is new. Emptying the plan works on a full disk too.
            os.truncate(self._plan, 0)
            for path in list(self._old.iterdir()):
                path.rename(self.folder / path.name)
            self._plan.unlink()
        for path in (self.new, self.scratch, self._old):
            shutil.rmtree(path, ignore_errors=True)


@contextmanager
def staging(folder: Path, name: str) -> Iterator[Staging]:
    """`name` tells apart the sets that share a folder. Only one run at a time may write each."""
    import filelock

    work = folder / f".clustercraft-{zlib.crc32(os.fsencode(name)):08x}"
    make_folder(folder)
    lock, stage = filelock.FileLock(work / "lock", blocking=False), Staging(folder, work)
    with refusing("write to", folder):
        work.mkdir(exist_ok=True)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise FileError("another run is writing the same results there") from None
    try:
        with refusing("write to", folder):
            stage.clear()
            stage.new.mkdir(exist_ok=True)
            stage.scratch.mkdir(exist_ok=True)
        yield stage
    finally:
        try:
            with refusing("write to", folder):
                stage.clear()
        finally:
            lock.release()
        shutil.rmtree(work, ignore_errors=True)
