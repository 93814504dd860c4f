"""Being a good guest in someone else's program."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from clustercraft_gui import ClusterCraftError, FileError, Segmenter, export, segment
from clustercraft_gui.jobs.options import Options
from tests.scenes import LEAF, SPOT, leaf, load, photo, save


@pytest.mark.parametrize("convert", [np.array, lambda pixels: pixels * np.uint16(16), np.asfortranarray], ids=range(3))
def test_the_caller_may_reuse_its_arrays(tmp_path, convert):
    pixels, mask = convert(leaf()[0]), leaf()[1]
    result, expected = segment(pixels, truth=mask, k=3), segment(pixels.copy(), truth=mask.copy(), k=3)
    pixels[:], mask[:] = 0, 0
    for name, each in (("a.png", result), ("b.png", expected)):
        export(each, "image", tmp_path / name, view="overlay")
    assert np.array_equal(load(tmp_path / "a.png"), load(tmp_path / "b.png"))
    assert result.at(0).jaccard == expected.at(0).jaccard


def test_nothing_that_a_result_hands_out_can_change_a_later_one():
    segmenter = Segmenter(leaf()[0], k=3, smooth=2, classes={"leaf": [LEAF]}, exclude=[(0, 0, 9, 9)])
    result = segmenter.fit()
    for array in (result.labels, result.class_labels, result.centroids, result.valid, result.run.centroids):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
    result.clusters.clear()
    assert len(result.clusters) == 3


def test_errors_can_be_pickled(tmp_path):
    for image, options in ((tmp_path / "gone.png", {}), (photo(), {"truth": photo()}), (photo(), {"k": 0})):
        with pytest.raises(ClusterCraftError) as raised:
            segment(image, **options)
        for error in filter(None, (raised.value, raised.value.__cause__)):
            copy = pickle.loads(pickle.dumps(error))
            assert (type(copy), str(copy)) == (type(error), str(error))


def test_numpy_values_work_as_options():
    pixels, mask = leaf()
    plain = {"k": 4, "lightness": 0.5, "init": [LEAF, SPOT], "lock": [(1, 2, 3)], "smooth": 2, "seed": 7}
    plain |= {"include": [(0, 0, 80, 70)], "ignore": [2], "background": 0, "merge": [[1, 3]], "bits": 12}
    as_numpy = {name: np.array(value)[()] for name, value in plain.items()}
    classes, scale = {"leaf": np.uint8(LEAF)}, (np.float32(10), np.int64(2), np.str_("mm"))
    expected = segment(pixels, truth=mask, classes={"leaf": [LEAF]}, scale=(10, 2, "mm"), **plain)
    assert repr(segment(pixels, truth=mask, classes=classes, scale=scale, **as_numpy).recipe) == repr(expected.recipe)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".gif", ".bmp", ".tif"])
def test_pillows_size_limit_neither_binds_us_nor_changes(tmp_path, monkeypatch, suffix):
    path = save(photo(), tmp_path / f"a{suffix}")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert segment(path).labels.shape == (60, 80)
    assert Image.MAX_IMAGE_PIXELS == 100


@pytest.mark.parametrize("suffix", [".webp", ".avif"])
def test_where_pillows_size_limit_binds_it_is_named(tmp_path, monkeypatch, suffix):
    path = save(photo(), tmp_path / f"a{suffix}")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    with pytest.raises(FileError, match="MAX_IMAGE_PIXELS"):
        segment(path)


def test_importing_leaves_pillows_size_limit():
    code = "from PIL import Image; from clustercraft_gui import segment; print(Image.MAX_IMAGE_PIXELS > 1e6)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "True"


def test_help_names_every_option():
    assert [name for name in Options.__annotations__ if f" {name}: " not in segment.__doc__] == []
