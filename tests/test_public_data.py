"""The published right results for real files. Skipped where the data is absent."""

import csv
import json

import numpy as np
import pytest
from sklearn.metrics import jaccard_score

from clustercraft_gui import FileError, Recipe, Segmenter, apply, learn, segment
from clustercraft_gui.files.images.reading import read_picture
from clustercraft_gui.files.sets.gathering import gather
from clustercraft_gui.files.sets.roles import Look, look_of
from clustercraft_gui.files.truth.reading import read_truth
from tests.scenes import load

pytestmark = pytest.mark.slow


def test_the_classic_run(data, cli):
    folder = data / "aeroplane"
    start = "-k", 2, "--space", "rgb", "--init", "#0c1707,#828490", "--tol", 0
    result = json.loads(
        cli("segment", folder / "image.jpg", *start, "--truth", folder / "ground_truth.png", "--json")[1]
    )
    assert (result["score"]["intersection"], result["score"]["union"]) == (7813, 9898)
    centroids = [cluster["centroid"] for cluster in result["clusters"]]
    np.testing.assert_allclose(centroids, [(25.98, 34.36, 24.86), (118.77, 123.12, 135.04)], atol=0.005)


def test_the_best_settings_for_the_aeroplane(data):
    segmenter = Segmenter(data / "aeroplane/image.jpg", truth=data / "aeroplane/ground_truth.png", k=2)
    assert segmenter.best_settings()[0].jaccard >= 0.87


def test_every_format(data):
    wrong = {}
    for row in csv.DictReader((data / "formats/expected.csv").read_text().splitlines()):
        try:
            result = segment(data / "formats" / row["file"], k=1, space="rgb")
        except FileError as error:
            if row["width"]:
                wrong[row["file"]] = str(error)
            continue
        if row["width"] and result.labels.shape != (int(row["height"]), int(row["width"])):
            wrong[row["file"]] = result.labels.shape
        if row["red"] and np.abs(result.centroids[0] - [float(row[c]) for c in ("red", "green", "blue")]).max() > 3:
            wrong[row["file"]] = result.centroids[0]
    assert not wrong


@pytest.mark.parametrize(
    ("name", "k", "shares"),
    [
        ("all_white.png", 5, [1]),
        ("one_pixel.png", 5, [1]),
        ("three_colors.png", 8, [0.2, 0.3, 0.5]),
        ("cutout.png", 2, [0.25, 0.75]),
        ("grey_12_in_16.png", 4, [0.25] * 4),
        ("rgb_12_in_16.tif", 4, [0.25] * 4),
    ],
)
@pytest.mark.parametrize("init", ["auto", "kmeans++", "random"])
def test_shares(data, name, k, shares, init):
    assert sorted(part.share for part in segment(data / "cases" / name, k=k, init=init).clusters) == shares


def test_heic_gradients_have_the_mean_of_their_png_twins(data):
    for heic, png in (("RGB_10", "RGB_16"), ("RGBA_8", "RGBA_16"), ("L_12", "L_16")):
        ours = read_picture(data / f"formats/heic/{heic}__128x128.heif")
        reference = read_picture(data / f"formats/highbit/{png}__128x128.png")
        assert np.abs(ours.pixels.mean(axis=(0, 1)) - reference.pixels.mean(axis=(0, 1))).max() < 3


def test_many_colours_and_a_locked_patch(data):
    assert len(np.unique(segment(data / "cases/colors_257.png", k=256).labels)) == 256
    assert segment(data / "cases/small_red_patch.png", k=4, lock="#ff0000").clusters[0].pixels == 100


@pytest.mark.parametrize(
    ("image", "mask", "least", "noted"),
    [
        ("disc.png", "0_1.png", 1, False),
        ("disc.png", "alpha.png", 1, False),
        ("disc.png", "void.png", 1, False),
        ("disc.png", "lossy.jpg", 0.99, True),
        ("disc.png", "half_size.png", 0.95, True),
        ("disc_rotated.jpg", "0_1.png", 0.98, False),
        ("disc_rotated.jpg", "unrotated.png", 0.98, True),
    ],
)
def test_disc_masks(data, image, mask, least, noted):
    result = segment(data / "cases" / image, k=2, truth=data / "cases" / f"disc_mask_{mask}")
    assert result.jaccard >= least
    assert len(result.score.objects) == 1
    assert bool(result.truth.notes) == noted


def test_refusals(data):
    cases = data / "cases"
    assert segment(cases / "disc.png", truth=cases / "disc_mask_empty.png").jaccard is None
    for image, mask, cause in (
        ("fully_transparent.png", None, "no visible pixels"),
        ("cut_short.jpg", None, "the file is incomplete"),
        ("disc.png", cases / "disc_mask_cropped.png", "×.*×"),
    ):
        with pytest.raises(FileError, match=cause):
            segment(cases / image, truth=mask)


@pytest.mark.parametrize("name", ["peanut", "wbc", "grabcut", "voc", "colorseg", "labelme", "coco"])
def test_every_mask_set_pairs_and_scores(data, name):
    folder = data / "masks" / name
    found = gather([folder], folder / "masks" if name == "grabcut" else None)
    assert found.images
    for image in found.images:
        result = segment(image, truth=found.masks[image])
        drawn_class = np.zeros(256, int)
        for number, row in enumerate(result.score.rows):
            drawn_class[list(row.truth.members)] = -1 if row.truth.ignored else number
        actual, predicted = drawn_class[result.truth.raster], np.array(result.score.match)[result.labels]
        objects = [number for number, row in enumerate(result.score.rows) if row in result.score.objects]
        jaccards = [
            ((actual == n) & (predicted == n)).sum() / (((actual == n) | (predicted == n)) & (actual >= 0)).sum()
            for n in objects
        ]
        assert result.jaccard == pytest.approx(np.mean(jaccards)), image
        # Calling everything one object is the score to beat.
        guess = max((actual == n).sum() for n in objects) / (actual >= 0).sum() / len(objects)
        assert result.jaccard > 0.9 * guess, image
        assert image.stem == "primitives" or look_of(image, False) == Look.PHOTO  # that one is a flat drawing
        if found.masks[image].suffix != ".json":
            drawn = [count for count, _ in load(found.masks[image]).convert("RGB").getcolors() if count >= 20]
            traces = 5 if image.stem == "FAN&BALL" else 0  # faint shades of its background
            assert sum(value.tally.pixels >= 20 for value in result.truth.values) == len(drawn) - traces, image


def test_labelme_equals_its_own_raster(data):
    folder = data / "masks/labelme"
    picture = read_picture(folder / "apc2016_obj3.jpg")
    ours, theirs = (read_truth(folder / name, picture) for name in ("apc2016_obj3.json", "rendered/apc2016_obj3.png"))
    assert ((ours.raster > 0) == (theirs.raster > 0)).mean() > 0.999


@pytest.mark.parametrize(
    ("name", "pattern", "options"),
    [("peanut", "*", {"merge": [["green", "red"]]}), ("wbc", "d1*", {}), ("wbc", "d2*", {})],
)
def test_the_held_out_score_is_that_of_the_written_labels(data, tmp_path, name, pattern, options):
    images, masks = sorted((data / "masks" / name / "images").glob(pattern)), data / "masks" / name / "masks"
    batch = apply(learn(images[::5], masks, **options).recipe, images, tmp_path, masks)
    others = [f"{image.stem}.png" for image in images if image not in images[::5]]
    predicted = np.concatenate([np.ravel(load(tmp_path / "labels" / other)) for other in others])
    greys = np.concatenate([np.ravel(load(masks / other).convert("L")) for other in others])
    drawn = (greys > 0) * 1 if name == "peanut" else (greys / 127.5).round()
    expected = jaccard_score(drawn, predicted, labels=np.unique(drawn)[1:], average="macro")
    assert batch.jaccard == pytest.approx(expected, abs=1e-4)
    assert batch.jaccard > 0.68


@pytest.mark.parametrize(("name", "objects"), [("grabcut", ["255"]), ("wbc", ["128", "255"])])
def test_a_middle_grey_is_a_hairline_or_a_class(data, tmp_path, name, objects):
    folder = data / "masks" / name
    score = apply(Recipe(), folder / "images", tmp_path, folder / "masks").score
    assert [row.truth.name for row in score.objects] == objects


def test_the_reported_encodings_show_the_same_photo(data):
    others = ("corrupt", "mask", "nodata", "two_channel")
    paths = [path for path in (data / "reports/encodings").iterdir() if not any(word in path.name for word in others)]
    assert len(paths) > 12
    for path in paths:
        result = segment(path, k=1, space="rgb")
        assert result.labels.shape == (100, 150)
        assert result.centroids[0] == pytest.approx([0x9F, 0x56, 0x33], abs=2), path
