import math

import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage import data, measure

from clustercraft_gui import SettingError, export, segment
from tests.scenes import CELL_CLASSES, cells, disc, painted, photo, read_csv, seeds


def of_class(result, name):
    chosen = result.objects["class"] == name
    return {heading: values[chosen] for heading, values in result.objects.items()}


def of_flags(flags, **options):
    return of_class(segment(flags.astype(np.uint8) * 255, k=2, **options), "cluster 1")


@pytest.mark.parametrize("seed", range(6))
def test_counts_and_measures_equal_those_of_scikit_image(seed):
    pixels = photo(seed, 50 + seed, 71)
    result = segment(pixels, k=4, smooth=seed % 2, exclude=[(10, 10, 30, 20)] if seed > 3 else None)
    for part in result.parts:
        regions = measure.regionprops(measure.label(result.labels == part.number), pixels)
        found = of_class(result, part.name)
        assert result.object_counts[part.name] == len(regions)
        assert found["object"].tolist() == [region.label for region in regions]
        assert found["pixels"].tolist() == found["area"].tolist() == [region.area for region in regions]
        assert np.allclose(np.stack([found["y"], found["x"]], 1), [region.centroid for region in regions])
        boxes = np.stack([found["top"], found["left"], found["bottom"] + 1, found["right"] + 1], 1)
        assert np.array_equal(boxes, [region.bbox for region in regions])
        colours = np.stack([found["red"], found["green"], found["blue"]], 1)
        assert np.allclose(colours, [region.intensity_mean for region in regions])
        if seed <= 3:
            edge = np.pad(np.zeros((48 + seed, 69), bool), 1, constant_values=True)
            assert found["border"].tolist() == [edge[tuple(region.coords.T)].any() for region in regions]


def turned(angle, side=200):
    y, x = np.indices((side, side)) - side / 2
    return x * math.cos(angle) + y * math.sin(angle), y * math.cos(angle) - x * math.sin(angle)


@pytest.mark.parametrize("angle", [0, 0.3, 0.8, 2.0])
def test_the_shape_of_an_ellipse_and_of_a_bar(angle):
    along, across = turned(angle)
    ellipse = np.hypot(along / 60, across / 25) <= 1
    found, (region,) = of_flags(ellipse), measure.regionprops(ellipse.astype(int))
    assert found["perimeter"] == pytest.approx([region.perimeter_crofton], rel=0.02)
    assert found["perimeter"] == pytest.approx([278.5], rel=0.025)
    assert (*found["length"], *found["width"]) == pytest.approx((120, 50), abs=1.2)
    bar = of_flags((abs(along + 0.5) < 50) & (abs(across + 0.5) < 10))
    assert (*bar["length"], *bar["width"]) == pytest.approx((100, 20), abs=1.2)


def test_circularity_is_one_for_a_disc_whatever_its_holes():
    assert of_flags(disc() & ~disc(radius=8))["perimeter"] == of_flags(disc())["perimeter"]
    assert 0.95 < of_flags(disc())["circularity"][0] <= 1
    assert of_flags(np.pad(np.ones((2, 80), bool), 5))["circularity"] < 0.1


def test_sizes_are_real_under_a_scale_and_absent_under_one_that_does_not_fit():
    plain, scaled = of_flags(disc()), of_flags(disc(), scale=(0.5, "um"))
    assert scaled["area"] == plain["area"] / 4 and scaled["length"] == plain["length"] / 2
    assert (scaled["x"], scaled["circularity"]) == (plain["x"], plain["circularity"])
    recipe = segment(disc().astype(np.uint8) * 255, k=2, scale=(10, 1, "mm")).frozen_recipe()
    other = of_class(segment(disc(100, 100).astype(np.uint8) * 255, recipe=recipe), "cluster 1")
    assert np.isnan([other["area"], other["length"]]).all() and other["pixels"] == plain["pixels"]


def test_a_disc_is_round_in_pixels_that_are_not_square(tmp_path):
    y, x = np.indices((200, 100))
    flags = np.hypot((x - 50) * 2, y - 100) <= 60
    options = {"imagej": True, "resolution": (0.5, 1), "metadata": {"unit": "um"}}
    tifffile.imwrite(tmp_path / "a.tif", flags.astype(np.uint8) * 255, **options)
    found = of_class(segment(tmp_path / "a.tif", k=2), "cluster 1")
    assert (*found["length"], *found["width"]) == pytest.approx((120, 120), abs=2.5)
    assert found["area"] == pytest.approx([math.pi * 3600], rel=0.01)
    assert found["perimeter"] == pytest.approx([math.pi * 120], rel=0.05)


def test_filters_keep_their_limits_and_renumber():
    flags = cells() > 0
    sizes = sorted(of_flags(flags)["pixels"].tolist())
    kept = of_flags(flags, min_pixels=sizes[1], max_pixels=sizes[3])
    assert sorted(kept["pixels"]) == sizes[1:4] and kept["object"].tolist() == [1, 2, 3]
    assert len(of_flags(flags, border=False)["pixels"]) == len(sizes) - 1


def test_the_edge_of_a_region_is_a_border_and_that_of_a_cut_out_is_not():
    flags = disc() | disc(x=95, radius=10)
    assert of_flags(flags, exclude=[(0, 0, 30, 90)])["border"].tolist() == [True, False]
    cut_out = Image.fromarray(np.dstack([painted(flags), flags * np.uint8(255)]))
    assert segment(cut_out, k=1, border=False).object_counts == {"cluster 0": 2}


def test_one_class_is_measured_inside_another():
    classes = cells()
    result = segment(painted(classes), inside={"nucleus": "cell"}, border=False, min_pixels=300, **CELL_CLASSES)
    whole, found, nuclei = measure.label(classes > 0), of_class(result, "cell"), of_class(result, "nucleus")
    expected = [whole == whole[y, x] for x, y in ((30, 30), (90, 40), (150, 70))]
    assert found["pixels"].tolist() == [each.sum() for each in expected]
    assert found["nucleus share"].tolist() == [(classes[each] == 2).mean() for each in expected]
    assert found["nucleus count"].tolist() == [0, 1, 2]
    # Nuclei under the cells' size limit stay, and those of no counted cell go.
    assert nuclei["parent"].tolist() == [2, 3, 3]


def test_a_stray_inner_piece_is_no_outer_object():
    assert segment(painted(cells()), inside={"nucleus": "cell"}, **CELL_CLASSES).object_counts["cell"] == 4


@pytest.mark.parametrize(
    "options",
    [
        *({"inside": {"nucleus": "cel"}}, {"inside": {"cell": "cell"}}, {"inside": "cell"}, {"objects": "o.csv"}),
        *({"min_pixels": 9, "max_pixels": 8}, {"max_pixels": 0}, {"min_pixels": 1.5}, {"scale": (0, "mm")}),
    ],
)
def test_wrong_rules_are_refused(options):
    with pytest.raises(SettingError):
        segment(painted(cells()), **CELL_CLASSES, **options)


@pytest.mark.parametrize(("radius", "stretch"), [(8, 1), (14, 1), (9, 1.6), (7, 2.5)])
def test_touching_seeds_are_counted_within_three_percent(radius, stretch):
    scenes = [seeds(seed, 70, radius, stretch) > 0 for seed in range(100, 103)]
    found = [of_flags(flags, split=True)["pixels"] for flags in scenes]
    assert sum(measure.label(flags).max() for flags in scenes) < 130
    assert sum(map(len, found)) == pytest.approx(210, rel=0.03)
    assert [own.sum() for own in found] == [flags.sum() for flags in scenes]


def test_a_dish_that_is_packed_with_seeds_is_not_one_marked_object():
    centres = [(30 + 19.8 * (column + row % 2 / 2), 30 + 17.15 * row) for row in range(15) for column in range(15)]
    flags = np.logical_or.reduce([disc(300, 350, x, y, 10) for x, y in centres])
    assert measure.label(flags).max() == 1 and len(of_flags(flags, split=True)["pixels"]) == 225


@pytest.mark.parametrize("is_round", [True, False])
def test_colonies_within_a_rim_are_split_and_counted(is_round):
    y, x = np.indices((300, 300)) - 150
    rim = abs((np.hypot(x, y) if is_round else np.maximum(abs(x), abs(y))) - 140) < 3
    pairs = [disc(300, 300, left + step, top, 12) for left in (90, 170) for top in (100, 150, 200) for step in (0, 22)]
    assert len(of_flags(np.logical_or.reduce([rim, *pairs]), split=True, max_pixels=600)["pixels"]) == 12


def test_splitting_leaves_single_things_whole():
    along, across = turned(0.5)
    glossy = (np.hypot(along / 70, across / 25) <= 1) & (np.hypot(along, across) > 7)
    bent = (abs(np.hypot(along, across) - 60) < 8) & (along > 0)
    ragged = disc() & ((np.random.default_rng(0).random((90, 120)) < 0.6) | disc(radius=23))
    engraved = disc() & ~((abs(np.indices((90, 120))[0] % 12 - np.indices((90, 120))[1] % 12) < 2) & disc(radius=18))
    for flags in (glossy, bent, ragged, engraved):
        assert len(of_flags(flags, split=True)["pixels"]) == measure.label(flags).max()


@pytest.mark.parametrize("seed", range(8))
def test_splitting_loses_no_pixel_and_joins_no_pieces(seed):
    from clustercraft_gui.core.labels.splitting import split

    random = np.random.default_rng(seed)
    flags = random.random(random.integers(1, 60, 2)) < (0.02, 0.3, 0.6, 0.9, 0.99, 0.5, 1, 0)[seed]
    ids, pieces = split(flags), measure.label(flags)
    assert np.array_equal(ids > 0, flags)
    assert all(len(np.unique(pieces[ids == own])) == 1 for own in np.unique(ids[flags]))


@pytest.mark.parametrize("split", [False, True])
def test_the_coins_are_twenty_four(model, split):
    assert segment(data.coins(), k=2, by="content", split=split).object_counts["cluster 1"] == 24


def test_the_table_keeps_names_as_text_and_its_numbers_exact(tmp_path):
    classes = {"=cell": CELL_CLASSES["classes"]["cell"], 'núcleo, "a"': CELL_CLASSES["classes"]["nucleus"]}
    result = segment(painted(cells()), k=3, classes=classes, scale=(1e-5, "m"), inside={'núcleo, "a"': "=cell"})
    export(result, "objects", tmp_path / "o.csv")
    rows = read_csv(tmp_path / "o.csv")
    assert {row["class"] for row in rows} == {"other", "'=cell", 'núcleo, "a"'}
    assert [float(row["area"]) for row in rows] == pytest.approx(result.objects["area"], rel=1e-7)
    assert {row["parent"] for row in rows if row["class"] == "other"} == {""}
    assert (rows[0]["border"], rows[0]["unit"]) == ("yes", "m")
