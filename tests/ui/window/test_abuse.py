"""Random actions on the real window. CLUSTERCRAFT_ACTIONS=10000 makes the long run."""

import gc
import os
import sys
import weakref
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QSettings
from PySide6.QtWidgets import QApplication, QMessageBox

from clustercraft_gui.core.model.calibration import Scale
from clustercraft_gui.core.model.region import joined
from clustercraft_gui.jobs.export import EXPORTS
from clustercraft_gui.jobs.objects.finding import objects_of
from clustercraft_gui.jobs.segment import source
from clustercraft_gui.jobs.segment.result import derive
from clustercraft_gui.project import autosave
from clustercraft_gui.ui import crashes, workers
from clustercraft_gui.ui.widgets.remembered import recent_files
from clustercraft_gui.ui.window.main_window import MainWindow
from tests.scenes import disc, leaf_folder, photo, save, save_bands, spectra
from tests.ui.driver import LEFT, SAMPLES, Driver

ACTIONS = int(os.environ.get("CLUSTERCRAFT_ACTIONS", "400"))
LIFE = 100  # actions, after which the window quits or is killed, and another carries on
SEED = int(os.environ.get("CLUSTERCRAFT_SEED", "0"))


def make_files(folder):
    images, masks = leaf_folder(folder / "set", count=3)
    (folder / "bad.jpg").write_bytes(b"\xff\xd8\xff nothing")
    (folder / "bad.json").write_text('{"format": "clustercraft-recipe", "version": 1, "palette": 3}')
    others = [
        save(photo(1, 150, 200), folder / "photo.jpg"),
        save(np.zeros((1, 1, 3), np.uint8), folder / "dot.png"),
        save(photo(2)[..., 0] * np.uint16(9), folder / "deep.png"),
        save(np.dstack([photo(3, 90, 120), disc() * np.uint8(255)]), folder / "cutout.png"),
        save_bands(spectra()[0], folder / "bands.tif"),
    ]
    extras = [
        folder / name
        for name in ("set", "set", "bad.jpg", "bad.json", "gone.png", "out.json", "0.clustercraft", "1.clustercraft")
    ]
    return [*images.iterdir(), *others, *extras], [*masks.iterdir(), masks, others[0], folder / "bad.jpg"]


def moves(app, random, folder, files, masks):
    window, side = app.window, app.side

    def press(*actions):
        random.choice(actions).trigger()  # a disabled action does nothing

    def point():
        return QPoint(random.randrange(app.pane.width()), random.randrange(app.pane.height()))

    def drag_slider(*sliders):
        slider = random.choice(sliders)
        values = [random.randint(slider.minimum(), slider.maximum()) for _ in range(4)]
        if slider.isVisible():
            app.drag(slider, *(app.along(slider, value) for value in values), each=QApplication.processEvents)

    def choose(*combos):
        if (combo := random.choice(combos)).count():
            combo.setCurrentIndex(random.randrange(combo.count()))
            combo.activated.emit(combo.currentIndex())

    def click_table():
        table = random.choice(
            [
                side.clusters.table,
                side.classes.table,
                side.truth.table,
                side.picks.table,
                window.drawer.tune.table,
                window.drawer.measurements.table,
                *([window.drawer.objects.table] if window.drawer.objects else []),
            ]
        )
        if table.rows and table.isVisible():
            cell = table.visualRect(
                table.model().index(random.randrange(len(table.rows)), random.randrange(len(table.rows[0])))
            )
            app.qtbot.mouseClick(table.viewport(), LEFT, pos=cell.topLeft() + QPoint(10, 12))

    def export():
        kind = random.choice(list(window.export_actions.exports))
        app.answer(
            "file_to_save",
            folder / f"out{random.choice(list(EXPORTS[kind].formats or ['']))}".replace("out.json", "palette.json"),
        )
        press(window.export_actions.exports[kind])
        app.answer("file_to_save", folder / "out.json")

    def save_project():
        app.answer("file_to_save", folder / f"{random.randrange(2)}.clustercraft")
        press(window.save.project, window.save.project_as)
        app.answer("file_to_save", folder / "out.json")

    def move_the_set():
        """Away and back, or away for the window to find."""
        here, there = folder / "set", folder / "moved"
        if there.exists() and not here.exists():
            there.rename(here)
        elif not there.exists():
            here.rename(there)
        app.answer("folder", folder)
        press(window.notice.find_files, film.next)
        app.answer("folder", folder / "out")

    def paint():
        press(brush.next_class if app.document.tool.job else brush.toggle)
        app.drag(app.pane, point(), point(), point())

    def save_truth():
        app.answer("file_to_save", folder / "drawn.png")
        press(brush.save)
        app.answer("file_to_save", folder / "out.json")

    def reopen():
        window.files.recent.aboutToShow.emit()
        press(*window.files.recent.actions(), *window.files.unsaved.actions())

    timeline, film, drawer = window.timeline, window.filmstrip, window.drawer
    brush = side.classes.brush
    return [
        lambda: app.drop(*random.sample(files, random.choice([1, 1, 1, 2])), wait=False),
        lambda: app.drop(random.choice(masks), on=side.truth, wait=False),
        lambda: drag_slider(side.clusters.k.slider),
        lambda: drag_slider(
            timeline.scrubber, side.cleanup.smooth.slider, side.cleanup.min_size.slider, side.settings.lightness.slider
        ),
        lambda: side.clusters.k.spin.setValue(random.choice([1, 2, 3, 9, 256])),
        lambda: choose(
            side.settings.space, side.settings.start, side.clusters.palette_choice, side.classes.pairing, film.mode
        ),
        lambda: press(*timeline.menu_actions),
        lambda: press(*side.lens.lenses.values(), side.lens.lenses["colour"]),
        lambda: random.choice(side.lens.shown).setValue(random.randint(1, 7)),
        lambda: press(window.history.undo, window.history.undo, window.history.redo),
        lambda: press(*window.views.styles.values(), *window.views.zoom_actions, window.views.deselect),
        lambda: press(
            side.picks.lock,
            side.picks.start,
            side.region.include,
            side.region.exclude,
            side.region.scale,
            side.classes.add,
        ),
        lambda: press(
            side.picks.only,
            side.picks.remove,
            side.region.clear_own,
            side.region.clear_shared,
            side.classes.remove,
            side.classes.adopt,
            side.classes.recolour,
        ),
        lambda: press(
            side.truth.merge,
            side.truth.split,
            side.truth.remove,
            side.clusters.refit,
            side.clusters.reset,
            window.save.recipe,
            side.region.apply_to_all,
        ),
        lambda: press(drawer.show_plots, drawer.show_sweep, drawer.tune.search, drawer.close_drawer),
        lambda: press(
            film.next,
            film.previous,
            film.learn,
            film.close_set,
            drawer.measurements.measure,
            drawer.measurements.measure,
        ),
        lambda: press(window.status.cancel),
        lambda: app.qtbot.mouseClick(app.pane, LEFT, pos=point()),
        lambda: app.qtbot.mouseClick(app.pane, LEFT, pos=point()),
        lambda: app.drag(app.pane, point(), point(), point()),
        lambda: random.choice(list(side.sections.values())).header.click(),
        lambda: app.drop(random.choice(files), on=film, wait=False),
        lambda: press(film.remove, window.history.start_over, drawer.measurements.show_table),
        lambda: random.choice([save_project, save_project, reopen, reopen, move_the_set])(),
        click_table,
        export,
        lambda: press(*brush.jobs.values(), brush.toggle, brush.jobs["teach"]),
        lambda: press(brush.erase, brush.fill, brush.larger, brush.clear, film.suggestion.go, *brush.starts.values()),
        paint,
        paint,
        save_truth,
        lambda: press(side.objects.toggle, side.objects.show_table, side.objects.show_table, side.region.pixel_size),
        lambda: choose(side.objects.part, side.objects.inside),
        lambda: random.choice([side.objects.split, side.objects.whole]).click(),
        lambda: random.choice([side.objects.smallest, side.objects.largest]).setValue(random.choice([0, 5, 300])),
    ]


def check_against_a_fresh_run(app):
    shown, document = app.settle(), app.document
    if shown is None:
        return
    assert (shown.picture.path, shown.recipe, shown.truth) == (document.path, document.recipe, document.truth)
    assert shown.counted.region == joined(document.recipe.region, document.contents.photo.region)
    if shown.truth:
        assert shown.truth.path == (None if document.contents.photo.draft else document.contents.photo.mask)
    assert not document.contents.needs_teaching
    own = source.Source(shown.source.picture, shown.source.set_levels, document.contents.photo.region)
    fresh = derive(own, document.recipe, document.truth, painting=document.contents.photo.painting)
    fresh = fresh if shown.step is None else fresh.at(shown.step, shown.updated)
    assert np.array_equal(shown.labelling.part_labels, fresh.labelling.part_labels)
    assert (shown.clusters, shown.classes, shown.score) == (fresh.clusters, fresh.classes, fresh.score)
    listed = [] if document.recipe.is_taught else [part.colour for part in fresh.clusters]
    assert [cells[1].colour for cells in app.side.clusters.table.rows] == listed
    assert app.side.clusters.k.spin.value() == document.recipe.settings.k
    if found := app.window.tools.objects.in_view:
        assert np.array_equal(found.objects.pixels, objects_of(fresh, found.objects.part).pixels)


def described(project):
    table, album = project.table, project.contents.album
    rows = [table.rows.get(photo.number) for photo in album.photos] if table else None
    return replace(project.contents, masks_are_new=False), rows, table and (table.summary, table.recipe)


def kill(window):
    """Stops a window as a kill does, some seconds after the last action: nothing more is written."""
    autosave = window.document.workspace.autosave
    autosave.flush = lambda: ""
    assert window.close()


def is_saved(window):
    autosave = window.document.workspace.autosave
    with autosave._writing:
        return not autosave._waiting


@pytest.mark.timeout(300 + ACTIONS)
@pytest.mark.slow
def test_random_actions(app, qtbot, monkeypatch, tmp_path, model):
    random, (files, masks) = Random(SEED), make_files(tmp_path)
    answers = {"folder": tmp_path / "out", "file_to_save": tmp_path / "out.json", "colour": "#123456", "confirm": True}
    for dialog, value in (
        answers
        | {"scale": Scale(10, 1, "mm"), "moved_image": None, "pixel_size": Scale.of_pixel(2, "um"), "figure_width": 90}
    ).items():
        app.answer(dialog, value)
    monkeypatch.setattr(autosave, "_DELAY", 0.02)
    left = None
    for done in range(0, ACTIONS, LIFE):
        driver = Driver(qtbot, monkeypatch)
        window, document = driver.window, driver.document
        try:
            driver.settle()
            if left:
                window.welcome.carry_on.trigger()
                driver.settle()
                assert described(document.project) == left
            if not left or random.random() < 0.5:
                driver.drop(files[done // LIFE % 9])
            window.player.speed = "Fast"
            options = moves(driver, random, tmp_path, files, masks)
            for _ in range(LIFE):
                random.choice(options)()
                qtbot.wait(random.choice([1, 1, 3, 15]))
                if random.random() < 0.1:
                    check_against_a_fresh_run(driver)
            driver.settle()
            if done // LIFE % 2:
                qtbot.waitUntil(lambda window=window: is_saved(window))
                kill(window)
            else:
                driver.side.clusters.k.spin.setValue(250)  # a quit in the middle of a run
            left = described(document.project) if document.path else None
        finally:
            assert window.close()
        assert not any(worker.isRunning() for worker in window.findChildren(workers.Worker))
        window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def test_a_replaced_image_is_freed_at_once(app):
    app.drop(SAMPLES / "leaves.jpg", SAMPLES / "leaves_mask.png")
    gc.disable()
    try:
        pixels = weakref.ref(app.document.result.picture.pixels)
        app.trigger(app.side.clusters.more)
        app.screen()
        app.drop(SAMPLES / "cat.jpg")
        assert pixels() is None
    finally:
        gc.enable()


def test_running_out_of_memory_keeps_the_work(app, monkeypatch):
    before = app.drop(SAMPLES / "cat.jpg")
    with monkeypatch.context() as patch:
        patch.setattr(source, "build_tree", lambda *_: np.empty(1 << 55, np.uint8))
        assert app.drop(SAMPLES / "coffee.jpg") is before
        assert "not enough memory" in app.message
        assert app.choose(app.side.settings.space, "rgb").recipe == app.document.recipe == before.recipe


def test_an_unexpected_error_is_shown_and_logged_and_saving_still_works(app, monkeypatch, tmp_path):
    app.drop(SAMPLES / "cat.jpg")
    monkeypatch.setattr(crashes, "log_file", lambda: tmp_path / "errors.log")
    monkeypatch.setattr(crashes, "listeners", [app.window.crashed.emit])
    monkeypatch.setattr(sys, "excepthook", crashes.log_error)
    app.document.jobs.submit("Failing", lambda: 1 / 0, print)
    app.settle()
    assert "ZeroDivisionError" in app.window.findChild(QMessageBox).detailedText()
    assert "ZeroDivisionError" in (tmp_path / "errors.log").read_text()
    app.answer("file_to_save", tmp_path / "rescued.clustercraft")
    app.trigger(app.window.save.project)
    assert (tmp_path / "rescued.clustercraft").exists()


def test_damaged_preferences_count_as_unset(app, tmp_path):
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path))
    (tmp_path / "ClusterCraft").mkdir()
    damaged = b"[General]\ngeometry=7\nsides=@ByteArray(\\xff)\ntheme=a,b\nspeed=warp\nrecent=@Point(1 2)\n\xff\0[[="
    (tmp_path / "ClusterCraft/ClusterCraft.ini").write_bytes(damaged)
    window = MainWindow()
    assert (window.theme.choice, window.player.speed, recent_files()) == ("system", "Normal", [])
    window.close()
    window.deleteLater()
