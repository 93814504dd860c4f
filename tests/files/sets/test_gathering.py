"""Which files are masks, and whose, in the layouts that annotation tools and public data sets have."""

import json
import re

import numpy as np
import pytest
from PIL import Image

from clustercraft_gui import FileError, Recipe, apply, learn
from tests.scenes import disc, lay_out, leaf, save


def learned_from(images, truth=None):
    return learn(images, truth, k=6, lightness=1, smooth=0)


def rows(tmp_path, images, truth=None):
    return apply(Recipe(), images, tmp_path / "out", truth).rows


LAYOUTS = {
    "ilastik": {"images/p{}.png": "photo", "masks/p{}_Simple Segmentation.png": "1 on 2"},
    "no hint": {"a/p{}.png": "photo", "b/p{} (drawn).png": "plant"},
    "one folder": {"slide{}.png": "photo", "slide{}_tumour.png": "plant"},
    "twins": {"{}.jpg": "photo", "{}.png": "plant"},
    "own suffixes": {"images/2{}_training.tif": "photo", "1st_manual/2{}_manual1.gif": "plant"},
    "own prefixes": {"scan_00{}.png": "photo", "drawing_{}.png": "plant"},
    "a capital": {"images/oak{}a.png": "photo", "masks/oak{}aGT.png": "plant"},
    "run together": {"oak{}a.png": "photo", "oak{}adrawn.png": "plant"},
    "a word in the middle": {"images/a_img_{}.png": "photo", "masks/a_road_{}.png": "plant"},
    "masks in a folder each": {"images/p{}.png": "photo", "masks/p{}/plant.png": "plant"},
    "a telling parent": {"segmentation/images/{}.png": "glowing", "segmentation/masks/{}.png": "plant"},
    "flat photos": {"a{}.png": "flat", "a{}_x.png": "colours"},
    "previews": {"{}_json/img.png": "photo", "{}_json/label.png": "plant", "{}_json/label_viz.png": "photo"},
    "a folder each": {"case{}/image.png": "photo", "case{}/tumour.png": "plant"},
    "three kinds": {
        "plant{}_rgb.png": "photo",
        "plant{}_fg.png": "plant",
        "plant{}_label.png": "each leaf",
        "plant{}_centers.png": "point",
    },
    "Cityscapes": {
        "leftImg8bit/ulm/ulm_00{}_leftImg8bit.png": "photo",
        "gtFine/ulm/ulm_00{}_gtFine_labelIds.png": "classes",
        "gtFine/ulm/ulm_00{}_gtFine_color.png": "colours",
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_three_photos_make_three_pairs_and_three_rows(tmp_path, layout):
    folder = lay_out(tmp_path / "set", LAYOUTS[layout])
    for truth in (None, folder):
        learned = learned_from(folder, truth)
        assert len(learned.images) == 3 and learned.validation.jaccard > 0.9
        assert [(row.status, row.score is None) for row in rows(tmp_path, folder, truth)] == [("ok", truth is None)] * 3


@pytest.mark.parametrize(
    "layout",
    [
        {"masks/p{}-leaf-0.png": "leaf", "masks/p{}-rust-0.png": "rust"},
        {"masks/p{}_leaf_mask.png": "plant", "masks/p{}_rust_mask.png": "rust"},
        {"masks/p{}_leaf.png": "black leaf", "masks/p{}_rust.png": "black rust"},
        {"masks/leaf/p{}.png": "leaf", "masks/rust/p{}.png": "rust"},
    ],
    ids=["Label Studio", "nested", "black on white", "folders"],
)
def test_one_mask_for_each_class(tmp_path, layout):
    folder = lay_out(tmp_path, {"images/p{}.png": "photo"} | layout)
    learned = learned_from(folder / "images", folder / "masks")
    assert [own.name for own in learned.recipe.classes] == ["background", "leaf", "rust"]
    assert (len(learned.images), learned.validation.jaccard) == (3, 1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_voc_export_names_its_classes(tmp_path, encoding):
    layout = {
        "JPEGImages/p{}.jpg": "photo",
        "SegmentationClass/p{}.png": "colours",
        "SegmentationObject/p{}.png": "plant",
    }
    folder = lay_out(tmp_path / "set", layout)
    lines = ["# label:color_rgb:parts:actions", "background:0,0,0::", "Blätter:128,0,0::", "rust:0,128,0::", ""]
    (folder / "labelmap.txt").write_bytes("\r\n".join(lines).encode(encoding))
    learned = learned_from(folder, folder)
    assert {own.name for own in learned.recipe.classes} == {"background", "Blätter", "rust"}
    assert learned.validation.jaccard > 0.9 and len(rows(tmp_path, folder)) == 3


@pytest.mark.parametrize(
    "rivals",
    [
        {"1st_manual/2{}_manual1.gif": "plant", "mask/2{}_training_mask.gif": "field of view"},
        {"images/2{}_training_alice.png": "plant", "images/2{}_training_bob.png": "another rater"},
    ],
    ids=["folders", "raters"],
)
def test_a_command_names_rival_sets_in_words_that_it_accepts(cli, tmp_path, rivals):
    folder = lay_out(tmp_path / "set", {"images/2{}_training.tif": "photo"} | rivals)
    status, _, errors = cli("learn", folder, "-o", tmp_path / "recipe.json")
    first, second = re.findall('--truth "(.*?)"', errors)
    assert status == 1 and not (tmp_path / "recipe.json").exists()
    assert learned_from(folder, first).validation.jaccard == 1 > learned_from(folder, second).validation.jaccard
    assert len(rows(tmp_path, folder)) == len(rows(tmp_path, folder, first)) == 3


def test_matlab_masks_are_refused_by_name(tmp_path):
    folder = lay_out(tmp_path, {"images/10{}.jpg": "photo"})
    (folder / "groundTruth").mkdir()
    for number in (1, 2, 3):
        (folder / f"groundTruth/10{number}.mat").write_bytes(b"MATLAB 5.0 MAT-file")
    for images, truth in ((folder, None), (folder / "images", folder / "groundTruth")):
        with pytest.raises(FileError, match="MATLAB files, which are not read"):
            learn(images, truth)


@pytest.mark.parametrize(
    ("photos", "mask"),
    [
        (("images/train/1.png", "images/val/1.png"), "masks/train/1.png"),
        (("train/images/1.png", "val/images/1.png"), "train/masks/1.png"),
        (("train_images/1.png", "val_images/1.png"), "train_masks/1.png"),
        (("train/1.png", "val/1.png"), "trainannot/1.png"),
        (("imagesTr/1.png", "imagesTs/1.png"), "labelsTr/1.png"),
        (("images1/1.png", "images2/1.png"), "masks1/1.png"),
        (("train/images/1.png", "val/images/1.jpg"), "train/masks/1.png"),
        (("day 1/1.png", "day 2/1.png"), "day 1/1_mask.png"),
        (("a_2.png", "a.png"), "a_2_mask.png"),
        (("a_b.png", "a.png"), "a_b_mask.png"),
        (("p10.png", "p1.png"), "p10_mask.png"),
        (("train_1.png", "val_1.png"), "train_1_mask.png"),
    ],
)
def test_a_photo_never_takes_the_mask_of_another(tmp_path, photos, mask):
    folder = lay_out(tmp_path / "set", dict.fromkeys(photos, "photo") | {mask: "plant"}, names=[1])
    scored = {row.path: row.score is not None for row in rows(tmp_path, folder, folder)}
    assert scored == {folder / photos[0]: True, folder / photos[1]: False}
    with pytest.raises(FileError, match="pairs with an image"):
        rows(tmp_path, folder / photos[1], folder)


def test_the_mask_of_a_missing_photo_stays_spare(tmp_path):
    folder = lay_out(tmp_path / "set", {"images/{}.png": "photo", "masks/{}_gt.png": "plant"}, names="abc")
    (folder / "masks/c_gt.png").rename(folder / "masks/c_old_gt.png")
    assert learned_from(folder).notes[1:] == ("no mask for c.png", "no image for c_old_gt.png")


def test_each_coco_file_serves_its_own_folder(tmp_path):
    for side, split in ((10, "train"), (20, "valid")):
        lay_out(tmp_path / "set" / split, {"{}.png": "photo"}, names=[1])
        document = {
            "images": [{"id": 1, "file_name": "1.png"}],
            "annotations": [{"image_id": 1, "category_id": 1, "segmentation": [[0, 0, side, 0, side, side, 0, side]]}],
        }
        (tmp_path / "set" / split / "_annotations.coco.json").write_text(json.dumps(document))
    assert [row.score.objects[0].actual for row in rows(tmp_path, tmp_path / "set", tmp_path / "set")] == [100, 400]


def test_flat_artwork_blank_frames_and_damaged_files_are_not_masks(tmp_path):
    folder = lay_out(tmp_path / "set", {"well{}_ch1.png": "photo", "logo {}.png": "colours"}, names="abc")
    Image.new("L", (120, 90)).save(folder / "wellz_ch1.png")
    save(np.random.default_rng(0).integers(0, 4, (90, 120), np.uint8), folder / "wella_ch1_dim.png")
    (folder / "wella_ch1_copy.png").write_text("no")
    assert len(rows(tmp_path, folder)) == 9


def test_every_image_can_be_measured_on_request(tmp_path):
    folder = lay_out(tmp_path / "set", LAYOUTS["one folder"])
    assert len(apply(Recipe(), folder, tmp_path / "out", all_images=True).rows) == 6
    assert learn(folder, "none", k=3).recipe.classes == ()


@pytest.mark.parametrize("damaged", ["images/p2.png", "masks/p2.png"])
def test_learning_skips_a_damaged_file_and_says_so(tmp_path, damaged):
    folder = lay_out(tmp_path, {"images/p{}.png": "photo", "masks/p{}.png": "plant"})
    (folder / damaged).write_bytes((folder / damaged).read_bytes()[:99])
    learned = learned_from(folder / "images", folder / "masks")
    assert (len(learned.images), len(learned.recipe.learned_from), learned.validation.jaccard) == (2, 2, 1)
    assert learned.notes[0].startswith("p2.png skipped")


def test_words_that_differ_pair_with_a_note_unless_they_are_splits(tmp_path):
    folder = lay_out(tmp_path, {"p/test_{}.png": "photo", "a/train_{}.png": "plant", "b/drawn_{}.png": "plant"})
    with pytest.raises(FileError, match="pairs with an image"):
        learn(folder / "p", folder / "a")
    assert "as drawn_1.png with test_1.png" in learned_from(folder / "p", folder / "b").notes[0]


def test_rivals_are_compared_where_they_have_objects(tmp_path):
    folder = lay_out(tmp_path, {"{}.png": "photo", "anna/{}.png": "plant", "bert/{}.png": "another rater"}, range(9))
    for path in folder.glob("*/[0-6].png"):
        Image.new("L", (120, 90)).save(path)
    with pytest.raises(FileError, match="2 sets of masks"):
        learn(folder)


def white_at_index_0(inside, path):
    image = Image.fromarray(inside.astype(np.uint8))
    image.putpalette([255] * 3 + [0] * 3)
    image.save(path)


def lossy(quality):
    colours = np.uint8([(0, 0, 0), (200, 40, 90)])
    return lambda inside, path: save(colours[inside * 1], path, format="JPEG", quality=quality)


MASK_WRITERS = {
    "8-bit": lambda inside, path: save(~inside * np.uint8(255), path),
    "16-bit": lambda inside, path: save(~inside * np.uint16(65535), path),
    "palette": white_at_index_0,
    "JPEG 75": lossy(75),
    "JPEG 90": lossy(90),
}


@pytest.mark.parametrize("kinds", [("8-bit", "16-bit"), ("8-bit", "palette"), ("JPEG 75", "JPEG 90")], ids=str)
def test_one_class_is_one_however_each_mask_was_saved(tmp_path, kinds):
    for number in range(4):
        save(leaf(number)[0], tmp_path / f"{number}.png")
        MASK_WRITERS[kinds[number % 2]](leaf(number)[1] > 0, tmp_path / f"{number}_gt.png")
    learned = learned_from(tmp_path, tmp_path)
    assert (len(learned.recipe.classes), learned.notes) == (2, ())
    assert learned.validation.union == pytest.approx(4 * disc().sum(), rel=0.05)
