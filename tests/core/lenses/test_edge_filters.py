import numpy as np
import pytest

from clustercraft_gui.core.lenses.edge_filters import level, opponent_planes, vote
from clustercraft_gui.core.lenses.overview import Overview
from tests.scenes import disc, photo


def planes(pixels):
    return np.moveaxis(pixels, -1, 0).astype(np.float32, order="C")


def plain_vote(rgb, values, pixels, radius, tolerance, rounds):
    """Every pixel against every cell."""
    colours, own = (opponent_planes(each).reshape(3, -1).T.astype(float) for each in (rgb, planes(pixels)))
    values, cells = values.reshape(3, -1).T.astype(float), np.indices(rgb.shape[1:]).reshape(2, -1).T

    def squared(first, second):
        return ((first[:, None] - second) ** 2).sum(axis=2)

    neighbours = np.nan_to_num(
        (abs(cells[:, None] - cells).max(axis=2) == 1) / (1 + squared(colours, colours) / 64) ** 2
    )
    change = (neighbours * squared(values, values)).sum(axis=1) / (neighbours.sum(axis=1) + 1e-3)
    places = (np.indices(pixels.shape[:2]).reshape(2, -1).T + 0.5) * rgb.shape[1:] / pixels.shape[:2] - 0.5
    nearness = ((1 - ((places[:, None] - cells) / (radius + 0.5)) ** 2).clip(0) ** 2).prod(axis=2)
    weights = np.nan_to_num(nearness / (1 + change / 64) / (1 + squared(own, colours) / (2 * tolerance**2)) ** 4)
    result = weights @ values / weights.sum(axis=1, keepdims=True)
    for _ in range(rounds):
        votes = weights / np.sqrt(16 + squared(result, values))
        result = votes @ values / votes.sum(axis=1, keepdims=True)
    return result.reshape(pixels.shape)


@pytest.mark.parametrize(("radius", "rounds"), [(1, 0), (2, 2), (9, 1)])
def test_a_vote_equals_the_plain_sum(radius, rounds):
    pixels, rgb, values = photo(0, 31, 230), planes(photo(0, 7, 29)), planes(photo(1, 7, 29))
    rgb[:, 3, 4] = np.nan
    voted = vote(rgb, values, pixels, radius, 10.0, rounds)
    assert abs(voted - plain_vote(rgb, values, pixels, radius, 10.0, rounds)).max() < 0.51


def test_levelling_evens_out_each_side_of_an_edge_and_mixes_nothing_across_it():
    inside, noise = disc(), np.random.default_rng(0).normal(0, 20, (3, 90, 120))
    values = (100 + 80 * inside + noise).astype(np.float32)
    levelled = level(planes(np.dstack([inside * 90] * 3)), values, 100.0, 0.8)
    for side in (inside, ~inside):
        assert abs(levelled[:, side] - values[:, side].mean(axis=1, keepdims=True)).max() < 2


def test_the_overview_is_the_mean_of_the_pixels_that_count():
    pixels, valid = photo(0, 900, 1000), np.random.default_rng(0).random((900, 1000)) < 0.5
    blocks = np.where(valid[..., None], pixels, 0).reshape(450, 2, 500, 2, 3).sum(axis=(1, 3))
    with np.errstate(invalid="ignore"):
        means = blocks / valid.reshape(450, 2, 500, 2).sum(axis=(1, 3))[..., None]
    assert np.allclose(Overview(pixels, valid).rgb, planes(means), equal_nan=True)
