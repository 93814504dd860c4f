"""Feeds our parsers mutated files under a cap on memory and time: python -m tests.files.fuzz CASES"""

import copy
import io
import json
import os
import resource
import shutil
import signal
import sys
import tempfile
import warnings
import zipfile
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

import numpy as np
import tifffile

from clustercraft_gui import ClusterCraftError, export, segment
from clustercraft_gui.core.model.colours import parse_colours
from clustercraft_gui.files.exports.palettes import read_gpl
from clustercraft_gui.files.projects.storing import read_project, write_project
from clustercraft_gui.project.table import photo_changes

FIXTURES = Path(__file__).parents[1] / "fixtures"
LEAF = FIXTURES / "leaf.png"
ODD = [
    None,
    True,
    0,
    -1,
    1,
    3,
    255,
    257,
    10**4,
    10**9,
    10**30,
    -(10**30),
    0.5,
    1e-320,
    1e308,
    float("nan"),
    float("inf"),
]
ODD += [
    "",
    " ",
    "x",
    "#fff",
    "²",
    "9" * 5000,
    "\ud800",
    "\0",
    "none",
    "circle",
    "mask",
    [],
    {},
    [[]],
    [1, 2],
    [[1e8, -1e8]] * 3,
]
SHAPES = [("polygon", 3), ("rectangle", 2), ("circle", 2), ("linestrip", 3), ("point", 1)]
LABELME = {
    "imageWidth": 120,
    "imageHeight": 90,
    "shapes": [
        {"label": kind, "shape_type": kind, "mask": None, "points": [[5, 5], [60, 30], [20, 80]][:count]}
        for kind, count in SHAPES
    ],
}
COCO = {
    "images": [{"id": 1, "file_name": "leaf.png", "width": 120, "height": 90}],
    "categories": [{"id": 1, "name": "a"}],
    "annotations": [
        {"image_id": 1, "category_id": 1, "segmentation": segmentation, "bbox": [1, 2, 30, 40]}
        for segmentation in (
            [[1, 1, 50, 1, 50, 60]],
            {"size": [90, 120], "counts": [800, 10000]},
            {"size": [90, 120], "counts": "Pi0`h9"},
            [],
        )
    ],
}


def mutate_bytes(content, random):
    start = random.randrange(len(content))
    return (
        content[:start]
        + random.choice([b"", b"[" * 5000, random.randbytes(3)])
        + content[start + random.choice([0, 1, 9999]) :]
    )


def mutate(document, random):
    document = copy.deepcopy(document)
    for _ in range(random.randint(0, 3)):
        node = document
        while node:
            key = random.choice(list(node) if isinstance(node, dict) else range(len(node)))
            if isinstance(node[key], dict | list) and random.random() < 0.85:
                node = node[key]
            elif random.random() < 0.2:
                del node[key]
                break
            else:
                node[key] = copy.deepcopy(random.choice(ODD))
                break
    content = json.dumps(document).encode()
    return mutate_bytes(content, random) if random.random() < 0.15 else content


def use_recipe(path):
    result = segment(LEAF, recipe=path)
    for kind, name in (("table", "t.csv"), ("palette", "p.ase"), ("recipe", "again.json"), ("objects", "o.csv")):
        export(result, kind, path.with_name(name))


def as_project(document):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("project.json", document)
    return file.getvalue()


def use_project(path):
    saved = read_project(path)
    write_project(saved, path.with_name("again.clustercraft"))
    for photo in saved.contents.album.photos:
        for drawing in (*photo.painting.drawings, *([photo.draft.drawing] if photo.draft else [])):
            drawing.raster(sorted(drawing.names), 120, 90)
    if saved.table:
        photo_changes(saved.table, saved.contents.album, saved.fingerprints)


def tiff_files():
    pixels, keys = np.arange(192, dtype=np.uint16).reshape(8, 8, 3), (1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32633)
    geo = [(33550, "d", 3, (1, 1, 0)), (34735, "H", 12, keys), (42113, "s", 0, "0")]
    forms = [
        (pixels, {"extratags": geo}),
        (pixels.T, {"imagej": True, "resolution": (2, 2), "metadata": {"axes": "CYX", "unit": "um"}}),
        (np.float32(pixels), {"photometric": "minisblack", "planarconfig": "contig", "metadata": None}),
    ]
    files = [io.BytesIO() for _ in forms]
    for file, (array, options) in zip(files, forms, strict=True):
        tifffile.imwrite(file, array, **options)
    return [file.getvalue() for file in files]


def overwrite_bytes(content, random):
    """In the tags, and without moving any."""
    content = bytearray(content)
    for _ in range(random.randint(1, 3)):
        content[random.randrange(min(420, len(content)))] = random.choice([0, 1, 2, 3, 4, 5, 8, 12, 16, 255])
    return content


def use_image(path):
    image = shutil.copy(path, path.with_name("input.tif"))
    export(segment(image, k=2), "image", path.with_name("out.tif"))
    with suppress(ClusterCraftError):  # it is rarely a mask
        segment(image, k=2, truth=image).prepared()


def main(cases):
    warnings.simplefilter("error")
    recipes = [json.loads(path.read_text()) for path in sorted(FIXTURES.glob("recipe-v*.json"))]
    tiffs, archive = tiff_files(), (FIXTURES / "project-v3.clustercraft").read_bytes()
    projects = [
        json.loads(zipfile.Path(path, "project.json").read_bytes()) for path in sorted(FIXTURES.glob("project-v3*"))
    ]
    targets = {
        "recipe": (lambda random: mutate(random.choice(recipes), random), use_recipe),
        "project": (lambda random: as_project(mutate(random.choice(projects), random)), use_project),
        "archive": (lambda random: mutate_bytes(archive, random), use_project),
        "labelme": (lambda random: mutate(LABELME, random), lambda path: segment(LEAF, truth=path).notes),
        "coco": (lambda random: mutate(COCO, random), lambda path: segment(LEAF, truth=path).notes),
        "tiff": (lambda random: overwrite_bytes(random.choice(tiffs), random), use_image),
        "gpl": (lambda random: mutate_bytes(b"GIMP Palette\nName: a\n#\n1 2 3 b\n255 0 9\n", random), read_gpl),
        "colours": (
            lambda random: mutate_bytes(b"#0c1707, 828490;#fa0", random),
            lambda path: parse_colours(path.read_text("latin-1")),
        ),
    }
    outcomes = Counter()
    with tempfile.TemporaryDirectory() as folder:
        path, os.environ["CLUSTERCRAFT_HOME"] = Path(folder, "input.json"), folder
        for case in range(cases):
            for name, (make, use) in targets.items():
                path.write_bytes(make(Random(case)))
                signal.alarm(30)
                try:
                    use(path)
                    outcomes[f"{name} read"] += 1
                except ClusterCraftError:
                    outcomes[f"{name} refused"] += 1
                except BaseException as error:
                    error.add_note(f"{name} case {case}: {path.read_bytes()[:3000]}")
                    raise
    print(json.dumps(outcomes))


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
    main(int(sys.argv[1]))
