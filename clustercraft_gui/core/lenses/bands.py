"""The bands lens: all of a file's bands, from their full depth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..model.axes import Axes
from ..model.bands import Bands, named_bands
from ..runtime.arrays import Counts, Flags, Matrix, Pixels
from ..runtime.errors import FileError
from ..runtime.memo import lazy
from ..runtime.parallel import in_parallel
from ..runtime.progress import counting
from .fitting import Sample, best_directions, mean_products, pooled, spanning

_SAMPLED_VALUES = 4_000_000
_MOST_PIXELS = 100_000
_CLEANEST = 0.2  # no band is taken to have less noise than this share of its spread, so that none drowns the rest
_ODD_SHARE = 0.001


def _sampled_pixels(valid: Flags | None, pixels: int, most: int) -> Counts:
    """The flat indices of at most this many of the pixels that count."""
    count = pixels if valid is None else np.count_nonzero(valid)
    ranks = np.arange(count) if count <= most else np.sort(np.random.default_rng(0).integers(count, size=most))
    if valid is None:
        return ranks
    firsts = np.concatenate([[0], np.count_nonzero(valid, axis=1).cumsum()])
    by_row = np.split(ranks, ranks.searchsorted(firsts[1:-1]))
    return np.concatenate(
        [y * valid.shape[1] + np.flatnonzero(valid[y])[own - firsts[y]] for y, own in enumerate(by_row)]
    )


def _sample_size(bands: int) -> int:
    return min(_MOST_PIXELS, _SAMPLED_VALUES // bands)


@dataclass(frozen=True, eq=False)
class BandFeatures:
    bands: Bands
    counted: Sequence[int]
    valid: Flags | None

    @lazy
    def sample(self) -> Sample:
        """A band that does not count is NaN."""
        values = self.bands.values
        height, width, count = values.shape
        y, x = np.divmod(_sampled_pixels(self.valid, height * width, _sample_size(count)), width)
        is_counted = np.isin(self.bands.numbers, self.counted)
        own, jitter = np.where(is_counted, values[y, x].astype(np.float64), np.nan), []
        for near_y, near_x in ((np.minimum(y + 1, height - 1), x), (y, np.minimum(x + 1, width - 1))):
            has_neighbour = np.full(len(y), True) if self.valid is None else self.valid[near_y, near_x]
            jitter.append((values[near_y, near_x][has_neighbour] - own[has_neighbour])[::2])
        return Sample(own, np.concatenate(jitter))

    def through(self, axes: Axes) -> Pixels:
        bands, weights = self.bands, np.array(axes.weights)
        if len(weights) != len(bands.numbers):
            raise FileError(f"The recipe was made on {len(weights)} bands, but the image has {len(bands.numbers)}.")
        if lacking := [number for number in bands.numbers if weights[number - 1].any() and number not in self.counted]:
            raise FileError(f"The recipe needs {named_bands(lacking)}, where the image has no data.")
        weights, offset = weights[np.array(self.counted) - 1].T, np.array(axes.offset)[:, None] + 0.5
        pixels = np.empty((*bands.values.shape[:2], 3), np.uint8)

        def project(rows: slice) -> None:
            planes = np.moveaxis(bands.pick(self.counted, rows), -1, 0).astype(np.float64, order="C")
            with np.errstate(invalid="ignore", over="ignore"):  # pixels without data are left out anyway
                coordinates = weights @ planes.reshape(len(planes), -1)
                coordinates += offset
                for axis, line in enumerate(coordinates.clip(0, 255, out=coordinates)):
                    pixels[rows].reshape(-1, 3)[:, axis] = line

        in_parallel(counting(project, "Combining the bands", len(bands.strips())), bands.strips())
        return pixels


def _usual_range(values: Matrix) -> tuple[Matrix, Matrix]:
    """For each band, the range outside which lie only hot and dead pixels, and very small, very bright things."""
    ordered, odd = np.sort(values.T), int(len(values) * _ODD_SHARE)
    low, high = ordered[:, odd], ordered[:, -1 - odd]
    room = np.where(high > low, high - low, np.inf)  # in a flat band, the odd pixels are the picture
    return low - room, high + room


def band_axes(samples: Sequence[Sample]) -> Axes:
    """The principal components of the bands. Each is first scaled by its own noise, so units do not matter."""
    sample = pooled(samples, _sample_size(samples[0].values.shape[1]))
    shared = ~np.isnan(sample.values).any(axis=0)
    values, jitter = np.where(shared, sample.values, 0), np.where(shared, sample.jitter, 0)
    low, high = _usual_range(values)
    values, jitter = values.clip(low, high), jitter.clip(low - high, high - low)
    centred = values - values[0]  # exactly zero in a flat band
    centred -= centred.mean(axis=0)
    noise = np.sqrt((jitter**2).sum(axis=0) / max(1, 2 * len(jitter)) + _CLEANEST**2 * centred.var(axis=0))
    scales = np.divide(1, noise, out=np.zeros_like(noise), where=centred.any(axis=0))
    directions, _ = best_directions(mean_products(centred * scales), np.eye(len(scales)))
    return spanning(values, directions * scales[:, None])
