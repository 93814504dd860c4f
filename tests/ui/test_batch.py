import numpy as np
from PySide6.QtCore import QItemSelectionModel, QPoint

from tests.scenes import leaf, leaf_folder, save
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
    leaf_folder(tmp_path / "set", count=200)
    app.drop(tmp_path / "set")
    app.answer("folder", tmp_path / "out")
    page = app.window.drawer.measurements
    page.measure.trigger()
    app.qtbot.waitUntil(lambda: any((tmp_path / "out").rglob("*.png")))
    app.trigger(app.window.status.cancel)
    assert page.summary.text().startswith("Stopped") and page.measure.isEnabled()
    assert not list((tmp_path / "out").rglob("*.part"))
    table = (tmp_path / "out/measurements.csv").read_text()
    assert table.count(",ok,") + table.count(",cancelled,") == 200


def test_flipping_passes_a_damaged_file(app, tmp_path):
    images, _ = leaf_folder(tmp_path, count=2)
    (images / "leaf0b.png").write_text("no")
    app.drop(images)
    app.trigger(app.window.filmstrip.next)
    assert "leaf0b.png" in app.message
    assert app.trigger(app.window.filmstrip.next).source.picture.name == "leaf1.png"


def test_the_window_takes_the_learned_white_level(app, tmp_path):
    for top in (900, 3800):
        save(np.array([[0, 100, top]], np.uint16), tmp_path / f"set/{top:04}.png")
    assert app.drop(tmp_path / "set").source.picture.levels.white == 1023
    assert app.trigger(app.window.filmstrip.learn).source.picture.levels.white == 4095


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
    app.trigger(app.window.exporter.save)
    assert app.drop(images).run.frozen
    app.trigger(app.window.filmstrip.close_set)
    assert not app.drop(tmp_path / "spots.json").run.frozen
    assert app.drop(images / "leaf1.png").classes[1].pixels == (leaf(1)[1] == 2).sum()
