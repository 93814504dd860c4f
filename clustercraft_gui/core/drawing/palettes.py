"""The colours that clusters are drawn in."""

from collections.abc import Sequence

from ..model.colours import Colour, distinct_colour, to_hex, to_rgb

_CLASSIC = ("#008000", "#0000ff", "#e6261f", "#ffd000", "#00c8d7", "#c837c8", "#ff8c1a", "#f5f5f5", "#7a4a1e")
# Okabe and Ito's set, then Paul Tol's muted one.
_COLOUR_BLIND = (
    *("#0072b2", "#e69f00", "#009e73", "#f0e442", "#cc79a7", "#56b4e9", "#d55e00", "#000000"),
    *("#332288", "#dddddd", "#882255", "#44aa99", "#999933", "#aa4499", "#117733", "#ddcc77"),
)
_VIRIDIS = ("#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725")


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
