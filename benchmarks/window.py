"""What users feel, through the real window."""

import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np
from PIL import Image
from PySide6.QtCore import QEventLoop, QPointF, QSettings, Qt, QTimer

from clustercraft_gui.files.images.reading import read_picture
from clustercraft_gui.project import open_photo
from clustercraft_gui.ui.widgets import dialogs
from clustercraft_gui.ui.widgets.controls import Gesture
from clustercraft_gui.ui.window.application import Application, tune_interpreter
from clustercraft_gui.ui.window.main_window import MainWindow
from clustercraft_gui.ui.workers import Worker

from .common import LARGE, ms, pixels_in, table, timed


class Bench:
    """The window, with a clock on its segmented pane and a heartbeat on its thread."""

    def __init__(self, scratch):
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(scratch))
        os.environ["CLUSTERCRAFT_HOME"] = str(scratch / "home")
        self.application, self.window = Application(), MainWindow()
        self.document, self.painted, self.beats = self.window.document, None, [time.perf_counter()]
        self.workers = self.window.findChildren(Worker)
        self.window.resize(1600, 1000)
        self.window.show()
        tune_interpreter()
        pane = self.window.stage.segmented
        paint = pane._paint_picture

        def watched(painter, frame):
            paint(painter, frame)
            self.painted = frame

        pane._paint_picture = watched
        self._heart = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        self._heart.timeout.connect(lambda: self.beats.append(time.perf_counter()))
        self._heart.start()

    def until(self, condition):
        while not condition():
            self.application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def settle(self):
        self.until(lambda: not self.window.player.playing and not any(worker.tasks for worker in self.workers))
        self.application.processEvents()

    def seconds(self, act, condition):
        start = time.perf_counter()
        act()
        self.until(condition)
        return time.perf_counter() - start

    def longest_stall(self, act):
        self.settle()
        self.beats = [time.perf_counter()]
        act()
        self.settle()
        return np.diff([*self.beats, time.perf_counter()]).max()

    def first_frame(self, path):
        self.settle()
        before = self.document.result and self.document.result.source
        return self.seconds(
            lambda: self.window.opener.open([path]), lambda: self.painted and self.painted.source is not before
        )

    def slider(self):
        slider = self.window.sidebar.clusters.k.slider
        slider.gesture = Gesture(lambda: True)
        ks = [*range(2, 17), *range(15, 4, -1)]
        return [
            self.seconds(lambda k=k: slider.setValue(k), lambda k=k: self.painted.k == k and self.painted.step is None)
            for k in ks
        ]

    def redraws(self, change):
        """Seconds to draw each of many changes, with all that follows from it."""

        def once(number):
            self.painted = None
            return self.seconds(lambda: change(number), lambda: self.painted)

        return [once(number) for number in range(40)]


def beyond_reading(bench, path):
    """Drop to first frame, less the decoding and colour conversion of that same drop."""
    reads = []

    def reading(*arguments):
        reads.append(timed(lambda: read_picture(*arguments), most=1))
        return reads[0][1]

    with patch.object(open_photo, "read_picture", reading):
        return bench.first_frame(path) - reads[0][0]


def summary(seconds):
    return [ms(median(seconds)), ms(np.percentile(seconds, 95)), ms(max(seconds))]


def feel(bench, images):
    window, camera, times = (
        bench.window,
        bench.window.camera,
        {name: [] for name in ("slider", "steps", "zoom", "pan", "drop")},
    )
    for path in images:
        first = median(beyond_reading(bench, path) for _ in range(3))
        bench.settle()
        if pixels_in(path) >= LARGE:
            times["drop"].append(first)
        times["slider"] += bench.slider()
        times["steps"] += bench.redraws(lambda number: window.player.seek(number % window.player.last))
        window.player.seek(window.player.last)
        times["zoom"] += bench.redraws(lambda _: camera.zoom_to(camera.zoom * 1.03))
        times["pan"] += bench.redraws(lambda _: camera.move_to(camera.centre + QPointF(3, 2) / camera.zoom))
        camera.fit()
    names = {
        "slider": "Slider move to finished result, k up to 16",
        "steps": "A step of playback",
        "zoom": "A frame of zooming",
        "pan": "A frame of panning",
        "drop": "Drop to first frame, beyond decoding (large photos)",
    }
    rows = [[name, *summary(times[key])] for key, name in names.items() if times[key]]
    table("The window at 1600 × 1000", ["what", "median", "95%", "worst"], rows)


def stalls(bench, images, scratch):
    window, side, largest = bench.window, bench.window.sidebar, max(images, key=pixels_in)
    mask = scratch / "mask.png"
    Image.fromarray(read_picture(largest).pixels[..., 1] > 100).save(mask)
    dialogs.folder = lambda *_: Path(tempfile.mkdtemp(dir=scratch))

    def export(kind, name=""):
        dialogs.file_to_save = lambda *_: scratch / name
        window.export_actions.exports[kind].trigger()

    def save_project(name):
        dialogs.file_to_save = lambda *_: scratch / name
        window.save.project.trigger()

    acts = {
        "Opening": lambda: window.opener.open([largest]),
        "Loading a ground truth": lambda: window.opener.open_truth(mask),
        "Replay": window.player.replay,
        **{
            f"Exporting {suffix}": lambda suffix=suffix: export("image", f"a.{suffix}")
            for suffix in ("png", "jpg", "tif", "webp")
        },
        "Exporting labels": lambda: export("labels", "labels.png"),
        "Exporting plates": lambda: export("plates"),
        "Exporting an animation": lambda: export("animation", "a.gif"),
        "Copying": window.export_actions.copy.trigger,
        "Smoothing": lambda: side.cleanup.smooth.spin.setValue(6),
        "Removing specks": lambda: side.cleanup.min_size.spin.setValue(200),
        "Undoing both": lambda: (window.history.undo.trigger(), window.history.undo.trigger()),
        "k = 256": lambda: side.clusters.k.spin.setValue(256),
        "Opening a folder": lambda: (window.history.undo.trigger(), window.opener.open(list(images))),
        "A batch": window.drawer.measurements.measure.trigger,
        "Saving the project": lambda: save_project("a.clustercraft"),
        "Opening the plots": window.drawer.show_plots.trigger,
        "Replay with the plots": window.player.replay,
        "The sweep": window.drawer.show_sweep.trigger,
    }
    rows = [[name, ms(bench.longest_stall(act))] for name, act in acts.items()]
    table(f"Longest stall of the window's thread, {pixels_in(largest) / 1e6:.0f} megapixels", ["during", "stall"], rows)


def main(arguments):
    with tempfile.TemporaryDirectory() as name:
        bench = Bench(Path(name))
        bench.window.opener.start([])
        bench.settle()
        feel(bench, arguments.images)
        stalls(bench, arguments.images, Path(name))
        bench.application.clipboard().clear()
        bench.window.close()
    sys.stdout.flush()
