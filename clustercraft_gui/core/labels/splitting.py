"""Splits touching objects at their notches and necks, by a watershed of the distance to the outside."""

import numpy as np

from ..runtime.arrays import Counts, CountsOut, Flags, Floats, Ids, Points, Raster
from ..runtime.jit import kernel
from ..runtime.progress import checkpoint
from .notches import cut_at_notches
from .pieces import connected, main_partners, overlaps

_NECK = 0.85  # a neck is narrower than this share of the thinner side
_RAGGED = 0.5  # pixels of distance that an uneven outline can account for
_BUMP = 0.33  # a side that is thinner than this share of the other is a bump on it
_BLUR = 1.0  # pixels
_CONVEX = 0.85  # a highlight fills this much of its convex hull
_THREE_SIDED = 0.72  # and less of the smallest triangle around it; an ellipse fills 0.6
_PLAIN_AREA, _PLAIN_LENGTH = 0.94, 1.25  # of a plain outline, over those of its hull
_PLAIN_COVER = 0.7  # the least of its outline that a piece with markings fills
_PINHOLE = 3  # pixels


def _without_highlights(flags: Flags) -> Raster:
    """A rounded hole is a highlight or a flaw. One with hollow sides, or with three, is a gap between objects."""
    import cv2

    outside = np.pad(~flags, 1, constant_values=True).view(np.uint8)
    _, holes, boxes, _ = cv2.connectedComponentsWithStats(outside, connectivity=4)
    is_filled = boxes[:, cv2.CC_STAT_AREA] <= _PINHOLE
    is_filled[0] = True  # the class itself
    for hole in np.flatnonzero(~is_filled):
        left, top, width, height, _ = boxes[hole].tolist()
        if left:  # or else it is the surroundings
            checkpoint()
            inside = (holes[top : top + height, left : left + width] == hole).view(np.uint8)
            outline, *islands = cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
            hull, area = cv2.convexHull(outline), cv2.contourArea(outline)
            if not islands and area > _CONVEX * cv2.contourArea(hull):
                is_filled[hole] = area < _THREE_SIDED * cv2.minEnclosingTriangle(hull.astype(np.float32))[0]
    return np.asarray(is_filled[np.asarray(holes[1:-1, 1:-1], np.int32)].view(np.uint8))


def _fill_plain_pieces(solid: Raster) -> None:
    """A clump has a scalloped outline. The holes in a piece with a plain one are markings, as on a coin."""
    import cv2

    outlines, families = cv2.findContours(solid, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for place in np.flatnonzero(families[0, :, 2] >= 0).tolist():  # those with holes
        checkpoint()
        outline, hull = outlines[place], cv2.convexHull(outlines[place])
        left, top, width, height = cv2.boundingRect(hull)
        is_whole = left > 0 and top > 0 and left + width < solid.shape[1] and top + height < solid.shape[0]
        is_convex = cv2.contourArea(outline) > _PLAIN_AREA * cv2.contourArea(hull)
        if is_whole and is_convex and cv2.arcLength(outline, True) < _PLAIN_LENGTH * cv2.arcLength(hull, True):
            box, filled = solid[top : top + height, left : left + width], np.zeros((height, width), np.uint8)
            cv2.fillPoly(filled, [outline], (1,), offset=(-left, -top))
            # The rim of a dish is plain too.
            if np.count_nonzero(box & filled) > _PLAIN_COVER * np.count_nonzero(filled):
                box |= filled


def _distance(solid: Raster) -> Points:
    import cv2

    return np.asarray(cv2.distanceTransform(solid, cv2.DIST_L2, cv2.DIST_MASK_PRECISE), np.float32)


def _flooded(depth: Points, inside: Flags) -> Ids:
    """The basin of each peak of `depth`. All arrays have a margin, which OpenCV keeps for itself."""
    import cv2

    square = np.ones((3, 3), np.uint8)
    basins = connected(inside & (depth >= cv2.dilate(depth, square)))
    peaks = np.flatnonzero(basins)
    pieces, piece_of = connected(inside), np.zeros(basins.max() + 2, np.int32)
    piece_of[basins.ravel()[peaks]] = pieces.ravel()[peaks]
    basins[cv2.dilate(inside.view(np.uint8), square) == 0] = len(piece_of) - 1
    # OpenCV floods by the difference between neighbours. On a chequerboard of zeros, that is the height itself.
    heights = 255 - cv2.convertScaleAbs(cv2.sqrt(depth), alpha=255 / float(depth.max()) ** 0.5)
    heights[::2, ::2] = heights[1::2, 1::2] = 0
    checkpoint()
    cv2.watershed(cv2.merge([heights] * 3), basins)
    basins *= piece_of[basins] == pieces  # its dividing lines are -1, and it may leak across a narrow gap
    basins *= inside
    flat, waiting, width = basins.ravel(), np.flatnonzero(inside & (basins == 0)), basins.shape[1]
    around = np.array([-width - 1, -width, -width + 1, -1, 1, width - 1, width, width + 1])
    while len(waiting):
        checkpoint()
        flat[waiting] = flat[waiting[:, None] + around].max(axis=1)
        waiting = waiting[flat[waiting] == 0]
    return basins


def _necks(basins: Ids, depth: Points) -> tuple[Counts, Counts, Floats]:
    """Each place where two basins meet, and the depth there; the deepest first."""
    flat, depths, width = basins.ravel(), depth.ravel(), basins.shape[1]
    ends = []
    for step in (1, width - 1, width, width + 1):
        places = np.flatnonzero(flat[:-step] != flat[step:])
        places = places[(flat[places] > 0) & (flat[places + step] > 0)]
        ends.append(np.stack([places, places + step]))
    near, far = np.concatenate(ends, axis=1)
    levels = np.minimum(depths[near], depths[far])
    order = np.argsort(-levels, kind="stable")
    return flat[near[order]].astype(np.int64), flat[far[order]].astype(np.int64), levels[order]


@kernel
def _root(owners: CountsOut, basin: int) -> int:
    while owners[basin] != basin:
        owners[basin] = owners[owners[basin]]
        basin = owners[basin]
    return basin


@kernel
def _join(near: Counts, far: Counts, levels: Floats, peaks: Floats, owners: CountsOut) -> None:
    """Joins the basins that no real neck parts. Each group goes by its highest peak."""
    for index in range(len(levels)):
        low, high = _root(owners, near[index]), _root(owners, far[index])
        if peaks[low] > peaks[high]:
            low, high = high, low
        if levels[index] + _RAGGED > _NECK * peaks[low] or peaks[low] < _BUMP * peaks[high]:
            owners[low] = high
    for basin in range(len(owners)):
        owners[basin] = _root(owners, basin)


def _with_islands_apart(ids: Ids, pieces: Ids) -> Ids:
    """A piece that lies in another's marking stays an object: splitting must never lower a count."""
    largest = main_partners(*overlaps(ids, pieces), int(ids.max()) + 1).astype(np.int32)
    return np.where(largest[ids] == pieces, ids, pieces + np.int32(len(largest) - 1))


def split(flags: Flags) -> Ids:
    """Numbers the objects. Every pixel of `flags` goes to one, so their areas add up as before."""
    import cv2

    if flags.all() or not flags.any():
        return flags.astype(np.int32)
    solid = _without_highlights(flags)
    _fill_plain_pieces(solid)
    if solid.all():
        return connected(flags)
    inside = np.pad(solid, 1).view(np.bool_)
    cut_at_notches(solid, connected(solid.view(np.bool_)), _distance(solid))
    depth = np.pad(np.asarray(cv2.GaussianBlur(_distance(solid), (0, 0), _BLUR), np.float32), 1)
    depth *= inside
    basins = _flooded(depth, inside)
    peaks, owners = np.zeros(basins.max() + 1, np.float32), np.arange(basins.max() + 1, dtype=np.int64)
    np.maximum.at(peaks, basins.ravel(), depth.ravel())
    _join(*_necks(basins, depth), peaks, owners)
    return _with_islands_apart(owners.astype(np.int32)[basins[1:-1, 1:-1] * flags], connected(flags))
