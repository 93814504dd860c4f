"""Cuts a clump of objects at the notches in its outline.

Long objects that lie side by side have no neck between them, but a notch at each end of where they touch.
"""

import numpy as np

from ..runtime.arrays import Ids, Matrix, Points, Raster
from ..runtime.progress import checkpoint

_SHARP = 0.8  # radians that an outline turns by at a notch
# These three are shares of a clump's radius, which is that of the largest disc that it holds.
_REACH = 0.33  # the outline is looked at over this much each way
_SPAN = 2.5  # the longest cut from notch to notch
_LONE = 0.4  # the cut from a notch that faces no other
_LEAST_REACH = 3  # pixels; over fewer, every staircase has notches
_FACING = 0.3  # the cosine of the widest angle between a notch and its cut

# The columns of a table of notches.
_TIP, _WAY, _RADIUS, _CLUMP = slice(0, 2), slice(2, 4), 4, 5
_NONE = np.zeros((0, _CLUMP + 1))


def _notches_of(outline: Matrix, radius: float, clump: int) -> Matrix:
    reach = max(_LEAST_REACH, round(_REACH * radius))
    around = np.concatenate([outline[-reach:], outline, outline[:reach]])
    back, ahead = outline - around[: -2 * reach], around[2 * reach :] - outline
    turns = np.arctan2(back[:, 0] * ahead[:, 1] - back[:, 1] * ahead[:, 0], (back * ahead).sum(axis=1))
    sharp = np.flatnonzero((turns > _SHARP) & (turns < np.pi))  # a hair's end turns right back
    if not len(sharp):
        return _NONE
    places, is_taken = [], np.zeros(len(outline), np.bool_)
    for place in sharp[np.argsort(-turns[sharp], kind="stable")].tolist():
        if not is_taken[place]:
            places.append(place)
            is_taken[np.arange(place - reach, place + reach + 1) % len(outline)] = True
    ways = _directions(_directions(back[places]) - _directions(ahead[places]))
    return np.column_stack([outline[places], ways, np.tile((radius, clump), (len(places), 1))])


def _directions(vectors: Matrix) -> Matrix:
    return np.asarray(vectors / np.hypot(*vectors.T).clip(1e-9)[:, None])


def _notches(clumps: Ids, distance: Points) -> Matrix:
    """By clump, and then from left to right."""
    import cv2

    radii = np.zeros(clumps.max() + 1, np.float32)
    np.maximum.at(radii, clumps.ravel(), distance.ravel())
    is_thick = (radii >= _LEAST_REACH) & (np.arange(len(radii)) > 0)
    found = [_NONE]
    for outline in cv2.findContours(is_thick[clumps].view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        checkpoint()
        points = outline.reshape(-1, 2)
        clump = int(clumps[points[0, 1], points[0, 0]])
        if len(points) > 4 * max(_LEAST_REACH, _REACH * radii[clump]):
            found.append(_notches_of(points.astype(np.float64), float(radii[clump]), clump))
    notches = np.concatenate(found)
    return np.asarray(notches[np.lexsort((notches[:, 0], notches[:, _CLUMP]))])


def _facing_pairs(notches: Matrix) -> list[list[int]]:
    """The places of notches that could be cut to each other; short and straight cuts first."""
    pairs, costs, first = [np.zeros((0, 2), np.int64)], [np.zeros(0)], np.arange(len(notches))
    for step in range(1, len(notches)):
        checkpoint()
        first = first[first + step < len(notches)]
        near, far = notches[first], notches[first + step]
        in_reach = (near[:, _CLUMP] == far[:, _CLUMP]) & (far[:, 0] - near[:, 0] <= _SPAN * near[:, _RADIUS])
        first, near, far = first[in_reach], near[in_reach], far[in_reach]
        if not len(first):
            break
        cuts = far[:, _TIP] - near[:, _TIP]
        lengths = np.hypot(*cuts.T)
        facing = (_directions(cuts) * [near[:, _WAY], -far[:, _WAY]]).sum(axis=2)
        fits = (lengths <= _SPAN * near[:, _RADIUS]) & (facing.min(axis=0) > _FACING)
        pairs.append(first[fits, None] + (0, step))
        costs.append(lengths[fits] / facing.mean(axis=0)[fits])
    return list(np.concatenate(pairs)[np.concatenate(costs).argsort(kind="stable")].tolist())


def cut_at_notches(solid: Raster, clumps: Ids, distance: Points) -> None:
    """Draws the cuts into `solid` as zeros. `distance` is each pixel's to the outside."""
    import cv2

    notches, paired = _notches(clumps, distance), set[int]()
    tips = notches[:, _TIP]
    ends = tips + notches[:, _WAY] * _LONE * notches[:, _RADIUS, None]
    for pair in _facing_pairs(notches):
        if paired.isdisjoint(pair):
            paired.update(pair)
            ends[pair] = tips[pair[::-1]]
    cv2.polylines(solid, list(np.stack([tips, ends], axis=1).round().astype(np.int32)), False, (0,))
