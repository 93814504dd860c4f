import numpy as np
import pytest
import tifffile

from clustercraft_gui import FileError, SettingError, apply, learn, segment
from clustercraft_gui.core.model.band_numbers import band_list, parse_bands
from tests.scenes import save, save_bands, spectra

WRITERS = {
    "interleaved": save_bands,
    "planar": lambda v, p: tifffile.imwrite(p, v.transpose(2, 0, 1), photometric="minisblack", planarconfig="separate"),
    "RGB and more": lambda v, p: tifffile.imwrite(p, v, photometric="rgb", planarconfig="contig", extrasamples=[0] * 4),
    "OME": lambda v, p: tifffile.imwrite(p, v.transpose(2, 0, 1), ome=True, metadata={"axes": "CYX"}),
    "ImageJ": lambda v, p: tifffile.imwrite(p, v.transpose(2, 0, 1), imagej=True, metadata={"axes": "CYX"}),
    "first of a stack": lambda v, p: tifffile.imwrite(
        p, np.stack([v, 0 * v]).transpose(3, 0, 1, 2), ome=True, metadata={"axes": "CZYX"}
    ),
    "big-endian floats": lambda v, p: save_bands(v.astype(">f4") / 1e7, p, byteorder=">"),
    "turned": lambda v, p: save_bands(np.rot90(v), p, extratags=[(274, "H", 1, 6)]),
}


def no_data(value):
    return {"extratags": [(42113, "s", 0, str(value))]}


@pytest.mark.parametrize("kind", WRITERS)
def test_all_bands_count_by_default_from_their_full_depth(tmp_path, kind):
    values, classes = spectra()
    WRITERS[kind](values, tmp_path / "a.tif")
    result = segment(tmp_path / "a.tif", truth=classes, k=3)
    assert (result.by, result.jaccard, result.doubts) == ("bands", 1, ())
    assert segment(tmp_path / "a.tif", truth=classes, k=3, by="colour").jaccard < 0.3


def test_256_bands_are_read_and_more_are_refused(tmp_path):
    values, classes = spectra(bands=257)
    assert segment(save_bands(values[..., 1:], tmp_path / "a.tif"), truth=classes, k=3).jaccard > 0.99
    with pytest.raises(FileError, match="257 bands, over the limit of 256"):
        segment(save_bands(values, tmp_path / "b.tif"))


def test_the_chosen_bands_count_and_the_shown_ones_change_no_label():
    values, classes = spectra()
    spot = segment(values, bands="1,7", k=2, smooth=2)
    assert np.mean(spot.labels == (classes == 2)) > 0.995 and "clustered on bands 1 and 7 of 7" in spot.notes
    other = segment(values, bands=[7, 1], k=2, smooth=2, show_bands=(7, 7, 1))
    assert np.array_equal(other.labels, spot.labels)
    assert np.array_equal(other.picture.pixels, segment(values[..., [6, 6, 0]]).picture.pixels)


def test_gaps_in_any_band_that_counts_are_left_out_and_an_empty_band_is_passed_over(tmp_path):
    values, classes = spectra()
    values = values.astype(np.float32)
    values[:10, :, 4], values[-10:, :, 5], values[..., 3], values[45, 100, 6] = -9999, np.nan, -9999, 1e9
    path = save_bands(values, tmp_path / "a.tif", **no_data(-9999))
    result = segment(path, truth=classes, k=3)
    assert result.valid.sum() == 70 * 120 and result.jaccard > 0.99 and "no data in band 4" in result.notes
    assert segment(path, bands="1-3,7").valid.all()


def test_a_file_whose_first_band_is_empty_opens(tmp_path):
    values, classes = spectra()
    masked = np.ma.array(values, mask=np.broadcast_to(np.arange(7) == 0, values.shape))
    for image in (masked, save_bands(masked.filled(65535), tmp_path / "a.tif", **no_data(65535))):
        result = segment(image, truth=classes, k=3)
        assert (result.jaccard, result.picture.bands.shown, result.valid.all()) == (1, (2, 3, 4), True)


def test_a_zero_in_the_chosen_bands_alone_is_a_value(tmp_path):
    values = spectra()[0]
    values[:30, :, 6], values[:10] = 0, 0
    result = segment(save_bands(values, tmp_path / "a.tif", **no_data(0)), bands=7)
    assert result.valid.sum() == 80 * 120 and "11% without data, left out" in result.notes


def test_a_single_deep_band_is_read_in_full(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.uint16([[30_000, 30_002]]))
    assert segment(tmp_path / "a.tif", by="bands").k == 2


def test_other_shown_bands_are_another_picture_to_the_colour_lens():
    made = segment(spectra()[0], by="colour", k=2, classes={"dark": "#000000"}).frozen_recipe()
    other = segment(spectra()[0], recipe=made, show_bands="7,7,7")
    assert not other.recipe.frozen and other.classes == []


def test_a_set_is_scaled_by_the_bands_that_are_shown(tmp_path):
    for number in range(3):
        values, classes = spectra(number)
        values[..., :3] //= 20
        save_bands(values, tmp_path / f"images/{number}.tif"), save(classes == 2, tmp_path / f"masks/{number}.png")
    learned = learn(tmp_path / "images", tmp_path / "masks", by="colour", show_bands="7,7,7", k=4, smooth=1)
    assert learned.validation.jaccard > 0.95 and learned.recipe.levels.white == 4095
    unfrozen = apply(learned.recipe.with_settings(), tmp_path / "images", tmp_path / "out")
    assert {row.status for row in unfrozen.rows} == {"ok"}


def stains(count):
    """Stripes that are each bright in a band of their own."""
    stripes = np.indices((60, 240))[1] * count // 240
    values = np.random.default_rng(count).normal(100 + 2000 * np.eye(count)[stripes], 30)
    return values.clip(0).astype(np.uint16), stripes.astype(np.uint8)


@pytest.mark.parametrize("count", [5, 6, 8, 12, 16])
def test_many_stains_are_kept_apart_on_three_axes(count):
    values, stripes = stains(count)
    result = segment(values, k=count)
    assert len(set(zip(result.labels.ravel(), stripes.ravel(), strict=True))) == count == result.k and not result.doubts


def test_more_than_three_axes_can_show_is_doubted():
    independent = np.random.default_rng(0).normal(size=(20, 20, 9)).repeat(8, axis=0).repeat(8, axis=1)
    assert "more ways than three axes" in segment(independent).doubts[0]


def test_a_frozen_recipe_doubts_a_change_in_a_band_that_was_quiet():
    recipe, values = segment(spectra()[0], k=3).frozen_recipe(), spectra(7)[0]
    assert not segment(values, recipe=recipe).doubts
    values[:8, :, 3] += 4000
    assert "9% of its pixels lie far outside" in segment(values, recipe=recipe).doubts[-1]


def test_an_unmarked_no_data_value_is_doubted():
    values = spectra()[0] / 1e5
    values[:10] = -9999
    assert "-9999, probably marks missing data" in segment(values).doubts[-1]


def test_a_frozen_recipe_refuses_other_bands(tmp_path):
    values = spectra()[0]
    recipe = segment(values, k=3).frozen_recipe()
    save_bands(spectra(1)[0], tmp_path / "in/a.tif"), save_bands(values[..., :5], tmp_path / "in/b.tif")
    save_bands(np.where(np.arange(7) == 6, np.nan, values).astype(np.float32), tmp_path / "in/c.tif")
    a, b, c = apply(recipe, tmp_path / "in", tmp_path / "out").rows
    assert sorted(part.pixels for part in a.parts) == sorted(np.bincount(spectra(1)[1].ravel()))
    assert "made on 7 bands, but the image has 5" in b.status and "needs band 7" in c.status


def test_a_set_of_band_files_is_learned_on_all_bands(tmp_path):
    for number in range(3):
        values, classes = spectra(number)
        save_bands(values, tmp_path / f"images/{number}.tif"), save(classes, tmp_path / f"masks/{number}.png")
    assert learn(tmp_path / "images", tmp_path / "masks", k=8, smooth=0).validation.jaccard > 0.99


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"bands": "8"}, FileError, "no band 8"),
        ({"show_bands": [1, 2, 9]}, FileError, "no band 9"),
        ({"bands": "0-3"}, SettingError, "numbered from 1"),
        ({"bands": "red"}, SettingError, "not a list of bands"),
        ({"show_bands": "1,2"}, SettingError, "Three bands"),
        ({"bands": "1", "by": "texture"}, SettingError, "clustering by bands"),
    ],
)
def test_a_wrong_choice_of_bands_names_the_cause(options, error, cause):
    with pytest.raises(error, match=cause):
        segment(spectra()[0], **options)


def test_an_array_with_its_bands_first_is_refused():
    with pytest.raises(FileError, match="bands first"):
        segment(spectra()[0].transpose(2, 0, 1))


@pytest.mark.parametrize("numbers", [(1,), (4, 3, 2), (1, 2, 3, 4, 7, 9, 10), tuple(range(1, 257))])
def test_a_list_of_bands_reads_back_as_it_is_shown(numbers):
    assert parse_bands(band_list(numbers)) == numbers
