import json

import numpy as np
import pytest

from clustercraft_gui import FileError, SettingError, apply, learn, load_recipe, save_recipe, segment
from clustercraft_gui.core.lenses.learned import inputs
from clustercraft_gui.files.resources import RESOURCES
from tests.scenes import disc, jaccard, leaf, leaf_folder, load, save, save_bands, spectra, strokes_on, weave


def test_texture_learns_what_colour_cannot():
    pixels, inside = weave()
    strokes = strokes_on(inside.astype(np.uint8), 25)
    found = {by: segment(pixels, strokes=strokes, by=by).class_labels == 2 for by in ("colour", "texture")}
    assert jaccard(found["colour"], inside) < 0.5 and jaccard(found["texture"], inside) > 0.85


def test_content_finds_all_the_coins_from_a_stroke_on_two(model):
    strokes = np.zeros((303, 384), np.uint8)
    strokes[50:54, 140:170] = strokes[255:259, 30:60] = 1
    strokes[88:92, 20:360] = 2
    labels = segment(RESOURCES / "samples/coins.png", strokes=strokes, by="content").class_labels
    coins, between = [(54, 44), (124, 270), (186, 347), (262, 244), (195, 102)], [(8, 8), (160, 240), (228, 80)]
    assert [labels[place] for place in (*coins, *between)] == [1] * 5 + [2] * 3


def test_bands_are_learned_at_their_full_depth():
    values, classes = spectra()
    assert np.mean(segment(values, strokes=strokes_on(classes, 6)).class_labels == classes + 1) > 0.99


@pytest.mark.parametrize("by", ["colour", "texture"])
def test_painted_pixels_keep_their_class_against_all_evidence(by):
    pixels, classes = leaf()
    strokes = strokes_on(classes, 6)
    strokes[80, 100:103] = 3
    result = segment(pixels, strokes=strokes, by=by, smooth=4, min_size=50)
    assert (result.class_labels[strokes > 0] == strokes[strokes > 0]).all()
    assert [part.pixels for part in result.classes] == np.bincount(result.class_labels.ravel()).tolist()
    assert np.mean(result.class_labels == classes + 1) > 0.97


@pytest.mark.parametrize(
    "saved",
    [
        lambda strokes: np.uint8([0, 128, 255])[strokes],
        lambda strokes: np.uint8([(0, 0, 0), (0, 0, 255), (255, 0, 0)])[strokes],
        lambda strokes: np.uint8([(9, 9, 9, 0), (0, 0, 0, 255), (255, 0, 0, 255)])[strokes],
        lambda strokes: strokes.astype(np.uint16),
        lambda strokes: np.uint8([(255, 255, 255), (0, 0, 0), (255, 0, 0)])[strokes],
    ],
)
def test_strokes_may_be_saved_in_any_usual_way(tmp_path, saved):
    pixels, classes = leaf(spot=False)
    labels = segment(pixels, strokes=save(saved(strokes_on(classes)), tmp_path / "s.png")).class_labels
    assert np.array_equal(labels, classes + 1)


def test_strokes_of_one_class_are_refused():
    with pytest.raises(FileError, match="at least two classes"):
        segment(leaf()[0], strokes=disc(radius=3).astype(np.uint8))


def patchwork(count):
    classes = (np.arange(80)[:, None] // 20 * 6 + np.arange(120) // 20).astype(np.uint8) % count
    colours = np.random.default_rng(1).permutation(np.indices((3, 3, 3)).reshape(3, -1).T) * 90 + 35
    return colours[classes].astype(np.uint8), classes


def test_twenty_classes_meet_without_a_third_between_them(monkeypatch):
    monkeypatch.setattr(inputs, "_WORKING_PIXELS", 10_000)
    pixels, classes = (each.repeat(4, 0).repeat(4, 1) for each in patchwork(20))
    blurred = (pixels.astype(int) + np.roll(pixels, 1, 1) + np.roll(pixels, -1, 1)) // 3
    labels = segment(blurred.astype(np.uint8), strokes=classes + 1, by="texture").frozen_recipe()
    labels = segment(blurred.astype(np.uint8), recipe=labels).class_labels - 1
    nearby = [np.roll(classes, (down, across), (0, 1)) for down in (-6, 0, 6) for across in (-6, 0, 6)]
    assert np.mean(labels == classes) > 0.95 and np.mean((labels != nearby).all(axis=0)) < 0.002


def test_only_colour_learns_more_than_twenty_classes(tmp_path):
    for number in range(2):
        save(patchwork(24)[0], tmp_path / f"images/{number}.png")
        save(patchwork(24)[1], tmp_path / f"masks/{number}.png")
    options = {"truth": tmp_path / "masks", "instances": False, "k": 24, "smooth": 0}
    assert learn(tmp_path / "images", **options).validation.jaccard == 1
    with pytest.raises(SettingError, match="more than 20"):
        learn(tmp_path / "images", by="texture", **options)


def weaves(folder, count=3):
    for number in range(count):
        pixels, inside = weave(number, 60 + 15 * number)
        save(pixels, folder / f"images/{number}.png")
        save(inside, folder / f"masks/{number}.png")
        if number < 2:
            save(strokes_on(inside.astype(np.uint8), 25), folder / f"strokes/{number}.png")
    return folder / "images"


def test_the_command_chooses_the_lens_from_strokes_alone(tmp_path, cli):
    images, recipe = weaves(tmp_path), tmp_path / "r.json"
    status, output, _ = cli("learn", images, "--strokes", tmp_path / "strokes", "-o", recipe, "--json")
    assert status == 0 and [json.loads(output)[key] for key in ("by", "images", "on_strokes")] == ["texture", 2, True]
    assert min(load_recipe(recipe).validation.by_class[1:]) > 0.8
    batch = apply(recipe, images, tmp_path / "out", tmp_path / "masks")
    assert len(batch.held_out) == 1 and batch.jaccard > 0.8


def test_masks_and_strokes_teach_together(tmp_path):
    images, masks = leaf_folder(tmp_path, count=3)
    (masks / "leaf0_mask.png").unlink()
    save(np.uint8([0, 3, 1, 2])[strokes_on(leaf(0)[1], 6)], tmp_path / "strokes/leaf0.png")
    learned = learn(images, masks, strokes=tmp_path / "strokes", by="colour", k=8)
    assert learned.recipe.class_names == ("class 3", "class 1", "class 2") and len(learned.images) == 3
    assert learned.validation.jaccard > 0.98 and learned.recipe.validation.on_strokes


@pytest.mark.parametrize("by", ["colour", "texture"])
def test_no_fit_sees_the_image_that_scores_it(tmp_path, by):
    """Each image has colours of its own, which the other gives to the other class."""
    for number, colours in enumerate([[(200, 0, 0), (0, 0, 200)], [(0, 0, 150), (150, 0, 0)]]):
        halves = np.broadcast_to(np.arange(120) // 60, (90, 120)).astype(np.uint8)
        save(np.uint8(colours)[halves], tmp_path / f"images/{number}.png")
        save(halves, tmp_path / f"masks/{number}.png")
    learned = learn(tmp_path / "images", tmp_path / "masks", by=by, background=0)
    assert learned.training.jaccard > 0.85 and learned.validation.jaccard < 0.1
    assert "scored poorly" in learned.notes[-1]
    assert "scored poorly" in apply(learned.recipe, tmp_path / "images", tmp_path / "out").notes[-1]


@pytest.mark.slow
def test_the_default_holds_up_in_other_light_and_says_when_it_cannot(tmp_path):
    def scene(number, gains):
        classes = leaf(number, spot=False)[1]
        noise = np.random.default_rng(number).normal(0, 4, (*classes.shape, 3))
        return ((np.array([(100, 95, 80), (125, 122, 100)])[classes] + noise) * gains).astype(np.uint8), classes

    for number in range(3):
        for folder, array in zip(("images", "masks"), scene(number, 1), strict=True):
            save(array, tmp_path / folder / f"{number}.png")
    default, colour = (learn(tmp_path / "images", tmp_path / "masks", by=by).recipe for by in (None, "colour"))
    for gains in ((0.75, 0.75, 0.72), (1.3, 1.35, 1.4)):
        pixels, classes = scene(5, gains)
        assert segment(pixels, truth=classes, recipe=colour).jaccard < 0.6
        result = segment(pixels, truth=classes, recipe=default)
        assert result.jaccard > 0.9 and not result.doubts
    assert segment(scene(5, (0.3, 1, 1.9))[0], recipe=default).doubts
    assert "washed out" in segment(np.minimum(scene(5, 1)[0] * 2.1, 255).astype(np.uint8), recipe=default).doubts[0]


@pytest.mark.parametrize("by", ["texture", "content", "bands"])
def test_a_learned_recipe_is_the_same_each_time_and_after_saving(tmp_path, by, model):
    image = save_bands(spectra()[0], tmp_path / "a.tif") if by == "bands" else save(leaf()[0], tmp_path / "a.png")
    first, second = (segment(image, strokes=strokes_on(leaf()[1], 6), by=by).frozen_recipe() for _ in range(2))
    save_recipe(first, tmp_path / "r.json")
    assert first == second == load_recipe(tmp_path / "r.json")


def test_an_option_that_changes_the_labels_drops_the_validation(tmp_path):
    recipe = learn(*leaf_folder(tmp_path, count=3), by="colour", k=4, smooth=0).recipe
    assert segment(leaf()[0], recipe=recipe, palette="classic").recipe.validation
    assert not segment(leaf()[0], recipe=recipe, smooth=3).recipe.validation


def test_a_label_file_that_is_used_as_a_mask_says_so(tmp_path, cli):
    image, labels = save(leaf()[0], tmp_path / "a.png"), tmp_path / "labels.png"
    cli("segment", image, "--strokes", save(strokes_on(leaf()[1], 6), tmp_path / "s.png"), "--labels", labels)
    assert np.array_equal(load(labels), leaf()[1] + 1)
    _, output, errors = cli("segment", image, "--truth", labels, "--scores", tmp_path / "scores.csv")
    assert "began as a ClusterCraft result" in errors
    assert all("mask made from a result" in text for text in (output, (tmp_path / "scores.csv").read_text()))


def test_a_mask_that_is_mostly_ignored_is_still_a_mask(tmp_path):
    for number in range(3):
        pixels, classes = leaf(number, spot=False, noise=35)
        classes[:, 58:] = 9
        save(pixels, tmp_path / f"images/{number}.png")
        save(classes, tmp_path / f"masks/{number}.png")
    assert learn(tmp_path / "images", tmp_path / "masks", ignore=9, k=16, lightness=1).recipe.cleanup.smooth


def test_what_cannot_be_learned_from_is_skipped_with_a_note(tmp_path):
    for number, bands in enumerate((7, 7, 6, 7)):
        save_bands(spectra(number, bands)[0], tmp_path / f"images/{number}.tif")
        save(strokes_on(leaf(number)[1], 6), tmp_path / f"strokes/{number}.png")
    (tmp_path / "strokes/3.png").write_bytes(b"\x89PNG")
    learned = learn(tmp_path / "images", strokes=tmp_path / "strokes", by="bands")
    assert [note[:13] for note in learned.notes[:2]] == ["3.tif skipped", "2.tif skipped"]
    assert len(learned.images) == 2 and learned.validation.jaccard > 0.95


def test_a_batch_can_merge_the_classes_of_its_masks(tmp_path, cli):
    images, masks = leaf_folder(tmp_path, count=3)
    strokes = strokes_on(leaf()[1], 6).clip(max=2)
    save_recipe(segment(images / "leaf0.png", strokes=strokes).frozen_recipe(), tmp_path / "r.json")
    _, output, _ = cli(
        "apply", tmp_path / "r.json", images, "--truth", masks, "--merge", "1,2", "-o", tmp_path / "out", "--json"
    )
    assert json.loads(output)["jaccard"] == 1
