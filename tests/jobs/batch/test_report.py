import json
import shutil
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
import tifffile
from skimage import measure

from clustercraft_gui import FileError, Segmenter, apply, learn, save_recipe, segment
from tests.scenes import CELL_CLASSES, cell_folder, cells, disc, load, painted, read_csv, save


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed((folder / "report.html").read_text("utf-8"))
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data

    def handle_endtag(self, tag):
        self.text += " " * (tag != "bdi")


@pytest.fixture
def folders(tmp_path):
    return cell_folder(tmp_path, 7)


@pytest.fixture
def recipe(folders):
    return segment(folders[0] / "cells0.png", **CELL_CLASSES).frozen_recipe()


def test_the_objects_of_a_batch_agree_with_its_label_files(cli, tmp_path, folders, recipe):
    save_recipe(recipe, tmp_path / "r.json")
    options = "--inside", "nucleus=cell", "--no-border", "--scale", "0.5um/px"
    assert cli("apply", tmp_path / "r.json", folders[0], "-o", tmp_path / "out", *options)[0] == 0
    objects = read_csv(tmp_path / "out/objects.csv")
    for row in read_csv(tmp_path / "out/measurements.csv"):
        labels = np.asarray(load(tmp_path / "out" / row["labels"]))
        regions = measure.regionprops(measure.label(labels > 0), labels)
        whole = [each for each in regions if each.bbox[2] < 120 and each.intensity_min == 1]
        own = [each for each in objects if (each["file"], each["class"]) == (row["file"], "cell")]
        assert [float(each["area"]) for each in own] == [each.area / 4 for each in whole]
        assert [float(each["nucleus share"]) for each in own] == pytest.approx(
            [each.intensity_mean - 1 for each in whole]
        )
        assert (row["cell count"], row["nucleus count"], own[0]["unit"]) == ("3", "3", "µm")
    assert "“nucleus” was measured inside “cell”" in Page(tmp_path / "out").text
    apply(recipe, folders[0], tmp_path / "out")
    assert not (tmp_path / "out/objects.csv").exists()


def test_objects_of_mixed_calibrations_are_in_one_unit(tmp_path):
    pixels = disc().astype(np.uint8) * 255
    for name, resolution, unit in (("a", 1, "um"), ("b", 1, "um"), ("c", 0.001, "nm")):
        tifffile.imwrite(
            tmp_path / f"{name}.tif", pixels, imagej=True, resolution=(resolution,) * 2, metadata={"unit": unit}
        )
    save(pixels, tmp_path / "d.png")
    apply(segment(pixels, k=2).frozen_recipe(), tmp_path, tmp_path / "out", objects=True, all_images=True)
    rows = [row for row in read_csv(tmp_path / "out/objects.csv") if row["class"] == "cluster 1"]
    assert [(row["area"], row["length"], row["unit"]) for row in rows] == [("1961.0", "51.0", "µm")] * 3 + [
        ("", "", "µm")
    ]


def test_without_masks_the_accuracy_is_unknown(tmp_path, folders, recipe):
    apply(recipe, folders[0], tmp_path / "out")
    text = Page(tmp_path / "out").text
    assert "accuracy is unknown" in text and "Ground truth" in text
    assert "ClusterCraft 1." in text and "Lloyd, S. P. (1982)" in text and "Efron" not in text


def test_a_class_whose_area_is_far_off_is_named_everywhere(cli, tmp_path, folders, recipe):
    for number in range(7):
        mask = cells(number % 3)
        mask[disc(120, 200, 150, 70, 20 + number // 2)] = 2
        save(mask, folders[1] / f"cells{number}.png")
    save_recipe(recipe, tmp_path / "r.json")
    _, output, errors = cli(
        "apply", tmp_path / "r.json", folders[0], "--truth", folders[1], "-o", tmp_path / "out", "--json"
    )
    pairs = [(cells(n % 3) == 2, np.asarray(load(folders[1] / f"cells{n}.png")) == 2) for n in range(7)]
    ratio = sum(own.sum() for own, _ in pairs[1:]) / sum(true.sum() for _, true in pairs[1:])
    page, document = Page(tmp_path / "out"), json.loads(output)
    warning = f"measured area of “nucleus” is {ratio:.0%} of the true one"
    assert warning in errors and warning in page.text and "On 6 held-out images" in page.text
    estimate = document["score"]["classes"][2]["over_images"]["area_ratio"]
    assert estimate["low"] < estimate["value"] == pytest.approx(ratio) and f"{estimate['high']:.0%}" in page.text
    rows = read_csv(tmp_path / "out/measurements.csv")
    for row, (own, true) in zip(rows, pairs, strict=True):
        assert float(row["nucleus true share"]) == pytest.approx(true.mean())
        assert float(row["nucleus jaccard"]) == pytest.approx((own & true).sum() / (own | true).sum())
    worst = min(rows[1:], key=lambda row: float(row["jaccard"]))["file"]
    assert f"false alarm {worst}" in page.text and "cells0.png" not in page.text
    assert [address[:15] for address in page.addresses] == ["data:image/svg+"] * 2 + ["data:image/jpeg"] * 12


def test_names_stay_text_and_rows_to_check_have_pictures(tmp_path, folders, recipe):
    name = "<img src=x onerror=alert(1)>{{ 7 }}"
    classes = (recipe.classes[0], replace(recipe.classes[1], name="<script>$a_{</script>"), recipe.classes[2])
    save(painted(cells())[..., ::-1] // 3, folders[0] / f"{name}.png")
    (folders[0] / "<i>broken.png").write_bytes(b"no")
    apply(replace(recipe, classes=classes), folders[0], tmp_path / "out", folders[1], objects=True)
    page = Page(tmp_path / "out")
    assert not page.tags & {"script", "i"} and all(address.startswith("data:") for address in page.addresses)
    assert f"{name}.png check:" in page.text and "<script>$a_{</script>" in page.text and "<i>broken.png" in page.text
    assert sum(address.startswith("data:image/jpeg") for address in page.addresses) == 1


def test_a_report_of_the_user_is_not_replaced(tmp_path, folders, recipe):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/report.html").write_text("mine")
    with pytest.raises(FileError, match=r"report\.html"):
        apply(recipe, folders[0], tmp_path / "out")


@pytest.mark.parametrize("how", [["--tune", "-k", 3], ["--adopt", "-k", 3], ["-k", "auto"]])
def test_a_tuned_score_says_so_in_every_export(cli, tmp_path, folders, how):
    image, mask, tuned = folders[0] / "cells0.png", folders[1] / "cells0.png", "tuned on this mask"
    exports = "--scores", tmp_path / "s.csv", "--save-recipe", tmp_path / "r.json", "--json"
    assert tuned in json.loads(cli("segment", image, "--truth", mask, *how, *exports)[1])["score"]["caveats"]
    assert tuned in (tmp_path / "s.csv").read_text()
    copy = shutil.copy(image, tmp_path / "copy.png")
    assert tuned in cli("segment", copy, "--truth", mask, "--recipe", tmp_path / "r.json")[1]
    batch = apply(tmp_path / "r.json", folders[0], tmp_path / "out", folders[1])
    assert [tuned in row["score basis"] for row in read_csv(tmp_path / "out/measurements.csv")] == [True] + [False] * 6
    assert len(batch.held_out) == 6
    assert tuned not in cli("segment", image, "--truth", mask, "-k", 3)[1]


def test_the_mark_of_tuning_travels_with_a_recipe(cli, tmp_path, folders, recipe):
    image, mask = folders[0] / "cells1.png", folders[1] / "cells1.png"
    save_recipe(recipe, tmp_path / "frozen.json")
    cli(
        "segment",
        image,
        "--truth",
        mask,
        "--recipe",
        tmp_path / "frozen.json",
        "--adopt",
        "--save-recipe",
        tmp_path / "r.json",
    )
    best = Segmenter(image, truth=mask, k=3, by="colour").best_settings()[0].recipe
    for own in (tmp_path / "r.json", best):
        assert segment(image, truth=mask, recipe=own, smooth=1).is_tuned
        assert "cells1.png" not in [row.file for row in apply(own, folders[0], tmp_path / "out", folders[1]).held_out]
    best = Segmenter(painted(cells()), truth=cells(), k=3, by="colour").best_settings()[0].recipe
    assert [segment(painted(cells(), seed), truth=cells(), recipe=best).is_tuned for seed in (0, 1)] == [True, False]


def test_a_mean_over_some_of_the_images_says_so(tmp_path, folders, recipe):
    options = {"imagej": True, "resolution": (1, 1), "metadata": {"unit": "um"}}
    tifffile.imwrite(folders[0] / "calibrated.tif", painted(cells()), **options)
    apply(recipe, folders[0], tmp_path / "out")
    assert "4,282of 1 image" in Page(tmp_path / "out").text


def test_a_class_may_be_named_like_a_column_of_the_score(tmp_path, folders, recipe):
    classes = (*recipe.classes[:2], replace(recipe.classes[2], name="cell true"))
    header = apply(replace(recipe, classes=classes), folders[0], tmp_path / "out", folders[1]).table()[0]
    assert len(set(header)) == len(header)


def test_a_score_on_a_mask_that_was_learned_from_is_tuned(folders):
    images, masks = folders
    recipe = learn([images / "cells0.png", images / "cells1.png"], masks, by="colour", k=3).recipe
    results = [segment(images / name, truth=masks / name, recipe=recipe) for name in ("cells0.png", "cells2.png")]
    assert [result.is_tuned for result in results] == [True, False]
