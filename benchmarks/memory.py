"""Peak memory of the window on huge photos, and memory over many images."""

import multiprocessing
import shutil
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import psutil
from PIL import Image

from .common import ms, pixels_in, table


def resident():
    return psutil.Process().memory_info().rss


def peak_during(work):
    samples, finished = [resident()], threading.Event()

    def sample():
        while not finished.wait(0.002):
            samples.append(resident())

    watcher = threading.Thread(target=sample)
    watcher.start()
    result = work()
    finished.set()
    watcher.join()
    return max(samples), result


def idle_window(scratch):
    from .window import Bench

    bench = Bench(scratch)
    bench.window.opener.start([])
    bench.settle()
    bench.window.player.speed = "Instant"
    return bench


def open_one(path):
    bench = idle_window(path.parent)
    idle = resident()
    peak, seconds = peak_during(lambda: bench.first_frame(path))
    bench.window.close()
    pixels = pixels_in(path)
    return [
        f"Opening {pixels / 1e6:.0f} megapixels",
        f"{(peak - idle) / pixels:.1f} bytes a pixel, {1e9 * seconds / pixels:.0f} ns a pixel",
    ]


def open_many(path):
    bench, levels = idle_window(path.parent), []
    for _ in range(200):
        bench.first_frame(path)
        levels.append(resident() / 1e6)
    bench.window.close()
    return ["The window after 20 and 200 images", f"{levels[19]:.0f} MB, {levels[-1]:.0f} MB"]


def measure_many(path):
    from clustercraft_gui import apply, segment

    recipe, peaks = segment(path, k=16).frozen_recipe(), []
    for count in (20, 2000):
        folder = Path(tempfile.mkdtemp(dir=path.parent))
        for number in range(count):
            (folder / f"{number}.jpg").hardlink_to(path)
        start = time.perf_counter()
        peak = peak_during(lambda folder=folder: apply(recipe, folder, folder / "out"))[0]
        peaks.append(f"{peak / 1e6:.0f} MB ({ms((time.perf_counter() - start) / count)} each)")
        shutil.rmtree(folder)
    return ["Peak of a batch of 20 and 2,000 images", ", ".join(peaks)]


def main(arguments):
    with tempfile.TemporaryDirectory() as name, Image.open(max(arguments.images, key=pixels_in)) as largest:
        paths = {}
        for megapixels in (0.7, 24, 240):
            scale = (megapixels * 1e6 / (largest.width * largest.height)) ** 0.5
            paths[megapixels] = Path(name, f"{megapixels}.jpg")
            size = round(largest.width * scale), round(largest.height * scale)
            largest.convert("RGB").resize(size, Image.Resampling.BILINEAR).save(paths[megapixels], quality=90)
        jobs = (open_one, paths[24]), (open_one, paths[240]), (open_many, paths[0.7]), (measure_many, paths[0.7])
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as fresh:
            table("Memory", ["what", "measured"], [fresh.submit(*job).result() for job in jobs])
