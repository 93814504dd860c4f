"""Works out which values of deep data become 0 and 255."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.model.recipe import Levels
from ...core.runtime.arrays import Flags
from ...core.runtime.parallel import in_parallel, strips

_BIT_DEPTHS = (8, 10, 12, 14, 16)
_SAMPLED_PIXELS = 1 << 16
MOST_ODD = 0.01  # of the pixels
# Resampling and calibration push values a little past their nominal range.
OVERSHOOT = 0.02
# Floats that reach past this are grey levels, not reflectances or ratios that exceed 1.
_DIMMEST_GREY_LEVELS = 16


def _sample(values: NDArray[Any], valid: Flags | None) -> NDArray[Any]:
    """(channels, pixels), from an even grid. In this order NumPy compares the channels ten times faster."""
    count = values.shape[0] * values.shape[1] if valid is None else np.count_nonzero(valid)
    step = max(1, math.isqrt(count // _SAMPLED_PIXELS))
    sample = values[::step, ::step]
    if valid is not None:
        sample = sample[valid[::step, ::step]] if valid[::step, ::step].any() else values[valid]
    return np.ascontiguousarray(np.moveaxis(sample, -1, 0)).reshape(values.shape[2], -1)


def _solid_extreme(values: NDArray[Any], valid: Flags | None, start: Any, highest: bool) -> float:
    """The furthest value from `start` that a whole patch of 3 × 3 pixels reaches."""
    outer, inner = (np.maximum, np.minimum) if highest else (np.minimum, np.maximum)

    def of_strip(rows: slice) -> float:
        rows = slice(rows.start, rows.stop + 2)
        part = values[rows] if valid is None else np.where(valid[rows, :, None], values[rows], start)
        part = inner(inner(part[:-2], part[1:-1]), part[2:])
        part = inner(inner(part[:, :-2], part[:, 1:-1]), part[:, 2:])
        return float(outer.reduce(part, axis=None, initial=start))

    return float(outer.reduce(in_parallel(of_strip, strips(values.shape))))


def _usual_levels(low: float, high: float, floats: bool, whole: bool) -> Levels | None:
    candidates = [Levels(0.0, 1.0)] if floats else []
    if whole:
        candidates += map(Levels.of_bits, _BIT_DEPTHS)
    elif high > _DIMMEST_GREY_LEVELS:
        candidates.append(Levels.of_bits(8))
    for levels in candidates:
        reach = levels.white if high > _DIMMEST_GREY_LEVELS and levels.white == 255 else min(high, levels.white)
        if low >= -OVERSHOOT * reach and high <= levels.white * (1 + OVERSHOOT * floats):
            return levels
    return None


def find_levels(values: NDArray[Any], valid: Flags | None) -> Levels:
    """The smallest usual range that holds the (height, width, channels) values, or else their own range.

    Hot and dead pixels are passed over. A small bright object is not, since it is solid.
    """
    sample = _sample(values, valid)
    count = sample.shape[1]
    few, several = max(min(count // 100, 16), count // 1000), int(count * MOST_ODD)
    lows = np.partition(sample.min(axis=0), [few, several])[[few, several]]
    highs = np.partition(sample.max(axis=0), [-1 - several, -1 - few])[[-1 - few, -1 - several]]
    # A few pixels are odd wherever they lie. More, such as a hot column, only if they lie far out.
    span = float(highs[1]) - float(lows[1])
    lowest = lows[0] if float(lows[1]) - float(lows[0]) <= span else lows[1]
    highest = highs[0] if float(highs[0]) - float(highs[1]) <= span else highs[1]
    floats = values.dtype.kind == "f"
    whole = not floats or int(np.count_nonzero((sample != sample.round()).any(axis=0))) <= few
    usual = _usual_levels(float(lowest), float(highest), floats, whole)
    if usual and valid is None and usual.black <= values.min() and values.max() <= usual.white:
        return usual  # no pixel is odd, so there are no patches to look for
    low, high = _solid_extreme(values, valid, lowest, False), _solid_extreme(values, valid, highest, True)
    if low == high:  # all else is flat, so the odd pixels are the picture
        low, high = float(sample.min()), float(sample.max())
    return _usual_levels(low, high, floats, whole) or Levels(low if low < high else low - abs(low) - 1, high)


def fitted(given: Levels | None, values: NDArray[Any], valid: Flags | None) -> Levels:
    """The given levels, or else the data's own. Floats from 0 to 1 keep theirs in a set of 10 bits or more."""
    if given and (given.chosen or given.white < 1023 or values.dtype.kind != "f"):
        return given
    own = find_levels(values, valid)
    return own if not given or (own == Levels(0.0, 1.0) and given in map(Levels.of_bits, _BIT_DEPTHS)) else given


def widest(levels: Iterable[Levels | None]) -> Levels | None:
    """One scale that holds every image of a set."""
    known = [each for each in levels if each]
    return Levels(min(each.black for each in known), max(each.white for each in known)) if known else None


def describe(levels: Levels) -> str:
    bits = math.log2(levels.white + 1) if levels.white > 0 else 0
    if levels.black == 0 and bits > 1 and bits == int(bits):
        return f"read as {int(bits)}-bit (white level {levels.white:.0f})"
    return f"values scaled from {levels.black:.6g} to {levels.white:.6g}"


def clipped_share(values: NDArray[Any], valid: Flags | None, levels: Levels) -> float:
    """The share of the pixels that have a channel outside the levels."""
    sample, slack = _sample(values, valid).astype(np.float64), OVERSHOOT * (levels.white - levels.black)
    return float(((sample < levels.black - slack) | (sample > levels.white + slack)).any(axis=0).mean())
