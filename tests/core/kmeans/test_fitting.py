import os
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.color import rgb2lab
from sklearn.cluster import KMeans

from clustercraft_gui import Segmenter, SettingError, segment
from clustercraft_gui.core.kmeans import assign
from clustercraft_gui.core.kmeans.histogram import count_colours
from clustercraft_gui.core.lenses.colour import to_space, to_srgb
from tests.scenes import photo

STARTS = ("auto", "kmeans++", "random")
spaces = st.sampled_from([("rgb", 1), ("lab", 1), ("lab", 0.25), ("lab", 0)])


def points_of(pixels, space):
    return to_space(pixels.reshape(-1, 3).T.copy(), space).T.astype(float)


def plain_labels(points, centroids, lightness):
    distances = (((points[:, None] - centroids) * (lightness, 1, 1)) ** 2).sum(axis=2)
    return distances.argmin(axis=1), distances.min(axis=1).sum()


def test_a_case_worked_by_hand():
    pixels = np.array([[0, 10, 20, 100, 110]], np.uint8)
    result = segment(pixels, space="rgb", init="#000000,#0a0a0a", tol=0)
    assert [step.centroids[:, 0].tolist() for step in result.run.steps] == [[0, 10], [0, 60], [10, 105], [10, 105]]
    assert result.labels.tolist() == [[0, 0, 0, 1, 1]]
    assert result.inertia == 3 * (100 + 100 + 25 + 25)


@given(st.integers(0, 999), st.integers(1, 12), spaces, st.sampled_from(STARTS))
def test_every_exact_step_is_one_of_plain_lloyd(seed, k, weighted_space, init):
    space, lightness = weighted_space
    pixels = photo(seed, 30, 40)
    result = segment(pixels, k=k, space=space, lightness=lightness, init=init, seed=seed, tol=0, max_iter=300)
    points = points_of(pixels, space)
    for before, after in pairwise(result.run.steps):
        if after.phase == "exact":
            labels, _ = plain_labels(points, before.centroids, lightness)
            means = [points[labels == label].mean(axis=0) for label in range(k)]
            np.testing.assert_allclose(after.centroids, means, atol=1e-9)
    labels, inertia = plain_labels(points, result.run.centroids, lightness)
    assert result.converged
    assert np.array_equal(result.labels.ravel(), labels)
    assert result.inertia == pytest.approx(inertia)
    assert all(after.inertia <= before.inertia * (1 + 1e-5) for before, after in pairwise(result.run.steps))


@given(st.integers(0, 999), st.integers(2, 8), st.sampled_from(["rgb", "lab"]))
def test_the_result_agrees_with_scikit_learn(seed, k, space):
    pixels = photo(seed, 30, 40)
    result = segment(pixels, k=k, space=space, init="kmeans++", seed=seed, tol=0, max_iter=500)
    # One step in, no pixel lies exactly between two centroids.
    theirs = KMeans(k, init=result.run.steps[1].centroids, n_init=1, tol=0, max_iter=500).fit(points_of(pixels, space))
    np.testing.assert_allclose(result.run.centroids, theirs.cluster_centers_, atol=1e-6)
    assert np.array_equal(result.labels.ravel(), theirs.labels_)


@given(
    st.lists(st.tuples(*[st.sampled_from([0, 1, 2, 128, 255])] * 3), min_size=1, max_size=40),
    st.integers(1, 20),
    spaces,
    st.sampled_from([*STARTS, "same"]),
)
def test_no_cluster_is_ever_empty(colours, k, weighted_space, init):
    space, lightness = weighted_space
    pixels = np.array([colours], np.uint8)
    result = segment(pixels, k=k, space=space, lightness=lightness, init=["#ff00ff"] * k if init == "same" else init)
    distinct = len(np.unique(points_of(pixels, space) * (result.run.settings.lightness, 1, 1) + 0.0, axis=0))
    assert result.k == min(k, distinct) == len(np.unique(result.labels))
    assert np.isfinite(result.centroids).all()
    assert any("only" in note for note in result.notes) == (distinct < k)


@pytest.mark.parametrize("k", [64, 256])
def test_a_grey_ramp_fills_every_cluster(k):
    result = segment(np.arange(256, dtype=np.uint8)[None], k=k, lightness=0)
    assert len(np.unique(result.labels)) == k
    assert "grey" in result.notes[0]


def test_ties_go_to_the_lowest_label():
    result = segment(np.array([[10]], np.uint8), space="rgb", lock="#141414,#000000", k=2)
    assert result.labels.item() == 0


def test_locked_then_given_then_dark_to_light():
    result = segment(photo(), k=7, lock="#ffffff", init="#e0e0e0,#101010", space="rgb")
    assert result.centroids[0].tolist() == [255, 255, 255]
    assert result.run.steps[0].centroids[1:3, 0].tolist() == [224, 16]
    assert np.all(np.diff(rgb2lab(result.centroids[3:] / 255)[:, 0]) > 0)


def test_a_lock_keeps_a_small_patch():
    pixels = photo(1, 200, 200) // 2
    pixels[..., 0] //= 2
    pixels[:10, :10] = (255, 0, 0)
    result = segment(pixels, k=4, lock="#ff0000")
    assert (result.clusters[0].pixels, result.clusters[0].colour) == (100, "#ff0000")


def test_the_iteration_limit_is_reported():
    result = segment(photo(), k=8, init="random", tol=0, max_iter=2)
    assert (result.iterations, result.converged) == (2, False)
    assert "limit" in result.run.outcome


def test_the_search_beats_a_single_random_start():
    segmenters = [Segmenter(photo(seed), k=12) for seed in range(8)]
    assert np.mean([each.fit().inertia / each.fit(init="random").inertia for each in segmenters]) < 0.99


def test_earlier_runs_and_later_edits_of_the_input_change_nothing():
    pixels = photo()
    expected = segment(pixels, k=9, space="rgb")
    segmenter = Segmenter(pixels, space="rgb")
    assert np.array_equal(pixels, photo())
    pixels[:] = 0
    segmenter.fit(k=3, space="lab")
    assert np.array_equal(segmenter.fit(k=9).labels, expected.labels)


def test_the_thread_count_changes_nothing():
    script = (
        "import numpy, hashlib, clustercraft_gui;"
        "pixels = numpy.random.default_rng(0).integers(0, 256, (1500, 1500, 3), 'uint8');"
        "result = clustercraft_gui.segment(pixels, k=6, max_iter=3);"
        "print(hashlib.sha1(result.labels.tobytes() + result.centroids.tobytes()).hexdigest())"
    )
    runs = [
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"CLUSTERCRAFT_THREADS": threads})
        for threads in "13"
    ]
    assert runs[0] == runs[1]


def test_assigning_by_subtrees_gives_the_same_result(monkeypatch):
    whole = segment(photo(), k=6)
    monkeypatch.setattr(assign, "_COLOURS_PER_TASK", 200)
    assert np.array_equal(segment(photo(), k=6).centroids, whole.centroids)


def test_counts_stay_exact_past_the_range_of_float32():
    assert segment(np.zeros((4097, 4097, 3), np.uint8), k=1).clusters[0].pixels == 4097**2


def test_pooled_counts_equal_counts_of_the_joined_pixels():
    marks = np.random.default_rng(0).integers(0, 2, (60, 80), np.uint8)
    pooled = count_colours(photo(1)) + count_colours(photo(2) // 16, marks, 0)
    colours, counts = np.unique([*photo(1).reshape(-1, 3), *(photo(2) // 16)[marks == 0]], axis=0, return_counts=True)
    order = np.lexsort(pooled.channels[::-1])
    assert np.array_equal(pooled.channels.T[order], colours)
    assert np.array_equal(pooled.counts[order], counts)


def test_lab_matches_scikit_image_and_returns_to_srgb():
    pixels = np.random.default_rng(0).integers(0, 256, (1, 5000, 3), np.uint8)
    lab = points_of(pixels, "lab")
    np.testing.assert_allclose(lab, rgb2lab(pixels)[0], atol=0.02)
    np.testing.assert_allclose(to_srgb(lab, "lab"), pixels[0], atol=0.01)


@pytest.mark.parametrize(
    "options",
    [
        {"k": 0},
        {"k": 257},
        {"k": 2.5},
        {"space": "hsv"},
        {"lightness": float("nan")},
        {"tol": -1},
        {"init": "best"},
        {"k": 1, "lock": "#000,#fff"},
        {"k": 1, "init": "#000,#fff"},
        {"smooth": -1},
        {"palette": "neon"},
    ],
)
def test_wrong_settings_are_refused(options):
    with pytest.raises(SettingError):
        segment(photo(), **options)
