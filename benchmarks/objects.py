"""Objects: the table against scikit-image's, splitting, a batch's report, and a million in the window."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import measure

from clustercraft_gui import Segmenter, apply, export, segment
from clustercraft_gui.ui.workers import Worker
from tests.scenes import painted, seeds

from .common import ms, pixels_in, table, timed
from .memory import idle_window, peak_during

SAME_COLUMNS = (
    *("label", "area", "centroid", "bbox", "perimeter"),
    *("axis_major_length", "axis_minor_length", "intensity_mean"),
)


def scattered(count, cell):
    """One ellipse in each cell of a grid; no two need be alike."""
    random, side = np.random.default_rng(0), round(count**0.5)
    y, x = np.indices((cell, cell), np.float32) - (cell - 1) / 2
    long, short, angle = (
        random.uniform((0.2, 0.12, 0), (0.42, 0.2, np.pi), (side, side, 1, 1, 3))
        .astype(np.float32)
        .transpose(4, 0, 1, 2, 3)
    )
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    return (np.hypot(along / long, across / short) <= cell).transpose(0, 2, 1, 3).reshape(side * cell, -1)


def against_scikit_image():
    rows = []
    for count, cell in ((1000, 32), (100_000, 16)):
        pixels = np.uint8([(30, 30, 30), (220, 200, 60)])[scattered(count, cell).view(np.uint8)]
        labels = segment(pixels, k=2).labels

        def ours(pixels=pixels, **options):
            result = Segmenter(pixels).fit(k=2, **options)
            _ = result.labels
            return timed(lambda: result.objects, most=1)[0]

        def theirs(pixels=pixels, labels=labels):
            return [measure.regionprops_table(measure.label(labels == part), pixels, SAME_COLUMNS) for part in (0, 1)]

        ours()
        own, split, peer = min(ours() for _ in range(3)), ours(split=True), timed(theirs, most=3)[0]
        rows.append(
            [f"{round(count**0.5) ** 2:,}", f"{labels.size / 1e6:.0f} MP", ms(own), f"{peer / own:.1f}×", ms(split)]
        )
    table("The table of objects", ["objects", "image", "time", "scikit-image's over ours", "with splitting"], rows)


def splitting():
    rows = []
    for name, radius, stretch in (
        ("round", 6, 1),
        ("round", 20, 1),
        ("oval", 12, 1.6),
        ("long", 8, 2.5),
        ("long", 6, 4),
    ):
        scenes = [seeds(seed, 150, radius, stretch, side=round(48 * radius * stretch**0.5)) for seed in range(200, 205)]
        results = [
            segment(painted(own > 0), k=2, truth=own, split=True).object_score.objects[0].detection for own in scenes
        ]
        pieces, counted = (
            sum(measure.label(own > 0).max() for own in scenes),
            sum(own.found + own.false for own in results),
        )
        found = sum(own.found for own in results)
        rows.append(
            [
                f"{name}, {2 * radius} × {2 * radius * stretch:.0f} px",
                *(f"{own / 750:.1%}" for own in (pieces, counted, found)),
            ]
        )
    table("750 touching seeds", ["seeds", "counted whole", "counted, split", "found"], rows)


def a_million(folder):
    path = folder / "million.png"
    Image.fromarray(scattered(1_000_000, 5)).save(path)
    bench = idle_window(folder)
    bench.first_frame(path)
    bench.settle()
    window, rows = bench.window, []
    window.drawer.open_objects()  # the plots' library loads once
    bench.workers = window.findChildren(Worker)
    bench.settle()

    def step(name, do):
        started = time.perf_counter()
        stall = bench.longest_stall(do)
        rows.append([name, ms(time.perf_counter() - started), ms(stall)])

    def everything():
        step("Counting", window.sidebar.objects.toggle.trigger)
        objects = window.drawer.objects.table
        step("Selecting a row", lambda: objects.selectRow(len(objects.rows) // 2))
        step("Zooming out", window.camera.fit)
        step(
            "Sorting by area",
            lambda: objects.horizontalHeader().setSortIndicator(1, objects.horizontalHeader().sortIndicatorOrder()),
        )
        step(
            "Sorting by length",
            lambda: objects.horizontalHeader().setSortIndicator(2, objects.horizontalHeader().sortIndicatorOrder()),
        )
        step("Splitting", window.sidebar.objects.split.click)

    peak, _ = peak_during(everything)
    count = len(window.drawer.objects.table.rows)
    table(f"{count:,} objects on 25 MP in the window, with a peak of {peak / 1e6:,.0f} MB", ["", "time", "stall"], rows)
    window.close()
    command = [sys.executable, "main.py", "segment", path, "-k", "2", "--objects", folder / "objects.csv"]
    seconds = timed(
        lambda: subprocess.run(command, cwd=Path(__file__).parent.parent, check=True, capture_output=True), most=1
    )[0]
    print(f"\n`segment --objects` on them: {ms(seconds)}")


def reports(images, folder):
    def row(path):
        result = segment(path, k=4, min_size=20)
        recipe, copies = result.frozen_recipe(), [shutil.copy(path, folder / f"{n}{path.suffix}") for n in range(6)]
        times = [
            timed(lambda on=on: apply(recipe, copies, folder / "out", objects=on), most=2)[0] / 6
            for on in (False, True)
        ]
        figure = timed(lambda: export(result, "figure", folder / "figure.pdf"), most=2)[0]
        count = sum(result.object_counts.values())
        return [f"{pixels_in(path) / 1e6:.1f} MP", f"{count:,}", *map(ms, (*times, figure))]

    rows = [row(min(images, key=pixels_in)), row(max(images, key=pixels_in))]
    table(
        "Photos, at k = 4 without specks", ["photo", "objects", "a batch, for each", "with objects", "a figure"], rows
    )


def main(arguments):
    against_scikit_image()
    splitting()
    with tempfile.TemporaryDirectory() as folder:
        reports(arguments.images, Path(folder))
        a_million(Path(folder))
