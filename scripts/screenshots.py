"""Redraws the pictures in the docs from the real window. Run it on a large screen, or under Xvfb."""

import os
import tempfile
import time
from pathlib import Path

from make_resources import strokes_for, write_tutorial
from PIL import Image, ImageQt
from PySide6.QtCore import QItemSelectionModel, QPointF, QSettings
from PySide6.QtGui import QFont

from clustercraft_gui import export, segment
from clustercraft_gui.core.labels.classes import edit_class
from clustercraft_gui.files.resources import RESOURCES
from clustercraft_gui.ui.widgets import dialogs
from clustercraft_gui.ui.window.application import Application
from clustercraft_gui.ui.window.main_window import MainWindow
from clustercraft_gui.ui.workers import Worker

IMAGES, SAMPLES = RESOURCES.parent / "docs" / "images", RESOURCES / "samples"


def settle():
    quiet = time.monotonic()
    while time.monotonic() - quiet < 0.25:
        application.processEvents()
        time.sleep(0.005)
        if window.player.playing or any(worker.tasks for worker in window.findChildren(Worker)):
            quiet = time.monotonic()


def grab():
    settle()
    return ImageQt.fromqpixmap(window.grab()).convert("RGB")


def shoot(name):
    grab().save(IMAGES / f"{name}.png", optimize=True)


def do(step, *arguments, **options):
    step(*arguments, **options)
    settle()


def convergence():
    window.resize(1100, 500)
    frames = []
    for position in range(window.player.last + 1):
        window.player.seek(position)
        frames.append(grab().quantize(255, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE))
    durations = [max(90, 700 - 110 * number) for number in range(len(frames) - 1)]
    frames[0].save(
        IMAGES / "convergence.gif", save_all=True, append_images=frames[1:], duration=[*durations, 2200], loop=0
    )


with tempfile.TemporaryDirectory() as scratch:
    IMAGES.mkdir(exist_ok=True)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, scratch)
    os.environ["CLUSTERCRAFT_HOME"] = scratch
    application = Application()
    application.setFont(QFont("Inter", 10))
    window = MainWindow()
    document, drawer, side = window.document, window.drawer, window.sidebar
    window.show()
    for by in ("colour", "content"):
        export(segment(SAMPLES / "coffee.jpg", k=3, by=by), "image", IMAGES / f"coffee-{by}.png")

    do(window.opener.open, [SAMPLES / "coins.png"])
    window.resize(1280, 680)
    do(document.edit_settings, "Lens", by="content", k=2)
    shoot("content")
    window.resize(1280, 800)
    do(side.objects.toggle.trigger)
    do(drawer.objects.table.selectRow, 3)
    shoot("objects")
    do(side.objects.toggle.trigger)
    side.sections["Objects"].header.setChecked(False)
    drawer.hide()
    do(document.workspace.start_over)

    do(window.opener.open, [SAMPLES / "coffee.jpg"])
    window.resize(1280, 680)
    shoot("window")
    window.theme.choose("dark")
    convergence()
    window.resize(1280, 800)
    do(drawer.show_plots.trigger)
    window.player.seek(3)
    window.player.step(1)
    shoot("plots")
    drawer.hide()

    do(window.opener.open, [SAMPLES / "leaves.jpg", SAMPLES / "leaves_mask.png"])
    shoot("score")
    window.theme.choose("light")
    do(document.edit_settings, "k", k=8, lightness=0.25)
    do(side.classes.adopt.trigger)
    do(side.truth.remove.trigger)
    named = edit_class(edit_class(document.recipe, 1, name="leaf", colour="#2fae66"), 2, name="rust", colour="#ffd84d")
    document.set_recipe("Name", edit_class(named, 0, name="soil", counted=False))
    shoot("classes")

    dialogs.folder = lambda *_: Path(scratch, "results")
    do(window.opener.open, [SAMPLES / "cat.jpg"])
    side.sections["Classes"].header.setChecked(False)
    write_tutorial(Path(scratch, "plants"))
    do(window.opener.open, [Path(scratch, "plants", "images")])
    brush = window.tools.brush
    do(brush.pick_up, "teach")
    do(side.classes.add.trigger)
    for number, name in enumerate(("soil", "leaf", "rust")):
        do(side.classes.table.edited.emit, number, 0, name)
    for number, colour in enumerate(("#58a6ff", "#d8f55f", "#b0126b")):
        document.set_recipe("Recolour", edit_class(document.recipe, number, colour=colour))
    brush.adjust(size=7)
    for photo in range(3):
        do(window.filmstrip.strip.setCurrentRow, photo, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        with Image.open(Path(scratch, "plants", "masks", f"plant{photo + 1:02}_mask.png")) as mask:
            for number, line in strokes_for(mask):
                brush.pick_up("teach", number)
                brush.extend(QPointF(*line[:2]))
                brush.lift(QPointF(*line[2:]))
        brush.point_at(None)
        if not photo:
            shoot("tutorial-painted")
    do(window.views.deselect.trigger)
    do(window.filmstrip.learn.trigger)
    shoot("tutorial-learned")
    document.tell("")
    do(drawer.measurements.measure.trigger)
    shoot("tutorial-measured")
    window.close()
