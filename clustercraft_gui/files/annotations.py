"""Rasterises LabelMe and COCO annotations."""

import io
import math
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any

import msgspec
import numpy as np
from PIL import Image, ImageDraw

from ..core.arrays import Mask, RasterOut
from ..core.errors import FileError
from ..core.palettes import distinct_colour
from ..core.progress import checkpoint
from ..core.recipe import one_line
from ..core.region import check_points, fill_polygon
from ..core.snapping import MAX_VALUES
from ..core.truth import BLACK, GroundTruth, TruthValue
from .access import read_json, shown
from .decoders import check_size, decode

Side = Annotated[int, msgspec.Meta(gt=0, le=1_000_000)]
_BACKGROUND_LABELS = ("_background_", "background")
_LINE_WIDTH, _POINT_RADIUS = 10, 5  # as LabelMe draws them


class NotAnnotationsError(FileError):
    """Sound JSON of another kind, such as a sidecar."""


class _Shape(msgspec.Struct):
    label: str
    points: list[tuple[float, float]]
    shape_type: str | None = None
    mask: bytes | None = None


class _LabelMe(msgspec.Struct, rename="camel"):
    shapes: list[_Shape]
    image_width: Side | None = None
    image_height: Side | None = None


class _Runs(msgspec.Struct):
    counts: str | list[int]
    size: tuple[Side, Side]


class _Annotation(msgspec.Struct):
    image_id: int | str
    category_id: int | str
    segmentation: list[list[float]] | _Runs | None = None


class _CocoImage(msgspec.Struct):
    id: int | str
    file_name: str
    width: Side
    height: Side


class _Category(msgspec.Struct):
    id: int | str
    name: str


class _Coco(msgspec.Struct):
    images: list[_CocoImage]
    annotations: list[_Annotation]
    categories: list[_Category] = []


def _parse(path: Path) -> _LabelMe | _Coco:
    status = path.stat()
    return _parse_version(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=1)
def _parse_version(path: Path, *_version: int) -> _LabelMe | _Coco:
    """One COCO file serves a whole batch, so the latest is kept."""
    document: Any = read_json(path)
    if not isinstance(document, dict) or not ("shapes" in document or "annotations" in document):
        raise NotAnnotationsError("it is neither a LabelMe nor a COCO file")
    try:
        if "shapes" in document:
            return msgspec.convert(document, _LabelMe, strict=False)
        return msgspec.convert(document, _Coco, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise FileError(f"it has a wrong value ({error})") from error


def _canvas(width: int, height: int, labels: Iterable[str]) -> tuple[dict[str, int], tuple[TruthValue, ...]]:
    """Each label's number, 0 for the background, and the values that they stand for."""
    check_size(width, height)
    names = sorted({label for label in labels if label not in _BACKGROUND_LABELS})
    if len(names) >= MAX_VALUES:
        raise FileError(f"it has {len(names)} classes; the limit is {MAX_VALUES - 1}")
    values = [TruthValue("background", "background", BLACK)]
    for number, name in enumerate(names, 1):
        text = one_line(name).strip() or "unnamed"
        values.append(TruthValue(text, text, distinct_colour(number)))
    return dict.fromkeys(_BACKGROUND_LABELS, 0) | {name: n for n, name in enumerate(names, 1)}, tuple(values)


def _draw(canvas: Image.Image, shape: _Shape, number: int) -> None:
    pen, points, kind = ImageDraw.Draw(canvas), shape.points, shape.shape_type or "polygon"
    check_points(points)
    if not all(abs(value) <= 10 * max(canvas.size) for point in points for value in point):
        raise FileError("it has a shape far outside the image")
    corners = (
        min(x for x, _ in points),
        min(y for _, y in points),
        max(x for x, _ in points),
        max(y for _, y in points),
    )
    if kind in ("polygon", "oriented_rectangle") and len(points) >= 3:
        pen.polygon(points, fill=number, outline=number)
    elif kind == "rectangle" and len(points) >= 2:
        pen.rectangle(corners, fill=number)
    elif kind == "circle" and len(points) == 2:
        pen.circle(points[0], math.dist(*points), fill=number)
    elif kind in ("line", "linestrip"):
        pen.line(points, fill=number, width=_LINE_WIDTH)
    elif kind in ("point", "points"):
        for point in points:
            pen.circle(point, _POINT_RADIUS, fill=number)
    elif kind == "mask" and shape.mask:
        content = decode(io.BytesIO(shape.mask)).content
        patch = np.asarray(content.convert("L")) if isinstance(content, Image.Image) else content.array[..., 0]
        canvas.paste(number, (int(corners[0]), int(corners[1])), Image.fromarray(patch > 0))
    else:
        raise FileError(f"it has a shape of type {kind[:30]!r} with {len(points)} points, which cannot be drawn")


def _labelme(document: _LabelMe, photo_size: tuple[int, int]) -> GroundTruth:
    size = document.image_width or photo_size[0], document.image_height or photo_size[1]
    numbers, values = _canvas(*size, (shape.label for shape in document.shapes))
    canvas = Image.new("L", size)
    for shape in document.shapes:
        checkpoint()
        if shape.points:
            _draw(canvas, shape, numbers[shape.label])
    return GroundTruth(np.asarray(canvas), values)


def _run_lengths(text: str) -> list[int]:
    """COCO's string form: signed 5-bit groups, from the fourth on as a change from two runs back."""
    lengths: list[int] = []
    value = shift = 0
    for letter in text:
        group = ord(letter) - 48
        if not 0 <= group < 64 or shift > 60:
            raise FileError("it has damaged run lengths")
        value, shift = value | (group & 31) << shift, shift + 5
        if not group & 32:
            value -= (group & 16) << (shift - 4)
            lengths.append(value + (lengths[-2] if len(lengths) > 2 else 0))
            value = shift = 0
    return lengths


def _runs_mask(runs: _Runs, shape: tuple[int, ...]) -> Mask:
    lengths = _run_lengths(runs.counts) if isinstance(runs.counts, str) else runs.counts
    if runs.size != shape or sum(lengths) != math.prod(shape) or min(lengths) < 0:
        raise FileError("it has run lengths that do not fit their image")
    return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(shape, order="F")


def _paint(raster: RasterOut, segmentation: list[list[float]] | _Runs, number: int) -> None:
    if isinstance(segmentation, _Runs):
        raster[_runs_mask(segmentation, raster.shape)] = number
        return
    for flat in segmentation:
        if len(flat) % 2:
            raise FileError("it has a polygon with an odd number of coordinates")
        points = list(zip(flat[::2], flat[1::2], strict=True))
        check_points(points)
        if len(points) >= 3:
            fill_polygon(raster, points, number)


def _entry(document: _Coco, photo: Path | None) -> _CocoImage:
    if photo is None and len(document.images) == 1:
        return document.images[0]
    if photo is None:
        raise FileError("it covers several images, and this one has no file name to look up")
    names = [(PureWindowsPath(image.file_name), image) for image in document.images]
    found = [(name, image) for name, image in names if name.stem.casefold() == photo.stem.casefold()]
    # Of entries with one stem, those with the same file name and then the same folder win.
    for depth in (1, 2):
        tail = PureWindowsPath(*photo.parts[-depth:])
        found = [entry for entry in found if PureWindowsPath(*entry[0].parts[-depth:]) == tail] or found
    if len(found) != 1:
        raise FileError(f"it has {'several entries' if found else 'no entry'} for {shown(photo)}")
    return found[0][1]


def _coco(document: _Coco, photo: Path | None) -> GroundTruth:
    entry = _entry(document, photo)
    names = {category.id: category.name for category in document.categories}
    own = [annotation for annotation in document.annotations if annotation.image_id == entry.id]
    drawn = [(names.get(a.category_id, f"class {a.category_id}"), a.segmentation) for a in own if a.segmentation]
    if own and not drawn:
        raise FileError("its annotations are boxes, without polygons or run lengths")
    numbers, values = _canvas(entry.width, entry.height, (name for name, _ in drawn))
    raster = np.zeros((entry.height, entry.width), np.uint8)
    for name, segmentation in drawn:
        checkpoint()
        _paint(raster, segmentation, numbers[name])
    return GroundTruth(raster, values)


def read_annotations(path: Path, photo: Path | None, photo_size: tuple[int, int]) -> GroundTruth:
    document = _parse(path)
    return _labelme(document, photo_size) if isinstance(document, _LabelMe) else _coco(document, photo)


def annotated_names(path: Path) -> list[str] | None:
    """The file names that a COCO file covers; None for a LabelMe file, which goes by its own."""
    document = _parse(path)
    return [PureWindowsPath(image.file_name).name for image in document.images] if isinstance(document, _Coco) else None
