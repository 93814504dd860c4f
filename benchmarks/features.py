"""Every other feature, small and large, and the inputs that are hardest for the engine."""

import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from clustercraft_gui import Segmenter, apply, export, learn, segment
from clustercraft_gui.core.labels.smoothing import smooth
from clustercraft_gui.core.labels.specks import remove_small
from clustercraft_gui.core.runtime.progress import Watcher, watching
from clustercraft_gui.files.images.reading import read_picture
from clustercraft_gui.files.truth.reading import read_truth

from .common import ms, pixels_in, table, timed

EXPORTS = {
    "image": ("a.png", "a.jpg", "a.tif", "a.webp"),
    "labels": ("labels.png",),
    "plates": ("plates",),
    "cutouts": ("cutouts",),
    "palette": ("a.ase",),
    "table": ("a.csv",),
    "animation": ("a.gif",),
}


class Stopwatch(Watcher):
    """Records when the work looks for a cancel: the longest gap is the longest wait for one."""

    def __init__(self):
        self.looks = [time.perf_counter()]

    @property
    def cancelled(self):
        self.looks.append(time.perf_counter())
        return False


def with_cancel_delay(work):
    def watched():
        with watching(watch := Stopwatch()):
            work()
        return np.diff(sorted([*watch.looks, time.perf_counter()])).max()

    return "{} ({})".format(*map(ms, timed(watched)))


def features(path, scratch):
    picture, mask = read_picture(path), scratch / f"{path.stem}_mask.png"
    Image.fromarray(picture.pixels[..., 1] > 100).save(mask)
    segmenter = Segmenter(path, truth=mask, k=8)
    result = segmenter.fit().prepared()
    labels, command = result.labels, [sys.executable, Path(__file__).parents[1] / "main.py", "segment", path, "--json"]
    works = {
        "Reading the image": lambda: read_picture(path),
        "Reading a mask": lambda: read_truth(mask, picture),
        "Scoring one step": lambda: result.at(1).jaccard,
        "Smoothing, radius 4": lambda: smooth(picture.pixels, labels, None, 4),
        "Removing specks under 100 pixels": lambda: remove_small(labels, None, 100),
        "The sweep": segmenter.sweep,
        "The settings search": segmenter.best_settings,
    }
    for kind, names in EXPORTS.items():
        for name in names:
            works[f"Export: {kind} {Path(name).suffix}"] = lambda kind=kind, name=name: export(
                replace(result), kind, scratch / name
            )
    works["Learning from it"] = lambda: learn(path, mask)
    works["The whole `segment` command"] = lambda: subprocess.check_output(command)
    return {
        name: with_cancel_delay(work) if "command" not in name else ms(timed(work)[0]) for name, work in works.items()
    }


def hard_inputs(photo):
    rng, ramp = np.random.default_rng(0), np.linspace(0, 255, 4096).astype(np.uint8)
    every = np.arange(1 << 24, dtype="<u4").view(np.uint8).reshape(4096, 4096, 4)[..., :3].copy()
    inputs = {
        "The largest photo": photo,
        "Uniform noise, 8 megapixels": rng.integers(0, 256, (2000, 4000, 3), np.uint8),
        "All 16.7 million colours": every,
        "A smooth gradient, 17 megapixels": np.dstack(np.broadcast_arrays(ramp[:, None], ramp, ramp[::-1])),
        "16-bit grey, 8 megapixels": rng.integers(0, 65536, (2000, 4000), np.uint16),
    }
    rows = [
        [name, *(with_cancel_delay(lambda k=k, image=image: segment(image, k=k).labels) for k in (8, 256))]
        for name, image in inputs.items()
    ]
    table("Hard inputs, in Lab (longest wait for a cancel)", ["input", "k = 8", "k = 256"], rows)


def batches(images, scratch):
    def decode_all(paths):
        for path in paths:
            with Image.open(path) as image:
                image.load()

    rows = []
    for megapixels, copies in ((0.5, 8), (2, 3), (8, 1)):
        folder = scratch / f"batch-{megapixels}"
        folder.mkdir()
        for number, path in enumerate(images * copies):
            image = Image.fromarray(read_picture(path).pixels)
            scale = (megapixels * 1e6 / (image.width * image.height)) ** 0.5
            image.resize((round(image.width * scale), round(image.height * scale))).save(
                folder / f"{number}.jpg", quality=90
            )
        paths = sorted(folder.iterdir())
        recipe = learn(paths[:10], k=8).recipe
        ours = timed(lambda recipe=recipe, paths=paths: apply(recipe, paths, scratch / "out"), 3, 3)[0]
        decoding = timed(lambda paths=paths: decode_all(paths), 3, 3)[0]
        rows.append(
            [f"{len(paths)} JPEGs of {megapixels} megapixels", ms(ours / len(paths)), f"{ours / decoding:.2f}×"]
        )
    table("A frozen recipe of 8 clusters on a folder", ["images", "time for each", "over one thread's decoding"], rows)


def main(arguments):
    ends = [pick(arguments.images, key=pixels_in) for pick in (min, max)]
    with tempfile.TemporaryDirectory() as name:
        features(ends[0], Path(name))  # loads every kernel
        small, large = (features(path, Path(name)) for path in ends)
        header = ["k = 8", *(f"{pixels_in(path) / 1e6:.1f} megapixels" for path in ends)]
        table("Features (longest wait for a cancel)", header, [[each, small[each], large[each]] for each in small])
        hard_inputs(read_picture(ends[1]).pixels)
        batches(arguments.images, Path(name))
