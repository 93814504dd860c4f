"""Opens annotation files, which are LabelMe's or COCO's JSON."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path, PureWindowsPath

import msgspec

from ...core.runtime.errors import FileError
from ...core.scoring.ground_truth import GroundTruth
from ..access import read_json
from .coco import Coco
from .labelme import LabelMe, rasterise

_parsing = threading.Lock()


class NotAnnotationsError(FileError):
    """Sound JSON of another kind, such as a sidecar."""


@contextmanager
def _checking_values() -> Iterator[None]:
    try:
        yield
    except (msgspec.ValidationError, UnicodeError, OverflowError) as error:
        raise FileError(f"it has a wrong value ({error})") from error


def _parse(path: Path) -> LabelMe | Coco:
    status = path.stat()
    with _parsing:
        return _parse_version(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=4)
def _parse_version(path: Path, *_version: int) -> LabelMe | Coco:
    """A few COCO files serve a whole batch, so the latest are kept."""
    document = read_json(path)
    if not isinstance(document, dict) or not ("shapes" in document or "annotations" in document):
        raise NotAnnotationsError("it is neither a LabelMe nor a COCO file")
    with _checking_values():
        return msgspec.convert(document, LabelMe, strict=False) if "shapes" in document else Coco(document)


def read_annotations(path: Path, photo: Path | None, photo_size: tuple[int, int]) -> GroundTruth:
    document = _parse(path)
    with _checking_values():
        return document.rasterise(photo, photo_size) if isinstance(document, Coco) else rasterise(document, photo_size)


def annotated_names(path: Path) -> list[PureWindowsPath] | None:
    """The files that a COCO file covers; None for a LabelMe file, which goes by its own name."""
    document = _parse(path)
    return document.names if isinstance(document, Coco) else None
