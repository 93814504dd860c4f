"""The colours that clusters are drawn in."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ..lenses.colour import coordinates, to_space
from ..model.colours import Colour, distinct_colour, to_hex, to_rgb
from ..runtime.arrays import Floats, Points

_CLASSIC = ("#008000", "#0000ff", "#e6261f", "#ffd000", "#00c8d7", "#c837c8", "#ff8c1a", "#f5f5f5", "#7a4a1e")
# Okabe and Ito's set, then Paul Tol's muted one.
_COLOUR_BLIND = (
    *("#0072b2", "#e69f00", "#009e73", "#f0e442", "#cc79a7", "#56b4e9", "#d55e00", "#000000"),
    *("#332288", "#dddddd", "#882255", "#44aa99", "#999933", "#aa4499", "#117733", "#ddcc77"),
)
_VIRIDIS = ("#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725")
_DARK = 30  # below this lightness, a screen shows little of a hue
_ALIKE = 0.7  # of a clear difference
_CLEAR_DIFFERENCE, _FEW = 25, 8  # in Lab; and up to how many clusters all of it is kept


def _ramp(position: float) -> Colour:
    stop, past = divmod(position * (len(_VIRIDIS) - 1), 1)
    ends = to_rgb(_VIRIDIS[int(stop)]), to_rgb(_VIRIDIS[min(int(stop) + 1, len(_VIRIDIS) - 1)])
    return to_hex(low + (high - low) * past for low, high in zip(*ends, strict=True))


def palette_colours(palette: str, own: Sequence[Colour]) -> list[Colour]:
    """A colour for each cluster, given the clusters' own."""
    if palette == "own":
        return list(own)
    if palette == "sequential":
        return [_ramp(label / max(1, len(own) - 1)) for label in range(len(own))]
    first = _CLASSIC if palette == "classic" else _COLOUR_BLIND
    return [distinct_colour(label, first) for label in range(len(own))]


@cache
def _spare_colours() -> tuple[list[Colour], Points]:
    """An even grid of colours, and their Lab coordinates."""
    channels = np.indices((12, 12, 12), np.uint8).reshape(3, -1) * np.uint8(23)
    return [to_hex(rgb) for rgb in channels.T.tolist()], to_space(channels, "lab")


def told_apart(colours: Sequence[Colour]) -> list[Colour]:
    """A colour that looks like an earlier one is replaced by the nearest that does not."""
    gap = _CLEAR_DIFFERENCE * min(1, (_FEW / len(colours)) ** 0.4)  # many colours cannot all be far apart
    names, spare = _spare_colours()
    lab = coordinates(colours, "lab").T.astype(np.float32)
    lab[1:] *= (lab[0] / _DARK).clip(0, 1)
    drawn, is_free = list(colours), spare[0] > _DARK

    def distances(points: Points, label: int) -> Floats:
        return np.asarray(np.sqrt(((points - lab[:, label, None]) ** 2).sum(axis=0)))

    for label in range(len(colours)):
        if (distances(lab[:, :label], label) < _ALIKE * gap).any() and is_free.any():
            nearest = int(np.where(is_free, distances(spare, label), np.inf).argmin())
            drawn[label], lab[:, label] = names[nearest], spare[:, nearest]
        is_free &= distances(spare, label) >= gap
    return drawn
