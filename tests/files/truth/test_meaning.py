"""What a mask means: its background, hairlines, numbered objects, and values that must stay as they are."""

import json

import numpy as np
import pytest
import tifffile
from PIL import Image

from clustercraft_gui import FileError, apply, learn, segment
from tests.scenes import LEAF, SOIL, SPOT, disc, leaf, photo, save

PLAIN, DISC = leaf(spot=False)[0], disc()
SMALL = disc(radius=20)
SHARE = SMALL.sum() / DISC.sum()


def objects(result):
    return [row.truth.name for row in result.score.objects]


def inverting_palette(path):
    image = Image.fromarray(SMALL * np.uint8(255))
    image.putpalette(np.arange(255, -1, -1, dtype=np.uint8).repeat(3).tobytes())
    image.save(path, "PNG")


POLARITIES = {
    "white on black": lambda path: save(SMALL * np.uint8(255), path, format="PNG"),
    "black on white": lambda path: save(~SMALL * np.uint8(255), path, format="PNG"),
    "1-bit": lambda path: save(~SMALL, path, format="PNG"),
    "RGB": lambda path: save(np.dstack([~SMALL * np.uint8(255)] * 3), path, format="PNG"),
    "0 on 1": lambda path: save(~SMALL * np.uint8(1), path, format="PNG"),
    "black on red": lambda path: save(np.uint8([(255, 0, 0), (0, 0, 0)])[SMALL * 1], path, format="PNG"),
    "16-bit": lambda path: save(~SMALL * np.uint16(65535), path, format="PNG"),
    "inverting TIFF": lambda path: tifffile.imwrite(path, SMALL * np.uint8(255), photometric="miniswhite"),
    "inverting palette": inverting_palette,
}


@pytest.mark.parametrize("kind", POLARITIES)
def test_the_background_is_what_surrounds_the_rest(tmp_path, kind):
    POLARITIES[kind](tmp_path / "mask")
    result = segment(PLAIN, k=2, truth=tmp_path / "mask")
    assert result.jaccard == SHARE
    assert result.score.subject == ("object: white" if kind == "white on black" else "object: black")


def test_black_is_the_background_where_that_is_unclear():
    cut_by_the_border = np.indices(DISC.shape)[1] > 40
    fills_the_frame = disc(x=60, y=45, radius=44) | disc(x=46, y=45, radius=44)
    for white in (cut_by_the_border, fills_the_frame):
        assert segment(PLAIN, k=2, truth=white).score.subject == "object: white"
    assert "white is scored, though it holds 59% of the border" in segment(PLAIN, truth=cut_by_the_border).notes[0]


def test_the_user_can_name_white_and_is_told_if_the_mask_disagrees():
    result = segment(PLAIN, k=2, truth=SMALL * np.uint8(255), background="white")
    assert result.jaccard == (~DISC).sum() / (~SMALL).sum()
    assert "though black holds the border" in result.notes[0]


def test_polarity_is_decided_for_the_whole_set(tmp_path):
    shapes = [
        DISC,
        disc(x=70),
        SMALL,
        disc(x=60),
        disc(x=50),
        ~disc(radius=10),
    ]  # alone, the last would read as white on black
    for number, plant in enumerate(shapes):
        save(np.uint8([SOIL, LEAF])[plant * 1] + photo(number, 90, 120) // 32, tmp_path / f"images/{number}.png")
        save(~plant, tmp_path / f"masks/{number}.png")
    learned = learn(tmp_path / "images", tmp_path / "masks", k=4, smooth=0)
    assert learned.validation.union == sum(plant.sum() for plant in shapes)
    rows = apply(segment(PLAIN, k=2).frozen_recipe(), tmp_path / "images", tmp_path / "out", tmp_path / "masks").rows
    assert [row.score.union for row in rows] == [plant.sum() for plant in shapes]
    assert ["may be inverted" in str(row.notes) for row in rows] == [False] * 5 + [True]


def test_a_class_of_the_users_is_not_paired_with_the_background_in_silence():
    result = segment(PLAIN, k=2, truth=~DISC, background="black", classes={"plant": [LEAF]})
    assert any("“plant” pairs with the mask's background (black)" in note for note in result.notes)
    assert segment(PLAIN, k=2, truth=~DISC, classes={"plant": [LEAF]}).notes == []


@pytest.mark.parametrize("levels", [(0, 128, 255), (0, 2, 1), ((0, 0, 0), (255, 0, 0), (0, 255, 0))], ids=str)
def test_a_hairline_is_ignored_and_a_wide_band_is_a_class(levels):
    def ringed(width):
        return np.uint8(levels)[disc(radius=25 + width) * 1 + DISC]

    thin = segment(PLAIN, k=2, truth=ringed(1))
    assert (thin.jaccard, len(objects(thin))) == (1, 1)
    assert "hairline" in thin.notes[0]
    assert len(objects(segment(PLAIN, k=2, truth=ringed(6)))) == 2
    band = next(row.truth.values[0] for row in thin.score.rows if row.truth.ignored)
    assert len(objects(segment(PLAIN, k=2, truth=ringed(1), keep=band))) == 2


def test_a_crack_is_thin_but_no_hairline():
    mask = DISC * np.uint8(255)
    mask[75, 5:115] = 128
    assert objects(segment(PLAIN, truth=mask)) == ["128", "255"]


def grid_of_objects(count, side=6):
    numbers = np.zeros((20 * (side + 2), 20 * (side + 2)), np.uint16)
    for number in range(count):
        top, left = (1 + (side + 2) * place for place in divmod(number, 20))
        numbers[top : top + side, left : left + side] = number + 1
    return np.uint8([SOIL, LEAF])[(numbers > 0) * 1], numbers


@pytest.mark.parametrize(("count", "side"), [(3, 6), (12, 6), (255, 6), (300, 6), (300, 2)])
@pytest.mark.parametrize("kind", ["numbers", "colours"])
def test_numbered_objects_are_one_class(count, side, kind):
    pixels, numbers = grid_of_objects(count, side)
    colours = np.random.default_rng(0).integers(20, 256, (count + 1, 3), np.uint8)
    colours[0] = 0
    mask = colours[numbers] if kind == "colours" else numbers.astype(np.uint8 if count < 256 else np.uint16)
    result = segment(pixels, k=2, truth=mask)
    assert (result.jaccard, result.score.union) == (1, count * side**2)


def test_objects_that_look_different_are_classes_unless_the_user_says_so():
    pixels, numbers = grid_of_objects(3)
    pixels[numbers == 2], pixels[numbers == 3] = SPOT, (20, 20, 200)
    assert objects(segment(pixels, k=4, truth=numbers)) == ["1", "2", "3"]
    assert objects(segment(pixels, k=4, truth=numbers, instances=True)) == ["objects"]
    pixels, numbers = grid_of_objects(12)
    assert len(objects(segment(pixels, truth=numbers, instances=False))) == 12


@pytest.mark.parametrize("first", [-1, 1])
def test_numbered_objects_lie_on_whatever_holds_the_border(first):
    pixels, numbers = grid_of_objects(64)
    assert segment(pixels, k=2, truth=numbers.astype(np.int32) + first).score.intersection == 64 * 36


def test_a_hairline_around_small_cells_or_with_a_small_number():
    cell = disc(40, 40, 20, 20, 10) * 1 + disc(40, 40, 20, 20, 8)
    for band in (2, 128):
        mask = np.uint8([0, band, 255])[np.tile(cell, (8, 8))]
        assert objects(segment(mask, truth=mask)) == ["255"]


def test_a_set_of_instance_masks_teaches_one_class(tmp_path):
    for count in (1, 2, 12, 300):
        for array, name in zip(grid_of_objects(count), (f"n{count}.png", f"n{count}_cp_masks.png"), strict=True):
            save(array, tmp_path / "set" / name)
    learned = learn(tmp_path / "set", tmp_path / "set", k=2, smooth=0)
    assert ([own.name for own in learned.recipe.classes], learned.validation.jaccard) == (["background", "objects"], 1)
    assert [
        row.jaccard for row in apply(learned.recipe, tmp_path / "set", tmp_path / "out", tmp_path / "set").rows
    ] == [1] * 4


PATCHES = np.zeros((60, 60), np.uint8)
PATCHES[:, 30:], PATCHES[5:15, 5:15], PATCHES[30:40, 5:15] = 3, 1, 2
PATCH_PHOTO = np.uint8([SOIL, LEAF, SPOT, (20, 20, 200)])[PATCHES]


@pytest.mark.parametrize(
    "codes",
    [(0, 10, 20, 80), (0, 245, 250, 255), [(n, 0, 0) for n in range(4)], [(9, 9, 200 + n) for n in range(4)]],
    ids=str,
)
def test_near_shades_of_an_exact_mask_stay_apart(codes):
    result = segment(PATCH_PHOTO, k=4, truth=np.uint8(codes)[PATCHES])
    assert (len(set(objects(result))), result.jaccard, result.notes) == (3, 1, [])


@pytest.mark.parametrize("step", [1, 60])
def test_a_small_solid_class_stays_and_scores_0(step):
    mask = PATCHES.copy()
    mask[50:54, 5:9] = 4
    result = segment(PATCH_PHOTO, k=4, truth=mask * np.uint8(step))
    assert [(row.actual, row.jaccard) for row in result.score.objects][-1] == (16, 0)


def test_a_faint_line_of_an_exact_mask_stays():
    mask = DISC * np.uint8(200)
    mask[80, 10:50] = 205
    assert objects(segment(PLAIN, truth=mask)) == ["200", "205"]


def test_a_mask_says_which_of_its_pages_it_used(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.stack([DISC, ~DISC]))
    assert segment(PLAIN, k=2, truth=tmp_path / "a.tif").notes == ["mask: first of 2 pages or frames"]


def test_scattered_pixels_are_ignored_and_not_snapped():
    mask = np.uint8([(0, 0, 0), (0, 255, 0)])[DISC * 1]
    mask[80, :10:2] = (0, 0, 255)
    result = segment(PLAIN, k=2, truth=mask)
    assert (result.jaccard, result.notes) == (1, ["mask value #0000ff ignored, as 5 stray pixels"])


def test_a_mask_of_four_bits_keeps_its_numbers(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", PATCHES, bitspersample=4)
    assert objects(segment(PATCH_PHOTO, k=4, truth=tmp_path / "a.tif")) == ["1", "2", "3"]


@pytest.mark.parametrize(("missing", "counted"), [(0, 3600), (200, 3000)])
def test_no_data_in_a_mask_is_ignored_unless_it_is_the_background(tmp_path, missing, counted):
    mask = np.where(np.arange(60)[:, None] >= 50, missing, PATCHES).astype(np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", mask, extratags=[(42113, "s", 0, str(missing))])
    result = segment(PATCH_PHOTO, k=4, truth=tmp_path / "a.tif")
    assert (objects(result), sum(row.actual for row in result.score.rows)) == (["1", "2", "3"], counted)


def square(left, top, side):
    return [[left, top, left + side, top, left + side, top + side, left, top + side]]


def coco(tmp_path, annotations, names, images=()):
    document = {
        "images": [{"id": 1, "file_name": "a.png", "width": 60, "height": 60}, *images],
        "annotations": [{"image_id": 1} | annotation for annotation in annotations],
        "categories": [{"id": number, "name": name} for number, name in enumerate(names)],
    }
    (tmp_path / "coco.json").write_text(json.dumps(document))
    return segment(save(PATCH_PHOTO, tmp_path / "a.png"), k=4, truth=tmp_path / "coco.json")


LEAF_SQUARE = {"category_id": 0, "segmentation": square(5, 5, 10)}


def test_a_box_without_an_outline_is_ignored(tmp_path):
    result = coco(
        tmp_path, [LEAF_SQUARE, {"category_id": 1, "segmentation": [], "bbox": [5, 30, 10, 10]}], ["leaf", "rust"]
    )
    assert (objects(result), sum(row.actual for row in result.score.rows)) == (["leaf"], 3500)
    assert result.notes == ["rust: only a box is annotated, so the box is ignored"]


def test_a_background_category_is_the_background(tmp_path):
    result = coco(tmp_path, [LEAF_SQUARE, {"category_id": 1, "segmentation": square(0, 0, 60)}], ["leaf", "Background"])
    assert (objects(result), result.jaccard) == (["leaf"], 1)


def test_a_fault_in_one_entry_spoils_no_other(tmp_path):
    other = {"id": 2, "file_name": "b.png", "width": None}
    broken = {"category_id": 0, "segmentation": "nonsense"}
    assert coco(tmp_path, [LEAF_SQUARE, broken | {"image_id": 2}], ["leaf"], [other]).jaccard == 1
    with pytest.raises(FileError, match="wrong value"):
        coco(tmp_path, [broken], ["leaf"])
