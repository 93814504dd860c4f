"""Drops, pastes and dialogs, as the desktops really deliver them."""

import io
import os
import sys

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent, QGuiApplication, QImage
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit

from clustercraft_gui.files.formats import IMAGE_FORMATS
from clustercraft_gui.ui.widgets import desktop, dialogs
from tests.scenes import disc, leaf, save
from tests.ui.driver import LEFT

COPY, MOVE = Qt.DropAction.CopyAction, Qt.DropAction.MoveAction


@pytest.mark.parametrize("offered", [COPY | MOVE, MOVE], ids=["either", "move only"])
def test_a_drop_is_never_accepted_as_a_move(app, tmp_path, offered):
    mime, target = QMimeData(), app.window.centralWidget()
    mime.setUrls([QUrl.fromLocalFile(save(leaf()[0], tmp_path / "a.png"))])
    for kind in (QDragEnterEvent, QDragMoveEvent, QDropEvent):
        event = kind(QPointF(9, 9), offered, mime, LEFT, Qt.KeyboardModifier.ShiftModifier)
        event.setDropAction(MOVE)
        event.ignore()
        QApplication.sendEvent(target, event)
        assert event.isAccepted() == (offered != MOVE)
        assert not event.isAccepted() or event.dropAction() == COPY
    app.settle()
    assert not any(box.acceptDrops() for box in app.window.findChildren(QLineEdit))


def test_a_pasted_image_is_read_as_a_file_is(app):
    deep, exif, png = np.array([[0, 1000, 4000]], np.uint16), Image.Exif(), io.BytesIO()
    exif[274] = 6
    Image.fromarray(deep).save(png, "PNG", exif=exif)
    mime = QMimeData()
    mime.setData("image/png", png.getvalue())
    QGuiApplication.clipboard().setMimeData(mime)
    assert app.trigger(app.window.files.paste).picture.pixels[..., 0].tolist() == [[0], [62], [249]]
    QGuiApplication.clipboard().clear()
    decoded = QImage(deep.tobytes(), 3, 1, 6, QImage.Format.Format_Grayscale16).copy()
    assert app.drop(image=decoded).picture.pixels[..., 0].tolist() == [[0, 62, 249]]


@pytest.mark.parametrize(
    ("typed", "chosen_filter", "agreed", "expected"),
    [
        ("new", "", None, "new.png"),
        ("plot 1.5", "TIFF (*.tif *.tiff)", None, "plot 1.5.tif"),
        ("keep", "", False, None),
        ("keep", "", True, "keep.png"),
        ("keep.png", "", None, "keep.png"),  # the dialog itself has asked
    ],
)
def test_the_save_dialog_adds_the_suffix_and_then_asks(
    app, tmp_path, monkeypatch, typed, chosen_filter, agreed, expected
):
    def as_gtk(dialog):
        dialog.filterSelected.emit(chosen_filter)
        return 1

    (tmp_path / "keep.png").touch()
    monkeypatch.setattr(QFileDialog, "exec", as_gtk)
    monkeypatch.setattr(QFileDialog, "selectedFiles", lambda _: [str(tmp_path / typed)])
    monkeypatch.setattr(QFileDialog, "selectedNameFilter", lambda _: chosen_filter)
    asked = app.answer("confirm", agreed)
    path = dialogs.file_to_save(app.window, "Save", "a", IMAGE_FORMATS)
    assert (path and path.name, bool(asked)) == (expected, agreed is not None)


@pytest.mark.parametrize("users_own", [None, "/opt/lib"])
def test_programs_started_from_the_bundle_get_the_users_library_path(tmp_path, monkeypatch, users_own):
    ours, seen = os.pathsep.join(filter(None, [str(tmp_path), users_own])), []
    monkeypatch.setattr(sys, "_MEIPASS", str(tmp_path), raising=False)
    monkeypatch.setenv("LD_LIBRARY_PATH", ours)
    monkeypatch.setattr(desktop.QDesktopServices, "openUrl", lambda _: seen.append(os.environ.get("LD_LIBRARY_PATH")))
    desktop.reveal(tmp_path)
    assert (seen, os.environ["LD_LIBRARY_PATH"]) == ([users_own], ours)


def test_the_headline_says_what_it_scores_and_one_click_swaps_it(app, tmp_path):
    small, panel = disc(radius=20), app.side.truth
    first = app.drop(save(leaf(spot=False)[0], tmp_path / "a.png"), save(~small, tmp_path / "drawn.png"))
    assert (panel.subject.text(), first.score.objects[0].actual) == ("object: black", small.sum())
    assert app.trigger(panel.swap).score.objects[0].actual == (~small).sum()
    assert panel.subject.text() == "object: white"


def test_a_typed_folder_is_not_mistaken_for_one_whose_name_it_begins_with(app, tmp_path, monkeypatch):
    """Qt's own dialog returns every folder whose name was typed on the way."""
    monkeypatch.setattr(QFileDialog, "exec", lambda _: 1)
    monkeypatch.setattr(QFileDialog, "selectedFiles", lambda _: [str(tmp_path / "out"), str(tmp_path / "out2")])
    assert dialogs.folder(app.window, "Choose") == tmp_path / "out2"
