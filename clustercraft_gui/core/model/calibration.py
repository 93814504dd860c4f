"""Turns pixels into real area, by the user's scale or by the file's own calibration."""

import math
from dataclasses import dataclass, replace
from typing import Any

from ..runtime.errors import require

_METRES = {
    "Å": 1e-10,
    "nm": 1e-9,
    "µm": 1e-6,
    "mm": 1e-3,
    "cm": 1e-2,
    "m": 1.0,
    "km": 1e3,
    "in": 0.0254,
    "ft": 0.3048,
    "US ft": 1200 / 3937,
}
_SPELLINGS = {
    "µm": ("um", "\N{GREEK SMALL LETTER MU}m", "micron", "micrometer", "micrometre"),
    "nm": ("nanometer", "nanometre"),
    "mm": ("millimeter", "millimetre"),
    "cm": ("centimeter", "centimetre"),
    "m": ("meter", "metre"),
    "in": ("inch", "inche"),
}
_LONGEST = 1e9
_TOLERANCE = 0.02
_CONTRADICTION = "the scale and the file's calibration disagree; clear the scale to use the file's"


def known_unit(text: str) -> str | None:
    """The usual symbol of a unit of length, however it is spelled."""
    word = text.strip().lower().removesuffix("s")
    if text in _METRES:
        return text
    if word in _METRES:
        return word
    return next((unit for unit, spellings in _SPELLINGS.items() if word in spellings), None)


def area_factor(unit: str, target: str) -> float:
    """How many of `target` squared make one of `unit` squared."""
    return (_METRES[unit] / _METRES[target]) ** 2


@dataclass(frozen=True)
class PixelSize:
    width: float
    height: float
    unit: str

    def __post_init__(self) -> None:
        require(self.unit in _METRES, f"A pixel's unit must be one of {', '.join(_METRES)}.")
        require(0 < self.width < math.inf and 0 < self.height < math.inf, "A pixel needs a size above zero.")

    def in_unit(self, unit: str) -> PixelSize:
        factor = _METRES[self.unit] / _METRES[unit]
        return PixelSize(self.width * factor, self.height * factor, unit)

    def turned(self) -> PixelSize:
        return PixelSize(self.height, self.width, self.unit)

    @property
    def area(self) -> float:
        return self.width * self.height


@dataclass(frozen=True)
class Calibration:
    """What a file says of the real size of its pixels."""

    pixel_size: PixelSize | None = None
    geo_tags: tuple[tuple[int, int, int, Any], ...] = ()  # code, type, count and value, to be copied into exports
    note: str = ""  # why a map gives no pixel size


@dataclass(frozen=True)
class Extent:
    """An image's size in pixels, and what its file says of their real size."""

    width: int
    height: int
    dpi: tuple[float, float] | None = None
    pixel_size: PixelSize | None = None

    def __post_init__(self) -> None:
        require(
            all(0 < value < _LONGEST for value in (self.width, self.height, *(self.dpi or ()))),
            "An image's size and DPI must be above zero.",
        )

    @property
    def sides(self) -> list[int]:
        """Short, then long: turning a photo changes nothing."""
        return sorted((self.width, self.height))

    @property
    def mean_dpi(self) -> float | None:
        return math.sqrt(self.dpi[0] * self.dpi[1]) if self.dpi else None


@dataclass(frozen=True)
class Scale:
    """A line of `pixels` is really `length` units long."""

    pixels: float
    length: float
    unit: str
    set_on: Extent | None = None  # None holds for any image
    typed: bool = False  # as the length of a pixel, which no image's size or DPI changes

    def __post_init__(self) -> None:
        require(
            all(1 / _LONGEST <= value < _LONGEST for value in (self.pixels, self.length)),
            "A scale needs lengths above zero.",
        )

    def bound_to(self, extent: Extent) -> Scale:
        return self if self.set_on or self.typed else replace(self, set_on=extent)

    @classmethod
    def of_pixel(cls, length: float, unit: str) -> Scale:
        return cls(1.0, length, known_unit(unit) or unit, typed=True)

    def __str__(self) -> str:
        return f"{'a pixel is' if self.pixels == 1 else f'{self.pixels:.1f} pixels are'} {self.length:g} {self.unit}"


@dataclass(frozen=True)
class Sizing:
    """What one pixel of an image measures."""

    unit: str | None = None
    pixel_area: float | None = None  # in the unit, squared
    doubt: str = ""
    aspect: float = 1.0  # a pixel's width over its height

    @property
    def pixel_width(self) -> float | None:
        return None if self.pixel_area is None else math.sqrt(self.pixel_area * self.aspect)

    def area(self, pixels: int) -> float | None:
        return None if self.pixel_area is None else pixels * self.pixel_area


def _is_near(value: float, other: float) -> bool:
    return abs(value - other) <= _TOLERANCE * other


def _is_enlargement(image: Extent, original: Extent, factor: float) -> bool:
    pairs = zip(image.sides, original.sides, strict=True)
    return all(abs(side - factor * old) <= max(1, factor, _TOLERANCE * side) for side, old in pairs)


def _is_cropped_scan(scale: Scale, image: Extent, original: Extent) -> bool:
    """The scale bears the DPI out, and the image has that DPI but another shape, so it was not resized."""
    unit = known_unit(scale.unit)
    if not (unit and image.mean_dpi and original.mean_dpi and _is_near(image.mean_dpi, original.mean_dpi)):
        return False
    true_dpi = scale.pixels / (scale.length * _METRES[unit] / _METRES["in"])
    resized = _is_enlargement(image, original, image.sides[1] / original.sides[1])
    return _is_near(true_dpi, original.mean_dpi) and not resized


def _contradicts(scale: Scale, size: PixelSize) -> bool:
    unit = known_unit(scale.unit)
    return unit is not None and abs(math.sqrt(size.in_unit(unit).area) * scale.pixels / scale.length - 1) > 0.1


def sizing(scale: Scale | None, image: Extent) -> Sizing:
    """The user's scale where there is one, and else the file's calibration."""
    own = image.pixel_size
    if scale is None:
        return Sizing(own.unit, own.area, aspect=own.width / own.height) if own else Sizing()
    area, original = (scale.length / scale.pixels) ** 2, scale.set_on
    if original is None:
        return Sizing(scale.unit, area, _CONTRADICTION if scale.typed and own and _contradicts(scale, own) else "")
    if own and original.pixel_size:
        ratio = own.in_unit(original.pixel_size.unit).area / original.pixel_size.area
        # Where the user has overruled one file's calibration, another's cannot simply be believed.
        unsure = not _is_near(ratio, 1) and _contradicts(scale, original.pixel_size)
        return Sizing(scale.unit, area * ratio, _CONTRADICTION if unsure else "")
    dpi, old_dpi = image.mean_dpi, original.mean_dpi
    if image.sides == original.sides:
        if own and _contradicts(scale, own):
            return Sizing(scale.unit, area, _CONTRADICTION)
        if dpi and old_dpi and not _is_near(dpi, old_dpi):
            return Sizing(scale.unit, area, f"the scale was set at {old_dpi:.0f} dpi, but this image has {dpi:.0f}")
        return Sizing(scale.unit, area)
    if dpi and old_dpi and not _is_near(dpi, old_dpi) and _is_enlargement(image, original, dpi / old_dpi):
        return Sizing(scale.unit, area * (old_dpi / dpi) ** 2)
    if _is_cropped_scan(scale, image, original):
        return Sizing(scale.unit, area)
    sizes = f"{original.width} × {original.height} pixels, but this image is {image.width} × {image.height}"
    return Sizing(scale.unit, None, f"no area: the scale was set on {sizes}")
