"""Work is never lost, and never lands on something else."""

import csv
import shutil
import threading
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QEvent
from PySide6.QtGui import QImage

from clustercraft_gui import Recipe
from clustercraft_gui.core.labels.classes import edit_class
from clustercraft_gui.core.model.calibration import Extent, Scale
from clustercraft_gui.core.model.settings import Settings
from tests.scenes import disc, leaf, leaf_folder, load, photo, save
from tests.ui.driver import SAMPLES

SPOT_AT = 40, 35


@pytest.fixture
def plants(tmp_path):
    leaf_folder(tmp_path / "work/plants", count=3)
    return tmp_path / "work/plants"


@pytest.fixture
def cells(tmp_path):
    """Of the same size as the plants, in other colours."""
    for number in range(2):
        inside = disc(x=50 + number)
        save(
            np.where(inside[..., None], (90, 20, 160), (240, 225, 235)).astype(np.uint8),
            tmp_path / f"cells/{number}.png",
        )
        save(inside, tmp_path / f"cells/{number}_gt.png")
    return tmp_path / "cells"


def learn_cells(app, cells):
    app.drop(cells)
    app.trigger(app.window.filmstrip.learn)
    named = edit_class(app.document.recipe, 1, name="cytoplasm")
    app.document.set_recipe("Name", replace(named, scale=Scale(10, 1, "µm", Extent(120, 90))))
    return app.settle()


def names(app):
    return [own.name for own in app.document.recipe.classes]


def test_a_project_reopens_whole_after_it_was_moved_with_its_images(app, start, plants, tmp_path):
    app.drop(plants)
    app.trigger(app.window.filmstrip.learn)
    app.trigger(app.window.filmstrip.next)
    before = app.exclude(0, 0, 30, 30)
    app.measure(tmp_path / "work/out")
    page, film = app.window.drawer.measurements, app.window.filmstrip
    seen = list(page.table.rows), page.summary.text(), film.summary.text()
    app.save_project(tmp_path / "work/rust.clustercraft")
    assert app.window.close()

    (tmp_path / "work").rename(tmp_path / "elsewhere")
    again = start()
    after = again.drop(tmp_path / "elsewhere/rust.clustercraft")
    page, film = again.window.drawer.measurements, again.window.filmstrip
    assert after.picture.path == tmp_path / "elsewhere/plants/images/leaf1.png"
    assert (after.recipe, after.classes, after.score) == (before.recipe, before.classes, before.score)
    assert (list(page.table.rows), page.summary.text(), film.summary.text()) == seen
    assert page.isVisible() and "Cross-validated Jaccard 1.000" in film.summary.text()


def test_missing_images_lose_nothing_and_can_be_found(app, start, plants, tmp_path):
    app.drop(plants)
    before, statuses = app.exclude(0, 0, 30, 30), app.measure(tmp_path / "out")
    file = app.save_project(tmp_path / "rust.clustercraft")
    app.window.close()
    plants.rename(tmp_path / "moved")

    second = start()
    assert second.drop(file) is None
    assert "3 images and 3 masks" in second.window.notice.text.text()
    assert set(second.measure(tmp_path / "out").values()) == {"the image is missing"} and "is missing" in second.message
    second.choose(second.side.clusters.palette_choice, "classic")  # so that it is saved while they are missing
    second.window.close()

    third = start()
    third.drop(file)
    third.answer("folder", tmp_path / "moved")
    after = third.trigger(third.window.notice.find_files)
    assert (after.valid.sum(), after.jaccard, after.recipe.palette) == (before.valid.sum(), before.jaccard, "classic")
    assert third.statuses == statuses and not third.window.notice.isVisible()


def test_the_first_screen_offers_to_carry_on_but_not_with_what_another_window_has(app, start, plants):
    app.settle()
    assert not app.window.welcome.last_work.isVisible()
    app.drop(plants / "images/leaf0.png")
    app.drop(plants / "masks/leaf0_mask.png", on=app.side.truth)
    merged = app.trigger(app.side.truth.merge)
    app.document.workspace.autosave.flush()
    meanwhile = start()
    meanwhile.settle()
    assert not meanwhile.window.welcome.last_work.isVisible()
    assert app.window.close()

    later = start()
    later.settle()
    assert later.window.welcome.last_work.isVisible() and "leaf0.png" in later.window.welcome.last_work.text()
    assert later.trigger(later.window.welcome.carry_on).score == merged.score


def test_pasted_images_and_masks_are_in_the_project_file(app, start, tmp_path, home):
    pixels, classes = leaf()
    app.drop(image=QImage(pixels.tobytes(), 120, 90, 360, QImage.Format.Format_RGB888).copy())
    app.drop(image=QImage(classes.tobytes(), 120, 90, 120, QImage.Format.Format_Grayscale8).copy(), on=app.side.truth)
    file = app.save_project(tmp_path / "pasted.clustercraft")
    app.window.close()
    shutil.rmtree(home)
    shown = start().drop(file)
    assert np.array_equal(shown.picture.pixels, pixels) and shown.jaccard == 1


def test_opening_another_image_can_be_undone_with_the_history_before_it(app, plants):
    app.drop(plants / "images/leaf0.png")
    app.answer("colour", "#ff00ff")
    app.side.clusters.recolour(0)
    before = app.type(app.side.cleanup.min_size.spin, 30)
    assert not app.drop(SAMPLES / "cat.jpg").recipe.cleanup
    assert app.trigger(app.window.history.undo).clusters == before.clusters
    assert not app.trigger(app.window.history.undo).recipe.cleanup
    app.trigger(app.window.history.redo)
    assert app.trigger(app.window.history.redo).picture.name == "cat.jpg"


def test_recent_items_have_folders_projects_and_unsaved_work(app, plants, tmp_path):
    app.drop(plants)
    app.save_project(tmp_path / "rust.clustercraft")
    app.drop(SAMPLES / "cat.jpg")
    made = app.make_class(100, 100)
    app.drop(SAMPLES / "coffee.jpg")
    app.document.workspace.autosave.flush()
    files = app.window.files
    files.recent.aboutToShow.emit()
    assert [each.text() for each in files.recent.actions()][2:4] == ["rust.clustercraft", "work/plants/"]
    (unsaved,) = files.unsaved.actions()
    assert app.trigger(unsaved).classes == made.classes


def test_a_region_belongs_to_its_photo_until_it_is_applied_to_all(app, cli, plants, tmp_path):
    def counted(folder):
        return [int(row["pixels"]) for row in csv.DictReader((folder / "measurements.csv").read_text().splitlines())]

    app.drop(plants)
    app.exclude(-2, -2, 30, 30)
    assert app.trigger(app.window.filmstrip.next).valid.all()
    app.measure(tmp_path / "window")
    assert counted(tmp_path / "window") == [9900, 10800, 10800]
    assert cli("apply", app.save_project(tmp_path / "p.clustercraft"), plants, "-o", tmp_path / "command")[0] == 0
    assert (tmp_path / "command/measurements.csv").read_text() == (tmp_path / "window/measurements.csv").read_text()
    app.trigger(app.window.filmstrip.previous)
    app.trigger(app.side.region.apply_to_all)
    app.measure(tmp_path / "window")
    assert counted(tmp_path / "window") == [9900] * 3


def test_rows_say_what_has_outdated_them(app, plants, tmp_path):
    app.drop(plants)
    app.trigger(app.window.filmstrip.learn)
    fresh = app.measure(tmp_path / "out")
    app.choose(app.side.clusters.palette_choice, "classic")
    assert app.statuses == fresh
    app.exclude(0, 0, 30, 30)
    assert app.statuses == fresh | {"leaf0.png": "outdated: its region has changed"}
    app.trigger(app.window.history.undo)
    app.type(app.side.cleanup.smooth.spin, 9)
    assert set(app.statuses.values()) == {"outdated: the recipe has changed"}
    assert app.window.drawer.measurements.summary.text().startswith("3 outdated")
    app.trigger(app.window.history.undo)
    app.drop(save(leaf(1)[1], plants / "masks/leaf0_mask.png"), on=app.side.truth)
    assert app.statuses == fresh | {"leaf0.png": "outdated: its mask has changed"}


def test_images_are_added_and_removed_and_another_folder_has_no_table(app, plants, cells, tmp_path):
    film, page = app.window.filmstrip, app.window.drawer.measurements
    app.drop(plants)
    fresh = app.measure(tmp_path / "out")
    app.drop(save(leaf(8)[0], tmp_path / "late.png"), on=film)
    assert app.statuses == fresh | {"late.png": "not measured"}
    assert app.trigger(film.remove).picture.name == "leaf1.png"
    assert "leaf0.png" not in app.statuses and page.summary.text().startswith("1 not measured, 1 removed")
    app.trigger(app.window.history.undo)
    app.drop(cells)
    assert not page.isVisible() and not page.table.rows and not page.show_table.isEnabled()
    app.trigger(app.window.history.undo)
    assert page.isVisible() and app.statuses == fresh | {"late.png": "not measured"}


def test_a_batch_that_ends_after_another_folder_was_opened_goes_to_its_own_project(app, plants, cells, tmp_path):
    app.drop(plants)
    app.answer("folder", tmp_path / "out")
    with held_up(app):
        app.window.drawer.measurements.measure.trigger()
        app.drop(cells, wait=False)
        app.qtbot.waitUntil(lambda: app.document.path.parent == cells)
    app.settle()
    assert not app.statuses
    app.trigger(app.window.history.undo)
    assert len(app.statuses) == 3


@contextmanager
def held_up(app):
    """Jobs wait, as they would behind a slow one."""
    gate = threading.Event()
    app.document.jobs.submit("Waiting", gate.wait, lambda _: None)
    try:
        yield
    finally:
        gate.set()


@pytest.mark.parametrize("way", ["drop", "recipe file"])
def test_names_and_scales_do_not_land_on_something_else(app, plants, cells, tmp_path, way):
    assert learn_cells(app, cells).unit == "µm"
    app.answer("file_to_save", tmp_path / "cells.json")
    app.trigger(app.window.save.recipe)
    shown = app.drop(plants)
    assert (shown.classes, shown.unit, shown.recipe.settings.k) == ([], None, 5)
    if way == "recipe file":
        assert app.drop(tmp_path / "cells.json").doubts
    assert app.trigger(app.window.filmstrip.learn).unit is None
    assert names(app) == ["background", "1", "2"]


def test_a_recipe_goes_on_to_more_photos_of_its_kind_and_its_scale_only_on_request(app, cells, tmp_path):
    learn_cells(app, cells)
    more = shutil.copytree(cells, tmp_path / "more")
    assert app.drop(more).unit is None and "cytoplasm" in names(app) and "without its scale" in app.message
    assert app.trigger(app.window.banner.accept).unit == "µm"
    app.trigger(app.window.history.undo)
    app.trigger(app.window.history.undo)
    app.drop(more, on=app.window.filmstrip)
    assert app.trigger(app.window.filmstrip.learn).unit == "µm" and "cytoplasm" in names(app)


def test_settings_that_were_set_by_hand_stay_for_the_next_photo_and_tuned_ones_do_not(app):
    app.drop(SAMPLES / "leaves.jpg", SAMPLES / "leaves_mask.png")
    app.type(app.side.clusters.k.spin, 3)
    assert app.trigger(app.window.drawer.tune.search).recipe.settings != Settings(k=3)
    assert app.drop(SAMPLES / "cat.jpg").recipe == Recipe(Settings(k=3))


def test_the_best_settings_replace_neither_a_value_typed_meanwhile_nor_a_frozen_recipe(app):
    app.drop(SAMPLES / "leaves.jpg", SAMPLES / "leaves_mask.png")
    app.type(app.side.clusters.k.spin, 3)
    page = app.window.drawer.tune
    with held_up(app):
        page.search.trigger()
        app.side.settings.lightness.spin.setValue(0.85)
    assert app.settle().recipe == Recipe(Settings(k=3, lightness=0.85)) and page.table.rows
    frozen = app.document.result.frozen_recipe()
    app.document.set_recipe("Freeze", frozen)
    assert app.trigger(page.search).recipe == frozen
    assert not app.click_cell(page.table, 0, 0).recipe.frozen


def test_learning_without_masks_leaves_hand_made_classes_as_they_are(app, plants):
    save(photo(1, 90, 120), plants / "images/other.png")
    app.drop(plants / "images/leaf0.png")
    made = app.make_class(*SPOT_AT)
    app.drop(plants / "images")
    after = app.trigger(app.window.filmstrip.learn)
    assert np.array_equal(after.run.centroids, made.run.centroids) and after.classes == made.classes
    assert "stay as they are" in app.message


def test_a_learned_recipe_that_scores_lower_than_yours_asks_first(app, plants):
    app.drop(plants)
    yours = app.trigger(app.window.filmstrip.learn).recipe
    app.document.set_recipe("Limit k", replace(yours, settings=replace(yours.settings, k=2)))
    app.window.filmstrip.learning.keep["k"].setChecked(True)
    asked = app.answer("confirm", False)
    assert app.trigger(app.window.filmstrip.learn).recipe.centroids == yours.centroids
    assert "your recipe scores 1.000" in asked[0][2]


def test_start_over_leaves_the_earlier_file_alone(app, plants, tmp_path):
    app.drop(plants / "images/leaf0.png")
    app.make_class(*SPOT_AT)
    first = app.save_project(tmp_path / "first.clustercraft")
    content = first.read_bytes()
    assert not app.trigger(app.window.history.start_over).classes
    second = app.save_project(tmp_path / "second.clustercraft")
    app.window.close()
    assert first.read_bytes() == content and second.exists()


def test_quitting_asks_only_if_the_work_cannot_be_kept(app, plants, home):
    home.parent.mkdir(exist_ok=True)
    app.settle()
    shutil.rmtree(home)
    home.write_text("in the way")
    app.drop(plants)
    asked = app.answer("confirm", False)
    assert not app.window.close() and "not being saved" in asked[0][2]
    assert "not being saved" in app.window.notice.text.text()


@pytest.mark.parametrize("difference", ["size", "most photos", "proportions", "no record"])
def test_a_recipe_is_only_offered_without_enough_evidence(app, cells, tmp_path, difference):
    learn_cells(app, cells)
    cell = np.asarray(load(cells / "0.png"))
    others = {"size": [cell[:80]] * 3, "most photos": [cell, leaf(1)[0], leaf(2)[0]], "no record": [cell] * 3}
    others["proportions"] = [np.broadcast_to(cell[35, 50], cell.shape)] * 3
    for number, pixels in enumerate(others[difference]):
        save(pixels, tmp_path / f"others/{number}.jpg", quality=98)
    if difference == "no record":
        app.document.set_recipe("As in version 1", replace(app.document.recipe, seen=None))
    assert not app.drop(tmp_path / "others").classes
    assert app.trigger(app.window.banner.accept).classes[1].name == "cytoplasm"


def test_learning_without_masks_drops_classes_that_were_made_on_something_else(app, plants, cells):
    learn_cells(app, cells)
    app.drop(plants / "images")
    app.trigger(app.window.banner.accept)
    learned = app.trigger(app.window.filmstrip.learn)
    assert (learned.classes, learned.unit) == ([], None)


def test_a_wider_folder_leaves_a_saved_project_alone_and_its_own_folder_offers_it(app, start, plants, tmp_path):
    app.drop(plants)
    app.measure(tmp_path / "work/out")
    file = app.save_project(plants / "rust.clustercraft")
    save(photo(), tmp_path / "work/other/street.jpg")
    app.drop(tmp_path / "work")
    assert not app.statuses and "left rust.clustercraft" in app.message
    app.window.close()
    again = start()
    again.drop(plants)
    again.trigger(again.window.banner.accept)
    assert again.document.project.file == file and len(again.statuses) == 3


def test_an_edit_that_fails_is_taken_back_alone(app, plants, tmp_path):
    app.drop(plants / "images")
    app.drop(save(leaf(8)[0], tmp_path / "late.png"), on=app.window.filmstrip)
    assert app.exclude(-3, -3, 125, 95).valid.all() and app.window.filmstrip.strip.count() == 4


def test_two_quick_drops_on_the_filmstrip_both_arrive(app, plants, tmp_path):
    app.drop(plants)
    for name in "ab":
        app.drop(save(leaf(8)[0], tmp_path / f"{name}.png"), on=app.window.filmstrip, wait=False)
    app.side.clusters.k.spin.setValue(7)
    assert app.settle().k == 7 and app.window.filmstrip.strip.count() == 5


def test_files_that_change_on_disk_outdate_their_rows_and_are_read_again(app, tmp_path):
    for number in range(2):
        save(leaf(number)[0], tmp_path / f"set/{number}.tif")
        save(leaf(number)[1], tmp_path / f"set/{number}_gt.png")
    app.drop(tmp_path / "set")
    app.measure(tmp_path / "out")
    retouched = leaf(1)[0]
    retouched[20:25] = 0
    save(retouched, tmp_path / "set/1.tif")
    save(leaf(3)[1], tmp_path / "set/0_gt.png")
    app.window.changeEvent(QEvent(QEvent.Type.ActivationChange))
    assert app.settle().jaccard < 0.9
    assert app.statuses == {"0.tif": "outdated: its mask has changed", "1.tif": "outdated: the image has changed"}


def test_a_linked_folder_is_the_same_folder(app, plants, tmp_path):
    (tmp_path / "link").symlink_to(plants)
    app.drop(plants)
    app.drop(tmp_path / "link", on=app.window.filmstrip)
    assert app.window.filmstrip.strip.count() == 3


def test_a_learned_recipe_never_lands_on_a_folder_that_was_opened_meanwhile(app, plants, cells):
    app.drop(plants)
    app.answer("confirm", True)
    with held_up(app):
        app.window.filmstrip.learn.trigger()
        app.drop(cells, wait=False)
        app.qtbot.waitUntil(lambda: app.document.path.parent == cells)
    assert not app.settle().recipe.frozen


def test_learning_does_not_take_the_levels_of_an_earlier_state_of_the_set(app, tmp_path):
    app.drop(save(np.uint16([[0, 100, 900]]), tmp_path / "dim/a.png").parent)
    gate, film = threading.Event(), app.window.filmstrip
    app.window.opener.lookout.surveyor.submit("Waiting", gate.wait, lambda _: None)
    try:
        app.drop(save(np.uint16([[0, 9000, 60000]]), tmp_path / "bright.png"), on=film, wait=False)
        app.qtbot.waitUntil(lambda: film.strip.count() == 2)
        film.learn.trigger()
    finally:
        gate.set()
    assert app.settle().recipe.levels.white == 65535
