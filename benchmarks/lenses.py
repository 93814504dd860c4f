"""What each lens finds, and what it costs: against PyTorch, and through the window and the command line."""

import multiprocessing
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean, median

import numpy as np
import tifffile
from PIL import Image

from clustercraft_gui import Recipe, Segmenter, segment
from clustercraft_gui.core.model.settings import Settings
from clustercraft_gui.files import content_model
from clustercraft_gui.files.images.reading import read_picture
from clustercraft_gui.files.sets.gathering import gather
from clustercraft_gui.jobs.segment.source import Source

from .common import LARGE, ms, pixels_in, table, timed
from .memory import idle_window, peak_during, resident

LENSES = ("colour", "texture", "content")
SIZES = (1, 24)  # megapixels


def mosaics():
    """Brick, grass and gravel at equal mean and contrast, in four layouts."""
    from skimage import data

    tiles = [(tile - tile.mean()) / tile.std() * 35 + 128 for tile in (data.brick(), data.grass(), data.gravel())]
    y, x = np.indices((512, 512))
    layouts = (
        x * 3 // 512,
        np.where(np.hypot(x - 256, y - 256) < 140, 2, x >= 256),
        np.where(y < 200, 1, np.where(x > 256, 0, 2)),
        np.where(np.hypot(x - 300, y - 220) < 130, 0, 1 + (x + y > 512)),
    )
    return [(np.choose(layout, tiles).clip(0, 255).astype(np.uint8), layout.astype(np.uint8)) for layout in layouts]


def quality(objects):
    rows = []
    for images, masks in objects:
        pairs = gather([images], masks).masks if images.is_dir() else {images: masks}
        segmenters = [Segmenter(image, truth=mask) for image, mask in pairs.items()]
        for k in (2, 5):
            scores = (fmean(each.fit(by=by, k=k).jaccard for each in segmenters) for by in LENSES)
            rows.append([f"{images.parent.name} ({len(pairs)}), k = {k}", *(f"{score:.3f}" for score in scores)])
    scores = [
        [segment(grey, truth=layout, by=by, k=3, background="none").jaccard for grey, layout in mosaics()]
        for by in LENSES
    ]
    rows.append(["Grey mosaics (4), k = 3", *(f"{fmean(own):.3f}, worst {min(own):.3f}" for own in scores)])
    table("Mean Jaccard of the best match", ["images", *LENSES], rows)


def pytorch_seconds():
    import torch
    from transformers import Dinov2Model

    model = Dinov2Model.from_pretrained(content_model.REPOSITORY, revision=content_model.REVISION).eval()
    image = torch.randn(1, 3, 448, 448)
    with torch.inference_mode():
        model(image)
        return timed(lambda: model(image), 5)[0]


def lens_seconds(path, by):
    """From decoded pixels to the lens's picture at full size."""
    picture, recipe = read_picture(path), Recipe(Settings(by=by))

    def look():
        return Source(picture).counted(recipe).pixels

    look()
    return timed(look, 3)[0]


def command_seconds(path, by):
    command = [sys.executable, Path(__file__).parent.parent / "main.py", "segment", path, "--by", by]
    return timed(lambda: subprocess.run(command, check=True, capture_output=True), 6, 3)[0]


def in_the_window(path, other, by):
    bench = idle_window(Path(tempfile.mkdtemp(dir=path.parent)))
    choose, status = bench.window.sidebar.lens.lenses, bench.window.status
    bench.first_frame(other)
    first_stall = bench.longest_stall(choose[by].trigger)
    idle = resident()
    peak = peak_during(lambda: bench.first_frame(path))[0]
    stall = bench.longest_stall(lambda: bench.window.opener.open([path]))
    pixels = bench.document.result.picture.pixels.size // 3
    drop, slider = median(bench.first_frame(path) for _ in range(5)), median(bench.slider())
    switches, waits = [], []
    for trial in range(6 if by in ("texture", "content") else 0):
        choose["colour"].trigger()
        bench.first_frame(path)
        bench.settle()
        if trial < 3:
            switches.append(bench.seconds(choose[by].trigger, lambda: bench.painted.by == by))
        else:
            choose[by].trigger()
            moment = time.perf_counter() + min(switches) * (trial - 2) / 4
            bench.until(lambda moment=moment: time.perf_counter() > moment)
            waits.append(bench.seconds(status.cancel.trigger, lambda: not bench.document.live.tasks))
    bench.window.close()
    optional = [ms(median(switches)), ms(max(waits))] if switches else ["", ""]
    memory = f"{(peak - idle) / pixels:.1f}" if pixels >= LARGE else ""
    return [ms(drop), *optional, ms(slider), f"{ms(stall)} ({ms(first_stall)})", memory]


def write_inputs(photo, folder):
    """The photo at each size, and as eight bands of 16 bits."""
    with Image.open(photo) as image:
        for megapixels in (0.1, *SIZES):
            scale = (megapixels * 1e6 / pixels_in(photo)) ** 0.5
            sized = image.convert("RGB").resize((round(image.width * scale), round(image.height * scale)))
            sized.save(folder / f"{megapixels}.jpg", quality=90)
            red, green, blue = np.moveaxis(np.asarray(sized), -1, 0).astype(np.uint16)
            bands = [16 * red, 16 * green, 16 * blue, red * green, green * blue, red * blue, red * red, blue * blue]
            tifffile.imwrite(folder / f"{megapixels}.tif", np.stack(bands), ome=True, metadata={"axes": "CYX"})


def main(arguments):
    content_model.ensure_model()
    quality(arguments.objects)
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as name, ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as fresh:
        folder = Path(name)
        write_inputs(max(arguments.images, key=pixels_in), folder)

        def file(size, by):
            return folder / f"{size}.{'tif' if by == 'bands' else 'jpg'}"

        peer, rows = fresh.submit(pytorch_seconds).result(), []
        for by in ("texture", "content", "bands"):
            small, large = (lens_seconds(file(size, by), by) for size in SIZES)
            commands = (ms(command_seconds(file(size, by), by)) for size in SIZES)
            rows.append([by, ms(small), f"{small / peer:.2f}", ms(large), *commands])
        header = ["lens", "1 MP", "over PyTorch", "24 MP", "a command, 1 MP", "24 MP"]
        table(f"The lens alone; PyTorch's forward pass at 1,024 patches takes {ms(peer)}", header, rows)

        rows = [
            [f"{by}, {size} MP", *fresh.submit(in_the_window, file(size, by), file(0.1, by), by).result()]
            for by in (*LENSES, "bands")
            for size in SIZES
        ]
        header = ["", "drop", "choosing it", "cancel", "slider", "stall (first use)", "bytes a pixel"]
        table("In the window", header, rows)
