import csv
import errno
import json
import os
import struct

import numpy as np
import pytest
from PIL import Image

from clustercraft_gui import FileError, export, segment
from clustercraft_gui.core.runtime.progress import Cancelled, Watcher, watching
from clustercraft_gui.files.exports.palettes import read_gpl
from clustercraft_gui.files.images.reading import read_picture
from tests.scenes import disc, leaf, load, photo, save

PIXELS, CLASSES = leaf()


@pytest.fixture
def result(tmp_path):
    return segment(save(PIXELS, tmp_path / "leaf.png", dpi=(300, 150)), k=3, truth=CLASSES)


def flat(result):
    return result.centroids.round()[result.labels]


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "webp"])
def test_images_are_full_size_with_the_sources_dpi(result, tmp_path, suffix):
    export(result, "image", tmp_path / f"out.{suffix}")
    picture = read_picture(tmp_path / f"out.{suffix}")
    assert np.abs(picture.pixels - flat(result)).mean() <= (1 if suffix == "jpg" else 0)
    assert picture.dpi == pytest.approx((300, 150), abs=0.1)


def test_an_overlay_mixes_photo_and_clusters(result, tmp_path):
    export(result, "image", tmp_path / "out.png", view="overlay", opacity=0.25)
    assert np.abs(np.asarray(load(tmp_path / "out.png")) - (0.75 * PIXELS + 0.25 * flat(result))).max() <= 1


@pytest.mark.parametrize(
    ("kind", "name"),
    [("image", "a.png"), ("image", "a.tif"), ("image", "a.webp"), ("labels", "a.png"), ("animation", "a.gif")],
)
def test_transparent_pixels_stay_transparent(tmp_path, kind, name):
    export(segment(np.dstack([PIXELS, disc() * np.uint8(255)]), k=2), kind, tmp_path / name)
    assert np.array_equal(read_picture(tmp_path / name).opaque, disc())


def test_labels_are_indexed_and_visible(result, tmp_path):
    export(result, "labels", tmp_path / "labels.png")
    image = load(tmp_path / "labels.png")
    assert image.mode == "P"
    assert np.array_equal(image, result.labels)
    assert np.array_equal(image.convert("RGB"), flat(result))


def test_256_labels_and_left_out_pixels_need_16_bits(tmp_path):
    result = segment(np.dstack([photo(0, 90, 120), disc() * np.uint8(255)]), k=256)
    export(result, "labels", tmp_path / "labels.png")
    assert np.array_equal(load(tmp_path / "labels.png"), np.where(disc(), result.labels, np.uint16(65535)))


def test_plates_and_cutouts(result, tmp_path):
    for kind in ("plates", "cutouts"):
        export(result, kind, tmp_path / kind)
    for part in result.clusters:
        plate, cutout = (
            load(next((tmp_path / kind).glob(f"*{part.colour[1:]}.png"))) for kind in ("plates", "cutouts")
        )
        inside = result.labels == part.number
        assert plate.mode == "1" and np.array_equal(plate, ~inside)
        assert np.array_equal(cutout, np.dstack([PIXELS, np.full_like(CLASSES, 255)]) * inside[..., None])


def test_palettes(result, tmp_path):
    for suffix in ("gpl", "ase", "css", "json"):
        export(result, "palette", tmp_path / f"p.{suffix}")
    colours = [part.colour for part in result.clusters]
    assert list(read_gpl(tmp_path / "p.gpl")) == colours
    assert [entry["hex"] for entry in json.loads((tmp_path / "p.json").read_text())] == colours
    assert f"--cluster-2: {colours[2]};" in (tmp_path / "p.css").read_text()
    ase = (tmp_path / "p.ase").read_bytes()
    assert struct.unpack_from(">4sHHIHIH20s4s", ase) == (
        b"ASEF",
        1,
        0,
        3,
        1,
        40,
        10,
        "cluster 0\0".encode("utf-16-be"),
        b"RGB ",
    )
    assert np.array(struct.unpack(">fff", ase[-14:-2])) * 255 == pytest.approx(result.centroids[2].round())


def test_names_stay_text_in_tables_and_file_names(tmp_path):
    classes = {"=SUM(A1)": "#3c9632", '../é\u200d,"x': "#e6c828"}
    result = segment(PIXELS, k=3, truth=CLASSES, classes=classes, scale=(10, 1, "mm"))
    for kind, name in (("table", "t.csv"), ("scores", "s.csv"), ("plates", "plates")):
        export(result, kind, tmp_path / name)
    table, scores = (
        list(csv.DictReader((tmp_path / name).read_text("utf-8-sig").splitlines())) for name in ("t.csv", "s.csv")
    )
    assert [row["name"] for row in table] == ["other", "'=SUM(A1)", '../é\u200d,"x']
    assert float(table[2]["area (mm²)"]) == (CLASSES == 2).sum() / 100
    assert (scores[1]["matched with"], scores[-1]["jaccard"]) == ("'=SUM(A1)", "1")
    assert len(list((tmp_path / "plates").iterdir())) == 3


@pytest.mark.parametrize("suffix", ["gif", "webp"])
def test_the_animation_runs_from_the_start_to_the_result(tmp_path, suffix):
    result = segment(photo(), k=6)
    export(result, "animation", tmp_path / f"run.{suffix}")
    with Image.open(tmp_path / f"run.{suffix}") as animation:
        assert animation.n_frames > 3
        assert np.array_equal(animation.convert("RGB"), flat(result.at(0)))
        animation.seek(animation.n_frames - 1)
        assert np.array_equal(animation.convert("RGB"), flat(result))


def test_an_input_is_never_overwritten(result, tmp_path):
    before = (tmp_path / "leaf.png").read_bytes()
    (tmp_path / "link.png").symlink_to(tmp_path / "leaf.png")
    for name in ("leaf.png", "link.png"):
        with pytest.raises(FileError, match="never overwritten"):
            export(result, "image", tmp_path / name)
    assert (tmp_path / "leaf.png").read_bytes() == before


def test_a_full_disk_leaves_the_earlier_file_whole(result, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (tmp_path / "out.png").write_text("earlier")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(FileError, match=r"Cannot write out\.png: no space left"):
        export(result, "image", tmp_path / "out.png")
    assert (tmp_path / "out.png").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["leaf.png", "out.png"]


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "webp"])
def test_cancelling_in_mid_write_leaves_nothing(result, tmp_path, suffix):
    class OnceWriting(Watcher):
        cancelled = property(lambda _: any(tmp_path.glob(".*.part")))

    with pytest.raises(Cancelled), watching(OnceWriting()):
        export(result, "image", tmp_path / f"out.{suffix}")
    assert [path.name for path in tmp_path.iterdir()] == ["leaf.png"]


def test_webp_names_its_size_limit(tmp_path):
    with pytest.raises(FileError, match="16,383"):
        export(segment(np.zeros((1, 16384), np.uint8)), "image", tmp_path / "wide.webp")
