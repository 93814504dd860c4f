"""The ways of showing a result."""

from dataclasses import dataclass

from ..runtime.errors import require

STYLES = {
    "flat": "Flat",
    "overlay": "Overlay",
    "outlines": "Outlines",
    "wipe": "Wipe",
    "errors": "Errors",
    "lens": "Lens",
    "unsure": "Unsure",
}
NARROWEST_FIGURE, WIDEST_FIGURE = 60, 1000


@dataclass(frozen=True)
class View:
    style: str = "flat"
    opacity: float = 0.6
    wipe: float = 0.5  # where the result begins, as a fraction of the width
    highlight: frozenset[int] = frozenset()  # clusters; the others are dimmed
    assigning: bool = False  # class 0 lets the photo through, so that there is something to click
    figure_width: float = 170.0  # mm

    def __post_init__(self) -> None:
        require(self.style in STYLES, f"The view must be one of {', '.join(STYLES)}.")
        require(0 <= self.opacity <= 1, "The opacity must be from 0 to 1.")
        require(
            NARROWEST_FIGURE <= self.figure_width <= WIDEST_FIGURE,
            f"A figure's width must be from {NARROWEST_FIGURE} to {WIDEST_FIGURE} mm.",
        )

    def for_export(self) -> View:
        """Without the marks of editing."""
        return View(self.style, self.opacity, self.wipe, figure_width=self.figure_width)
