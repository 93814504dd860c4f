"""Finds the real classes of a mask among JPEG noise and anti-aliasing.

A real class has flat areas, or a colour of its own. Blends lie between classes, along edges.
A mask that has neither noise nor blends is exact, and keeps every value.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ..runtime.arrays import Counts, Flags, Indices, Matrix, Raster, RasterOut, Vector
from ..runtime.errors import FileError
from ..runtime.jit import kernel
from .ground_truth import MAX_VALUES, STRAY_PIXELS, are_indices

# RGB colours; 8-bit greys, which may be class indices; palette entries or deep values, which are.
Kind = Literal["colours", "numbers", "labels"]

_UNSURE = 255
_NEAR_SHADE, _NOISY_SHADE, _OWN_COLOUR = 10, 32, 48
_NOISY_VALUES = 8


class NotAMaskError(FileError):
    def __init__(self) -> None:
        super().__init__("it looks like a photo, not a mask: its colours do not fall into flat classes")


@dataclass(frozen=True, eq=False)
class Snapped:
    raster: Raster  # an index into `codes` for each pixel
    codes: list[int]
    noisy: bool
    moved: int  # pixels that had none of these codes
    objects: int = 0  # how many further codes, too many to be classes, share the index after the last


@dataclass(frozen=True, eq=False)
class _Census:
    """The distinct codes of a mask. It is read as runs, of which a mask has few."""

    codes: Counts
    pixels: Vector
    flat: Vector  # pixels whose four neighbours are the same
    dividing: Vector  # the share of its runs that have two different codes at their ends
    run_values: Counts
    run_lengths: Counts

    @property
    def thin(self) -> NDArray[np.bool_]:
        return self.flat < self.pixels * 0.1


def _flat(codes: Indices | Raster) -> Flags:
    flat = np.ones(codes.shape, np.bool_)
    down, right = codes[1:] == codes[:-1], codes[:, 1:] == codes[:, :-1]
    for rows, same in ((np.s_[1:], down), (np.s_[:-1], down), (np.s_[:, 1:], right), (np.s_[:, :-1], right)):
        flat[rows] &= same
    return flat


def _census(codes: Indices) -> _Census:
    flat, line = _flat(codes).ravel(), codes.ravel()
    starts = np.flatnonzero(np.concatenate([[True], line[1:] != line[:-1]]))
    if flat.mean() < 0.1 and len(np.unique(line[:: 1 + len(line) // 100_000])) > 8 * MAX_VALUES:
        raise NotAMaskError
    distinct, run_values = np.unique(line[starts], return_inverse=True)
    lengths = np.diff(starts, append=len(line))
    flat_pixels = np.bincount(run_values, np.add.reduceat(flat, starts, dtype=np.int32)).astype(np.float64)
    pixels = np.bincount(run_values, lengths).astype(np.float64)
    dividing = np.bincount(run_values[1:-1], run_values[:-2] != run_values[2:], len(distinct))
    return _Census(
        distinct.astype(np.int64), pixels, flat_pixels, dividing / np.bincount(run_values), run_values, lengths
    )


def _gaps(shades: Matrix, shade: Vector) -> Vector:
    gaps: Vector = np.abs(shades - shade).max(axis=1)
    return gaps


def _blend_gap(shade: Vector, classes: Matrix) -> float:
    """How far a shade is from every mixture of two classes."""
    start, span = classes[:, None], classes[None] - classes[:, None]
    along = (((shade - start) * span).sum(axis=2) / (span**2).sum(axis=2).clip(1e-9)).clip(0, 1)
    return float(np.abs(start + along[..., None] * span - shade).max(axis=2).min())


def _classes_among_noise(census: _Census, shades: Matrix, lossy: bool) -> list[int]:
    pixels, flat = census.pixels, census.flat
    by_size = np.argsort(-pixels, kind="stable")[: 16 * MAX_VALUES].tolist()
    solid = ~census.thin & (flat >= STRAY_PIXELS / 2)
    classes: list[int] = []
    for value in [value for value in by_size if solid[value] and pixels[value] >= STRAY_PIXELS] or by_size[:1]:
        if not (_gaps(shades[classes], shades[value]) <= _NOISY_SHADE).any():
            classes.append(value)
    if len(classes) > (MAX_VALUES // 4 if lossy else MAX_VALUES):
        raise NotAMaskError

    unexplained = np.ones(len(pixels), np.bool_)
    for value in classes:
        unexplained &= _gaps(shades, shades[value]) > _NOISY_SHADE
    for value in [value for value in by_size if unexplained[value]][:MAX_VALUES]:
        alike = unexplained & (_gaps(shades, shades[value]) <= _NOISY_SHADE)
        size = pixels[alike].sum() if lossy else pixels[value]
        if not unexplained[value] or size < STRAY_PIXELS:
            continue
        alone = not lossy and size >= 0.8 * pixels[unexplained].sum()
        # JPEG bleeds colour across edges, so there a class must stand further apart.
        apart = _blend_gap(shades[value], shades[classes]) > _OWN_COLOUR * (2 if lossy else 1)
        # A blend comes with similar blends, and has no inside.
        drawn = not lossy and flat[value] > 0 and size == pixels[alike].sum()
        if alone or drawn or (apart and size >= 0.5 * pixels[alike].sum()):
            classes.append(value)
            unexplained &= ~alike
    _refuse_photo(census, shades, classes)
    return classes


def _classes_without_noise(census: _Census, shades: Matrix) -> list[int]:
    """Every value, but for light anti-aliasing and the faint traces that lossy coding leaves."""
    solid = np.flatnonzero(~census.thin)
    if not 0 < len(solid) <= MAX_VALUES:
        return list(range(len(shades)))
    blends: list[int] = []
    traces: list[int] = []
    thin = np.flatnonzero(census.thin)
    for value in thin[np.argsort(-census.pixels[thin], kind="stable")][: 16 * MAX_VALUES].tolist():
        # A trace is nearly the shade of a much larger class, or of another trace.
        larger = [*solid[census.pixels[solid] > 30 * census.pixels[value]], *traces]
        gap = _gaps(shades[larger], shades[value]).min(initial=255)
        # A line that lies alone, and in a shade that can be seen, was drawn.
        is_line = gap > 2 and len(thin) < 4 and census.dividing[value] < 0.5 and census.pixels[value] >= STRAY_PIXELS
        if len(solid) > 1 and gap <= _NEAR_SHADE and not is_line:
            traces.append(value)
        elif census.dividing[value] >= 0.5 and _blend_gap(shades[value], shades[solid]) <= _NEAR_SHADE:
            blends.append(value)
    # One value that has the edges nearly to itself was drawn there.
    drawn = max(STRAY_PIXELS, 0.8 * census.pixels[blends].sum())
    snapped = {*traces, *(value for value in blends if census.pixels[value] < drawn)}
    return [value for value in range(len(shades)) if value not in snapped]


def _refuse_photo(census: _Census, shades: Matrix, classes: list[int]) -> None:
    gaps = np.full(len(shades), np.inf)
    for value in classes:
        gaps = np.minimum(gaps, _gaps(shades, shades[value]))
    pixels = census.pixels
    # A plain backdrop must not pass for the flatness of a mask.
    foreground = _gaps(shades, shades[classes[0]]) > _NOISY_SHADE
    between = pixels[foreground & (gaps > 16)].sum()
    blotches = census.flat[gaps > 8].sum()
    if (
        pixels[gaps <= 8].sum() < 0.7 * pixels.sum()
        or between > max(0.6 * pixels[foreground].sum(), 0.01 * pixels.sum())
        or blotches > 0.02 * pixels.sum()
    ):
        raise NotAMaskError


@kernel
def _settle(sure: Raster, places: Counts, shades: Matrix, classes: Matrix, absences: Vector, result: RasterOut) -> None:
    """Gives each unsure pixel the likest class; one that is not nearby costs its `absences` more."""
    height, width = sure.shape
    for index in range(len(places)):
        y, x = places[index] // width, places[index] % width
        best, winner = np.inf, 0
        for label in range(len(classes)):
            cost = absences[label]
            for row in range(max(0, y - 3), min(height, y + 4)):
                for column in range(max(0, x - 3), min(width, x + 4)):
                    if sure[row, column] == label:
                        cost = 0.0
            for axis in range(3):
                cost += (shades[index, axis] - classes[label, axis]) ** 2
            if cost < best:
                best, winner = cost, label
        result[y, x] = winner


def _holds_indices(census: _Census, kind: Kind, noisy: bool) -> bool:
    """Whether neighbouring codes are different classes, rather than shades of one."""
    top, between = census.pixels[census.codes == 255].sum(), (census.codes != 0) & (census.codes != 255)
    trace = (
        census.codes[between].max(initial=0) <= 2
        and census.thin[between].all()
        and census.pixels[between].sum() < 0.03 * top
    )
    if kind == "numbers" and trace:
        return False  # a trace of 1 beside a large 255 is nearly black, not the only object
    if census.codes[census.codes != 255].max(initial=0) < 64:
        return kind == "numbers" or not noisy
    if kind == "labels":
        return not noisy or int(census.pixels[census.thin].sum()) < 2 * STRAY_PIXELS
    if kind == "colours":
        channels = census.codes[:, None] >> [16, 8, 0] & 255
        in_one_channel = np.count_nonzero(channels.any(axis=0)) == 1 and channels.max() < 255
        return not noisy and bool(in_one_channel) and are_indices(channels.max(axis=1).tolist())
    solid = census.codes[~census.thin & between].tolist()
    return not noisy and bool(solid) and are_indices(solid)


def _is_noisy(census: _Census) -> bool:
    """Noise makes many thin values. They hold a good part of the edges, and touch each other, as dots do not."""
    thin = census.thin
    pixels, on_edges = census.pixels[thin].sum(), census.pixels.sum() - census.flat.sum()
    touching = (census.pixels * census.dividing)[thin].sum()
    return bool(np.count_nonzero(thin) >= _NOISY_VALUES and pixels >= 0.1 * on_edges and touching >= 0.2 * pixels)


def _numbered_objects(census: _Census, shades: Matrix, kind: Kind, shape: tuple[int, ...]) -> Snapped:
    """More values than there can be classes: the background keeps its own, and the objects share one."""
    steps = np.abs(np.diff(shades[census.run_values[:100_000]], axis=0)).max(axis=1)
    kept = np.flatnonzero((census.codes == 0) | (census.codes == -1))
    mostly_blank = census.pixels[kept].sum() > 0 and np.mean(np.isin(census.run_values, kept)) > 0.1
    # Touching objects have unrelated numbers or colours. In a smooth picture, neighbours differ by a shade.
    if not mostly_blank and (np.median(steps) <= _NEAR_SHADE if kind != "labels" else not len(kept)):
        raise NotAMaskError
    kept = kept if len(kept) else np.array([census.pixels.argmax()])
    numbering = np.full(len(shades), len(kept), np.uint8)
    numbering[kept] = range(len(kept))
    raster = np.repeat(numbering[census.run_values], census.run_lengths).reshape(shape)
    return Snapped(raster, census.codes[kept].tolist(), False, 0, len(shades) - len(kept))


def snap(codes: Indices, shade_of: Callable[[Counts], Matrix], kind: Kind, lossy: bool) -> Snapped:
    """Reduces a mask's codes to its real classes. `shade_of` gives their (n, 3) colours, 0 to 255."""
    census = _census(codes)
    shades, noisy = shade_of(census.codes), lossy or _is_noisy(census)
    if _holds_indices(census, kind, noisy):
        least = min(STRAY_PIXELS, census.pixels.max()) if lossy else 1
        classes, noisy = np.flatnonzero(census.pixels >= least).tolist(), False
    else:
        classes = _classes_among_noise(census, shades, lossy) if noisy else _classes_without_noise(census, shades)
    # Transparency and no-data may need a value each.
    if len(classes) > MAX_VALUES - 2:
        return _numbered_objects(census, shades, kind, codes.shape)
    classes.sort()

    numbering = np.full(len(shades), _UNSURE, np.uint8)
    for label, value in enumerate(classes if noisy else ()):
        numbering[_gaps(shades, shades[value]) <= _NOISY_SHADE / 2] = label
    numbering[classes] = range(len(classes))
    sure = np.repeat(numbering[census.run_values], census.run_lengths).reshape(codes.shape)
    # A middle class has the shade of other classes' soft edges, so it counts only where it is solid.
    absences = np.full(len(classes), float(_OWN_COLOUR**2))
    for label, value in enumerate(classes if noisy and len(classes) > 2 else ()):
        if not census.thin[value] and _blend_gap(shades[value], np.delete(shades[classes], label, 0)) <= _NOISY_SHADE:
            absences[label] = 1e9
            sure[(sure == label) & ~_flat(sure)] = _UNSURE
    raster, places = sure, np.flatnonzero(sure == _UNSURE)
    if len(places):
        raster = sure.copy()
        _settle(sure, places, shade_of(codes.ravel()[places].astype(np.int64)), shades[classes], absences, raster)
    return Snapped(raster, census.codes[classes].tolist(), noisy, int(codes.size - census.pixels[classes].sum()))
