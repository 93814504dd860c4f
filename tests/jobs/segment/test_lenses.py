import json
from itertools import combinations

import numpy as np
import pytest
from scipy import ndimage
from skimage.color import rgb2lab

from clustercraft_gui import Recipe, Segmenter, SettingError, apply, export, learn, load_recipe, segment
from clustercraft_gui.core.labels.classes import remove_class
from clustercraft_gui.core.model.colours import to_rgb
from clustercraft_gui.jobs.segment import scene
from tests.scenes import disc, load, photo, save, weave
from tests.ui.driver import SAMPLES

LENSES = ["texture", "content", "bands"]


@pytest.mark.parametrize("by", ["texture", "content"])
def test_a_pattern_is_found_that_colour_cannot_see(by, model):
    grey, inside = weave()
    segmenter = Segmenter(grey, truth=inside, k=2)
    assert segmenter.fit().jaccard < 0.3 and segmenter.fit(by=by).jaccard > 0.75


def test_content_finds_all_the_coins_of_the_sample_and_colour_does_not(model):
    def pieces(by):
        result = segment(SAMPLES / "coins.png", k=2, by=by)
        found = ndimage.label(result.labels == result.centroids[:, 0].argmax())[0]
        return np.bincount(found.ravel())[1:]

    assert sum((pieces("content") > 700) & (pieces("content") < 3500)) == 24
    assert pieces("colour").max() > 7000


def test_borders_follow_the_edges_at_full_size_and_a_thin_part_survives(model):
    rows, columns = np.indices((900, 1200))
    body, stalk = (
        disc(900, 1200, 400, 450, 250),
        (abs(rows - columns / 3 - 300) < 4) & (columns > 600) & (columns < 1000),
    )
    coat = np.asarray(load(SAMPLES / "cat.jpg").resize((1200, 900)))
    sky = np.dstack([90 + rows // 30, 150 + rows // 30, 230 + 0 * rows]).astype(np.uint8)
    labels = segment(np.where((body | stalk)[..., None], coat, sky), k=2, by="content").labels
    found = labels == labels[450, 400]
    assert np.count_nonzero(found != (body | stalk)) < 300  # the stalk alone has 3,000 pixels


@pytest.mark.parametrize("by", LENSES)
def test_pixels_that_are_left_out_take_no_part(by, model):
    opaque, excluded = ~disc(), np.s_[:20, 90:]
    first = np.dstack([photo(0, 90, 120), opaque * np.uint8(255)])
    second = first.copy()
    second[~opaque, :3], second[excluded][..., :3] = (255, 0, 255), (0, 255, 0)
    one, other = (segment(image, by=by, exclude=[90, 0, 120, 20], smooth=2) for image in (first, second))
    assert np.array_equal(one.labels, other.labels) and one.clusters == other.clusters
    assert (one.labels[excluded] == 255).all() and np.array_equal(one.labels == 255, ~one.valid)


@pytest.mark.parametrize("by", LENSES)
@pytest.mark.parametrize("shape", [(1, 1), (1, 700), (40, 30)])
def test_a_blank_image_of_any_shape_is_one_cluster(by, shape, model):
    assert segment(np.full(shape, 90, np.uint8), by=by).centroids.tolist() == [[90, 90, 90]]


def test_a_cluster_has_the_mean_colour_of_its_pixels_at_every_step():
    pixels = photo(0, 90, 120)
    result = segment(np.dstack([pixels, ~disc() * np.uint8(255)]), by="texture", init="random")
    for frame in (result, result.at(0)):
        assert np.allclose(frame.centroids, [pixels[frame.labels == label].mean(axis=0) for label in range(5)])


def test_clusters_of_one_mean_colour_are_drawn_apart(tmp_path):
    result = segment(weave()[0], k=6, by="texture")
    assert np.ptp(result.centroids) < 10
    drawn = np.uint8([to_rgb(cluster.colour) for cluster in result.clusters])
    assert min(np.linalg.norm(a - b) for a, b in combinations(rgb2lab(drawn), 2)) > 17
    export(result, "image", tmp_path / "flat.png")
    assert np.array_equal(load(tmp_path / "flat.png"), drawn[result.labels])


def test_the_lens_view_is_what_k_means_sees(tmp_path):
    result = segment(photo(0, 90, 120), by="texture")
    export(result, "image", tmp_path / "lens.png", view="lens")
    assert np.array_equal(segment(tmp_path / "lens.png", space="rgb").labels, result.labels)


@pytest.mark.parametrize("by", LENSES)
def test_a_recipe_gives_the_same_labels_everywhere(by, model, cli, tmp_path):
    image, recipe = save(photo(0, 90, 120), tmp_path / "a.png"), tmp_path / "a.json"
    output = cli(
        "segment", image, "--by", by, "--smooth=1", "--save-recipe", recipe, "--labels", tmp_path / "l.png", "--json"
    )
    assert json.loads(output[1])["by"] == by
    apply(recipe, image, tmp_path / "out")
    for labels in (segment(image, by=by, smooth=1).labels, load(tmp_path / "out/labels/a.png")):
        assert np.array_equal(labels, load(tmp_path / "l.png"))


def test_a_frozen_recipe_keeps_its_axes_and_doubts_another_texture():
    grey, inside = weave()
    made = segment(grey, truth=inside, k=2, by="texture")
    recipe = made.frozen_recipe()
    # Fitted anew, the axes would turn around, since the other kind is now the rare one.
    turned = segment(weave(1)[0].T, recipe=recipe)
    assert np.mean((turned.labels == made.labels[80, 70]) == ~inside.T) > 0.9
    assert not segment(weave(1, x=110)[0], recipe=recipe).doubts
    assert "by texture" in segment(photo(0, 160, 200), recipe=recipe).doubts[0]


def test_classes_hold_while_k_changes_and_go_with_their_lens():
    pixels = np.asarray(load(SAMPLES / "leaves.jpg").reduce(3))
    made = segment(pixels, k=3, by="texture", classes={"leaf": "#4e923a"})
    assert made.class_labels[100, 150] == 1 and made.class_labels[2, 2] == 0
    finer = segment(pixels, recipe=made.recipe, k=12, exclude=[0, 0, 60, 200])
    assert finer.recipe.axes == made.recipe.axes and np.mean((finer.class_labels == made.class_labels)[:, 60:]) > 0.9
    assert segment(pixels, recipe=made.recipe, by="colour").classes == []


def test_a_region_leaves_the_rest_in_its_classes(model):
    made = segment(SAMPLES / "coffee.jpg", by="content", k=3).frozen_recipe()
    whole, part = (segment(SAMPLES / "coffee.jpg", recipe=made, include=box) for box in (None, [60, 0, 440, 400]))
    assert np.mean((part.labels == whole.labels)[part.valid]) > 0.95


def test_a_removed_class_no_longer_holds_the_lens():
    made = segment(weave()[0], by="texture", classes={"dark": "#000000"}).recipe
    assert remove_class(made, 1).with_settings() == Recipe(made.settings)


def test_features_are_computed_once_for_any_k_and_after_another_lens(monkeypatch):
    calls, describe = [], scene.texture_features
    monkeypatch.setattr(scene, "texture_features", lambda *arguments: calls.append(1) or describe(*arguments))
    segmenter = Segmenter(weave()[0], by="texture")
    segmenter.sweep(), segmenter.fit(by="colour"), segmenter.fit(k=3)
    assert len(calls) == 1


def test_best_settings_compare_the_lenses_that_are_at_hand(request):
    segmenter = Segmenter(*weave()[:1], truth=weave()[1], k=2)

    def lenses(**options):
        return list(dict.fromkeys(trial.recipe.settings.by for trial in segmenter.best_settings(**options)))

    assert lenses() == ["texture", "colour"]
    assert lenses(by="colour") == lenses(classes={"dark": "#000000"}) == ["colour"]
    request.getfixturevalue("model")
    assert "content" in lenses()


def test_a_recipe_is_learned_and_applied_under_a_lens(tmp_path, cli):
    for number in range(4):
        grey, inside = weave(number, 60 + 20 * number)
        save(grey, tmp_path / f"images/{number}.png"), save(inside, tmp_path / f"masks/{number}.png")
    images, masks = sorted((tmp_path / "images").iterdir()), tmp_path / "masks"
    assert cli("learn", *images[:3], "--truth", masks, "--by", "texture", "-o", tmp_path / "r.json")[0] == 0
    batch = apply(load_recipe(tmp_path / "r.json"), images, tmp_path / "out", masks)
    assert batch.jaccard > 0.85 and {row.status for row in batch.rows} == {"ok"}
    assert apply(learn(images[:3], "none", by="texture", k=2).recipe, images, tmp_path / "out", masks).jaccard > 0.85


def test_an_unknown_lens_is_refused():
    with pytest.raises(SettingError, match="colour, texture, content, bands"):
        segment(photo(), by="shape")
