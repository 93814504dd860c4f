"""The real size of a pixel, as microscopes and maps record it in a TIFF."""

import html
import math
import re
from typing import Any

from ...core.model.calibration import Calibration, PixelSize, area_factor, known_unit

_GEO_TAGS = (33550, 33922, 34264, 34735, 34736, 34737)
_PROJECTED, _GEOGRAPHIC = 1, 2
_MAP_UNITS = {9001: "m", 9002: "ft", 9003: "US ft", 9036: "km"}
_MERCATOR, _MERCATOR_PROJECTION = (3857, 3785, 3395, 3832, 3994, 900913, 102100, 102113), 7
# Newer files leave the unit to their EPSG code. These are in metres: the UTM zones, and widely used national grids.
_UTM_ZONES = ((32601, 32660), (32701, 32760), (25828, 25838), (26901, 26923), (28348, 28358), (7846, 7859))
_METRIC_GRIDS = (2056, 2154, 2180, 2193, 3005, 3006, 3035, 3067, 3577, 5070, 6933, 21781, 27700, 28992, 31370)
# No scanner resolves this much. Below it, a resolution may well be a program's default.
_MICROSCOPE_DPI = 15_000


def _pixel_size(width: float, height: float, unit: str | None) -> PixelSize | None:
    sane = all(math.isfinite(side) and side > 0 for side in (width, height))
    return PixelSize(float(width), float(height), unit) if unit and sane else None


def _of_ome(description: str) -> PixelSize | None:
    pixels = re.search(r"<(?:\w+:)?Pixels\b[^>]*>", description)
    fields = dict(re.findall(r"""(\w+)=["']([^"']*)""", pixels[0] if pixels else ""))
    sides = []
    for axis in ("X", "Y" if "PhysicalSizeY" in fields else "X"):
        length = float(fields.get(f"PhysicalSize{axis}", 0))
        side = _pixel_size(length, length, known_unit(html.unescape(fields.get(f"PhysicalSize{axis}Unit", "µm"))))
        if side is None:
            return None
        sides.append(side)
    return PixelSize(sides[0].width, sides[1].in_unit(sides[0].unit).height, sides[0].unit)


def _of_imagej(metadata: dict[str, Any], page: Any) -> PixelSize | None:
    texts = str(metadata.get("unit", "")), str(metadata.get("yunit", metadata.get("unit", "")))
    unit, down_unit = (known_unit(text.replace("\\u00B5", "µ").replace("\\u00C5", "Å")) for text in texts)
    across, down = page.resolution
    if unit and down_unit:
        down /= math.sqrt(area_factor(down_unit, unit))
    # ImageJ passes on any photo's DPI as a calibration in inches.
    return _pixel_size(1 / across, 1 / down, unit) if unit != "in" else None


def _of_map(keys: dict[str, Any]) -> tuple[PixelSize | None, str]:
    model, system = keys.get("GTModelTypeGeoKey"), keys.get("ProjectedCSTypeGeoKey")
    if model == _GEOGRAPHIC:
        return None, "the map is in degrees, so it gives no area; reproject it, or set a scale"
    if system in _MERCATOR or keys.get("ProjCoordTransGeoKey") == _MERCATOR_PROJECTION:
        return None, "Mercator maps enlarge areas, so this one gives none; reproject it, or set a scale"
    metric = system in _METRIC_GRIDS or any(first <= (system or 0) <= last for first, last in _UTM_ZONES)
    unit = _MAP_UNITS.get(keys.get("ProjLinearUnitsGeoKey", 9001 if metric else 0))
    if model != _PROJECTED or unit is None:
        return None, "the map names no unit of length, so it gives no area; set a scale"
    if "ModelPixelScale" in keys:
        return _pixel_size(abs(keys["ModelPixelScale"][0]), abs(keys["ModelPixelScale"][1]), unit), ""
    if "ModelTransformation" in keys:
        (a, b, *_), (c, d, *_) = keys["ModelTransformation"][:2]
        return _pixel_size(math.hypot(a, c), abs(a * d - b * c) / math.hypot(a, c), unit), ""
    return None, ""


def read_calibration(tiff: Any, page: Any, dpi: tuple[float, float] | None) -> Calibration:
    tags = [page.tags[code] for code in _GEO_TAGS if code in page.tags]
    geo_tags = tuple((tag.code, int(tag.dtype), tag.count, tag.value) for tag in tags)
    size, note = None, ""
    try:
        if geo_tags:
            size, note = _of_map(page.geotiff_tags or {})
        elif tiff.is_ome:
            size = _of_ome(tiff.ome_metadata)
        elif tiff.is_imagej:
            size = _of_imagej(tiff.imagej_metadata, page)
    except ValueError, TypeError, LookupError, ZeroDivisionError:
        note = "the file's calibration is unusable, so it gives no area"
    if size is None and dpi and min(dpi) > _MICROSCOPE_DPI:
        size = _pixel_size(25_400 / dpi[0], 25_400 / dpi[1], "µm")
    return Calibration(size, geo_tags, note)
