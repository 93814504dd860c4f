"""Opens files so that failures name their cause, and writes them whole or not at all."""

import hashlib
import io
import json
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from ..core.model.text import printable, shown
from ..core.runtime.errors import ClusterCraftError, FileError
from ..core.runtime.progress import checkpoint

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

PathLike = str | os.PathLike[str]
MAX_TEXT_BYTES = 1 << 29


class UnusableFileError(FileError):
    def __init__(self, action: str, path: Path, cause: str) -> None:
        self.cause = printable(cause[:1].lower() + cause[1:] if cause[1:2].islower() else cause).rstrip(".")
        self.path = path
        super().__init__(f"Cannot {action} {shown(path)}: {self.cause}.")


class ForeignFileError(UnusableFileError):
    """An output would replace a file that we did not write. Asking to overwrite allows it."""


@contextmanager
def refusing(action: str, path: Path) -> Iterator[None]:
    """Turns a failure into one sentence: "Cannot <action> <file>: <cause>."."""
    try:
        yield
    except UnusableFileError:
        raise
    except ClusterCraftError as error:
        raise UnusableFileError(action, path, str(error)) from error
    except OSError as error:
        raise UnusableFileError(action, path, error.strerror or str(error)) from error


def open_file(path: Path) -> BinaryIO:
    if path.is_dir():
        raise FileError("it is a folder")
    if path.stat().st_size == 0:
        raise FileError("the file is empty")
    return path.open("rb")


def read_bytes(path: Path, limit: int = MAX_TEXT_BYTES) -> bytes:
    with open_file(path) as file:
        if path.stat().st_size > limit:
            raise FileError(f"it is larger than the limit of {limit >> 20} MB")
        return file.read()


def read_json(path: Path, limit: int = MAX_TEXT_BYTES) -> Any:
    return parse_json(read_bytes(path, limit))


def parse_json(content: bytes) -> Any:
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        raise FileError(f"it is damaged or not JSON (line {error.lineno}: {error.msg})") from error
    except (ValueError, RecursionError) as error:
        raise FileError("it is damaged or not JSON") from error


class _Output(io.BufferedWriter):
    """Lets an encoder be cancelled between the blocks that it writes."""

    def write(self, data: ReadableBuffer, /) -> int:
        checkpoint()
        return super().write(data)

    def fileno(self) -> int:
        raise io.UnsupportedOperation


def refuse_inputs(path: Path, inputs: Iterable[Path | None]) -> None:
    if path.exists() and any(other and other.exists() and path.samefile(other) for other in inputs):
        raise UnusableFileError("write", path, "it is an input, and inputs are never overwritten")


@contextmanager
def writing(path: Path, *, sync_to_disk: bool = True) -> Iterator[BinaryIO]:
    """A file that replaces `path` only once it is complete. `sync_to_disk` also outlasts a power cut."""
    with refusing("write", path):
        target = Path(os.path.realpath(path))
        exists = target.exists()
        if exists and not target.is_file():
            raise FileError("it is a folder or a device")
        if exists and not os.access(target, os.W_OK):
            raise FileError("the file is read-only")
        if not target.parent.is_dir():
            raise FileError("its folder does not exist")
        partial = target.with_name(f".clustercraft-{secrets.token_hex(6)}.part")
        try:
            with io.FileIO(partial, "x") as raw, _Output(raw) as file:
                yield file
                file.flush()
                if sync_to_disk:
                    os.fsync(raw.fileno())
            if exists:
                shutil.copymode(target, partial)
            partial.replace(target)
        except BaseException:
            with suppress(OSError):
                partial.unlink()
            raise


def write_bytes(path: Path, content: bytes) -> None:
    with writing(path) as file:
        file.write(content)


def make_folder(folder: Path) -> None:
    with refusing("create", folder):
        folder.mkdir(parents=True, exist_ok=True)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
