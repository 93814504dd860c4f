"""The bands lens: all of a file's bands, from their full depth."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..model.axes import Axes
from ..model.band_numbers import named_bands
from ..model.bands import Bands
from ..runtime.arrays import Counts, Flags, Matrix, Pixels
from ..runtime.errors import FileError
from ..runtime.memo import Memo
from ..runtime.parallel import in_parallel
from ..runtime.progress import counting
from .band_axes import doubt_about_bands, sample_size
from .fitting import Sample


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


def check_bands_for(weights: Matrix, bands: Bands, counted: Sequence[int]) -> None:
    """Refuses an image that lacks a band to which a recipe gives weight. `weights` has a row for each band."""
    if len(weights) != len(bands.numbers):
        raise FileError(f"The recipe was made on {len(weights)} bands, but the image has {len(bands.numbers)}.")
    if lacking := [number for number in bands.numbers if weights[number - 1].any() and number not in counted]:
        raise FileError(f"The recipe needs {named_bands(lacking)}, where the image has no data.")


@dataclass(frozen=True, eq=False)
class BandFeatures:
    bands: Bands
    counted: Sequence[int]
    valid: Flags | None
    _doubt: Memo[str] = field(default_factory=Memo)

    @cached_property
    def sample(self) -> Sample:
        """A band that does not count is NaN."""
        values = self.bands.values
        height, width, count = values.shape
        y, x = np.divmod(_sampled_pixels(self.valid, height * width, sample_size(count)), width)
        is_counted = np.isin(self.bands.numbers, self.counted)
        own, jitter = np.where(is_counted, values[y, x].astype(np.float64), np.nan), []
        for near_y, near_x in ((np.minimum(y + 1, height - 1), x), (y, np.minimum(x + 1, width - 1))):
            has_neighbour = np.full(len(y), True) if self.valid is None else self.valid[near_y, near_x]
            jitter.append((values[near_y, near_x][has_neighbour] - own[has_neighbour])[::2])
        return Sample(own, np.concatenate(jitter))

    def doubt_about(self, axes: Axes) -> str:
        return self._doubt.get(axes, lambda: doubt_about_bands(self.sample, axes))

    def through(self, axes: Axes) -> Pixels:
        bands, weights = self.bands, np.array(axes.weights)
        check_bands_for(weights, bands, self.counted)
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
