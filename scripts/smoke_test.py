"""Segments a sample with the bundle, through its command line and its window.

It runs from another folder with a bare environment. On Linux it needs a display and xdotool,
and exports from the window with real key presses.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile
from PIL import Image, PngImagePlugin

ROOT = Path(__file__).resolve().parent.parent
WINDOW, COMMAND = {
    "win32": ("ClusterCraft/ClusterCraft.exe", "ClusterCraft/clustercraft-cli.exe"),
    "darwin": ("ClusterCraft.app/Contents/MacOS/ClusterCraft",) * 2,
    "linux": ("ClusterCraft/ClusterCraft",) * 2,
}[sys.platform]


def wait_for(condition, what):
    deadline = time.monotonic() + 120
    while not (answer := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.2)
    return answer


def xdotool(*arguments):
    return subprocess.run(["xdotool", *arguments], capture_output=True, text=True).stdout.split()


def focus(title):
    window = wait_for(lambda: xdotool("search", "--onlyvisible", "--name", title), f"the window {title!r}")[0]
    xdotool("windowfocus", "--sync", window)
    time.sleep(0.5)


def check_command_line(folder, environment):
    def run(*arguments):
        command = [ROOT / "dist" / COMMAND, *arguments, "--json"]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0 and all(line.startswith("note: ") for line in done.stderr.splitlines()), done.stderr
        return json.loads(done.stdout)

    segment = partial(run, "segment")
    assert segment("leaves.jpg", "--truth", "leaves_mask.png", "--labels", "expected.png")["jaccard"] > 0.8
    segment("leaves.jpg", "--smooth=2", "--min-size=9", "-o", "a.tif", "--animation", "a.webp", "--plates", "plates")
    for figure in ("figure.png", "figure.pdf"):
        assert segment("cat.jpg", "--split", "--objects", "a.csv", "--figure", figure, "--save-recipe", "a.json")[
            "objects"
        ]
    assert run("apply", "a.json", "leaves.jpg", "--truth", "leaves_mask.png", "-o", "batch")["held_out"] == 1
    assert "data:image/svg" in (folder / "batch/report.html").read_text("utf-8")
    # The bare home has no model, so this also downloads it.
    for lens in ("content", "texture", "bands"):
        assert segment("coins.png", "--by", lens)["by"] == lens
    # Codecs are imported by name, so only reading each format shows that they were bundled.
    photo = Image.open(folder / "leaves.jpg")
    names = ["a.tif", "b.webp", "b.avif", "b.gif", "b.bmp", "fax.tif", "deep.png"]
    for name in names[1:5]:
        photo.save(folder / name)
    photo.convert("1").save(folder / "fax.tif", compression="group4")
    Image.fromarray(np.asarray(photo)[..., 1] * np.uint16(16)).save(folder / "deep.png")
    for compression in (
        "lzw",
        "jpeg",
        "packbits",
        "zstd",
        "webp",
        "lzma",
        "png",
        "jpeg2000",
        "jpegxl",
        "jpegxr",
        "lerc",
    ):
        names.append(f"{compression}.tif")
        tifffile.imwrite(folder / names[-1], np.asarray(photo), compression=compression)
    (folder / "12.jpg").write_bytes(imagecodecs.jpeg8_encode(np.asarray(photo) * np.uint16(16), bitspersample=12))
    wide = PngImagePlugin.PngInfo()
    wide.add(b"cICP", bytes([12, 13, 0, 1]))
    photo.save(folder / "p3.png", pnginfo=wide)
    assert segment("p3.png")["notes"] == ["Display P3 converted"]
    for name in (*names, "12.jpg"):
        assert segment(name)["width"] == photo.width, name


def check_window(folder, environment):
    preferences = Path(
        os.environ["APPDATA"] if sys.platform == "win32" else folder / ".config", "ClusterCraft/ClusterCraft.ini"
    )
    with subprocess.Popen(
        [ROOT / "dist" / WINDOW, "leaves.jpg", "leaves_mask.png"], cwd=folder, env=environment
    ) as app:
        try:
            # A file joins the recent ones only once it has been segmented.
            wait_for(lambda: preferences.exists() and "leaves.jpg" in preferences.read_text(), "the first result")
            if sys.platform == "linux":
                focus("leaves.jpg")
                xdotool("key", "ctrl+p", "sleep", "3", "key", "ctrl+shift+e")
                focus("Export the labels")
                xdotool("key", "ctrl+a", "type", f"{folder}/exported.png")
                xdotool("key", "Return")
                wait_for((folder / "exported.png").exists, "the export")
                assert (folder / "exported.png").read_bytes() == (folder / "expected.png").read_bytes()
                focus("leaves.jpg")
                xdotool("key", "ctrl+q")
                assert app.wait(30) == 0
        finally:
            app.kill()
    assert not "".join(log.read_text() for log in folder.rglob("errors.log"))


with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
    shutil.copytree(ROOT / "resources" / "samples", name, dirs_exist_ok=True)
    kept = ("DISPLAY", "XAUTHORITY", "SYSTEMROOT", "TEMP", "USERPROFILE")
    for_downloads = [key for key in os.environ if key.upper().startswith(("HF_HUB_", "SSL_CERT", "HTTPS_PROXY"))]
    bare = {"HOME": name} | {key: os.environ[key] for key in (*kept, *for_downloads) if key in os.environ}
    check_command_line(Path(name), bare)
    check_window(Path(name), bare)
print("The bundle segments through its command line and its window.")
