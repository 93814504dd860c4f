"""An image as upright 8-bit sRGB, with what is known of its file."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from ..runtime.arrays import Flags, Pixels
from .calibration import Calibration, Extent
from .recipe import Levels
from .text import shown


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: Pixels  # (height, width, 3)
    opaque: Flags | None = None  # None where every pixel counts
    notes: tuple[str, ...] = ()
    dpi: tuple[float, float] | None = None
    calibration: Calibration = field(default_factory=Calibration)
    orientation: int = 1
    path: Path | None = None
    deep: "DeepData | None" = None
    levels: Levels | None = None  # how they were scaled
    levels_given: bool = False  # rather than found from these values
    clipped: float = 0.0  # the share of pixels outside the levels

    @property
    def width(self) -> int:
        return int(self.pixels.shape[1])

    @property
    def height(self) -> int:
        return int(self.pixels.shape[0])

    @property
    def name(self) -> str:
        return shown(self.path) if self.path else "Pasted image"

    @property
    def extent(self) -> Extent:
        return Extent(self.width, self.height, self.dpi, self.calibration.pixel_size)

    def with_levels(self, levels: Levels | None) -> "Picture":
        """Deep data under other levels or, with None, under its own."""
        if self.deep is None or levels == self.levels or (levels is None and not self.levels_given):
            return self
        return replace(self.deep.scaled(levels), path=self.path)


class DeepData(Protocol):
    """The full values of an image with more than 8 bits."""

    def scaled(self, levels: Levels | None) -> Picture: ...
