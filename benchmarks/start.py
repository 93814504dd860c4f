"""From the command to a window, and to a first result. It watches from outside, so Linux only."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from PIL import ImageGrab

from clustercraft_gui.files.resources import RESOURCES

from .common import ms, table, timed

ROOT = RESOURCES.parent


def start(program, cache):
    """Seconds until the window is painted, and until the sample has been segmented."""
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"XDG_CONFIG_HOME": folder, "XDG_DATA_HOME": folder, "XDG_CACHE_HOME": cache}
        # A file joins the recent ones once its first result is in the window.
        preferences, corner = Path(folder, "ClusterCraft", "ClusterCraft.ini"), (600, 400, 601, 401)
        empty, began, shown = ImageGrab.grab(corner).tobytes(), time.perf_counter(), None
        with subprocess.Popen([*program, RESOURCES / "samples/coffee.jpg"], cwd=folder, env=environment) as app:
            while not (preferences.exists() and "coffee" in preferences.read_text()) and app.poll() is None:
                time.sleep(0.04 if shown is None else 0.01)
                if shown is None and ImageGrab.grab(corner).tobytes() != empty:
                    shown = time.perf_counter() - began
            finished = time.perf_counter() - began
            assert app.poll() is None, "the window did not start"
            app.kill()
        time.sleep(0.3)
        return shown or finished, finished


def main(arguments):
    programs = {"Checkout": [sys.executable, ROOT / "main.py"], "Bundle": [ROOT / "dist/ClusterCraft/ClusterCraft"]}
    rows = []
    for name, program in programs.items():
        if sys.platform == "linux" and Path(program[0]).exists():
            with tempfile.TemporaryDirectory() as cache:
                first, later = start(program, cache), [start(program, cache) for _ in range(5)]
            usage = timed(lambda program=program: subprocess.check_output([*program, "--help"]))[0]
            rows.append([name, *map(ms, (*first, *map(median, zip(*later, strict=True)), usage))])
    table("Starting", ["from", "first start: window", "result", "later starts: window", "result", "`--help`"], rows)
