"""The content lens: what a vision transformer sees in each patch. It finds things, whatever their colours."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from ..model.axes import Axes
from ..runtime.arrays import Flags, Pixels
from .fitting import Sample, best_directions, pooled, spanning
from .network import PATCH, Network
from .overview import Overview, resized, resized_planes
from .patches import PatchFeatures

_PATCHES = 768
_MOST_SAMPLES = 3000
_SHRINKAGE = 0.1


def content_features(pixels: Pixels, valid: Flags | None, network: Network) -> PatchFeatures:
    overview = Overview(pixels, valid)
    rows, columns = overview.grid(_PATCHES)
    # What is left out gets the mean colour of the rest, and patches with nothing else are not shown at all.
    known = ~np.isnan(overview.rgb[0])
    filled = np.where(known, overview.rgb, overview.rgb.mean(axis=(1, 2), where=known, keepdims=True))
    rgb = resized_planes(filled, (rows * PATCH, columns * PATCH), Image.Resampling.BICUBIC).clip(0, 255)
    kept = resized(known.astype(np.float32), (rows, columns), Image.Resampling.BOX) > 0
    features = network.features(rgb, kept).astype(np.float64)
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    grid = np.full((rows, columns, features.shape[1]), np.nan)
    grid[kept] = features
    # In a blank image the network sees only where each patch is, and axes should not be made of that.
    is_blank = np.ptp(filled, axis=(1, 2)).max() < 0.5
    return PatchFeatures(overview, grid, Sample(features[:1] if is_blank else features, features[:0]))


def content_axes(samples: Sequence[Sample]) -> Axes:
    """The axes on which patches that look alike lie closest together (He and Niyogi's locality preserving projection).

    The axes of most variance would rather spread out a large background than set a small object apart from it.
    """
    features = pooled(samples, _MOST_SAMPLES).values
    likeness = (features @ features.T).clip(0) ** 2
    degrees = likeness.sum(axis=1)
    centred = features - degrees @ features / degrees.sum()
    total = centred.T * degrees @ centred
    # Without this, an axis could rest on details that other photos do not share.
    total += np.eye(len(total)) * (_SHRINKAGE * np.trace(total) / len(total) + 1e-9)
    directions, ratios = best_directions(centred.T @ likeness @ centred, total)
    # The more cleanly an axis divides the patches, the more it counts.
    return spanning(features, directions * ratios**2 * np.sqrt(degrees.sum()))
