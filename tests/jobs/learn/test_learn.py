import numpy as np
import pytest

from clustercraft_gui import learn, segment
from tests.scenes import CELL_CLASSES, LEAF, SOIL, SPOT, cell_folder, cells, leaf, leaf_folder, painted, photo, save


def test_pooled_fitting_equals_fitting_the_joined_image(tmp_path):
    paths = [save(photo(seed), tmp_path / f"{seed}.png") for seed in range(3)]
    joined = segment(np.concatenate([photo(seed) for seed in range(3)]), k=6)
    assert np.array_equal(learn(paths, k=6).recipe.centroids, joined.run.centroids)


def test_validation_exposes_masks_that_colour_cannot_explain(tmp_path):
    for number, (inside, outside) in enumerate([((200, 0, 0), (0, 0, 200)), ((0, 0, 140), (140, 0, 0))]):
        drawn = leaf()[1] > 0
        save(np.where(drawn[..., None], inside, outside).astype(np.uint8), tmp_path / f"{number}.png")
        save(drawn, tmp_path / f"{number}_gt.png")
    learned = learn(tmp_path, tmp_path)
    assert (learned.training.jaccard, learned.validation.jaccard) == (1, 0)


def test_one_mask_gives_no_score_rather_than_a_training_score(tmp_path):
    images, masks = leaf_folder(tmp_path, count=1)
    learned = learn(images, masks)
    assert learned.validation is learned.training is None
    assert "cannot be cross-validated" in learned.notes[0]


def test_fixed_choices_are_kept(tmp_path):
    recipe = learn(*leaf_folder(tmp_path, count=3), k=4, lightness=0.75, smooth=1).recipe
    assert (len(recipe.centroids), recipe.settings.lightness, recipe.cleanup.smooth) == (4, 0.75, 1)


def test_learning_keeps_the_users_class_names(tmp_path):
    images, masks = leaf_folder(tmp_path, count=2)
    by_hand = segment(images / "leaf0.png", k=3, classes={"rust": [SPOT], "leaf": [LEAF]}, uncounted="other").recipe
    classes = learn(images, masks, recipe=by_hand, k=8).recipe.classes
    assert [(own.name, own.counted) for own in classes] == [("other", False), ("leaf", True), ("rust", True)]


def test_learning_finds_the_lightness_that_sees_through_shade(tmp_path):
    for number in range(4):
        inside = leaf(number)[1] > 0
        light = np.random.default_rng(number).uniform(0.3, 1.5, (90, 120, 1))
        pixels = np.where(inside[..., None], (125, 150, 125), (150, 130, 130)) * light
        save(pixels.astype(np.uint8), tmp_path / f"{number}.png")
        save(inside, tmp_path / f"{number}_gt.png")
    assert learn(tmp_path, tmp_path, k=2, smooth=0, lightness=1).validation.jaccard < 0.3
    learned = learn(tmp_path, tmp_path, k=2, smooth=0, by="colour")
    assert learned.recipe.settings.lightness <= 0.25 and learned.validation.jaccard > 0.95


def test_learning_cleans_up_where_that_helps(tmp_path):
    for number in range(4):
        pixels, classes = leaf(number, spot=False, noise=35)
        save(pixels, tmp_path / f"{number}.png")
        save(classes, tmp_path / f"{number}_gt.png")
    assert learn(tmp_path, tmp_path, k=16, lightness=1, smooth=0).validation.jaccard < 0.8
    learned = learn(tmp_path, tmp_path, k=16, lightness=1)
    assert learned.recipe.cleanup.smooth and learned.validation.jaccard > 0.9


def test_learning_leaves_fine_detail_that_clean_up_would_remove(tmp_path):
    for number in range(4):
        dots = np.random.default_rng(number).random((90, 120)) < 0.05
        save(np.where(dots[..., None], (130, 100, 60), SOIL).astype(np.uint8), tmp_path / f"images/{number}.png")
        save(dots, tmp_path / f"masks/{number}.png")
    learned = learn(tmp_path / "images", tmp_path / "masks")
    assert not learned.recipe.cleanup and learned.validation.jaccard == 1


def test_without_masks_a_frozen_recipe_with_classes_is_not_fitted_anew(tmp_path):
    by_hand = segment(leaf()[0], k=3, classes={"rust": [SPOT]}).frozen_recipe()
    paths = [save(photo(seed), tmp_path / f"{seed}.png") for seed in range(2)]
    assert learn(paths, recipe=by_hand).recipe == by_hand != learn(paths, recipe=by_hand, k=3).recipe


@pytest.mark.parametrize("was_learned", [True, False])
def test_a_class_that_new_masks_lack_does_not_lend_its_name_to_the_background(tmp_path, was_learned):
    images, masks = cell_folder(tmp_path, 1)
    earlier = (
        learn(images, masks, by="colour").recipe
        if was_learned
        else segment(images / "cells0.png", **CELL_CLASSES).frozen_recipe()
    )
    healthy = np.minimum(cells(), 1)
    again = learn(
        [save(painted(healthy), tmp_path / "new/a.png")],
        save(healthy, tmp_path / "new masks/a.png").parent,
        recipe=earlier,
        by="colour",
    )
    assert again.recipe.class_names == earlier.class_names[:2]
    assert any("that class is gone" in note for note in again.notes) == was_learned
