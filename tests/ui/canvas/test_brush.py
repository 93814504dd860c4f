import csv

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

from clustercraft_gui import FileError, apply, save_recipe, segment
from tests.scenes import jaccard, leaf, leaf_folder, load, save, weave

SOIL, LEAF, SPOT = ((80, 70), (110, 75)), ((25, 25), (25, 45)), ((38, 35), (42, 35))


def labels(app):
    return app.document.result.class_labels


def teach(app):
    app.paint(1, *LEAF)
    app.paint(1, *SPOT)
    return app.paint(0, *SOIL)


@pytest.fixture
def one(app, tmp_path):
    app.drop(save(leaf()[0], tmp_path / "leaf.png"))
    return app


@pytest.fixture
def folder(app, tmp_path):
    app.drop(leaf_folder(tmp_path, count=4)[0])
    return app


def test_two_strokes_segment_the_photo_and_each_is_one_undo(one, qtbot):
    qtbot.keyClick(one.window, "b")
    assert [cells[0].text for cells in one.settle() and one.side.classes.table.rows] == ["Background", "Object"]
    one.drag(one.window.stage.original, *(one.at(*point) for point in LEAF))
    one.settle()
    only_painted = labels(one).sum()
    qtbot.keyClick(one.window, "c")
    one.drag(one.pane, *(one.at(*point) for point in SOIL))
    one.settle()
    taught = one.document.recipe
    assert 0 < only_painted < 100 and (labels(one)[leaf()[1] == 1] == 1).all() and not labels(one)[leaf()[1] == 0].any()
    assert not one.side.clusters.table.isVisible()
    one.trigger(one.window.history.undo)
    assert labels(one).sum() == only_painted
    assert one.trigger(one.window.history.redo).recipe == taught


def test_a_brush_that_is_put_down_unused_leaves_no_classes(one):
    before = one.document.recipe
    one.trigger(one.side.classes.brush.toggle)
    assert one.trigger(one.window.views.deselect).recipe == before


def test_undoing_strokes_that_came_too_fast_to_be_learned_gives_their_result(one):
    expected = teach(one).recipe
    one.trigger(one.side.classes.brush.clear)
    for number, points in ((1, LEAF), (1, SPOT), (0, SOIL), (1, SOIL)):
        one.paint(number, *points, wait=False)
    one.settle()
    assert one.trigger(one.window.history.undo).recipe == expected


def test_the_window_learns_what_the_command_does(app, tmp_path):
    pixels, inside = weave()
    app.drop(save(pixels, tmp_path / "weave.png"))
    app.window.tools.brush.adjust(size=9)
    app.paint(1, (40, 60), (100, 70), (45, 100))
    app.paint(0, (10, 100), (10, 10), (190, 15), (150, 150), (20, 150))
    assert jaccard(labels(app) == 1, inside) < 0.5
    app.trigger(app.side.lens.lenses["texture"])
    strokes = app.document.contents.photo.painting.strokes.raster(("Background", "Object"), 200, 160)
    assert jaccard(labels(app) == 1, inside) > 0.75
    assert np.mean(segment(pixels, strokes=strokes, by="texture").class_labels - 1 == labels(app)) > 0.995


def test_keys_size_the_brush_and_the_eraser_takes_a_stroke_back(one, qtbot):
    teach(one)
    brush, k = one.window.tools.brush, one.document.recipe.settings.k
    one.paint(1, (100, 10), (110, 10))
    assert labels(one)[10, 105] == 1
    for key in "]]]e":
        qtbot.keyClick(one.window, key)
    assert (brush.size, one.document.recipe.settings.k) == (6, k)
    one.drag(one.pane, one.at(98, 10), one.at(112, 10))
    assert one.settle().class_labels[10, 105] == 0


def test_strokes_and_the_cursor_are_sharp_and_true_to_size_at_any_zoom(one):
    brush = one.window.tools.brush
    brush.adjust(size=4)
    one.paint(1, (100, 40), (100, 60))
    one.window.camera.zoom_to(40)
    one.window.camera.move_to(QPointF(100.5, 50))
    one.pane = one.window.stage.original
    middle = one.at(100.5, 50)
    redness = np.subtract(*one.screen()[middle.y(), :, [0, 2]].astype(int))
    assert abs(np.count_nonzero(redness > 150) - 160) <= 3 and np.count_nonzero((redness > 110) & (redness < 150)) <= 2
    before = one.screen()
    one.move(one.pane, middle, Qt.MouseButton.NoButton)
    rows = np.flatnonzero((one.screen() != before).any(axis=(1, 2)))
    assert abs(np.ptp(rows) - 160) <= 5


def test_renaming_and_removing_a_class_take_its_strokes_along(one):
    teach(one)
    one.trigger(one.side.classes.add)
    one.paint(2, *SPOT)
    one.side.classes.table.edited.emit(1, 0, "leaf")
    assert np.array_equal(one.settle().class_labels, leaf()[1])
    one.paint(1, *LEAF)
    one.trigger(one.side.classes.remove)
    assert one.document.contents.photo.painting.strokes.names == {"Background", "class 1"}
    assert labels(one)[35, 40] == 1 and not one.document.result.doubts


def test_the_photo_with_something_new_is_unsure_and_suggested(app, tmp_path):
    for number in range(4):
        pixels = leaf(number, spot=False)[0]
        pixels[60:, 80:] = (90, 120, 55) if number == 2 else pixels[60:, 80:]
        save(pixels, tmp_path / f"set/{number}.png")
    app.drop(tmp_path / "set")
    app.paint(1, *LEAF)
    app.paint(0, (80, 10), (110, 40))
    app.qtbot.waitUntil(app.window.filmstrip.suggestion.go.isEnabled)
    app.trigger(app.window.filmstrip.suggestion.go)
    app.trigger(app.window.views.styles["unsure"])
    assert app.document.path.name == "2.png"
    assert app.colour_at(100, 75) > "#70" and max(app.colour_at(100, 20), app.colour_at(45, 35)) < "#50"


def test_strokes_on_several_photos_teach_together(folder):
    folder.paint(1, *LEAF)
    folder.trigger(folder.window.filmstrip.next)
    folder.paint(0, *SOIL)
    folder.trigger(folder.window.filmstrip.next)
    assert (labels(folder)[leaf(2)[1] == 1] == 1).all() and not labels(folder)[leaf(2)[1] == 0].any()


def test_learning_from_strokes_keeps_each_score_in_sight(folder):
    teach(folder)
    folder.trigger(folder.window.filmstrip.next)
    folder.paint(0, (30, 25), (30, 45))
    folder.paint(1, *SOIL)
    folder.trigger(folder.window.filmstrip.learn)
    classes = folder.side.classes
    assert all(float(cells[-1].text) < 0.4 for cells in classes.table.rows)
    assert "scored poorly" in folder.message and "scored poorly" in classes.verdict.text()
    assert "on strokes" in folder.window.filmstrip.summary.text()
    folder.paint(0, (5, 80), (9, 80))
    assert "scored poorly" in classes.verdict.text() and all(cells[-1].faded for cells in classes.table.rows)


def test_a_stroke_adds_to_the_masks_that_were_learned_from_and_to_no_others(app, tmp_path):
    learn_two_of_four(app, tmp_path / "set")
    app.trigger(app.window.filmstrip.previous)
    recipe = app.paint(0, *SOIL).recipe
    assert [(each.name, each.taught_by) for each in recipe.learned_from] == [
        *(("leaf0.png", "mask"), ("leaf1.png", "mask"), ("leaf3.png", "strokes"))
    ]
    assert app.trigger(app.window.filmstrip.previous).jaccard > 0.95


def rows_in(folder):
    with (folder / "measurements.csv").open(newline="") as file:
        return {row["file"]: row for row in csv.DictReader(file)}


def test_a_correction_changes_one_photo_and_its_files_but_no_score(app, start, tmp_path):
    images, _ = leaf_folder(tmp_path / "set", count=3)
    for number in range(3):
        wanted = leaf(number)[1] > 0 if number != 1 else leaf(number)[1] == 1
        save(wanted, tmp_path / f"set/masks/leaf{number}_mask.png")
    app.drop(tmp_path / "set")
    recipe, out = teach(app).recipe, tmp_path / "out"
    app.window.drawer.measurements.overlays.setChecked(True)
    app.measure(out)
    before, overlay, summary = (
        rows_in(out),
        (out / "overlays/leaf1.jpg").read_bytes(),
        app.document.project.table.summary,
    )
    app.trigger(app.window.filmstrip.next)
    app.window.tools.brush.adjust(size=18)
    assert app.paint(0, (44, 35), (44, 35), job="correct").jaccard > float(before["leaf1.png"]["jaccard"]) + 0.08
    assert "corrected by hand" in app.side.truth.basis.text() and app.document.recipe == recipe
    after = rows_in(out)
    assert (
        np.array_equal(load(out / "labels/leaf1.png"), labels(app))
        and (out / "overlays/leaf1.jpg").read_bytes() != overlay
    )
    assert (after["leaf1.png"]["corrected"], after["leaf1.png"]["Object pixels"]) == ("yes", str(labels(app).sum()))
    assert after["leaf1.png"]["jaccard"] == before["leaf1.png"]["jaccard"] and after["leaf2.png"] == before["leaf2.png"]
    assert app.statuses == {
        "leaf0.png": "ok",
        "leaf1.png": "ok; corrected by hand, but scored before",
        "leaf2.png": "ok",
    }
    app.measure(out)
    assert rows_in(out) == after and app.document.project.table.summary == summary

    project, corrected = app.save_project(tmp_path / "work.clustercraft"), labels(app)
    assert app.window.close()
    with pytest.raises(FileError, match="corrections"):
        apply(out / "recipe.json", images, out)
    apply(project, images, tmp_path / "again")
    assert rows_in(tmp_path / "again") == after
    again = start()
    assert np.array_equal(again.drop(project).class_labels, corrected) and again.statuses["leaf1.png"].startswith(
        "ok; corrected"
    )
    again.window.tools.brush.pick_up("correct")
    again.trigger(again.side.classes.brush.clear)
    assert rows_in(out) == before


def test_a_table_that_the_user_has_edited_is_not_replaced(folder, tmp_path):
    teach(folder)
    folder.measure(tmp_path / "out")
    (tmp_path / "out/measurements.csv").write_text("mine")
    folder.paint(1, *SOIL, job="correct")
    assert (tmp_path / "out/measurements.csv").read_text() == "mine"
    assert folder.statuses["leaf0.png"].startswith("outdated") and "measure again" in folder.message


def test_a_click_gives_one_region_another_class(app, tmp_path):
    pixels, classes = leaf(spot=False)
    pixels[5:15, 100:110] = pixels[30:40, 30:40]
    app.drop(save(pixels, tmp_path / "a.png"))
    teach(app)
    app.window.tools.brush.pick_up("correct", 0)
    app.trigger(app.side.classes.brush.fill)
    assert labels(app).sum() == classes.sum() + 100
    assert np.array_equal(app.click_pixel(104, 9).class_labels, classes)


def test_corrections_of_a_class_that_is_gone_are_not_dropped_in_silence(one):
    one.make_class(25, 35)
    one.paint(1, *SOIL, job="correct")
    assert "“class 1” is not used" in one.trigger(one.side.lens.lenses["texture"]).doubts[0]


@pytest.mark.parametrize("begin", ["blank", "mask", "result"])
def test_a_ground_truth_is_drawn_saved_and_scored(one, tmp_path, begin):
    panel, expected = one.side.classes.brush, (leaf()[1] > 0) * np.uint8(255) * (begin != "blank")
    if begin == "mask":
        one.drop(save(expected, tmp_path / "old.png"), on=one.side.truth)
    teach(one)
    one.trigger(panel.jobs["truth"])
    one.trigger(panel.starts[begin])
    one.window.tools.brush.adjust(size=1)
    one.paint(1, (100, 10), (109, 10), job="truth")
    expected[10, 100:110] = 255
    one.answer("file_to_save", tmp_path / "new.png")
    one.trigger(panel.save)
    photo = one.document.contents.photo
    assert np.array_equal(load(tmp_path / "new.png"), expected) and (photo.mask, photo.draft) == (
        tmp_path / "new.png",
        None,
    )
    notes = segment(photo.path, truth=photo.mask).notes
    assert (
        ("from a result" in one.side.truth.basis.text())
        == any("began as" in note for note in notes)
        == (begin == "result")
    )


def test_a_ground_truth_cannot_be_saved_over_its_photo(one):
    one.trigger(one.side.truth.draw)
    one.trigger(one.side.classes.brush.starts["result"])
    one.answer("file_to_save", one.document.path)
    one.trigger(one.side.classes.brush.save)
    assert np.array_equal(load(one.document.path), leaf()[0]) and one.document.contents.photo.draft


def learn_two_of_four(app, folder):
    leaf_folder(folder, count=4)
    app.drop(folder)
    app.window.filmstrip.strip.item(1).setSelected(True)
    app.window.filmstrip.learning.keep["by"].setChecked(True)
    return app.trigger(app.window.filmstrip.learn).recipe


def test_strokes_replace_a_recipe_from_a_file_only_once_every_class_has_some(one, tmp_path):
    made = segment(leaf(3)[0], k=3, classes={"leaf": [(60, 150, 50)], "rust": [(230, 200, 40)]}).frozen_recipe()
    save_recipe(made, tmp_path / "r.json")
    one.drop(tmp_path / "r.json")
    one.paint(1, *LEAF)
    assert one.paint(0, *SOIL).recipe == made and "“rust”" in one.window.tools.hint
    assert one.paint(2, *SPOT).recipe.is_taught and "replaced" in one.message


def test_a_stroke_keeps_the_learned_masks_through_a_refit_and_leaves_the_classes_as_they_are(app, tmp_path):
    learn_two_of_four(app, tmp_path / "set")
    app.choose(app.window.filmstrip.mode, "alone")
    app.paint(1, *LEAF)
    app.trigger(app.side.classes.add)
    names = app.document.recipe.class_names
    assert app.paint(0, *SOIL).recipe.class_names == names and (labels(app) == 2).sum() == 253


def test_a_mask_that_has_changed_teaches_as_it_is_now(app, tmp_path):
    learn_two_of_four(app, tmp_path / "set")
    app.trigger(app.window.filmstrip.previous)
    app.paint(0, *SOIL)
    for number in (0, 1):
        save(np.uint8([0, 2, 1])[leaf(number)[1]], tmp_path / f"set/masks/leaf{number}_mask.png", optimize=True)
    assert app.paint(0, (5, 80), (9, 80)).class_labels[35, 35] == 2


@pytest.mark.parametrize("undone_by", ["removing the photo", "excluding it", "clearing all"])
def test_a_stroke_that_is_gone_no_longer_teaches(folder, undone_by):
    teach(folder)
    folder.trigger(folder.window.filmstrip.next)
    folder.window.tools.brush.adjust(size=25)
    assert folder.paint(1, (100, 15), (100, 75)).classes[1].share > 0.5
    if undone_by == "removing the photo":
        assert folder.trigger(folder.window.filmstrip.remove).classes[1].share < 0.2
    elif undone_by == "excluding it":
        assert folder.exclude(80, 0.1, 119.9, 89.9).classes[1].share < 0.3
    else:
        for action in (folder.side.classes.brush.clear, folder.window.filmstrip.previous) * 2:
            folder.trigger(action)
        assert not labels(folder).any()


def test_a_painted_photo_that_was_resized_stops_nothing(folder):
    teach(folder)
    first = folder.document.path
    folder.trigger(folder.window.filmstrip.next)
    teach(folder)
    save(leaf()[0][:50], first)
    assert len(folder.paint(0, (5, 80), (9, 80)).recipe.learned_from) == 1 and "leaf0.png skipped" in folder.message
    assert "another size" in folder.trigger(folder.window.filmstrip.previous).doubts[-1]
    assert not folder.trigger(folder.side.classes.brush.clear).painting


def test_a_ground_truth_is_filled_within_its_own_outline(one):
    teach(one)
    panel = one.side.classes.brush
    for action in (panel.jobs["truth"], panel.starts["blank"]):
        one.trigger(action)
    one.paint(1, (30, 20), (100, 20), (100, 70), (30, 70), (30, 20), job="truth")
    one.trigger(panel.fill)
    drawn = one.click_pixel(40, 35).truth.raster
    assert drawn[20:70, 30:100].all() and not drawn[:, :26].any()


def test_a_stroke_ends_where_it_is_if_the_image_moves_under_it(one, qtbot):
    one.trigger(one.side.classes.brush.toggle)
    start, end = one.at(20, 40), one.at(60, 40)
    qtbot.mousePress(one.pane, Qt.MouseButton.LeftButton, pos=start)
    one.move(one.pane, end)
    one.window.resize(one.window.width(), one.window.height() - 100)
    qtbot.wait(20)
    one.move(one.pane, end * 1.2)
    qtbot.mouseRelease(one.pane, Qt.MouseButton.LeftButton, pos=end * 1.2)
    (mark,) = one.settle().painting.strokes.marks
    assert np.allclose(mark.points, [(20, 40), (60, 40)], atol=0.5)


def test_opening_the_same_photos_again_offers_the_work_on_them(folder, start):
    recipe, images = teach(folder).recipe, folder.document.path.parent
    assert folder.window.close()
    again = start()
    assert not again.drop(images).classes and "earlier work" in again.message
    assert again.trigger(again.window.banner.accept).recipe == recipe


def test_the_side_bar_is_not_cut_off_with_a_mask_and_the_brush(app, tmp_path):
    learn_two_of_four(app, tmp_path / "set")
    for step in (lambda: None, lambda: app.paint(1, *SOIL, job="correct"), lambda: app.trigger(app.side.truth.draw)):
        step()
        assert app.side.widget().minimumSizeHint().width() <= app.side.width()


def test_what_was_learned_from_masks_can_be_taught_under_another_lens(app, tmp_path):
    learn_two_of_four(app, tmp_path / "set")
    result = app.trigger(app.side.lens.lenses["texture"])
    assert result.recipe.classifier and len(result.recipe.learned_from) == 2 and result.jaccard > 0.9


def test_learning_asks_before_it_replaces_an_edit_even_if_a_stroke_was_waiting(folder):
    teach(folder)
    asked = folder.answer("confirm", False)
    folder.paint(0, (5, 80), (9, 80), wait=False)
    folder.window.filmstrip.learn.trigger()
    folder.side.classes.table.edited.emit(0, 3, False)
    assert not folder.settle().recipe.classes[0].counted and asked
