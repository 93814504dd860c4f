"""Tidies labels without reclustering: smoothing first, and then the removal of specks."""

from ..model.recipe import Cleanup
from ..runtime.arrays import Flags, Pixels, Raster
from .smoothing import smooth
from .specks import remove_small


def clean(pixels: Pixels, labels: Raster, valid: Flags | None, cleanup: Cleanup) -> Raster:
    if cleanup.smooth:
        labels = smooth(pixels, labels, valid, cleanup.smooth)
    if cleanup.min_size > 1:
        labels = remove_small(labels, valid, cleanup.min_size)
    return labels
