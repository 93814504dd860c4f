"""Strokes: how well they cut out an object, how soon the window answers one, and memory in learning."""

import multiprocessing
import shutil
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean, median

import cv2
import numpy as np
from PIL import Image
from PySide6.QtCore import QPointF

from clustercraft_gui import learn, segment
from clustercraft_gui.files import content_model
from clustercraft_gui.files.images.reading import read_picture
from clustercraft_gui.files.sets.gathering import gather

from . import forest
from .common import ms, pixels_in, table, timed
from .memory import idle_window, peak_during

LENSES = ("colour", "texture", "content")
SIZES = (0.7, 6, 24)


def grab_cut(pixels, strokes):
    mask = np.uint8([cv2.GC_PR_BGD, cv2.GC_FGD, cv2.GC_BGD])[strokes]
    cv2.grabCut(np.ascontiguousarray(pixels), mask, None, None, None, 5, cv2.GC_INIT_WITH_MASK)
    return mask & 1


def cut_outs(image, mask, strokes_file):
    """Jaccards: the forest's for each smoothing, GrabCut's and ours. In the strokes, 1 is the object and 2 the rest."""
    pixels = read_picture(image).pixels
    with Image.open(strokes_file) as painted, Image.open(mask) as drawn:
        strokes, truth = (
            np.asarray(painted),
            np.uint8([0, forest.UNKNOWN, 1])[np.digitize(drawn.convert("L"), (64, 192))],
        )
    described = forest.features(pixels)
    found = forest.chances(
        forest.train([described], [np.uint8([forest.UNKNOWN, 1, 0])[strokes]]), described, strokes.shape, 2
    )
    labels = [*(forest.smoothed(found, sigma).argmax(axis=2) for sigma in forest.SIGMAS), grab_cut(pixels, strokes)]
    labels += [segment(pixels, strokes=strokes_file, by=by).class_labels == 1 for by in LENSES]
    return [forest.jaccard([np.where(strokes > 0, strokes == 1, own)], [truth], 2) for own in labels]


def quality(images, masks, strokes):
    truths, painted = (gather([images], folder).masks for folder in (masks, strokes))
    *forests, cut, colour, texture, content = np.array(
        [cut_outs(path, truths[path], painted[path]) for path in painted]
    ).T
    columns = max(forests, key=fmean), cut, colour, texture, content
    rows = [[name, *(f"{of(own):.3f}" for own in columns)] for name, of in (("mean", fmean), ("median", median))]
    table(f"Strokes on {len(painted)} photos", ["", "forest", "GrabCut", *LENSES], rows)


def in_the_window(path, by):
    bench = idle_window(path.parent)
    bench.first_frame(path)
    bench.window.sidebar.lens.lenses[by].trigger()
    bench.settle()
    brush, picture, moves, answers, stalls = bench.window.tools.brush, bench.document.result.picture, [], [], []
    random = np.random.default_rng(0)

    def move(point):
        bench.painted = None
        moves.append(bench.seconds(lambda: brush.extend(point), lambda: bench.painted))

    for number in range(12):
        brush.pick_up("teach", number % 2)
        bench.settle()
        path = random.uniform(0.2, 0.8, 2) + np.outer(np.arange(30), random.uniform(-0.006, 0.006, 2))
        points = [QPointF(x * picture.width, y * picture.height) for x, y in path]
        for point in points:
            move(point)
        before, bench.beats = bench.painted, [time.perf_counter()]
        answers.append(bench.seconds(lambda: brush.lift(points[-1]), lambda: bench.painted is not before))  # noqa: B023
        stalls.append(np.diff(bench.beats).max(initial=0))
    bench.window.close()
    # The second stroke is the first that teaches, and has to wait for the features.
    return [ms(answers[1]), ms(median(answers[2:])), ms(max(answers[2:])), ms(max(moves)), ms(max(stalls[2:]))]


def learning_from_many(photo, count):
    with tempfile.TemporaryDirectory() as name:
        images, masks = Path(name, "images"), Path(name, "masks")
        for folder in (images, masks):
            folder.mkdir()
        green = read_picture(photo).pixels[..., 1]
        Image.fromarray(green > np.median(green)).save(Path(name, "mask.png"))
        for number in range(count):
            shutil.copy(photo, images / f"{number}.jpg")
            shutil.copy(Path(name, "mask.png"), masks / f"{number}.png")
        peak, (seconds, _) = peak_during(lambda: timed(lambda: learn(images, masks), most=1))
    return [count, f"{peak / 1e6:.0f} MB", ms(seconds)]


def main(arguments):
    content_model.ensure_model()
    for folders in arguments.strokes:
        quality(*folders)
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as name, ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as fresh:
        photo = max(arguments.images, key=pixels_in)
        with Image.open(photo) as image:
            for size in SIZES:
                scale = (size * 1e6 / pixels_in(photo)) ** 0.5
                image.convert("RGB").resize((round(image.width * scale), round(image.height * scale))).save(
                    Path(name, f"{size}.jpg"), quality=90
                )
        rows = [
            [f"{by}, {size} MP", *fresh.submit(in_the_window, Path(name, f"{size}.jpg"), by).result()]
            for by in LENSES
            for size in SIZES
        ]
        table(
            "From the end of a stroke to the new result",
            ["", "first", "median", "slowest", "slowest move", "stall"],
            rows,
        )
        rows = [
            fresh.submit(learning_from_many, Path(name, f"{SIZES[0]}.jpg"), count).result() for count in (10, 20, 80)
        ]
        table("Learning from more photos", ["photos", "peak memory", "time"], rows)
