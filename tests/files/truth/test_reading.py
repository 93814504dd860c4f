import json

import numpy as np
import pytest
from PIL import Image, ImageFilter

from clustercraft_gui import FileError, segment
from clustercraft_gui.files.images.reading import read_picture
from clustercraft_gui.files.truth.reading import read_truth
from tests.scenes import disc, leaf, photo, save

PIXELS, CLASSES = leaf()
PLAIN, DISC = leaf(spot=False)[0], disc()
PICTURE = read_picture(PIXELS)


def values(mask):
    return [value.value for value in read_truth(mask, PICTURE).values]


def grey(*levels):
    return np.array(levels, np.uint8)[CLASSES]


def palette_image(indices):
    image = Image.fromarray(indices)
    image.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0] + [224, 224, 192] * 253)
    return image


MASKS = {
    "1-bit": Image.fromarray(DISC),
    "0/1": Image.fromarray(DISC.astype(np.uint8)),
    "0/255": Image.fromarray(DISC * np.uint8(255)),
    "16-bit": Image.fromarray(DISC * np.uint16(1001)),
    "palette": palette_image(DISC.astype(np.uint8)),
    "colours": Image.fromarray(np.array([(9, 9, 200), (250, 99, 0)], np.uint8)[DISC * 1]),
    "alpha on black": Image.fromarray(np.dstack([PLAIN * 0, DISC * np.uint8(255)])),
    "translucent paint": Image.fromarray(np.dstack([PLAIN * 0 + 200, DISC * np.uint8(100)])),
    "cut-out": Image.fromarray(np.dstack([photo(0, 90, 120), DISC * np.uint8(255)])),
}


@pytest.mark.parametrize("kind", MASKS)
def test_every_convention_gives_the_same_score(tmp_path, kind):
    MASKS[kind].save(tmp_path / "mask.png")
    result = segment(PLAIN, k=2, truth=tmp_path / "mask.png")
    assert (result.jaccard, result.score.union) == (1, DISC.sum())


def test_255_is_ignored_among_indices_only():
    def objects(mask, **options):
        return [row.truth.name for row in segment(PIXELS, truth=mask, **options).score.objects]

    assert objects(grey(0, 1, 255)) == objects(palette_image(grey(0, 1, 255))) == ["1"]
    assert objects(grey(0, 1, 255), keep=255) == ["1", "255"]
    assert objects(grey(0, 128, 255)) == ["128", "255"]
    assert objects(grey(0, 128, 255), ignore=128) == ["255"]


def test_255_stays_the_object_beside_a_trace_of_1_or_among_grey_levels():
    mask = DISC * np.uint8(255)
    mask[80, :30] = 1
    assert segment(PLAIN, k=2, truth=mask).jaccard == 1
    levels = np.linspace(0, 255, 10).astype(np.uint8).repeat(12)[None].repeat(90, axis=0)
    assert len(segment(PLAIN, truth=levels).score.objects) == 9
    assert "mask value 255 ignored, as is usual" in segment(PIXELS, truth=grey(0, 1, 255)).notes


def test_neighbouring_labels_stay_apart():
    assert values(np.array([0, 1000, 1001], np.uint16)[CLASSES]) == ["0", "1000", "1001"]
    assert values(grey(0, 1, 2)) == ["0", "1", "2"]


@pytest.mark.parametrize("quality", [40, 75, 95])
@pytest.mark.parametrize("levels", [(0, 255, 255), (0, 128, 255), [(0, 0, 0), (0, 255, 0), (255, 0, 0)]], ids=str)
@pytest.mark.parametrize("resaved", [False, True])
def test_jpeg_noise_snaps_to_the_classes(tmp_path, quality, levels, resaved):
    big = np.kron(CLASSES, np.ones((3, 3), np.uint8))
    clean, picture = np.array(levels, np.uint8)[big], read_picture(big)
    path = save(clean, tmp_path / "mask.jpg", quality=quality)
    with Image.open(path) as image:
        truth = read_truth(np.asarray(image) if resaved else path, picture)
    expected = read_truth(clean, picture)
    drawn, wanted = (np.array([value.value for value in each.values])[each.raster] for each in (truth, expected))
    assert set(truth.values) == set(expected.values)
    assert (drawn == wanted).mean() > 0.99
    assert "snapped" in truth.notes[0]


@pytest.mark.parametrize("blur", [0.5, 1.5])
def test_anti_aliasing_snaps_without_a_halo_of_the_middle_class(blur):
    mask = DISC * np.uint8(255)
    mask[60:85, 90:115] = 128
    truth = read_truth(Image.fromarray(mask).filter(ImageFilter.GaussianBlur(blur)), PICTURE)
    assert [value.value for value in truth.values] == ["0", "128", "255"]
    assert not (truth.raster[:, :80] == 1).any()


def test_light_anti_aliasing_is_snapped():
    fine = disc(180, 240, 80, 70, 50).reshape(90, 2, 120, 2).mean(axis=(1, 3))
    assert values((fine * 255).astype(np.uint8)) == ["0", "255"]


@pytest.mark.parametrize("kind", ["colour", "grey", "on black"])
def test_a_photo_is_refused_as_a_mask(kind):
    pixels = photo(3, 90, 120)
    mask = {"colour": pixels, "grey": pixels[..., 0], "on black": pixels * DISC[..., None]}[kind]
    with pytest.raises(FileError, match="looks like a photo"):
        read_truth(mask, PICTURE)


def test_another_scale_is_aligned_and_another_shape_refused():
    result = segment(PLAIN, k=2, truth=DISC[::2, ::2])
    assert result.jaccard > 0.93
    assert "scaled from 60 × 45" in result.notes[0]
    for cropped in (DISC[:, :100], DISC[:-1, :-1]):
        with pytest.raises(FileError, match=f"{cropped.shape[1]} × {cropped.shape[0]} .* 120 × 90"):
            read_truth(cropped, PICTURE)


@pytest.mark.parametrize(("orientation", "turns"), [(6, 1), (3, 2), (8, 3)])
def test_a_mask_with_or_without_the_photos_rotation(tmp_path, orientation, turns):
    exif = Image.Exif()
    exif[274] = orientation
    path = save(np.rot90(PLAIN, turns), tmp_path / "turned.png", exif=exif)
    upright, stored = (segment(path, k=2, truth=mask) for mask in (DISC, np.rot90(DISC, turns)))
    assert upright.jaccard == stored.jaccard == 1
    assert stored.notes == [*upright.notes, "mask rotated to match the photo"]


def write_json(tmp_path, document, encoding="utf-8"):
    (tmp_path / "truth.json").write_text(json.dumps(document), encoding=encoding)
    return tmp_path / "truth.json"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_labelme_shapes(tmp_path, encoding):
    shapes = [
        {"label": "box", "shape_type": "rectangle", "points": [[19, 14], [10, 10]]},
        {"label": "roof", "points": [[50, 50], [90, 50], [90, 80]]},
    ]
    path = write_json(tmp_path, {"shapes": shapes, "imageWidth": 120, "imageHeight": 90}, encoding)
    truth = read_truth(path, PICTURE)
    assert [value.name for value in truth.values] == ["background", "box", "roof"]
    assert (truth.raster == 1).sum() == 50
    assert (truth.raster[55, 85], truth.raster[75, 55]) == (2, 0)


@pytest.mark.parametrize(
    "segmentation",
    [[[1, 1, 3, 1, 3, 3, 1, 3]], {"size": [4, 5], "counts": [5, 2, 2, 2, 9]}, {"size": [4, 5], "counts": "52207"}],
    ids=["polygon", "runs", "string"],
)
def test_coco_finds_the_image_by_name(tmp_path, segmentation):
    images = [{"id": n, "file_name": f"set\\{name}.png", "width": 5, "height": 4} for n, name in enumerate("ab")]
    annotations = [{"image_id": 1, "category_id": 7, "segmentation": segmentation}]
    path = write_json(tmp_path, {"images": images, "annotations": annotations, "categories": [{"id": 7, "name": "x"}]})
    truth = read_truth(path, read_picture(save(photo(0, 4, 5), tmp_path / "b.png")))
    assert np.argwhere(truth.raster).tolist() == [[1, 1], [1, 2], [2, 1], [2, 2]]
    with pytest.raises(FileError, match=r"no entry for c\.png"):
        read_truth(path, read_picture(save(photo(0, 4, 5), tmp_path / "c.png")))
