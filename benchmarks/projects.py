"""A project of very many images, through the real window."""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from clustercraft_gui.files.projects.storing import read_project, write_project
from clustercraft_gui.ui.widgets import dialogs

from .common import ms, table, timed
from .window import Bench


def measure(bench, scratch, count):
    window, folder = bench.window, scratch / f"set-{count}"
    folder.mkdir()
    rng = np.random.default_rng(count)
    for number in range(count):
        Image.fromarray(rng.integers(0, 256, (16, 16, 3), np.uint8)).save(folder / f"{number}.jpg")
    file = scratch / f"{count}.clustercraft"
    dialogs.folder, dialogs.file_to_save = lambda *_: scratch / f"out-{count}", lambda *_: file
    window.opener.open([folder])
    bench.settle()
    window.filmstrip.learning.freeze()
    bench.settle()

    def saved_after(act):
        def both():
            act()
            bench.document.jobs.submit("Saving", bench.document.workspace.autosave.flush, lambda _: None)

        return both

    acts = (
        window.drawer.measurements.measure.trigger,
        window.save.project.trigger,
        saved_after(window.filmstrip.next.trigger),
        saved_after(lambda: window.sidebar.cleanup.smooth.spin.setValue(1)),
    )
    stalls = [bench.longest_stall(act) for act in acts]
    saving = timed(lambda: write_project(bench.document.project.saved(), scratch / "copy.clustercraft"))[0]
    reading = timed(lambda: read_project(file))[0]
    stalls.append(bench.longest_stall(lambda: window.opener.open([scratch / "copy.clustercraft"])))
    window.history.start_over.trigger()
    return [f"{count:,}", f"{file.stat().st_size / 1000:,.0f} KB", *map(ms, (saving, reading, *stalls))]


def main(arguments):
    with tempfile.TemporaryDirectory() as name:
        bench = Bench(Path(name))
        bench.window.opener.start([])
        rows = [measure(bench, Path(name), count) for count in (200, 2000, 20_000)]
        bench.window.close()
    header = [
        "images",
        "file",
        "writing",
        "reading",
        "stall: batch",
        "Save",
        "next image",
        "outdating all rows",
        "opening",
    ]
    table("Projects with a table", header, rows)
