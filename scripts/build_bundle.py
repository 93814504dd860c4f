"""Builds the bundle with PyInstaller, and packs it. Works on Linux, macOS and Windows."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from clustercraft_gui import __version__

DIST = Path(__file__).parent.parent / "dist"
LIMIT_MB = 190

subprocess.run(
    [sys.executable, "-m", "PyInstaller", "--noconfirm", "--log-level=WARN", "build.spec"], cwd=DIST.parent, check=True
)
name = f"ClusterCraft-{__version__}-{platform.system().lower()}-{platform.machine().lower()}"
if sys.platform == "win32":
    archive = Path(shutil.make_archive(str(DIST / name), "zip", DIST, "ClusterCraft"))
else:
    archive, folder = DIST / f"{name}.tar.xz", "ClusterCraft.app" if sys.platform == "darwin" else "ClusterCraft"
    subprocess.run(["tar", "-cJf", archive, folder], cwd=DIST, env=os.environ | {"XZ_OPT": "-6 -T0"}, check=True)
megabytes = archive.stat().st_size / 1e6
print(f"{archive.name}: {megabytes:.1f} MB")
if archive.suffix == ".xz" and megabytes > LIMIT_MB:
    sys.exit(f"The archive is over the limit of {LIMIT_MB} MB.")
