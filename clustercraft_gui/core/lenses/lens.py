"""What every lens but colour does: describe the pixels, fit three axes, and draw the picture on them."""

from collections.abc import Sequence
from typing import Protocol

from ..model.axes import Axes
from ..model.picture import Picture
from ..model.settings import Lens
from ..runtime.arrays import Pixels
from .band_axes import band_axes
from .content import content_axes
from .fitting import Sample
from .texture import texture_axes

_AXES = {"texture": texture_axes, "content": content_axes, "bands": band_axes}


class Features(Protocol):
    """One picture, as a lens describes it."""

    @property
    def sample(self) -> Sample: ...

    def through(self, axes: Axes) -> Pixels:
        """The lens's picture: each pixel's three coordinates. Those of pixels that do not count mean nothing."""


def fit_axes(lens: Lens, samples: Sequence[Sample]) -> Axes:
    """The three axes that best show the images of these samples."""
    return _AXES[lens](samples)


def default_lens(picture: Picture) -> Lens:
    """Colour, unless that would leave bands out."""
    return "bands" if picture.bands and len(picture.bands.numbers) > 3 else "colour"
