"""Two filters that move coarse values up to the edges in a photo, and no further."""

import numpy as np

from ..runtime.arrays import (
    Floats,
    FloatsOut,
    Indices,
    IndicesOut,
    Pixels,
    PixelsOut,
    Planes,
    PlanesOut,
    Points,
    PointsOut,
)
from ..runtime.jit import kernel, unsigned
from ..runtime.parallel import in_parallel, spans

_TILE = 384  # columns that are worked on together, so that they stay in the processor's cache
_ONE = np.float32(1)
# Squared. Values nearer than this to the median count as equally near.
_MEDIAN_SOFTNESS = np.float32(16)
# Squared too: what counts as a small step from one cell to the next, in colour and in value.
_SAME_COLOUR, _STEADY = 64.0, 64.0
# The planes of a grid. Its colours are in the form that `opponents` gives.
_COLOUR, _VALUE, _WEIGHT = 0, 3, 6


@kernel
def opponents(red: np.float32, green: np.float32, blue: np.float32) -> tuple[np.float32, np.float32, np.float32]:
    """Lightness, red against green, and yellow against blue: roughly Lab with less weight on L, at far less cost."""
    lightness = np.float32(0.08) * red + np.float32(0.17) * green + np.float32(0.03) * blue
    return lightness, np.float32(0.4) * (red - green), np.float32(0.2) * (red + green - blue - blue)


@kernel
def _to_opponents(rgb: Planes, result: PlanesOut) -> None:
    for y in range(rgb.shape[1]):
        for x in range(rgb.shape[2]):
            result[0, y, x], result[1, y, x], result[2, y, x] = opponents(rgb[0, y, x], rgb[1, y, x], rgb[2, y, x])


def opponent_planes(rgb: Planes) -> Planes:
    result = np.empty_like(rgb)
    _to_opponents(rgb, result)
    return result


@kernel
def _squared_gap(grid: PlanesOut, first: int, y: int, x: int, other_y: int, other_x: int) -> float:
    """Between two cells, over three planes from the `first`."""
    total = np.float32(0)
    for plane in range(first, first + 3):
        gap = grid[plane, unsigned(y), unsigned(x)] - grid[plane, unsigned(other_y), unsigned(other_x)]
        total += gap * gap
    return float(total)


@kernel
def _weigh_by_steadiness(grid: PlanesOut) -> None:
    """Where the value changes and the colour does not, two regions are blurred together. Such cells count for less."""
    _, height, width = grid.shape
    for y in range(height):
        for x in range(width):
            change, neighbours = 0.0, 1e-3
            for other_y in range(max(0, y - 1), min(height, y + 2)):
                for other_x in range(max(0, x - 1), min(width, x + 2)):
                    likeness = 1 / (1 + _squared_gap(grid, _COLOUR, y, x, other_y, other_x) / _SAME_COLOUR) ** 2
                    if (other_y != y or other_x != x) and not np.isnan(likeness):
                        change += likeness * _squared_gap(grid, _VALUE, y, x, other_y, other_x)
                        neighbours += likeness
            grid[_WEIGHT, y, x] = 1 / (1 + change / neighbours / _STEADY)
    for y in range(height):
        for x in range(width):
            if np.isnan(grid[_COLOUR, y, x] + grid[_VALUE, y, x] + grid[_WEIGHT, y, x]):
                for plane in range(_WEIGHT + 1):
                    grid[plane, y, x] = 0


@kernel
def _nearness(distance: float, radius: int) -> np.float32:
    """A bell that reaches zero at the window's edge, so that no seam shows where the window moves on."""
    return np.float32(max(0.0, 1 - (distance / (radius + 0.5)) ** 2) ** 2)


@kernel
def _reach(first: int, cells_per_pixel: float, cells: int, columns: IndicesOut, nearness: PointsOut) -> None:
    """For each step sideways and each pixel from the `first` on, the column of the grid there and how near it is."""
    radius = len(columns) // 2
    for step in range(len(columns)):
        for x in range(columns.shape[1]):
            place = (first + x + 0.5) * cells_per_pixel - 0.5
            column = int(place + 0.5) + step - radius
            columns[step, x] = min(max(column, 0), cells - 1)
            nearness[step, x] = _nearness(column - place, radius) * (0 <= column < cells)


@kernel
def _gather(grid: Planes, row: int, columns: Indices, nearness: Points, count: int, window: PlanesOut) -> None:
    """Lays the cells of one row out beneath the pixels, so that the loops over pixels vectorise."""
    for step in range(len(columns)):
        for plane in range(_WEIGHT + 1):
            for x in range(count):
                window[step, plane, x] = grid[plane, unsigned(row), columns[step, x]]
        for x in range(count):
            window[step, _WEIGHT, x] *= nearness[step, x]


@kernel
def _vote(
    grid: Planes,
    pixels: Pixels,
    start: int,
    stop: int,
    radius: int,
    tolerance: float,
    rounds: int,
    result: PixelsOut,
) -> None:
    height, width, _ = pixels.shape
    side, sharpness = 2 * radius + 1, np.float32(0.5 / tolerance**2)
    # The rows of the grid that are in reach, in a ring.
    windows, gathered = np.empty((side, side, _WEIGHT + 1, _TILE), np.float32), np.empty(side, np.int64)
    weights = np.empty((side, side, _TILE), np.float32)
    own, sums = np.empty((3, _TILE), np.float32), np.empty((4, _TILE), np.float32)
    values, votes = np.empty((3, _TILE), np.float32), np.empty(_TILE, np.float32)
    columns, across = np.empty((side, _TILE), np.uint32), np.empty((side, _TILE), np.float32)
    for first in range(0, width, _TILE):
        count = min(_TILE, width - first)
        _reach(first, grid.shape[2] / width, grid.shape[2], columns, across)
        for slot in range(side):
            gathered[slot] = -1
        for y in range(start, stop):
            line = pixels[y, first : first + count].ravel()
            for x in range(count):
                red, green, blue = np.float32(line[3 * x]), np.float32(line[3 * x + 1]), np.float32(line[3 * x + 2])
                own[0, x], own[1, x], own[2, x] = opponents(red, green, blue)
            place = (y + 0.5) * grid.shape[1] / height - 0.5
            rows = range(max(0, int(place + 0.5) - radius), min(grid.shape[1], int(place + 0.5) + radius + 1))
            for round_number in range(rounds + 1):
                for plane in range(4):
                    for x in range(count):
                        sums[plane, x] = 0
                for row in rows:
                    slot, nearness = row % side, _nearness(row - place, radius)
                    if gathered[slot] != row:
                        _gather(grid, row, columns, across, count, windows[slot])
                        gathered[slot] = row
                    for step in range(side):
                        cells, weight = windows[slot, step], weights[slot, step]
                        if round_number == 0:
                            _weigh_by_colour(cells, own, count, nearness, sharpness, weight)
                            _add_votes(cells, weight, count, sums)
                        else:
                            _weigh_by_value(cells, values, count, weight, votes)
                            _add_votes(cells, votes, count, sums)
                for axis in range(3):
                    for x in range(count):
                        values[axis, x] = sums[axis, x] / max(sums[3, x], np.float32(1e-30))
            out = result[y].reshape(-1)[3 * first :]
            for x in range(count):
                for axis in range(3):
                    out[3 * x + axis] = np.int32(values[axis, x] + np.float32(0.5))


@kernel
def _weigh_by_colour(
    cells: Points, own: Points, count: int, nearness: np.float32, sharpness: np.float32, weights: FloatsOut
) -> None:
    for x in range(count):
        first, second, third = cells[0, x] - own[0, x], cells[1, x] - own[1, x], cells[2, x] - own[2, x]
        # With a long tail, a colour that no cell has still follows the most similar ones.
        likeness = _ONE / (_ONE + (first * first + second * second + third * third) * sharpness)
        likeness *= likeness
        weights[x] = likeness * likeness * nearness * cells[_WEIGHT, x]


@kernel
def _weigh_by_value(cells: Points, values: Points, count: int, weights: Floats, votes: FloatsOut) -> None:
    """One step of Weiszfeld's method, which leads from the mean to the median."""
    for x in range(count):
        first, second = cells[_VALUE, x] - values[0, x], cells[_VALUE + 1, x] - values[1, x]
        third = cells[_VALUE + 2, x] - values[2, x]
        votes[x] = weights[x] / np.sqrt(_MEDIAN_SOFTNESS + first * first + second * second + third * third)


@kernel
def _add_votes(cells: Points, votes: Floats, count: int, sums: PointsOut) -> None:
    for axis in range(3):
        for x in range(count):
            sums[axis, x] += votes[x] * cells[_VALUE + axis, x]
    for x in range(count):
        sums[3, x] += votes[x]


def vote(rgb: Planes, values: Planes, pixels: Pixels, radius: int, tolerance: float, rounds: int) -> Pixels:
    """Gives each pixel the value of the cells nearby whose colour is like its own.

    The cells, with their `rgb` and `values`, form a grid over the image. Those within `radius` cells vote, and most if
    their colour is within `tolerance`. With no `rounds` the result is their mean: a joint bilateral upsampling (Kopf
    et al.). More rounds give their median, which narrows the ring of in-between values around an object.
    """
    grid = np.concatenate([opponent_planes(rgb), values, values[:1]])
    _weigh_by_steadiness(grid)
    return _votes_of(grid, pixels, radius, tolerance, rounds)


def upsample(rgb: Planes, values: Planes, pixels: Pixels, tolerance: float) -> Pixels:
    """The plainest `vote`, for a fine grid with no gaps, in which every cell is as good as another."""
    return _votes_of(np.concatenate([opponent_planes(rgb), values, np.ones_like(values[:1])]), pixels, 1, tolerance, 0)


def _votes_of(grid: Planes, pixels: Pixels, radius: int, tolerance: float, rounds: int) -> Pixels:
    result, parts = np.empty_like(pixels), spans(len(pixels), min(256, (len(pixels) + 1) // 2))
    in_parallel(lambda part: _vote(grid, pixels, part.start, part.stop, radius, tolerance, rounds, result), parts)
    return result


@kernel
def _level_columns(values: PlanesOut, links: Points) -> None:
    """Solves each column's tridiagonal system, in which `links` pull each row towards the next."""
    _, height, width = values.shape
    carried, pivots = np.empty((height, width), np.float32), np.empty(width, np.float32)
    for y in range(height):
        for x in range(width):
            above, below = links[y, x], links[y + 1, x]
            pivots[x] = _ONE + below + (above * (_ONE - carried[y - 1, x]) if y else np.float32(0))
            carried[y, x] = below / pivots[x]
        for axis in range(3):
            for x in range(width):
                values[axis, y, x] = (values[axis, y, x] + links[y, x] * values[axis, max(y - 1, 0), x]) / pivots[x]
    for y in range(height - 2, -1, -1):
        for axis in range(3):
            for x in range(width):
                values[axis, y, x] += carried[y, x] * values[axis, y + 1, x]


def level(rgb: Planes, values: Planes, reach: float, tolerance: float) -> Planes:
    """Evens the values out over `reach` cells wherever the photo is smooth (the fast global smoother of Min et al.).

    A step in colour of a few times the `tolerance` stops it.
    """
    colours, levelled = opponent_planes(rgb), np.nan_to_num(values)

    def links_down(planes: Planes) -> Points:
        steps = np.sqrt((np.diff(planes, axis=1) ** 2).sum(axis=0))
        return np.pad(np.nan_to_num(np.exp(-steps / np.float32(tolerance))), [(1, 1), (0, 0)])

    links = links_down(colours), links_down(colours.transpose(0, 2, 1).copy())
    # Each weaker pass removes the streaks that the one before has left.
    for share in (16 / 42, 4 / 42, 1 / 42):
        for own in links:
            _level_columns(levelled, own * np.float32(share * reach**2))
            levelled = levelled.transpose(0, 2, 1).copy()
    return levelled
