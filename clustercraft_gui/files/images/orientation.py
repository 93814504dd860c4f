"""The eight Exif orientations."""

from typing import Any

from numpy.typing import NDArray

# Orientation: (swap the axes, then reverse the rows, then reverse the columns)
_STEPS = {
    2: (False, False, True),
    3: (False, True, True),
    4: (False, True, False),
    5: (True, False, False),
    6: (True, False, True),
    7: (True, True, True),
    8: (True, True, False),
}


def is_turned(orientation: int) -> bool:
    return orientation in _STEPS


def swaps_axes(orientation: int) -> bool:
    return is_turned(orientation) and _STEPS[orientation][0]


def describe(orientation: int) -> str:
    return "rotated" if orientation in (3, 6, 8) else "mirrored"


def upright(stored: NDArray[Any], orientation: int) -> NDArray[Any]:
    """A view of stored pixels as they are displayed."""
    swap, rows, columns = _STEPS.get(orientation, (False, False, False))
    return (stored.swapaxes(0, 1) if swap else stored)[:: -1 if rows else 1, :: -1 if columns else 1]


def as_stored(displayed: NDArray[Any], orientation: int) -> NDArray[Any]:
    """The inverse of `upright`."""
    return upright(displayed, {6: 8, 8: 6}.get(orientation, orientation))
