import numpy as np
import pytest
from skimage.measure import label

from clustercraft_gui import FileError
from clustercraft_gui.core.labels.painting import painted_over, region_at
from clustercraft_gui.core.model.drawing import Drawing, Mark, Patch
from tests.scenes import disc


@pytest.mark.parametrize("seed", range(8))
def test_a_stroke_covers_the_pixels_within_its_radius(seed):
    random = np.random.default_rng(seed)
    points, radius = random.uniform(-15, 70, (1 + seed % 4, 2)), random.uniform(1, 12)
    raster = Drawing(60, 40, (Mark("a", tuple(map(tuple, points)), radius),)).raster(["b", "a"], 60, 40)
    along = np.concatenate([np.linspace(a, b, 2000) for a, b in zip(points, [*points[1:], points[-1]], strict=True)])
    centres = np.moveaxis(np.indices((40, 60))[::-1], 0, -1) + 0.5
    distances = np.array([np.linalg.norm(row[:, None] - along, axis=-1).min(axis=1) for row in centres])
    assert (raster[distances < radius - 0.01] == 2).all() and not raster[distances > radius + 0.01].any()


def test_the_finest_brush_sets_the_pixel_that_it_is_in():
    assert Drawing(4, 4, (Mark("a", ((2.0, 1.0),)),)).raster(["a"], 4, 4)[1, 2] == 1


def test_later_marks_cover_and_erase_earlier_ones_but_not_what_is_left_out():
    marks = Mark("a", patch=Patch.of(disc())), Mark("b", ((40, 35),), 5), Mark(None, ((40, 20),), 3)
    valid = np.broadcast_to(np.arange(120) < 55, (90, 120)).copy()
    labels = painted_over(np.full((90, 120), 9, np.uint8), valid, [Drawing(120, 90, marks)], ["a", "b"])
    assert [labels[y, x] for x, y in ((30, 35), (40, 35), (40, 20), (60, 35), (5, 5))] == [0, 1, 9, 9, 9]


def test_a_drawing_is_refused_on_an_image_of_another_size():
    with pytest.raises(FileError, match="painted at 4 × 4"):
        Drawing(4, 4).raster([], 8, 8)


@pytest.mark.parametrize("share", [0.3, 0.6, 0.9])
def test_regions_are_those_of_scikit_image(share):
    random = np.random.default_rng(0)
    labels = (random.random((70, 90)) < share).astype(np.uint8)
    regions = label(labels + 1, connectivity=1)
    for y, x in random.integers(70, size=(20, 2)):
        assert np.array_equal(region_at(labels, x, y), regions == regions[y, x])
