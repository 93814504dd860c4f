"""Looks an image up in a COCO file, and rasterises its annotations."""

from collections import defaultdict
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

import msgspec
import numpy as np

from ...core.model.region import check_points, fill_polygon, fill_runs, rectangle
from ...core.model.text import shown
from ...core.runtime.arrays import Counts, Ids, RasterOut
from ...core.runtime.errors import FileError
from ...core.runtime.progress import checkpoint
from ...core.scoring.ground_truth import BOXES, GroundTruth, unpainted_value
from ..images.decoded import check_size
from .labels import Side, clean_name, numbered_labels


class _Runs(msgspec.Struct):
    counts: str | list[int]
    size: tuple[Side, Side]


_Outline = list[list[float]] | _Runs


# What is typed `Any` is checked only for the image in hand, so that a fault in one entry spoils no other.
class _Annotation(msgspec.Struct):
    image_id: int | str | None = None
    category_id: int | str | None = None
    segmentation: Any = None
    bbox: Any = None


class _Image(msgspec.Struct):
    id: int | str
    file_name: str
    width: Any = None
    height: Any = None


class _Category(msgspec.Struct):
    id: int | str
    name: str


class _Document(msgspec.Struct):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category] = []


def _run_lengths(text: str) -> Counts:
    """COCO's string form: signed numbers in 5-bit groups, from the fourth on as a change from two runs back."""
    groups = np.frombuffer(text.encode(errors="replace"), np.uint8).astype(np.int64) - 48
    ends = np.flatnonzero(groups & 32 == 0)
    sizes = np.diff(ends, prepend=-1)
    if not len(ends) or ends[-1] != len(groups) - 1 or sizes.max() > 12 or groups.min() < 0 or groups.max() >= 64:
        raise FileError("it has damaged run lengths")
    starts = ends - sizes + 1
    shifts = 5 * (np.arange(len(groups)) - np.repeat(starts, sizes))
    lengths: Counts = np.add.reduceat((groups & 31) << shifts, starts) - ((groups[ends] & 16) << (5 * sizes - 4))
    lengths[1::2], lengths[2::2] = lengths[1::2].cumsum(), lengths[2::2].cumsum()
    return lengths


def _paint(raster: RasterOut, outline: _Outline, number: int) -> None:
    if isinstance(outline, _Runs):
        counts = outline.counts
        lengths = _run_lengths(counts) if isinstance(counts, str) else np.array(counts, np.float64)
        if outline.size != raster.shape or lengths.sum(dtype=np.float64) != raster.size or lengths.min() < 0:
            raise FileError("it has run lengths that do not fit their image")
        fill_runs(raster, lengths.astype(np.int64), number)
        return
    for flat in outline:
        if len(flat) % 2:
            raise FileError("it has a polygon with an odd number of coordinates")
        points = list(zip(flat[::2], flat[1::2], strict=True))
        check_points(points)
        if len(points) >= 3:
            fill_polygon(raster, points, number)


def _numbered(outlines: list[_Outline], shape: tuple[int, ...]) -> Ids:
    """A number for each outline, painted a byte at a time."""
    numbers = np.zeros(shape, np.int32)
    for shift in range(0, len(outlines).bit_length(), 8):
        byte = np.zeros(shape, np.uint8)
        for number, outline in enumerate(outlines, 1):
            checkpoint()
            _paint(byte, outline, number >> shift & 255)
        numbers |= byte.astype(np.int32) << shift
    return numbers


def _box_outline(box: Any) -> _Outline:
    x, y, width, height = msgspec.convert(box, tuple[float, float, float, float], strict=False)
    return [[value for corner in rectangle((x, y), (x + width, y + height)) for value in corner]]


def _has_outline(annotation: _Annotation) -> bool:
    return annotation.segmentation not in (None, [], [[]], {}, "")


class Coco:
    """A parsed file, indexed so that finding an image costs the same in a file of any size."""

    def __init__(self, document: object) -> None:
        parsed = msgspec.convert(document, _Document, strict=False)
        self._images = parsed.images
        self._categories = {str(category.id): category.name for category in parsed.categories}
        self.names = [PureWindowsPath(image.file_name) for image in parsed.images]
        self._by_ending: dict[tuple[str, ...], list[_Image]] = defaultdict(list)
        for name, image in zip(self.names, parsed.images, strict=True):
            for ending in self._endings(name):
                self._by_ending[ending].append(image)
        self._annotations: dict[str, list[_Annotation]] = defaultdict(list)
        for annotation in parsed.annotations:
            self._annotations[str(annotation.image_id)].append(annotation)

    @staticmethod
    def _endings(path: Path | PureWindowsPath) -> list[tuple[str, ...]]:
        """The ways to know a file, from the surest to the loosest."""
        parts = tuple(part.casefold() for part in path.parts)
        return [*(parts[-depth:] for depth in range(min(4, len(parts)), 0, -1)), ("", path.stem.casefold())]

    def _entry(self, photo: Path | None) -> _Image:
        if photo is None and len(self._images) == 1:
            return self._images[0]
        if photo is None:
            raise FileError("it covers several images, and this one has no file name to look up")
        found = next((self._by_ending[ending] for ending in self._endings(photo) if ending in self._by_ending), [])
        if len(found) != 1:
            raise FileError(f"it has {'several entries' if found else 'no entry'} for {shown(photo)}")
        folder = PureWindowsPath(found[0].file_name).parent.name
        other = photo.parent.parent / folder / photo.name
        if folder not in ("", "..") and other.is_file() and not other.samefile(photo):
            raise FileError(f"its entry for {shown(photo)} is for the one in {shown(other.parent)}")
        return found[0]

    def rasterise(self, photo: Path | None, photo_size: tuple[int, int]) -> GroundTruth:
        entry = self._entry(photo)
        sides = [entry.width or photo_size[0], entry.height or photo_size[1]]
        width, height = msgspec.convert(sides, tuple[Side, Side], strict=False)
        check_size(width, height)
        own = [
            (self._categories.get(str(annotation.category_id), f"class {annotation.category_id}"), annotation)
            for annotation in self._annotations.get(str(entry.id), ())
        ]
        numbers, _ = numbered_labels(name for name, _ in own)
        # Annotations have no order, so one of the background must not cover an object.
        drawn = [(name, each) for name, each in own if numbers[name] and _has_outline(each)]
        boxes = [(name, each) for name, each in own if numbers[name] and not _has_outline(each)]
        if boxes and not drawn:
            raise FileError("its annotations are boxes, without polygons or run lengths")
        numbers, values = numbered_labels(name for name, _ in drawn)
        raster = np.zeros((height, width), np.uint8)
        for _, annotation in boxes:
            _paint(raster, _box_outline(annotation.bbox) if annotation.bbox else [], len(values))
        outlines: list[_Outline] = [msgspec.convert(each.segmentation, _Outline, strict=False) for _, each in drawn]
        for (name, _), outline in zip(drawn, outlines, strict=True):
            checkpoint()
            _paint(raster, outline, numbers[name])
        objects = partial(_numbered, outlines, raster.shape)
        if not boxes:
            return GroundTruth(raster, values, numbers=objects)
        names = ", ".join(sorted({clean_name(name) for name, _ in boxes}))
        note = f"{names}: only a box is annotated, so the box is ignored"
        return GroundTruth(raster, (*values, unpainted_value(BOXES)), (note,), numbers=objects)
