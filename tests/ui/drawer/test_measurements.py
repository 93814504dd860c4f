import numpy as np
import pytest
from PySide6.QtCore import QItemSelectionModel, QPoint

from clustercraft_gui import save_recipe, segment
from tests.scenes import disc, lay_out, leaf, leaf_folder, save
from tests.ui.driver import LEFT


def test_from_a_dropped_folder_to_the_table(app, cli, tmp_path):
    images, masks = leaf_folder(tmp_path / "set")
    (images / "torn.jpg").write_bytes(b"\xff\xd8\xff")
    film, page = app.window.filmstrip, app.window.drawer.measurements
    first = app.drop(tmp_path / "set")
    assert (film.strip.count(), film.mode.currentData(), first.truth.path.name) == (7, "alone", "leaf0_mask.png")

    film.strip.setCurrentRow(1, QItemSelectionModel.SelectionFlag.Select)
    app.settle()
    app.trigger(film.learn)
    assert "Learned from 2 images" in app.message and "Cross-validated Jaccard" in app.message
    assert film.mode.currentData() == "frozen" and not app.side.clusters.k.isVisible()
    recipe, flipped = app.document.recipe, app.trigger(film.next)
    assert (flipped.recipe, flipped.truth.path.name) == (recipe, "leaf2_mask.png")

    app.answer("folder", tmp_path / "window")
    app.trigger(page.measure)
    assert "Held-out Jaccard 1.000 on 4 images" in page.summary.text()
    assert page.table.rows[0][0].text == "torn.jpg"
    header = page.table.horizontalHeader()
    app.qtbot.mouseClick(header.viewport(), LEFT, pos=QPoint(20, 8))
    assert [cells[0].text for cells in page.table.rows[:2]] == ["leaf0.png", "leaf1.png"]
    app.click_cell(page.table, 1, 0)
    assert app.document.path.name == page.table.rows[1][0].text

    cli("learn", images / "leaf0.png", images / "leaf1.png", "--truth", masks, "-o", tmp_path / "recipe.json")
    cli("apply", tmp_path / "recipe.json", images, "--truth", masks, "-o", tmp_path / "command")
    assert (tmp_path / "window/measurements.csv").read_text() == (tmp_path / "command/measurements.csv").read_text()
    assert not app.trigger(app.side.clusters.refit).recipe.frozen


def test_a_cancelled_batch_leaves_whole_files_and_a_usable_window(app, tmp_path):
    leaf_folder(tmp_path / "set", count=400)
    app.drop(tmp_path / "set")
    app.answer("folder", tmp_path / "out")
    page = app.window.drawer.measurements
    page.measure.trigger()
    app.qtbot.waitUntil(lambda: bool(page.table.rows))
    app.trigger(app.window.status.cancel)
    assert "Stopped after" in page.summary.text() and page.measure.isEnabled()
    assert not list((tmp_path / "out").rglob("*.part"))
    table = (tmp_path / "out/unfinished/measurements.csv").read_text()
    assert table.count(",ok,") + table.count(",cancelled,") == 400


def test_flipping_passes_a_damaged_file(app, tmp_path):
    images, _ = leaf_folder(tmp_path, count=2)
    (images / "leaf0b.png").write_text("no")
    app.drop(images)
    app.trigger(app.window.filmstrip.next)
    assert (
        "leaf0b.png" in app.window.stage.problem.text()
        and not app.pane.isVisible()
        and not app.side.clusters.table.rows
    )
    assert app.trigger(app.window.filmstrip.next).picture.name == "leaf1.png"


def test_a_set_is_shown_and_learned_with_one_white_level(app, tmp_path):
    for top in (900, 3800):
        save(np.array([[0, 100, top]], np.uint16), tmp_path / f"set/{top:04}.png")
    assert app.drop(tmp_path / "set").picture.levels.white == 4095
    assert app.trigger(app.window.filmstrip.learn).picture.levels.white == 4095


def test_a_late_recipe_asks_before_it_replaces_newer_work(app, tmp_path):
    leaf_folder(tmp_path / "set", count=2)
    app.drop(tmp_path / "set")
    asked = app.answer("confirm", False)
    app.window.filmstrip.learn.trigger()
    assert not app.window.drawer.measurements.measure.isEnabled()
    assert app.trigger(app.side.classes.add).classes[1].name == "class 1"
    assert asked


def test_classes_made_on_one_photo_are_frozen_for_a_folder_or_by_a_recipe(app, tmp_path):
    images, _ = leaf_folder(tmp_path)
    app.drop(images / "leaf0.png")
    app.trigger(app.side.classes.add)
    app.click_pixel(40, 35)
    app.answer("file_to_save", tmp_path / "spots.json")
    app.trigger(app.window.save.recipe)
    assert app.drop(images).run.frozen
    app.trigger(app.window.filmstrip.close_set)
    assert not app.drop(tmp_path / "spots.json").run.frozen
    assert app.drop(images / "leaf1.png").classes[1].pixels == (leaf(1)[1] == 2).sum()


def test_levels_go_with_the_recipe_that_brought_them(app, tmp_path):
    save_recipe(segment(np.array([[0, 60000]], np.uint16)).frozen_recipe(), tmp_path / "wide.json")
    app.drop(tmp_path / "wide.json")
    assert app.drop(save(np.array([[0, 100, 900]], np.uint16), tmp_path / "dim.png")).picture.levels.white == 65535
    assert app.trigger(app.side.clusters.refit).picture.levels.white == 1023


@pytest.mark.parametrize(("answer", "mask"), [(0, "p1_manual.png"), (1, "p1_mask.png"), (None, None)])
def test_the_window_asks_which_set_of_masks(app, tmp_path, answer, mask):
    lay_out(tmp_path / "set", {"p{}.png": "photo", "p{}_manual.png": "plant", "p{}_mask.png": "field of view"})
    asked = app.answer("set_of_masks", answer)
    truth = app.drop(tmp_path / "set").truth
    assert asked[0][1] == ["*_manual.png (3 masks)", "*_mask.png (3 masks)"]
    assert (app.window.filmstrip.strip.count(), truth and truth.path.name) == (3, mask)


def test_a_mask_means_in_the_window_what_it_means_in_its_set(app, tmp_path):
    for number, plant in enumerate([~disc(radius=10), *[disc()] * 5]):
        save(leaf(number)[0], tmp_path / f"set/{number}.png")
        save(~plant, tmp_path / f"set/{number}_gt.png")
    assert app.drop(tmp_path / "set/0.png", tmp_path / "set/0_gt.png").score.subject == "object: white"
    assert app.drop(tmp_path / "set").score.subject == "object: black"
    app.trigger(app.window.filmstrip.next)
    assert app.trigger(app.window.filmstrip.previous).score.subject == "object: black"


def test_a_doubtful_image_is_marked_in_the_table_and_on_screen(app, tmp_path):
    images, _ = leaf_folder(tmp_path / "set", count=2)
    save(leaf()[0] // 2, images / "shade.png")
    app.drop(tmp_path / "set")
    app.trigger(app.window.filmstrip.learn)
    app.answer("folder", tmp_path / "out")
    page = app.window.drawer.measurements
    app.trigger(page.measure)
    assert "1 to check" in page.summary.text() and not app.window.doubts.isVisible()
    assert [cell.text[:9] for cell in page.table.rows[0][:2]] == ["shade.png", "check: it"]
    app.click_cell(page.table, 0, 0)
    assert app.window.doubts.isVisible() and "far from" in app.window.doubts.text.text()


@pytest.mark.parametrize("agreed", [False, True])
def test_a_strangers_table_is_replaced_only_after_asking(app, tmp_path, agreed):
    app.drop(leaf_folder(tmp_path / "set", count=2)[0])
    (tmp_path / "measurements.csv").write_text("theirs")
    app.answer("folder", tmp_path)
    asked = app.answer("confirm", agreed)
    app.trigger(app.window.drawer.measurements.measure)
    assert "measurements.csv" in asked[0][2]
    assert ((tmp_path / "measurements.csv").read_text() != "theirs") == agreed


def test_the_background_of_one_set_does_not_carry_into_the_next(app, tmp_path):
    for number in range(2):
        pixels, classes = leaf(number, spot=False)
        for name, mask in (("first", classes == 0), ("second", classes > 0)):
            save(pixels, tmp_path / f"{name}/{number}.png")
            save(mask, tmp_path / f"{name}/{number}_gt.png")
    app.drop(tmp_path / "first")
    assert app.trigger(app.window.filmstrip.learn).score.subject == "object: black"
    shown = app.drop(tmp_path / "second")
    assert (shown.score.subject, shown.jaccard, shown.run.frozen) == ("object: white", 1, True)
