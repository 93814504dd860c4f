"""An image as upright 8-bit sRGB, with what is known of its file."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from ..runtime.arrays import Flags, Pixels
from .bands import Bands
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
    bands: Bands | None = None
    original: Original | None = None  # kept for deep data and for bands
    levels: Levels | None = None  # how deep data was scaled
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

    @property
    def is_deep(self) -> bool:
        return self.levels is not None

    def developed(self, levels: Levels | None, shown_bands: tuple[int, ...] | None = None) -> Picture:
        """The picture under other levels, or showing other bands. With None it has its own."""
        same_levels = not self.is_deep or levels == self.levels or (levels is None and not self.levels_given)
        if self.original is None or (same_levels and not (shown_bands and self.bands)):
            return self
        return replace(self.original.developed(levels, shown_bands), path=self.path)


class Original(Protocol):
    """The full values of an image that has more than three times 8 bits."""

    def developed(self, levels: Levels | None, shown_bands: tuple[int, ...] | None) -> Picture: ...
