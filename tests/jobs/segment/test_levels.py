"""The scale of deep data."""

import numpy as np
import pytest
import tifffile

from clustercraft_gui import Recipe, Segmenter, apply, segment
from tests.scenes import save


def cells(dark=800, bright=3400):
    values = np.random.default_rng(0).normal(dark, dark / 80, (50, 50))
    values[:5] *= bright / dark
    return values.astype(np.uint16)


def greys(image, **options):
    return segment(image, k=2, **options).centroids[:, 0]


@pytest.mark.parametrize("odd_pixels", [1, 7])
@pytest.mark.parametrize(("scale", "odd"), [(1, 65535), (1 / 4095, -1e-4), (1 / 4095, 90.0), (1 / 4095, -9999.0)])
def test_a_few_odd_pixels_decide_nothing(odd_pixels, scale, odd):
    values = cells() * scale
    values[20, : 3 * odd_pixels : 3] = odd
    assert greys(values) == pytest.approx(greys(cells()), abs=2)


def test_a_hot_column_decides_nothing():
    values = np.tile(cells(), (2, 3))
    values[:, 70] = 65535
    result = segment(values)
    assert "12-bit" in result.notes[0] and not result.doubts


def test_a_small_bright_object_is_not_odd():
    values = np.full((400, 400), 900, np.uint16)
    values[10:14, 10:14] = 40_000
    assert "16-bit" in segment(values).notes[0]


def test_floats_up_to_255_are_not_stretched():
    assert greys(np.float32([[60.3, 180.2]])) == pytest.approx([60, 180], abs=0.01)


def test_a_set_has_one_scale(tmp_path):
    for name, top in (("a", 1000), ("b", 4000)):
        save(cells(200, top), tmp_path / f"set/{name}.png")
    rows = apply(Recipe(), tmp_path / "set", tmp_path / "out").rows
    assert [row.notes[0] for row in rows] == ["read as 12-bit (white level 4095)"] * 2
    assert [row.status for row in rows] == ["ok"] * 2


def test_an_image_that_the_sets_scale_crushes_is_to_be_checked(tmp_path):
    save(cells(100, 400), tmp_path / "set/a.png")
    save(cells(9000, 50000), tmp_path / "set/b.png")
    crushed, fine = apply(Recipe(), tmp_path / "set", tmp_path / "out").rows
    assert crushed.status.startswith("check: ") and fine.status == "ok"


def test_a_clipped_image_is_not_ok_and_a_refit_mends_it(tmp_path):
    recipe = segment(cells(), k=2).frozen_recipe()
    tifffile.imwrite(tmp_path / "bright.tif", cells(9000, 40000))
    (row,) = apply(recipe, tmp_path / "bright.tif", tmp_path / "out").rows
    assert row.status.startswith("check: ") and "clipped" in row.status
    assert [part.share for part in segment(tmp_path / "bright.tif", recipe=recipe, k=2).clusters] == [0.9, 0.1]


def test_levels_come_and_go_with_their_recipe_for_arrays_too():
    segmenter, wide = Segmenter(cells()), segment(cells(9000, 40000), k=2).frozen_recipe()
    assert "16-bit" in segmenter.fit(recipe=wide).notes[0]
    assert "12-bit" in segmenter.fit().notes[0]
    chosen = segment(cells(), bits=14).frozen_recipe()
    assert "14-bit" in segmenter.fit(recipe=chosen, k=2).notes[0]
