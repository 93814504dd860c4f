"""Real areas, and rows that cannot be trusted."""

import json

import numpy as np
import pytest
import tifffile

from clustercraft_gui import Recipe, SettingError, apply, export, learn, save_recipe, segment
from tests.scenes import LEAF, SPOT, leaf, leaf_folder, save

PIXELS = leaf(spot=False)[0]


def geotiff(model=1, system=32633):
    keys = (1, 1, 0, 2, 1024, 0, 1, model, 3072 if model == 1 else 2048, 0, 1, system)
    tie = (0, 0, 0, 500000, 5000000, 0)
    return {"extratags": [(33550, "d", 3, (0.05, 0.05, 0)), (33922, "d", 6, tie), (34735, "H", len(keys), keys)]}


CALIBRATIONS = {
    "ImageJ": ({"imagej": True, "resolution": (2, 2), "metadata": {"unit": "micron"}}, "µm", 0.25),
    "OME": ({"ome": True, "metadata": {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.25}}, "µm", 0.125),
    "per centimetre": ({"resolution": (20_000, 20_000), "resolutionunit": "centimeter"}, "µm", 0.25),
    "map": (geotiff(), "m", 0.0025),
}


def pixel_area(result):
    return result.clusters[0].area / result.clusters[0].pixels


@pytest.mark.parametrize("kind", CALIBRATIONS)
def test_areas_follow_the_file_and_a_tiff_export_keeps_them(tmp_path, kind):
    options, unit, area = CALIBRATIONS[kind]
    tifffile.imwrite(tmp_path / "a.tif", PIXELS, **options)
    result = segment(tmp_path / "a.tif", k=2)
    export(result, "image", tmp_path / "b.tif")
    for each in (result, segment(tmp_path / "b.tif", k=2)):
        assert (each.unit, pixel_area(each)) == (unit, pytest.approx(area))
    with tifffile.TiffFile(tmp_path / "a.tif") as before, tifffile.TiffFile(tmp_path / "b.tif") as after:
        assert after.geotiff_metadata == before.geotiff_metadata


@pytest.mark.parametrize(
    ("options", "cause"), [(geotiff(2, 4326), "degrees"), (geotiff(1, 3857), "Mercator"), (geotiff(1, 2263), "no unit")]
)
def test_a_map_without_true_lengths_gives_no_area(tmp_path, options, cause):
    tifffile.imwrite(tmp_path / "a.tif", PIXELS, **options)
    result = segment(tmp_path / "a.tif", k=2)
    assert result.clusters[0].area is None and cause in result.notes[0]


def test_a_batch_has_one_unit(tmp_path):
    for name, unit, density in (("a", "um", 2), ("b", "um", 4), ("c", "nm", 0.002)):
        tifffile.imwrite(
            tmp_path / f"{name}.tif", PIXELS, imagej=True, resolution=(density,) * 2, metadata={"unit": unit}
        )
    save(PIXELS, tmp_path / "d.png")
    header, *rows = apply(Recipe().with_settings(k=1), tmp_path, tmp_path / "out").table()
    assert [row[header.index("cluster 0 area (µm²)")] for row in rows] == pytest.approx([2700, 675, 2700, None])


def test_a_scale_holds_only_where_something_explains_the_size(tmp_path):
    double = PIXELS.repeat(2, axis=0).repeat(2, axis=1)
    first = save(PIXELS, tmp_path / "set/a.png", dpi=(300, 300))
    save(double, tmp_path / "set/finer.png", dpi=(600, 600))
    save(np.rot90(PIXELS), tmp_path / "set/on_its_side.png", dpi=(300, 300))
    save(double, tmp_path / "set/resized.png", dpi=(300, 300))
    save(double, tmp_path / "set/unknown.png")
    save_recipe(segment(first, k=2, scale=(30, 7, "mm")).frozen_recipe(), tmp_path / "recipe.json")
    rows = apply(tmp_path / "recipe.json", tmp_path / "set", tmp_path / "out").rows
    area = rows[0].parts[0].area
    assert [row.parts[0].area for row in rows] == pytest.approx([area, area, area, None, None])
    assert [row.status for row in rows[:3]] == ["ok"] * 3
    assert all(row.status.startswith("check: no area") and "240 × 180" in row.status for row in rows[3:])


def test_a_cropped_scan_keeps_a_scale_that_agrees_with_its_dpi(tmp_path):
    whole, crop = (save(each, tmp_path / f"{len(each)}.png", dpi=(300, 300)) for each in (PIXELS, PIXELS[:70]))
    true, other = (segment(whole, k=2, scale=(30, length, "mm")).frozen_recipe() for length in (2.54, 7))
    assert pixel_area(segment(crop, recipe=true)) == pytest.approx((2.54 / 30) ** 2)
    assert segment(crop, recipe=other).clusters[0].area is None


def test_a_darker_image_is_to_be_checked_and_the_summary_counts_it(cli, tmp_path):
    images, masks = leaf_folder(tmp_path, count=4)
    save_recipe(learn(sorted(images.iterdir())[:2], masks).recipe, tmp_path / "recipe.json")
    save(leaf(9)[0] // 2, images / "shade.png")
    status, output, _ = cli("apply", tmp_path / "recipe.json", images, "-o", tmp_path / "out", "--json")
    *others, dark = json.loads(output)["rows"]
    assert (status, json.loads(output)["check"]) == (0, 1)
    assert dark["status"].startswith("check: ") and dark["pixels"] == 10800
    assert {row["status"] for row in others} == {"ok"}
    assert "5 of 5 images, 1 to check" in cli("apply", tmp_path / "recipe.json", images, "-o", tmp_path / "out")[1]


def test_a_dark_image_among_centroids_that_cover_the_shadows(tmp_path):
    def shaded(seed, exposure=1.0):
        light = np.random.default_rng(seed).uniform(0.15, 1, (90, 120, 1))
        return (leaf(seed, spot=False, noise=2)[0] * light * exposure).astype(np.uint8)

    for seed in range(3):
        save(shaded(seed), tmp_path / f"{seed}.png")
        save(leaf(seed, spot=False)[1], tmp_path / f"{seed}_gt.png")
    recipe = learn(tmp_path, tmp_path, k=64, smooth=0).recipe
    assert segment(shaded(5), recipe=recipe).doubts == ()
    assert "exposure" in segment(shaded(5, 0.5), recipe=recipe).doubts[0]


def test_two_classes_on_one_cluster_are_refused():
    classes = {"leaf": [LEAF], "rust": [SPOT]}
    with pytest.raises(SettingError, match=r"leaf \(#3c9632\) and rust \(#e6c828\).*larger k"):
        segment(leaf()[0], k=1, classes=classes)
    assert len(segment(leaf()[0], k=3, classes=classes).classes) == 3
