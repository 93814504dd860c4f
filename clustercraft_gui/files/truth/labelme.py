"""Rasterises LabelMe annotations."""

import io
import math
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from ...core.model.region import check_points
from ...core.runtime.errors import FileError
from ...core.runtime.progress import checkpoint
from ...core.scoring.ground_truth import GroundTruth
from ..images.decoded import check_size
from ..images.decoders import decode
from .labels import Side, numbered_labels

_LINE_WIDTH, _POINT_RADIUS = 10, 5  # as LabelMe draws them


class _Shape(msgspec.Struct):
    label: str
    points: list[tuple[float, float]]
    shape_type: str | None = None
    mask: bytes | None = None
    group_id: Any = None  # the same for the shapes of one object


class LabelMe(msgspec.Struct, rename="camel"):
    shapes: list[_Shape]
    image_width: Side | None = None
    image_height: Side | None = None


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


def _drawn(shapes: list[_Shape], numbers: list[int], mode: str, size: tuple[int, int]) -> NDArray[Any]:
    canvas = Image.new(mode, size)
    for shape, number in zip(shapes, numbers, strict=True):
        checkpoint()
        if shape.points:
            _draw(canvas, shape, number)
    return np.asarray(canvas)


def _objects(shapes: list[_Shape]) -> list[int]:
    """The number of each shape's object."""
    groups: dict[tuple[str, str], int] = {}
    return [
        number if shape.group_id is None else groups.setdefault((shape.label, str(shape.group_id)), number)
        for number, shape in enumerate(shapes, 1)
    ]


def rasterise(document: LabelMe, photo_size: tuple[int, int]) -> GroundTruth:
    size = document.image_width or photo_size[0], document.image_height or photo_size[1]
    check_size(*size)
    numbers, values = numbered_labels(shape.label for shape in document.shapes)
    raster = _drawn(document.shapes, [numbers[shape.label] for shape in document.shapes], "L", size)
    return GroundTruth(raster, values, numbers=lambda: _drawn(document.shapes, _objects(document.shapes), "I", size))
