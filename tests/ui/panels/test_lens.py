import numpy as np
import pytest

from clustercraft_gui import export, segment
from clustercraft_gui.core.model.colours import to_rgb
from clustercraft_gui.files.content_model import model_files
from tests.scenes import leaf, save, save_bands, spectra, weave
from tests.ui.driver import LEFT


def choose(app, lens, wait=True):
    app.qtbot.mouseClick(app.side.lens.buttons[lens], LEFT)
    return app.settle() if wait else None


def pressed(app):
    return [lens for lens, button in app.side.lens.buttons.items() if button.isChecked()]


@pytest.fixture
def woven(app, tmp_path):
    app.drop(save(weave()[0], tmp_path / "weave.png"))
    return app.type(app.side.clusters.k.spin, 2)


def test_a_lens_shows_what_the_api_gives_and_can_be_looked_at(app, woven):
    views = app.window.views.styles
    assert not app.side.lens.buttons["bands"].isVisible() and not views["lens"].isEnabled()
    shown = choose(app, "texture")
    assert np.array_equal(shown.labels, segment(weave()[0], k=2, by="texture").labels) and pressed(app) == ["texture"]
    assert app.colour_at(70, 80) == shown.clusters[shown.labels[80, 70]].colour != app.colour_at(190, 10)
    app.click_pixel(70, 80)
    assert app.document.view.highlight == {shown.labels[80, 70]}
    app.trigger(views["lens"])
    assert to_rgb(app.colour_at(70, 80)) == pytest.approx(shown.counted.pixels[80, 70].tolist(), abs=2)
    assert app.trigger(app.window.history.undo).by == "colour" and app.document.view.style == "flat"


def test_a_class_keeps_its_meaning_under_a_lens_and_is_dropped_with_it(app, woven):
    choose(app, "texture")
    app.make_class(70, 80)
    app.type(app.side.clusters.k.spin, 6)
    # With this excluded the disc is no longer the rare part, so new axes would point the other way.
    shown = app.exclude(125, 0, 200, 160)
    assert np.mean((shown.class_labels == weave()[1])[shown.valid]) > 0.9
    assert choose(app, "colour").classes == [] and "Undo brings them back" in app.message
    assert app.trigger(app.window.history.undo).classes == shown.classes


def test_a_lock_is_a_place_in_the_lens(app, woven):
    choose(app, "texture")
    app.trigger(app.side.picks.lock)
    shown = app.click_pixel(70, 80)
    assert np.mean((shown.labels == 0) == weave()[1]) > 0.9 and shown.recipe.axes
    assert to_rgb(shown.recipe.settings.locks[0]) == pytest.approx(shown.counted.pixels[80, 70].tolist(), abs=2)


def test_the_model_is_downloaded_only_after_asking(app, woven, hub):
    asked = app.answer("source_of_model", None)
    assert choose(app, "content").by == "colour" and (len(asked), hub.requests, pressed(app)) == (1, [], ["colour"])
    asked = app.answer("source_of_model", "download")
    assert choose(app, "content").by == "content"
    choose(app, "colour")
    assert choose(app, "content").by == "content" and len(asked) == 1


def test_a_stalled_download_shows_its_progress_and_can_be_cancelled(app, woven, hub):
    hub.flowing.clear()
    app.answer("source_of_model", "download")
    choose(app, "content", wait=False)
    status = app.window.status
    app.qtbot.waitUntil(lambda: "Downloading" in status.activity.text() and status.bar.value() > 30)
    assert app.trigger(status.cancel) is woven and (model_files(), app.message) == ((), "")


def test_offline_the_work_stays_and_a_folder_will_do(app, woven, hub, model_folder, tmp_path):
    hub.close()
    app.answer("source_of_model", "download")
    assert choose(app, "content") is woven and "could not be downloaded" in app.message
    app.answer("source_of_model", "folder")
    app.answer("folder", tmp_path)
    assert choose(app, "content") is woven and "no model.safetensors" in app.message
    app.answer("folder", model_folder)
    assert choose(app, "content").by == "content"
    model_files()[0].unlink()


@pytest.mark.parametrize("name", ["a.clustercraft", "a.json"])
@pytest.mark.slow
def test_work_by_content_waits_for_its_model(start, model, request, tmp_path, name):
    first = start()
    first.drop(save(weave()[0], tmp_path / "weave.png"))
    choose(first, "content")
    made = first.make_class(70, 80)
    first.save_project(tmp_path / "a.clustercraft"), export(made, "recipe", tmp_path / "a.json")
    hub, app = request.getfixturevalue("hub"), start()
    assert app.drop(tmp_path / name) is None and "not on this computer" in app.document.problem and not hub.requests
    if name == "a.clustercraft":
        assert choose(app, "colour").classes == []
        assert app.trigger(app.window.history.undo) is None
    app.answer("source_of_model", "download")
    assert app.trigger(app.window.banner.accept).classes == made.classes


def test_a_file_with_bands_opens_on_all_of_them_and_the_user_chooses(app, tmp_path):
    (values, classes), panel = spectra(), app.side.lens
    app.drop(save(weave()[0], tmp_path / "weave.png"))
    choose(app, "texture")
    app.drop(save_bands(values, tmp_path / "a.tif"))
    whole = app.type(app.side.clusters.k.spin, 3)
    assert pressed(app) == ["bands"] and sorted(part.pixels for part in whole.clusters) == sorted(
        np.bincount(classes.ravel())
    )
    shown = app.type(panel.shown[0], 7)
    assert np.array_equal(shown.labels, whole.labels) and shown.picture.pixels[35, 40, 0] > 200
    assert np.array_equal(app.type(panel.counted, "1-2, 7").labels, segment(values, k=3, bands=[1, 2, 7]).labels)
    for text, cause in (("9", "no band 9"), ("red", "not a list")):
        assert app.type(panel.counted, text).recipe.settings.bands == (1, 2, 7) and cause in app.message
        assert panel.counted.text() == "1, 2 and 7"
    assert app.drop(save(leaf()[0], tmp_path / "leaf.png")).by == "colour" and not panel.buttons["bands"].isVisible()


def test_best_settings_adopt_another_lens(app, woven, tmp_path):
    app.drop(save(weave()[1], tmp_path / "mask.png"), on=app.side.truth)
    assert app.trigger(app.window.drawer.tune.search).by == "texture" and "tuned" in app.side.truth.basis.text()
    assert app.side.widget().width() <= app.side.width()
