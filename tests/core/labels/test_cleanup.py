import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import label

from clustercraft_gui import segment
from clustercraft_gui.core.labels.cleanup import clean
from clustercraft_gui.core.labels.smoothing import _SIMILARITY, smooth
from clustercraft_gui.core.labels.specks import remove_small
from clustercraft_gui.core.model.recipe import Cleanup
from tests.scenes import disc, leaf, photo


def sizes(labels):
    regions = label(labels, background=-1, connectivity=1)
    return np.bincount(regions.ravel())[regions]


@given(st.integers(0, 999), st.integers(2, 30))
def test_only_small_regions_change_and_none_is_left(seed, min_size):
    labels = segment(photo(seed, 30, 41), k=5).labels
    cleaned = remove_small(labels, None, min_size)
    assert np.array_equal(cleaned != labels, (cleaned != labels) & (sizes(labels) < min_size))
    assert sizes(cleaned).min() >= min_size


@given(st.integers(0, 999), st.integers(1, 2))
def test_smoothing_is_a_weighted_vote_of_the_valid_neighbours(seed, radius):
    rng = np.random.default_rng(seed)
    pixels, labels, valid = photo(seed, 7, 9), rng.integers(0, 3, (7, 9), np.uint8), rng.random((7, 9)) > 0.2
    smoothed = smooth(pixels, labels, valid, radius)
    for y, x in np.argwhere(valid):
        window = np.s_[max(0, y - radius) : y + radius + 1, max(0, x - radius) : x + radius + 1]
        weights = _SIMILARITY[np.abs(pixels[window].astype(int) - pixels[y, x]).sum(axis=2)] * valid[window]
        votes = np.bincount(labels[window].ravel(), weights.ravel())
        assert votes[smoothed[y, x]] == votes.max()


@pytest.mark.parametrize(("radius", "strides"), [(3, [1, 2, 1]), (4, [1, 2, 1]), (8, [1, 2, 4, 1]), (13, [1, 3, 7, 1])])
def test_a_larger_radius_is_the_same_vote_on_ever_wider_grids(radius, strides):
    pixels = photo(radius, 24, 30)
    expected = labels = segment(photo(radius + 1, 24, 30), k=4).labels
    for stride in strides:
        before, expected = expected, expected.copy()
        for y, x in np.ndindex(labels.shape):
            rows, columns = (
                [at + n * stride for n in range(-2, 3) if 0 <= at + n * stride < size]
                for at, size in ((y, 24), (x, 30))
            )
            grid = np.ix_(rows, columns)
            weights = _SIMILARITY[np.abs(pixels[grid].astype(int) - pixels[y, x]).sum(axis=2)]
            votes = np.bincount(before[grid].ravel(), weights.ravel())
            if votes.max() > votes[before[y, x]]:
                expected[y, x] = votes.argmax()
    assert np.array_equal(smooth(pixels, labels, None, radius), expected)


@pytest.mark.parametrize(("radius", "too_small"), [(4, 2), (8, 4), (16, 8), (32, 16)])
def test_a_radius_removes_a_patch_that_half_of_it_leaves(radius, too_small):
    labels = disc(120, 120, 60, 60, radius).astype(np.uint8)
    plain = np.zeros((120, 120, 3), np.uint8)
    assert clean(plain, labels, None, Cleanup(too_small)).any()
    assert not clean(plain, labels, None, Cleanup(radius)).any()


def test_smoothing_keeps_a_thin_line_that_the_photo_shows():
    pixels = np.zeros((40, 40, 3), np.uint8)
    pixels[:, 20] = 255
    assert segment(pixels, k=2, smooth=8).clusters[1].pixels == 40


def test_a_radius_larger_than_the_image_works():
    assert segment(photo(0, 3, 2), k=2, smooth=200, min_size=1000).labels.shape == (3, 2)


def test_shares_and_scores_follow_the_clean_up():
    pixels, truth = leaf(noise=22)
    raw, cleaned = (
        segment(pixels, k=3, truth=truth, space="rgb", **extra) for extra in ({}, {"smooth": 3, "min_size": 20})
    )
    assert np.array_equal(raw.centroids, cleaned.centroids)
    assert cleaned.jaccard > raw.jaccard + 0.03
    assert [part.pixels for part in cleaned.clusters] == np.bincount(cleaned.labels.ravel()).tolist()


def test_a_texture_of_specks_is_not_flooded_from_afar():
    labels = np.random.default_rng(0).integers(1, 20, (120, 120), np.uint8)
    labels[:, :10] = 0
    assert remove_small(labels, None, 40)[:, 40:].all()
