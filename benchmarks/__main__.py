"""Times ClusterCraft on a folder of images, and prints the tables as Markdown."""

import argparse
import multiprocessing
import os
import platform
from pathlib import Path

from .common import run_part

PARTS = (
    "peers",
    "window",
    "start",
    "memory",
    "features",
    "sets",
    "projects",
    "learning",
    "learning_time",
    "brush",
    "lenses",
    "objects",
    "vectors",
)


if __name__ == "__main__":
    from clustercraft_gui.files.sets.gathering import gather

    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument("folder", type=Path, help="photos; those of 8 megapixels and up count as large")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--plot", type=Path, help="write the plot of time against error here")
    parser.add_argument(
        "--set",
        nargs="+",
        action="append",
        default=[],
        metavar="IMAGES MASKS [MERGE]",
        help="for learning: a quoted pattern of images, their folder of masks, and values to merge",
    )
    parser.add_argument(
        "--objects",
        nargs=2,
        action="append",
        default=[],
        type=Path,
        metavar=("IMAGES", "MASKS"),
        help="for lenses: a folder of photos and one of their masks, or one photo and its mask",
    )
    parser.add_argument(
        "--strokes",
        nargs=3,
        action="append",
        default=[],
        type=Path,
        metavar=("IMAGES", "MASKS", "STROKES"),
        help="for the brush: three folders; in the strokes, 1 is the object and 2 the rest",
    )
    arguments = parser.parse_args()
    arguments.images = gather([arguments.folder]).images
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}", flush=True)
    for part in arguments.only:
        # A process each, so that one part's threads and memory cannot slow the next.
        process = multiprocessing.get_context("spawn").Process(target=run_part, args=(part, arguments))
        process.start()
        process.join()
        if process.exitcode:
            raise SystemExit(f"The {part} benchmark failed.")
