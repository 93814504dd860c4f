from itertools import pairwise

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt, QThread
from PySide6.QtGui import QGuiApplication, QImage, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLabel,
)

from clustercraft_gui import segment
from clustercraft_gui.jobs.segment.draw import FALSE_ALARM, HIT, MISS
from clustercraft_gui.ui.window.main_window import MainWindow
from tests.scenes import disc, leaf, load, photo, save
from tests.ui.driver import LEFT, PLAIN, SAMPLES


@pytest.fixture
def leaf_file(tmp_path):
    return save(leaf()[0], tmp_path / "leaf.png")


@pytest.mark.parametrize("sample", [0, 1, 2, "aeroplane/image.jpg"])
def test_each_sample_visibly_converges(app, sample, request):
    screens, steps, threads = [], [], set()
    app.window.player.speed = "Normal"
    app.document.frame_changed.connect(lambda: screens.append(app.screen().astype(int)))
    app.document.frame_changed.connect(lambda: steps.append(app.document.frame.step_number))
    app.document.live.stepped.connect(
        lambda *_: threads.add(QThread.currentThread()), Qt.ConnectionType.DirectConnection
    )
    if isinstance(sample, int):
        result = app.trigger(app.window.welcome.samples[sample])
    else:
        result = app.drop(request.getfixturevalue("data") / sample)
    changed = [(np.abs(a - b).max(axis=2) > 8).mean() for a, b in pairwise(screens) if a.shape == b.shape]
    assert sum(share > 0.005 for share in changed) >= 3
    assert steps == sorted(steps)
    assert (steps[0], steps[-1]) == (0, len(result.run.steps) - 1)
    assert threads and app.window.thread() not in threads


def test_the_worker_signals_every_iteration(app, leaf_file):
    app.drop(leaf_file)
    numbers = []
    app.document.live.stepped.connect(lambda number, _: numbers.append(number))
    result = app.type(app.side.clusters.k.spin, 7)
    assert numbers == list(range(len(result.run.steps)))


def test_a_held_slider_shows_finished_results_and_makes_one_undo_entry(app):
    app.drop(SAMPLES / "cat.jpg")
    app.window.player.speed = "Slow"
    frames, slider = [], app.side.clusters.k.slider
    app.document.frame_changed.connect(lambda: frames.append(app.document.frame))
    app.drag(slider, *(app.along(slider, k) for k in (5, 9, 14, 20)), each=app.settle)
    assert [(frame.k, frame.step) for frame in frames] == [(9, None), (14, None), (20, None)]
    assert np.array_equal(frames[-1].labels, segment(SAMPLES / "cat.jpg", k=20).labels)
    app.window.player.speed = "Instant"
    assert app.trigger(app.window.history.undo).k == 5
    assert app.trigger(app.window.history.redo).k == 20


def test_an_older_result_never_replaces_a_newer(app):
    app.drop(SAMPLES / "cat.jpg")
    shown = []
    app.document.frame_changed.connect(lambda: shown.append(app.document.frame.k))
    for k in (200, 30, 3):
        app.side.clusters.k.spin.setValue(k)
    app.settle()
    assert shown == [3]


def test_a_key_step_plays_the_run(app, leaf_file):
    app.drop(leaf_file)
    app.window.player.speed = "Very slow"
    app.qtbot.keyClick(app.side.clusters.k.slider, Qt.Key.Key_Right)
    app.qtbot.waitUntil(lambda: app.document.frame.k == 6)
    assert app.window.player.playing
    assert app.trigger(app.window.timeline.play).step is not None


def test_the_classic_set_up_draws_green_on_blue(app, tmp_path):
    pixels = np.where(disc()[..., None], photo(0, 90, 120) // 6, 130 + photo(1, 90, 120) // 6)
    app.drop(save(pixels, tmp_path / "dark.png"))
    settings = app.side.settings
    assert not settings.isVisible()
    app.qtbot.mouseClick(app.side.sections["Settings"].header, LEFT)
    app.choose(settings.space, "rgb")
    app.choose(settings.start, "given")
    app.type(settings.colours, "#0c1707,#828490")
    run = app.type(settings.tol, 0).run
    assert app.choose(app.side.clusters.palette_choice, "classic").run is run
    assert (run.k, run.steps[-1].move) == (2, 0)
    assert (app.colour_at(40, 35), app.colour_at(100, 80)) == ("#008000", "#0000ff")


def test_zoom_keeps_the_point_under_the_cursor_and_shows_true_labels(app, tmp_path):
    pixels = np.zeros((2000, 3000, 3), np.uint8)
    pixels[700, 1200] = 255
    app.drop(save(pixels, tmp_path / "dot.png"))
    cursor = app.pane.to_screen((1200.5, 700.5))
    for _ in range(16):
        event = QWheelEvent(
            cursor,
            cursor,
            QPoint(),
            QPoint(0, 120),
            Qt.MouseButton.NoButton,
            PLAIN,
            Qt.ScrollPhase.NoScrollPhase,
            False,
        )
        QApplication.sendEvent(app.pane, event)
    assert app.window.camera.zoom > 4
    assert (app.pane.to_screen((1200.5, 700.5)) - cursor).manhattanLength() < 0.1 * app.pane.width()
    assert app.window.stage.original.to_screen((0, 0)) == app.pane.to_screen((0, 0))
    assert (app.colour_at(1200, 700), app.colour_at(1201, 700)) == ("#ffffff", "#000000")
    app.move(app.pane, app.at(1200.5, 700.5), Qt.MouseButton.NoButton)
    assert app.window.status.pixel.text() == "#ffffff · cluster 1 · 1200, 700"
    before = app.window.camera.centre
    app.drag(app.pane, QPoint(50, 50), QPoint(90, 50))
    assert app.window.camera.centre.x() < before.x()
    app.trigger(app.window.views.fit)
    assert app.window.camera.centre == QPointF(1500, 1000)


def test_selecting_a_row_highlights_and_a_swatch_can_be_edited(app, leaf_file):
    app.drop(leaf_file)
    result = app.type(app.side.clusters.k.spin, 3)
    soil, green = (result.labels[y, x] for x, y in ((100, 80), (25, 35)))
    app.click_cell(app.side.clusters.table, green, 1)
    assert app.colour_at(25, 35) == result.clusters[green].colour
    assert app.colour_at(100, 80) != result.clusters[soil].colour
    app.answer("colour", "#ff00ff")
    app.qtbot.keyClick(app.side.clusters.table, Qt.Key.Key_Return)
    assert app.settle().run is result.run
    assert (app.colour_at(25, 35), app.colour_at(100, 80)) == ("#ff00ff", result.clusters[soil].colour)


def test_the_jaccard_follows_steps_and_roles_and_goes_with_the_image(app, leaf_file, tmp_path):
    panel = app.side.truth
    app.drop(leaf_file)
    result = app.drop(save(leaf()[1], tmp_path / "drawn.png"), on=panel)
    assert (panel.jaccard.text(), panel.basis.text()) == ("1.00000", "best match")
    app.window.timeline.scrubber.setValue(0)
    app.settle()
    assert panel.jaccard.text() == f"{result.at(0).jaccard:.5f}" != "1.00000"
    assert len(app.click_cell(panel.table, 2, 4).score.objects) == 1
    app.click_cell(panel.table, 2, 4)
    assert len(app.click_cell(panel.table, 0, 3).score.objects) == 3
    app.click_cell(panel.table, 0, 3)
    assert [row.truth.name for row in app.trigger(panel.merge).score.objects] == ["1 + 2"]
    assert app.drop(SAMPLES / "cat.jpg").truth is None
    assert not panel.jaccard.isVisible()


def test_the_errors_view(app, tmp_path):
    app.drop(save(disc(x=46) * np.uint8(255), tmp_path / "b.png"), save(leaf(spot=False)[0], tmp_path / "a.png"))
    app.trigger(app.window.views.styles["errors"])
    assert [app.colour_at(x, 35) for x in (17, 40, 69)] == [FALSE_ALARM, HIT, MISS]


def test_a_bad_file_leaves_the_work_open(app, leaf_file, tmp_path):
    before = app.drop(leaf_file)
    (tmp_path / "<b>bad.jpg").write_text("no")
    assert app.drop(tmp_path / "<b>bad.jpg") is before
    assert app.message.startswith("Cannot open <b>bad.jpg: it is not a JPEG")


def test_raw_image_data_can_be_dropped_and_pasted_and_the_result_copied(app):
    image = QImage(31, 20, QImage.Format.Format_RGB32)
    image.fill(0xFF102030)
    assert app.drop(image=image).clusters[0].colour == "#102030"
    app.choose(app.side.clusters.palette_choice, "classic")
    app.trigger(app.window.export_actions.copy)
    pasted = app.trigger(app.window.files.paste)
    assert (pasted.labelling.cluster_colours, pasted.labels.shape) == (["#008000"], (20, 31))
    QGuiApplication.clipboard().clear()


def test_exports_come_from_the_finished_run(app, tmp_path):
    app.drop(SAMPLES / "cat.jpg")
    app.window.timeline.scrubber.setValue(0)
    app.side.clusters.k.spin.setValue(6)
    app.answer("file_to_save", tmp_path / "labels.png")
    app.trigger(app.window.export_actions.exports["labels"])
    assert np.array_equal(load(tmp_path / "labels.png"), segment(SAMPLES / "cat.jpg", k=6).labels)


def test_layout_theme_and_recent_files_are_remembered(app, leaf_file):
    app.drop(leaf_file)
    app.trigger(app.window.views.themes["dark"])
    app.window.resize(790, 610)
    app.window.close()
    again = MainWindow()
    again.files.recent.aboutToShow.emit()
    assert [each.text() for each in again.files.recent.actions()] == ["leaf.png"]
    assert (again.theme.choice, again.height()) == ("dark", 610)
    again.close()
    again.deleteLater()


def test_controls_have_names_and_labels_are_plain_text(app):
    app.drop(SAMPLES / "leaves.jpg", SAMPLES / "leaves_mask.png")
    central = app.window.centralWidget()
    for kind in (QAbstractButton, QAbstractSlider, QAbstractSpinBox, QComboBox, QAbstractItemView):
        for widget in central.findChildren(kind):
            if widget.focusPolicy() != Qt.FocusPolicy.NoFocus and widget.window() is app.window:
                assert widget.accessibleName(), widget
    assert {label.textFormat() for label in central.findChildren(QLabel)} == {Qt.TextFormat.PlainText}
