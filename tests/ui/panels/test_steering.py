import numpy as np
import pytest
from PySide6.QtCore import Qt

from clustercraft_gui.core.model.calibration import Scale
from tests.scenes import leaf, load, save
from tests.ui.driver import LEFT, SAMPLES

PIXELS, CLASSES = leaf()
SOIL, GREEN, SPOT = (100, 80), (25, 35), (40, 35)


@pytest.fixture
def opened(app, tmp_path):
    app.drop(save(PIXELS, tmp_path / "leaf.png"))
    app.type(app.side.clusters.k.spin, 3)
    return app


def make_classes(app):
    for pixel in (GREEN, SPOT):
        app.trigger(app.side.classes.add)
        app.click_pixel(*pixel)
    return app.trigger(app.window.views.deselect)


def test_the_eyedropper_locks_a_colour_and_k_cannot_fall_below_the_locks(opened):
    opened.trigger(opened.side.picks.lock)
    opened.click_pixel(*SPOT)
    result = opened.click_pixel(*SOIL)
    assert result.centroids[:2].tolist() == [PIXELS[y, x].tolist() for x, y in (SPOT, SOIL)]
    assert opened.type(opened.side.clusters.k.spin, 1).k == opened.side.clusters.k.spin.value() == 2


def test_given_inks_become_despeckled_plates(opened, tmp_path):
    (tmp_path / "inks.gpl").write_text("GIMP Palette\n120 90 60 soil\n60 150 50\n")
    opened.answer("files_to_open", [tmp_path / "inks.gpl"])
    opened.trigger(opened.side.picks.load)
    opened.type(opened.side.picks.entry, "e6c828 #fff; #7a5c3e")
    opened.trigger(opened.side.picks.only)
    result = opened.type(opened.side.cleanup.min_size.spin, 30)
    opened.answer("folder", tmp_path / "plates")
    opened.trigger(opened.window.export_actions.exports["plates"])
    plates = sorted((tmp_path / "plates").iterdir())
    assert [path.stem[-6:] for path in plates] == ["785a3c", "3c9632", "e6c828", "ffffff", "7a5c3e"]
    assert [(~np.asarray(load(path))).sum() for path in plates] == [part.pixels for part in result.clusters]


def test_wrong_hex_values_are_named(opened):
    opened.type(opened.side.picks.entry, "#12345")
    assert "#12345" in opened.message


def test_classes_give_shares_and_stay_put_while_k_changes(opened):
    opened.type(opened.side.clusters.k.spin, 8)
    opened.type(opened.side.clusters.k.spin, 3)
    result = make_classes(opened)
    assert np.array_equal(result.class_labels, CLASSES)
    spot_share = opened.click_cell(opened.side.classes.table, 0, 3).classes[2].share
    assert spot_share == (CLASSES == 2).sum() / (CLASSES > 0).sum()
    assert [part.pixels for part in opened.type(opened.side.clusters.k.spin, 1).classes][1:] == [0, 0]
    for k in (8, 3):
        assert np.array_equal(opened.type(opened.side.clusters.k.spin, k).class_labels, CLASSES)


def test_the_score_says_whose_classes_it_is_for(opened, tmp_path):
    opened.drop(save(CLASSES, tmp_path / "drawn.png"), on=opened.side.truth)
    assert opened.trigger(opened.side.classes.adopt).jaccard == 1
    assert opened.side.truth.basis.text() == "your classes\ntuned on this mask"
    opened.click_cell(opened.side.classes.table, 1, 0)
    assert opened.choose(opened.side.classes.pairing, "none").jaccard == 0.5
    opened.trigger(opened.window.history.undo)
    assert opened.click_pixel(*SPOT).jaccard < 0.5


def test_regions_and_scale(opened):
    opened.trigger(opened.side.region.exclude)
    opened.drag(opened.pane, opened.at(90, -5), opened.at(100, 40), opened.at(125, 95))
    assert opened.settle().valid.sum() == 90 * 90
    opened.trigger(opened.side.region.include)
    for corner in ((10, 10), (70, 10), (10, 70)):
        opened.click_pixel(*corner)
    opened.qtbot.keyClick(opened.pane, Qt.Key.Key_Return)
    result = opened.settle()
    assert sum(part.pixels for part in result.clusters) == result.valid.sum() == pytest.approx(1800, abs=60)
    opened.trigger(opened.side.region.scale)
    asked = opened.answer("scale", Scale(100, 10, "mm"))
    opened.drag(opened.pane, opened.at(10, 20), opened.at(110, 20))
    assert asked[0][1] == pytest.approx(100, abs=0.5)
    assert opened.settle().clusters[0].area == pytest.approx(result.clusters[0].pixels / 100)


def test_a_region_that_leaves_nothing_is_taken_back(opened):
    opened.trigger(opened.side.region.exclude)
    opened.drag(opened.pane, opened.at(-3, -3), opened.at(125, 95))
    assert opened.settle().counted.region is opened.document.contents.photo.region is None
    assert "no pixels" in opened.message
    assert opened.trigger(opened.window.history.undo).k == 5


def test_stepping_alternates_assign_and_update(app):
    app.drop(SAMPLES / "coffee.jpg")
    app.choose(app.side.settings.start, "random")
    timeline, frames = app.window.timeline, []
    for word in ("Assign", "Update", "Assign"):
        frames.append(app.trigger(timeline.forward))
        assert timeline.caption.text().startswith(word)
    start, update, assign = frames
    assert start.inertia > update.inertia > assign.inertia
    assert np.array_equal(start.labels, update.labels) and not np.array_equal(start.centroids, update.centroids)
    assert np.array_equal(update.centroids, assign.centroids) and not np.array_equal(update.labels, assign.labels)


def test_wipe_and_outlines(opened):
    result = opened.trigger(opened.window.views.styles["wipe"])
    assert opened.colour_at(*GREEN) == "#" + bytes(PIXELS[35, 25]).hex()
    opened.drag(opened.pane, opened.at(60, 10), opened.at(10, 10))
    assert opened.colour_at(*GREEN) == result.clusters[result.labels[35, 25]].colour
    opened.trigger(opened.window.views.styles["outlines"])
    assert 0 < (opened.screen() == (255, 225, 77)).all(axis=2).mean() < 0.02


def test_plots_follow_the_timeline_and_the_selection(app):
    result = app.drop(SAMPLES / "leaves.jpg", SAMPLES / "leaves_mask.png")
    app.trigger(app.window.drawer.show_plots)
    plots = app.window.drawer.plots
    assert plots.curves[1].yData[[0, -1]].tolist() == [result.at(0).jaccard, result.jaccard]
    app.window.timeline.scrubber.setValue(2)
    app.click_cell(app.side.clusters.table, 1, 1)
    assert plots.markers[0].value() == 2
    assert [(ink.alpha() == 255, trail.shape[1]) for ink, trail in plots.scatter.cloud.centroids] == [
        (n == 1, 3) for n in range(5)
    ]


def test_the_sweep_suggests_and_a_click_adopts(opened):
    opened.trigger(opened.window.drawer.show_sweep)
    page = opened.window.drawer.sweep
    assert [page.choices.item(row).text() for row in (0, 1, 10)] == ["k = 2", "k = 3 ★", "k = 12"]
    opened.qtbot.mouseClick(
        page.choices.viewport(), LEFT, pos=page.choices.visualItemRect(page.choices.item(2)).center()
    )
    assert opened.settle().k == 4


def test_finding_the_best_settings_adopts_them_and_says_so(app):
    app.drop(SAMPLES / "leaves.jpg", SAMPLES / "leaves_mask.png")
    before = app.type(app.side.clusters.k.spin, 3).jaccard
    result = app.trigger(app.window.drawer.tune.search)
    assert result.jaccard > before
    assert app.window.drawer.tune.table.rows[0][1].text == f"{result.jaccard:.3f}"
    assert "tuned on this mask" in app.side.truth.basis.text()


def test_a_saved_recipe_restores_the_work(opened, tmp_path):
    opened.drop(save(CLASSES, tmp_path / "drawn.png"), on=opened.side.truth)
    made = make_classes(opened)
    opened.answer("file_to_save", tmp_path / "work.json")
    opened.trigger(opened.window.save.recipe)
    assert not opened.drop(SAMPLES / "cat.jpg").classes
    opened.answer("moved_image", (tmp_path / "leaf.png").rename(tmp_path / "moved.png"))
    restored = opened.drop(tmp_path / "work.json")
    assert (restored.recipe, restored.jaccard) == (made.recipe, 1)


def test_the_plots_are_imported_on_the_windows_own_thread(app):
    """On a worker, the import of pyqtgraph crashed one start in twenty."""
    app.drop(SAMPLES / "cat.jpg")
    app.window.drawer.show_plots.trigger()
    assert app.window.drawer.plots is not None
