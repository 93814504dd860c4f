"""Large sets and their masks, all generated: COCO against PNG, and how pairing grows."""

import json
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from clustercraft_gui import apply, segment
from clustercraft_gui.files.images.reading import read_picture
from clustercraft_gui.files.sets.gathering import gather
from clustercraft_gui.files.truth.reading import read_truth

from .common import ms, table, timed


def coco(path, images, annotations):
    path.write_text(json.dumps({"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "a"}]}))
    return path


def small_set(folder, count):
    """`images`, `masks` and `coco.json`."""
    mask = np.zeros((96, 128), np.uint8)
    mask[20:60, 30:90] = 255
    photo = np.random.default_rng(0).integers(0, 60, (96, 128, 3), np.uint8) + mask[..., None] // 2
    for name, content, ending in (("images", photo, "_rgb.jpg"), ("masks", mask, "_drawn.png")):
        (folder / name).mkdir(parents=True)
        Image.fromarray(content).save(first := folder / name / f"plant0{ending}")
        for number in range(1, count):
            (folder / name / f"plant{number}{ending}").write_bytes(first.read_bytes())
    entries = [{"id": n, "file_name": f"plant{n}_rgb.jpg", "width": 128, "height": 96} for n in range(count)]
    outline = [[30, 20, 90, 20, 90, 60, 30, 60]]
    coco(
        folder / "coco.json",
        entries,
        [{"image_id": n, "category_id": 1, "segmentation": outline} for n in range(count)],
    )
    return segment(photo, k=2).frozen_recipe()


def batch_row(folder):
    recipe = small_set(folder, 2000)
    apply(recipe, folder / "images/plant0_rgb.jpg", folder / "out", folder / "coco.json")  # loads the kernels
    png, annotated = (
        timed(lambda truth=truth: apply(recipe, folder / "images", folder / "out", folder / truth), 20, 3)[0]
        for truth in ("masks", "coco.json")
    )
    return ["A batch of 2,000 small images", ms(png), ms(annotated), f"{annotated / png:.2f}×"]


def run_lengths_row(folder):
    height, width = 3000, 4000
    mask, annotations = np.zeros((height, width), np.uint8), []
    for top, left in np.random.default_rng(0).integers(0, 2800, (300, 2)).tolist():
        mask[top : top + 150, left : left + 150] = 255
        counts = [left * height + top, *[150, height - 150] * 149, 150]
        runs = {"size": [height, width], "counts": [*counts, height * width - sum(counts)]}
        annotations.append({"image_id": 1, "category_id": 1, "segmentation": runs})
    Image.fromarray(mask).save(folder / "large.png")
    coco(folder / "large.json", [{"id": 1, "file_name": "a", "width": width, "height": height}], annotations)
    picture = read_picture(mask)
    png, annotated = (
        timed(lambda n=name: read_truth(folder / n, picture), 2)[0] for name in ("large.png", "large.json")
    )
    return ["300 run-length annotations on 12 megapixels", ms(png), ms(annotated), f"{annotated / png:.2f}×"]


def main(arguments):
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        rows = [batch_row(scratch / "batch"), run_lengths_row(scratch)]
        table("COCO against PNG masks", ["work", "PNG", "COCO", "COCO over PNG"], rows)
        rows = []
        for count in (200, 2000, 20000):
            small_set(scratch / str(count), count)
            (scratch / str(count) / "coco.json").unlink()
            seconds, found = timed(lambda count=count: gather([scratch / str(count)]))
            assert len(found.masks) == count
            rows.append([f"{count:,}", ms(seconds), ms(seconds / count * 1000)])
        table("Finding and pairing the masks of a folder", ["photos", "time", "for each thousand"], rows)
