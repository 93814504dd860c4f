import numpy as np
import pytest
from PySide6.QtCore import Qt

from clustercraft_gui import apply, save_recipe, segment
from clustercraft_gui.core.model.calibration import Scale
from clustercraft_gui.ui.drawer import measurements
from tests.scenes import CELL_CLASSES, cell_folder, cells, load, painted, read_csv, save, seeds

OUTLINE = [255, 225, 77]


@pytest.fixture
def counting(app, tmp_path):
    images, _ = cell_folder(tmp_path, 3)
    save_recipe(segment(images / "cells0.png", **CELL_CLASSES).frozen_recipe(), tmp_path / "r.json")
    app.drop(images, tmp_path / "r.json")
    app.trigger(app.side.objects.toggle)
    return app


def column(table, title):
    place = next(place for place, own in enumerate(table.model().columns) if own.title.startswith(title))
    return [cells[place].text for cells in table.rows]


def test_objects_are_outlined_and_a_click_selects_both_ways(counting):
    app, page = counting, counting.window.drawer.objects
    assert app.side.objects.count.text() == "cell: 4 objects" and page.bars.opts["height"].sum() == 4
    assert (app.screen() == OUTLINE).all(axis=2).sum() > 200
    plain = app.colour_at(30, 22)
    page.table.horizontalHeader().setSortIndicator(1, Qt.SortOrder.DescendingOrder)
    app.settle()
    app.click_pixel(150, 55)
    assert page.table.selected_rows == [0] and column(page.table, "No.")[0] == "3"
    app.click_cell(page.table, column(page.table, "No.").index("1"), 0)
    assert app.window.tools.objects.selected == 1 and app.colour_at(30, 22) != plain
    app.trigger(app.side.objects.toggle)
    assert not (app.screen() == OUTLINE).all(axis=2).any() and not page.isVisible()


def test_the_rules_are_edits_that_follow_their_classes(counting):
    app, panel = counting, counting.side.objects
    app.choose(panel.inside, "nucleus")
    panel.whole.click()
    app.type(panel.smallest, 1000)
    assert panel.count.text() == "cell: 2 objects, 3 left out"
    assert column(app.window.drawer.objects.table, "nucleus count") == ["1", "2"]
    app.side.classes.table.edited.emit(2, 0, "<b>core")
    app.settle()
    assert app.document.recipe.objects.inside == (("<b>core", "cell"),)
    for _ in range(3):
        app.trigger(app.window.history.undo)
    assert panel.count.text() == "cell: 4 objects, 1 left out" and not panel.whole.isChecked()
    app.type(panel.smallest, 50)
    app.type(panel.largest, 10)
    assert "cannot be smaller" in app.message and panel.largest.value() == 0


def test_splitting_is_scored_against_numbered_objects(app, tmp_path):
    numbers = seeds(1, 30)
    app.drop(save(painted(numbers > 0), tmp_path / "s.png"), save(numbers, tmp_path / "s_mask.png"))
    app.type(app.side.clusters.k.spin, 2)
    app.trigger(app.side.objects.toggle)
    assert " 0 missed" not in app.side.objects.score.text()
    app.side.objects.split.click()
    app.settle()
    assert app.side.objects.score.text() == "Against the ground truth: 30 found, 0 missed, 0 false."


def test_a_correction_reaches_the_objects_and_the_report(counting, tmp_path, monkeypatch):
    app, out = counting, tmp_path / "out"
    app.choose(app.side.objects.inside, "nucleus")
    app.answer("pixel_size", Scale.of_pixel(0.5, "um"))
    app.trigger(app.side.region.pixel_size)
    app.measure(out)
    before, table = read_csv(out / "objects.csv"), app.window.drawer.measurements.table
    app.document.workspace.go_to(tmp_path / "images/cells1.png")
    app.settle()
    app.window.tools.brush.adjust(size=6)
    app.paint(1, (180, 15), (185, 15), job="correct")
    after = read_csv(out / "objects.csv")
    assert [row for row in after if row["file"] != "cells1.png"] == [
        row for row in before if row["file"] != "cells1.png"
    ]
    assert [row["file"] for row in after] == sorted(row["file"] for row in after) and len(after) == len(before) + 1
    assert [row["cell count"] for row in read_csv(out / "measurements.csv")] == ["4", "5", "4"]
    assert sorted(column(table, "cell count")) == ["4", "4", "5"]
    assert "nucleus share of (cell + nucleus)" in read_csv(out / "measurements.csv")[0]
    report = (out / "report.html").read_text("utf-8")
    assert "1 image was corrected by hand" in report and "<td>13</td>" in report
    opened = []
    monkeypatch.setattr(measurements, "reveal", lambda path: opened.append(path) or True)
    app.trigger(app.window.drawer.measurements.open_report)
    assert opened == [out / "report.html"]
    app.side.objects.split.click()
    app.settle()
    assert set(app.statuses.values()) == {"outdated: the recipe has changed"}


def test_an_adopted_match_stays_tuned_through_edits_and_in_the_batchs_recipe(app, tmp_path):
    images, masks = cell_folder(tmp_path, 3)
    app.drop(images, masks)
    app.trigger(app.side.classes.adopt)
    assert app.type(app.side.cleanup.smooth.spin, 1).is_tuned
    app.measure(tmp_path / "out")
    assert len(apply(tmp_path / "out/recipe.json", images, tmp_path / "again", masks).held_out) == 2


def test_rows_are_selected_together_and_removed(counting, tmp_path, qtbot):
    app, table = counting, counting.window.drawer.measurements.table
    app.measure(tmp_path / "out")
    app.trigger(app.window.drawer.close_drawer)
    app.trigger(app.window.drawer.measurements.show_table)
    kept = column(table, "File")[1]
    app.click_cell(table, 0, 0)
    last = table.visualRect(table.model().index(2, 0)).center()
    qtbot.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier, last)
    app.settle()
    assert table.selected_rows == [0, 2] and len(app.window.filmstrip.strip.selectedItems()) == 2
    table.setFocus()
    qtbot.keyClick(table, Qt.Key.Key_Delete)
    app.settle()
    assert [path.name for path in app.document.images.images] == [kept]


def test_a_figure_is_exported_at_the_chosen_width(app, tmp_path):
    app.drop(save(painted(cells()), tmp_path / "a.png"))
    app.answer("figure_width", 85.0)
    app.answer("file_to_save", tmp_path / "f.png")
    app.trigger(app.window.export_actions.exports["figure"])
    assert load(tmp_path / "f.png").width == pytest.approx(85 / 25.4 * 300, abs=1)


def test_only_the_rows_in_sight_are_measured(app, tmp_path):
    dots = np.zeros((600, 600), np.uint8)
    dots[1::3, 1::3] = 255
    app.drop(save(dots, tmp_path / "dots.png"))
    app.trigger(app.side.objects.toggle)
    table, zoom = app.window.drawer.objects.table, app.window.camera.zoom
    app.click_cell(table, 1, 0)
    assert len(table.rows) == 40_000 and np.isfinite(table.rows.objects._shapes[:, 0]).sum() < 200
    assert app.window.camera.zoom > zoom
