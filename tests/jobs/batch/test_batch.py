import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from clustercraft_gui import FileError, apply, learn, save_recipe, segment
from clustercraft_gui.files.sets.gathering import gather
from tests.scenes import LEAF, SOIL, SPOT, leaf, leaf_folder, load, photo, save


def rows_of(folder):
    return {
        row["file"]: row for row in csv.DictReader((folder / "measurements.csv").read_text("utf-8-sig").splitlines())
    }


def test_learn_then_apply_invents_no_spots_on_a_healthy_leaf(tmp_path):
    images, masks = leaf_folder(tmp_path)
    learned = learn([images / f"leaf{number}.png" for number in (0, 1, 2)], masks)
    assert learned.validation.jaccard == 1
    assert learned.notes == ("no image for leaf3_mask.png, leaf4_mask.png, leaf5_mask.png",)
    batch = apply(learned.recipe, images, tmp_path / "out", masks, overlays=True)
    rows = rows_of(tmp_path / "out")
    assert [row["learned"] for row in rows.values()] == ["yes"] * 3 + ["no"] * 3
    assert (len(batch.held_out), batch.jaccard) == (3, 1)
    assert (rows["leaf5.png"]["2 pixels"], rows["leaf5.png"]["2 share"]) == ("0", "0")
    assert np.array_equal(load(tmp_path / "out/labels/leaf4.png"), leaf(4)[1])
    assert len(list((tmp_path / "out/overlays").iterdir())) == 6


def test_the_meaning_of_255_is_decided_for_the_whole_set(tmp_path):
    images, masks = leaf_folder(tmp_path, count=3)
    save((leaf(0)[1] > 0) * np.uint8(255), masks / "leaf0_mask.png")
    assert [own.name for own in learn(images, masks).recipe.classes] == ["background", "1", "2"]


def compact_palette(classes):
    used, indices = np.unique(classes, return_inverse=True)
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(np.array([(0, 0, 0), (0, 255, 0), (255, 0, 0)], np.uint8)[used].tobytes())
    return image


SPELLINGS = {
    "colours": lambda classes: np.array([(0, 0, 0), (255, 255, 255), (255, 0, 0)], np.uint8)[classes],
    "alpha": lambda classes: np.array([(0, 0, 0, 0), (0, 255, 0, 255), (255, 0, 0, 255)], np.uint8)[classes],
    "compact palette": compact_palette,
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_class_is_the_same_in_masks_that_lack_others(tmp_path, spelling):
    full = leaf()[1]
    for number, classes in enumerate([full, full, full * 0, np.minimum(full, 1), (full == 2) * np.uint8(2)]):
        save(np.array([SOIL, LEAF, SPOT], np.uint8)[classes], tmp_path / f"images/{number}.png")
        mask = SPELLINGS[spelling](classes)
        (mask if isinstance(mask, Image.Image) else Image.fromarray(mask)).save(tmp_path / f"{number}.png")
    images, masks = sorted((tmp_path / "images").iterdir()), tmp_path
    learned = learn(images[1:], masks, k=3)
    assert (len(learned.recipe.classes), learned.validation.jaccard) == (3, 1)
    recipe = replace(learn(images[0], masks, k=3).recipe, learned_from=())
    assert apply(recipe, images, tmp_path / "out", masks).jaccard == 1


def test_masks_of_1_and_masks_of_255_mean_one_object(tmp_path):
    images, masks = leaf_folder(tmp_path, count=2)
    for number, value in enumerate((1, 255)):
        save((leaf(number)[1] > 0) * np.uint8(value), masks / f"leaf{number}_mask.png")
    assert learn(images, masks).validation.jaccard == 1


def test_photos_with_names_like_masks_stay_inputs(tmp_path):
    for name in ("control/1.jpg", "control/1_label.jpg", "GT_line/1.jpg", "GT_line/7.jpg"):
        save(photo(), tmp_path / name)
    assert len(gather([tmp_path]).images) == 4


def test_one_white_level_serves_the_whole_set(tmp_path):
    dim, bright = (save(np.array([[0, 200, top]], np.uint16), tmp_path / f"{top}.png") for top in (255, 4095))
    recipe = learn([dim, bright], k=2).recipe
    apply(recipe, [dim], tmp_path / "out")
    assert recipe.levels.white == 4095
    assert np.asarray(load(tmp_path / "out/labels/255.png")).tolist() == [[0, 0, 0]]


def test_every_input_gets_a_row_and_its_own_output(tmp_path):
    for name in ("a/x.png", "b/x.png", "a/X.jpg", "a/=odd.png", "a/.hidden.png", "a/._x.png"):
        save(photo(9, 90, 120) if "odd" in name else leaf()[0], tmp_path / name)
    save(photo(), tmp_path / "a/small.png")
    (tmp_path / "a/bad.jpg").write_bytes(b"")
    (tmp_path / "a/x.xmp").write_text("sidecar")
    (tmp_path / "a/x.json").write_text('{"title": "sidecar"}')
    recipe = segment(leaf()[0], k=3, exclude=[(0, 0, 10, 10)]).frozen_recipe()
    for _ in range(2):
        apply(recipe, tmp_path, tmp_path / "a/out")
    assert [path.name for path in gather(sorted(tmp_path.glob("a/x.*"))).images] == ["x.png"]
    rows = rows_of(tmp_path / "a/out")
    assert set(rows) == {"a/x.png", "b/x.png", "a/X.jpg", "a/=odd.png", "a/small.png", "a/bad.jpg"}
    assert rows["a/bad.jpg"]["status"] == "the file is empty"
    assert "80 × 60" in rows["a/small.png"]["status"]
    assert float(rows["a/=odd.png"]["distance"]) > 3 * float(rows["a/x.png"]["distance"])
    assert {path.name for path in (tmp_path / "a/out/labels").iterdir()} == {
        "a_x.png.png",
        "b_x.png.png",
        "a_X.jpg.png",
        "=odd.png",
    }


def test_masks_in_a_folder_named_labels_are_not_overwritten(tmp_path):
    images, masks = leaf_folder(tmp_path, count=2)
    shutil.move(masks, tmp_path / "labels")
    recipe = learn(images, k=3).recipe
    save_recipe(recipe, tmp_path / "recipe.json")
    assert len(gather([tmp_path]).masks) == 2
    for truth in (tmp_path / "labels", None):
        with pytest.raises(FileError, match="labels"):
            apply(tmp_path / "recipe.json", images, tmp_path, truth)


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("i/a.jpg", "m/a.png"),
        ("i/A.JPG", "m/a_mask.PNG"),
        ("i/001_image.png", "m/001_annotation.png"),
        ("i/a.jpg", "m/a-gt.bmp"),
        ("i/img_001.jpg", "m/mask_001.png"),
        ("i/a.jpg", "m/a.jpg.png"),
        ("i/day.1.jpg", "m/mask_day.1.tif"),
    ],
)
def test_masks_pair_by_name(tmp_path, image, mask):
    for name in (image, mask, "i/lone.jpg", "m/spare.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    found = gather([tmp_path / "i"], tmp_path / "m")
    assert found.masks == {tmp_path / image: tmp_path / mask}
    assert found.notes == ["no mask for lone.jpg", "no image for spare.png"]


def test_equal_stems_pair_by_their_folders(tmp_path):
    for name in ("images/a/x.jpg", "images/b/x.jpg", "masks/a/x.png", "masks/b/x.png"):
        save(leaf()["masks" in name], tmp_path / name)
    assert [(image.parent.name, mask.parent.name) for image, mask in gather([tmp_path]).masks.items()] == [
        ("a", "a"),
        ("b", "b"),
    ]
