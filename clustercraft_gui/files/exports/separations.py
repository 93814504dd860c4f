"""A photo's set of plates or cut-outs, which replaces its earlier one."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..access import ForeignFileError, UnusableFileError, refuse_inputs, refusing
from ..images.png_chunks import chunk_kinds
from .names import series_of
from .staging import staging

_OUR_CHUNKS = (b"IHDR", b"iCCP", b"pHYs", b"IDAT")


def _is_untouched(path: Path) -> bool:
    """A list of our files would clutter the folder. But an editor that saves a PNG adds chunks of its own."""
    with suppress(OSError), path.open("rb") as file:
        start = file.read(26)
        if start[:4] != b"\x89PNG" or start[24:] not in (b"\1\0", b"\x08\6"):  # 1-bit, or RGBA
            return False
        return next((kind for kind in chunk_kinds(file) if kind not in _OUR_CHUNKS), None) == b"IEND"
    return False


def earlier_separations(folder: Path, series: str) -> list[Path]:
    return [path for path in folder.glob("*.png") if series_of(path.name) == series]


@contextmanager
def replacing_separations(
    folder: Path, series: str, names: Collection[str], inputs: Collection[Path | None], overwrite: bool
) -> Iterator[Path]:
    """A folder to write the files of these names into. Earlier ones that someone has retouched are kept."""
    with staging(folder, series) as stage:
        outdated = []
        with refusing("write to", folder):
            for path in earlier_separations(folder, series):
                if path.name in names or _is_untouched(path):
                    refuse_inputs(path, inputs)
                    outdated.append(path.name)
                if path.name in names and path.is_dir():
                    raise UnusableFileError("replace", path, "it is a folder")
                if path.name in names and not (overwrite or _is_untouched(path)):
                    raise ForeignFileError("replace", path, "another program has saved it")
        yield stage.new
        stage.swap(outdated)
